/* NVIDIA's fat binary: cubins and PTX for several targets, each perhaps compressed. */
#ifndef INSPECT_OFFLOAD_FATBIN_H
#define INSPECT_OFFLOAD_FATBIN_H

#include "base/buffer.h"
#include "inspect/offload/code-object.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"
/* With the version and the header's size, which tell it from the same number in other data. */
#define FATBIN_START FATBIN_MAGIC "\1\0\x10"

enum packing {
    PACKING_NONE,
    PACKING_LZ4,
    PACKING_ZSTD,
    PACKING_UNKNOWN
};

struct fatbin_member {
    const char *unread;    /* what it is, unless it is a cubin */
    uint32_t architecture; /* such as 80 */
    struct file_span contents;
    enum packing packing;
    uint64_t unpacked_size;
};

/* Sets `members` to what follows the header, and gives the size of the whole. That is more than
 * `file` has, if it is cut; and 0 if the header is. */
uint64_t fatbin_open(struct file_span file, struct file_span *members);
/* Takes the first of `members`. Errors give an offset but not the file. */
bool fatbin_next(struct file_span *members, struct fatbin_member *member, struct error *error);

/* Fills an empty buffer with `size` bytes, from contents that are packed. */
bool fatbin_unpack(struct file_span contents, enum packing packing, uint64_t size,
                   struct buffer *bytes, struct error *error);

#endif
