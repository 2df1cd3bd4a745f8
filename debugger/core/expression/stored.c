#include "debugger/core/expression/stored.h"

#include "base/text.h"
#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/pointer-block.h"

static bool is_in_python(const struct object *object)
{
    return object->origin.frame && object->origin.frame->execution->model->is_python;
}

static bool has_name(const struct model_type *type, const char *start)
{
    return type->name && text_starts_with(type->name, start);
}

/* Inside arrays and tuples Numba has only LLVM's types, but the name of the whole has the dtype:
 * "DpnpNdArray(dtype=uint8, ...", "array(uint8, 1d, C)", "UniTuple(uint8 x 2)". */
static enum dtype dtype_of_elements(const struct model_type *whole,
                                    const struct model_type *element)
{
    const char *name = whole->name ? strchr(whole->name, '(') : NULL;
    if (name) {
        name += text_starts_with(name, "(dtype=") ? strlen("(dtype=") : 1;
        enum dtype dtype = dtype_named(name, strcspn(name, ", )"));
        if (dtype != DTYPE_NONE && element && dtypes[dtype].size == element->size)
            return dtype;
    }
    return dtype_of_type(element);
}

/* A variable of a type that Python has itself is taken for one of Python's numbers, so that
 * `i / 0` is an error and `i << 70` is not 0. An array's element is always NumPy's. */
static enum dtype dtype_of_named(const struct evaluation *evaluation, enum dtype dtype)
{
    bool is_pythons = dtype != DTYPE_NONE && dtype_concrete(dtype_python(dtype)) == dtype;
    return is_pythons && !evaluation->is_c ? dtype_python(dtype) : dtype;
}

static const struct object *make_stored(struct evaluation *evaluation, struct origin origin,
                                        const struct model_type *type, enum dtype dtype)
{
    /* To GDB, Numba's complex numbers are structs. */
    type = model_strip_type(type);
    if (evaluation->is_c && type && type->kind == MODEL_TYPE_STRUCT)
        dtype = DTYPE_NONE;
    return object_new(evaluation, (struct object){OBJECT_STORED, origin, dtype, .type = type});
}

const struct object *stored_variable(struct evaluation *evaluation,
                                     const struct model_variable *variable)
{
    if (!evaluation->is_static)
        variable = value_current_variable(evaluation->frame, variable);
    struct origin origin = {ORIGIN_VARIABLE, evaluation->frame, .variable = variable};
    return make_stored(evaluation, origin, variable->type,
                       dtype_of_named(evaluation, dtype_of_type(variable->type)));
}

const struct model_member *stored_find_member(const struct model_type *type, const char *name)
{
    bool has_members = type && (type->kind == MODEL_TYPE_STRUCT || type->kind == MODEL_TYPE_UNION);
    for (size_t i = 0; has_members && i < type->member_count; i++)
        if (type->members[i].name && strcmp(type->members[i].name, name) == 0)
            return &type->members[i];
    return NULL;
}

const struct object *stored_member(struct evaluation *evaluation, const struct object *whole,
                                   const struct model_member *member)
{
    if (member->bit_size)
        return RAISE(evaluation, LEFT_TO_GDB "a bit field");
    return make_stored(evaluation, origin_at(whole->origin, member->value), member->type,
                       dtype_of_named(evaluation, dtype_of_type(member->type)));
}

bool stored_is_c_array(const struct object *object)
{
    const struct model_type *type = object->kind == OBJECT_STORED ? object->type : NULL;
    return type && type->kind == MODEL_TYPE_ARRAY &&
           (type->form == MODEL_FORM_PLAIN || type->form == MODEL_FORM_BLOCK);
}

bool stored_is_tuple(const struct object *object, uint64_t *count)
{
    const struct model_type *type = object->type;
    if (object->kind != OBJECT_STORED || !type || !is_in_python(object))
        return false;
    *count = type->kind == MODEL_TYPE_ARRAY ? type->count : type->member_count;
    return (type->kind == MODEL_TYPE_ARRAY && type->form == MODEL_FORM_PLAIN) ||
           (type->kind == MODEL_TYPE_STRUCT &&
            (has_name(type, "Tuple(") || has_name(type, "tuple")));
}

