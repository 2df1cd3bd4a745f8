/* The answers to the requests of igcdbg.gdb. monitor.c has their names. */
#ifndef DEBUGGER_GDB_COMMANDS_H
#define DEBUGGER_GDB_COMMANDS_H

#include "debugger/gdb/answer.h"
#include "jit-reader/prompt/routes.h"

/* A command that came by way of "in-python" (jit-reader/prompt/routes.h). */
struct routed {
    /* All of it; its name, with any format and options; and what follows those. */
    const char *line, *head, *arguments;
    bool has_format;
    /* Filled in for the commands that evaluate at once. */
    struct gdb_frame selected;
};

/* in-python.c */
void in_python(struct answer *answer);
/* Has GDB run a command that is made of the user's text. */
void in_python_run(struct answer *answer, const char *format, ...) PRINTF_LIKE(2, 3);

/* unassigned.c. Where the command takes the address of a variable of C that has not been assigned
 * yet, assigns to it or watches its memory, puts that memory in place of the name. */
void unassigned_give_places(struct answer *answer, enum route route, struct routed *command);

/* A text of the user's, and whose expression it is. */
struct reading {
    const char *text;
    const struct frame *frame;
    /* NULL if the text is not one that the evaluator knows. */
    struct expression *expression;
    /* With Python's meaning; NULL if there is an error, or if it assigns. */
    const struct object *object;
    struct error error;
    /* GDB has a meaning for it, or else an error that it has always given. */
    bool is_for_gdb;
};

/* reading.c. It borrows the text and the frame. */
struct reading reading_make(struct answer *answer, const char *text,
                            const struct gdb_frame *selected);
void reading_deinit(struct reading *reading);
/* False, having shown the error, if it has no value. */
bool reading_needs_value(struct answer *answer, const struct reading *reading);
/* Whether its variables are Triton's. GDB would take them for the memory that has their copies. */
bool reading_names_copies(const struct reading *reading);
/* Binds a text (bindings.h), and returns what GDB is to be given in its place: the text itself if
 * it cannot be bound. */
const char *reading_bind(struct answer *answer, const struct binding *wanted);
const char *reading_bind_condition(struct answer *answer, const char *text);

/* print-commands.c */
void print_command_pp(struct answer *answer);
void print_command_why(struct answer *answer);
void print_command_print(struct answer *answer, const struct routed *command);
/* Its second round, once GDB has given the value a number. */
void print_command_show(struct answer *answer);
void print_command_output(struct answer *answer, const struct routed *command);
void print_command_display(struct answer *answer, const struct routed *command);
/* Its second round, with the output of a bare "display". */
void print_command_show_display(struct answer *answer);
void print_command_set(struct answer *answer, const struct routed *command);

/* format-commands.c */
void format_command_printf(struct answer *answer, const struct routed *command);
void format_command_dprintf(struct answer *answer, const struct routed *command);

/* break-commands.c */
void break_command_break(struct answer *answer, const struct routed *command);
void break_command_condition(struct answer *answer, const struct routed *command);
void break_command_list(struct answer *answer, const struct routed *command);
/* Runs a command that makes a breakpoint, and shows its output in the user's own words. */
void break_command_run(struct answer *answer, const char *command);
/* The second rounds of those. */
void break_command_show(struct answer *answer);
void break_command_set_condition(struct answer *answer);

/* anchor.c: what is done after GDB's "condition" and "dprintf". The first asks for the second. */
void anchor_after_condition(struct answer *answer);
void anchor_pending(struct answer *answer);

/* hooks.c: puts igcdbg's hooks beside the user's. The first asks for the second. */
void hooks_check(struct answer *answer);
void hooks_install(struct answer *answer);

/* notes.c: what GDB is to show besides its own output, at ADDRESS_NOTE. */
void note_stop(struct session *session);
void note_host_frames(struct session *session);
/* Comes before "finish", so that the note of its stop has the function's result. */
void note_finish(struct answer *answer);

/* item-commands.c: "work-item", "launch-end" and "lanes". */
void item_command_go(struct answer *answer);
void item_command_launch_end(struct answer *answer);
void item_command_lanes(struct answer *answer);

/* array-command.c: "print-array". */
void array_command_start(struct answer *answer);
/* Its second round, if GDB had to send a layout. */
void array_command_by_shape(struct answer *answer);

/* registers-command.c, code-command.c: the GPU itself, where GDB's own commands would show x86. */
void machine_command_registers(struct answer *answer);
/* With no words, the code of the selected frame's line or function. A word names a function. */
void machine_command_line(struct answer *answer);
void machine_command_function(struct answer *answer);
/* Their second round, if they were given addresses. */
void machine_command_addresses(struct answer *answer);
/* Follows GDB's "x", which would have shown code as x86. Its word is the last address that was
 * shown. */
void machine_command_examined(struct answer *answer);

/* watch-command.c: what is done around watch, rwatch and awatch. */
void watch_command_set(struct answer *answer, const struct routed *command);
void watch_command_before(struct answer *answer);
/* Each of these three asks for the next. */
void watch_command_after(struct answer *answer);
void watch_command_locate(struct answer *answer);
void watch_command_adapt(struct answer *answer);
/* GDB's "enable" makes it watch the variables' own places again. The first asks for the second. */
void watch_command_after_enable(struct answer *answer);
void watch_command_renew(struct answer *answer);

/* Says, when the program has ended, why a breakpoint never found a place. Its input is GDB's table
 * of breakpoints. */
void unresolved_explain(struct answer *answer);
/* GDB moves a pending breakpoint to the next line with code in silence. The first of these keeps
 * the table of breakpoints as a run begins, and the second says which go where in a new kernel. */
void unresolved_remember(struct answer *answer);
void unresolved_tell_moves(struct session *session, const struct model *model);

#endif
