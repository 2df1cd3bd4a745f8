/* What the kernels of one run were made of, kept after they are gone. */
#ifndef DEBUGGER_CORE_LAUNCHED_H
#define DEBUGGER_CORE_LAUNCHED_H

#include "base/array.h"
#include "dwarf/model/model.h"

/* A line that GDB can put a breakpoint on. */
struct launched_line {
    uint32_t line;
    /* Where that breakpoint stops: on a later line for a function's heading; 0 if it never does. */
    uint32_t stop;
};

struct launched_file {
    const char *path;
    /* Of those that have code. */
    uint32_t last_line;
    ARRAY(struct launched_line) lines; /* ascending */
};

/* A zeroed struct is empty. */
struct launched {
    ARRAY(struct launched_file) files;
    /* Names, each once. */
    ARRAY(const char *) functions;
    size_t kernel_count;
    struct arena arena;
};

void launched_deinit(struct launched *launched);
void launched_add(struct launched *launched, const struct model *model);
bool launched_has_function(const struct launched *launched, const char *name);
/* Where a breakpoint on that line goes; NULL if it has no place. */
const struct launched_line *launched_place(const struct launched_file *file, uint32_t line);

#endif
