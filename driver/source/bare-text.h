/* Text without what may change on its way from a file to the compiler: blanks, by textwrap.dedent
 * or an editor, carriage returns, and all that is not ASCII, by decoding. Each character remembers
 * the line of the file that it is on. */
#ifndef DRIVER_SOURCE_BARE_TEXT_H
#define DRIVER_SOURCE_BARE_TEXT_H

#include "base/array.h"
#include "base/buffer.h"

struct bare_line {
    /* From here on the characters are on that line. */
    uint32_t offset, line;
};

/* A zeroed struct is empty. */
struct bare_text {
    struct buffer characters;
    ARRAY(struct bare_line) lines;
};

/* A part of one. */
struct bare_span {
    size_t begin, end;
};

bool bare_text_keeps(char character);
void bare_text_add(struct bare_text *text, char character, uint32_t line);
/* Adds a whole text, whose lines are counted from 1. */
void bare_text_add_all(struct bare_text *text, const char *characters, size_t size);
void bare_text_deinit(struct bare_text *text);

uint32_t bare_text_line(const struct bare_text *text, size_t offset);
/* The span without the empty lines at its ends. */
struct bare_span bare_text_trim(const struct bare_text *text, struct bare_span span);

#endif
