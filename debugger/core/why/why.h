/* `why EXPRESSION`: who last wrote a variable or an element, on which line and from which values.
 * It runs parts of the history again under a trace, and changes nothing. */
#ifndef DEBUGGER_CORE_WHY_WHY_H
#define DEBUGGER_CORE_WHY_WHY_H

#include "debugger/core/debugger.h"
#include "debugger/core/frame.h"

/* Appends lines, the last without its end. They hold text from the user's files. `frame` is NULL
 * outside kernels. */
bool why_explain(const struct debugger *debugger, const struct frame *frame, const char *expression,
                 struct buffer *text, struct error *error);

#endif
