/* Standard output as a terminal or a pipe: colour, progress, and the end of the output. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_NAME,
    STYLE_SOURCE,
    STYLE_FAINT,
    STYLE_WARNING,
};

/* Call before the first output. A closed pipe then ends the program with no message. */
void terminal_prepare_output(void);
/* False, after a complaint, if some output could not be written. */
bool terminal_finish_output(void);

/* Both print text that may hold anything; control characters, a line feed too, come out as \xNN,
 * and a tab as a space. The style shows only on a terminal, and not under NO_COLOR. */
void terminal_print(enum style style, const char *text);
void terminal_printf(enum style style, const char *format, ...) PRINTF_LIKE(2, 3);
/* The columns that terminal_print takes for the text. */
size_t terminal_width(const char *text);
void terminal_pad(size_t columns);

/* Shows a count on standard error, if that is a terminal and the work has taken a while. A total of
 * 0 is not shown. */
void terminal_progress(const char *what, size_t done, size_t total);
void terminal_clear_progress(void);
/* The same only if standard output is a terminal too; call it before a line of output. */
void terminal_make_room(void);

/* For a terminal that another program writes to: the text stands at the cursor, which stays where
 * it is, so that program's unfinished line is kept. "" takes it away. It goes to standard error. */
bool terminal_shows_status(void);
void terminal_status(const char *text);

#endif
