/* A hook must not source an answer while GDB shows a stop: that would run the breakpoint's commands
 * too early. So these are read from memory. */
#include <inttypes.h>

#include "base/text.h"
#include "debugger/core/work-item.h"
#include "debugger/gdb/commands.h"

static void show(struct session *session, const struct buffer *text)
{
    size_t room = strlen("\\x00") * text->size + 2;
    buffer_truncate(&session->shown_note, 0);
    char *shown = (char *)buffer_extend(&session->shown_note, room);
    if (shown)
        text_copy_safely(shown, room, buffer_text(text));
}

/* GDB shows no result for an inlined function, and would look for any other's in x86's registers.
 */
void note_finish(struct answer *answer)
{
    struct debugger *debugger = answer->session->debugger;
    struct gdb_frame selected;
    struct value value;
    debugger->watchpoints.result = NULL;
    if (!answer_find_frame(answer, &selected) || !selected.is_found ||
        !value_of_name(&selected.frame, MODEL_RETURN_VALUE, &value))
        return;
    enum dtype dtype = answer->session->process.result_dtype = dtype_of_type(value.type);
    const struct binding *binding =
        bindings_get(&answer->session->bindings, &(struct binding){.text = MODEL_RETURN_VALUE});
    if (binding)
        debugger->watchpoints.result = expression_track(
            binding->expression, &selected.frame, dtype,
            dtype == DTYPE_NONE ? TRACKED_TEXT_SIZE : dtypes[dtype].size, &debugger->tracking);
}

static void put_result(struct session *session, const struct view *stopped, struct buffer *text)
{
    struct debugger *debugger = session->debugger;
    const struct tracked_variable *result = debugger->watchpoints.result;
    debugger->watchpoints.result = NULL;
    struct frame frame;
    if (!result || !result->value.is_known || debugger->is_going_backwards ||
        !stopped->is_work_item || !lane_equals(stopped->lane, result->lane) ||
        tracking_find_frame(result, debugger->execution, &frame))
        return;
    buffer_puts(text, "Value returned is ");
    if (session->process.result_dtype == DTYPE_NONE) {
        const char *printed = (const char *)result->value.bytes;
        buffer_printf(text, "%s%s\n", strchr(printed, '\n') ? "\n" : "", printed);
        return;
    }
    /* A number in GDB's history would change those of all later values. */
    buffer_puts(text, "$_return = ");
    struct arena *arena = &session->bindings.arena;
    const char *value =
        bindings_lvalue(session->process.result_dtype, NULL, view_tracked_address(result), arena);
    session->note_command = value ? arena_printf(arena, "output $_return = %s", value) : NULL;
}

void note_stop(struct session *session)
{
    struct process *process = &session->process;
    struct view stopped = view_of_thread(session, session->remote.selected_thread);
    bool has_switched = session->remote.selected_thread != session->command_thread;
    SCOPED(buffer) text = {0};
    if (stopped.is_work_item && has_switched && !session->reads_thread_names) {
        buffer_puts(&text, "[In ");
        work_item_name(session->debugger->execution, stopped.lane, &text);
        buffer_puts(&text, "]\n");
    }
    buffer_puts(&text, buffer_text(&session->note));
    session->note_command = NULL;
    put_result(session, &stopped, &text);
    show(session, &text);
    buffer_truncate(&session->note, 0);

    process->was_stepping = session->command != COMMAND_CONTINUE;
    session->command = COMMAND_CONTINUE;
    session->command_thread = 0;
    session->stops_at_launch_end = process->repeats_write = false;
}

void note_host_frames(struct session *session)
{
    const struct execution *execution = session->debugger->execution;
    SCOPED(buffer) text = {0};
    if (execution) {
        const struct launch_origin *origin = &execution->launch->origin;
        buffer_printf(&text, "In launch %" PRIu64 "%s\n", origin->number,
                      origin->frames.count ? ", made by" : "");
        FOR_EACH (frame, &origin->frames) {
            buffer_printf(&text, "    %s at %s:%" PRIu32 "\n", frame->function, frame->file,
                          frame->line);
            if (*frame->text)
                buffer_printf(&text, "      %s\n", frame->text);
        }
    }
    show(session, &text);
}
