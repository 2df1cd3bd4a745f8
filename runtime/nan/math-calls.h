/* What a kernel's SPIR-V says of its math functions and its own NaNs.
 *
 * IGC inlines its library, and gives that code the line and column of the call. Many functions
 * return a NaN or an infinity by selecting a constant, just as `x > 0 ? y : NAN` does. Only the
 * SPIR-V, from before the library is linked, tells the two apart. */
#ifndef RUNTIME_NAN_MATH_CALLS_H
#define RUNTIME_NAN_MATH_CALLS_H

#include "igc-dump/spirv.h"
#include "runtime/nan/floats.h"
#include "runtime/nan/math-functions.h"

struct math_call {
    /* Both are 0 without debug information. */
    uint32_t line, column;
    const struct math_function *function;
    enum isa_type type;
    /* Nothing else that computes a float has its line and column; or, as is common in Numba, which
     * gives no columns, only arithmetic that comes after it. */
    bool is_alone, is_first;
    /* While they are read: its place in the module, and whether it chooses or has a NaN. */
    size_t order;
    bool may_select;
    /* Its code is in the module already, so all else at its position is a part of it. */
    bool is_inlined;
    bool is_constant[2];
    double constants[2];
    /* A bit for each argument that may be a negation or an absolute value. IGC makes those a
     * modifier of the instructions inside, so the value that enters may have the other sign. */
    unsigned signs_in_doubt;
};

/* A zeroed struct has none. */
struct math_calls {
    /* By line. */
    ARRAY(struct math_call) all;
    /* A bit for each float_pattern that the kernel has as a constant. */
    unsigned own_patterns;
};

/* Of the functions that the kernel can reach. Whatever is missing or damaged leaves fewer. */
void math_calls_read(struct math_calls *calls, const struct buffer *module,
                     const struct spirv_index *index, const char *kernel);
void math_calls_deinit(struct math_calls *calls);

/* Whether the kernel has a constant that may have become that. */
bool math_calls_has_own(const struct math_calls *calls, enum float_pattern pattern);
/* The first on that line, and how many there are. */
const struct math_call *math_calls_on(const struct math_calls *calls, uint32_t line, size_t *count);
/* What the function gives in the call's type; the host's library stands in for IGC's. */
double math_call_apply(const struct math_call *call, const double arguments[2]);

#endif
