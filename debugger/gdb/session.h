/* The state of one connection, which the files of this folder share. */
#ifndef DEBUGGER_GDB_SESSION_H
#define DEBUGGER_GDB_SESSION_H

#include "debugger/gdb/breakpoints.h"
#include "debugger/gdb/connection.h"
#include "debugger/gdb/launched.h"
#include "debugger/gdb/stub.h"
#include "debugger/gdb/symbols.h"
#include "debugger/gdb/threads.h"
#include "debugger/gdb/watchpoints.h"

/* The protocol does not say which command the user gave, so hooks in igcdbg.gdb do. */
enum command {
    /* All work items run, and any of them may stop. */
    COMMAND_CONTINUE,
    /* step, next, finish, until or advance: only one work item may stop. */
    COMMAND_STEP,
    /* stepi or nexti: it may also stop in code that has no source line. */
    COMMAND_STEP_INSTRUCTION,
};

/* GDB's numbers, which are not the host's. */
enum gdb_signal {
    GDB_SIGNAL_NONE = 0,
    GDB_SIGNAL_INT = 2,
    GDB_SIGNAL_ILL = 4,
    GDB_SIGNAL_TRAP = 5,
    GDB_SIGNAL_ABRT = 6,
    GDB_SIGNAL_SEGV = 11,
};

/* Where the "work-item" command wants the next resumption to end. */
struct goal {
    bool is_set;
    uint64_t group_index;
    struct lane lane;
    uint32_t offset;
    /* The work item has finished. */
    bool is_past;
};

/* One run of the program. A zeroed struct means that none is under way. */
struct process {
    struct server *server;
    int pid;
    bool is_paused;
    bool is_in_jit_hook;
    struct symbols symbols;
    struct threads threads;
    /* NULL between launches. */
    struct execution *execution;
    struct history history;
    struct shadow *shadows;
    struct goal goal;
    bool is_going_backwards;
    /* Of the last stop that was reported, and of the last that the user saw. */
    struct lane stopped_lane;
    bool was_stepping;
    char shown_note[1024];
    /* The launch ends with this failure if GDB passes on the signal that stands for it. */
    bool has_fault;
    struct error fault;
    /* A thread that GDB believes to have stepped off a breakpoint, or 0. See resume.c. */
    uint32_t nudged_thread;
};

struct session {
    const struct stub_options *options;
    struct connection connection;
    /* The answer to the packet in hand. */
    struct buffer reply;
    struct buffer last_stop;
    /* What the user is to be told if GDB shows that stop. */
    struct buffer note;
    /* It has asked for threads as XML, so it names them itself. */
    bool reads_thread_names;
    /* The arguments of the next monitor command, each followed by a NUL. */
    struct buffer words;

    /* From "file", "set environment", "set cwd", "tty", "history-limit" and "start", for the next
     * run. */
    struct arena settings;
    ARRAY(char *) environment;
    const char *program, *working_folder, *terminal;
    size_t history_limit;
    bool stops_in_first_kernel;

    struct process process;
    struct launched launched;
    struct breakpoints breakpoints;
    struct watchpoints watchpoints;
    /* The threads of the "Hg" and "Hc" packets. */
    uint32_t selected_thread, resumed_thread;
    enum command command;
    uint32_t command_thread;
};

/* A thread id as GDB writes it, "pPID.TID". "Any" and "all" give 0. */
uint32_t session_take_thread(const char **text);
void session_put_thread(struct session *session, uint32_t thread);
/* Answers a qXfer packet, whose "OFFSET,SIZE" is `text`, and frees the document. */
void session_send_document(struct session *session, const char *text, struct buffer *xml);
/* Makes the reply a stop of that thread. `reason` is "" or fields such as "swbreak:;". */
void session_report_stop(struct session *session, uint32_t thread, enum gdb_signal signal,
                         const char *reason);

#endif
