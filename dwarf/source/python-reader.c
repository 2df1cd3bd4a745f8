/* Reads Python's statements into a graph for each function. The top of the file and the body of a
 * class are read in the same way, into graphs that are dropped. */
#include "dwarf/source/python-expressions.h"

struct python {
    struct source *source;
    const struct token *at;            /* the first token of the next logical line */
    struct source_function *enclosing; /* may be null */
    struct source_function decorated;  /* what decorators have said of the next function */
    uint32_t last_line;                /* of the last logical line that was taken */
    uint32_t nesting;                  /* of compound statements, within the function */
};

/* The first line of a compound statement, or of one of its clauses. */
struct clause {
    const struct token *word; /* past any `async` */
    struct phrase header;     /* from there to the colon */
    struct phrase rest;       /* after the colon */
    uint32_t indent;
};

static void read_statement(struct reader *reader);

static struct python *python_of(const struct reader *reader)
{
    return reader->context;
}

static struct phrase peek_line(const struct token *first)
{
    struct phrase line = {first, first};
    while (line.end->kind != TOKEN_END)
        line.end = token_after(line.end);
    return line;
}

static struct phrase take_line(struct reader *reader)
{
    struct python *python = python_of(reader);
    struct phrase line = peek_line(python->at);
    python->at = line.end + 1;
    python->last_line = line.end->line;
    for (uint32_t number = line.begin->line; number <= line.end->line; number++) {
        python->source->lines.items[number - 1].first_line = line.begin->line;
        python->source->lines.items[number - 1].is_nested = python->nesting;
    }
    for (const struct token *token = line.begin; python->enclosing && token < line.end; token++)
        if (python->enclosing->parent && token->kind == TOKEN_NAME && !token_is(token - 1, "."))
            ARRAY_APPEND(reader->arena, &python->enclosing->names,
                         token_copy(token, reader->arena));
    return line;
}

static bool is_deeper(const struct python *python, uint32_t indent)
{
    return python->at->kind != TOKEN_END && python->at->column > indent;
}

static void mark_jump(struct reader *reader, struct phrase phrase)
{
    for (uint32_t line = phrase.begin->line; line <= phrase.end->line; line++)
        python_of(reader)->source->lines.items[line - 1].has_jump = true;
}

static void assign_all(struct reader *reader, struct phrase phrase)
{
    for (const struct token *token = phrase.begin; token < phrase.end; token++)
        if (token->kind == TOKEN_NAME && !python_is_keyword(token))
            python_assign(reader, token, (struct source_value){.kind = ASSIGN_UNKNOWN});
}

/* Two operands in a row, a character that Python has no use for, or a bracket left open. */
static bool is_unknown(struct phrase phrase)
{
    bool follows_operand = false;
    for (const struct token *token = phrase.begin; token < phrase.end; token++) {
        bool is_operator = token->kind == TOKEN_OPERATOR;
        bool is_operand = !is_operator && !python_is_keyword(token);
        if ((is_operand && follows_operand &&
             !(token->kind == TOKEN_STRING && token[-1].kind == TOKEN_STRING)) ||
            (is_operator && (TOKEN_IS_ANY(token, "$", "?", "`", "!") ||
                             (!token->partner && strchr("([{", *token->text)))))
            return true;
        follows_operand = is_operand || (is_operator && strchr(")]}", *token->text));
    }
    return false;
}

static void read_parameters(struct reader *reader, struct phrase list)
{
    while (list.begin < list.end) {
        const struct token *name = list.begin + TOKEN_IS_ANY(list.begin, "*", "**");
        if (name->kind == TOKEN_NAME) {
            ARRAY_APPEND(reader->arena, &reader->function->parameters,
                         token_copy(name, reader->arena));
            python_assign(reader, name, (struct source_value){.kind = ASSIGN_PARAMETER});
        }
        list.begin = python_find(list, WORDS(",")) + 1;
    }
}

/* Makes a reader for the function or class that `name` names. False if memory ran out. */
static bool open_scope(const struct reader *outer, const struct token *name, uint32_t line,
                       struct reader *inner)
{
    struct python *python = python_of(outer);
    struct source_function *function =
        arena_copy(outer->arena, &python->decorated, sizeof *function);
    python->decorated = (struct source_function){0};
    if (!function)
        return false;
    function->name = function->called_as = token_copy(name, outer->arena);
    function->parent = python->enclosing;
    function->line = line;
    function->first_line = function->is_decorated ? function->first_line : line;
    *inner = (struct reader){&python_syntax, python, outer->arena, function, .depth = outer->depth};
    reader_start(inner);
    return true;
}

