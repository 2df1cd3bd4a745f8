#include "debugger/core/expression/evaluate.h"

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/reduce.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/subscript.h"

const struct object *evaluate(struct evaluation *evaluation, const struct node *node)
{
    return object_load(evaluation, evaluate_unread(evaluation, node));
}

/* GDB gives a variable an address of its own, so only those of memory are known here. */
static const struct object *take_address(struct evaluation *evaluation, const struct object *object)
{
    if (!object)
        return NULL;
    if (object->kind != OBJECT_STORED || object->origin.kind != ORIGIN_MEMORY)
        return RAISE(evaluation, LEFT_TO_GDB "the address of a variable");
    enum dtype dtype = object->dtype == DTYPE_NONE ? DTYPE_NONE : dtype_concrete(object->dtype);
    return object_new(evaluation, (struct object){OBJECT_POINTER, .origin.frame = evaluation->frame,
                                                  .dtype = dtype, .type = object->type,
                                                  .address = object->origin.position});
}

/* In C an array stands for a pointer to its first element. */
static const struct object *evaluate_operand(struct evaluation *evaluation, const struct node *node)
{
    const struct object *object = evaluate_unread(evaluation, node);
    if (object && evaluation->is_c && stored_is_c_array(object) && !object->type->is_vector)
        return take_address(evaluation, stored_element(evaluation, object, 0));
    object = object_load(evaluation, object);
    if (object && evaluation->is_c && object->kind != OBJECT_NUMBER &&
        object->kind != OBJECT_POINTER)
        return RAISE(evaluation, LEFT_TO_GDB "an operator on a struct or a vector");
    return object;
}

bool evaluate_truth(struct evaluation *evaluation, const struct node *node, bool *truth)
{
    return object_is_true(evaluation, evaluate_operand(evaluation, node), truth);
}

static const struct object *evaluate_items(struct evaluation *evaluation, const struct node *node,
                                           enum object_kind kind)
{
    const struct object **items = object_new_items(evaluation, node->count);
    for (size_t i = 0; items && i < node->count; i++)
        if (!(items[i] = evaluate(evaluation, node->children[i])))
            return NULL;
    return object_of_items(evaluation, kind, items, node->count);
}

static const struct object *evaluate_comma(struct evaluation *evaluation, const struct node *node)
{
    const struct object *last = NULL;
    for (size_t i = 0; i < node->count && (last = evaluate_unread(evaluation, node->children[i]));)
        i++;
    return last;
}

static const struct object *test_identity(struct evaluation *evaluation, const struct node *node,
                                          const struct object *a, const struct object *b)
{
    bool are_bools = a->kind == OBJECT_NUMBER && b->kind == OBJECT_NUMBER &&
                     a->dtype == DTYPE_PYTHON_BOOL && b->dtype == DTYPE_PYTHON_BOOL;
    if (!are_bools && a->kind != OBJECT_NONE && b->kind != OBJECT_NONE)
        return RAISE(evaluation, "TypeError: 'is' compares only None, True and False here; use ==");
    bool is_same = are_bools ? a->number.integer == b->number.integer : a->kind == b->kind;
    return object_of_bool(evaluation, is_same != node->is_negated);
}

static const struct object *combine(struct evaluation *evaluation, const struct node *node,
                                    const struct object *a, const struct object *b)
{
    bool contains;
    if (!a || !b)
        return NULL;
    if (node->kind == NODE_BINARY)
        return operator_apply(evaluation, node->ufunc, a, b);
    if (node->kind == NODE_IS)
        return test_identity(evaluation, node, a, b);
    if (node->kind == NODE_IN)
        return operator_contains(evaluation, b, a, &contains)
                   ? object_of_bool(evaluation, contains != node->is_negated)
                   : NULL;
    if (a->kind != OBJECT_ARRAY && b->kind != OBJECT_ARRAY)
        return RAISE(evaluation, "TypeError: unsupported operand type(s) for @: '%s' and '%s'",
                     object_type_name(a), object_type_name(b));
    return reduce_matmul(evaluation, a, b);
}

/* One operator is a chain of one link. */
static const struct object *evaluate_chain(struct evaluation *evaluation,
                                           const struct node *const *links, size_t count)
{
    const struct object *left = evaluate_operand(evaluation, links[0]->children[0]), *result = NULL;
    bool holds = true;
    for (size_t i = 0; left && holds && i < count; i++) {
        bool may_stay_unread = links[i]->kind == NODE_IN && i + 1 == count;
        const struct object *right = (may_stay_unread ? evaluate_unread : evaluate_operand)(
            evaluation, links[i]->children[1]);
        result = combine(evaluation, links[i], left, right);
        if (i + 1 < count && !object_is_true(evaluation, result, &holds))
            return NULL;
        left = right;
    }
    return result;
}

