/* The math functions that can make a NaN or an infinity, and the host's counterparts of them. */
#ifndef RUNTIME_NAN_MATH_FUNCTIONS_H
#define RUNTIME_NAN_MATH_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct math_function {
    /* An operator's is "/" or "%". */
    const char *name;
    /* At most one is set. */
    double (*unary)(double);
    double (*binary)(double, double);
    /* As its second argument. */
    bool takes_integer;
};

extern const struct math_function math_division, math_modulo, math_unknown;

/* Each of these gives NULL if there is none. */

/* By its number in OpenCL.std. */
const struct math_function *math_function_numbered(uint32_t number);
/* Numba calls them by names such as _Z3logf. */
const struct math_function *math_function_mangled(const char *mangled);
/* By a label of Triton's libdevice, such as __devicelib_imf_acosf.exit. Constant arguments have
 * been folded there, so a function of two is `math_unknown`. */
const struct math_function *math_function_ended_by(const char *label);

#endif
