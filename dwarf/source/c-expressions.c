#include "dwarf/source/c-expressions.h"

#include <ctype.h>
#include <search.h>

#define ASSIGNING "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="

static struct c_context *context_of(const struct reader *reader)
{
    return reader->context;
}

static int compare_names(const void *left, const void *right)
{
    const struct token *a = ((const struct c_name *)left)->token;
    const struct token *b = ((const struct c_name *)right)->token;
    return a->length != b->length ? COMPARE(a->length, b->length)
                                  : memcmp(a->text, b->text, a->length);
}

/* The local variable that a token names; may be null. */
static const struct c_name *find_name(const struct reader *reader, const struct token *token)
{
    struct c_name **found =
        token->kind == TOKEN_NAME && !TOKEN_IS_ANY(token - 1, ".", "->")
            ? tfind(&(struct c_name){.token = token}, &context_of(reader)->visible, compare_names)
            : NULL;
    return found ? *found : NULL;
}

bool c_is_variable(const struct reader *reader, const struct token *token)
{
    return find_name(reader, token);
}

static void declare(struct reader *reader, const struct token *token, uint32_t rank)
{
    struct c_context *context = context_of(reader);
    struct c_name *name =
        arena_copy(reader->arena, &(struct c_name){token, rank, NULL}, sizeof *name);
    struct c_name **slot = name && ARRAY_APPEND(reader->arena, &context->names, name)
                               ? tsearch(name, &context->visible, compare_names)
                               : NULL;
    reader->arena->failed |= !slot;
    if (slot && *slot != name) {
        name->hidden = *slot;
        *slot = name;
    }
}

void c_close_scope(struct reader *reader, size_t count)
{
    struct c_context *context = context_of(reader);
    while (context->names.count > count) {
        struct c_name *name = context->names.items[--context->names.count];
        struct c_name **slot = tfind(name, &context->visible, compare_names);
        if (slot && name->hidden)
            *slot = name->hidden;
        else
            tdelete(name, &context->visible, compare_names);
    }
}

static void assign(struct reader *reader, const struct token *token, uint32_t line,
                   struct source_assignment assignment)
{
    const struct c_name *name = find_name(reader, token);
    if (!name)
        return;
    assignment.name = token_copy(token, reader->arena);
    assignment.declared_line = name->token->line;
    reader_assign(reader, line, assignment);
}

void c_assign_all(struct reader *reader, struct phrase phrase)
{
    for (const struct token *token = phrase.begin; token < phrase.end; token++) {
        enum assignment_kind kind = token_is(token - 1, "&") ? ASSIGN_ESCAPE : ASSIGN_UNKNOWN;
        assign(reader, token, token->line,
               (struct source_assignment){.is_indirect = token_is(token + 1, "["),
                                          .value.kind = kind});
    }
}

/* Assigns the variable, if any, of which `target` is the whole or a part. */
static void assign_target(struct reader *reader, struct phrase target, uint32_t line,
                          struct source_value value)
{
    struct source_assignment assignment = {.value = value};
    bool is_through_pointer = false;
    for (;;) {
        target = phrase_strip(target);
        if (target.begin >= target.end)
            return;
        const struct token *next = token_after(target.begin);
        if (token_is(target.begin, "*")) {
            is_through_pointer = true;
            target.begin++;
        } else if (target.begin->partner && TOKEN_IS_ANY(next, ".", "[", "->")) {
            assignment.is_partial = true;
            is_through_pointer |= !token_is(next, ".");
            target.end = next;
        } else {
            break;
        }
    }
    const struct token *next = target.begin + 1;
    assignment.is_partial |= is_through_pointer || next < target.end;
    assignment.is_indirect = next < target.end ? !token_is(next, ".") : is_through_pointer;
    if (assignment.is_partial && value.kind != ASSIGN_ESCAPE)
        assignment.value = (struct source_value){.line = value.line, .column = value.column};
    assign(reader, target.begin, line, assignment);
}

/* Whether a binary operator may follow the token. After a cast, a unary one is taken for binary. */
static bool ends_operand(const struct token *token)
{
    return token->kind != TOKEN_OPERATOR || TOKEN_IS_ANY(token, ")", "]", "++", "--");
}

static int precedence_of(const struct token *token)
{
    static const char *const levels[][5] = {{"||"},
                                            {"&&"},
                                            {"|"},
                                            {"^"},
                                            {"&"},
                                            {"==", "!="},
                                            {"<", ">", "<=", ">="},
                                            {"<<", ">>"},
                                            {"+", "-"},
                                            {"*", "/", "%"}};
    for (size_t i = 0; token->kind == TOKEN_OPERATOR && i < COUNT_OF(levels); i++)
        if (token_is_among(token, levels[i]))
            return (int)i + 1;
    return 0;
}

/* The token at which Clang locates an expression's result: its last operator to be evaluated if
 * that is a binary one, and otherwise its first token. Null for `?:`, whose place InstCombine also
 * gives to the operations that it folds into the choice. */
