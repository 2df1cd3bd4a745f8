#include "debugger/core/expression/token.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/array.h"
#include "base/text.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Numba's own names have a `$` in them, and Python's may have any letter of Unicode. */
static bool is_in_name(char c)
{
    return (unsigned char)c >= 0x80 || isalnum((unsigned char)c) || c == '_' || c == '$';
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_in_name(text[length]))
        length++;
    return length;
}

static bool is_hexadecimal(const char *text)
{
    return strncasecmp(text, "0x", 2) == 0;
}

/* Like C's preprocessor, this takes all that could belong to a number, valid or not. */
static size_t number_length(const char *text)
{
    size_t length = 1;
    int exponent = is_hexadecimal(text) ? 'p' : 'e';
    bool has_point = text[0] == '.';
    for (;; length++) {
        char c = text[length];
        bool is_sign =
            (c == '+' || c == '-') && tolower((unsigned char)text[length - 1]) == exponent;
        if (c == '.' ? has_point : !is_in_name(c) && !is_sign)
            return length;
        has_point |= c == '.' || is_sign;
    }
}

/* 0 if it has no end. */
static size_t string_length(const char *text)
{
    size_t length = 1;
    while (text[length] && text[length] != text[0])
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return text[length] ? length + 1 : 0;
}

static size_t punctuation_length(const char *text, enum grammar grammar)
{
    static const char *const shared[] = {
        "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
        "->",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^="};
    static const char *const own[][5] = {
        [GRAMMAR_PYTHON] = {"**=", "//=", "**", "//", "..."}, [GRAMMAR_C] = {"++", "--"}};
    for (size_t i = 0; i < COUNT_OF(own[0]) && own[grammar][i]; i++)
        if (text_starts_with(text, own[grammar][i]))
            return strlen(own[grammar][i]);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (text_starts_with(text, shared[i]))
            return strlen(shared[i]);
    return strchr("+-*/%@&|^~!<>=()[],:.?", text[0]) != NULL;
}

static bool read_float(const char *digits, enum grammar grammar, struct number *number)
{
    char *suffix;
    *number = number_of_float(strtod(digits, &suffix));
    if (strcasecmp(suffix, "f") == 0)
        *number = (struct number){DTYPE_FLOAT32, .real = strtof(digits, NULL), .imag = 0};
    else if (strcasecmp(suffix, "j") == 0 && grammar == GRAMMAR_PYTHON)
        *number = (struct number){DTYPE_PYTHON_COMPLEX, .real = 0, .imag = number->real};
    else if (*suffix)
        return false;
    if (grammar == GRAMMAR_C)
        number->dtype = dtype_concrete(number->dtype);
    return true;
}

static unsigned take_base(const char **digits, enum grammar grammar)
{
    const char *text = *digits;
    int letter = text[0] == '0' ? tolower((unsigned char)text[1]) : 0;
    unsigned base = letter == 'x' ? 16 : letter == 'b' ? 2 : 0;
    base = letter == 'o' && grammar == GRAMMAR_PYTHON ? 8 : base;
    *digits += base ? 2 : 0;
    return base ? base : is_digit((char)letter) ? 8 : 10;
}

static unsigned digit_value(char c)
{
    return is_digit(c)                  ? (unsigned)(c - '0')
           : isxdigit((unsigned char)c) ? (unsigned)(tolower((unsigned char)c) - 'a' + 10)
                                        : 16;
}

/* The first of C's types that holds it; DTYPE_NONE if none does, or the suffix is not C's. */
static enum dtype c_integer_dtype(__int128 integer, const char *suffix)
{
    if (suffix[strspn(suffix, "uUlL")] || strlen(suffix) > strlen("ull"))
        return DTYPE_NONE;
    for (enum dtype dtype = strpbrk(suffix, "lL") ? DTYPE_INT64 : DTYPE_INT32;
         dtype <= DTYPE_UINT64; dtype++)
        if (!(dtypes[dtype].is_signed && strpbrk(suffix, "uU")) &&
            number_wrap(integer, dtype).integer == integer)
            return dtype;
    return DTYPE_NONE;
}

static bool read_integer(const char *digits, enum grammar grammar, struct token *token)
{
    unsigned base = take_base(&digits, grammar);
    const char *suffix = digits;
    __int128 integer = 0;
    for (; digit_value(*suffix) < base; suffix++)
        if (__builtin_mul_overflow(integer, (__int128)base, &integer) ||
            __builtin_add_overflow(integer, (__int128)digit_value(*suffix), &integer))
            return false;
    token->number = number_of_int(integer);
    if (grammar == GRAMMAR_C || *suffix)
        token->number.dtype = c_integer_dtype(integer, suffix);
    if (suffix == digits || token->number.dtype == DTYPE_NONE)
        return false;
    /* GDB 12 takes a decimal 2147483648 for an unsigned int, and later versions for a long. */
    if (grammar == GRAMMAR_C && base == 10 && !dtypes[token->number.dtype].is_signed &&
        !strpbrk(suffix, "uU"))
        token->kind = TOKEN_FOREIGN;
    return true;
}

static bool read_number(struct token *token, enum grammar grammar, struct arena *arena)
{
    char *digits = arena_strdup(arena, token->text), *end = digits;
    if (!digits)
        return false;
    for (const char *c = token->text; *c; c++)
        if (*c != '_' || grammar == GRAMMAR_C || digit_value(c[1]) == 16)
            *end++ = *c;
    *end = '\0';
    if (strpbrk(digits, is_hexadecimal(digits) ? ".pP" : ".eEjJ"))
        return read_float(digits, grammar, &token->number);
    return read_integer(digits, grammar, token);
}

static void read_c_string(struct token *token)
{
    const char *text = token->text;
    bool is_character = text[0] == '\'' && strlen(text) == 3 && text[1] != '\\';
    token->kind = is_character ? TOKEN_NUMBER : TOKEN_FOREIGN;
    token->number = number_wrap((unsigned char)text[1], DTYPE_INT8);
}

/* Sets the token's kind, and gives its length; 0 if no token begins here. */
static size_t measure(const char *text, enum grammar grammar, struct token *token)
{
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]))) {
        token->kind = TOKEN_NUMBER;
        return number_length(text);
    }
    if (is_in_name(text[0]) && text[0] != '$') {
        token->kind = TOKEN_NAME;
        return name_length(text);
    }
    token->kind = text[0] == '\'' || text[0] == '"' ? TOKEN_STRING : TOKEN_PUNCTUATION;
    return token->kind == TOKEN_STRING ? string_length(text) : punctuation_length(text, grammar);
}

