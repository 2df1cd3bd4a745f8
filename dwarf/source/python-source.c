#include "dwarf/source/python-source.h"

#include <stdlib.h>
#include <string.h>

#include "dwarf/source/python-tokens.h"

#define IS python_token_is

struct open_block {
    struct python_statement *statement;
    struct python_function *function; /* whose body is open */
    uint32_t indent;
};

struct parser {
    struct arena *arena;
    struct python_source *source;
    struct open_block blocks[PYTHON_DEPTH_LIMIT + 1]; /* the first is the file */
    size_t depth;
    struct python_statement *statement; /* being read */
    uint32_t block;
    struct python_function decorated; /* what decorators have said of the next function */
};

static const char *copy_token(struct parser *parser, const struct python_token *token)
{
    const char *copy = arena_strndup(parser->arena, token->text, token->length);
    return copy ? copy : "";
}

static bool is_one_of(const struct python_token *token, const char *const *words)
{
    while (*words && !IS(token, *words))
        words++;
    return *words;
}

#define IS_ONE_OF(token, ...) is_one_of(token, (const char *const[]){__VA_ARGS__, NULL})

static const struct python_token *skip_dotted_name(const struct python_token *token)
{
    while (token->kind == TOKEN_NAME && IS(token + 1, ".") && token[2].kind == TOKEN_NAME)
        token += 2;
    return token;
}

static bool is_zero(const struct python_token *token)
{
    return IS(token, "False") ||
           (token->kind == TOKEN_NUMBER && strspn(token->text, "0.") == token->length);
}

/* Whether the name is that of a number type, such as `int`, `uint8` or `float32`. */
static bool is_cast(const struct python_token *name)
{
    const char *text = name->text + (*name->text == 'u');
    size_t length = strncmp(text, "int", 3) == 0 ? 3 : strncmp(text, "float", 5) == 0 ? 5 : 0;
    return length &&
           text + length + strspn(text + length, "0123456789") == name->text + name->length;
}

/* An integer that is a whole argument. Steps over it. */
static bool read_integer(const struct python_token **token, int64_t *number)
{
    const struct python_token *digits = *token + IS(*token, "-");
    if (digits->kind != TOKEN_NUMBER || strspn(digits->text, "0123456789") != digits->length ||
        !IS_ONE_OF(digits + 1, ",", ")"))
        return false;
    *number = strtoll(digits->text, NULL, 10) * (digits == *token ? 1 : -1);
    *token = digits + 1;
    return true;
}

static struct python_assignment classify_value(const struct python_token *value,
                                               const struct python_token *end)
{
    struct python_assignment assignment = {0};
    const struct python_token *name = skip_dotted_name(value);
    bool is_call = end - name == 4 && IS(name + 1, "(") && IS(name + 3, ")");
    if ((end - value == 1 && is_zero(value)) || (is_call && is_cast(name) && is_zero(name + 2))) {
        assignment.kind = PYTHON_ZERO;
    } else if (is_call && name != value && IS_ONE_OF(name + 2, "0", "1", "2")) {
        assignment.number = *name[2].text - '0';
        if (IS_ONE_OF(name, "get_id", "get_global_id"))
            assignment.kind = PYTHON_GLOBAL_ID;
        else if (IS(name, "get_local_id"))
            assignment.kind = PYTHON_LOCAL_ID;
    }
    return assignment;
}

/* `token` is what follows `in`. */
static struct python_assignment classify_range(const struct python_token *token,
                                               const struct python_token *end)
{
    struct python_assignment range = {.kind = PYTHON_RANGE, .step = 1, .has_constant_start = true};
    if (!IS(token, "range") || !IS(token + 1, "("))
        return (struct python_assignment){0};
    const struct python_token *arguments[3] = {token + 2};
    size_t count = 1;
    for (token += 2; token->depth; token++)
        if (token->depth == 1 && IS(token, ",") && token[1].depth && count < 3)
            arguments[count++] = token + 1;
    if (token + 1 != end || (count == 3 && !read_integer(&arguments[2], &range.step)))
        return (struct python_assignment){0};
    if (count > 1)
        range.has_constant_start = read_integer(&arguments[0], &range.number);
    return range;
}

