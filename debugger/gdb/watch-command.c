/* What is done around GDB's watch, rwatch and awatch.
 *
 * GDB ties an expression with a local variable, such as out[63], to one thread's frame, and takes
 * no notice of what other threads do to it. So one that names global or local memory is replaced
 * by a watchpoint on that address, which any work item can hit. In any other, the variables that
 * move are tracked (debugger/core/tracking.h), and GDB watches their last known values.
 *
 * A Python expression is watched by its address if it names such memory, and else is tracked. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* From the output of "info frame" and then of "info breakpoints" for the new watchpoint. False
 * unless it watches an expression, and not an address. */
static bool read_description(struct answer *answer, struct gdb_frame *frame,
                             struct gdb_breakpoint *watchpoint)
{
    char *text = answer_input(answer), *table = strstr(text, "\nNum ");
    if (!answer->view.is_work_item)
        return false;
    *frame = gdb_text_frame(answer->execution, answer->view.lane, text);
    return gdb_state_next_breakpoint(&table, watchpoint) && watchpoint->expression &&
           !text_starts_with(watchpoint->expression, "-location ");
}

static bool is_contiguous(const struct array_layout *layout)
{
    int64_t stride = layout->item_size;
    for (unsigned i = layout->rank; i-- > 0; stride *= layout->shape[i])
        if (layout->shape[i] != 1 && layout->strides[i] != stride)
            return false;
    return true;
}

/* Where GDB can watch a Python expression's value; 0 after saying why nowhere. */
static uint64_t place_value(struct answer *answer, const struct reading *reading,
                            const struct object_description *value, bool watches_reads)
{
    uint64_t size = (uint64_t)value->element_count * dtypes[value->dtype].size;
    if (value->is_in_memory && is_contiguous(&value->layout) &&
        (storage_is_in(&value->storage, EMU_SPACE_LOCAL) ||
         storage_is_in(&value->storage, EMU_SPACE_GLOBAL)))
        return address_of_memory(&value->storage);
    if (watches_reads) {
        answer_print(answer, "TypeError: reads can be watched only in an element or a contiguous "
                             "part of a buffer or of local memory\n");
        return 0;
    }
    if (size > TRACKED_SIZE_LIMIT) {
        answer_print(answer,
                     "ValueError: a watched value that is not contiguous in memory may have at "
                     "most %d bytes\n",
                     TRACKED_SIZE_LIMIT);
        return 0;
    }
    const struct binding *kept =
        bindings_get(&answer->session->bindings, &(struct binding){.text = reading->text});
    const struct tracked_variable *tracked =
        kept ? expression_track(kept->expression, reading->frame, value->dtype, size,
                                &answer->session->debugger->tracking)
             : NULL;
    answer->commands.failed |= !tracked;
    const char *retyped =
        tracked ? expression_retyped_variable(kept->expression, reading->frame) : NULL;
    if (retyped)
        answer_print(answer, "[%s has several types, and is watched while it has this one]\n",
                     retyped);
    return tracked ? view_tracked_address(tracked) : 0;
}

/* What GDB is to watch; NULL after an error. */
static const char *bind_watched(struct answer *answer, const struct reading *reading,
                                bool watches_reads)
{
    if (!answer_needs_work_item(answer))
        return NULL;
    /* The type of a variable is known before its first assignment. */
    struct value unassigned;
    enum dtype dtype = !reading->object && reading->frame &&
                               value_of_name(reading->frame, reading->text, &unassigned)
                           ? dtype_of_type(unassigned.type)
                           : DTYPE_NONE;
    if (dtype == DTYPE_NONE && !reading_needs_value(answer, reading))
        return NULL;
    struct object_description value =
        reading->object
            ? object_describe(reading->object)
            : (struct object_description){OBJECT_CLASS_SCALAR, dtype, .element_count = 1};
    if (!reading->frame || value.class == OBJECT_CLASS_OTHER || value.element_count == 0) {
        answer_print(answer, "TypeError: only a number or an array of some can be watched\n");
        return NULL;
    }
    uint64_t address = place_value(answer, reading, &value, watches_reads);
    const char *place =
        address ? bindings_lvalue(value.dtype, &value.layout, address, &answer->arena) : NULL;
    return place ? reading_bind(answer, &(struct binding){reading->text, .replacement = place})
                 : NULL;
}

void watch_command_set(struct answer *answer, const struct routed *command)
{
    const char *start = command->arguments;
    if (text_starts_with(start, "-l ") || text_starts_with(start, "-location "))
        start = text_skip_blanks(text_word_end(start));
    /* "a if c else b" has no condition. */
    const char *keyword = strstr(start, " if ");
    while (
        keyword && strstr(keyword, " else ") &&
        (!strstr(keyword + 1, " if ") || strstr(keyword, " else ") < strstr(keyword + 1, " if ")))
        keyword = strstr(keyword + 1, " if ");
    const char *text =
        keyword ? arena_strndup(&answer->arena, start, (size_t)(keyword - start)) : start;
    if (!text)
        return;
    SCOPED(reading) watched = reading_make(answer, text, &command->selected);
    const char *condition = keyword ? keyword + strlen(" if ") : "";
    SCOPED(reading) tested = reading_make(answer, condition, &command->selected);
    if (!tested.is_for_gdb)
        condition = reading_bind_condition(answer, condition);
    if (watched.is_for_gdb && !reading_names_copies(&watched))
        in_python_run(answer, "%.*s%s%s%s", (int)(start - command->line), command->line, text,
                      keyword ? " if " : "", condition);
    else if ((text = bind_watched(answer, &watched, *command->head != 'w')))
        in_python_run(answer, "%s %s%s%s", command->head, text, keyword ? " if " : "", condition);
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

/* Steps to the next name that is not in a string, and gives its length; 0 at the end. */
static size_t find_name(const char **at, bool *is_field)
{
    *is_field = false;
    for (bool is_in_string = false; **at; ++*at) {
        size_t length = is_in_string ? 0 : strspn(*at, NAME_LETTERS);
        if (length)
            return length;
        is_in_string ^= **at == '"';
        if (**at != ' ')
            *is_field = **at == '.' || (**at == '>' && (*at)[-1] == '-');
    }
    return 0;
}

/* Whether a macro of that name would also replace a field's. */
static bool names_field(const char *expression, const char *name)
{
    bool is_field;
    for (size_t length; (length = find_name(&expression, &is_field)); expression += length)
        if (is_field && length == strlen(name) && text_starts_with(expression, name))
            return true;
    return false;
}

static void track_variables(struct answer *answer, const struct frame *frame,
                            const struct gdb_breakpoint *watchpoint)
{
    const char *at = watchpoint->expression;
    bool is_field;
    for (size_t length; (length = find_name(&at, &is_field)); at += length) {
        const char *name = arena_strndup(&answer->arena, at, length);
        struct value value;
        if (!name || is_field || !value_of_name(frame, name, &value) ||
            names_field(watchpoint->expression, name))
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
