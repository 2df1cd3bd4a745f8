/* Reads what only the program's Python interpreter knows, if it has one: CPython 3.9 or later.
 *
 * The caller may be deep inside SYCL, holding its locks. So no Python code is ever run, which could
 * hand the GIL to a thread that wants those locks, run a finalizer, or swallow a KeyboardInterrupt.
 * And the caller never blocks on the GIL: if it has released it, another thread takes it and does
 * the reading, and is given up on after a second. */
#ifndef DRIVER_HOST_INTERPRETER_H
#define DRIVER_HOST_INTERPRETER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* No text is NULL. */
struct interpreter_frame {
    /* The code's co_filename and co_name, and the __name__ of its globals. */
    const char *file, *function, *module;
    uint32_t line;
    /* The line as linecache has it; "" if it does not. */
    const char *text;
};

/* Code that is in no file, but whose text linecache has: a notebook's cell, or what was given to
 * exec(). */
struct interpreter_cell {
    const char *name, *text;
};

struct interpreter_module {
    const char *name, *file;
};

struct interpreter_file {
    const char *path;
    /* How many files had been opened when this one last was. */
    long number;
};

/* A zeroed struct is empty. */
struct interpreter_facts {
    /* Those of the calling thread, innermost first. */
    ARRAY(struct interpreter_frame) frames;
    /* Oldest first. */
    ARRAY(struct interpreter_cell) cells;
    ARRAY(struct interpreter_module) modules;
    /* The files that the program has opened for reading, least recent first. */
    ARRAY(struct interpreter_file) opened;
    struct arena arena;
};

enum interpreter_topic {
    INTERPRETER_FRAMES = 1,
    INTERPRETER_CELLS = 2,
    /* Modules and opened files. */
    INTERPRETER_FILES = 4,
};

/* Fills empty facts with those `topics`. They stay empty if the calling thread is not Python's. */
void interpreter_read(unsigned topics, struct interpreter_facts *facts);
void interpreter_facts_deinit(struct interpreter_facts *facts);

/* Whether Python code has called the driver, in this call or an earlier one. */
bool interpreter_is_the_caller(void);

#endif