static void add_assignment(struct parser *parser, const struct python_token *name,
                           struct python_assignment assignment)
{
    assignment.name = copy_token(parser, name);
    assignment.statement = parser->statement;
    assignment.line = parser->statement->line;
    ARRAY_APPEND(parser->arena, &parser->statement->function->assignments, assignment);
}

/* The plain names in `a, (b, c[i]), d.e`. Only a lone one gets the value. */
static void add_targets(struct parser *parser, const struct python_token *first,
                        const struct python_token *end, struct python_assignment value)
{
    for (const struct python_token *token = first; token < end && !IS(token, ":"); token++) {
        if (token->kind != TOKEN_NAME)
            continue;
        if (token + 1 == end || !IS_ONE_OF(token + 1, "[", ".", "(")) {
            add_assignment(parser, token, end - first == 1 ? value : (struct python_assignment){0});
            continue;
        }
        uint32_t depth = token->depth;
        while (token + 1 < end && (token[1].depth > depth || !IS(token + 1, ",")))
            token++;
    }
}

static bool is_augmented(const struct python_token *token)
{
    return token->kind == TOKEN_OPERATOR && token->length > 1 &&
           token->text[token->length - 1] == '=' && !IS_ONE_OF(token, "==", "!=", "<=", ">=", ":=");
}

/* A simple statement, from `first` up to `end`. It may be the body on the line of an `if` or a
 * loop. */
static void read_simple(struct parser *parser, const struct python_token *first,
                        const struct python_token *end)
{
    struct python_statement *statement = parser->statement;
    bool is_inline = statement->kind != PYTHON_SIMPLE;
    struct python_statement *owner =
        is_inline ? statement : parser->blocks[parser->depth].statement;
    statement->is_jump |= IS_ONE_OF(first, "return", "raise", "break", "continue");
    if (owner)
        owner->exit = IS_ONE_OF(first, "return", "raise")     ? PYTHON_RETURN
                      : IS_ONE_OF(first, "break", "continue") ? PYTHON_LOOP_EXIT
                                                              : PYTHON_NO_EXIT;
    const struct python_token *value = end;
    while (value > first && (value[-1].depth || !IS(value - 1, "=")))
        value--;
    for (const struct python_token *token = first, *target = first; token < end; token++) {
        if (IS(first, "nonlocal") && token > first && token->kind == TOKEN_NAME)
            ARRAY_APPEND(parser->arena, &statement->function->nonlocals, copy_token(parser, token));
        if (token->depth || !(IS(token, "=") || is_augmented(token)))
            continue;
        bool is_plain = IS(token, "=") && !is_inline;
        add_targets(parser, target, token,
                    is_plain ? classify_value(value, end) : (struct python_assignment){0});
        target = token + 1;
    }
}

/* A call is made when its bracket closes. */
static void read_expressions(struct parser *parser, const struct python_token *first)
{
    const struct python_token *open[PYTHON_DEPTH_LIMIT] = {0};
    for (const struct python_token *token = first; token->kind != TOKEN_END; token++) {
        parser->block += IS_ONE_OF(token, "if", "else", "and", "or");
        if (token->kind == TOKEN_NAME && IS(token + 1, ":="))
            add_assignment(parser, token, (struct python_assignment){0});
        struct python_function *function = parser->statement->function;
        if (function->parent && token->kind == TOKEN_NAME && !(token > first && IS(token - 1, ".")))
            ARRAY_APPEND(parser->arena, &function->names, copy_token(parser, token));
        if (token->depth >= PYTHON_DEPTH_LIMIT)
            continue;
        if (IS(token, "("))
            open[token->depth] = token > first && token[-1].kind == TOKEN_NAME &&
                                         !IS_ONE_OF(token - 1, "if", "elif", "else", "while",
                                                    "return", "in", "and", "or", "not")
                                     ? token - 1
                                     : NULL;
        const struct python_token *name = IS(token, ")") ? open[token->depth] : NULL;
        if (name)
            ARRAY_APPEND(parser->arena, &function->calls,
                         {copy_token(parser, name), name > first && IS(name - 1, "."), name->line,
                          parser->block});
    }
}

