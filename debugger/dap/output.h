/* Text that would otherwise end up among the protocol's messages, as events. */
#ifndef DEBUGGER_DAP_OUTPUT_H
#define DEBUGGER_DAP_OUTPUT_H

#include <stdio.h>

#include "debugger/dap/editor.h"

/* The program's standard output or error. */
struct output_pipe {
    const char *category;
    /* Our end and the program's. Ours never sees the other closed, so it can always be polled. */
    int ends[2];
    /* The start of a character. */
    uint8_t kept[4];
    size_t kept_size;
};

struct output {
    struct editor *editor;
    struct output_pipe pipes[2];
    /* For struct server_options. The program's input is empty. */
    int streams[3];
    /* The one that `stderr` was. */
    FILE *real_stderr;
};

/* Also takes over `stderr`, for what the runtime has to say. Deinit it after a failure too. */
bool output_init(struct output *output, struct editor *editor, struct error *error);
void output_deinit(struct output *output);

/* Sends what has been written so far. With `is_final`, even half a character. */
void output_forward(struct output *output, bool is_final);

#endif
