/* The GDB commands "work-item" and "lanes". */
#ifndef DEBUGGER_GDB_ITEM_COMMANDS_H
#define DEBUGGER_GDB_ITEM_COMMANDS_H

#include "debugger/gdb/answer.h"

void item_command_go(struct answer *answer);
void item_command_lanes(struct answer *answer);
/* Its second round, once GDB has said which frame is selected. */
void item_command_lanes_in_frame(struct answer *answer);

#endif