static const struct python_token *find_outside_brackets(const struct python_token *token,
                                                        const char *text)
{
    while (token->kind != TOKEN_END && (token->depth || !IS(token, text)))
        token++;
    return token;
}

static void read_body_line(struct parser *parser, const struct python_token *token)
{
    read_expressions(parser, token);
    if (parser->statement->kind != PYTHON_SIMPLE) {
        const struct python_token *colon = find_outside_brackets(token, ":");
        const struct python_token *in = find_outside_brackets(token, "in");
        if (IS(token, "for") && in < colon)
            add_targets(parser, token + 1, in, classify_range(in + 1, colon));
        token = colon + (colon->kind != TOKEN_END);
        parser->block++;
    }
    while (token->kind != TOKEN_END) {
        const struct python_token *end = find_outside_brackets(token, ";");
        read_simple(parser, token, end);
        token = end + (end->kind != TOKEN_END);
    }
}

static void read_decorator(struct parser *parser, const struct python_token *token)
{
    if (!parser->decorated.is_decorated)
        parser->decorated =
            (struct python_function){.first_line = token->line, .is_decorated = true};
    for (; token->kind != TOKEN_END; token++) {
        if (IS(token, "inline") && IS(token + 1, "=") &&
            IS_ONE_OF(token + 2, "\"always\"", "'always'"))
            parser->decorated.is_always_inlined = true;
        if (IS(token, "debug") && IS(token + 1, "=") && IS(token + 2, "True"))
            parser->decorated.has_debug = true;
    }
}

/* `token` is the name. Returns null if memory ran out. */
static struct python_function *read_def(struct parser *parser, const struct python_token *token)
{
    struct python_function *function =
        arena_copy(parser->arena, &parser->decorated, sizeof *function);
    if (!function || !ARRAY_APPEND(parser->arena, &parser->source->functions, function))
        return NULL;
    function->name = function->called_as = copy_token(parser, token);
    function->statement = parser->statement;
    function->parent = parser->statement->function;
    function->first_line = function->is_decorated ? function->first_line : parser->statement->line;
    const struct python_token *colon = find_outside_brackets(token, ":");
    bool has_inline_body = colon->kind != TOKEN_END && colon[1].kind != TOKEN_END;
    function->body_line = colon->line + !has_inline_body;
    for (token++; token < colon; token++)
        if (token->depth == 1 && token->kind == TOKEN_NAME && IS_ONE_OF(token - 1, "(", ",", "*"))
            ARRAY_APPEND(parser->arena, &function->parameters, copy_token(parser, token));
    return function;
}

/* `name = lambda x: ...` in a function is a closure like any other. */
static void read_lambda(struct parser *parser, const struct python_token *name)
{
    struct python_function *function = read_def(parser, name);
    if (!function)
        return;
    function->name = "<lambda>";
    function->parameters.count = 0;
    const struct python_token *colon = find_outside_brackets(name, ":");
    for (const struct python_token *token = name + 3; token < colon; token++)
        if (token->kind == TOKEN_NAME && IS_ONE_OF(token - 1, "lambda", ","))
            ARRAY_APPEND(parser->arena, &function->parameters, copy_token(parser, token));
    parser->statement->function = function;
    read_expressions(parser, colon);
}

static void read_import(struct parser *parser, const struct python_token *token)
{
    if (token->kind == TOKEN_NAME)
        ARRAY_APPEND(parser->arena, &parser->source->imports, copy_token(parser, token));
}

