/* Finds the arguments of an inlined math function: the values that enter the code which has the
 * position of its call. */
#ifndef RUNTIME_NAN_ARGUMENTS_H
#define RUNTIME_NAN_ARGUMENTS_H

#include "dwarf/model/model.h"
#include "runtime/launch.h"
#include "runtime/nan/math-calls.h"
#include "runtime/nan/operation.h"

/* A traced work-group, and what is known of its code. */
struct traced_code {
    const struct emu_trace *trace;
    const struct launch *launch;
    /* May be NULL. */
    const struct model *model;
    const struct math_calls *calls;
    /* The values before this one were kept when the trace forgot the rest. */
    uint32_t first_whole;
};

/* Whether it is in the module's own constants, where the library has its tables. */
bool traced_is_in_constants(const struct traced_code *code, const struct emu_value *value);

/* Whether the piece, which is not finite, is what the one call at its position gives for the
 * values that entered it. If so, `call` has those. */
bool arguments_prove_call(const struct traced_code *code, struct float_piece piece,
                          struct float_operation *call);
/* With less evidence: whether a math function on its line, or with no lines anywhere in the kernel,
 * may have given it. `call` then has loose operands. */
bool arguments_guess_call(const struct traced_code *code, struct float_piece piece,
                          struct float_operation *call);
/* The name of a math function that the value may have been computed inside; NULL if there is none.
 */
const char *arguments_function_near(const struct traced_code *code, uint32_t value);
/* Whether two values were made on one line, or the code has none. */
bool traced_share_line(const struct traced_code *code, uint32_t a, uint32_t b);

#endif
