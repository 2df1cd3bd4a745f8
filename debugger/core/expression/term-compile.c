/* Whatever is the same for all work items is found by a static evaluation, down to which bytes of a
 * variable an attribute means. Terms are made only for the rest. */
#include "debugger/core/expression/evaluate.h"
#include "debugger/core/expression/names.h"
#include "debugger/core/expression/operator.h"
#include "debugger/core/expression/stored.h"
#include "debugger/core/expression/term.h"

/* What a node comes to. With both it is unread data whose position counts from the term, or a
 * pointer whose address does. With neither it cannot be compiled. */
struct operand {
    const struct object *object;
    struct term *term;
};

static struct operand compile_operand(struct evaluation *evaluation, const struct node *node);
static struct term *compile_truth(struct evaluation *evaluation, const struct node *node);

static struct term *make(struct evaluation *evaluation, struct term term,
                         struct term *const *operands, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!operands[i])
            return NULL;
    term.operands = arena_copy(evaluation->arena, operands, count * sizeof *operands);
    term.count = count;
    return term.operands && evaluation_spend(evaluation, OBJECT_EFFORT)
               ? arena_copy(evaluation->arena, &term, sizeof term)
               : NULL;
}

static struct term *make_pair(struct evaluation *evaluation, struct term term, struct term *a,
                              struct term *b)
{
    return make(evaluation, term, (struct term *[]){a, b}, 2);
}

static struct term *make_constant(struct evaluation *evaluation, struct number number)
{
    bool fits = !dtype_is_complex(number.dtype) &&
                (number.dtype != DTYPE_PYTHON_INT || number_dtype(number) == DTYPE_INT64);
    return fits ? make(evaluation,
                       (struct term){TERM_CONSTANT, .dtype = number.dtype, .constant = number},
                       NULL, 0)
                : NULL;
}

static struct term operator_term(const struct evaluation *evaluation, enum ufunc ufunc)
{
    return (struct term){TERM_OPERATOR, .ufunc = ufunc, .apply = operator_arithmetic(evaluation),
                         .seen = {DTYPE_NONE, DTYPE_NONE}};
}

static struct term truth_term(const struct evaluation *evaluation, enum term_kind kind)
{
    return (struct term){kind, .dtype = evaluation->is_c ? DTYPE_INT32 : DTYPE_PYTHON_BOOL};
}

/* ---- Reading ---- */

static struct term *make_read(struct evaluation *evaluation, struct operand place, enum dtype dtype)
{
    const struct origin *origin = &place.object->origin;
    struct term read = {TERM_LOAD, .dtype = dtype, .offset = origin->position, .stored = dtype};
    if (dtype == DTYPE_NONE || dtype_is_complex(dtype))
        return NULL;
    if (origin->kind == ORIGIN_MEMORY)
        return make(evaluation, read, &place.term, 1);
    if (origin->kind != ORIGIN_VARIABLE ||
        model_is_unassigned_at(origin->variable, evaluation->frame->offset) ||
        !(read.location = model_location_at(origin->variable, evaluation->frame->offset)))
        return NULL;
    read.kind = TERM_VARIABLE, read.variable = origin->variable;
    if (read.location->stored_type)
        read.stored = dtype_of_type(read.location->stored_type);
    bool is_plain = !read.location->stored_type ||
                    (read.stored != DTYPE_NONE && !dtype_is_complex(read.stored) && !place.term &&
                     !read.offset && dtype_is_integral(read.stored) >= dtype_is_integral(dtype) &&
                     dtype_concrete(dtype) == dtype_of_type(origin->variable->type));
    return is_plain ? make(evaluation, read, &place.term, place.term != NULL) : NULL;
}

static struct term *as_number(struct evaluation *evaluation, struct operand operand)
{
    const struct object *object = operand.object;
    if (!object)
        return operand.term;
    if (object->kind == OBJECT_NUMBER)
        return make_constant(evaluation, object->number);
    if (object->kind == OBJECT_QUERY && object->query.dimension != QUERY_EACH)
        return make(evaluation,
                    (struct term){TERM_QUERY, .query = object->query,
                                  .dtype = evaluation->is_c ? DTYPE_INT64 : DTYPE_PYTHON_INT},
                    NULL, 0);
    return object->kind == OBJECT_STORED ? make_read(evaluation, operand, object->dtype) : NULL;
}

