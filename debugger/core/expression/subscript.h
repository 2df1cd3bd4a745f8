/* `object[index]`. */
#ifndef DEBUGGER_CORE_EXPRESSION_SUBSCRIPT_H
#define DEBUGGER_CORE_EXPRESSION_SUBSCRIPT_H

#include "debugger/core/expression/object.h"

/* The object may be unread, and so may the result be, which can then be assigned to. */
const struct object *subscript(struct evaluation *evaluation, const struct object *object,
                               const struct object *index);

/* As np.nonzero: a tuple with an array of indices for each axis. */
const struct object *subscript_nonzero(struct evaluation *evaluation, const struct object *array);

/* Python's len, of an object that may be unread; the result may be unread too. */
const struct object *subscript_length(struct evaluation *evaluation, const struct object *object);
/* The items of a sequence, or the rows of an array, as a sequence. */
const struct object *subscript_iterate(struct evaluation *evaluation, const struct object *object);

#endif
