/* Strings, and showing outside text safely. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* These run for each word of a dump, where a call into libc costs more than their work. */
static inline bool text_starts_with(const char *text, const char *prefix)
{
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

static inline char *text_skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return (char *)text;
}

static inline char *text_word_end(const char *text)
{
    while (*text && *text != ' ' && *text != '\t')
        text++;
    return (char *)text;
}

/* Steps over decimal digits and gives their number, modulo 2^32; 0 if there are none. */
static inline uint32_t text_take_number(const char **text)
{
    uint32_t number = 0;
    while (**text >= '0' && **text <= '9')
        number = 10 * number + (uint32_t)(*(*text)++ - '0');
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
