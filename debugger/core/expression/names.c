#include "debugger/core/expression/names.h"

#include <math.h>

#include "base/array.h"
#include "base/text.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/subscript.h"

#define MODULE(name)                                                                               \
    {                                                                                              \
        OBJECT_MODULE, .text = (name)                                                              \
    }
#define CLASS(of)                                                                                  \
    {                                                                                              \
        OBJECT_CLASS, .dtype = (of)                                                                \
    }
#define FLOAT(value)                                                                               \
    {                                                                                              \
        OBJECT_NUMBER, .dtype = DTYPE_PYTHON_FLOAT, .number = {                                    \
            DTYPE_PYTHON_FLOAT,                                                                    \
            .real = (value)                                                                        \
        }                                                                                          \
    }
#define BOOL(value)                                                                                \
    {                                                                                              \
        OBJECT_NUMBER, .dtype = DTYPE_PYTHON_BOOL, .number = {                                     \
            DTYPE_PYTHON_BOOL,                                                                     \
            .integer = (value)                                                                     \
        }                                                                                          \
    }

struct named_object {
    const char *name;
    struct object object;
};

static const struct named_object work_item_names[] = {
    {"global_id", {OBJECT_QUERY, .query = {QUERY_GLOBAL_ID, QUERY_EACH}}},
    {"local_id", {OBJECT_QUERY, .query = {QUERY_LOCAL_ID, QUERY_EACH}}},
    {"group_id", {OBJECT_QUERY, .query = {QUERY_GROUP_ID, QUERY_EACH}}},
    {"lane", {OBJECT_QUERY, .query = {QUERY_LANE, 0}}},
    {0},
};

/* Functions are not among these. Otherwise `sum` or `max` would have a value where the variable of
 * that name is out of scope. */
static const struct named_object builtins[] = {
    {"np", MODULE("numpy")},
    {"numpy", MODULE("numpy")},
    {"dpnp", MODULE("numpy")},
    {"math", MODULE("math")},
    {"dpex", MODULE("numba_dpex")},
    {"tl", MODULE("triton.language")},
    {"bool", CLASS(DTYPE_PYTHON_BOOL)},
    {"int", CLASS(DTYPE_PYTHON_INT)},
    {"float", CLASS(DTYPE_PYTHON_FLOAT)},
    {"complex", CLASS(DTYPE_PYTHON_COMPLEX)},
    {"Ellipsis", {.kind = OBJECT_ELLIPSIS}},
    /* So that what is printed, or written in OpenCL C, can be typed. */
    {"nan", FLOAT(NAN)},
    {"inf", FLOAT(INFINITY)},
    {"true", BOOL(1)},
    {"false", BOOL(0)},
    {0},
};

static const struct named_object constants[] = {
    {"pi", FLOAT(M_PI)},      {"e", FLOAT(M_E)},   {"tau", FLOAT(2 * M_PI)},
    {"inf", FLOAT(INFINITY)}, {"nan", FLOAT(NAN)}, {0},
};

static const struct named_object numpy_names[] = {
    {"newaxis", {.kind = OBJECT_NONE}},
    {"linalg", MODULE("numpy")},
    {0},
};

static const struct object *look_up(const struct named_object *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return &table->object;
    return NULL;
}

static const struct model_type *first_type(const struct evaluation *evaluation)
{
    return evaluation->frame ? evaluation->frame->execution->model->types : NULL;
}

const struct model_variable *name_find_variable(const struct frame *frame, const char *name)
{
    return frame && frame->source.scope
               ? model_find_variable(frame->source.scope, frame->offset, name)
               : NULL;
}

bool name_is_builtin(const char *name)
{
    return look_up(builtins, name);
}

static bool has_function(const struct model_scope *scope, const char *name)
{
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (has_function(child, name))
            return true;
    return scope->file && scope->name && strcmp(scope->name, name) == 0;
}

bool name_is_own_function(const struct frame *frame, const char *name)
{
    const struct model *model = frame ? frame->execution->model : NULL;
    /* The first is the kernel, which nothing calls. So one may be named `sum`. */
    for (size_t i = 0; model && i < model->function_count; i++)
        if (has_function(model->functions[i], name))
            return !model->functions[0]->name || strcmp(model->functions[0]->name, name) != 0;
    return false;
}

