/* The state of one connection, which the files of this folder share. */
#ifndef DEBUGGER_GDB_SESSION_H
#define DEBUGGER_GDB_SESSION_H

#include "debugger/gdb/bindings.h"
#include "debugger/gdb/symbols.h"
#include "debugger/gdb/threads.h"
#include "debugger/remote/remote.h"

/* The protocol does not say which command the user gave, so hooks in igcdbg.gdb do. */
enum command {
    /* All work items run, and any of them may stop. */
    COMMAND_CONTINUE,
    /* step, next, finish, until or advance: only one work item may stop. */
    COMMAND_STEP,
    /* stepi or nexti: it may also stop in code that has no source line. */
    COMMAND_STEP_INSTRUCTION,
};

/* What is kept for one run of the program. It is zeroed when that ends. */
struct process {
    bool is_in_jit_hook;
    struct symbols symbols;
    struct threads threads;
    /* Where "work-item" or "start" wants the next resumption to end. */
    bool has_goal;
    struct goal goal;
    /* Of the last stop that the user saw. */
    bool was_stepping;
    /* Of the result that "finish" waits for. */
    enum dtype result_dtype;
    /* A thread that GDB believes to have stepped off a breakpoint, or 0. See resume.c. */
    uint32_t nudged_thread;
    /* A write to report once more, in the watchpoint's own work item. See stop-reply.h. */
    bool repeats_write;
    struct stop write;
    size_t write_watchpoint;
};

struct session {
    /* First, so that the front end's context is the session too. */
    struct remote remote;
    /* That of its inferior. */
    struct debugger *debugger;
    struct process process;
    /* What the user is to be told if GDB shows the last stop. */
    struct buffer note;
    /* The output of "info breakpoints" as the run began. */
    struct buffer pending_table;
    /* The user has disabled a breakpoint. GDB does not say where that is, so any symbol file may
     * be needed for it. No hook tells of those that an editor disables. */
    bool has_disabled;
    /* At ADDRESS_NOTE and ADDRESS_NOTE_COMMAND. */
    struct buffer shown_note;
    const char *note_command;
    struct bindings bindings;
    /* GDB has asked for threads as XML, so it names them itself. */
    bool reads_thread_names;
    /* The arguments of the next monitor command, each followed by a NUL. */
    struct buffer words;
    /* The answers that are running, or that an error has cut short. */
    unsigned answer_depth;
    /* The nesting of the last answer that has asked back. */
    unsigned input_nesting;
    /* GDB's input-radix was not ten at the last command that took words. */
    bool has_other_radix;
    /* From "start", for the next run, and from "launch-end". */
    bool stops_in_first_kernel, stops_at_launch_end;
    /* Of the files that anchor.c has made. */
    unsigned anchor_count;
    /* The program has just ended by itself. */
    bool has_ended;
    enum command command;
    uint32_t command_thread;
};

/* Ends the run, if one is under way, and forgets it. */
void session_end_run(struct session *session);

#endif
