#include "debugger/core/expression/operator.h"

#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/pointer-block.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/stored.h"

static bool is_equality(enum ufunc ufunc)
{
    return ufunc == UFUNC_EQUAL || ufunc == UFUNC_NOT_EQUAL;
}

static const struct object *refuse(struct evaluation *evaluation, enum ufunc ufunc,
                                   const struct object *a, const struct object *b)
{
    if (evaluation->is_c)
        return RAISE(evaluation, LEFT_TO_GDB "%s on these types", ufunc_symbol(ufunc));
    return arithmetic_refuse(ufunc, object_type_name(a), object_type_name(b), evaluation->error),
           NULL;
}

arithmetic *operator_arithmetic(const struct evaluation *evaluation)
{
    bool is_opencl = evaluation->frame && !evaluation->frame->execution->model->is_python;
    return evaluation->is_c ? arithmetic_in_c
           : is_opencl      ? arithmetic_in_opencl
                            : arithmetic_in_python;
}

static const struct object *apply_to_numbers(struct evaluation *evaluation, enum ufunc ufunc,
                                             struct number a, struct number b)
{
    struct number result;
    return operator_arithmetic(evaluation)(ufunc, a, b, &result, evaluation->error)
               ? object_of_number(evaluation, result)
               : NULL;
}

static __int128 address_of(const struct object *object)
{
    return object->kind == OBJECT_POINTER ? object->address : (uint64_t)object->number.integer;
}

static const struct object *apply_to_pointer(struct evaluation *evaluation, enum ufunc ufunc,
                                             const struct object *a, const struct object *b)
{
    const struct object *pointer = a->kind == OBJECT_POINTER ? a : b, *other = pointer == a ? b : a;
    uint64_t step = pointer_step(pointer);
    if (other->kind != OBJECT_POINTER && !object_is_integral(other))
        return refuse(evaluation, ufunc, a, b);
    if (ufunc_is_comparison(ufunc))
        return object_of_bool(evaluation,
                              ufunc_holds(ufunc, number_compare(number_of_int(address_of(a)),
                                                                number_of_int(address_of(b)))));
    if (other->kind == OBJECT_POINTER) {
        if (ufunc != UFUNC_SUBTRACT || !step || step != pointer_step(other))
            return refuse(evaluation, ufunc, a, b);
        __int128 distance = (int64_t)(a->address - b->address) / (__int128)step;
        return object_of_number(
            evaluation, number_wrap(distance, evaluation->is_c ? DTYPE_INT64 : DTYPE_PYTHON_INT));
    }
    if (ufunc != UFUNC_ADD && (ufunc != UFUNC_SUBTRACT || pointer != a))
        return refuse(evaluation, ufunc, a, b);
    uint64_t distance = (uint64_t)other->number.integer * step;
    return object_new(
        evaluation,
        (struct object){OBJECT_POINTER, .origin.frame = evaluation->frame, .dtype = pointer->dtype,
                        .type = pointer->type,
                        .address = pointer->address + (ufunc == UFUNC_ADD ? distance : -distance)});
}

static const struct object *compare_sequences(struct evaluation *evaluation, enum ufunc ufunc,
                                              const struct object *a, const struct object *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        bool is_equal;
        if (!operator_holds(evaluation, UFUNC_EQUAL, a->items[i], b->items[i], &is_equal))
            return NULL;
        if (!is_equal)
            return is_equality(ufunc) ? object_of_bool(evaluation, ufunc == UFUNC_NOT_EQUAL)
                                      : operator_apply(evaluation, ufunc, a->items[i], b->items[i]);
    }
    return apply_to_numbers(evaluation, ufunc, number_of_int(a->count), number_of_int(b->count));
}

static const struct object *concatenate(struct evaluation *evaluation, const struct object *a,
                                        const struct object *b)
{
    const struct object **items = object_new_items(evaluation, a->count + b->count);
    for (size_t i = 0; items && i < a->count + b->count; i++)
        items[i] = i < a->count ? a->items[i] : b->items[i - a->count];
    return object_of_items(evaluation, a->kind, items, a->count + b->count);
}

static const struct object *repeat(struct evaluation *evaluation, const struct object *sequence,
                                   __int128 times)
{
    size_t count = sequence->count * (size_t)(times < 0           ? 0
                                              : times > INT32_MAX ? INT32_MAX
                                                                  : times);
    const struct object **items = object_new_items(evaluation, count);
    for (size_t i = 0; items && i < count; i++)
        items[i] = sequence->items[i % sequence->count];
    return object_of_items(evaluation, sequence->kind, items, count);
}

static bool is_repetition(enum ufunc ufunc, const struct object *sequence,
                          const struct object *times)
{
    return ufunc == UFUNC_MULTIPLY && object_is_integral(times) &&
           (sequence->kind == OBJECT_TUPLE || sequence->kind == OBJECT_LIST);
}

static bool is_numpys(const struct object *object)
{
    return object_is_numeric(object) && !dtype_is_python(object->dtype);
}

static bool is_array_like(const struct object *object)
{
    return object_is_numeric(object) || object_is_sequence(object);
}

