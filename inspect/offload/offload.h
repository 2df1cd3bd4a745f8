/* The device code that clang puts in a bundle or a host binary. It is only listed and compared. */
#ifndef INSPECT_OFFLOAD_OFFLOAD_H
#define INSPECT_OFFLOAD_OFFLOAD_H

#include "inspect/offload/amd-object.h"

/* The code for one target, from one bundle. */
struct offload_entry {
    const char *id;     /* such as "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-"; null with no bundle */
    const char *target; /* such as "gfx906:xnack-" */
    struct file_span contents;
    const char *unread; /* what it is, such as "LLVM bitcode", unless `object` has been read */
    struct amd_object object;
};

struct offload {
    /* Whether it is a bundle or a code object, or has a section with device code. */
    bool is_recognised;
    ARRAY(struct offload_entry) entries; /* without the host's */
    /* The bundles and entries that are damaged, compressed or unknown, and so left out. The message
     * about the first gives its offset, but not the file. */
    size_t problem_count;
    struct error problem;
    struct file_span file;
    struct arena arena;
};

/* Fills a zeroed `offload`, which points into the bytes. Running out of memory is a problem too. */
void offload_parse(const void *bytes, size_t size, struct offload *offload);

/* Maps the file and parses it. Null, with no error, unless it is a readable file that is
 * recognised. */
struct offload *offload_open(const char *path);
void offload_close(struct offload *offload);

#endif
