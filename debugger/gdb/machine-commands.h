/* The GDB commands that show the GPU itself, where GDB's own would show x86. */
#ifndef DEBUGGER_GDB_MACHINE_COMMANDS_H
#define DEBUGGER_GDB_MACHINE_COMMANDS_H

#include "debugger/gdb/answer.h"

void machine_command_registers(struct answer *answer);
/* With no words, the code of the selected frame's line or function. A word names a function. */
void machine_command_line(struct answer *answer);
void machine_command_function(struct answer *answer);
/* Their second round, if they were given addresses. */
void machine_command_addresses(struct answer *answer);
/* Follows GDB's "x", which would have shown code as x86. Its word is the last address that was
 * shown. */
void machine_command_examined(struct answer *answer);

#endif
