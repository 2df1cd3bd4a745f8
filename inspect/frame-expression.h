/* The expressions of IGC's call-frame information, as formulas. Only call-frames.c uses this. */
#ifndef INSPECT_FRAME_EXPRESSION_H
#define INSPECT_FRAME_EXPRESSION_H

#include "base/arena.h"
#include "base/cursor.h"

/* Such as "r127.3 + scratch + 0x40", in `arena`; null if an operation is not known or is malformed,
 * and the cursor is then just past it. `first`, unless null, is on the stack at the start. */
const char *frame_expression_text(struct cursor *code, const char *first, struct arena *arena);

/* The name of one of Intel's DWARF registers. */
const char *frame_register_name(uint64_t number, struct arena *arena);

#endif
