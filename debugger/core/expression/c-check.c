#include "debugger/core/expression/c-check.h"

#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/evaluate.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/stored.h"

struct c_type {
    enum c_class {
        C_REFUSED,
        /* GDB may well accept it. Evaluating it here says that it is left to GDB. */
        C_UNKNOWN,
        C_NUMBER,
        C_POINTER,
        C_ARRAY,
        C_STRUCT,
        /* `global_id` and its kin. */
        C_IDS,
    } class;
    /* Of a pointer, these are its target's. */
    enum dtype dtype;
    const struct model_type *type;
};

static const struct c_type refused = {.class = C_REFUSED}, unknown = {.class = C_UNKNOWN};

static struct c_type number_type(enum dtype dtype)
{
    return dtype == DTYPE_NONE ? refused : (struct c_type){C_NUMBER, .dtype = dtype};
}

static struct c_type type_of(const struct model_type *type, enum dtype dtype)
{
    type = model_strip_type(type);
    if (!type)
        return dtype == DTYPE_NONE ? unknown : number_type(dtype);
    /* To GDB, Triton's blocks would be pointers, and its constants arrays of characters. */
    if (type->form != MODEL_FORM_PLAIN)
        return refused;
    if (type->kind == MODEL_TYPE_POINTER)
        return (struct c_type){C_POINTER, DTYPE_NONE, type->target};
    if (type->kind == MODEL_TYPE_BASE || type->kind == MODEL_TYPE_ENUM)
        return dtype_of_type(type) == DTYPE_NONE ? unknown : number_type(dtype_of_type(type));
    return (struct c_type){type->kind == MODEL_TYPE_ARRAY ? C_ARRAY : C_STRUCT, DTYPE_NONE, type};
}

static struct c_type target_of(struct c_type type)
{
    return type.class == C_ARRAY ? type_of(type.type->target, DTYPE_NONE)
                                 : type_of(type.type, type.dtype);
}

static bool is_integral(struct c_type type)
{
    return type.class == C_NUMBER && dtype_is_integral(type.dtype);
}

static bool is_indexable(struct c_type type)
{
    return type.class == C_POINTER || type.class == C_ARRAY;
}

static bool is_tuple(const struct evaluation *evaluation, struct c_type type)
{
    return type.class == C_ARRAY && evaluation->frame->execution->model->is_python;
}

static struct c_type check_name(struct evaluation *evaluation, const char *name)
{
    const struct object *object = name_find(evaluation, name);
    if (!object)
        return refused;
    if (object->kind == OBJECT_QUERY)
        return object->query.dimension == QUERY_EACH ? (struct c_type){.class = C_IDS}
                                                     : number_type(DTYPE_INT64);
    return type_of(object->type, object->dtype);
}

static struct c_type check_member(struct c_type whole, const char *name)
{
    if (whole.class == C_IDS)
        return name[0] >= 'x' && name[0] <= 'z' && !name[1] ? number_type(DTYPE_INT64) : refused;
    whole = whole.class == C_POINTER ? target_of(whole) : whole;
    const struct model_member *member =
        whole.class == C_STRUCT ? stored_find_member(whole.type, name) : NULL;
    return member ? type_of(member->type, DTYPE_NONE) : refused;
}

/* Whether C would read what is not the element that was meant. A C array that ends a struct may
 * well go on past its size. */
static bool is_garbage(struct evaluation *evaluation, struct c_type whole, const struct node *index)
{
    if (whole.class != C_ARRAY)
        return false;
    if (index->kind == NODE_TUPLE && target_of(whole).class == C_ARRAY)
        return true;
    const struct object *constant = evaluate(evaluation, index);
    return constant && object_is_integral(constant) &&
           (constant->number.integer < 0 ||
            (is_tuple(evaluation, whole) && constant->number.integer >= whole.type->count));
}

static struct c_type check_subscript(struct evaluation *evaluation, const struct node *node,
                                     struct c_type whole, struct c_type index)
{
    if (!is_indexable(whole) || index.class != C_NUMBER ||
        is_garbage(evaluation, whole, node->children[1]))
        return refused;
    return is_integral(index) ? target_of(whole) : unknown;
}

static struct c_type check_pointer_operator(enum ufunc ufunc, struct c_type a, struct c_type b)
{
    struct c_type pointer = is_indexable(a) ? a : b, other = is_indexable(a) ? b : a;
    if (!is_indexable(other) && !is_integral(other))
        return refused;
    if (ufunc_is_comparison(ufunc))
        return number_type(DTYPE_INT32);
    if (is_indexable(other))
        return ufunc == UFUNC_SUBTRACT ? number_type(DTYPE_INT64) : refused;
    if (ufunc != UFUNC_ADD && (ufunc != UFUNC_SUBTRACT || !is_indexable(a)))
        return refused;
    return pointer.class == C_ARRAY ? (struct c_type){C_POINTER, DTYPE_NONE, pointer.type->target}
                                    : pointer;
}

