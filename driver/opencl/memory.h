/* Device memory: buffers, memory that the program holds by pointer, and copies between them. */
#ifndef DRIVER_OPENCL_MEMORY_H
#define DRIVER_OPENCL_MEMORY_H

#include "driver/client/memory.h"
#include "driver/opencl/command.h"
#include "isa/image.h"

#define MEMORY_KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define MEMORY_HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define MEMORY_HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

struct mapping {
    /* The region is bytes, rows and slices. */
    size_t offset, region[3];
    bool writes;
};

/* A buffer or an image. */
struct _cl_mem {
    struct object object;
    cl_context context;
    cl_mem_flags flags;
    uint8_t *bytes;
    size_t size;
    bool owns_bytes;
    /* With CL_MEM_USE_HOST_PTR. Kernels cannot reach it, so mapping copies to and from it. */
    uint8_t *host;
    /* That whose bytes it shares, or NULL. */
    cl_mem parent;
    ARRAY(struct mapping) mappings;
    /* Zeros in a buffer. */
    struct image layout;
};

bool memory_flags_agree(cl_mem_flags flags);
/* Whether an object that shares the parent's bytes may ask for these flags; and those it gets. */
bool memory_flags_fit(cl_mem_flags flags, cl_mem parent);
cl_mem_flags memory_inherit_flags(cl_mem_flags flags, cl_mem parent);

/* An object that has no bytes until one of the next two functions gives it some. */
cl_mem memory_create(enum object_kind kind, cl_context context, cl_mem_flags flags, size_t size,
                     cl_int *status_out);
void memory_share(cl_mem memory, cl_mem parent, size_t offset);
/* `host` is NULL, or has the first `host_size` bytes. Releases the object if it fails. */
bool memory_provide(cl_mem memory, void *host, size_t host_size, cl_int *status_out);

/* Enqueues the mapping of a region that is known to be inside. */
void *memory_map(struct enqueue enqueue, cl_mem memory, cl_map_flags flags, size_t offset,
                 const size_t region[3], cl_int *status_out);

/* Adds a reference, unless the buffer is gone: `handle` may dangle. */
bool buffer_retain_if_alive(cl_mem handle);
bool buffer_is_mapped(cl_mem buffer);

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

/* From a byte of the object on, with its pitches if it is an image. */
static inline struct transfer_side memory_side(cl_mem memory, size_t offset)
{
    return (struct transfer_side){
        {memory->bytes + offset, memory->layout.pitch[0], memory->layout.pitch[1]}, memory};
}

cl_int transfer_copy(struct enqueue enqueue, struct transfer_side target,
                     struct transfer_side source, size_t size);
cl_int transfer_fill(struct enqueue enqueue, struct transfer_side target, const void *pattern,
                     size_t pattern_size, size_t size);
/* The same for sides that have been located, and a pattern that has been checked. */
cl_int transfer_copy_box(struct enqueue enqueue, struct transfer_side target,
                         struct transfer_side source, const size_t region[3]);
cl_int transfer_fill_box(struct enqueue enqueue, struct transfer_side target, const void *pattern,
                         size_t pattern_size, const size_t region[3]);

#endif