/* GDB's `first@count`. */
static const struct object *evaluate_repeat(struct evaluation *evaluation, const struct node *node)
{
    const struct object *first = evaluate_unread(evaluation, node->children[0]);
    const struct object *size = first ? evaluate(evaluation, node->children[1]) : NULL;
    int64_t count;
    if (!size)
        return NULL;
    if (first->kind != OBJECT_STORED || first->origin.kind != ORIGIN_MEMORY ||
        !object_as_index(evaluation, size, &count) || count < 1)
        return RAISE(evaluation, LEFT_TO_GDB "@ on these operands");
    return stored_as_array(evaluation, first, &count, 1);
}

static const struct object *evaluate_logical(struct evaluation *evaluation, const struct node *node)
{
    const struct object *left = evaluate_operand(evaluation, node->children[0]);
    bool truth;
    if (!object_is_true(evaluation, left, &truth))
        return NULL;
    bool is_decided = node->kind == NODE_NOT || truth == (node->kind == NODE_OR);
    if (node->kind != NODE_NOT && !node->gives_truth)
        return is_decided ? left : evaluate_unread(evaluation, node->children[1]);
    if (!is_decided && !evaluate_truth(evaluation, node->children[1], &truth))
        return NULL;
    return object_of_bool(evaluation, truth != (node->kind == NODE_NOT));
}

static const struct object *dereference(struct evaluation *evaluation, const struct object *object)
{
    if (object && !evaluation->is_c && stored_is_tuple(object, &(uint64_t){0}))
        return RAISE(evaluation, "SyntaxError: * cannot unpack a tuple here; + joins two");
    if (object && stored_is_c_array(object) && object->type->count)
        return stored_element(evaluation, object, 0);
    object = object_load(evaluation, object);
    if (!object || object->kind == OBJECT_POINTER)
        return object ? pointer_target(evaluation, object, 0) : NULL;
    if (evaluation->is_c)
        return RAISE(evaluation, LEFT_TO_GDB "* on what is no pointer");
    return RAISE(evaluation, "TypeError: bad operand type for unary *: '%s'",
                 object_type_name(object));
}

bool evaluate_cast_type(struct evaluation *evaluation, const struct node *cast,
                        const struct model_type **type, enum dtype *dtype)
{
    *type = NULL, *dtype = cast->dtype;
    if (!evaluation->is_c && name_find_variable(evaluation->frame, cast->text))
        return error_set(
            evaluation->error,
            "SyntaxError: (%s) is a cast, but here it is a variable too; leave out the brackets",
            cast->text);
    return cast->dtype != DTYPE_NONE || strcmp(cast->text, "void") == 0 ||
           name_find_type(evaluation, cast->text, type, dtype) ||
           error_set(evaluation->error, "NameError: name '%s' is not defined", cast->text);
}

static const struct object *evaluate_cast(struct evaluation *evaluation, const struct node *node)
{
    struct object pointer = {OBJECT_POINTER, .origin.frame = evaluation->frame};
    if (!evaluate_cast_type(evaluation, node, &pointer.type, &pointer.dtype))
        return NULL;
    const struct object *operand = evaluate_operand(evaluation, node->children[0]);
    if (!operand)
        return NULL;
    bool is_pointer = operand->kind == OBJECT_POINTER;
    struct number number =
        is_pointer ? number_wrap(operand->address, DTYPE_UINT64) : operand->number;
    if (node->is_to_pointer && (is_pointer || object_is_integral(operand))) {
        pointer.address = (uint64_t)number.integer, pointer.owner = NULL;
        return object_new(evaluation, pointer);
    }
    if (node->is_to_pointer || pointer.dtype == DTYPE_NONE ||
        !(is_pointer ? dtype_is_integral(pointer.dtype) : operand->kind == OBJECT_NUMBER))
        return RAISE(evaluation, LEFT_TO_GDB "this cast");
    return arithmetic_cast_in_c(number, pointer.dtype, &number, evaluation->error)
               ? object_of_number(evaluation, number)
               : NULL;
}

/* What an attribute is taken from. An item holds no data, so the compiler may leave no trace of its
 * variable; then the attribute tells what the name is. */
