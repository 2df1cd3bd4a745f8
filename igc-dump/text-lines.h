/* Walks the lines of a dump's text file, whatever system it has passed through. */
#ifndef IGC_DUMP_TEXT_LINES_H
#define IGC_DUMP_TEXT_LINES_H

#include "base/text.h"

/* Cuts the next line out of the text at `*rest`, without a byte order mark or white space at either
 * end, and moves `*rest` past it. Returns null at the end; `*rest` may be null. */
char *text_next_line(char **rest);

/* Where the text from `start` to `end` stops without its last blanks. IGC pads its columns with
 * dozens of spaces, so those go eight at a time. */
static inline char *text_trim_end(const char *start, const char *end)
{
    while (end - start >= 8 && memcmp(end - 8, "        ", 8) == 0)
        end -= 8;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    return (char *)end;
}

/* What follows `keyword` and white space at the start of `line`; null if it starts otherwise. */
static inline char *text_after_keyword(char *line, const char *keyword)
{
    if (!text_starts_with(line, keyword))
        return NULL;
    char *value = text_skip_blanks(line + strlen(keyword));
    return value > line + strlen(keyword) ? value : NULL;
}

#endif