/* `a ** 2` and `a ** 0.5` are np.square and np.sqrt, whose dtypes and special values differ. */
static const struct object *apply_to_arrays(struct evaluation *evaluation, enum ufunc ufunc,
                                            const struct object *a, const struct object *b)
{
    if (ufunc != UFUNC_POWER || a->kind != OBJECT_ARRAY || b->kind != OBJECT_NUMBER ||
        dtype_is_complex(b->dtype))
        return ndarray_apply(evaluation, ufunc, a, b);
    double exponent = number_cast(b->number, DTYPE_FLOAT64).real;
    if (exponent == 2 && (object_is_integral(b) || !dtype_is_integral(a->dtype)))
        return ndarray_apply(evaluation, UFUNC_SQUARE, a, a);
    if (exponent == 0.5 && !dtype_is_integral(a->dtype))
        return ndarray_apply(evaluation, UFUNC_SQRT, a, a);
    return ndarray_apply(evaluation, ufunc, a, b);
}

enum dtype operator_dtype_of(const struct object *object)
{
    if (object->kind == OBJECT_DTYPE || object->kind == OBJECT_CLASS)
        return dtype_concrete(object->dtype);
    return object->kind == OBJECT_STRING ? dtype_spelled(object->text) : DTYPE_NONE;
}

/* Of objects that hold no numbers, or are of different kinds. */
static bool are_equal(const struct object *a, const struct object *b)
{
    if (a->kind == OBJECT_DTYPE || b->kind == OBJECT_DTYPE)
        return operator_dtype_of(a) == operator_dtype_of(b);
    if (a->kind != b->kind)
        return false;
    if (a->kind == OBJECT_STRING || a->kind == OBJECT_TYPE || a->kind == OBJECT_MODULE)
        return strcmp(a->text, b->text) == 0;
    return a->kind == OBJECT_CLASS ? a->dtype == b->dtype
                                   : a->kind == OBJECT_NONE || a->kind == OBJECT_ELLIPSIS;
}

static bool has_equality(const struct object *object)
{
    return object->kind != OBJECT_STRUCT && object->kind != OBJECT_ITEM &&
           object->kind != OBJECT_ARRAY && object->kind != OBJECT_LIMITS;
}

const struct object *operator_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                    const struct object *a, const struct object *b)
{
    if (!a || !b)
        return NULL;
    if (a->kind == OBJECT_NUMBER && b->kind == OBJECT_NUMBER)
        return apply_to_numbers(evaluation, ufunc, a->number, b->number);
    if (!evaluation->is_c && pointer_block_applies(ufunc, a, b))
        return pointer_block_apply(evaluation, ufunc, a, b);
    if (a->kind == OBJECT_POINTER || b->kind == OBJECT_POINTER)
        return apply_to_pointer(evaluation, ufunc, a, b);
    if (evaluation->is_c)
        return refuse(evaluation, ufunc, a, b);
    if (is_repetition(ufunc, a, b))
        return repeat(evaluation, a, b->number.integer);
    if (is_repetition(ufunc, b, a))
        return repeat(evaluation, b, a->number.integer);
    if ((is_numpys(a) || is_numpys(b)) && is_array_like(a) && is_array_like(b))
        return apply_to_arrays(evaluation, ufunc, a, b);
    bool are_alike = object_is_sequence(a) && a->kind == b->kind;
    if (are_alike && ufunc_is_comparison(ufunc))
        return compare_sequences(evaluation, ufunc, a, b);
    if (are_alike && ufunc == UFUNC_ADD && a->kind != OBJECT_RANGE)
        return concatenate(evaluation, a, b);
    if (is_equality(ufunc) && has_equality(a) && has_equality(b))
        return object_of_bool(evaluation, are_equal(a, b) == (ufunc == UFUNC_EQUAL));
    return refuse(evaluation, ufunc, a, b);
}

bool operator_holds(struct evaluation *evaluation, enum ufunc comparison, const struct object *a,
                    const struct object *b, bool *holds)
{
    return object_is_true(evaluation, operator_apply(evaluation, comparison, a, b), holds);
}

bool operator_contains(struct evaluation *evaluation, const struct object *container,
                       const struct object *item, bool *contains)
{
    if (container->kind == OBJECT_BOUNDS && object_is_integral(item)) {
        *contains = bounds_hold(&container->bounds, item->number.integer);
        return true;
    }
    if (!(container = object_load(evaluation, container)))
        return false;
    if (container->kind == OBJECT_ARRAY) {
        const struct object *matches = ndarray_apply(evaluation, UFUNC_EQUAL, container, item);
        return object_is_true(evaluation, reduce(evaluation, REDUCE_ANY, matches, REDUCE_WHOLE),
                              contains);
    }
    if (!object_is_sequence(container))
        return error_set(evaluation->error, "TypeError: argument of type '%s' is not iterable",
                         object_type_name(container));
    *contains = false;
    for (size_t i = 0; i < container->count && !*contains; i++)
        if (!operator_holds(evaluation, UFUNC_EQUAL, container->items[i], item, contains))
            return false;
    return true;
}
