/* A parser by precedence climbing, with one table of operators for both grammars. Each function
 * gives NULL after an error, and a node with a NULL child is NULL too. */
#include "debugger/core/expression/syntax.h"

#include "base/array.h"
#include "debugger/core/expression/expression.h"
#include "debugger/core/expression/token.h"

struct parser {
    enum grammar grammar;
    const struct token *next;
    unsigned depth;
    struct arena *arena;
    struct error *error;
    bool has_failed;
};

ARRAY_STRUCT(nodes, const struct node *);

/* Higher binds first. */
enum level {
    LEVEL_NEVER,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_C_EQUALITY,
    LEVEL_C_ORDER,
    LEVEL_SHIFT,
    LEVEL_C_AT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY,
    LEVEL_POWER,
};

static const struct infix {
    const char *text;
    /* By grammar. */
    enum level levels[2];
    enum node_kind kind;
    enum ufunc ufunc;
} infixes[] = {
    {"or", {LEVEL_OR, LEVEL_NEVER}, NODE_OR, 0},
    {"||", {LEVEL_OR, LEVEL_OR}, NODE_OR, 0},
    {"and", {LEVEL_AND, LEVEL_NEVER}, NODE_AND, 0},
    {"&&", {LEVEL_AND, LEVEL_AND}, NODE_AND, 0},
    {"in", {LEVEL_COMPARISON, LEVEL_NEVER}, NODE_IN, 0},
    {"not", {LEVEL_COMPARISON, LEVEL_NEVER}, NODE_IN, 0},
    {"is", {LEVEL_COMPARISON, LEVEL_NEVER}, NODE_IS, 0},
    {"==", {LEVEL_COMPARISON, LEVEL_C_EQUALITY}, NODE_BINARY, UFUNC_EQUAL},
    {"!=", {LEVEL_COMPARISON, LEVEL_C_EQUALITY}, NODE_BINARY, UFUNC_NOT_EQUAL},
    {"<", {LEVEL_COMPARISON, LEVEL_C_ORDER}, NODE_BINARY, UFUNC_LESS},
    {"<=", {LEVEL_COMPARISON, LEVEL_C_ORDER}, NODE_BINARY, UFUNC_LESS_EQUAL},
    {">", {LEVEL_COMPARISON, LEVEL_C_ORDER}, NODE_BINARY, UFUNC_GREATER},
    {">=", {LEVEL_COMPARISON, LEVEL_C_ORDER}, NODE_BINARY, UFUNC_GREATER_EQUAL},
    {"|", {LEVEL_BIT_OR, LEVEL_BIT_OR}, NODE_BINARY, UFUNC_OR},
    {"^", {LEVEL_BIT_XOR, LEVEL_BIT_XOR}, NODE_BINARY, UFUNC_XOR},
    {"&", {LEVEL_BIT_AND, LEVEL_BIT_AND}, NODE_BINARY, UFUNC_AND},
    {"<<", {LEVEL_SHIFT, LEVEL_SHIFT}, NODE_BINARY, UFUNC_LEFT_SHIFT},
    {">>", {LEVEL_SHIFT, LEVEL_SHIFT}, NODE_BINARY, UFUNC_RIGHT_SHIFT},
    {"+", {LEVEL_SUM, LEVEL_SUM}, NODE_BINARY, UFUNC_ADD},
    {"-", {LEVEL_SUM, LEVEL_SUM}, NODE_BINARY, UFUNC_SUBTRACT},
    {"*", {LEVEL_PRODUCT, LEVEL_PRODUCT}, NODE_BINARY, UFUNC_MULTIPLY},
    {"/", {LEVEL_PRODUCT, LEVEL_PRODUCT}, NODE_BINARY, UFUNC_DIVIDE},
    {"%", {LEVEL_PRODUCT, LEVEL_PRODUCT}, NODE_BINARY, UFUNC_REMAINDER},
    {"//", {LEVEL_PRODUCT, LEVEL_NEVER}, NODE_BINARY, UFUNC_FLOOR_DIVIDE},
    {"@", {LEVEL_PRODUCT, LEVEL_C_AT}, NODE_AT, 0},
    {"**", {LEVEL_POWER, LEVEL_NEVER}, NODE_BINARY, UFUNC_POWER},
};

