/* Compares what a command printed with what its script expects. */
#ifndef CLI_SCRIPT_MATCH_H
#define CLI_SCRIPT_MATCH_H

#include "cli/script/script.h"

struct step_output {
    /* With no empty ones. Each run of white space is one space, and there is none at either end. */
    string_list lines;
    /* GDB refused the command, in the last line. */
    bool is_error;
    /* False if the session ended before the command did. */
    bool is_complete;
};

/* Adds the lines of `text` to the output. */
void match_add_text(struct step_output *output, struct arena *arena, const char *text, size_t size);

/* Whether a whole line matches. "..." stands for any text, and any white space for any other. */
bool match_line(const char *pattern, const char *line);

enum verdict {
    VERDICT_PASSED,
    VERDICT_LINE_MISSING,
    VERDICT_LINE_FORBIDDEN,
    VERDICT_UNEXPECTED_ERROR,
};

/* `*line` becomes the line of the script that a failure is to be reported at. */
enum verdict match_step(const struct step *step, const struct step_output *output, unsigned *line);

#endif
