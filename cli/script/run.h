/* One run of a script, as an "igcdbg gdb" in a child process. Several can be under way at once. */
#ifndef CLI_SCRIPT_RUN_H
#define CLI_SCRIPT_RUN_H

#include <sys/types.h>

#include "cli/script/match.h"

#define SCRIPT_RUN_OUTPUT_LIMIT ((size_t)64 << 20)

struct script_run_options {
    /* More words for "igcdbg gdb". They come after the script's own, and so win. */
    string_list arguments;
    /* In seconds. Unless it is 0, it wins over the script's. */
    unsigned timeout;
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
    /* In milliseconds of the monotonic clock. */
    int64_t deadline;

    /* Once it is over: an output for each step, and what came before the first. */
    enum script_run_end end;
    struct step_output *outputs, preamble;

    pid_t process;
    char *folder;
    struct buffer transcript;
    struct arena arena;
};

/* Fills `run`, which borrows the script and needs its deinit after a failure too. */
bool script_run_start(struct script_run *run, const struct script *script,
                      const struct script_run_options *options, struct error *error);
/* Ends the child if it still runs. */
void script_run_deinit(struct script_run *run);

/* Takes what output there is, and looks at the clock. It never waits for long. */
void script_run_advance(struct script_run *run);

/* Rewrites the script with what was printed: the expectations of each command that failed, or of
 * all if it has none. The rest of the file stays as it is. Every command of the run must be
 * complete. */
bool script_update(const struct script_run *run, struct error *error);

#endif
