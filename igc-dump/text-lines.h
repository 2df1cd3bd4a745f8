/* Walks the lines of a dump's text file, whatever system it has passed through. */
#ifndef IGC_DUMP_TEXT_LINES_H
#define IGC_DUMP_TEXT_LINES_H

#include "base/text.h"

struct text_line {
    char *begin, *end; /* `end` is at its NUL */
};

/* Cuts the next line out of the text at `*rest`, without a byte order mark or white space at either
 * end, and moves `*rest` past it. At the end, `begin` is null; `*rest` may be null. */
struct text_line text_take_line(char **rest);

static inline char *text_next_line(char **rest)
{
    return text_take_line(rest).begin;
}

/* Where `mark` stands, if the line ends with that and a number; else null. */
__attribute__((always_inline)) static inline const char *text_last_mark(struct text_line line,
                                                                        const char *mark)
{
    const char *digits = line.end;
    while (digits > line.begin && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    bool has_room = digits < line.end && (size_t)(digits - line.begin) >= strlen(mark);
    return has_room && text_starts_with(digits - strlen(mark), mark) ? digits - strlen(mark) : NULL;
}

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
