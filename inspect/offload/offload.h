/* NVIDIA's and AMD's device code: bare, in a bundle or a fat binary, or in a host binary. */
#ifndef INSPECT_OFFLOAD_OFFLOAD_H
#define INSPECT_OFFLOAD_OFFLOAD_H

#include "inspect/offload/fatbin.h"

/* The code for one target, from one bundle. */
struct offload_entry {
    const char *id;     /* such as "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-"; null with no bundle */
    const char *target; /* such as "gfx906:xnack-" */
    struct file_span contents;
    enum packing packing;
    uint64_t unpacked_size;
    const char *unread; /* what it is, such as "LLVM bitcode", unless `object` has been read */
    struct code_object object;
};

struct offload {
    /* Whether it is a bundle or a code object, or has a section with device code. */
    bool is_recognised;
    ARRAY(struct offload_entry) entries; /* without the host's */
    /* The bundles and entries that are damaged or unknown, and so left out. The message
     * about the first gives its offset, but not the file. */
    size_t problem_count;
    struct error problem;
    struct file_span file;
    uint64_t unpacked_size; /* of all entries */
    struct buffer copy;     /* of a file that cannot be mapped */
    const char *path;       /* from offload_open */
    /* For the owner to set: the path's folder, and what Triton's cache says, if it is in that. */
    const char *folder, *options;
    struct code_origin definition;
    struct arena arena;
};

struct offload_part {
    const struct offload *file;
    const struct offload_entry *entry;
    const struct code_part *part;
};

/* Fills a zeroed `offload`, which points into the bytes. Running out of memory is a problem too. */
void offload_parse(const void *bytes, size_t size, struct offload *offload);

/* Maps the file and parses it. Null, with no error, unless it is a readable file that is
 * recognised. */
struct offload *offload_open(const char *path);
void offload_close(struct offload *offload);

/* Sets `bytes` to the entry's, which are in the empty `room` if they had to be unpacked. */
bool offload_entry_bytes(const struct offload_entry *entry, struct buffer *room,
                         struct file_span *bytes, struct error *error);

#endif
