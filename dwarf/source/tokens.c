#include "dwarf/source/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>

bool token_is_among(const struct token *token, const char *const *words)
{
    while (*words && !token_is(token, *words))
        words++;
    return *words;
}

const struct token *phrase_find(struct phrase phrase, const char *const *words)
{
    FOR_EACH_TOKEN (token, phrase)
        if (token_is_among(token, words))
            return token;
    return phrase.end;
}

bool phrase_is_group(struct phrase phrase)
{
    return phrase.begin < phrase.end && phrase.begin->partner && token_is(phrase.begin, "(") &&
           token_after(phrase.begin) == phrase.end;
}

struct phrase phrase_strip(struct phrase phrase)
{
    while (phrase_is_group(phrase))
        phrase = token_inside(phrase.begin);
    return phrase;
}

void tokens_pair_brackets(struct tokens *tokens, struct arena *arena)
{
    ARRAY(struct token *) open = {0};
    FOR_EACH (token, tokens) {
        if (token->kind == TOKEN_END)
            open.count = 0;
        if (token->kind != TOKEN_OPERATOR)
            continue;
        if (strchr("([{", *token->text)) {
            ARRAY_APPEND(arena, &open, token);
        } else if (open.count && strchr(")]}", *token->text)) {
            struct token *first = open.items[--open.count];
            first->partner = token - first;
        }
    }
}

const char *token_copy(const struct token *token, struct arena *arena)
{
    const char *copy = arena_strndup(arena, token->text, token->length);
    return copy ? copy : "";
}

bool is_name_part(char character)
{
    return (unsigned char)character > 127 || isalnum((unsigned char)character) || character == '_';
}

const char *skip_number(const char *text)
{
    bool is_hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    for (text++; is_name_part(*text) || *text == '.' ||
                 ((*text == '+' || *text == '-') &&
                  tolower((unsigned char)text[-1]) == (is_hexadecimal ? 'p' : 'e'));)
        text++;
    return text;
}

/* GDB, into which this is loaded, may have a locale with a decimal comma. */
static struct source_value read_real(const struct token *token, const char *suffixes)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    if (!plain)
        return (struct source_value){0};
    char *rest;
    double real = strtod_l(token->text, &rest, plain);
    if (rest < token->text + token->length && strchr(suffixes, *rest)) {
        real = strtof_l(token->text, NULL, plain);
        rest++;
    }
    freelocale(plain);
    return (struct source_value){
        .kind = rest == token->text + token->length ? ASSIGN_REAL : ASSIGN_COMPUTED, .real = real};
}

struct source_value phrase_constant(struct phrase phrase, const char *suffixes)
{
    bool is_negative = phrase.begin < phrase.end && token_is(phrase.begin, "-");
    const struct token *token = phrase.begin + is_negative;
    if (token + 1 != phrase.end || token->kind != TOKEN_NUMBER)
        return (struct source_value){0};
    char *rest;
    errno = 0;
    struct source_value value = {ASSIGN_INTEGER, .number = strtoll(token->text, &rest, 0)};
    if (*rest == '.' || tolower((unsigned char)*rest) == 'e')
        value = read_real(token, suffixes);
    /* C may take a larger number for an unsigned one, which a minus does not make negative. */
    else if (errno || rest != token->text + token->length ||
             (is_negative && value.number > INT32_MAX))
        return (struct source_value){0};
    if (is_negative) {
        value.number = -value.number;
        value.real = -value.real;
    }
    return value;
}

struct source_value phrase_sum(struct phrase phrase, struct arena *arena)
{
    if (phrase.begin >= phrase.end || phrase.begin->kind != TOKEN_NAME)
        return (struct source_value){0};
    const struct token *sign = phrase.begin + 1;
    bool is_element = sign < phrase.end && token_is(sign, "[");
    sign = is_element ? token_after(sign) : sign;
    struct source_value sum = {.kind = ASSIGN_INTEGER};
    if (sign < phrase.end)
        sum = phrase_constant(PHRASE(sign + token_is(sign, "+"), phrase.end), "");
    if (sum.kind != ASSIGN_INTEGER)
        return (struct source_value){0};
    sum.kind = ASSIGN_SUM;
    sum.operand = is_element ? NULL : token_copy(phrase.begin, arena);
    return sum;
}

int64_t phrase_last_number(struct phrase phrase)
{
    phrase = phrase_strip(phrase);
    return phrase.begin < phrase.end && phrase.end[-1].kind == TOKEN_NUMBER
               ? strtoll(phrase.end[-1].text, NULL, 0)
               : 0;
}

bool phrase_is_arithmetic(struct phrase phrase)
{
    return HAS(phrase, "+", "-", "&", "|", "^") && !HAS(phrase, "if", "?");
}
