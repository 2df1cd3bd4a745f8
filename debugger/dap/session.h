/* The state of one session, which the files of this folder share. */
#ifndef DEBUGGER_DAP_SESSION_H
#define DEBUGGER_DAP_SESSION_H

#include "debugger/core/inferior.h"
#include "debugger/core/source-level/move.h"
#include "debugger/dap/dap.h"
#include "debugger/dap/editor.h"
#include "debugger/dap/handles.h"
#include "debugger/dap/host.h"
#include "debugger/dap/output.h"
#include "debugger/dap/sources.h"

/* The thread that stands for the program on the host. */
#define HOST_THREAD 1

enum phase {
    /* Until both "launch" and "configurationDone". */
    PHASE_SETTING_UP,
    PHASE_RUNNING,
    /* In a launch, or else suspended by a signal. A stop in Python is that of struct host. */
    PHASE_STOPPED,
    PHASE_ENDED,
};

struct session {
    const struct dap_options *options;
    struct wire wire;
    struct editor editor;
    struct output output;
    /* An epoll descriptor, which can be read when session_serve has something to do. */
    int activity;

    enum phase phase;
    bool is_initialized, is_configured;
    bool stops_on_entry, only_runs;
    /* Of PHASE_RUNNING: what is to be done first, and what the editor has asked for since. */
    struct move move;
    bool wants_pause, wants_end;
    /* This launch passes its breakpoints and does not stop at a fault. */
    bool is_quiet;

    struct suppressions suppressions;
    struct inferior inferior;
    /* That of the inferior. */
    struct debugger *debugger;
    struct triggers triggers;
    struct sources sources;
    struct host host;
    /* Of PHASE_STOPPED. */
    struct arrival arrival;
    struct handles handles;
};

/* Passes on the program's output and answers the requests that have come, with no waiting. It is
 * also called in the middle of a motion, so a handler only takes note of what is to run or end. */
void session_serve(struct session *session);

#endif