static bool is_vector(struct c_type type)
{
    return type.class == C_ARRAY && type.type->is_vector;
}

static struct c_type check_operator(const struct evaluation *evaluation, enum ufunc ufunc,
                                    struct c_type a, struct c_type b)
{
    if (a.class == C_NUMBER && b.class == C_NUMBER)
        return number_type(arithmetic_dtype_in_c(ufunc, a.dtype, b.dtype));
    /* GDB compares the bytes of two structs, and of a tuple its address. */
    if (a.class >= C_STRUCT || b.class >= C_STRUCT)
        return a.class >= C_STRUCT && b.class >= C_STRUCT && ufunc <= UFUNC_NOT_EQUAL ? unknown
                                                                                      : refused;
    if ((is_tuple(evaluation, a) || is_tuple(evaluation, b)) && ufunc_is_comparison(ufunc))
        return refused;
    if (is_vector(a) || is_vector(b))
        return ufunc_is_comparison(ufunc) && ufunc > UFUNC_NOT_EQUAL ? refused : unknown;
    return check_pointer_operator(ufunc, a, b);
}

static struct c_type check_cast(struct evaluation *evaluation, const struct node *node)
{
    struct c_type pointer = {.class = C_POINTER};
    if (!evaluate_cast_type(evaluation, node, &pointer.type, &pointer.dtype))
        return refused;
    return node->is_to_pointer ? pointer : target_of(pointer);
}

static struct c_type check_address(struct c_type target)
{
    if (target.class == C_NUMBER)
        return (struct c_type){C_POINTER, .dtype = target.dtype};
    return target.class == C_STRUCT || target.class == C_ARRAY
               ? (struct c_type){C_POINTER, DTYPE_NONE, target.type}
               : unknown;
}

/* GDB's `?:` converts neither branch, so its type depends on the condition. */
static struct c_type check_branches(struct c_type a, struct c_type b)
{
    if (a.class == C_NUMBER && b.class == C_NUMBER)
        return number_type(dtype_promote_in_c(a.dtype, b.dtype));
    return a.class == b.class && a.type == b.type ? a : unknown;
}

/* `a ** 2` is a product with `*2` to GDB, which reads from address 2. */
static bool is_power(const struct node *node, struct c_type right)
{
    return node->ufunc == UFUNC_MULTIPLY && node->children[1]->kind == NODE_DEREFERENCE &&
           right.class == C_UNKNOWN;
}

static struct c_type check_known(struct evaluation *evaluation, const struct node *node,
                                 struct c_type first, struct c_type last)
{
    switch (node->kind) {
    case NODE_NUMBER:
        return number_type(node->number.dtype);
    case NODE_NAME:
        return check_name(evaluation, node->text);
    case NODE_TUPLE:
        return last;
    case NODE_ATTRIBUTE:
        return check_member(first, node->text);
    case NODE_SUBSCRIPT:
        return check_subscript(evaluation, node, first, last);
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_AUGMENT:
        return check_operator(evaluation, node->ufunc, first, last);
    case NODE_DEREFERENCE:
        return is_indexable(first) ? target_of(first) : is_integral(first) ? unknown : refused;
    case NODE_ADDRESS:
        return check_address(first);
    case NODE_CAST:
        return check_cast(evaluation, node);
    case NODE_AT:
        return last.class == C_NUMBER ? unknown : refused;
    case NODE_NOT:
    case NODE_AND:
    case NODE_OR:
        return number_type(DTYPE_INT32);
    case NODE_ASSIGN:
        return first.class > C_POINTER && last.class <= C_POINTER ? refused : first;
    default:
        return unknown;
    }
}

static struct c_type check(struct evaluation *evaluation, const struct node *node)
{
    struct c_type first = unknown, previous = unknown, last = unknown;
    bool has_unknown = false;
    for (size_t i = 0; i < node->count; i++) {
        previous = last;
        last = check(evaluation, node->children[i]);
        first = i ? first : last;
        if (last.class == C_REFUSED)
            return refused;
        has_unknown |= last.class == C_UNKNOWN;
    }
    /* A variable with no type, such as numba-dpex's item, has no parts in GDB. */
    bool takes_part = node->kind == NODE_ATTRIBUTE || node->kind == NODE_SUBSCRIPT;
    if ((takes_part && node->children[0]->kind == NODE_NAME && first.class == C_UNKNOWN) ||
        (node->kind == NODE_BINARY && is_power(node, last)) ||
        (node->kind == NODE_SUBSCRIPT && first.class >= C_STRUCT))
        return refused;
    if (node->kind == NODE_CONDITIONAL)
        return check_branches(previous, last);
    return has_unknown ? unknown : check_known(evaluation, node, first, last);
}

bool c_check(const struct node *tree, const struct frame *frame)
{
    SCOPED(arena) arena = {0};
    struct error ignored;
    struct evaluation evaluation = {frame, &arena, &ignored, true, true, .effort = INT32_MAX};
    return check(&evaluation, tree).class != C_REFUSED;
}
