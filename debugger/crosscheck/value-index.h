/* Finds a value of one build among those of the other. The two may keep a number in registers of
 * different widths, or in two halves, and may round a float differently. */
#ifndef DEBUGGER_CROSSCHECK_VALUE_INDEX_H
#define DEBUGGER_CROSSCHECK_VALUE_INDEX_H

#include "emulator/trace.h"

/* A value, and where it is looked for. */
struct sighting {
    uint64_t bits;
    /* A work item and a line, or whatever else is to be the same. */
    uint64_t place;
    unsigned size;
    enum isa_type type;
};

/* The owner sets the tolerance, and zeroes the rest. Only hashes are kept, of 64 bits. */
struct value_index {
    double tolerance;
    struct value_entry *entries;
    size_t count, capacity;
    bool failed;
};

/* With `has_parts`, its low bytes and its upper half can be found too. `tag` must not be 0; the
 * first one for some bits is kept. */
void value_index_add(struct value_index *index, struct sighting value, bool has_parts,
                     uint32_t tag);
/* The tag of one with the same bits, or of a float that is near; 0 if there is none. With
 * `has_parts`, that may also be the value's low bytes or upper half. */
uint32_t value_index_find(const struct value_index *index, struct sighting value, bool has_parts);
void value_index_deinit(struct value_index *index);

#endif