static struct term *compile_number(struct evaluation *evaluation, const struct node *node)
{
    return as_number(evaluation, compile_operand(evaluation, node));
}

static bool is_stored_as(struct operand operand, enum model_type_kind kind)
{
    const struct object *object = operand.object;
    return object && object->kind == OBJECT_STORED && object->type && object->type->kind == kind;
}

static struct operand as_pointer(struct evaluation *evaluation, struct operand operand)
{
    if (!operand.object)
        return (struct operand){0};
    if (!is_stored_as(operand, MODEL_TYPE_POINTER))
        return operand.object->kind == OBJECT_POINTER && operand.term ? operand
                                                                      : (struct operand){0};
    const struct model_type *type = operand.object->type, *target = model_strip_type(type->target);
    struct term *address =
        make_read(evaluation, operand, type->size == 4 ? DTYPE_UINT32 : DTYPE_UINT64);
    const struct object *pointer =
        object_new(evaluation, (struct object){OBJECT_POINTER, .dtype = dtype_of_type(target),
                                               .type = target, .address = 0});
    return address && pointer ? (struct operand){pointer, address} : (struct operand){0};
}

static struct operand operand_at(const struct object *object, struct term *base)
{
    return object && base ? (struct operand){object, base} : (struct operand){0};
}

static struct operand step_pointer(struct evaluation *evaluation, struct operand pointer,
                                   struct term *index)
{
    if (!pointer.object)
        return pointer;
    struct term step = {TERM_STEP, .size = pointer_step(pointer.object)};
    return operand_at(pointer.object, make_pair(evaluation, step, pointer.term, index));
}

static struct operand target_of(struct evaluation *evaluation, struct operand pointer)
{
    return operand_at(pointer.object ? pointer_target(evaluation, pointer.object, 0) : NULL,
                      pointer.term);
}

/* ---- Arrays ---- */

static struct term *read_item(struct evaluation *evaluation, const struct object *array,
                              const struct model_member *member, unsigned index)
{
    const struct object *tuple = stored_member(evaluation, array, member);
    const struct object *item = tuple ? stored_element(evaluation, tuple, index) : NULL;
    return item ? make_read(evaluation, (struct operand){item, NULL}, DTYPE_PYTHON_INT) : NULL;
}

/* The array that is indexed at the bottom of `a[i, j]` or `a[i][j]`, with the indices. */
struct indexed {
    const struct object *array;
    struct array_type type;
    enum dtype dtype;
    const struct node *indices[ARRAY_RANK_LIMIT];
    unsigned count;
};

static bool find_indexed(struct evaluation *evaluation, const struct node *node,
                         struct indexed *indexed)
{
    if (node->kind != NODE_SUBSCRIPT) {
        bool is_data = node->kind == NODE_ATTRIBUTE && strcmp(node->text, "data") == 0;
        indexed->array = evaluate_unread(evaluation, is_data ? node->children[0] : node);
        return indexed->array &&
               stored_is_ndarray(indexed->array, &indexed->type, &indexed->dtype) &&
               (!is_data || indexed->type.rank == 1);
    }
    const struct node *index = node->children[1];
    size_t count = index->kind == NODE_TUPLE ? index->count : 1;
    if (!count || !find_indexed(evaluation, node->children[0], indexed) ||
        indexed->count + count > indexed->type.rank)
        return false;
    for (size_t i = 0; i < count; i++)
        indexed->indices[indexed->count++] = index->kind == NODE_TUPLE ? index->children[i] : index;
    return true;
}

