/* `TARGET = VALUE` and `TARGET += VALUE`, with Python's meaning. */
#ifndef DEBUGGER_CORE_EXPRESSION_ASSIGN_H
#define DEBUGGER_CORE_EXPRESSION_ASSIGN_H

#include "debugger/core/debugger.h"
#include "debugger/core/expression/object.h"
#include "debugger/core/expression/syntax.h"

/* It changes all of its target or nothing. */
bool assign(struct evaluation *evaluation, const struct node *assignment,
            struct debugger *debugger);

#endif