/* `name = lambda x: ...` in a function is a closure like any other. */
static void read_lambda(struct reader *reader, struct phrase statement)
{
    const struct token *colon = python_find(PHRASE(statement.begin + 3, statement.end), WORDS(":"));
    struct reader inner;
    if (!open_scope(reader, statement.begin, statement.begin[2].line, &inner))
        return;
    struct source_function *function = inner.function;
    ARRAY_APPEND(reader->arena, &python_of(reader)->source->functions, function);
    function->name = "<lambda>";
    function->body_line = colon->line;
    function->last_line = statement.end->line;
    read_parameters(&inner, PHRASE(statement.begin + 3, colon));
    reader_begin_statement(&inner, statement);
    python_expression(&inner, PHRASE(colon + 1, statement.end));
    reader_finish(&inner, 0);
    for (const struct token *token = colon; token < statement.end; token++)
        if (token->kind == TOKEN_NAME && !token_is(token - 1, "."))
            ARRAY_APPEND(reader->arena, &function->names, token_copy(token, reader->arena));
    python_assign(reader, statement.begin, (struct source_value){.kind = ASSIGN_FUNCTION});
}

static void read_import(struct reader *reader, struct phrase statement)
{
    struct python *python = python_of(reader);
    const struct token *module = statement.begin + 1 + token_is(statement.begin + 1, ".");
    if (!python->enclosing && module->kind == TOKEN_NAME)
        ARRAY_APPEND(reader->arena, &python->source->imports, token_copy(module, reader->arena));
    struct phrase list = phrase_strip(PHRASE(FIND(statement, "import") + 1, statement.end));
    while (list.begin < list.end) {
        struct phrase item = {list.begin, FIND(list, ",")};
        const struct token *name = HAS(item, "as") ? item.end - 1 : item.begin;
        if (name->kind == TOKEN_NAME)
            python_assign(reader, name, (struct source_value){.kind = ASSIGN_FUNCTION});
        list.begin = item.end + 1;
    }
}

/* An assignment of any form, or an expression. */
static void read_assignment(struct reader *reader, struct phrase statement)
{
    const struct token *sign = python_find(
        statement,
        WORDS("+=", "-=", "*=", "/=", "//=", "%=", "**=", "@=", "&=", "|=", "^=", "<<=", ">>="));
    if (sign != statement.end) {
        struct phrase operand = {sign + 1, statement.end};
        python_expression(reader, operand);
        python_targets(reader, PHRASE(statement.begin, sign),
                       (struct source_value){.is_arithmetic = true,
                                             .last_number = phrase_last_number(operand)});
        return;
    }
    struct phrase value = statement;
    while ((sign = python_find(value, WORDS("="))) != value.end)
        value.begin = sign + 1;
    python_expression(reader, value);
    while (statement.begin < value.begin) {
        struct phrase target = {statement.begin, python_find(statement, WORDS("="))};
        python_targets(reader, PHRASE(target.begin, FIND(target, ":")),
                       python_value(reader, value));
        statement.begin = target.end + 1;
    }
}

static void read_jump(struct reader *reader, struct phrase statement)
{
    mark_jump(reader, statement);
    python_expression(reader, PHRASE(statement.begin + 1, statement.end));
    reader_visit(reader, statement.begin->line);
    if (TOKEN_IS_ANY(statement.begin, "return", "raise"))
        reader_jump(reader, &reader->returns);
    else
        reader_exit(reader, token_is(statement.begin, "continue"));
}

static void read_simple(struct reader *reader, struct phrase statement)
{
    const struct token *word = statement.begin;
    reader_begin_statement(reader, statement);
    if (is_unknown(statement)) {
        assign_all(reader, statement);
    } else if (TOKEN_IS_ANY(word, "return", "raise", "break", "continue")) {
        read_jump(reader, statement);
    } else if (TOKEN_IS_ANY(word, "nonlocal", "global")) {
        for (word++; word < statement.end; word += 2)
            ARRAY_APPEND(reader->arena, &reader->function->nonlocals,
                         token_copy(word, reader->arena));
    } else if (TOKEN_IS_ANY(word, "import", "from")) {
        read_import(reader, statement);
    } else if (token_is(word, "del")) {
        python_targets(reader, PHRASE(word + 1, statement.end),
                       (struct source_value){.kind = ASSIGN_UNDEFINED});
    } else if (python_of(reader)->enclosing && word->kind == TOKEN_NAME &&
               token_is(word + 1, "=") && token_is(word + 2, "lambda") &&
               python_find(statement, WORDS(",")) == statement.end) {
        read_lambda(reader, statement);
    } else {
        read_assignment(reader, statement);
    }
}

