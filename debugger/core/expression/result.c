/* What front ends do with the objects that expressions give. */
#include "base/array.h"
#include "debugger/core/expression/expression.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/print.h"
#include "debugger/core/expression/stored.h"

const struct object *object_of_variable(const struct frame *frame,
                                        const struct model_variable *variable, struct arena *arena,
                                        struct error *error)
{
    struct evaluation evaluation = evaluation_begin(frame, arena, error);
    return object_load(&evaluation, stored_variable(&evaluation, variable));
}

bool object_print(const struct object *object, unsigned indent, struct buffer *text,
                  struct error *error)
{
    SCOPED(arena) arena = {0};
    struct evaluation evaluation = evaluation_begin(object->origin.frame, &arena, error);
    size_t start = text->size;
    if (print_object(&evaluation, object, indent, text))
        return !text->failed || error_no_memory(error);
    buffer_truncate(text, start);
    return false;
}

bool object_truth(const struct object *object, bool *truth, struct error *error)
{
    struct evaluation evaluation = evaluation_begin(NULL, NULL, error);
    return object_is_true(&evaluation, object, truth);
}

struct object_description object_describe(const struct object *object)
{
    enum dtype dtype = object->kind == OBJECT_NUMBER  ? number_dtype(object->number)
                       : object->kind == OBJECT_ARRAY ? object->dtype
                                                      : DTYPE_NONE;
    if (dtype == DTYPE_NONE)
        return (struct object_description){.class = OBJECT_CLASS_OTHER};
    const struct origin *origin = &object->origin;
    struct object_description description = {
        object->kind == OBJECT_ARRAY ? OBJECT_CLASS_ARRAY : OBJECT_CLASS_SCALAR,
        dtype,
        *ndarray_layout(object),
        layout_count(ndarray_layout(object)),
        .is_struct = object->type && object->type->kind == MODEL_TYPE_STRUCT,
        .is_in_memory = origin->kind == ORIGIN_MEMORY && origin->frame};
    description.layout.item_size = dtypes[dtype].size;
    if (description.is_in_memory) {
        description.pointer = origin->position;
        description.storage = storage_of_pointer(origin->frame->execution,
                                                 origin->frame->lane.thread, origin->position);
    }
    return description;
}

bool object_locate(const struct object *object, struct storage *storage, size_t *size)
{
    const struct origin *origin = &object->origin;
    if ((object->kind != OBJECT_NUMBER && object->kind != OBJECT_POINTER) || !origin->frame)
        return false;
    /* A pointer into local memory has only so many. */
    *size = object->kind == OBJECT_POINTER ? sizeof(uint32_t)
                                           : dtypes[number_dtype(object->number)].size;
    if (origin->kind == ORIGIN_MEMORY) {
        *storage = storage_of_pointer(origin->frame->execution, origin->frame->lane.thread,
                                      origin->position);
    } else if (origin->kind == ORIGIN_VARIABLE) {
        struct value value = origin_value(origin);
        size_t together = value_find_source(&value, 0, storage);
        *size = together < *size ? together : *size;
    }
    return origin->kind == ORIGIN_MEMORY || origin->kind == ORIGIN_VARIABLE;
}

const struct model_variable *object_variable(const struct object *object)
{
    return object->origin.kind == ORIGIN_VARIABLE ? object->origin.variable : NULL;
}

static bool pack_elements(const struct object *object, enum dtype dtype, struct buffer *bytes,
                          struct error *error)
{
    SCOPED(arena) arena = {0};
    struct evaluation evaluation = evaluation_begin(NULL, &arena, error);
    if (object_describe(object).class == OBJECT_CLASS_OTHER)
        return error_set(error, "TypeError: must be a number or an array, not '%s'",
                         object_type_name(object));
    const struct object *copy = ndarray_cast(
        &evaluation, ndarray_ravel(&evaluation, ndarray_of(&evaluation, object)), dtype);
    if (!copy)
        return false;
    buffer_append(bytes, copy->origin.bytes, copy->layout.shape[0] * copy->layout.item_size);
    return !bytes->failed || error_no_memory(error);
}

bool object_pack(const struct object *object, struct buffer *bytes, struct error *error)
{
    return pack_elements(object, object_describe(object).dtype, bytes, error);
}

bool object_pack_as(const struct object *object, enum dtype dtype, struct buffer *bytes,
                    struct error *error)
{
    if (object->kind != OBJECT_POINTER || !dtype_is_integral(dtype))
        return pack_elements(object, dtype, bytes, error);
    buffer_uint(bytes, object->address, dtypes[dtype].size);
    return !bytes->failed || error_no_memory(error);
}

