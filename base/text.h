/* Strings, and showing outside text safely. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Prints text that may hold anything, so that a terminal cannot take it for a command: control
 * characters, other than line feed and tab, come out as \xNN. */
void text_print(FILE *stream, const char *text);
/* The same into a string, which is cut short if it has to be. */
void text_copy_safely(char *copy, size_t room, const char *text);

#endif
