/* Python's built-in functions, but for `len`, which need not read its argument. */
#include <math.h>
#include <stdio.h>

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"
#include "debugger/core/expression/ndarray.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/subscript.h"

static bool operator_of_numbers(const struct function *function, const struct number *arguments,
                                size_t count, struct number *result, struct error *error)
{
    return arithmetic_in_python(function->variant, arguments[0], arguments[count - 1], result,
                                error);
}

static const struct object *operator_of_objects(const struct call *call)
{
    const struct object *const *operands = call->arguments;
    return operator_apply(call->evaluation, call->function->variant, operands[0],
                          operands[operands[1] != NULL]);
}

static const struct object *divmod(const struct call *call)
{
    static const enum ufunc parts[] = {UFUNC_FLOOR_DIVIDE, UFUNC_REMAINDER};
    const struct object **items = object_new_items(call->evaluation, 2);
    for (size_t i = 0; items && i < 2; i++)
        if (!(items[i] = operator_apply(call->evaluation, parts[i], call->arguments[0],
                                        call->arguments[1])))
            return NULL;
    return object_of_items(call->evaluation, OBJECT_TUPLE, items, 2);
}

/* One step of `sum`, which adds, or of `min` and `max`, which compare. */
static bool fold_number(arithmetic *apply, enum ufunc ufunc, struct number *result,
                        struct number item, struct error *error)
{
    struct number is_better;
    if (ufunc == UFUNC_ADD)
        return apply(ufunc, *result, item, result, error);
    if (!apply(ufunc, item, *result, &is_better, error))
        return false;
    *result = number_is_true(is_better) ? item : *result;
    return true;
}

/* An object for each element would take hundreds of times the array's own memory. */
static const struct object *fold_vector(struct evaluation *evaluation, enum ufunc ufunc,
                                        const struct object *vector, const struct object *start)
{
    struct walk walk = {.layout = vector->layout};
    struct number result = start ? start->number : number_of_int(0), item;
    if (!evaluation_spend(evaluation, walk.layout.shape[0]))
        return NULL;
    for (int64_t i = 0; i < walk.layout.shape[0]; i++) {
        if (!ndarray_read(evaluation, vector, walk_next(&walk), &item))
            return NULL;
        if (i == 0 && !start)
            result = item;
        else if (!fold_number(operator_arithmetic(evaluation), ufunc, &result, item,
                              evaluation->error))
            return NULL;
    }
    return object_of_number(evaluation, result);
}

static bool is_vector(const struct object *object)
{
    return object->kind == OBJECT_ARRAY && object->layout.rank == 1 && object->layout.shape[0];
}

/* With `axis`, which Python's own do not take, these are NumPy's. */
static const struct object *reduce_along(const struct call *call, enum reduction reduction,
                                         const struct object *array, const struct object *axis)
{
    return reduce(call->evaluation, reduction, array,
                  (struct reduce_options){axis, .dtype = DTYPE_NONE});
}

static bool extreme_of_numbers(const struct function *function, const struct number *arguments,
                               size_t count, struct number *result, struct error *error)
{
    if (count == 0)
        return error_set(error, "TypeError: %s expected at least 1 argument, got 0",
                         function->name);
    if (count == 1)
        return error_set(error, "TypeError: '%s' object is not iterable",
                         number_type_name(arguments[0].dtype));
    *result = arguments[0];
    for (size_t i = 1; i < count; i++)
        if (!fold_number(arithmetic_in_python, function->variant, result, arguments[i], error))
            return false;
    return true;
}

static const struct object *extreme(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    enum ufunc ufunc = call->function->variant;
    const struct object *all =
        call->arguments[0]->count == 1 ? call->arguments[0]->items[0] : call->arguments[0];
    if (call->arguments[1])
        return reduce_along(call, ufunc == UFUNC_LESS ? REDUCE_MIN : REDUCE_MAX, all,
                            call->arguments[1]);
    if (is_vector(all))
        return fold_vector(evaluation, ufunc, all, NULL);
    if (!(all = subscript_iterate(evaluation, all)))
        return NULL;
    if (!all->count)
        return RAISE(evaluation, "ValueError: %s() arg is an empty sequence", call->function->name);
    const struct object *best = all->items[0];
    for (size_t i = 1; i < all->count; i++) {
        bool is_better;
        if (!operator_holds(evaluation, ufunc, all->items[i], best, &is_better))
            return NULL;
        best = is_better ? all->items[i] : best;
    }
    return best;
}

