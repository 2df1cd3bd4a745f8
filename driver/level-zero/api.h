/* What the files of the Level Zero driver share: the API's declarations, objects and queries.
 *
 * The files define the API's functions under their own names, so that its headers check them. The
 * library can thus stand in for the loader (loader.c) as well as be loaded by one (tables.c). */
#ifndef DRIVER_LEVEL_ZERO_API_H
#define DRIVER_LEVEL_ZERO_API_H

#include <level_zero/ze_api.h>
#include <stdatomic.h>

#include "base/array.h"
#include "driver/client/task.h"

/* What the driver says that it implements. */
#define API_VERSION ZE_API_VERSION_1_10

/* Returns ZE_RESULT_ERROR_code from the function unless the condition holds. */
#define REQUIRE(condition, code)                                                                   \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ZE_RESULT_ERROR_##code;                                                         \
    } while (0)
#define REQUIRE_HANDLE(handle, kind) REQUIRE(object_is(handle, OBJECT_##kind), INVALID_NULL_HANDLE)
#define REQUIRE_POINTER(pointer) REQUIRE(pointer, INVALID_NULL_POINTER)

/* Unlike small numbers, these are seldom found where a wrong handle points. */
enum object_kind {
    OBJECT_DRIVER = 0x1cd0b200,
    OBJECT_DEVICE,
    OBJECT_CONTEXT,
    OBJECT_QUEUE,
    OBJECT_LIST,
    OBJECT_FENCE,
    OBJECT_EVENT_POOL,
    OBJECT_EVENT,
    OBJECT_MODULE,
    OBJECT_LOG,
    OBJECT_KERNEL,
    OBJECT_IMAGE,
    OBJECT_SAMPLER,
    OBJECT_MEMORY_MODULE,
    /* The program has no handle of it. */
    OBJECT_COMMAND,
};

/* The first member of all that a handle points to. The API counts no references, but a command that
 * is still pending needs its objects, whatever the program destroys. */
struct object {
    enum object_kind kind;
    atomic_uint references;
    /* Lets go of what the object holds, when its last reference has gone. It may be NULL. */
    void (*deinit)(void *handle);
};

/* Zeroed but for its struct object, with one reference; or NULL. */
void *object_create(enum object_kind kind, size_t size, void (*deinit)(void *handle));
/* These two take NULL. The first returns the handle. */
void *object_retain(void *handle);
void object_release(void *handle);
/* All of a ze...Destroy. */
ze_result_t object_destroy(void *handle, enum object_kind kind);

static inline bool object_is(const void *handle, enum object_kind kind)
{
    return handle && ((const struct object *)handle)->kind == kind;
}

/* Ends a function that creates an object. */
static inline ze_result_t object_result(const void *handle)
{
    return handle ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

/* The struct of that type in a chain of pNext, or NULL. */
void *query_extension(const void *next, ze_structure_type_t type);
/* Answers a call that lists things. Corrects `*count`, and returns how many to store. */
uint32_t query_count(uint32_t *count, const void *items, uint32_t available);
/* The same for text, whose size includes its NUL. */
ze_result_t query_text(size_t *size, char *out, const char *text);
/* Sets the members of a struct of properties after its stype and pNext. */
#define QUERY_FILL(properties, ...)                                                                \
    (*(properties) =                                                                               \
         (__typeof__(*(properties))){(properties)->stype, (properties)->pNext, __VA_ARGS__})

/* There is one of each. */
extern struct _ze_driver_handle_t {
    struct object object;
} the_driver;
extern struct _ze_device_handle_t {
    struct object object;
} the_device;

/* Keeps the reason for an error, for zeDriverGetLastErrorDescription, and returns `result`. */
ze_result_t driver_fail(ze_result_t result, const struct error *error);
/* The same, and tells the user too. */
ze_result_t driver_complain(ze_result_t result, const struct error *error);

/* Bytes that the program has allocated. */
uint64_t allocations_size(void);

#endif
