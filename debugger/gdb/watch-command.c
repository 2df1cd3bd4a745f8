/* What is done around GDB's watch, rwatch and awatch.
 *
 * GDB ties an expression with a local variable, such as out[63], to one thread's frame, and takes
 * no notice of what other threads do to it. So one that names global or local memory is replaced
 * by a watchpoint on that address, which any work item can hit. In any other, the variables that
 * move are tracked (debugger/core/tracking.h), and GDB watches their last known values. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* From the output of "frame" and then of "info breakpoints" for the new watchpoint. False unless it
 * watches an expression, and not an address. */
static bool read_description(struct answer *answer, struct gdb_frame *frame,
                             struct gdb_breakpoint *watchpoint)
{
    char *text = answer_input(answer), *table = strstr(text, "\nNum ");
    *frame = gdb_state_frame(answer, text);
    return gdb_state_next_breakpoint(&table, watchpoint) && watchpoint->expression &&
           !text_starts_with(watchpoint->expression, "-location ");
}

void watch_command_before(struct answer *answer)
{
    watchpoints_forget_finished(&answer->session->debugger->watchpoints, answer->execution);
}

void watch_command_after(struct answer *answer)
{
    if (answer->view.is_work_item)
        answer_ask_back(answer, "igcdbg-describe-breakpoint", "watch-locate");
}

/* The next round gets one word, the address, if the expression has one and needs its frame. An
 * expression that has a meaning on the host needs none. */
void watch_command_locate(struct answer *answer)
{
    struct gdb_frame frame;
    struct gdb_breakpoint watchpoint;
    if (read_description(answer, &frame, &watchpoint))
        buffer_printf(&answer->commands,
                      "frame apply level %u -s eval \"monitor word %%lx\", (long) &(%s)\n"
                      "thread apply 1 -s eval \"monitor word %%lx\", (long) &(%s)\n"
                      "igcdbg-ask watch-adapt\n",
                      frame.level, watchpoint.expression, watchpoint.expression);
}

static bool is_shared(const struct answer *answer)
{
    struct storage storage;
    return answer->words.count == 1 &&
           view_storage(&answer->view, strtoull(answer->words.items[0], NULL, 16), &storage) &&
           (storage_is_in(&storage, EMU_SPACE_GLOBAL) || storage_is_in(&storage, EMU_SPACE_LOCAL));
}

/* GDB reads a watchpoint's expression anew when it is enabled. With a macro for each tracked
 * variable, that makes it watch their values, while it keeps its number, its text and its frame. */
static void point_at_tracked(struct answer *answer, unsigned long number)
{
    struct debugger *debugger = answer->session->debugger;
    SCOPED(buffer) undo = {0};
    for (size_t i = 0; i < debugger->tracking.all.count; i++) {
        struct tracked_variable *tracked = debugger->tracking.all.items[i];
        if (tracked->label != number || !tracked->variable)
            continue;
        const char *name = tracked->variable->name;
        tracking_update(tracked, debugger->execution);
        buffer_printf(&answer->commands, "macro define %s ({typeof(%s)} %#" PRIx64 ")\n", name,
                      name, view_tracked_address(tracked));
        buffer_printf(&undo, "macro undef %s\n", name);
    }
    if (undo.size)
        buffer_printf(&answer->commands, "enable breakpoints %lu\n%s", number, buffer_text(&undo));
    answer->commands.failed |= undo.failed;
}

/* Whether a macro of that name would also replace a field's. */
static bool names_field(struct answer *answer, const char *expression, const char *name)
{
    const char *dot = arena_printf(&answer->arena, ".%s", name);
    const char *arrow = arena_printf(&answer->arena, "->%s", name);
    return !dot || !arrow || strstr(expression, dot) || strstr(expression, arrow);
}

static void track_variables(struct answer *answer, const struct frame *frame,
                            const struct gdb_breakpoint *watchpoint)
{
    for (const char *at = watchpoint->expression; *at;) {
        size_t length = strspn(at, NAME_LETTERS);
        const char *name = length ? arena_strndup(&answer->arena, at, length) : NULL;
        at += length ? length : 1;
        struct value value;
        if (!name || !value_of_name(frame, name, &value) ||
            names_field(answer, watchpoint->expression, name))
            continue;
        struct tracked_variable *tracked =
            tracking_add(&answer->session->debugger->tracking, &value);
        if (tracked)
            tracked->label = watchpoint->number;
    }
    point_at_tracked(answer, watchpoint->number);
}

void watch_command_adapt(struct answer *answer)
{
    struct gdb_frame frame;
    struct gdb_breakpoint watchpoint;
    if (!read_description(answer, &frame, &watchpoint))
        return;
    if (!is_shared(answer)) {
        if (frame.is_found && strcmp(watchpoint.command, "watch") == 0)
            track_variables(answer, &frame.frame, &watchpoint);
    } else if (!watchpoint.is_for_one_thread) {
        answer_print(answer,
                     "[Other work items can reach it too, so its address is watched instead]\n");
        buffer_printf(&answer->commands, "delete $bpnum\n%s -location %s%s%s\n", watchpoint.command,
                      watchpoint.expression, watchpoint.condition ? " if " : "",
                      watchpoint.condition ? watchpoint.condition : "");
    }
}

void watch_command_after_enable(struct answer *answer)
{
    if (answer->session->debugger->tracking.all.count)
        answer_ask_back(answer, "info watchpoints", "watch-renew");
}

void watch_command_renew(struct answer *answer)
{
    char *table = answer_input(answer);
    for (struct gdb_breakpoint watchpoint; gdb_state_next_breakpoint(&table, &watchpoint);)
        if (watchpoint.expression)
            point_at_tracked(answer, watchpoint.number);
}
