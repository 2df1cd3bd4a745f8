/* The GDB command "print-array". The layout of a variable comes from the kernel model. Any other
 * expression only GDB can evaluate, so it is made to send the numbers. GDB prints the elements. */
#ifndef DEBUGGER_GDB_ARRAY_COMMAND_H
#define DEBUGGER_GDB_ARRAY_COMMAND_H

#include "debugger/gdb/answer.h"

void array_command_start(struct answer *answer);
/* Its later rounds, once GDB has said which frame is selected, and once it has sent a layout. */
void array_command_in_frame(struct answer *answer);
void array_command_by_shape(struct answer *answer);

#endif
