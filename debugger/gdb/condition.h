/* Breakpoint conditions: GDB's bytecode (bytecode.h) over what a thread sees (view.h). */
#ifndef DEBUGGER_GDB_CONDITION_H
#define DEBUGGER_GDB_CONDITION_H

#include "base/buffer.h"

/* Appends the conditions at the end of a "Z" packet to a breakpoint's. */
void condition_parse(const char *text, struct buffer *condition);

/* The test_condition of struct front_end, for a struct session. It leaves out the lanes for which
 * every expression is known to be false; GDB tests the rest again. */
uint32_t condition_test(void *session, const struct buffer *condition, unsigned thread,
                        uint32_t lanes);

#endif
