/* Names the variable that a result of the reference goes to. */
#ifndef DEBUGGER_CROSSCHECK_VARIABLE_H
#define DEBUGGER_CROSSCHECK_VARIABLE_H

#include "debugger/crosscheck/elements.h"
#include "debugger/crosscheck/slice.h"

struct named_value {
    /* Such as "total" or "v.y". Empty if it goes to no variable, or there is no debug information.
     */
    struct buffer name;
    /* That part of the variable. Its `offset` is how many of its bytes lie before the value's. */
    struct element element;
};

/* It runs the work-group again as far as that, and leaves the sandbox as it was. */
void variable_find(const struct slice *slice, const struct member *member,
                   struct named_value *named);
void named_value_deinit(struct named_value *named);

#endif
