/* What the files of the OpenCL device share: the API's declarations, objects and queries.
 *
 * The files define the API's functions under their own names, so that Khronos's headers check them.
 * None but the loader's entry points leaves the library. */
#ifndef DRIVER_OPENCL_ICD_H
#define DRIVER_OPENCL_ICD_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#pragma GCC visibility push(default)
#include <CL/cl_icd.h>
#pragma GCC visibility pop
#include <stdatomic.h>

#include "base/array.h"
#include "isa/gpu.h"

extern const cl_icd_dispatch icd_dispatch;

enum object_kind {
    /* Unlike small numbers, these are seldom found where a wrong handle points. */
    OBJECT_PLATFORM = 0x1cd0b100,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_EVENT,
    OBJECT_BUFFER,
    OBJECT_PROGRAM,
    OBJECT_KERNEL,
};

/* The first member of all that a handle points to. */
struct object {
    const cl_icd_dispatch *dispatch;
    enum object_kind kind;
    atomic_uint references;
};

/* Zeroed but for its struct object, with one reference. */
void *object_create(enum object_kind kind, size_t size);
void object_free(void *handle);
/* Adds a reference and returns the handle. */
void *object_retain(void *handle);
/* Drops a reference. If that was the last, the caller destroys the object. */
bool object_release(void *handle);

static inline bool object_is(const void *handle, enum object_kind kind)
{
    return handle && ((const struct object *)handle)->kind == kind;
}

/* Ends a function that creates an object: stores the status if it is wanted, and returns `handle`.
 */
void *object_result(void *handle, cl_int status, cl_int *status_out);

/* The last three arguments of every clGet...Info. */
struct query {
    size_t room;
    void *value;
    size_t *size;
};

cl_int query_bytes(struct query query, const void *bytes, size_t size);
/* NULL counts as "". */
cl_int query_text(struct query query, const char *text);
#define QUERY_VALUE(query, type, value) query_bytes(query, &(type){value}, sizeof(type))

struct _cl_platform_id {
    struct object object;
};

struct _cl_device_id {
    struct object object;
};

/* There is one of each. */
extern struct _cl_platform_id icd_platform;
extern struct _cl_device_id icd_device;

/* The GPU that igcdbg emulates. It is NULL, and there is no platform, outside igcdbg. */
const struct gpu *icd_gpu(void);
/* Checks a list of devices, which may be absent. */
cl_int icd_check_devices(cl_uint count, const cl_device_id *devices);
/* Answers for the extensions of the platform and the device, as text or with versions. */
cl_int icd_query_extensions(struct query query, bool with_versions);
/* Tells the user, on standard error, what an error code cannot. */
void icd_complain(const char *format, ...) PRINTF_LIKE(1, 2);

#define ICD_MEMORY_SIZE (UINT64_C(16) << 30)
/* Surfaces have 32-bit offsets. */
#define ICD_MAX_ALLOCATION ((UINT64_C(4) << 30) - 4096)
/* Of a sub-buffer's origin: the size of long16. */
#define ICD_BUFFER_ALIGNMENT 128

#endif