static bool find_enumerator(const struct evaluation *evaluation, const char *name,
                            struct number *number)
{
    for (const struct model_type *type = first_type(evaluation); type; type = type->next)
        for (size_t i = 0; type->kind == MODEL_TYPE_ENUM && i < type->member_count; i++)
            if (type->members[i].name && strcmp(type->members[i].name, name) == 0 &&
                dtype_of_type(type) != DTYPE_NONE) {
                *number = number_wrap(type->members[i].value,
                                      evaluation->is_c ? dtype_of_type(type) : DTYPE_PYTHON_INT);
                return true;
            }
    return false;
}

const struct object *name_find(struct evaluation *evaluation, const char *name)
{
    const struct model_variable *variable = name_find_variable(evaluation->frame, name);
    struct number number;
    if (variable)
        return stored_variable(evaluation, variable);
    if (find_enumerator(evaluation, name, &number))
        return object_of_number(evaluation, number);
    const struct object *object = look_up(work_item_names, name);
    object = object || evaluation->is_c ? object : look_up(builtins, name);
    return object ? object : RAISE(evaluation, "NameError: name '%s' is not defined", name);
}

static enum dtype dtype_of_c_name(const char *name)
{
    static const struct {
        const char *name;
        enum dtype dtype;
    } names[] = {{"uchar", DTYPE_UINT8},  {"ushort", DTYPE_UINT16}, {"uint", DTYPE_UINT32},
                 {"ulong", DTYPE_UINT64}, {"size_t", DTYPE_UINT64}, {"half", DTYPE_FLOAT16}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i].name, name) == 0)
            return names[i].dtype;
    return dtype_named(name, strlen(name) - (text_ends_with(name, "_t") ? strlen("_t") : 0));
}

bool name_find_type(const struct evaluation *evaluation, const char *name,
                    const struct model_type **type, enum dtype *dtype)
{
    const struct model_type *named = first_type(evaluation);
    while (named && !(named->name && strcmp(named->name, name) == 0))
        named = named->next;
    *type = model_strip_type(named);
    *dtype = named || evaluation->is_c ? dtype_of_type(named) : dtype_of_c_name(name);
    return named || *dtype != DTYPE_NONE;
}

static const struct object *refuse(struct evaluation *evaluation, const struct object *object,
                                   const char *name)
{
    struct function function;
    if (object->kind == OBJECT_MODULE
            ? function_of_module(object->text, name, &function)
            : object_is_numeric(object) && numpy_method_named(name, &function))
        return RAISE(evaluation,
                     "TypeError: '%s' is a function, which can only be called here: %s(...)", name,
                     name);
    if (object->kind == OBJECT_MODULE)
        return RAISE(evaluation, "AttributeError: module '%s' has no attribute '%s' here",
                     object->text, name);
    return RAISE(evaluation, "AttributeError: '%s' object has no attribute '%s'",
                 object_type_name(object), name);
}

static const struct object *attribute_of_module(struct evaluation *evaluation,
                                                const struct object *module, const char *name)
{
    bool is_numpy = strcmp(module->text, "numpy") == 0;
    enum dtype dtype = dtype_of_class(name);
    if (is_numpy && dtype != DTYPE_NONE)
        return object_new(evaluation, (struct object)CLASS(dtype));
    if (strcmp(module->text, "triton.language") == 0) {
        dtype = strcmp(name, "int1") == 0 ? DTYPE_BOOL : dtype_named(name, strlen(name));
        return dtype != DTYPE_NONE
                   ? object_new(evaluation, (struct object){OBJECT_DTYPE, .dtype = dtype})
               : strcmp(name, "math") == 0 ? module
                                           : refuse(evaluation, module, name);
    }
    const struct object *object = look_up(constants, name);
    object = object || !is_numpy ? object : look_up(numpy_names, name);
    return object ? object : refuse(evaluation, module, name);
}

/* ---- OpenCL's vectors ---- */

enum {
    VECTOR_LIMIT = 16
};

static size_t parse_half(const char *name, size_t count, int64_t *positions)
{
    static const char *const halves[] = {"lo", "hi", "even", "odd"};
    /* A vector of three is halved as one of four. */
    size_t half = (count + 1) / 2, which = 0;
    while (which < COUNT_OF(halves) && strcmp(name, halves[which]) != 0)
        which++;
    for (size_t i = 0; i < half; i++)
        positions[i] = (int64_t)(which < 2 ? which * half + i : 2 * i + which - 2);
    return which == COUNT_OF(halves) || !half ? 0 : half - (positions[half - 1] == (int64_t)count);
}

