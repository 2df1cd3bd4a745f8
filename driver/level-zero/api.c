#include "driver/level-zero/api.h"

#include <stdio.h>

void *object_create(enum object_kind kind, size_t size, void (*deinit)(void *handle))
{
    struct object *object = calloc(1, size);
    if (object)
        *object = (struct object){kind, 1, deinit};
    return object;
}

void *object_retain(void *handle)
{
    if (handle)
        ((struct object *)handle)->references++;
    return handle;
}

void object_release(void *handle)
{
    struct object *object = handle;
    if (!object || --object->references > 0)
        return;
    if (object->deinit)
        object->deinit(object);
    explicit_bzero(object, sizeof *object);
    free(object);
}

ze_result_t object_destroy(void *handle, enum object_kind kind)
{
    REQUIRE(object_is(handle, kind), INVALID_NULL_HANDLE);
    object_release(handle);
    return ZE_RESULT_SUCCESS;
}

void *query_extension(const void *next, ze_structure_type_t type)
{
    const ze_base_desc_t *link = next;
    while (link && link->stype != type)
        link = link->pNext;
    return (void *)link;
}

uint32_t query_count(uint32_t *count, const void *items, uint32_t available)
{
    bool wants_items = items && *count;
    if (!wants_items || *count > available)
        *count = available;
    return wants_items ? *count : 0;
}

ze_result_t query_text(size_t *size, char *out, const char *text)
{
    REQUIRE_POINTER(size);
    bool wants_text = out && *size;
    if (!wants_text || *size > strlen(text))
        *size = strlen(text) + 1;
    if (wants_text)
        snprintf(out, *size, "%s", text);
    return ZE_RESULT_SUCCESS;
}
