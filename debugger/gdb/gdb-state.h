/* What only GDB knows: which frame the user has selected, and the text of their breakpoints.
 * Neither the protocol nor an expression tells these, so they are read from what GDB prints, here
 * and nowhere else. Types and values never are. */
#ifndef DEBUGGER_GDB_GDB_STATE_H
#define DEBUGGER_GDB_GDB_STATE_H

#include "debugger/core/frame.h"
#include "debugger/gdb/answer.h"

struct gdb_frame {
    /* As GDB counts. */
    unsigned level;
    /* As frame_find counts. That may be more: at the first instruction of an inlined function, GDB
     * hides its frame in the thread that stopped. */
    unsigned true_level;
    /* If it is not found, `true_level` is `level`. */
    bool is_found;
    struct frame frame;
};

/* The selected frame of the selected work item, from the first line of the output of "frame". */
struct gdb_frame gdb_state_frame(const struct answer *answer, const char *text);

/* Its strings lie in the table. */
struct gdb_breakpoint {
    unsigned long number;
    bool is_for_one_thread, was_hit;
    /* As the user wrote it, if it is pending; else NULL. */
    char *pending_location;
    /* Of an enabled watchpoint; else NULL. The command is "watch", "rwatch" or "awatch". */
    const char *expression, *command;
    /* May be NULL. */
    const char *condition;
};

/* Takes the next from the output of "info breakpoints", which it cuts up; false at the end. */
bool gdb_state_next_breakpoint(char **table, struct gdb_breakpoint *breakpoint);

/* From the output of "show inferior-tty", which it cuts up; NULL if none is set. */
const char *gdb_state_terminal(char *text);

#endif