static const struct object *evaluate_owner(struct evaluation *evaluation,
                                           const struct node *attribute)
{
    const struct node *owner = attribute->children[0];
    const struct frame *frame = evaluation->frame;
    if (owner->kind == NODE_NAME && frame && frame->execution->model->is_python &&
        name_is_of_item(attribute->text) && !name_find_variable(frame, owner->text) &&
        !name_is_builtin(owner->text))
        return object_new(evaluation, (struct object){OBJECT_ITEM, .origin.frame = frame});
    return evaluate_unread(evaluation, owner);
}

/* ---- Calls ---- */

static bool find_by_name(const char *name, struct function *function)
{
    for (enum dtype dtype = DTYPE_NONE; dtype-- > 0;)
        if (strcmp(dtypes[dtype].name, name) == 0) {
            *function = builtin_conversion(dtype);
            return true;
        }
    return builtin_named(name, function) || numpy_function_named(name, function) ||
           math_function_named(name, function);
}

/* No variable can be called, so none hides a function: `max(max, 1)` works. */
bool evaluate_function(struct evaluation *evaluation, const struct node *callee,
                       struct function *function)
{
    if (callee->kind == NODE_NAME && find_by_name(callee->text, function))
        return !name_is_own_function(evaluation->frame, callee->text) ||
               error_set(
                   evaluation->error,
                   "TypeError: %s() is the program's own function, and cannot be called here; "
                   "NumPy's functions are in np",
                   callee->text);
    const struct object *object;
    if (callee->kind == NODE_ATTRIBUTE) {
        if (!(object = evaluate_unread(evaluation, callee->children[0])))
            return false;
        if (object->kind == OBJECT_MODULE &&
            function_of_module(object->text, callee->text, function))
            return true;
        object = object_load(evaluation, name_find_attribute(evaluation, object, callee->text));
    } else {
        object = evaluate(evaluation, callee);
    }
    if (object && object->kind == OBJECT_CLASS)
        *function = builtin_conversion(object->dtype);
    return object && (object->kind == OBJECT_CLASS ||
                      error_set(evaluation->error, "TypeError: '%s' object is not callable",
                                object_type_name(object)));
}

/* `self` is NULL but for a method. */
static const struct object *call_function(struct evaluation *evaluation, const struct node *node,
                                          const struct function *function,
                                          const struct object *self)
{
    struct argument *arguments = evaluation_alloc(evaluation, node->count, sizeof *arguments);
    if (!arguments)
        return NULL;
    arguments[0].value = self;
    for (size_t i = 1; i < node->count; i++) {
        const struct node *child = node->children[i];
        bool is_keyword = child->kind == NODE_KEYWORD;
        arguments[i].keyword = is_keyword ? child->text : NULL;
        if (!(arguments[i].value = evaluate(evaluation, is_keyword ? child->children[0] : child)))
            return NULL;
    }
    return function_call(evaluation, function, arguments + !self, node->count - !self);
}

static bool check_argument_count(struct evaluation *evaluation, const struct node *call,
                                 bool takes_one)
{
    return call->count == 1U + takes_one ||
           error_set(evaluation->error, "TypeError: %s() takes %s (%zu given)",
                     call->children[0]->text, takes_one ? "exactly one argument" : "no arguments",
                     call->count - 1);
}

static const struct object *call_query(struct evaluation *evaluation, const struct node *node,
                                       struct query query, bool takes_dimension)
{
    if (!check_argument_count(evaluation, node, takes_dimension))
        return NULL;
    if (takes_dimension) {
        const struct object *argument = evaluate(evaluation, node->children[1]);
        int64_t dimension;
        if (!argument || !object_as_index(evaluation, argument, &dimension))
            return NULL;
        if (dimension < 0 || dimension > 2)
            return RAISE(evaluation, "IndexError: a dimension is 0, 1 or 2");
        query.dimension = (unsigned)dimension;
    }
    return object_new(evaluation, (struct object){OBJECT_QUERY, .query = query});
}

