#include "debugger/core/expression/object.h"

#include <inttypes.h>

#include "debugger/core/expression/expression.h"
#include "debugger/core/expression/ndarray.h"

struct evaluation evaluation_begin(const struct frame *frame, struct arena *arena,
                                   struct error *error)
{
    return (struct evaluation){frame, arena, error, .effort = EXPRESSION_EFFORT_LIMIT};
}

bool evaluation_spend(struct evaluation *evaluation, int64_t effort)
{
    if (effort < 0 || effort > evaluation->effort)
        return error_set(evaluation->error, "MemoryError: that is too much to compute here");
    evaluation->effort -= effort;
    return true;
}

void *evaluation_alloc(struct evaluation *evaluation, size_t count, size_t item_size)
{
    void *room = arena_alloc(evaluation->arena, count, item_size);
    return room ? room : RAISE(evaluation, "MemoryError: out of memory");
}

const struct object *object_new(struct evaluation *evaluation, struct object object)
{
    struct object *copy = evaluation_spend(evaluation, OBJECT_EFFORT)
                              ? evaluation_alloc(evaluation, 1, sizeof *copy)
                              : NULL;
    return copy ? memcpy(copy, &object, sizeof object) : NULL;
}

const struct object *object_of_number(struct evaluation *evaluation, struct number number)
{
    return object_new(evaluation,
                      (struct object){OBJECT_NUMBER, .dtype = number.dtype, .number = number});
}

const struct object *object_of_int(struct evaluation *evaluation, __int128 integer)
{
    return object_of_number(evaluation, number_of_int(integer));
}

const struct object *object_of_bool(struct evaluation *evaluation, bool truth)
{
    return object_of_number(evaluation,
                            number_wrap(truth, evaluation->is_c ? DTYPE_INT32 : DTYPE_PYTHON_BOOL));
}

const struct object *object_of_text(struct evaluation *evaluation, const char *text)
{
    return text ? object_new(evaluation, (struct object){OBJECT_STRING, .text = text})
                : RAISE(evaluation, "MemoryError: out of memory");
}

const struct object **object_new_items(struct evaluation *evaluation, size_t count)
{
    return evaluation_spend(evaluation, count < INT32_MAX ? 2 * (int64_t)count : INT64_MAX)
               ? evaluation_alloc(evaluation, count, sizeof(struct object *))
               : NULL;
}

const struct object *object_of_items(struct evaluation *evaluation, enum object_kind kind,
                                     const struct object *const *items, size_t count)
{
    for (size_t i = 0; items && i < count; i++)
        if (!items[i])
            return NULL;
    return items ? object_new(evaluation, (struct object){kind, .items = items, .count = count})
                 : NULL;
}

const struct object *object_of_ints(struct evaluation *evaluation, const int64_t *integers,
                                    size_t count)
{
    const struct object **items = object_new_items(evaluation, count);
    for (size_t i = 0; items && i < count; i++)
        items[i] = object_of_int(evaluation, integers[i]);
    return object_of_items(evaluation, OBJECT_TUPLE, items, count);
}

/* Counts the whole steps from a range's start to an integer, and says whether they reach it. */
static bool count_steps(const struct bounds *bounds, __int128 integer, unsigned __int128 *steps)
{
    unsigned __int128 distance = (unsigned __int128)integer - (unsigned __int128)bounds->start;
    unsigned __int128 step = bounds->step < 0 ? -bounds->step : bounds->step;
    distance = bounds->step < 0 ? -distance : distance;
    *steps = distance / step;
    return distance % step == 0;
}

unsigned __int128 bounds_count(const struct bounds *bounds)
{
    unsigned __int128 steps;
    bool is_exact = count_steps(bounds, bounds->stop, &steps);
    return (bounds->stop < bounds->start) == (bounds->step < 0) ? steps + !is_exact : 0;
}

bool bounds_hold(const struct bounds *bounds, __int128 integer)
{
    bool is_within = bounds->step < 0 ? bounds->stop < integer && integer <= bounds->start
                                      : bounds->start <= integer && integer < bounds->stop;
    return is_within && count_steps(bounds, integer, &(unsigned __int128){0});
}

