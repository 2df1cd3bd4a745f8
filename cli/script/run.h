/* One run of a script, as an "igcdbg gdb" in a child process. Several can be under way at once. */
#ifndef CLI_SCRIPT_RUN_H
#define CLI_SCRIPT_RUN_H

#include <sys/types.h>

#include "cli/script/match.h"

#define SCRIPT_RUN_OUTPUT_LIMIT ((size_t)64 << 20)

struct script_run_options {
    /* More words for "igcdbg gdb". They come after the script's own, and so win. */
    string_list arguments;
    /* In seconds. The first wins over the script's, the second does not. */
    unsigned timeout, default_timeout;
};

enum script_run_end {
    SCRIPT_RUN_FINISHED,
    SCRIPT_RUN_TIMED_OUT,
    SCRIPT_RUN_TOO_MUCH_OUTPUT,
    SCRIPT_RUN_CANCELLED,
};

struct script_run {
    const struct script *script;
    unsigned timeout;
    /* Has the child's output; -1 once the run is over. */
    int descriptor;
    /* In milliseconds of script_run_now. */
    int64_t deadline;

    /* Once it is over: an output for each step, and what came before the first. */
    enum script_run_end end;
    int wait_status;
    struct step_output *outputs, preamble;

    pid_t process;
    char *folder;
    struct buffer transcript;
    struct arena arena;
};

int64_t script_run_now(void);

/* The script is borrowed. */
struct script_run *script_run_start(const struct script *script,
                                    const struct script_run_options *options, struct error *error);
/* Ends the child if it still runs. */
void script_run_destroy(struct script_run *run);

/* Takes what output there is, and looks at the clock. It never waits for long. */
void script_run_advance(struct script_run *run);

#endif
