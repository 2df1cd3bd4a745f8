/* GDB watches addresses, and gives up on a variable that has no value. But a variable of a kernel
 * may move from place to place, with gaps between. So GDB is made to watch its shadow: bytes at a
 * fixed address that hold the last value it was known to have. */
#ifndef DEBUGGER_GDB_SHADOWS_H
#define DEBUGGER_GDB_SHADOWS_H

#include "debugger/gdb/execution.h"

enum {
    SHADOW_SIZE_LIMIT = 1024
};

struct shadow_value {
    bool is_known;
    uint8_t bytes[SHADOW_SIZE_LIMIT];
};

/* It lasts as long as the process. */
struct shadow {
    struct shadow *next;
    const struct process *process;
    uint64_t address, size;
    /* GDB's number for the watchpoint that it serves. */
    unsigned long watchpoint;
    /* NULL once the launch has ended. */
    const struct model_variable *variable;
    uint64_t group_index;
    struct lane lane;
    unsigned depth;
    struct shadow_value value, previous;
};

/* Whether a variable of that function needs a shadow, and can have one. */
bool shadow_suits(const struct model_variable *variable, const struct model_scope *function);

/* For the frame at `depth`, which is at `offset`. NULL if memory ran out. */
struct shadow *shadow_create(struct process *process, const struct model_variable *variable,
                             struct lane lane, unsigned depth, uint32_t offset);
/* Takes the variable's value if its frame is running and it has one. True if that is a change. */
bool shadow_update(struct shadow *shadow);

/* These take the first of a list, which may be NULL. */
struct shadow *shadows_find(struct shadow *shadows, uint64_t address);
/* After going back: forgets the values that came later. */
void shadows_restart(struct shadow *shadows);
void shadows_end_launch(struct shadow *shadows);
void shadows_destroy(struct shadow *shadows);

#endif
