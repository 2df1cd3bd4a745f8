#include "dwarf/source/python-expressions.h"

#include <ctype.h>
#include <float.h>
#include <math.h>

bool python_is_keyword(const struct token *token)
{
    return token->kind == TOKEN_NAME &&
           TOKEN_IS_ANY(token, "and", "as", "assert", "async", "await", "break", "class",
                        "continue", "def", "del", "elif", "else", "except", "finally", "for",
                        "from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not",
                        "or", "pass", "raise", "return", "try", "while", "with", "yield");
}

const struct token *python_find(struct phrase phrase, const char *const *words)
{
    uint32_t lambdas = 0;
    FOR_EACH_TOKEN (token, phrase) {
        if (!lambdas && token_is_among(token, words))
            return token;
        lambdas += token_is(token, "lambda") - (lambdas && token_is(token, ":"));
    }
    return phrase.end;
}

void python_assign(struct reader *reader, const struct token *name, struct source_value value)
{
    uint32_t line = value.kind == ASSIGN_PARAMETER ? 0 : name->line;
    reader_assign(
        reader, line,
        (struct source_assignment){.name = token_copy(name, reader->arena), .value = value});
}

static bool is_name(struct phrase phrase)
{
    return phrase.begin + 1 == phrase.end && phrase.begin->kind == TOKEN_NAME;
}

/* The name in `module.name(argument)`, if the phrase is just that; else null. */
static const struct token *callee_of(struct phrase phrase)
{
    const struct token *name = phrase.begin;
    while (name + 2 < phrase.end && name->kind == TOKEN_NAME && token_is(name + 1, "."))
        name += 2;
    return name < phrase.end && name->kind == TOKEN_NAME &&
                   phrase_is_group(PHRASE(name + 1, phrase.end))
               ? name
               : NULL;
}

static struct source_value cast_constant(const struct token *type, struct source_value value)
{
    if (value.kind == ASSIGN_INTEGER && TOKEN_IS_ANY(type, "float", "float32", "float64"))
        value = (struct source_value){ASSIGN_REAL, .real = (double)value.number};
    if (value.kind == ASSIGN_REAL && token_is(type, "float32") && fabs(value.real) <= FLT_MAX)
        return (struct source_value){ASSIGN_REAL, .real = (float)value.real};
    if (value.kind == ASSIGN_REAL && TOKEN_IS_ANY(type, "float", "float64"))
        return value;
    bool fits_all = value.kind == ASSIGN_INTEGER && value.number >= 0 && value.number <= INT8_MAX;
    return fits_all && TOKEN_IS_ANY(type, "int", "intp", "int8", "int16", "int32", "int64", "uintp",
                                    "uint8", "uint16", "uint32", "uint64")
               ? value
               : (struct source_value){0};
}

static struct source_value value_of_call(const struct token *name, bool is_method)
{
    struct source_value argument = phrase_constant(token_inside(name + 1), "");
    if (!is_method || !TOKEN_IS_ANY(name, "get_id", "get_global_id", "get_local_id"))
        return cast_constant(name, argument);
    if (argument.kind != ASSIGN_INTEGER || (uint64_t)argument.number > 2)
        return (struct source_value){0};
    argument.kind = token_is(name, "get_local_id") ? ASSIGN_LOCAL_ID : ASSIGN_GLOBAL_ID;
    return argument;
}

struct source_value python_value(struct reader *reader, struct phrase phrase)
{
    phrase = phrase_strip(phrase);
    if (is_name(phrase) && TOKEN_IS_ANY(phrase.begin, "True", "False"))
        return (struct source_value){ASSIGN_INTEGER, .number = token_is(phrase.begin, "True")};
    const struct token *name = callee_of(phrase);
    if (name)
        return value_of_call(name, name != phrase.begin);
    struct source_value value = phrase.begin->kind == TOKEN_NAME ? phrase_sum(phrase, reader->arena)
                                                                 : phrase_constant(phrase, "");
    value.is_arithmetic = phrase_is_arithmetic(phrase);
    value.last_number = phrase_last_number(phrase);
    return value;
}

struct source_value python_item(struct phrase phrase)
{
    if (!token_is(phrase.begin, "range") || !phrase_is_group(PHRASE(phrase.begin + 1, phrase.end)))
        return (struct source_value){0};
    struct phrase rest = token_inside(phrase.begin + 1);
    struct source_value arguments[3];
    size_t count = 0;
    for (; rest.begin < rest.end && count < COUNT_OF(arguments); count++) {
        const struct token *comma = FIND(rest, ",");
        arguments[count] = phrase_constant(PHRASE(rest.begin, comma), "");
        rest.begin = comma + 1;
    }
    if (HAS(token_inside(phrase.begin + 1), "=") || token_is(phrase.begin + 2, "*") ||
        (count == 3 && arguments[2].kind != ASSIGN_INTEGER))
        return (struct source_value){0};
    return (struct source_value){ASSIGN_RANGE, .number = count > 1 ? arguments[0].number : 0,
                                 .step = count == 3 ? arguments[2].number : 1,
                                 .has_constant_start =
                                     count < 2 || arguments[0].kind == ASSIGN_INTEGER};
}

