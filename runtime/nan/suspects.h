/* Finds the bytes that a work-group has left in global memory and that look like a NaN or an
 * infinity. Only a trace can tell whether they are one, and where from. */
#ifndef RUNTIME_NAN_SUSPECTS_H
#define RUNTIME_NAN_SUSPECTS_H

#include "dwarf/model/model.h"
#include "runtime/journal.h"
#include "runtime/launch.h"
#include "runtime/nan/floats.h"

struct suspect_rules {
    const struct launch *launch;
    /* May be NULL. */
    const struct model *model;
    /* A bit for each type of float that the code computes. */
    unsigned types;
};

struct suspect {
    uint64_t address;
    const uint8_t *bytes;
    /* Where its allocation begins. */
    uint64_t allocation;
    enum isa_type type;
    enum float_pattern pattern;
    /* An argument says that its buffer has that type. */
    bool is_declared;
};

unsigned suspects_types_of(const struct loaded_kernel *kernel);
/* Calls `visit` for each in the bytes that the journal has, as they are now. */
void suspects_visit(const struct suspect_rules *rules, const struct journal *journal,
                    void (*visit)(void *context, const struct suspect *suspect), void *context);

#endif
