/* Runs Intel's offline compiler. It is a child process because IGC crashes on some input. */
#ifndef OPENCL_OCLOC_H
#define OPENCL_OCLOC_H

#include "base/buffer.h"

/* The program's name, or its path. */
const char *ocloc_program(void);

enum ocloc_outcome {
    OCLOC_DONE,
    /* The log says what is wrong with the input. */
    OCLOC_REJECTED,
    /* It crashed or could not be run. */
    OCLOC_BROKE,
};

/* `arguments` begins with ocloc_program() and ends with NULL. IGC's dumps go to `dump_folder`,
 * unless that is NULL. What it prints is appended to `log`, and so is the cause if it broke. */
enum ocloc_outcome ocloc_run(const char *const arguments[], const char *dump_folder,
                             struct buffer *log);

#endif
