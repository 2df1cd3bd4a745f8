/* Device memory: buffers, memory that the program holds by pointer, and copies between them. */
#ifndef DRIVER_OPENCL_MEMORY_H
#define DRIVER_OPENCL_MEMORY_H

#include "driver/opencl/command.h"

struct memory_callback {
    void (*function)(cl_mem buffer, void *data);
    void *data;
};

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
    ARRAY(struct memory_callback) destructors;
};

/* Zeroed device memory. A failure is explained to the user. */
void *memory_allocate(cl_context context, size_t size);
/* How many bytes of an SVM or USM allocation there are from `pointer` on; 0 if it is in none. */
size_t shared_memory_extent(const void *pointer);

/* One side of a copy. */
struct transfer_side {
    uint8_t *bytes;
    /* Kept alive until the copy is done. It may be NULL. */
    cl_mem buffer;
    size_t row_pitch, slice_pitch;
};

cl_int transfer_copy(struct order order, struct transfer_side target, struct transfer_side source,
                     size_t size);
cl_int transfer_fill(struct order order, struct transfer_side target, const void *pattern,
                     size_t pattern_size, size_t size);

#endif
