/* Reads the statements of OpenCL C into a graph for each function. Each function here that reads a
 * statement takes the rest of its block, and returns where the statement ends. */
#include "dwarf/source/c-expressions.h"

static const struct token *read_statement(struct reader *reader, struct phrase rest);

static struct c_context *context_of(const struct reader *reader)
{
    return reader->context;
}

/* From the token after `last`, but never past the end. */
static struct phrase after(const struct token *last, struct phrase rest)
{
    return PHRASE(last < rest.end ? token_after(last) : rest.end, rest.end);
}

static void read_block(struct reader *reader, struct phrase block)
{
    size_t names = context_of(reader)->names.count;
    while (block.begin < block.end)
        block.begin = read_statement(reader, block);
    c_close_scope(reader, names);
}

/* What an undecided `#if` cuts through may assign anything in it, whatever it was read as. */
static void check_regions(struct reader *reader, struct phrase phrase)
{
    for (const struct token *token = phrase.begin; token < phrase.end; token++) {
        if (token[1].region != token->region) {
            c_assign_all(reader, phrase);
            return;
        }
    }
}

static void read_simple(struct reader *reader, struct phrase statement)
{
    if (statement.begin >= statement.end || token_is(statement.begin, "typedef"))
        return;
    reader_begin_statement(reader, statement);
    if (c_is_declaration(statement))
        c_declaration(reader, statement, ASSIGN_UNDEFINED);
    else if (statement.begin + 1 == statement.end && statement.begin->kind == TOKEN_NAME &&
             !c_is_variable(reader, statement.begin))
        reader_assign(reader, statement.begin->line,
                      (struct source_assignment){.value.kind = ASSIGN_UNKNOWN});
    else
        c_expression(reader, statement);
    check_regions(reader, statement);
}

/* Begins the header whose keyword is `word`, and gives what is in its brackets. */
static struct phrase begin_header(struct reader *reader, const struct token *word)
{
    reader_begin_statement(reader, PHRASE(word, word + 1 + word[1].partner));
    return token_inside(word + 1);
}

static void read_test(struct reader *reader, struct phrase test, struct points *if_false)
{
    check_regions(reader, test);
    reader_condition(reader, test, if_false);
}

static const struct token *read_if(struct reader *reader, struct phrase rest)
{
    struct points done = {0};
    bool has_else;
    do {
        struct points if_false = {0};
        read_test(reader, begin_header(reader, rest.begin), &if_false);
        rest.begin = read_statement(reader, after(rest.begin + 1, rest));
        reader_jump(reader, &done);
        reader_join(reader, if_false);
        rest.begin += has_else = rest.begin < rest.end && token_is(rest.begin, "else");
    } while (has_else && token_is(rest.begin, "if") && rest.begin->region == rest.begin[-1].region);
    if (has_else)
        rest.begin = read_statement(reader, rest);
    reader_join(reader, done);
    return rest.begin;
}

/* A `while`, or a `for`. */
static const struct token *read_loop(struct reader *reader, struct phrase rest)
{
    size_t names = context_of(reader)->names.count;
    struct phrase test = begin_header(reader, rest.begin), step = {test.end, test.end};
    uint32_t line = rest.begin->line;
    if (token_is(rest.begin, "for")) {
        read_simple(reader, PHRASE(test.begin, FIND(test, ";")));
        test = after(FIND(test, ";"), test);
        step = after(FIND(test, ";"), test);
        test.end = FIND(test, ";");
    }
    struct exits exits;
    reader_open_loop(reader, &exits, line);
    if (test.begin < test.end)
        read_test(reader, test, &exits.breaks);
    const struct token *end = read_statement(reader, after(rest.begin + 1, rest));
    reader_join(reader, exits.continues);
    exits.continues.count = 0;
    read_simple(reader, step);
    reader_close_loop(reader, &exits, line);
    reader_join(reader, exits.breaks);
    c_close_scope(reader, names);
    return end;
}

