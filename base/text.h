/* Strings, and showing outside text safely. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* These run for each word of a dump, where a call into libc costs more than their work. */
__attribute__((always_inline)) static inline bool text_starts_with(const char *text,
                                                                   const char *prefix)
{
    /* Against a literal, this becomes one comparison with a constant for each character. */
    if (__builtin_constant_p(strlen(prefix))) {
        size_t length = strlen(prefix);
#pragma GCC unroll 16
        for (size_t i = 0; i < length; i++)
            if (text[i] != prefix[i])
                return false;
        return true;
    }
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

__attribute__((always_inline)) static inline bool text_is(const char *text, const char *word)
{
    if (__builtin_constant_p(strlen(word)))
        return text_starts_with(text, word) && !text[strlen(word)];
    return *text == *word && strcmp(text, word) == 0;
}

/* The prefixes end with NULL. */
static inline bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

static inline char *text_skip_blanks(const char *text)
{
    /* Listings pad their columns with runs of spaces. */
    while (text[0] == ' ' && text[1] == ' ' && text[2] == ' ' && text[3] == ' ')
        text += 4;
    while (*text == ' ' || *text == '\t')
        text++;
    return (char *)text;
}

/* Steps over UTF-8's byte order mark, with which some editors begin a file. */
static inline char *text_skip_byte_order_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return (char *)text + (text_starts_with(text, mark) ? strlen(mark) : 0);
}

static inline char *text_word_end(const char *text)
{
    while ((uint8_t)*text > ' ' || (*text && *text != ' ' && *text != '\t'))
        text++;
    return (char *)text;
}

/* Steps over decimal digits and gives their number, modulo 2^32; 0 if there are none. */
static inline uint32_t text_take_number(const char **text)
{
    uint32_t number = 0;
    const char *next = *text;
    for (uint32_t digit; (digit = (uint32_t)(uint8_t)*next - '0') <= 9; next++)
        number = 10 * number + digit;
    *text = next;
    return number;
}

/* The same, shaped like strtoul: `rest` may be null. */
static inline uint32_t text_number(const char *text, char **rest)
{
    uint32_t number = text_take_number(&text);
    if (rest)
        *rest = (char *)text;
    return number;
}

bool text_ends_with(const char *text, const char *suffix);

/* Prints text that may hold anything, so that a terminal cannot take it for a command: control
 * characters, other than line feed and tab, come out as \xNN. */
void text_print(FILE *stream, const char *text);
/* The same into a string, which is cut short if it has to be. */
void text_copy_safely(char *copy, size_t room, const char *text);

#endif
