/* Which variables still had a value when they reached IGC, by the IR that it started from. That
 * tells a variable which IGC lost from one which the compiler before it did. */
#ifndef INSPECT_INPUT_VARIABLES_H
#define INSPECT_INPUT_VARIABLES_H

#include "base/array.h"
#include "igc-dump/dump-variant.h"

struct input_variables {
    bool is_known;      /* the dump has that IR */
    bool are_in_memory; /* all of them, as an unoptimised front end leaves them */
    ARRAY(const char *) valued_names;
};

/* Fills a zeroed `variables` from `arena`, where a failed allocation is left. False if the IR is
 * there, but cut or unreadable; the error starts with its path. */
bool input_variables_read(const struct dump_variant *variant, struct arena *arena,
                          struct input_variables *variables, struct error *error);

/* Numba's `x$2`, and the `x` of a closure, count as `x`. */
bool input_variables_had_value(const struct input_variables *variables, const char *name);

#endif
