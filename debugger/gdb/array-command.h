/* The GDB command "print-array". Only GDB can evaluate an expression, so it goes in three rounds:
 * ask for the type, ask for the shape, then have each element printed. */
#ifndef DEBUGGER_GDB_ARRAY_COMMAND_H
#define DEBUGGER_GDB_ARRAY_COMMAND_H

#include "debugger/gdb/answer.h"

void array_command_start(struct answer *answer);
void array_command_by_type(struct answer *answer);
void array_command_by_shape(struct answer *answer);

#endif
