/* One request from igcdbg.gdb, and the GDB commands that answer it. */
#ifndef DEBUGGER_GDB_ANSWER_H
#define DEBUGGER_GDB_ANSWER_H

#include "debugger/gdb/view.h"
#include "debugger/remote/gdb-text.h"

/* Before the name of a request that answer_find_frame has made again. */
#define ANSWER_WITH_FRAME "framed-"
/* Before both, in a request that answer_ask_back has made. */
#define ANSWER_WITH_INPUT "back-"

struct answer {
    struct session *session;
    const char *request;
    /* The answers that this one runs within. */
    unsigned nesting;
    /* NULL between launches. */
    const struct execution *execution;
    ARRAY(const char *) words;
    /* The selected thread, and the selected frame's pc and call depth. */
    struct view view;
    uint64_t pc;
    unsigned depth;
    /* The input is the output of "info frame". */
    bool has_frame_input;

    struct buffer commands;
    struct arena arena;
};

/* Has GDB print text, which may hold anything. */
void answer_print(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Has GDB run a command and then make the request `next`, which can read that command's output
 * with answer_input, and which gets the same words. */
void answer_ask_back(struct answer *answer, const char *command, const char *next);
/* Has GDB run a command, and drops what that prints. */
void answer_run_quietly(struct answer *answer, const char *command);
/* Finds the selected frame, if there is one. False if GDB has to be asked: the request is then made
 * again. */
bool answer_find_frame(struct answer *answer, struct gdb_frame *frame);
/* Neither is ever NULL: a file that cannot be read is empty. */
char *answer_input(struct answer *answer);
char *answer_read_file(struct answer *answer, const char *path);
/* The words from `first` on, with spaces between them. Never NULL. */
const char *answer_join_words(struct answer *answer, size_t first);
/* False, having said so, unless a work item is selected. */
bool answer_needs_work_item(struct answer *answer);

#endif
