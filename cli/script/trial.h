/* One run of a script, as an "igcdbg gdb" in a child process. Several can be under way at once. */
#ifndef CLI_SCRIPT_TRIAL_H
#define CLI_SCRIPT_TRIAL_H

#include <sys/types.h>

#include "cli/script/match.h"

#define TRIAL_OUTPUT_LIMIT ((size_t)64 << 20)

struct trial_options {
    /* More words for "igcdbg gdb". They come after the script's own, and so win. */
    string_list arguments;
    /* In seconds. The first wins over the script's, the second does not. */
    unsigned timeout, default_timeout;
};

enum trial_end {
    TRIAL_FINISHED,
    TRIAL_TIMED_OUT,
    TRIAL_TOO_MUCH_OUTPUT,
    TRIAL_CANCELLED,
};

struct trial {
    const struct script *script;
    unsigned timeout;
    /* Has the child's output; -1 once the trial is over. */
    int descriptor;
    /* In milliseconds of trial_now. */
    int64_t deadline;

    /* Once it is over: an output for each step, and what came before the first. */
    enum trial_end end;
    int wait_status;
    struct step_output *outputs, preamble;

    pid_t process;
    char *folder;
    struct buffer transcript;
    struct arena arena;
};

int64_t trial_now(void);

/* The script is borrowed. */
struct trial *trial_start(const struct script *script, const struct trial_options *options,
                          struct error *error);
/* Ends the child if it still runs. */
void trial_destroy(struct trial *trial);

/* Takes what output there is, and looks at the clock. It never waits for long. */
void trial_advance(struct trial *trial);

#endif
