/* Stages: find the kernel's arguments in the thread payload (payload.c), and put a Python
 * function's parameters together from the fields in which Numba passes them (arguments.c). */
#ifndef DWARF_REBUILD_ARGUMENTS_H
#define DWARF_REBUILD_ARGUMENTS_H

#include "dwarf/rebuild/scopes.h"

enum {
    FIELD_SIZE = 8,      /* of each field of a Numba array */
    FIRST_ARGUMENT = 34, /* its vISA variable; V0032 and V0033 are r0 */
};

/* Reads:    the kernel's IR arguments, and the declarations and inputs of its vISA text.
 * Produces: each of those arguments' `input` and `is_per_lane`. */
void find_inputs(struct rebuild *rebuild);

/* Reads:    the function's mangled name, the names of its IR arguments, and the source.
 * Produces: a variable for each Python parameter, with its type and its `argument` binding. */
void bind_arguments(struct rebuild *rebuild, struct machine_function *function);

/* Where a slice was in the registers at launch; 0 unless it is part of a uniform kernel argument.
 */
uint32_t entry_address(const struct rebuild *rebuild, struct slice slice);
/* A place in the model's arena. `address` is in bytes from r0, and may be an accumulator's. */
const struct place *register_place(struct rebuild *rebuild, enum place_space space, int64_t address,
                                   uint32_t size, uint32_t stride);
/* Computes from the payload the work-item index that an assignment asks for; may be null. */
const struct place *index_place(struct rebuild *rebuild, const struct source_value *index);

/* How many IR arguments pass a value of that type. */
uint32_t numba_field_count(const struct numba_type *type);
/* Null for a handle. */
const struct model_type *numba_model_type(struct rebuild *rebuild, const struct numba_type *type);
/* Whether it is the function that numba-dpex's wrapper calls. */
bool is_python_kernel(const struct rebuild *rebuild, const struct instance *root);

#endif