/* Gives how many components a name like `xy`, `s01` or `lo` picks; 0 if it is no such name. */
static size_t parse_components(const char *name, size_t count, int64_t *positions)
{
    size_t length = parse_half(name, count, positions);
    if (length)
        return length;
    bool is_numbered = name[0] == 's' || name[0] == 'S';
    const char *letters = is_numbered               ? "0123456789abcdef0123456789ABCDEF"
                          : strchr("rgba", name[0]) ? "rgba"
                                                    : "xyzw";
    for (name += is_numbered; name[length]; length++) {
        const char *letter = strchr(letters, name[length]);
        if (!letter || length == VECTOR_LIMIT || (size_t)(letter - letters) % VECTOR_LIMIT >= count)
            return 0;
        positions[length] = (letter - letters) % VECTOR_LIMIT;
    }
    return length;
}

/* The result is a vector again, so it gets a type of its own. */
static const struct object *pick_components(struct evaluation *evaluation,
                                            const struct object *vector, const int64_t *positions,
                                            size_t count)
{
    if (count == 1)
        return subscript(evaluation, vector, object_of_int(evaluation, positions[0]));
    const struct object *indices = object_of_ints(evaluation, positions, count);
    const struct object *picked = subscript(evaluation, vector, ndarray_of(evaluation, indices));
    struct model_type *type = picked ? evaluation_alloc(evaluation, 1, sizeof *type) : NULL;
    if (!type)
        return NULL;
    *type = (struct model_type){MODEL_TYPE_ARRAY, .is_vector = true, .count = count,
                                .target = vector->type->target};
    struct object typed = *picked;
    typed.type = type;
    return object_new(evaluation, typed);
}

/* ---- Arrays and numbers ---- */

static const struct object *describe_dtype(struct evaluation *evaluation, enum dtype dtype)
{
    return object_new(evaluation, (struct object){OBJECT_DTYPE, .dtype = dtype_concrete(dtype)});
}

static const struct object *attribute_of_numbers(struct evaluation *evaluation,
                                                 const struct object *array, const char *name)
{
    const struct array_layout *layout = ndarray_layout(array);
    if (strcmp(name, "shape") == 0 || strcmp(name, "strides") == 0)
        return object_of_ints(evaluation, name[1] == 'h' ? layout->shape : layout->strides,
                              layout->rank);
    if (strcmp(name, "real") == 0 || strcmp(name, "imag") == 0)
        return ndarray_part(evaluation, array, name[0] == 'i');
    if (strcmp(name, "T") == 0)
        return ndarray_transpose(evaluation, array);
    if (strcmp(name, "flat") == 0)
        return ndarray_ravel(evaluation, ndarray_of(evaluation, array));
    if (strcmp(name, "dtype") == 0)
        return describe_dtype(evaluation, array->dtype);
    int64_t count = layout_count(layout), size = dtypes[array->dtype].size;
    int64_t number = strcmp(name, "size") == 0       ? count
                     : strcmp(name, "ndim") == 0     ? layout->rank
                     : strcmp(name, "itemsize") == 0 ? size
                     : strcmp(name, "nbytes") == 0   ? count * size
                                                     : -1;
    return number < 0 ? refuse(evaluation, array, name) : object_of_int(evaluation, number);
}

static const struct object *attribute_of_limits(struct evaluation *evaluation,
                                                const struct object *object, const char *name)
{
    struct number_limits limits = number_limits_of(object->dtype);
    const struct number *number = strcmp(name, "min") == 0           ? &limits.lowest
                                  : strcmp(name, "max") == 0         ? &limits.highest
                                  : dtype_is_integral(object->dtype) ? NULL
                                  : strcmp(name, "eps") == 0         ? &limits.epsilon
                                  : strcmp(name, "tiny") == 0        ? &limits.smallest_normal
                                                                     : NULL;
    return number ? object_of_number(evaluation, *number) : refuse(evaluation, object, name);
}

static const struct object *data_of(struct evaluation *evaluation, const struct object *array,
                                    const struct array_type *type, enum dtype dtype)
{
    const struct object *data =
        object_load(evaluation, stored_member(evaluation, array, type->data));
    if (!data)
        return NULL;
    struct object pointer = *data;
    pointer.dtype = dtype;
    pointer.owner = type->rank == 1 ? array : NULL;
    return object_new(evaluation, pointer);
}