static bool token_is(const struct token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

/* `words` has a space before and after each. */
static bool token_is_among(const struct token *token, const char *words)
{
    size_t length = strlen(token->text);
    for (const char *found = words; length && (found = strstr(found + 1, token->text));)
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

static bool take(struct parser *parser, const char *text)
{
    bool is_next = token_is(parser->next, text);
    parser->next += is_next;
    return is_next;
}

static bool take_in_python(struct parser *parser, const char *text)
{
    return parser->grammar == GRAMMAR_PYTHON && take(parser, text);
}

/* Only the first error is kept. */
#define FAIL(parser, ...)                                                                          \
    ((parser)->has_failed ? (void)0 : error_format((parser)->error, __VA_ARGS__),                  \
     (parser)->has_failed = true, NULL)

static const struct node *fail_here(struct parser *parser)
{
    if (parser->next->kind == TOKEN_END)
        return FAIL(parser, "SyntaxError: unexpected end of the expression");
    if (token_is(parser->next, "for"))
        return FAIL(parser,
                    "SyntaxError: there are no comprehensions here; use slices, as in a[:4] * 2");
    return FAIL(parser, "SyntaxError: invalid syntax at column %zu, near '%.40s'",
                parser->next->column, parser->next->text);
}

static const struct node *fail_too_deep(struct parser *parser)
{
    return FAIL(parser, "SyntaxError: the expression is nested more than %d deep",
                EXPRESSION_DEPTH_LIMIT);
}

static const struct node *close_with(struct parser *parser, const char *bracket,
                                     const struct node *node)
{
    if (node && parser->next->kind == TOKEN_END)
        return FAIL(parser, "SyntaxError: '%c' was never closed", *bracket == ')' ? '(' : '[');
    return node && take(parser, bracket) ? node : fail_here(parser);
}

static const struct node *make(struct parser *parser, struct node node,
                               const struct node *const *children, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!children[i])
            return NULL;
        node.height = children[i]->height >= node.height ? children[i]->height + 1 : node.height;
    }
    if (node.height > EXPRESSION_DEPTH_LIMIT)
        return fail_too_deep(parser);
    node.children = arena_copy(parser->arena, children, count * sizeof *children);
    node.count = count;
    const struct node *copy = arena_copy(parser->arena, &node, sizeof node);
    return parser->arena->failed ? FAIL(parser, "out of memory") : copy;
}

static const struct node *make_leaf(struct parser *parser, struct node node)
{
    return make(parser, node, NULL, 0);
}

static const struct node *make_unary(struct parser *parser, struct node node,
                                     const struct node *operand)
{
    return make(parser, node, &operand, 1);
}

static const struct node *make_binary(struct parser *parser, struct node node,
                                      const struct node *left, const struct node *right)
{
    return make(parser, node, (const struct node *[]){left, right}, 2);
}

static const struct node *make_foreign(struct parser *parser, const char *what)
{
    return make_leaf(parser, (struct node){NODE_FOREIGN, .text = what});
}

static bool append(struct parser *parser, struct nodes *nodes, const struct node *node)
{
    return node && (ARRAY_APPEND(parser->arena, nodes, node) || FAIL(parser, "out of memory"));
}

static const struct node *parse_conditional(struct parser *parser);
static const struct node *parse_operators(struct parser *parser, enum level lowest);

typedef const struct node *item_parser(struct parser *parser);

static bool is_at_end_of_items(const struct parser *parser)
{
    return parser->grammar == GRAMMAR_PYTHON &&
           (parser->next->kind == TOKEN_END || token_is_among(parser->next, " ) ] = "));
}

/* Appends items that commas keep apart. Python allows none at all, and a comma after the last. */
static bool parse_items(struct parser *parser, item_parser *parse_item, struct nodes *items)
{
    while (!is_at_end_of_items(parser)) {
        if (!append(parser, items, parse_item(parser)))
            return false;
        if (!take(parser, ","))
            break;
    }
    return true;
}

/* One item, or with a comma a tuple of them. */
static const struct node *parse_tuple(struct parser *parser, item_parser *parse_item)
{
    const struct node *first = parse_item(parser);
    struct nodes items = {0};
    if (!first || !take(parser, ","))
        return first;
    if (!append(parser, &items, first) || !parse_items(parser, parse_item, &items))
        return NULL;
    return make(parser, (struct node){.kind = NODE_TUPLE}, items.items, items.count);
}

