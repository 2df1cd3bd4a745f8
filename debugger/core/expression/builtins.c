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
static bool fold_number(enum ufunc ufunc, struct number *result, struct number item,
                        struct error *error)
{
    struct number is_better;
    if (ufunc == UFUNC_ADD)
        return arithmetic_in_python(ufunc, *result, item, result, error);
    if (!arithmetic_in_python(ufunc, item, *result, &is_better, error))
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
        else if (!fold_number(ufunc, &result, item, evaluation->error))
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
        if (!fold_number(function->variant, result, arguments[i], error))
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

static __int128 round_integer(__int128 integer, int digits)
{
    __int128 unit = 1;
    for (; digits < 0; digits++)
        if (__builtin_mul_overflow(unit, (__int128)10, &unit))
            return 0;
    __int128 quotient = integer / unit, rest = integer < 0 ? -(integer % unit) : integer % unit;
    if (rest > unit - rest || (rest == unit - rest && quotient % 2))
        quotient += integer < 0 ? -1 : 1;
    return (__int128)((unsigned __int128)quotient * (unsigned __int128)unit);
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
        *result = number_wrap(round_integer(number.integer, digits),
                              keeps_dtype ? number.dtype : DTYPE_PYTHON_INT);
        return true;
    }
    if (count == 1)
        return number_convert(number_of_float(rint(number.real)), DTYPE_PYTHON_INT, result, error);
    *result = dtype_is_python(number.dtype) ? number_of_float(round_in_decimal(number.real, digits))
                                            : ufunc_round(number, digits);
    return true;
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
    int64_t bounds[] = {0, 0, 1};
    for (size_t i = 0; i < 3; i++)
        if (call->arguments[i] && !object_as_index(evaluation, call->arguments[i], &bounds[i]))
            return NULL;
    if (!call->arguments[1])
        bounds[1] = bounds[0], bounds[0] = 0;
    __int128 start = bounds[0], step = bounds[2], distance = bounds[1] - start;
    if (step == 0)
        return RAISE(evaluation, "ValueError: range() arg 3 must not be zero");
    __int128 count = (distance + step - (step < 0 ? -1 : 1)) / step;
    const struct object **items = object_new_items(evaluation, count < 0 ? 0 : count);
    for (__int128 i = 0; items && i < count; i++)
        if (!(items[i] = object_of_int(evaluation, start + i * step)))
            return NULL;
    return object_of_items(evaluation, OBJECT_RANGE, items, count < 0 ? 0 : count);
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
        {"round", "number ndigits?", .of_numbers = round_number},
        {"tuple", "iterable", make_sequence, .variant = OBJECT_TUPLE},
        {"list", "iterable", make_sequence, .variant = OBJECT_LIST},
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
    return ndarray_cast(call->evaluation, ndarray_of(call->evaluation, call->arguments[0]),
                        call->function->variant);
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
    if (value->kind != OBJECT_STRING) {
        struct function plain = *call->function;
        plain.of_objects = NULL;
        return function_call(call->evaluation, &plain, &(struct argument){.value = value}, 1);
    }
    char *end;
    double real = strtod(value->text, &end);
    return *end || end == value->text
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
