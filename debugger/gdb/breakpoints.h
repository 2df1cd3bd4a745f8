/* The breakpoints that GDB has inserted. Code is never patched: the emulator is given marks. */
#ifndef DEBUGGER_GDB_BREAKPOINTS_H
#define DEBUGGER_GDB_BREAKPOINTS_H

#include "base/array.h"
#include "base/buffer.h"
#include "debugger/gdb/bytecode.h"

struct breakpoint {
    uint64_t address;
    /* Agent expressions, each after its 32-bit size. With none, the breakpoint always stops. */
    struct buffer conditions;
};

/* A zeroed struct is empty. */
struct breakpoints {
    ARRAY(struct breakpoint) all;
    /* For emu_control: the breakpoints inside the running kernel. */
    uint8_t *marks;
    uint64_t code_address, code_size;
};

void breakpoints_deinit(struct breakpoints *breakpoints);

/* Makes `marks` describe this code. False, like the next, if memory ran out. */
bool breakpoints_select_code(struct breakpoints *breakpoints, uint64_t address, uint64_t size);
/* `conditions` is the end of a Z packet. It replaces any breakpoint at the address. */
bool breakpoints_insert(struct breakpoints *breakpoints, uint64_t address, const char *conditions);
void breakpoints_remove(struct breakpoints *breakpoints, uint64_t address);
const struct breakpoint *breakpoints_find(const struct breakpoints *breakpoints, uint64_t address);

/* The `lanes`, without those for which every condition is known to be false. */
uint32_t breakpoint_may_stop(const struct breakpoint *breakpoint,
                             const struct bytecode_target *target, uint32_t lanes);

#endif