static const struct node *parse_slice_part(struct parser *parser, bool is_there)
{
    if (is_there && !token_is_among(parser->next, " : , ] "))
        return parse_conditional(parser);
    return make_leaf(parser, (struct node){.kind = NODE_NONE});
}

static const struct node *parse_index(struct parser *parser)
{
    bool is_python = parser->grammar == GRAMMAR_PYTHON;
    const struct node *parts[3] = {is_python && token_is(parser->next, ":")
                                       ? parse_slice_part(parser, false)
                                       : parse_conditional(parser)};
    if (!parts[0] || !take_in_python(parser, ":"))
        return parts[0];
    parts[1] = parse_slice_part(parser, true);
    parts[2] = parse_slice_part(parser, parts[1] && take(parser, ":"));
    return make(parser, (struct node){.kind = NODE_SLICE}, parts, 3);
}

static const struct node *parse_argument(struct parser *parser)
{
    const struct token *name = parser->next;
    if (name->kind != TOKEN_NAME || !token_is(name + 1, "="))
        return parse_conditional(parser);
    parser->next += 2;
    return make_unary(parser, (struct node){NODE_KEYWORD, .text = name->text},
                      parse_conditional(parser));
}

static const struct node *parse_call(struct parser *parser, const struct node *function)
{
    struct nodes parts = {0};
    if (!append(parser, &parts, function) || !parse_items(parser, parse_argument, &parts))
        return NULL;
    for (size_t i = 2; i < parts.count; i++)
        if (parts.items[i - 1]->kind == NODE_KEYWORD && parts.items[i]->kind != NODE_KEYWORD)
            return FAIL(parser, "SyntaxError: positional argument follows keyword argument");
    return close_with(parser, ")",
                      make(parser, (struct node){.kind = NODE_CALL}, parts.items, parts.count));
}

#define C_TYPE_WORDS " void char short int long float double signed unsigned const volatile "

/* `in`, `is`, `and` and `or` are keywords only between operands, since OpenCL C may have variables
 * of those names; and in Python's grammar `float` may be one. */
static const struct node *parse_name(struct parser *parser)
{
    const struct token *name = parser->next;
    if (token_is_among(name, " if else for sizeof struct union enum ") ||
        (parser->grammar == GRAMMAR_C && token_is_among(name, C_TYPE_WORDS "typeof restrict ")))
        return fail_here(parser);
    if (take_in_python(parser, "None"))
        return make_leaf(parser, (struct node){.kind = NODE_NONE});
    if (take_in_python(parser, "True") || take_in_python(parser, "False"))
        return make_leaf(
            parser, (struct node){NODE_NUMBER, .number = number_of_bool(token_is(name, "True"))});
    parser->next++;
    return make_leaf(parser, (struct node){NODE_NAME, .text = name->text});
}

static const struct node *parse_literal(struct parser *parser)
{
    const struct token *token = parser->next++;
    if (token->kind == TOKEN_NUMBER)
        return make_leaf(parser, (struct node){NODE_NUMBER, .number = token->number});
    if (token->kind == TOKEN_FOREIGN)
        return make_foreign(parser, "this literal");
    if (strchr(token->text, '\\'))
        return FAIL(parser, "SyntaxError: a string cannot have escapes here");
    const char *contents = arena_strndup(parser->arena, token->text + 1, strlen(token->text) - 2);
    return make_leaf(parser, (struct node){NODE_STRING, .text = contents});
}

static const struct node *parse_atom(struct parser *parser)
{
    struct nodes items = {0};
    if (parser->next->kind == TOKEN_NAME)
        return parse_name(parser);
    if (parser->next->kind != TOKEN_PUNCTUATION && parser->next->kind != TOKEN_END)
        return parse_literal(parser);
    if (take(parser, "("))
        return take_in_python(parser, ")")
                   ? make_leaf(parser, (struct node){.kind = NODE_TUPLE})
                   : close_with(parser, ")", parse_tuple(parser, parse_conditional));
    if (take(parser, "..."))
        return make_leaf(parser, (struct node){.kind = NODE_ELLIPSIS});
    if (!take_in_python(parser, "[") || !parse_items(parser, parse_conditional, &items))
        return fail_here(parser);
    return close_with(parser, "]",
                      make(parser, (struct node){.kind = NODE_LIST}, items.items, items.count));
}