static const struct object *call_method(struct evaluation *evaluation, const struct node *node,
                                        const struct object *self)
{
    const char *name = node->children[0]->text;
    struct function function;
    struct query query;
    bool takes_dimension;
    if (name_may_be_item(self) && query_named(name, true, &query, &takes_dimension))
        return call_query(evaluation, node, query, takes_dimension);
    if (name_may_be_item(self) && strcmp(name, "get_group") == 0)
        return check_argument_count(evaluation, node, false)
                   ? object_new(evaluation,
                                (struct object){OBJECT_ITEM, .origin.frame = evaluation->frame})
                   : NULL;
    if (!(self = object_load(evaluation, self)))
        return NULL;
    if (object_is_numeric(self) && numpy_method_named(name, &function))
        return call_function(evaluation, node, &function, self);
    self = object_load(evaluation, name_find_attribute(evaluation, self, name));
    return self
               ? RAISE(evaluation, "TypeError: '%s' object is not callable", object_type_name(self))
               : NULL;
}

static const struct object *evaluate_call(struct evaluation *evaluation, const struct node *node)
{
    const struct node *callee = node->children[0];
    struct function function;
    struct query query;
    bool takes_dimension;
    if (callee->kind == NODE_ATTRIBUTE) {
        const struct object *self = evaluate_owner(evaluation, callee);
        if (!self || self->kind != OBJECT_MODULE)
            return self ? call_method(evaluation, node, self) : NULL;
    }
    bool is_named = callee->kind == NODE_NAME || callee->kind == NODE_ATTRIBUTE;
    if (is_named && query_named(callee->text, false, &query, &takes_dimension))
        return call_query(evaluation, node, query, takes_dimension);
    if (callee->kind == NODE_NAME && strcmp(callee->text, "len") == 0)
        return check_argument_count(evaluation, node, true)
                   ? subscript_length(evaluation, evaluate_unread(evaluation, node->children[1]))
                   : NULL;
    return evaluate_function(evaluation, callee, &function)
               ? call_function(evaluation, node, &function, NULL)
               : NULL;
}

const struct object *evaluate_unread(struct evaluation *evaluation, const struct node *node)
{
    const struct node *const *children = node->children;
    const struct object *first;
    bool truth;
    switch (node->kind) {
    case NODE_NUMBER:
        return object_of_number(evaluation, node->number);
    case NODE_STRING:
        return object_of_text(evaluation, node->text);
    case NODE_NAME:
        return name_find(evaluation, node->text);
    case NODE_NONE:
        return object_new(evaluation, (struct object){.kind = OBJECT_NONE});
    case NODE_ELLIPSIS:
        return object_new(evaluation, (struct object){.kind = OBJECT_ELLIPSIS});
    case NODE_TUPLE:
        return evaluation->is_c ? evaluate_comma(evaluation, node)
                                : evaluate_items(evaluation, node, OBJECT_TUPLE);
    case NODE_LIST:
        return evaluate_items(evaluation, node, OBJECT_LIST);
    case NODE_SLICE:
        return evaluate_items(evaluation, node, OBJECT_SLICE);
    case NODE_ATTRIBUTE:
        return name_find_attribute(evaluation, evaluate_owner(evaluation, node), node->text);
    case NODE_SUBSCRIPT:
        first = evaluate_unread(evaluation, children[0]);
        return first ? subscript(evaluation, first, evaluate(evaluation, children[1])) : NULL;
    case NODE_CALL:
        return evaluate_call(evaluation, node);
    case NODE_KEYWORD:
        return RAISE(evaluation, "TypeError: the function takes no keyword arguments");
    case NODE_UNARY:
        first = evaluate_operand(evaluation, children[0]);
        return operator_apply(evaluation, node->ufunc, first, first);
    case NODE_DEREFERENCE:
        return dereference(evaluation, evaluate_unread(evaluation, children[0]));
    case NODE_ADDRESS:
        return take_address(evaluation, evaluate_unread(evaluation, children[0]));
    case NODE_CAST:
        return evaluate_cast(evaluation, node);
    case NODE_AT:
        return evaluation->is_c ? evaluate_repeat(evaluation, node)
                                : evaluate_chain(evaluation, &node, 1);
    case NODE_BINARY:
    case NODE_IN:
    case NODE_IS:
        return evaluate_chain(evaluation, &node, 1);
    case NODE_CHAIN:
        return evaluate_chain(evaluation, children, node->count);
    case NODE_NOT:
    case NODE_AND:
    case NODE_OR:
        return evaluate_logical(evaluation, node);
    case NODE_CONDITIONAL:
        return evaluate_truth(evaluation, children[0], &truth)
                   ? evaluate_unread(evaluation, children[truth ? 1 : 2])
                   : NULL;
    case NODE_FOREIGN:
        return RAISE(evaluation, LEFT_TO_GDB "%s", node->text);
    default:
        return RAISE(evaluation, "SyntaxError: this is an assignment; to compare, write ==");
    }
}