/* The fields of an f-string are not parsed, so a name before `:=` in one may be assigned. */
static void read_string(struct reader *reader, const struct token *string)
{
    if (strcspn(string->text, "fF\"'") == strcspn(string->text, "\"'"))
        return;
    for (const char *at = string->text; at + 1 < string->text + string->length; at++) {
        if (at[0] != ':' || at[1] != '=')
            continue;
        const char *end = at, *begin;
        while (end[-1] == ' ')
            end--;
        for (begin = end; is_name_part(begin[-1]);)
            begin--;
        if (begin < end && !isdigit((unsigned char)*begin))
            python_assign(
                reader, &(struct token){.text = begin, .length = end - begin, .line = string->line},
                (struct source_value){.kind = ASSIGN_UNKNOWN});
    }
}

/* Operands and the operators that do not branch, from left to right. In `a < b < c`, the rest is
 * evaluated only while the comparisons hold. */
static void read_operands(struct reader *reader, struct phrase phrase)
{
    struct points skipped = {0};
    uint32_t comparisons = 0;
    FOR_EACH_TOKEN (token, phrase) {
        reader_visit(reader, token->line);
        if (TOKEN_IS_ANY(token, "<", ">", "<=", ">=", "==", "!=", "in", "is") && comparisons++)
            reader_fork(reader, &skipped);
        if (token->kind == TOKEN_STRING)
            read_string(reader, token);
        python_expression(reader, token_inside(token));
        if (token > phrase.begin && token_is(token, "(") && token[-1].kind == TOKEN_NAME &&
            !python_is_keyword(token - 1))
            reader_call(reader, token - 1, token - 1 > phrase.begin && token_is(token - 2, "."));
    }
    reader_join(reader, skipped);
}

/* A comprehension's own targets are not the function's variables, but what its `:=` assigns is. */
static void read_comprehension(struct reader *reader, struct phrase phrase)
{
    struct exits exits;
    uint32_t line = phrase.begin->line;
    reader_open_loop(reader, &exits, line);
    while (phrase.begin < phrase.end) {
        const struct token *word = FIND(phrase, "for", "if", "else");
        reader_visit(reader, phrase.begin->line);
        reader_fork(reader, &exits.breaks);
        struct points skipped = {0};
        reader_fork(reader, &skipped);
        python_expression(reader, PHRASE(phrase.begin, word));
        reader_join(reader, skipped);
        phrase.begin = word + 1;
    }
    reader_close_loop(reader, &exits, line);
    reader_join(reader, exits.breaks);
}

/* One expression with no comma, colon or keyword argument outside its brackets. */
static void read_single(struct reader *reader, struct phrase phrase)
{
    const struct token *word = FIND(phrase, ":=", "if", "lambda");
    const struct token *other = FIND(PHRASE(word, phrase.end), "else");
    if (word == phrase.end) {
        if (!reader_short_circuit(reader, phrase))
            read_operands(reader, phrase);
    } else if (token_is(word, ":=")) {
        python_expression(reader, PHRASE(word + 1, phrase.end));
        python_targets(reader, PHRASE(word - (word > phrase.begin), word),
                       python_value(reader, PHRASE(word + 1, phrase.end)));
    } else if (token_is(word, "if")) {
        reader_choice(reader, PHRASE(word + 1, other), PHRASE(phrase.begin, word),
                      PHRASE(other + (other < phrase.end), phrase.end));
    }
}

void python_expression(struct reader *reader, struct phrase phrase)
{
    if (phrase.begin >= phrase.end || !reader_enter(reader))
        return;
    if (HAS(phrase, "for")) {
        read_comprehension(reader, phrase);
        phrase.begin = phrase.end;
    }
    while (phrase.begin < phrase.end) {
        const struct token *end = python_find(phrase, WORDS(",", ":", "="));
        read_single(reader, PHRASE(phrase.begin, end));
        phrase.begin = end + 1;
    }
    reader_leave(reader);
}

void python_targets(struct reader *reader, struct phrase phrase, struct source_value value)
{
    if (!reader_enter(reader))
        return;
    if (!is_name(phrase) && value.kind != ASSIGN_UNDEFINED)
        value = (struct source_value){0};
    while (phrase.begin < phrase.end) {
        struct phrase target = {phrase.begin + token_is(phrase.begin, "*"), FIND(phrase, ",")};
        if (is_name(target))
            python_assign(reader, target.begin, value);
        else if (target.begin->partner && token_after(target.begin) == target.end)
            python_targets(reader, token_inside(target.begin), value);
        else
            python_expression(reader, target);
        phrase.begin = target.end + 1;
    }
    reader_leave(reader);
}

void python_captures(struct reader *reader, struct phrase pattern)
{
    for (const struct token *token = pattern.begin; token < pattern.end; token++)
        if (token->kind == TOKEN_NAME && !TOKEN_IS_ANY(token, "_", "as", "None", "True", "False") &&
            !token_is(token - 1, ".") && !TOKEN_IS_ANY(token + 1, ".", "(", "="))
            python_assign(reader, token, (struct source_value){0});
}

static struct phrase negated(struct phrase phrase)
{
    return PHRASE(token_is(phrase.begin, "not") ? phrase.begin + 1 : phrase.end, phrase.end);
}

static const char *const looser[] = {",", ":", "=", ":=", "if", "for", "lambda", NULL};

const struct syntax python_syntax = {"or", "and", looser, "True", python_expression, negated};
