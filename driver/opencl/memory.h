/* Device memory: buffers, memory that the program holds by pointer, and copies between them. */
#ifndef DRIVER_OPENCL_MEMORY_H
#define DRIVER_OPENCL_MEMORY_H

#include "driver/client/memory.h"
#include "driver/opencl/command.h"

struct mapping {
    size_t offset, size;
    bool writes;
};

struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_flags flags;
    uint8_t *bytes;
    size_t size;
    bool owns_bytes;
    /* With CL_MEM_USE_HOST_PTR. Kernels cannot reach it, so mapping copies to and from it. */
    uint8_t *host;
    /* Of a sub-buffer. */
    cl_mem parent;
    ARRAY(struct mapping) mappings;
};

/* Adds a reference, unless the buffer is gone: `handle` may dangle. */
bool buffer_retain_if_alive(cl_mem handle);

/* One side of a copy. */
struct transfer_side {
    struct strided at;
    /* Kept alive until the copy is done. NULL for memory that the program holds by pointer. */
    cl_mem buffer;
};

static inline struct transfer_side transfer_host(const void *bytes)
{
    return (struct transfer_side){.at.bytes = (uint8_t *)bytes};
}

cl_int transfer_copy(struct enqueue enqueue, struct transfer_side target,
                     struct transfer_side source, size_t size);
cl_int transfer_fill(struct enqueue enqueue, struct transfer_side target, const void *pattern,
                     size_t pattern_size, size_t size);

#endif
