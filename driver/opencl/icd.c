#include "driver/opencl/icd.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void *object_create(enum object_kind kind, size_t size)
{
    struct object *object = calloc(1, size);
    if (object)
        *object = (struct object){&icd_dispatch, kind, 1};
    return object;
}

void object_free(void *handle)
{
    explicit_bzero(handle, sizeof(struct object));
    free(handle);
}

void *object_retain(void *handle)
{
    ((struct object *)handle)->references++;
    return handle;
}

bool object_release(void *handle)
{
    return --((struct object *)handle)->references == 0;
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

cl_int query_text(struct query query, const char *text)
{
    return text ? query_bytes(query, text, strlen(text) + 1) : query_bytes(query, "", 1);
}

void icd_complain(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    fputs("igcdbg: ", stderr);
    text_print(stderr, text ? text : "out of memory");
    fputc('\n', stderr);
    free(text);
}
