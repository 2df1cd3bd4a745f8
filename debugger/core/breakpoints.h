/* Breakpoints by address. Code is never patched: the emulator is given marks. */
#ifndef DEBUGGER_CORE_BREAKPOINTS_H
#define DEBUGGER_CORE_BREAKPOINTS_H

#include "base/array.h"
#include "base/buffer.h"
#include "emulator/emulator.h"

struct breakpoint {
    uint64_t address;
    /* For the front end's test_condition (debugger.h). Empty if the breakpoint always stops. */
    struct buffer condition;
};

/* A zeroed struct is empty. */
struct breakpoints {
    ARRAY(struct breakpoint) all;
    /* For emu_control: the breakpoints inside the running kernel. */
    uint8_t *marks;
    uint64_t code_address, code_size;
};

void breakpoints_deinit(struct breakpoints *breakpoints);

/* Makes `marks` describe this code. False if memory ran out. */
bool breakpoints_select_code(struct breakpoints *breakpoints, uint64_t address, uint64_t size);
/* Replaces any breakpoint at the address by one with no condition. Like the result of
 * breakpoints_find, it is good until the next change. NULL if memory ran out. */
struct breakpoint *breakpoints_insert(struct breakpoints *breakpoints, uint64_t address);
void breakpoints_remove(struct breakpoints *breakpoints, uint64_t address);
const struct breakpoint *breakpoints_find(const struct breakpoints *breakpoints, uint64_t address);

/* Whether there is one at that offset of the selected code. */
static inline bool breakpoints_mark(const struct breakpoints *breakpoints, uint32_t offset)
{
    return offset < breakpoints->code_size && breakpoints->marks[offset / EMU_CODE_ALIGNMENT];
}

#endif
