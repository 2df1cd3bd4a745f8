/* One line of source, for a report. */
#ifndef BASE_QUOTE_H
#define BASE_QUOTE_H

#include <stdint.h>

#include "base/arena.h"

/* A longer line is cut, and ends with "...". */
#define QUOTE_SIZE_LIMIT 200

/* Where a line begins, counted from 1; the end of the text if it has no such line. */
const char *quote_find_line(const char *text, uint32_t line);

/* The text in UTF-8. If it is not that already, it is taken for Latin-1. NULL if memory ran out. */
const char *quote_utf8(struct arena *arena, const char *text);
/* The same for the text's first line, without the blanks around it. */
const char *quote_line(struct arena *arena, const char *text);
/* The same for a line of a file, counted from 1; "" if there is no such line or file. */
const char *quote_file_line(struct arena *arena, const char *path, uint32_t line);

#endif
