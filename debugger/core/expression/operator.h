/* Operators on loaded objects of any kind. */
#ifndef DEBUGGER_CORE_EXPRESSION_OPERATOR_H
#define DEBUGGER_CORE_EXPRESSION_OPERATOR_H

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/object.h"

/* What they do with two numbers. */
arithmetic *operator_arithmetic(const struct evaluation *evaluation);

/* A unary one is given its operand twice. */
const struct object *operator_apply(struct evaluation *evaluation, enum ufunc ufunc,
                                    const struct object *a, const struct object *b);
/* The truth of its result. */
bool operator_holds(struct evaluation *evaluation, enum ufunc comparison, const struct object *a,
                    const struct object *b, bool *holds);
/* The container may be unread. */
bool operator_contains(struct evaluation *evaluation, const struct object *container,
                       const struct object *item, bool *contains);

/* The dtype that a dtype, a class or a name stands for; DTYPE_NONE for anything else. */
enum dtype operator_dtype_of(const struct object *object);

#endif