static void read_simple_line(struct reader *reader, struct phrase line)
{
    while (line.begin < line.end) {
        const struct token *end = FIND(line, ";");
        if (line.begin < end)
            read_simple(reader, PHRASE(line.begin, end));
        line.begin = end + 1;
    }
}

static struct clause take_clause(struct reader *reader)
{
    struct phrase line = take_line(reader);
    const struct token *word = line.begin + token_is(line.begin, "async");
    const struct token *colon = python_find(line, WORDS(":"));
    return (struct clause){word,
                           {word + (word < colon), colon},
                           {colon + (colon < line.end), line.end},
                           line.begin->column};
}

/* Whether the next line goes on with the same compound statement. */
static bool continues_with(const struct reader *reader, struct clause clause, const char *word)
{
    const struct token *next = python_of(reader)->at;
    return token_is(next, word) && next->column == clause.indent;
}

static void begin_clause(struct reader *reader, struct clause clause)
{
    reader_begin_statement(reader, PHRASE(clause.word, clause.header.end));
    if (is_unknown(clause.header))
        assign_all(reader, clause.header);
}

static void read_body(struct reader *reader, struct clause clause)
{
    struct python *python = python_of(reader);
    python->nesting++;
    read_simple_line(reader, clause.rest);
    while (is_deeper(python, clause.indent))
        read_statement(reader);
    python->nesting--;
}

static void read_else(struct reader *reader, struct clause clause)
{
    if (continues_with(reader, clause, "else"))
        read_body(reader, take_clause(reader));
}

static void read_if(struct reader *reader)
{
    struct points done = {0};
    struct clause clause;
    do {
        struct points if_false = {0};
        begin_clause(reader, clause = take_clause(reader));
        reader_condition(reader, clause.header, &if_false);
        read_body(reader, clause);
        reader_jump(reader, &done);
        reader_join(reader, if_false);
    } while (continues_with(reader, clause, "elif"));
    read_else(reader, clause);
    reader_join(reader, done);
}

static void read_loop(struct reader *reader)
{
    struct clause clause = take_clause(reader);
    struct points finished = {0};
    struct exits exits;
    begin_clause(reader, clause);
    mark_jump(reader, PHRASE(clause.word, clause.header.end));
    if (token_is(clause.word, "while")) {
        reader_open_loop(reader, &exits, clause.word->line);
        reader_condition(reader, clause.header, &finished);
    } else {
        const struct token *in = FIND(clause.header, "in");
        struct phrase items = {in + (in < clause.header.end), clause.header.end};
        python_expression(reader, items);
        reader_open_loop(reader, &exits, clause.word->line);
        reader_fork(reader, &finished);
        python_targets(reader, PHRASE(clause.header.begin, in), python_item(items));
    }
    read_body(reader, clause);
    reader_close_loop(reader, &exits, clause.word->line);
    reader_join(reader, finished);
    read_else(reader, clause);
    reader_join(reader, exits.breaks);
}

/* Captures are assigned once the pattern has matched, and stay so if the guard then fails. */
static void read_case(struct reader *reader, struct points *done)
{
    struct clause clause = take_clause(reader);
    const struct token *guard = FIND(clause.header, "if");
    struct phrase pattern = {clause.header.begin, guard};
    struct points failed = {0};
    begin_clause(reader, clause);
    if (pattern.begin + 1 != pattern.end || pattern.begin->kind != TOKEN_NAME ||
        TOKEN_IS_ANY(pattern.begin, "None", "True", "False"))
        reader_fork(reader, &failed);
    python_captures(reader, pattern);
    if (guard < clause.header.end)
        reader_condition(reader, PHRASE(guard + 1, clause.header.end), &failed);
    read_body(reader, clause);
    reader_jump(reader, done);
    reader_join(reader, failed);
}

static void read_match(struct reader *reader)
{
    struct clause clause = take_clause(reader);
    struct points done = {0};
    begin_clause(reader, clause);
    python_expression(reader, clause.header);
    while (is_deeper(python_of(reader), clause.indent))
        read_case(reader, &done);
    reader_join(reader, done);
}