static struct operand compile_element(struct evaluation *evaluation, const struct indexed *indexed)
{
    const struct array_type *type = &indexed->type;
    struct term element = {TERM_ELEMENT, .size = type->item_size,
                           .is_strided = type->order == ARRAY_ORDER_STRIDED};
    struct operand data = {stored_member(evaluation, indexed->array, type->data), NULL};
    struct term *operands[1 + 3 * ARRAY_RANK_LIMIT] = {as_pointer(evaluation, data).term};
    size_t count = 1;
    for (unsigned i = 0; i < type->rank && operands[count - 1]; i++) {
        unsigned axis = type->order == ARRAY_ORDER_FORTRAN ? type->rank - 1 - i : i;
        operands[count++] = compile_number(evaluation, indexed->indices[axis]);
        operands[count++] = read_item(evaluation, indexed->array, type->shape, axis);
        if (element.is_strided)
            operands[count++] = read_item(evaluation, indexed->array, type->strides, axis);
    }
    const struct object *first = object_new(
        evaluation,
        (struct object){OBJECT_STORED, {.kind = ORIGIN_MEMORY}, .dtype = indexed->dtype});
    return operand_at(first, make(evaluation, element, operands, count));
}

static struct operand index_c_array(struct evaluation *evaluation, struct operand array,
                                    struct term *index)
{
    const struct model_type *type = array.object->type, *element = model_strip_type(type->target);
    if (!element || !type->count)
        return (struct operand){0};
    struct term step = {TERM_STEP, .size = element->size, .bound = type->count};
    struct term *base = array.term ? array.term : make_constant(evaluation, number_of_int(0));
    return operand_at(stored_element(evaluation, array.object, 0),
                      make_pair(evaluation, step, base, index));
}

static struct operand compile_subscript(struct evaluation *evaluation, const struct node *node)
{
    struct indexed indexed = {0};
    if (!evaluation->is_c && find_indexed(evaluation, node, &indexed))
        return indexed.count == indexed.type.rank ? compile_element(evaluation, &indexed)
                                                  : (struct operand){0};
    struct operand whole = compile_operand(evaluation, node->children[0]);
    struct term *index = whole.object ? compile_number(evaluation, node->children[1]) : NULL;
    if (is_stored_as(whole, MODEL_TYPE_ARRAY))
        return index_c_array(evaluation, whole, index);
    return target_of(evaluation, step_pointer(evaluation, as_pointer(evaluation, whole), index));
}

static struct term *compile_size(struct evaluation *evaluation, const struct object *array,
                                 const struct array_type *type)
{
    struct term *size = make_constant(evaluation, number_of_int(1));
    for (unsigned i = 0; i < type->rank; i++)
        size = make_pair(evaluation, operator_term(evaluation, UFUNC_MULTIPLY), size,
                         read_item(evaluation, array, type->shape, i));
    return size;
}

static struct operand compile_attribute(struct evaluation *evaluation, const struct node *node)
{
    struct operand whole = compile_operand(evaluation, node->children[0]);
    struct operand pointer = as_pointer(evaluation, whole);
    struct array_type type;
    whole = pointer.object ? target_of(evaluation, pointer) : whole;
    if (whole.object && !whole.term && !evaluation->is_c && strcmp(node->text, "size") == 0 &&
        stored_is_ndarray(whole.object, &type, &(enum dtype){0}))
        return (struct operand){NULL, compile_size(evaluation, whole.object, &type)};
    const struct object *part = name_find_attribute(evaluation, whole.object, node->text);
    return operand_at(part && part->kind == OBJECT_STORED ? part : NULL, whole.term);
}

/* ---- Operators ---- */

static struct term *compile_operator(struct evaluation *evaluation, enum ufunc ufunc,
                                     const struct node *left, const struct node *right)
{
    struct term *a = compile_number(evaluation, left);
    return a ? make_pair(evaluation, operator_term(evaluation, ufunc), a,
                         compile_number(evaluation, right))
             : NULL;
}

/* `(i, j) == (3, 4)`. */
static struct term *compile_equal_tuples(struct evaluation *evaluation, const struct node *a,
                                         const struct node *b)
{
    struct term **pairs =
        a->count == b->count ? arena_alloc(evaluation->arena, a->count, sizeof *pairs) : NULL;
    for (size_t i = 0; pairs && i < a->count; i++)
        if (!(pairs[i] = compile_operator(evaluation, UFUNC_EQUAL, a->children[i], b->children[i])))
            return NULL;
    return pairs ? make(evaluation, truth_term(evaluation, TERM_EVERY), pairs, a->count) : NULL;
}

