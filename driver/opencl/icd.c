#include "driver/opencl/icd.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct destructor {
    /* It takes the object's handle, of the object's own type, and `data`. */
    void (*function)(void);
    void *data;
};

void *object_create(enum object_kind kind, size_t size, void (*deinit)(void *handle),
                    cl_int *status_out)
{
    struct object *object = calloc(1, size);
    if (object)
        *object = (struct object){&icd_dispatch, kind, 1, .deinit = deinit};
    return object_result(object, object ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, status_out);
}

void *object_retain(void *handle)
{
    ((struct object *)handle)->references++;
    return handle;
}

static void destroy(struct object *object)
{
    for (size_t i = object->destructors.count; i-- > 0;) {
        struct destructor call = object->destructors.items[i];
        if (object_is_memory(object))
            ((void (*)(cl_mem, void *))call.function)((cl_mem)object, call.data);
        else
            ((void (*)(cl_context, void *))call.function)((cl_context)object, call.data);
    }
    object->deinit(object);
    free(object->destructors.items);
    explicit_bzero(object, sizeof *object);
    free(object);
}

static cl_int add_references(void *handle, enum object_kind kind, int change)
{
    if (!object_is(handle, kind))
        return (cl_int)kind - OBJECT_TAG;
    if (atomic_fetch_add(&((struct object *)handle)->references, change) + change == 0)
        destroy(handle);
    return CL_SUCCESS;
}

static enum object_kind memory_kind(cl_mem handle)
{
    return object_is(handle, OBJECT_IMAGE) ? OBJECT_IMAGE : OBJECT_BUFFER;
}

#define RETAIN_AND_RELEASE(name, type, kind)                                                       \
    cl_int clRetain##name(type handle)                                                             \
    {                                                                                              \
        return add_references(handle, kind, 1);                                                    \
    }                                                                                              \
    cl_int clRelease##name(type handle)                                                            \
    {                                                                                              \
        return add_references(handle, kind, -1);                                                   \
    }

RETAIN_AND_RELEASE(Context, cl_context, OBJECT_CONTEXT)
RETAIN_AND_RELEASE(CommandQueue, cl_command_queue, OBJECT_QUEUE)
RETAIN_AND_RELEASE(Event, cl_event, OBJECT_EVENT)
RETAIN_AND_RELEASE(MemObject, cl_mem, memory_kind(handle))
RETAIN_AND_RELEASE(Program, cl_program, OBJECT_PROGRAM)
RETAIN_AND_RELEASE(Kernel, cl_kernel, OBJECT_KERNEL)
RETAIN_AND_RELEASE(Sampler, cl_sampler, OBJECT_SAMPLER)

static cl_int add_destructor(void *handle, enum object_kind kind, struct destructor destructor)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!object_is(handle, kind))
        return (cl_int)kind - OBJECT_TAG;
    if (!destructor.function)
        return CL_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    bool ok = ARRAY_APPEND(NULL, &((struct object *)handle)->destructors, destructor);
    pthread_mutex_unlock(&lock);
    return ok ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_int clSetContextDestructorCallback(cl_context context, void (*function)(cl_context, void *),
                                      void *data)
{
    return add_destructor(context, OBJECT_CONTEXT,
                          (struct destructor){(void (*)(void))function, data});
}

cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void (*function)(cl_mem, void *), void *data)
{
    return add_destructor(buffer, memory_kind(buffer),
                          (struct destructor){(void (*)(void))function, data});
}

void *object_result(void *handle, cl_int status, cl_int *status_out)
{
    if (status_out)
        *status_out = status;
    return handle;
}

cl_int query_bytes(struct query query, const void *bytes, size_t size)
{
    if (query.value && query.room < size)
        return CL_INVALID_VALUE;
    if (query.value && size)
        memcpy(query.value, bytes, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

cl_int query_table(struct query query, cl_uint name, const struct answer *answers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (answers[i].name == name)
            return query_bytes(query, answers[i].bytes, answers[i].size);
    return CL_INVALID_VALUE;
}