const struct object *stored_element(struct evaluation *evaluation, const struct object *whole,
                                    int64_t index)
{
    if (whole->type->kind != MODEL_TYPE_ARRAY)
        return stored_member(evaluation, whole, &whole->type->members[index]);
    const struct model_type *type = model_strip_type(whole->type->target);
    enum dtype dtype =
        evaluation->is_c ? dtype_of_type(type) : dtype_of_elements(whole->type, type);
    bool is_tuple = stored_is_tuple(whole, &(uint64_t){0});
    return make_stored(evaluation, origin_at(whole->origin, type ? index * type->size : 0), type,
                       is_tuple ? dtype_of_named(evaluation, dtype) : dtype);
}

bool stored_is_ndarray(const struct object *object, struct array_type *type, enum dtype *dtype)
{
    if (object->kind != OBJECT_STORED || !is_in_python(object) ||
        !array_type_of(object->type, type))
        return false;
    *dtype = dtype_of_elements(object->type, type->data->type->target);
    return *dtype != DTYPE_NONE;
}

uint64_t pointer_step(const struct object *pointer)
{
    return pointer->dtype != DTYPE_NONE ? dtypes[pointer->dtype].size
           : pointer->type              ? pointer->type->size
                                        : 1;
}

const struct object *pointer_target(struct evaluation *evaluation, const struct object *pointer,
                                    int64_t index)
{
    if (pointer->dtype == DTYPE_NONE && !pointer->type)
        return RAISE(evaluation, "TypeError: a void pointer has no target; cast it first");
    struct origin origin = {ORIGIN_MEMORY, evaluation->frame,
                            .position = pointer->address + index * pointer_step(pointer)};
    return make_stored(evaluation, origin, pointer->type, pointer->dtype);
}

static const struct object *check_array(struct evaluation *evaluation, struct object array)
{
    if (layout_count(&array.layout) < 0)
        return RAISE(evaluation, "ValueError: the array's shape makes no sense here");
    return object_load(evaluation, ndarray_view(evaluation, &array, 0, &array.layout, array.type));
}

/* A C array of arrays of numbers is one array. Gives the dtype, or DTYPE_NONE if it is not that. */
static enum dtype add_dimensions(const struct model_type *type, struct array_layout *layout)
{
    unsigned first = layout->rank;
    for (; type && type->kind == MODEL_TYPE_ARRAY; type = model_strip_type(type->target)) {
        if (layout->rank == ARRAY_RANK_LIMIT || !model_strip_type(type->target))
            return DTYPE_NONE;
        layout->shape[layout->rank] = (int64_t)type->count;
        /* A vector of three has room for four, so strides come from the sizes of types. */
        layout->strides[layout->rank++] = (int64_t)model_strip_type(type->target)->size;
    }
    return layout->rank > first ? dtype_of_type(type) : DTYPE_NONE;
}

static const struct object *load_items(struct evaluation *evaluation, const struct object *whole,
                                       enum object_kind kind, uint64_t count)
{
    const struct object **items = object_new_items(evaluation, count);
    for (size_t i = 0; items && i < count; i++)
        if (!(items[i] = object_load(evaluation, stored_element(evaluation, whole, (int64_t)i))))
            return NULL;
    return object_of_items(evaluation, kind, items, count);
}

const struct object *stored_as_array(struct evaluation *evaluation, const struct object *first,
                                     const int64_t *shape, unsigned rank)
{
    if (!first)
        return NULL;
    bool is_number = first->dtype != DTYPE_NONE;
    struct object array = {OBJECT_ARRAY, first->origin, .layout.rank = rank};
    memcpy(array.layout.shape, shape, rank * sizeof *shape);
    array.layout.item_size = is_number     ? dtypes[first->dtype].size
                             : first->type ? (int64_t)first->type->size
                                           : 0;
    array_layout_pack(&array.layout, ARRAY_ORDER_C);
    array.dtype =
        is_number ? dtype_concrete(first->dtype) : add_dimensions(first->type, &array.layout);
    if (array.dtype != DTYPE_NONE)
        return check_array(evaluation, array);
    if (rank != 1 || shape[0] < 0)
        return RAISE(evaluation, "TypeError: its elements are not numbers");
    const struct model_type row = {MODEL_TYPE_ARRAY, .target = first->type};
    return load_items(evaluation, &(struct object){OBJECT_STORED, first->origin, .type = &row},
                      OBJECT_LIST, (uint64_t)shape[0]);
}