static bool read_token(const char *text, enum grammar grammar, struct token *token,
                       struct arena *arena, struct error *error)
{
    size_t length = measure(text, grammar, token);
    if (!length && token->kind == TOKEN_STRING)
        return error_set(error, "SyntaxError: unterminated string literal");
    if (!length && isprint((unsigned char)*text))
        return error_set(error, "SyntaxError: invalid character '%c' at column %zu", *text,
                         token->column);
    if (!length)
        return error_set(error, "SyntaxError: invalid non-printable character U+%04X", *text);
    token->text = arena_strndup(arena, text, length);
    if (!token->text)
        return error_no_memory(error);
    if (token->kind == TOKEN_NUMBER && !read_number(token, grammar, arena))
        return error_set(error, "SyntaxError: invalid or too large number %.60s", token->text);
    if (token->kind == TOKEN_STRING && grammar == GRAMMAR_C)
        read_c_string(token);
    return true;
}

const struct token *tokens_of(const char *text, enum grammar grammar, struct arena *arena,
                              struct error *error)
{
    ARRAY(struct token) tokens = {0};
    for (const char *next = text;;) {
        next += strspn(next, " \t\r\n\f");
        struct token *token = ARRAY_APPEND(arena, &tokens, {.text = "", .column = next - text + 1});
        if (!token)
            error_format(error, "out of memory");
        if (!token || !*next)
            return token ? tokens.items : NULL;
        if (!read_token(next, grammar, token, arena, error))
            return NULL;
        next += strlen(token->text);
    }
}
