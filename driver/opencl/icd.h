/* What the files of the OpenCL device share: the API's declarations, objects, queries and contexts.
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
#include <string.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/message.h"
#include "driver/client/memory.h"

extern const cl_icd_dispatch icd_dispatch;

/* A kind is this tag plus the error code for a wrong handle of that kind. Unlike small numbers,
 * such values are seldom found where a wrong handle points. */
#define OBJECT_TAG 0x1cd0b100

enum object_kind {
    OBJECT_PLATFORM = OBJECT_TAG + CL_INVALID_PLATFORM,
    OBJECT_DEVICE = OBJECT_TAG + CL_INVALID_DEVICE,
    OBJECT_CONTEXT = OBJECT_TAG + CL_INVALID_CONTEXT,
    OBJECT_QUEUE = OBJECT_TAG + CL_INVALID_COMMAND_QUEUE,
    OBJECT_EVENT = OBJECT_TAG + CL_INVALID_EVENT,
    OBJECT_BUFFER = OBJECT_TAG + CL_INVALID_MEM_OBJECT,
    OBJECT_PROGRAM = OBJECT_TAG + CL_INVALID_PROGRAM,
    OBJECT_KERNEL = OBJECT_TAG + CL_INVALID_KERNEL,
    OBJECT_SAMPLER = OBJECT_TAG + CL_INVALID_SAMPLER,
    /* It shares its error code with a buffer, so this one is never returned. */
    OBJECT_IMAGE = OBJECT_TAG + CL_INVALID_IMAGE_DESCRIPTOR,
};

/* The first member of all that a handle points to. */
struct object {
    const cl_icd_dispatch *dispatch;
    enum object_kind kind;
    atomic_uint references;
    /* Lets go of what the object holds, when its last reference has gone. */
    void (*deinit)(void *handle);
    /* The program's own callbacks for that moment. */
    ARRAY(struct destructor) destructors;
};

/* Zeroed but for its struct object, with one reference. Stores the status as object_result does. */
void *object_create(enum object_kind kind, size_t size, void (*deinit)(void *handle),
                    cl_int *status_out);
/* Adds a reference and returns the handle. */
void *object_retain(void *handle);

static inline bool object_is(const void *handle, enum object_kind kind)
{
    return handle && ((const struct object *)handle)->kind == kind;
}

static inline bool object_is_memory(const void *handle)
{
    return object_is(handle, OBJECT_BUFFER) || object_is(handle, OBJECT_IMAGE);
}

/* Ends a function that creates an object: stores the status if asked to, and returns `handle`. */
void *object_result(void *handle, cl_int status, cl_int *status_out);

/* The last three arguments of every clGet...Info. */
struct query {
    size_t room;
    void *value;
    size_t *size;
};

cl_int query_bytes(struct query query, const void *bytes, size_t size);
#define QUERY_VALUE(query, type, value) query_bytes(query, &(type){value}, sizeof(type))

/* A row in the table of what an object says about itself. */
struct answer {
    cl_uint name;
    const void *bytes;
    size_t size;
};

/* clang-format off */
#define ANSWER(name, type, value) {name, &(type){value}, sizeof(type)}
/* clang-format on */

/* NULL counts as "". */
static inline struct answer answer_text(cl_uint name, const char *text)
{
    return (struct answer){name, text ? text : "", text ? strlen(text) + 1 : 1};
}

/* CL_INVALID_VALUE if no row has that name. */
cl_int query_table(struct query query, cl_uint name, const struct answer *answers, size_t count);

struct _cl_platform_id {
    struct object object;
};

struct _cl_device_id {
    struct object object;
};

/* There is one of each. */
extern struct _cl_platform_id icd_platform;
extern struct _cl_device_id icd_device;

/* All of a process's contexts share one device memory. */
struct _cl_context {
    struct object object;
    struct buffer properties;
    void (*notify)(const char *message, const void *details, size_t size, void *data);
    void *notify_data;
};

/* Passes the reason for an error to the program, if it asked to be told. */
void context_notify(cl_context context, const struct error *error);
/* The same, and tells the user too. */
void context_complain(cl_context context, const struct error *error);

/* Copies a list of pairs of 64-bit words that ends with 0. A NULL list stays empty. */
void properties_copy(struct buffer *copy, const void *list);

/* Checks a list of devices, which may be absent. */
cl_int icd_check_devices(cl_uint count, const cl_device_id *devices);
/* Answers for the extensions of the platform and the device, as text or with versions. */
cl_int icd_query_extensions(struct query query, bool with_versions);

/* Of a sub-buffer's origin: the size of long16. */
#define ICD_BUFFER_ALIGNMENT 128

#endif