static const struct object *load_c_array(struct evaluation *evaluation, const struct object *stored)
{
    struct object array = {OBJECT_ARRAY, stored->origin, .type = stored->type};
    array.dtype = add_dimensions(stored->type, &array.layout);
    return array.dtype == DTYPE_NONE
               ? load_items(evaluation, stored, OBJECT_LIST, stored->type->count)
               : check_array(evaluation, array);
}

static const struct object *load_pointers(struct evaluation *evaluation,
                                          const struct object *stored)
{
    struct object addresses = {OBJECT_ARRAY, stored->origin, .dtype = DTYPE_INT64};
    const struct model_type *type = stored->type;
    add_dimensions(type, &addresses.layout);
    for (unsigned axis = 0; axis < addresses.layout.rank; axis++)
        type = type->target;
    if (type->kind == MODEL_TYPE_ARRAY)
        return RAISE(evaluation, "ValueError: a block of pointers can have at most %d axes here",
                     ARRAY_RANK_LIMIT);
    return pointer_block_new(evaluation, check_array(evaluation, addresses),
                             dtype_of_type(type->target));
}

/* One of Triton's constants that is no number. */
static const struct object *load_text(struct evaluation *evaluation, const struct object *stored)
{
    const struct model_type *type = stored->type;
    char *text = evaluation_alloc(evaluation, type->size + 1, 1);
    if (!text || !origin_read(evaluation, &stored->origin, 0, text, type->size))
        return NULL;
    enum dtype dtype = dtype_named(text, strlen(text));
    if (type->form == MODEL_FORM_DTYPE && dtype != DTYPE_NONE)
        return object_new(evaluation, (struct object){OBJECT_DTYPE, .dtype = dtype});
    return type->form == MODEL_FORM_NONE
               ? object_new(evaluation, (struct object){.kind = OBJECT_NONE})
               : object_of_text(evaluation, text);
}

static const struct object *load_ndarray(struct evaluation *evaluation, const struct object *stored,
                                         const struct array_type *type, enum dtype dtype)
{
    const struct origin *origin = &stored->origin;
    struct object array = {OBJECT_ARRAY,
                           {ORIGIN_MEMORY, .frame = origin->frame},
                           dtype,
                           stored->type,
                           .layout = {.rank = type->rank, .item_size = type->item_size}};
    struct array_layout *layout = &array.layout;
    size_t size = type->rank * sizeof *layout->shape;
    size_t pointer_size = type->data->type->size == 4 ? 4 : 8;
    if (!origin_read(evaluation, origin, type->data->value, &array.origin.position, pointer_size) ||
        !origin_read(evaluation, origin, type->shape->value, layout->shape, size))
        return NULL;
    if (type->order != ARRAY_ORDER_STRIDED)
        array_layout_pack(layout, type->order);
    else if (!origin_read(evaluation, origin, type->strides->value, layout->strides, size))
        return NULL;
    return check_array(evaluation, array);
}

static const struct object *load_pointer(struct evaluation *evaluation, const struct object *stored)
{
    const struct model_type *target = model_strip_type(stored->type->target);
    struct object pointer = {OBJECT_POINTER, stored->origin, dtype_of_type(target), .type = target};
    pointer.address = 0;
    return origin_read(evaluation, &stored->origin, 0, &pointer.address,
                       stored->type->size == 4 ? 4 : 8)
               ? object_new(evaluation, pointer)
               : NULL;
}

static const struct object *load_number(struct evaluation *evaluation, const struct object *stored)
{
    uint8_t bytes[2 * sizeof(double)];
    if (!origin_read(evaluation, &stored->origin, 0, bytes, dtypes[stored->dtype].size))
        return NULL;
    return object_new(evaluation, (struct object){OBJECT_NUMBER, stored->origin, stored->dtype,
                                                  .number = number_load(bytes, stored->dtype)});
}

