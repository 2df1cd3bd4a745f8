/* The GDB commands "work-item" and "lanes". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debugger/core/work-item.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"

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

/* "3 4", "3, 4" and "(3, 4)" are all the same. */
static bool parse_id(struct answer *answer, const struct launch *launch, uint64_t id[3])
{
    const char *separators = " ,()", *text = answer_join_words(answer, 0);
    unsigned count = 0;
    for (text += strspn(text, separators); count < 3 && *text >= '0' && *text <= '9'; count++) {
        char *end;
        id[count] = strtoull(text, &end, 10);
        text = end + strspn(end, separators);
    }
    if (*text || count != launch->dimensions) {
        answer_print(answer, "A work item of this launch is named by %u number%s.\n",
                     launch->dimensions, launch->dimensions > 1 ? "s" : "");
        return false;
    }
    for (unsigned i = 0; i < count; i++) {
        if (id[i] - launch->global_offset[i] >= launch->global_size[i]) {
            answer_print(
                answer,
                "No such work item: ids in dimension %u go from %" PRIu64 " to %" PRIu64 ".\n", i,
                launch->global_offset[i], launch->global_offset[i] + launch->global_size[i] - 1);
            return false;
        }
    }
    return true;
}

static void select_lane(struct answer *answer, struct lane lane)
{
    struct process *process = &answer->session->process;
    threads_list_hardware_thread(&process->threads, answer->execution, lane.thread);
    buffer_puts(&answer->commands, NUMBER_THREADS);
    buffer_printf(&answer->commands, "thread $igcdbg_thread_%" PRIu32 "\n",
                  threads_id_for(&process->threads, lane));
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
    if (!parse_id(answer, execution->launch, id))
        return;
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

void item_command_lanes(struct answer *answer)
{
    if (answer->words.count == 0)
        answer_print(answer, "Give an expression to print for each lane.\n");
    else if (answer_needs_work_item(answer))
        answer_ask_back(answer, "frame", "lanes-in-frame");
}

static void print_lanes(struct answer *answer, const struct gdb_frame *frame)
{
    struct threads *threads = &answer->session->process.threads;
    const struct execution *execution = answer->execution;
    struct lane selected = answer->view.lane;
    threads_list_hardware_thread(threads, execution, selected.thread);
    buffer_puts(&answer->commands, NUMBER_THREADS);
    struct work_item item;
    for (struct lane lane = {selected.thread, 0}; execution_work_item(execution, lane, &item);
         lane.index++) {
        bool is_selected = lane_equals(lane, selected);
        SCOPED(buffer) name = {0};
        work_item_name(execution, lane, &name);
        answer_print(answer, "%c %s: ", is_selected ? '*' : ' ', buffer_text(&name));
        if (execution_lane_offset(execution, lane, NULL) ==
            execution_lane_offset(execution, selected, NULL))
            buffer_printf(&answer->commands,
                          "thread apply $igcdbg_thread_%" PRIu32
                          " -q -c frame apply level %u -q output %s\necho \\n\n",
                          threads_id_for(threads, lane),
                          is_selected ? frame->level : frame->true_level,
                          answer_join_words(answer, 0));
        else
            answer_print(answer, execution_lane_is_active(execution, selected)
                                     ? "<masked off>\n"
                                     : "<in another branch>\n");
    }
}

/* An expression that is wrong for all lanes gets one message. */
void item_command_lanes_in_frame(struct answer *answer)
{
    if (!answer_needs_work_item(answer))
        return;
    struct gdb_frame frame = gdb_state_frame(answer, answer_input(answer));
    const char *expression = answer_join_words(answer, 0);
    expression += expression[0] == '/' ? strcspn(expression, " ") : 0;
    buffer_printf(&answer->commands,
                  "set $igcdbg_is_valid = 0\n"
                  "frame apply level %u -s set $igcdbg_is_valid = sizeof (%s) || 1\n"
                  "if !$igcdbg_is_valid\n"
                  "frame apply level %u -q -c whatis %s\n"
                  "else\n",
                  frame.level, expression, frame.level, expression);
    print_lanes(answer, &frame);
    buffer_puts(&answer->commands, "end\n");
}