static struct operand compile_binary(struct evaluation *evaluation, const struct node *node)
{
    const struct node *left = node->children[0], *right = node->children[1];
    if (!evaluation->is_c && node->ufunc == UFUNC_EQUAL && left->kind == NODE_TUPLE &&
        right->kind == NODE_TUPLE)
        return (struct operand){NULL, compile_equal_tuples(evaluation, left, right)};
    struct operand first = compile_operand(evaluation, left),
                   pointer = as_pointer(evaluation, first);
    if (pointer.object && node->ufunc == UFUNC_ADD)
        return step_pointer(evaluation, pointer, compile_number(evaluation, right));
    struct term *a = as_number(evaluation, first);
    return (struct operand){NULL, a ? make_pair(evaluation, operator_term(evaluation, node->ufunc),
                                                a, compile_number(evaluation, right))
                                    : NULL};
}

static struct term *compile_integer(struct evaluation *evaluation, const struct node *node)
{
    struct term *number = compile_number(evaluation, node);
    return make(evaluation, (struct term){.kind = TERM_INTEGER}, &number, 1);
}

/* `i in range(start, stop)`, without making the range. */
static struct term *compile_in_range(struct evaluation *evaluation, const struct node *item,
                                     const struct node *call)
{
    struct term *start = call->count == 3 ? compile_integer(evaluation, call->children[1])
                                          : make_constant(evaluation, number_of_int(0));
    struct term *number = start ? compile_integer(evaluation, item) : NULL;
    struct term *stop =
        number ? compile_integer(evaluation, call->children[call->count - 1]) : NULL;
    return make_pair(
        evaluation, truth_term(evaluation, TERM_EVERY),
        make_pair(evaluation, operator_term(evaluation, UFUNC_LESS_EQUAL), start, number),
        make_pair(evaluation, operator_term(evaluation, UFUNC_LESS),
                  stop ? compile_integer(evaluation, item) : NULL, stop));
}

static struct term *compile_in(struct evaluation *evaluation, const struct node *node)
{
    const struct node *item = node->children[0], *container = node->children[1];
    if (container->kind == NODE_CALL && container->children[0]->kind == NODE_NAME &&
        strcmp(container->children[0]->text, "range") == 0 &&
        (container->count == 2 || container->count == 3))
        return compile_in_range(evaluation, item, container);
    const struct object *known = evaluate(evaluation, container);
    if (!known || !object_is_sequence(known) || !known->count)
        return NULL;
    struct term **matches = arena_alloc(evaluation->arena, known->count, sizeof *matches);
    for (size_t i = 0; matches && i < known->count; i++)
        if (!(matches[i] = make_pair(evaluation, operator_term(evaluation, UFUNC_EQUAL),
                                     as_number(evaluation, (struct operand){known->items[i], NULL}),
                                     compile_number(evaluation, item))))
            return NULL;
    return matches ? make(evaluation, truth_term(evaluation, TERM_ANY), matches, known->count)
                   : NULL;
}

typedef struct term *child_compiler(struct evaluation *evaluation, const struct node *node);

/* Its operands are the node's children from `first` on. */
static struct term *compile_children(struct evaluation *evaluation, struct term term,
                                     const struct node *node, size_t first, child_compiler *compile)
{
    struct term **operands = arena_alloc(evaluation->arena, node->count, sizeof *operands);
    for (size_t i = first; operands && i < node->count; i++)
        if (!(operands[i] = compile(evaluation, node->children[i])))
            return NULL;
    return operands ? make(evaluation, term, operands + first, node->count - first) : NULL;
}

/* Where only its truth counts, it does not matter which operand `and` gives. */
static struct term *compile_truth(struct evaluation *evaluation, const struct node *node)
{
    if (node->kind != NODE_AND && node->kind != NODE_OR && node->kind != NODE_CHAIN)
        return compile_number(evaluation, node);
    return compile_children(evaluation,
                            truth_term(evaluation, node->kind == NODE_OR ? TERM_ANY : TERM_ALL),
                            node, 0, compile_truth);
}

