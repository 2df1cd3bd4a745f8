/* Decides whether GDB can evaluate a text, from the types alone, so that a text has one meaning for
 * all work items. */
#ifndef DEBUGGER_CORE_EXPRESSION_C_CHECK_H
#define DEBUGGER_CORE_EXPRESSION_C_CHECK_H

#include "debugger/core/expression/syntax.h"
#include "debugger/core/frame.h"

/* False if GDB would refuse a tree of GRAMMAR_C, or make garbage of a tuple. The frame may be
 * NULL. */
bool c_check(const struct node *tree, const struct frame *frame);

#endif
