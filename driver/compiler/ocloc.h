/* Runs Intel's offline compiler. It is a child process because IGC crashes on some input. */
#ifndef DRIVER_COMPILER_OCLOC_H
#define DRIVER_COMPILER_OCLOC_H

#include "base/arena.h"
#include "base/buffer.h"
#include "isa/gpu.h"

/* Whether this process's programs are for IGC 2: the GPU needs it, or the process has loaded a
 * SYCL runtime of 2025 or later. IGC 1 cannot link that compiler's SPIR-V, and crashes on some of
 * oneMKL's kernels. */
bool ocloc_prefers_igc2(const struct gpu *gpu);
/* The name of the ocloc to compile with, or its path, which may be in `arena`. */
const char *ocloc_program(bool needs_igc2, struct arena *arena);
bool ocloc_is_igc2(const char *program);
/* Whether there is an IGC 2, or else a compiler that the user has chosen. */
bool ocloc_has_igc2(void);
/* Whether no variable chooses another compiler, or changes its code. */
bool ocloc_is_as_installed(void);

enum ocloc_outcome {
    OCLOC_DONE,
    /* The log says what is wrong with the input. */
    OCLOC_REJECTED,
    /* It crashed or could not be run. */
    OCLOC_BROKE,
};

struct ocloc_call {
    /* They begin with ocloc_program() and end with NULL. */
    const char *const *arguments;
    /* For IGC's dumps, or NULL. */
    const char *dump_folder;
    /* Each is "NAME=value", for a variable that the user may have set instead. They end with NULL.
     */
    const char *const *settings;
    /* Where the dynamic loader may leave files for ocloc_list_libraries, or NULL. */
    const char *trace_folder;
};

/* What it prints is appended to `log`, and so is the cause if it broke. */
enum ocloc_outcome ocloc_run(const struct ocloc_call *call, struct buffer *log);

/* Appends all that decides the result but the arguments, the input and the libraries. Returns false
 * if that is not known. */
bool ocloc_describe(const struct ocloc_call *call, struct buffer *description);
/* After a run: appends the path of each library that was loaded, on a line of its own. */
void ocloc_list_libraries(const struct ocloc_call *call, struct buffer *libraries);

#endif