static struct term *compile_choice(struct evaluation *evaluation, const struct node *condition,
                                   const struct node *then, const struct node *otherwise)
{
    struct term *operands[3] = {compile_truth(evaluation, condition)};
    operands[1] = operands[0] ? compile_number(evaluation, then) : NULL;
    operands[2] = operands[1] ? compile_number(evaluation, otherwise) : NULL;
    return make(evaluation, (struct term){.kind = TERM_CHOICE}, operands, 3);
}

static struct term *compile_call(struct evaluation *evaluation, const struct node *node)
{
    struct term call = {.kind = TERM_CALL};
    const struct node *callee = node->children[0];
    size_t count = node->count - 1;
    if (!evaluate_function(evaluation, callee, &call.function) || !call.function.of_numbers ||
        count > PARAMETER_LIMIT || !function_takes(&call.function, count))
        return NULL;
    bool is_abs = callee->kind == NODE_NAME && strcmp(callee->text, "abs") == 0;
    return compile_children(evaluation, is_abs ? operator_term(evaluation, UFUNC_ABSOLUTE) : call,
                            node, 1, compile_number);
}

static struct operand compile_cast(struct evaluation *evaluation, const struct node *node)
{
    struct object pointer = {OBJECT_POINTER, .address = 0};
    if (!evaluate_cast_type(evaluation, node, &pointer.type, &pointer.dtype))
        return (struct operand){0};
    if (node->is_to_pointer)
        return operand_at(
            object_new(evaluation, pointer),
            as_pointer(evaluation, compile_operand(evaluation, node->children[0])).term);
    if (pointer.dtype == DTYPE_NONE)
        return (struct operand){0};
    return (struct operand){NULL, compile_children(evaluation,
                                                   (struct term){TERM_CAST, .dtype = pointer.dtype},
                                                   node, 0, compile_number)};
}

static struct term *compile_computed(struct evaluation *evaluation, const struct node *node)
{
    const struct node *const *children = node->children;
    struct term *term;
    switch (node->kind) {
    case NODE_UNARY:
        return compile_children(evaluation, operator_term(evaluation, node->ufunc), node, 0,
                                compile_number);
    case NODE_NOT:
        return compile_children(evaluation, truth_term(evaluation, TERM_NOT), node, 0,
                                compile_truth);
    case NODE_IN:
        term = compile_in(evaluation, node);
        return node->is_negated ? make(evaluation, truth_term(evaluation, TERM_NOT), &term, 1)
                                : term;
    case NODE_AND:
        return node->gives_truth
                   ? compile_truth(evaluation, node)
                   : compile_choice(evaluation, children[0], children[1], children[0]);
    case NODE_OR:
        return node->gives_truth
                   ? compile_truth(evaluation, node)
                   : compile_choice(evaluation, children[0], children[0], children[1]);
    case NODE_CONDITIONAL:
        return compile_choice(evaluation, children[0], children[1], children[2]);
    case NODE_CALL:
        return compile_call(evaluation, node);
    default:
        return NULL;
    }
}

static struct operand compile_operand(struct evaluation *evaluation, const struct node *node)
{
    const struct object *known = evaluate_unread(evaluation, node);
    if (known || evaluation->effort < OBJECT_EFFORT)
        return (struct operand){known, NULL};
    switch (node->kind) {
    case NODE_ATTRIBUTE:
        return compile_attribute(evaluation, node);
    case NODE_SUBSCRIPT:
        return compile_subscript(evaluation, node);
    case NODE_DEREFERENCE:
        return target_of(evaluation,
                         as_pointer(evaluation, compile_operand(evaluation, node->children[0])));
    case NODE_BINARY:
        return compile_binary(evaluation, node);
    case NODE_CAST:
        return compile_cast(evaluation, node);
    default:
        return (struct operand){NULL, compile_computed(evaluation, node)};
    }
}

struct term *term_compile(struct evaluation *evaluation, const struct node *tree)
{
    return compile_truth(evaluation, tree);
}