bool stored_is_item(const struct object *object)
{
    return object->type && object->type->kind == MODEL_TYPE_STRUCT && !object->type->member_count &&
           is_in_python(object);
}

static const struct object *load_stored(struct evaluation *evaluation, const struct object *stored)
{
    const struct model_type *type = stored->type;
    struct array_type array;
    enum dtype dtype;
    uint64_t count;
    if (stored->dtype != DTYPE_NONE)
        return load_number(evaluation, stored);
    if (!type && stored->origin.kind == ORIGIN_VARIABLE)
        return origin_explain(evaluation, &stored->origin, 0, 1), NULL;
    if (!type || type->kind == MODEL_TYPE_BASE || type->kind == MODEL_TYPE_ENUM)
        return RAISE(evaluation, LEFT_TO_GDB "the type '%s'",
                     type && type->name ? type->name : "void");
    if (type->kind == MODEL_TYPE_POINTER)
        return load_pointer(evaluation, stored);
    if (stored_is_ndarray(stored, &array, &dtype))
        return load_ndarray(evaluation, stored, &array, dtype);
    if (stored_is_tuple(stored, &count))
        return load_items(evaluation, stored, OBJECT_TUPLE, count);
    if (stored_is_c_array(stored))
        return load_c_array(evaluation, stored);
    if (type->kind == MODEL_TYPE_ARRAY)
        return (type->form == MODEL_FORM_POINTERS ? load_pointers : load_text)(evaluation, stored);
    return object_new(evaluation,
                      (struct object){stored_is_item(stored) ? OBJECT_ITEM : OBJECT_STRUCT,
                                      stored->origin, DTYPE_NONE, .type = type});
}

static const struct object *load_query(struct evaluation *evaluation, struct query query)
{
    const struct frame *frame = evaluation->frame;
    struct work_item item;
    if (!frame || evaluation->is_static ||
        !execution_work_item(frame->execution, frame->lane, &item))
        return RAISE(evaluation, "RuntimeError: no work item is selected");
    if (query.dimension != QUERY_EACH)
        return object_of_number(evaluation,
                                number_wrap(query_answer(query, frame->execution, frame->lane),
                                            dtype_of_named(evaluation, DTYPE_INT64)));
    int64_t answers[3];
    for (query.dimension = 0; query.dimension < 3; query.dimension++)
        answers[query.dimension] = query_answer(query, frame->execution, frame->lane);
    return object_of_ints(evaluation, answers, 3);
}

static const struct object *load_range(struct evaluation *evaluation, const struct bounds *bounds)
{
    unsigned __int128 count = bounds_count(bounds);
    const struct object **items = object_new_items(evaluation, count < SIZE_MAX ? count : SIZE_MAX);
    for (size_t i = 0; items && i < count; i++)
        if (!(items[i] = object_of_int(evaluation, i ? items[i - 1]->number.integer + bounds->step
                                                     : bounds->start)))
            return NULL;
    return object_of_items(evaluation, OBJECT_RANGE, items, count);
}

static bool is_none(const struct evaluation *evaluation, const struct object *object)
{
    const struct origin *origin = &object->origin;
    if (evaluation->is_static || object->kind != OBJECT_STORED || origin->kind != ORIGIN_VARIABLE ||
        model_strip_type(object->type) != model_strip_type(origin->variable->type))
        return false;
    struct value value;
    return value_of_variable(origin->frame, origin->variable, &value) && value_is_none(&value);
}

const struct object *object_load(struct evaluation *evaluation, const struct object *object)
{
    if (!object || object->kind > OBJECT_BOUNDS)
        return object;
    if (is_none(evaluation, object))
        return object_new(evaluation, (struct object){.kind = OBJECT_NONE});
    return object->kind == OBJECT_STORED   ? load_stored(evaluation, object)
           : object->kind == OBJECT_QUERY  ? load_query(evaluation, object->query)
           : object->kind == OBJECT_BOUNDS ? load_range(evaluation, &object->bounds)
                                           : ndarray_cast(evaluation, object, object->dtype);
}
