/* The program's data as objects, by the kernel model's types. Members and elements are taken from
 * an object that is still unread, so that the known parts of a partly known variable can be used.
 */
#ifndef DEBUGGER_CORE_EXPRESSION_STORED_H
#define DEBUGGER_CORE_EXPRESSION_STORED_H

#include "debugger/core/expression/object.h"

/* Gives any other kind of object back as it is. An array's elements stay unread. */
const struct object *object_load(struct evaluation *evaluation, const struct object *object);

const struct object *stored_variable(struct evaluation *evaluation,
                                     const struct model_variable *variable);
/* NULL if a struct or a union has no such member, or the type is neither. */
const struct model_member *stored_find_member(const struct model_type *type, const char *name);
const struct object *stored_member(struct evaluation *evaluation, const struct object *whole,
                                   const struct model_member *member);
/* Of a C array or a tuple. The index is not checked. */
const struct object *stored_element(struct evaluation *evaluation, const struct object *whole,
                                    int64_t index);

/* Whether an unread object has the type of a C array, as Numba's tuples mostly do. */
bool stored_is_c_array(const struct object *object);
/* Whether it is a tuple, and of how many items. */
bool stored_is_tuple(const struct object *object, uint64_t *count);
/* Whether it is a Numba array; `dtype` gets that of its elements. */
bool stored_is_ndarray(const struct object *object, struct array_type *type, enum dtype *dtype);
/* Whether it is numba-dpex's Item, NdItem or Group, each of which is a nameless, empty struct. */
bool stored_is_item(const struct object *object);

/* The size of what a pointer points to. As in GDB, void has 1. */
uint64_t pointer_step(const struct object *pointer);
/* What is `index` steps from there, unread. */
const struct object *pointer_target(struct evaluation *evaluation, const struct object *pointer,
                                    int64_t index);
/* The array of that shape, in C order, of elements like the unread `first`. */
const struct object *stored_as_array(struct evaluation *evaluation, const struct object *first,
                                     const int64_t *shape, unsigned rank);

#endif
