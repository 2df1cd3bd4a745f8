/* The GDB commands "work-item", "launch-end" and "lanes". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debugger/core/work-item.h"
#include "debugger/gdb/commands.h"
#include "dwarf/language/library.h"

/* Only GDB knows its own numbers for threads. Afterwards $igcdbg_thread_N is that of id N. */
#define NUMBER_THREADS                                                                             \
    "thread apply all -q -s eval \"set $igcdbg_thread_%d = $_thread\", (int) $r11\n"

static void describe_selected(struct answer *answer)
{
    SCOPED(buffer) text = {0};
    work_item_name(answer->execution, answer->view.lane, &text);
    buffer_puts(&text, ", ");
    work_item_describe(answer->execution, answer->view.lane, &text);
    answer_print(answer, "%s\n", buffer_text(&text));
}

/* The level of its innermost frame that is the user's; 0 if it has none. */
static unsigned user_level(const struct execution *execution, struct lane lane)
{
    struct frame frame;
    for (unsigned level = 0; frame_find(execution, lane, level, &frame); level++)
        if (frame.source.file && !is_library_file(frame.source.file))
            return level;
    return 0;
}

static void select_lane(struct answer *answer, struct lane lane)
{
    struct process *process = &answer->session->process;
    const struct execution *execution = answer->execution;
    threads_list_hardware_thread(&process->threads, execution, lane.thread);
    buffer_puts(&answer->commands, NUMBER_THREADS);
    const char *command = arena_printf(&answer->arena, "thread $igcdbg_thread_%" PRIu32,
                                       threads_id_for(&process->threads, lane));
    bool is_active = execution_lane_is_active(execution, lane);
    unsigned level = user_level(execution, lane);
    if (is_active && !level) {
        buffer_printf(&answer->commands, "%s\n", command ? command : "");
        return;
    }
    /* GDB would show a line that is not the user's, or one that this work item does not run. */
    answer_run_quietly(answer, command);
    SCOPED(buffer) text = {0};
    work_item_name(execution, lane, &text);
    buffer_puts(&text, ", ");
    work_item_describe(execution, lane, &text);
    answer_print(answer, "[Switching to %s]\n", buffer_text(&text));
    buffer_printf(&answer->commands, "%sframe %#x\n", is_active ? "" : "select-", level);
    if (!is_active)
        answer_print(answer, "It took another branch, so it does not run the line that its "
                             "hardware thread is on.\n");
}

void item_command_go(struct answer *answer)
{
    struct process *process = &answer->session->process;
    const struct execution *execution = answer->execution;
    uint64_t id[3];
    if (answer->words.count == 0 || !execution) {
        if (answer_needs_work_item(answer))
            describe_selected(answer);
        return;
    }
    struct error error;
    if (!work_item_parse(execution, answer_join_words(answer, 0), id, &error)) {
        answer_print(answer, "%s\n", error.message);
        return;
    }
    struct lane here =
        answer->view.is_work_item ? answer->view.lane : answer->session->debugger->stopped_lane;
    switch (work_item_find(answer->session->debugger, here, id, &process->goal)) {
    case WORK_ITEM_IN_FLIGHT:
        select_lane(answer, process->goal.lane);
        break;
    case WORK_ITEM_FORGOTTEN:
        answer_print(answer, "That work item has finished, and history does not reach back to it; "
                             "see 'help history-limit'.\n");
        break;
    case WORK_ITEM_REACHABLE:
        process->has_goal = true;
        answer_print(answer, process->goal.is_past
                                 ? "It has finished, so the launch goes back to it.\n"
                                 : "It has not started, so the launch runs on to it.\n");
        buffer_puts(&answer->commands, "with exec-direction forward -- continue\n");
    }
}

void item_command_launch_end(struct answer *answer)
{
    const struct debugger *debugger = answer->session->debugger;
    if (debugger->has_fault) {
        answer_print(answer, "This launch has a fault, so it does not come to its end.\n");
        return;
    }
    if (!answer->session->remote.inferior.server && answer->session->remote.pid) {
        answer_print(answer, "The program has ended; 'start' runs it again.\n");
        return;
    }
    answer->session->stops_at_launch_end = true;
    buffer_puts(&answer->commands, answer->session->remote.inferior.server
                                       ? "with exec-direction forward -- continue\n"
                                       : "run\n");
}