/* The edges of exceptions: one from each node since `first`. */
static struct points raised_since(struct reader *reader, uint32_t first)
{
    struct points raised = {0};
    for (uint32_t point = first; point < reader->function->graph.nodes.count; point++)
        ARRAY_APPEND(reader->arena, &raised, point);
    return raised;
}

/* `expression as target, ...`, in a `with` or an `except`. */
static void read_items(struct reader *reader, struct phrase list)
{
    if (phrase_is_group(list))
        list = token_inside(list.begin);
    while (list.begin < list.end) {
        struct phrase item = {list.begin, python_find(list, WORDS(","))};
        const struct token *as = FIND(item, "as");
        python_expression(reader, PHRASE(item.begin, as));
        python_targets(reader, PHRASE(as + 1, item.end), (struct source_value){0});
        list.begin = item.end + 1;
    }
}

/* A context manager may swallow an exception. */
static void read_with(struct reader *reader)
{
    struct clause clause = take_clause(reader);
    begin_clause(reader, clause);
    uint32_t first = reader->first_node;
    read_items(reader, clause.header);
    read_body(reader, clause);
    reader_join(reader, raised_since(reader, first));
}

/* Any node of the statement may lead to `finally`, which may then go on with a jump. */
static void read_finally(struct reader *reader, uint32_t first)
{
    struct clause clause = take_clause(reader);
    reader_join(reader, raised_since(reader, first));
    begin_clause(reader, clause);
    read_body(reader, clause);
    reader_fork(reader, &reader->returns);
    if (reader->exits) {
        reader_fork(reader, &reader->exits->breaks);
        reader_fork(reader, &reader->exits->continues);
    }
}

static void read_try(struct reader *reader)
{
    struct clause clause = take_clause(reader);
    struct points finished = {0}, handled = {0};
    begin_clause(reader, clause);
    uint32_t first = reader->first_node;
    reader->is_closed = true;
    read_body(reader, clause);
    struct points raised = raised_since(reader, first);
    reader_jump(reader, &finished);
    while (continues_with(reader, clause, "except")) {
        reader_join(reader, raised);
        begin_clause(reader, clause = take_clause(reader));
        raised = (struct points){0};
        reader_fork(reader, &raised);
        read_items(reader, clause.header);
        read_body(reader, clause);
        /* After one `except*`, the next may run too. */
        if (token_is(clause.header.begin, "*"))
            reader_fork(reader, &raised);
        reader_jump(reader, &handled);
    }
    reader_join(reader, finished);
    read_else(reader, clause);
    reader_join(reader, handled);
    if (continues_with(reader, clause, "finally"))
        read_finally(reader, first);
}

static void read_decorator(struct reader *reader)
{
    struct source_function *decorated = &python_of(reader)->decorated;
    struct phrase line = take_line(reader);
    if (!decorated->is_decorated)
        *decorated = (struct source_function){.first_line = line.begin->line, .is_decorated = true};
    for (const struct token *token = line.begin; token < line.end; token++) {
        if (!token_is(token + 1, "="))
            continue;
        decorated->is_always_inlined |=
            token_is(token, "inline") && TOKEN_IS_ANY(token + 2, "\"always\"", "'always'");
        decorated->has_debug |= token_is(token, "debug") && token_is(token + 2, "True");
    }
    reader_begin_statement(reader, line);
    python_expression(reader, line);
}

/* Whether a closure is named other than in its definition and in calls that the graphs have, as in
 * `twice(add)`. The functions from `first` on are the one with that body, and those inside it. */
static bool is_passed_on(const struct source *source, size_t first, struct phrase body,
                         const char *name)
{
    size_t known = 1, mentions = 0;
    for (size_t i = first; i < source->functions.count; i++)
        FOR_EACH (call, &source->functions.items[i]->calls)
            known += !call->is_method && strcmp(call->name, name) == 0;
    for (const struct token *token = body.begin; token < body.end; token++)
        mentions += token_is(token, name) && !token_is(token - 1, ".");
    return mentions > known;
}

/* A closure that is passed on may run anywhere, and may call the others. */
static void find_escaped(struct reader *reader, size_t first, struct phrase body)
{
    const struct source *source = python_of(reader)->source;
    struct source_function *function = reader->function;
    for (size_t i = first + 1; i < source->functions.count; i++)
        FOR_EACH (name, &source->functions.items[i]->nonlocals)
            ARRAY_APPEND(reader->arena, &function->escaped, *name);
    for (size_t i = first + 1; function->escaped.count && i < source->functions.count; i++)
        if (is_passed_on(source, first, body, source->functions.items[i]->called_as))
            return;
    function->escaped.count = 0;
}