static const struct token *root_of(struct phrase phrase)
{
    const struct token *root = FIND(phrase, ASSIGNING, "?");
    if (root < phrase.end)
        return token_is(root, "?") ? NULL : root;
    root = phrase.begin;
    int loosest = INT32_MAX;
    FOR_EACH_TOKEN (token, phrase) {
        int precedence = token > phrase.begin && ends_operand(token - 1) ? precedence_of(token) : 0;
        if (precedence && precedence <= loosest) {
            loosest = precedence;
            root = token;
        }
    }
    return root;
}

static struct source_value value_of(struct reader *reader, struct phrase phrase)
{
    phrase = phrase_strip(phrase);
    struct source_value value = find_name(reader, phrase.begin) ? phrase_sum(phrase, reader->arena)
                                                                : phrase_constant(phrase, "fF");
    /* Without `double`, a real number has single precision whatever its suffix. */
    if (value.kind == ASSIGN_REAL &&
        !(value.real > -1e38 && value.real < 1e38 && (float)value.real == value.real))
        value.kind = ASSIGN_COMPUTED;
    const struct token *root = root_of(phrase);
    value.line = root ? root->line : 0;
    value.column = root ? root->column : 0;
    value.is_arithmetic = phrase_is_arithmetic(phrase);
    value.last_number = phrase_last_number(phrase);
    return value;
}

/* The operand of a prefix operator: more prefixes, a primary expression and its selectors. */
static struct phrase operand_at(const struct token *token, const struct token *end)
{
    struct phrase operand = {token, token};
    while (operand.end < end && token_is(operand.end, "*"))
        operand.end++;
    operand.end = operand.end < end ? token_after(operand.end) : end;
    while (operand.end < end && TOKEN_IS_ANY(operand.end, "[", ".", "->"))
        operand.end = operand.end->partner ? token_after(operand.end) : operand.end + 2;
    return PHRASE(token, operand.end < end ? operand.end : end);
}

/* Whether a call may be the use of a macro from a header or a build option. Without headers, only a
 * name in capitals is taken for one. */
static bool may_be_macro(const struct reader *reader, const struct token *name)
{
    bool has_lower_case = false;
    for (uint32_t i = 0; i < name->length; i++)
        has_lower_case |= islower((unsigned char)name->text[i]) != 0;
    if (has_lower_case && !context_of(reader)->has_hidden_macros)
        return false;
    FOR_EACH (function, &context_of(reader)->source->functions)
        if (token_is(name, (*function)->name))
            return false;
    /* A lower-case name whose result is used is most likely a built-in function's. */
    return !has_lower_case || (TOKEN_IS_ANY(name - 1, ";", "{", "}", ")", ":", "else") &&
                               token_is(token_after(name + 1), ";"));
}

static void read_call(struct reader *reader, const struct token *name)
{
    if (may_be_macro(reader, name))
        c_assign_all(reader, token_inside(name + 1));
    reader_call(reader, name, false);
}

/* An array with fewer subscripts than dimensions stands for its address. */
static void read_name(struct reader *reader, const struct token *token)
{
    const struct c_name *name = find_name(reader, token);
    uint32_t subscripts = 0;
    for (const struct token *next = token + 1; name && token_is(next, "[");
         next = token_after(next))
        subscripts++;
    if (name && subscripts < name->rank)
        assign(reader, token, token->line, (struct source_assignment){.value.kind = ASSIGN_ESCAPE});
}

/* Whether the brackets before `&` are a cast to a pointer or an integer, and not an operand. */
static bool follows_cast(const struct reader *reader, const struct token *token)
{
    return token_is(token - 1, ")") &&
           (token_is(token - 2, "*") ||
            (token[-2].kind == TOKEN_NAME && token_is(token - 3, "(") &&
             !find_name(reader, token - 2) && token[-4].kind != TOKEN_NAME));
}

static void read_operands(struct reader *reader, struct phrase phrase)
{
    const struct token *operand = phrase.begin; /* where the last one began */
    FOR_EACH_TOKEN (token, phrase) {
        bool is_prefix = token == phrase.begin || !ends_operand(token - 1);
        struct source_value stepped = {.line = token->line, .column = token->column};
        reader_visit(reader, token->line);
        if (TOKEN_IS_ANY(token, "++", "--")) {
            /* `(int)++n` looks like `(n)++`, so both sides are tried. */
            if (!is_prefix)
                assign_target(reader, PHRASE(operand, token), token->line, stepped);
            if (token + 1 < phrase.end && (is_prefix || token[1].kind == TOKEN_NAME))
                assign_target(reader, operand_at(token + 1, phrase.end), token->line, stepped);
        } else if (token_is(token, "&") && (is_prefix || follows_cast(reader, token))) {
            assign_target(reader, operand_at(token + 1, phrase.end), token->line,
                          (struct source_value){.kind = ASSIGN_ESCAPE});
        } else if (token_is(token, "{") && HAS(token_inside(token), ";")) {
            c_assign_all(reader, token_inside(token));
        } else if (token == phrase.begin || !token_is(token - 1, "sizeof")) {
            read_name(reader, token);
            c_expression(reader, token_inside(token));
        }
        if (token_is(token, "(") && token > phrase.begin && token[-1].kind == TOKEN_NAME)
            read_call(reader, token - 1);
        if (token_is(token, "(") ||
            (token->kind == TOKEN_NAME && !TOKEN_IS_ANY(token - 1, ".", "->")))
            operand = token;
    }
}