/* It reads no more of a Numba array than it must, since the rest may be optimised out. */
static const struct object *attribute_of_ndarray(struct evaluation *evaluation,
                                                 const struct object *array,
                                                 const struct array_type *type, enum dtype dtype,
                                                 const char *name)
{
    if (strcmp(name, "dtype") == 0)
        return describe_dtype(evaluation, dtype);
    if (strcmp(name, "ndim") == 0 || strcmp(name, "itemsize") == 0)
        return object_of_int(evaluation, name[0] == 'n' ? type->rank : dtypes[dtype].size);
    if (strcmp(name, "size") == 0 && type->rank == 1)
        return subscript_length(evaluation, array);
    if (strcmp(name, "data") == 0)
        return data_of(evaluation, array, type, dtype);
    const struct model_member *member = stored_find_member(array->type, name);
    if (member && member != type->strides)
        return stored_member(evaluation, array, member);
    return name_find_attribute(evaluation, object_load(evaluation, array), name);
}

bool name_is_of_item(const char *name)
{
    return query_named(name, true, &(struct query){0}, &(bool){0}) ||
           strcmp(name, "get_group") == 0 || strcmp(name, "dimensions") == 0;
}

bool name_may_be_item(const struct object *object)
{
    if (object->kind != OBJECT_STORED)
        return object->kind == OBJECT_ITEM;
    return object->type ? stored_is_item(object) : object->dtype == DTYPE_NONE;
}

static const struct object *attribute_of_loaded(struct evaluation *evaluation,
                                                const struct object *object, const char *name)
{
    if (object->kind == OBJECT_POINTER && object->type &&
        (object->type->is_vector || stored_find_member(object->type, name)))
        return name_find_attribute(evaluation, pointer_target(evaluation, object, 0), name);
    if (object->kind == OBJECT_MODULE)
        return attribute_of_module(evaluation, object, name);
    if (object->kind == OBJECT_LIMITS)
        return attribute_of_limits(evaluation, object, name);
    if (object_is_numeric(object))
        return attribute_of_numbers(evaluation, object, name);
    if (object->kind == OBJECT_DTYPE && strcmp(name, "itemsize") == 0)
        return object_of_int(evaluation, dtypes[object->dtype].size);
    if (object->kind == OBJECT_DTYPE && strcmp(name, "name") == 0)
        return object_of_text(evaluation, dtypes[object->dtype].name);
    if (object->kind == OBJECT_DTYPE && strcmp(name, "kind") == 0)
        return object_of_text(
            evaluation, arena_printf(evaluation->arena, "%c", dtype_kind_letter(object->dtype)));
    return refuse(evaluation, object, name);
}

const struct object *name_find_attribute(struct evaluation *evaluation, const struct object *object,
                                         const char *name)
{
    if (!object)
        return NULL;
    const struct model_type *type = object->kind == OBJECT_POINTER ? NULL : object->type;
    struct array_type array;
    enum dtype dtype;
    int64_t positions[VECTOR_LIMIT];
    size_t count;
    if (!evaluation->is_c && stored_is_ndarray(object, &array, &dtype))
        return attribute_of_ndarray(evaluation, object, &array, dtype, name);
    if (object->kind != OBJECT_ARRAY && stored_find_member(type, name))
        return stored_member(evaluation, object, stored_find_member(type, name));
    if (type && type->is_vector && type->count - 1 < VECTOR_LIMIT &&
        (count = parse_components(name, type->count, positions)))
        return pick_components(evaluation, object, positions, count);
    if (object->kind == OBJECT_QUERY && object->query.dimension == QUERY_EACH && name[0] >= 'x' &&
        name[0] <= 'z' && !name[1])
        return object_new(evaluation, (struct object){OBJECT_QUERY, .query = {object->query.subject,
                                                                              name[0] - 'x'}});
    if (name_may_be_item(object) && strcmp(name, "dimensions") == 0)
        return object_new(evaluation,
                          (struct object){OBJECT_QUERY, .query = {QUERY_DIMENSIONS, 0}});
    object = object_load(evaluation, object);
    return object ? attribute_of_loaded(evaluation, object, name) : NULL;
}