bool object_read_string(const struct object *object, const struct frame *frame, size_t limit,
                        struct buffer *text)
{
    SCOPED(buffer) elements = {0};
    struct error error;
    struct span span = {0};
    if (object->dtype != DTYPE_INT8 && object->dtype != DTYPE_UINT8)
        return false;
    if (object->kind == OBJECT_POINTER) {
        struct storage storage =
            storage_of_pointer(frame->execution, frame->lane.thread, object->address);
        span = storage_find(frame->execution, &storage);
    } else if (object->kind == OBJECT_ARRAY && !object_describe(object).is_struct &&
               object_pack(object, &elements, &error)) {
        span = span_in(elements.data, elements.size, 0);
    }
    if (span.size)
        buffer_append(text, span.bytes,
                      strnlen((const char *)span.bytes, span.size < limit ? span.size : limit));
    return span.size;
}

const struct object *object_with_shape(const struct object *start, const int64_t *shape,
                                       unsigned rank, struct arena *arena, struct error *error)
{
    struct evaluation evaluation = evaluation_begin(start->origin.frame, arena, error);
    if (rank > ARRAY_RANK_LIMIT)
        return RAISE(&evaluation, "ValueError: an array has at most %d dimensions here",
                     ARRAY_RANK_LIMIT);
    if (start->kind == OBJECT_POINTER)
        return stored_as_array(&evaluation, pointer_target(&evaluation, start, 0), shape, rank);
    if (start->kind != OBJECT_ARRAY)
        return RAISE(&evaluation, "TypeError: must be a pointer or an array, not '%s'",
                     object_type_name(start));
    struct array_layout wanted = {.rank = rank};
    memcpy(wanted.shape, shape, rank * sizeof *shape);
    if (start->origin.kind != ORIGIN_MEMORY) {
        if (layout_count(&wanted) > layout_count(&start->layout))
            return RAISE(&evaluation, "ValueError: the array has too few elements for shape %s",
                         layout_text(&wanted).text);
        start = ndarray_cast(&evaluation, start, start->dtype);
    }
    const struct object *first =
        start ? ndarray_view(&evaluation, start, 0, &(struct array_layout){0}, NULL) : NULL;
    return stored_as_array(&evaluation, first, shape, rank);
}

struct local {
    const struct model_variable *variable;
    size_t position;
};

ARRAY_STRUCT(locals, struct local);

static void collect_locals(const struct frame *frame, const struct model_scope *scope,
                           struct arena *arena, struct locals *locals)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        if (variable->name && variable->role == MODEL_ROLE_LOCAL &&
            name_find_variable(frame, variable->name) == variable)
            ARRAY_APPEND(arena, locals, {variable, locals->count});
    for (const struct model_scope *block = scope->children; block; block = block->next)
        if (block->kind == MODEL_SCOPE_BLOCK && model_scope_holds(block, frame->offset))
            collect_locals(frame, block, arena, locals);
}

static int compare_locals(const void *left, const void *right)
{
    const struct local *a = left, *b = right;
    if (a->variable->is_parameter != b->variable->is_parameter)
        return a->variable->is_parameter ? -1 : 1;
    if (!a->variable->is_parameter && a->variable->line != b->variable->line)
        return COMPARE(a->variable->line, b->variable->line);
    return COMPARE(a->position, b->position);
}

struct frame_variables frame_locals(const struct frame *frame, struct arena *arena)
{
    struct locals locals = {0};
    struct frame_variables variables = {0};
    if (frame->source.scope)
        collect_locals(frame, frame->source.scope, arena, &locals);
    ARRAY_SORT(&locals, compare_locals);
    FOR_EACH (local, &locals)
        ARRAY_APPEND(arena, &variables, local->variable);
    return variables;
}

void frame_print_locals(const struct frame *frame, struct buffer *text)
{
    SCOPED(arena) arena = {0};
    struct frame_variables locals = frame_locals(frame, &arena);
    struct error error;
    FOR_EACH (local, &locals) {
        struct evaluation evaluation = evaluation_begin(frame, &arena, &error);
        const char *name = (*local)->name;
        buffer_printf(text, "%s = ", name);
        print_object_or_reason(&evaluation, stored_variable(&evaluation, *local),
                               (unsigned)(strlen(name) + strlen(" = ")), text);
        buffer_puts(text, "\n");
    }
}