static const struct token *read_do(struct reader *reader, struct phrase rest)
{
    struct exits exits;
    reader_open_loop(reader, &exits, rest.begin->line);
    const struct token *word = read_statement(reader, after(rest.begin, rest));
    reader_join(reader, exits.continues);
    exits.continues.count = 0;
    struct phrase test = word < rest.end ? begin_header(reader, word) : PHRASE(word, word);
    /* `do ... while (0)` only groups the statements of a macro. */
    if (test.begin + 1 == test.end && TOKEN_IS_ANY(test.begin, "0", "false")) {
        reader->exits = exits.outer;
    } else {
        read_test(reader, test, &exits.breaks);
        reader_close_loop(reader, &exits, word->line);
    }
    reader_join(reader, exits.breaks);
    return after(FIND(PHRASE(word, rest.end), ";"), rest).begin;
}

static const struct token *read_switch(struct reader *reader, struct phrase rest)
{
    struct c_context *context = context_of(reader);
    struct points cases = {0}, *outer_cases = context->cases;
    struct exits exits = {.is_switch = true, .outer = reader->exits};
    bool had_default = context->has_default;
    c_expression(reader, begin_header(reader, rest.begin));
    reader_visit(reader, rest.begin->line);
    reader_jump(reader, &cases);
    reader->exits = &exits;
    context->cases = &cases;
    context->has_default = false;
    const struct token *end = read_statement(reader, after(rest.begin + 1, rest));
    reader_join(reader, exits.breaks);
    if (!context->has_default)
        reader_join(reader, cases);
    reader->exits = exits.outer;
    context->cases = outer_cases;
    context->has_default = had_default;
    return end;
}

/* Null if memory ran out. */
static struct c_label *find_label(struct reader *reader, const struct token *name)
{
    struct c_context *context = context_of(reader);
    FOR_EACH (label, &context->labels)
        if (label->name->length == name->length &&
            memcmp(label->name->text, name->text, name->length) == 0)
            return label;
    return ARRAY_APPEND(reader->arena, &context->labels, {.name = name, .node = NO_POINT});
}

static bool is_label(const struct token *token)
{
    return token_is(token, "case") || (token->kind == TOKEN_NAME && token_is(token + 1, ":"));
}

static const struct token *read_label(struct reader *reader, struct phrase rest)
{
    struct c_context *context = context_of(reader);
    bool is_case = TOKEN_IS_ANY(rest.begin, "case", "default");
    struct c_label *label = is_case ? NULL : find_label(reader, rest.begin);
    if (label) {
        reader_join(reader, label->gotos);
        reader_visit(reader, rest.begin->line);
        label->node = reader_add_node(reader, rest.begin->line);
    } else if (is_case && context->cases) {
        reader_join(reader, *context->cases);
        context->has_default |=
            token_is(rest.begin, "default") && rest.begin->region == context->region;
    }
    return after(FIND(rest, ":"), rest).begin;
}

static void read_jump(struct reader *reader, struct phrase statement)
{
    const struct token *word = statement.begin;
    reader_begin_statement(reader, statement);
    struct c_label *label = token_is(word, "goto") ? find_label(reader, word + 1) : NULL;
    if (label && label->node == NO_POINT) {
        reader_jump(reader, &label->gotos);
    } else if (label) {
        reader_go_back(reader, label->node, word->line);
    } else if (token_is(word, "return")) {
        c_expression(reader, PHRASE(word + 1, statement.end));
        reader_visit(reader, word->line);
        reader_jump(reader, &reader->returns);
    } else {
        reader_exit(reader, token_is(word, "continue"));
    }
}

/* `NAME(...)` before a statement is a macro, which may run that any number of times. */
static const struct token *read_unknown_block(struct reader *reader, struct phrase rest,
                                              const struct token *body)
{
    struct exits exits;
    reader_begin_statement(reader, PHRASE(rest.begin, body - 1));
    reader_open_loop(reader, &exits, rest.begin->line);
    c_assign_all(reader, PHRASE(rest.begin, body));
    reader_fork(reader, &exits.breaks);
    const struct token *end = read_statement(reader, PHRASE(body, rest.end));
    reader_close_loop(reader, &exits, rest.begin->line);
    reader_join(reader, exits.breaks);
    return end;
}

