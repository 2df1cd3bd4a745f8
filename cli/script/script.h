/* A test script: a program, GDB commands, and the output expected of each. docs/testing.md has the
 * format. */
#ifndef CLI_SCRIPT_SCRIPT_H
#define CLI_SCRIPT_SCRIPT_H

#include "base/array.h"
#include "base/buffer.h"

#define SCRIPT_SIZE_LIMIT ((size_t)4 << 20)
#define SCRIPT_STEP_LIMIT 10000

/* Lines count from 1. */
struct expectation {
    unsigned line;
    const char *pattern;
    /* No line of the output may match. */
    bool is_negative;
};

struct step {
    unsigned line, last_line;
    /* With its continuation lines, if it has any. */
    const char *command;
    ARRAY(struct expectation) expectations;
};

typedef ARRAY(const char *) string_list;

struct script {
    const char *path;
    /* The file, cut at its line ends. Each line keeps its own, and the first any byte order mark.
     */
    string_list lines;

    /* The words of the settings. `program` is empty if the options name a dump or a capture. */
    string_list program, options, environment;
    /* In seconds. */
    unsigned timeout;
    ARRAY(struct step) steps;

    struct arena arena;
};

/* Fills `script`, which needs its deinit after a failure too. An error names the file and line. */
bool script_read(struct script *script, const char *path, struct error *error);
void script_deinit(struct script *script);

bool script_expects_anything(const struct script *script);
/* False unless all of `text` is a number of seconds that a time-out can be. */
bool script_parse_seconds(const char *text, unsigned *seconds);

#endif
