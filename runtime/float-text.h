/* The GPU's floats as text, for reports. */
#ifndef RUNTIME_FLOAT_TEXT_H
#define RUNTIME_FLOAT_TEXT_H

#include "base/buffer.h"
#include "isa/type.h"

/* Appends the fewest digits that give the same number of that type. */
void float_put(struct buffer *text, double number, enum isa_type type);

#endif