const char *object_type_name(const struct object *object)
{
    static const char *const names[OBJECT_MODULE + 1] = {
        [OBJECT_STORED] = "object",     [OBJECT_SELECTION] = "numpy.ndarray",
        [OBJECT_QUERY] = "int",         [OBJECT_ARRAY] = "numpy.ndarray",
        [OBJECT_TUPLE] = "tuple",       [OBJECT_LIST] = "list",
        [OBJECT_RANGE] = "range",       [OBJECT_POINTER] = "pointer",
        [OBJECT_STRUCT] = "struct",     [OBJECT_ITEM] = "Item",
        [OBJECT_NONE] = "NoneType",     [OBJECT_ELLIPSIS] = "ellipsis",
        [OBJECT_SLICE] = "slice",       [OBJECT_STRING] = "str",
        [OBJECT_DTYPE] = "numpy.dtype", [OBJECT_CLASS] = "type",
        [OBJECT_MODULE] = "module",     [OBJECT_BOUNDS] = "range",
        [OBJECT_TYPE] = "type",         [OBJECT_LIMITS] = "finfo",
    };
    if (object->kind == OBJECT_LIMITS && dtype_is_integral(object->dtype))
        return "iinfo";
    if (object->kind == OBJECT_STRUCT && object->type->name)
        return object->type->name;
    return object->kind == OBJECT_NUMBER ? number_type_name(object->dtype) : names[object->kind];
}

bool object_as_index(struct evaluation *evaluation, const struct object *object, int64_t *index)
{
    if (!object_is_integral(object))
        return error_set(evaluation->error,
                         "TypeError: '%s' object cannot be interpreted as an integer",
                         object_type_name(object));
    __int128 integer = object->number.integer;
    *index = integer > INT64_MAX ? INT64_MAX : integer < -INT64_MAX ? -INT64_MAX : (int64_t)integer;
    return true;
}

bool object_is_true(struct evaluation *evaluation, const struct object *object, bool *truth)
{
    struct number number = number_of_bool(false);
    if (!object)
        return false;
    if (object->kind == OBJECT_ARRAY && layout_count(&object->layout) > 1)
        return error_set(evaluation->error,
                         "ValueError: The truth value of an array with more than one element is "
                         "ambiguous. Use a.any() or a.all()");
    if (object_is_numeric(object)) {
        if (layout_count(ndarray_layout(object)) && !ndarray_read(evaluation, object, 0, &number))
            return false;
        *truth = number_is_true(number);
    } else if (object_is_sequence(object)) {
        *truth = object->count;
    } else {
        *truth = object->kind == OBJECT_POINTER  ? object->address != 0
                 : object->kind == OBJECT_STRING ? object->text[0] != '\0'
                                                 : object->kind != OBJECT_NONE;
    }
    return true;
}

struct value origin_value(const struct origin *origin)
{
    return (struct value){origin->frame, origin->variable, model_strip_type(origin->variable->type),
                          origin->position};
}

bool origin_explain(struct evaluation *evaluation, const struct origin *origin, int64_t offset,
                    size_t size)
{
    const struct model_variable *variable = origin->variable;
    struct value value = origin_value(origin);
    struct error *error = evaluation->error;
    if (value_is_unassigned(&value))
        return error_set(error,
                         "UnboundLocalError: cannot access local variable '%s' where it is not "
                         "associated with a value",
                         variable->name);
    if (value_is_none(&value))
        return error_set(error, "TypeError: '%s' is None", variable->name);
    const struct model_location *location = model_location_at(variable, origin->frame->offset);
    if (location && location->guard)
        return error_set(error,
                         "RuntimeError: '%s' now has a value that its debug type cannot show",
                         variable->name);
    if (value.type && value_state_of_part(&value, offset, size) == VALUE_UNREADABLE)
        return error_set(error, "RuntimeError: '%s' is in memory that cannot be read",
                         variable->name);
    if (location)
        return error_set(error,
                         "RuntimeError: a part of '%s' that this needs is optimized out here",
                         variable->name);
    if (variable->reason)
        return error_set(error, "RuntimeError: '%s' is optimized out: %s", variable->name,
                         variable->reason);
    return error_set(error, "RuntimeError: '%s' is optimized out here", variable->name);
}

static bool read_memory(const struct frame *frame, uint64_t pointer, void *bytes, size_t size,
                        struct error *error)
{
    struct span span = {0};
    if (frame) {
        struct storage storage = storage_of_pointer(frame->execution, frame->lane.thread, pointer);
        span = storage_find(frame->execution, &storage);
    }
    if (!span.bytes || span.size < size)
        return error_set(error, "RuntimeError: Cannot access memory at address 0x%" PRIx64,
                         pointer);
    memcpy(bytes, span.bytes, size);
    return true;
}

bool origin_read(struct evaluation *evaluation, const struct origin *origin, int64_t offset,
                 void *bytes, size_t size)
{
    uint64_t position = origin->position + (uint64_t)offset;
    if (origin->kind == ORIGIN_COMPUTED) {
        memcpy(bytes, origin->bytes + position, size);
        return true;
    }
    if (evaluation->is_static)
        return error_set(evaluation->error, "RuntimeError: it depends on the work item");
    if (origin->kind == ORIGIN_MEMORY)
        return read_memory(origin->frame, position, bytes, size, evaluation->error);
    struct value value = origin_value(origin);
    return value_read_part(&value, offset, bytes, size) ||
           origin_explain(evaluation, origin, offset, size);
}
