/* Walks a tree. Operands are evaluated from left to right, and the first error ends it. */
#ifndef DEBUGGER_CORE_EXPRESSION_EVALUATE_H
#define DEBUGGER_CORE_EXPRESSION_EVALUATE_H

#include "debugger/core/expression/function.h"
#include "debugger/core/expression/syntax.h"

const struct object *evaluate(struct evaluation *evaluation, const struct node *node);
/* The same without object_load, so that a variable or an element is not read. */
const struct object *evaluate_unread(struct evaluation *evaluation, const struct node *node);
bool evaluate_truth(struct evaluation *evaluation, const struct node *node, bool *truth);

/* The function that a call names, if that is neither a method nor `len` nor a work item's query. */
bool evaluate_function(struct evaluation *evaluation, const struct node *callee,
                       struct function *function);
/* The type that a cast names, or that it points to. */
bool evaluate_cast_type(struct evaluation *evaluation, const struct node *cast,
                        const struct model_type **type, enum dtype *dtype);

#endif
