/* Python's `math`. Unlike NumPy, it raises errors where C gives NaN or infinity. */
#include <math.h>

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/function.h"

static bool read_reals(const struct number *arguments, size_t count, double *reals,
                       struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].dtype == DTYPE_PYTHON_COMPLEX)
            return error_set(error, "TypeError: must be real number, not complex");
        reals[i] = number_cast(arguments[i], DTYPE_FLOAT64).real;
    }
    return true;
}

static bool check_result(double real, double x, double y, bool may_overflow, struct number *result,
                         struct error *error)
{
    bool is_new_infinity = isinf(real) && isfinite(x) && isfinite(y);
    if (is_new_infinity && may_overflow)
        return error_set(error, "OverflowError: math range error");
    if (is_new_infinity || (isnan(real) && !isnan(x) && !isnan(y)))
        return error_set(error, "ValueError: math domain error");
    *result = number_of_float(real);
    return true;
}

enum {
    /* As a variant: an infinite result is an overflow and not a pole, or is no error at all. */
    GROWS = 1,
    UNCHECKED,
};

static bool of_one(const struct function *function, const struct number *arguments, size_t count,
                   struct number *result, struct error *error)
{
    double x = 0;
    if (!read_reals(arguments, count, &x, error))
        return false;
    bool is_at_pole = x <= 0 && x == floor(x) && strstr(function->name, "gamma");
    return check_result(function->of_real(x), function->variant == UNCHECKED ? NAN : x, 0,
                        function->variant == GROWS && !is_at_pole, result, error);
}

static bool of_two(const struct function *function, const struct number *arguments, size_t count,
                   struct number *result, struct error *error)
{
    double reals[2] = {0};
    if (!read_reals(arguments, count, reals, error))
        return false;
    double real =
        ufunc_apply(function->variant, number_of_float(reals[0]), number_of_float(reals[1])).real;
    return check_result(real, reals[0], reals[1], reals[0] != 0, result, error);
}

static bool distance(const struct function *function, const struct number *arguments, size_t count,
                     struct number *result, struct error *error)
{
    double reals[3] = {0};
    (void)function;
    if (!read_reals(arguments, count, reals, error))
        return false;
    *result = number_of_float((double)hypotl(hypotl(reals[0], reals[1]), reals[2]));
    return true;
}

static bool logarithm(const struct function *function, const struct number *arguments, size_t count,
                      struct number *result, struct error *error)
{
    struct number base;
    return of_one(function, arguments, 1, result, error) &&
           (count == 1 || (of_one(function, arguments + 1, 1, &base, error) &&
                           arithmetic_in_python(UFUNC_DIVIDE, *result, base, result, error)));
}

static bool to_integer(const struct function *function, const struct number *arguments,
                       size_t count, struct number *result, struct error *error)
{
    double x = 0;
    if (!read_reals(arguments, count, &x, error))
        return false;
    bool is_integral = dtype_is_integral(arguments[0].dtype);
    return number_convert(is_integral ? arguments[0] : number_of_float(function->of_real(x)),
                          DTYPE_PYTHON_INT, result, error);
}

static bool classify(const struct function *function, const struct number *arguments, size_t count,
                     struct number *result, struct error *error)
{
    double x = 0;
    if (!read_reals(arguments, count, &x, error))
        return false;
    *result = number_of_bool(
        ufunc_apply(function->variant, number_of_float(x), number_of_float(x)).integer);
    return true;
}

static bool gcd(const struct function *function, const struct number *arguments, size_t count,
                struct number *result, struct error *error)
{
    if (!dtype_is_integral(arguments[0].dtype) || !dtype_is_integral(arguments[count - 1].dtype))
        return error_set(error, "TypeError: %s() takes integers", function->name);
    __int128 a = arguments[0].integer, b = arguments[count - 1].integer;
    while (b) {
        __int128 rest = a % b;
        a = b, b = rest;
    }
    *result = number_of_int(a < 0 ? -a : a);
    return true;
}

static const struct object *isclose(const struct call *call)
{
    double reals[] = {0, 0, 1e-9, 0};
    for (size_t i = 0; i < 4; i++) {
        const struct object *argument = call->arguments[i];
        if (argument && argument->kind != OBJECT_NUMBER)
            return RAISE(call->evaluation, "TypeError: must be real number, not %s",
                         object_type_name(argument));
        if (argument && !read_reals(&argument->number, 1, &reals[i], call->evaluation->error))
            return NULL;
    }
    if (reals[2] < 0 || reals[3] < 0)
        return RAISE(call->evaluation, "ValueError: tolerances must be non-negative");
    double a = reals[0], b = reals[1];
    double tolerance = fmax(reals[2] * fmax(fabs(a), fabs(b)), reals[3]);
    return object_of_bool(call->evaluation,
                          a == b || (isfinite(a) && isfinite(b) && fabs(a - b) <= tolerance));
}

/* lgamma itself writes a global variable. */
static double log_gamma(double x)
{
    return lgamma_r(x, &(int){0});
}

bool math_function_named(const char *name, struct function *function)
{
#define OF_ONE(name, variant)                                                                      \
    {                                                                                              \
#name, "x", NULL, of_one, variant, name                                                    \
    }
    static const struct function functions[] = {
        OF_ONE(sqrt, 0),
        OF_ONE(cbrt, 0),
        OF_ONE(exp, GROWS),
        OF_ONE(exp2, GROWS),
        OF_ONE(expm1, GROWS),
        OF_ONE(log2, 0),
        OF_ONE(log10, 0),
        OF_ONE(log1p, 0),
        OF_ONE(sin, 0),
        OF_ONE(cos, 0),
        OF_ONE(tan, 0),
        OF_ONE(asin, 0),
        OF_ONE(acos, 0),
        OF_ONE(atan, 0),
        OF_ONE(sinh, GROWS),
        OF_ONE(cosh, GROWS),
        OF_ONE(tanh, 0),
        OF_ONE(asinh, 0),
        OF_ONE(acosh, 0),
        OF_ONE(atanh, 0),
        OF_ONE(erf, 0),
        OF_ONE(erfc, 0),
        OF_ONE(fabs, 0),
        {"degrees", "x", NULL, of_one, UNCHECKED, ufunc_degrees},
        {"radians", "x", NULL, of_one, UNCHECKED, ufunc_radians},
        {"gamma", "x", NULL, of_one, GROWS, tgamma},
        {"lgamma", "x", NULL, of_one, GROWS, log_gamma},
        {"log", "x base?", NULL, logarithm, 0, log},
        {"floor", "x", NULL, to_integer, 0, floor},
        {"ceil", "x", NULL, to_integer, 0, ceil},
        {"trunc", "x", NULL, to_integer, 0, trunc},
        {"isnan", "x", NULL, classify, .variant = UFUNC_ISNAN},
        {"isinf", "x", NULL, classify, .variant = UFUNC_ISINF},
        {"isfinite", "x", NULL, classify, .variant = UFUNC_ISFINITE},
        {"pow", "x y", NULL, of_two, .variant = UFUNC_POWER},
        {"fmod", "x y", NULL, of_two, .variant = UFUNC_FMOD},
        {"atan2", "y x", NULL, of_two, .variant = UFUNC_ARCTAN2},
        {"hypot", "x y z?", .of_numbers = distance},
        {"copysign", "x y", NULL, of_two, .variant = UFUNC_COPYSIGN},
        {"gcd", "x y", .of_numbers = gcd},
        {"isclose", "a b rel_tol? abs_tol?", .of_objects = isclose},
        {0},
    };
    return function_look_up(functions, name, function);
}
