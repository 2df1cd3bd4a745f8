/* What names and attributes stand for. The results may be unread. */
#ifndef DEBUGGER_CORE_EXPRESSION_NAMES_H
#define DEBUGGER_CORE_EXPRESSION_NAMES_H

#include "debugger/core/expression/object.h"

/* A variable, an enumerator, or one of `global_id`, `local_id`, `group_id` and `lane`: the names
 * that GDB knows too. With Python's meaning, also a module or a class. */
const struct object *name_find(struct evaluation *evaluation, const char *name);
/* Whether it means something with no variable of that name. */
bool name_is_builtin(const char *name);
/* Whether the kernel calls a function of that name which has a source. */
bool name_is_own_function(const struct frame *frame, const char *name);
/* NULL if there is none. */
const struct model_variable *name_find_variable(const struct frame *frame, const char *name);

/* The type of a cast, as a pointer to it would have it. A type of the kernel comes first, and with
 * Python's meaning the names of OpenCL C and NumPy follow. False if there is none. */
bool name_find_type(const struct evaluation *evaluation, const char *name,
                    const struct model_type **type, enum dtype *dtype);

const struct object *name_find_attribute(struct evaluation *evaluation, const struct object *object,
                                         const char *name);

/* Whether an object, which may be unread, can be numba-dpex's Item, NdItem or Group. These hold no
 * data, so the model may know nothing of one but its name. */
bool name_may_be_item(const struct object *object);
/* Whether it is one of their methods or attributes. */
bool name_is_of_item(const char *name);

#endif
