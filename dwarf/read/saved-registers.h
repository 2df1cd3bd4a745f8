/* Where the .dbg says that registers are saved around stack calls. */
#ifndef DWARF_READ_SAVED_REGISTERS_H
#define DWARF_READ_SAVED_REGISTERS_H

#include "dwarf/model/model.h"
#include "igc-dump/visa-dbg.h"

struct saved_register {
    /* From just after it is stored to just after it is loaded again, or UINT32_MAX. */
    struct model_range range;
    uint32_t reg;
    /* False unless all of it lies at `offset` from the frame pointer. */
    bool is_known;
    uint32_t offset;
};

/* Ascending by the start of their ranges. */
ARRAY_STRUCT(saved_registers, struct saved_register);

/* Fills two zeroed lists, whose items the caller frees: what functions keep for their callers, and
 * what they keep for themselves during a call. False if memory ran out. */
bool saved_registers_read(const struct dbg_file *dbg, uint32_t grf_size,
                          struct saved_registers *by_callees, struct saved_registers *by_callers);

/* The known copy of `reg` at that code offset, if it is loaded again later; else null. */
const struct saved_register *saved_registers_find(const struct saved_registers *saved, uint32_t reg,
                                                  uint32_t offset);
/* The next offset at which a range begins or ends; UINT32_MAX if there is none. */
uint32_t saved_registers_next_change(const struct saved_registers *saved, uint32_t offset);

#endif
