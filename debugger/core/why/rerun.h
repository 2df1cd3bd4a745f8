/* Runs a stretch of history again on the side. Global memory is as it was then until the rerun is
 * over, and is then put back; the session's own threads and history are never touched. */
#ifndef DEBUGGER_CORE_WHY_RERUN_H
#define DEBUGGER_CORE_WHY_RERUN_H

#include "debugger/core/epoch.h"
#include "emulator/trace.h"
#include "runtime/rehearsal.h"

/* After that many instructions of an epoch. */
struct moment {
    const struct epoch *epoch;
    uint64_t tick;
};

/* So many instructions earlier, or as early as history has the same work-group. */
struct moment moment_before(struct moment moment, uint64_t ticks);
struct moment moment_after(struct moment moment, uint64_t ticks);
bool moment_starts_group(struct moment moment);

enum last_write {
    WRITE_FOUND,
    WRITE_BY_USER,
    /* Not since the launch began, or unless it is global memory, the work-group. */
    WRITE_NONE,
    /* Not for as far as history goes back. */
    WRITE_FORGOTTEN,
    WRITE_NO_MEMORY,
};

/* For some bytes of memory. With WRITE_FOUND, moves the moment back to just after the write. */
enum last_write rerun_find_write(const struct history *history, const struct storage *storage,
                                 size_t size, struct moment *moment);

/* A zeroed struct may be freed. It must not be moved. */
struct rerun {
    /* The work-group as it runs again. */
    struct execution *execution;
    struct emu_trace *trace;
    struct moment start, now;
    /* The values that stand for the user's changes. */
    ARRAY(uint32_t) changes;

    /* What going back to the epoch's start has overwritten, and what running from there has. */
    struct journal undone;
    struct rehearsal rehearsal;
    struct emu_setup setup;
    struct emu_group *plain_group;
    /* Where the threads are in the epoch's schedule. */
    size_t slice;
    uint64_t spent;
};

/* Goes to that moment. The trace begins there. False if memory ran out. */
bool rerun_open(struct rerun *rerun, const struct history *history, struct moment start);
void rerun_deinit(struct rerun *rerun);

/* Told of each step of the trace, counted from 1, before that thread takes it. */
typedef void rerun_visitor(void *context, unsigned thread, uint32_t step);
/* False if the trace filled up first. */
bool rerun_trace(struct rerun *rerun, struct moment end, rerun_visitor *visit, void *context);

/* The latest of the values that those bytes are now part of; 0 if the trace has met none. */
uint32_t rerun_value_in(const struct rerun *rerun, const struct storage *storage, size_t size);
bool rerun_is_change(const struct rerun *rerun, uint32_t value);

#endif
