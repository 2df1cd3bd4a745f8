/* What only GDB knows: the text of the user's breakpoints, settings and commands. Neither the
 * protocol nor an expression tells these, so they are read from what GDB prints. Types and values
 * never are. */
#ifndef DEBUGGER_GDB_GDB_STATE_H
#define DEBUGGER_GDB_GDB_STATE_H

#include <stdbool.h>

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

/* Whether any in that output is disabled. */
bool gdb_state_has_disabled(const char *table);

/* The lines of a user-defined command, from the output of "show user"; NULL if there is none of
 * that name. Only the first `*length` bytes are its own. */
const char *gdb_state_user_command(const char *text, const char *name, int *length);
/* The name of the next command there, with its `*length`; NULL at the end. */
const char *gdb_state_next_user_command(const char *text, int *length);

/* From the output of "show inferior-tty", which it cuts up; NULL if none is set. */
const char *gdb_state_terminal(char *text);

#endif
