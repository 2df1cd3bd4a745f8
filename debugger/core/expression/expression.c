#include "debugger/core/expression/expression.h"

#include "base/array.h"
#include "base/text.h"
#include "debugger/core/expression/arithmetic.h"
#include "debugger/core/expression/assign.h"
#include "debugger/core/expression/c-check.h"
#include "debugger/core/expression/condition.h"
#include "debugger/core/expression/evaluate.h"
#include "debugger/core/expression/names.h"

struct expression {
    struct arena arena;
    /* By grammar; NULL if the text is not of it. */
    const struct node *trees[2];
    ARRAY(const char *) variables;
    int64_t effort;
    struct condition condition;
};

static void collect_variables(struct expression *expression, const struct node *node)
{
    if (node->kind == NODE_NAME && !name_is_builtin(node->text))
        ARRAY_APPEND(&expression->arena, &expression->variables, node->text);
    bool skips_first = node->kind == NODE_CALL
                           ? node->children[0]->kind == NODE_NAME
                           : node->kind == NODE_ATTRIBUTE && name_is_of_item(node->text);
    for (size_t i = skips_first; i < node->count; i++)
        collect_variables(expression, node->kind == NODE_CHAIN && i ? node->children[i]->children[1]
                                                                    : node->children[i]);
}

static const struct node *any_tree(const struct expression *expression)
{
    return expression->trees[expression->trees[GRAMMAR_PYTHON] ? GRAMMAR_PYTHON : GRAMMAR_C];
}

static bool parse(struct expression *expression, const char *text, struct error *error)
{
    if (strlen(text) > EXPRESSION_LENGTH_LIMIT)
        return error_set(error, "SyntaxError: the expression is longer than %d bytes",
                         EXPRESSION_LENGTH_LIMIT);
    /* Python's comes last, so that the error is its own. */
    expression->trees[GRAMMAR_C] = syntax_parse(text, GRAMMAR_C, &expression->arena, error);
    expression->trees[GRAMMAR_PYTHON] =
        syntax_parse(text, GRAMMAR_PYTHON, &expression->arena, error);
    if (!any_tree(expression))
        return false;
    collect_variables(expression, any_tree(expression));
    expression->effort = EXPRESSION_EFFORT_LIMIT;
    return !expression->arena.failed || error_no_memory(error);
}

struct expression *expression_parse(const char *text, struct error *error)
{
    struct expression *expression = calloc(1, sizeof *expression);
    if (expression ? parse(expression, text, error) : error_no_memory(error))
        return expression;
    expression_destroy(expression);
    return NULL;
}

void expression_destroy(struct expression *expression)
{
    if (!expression)
        return;
    condition_deinit(&expression->condition);
    arena_deinit(&expression->arena);
    free(expression);
}

void expression_limit_effort(struct expression *expression, int64_t effort)
{
    expression->effort = effort;
}

void expression_prefer_python(struct expression *expression)
{
    if (expression->trees[GRAMMAR_PYTHON])
        expression->trees[GRAMMAR_C] = NULL;
}

bool expression_is_c(const struct expression *expression)
{
    return expression->trees[GRAMMAR_C];
}

bool expression_assigns(const struct expression *expression)
{
    return any_tree(expression)->kind == NODE_ASSIGN || any_tree(expression)->kind == NODE_AUGMENT;
}

const char *expression_variable(const struct expression *expression, size_t index)
{
    return index < expression->variables.count ? expression->variables.items[index] : NULL;
}

bool expression_has_c_meaning(struct expression *expression, const struct frame *frame)
{
    const struct node *python = expression->trees[GRAMMAR_PYTHON];
    /* Of `i, j = j, i`, C would make `j = j`. */
    bool unpacks = python && python->kind == NODE_ASSIGN && python->children[0]->kind == NODE_TUPLE;
    return expression_is_c(expression) && !unpacks &&
           (!python || c_check(expression->trees[GRAMMAR_C], frame));
}

static bool means_c(struct expression *expression, const struct frame *frame, enum meaning meaning)
{
    return meaning == MEANING_C_FIRST ? expression_has_c_meaning(expression, frame)
                                      : !expression->trees[GRAMMAR_PYTHON];
}

const struct object *expression_evaluate(struct expression *expression, const struct frame *frame,
                                         enum meaning meaning, struct arena *arena,
                                         struct error *error)
{
    struct evaluation evaluation = {frame, arena, error, means_c(expression, frame, meaning),
                                    .effort = expression->effort};
    return evaluate(&evaluation, expression->trees[evaluation.is_c ? GRAMMAR_C : GRAMMAR_PYTHON]);
}

bool expression_assign(struct expression *expression, const struct frame *frame,
                       struct debugger *debugger, struct error *error)
{
    SCOPED(arena) arena = {0};
    struct evaluation evaluation = {frame, &arena, error, .effort = expression->effort};
    if (!expression->trees[GRAMMAR_PYTHON])
        return error_set(error, LEFT_TO_GDB "this assignment");
    if (!expression_assigns(expression))
        return error_set(error, "SyntaxError: this is no assignment");
    return assign(&evaluation, expression->trees[GRAMMAR_PYTHON], debugger);
}

uint32_t expression_test(struct expression *expression, const struct execution *execution,
                         unsigned thread, uint32_t lanes, uint32_t *failed, struct error *error)
{
    *failed = 0;
    if (!lanes)
        return 0;
    struct lane first = {thread, (unsigned)__builtin_ctz(lanes)};
    const struct binding *binding = condition_find(&expression->condition, execution, first);
    struct frame frame;
    if (!binding && frame_find(execution, first, 0, &frame)) {
        bool is_c = expression_has_c_meaning(expression, &frame);
        binding = condition_bind(&expression->condition, &frame,
                                 expression->trees[is_c ? GRAMMAR_C : GRAMMAR_PYTHON], is_c);
    }
    if (binding)
        return condition_test_lanes(binding, execution, first.thread, lanes, expression->effort,
                                    failed, error);
    *failed = lanes;
    return error_set(error, "RuntimeError: the code here has no frame");
}

bool expression_error_is_unknown_name(const struct error *error)
{
    return text_starts_with(error->message, "NameError:");
}

bool expression_error_is_left_to_gdb(const struct error *error)
{
    return text_starts_with(error->message, LEFT_TO_GDB);
}
