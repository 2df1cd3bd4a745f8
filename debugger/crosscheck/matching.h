/* Compares two slices, and fills in what their members say of that. */
#ifndef DEBUGGER_CROSSCHECK_MATCHING_H
#define DEBUGGER_CROSSCHECK_MATCHING_H

#include "debugger/crosscheck/slice.h"
#include "debugger/crosscheck/value-index.h"

/* False if memory ran out. */
bool slices_match(struct slice *subject, struct slice *reference, double tolerance);

/* Whether two builds are unlikely to both make these bits by chance. */
bool is_distinctive(uint64_t bits, unsigned size);

/* The value as the other build would have it. What an atomic operation leaves depends on those
 * before it, so it stands for its address and operand. */
struct emu_value comparable_value(const struct emu_trace *trace, uint32_t number);

/* A line of 0 stands for any. */
static inline struct sighting sighting_of(const struct emu_value *value, uint32_t item,
                                          uint32_t line)
{
    return (struct sighting){value->bits, (uint64_t)item << 32 | line, value->size, value->type};
}

static inline bool is_copied_input(const struct emu_value *value, const struct emu_input *input)
{
    return (value->is_copy && input->role <= EMU_ROLE_PREDICATE) ||
           value->kind == EMU_VALUE_REPACKED;
}

static inline bool is_number(const struct emu_value *value)
{
    return value->kind != EMU_VALUE_FLAG && value->kind != EMU_VALUE_DECISION &&
           value->kind != EMU_VALUE_DROPPED;
}

#endif