static const struct node *parse_attribute(struct parser *parser, const struct node *object)
{
    if (parser->next->kind != TOKEN_NAME)
        return fail_here(parser);
    return make_unary(parser, (struct node){NODE_ATTRIBUTE, .text = parser->next++->text}, object);
}

static const struct node *parse_postfix(struct parser *parser)
{
    const struct node *node = parse_atom(parser);
    while (node) {
        /* As in GDB, either of these reaches a member, through a pointer or not. */
        if (take(parser, ".") || take(parser, "->"))
            node = parse_attribute(parser, node);
        else if (take(parser, "["))
            node = make_binary(parser, (struct node){.kind = NODE_SUBSCRIPT}, node,
                               close_with(parser, "]", parse_tuple(parser, parse_index)));
        else if (take_in_python(parser, "("))
            node = parse_call(parser, node);
        else if (take(parser, "++") || take(parser, "--"))
            node = make_foreign(parser, "++ and --");
        else
            break;
    }
    return node;
}

/* Of the type that C's keywords from `word` to `end` spell; DTYPE_NONE for void and long double. */
static enum dtype dtype_of_words(const struct token *word, const struct token *end)
{
    unsigned size = 4;
    bool is_signed = true, is_float = false;
    for (; word < end; word++) {
        if (token_is(word, "void") || (token_is(word, "double") && size == 8))
            return DTYPE_NONE;
        is_signed &= !token_is(word, "unsigned");
        is_float |= token_is_among(word, " float double ");
        size = token_is(word, "char")                  ? 1
               : token_is(word, "short")               ? 2
               : token_is_among(word, " long double ") ? 8
                                                       : size;
    }
    return dtype_find(is_float ? KIND_FLOAT : KIND_INTEGER, size, is_signed);
}

static bool begins_operand(const struct token *token, bool may_be_operator)
{
    if (token->kind == TOKEN_PUNCTUATION)
        return token_is_among(token, may_be_operator ? " ( ! ~ + - * & ++ -- " : " ( ! ~ ");
    return token->kind != TOKEN_END && !token_is_among(token, " if else for and or not is in ");
}

/* Takes `(TYPE)` if an operand follows. Which names are types is not known here, so `(name) - 1` is
 * a subtraction. */
static bool take_cast(struct parser *parser, struct node *cast)
{
    if (!token_is(parser->next, "("))
        return false;
    const struct token *first = parser->next + 1, *end = first;
    while (token_is_among(end, C_TYPE_WORDS))
        end++;
    bool has_keywords = end > first;
    end += !has_keywords && token_is_among(end, " struct union enum ");
    if (!has_keywords && (end->kind != TOKEN_NAME || token_is_among(end++, " not True False ")))
        return false;
    *cast = (struct node){NODE_CAST, .text = end[-1].text, .is_to_pointer = token_is(end, "*"),
                          .dtype = has_keywords ? dtype_of_words(first, end) : DTYPE_NONE};
    end += cast->is_to_pointer;
    if (!token_is(end, ")") || !begins_operand(end + 1, has_keywords || cast->is_to_pointer))
        return false;
    if (has_keywords && cast->dtype == DTYPE_NONE &&
        !(cast->is_to_pointer && token_is(first, "void")))
        *cast = (struct node){NODE_FOREIGN, .text = "a cast to this type"};
    parser->next = end + 1;
    return true;
}

static const struct node *parse_prefix(struct parser *parser, enum level lowest)
{
    static const struct {
        const char *text;
        struct node node;
    } prefixes[] = {{"-", {NODE_UNARY, .ufunc = UFUNC_NEGATIVE}},
                    {"+", {NODE_UNARY, .ufunc = UFUNC_POSITIVE}},
                    {"~", {NODE_UNARY, .ufunc = UFUNC_INVERT}},
                    {"!", {.kind = NODE_NOT}},
                    {"*", {.kind = NODE_DEREFERENCE}},
                    {"&", {.kind = NODE_ADDRESS}},
                    {"++", {NODE_FOREIGN, .text = "++ and --"}},
                    {"--", {NODE_FOREIGN, .text = "++ and --"}}};
    struct node cast;
    if (parser->grammar == GRAMMAR_PYTHON && token_is(parser->next, "not") && lowest > LEVEL_NOT)
        return fail_here(parser);
    if (take_in_python(parser, "not"))
        return make_unary(parser, (struct node){.kind = NODE_NOT},
                          parse_operators(parser, LEVEL_NOT));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (take(parser, prefixes[i].text))
            return make_unary(parser, prefixes[i].node, parse_operators(parser, LEVEL_UNARY));
    if (take_cast(parser, &cast))
        return make_unary(parser, cast, parse_operators(parser, LEVEL_UNARY));
    return parse_postfix(parser);
}

