/* Which source variable an instruction's register operand holds. */
#ifndef INSPECT_REGISTER_NAMES_H
#define INSPECT_REGISTER_NAMES_H

#include "inspect/kernel-listing.h"

struct register_names;

struct named_operand {
    const char *operand; /* in the instruction's text: "r41.0" */
    size_t length;
    const char *name; /* "i", or a part such as "a.data" */
    bool is_written, is_inferred;
};

/* Lives in `arena`; null if that fails. */
struct register_names *register_names_create(const struct model *model, struct arena *arena);

/* Stores at most `capacity`, in the order of the operands, and returns how many. A source operand
 * gets what it holds before the instruction, and the destination what it holds after it. */
size_t register_names_find(const struct register_names *names,
                           const struct listed_instruction *instruction,
                           struct named_operand *found, size_t capacity);

#endif