static const struct object *sum(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    const struct object *all = call->arguments[0];
    const struct object *total =
        call->arguments[1] ? call->arguments[1] : object_of_int(evaluation, 0);
    if (call->arguments[2] && !call->arguments[1])
        return reduce_along(call, REDUCE_SUM, all, call->arguments[2]);
    if (call->arguments[2])
        return RAISE(evaluation, "TypeError: sum() takes a start or an axis, not both");
    if (total && total->kind == OBJECT_NUMBER && is_vector(all))
        return fold_vector(evaluation, UFUNC_ADD, all, total);
    all = subscript_iterate(evaluation, all);
    for (size_t i = 0; all && total && i < all->count; i++)
        total = operator_apply(evaluation, UFUNC_ADD, total, all->items[i]);
    return all ? total : NULL;
}

static const struct object *any_or_all(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    enum reduction reduction = call->function->variant;
    const struct object *all = call->arguments[0];
    if (call->arguments[1])
        return reduce_along(call, reduction, all, call->arguments[1]);
    bool truth = reduction == REDUCE_ALL;
    if (is_vector(all))
        return object_is_true(evaluation, reduce_along(call, reduction, all, NULL), &truth)
                   ? object_of_bool(evaluation, truth)
                   : NULL;
    all = subscript_iterate(evaluation, all);
    for (size_t i = 0; all && i < all->count && truth == (reduction == REDUCE_ALL); i++)
        if (!object_is_true(evaluation, all->items[i], &truth))
            return NULL;
    return all ? object_of_bool(evaluation, truth) : NULL;
}

static double round_in_decimal(double real, int digits)
{
    char text[700];
    if (digits < 0) {
        long double unit = powl(10, -digits);
        return (double)(nearbyintl(real / unit) * unit);
    }
    snprintf(text, sizeof text, "%.*f", digits, real);
    return strtod(text, NULL);
}

/* False if the result is too large for an int. */
static bool round_integer(__int128 integer, int digits, __int128 *rounded)
{
    __int128 unit = 1;
    *rounded = 0;
    for (; digits < 0; digits++)
        if (__builtin_mul_overflow(unit, (__int128)10, &unit))
            return true;
    __int128 quotient = integer / unit, rest = integer < 0 ? -(integer % unit) : integer % unit;
    if (rest > unit - rest || (rest == unit - rest && quotient % 2))
        quotient += integer < 0 ? -1 : 1;
    return !__builtin_mul_overflow(quotient, unit, rounded);
}

static bool round_number(const struct function *function, const struct number *arguments,
                         size_t count, struct number *result, struct error *error)
{
    /* No double has a digit further than this from the point. */
    const int digit_limit = 330;
    struct number number = arguments[0], wanted = count > 1 ? arguments[1] : number_of_int(0);
    if (dtype_is_complex(number.dtype) || !dtype_is_integral(wanted.dtype))
        return error_set(error, "TypeError: %s() takes a real number and an integer",
                         function->name);
    int digits = (int)fmax(-digit_limit, fmin(digit_limit, (double)wanted.integer));
    if (dtype_is_integral(number.dtype)) {
        bool keeps_dtype = count > 1 && dtypes[number.dtype].kind == KIND_INTEGER;
        __int128 rounded;
        if (!round_integer(number.integer, digits, &rounded))
            return error_set(error, PYTHON_INT_OVERFLOW);
        *result = number_wrap(rounded, keeps_dtype ? number.dtype : DTYPE_PYTHON_INT);
        return true;
    }
    if (count == 1)
        return number_convert(number_of_float(rint(number.real)), DTYPE_PYTHON_INT, result, error);
    *result = dtype_is_python(number.dtype) ? number_of_float(round_in_decimal(number.real, digits))
                                            : ufunc_round(number, digits);
    return !dtype_is_python(number.dtype) || isinf(number.real) || !isinf(result->real) ||
           error_set(error, "OverflowError: rounded value too large to represent");
}

/* Of an array, which Python's own does not take, it is NumPy's. */
static const struct object *round_object(const struct call *call)
{
    struct function numpys;
    struct call plain = *call;
    plain.arguments[1] = call_has(call, 1) ? call->arguments[1] : NULL;
    if (call->arguments[0]->kind != OBJECT_ARRAY || !numpy_function_named("round", &numpys))
        return function_call_with_numbers(&plain);
    return numpys.of_objects(&plain);
}

static const struct object *make_sequence(const struct call *call)
{
    const struct object *all = subscript_iterate(call->evaluation, call->arguments[0]);
    return all ? object_of_items(call->evaluation, call->function->variant, all->items, all->count)
               : NULL;
}

static const struct object *range(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    __int128 bounds[] = {0, 0, 1};
    for (size_t i = 0; i < 3; i++) {
        if (call->arguments[i] && !object_as_index(evaluation, call->arguments[i], &(int64_t){0}))
            return NULL;
        if (call->arguments[i])
            bounds[i == 0 && !call->arguments[1] ? 1 : i] = call->arguments[i]->number.integer;
    }
    if (bounds[2] == 0)
        return RAISE(evaluation, "ValueError: range() arg 3 must not be zero");
    return object_new(evaluation,
                      (struct object){OBJECT_BOUNDS, .bounds = {bounds[0], bounds[1], bounds[2]}});
}