static const struct infix *next_infix(const struct parser *parser, enum level lowest)
{
    for (const struct infix *infix = infixes; infix < infixes + COUNT_OF(infixes); infix++)
        if (token_is(parser->next, infix->text))
            return infix->levels[parser->grammar] >= lowest ? infix : NULL;
    return NULL;
}

static const struct node *parse_infix(struct parser *parser, const struct infix *infix,
                                      const struct node *left)
{
    struct node node = {infix->kind, infix->ufunc,
                        .gives_truth = parser->next->kind == TOKEN_PUNCTUATION};
    node.is_negated = token_is(parser->next++, "not");
    if (node.is_negated && !take(parser, "in"))
        return fail_here(parser);
    node.is_negated |= node.kind == NODE_IS && take(parser, "not");
    enum level level = infix->levels[parser->grammar];
    /* A power groups to the right, and its exponent may have a sign. */
    return make_binary(parser, node, left,
                       parse_operators(parser, level == LEVEL_POWER ? LEVEL_UNARY : level + 1));
}

static const struct node *parse_chain(struct parser *parser, const struct node *left)
{
    struct nodes links = {0};
    for (const struct infix *infix; (infix = next_infix(parser, LEVEL_COMPARISON));) {
        const struct node *link = parse_infix(parser, infix, left);
        if (!append(parser, &links, link))
            return NULL;
        left = link->children[1];
    }
    return links.count == 1
               ? links.items[0]
               : make(parser, (struct node){.kind = NODE_CHAIN}, links.items, links.count);
}

static const struct node *parse_operators(struct parser *parser, enum level lowest)
{
    if (parser->depth > EXPRESSION_DEPTH_LIMIT)
        return fail_too_deep(parser);
    parser->depth++;
    const struct node *node = parse_prefix(parser, lowest);
    for (const struct infix *infix; node && (infix = next_infix(parser, lowest));)
        node = infix->levels[parser->grammar] == LEVEL_COMPARISON
                   ? parse_chain(parser, node)
                   : parse_infix(parser, infix, node);
    parser->depth--;
    return node;
}

static const struct node *parse_conditional(struct parser *parser)
{
    const struct node *first = parse_operators(parser, LEVEL_OR);
    bool is_pythons = first && take_in_python(parser, "if");
    if (!first || (!is_pythons && !take(parser, "?")))
        return first;
    parser->depth++;
    const struct node *second =
        is_pythons ? parse_operators(parser, LEVEL_OR) : parse_conditional(parser);
    const struct node *third = second && take(parser, is_pythons ? "else" : ":")
                                   ? parse_conditional(parser)
                                   : fail_here(parser);
    parser->depth--;
    const struct node *parts[] = {is_pythons ? second : first, is_pythons ? first : second, third};
    return make(parser, (struct node){.kind = NODE_CONDITIONAL}, parts, 3);
}

static bool take_assignment(struct parser *parser, struct node *node)
{
    const char *text = parser->next->text;
    *node = (struct node){.kind = NODE_ASSIGN};
    for (const struct infix *infix = infixes; infix < infixes + COUNT_OF(infixes); infix++) {
        size_t length = strlen(infix->text);
        if (infix->kind == NODE_BINARY && !ufunc_is_comparison(infix->ufunc) &&
            strncmp(text, infix->text, length) == 0 && strcmp(text + length, "=") == 0)
            *node = (struct node){NODE_AUGMENT, .ufunc = infix->ufunc};
    }
    return take(parser, node->kind == NODE_AUGMENT ? text : "=");
}

const struct node *syntax_parse(const char *text, enum grammar grammar, struct arena *arena,
                                struct error *error)
{
    struct parser parser = {grammar, tokens_of(text, grammar, arena, error), .arena = arena,
                            .error = error};
    const struct node *node = parser.next ? parse_tuple(&parser, parse_conditional) : NULL;
    struct node assignment;
    if (node && take_assignment(&parser, &assignment))
        node = make_binary(&parser, assignment, node, parse_tuple(&parser, parse_conditional));
    return node && parser.next->kind != TOKEN_END ? fail_here(&parser) : node;
}