/* The `:` that belongs to a `?`. */
static const struct token *find_colon(struct phrase phrase)
{
    uint32_t open = 0;
    FOR_EACH_TOKEN (token, phrase) {
        open += token_is(token, "?");
        if (token_is(token, ":") && --open == 0)
            return token;
    }
    return phrase.end;
}

/* Returns where it ends: at a comma, or with the phrase. */
static const struct token *read_single(struct reader *reader, struct phrase phrase)
{
    const struct token *sign = FIND(phrase, ",", "?", ASSIGNING);
    struct phrase left = {phrase.begin, sign};
    if (sign == phrase.end || token_is(sign, ",")) {
        if (!reader_short_circuit(reader, left))
            read_operands(reader, left);
        return sign;
    }
    const struct token *last = token_is(sign, "?") ? find_colon(PHRASE(sign, phrase.end)) : sign;
    struct phrase right = {last + (last < phrase.end), FIND(PHRASE(last, phrase.end), ",")};
    if (token_is(sign, "?")) {
        reader_choice(reader, left, PHRASE(sign + 1, last), right);
        return right.end;
    }
    c_expression(reader, right);
    c_expression(reader, left);
    assign_target(reader, left, sign->line,
                  token_is(sign, "=")
                      ? value_of(reader, right)
                      : (struct source_value){.is_arithmetic = true,
                                              .last_number = phrase_last_number(right),
                                              .line = sign->line,
                                              .column = sign->column});
    return right.end;
}

void c_expression(struct reader *reader, struct phrase phrase)
{
    if (phrase.begin >= phrase.end || !reader_enter(reader))
        return;
    while (phrase.begin < phrase.end)
        phrase.begin = read_single(reader, phrase) + 1;
    reader_leave(reader);
}

/* Types are not known, so this goes by shape: `a b`, `a *b` and `a (*b)[`. */
bool c_is_declaration(struct phrase phrase)
{
    const struct token *next = phrase.begin + 1;
    if (next >= phrase.end || phrase.begin->kind != TOKEN_NAME || token_is(phrase.begin, "sizeof"))
        return false;
    if (TOKEN_IS_ANY(phrase.begin, "struct", "union", "enum", "__attribute__"))
        return true;
    if (token_is(next, "("))
        return token_is(next + 1, "*") && token_is(token_after(next), "[");
    while (token_is(next, "*"))
        next++;
    return next < phrase.end && next->kind == TOKEN_NAME;
}

/* The last name that is not in an attribute, a size or a struct's body; may be null. */
static const struct token *declared_name(struct phrase declarator)
{
    const struct token *name = NULL;
    for (const struct token *token = declarator.begin; token < declarator.end;) {
        if (token->kind == TOKEN_NAME && !token_is(token, "__attribute__"))
            name = token;
        token = token_is(token, "(") && token_is(token + 1, "*") ? token + 1 : token_after(token);
    }
    return name;
}

void c_declaration(struct reader *reader, struct phrase phrase, enum assignment_kind kind)
{
    bool is_parameter = kind == ASSIGN_PARAMETER;
    while (phrase.begin < phrase.end) {
        const struct token *sign = FIND(phrase, "=", ","),
                           *end = FIND(PHRASE(sign, phrase.end), ",");
        const struct token *name = declared_name(PHRASE(phrase.begin, sign));
        phrase.begin = end + 1;
        if (!name || (is_parameter && token_is(name, "void")))
            continue;
        uint32_t rank = 0;
        for (const struct token *next = name + 1; token_is(next, "["); next = token_after(next))
            rank += !is_parameter;
        declare(reader, name, rank);
        struct source_assignment assignment = {.is_declaration = true, .value.kind = kind};
        if (sign < end) {
            c_expression(reader, PHRASE(sign + 1, end));
            assignment.value = value_of(reader, PHRASE(sign + 1, end));
        }
        assign(reader, name, is_parameter ? 0 : name->line, assignment);
    }
}

static struct phrase negated(struct phrase phrase)
{
    return PHRASE(token_is(phrase.begin, "!") &&
                          phrase_is_group(PHRASE(phrase.begin + 1, phrase.end))
                      ? phrase.begin + 1
                      : phrase.end,
                  phrase.end);
}

static const char *const looser[] = {",", "?", ASSIGNING, NULL};

const struct syntax c_syntax = {"||", "&&", looser, "true", c_expression, negated};