static enum python_statement_kind kind_of(const struct python_token *token)
{
    if (IS_ONE_OF(token, "if", "elif", "else"))
        return PYTHON_ARM;
    if (IS_ONE_OF(token, "for", "while"))
        return PYTHON_LOOP;
    if (IS(token, "def") && token[1].kind == TOKEN_NAME)
        return PYTHON_DEF;
    return IS_ONE_OF(token, "class", "with", "try", "except", "finally") ? PYTHON_OTHER_BLOCK
                                                                         : PYTHON_SIMPLE;
}

/* Closes the blocks that the line ends, and makes it part of those that stay open. */
static void place_statement(struct parser *parser, const struct python_scanner *scanner)
{
    struct python_statement *statement = parser->statement, *sibling = NULL;
    for (; parser->depth && parser->blocks[parser->depth].indent >= scanner->indent;
         parser->depth--) {
        sibling = parser->blocks[parser->depth].statement;
        parser->block += sibling->kind != PYTHON_DEF;
    }
    statement->parent = parser->blocks[parser->depth].statement;
    statement->function = parser->blocks[parser->depth].function;
    if (statement->kind == PYTHON_ARM)
        statement->head = !IS(scanner->tokens.items, "if") && sibling && sibling->head
                              ? sibling->head
                              : statement;
    if (statement->head)
        statement->head->chain_end = statement->last_line;
    for (size_t i = 1; i <= parser->depth; i++) {
        struct python_statement *open = parser->blocks[i].statement;
        open->last_line = statement->last_line;
        open->exit = PYTHON_NO_EXIT;
        if (open->head)
            open->head->chain_end = statement->last_line;
    }
    for (uint32_t line = statement->line; line <= statement->last_line; line++)
        parser->source->lines.items[line - 1].statement = statement;
}

static void read_line(struct parser *parser, const struct python_scanner *scanner)
{
    const struct python_token *first = scanner->tokens.items;
    struct python_statement *statement = parser->statement =
        ARENA_NEW(parser->arena, struct python_statement);
    if (!statement || parser->arena->failed)
        return;
    *statement = (struct python_statement){.kind = kind_of(first),
                                           .line = first->line,
                                           .last_line = first[scanner->tokens.count].line};
    place_statement(parser, scanner);
    struct python_function *function = statement->function;
    if (IS(first, "@")) {
        read_decorator(parser, first);
        return;
    }
    if (statement->kind == PYTHON_DEF)
        function = read_def(parser, first + 1);
    else if (function && first->kind == TOKEN_NAME && IS(first + 1, "=") && IS(first + 2, "lambda"))
        read_lambda(parser, first);
    else if (function)
        read_body_line(parser, first);
    else if (IS_ONE_OF(first, "import", "from"))
        read_import(parser, first + 1 + IS(first + 1, "."));
    parser->decorated = (struct python_function){0};
    if (statement->kind != PYTHON_SIMPLE && parser->depth < PYTHON_DEPTH_LIMIT)
        parser->blocks[++parser->depth] = (struct open_block){statement, function, scanner->indent};
}

void python_parse(const char *text, struct arena *arena, struct python_source *source)
{
    struct parser parser = {.arena = arena, .source = source};
    struct python_scanner scanner = {.arena = arena, .source = source};
    python_scan_start(&scanner, text);
    while (python_scan_line(&scanner))
        read_line(&parser, &scanner);
}

const struct python_statement *python_statement_at(const struct python_source *source,
                                                   uint32_t line)
{
    return source && line && line <= source->lines.count ? source->lines.items[line - 1].statement
                                                         : NULL;
}

const struct python_function *python_function_at(const struct python_source *source, uint32_t line)
{
    const struct python_function *found = NULL;
    FOR_EACH (function, &source->functions) {
        if ((*function)->first_line > line)
            break;
        if (line <= (*function)->statement->last_line)
            found = *function;
    }
    return found;
}

bool python_is_local(const struct python_function *function, const char *name)
{
    FOR_EACH (parameter, &function->parameters)
        if (strcmp(*parameter, name) == 0)
            return true;
    FOR_EACH (assignment, &function->assignments)
        if (strcmp(assignment->name, name) == 0)
            return true;
    return false;
}
