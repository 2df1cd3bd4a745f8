/* What is done around GDB's watch, rwatch and awatch.
 *
 * GDB ties an expression with a local variable, such as out[63], to one thread's frame, and takes
 * no notice of what other threads do to it. So one that names global or local memory is replaced
 * by a watchpoint on that address, which any work item can hit. In any other, the variables that
 * move are tracked (debugger/core/tracking.h), and GDB watches their last known values. */
#ifndef DEBUGGER_GDB_WATCH_COMMAND_H
#define DEBUGGER_GDB_WATCH_COMMAND_H

#include "debugger/gdb/answer.h"

void watch_command_before(struct answer *answer);
/* Each of these three asks for the next. */
void watch_command_after(struct answer *answer);
void watch_command_locate(struct answer *answer);
void watch_command_adapt(struct answer *answer);

/* GDB's "enable" makes it watch the variables' own places again. The first asks for the second. */
void watch_command_after_enable(struct answer *answer);
void watch_command_renew(struct answer *answer);

#endif