/* The variant is the number of bits in a digit. */
static const struct object *spell_integer(const struct call *call)
{
    if (!object_as_index(call->evaluation, call->arguments[0], &(int64_t){0}))
        return NULL;
    __int128 integer = call->arguments[0]->number.integer, rest = integer < 0 ? -integer : integer;
    int bits = call->function->variant;
    char digits[8 * sizeof integer + 1] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[rest & ((1 << bits) - 1)];
    while (rest >>= bits);
    return object_of_text(call->evaluation,
                          arena_printf(call->evaluation->arena, "%s0%c%s", integer < 0 ? "-" : "",
                                       bits == 1 ? 'b' : 'x', first));
}

static const struct object *type_of(const struct call *call)
{
    const struct object *object = call->arguments[0];
    if (object->kind == OBJECT_NUMBER)
        return object_new(call->evaluation, (struct object){OBJECT_CLASS, .dtype = object->dtype});
    return object_new(call->evaluation,
                      (struct object){OBJECT_TYPE, .text = object_type_name(object)});
}

bool builtin_named(const char *name, struct function *function)
{
    static const struct function builtins[] = {
        {"abs", "x", operator_of_objects, operator_of_numbers, .variant = UFUNC_ABSOLUTE},
        {"pow", "base exp", operator_of_objects, operator_of_numbers, .variant = UFUNC_POWER},
        {"divmod", "x y", .of_objects = divmod},
        {"min", "*values axis?", extreme, extreme_of_numbers, .variant = UFUNC_LESS},
        {"max", "*values axis?", extreme, extreme_of_numbers, .variant = UFUNC_GREATER},
        {"sum", "iterable start? axis?", .of_objects = sum},
        {"any", "iterable axis?", any_or_all, .variant = REDUCE_ANY},
        {"all", "iterable axis?", any_or_all, .variant = REDUCE_ALL},
        {"round", "number ndigits?", round_object, .of_numbers = round_number},
        {"tuple", "iterable", make_sequence, .variant = OBJECT_TUPLE},
        {"list", "iterable", make_sequence, .variant = OBJECT_LIST},
        {"hex", "number", spell_integer, .variant = 4},
        {"bin", "number", spell_integer, .variant = 1},
        {"type", "object", .of_objects = type_of},
        {"range", "start stop? step?", .of_objects = range},
        {0},
    };
    return function_look_up(builtins, name, function);
}

static bool convert_number(const struct function *function, const struct number *arguments,
                           size_t count, struct number *result, struct error *error)
{
    enum dtype dtype = function->variant;
    if (count == 2) {
        struct number real = number_cast(arguments[0], dtype),
                      imag = number_cast(arguments[1], dtype);
        *result = (struct number){
            dtype, .real = real.real - imag.imag,
            .imag = dtype_is_complex(arguments[0].dtype) ? real.imag + imag.real : imag.real};
        return true;
    }
    struct number number = count ? arguments[0] : number_of_int(0);
    /* NumPy's classes wrap an integer that is out of range, as a kernel does. */
    if (!dtype_is_python(dtype) && dtype_is_integral(number.dtype) &&
        number_dtype(number) != DTYPE_NONE)
        number = number_cast(number, number_dtype(number));
    if (dtype_is_python(dtype) || dtype_is_python(number.dtype))
        return number_convert(number, dtype, result, error);
    *result = number_cast(number, dtype);
    return true;
}

static const struct object *convert_array(const struct call *call)
{
    return ndarray_convert(call->evaluation, call->arguments[0], call->function->variant);
}

static const struct object *convert_to_truth(const struct call *call)
{
    bool truth;
    return object_is_true(call->evaluation, call->arguments[0], &truth)
               ? object_of_bool(call->evaluation, truth)
               : NULL;
}

/* `float("nan")` is how Python spells a NaN. */
static const struct object *convert_to_float(const struct call *call)
{
    const struct object *value = call->arguments[0];
    if (value->kind != OBJECT_STRING)
        return function_call_with_numbers(call);
    char *end;
    double real = strtod(value->text, &end);
    return end[strspn(end, " ")] || end == value->text || strpbrk(value->text, "xX(")
               ? RAISE(call->evaluation, "ValueError: could not convert string to float: '%s'",
                       value->text)
               : object_of_number(call->evaluation, number_of_float(real));
}

struct function builtin_conversion(enum dtype dtype)
{
    return (struct function){dtypes[dtype].name,
                             dtype == DTYPE_PYTHON_COMPLEX ? "real? imag?" : "x?",
                             dtype == DTYPE_PYTHON_BOOL    ? convert_to_truth
                             : dtype == DTYPE_PYTHON_FLOAT ? convert_to_float
                             : dtype_is_python(dtype)      ? NULL
                                                           : convert_array,
                             convert_number, .variant = dtype};
}
