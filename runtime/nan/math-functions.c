#include "runtime/nan/math-functions.h"

#include <math.h>
#include <spirv/unified1/OpenCL.std.h>

#include "base/array.h"
#include "base/text.h"

static double quotient(double a, double b)
{
    return a / b;
}

static double reciprocal(double a)
{
    return 1 / a;
}

static double reciprocal_root(double a)
{
    return 1 / sqrt(a);
}

static double positive_power(double a, double b)
{
    bool is_undefined =
        a < 0 || isnan(a) || isnan(b) || (b == 0 && (a == 0 || isinf(a))) || (a == 1 && isinf(b));
    return is_undefined ? NAN : pow(fabs(a), b);
}

static double root(double a, double n)
{
    return n == 0            ? NAN
           : fmod(n, 2) != 0 ? copysign(pow(fabs(a), 1 / n), a)
           : a < 0           ? NAN
                             : pow(fabs(a), 1 / n);
}

static double scaled(double a, double exponent)
{
    return ldexp(a, (int)exponent);
}

static double log_gamma(double a)
{
    return lgamma_r(a, &(int){0});
}

#define WITH_QUICK_FORMS(id, name, ...)                                                            \
    [OpenCLstd_Half_##id] = {"half_" name, __VA_ARGS__},                                           \
    [OpenCLstd_Native_##id] = {"native_" name, __VA_ARGS__}

/* Those that can make what is not finite. Where only the class of the result matters, sin stands
 * for sinpi. */
static const struct math_function functions[] = {
    [OpenCLstd_Acos] = {"acos", .unary = acos},
    [OpenCLstd_Acosh] = {"acosh", .unary = acosh},
    [OpenCLstd_Acospi] = {"acospi", .unary = acos},
    [OpenCLstd_Asin] = {"asin", .unary = asin},
    [OpenCLstd_Asinpi] = {"asinpi", .unary = asin},
    [OpenCLstd_Atanh] = {"atanh", .unary = atanh},
    [OpenCLstd_Cos] = {"cos", .unary = cos},
    [OpenCLstd_Cosh] = {"cosh", .unary = cosh},
    [OpenCLstd_Cospi] = {"cospi", .unary = cos},
    [OpenCLstd_Exp] = {"exp", .unary = exp},
    [OpenCLstd_Exp2] = {"exp2", .unary = exp2},
    [OpenCLstd_Exp10] = {"exp10", .unary = exp10},
    [OpenCLstd_Expm1] = {"expm1", .unary = expm1},
    [OpenCLstd_Fmod] = {"fmod", .binary = fmod},
    [OpenCLstd_Hypot] = {"hypot", .binary = hypot},
    [OpenCLstd_Ldexp] = {"ldexp", .binary = scaled, .takes_integer = true},
    [OpenCLstd_Lgamma] = {"lgamma", .unary = log_gamma},
    [OpenCLstd_Lgamma_r] = {"lgamma_r", .unary = log_gamma},
    [OpenCLstd_Log] = {"log", .unary = log},
    [OpenCLstd_Log2] = {"log2", .unary = log2},
    [OpenCLstd_Log10] = {"log10", .unary = log10},
    [OpenCLstd_Log1p] = {"log1p", .unary = log1p},
    [OpenCLstd_Logb] = {"logb", .unary = logb},
    [OpenCLstd_Pow] = {"pow", .binary = pow},
    [OpenCLstd_Pown] = {"pown", .binary = pow, .takes_integer = true},
    [OpenCLstd_Powr] = {"powr", .binary = positive_power},
    [OpenCLstd_Remainder] = {"remainder", .binary = remainder},
    [OpenCLstd_Remquo] = {"remquo", .binary = remainder},
    [OpenCLstd_Rootn] = {"rootn", .binary = root, .takes_integer = true},
    [OpenCLstd_Rsqrt] = {"rsqrt", .unary = reciprocal_root},
    [OpenCLstd_Sin] = {"sin", .unary = sin},
    [OpenCLstd_Sincos] = {"sincos", .unary = sin},
    [OpenCLstd_Sinh] = {"sinh", .unary = sinh},
    [OpenCLstd_Sinpi] = {"sinpi", .unary = sin},
    [OpenCLstd_Sqrt] = {"sqrt", .unary = sqrt},
    [OpenCLstd_Tan] = {"tan", .unary = tan},
    [OpenCLstd_Tanpi] = {.name = "tanpi"},
    [OpenCLstd_Tgamma] = {"tgamma", .unary = tgamma},
    WITH_QUICK_FORMS(divide, "divide", .binary = quotient),
    WITH_QUICK_FORMS(exp, "exp", .unary = exp),
    WITH_QUICK_FORMS(exp2, "exp2", .unary = exp2),
    WITH_QUICK_FORMS(exp10, "exp10", .unary = exp10),
    WITH_QUICK_FORMS(log, "log", .unary = log),
    WITH_QUICK_FORMS(log2, "log2", .unary = log2),
    WITH_QUICK_FORMS(log10, "log10", .unary = log10),
    WITH_QUICK_FORMS(powr, "powr", .binary = positive_power),
    WITH_QUICK_FORMS(recip, "recip", .unary = reciprocal),
    WITH_QUICK_FORMS(rsqrt, "rsqrt", .unary = reciprocal_root),
    WITH_QUICK_FORMS(sqrt, "sqrt", .unary = sqrt),
};

const struct math_function math_division = {"/", .binary = quotient};
const struct math_function math_modulo = {"%", .binary = fmod};
const struct math_function math_unknown = {.name = "a math function"};

const struct math_function *math_function_numbered(uint32_t number)
{
    return number < COUNT_OF(functions) && functions[number].name ? &functions[number] : NULL;
}

const struct math_function *math_function_mangled(const char *mangled)
{
    char *name;
    size_t size = text_starts_with(mangled, "_Z") ? strtoul(mangled + 2, &name, 10) : 0;
    for (size_t i = 0; size && i < COUNT_OF(functions); i++)
        if (functions[i].name && strlen(functions[i].name) == size &&
            text_starts_with(name, functions[i].name))
            return &functions[i];
    return NULL;
}

const struct math_function *math_function_ended_by(const char *label)
{
    static const char prefix[] = "__devicelib_imf_";
    if (!text_starts_with(label, prefix) || !strstr(label, ".exit"))
        return NULL;
    const char *name = label + strlen(prefix);
    size_t size = strcspn(name, "_.");
    for (const struct math_function *known = functions; known < functions + COUNT_OF(functions);
         known++)
        if (known->unary && text_starts_with(name, known->name) &&
            strlen(known->name) == size - (name[size - 1] == 'f'))
            return known;
    return &math_unknown;
}