/* The line of the first statement that is no docstring. Comes after the header has been taken. */
static uint32_t find_body_line(const struct python *python, struct clause clause)
{
    const struct token *first = python->at, *after = first;
    if (clause.rest.begin != clause.rest.end || !is_deeper(python, clause.indent))
        return clause.header.end->line;
    while (after->kind == TOKEN_STRING)
        after++;
    bool skips = after > first && after->kind == TOKEN_END && after[1].kind != TOKEN_END &&
                 after[1].column > clause.indent;
    return skips ? after[1].line : first->line;
}

static void read_function_body(struct reader *inner, struct clause clause)
{
    struct python *python = python_of(inner);
    struct source_function *function = inner->function;
    size_t index = python->source->functions.count;
    ARRAY_APPEND(inner->arena, &python->source->functions, function);
    function->body_line = find_body_line(python, clause);
    read_parameters(inner, token_inside(FIND(clause.header, "(")));
    for (uint32_t line = function->first_line; line <= clause.header.end->line; line++)
        reader_add_node(inner, line);
    /* Numba assigns the parameters on the line before the body, whatever that holds. */
    if (function->body_line - 1 > clause.header.end->line)
        reader_add_node(inner, function->body_line - 1);
    uint32_t nesting = python->nesting;
    python->enclosing = function;
    python->nesting = UINT32_MAX; /* the body itself makes it 0 */
    read_body(inner, clause);
    python->enclosing = function->parent;
    python->nesting = nesting;
    function->last_line = python->last_line;
    reader_finish(inner, 0);
    find_escaped(inner, index, PHRASE(clause.rest.begin, python->at));
}

/* A `def` or a `class`. Defaults and base classes are evaluated where it stands. */
static void read_definition(struct reader *reader)
{
    struct clause clause = take_clause(reader);
    const struct token *name = clause.header.begin;
    struct reader inner;
    begin_clause(reader, clause);
    python_expression(reader, token_inside(FIND(clause.header, "(")));
    if (!open_scope(reader, name, clause.word->line, &inner))
        return;
    if (token_is(clause.word, "def"))
        read_function_body(&inner, clause);
    else
        read_body(&inner, clause);
    /* What was cut off inside may have assigned a nonlocal name. */
    reader->function->is_unread |= inner.function->is_unread;
    python_assign(reader, name, (struct source_value){.kind = ASSIGN_FUNCTION});
}

/* An unknown compound statement may run its body any number of times. */
static void read_unknown_block(struct reader *reader)
{
    struct phrase line = take_line(reader);
    struct exits exits;
    reader_begin_statement(reader, line);
    reader_open_loop(reader, &exits, line.begin->line);
    assign_all(reader, line);
    reader_fork(reader, &exits.breaks);
    read_body(reader, (struct clause){.indent = line.begin->column});
    reader_close_loop(reader, &exits, line.begin->line);
    reader_join(reader, exits.breaks);
}

static void read_statement(struct reader *reader)
{
    struct phrase line = peek_line(python_of(reader)->at);
    const struct token *word = line.begin + token_is(line.begin, "async"), *next = line.end + 1;
    bool has_block = next->kind != TOKEN_END && next->column > line.begin->column;
    if (!reader_enter(reader)) {
        take_line(reader);
        return;
    }
    if (token_is(word, "if"))
        read_if(reader);
    else if (TOKEN_IS_ANY(word, "for", "while"))
        read_loop(reader);
    else if (token_is(word, "with"))
        read_with(reader);
    else if (token_is(word, "try"))
        read_try(reader);
    else if (token_is(word, "@"))
        read_decorator(reader);
    else if (TOKEN_IS_ANY(word, "def", "class") && word[1].kind == TOKEN_NAME)
        read_definition(reader);
    else if (has_block && token_is(word, "match") && token_is(next, "case"))
        read_match(reader);
    else if (has_block)
        read_unknown_block(reader);
    else
        read_simple_line(reader, take_line(reader));
    reader_leave(reader);
}

void python_read(const char *text, struct arena *arena, struct source *source)
{
    struct tokens tokens = {0};
    python_tokenise(text, arena, source, &tokens);
    struct python python = {.source = source, .at = tokens.items};
    struct source_function top = {0};
    struct reader reader = {&python_syntax, &python, arena, &top, .depth = 0};
    reader_start(&reader);
    while (!arena->failed && python.at->kind != TOKEN_END)
        read_statement(&reader);
}