struct lanes {
    struct gdb_frame selected;
    /* What GDB is to print; if that is NULL, what the stub is. */
    const char *for_gdb;
    struct expression *expression;
};

static void print_in_python(struct answer *answer, const struct lanes *lanes, struct lane lane,
                            unsigned indent)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0};
    struct error error;
    struct frame frame;
    bool has_frame = frame_find(answer->execution, lane, lanes->selected.true_level, &frame);
    const struct object *object = expression_evaluate(lanes->expression, has_frame ? &frame : NULL,
                                                      MEANING_PYTHON, &arena, &error);
    bool is_printed = object && object_print(object, indent, &text, &error);
    answer_print(answer, "%s\n", is_printed ? buffer_text(&text) : error.message);
}

static void print_lanes(struct answer *answer, const struct lanes *lanes)
{
    struct threads *threads = &answer->session->process.threads;
    const struct execution *execution = answer->execution;
    struct lane selected = answer->view.lane;
    threads_list_hardware_thread(threads, execution, selected.thread);
    buffer_puts(&answer->commands, lanes->for_gdb ? NUMBER_THREADS : "");
    struct work_item item;
    for (struct lane lane = {selected.thread, 0}; execution_work_item(execution, lane, &item);
         lane.index++) {
        bool is_selected = lane_equals(lane, selected);
        SCOPED(buffer) name = {0};
        work_item_name(execution, lane, &name);
        answer_print(answer, "%c %s: ", is_selected ? '*' : ' ', buffer_text(&name));
        if (execution_lane_offset(execution, lane, NULL) !=
            execution_lane_offset(execution, selected, NULL))
            answer_print(answer, execution_lane_is_active(execution, selected)
                                     ? "<masked off>\n"
                                     : "<in another branch>\n");
        else if (!lanes->for_gdb)
            print_in_python(answer, lanes, lane, (unsigned)(name.size + strlen("* : ")));
        else
            buffer_printf(&answer->commands,
                          "thread apply $igcdbg_thread_%" PRIu32
                          " -q -c frame apply level %u -q output %s\necho \\n\n",
                          threads_id_for(threads, lane),
                          is_selected ? lanes->selected.level : lanes->selected.true_level,
                          lanes->for_gdb);
    }
}

/* An expression that is wrong for all lanes gets one message. */
static void print_in_c(struct answer *answer, struct lanes *lanes, const char *format,
                       const char *expression)
{
    lanes->for_gdb = arena_printf(&answer->arena, "%s %s", format, expression);
    buffer_printf(&answer->commands,
                  "set $igcdbg_is_valid = 0\n"
                  "frame apply level %u -s set $igcdbg_is_valid = sizeof (%s) || 1\n"
                  "if !$igcdbg_is_valid\n"
                  "frame apply level %u -q -c whatis %s\n"
                  "else\n",
                  lanes->selected.level, expression, lanes->selected.level, expression);
    if (lanes->for_gdb)
        print_lanes(answer, lanes);
    buffer_puts(&answer->commands, "end\n");
}

void item_command_lanes(struct answer *answer)
{
    struct lanes lanes = {0};
    if (answer->words.count == 0) {
        answer_print(answer, "Give an expression to print for each lane.\n");
        return;
    }
    if (!answer_needs_work_item(answer) || !answer_find_frame(answer, &lanes.selected))
        return;
    if (model_is_marked(answer->execution->model)) {
        answer_print(answer, "A value of Triton's belongs to the whole program; 'pp' shows it.\n");
        return;
    }
    const char *format = *answer->words.items[0] == '/' ? answer->words.items[0] : "";
    const char *text = answer_join_words(answer, *format != '\0');
    SCOPED(reading) reading = reading_make(answer, text, &lanes.selected);
    lanes.expression = reading.expression;
    if (reading.is_for_gdb) {
        print_in_c(answer, &lanes, format, text);
    } else if (!reading.object && (expression_assigns(reading.expression) ||
                                   expression_error_is_unknown_name(&reading.error))) {
        reading_needs_value(answer, &reading);
    } else if (*format && reading.object && reading.frame &&
               object_describe(reading.object).class == OBJECT_CLASS_SCALAR) {
        struct binding wanted = {text, reading.frame->source.function, .meaning = MEANING_PYTHON,
                                 .dtype = object_describe(reading.object).dtype};
        print_in_c(answer, &lanes, format, reading_bind(answer, &wanted));
    } else {
        print_lanes(answer, &lanes);
    }
}
