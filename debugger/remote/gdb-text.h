/* Text that passes between a stub and GDB's command language, through files in the exchange folder.
 * That language has no strings and cannot read a reply, so a stub answers with commands. */
#ifndef DEBUGGER_REMOTE_GDB_TEXT_H
#define DEBUGGER_REMOTE_GDB_TEXT_H

#include "debugger/core/frame.h"

/* What GDB sources, and where it puts a command's output for the stub. */
#define ANSWER_FILE ".answer"
#define ANSWER_INPUT_FILE ".input"

/* Appends a command that prints the text, which may hold anything. */
void gdb_text_echo(struct buffer *commands, const char *text);

struct gdb_frame {
    /* As GDB counts. */
    unsigned level;
    /* As frame_find counts. That may be more: at the first instruction of an inlined function, GDB
     * hides its frame in the thread that stopped. */
    unsigned true_level;
    /* If it is not found, `true_level` is `level`. */
    bool is_found;
    struct frame frame;
};

/* A work item's selected frame, from the output of "info frame". */
struct gdb_frame gdb_text_frame(const struct execution *execution, struct lane lane,
                                const char *text);

/* Appends the commands that answer "pp", whose expression may be "". `frame` may be NULL. */
void gdb_text_pp(struct buffer *commands, const struct frame *frame, const char *text);

#endif
