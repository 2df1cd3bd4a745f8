/* Objects as Python shows them, and arrays as NumPy does with its default options. */
#ifndef DEBUGGER_CORE_EXPRESSION_PRINT_H
#define DEBUGGER_CORE_EXPRESSION_PRINT_H

#include "debugger/core/expression/object.h"

/* As str() of a loaded object, whose first line is after `indent` columns. */
bool print_object(struct evaluation *evaluation, const struct object *object, unsigned indent,
                  struct buffer *text);
/* The same, but for an object that cannot be read it appends `<why not>`. */
void print_object_or_reason(struct evaluation *evaluation, const struct object *unread,
                            unsigned indent, struct buffer *text);

/* As np.array2string with ", " between elements. It leaves room for `suffix` more columns. */
bool print_array(struct evaluation *evaluation, const struct object *array, unsigned indent,
                 unsigned suffix, struct buffer *text);

enum {
    PRINT_LINE_WIDTH = 75
};

#endif