static const struct token *read_unlabelled(struct reader *reader, struct phrase rest)
{
    const struct token *word = rest.begin;
    bool has_brackets = word->kind == TOKEN_NAME && token_is(word + 1, "(");
    const struct token *next = after(word + has_brackets, rest).begin;
    if (token_is(word, "{")) {
        read_block(reader, token_inside(word));
        /* Clang gives the jump at a block's end the line of its brace. */
        if (reader->open.count)
            reader_visit(reader, word[word->partner].line);
        return next;
    }
    if (has_brackets && token_is(word, "if"))
        return read_if(reader, rest);
    if (has_brackets && TOKEN_IS_ANY(word, "for", "while"))
        return read_loop(reader, rest);
    if (has_brackets && token_is(word, "switch"))
        return read_switch(reader, rest);
    if (token_is(word, "do"))
        return read_do(reader, rest);
    if (has_brackets && TOKEN_IS_ANY(word, "__attribute__", "_Pragma"))
        return read_statement(reader, PHRASE(next, rest.end));
    bool is_jump = TOKEN_IS_ANY(word, "goto", "return", "break", "continue");
    if (!is_jump && word->kind == TOKEN_NAME && next < rest.end &&
        !TOKEN_IS_ANY(word, "struct", "union", "enum") &&
        (TOKEN_IS_ANY(next, "{", "if", "for", "while", "do", "switch") || token_is(word, "else") ||
         (has_brackets && next->kind == TOKEN_NAME)))
        return read_unknown_block(reader, rest, next);
    struct phrase statement = {word, FIND(rest, ";")};
    (is_jump ? read_jump : read_simple)(reader, statement);
    return after(statement.end, rest).begin;
}

/* A statement in an arm of an undecided `#if` may be left out. */
static const struct token *read_statement(struct reader *reader, struct phrase rest)
{
    struct c_context *context = context_of(reader);
    while (rest.begin < rest.end && is_label(rest.begin))
        rest.begin = read_label(reader, rest);
    if (rest.begin >= rest.end || !reader_enter(reader))
        return rest.end;
    uint32_t region = context->region;
    struct points skipped = {0};
    if (rest.begin->region != region)
        reader_fork(reader, &skipped);
    context->region = rest.begin->region;
    const struct token *end = read_unlabelled(reader, rest);
    /* Such as an `if` whose header alone is conditional. */
    reader->function->is_unread |= end[-1].region != rest.begin->region;
    context->region = region;
    reader_join(reader, skipped);
    reader_leave(reader);
    return end;
}

/* `whole` runs from the function's first token to its closing brace. */
static void read_function(struct c_context *context, struct source_function *function,
                          struct phrase whole, const struct token *name, struct arena *arena)
{
    const struct token *body = FIND(whole, "{");
    *function = (struct source_function){.name = token_copy(name, arena),
                                         .first_line = whole.begin->line,
                                         .line = name->line,
                                         .body_line = body->line,
                                         .last_line = whole.end->line};
    function->called_as = function->name;
    for (const struct token *token = whole.begin; token <= whole.end; token++)
        function->is_unread |= token->is_tangled;
    context->region = body->region;
    context->labels.count = 0;
    struct reader reader = {&c_syntax, context, arena, function, .depth = 0};
    reader_start(&reader);
    c_declaration(&reader, token_inside(name + 1), ASSIGN_PARAMETER);
    for (const struct token *token = whole.begin; token <= body; token++)
        reader_visit(&reader, token->line);
    read_block(&reader, token_inside(body));
    c_close_scope(&reader, 0);
    reader_finish(&reader, function->last_line);
}

void c_read(const char *text, struct arena *arena, struct source *source)
{
    /* The readers look a few tokens back. */
    struct tokens tokens = {0};
    for (int i = 0; i < 4; i++)
        ARRAY_APPEND(arena, &tokens, {TOKEN_OPERATOR, ";", .length = 1});
    struct c_context context = {source, c_tokenise(text, arena, &tokens), .region = 0};
    const struct token *first = tokens.items, *name = NULL;
    for (const struct token *token = first; !arena->failed && token->kind != TOKEN_END;
         token = token_after(token)) {
        if (token->kind == TOKEN_NAME && token_is(token + 1, "(") &&
            !token_is(token, "__attribute__"))
            name = token;
        struct source_function *function = name && token_is(token, "{") && token->partner
                                               ? ARENA_NEW(arena, struct source_function)
                                               : NULL;
        if (function && ARRAY_APPEND(arena, &source->functions, function))
            read_function(&context, function, PHRASE(first, token + token->partner), name, arena);
        if (TOKEN_IS_ANY(token, ";", "{", "=")) {
            first = token_after(token);
            name = NULL;
        }
    }
}
