#include "cli/supervisor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/terminal.h"
#include "runtime/heap.h"

/* For this long a launch has the server to itself, and cannot be interrupted. */
#define FOREGROUND_MS 5
#define PROGRESS_DELAY_MS 1500
#define PROGRESS_INTERVAL_MS 250
#define NEVER INT64_MAX

struct running_launch {
    const struct launch *launch;
    struct checked_launch *checked;
    /* May be NULL. */
    struct compared_launch *compared;
    bool is_recorded, is_cancelled;
    /* As from clock_milliseconds. */
    int64_t start, timeout, interruption;
};

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static void clear_progress(struct supervisor *supervisor)
{
    if (supervisor->shows_progress)
        terminal_status("");
    supervisor->shows_progress = false;
}

static void show_progress(struct supervisor *supervisor, int64_t now)
{
    const struct running_launch *oldest = supervisor->running.items;
    supervisor->next_progress = oldest->start + PROGRESS_DELAY_MS;
    if (now < supervisor->next_progress)
        return;
    supervisor->next_progress = now + PROGRESS_INTERVAL_MS;
    /* A program that has gone on may be writing to the terminal, or reading a line from it. */
    if (oldest->launch->heap->backlog->is_unattended)
        clear_progress(supervisor);
    if (oldest->launch->heap->backlog->is_unattended || !terminal_shows_status())
        return;
    SCOPED(buffer) line = {0};
    buffer_printf(
        &line, "igcdbg: kernel %s: %" PRId64 " s, %" PRIu64 " of %" PRIu64 " %s done",
        checks_kernel_name(&supervisor->checks, oldest->launch->kernel),
        (now - oldest->start) / 1000, schedule_groups_done(checks_schedule(oldest->checked)),
        oldest->launch->group_total, oldest->launch->is_tritons ? "programs" : "work-groups");
    terminal_status(buffer_text(&line));
    supervisor->shows_progress = true;
}

/* `timed_out` is why it is stopped, if it has not ended. */
static void finish(struct supervisor *supervisor, const struct running_launch *running,
                   bool timed_out)
{
    char reason[80] = "interrupted";
    if (timed_out && supervisor->timeout_seconds > 0)
        snprintf(reason, sizeof reason, "timed out after %g s", supervisor->timeout_seconds);
    else if (timed_out)
        snprintf(reason, sizeof reason,
                 "stopped after %" PRId64 " s, long after its reference has ended",
                 (running->timeout - running->start) / 1000);
    clear_progress(supervisor);
    struct error failure;
    enum schedule_outcome outcome =
        checks_end(running->checked, timed_out ? REPORT_FINDING : REPORT_NOTE, reason, &failure);
    if (running->is_recorded)
        recorder_end(supervisor->recorder, outcome == SCHEDULE_DONE);
    if (running->compared)
        crosscheck_end(running->compared, outcome == SCHEDULE_DONE,
                       outcome == SCHEDULE_STOPPED && !timed_out);
    supervisor->has_cancelled |= running->is_cancelled && outcome == SCHEDULE_STOPPED;
    server_answer_launch(supervisor->server, running->launch,
                         outcome == SCHEDULE_DONE     ? PROTOCOL_DONE
                         : outcome == SCHEDULE_FAILED ? PROTOCOL_FAILED
                                                      : PROTOCOL_STOPPED,
                         failure.message);
}

void supervisor_start(struct supervisor *supervisor, const struct launch *launch)
{
    int64_t allowed = 1 + (int64_t)(supervisor->timeout_seconds * 1000);
    bool has_limit = supervisor->timeout_seconds > 0;
    const struct schedule_options options = {
        supervisor->jobs, has_limit ? earlier(FOREGROUND_MS, allowed) : FOREGROUND_MS,
        supervisor->wake};
    struct running_launch running = {launch, .interruption = NEVER};
    const struct watcher recording = {recorder_watch, supervisor->recorder};
    running.is_recorded = supervisor->recorder && recorder_begin(supervisor->recorder, launch);
    running.compared =
        supervisor->crosscheck ? crosscheck_begin(supervisor->crosscheck, launch) : NULL;
    struct error failure;
    running.checked = checks_start(&supervisor->checks, launch, &options,
                                   running.is_recorded ? &recording : NULL, &failure);
    if (!running.checked) {
        if (running.is_recorded)
            recorder_end(supervisor->recorder, false);
        if (running.compared)
            crosscheck_end(running.compared, false, true);
        server_finish_launch(supervisor->server, &failure);
        return;
    }
    running.start = schedule_start_time(checks_schedule(running.checked));
    running.timeout = has_limit          ? running.start + allowed
                      : running.compared ? running.start + crosscheck_patience(running.compared)
                                         : NEVER;
    if (checks_is_running(running.checked) && ARRAY_APPEND(NULL, &supervisor->running, running)) {
        /* The recorder takes one launch at a time, and a comparison holds up the server. */
        server_set_aside(supervisor->server, running.is_recorded || running.compared);
    } else {
        finish(supervisor, &running, false);
    }
}

int supervisor_tend(struct supervisor *supervisor)
{
    int64_t now = clock_milliseconds(), next = NEVER;
    for (size_t i = supervisor->running.count; i-- > 0;) {
        const struct running_launch *running = &supervisor->running.items[i];
        int64_t end = earlier(running->timeout, running->interruption);
        if (now < end && checks_is_running(running->checked)) {
            next = earlier(next, end);
            continue;
        }
        finish(supervisor, running, now >= running->timeout);
        ARRAY_REMOVE(&supervisor->running, i);
    }
    if (supervisor->running.count == 0)
        return -1;
    if (now >= supervisor->next_progress)
        show_progress(supervisor, now);
    return (int)(earlier(next, supervisor->next_progress) - now);
}

void supervisor_interrupt(struct supervisor *supervisor, const struct launch *launch)
{
    FOR_EACH (running, &supervisor->running)
        if (running->launch == launch)
            running->interruption = 0;
}

void supervisor_cancel_all_after(struct supervisor *supervisor, int64_t milliseconds)
{
    FOR_EACH (running, &supervisor->running) {
        running->is_cancelled = true;
        running->interruption = earlier(running->interruption, clock_milliseconds() + milliseconds);
    }
}

void supervisor_stop(struct supervisor *supervisor)
{
    FOR_EACH (running, &supervisor->running)
        finish(supervisor, running, false);
    free(supervisor->running.items);
    supervisor->running = (__typeof__(supervisor->running)){0};
}
