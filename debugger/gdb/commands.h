/* The answers to the requests of igcdbg.gdb. monitor.c has their names. */
#ifndef DEBUGGER_GDB_COMMANDS_H
#define DEBUGGER_GDB_COMMANDS_H

#include "debugger/gdb/answer.h"

/* item-commands.c: "work-item" and "lanes". */
void item_command_go(struct answer *answer);
void item_command_lanes(struct answer *answer);
/* Its second round, once GDB has said which frame is selected. */
void item_command_lanes_in_frame(struct answer *answer);

/* array-command.c: "print-array". */
void array_command_start(struct answer *answer);
/* Its later rounds, once GDB has said which frame is selected, and once it has sent a layout. */
void array_command_in_frame(struct answer *answer);
void array_command_by_shape(struct answer *answer);

/* registers-command.c, code-command.c: the GPU itself, where GDB's own commands would show x86. */
void machine_command_registers(struct answer *answer);
/* With no words, the code of the selected frame's line or function. A word names a function. */
void machine_command_line(struct answer *answer);
void machine_command_function(struct answer *answer);
/* Their second round, if they were given addresses. */
void machine_command_addresses(struct answer *answer);
/* Follows GDB's "x", which would have shown code as x86. Its word is the last address that was
 * shown. */
void machine_command_examined(struct answer *answer);

/* watch-command.c: what is done around watch, rwatch and awatch. */
void watch_command_before(struct answer *answer);
/* Each of these three asks for the next. */
void watch_command_after(struct answer *answer);
void watch_command_locate(struct answer *answer);
void watch_command_adapt(struct answer *answer);
/* GDB's "enable" makes it watch the variables' own places again. The first asks for the second. */
void watch_command_after_enable(struct answer *answer);
void watch_command_renew(struct answer *answer);

/* Says, when the program has ended, why a breakpoint never found a place. Its input is GDB's table
 * of breakpoints. */
void unresolved_explain(struct answer *answer);

#endif
