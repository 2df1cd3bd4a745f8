#include "debugger/gdb/item-commands.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Only GDB knows its own numbers for threads. Afterwards $igcdbg_thread_N is that of id N. */
#define NUMBER_THREADS                                                                             \
    "thread apply all -q -s eval \"set $igcdbg_thread_%d = $_thread\", (int) $r11\n"

static void print_item(struct answer *answer, struct lane lane, const char *after)
{
    struct buffer name = {0};
    threads_describe_item(answer->session->process.execution, lane, &name);
    answer_print(answer, "%s%s", buffer_text(&name), after);
    buffer_deinit(&name);
}

static void describe_selected(struct answer *answer)
{
    const struct execution *execution = answer->session->process.execution;
    struct buffer state = {0};
    threads_describe_state(execution, answer->view.lane, &state);
    print_item(answer, answer->view.lane, ", ");
    answer_print(answer, "%s\n", buffer_text(&state));
    buffer_deinit(&state);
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

static void locate(const struct launch *launch, const uint64_t id[3], struct goal *goal)
{
    for (unsigned i = launch->dimensions; i-- > 0;)
        goal->group_index = goal->group_index * launch->group_count[i] +
                            (id[i] - launch->global_offset[i]) / launch->local_size[i];
    unsigned width = launch->setup.simd_width;
    for (unsigned i = 0; i < launch->setup.thread_count * width; i++) {
        struct work_item item;
        if (launch_work_item(launch, goal->group_index, i / width, i % width, &item) &&
            memcmp(item.global_id, id, launch->dimensions * sizeof *id) == 0)
            goal->lane = (struct lane){i / width, i % width};
    }
}

static void select_lane(struct answer *answer, struct lane lane)
{
    struct process *process = &answer->session->process;
    threads_list_hardware_thread(&process->threads, process->execution, lane.thread);
    buffer_puts(&answer->commands, NUMBER_THREADS);
    buffer_printf(&answer->commands, "thread $igcdbg_thread_%" PRIu32 "\n",
                  threads_id_for(&process->threads, lane));
}

void item_command_go(struct answer *answer)
{
    struct process *process = &answer->session->process;
    const struct execution *execution = process->execution;
    uint64_t id[3];
    if (answer->words.count == 0 || !execution) {
        if (answer_needs_work_item(answer))
            describe_selected(answer);
        return;
    }
    if (!parse_id(answer, execution->launch, id))
        return;
    struct lane here = answer->view.is_work_item ? answer->view.lane : process->stopped_lane;
    struct goal goal = {.is_set = true, .offset = execution_lane_offset(execution, here, NULL)};
    locate(execution->launch, id, &goal);
    bool is_in_group = goal.group_index == execution->group_index;
    goal.is_past = is_in_group ? execution_state(execution, goal.lane.thread) == EMU_THREAD_DONE
                               : goal.group_index < execution->group_index;
    if (is_in_group && !goal.is_past &&
        (goal.lane.thread == here.thread || execution_has_started(execution, goal.lane.thread))) {
        select_lane(answer, goal.lane);
    } else if (goal.is_past && !history_has_group(&process->history, goal.group_index)) {
        answer_print(answer, "That work item has finished, and history does not reach back to it; "
                             "see 'help history-limit'.\n");
    } else {
        process->goal = goal;
        answer_print(answer, goal.is_past ? "It has finished, so the launch goes back to it.\n"
                                          : "It has not started, so the launch runs on to it.\n");
        buffer_puts(&answer->commands, "with exec-direction forward -- continue\n");
    }
}

void item_command_lanes(struct answer *answer)
{
    if (answer->words.count == 0)
        answer_print(answer, "Give an expression to print for each lane.\n");
    else if (answer_needs_work_item(answer))
        answer_ask_back(answer, "frame", "lanes-check");
}

void item_command_lanes_check(struct answer *answer)
{
    const char *expression = answer_join_words(answer, 0);
    expression += expression[0] == '/' ? strcspn(expression, " ") : 0;
    answer_ask_back(answer,
                    arena_printf(&answer->arena, "frame apply level %u -q -c whatis %s",
                                 answer_frame_level(answer_input(answer)), expression),
                    "lanes-checked");
}

/* An expression that is wrong for all lanes ends the command here, with one message. */
void item_command_lanes_checked(struct answer *answer)
{
    const char *type = answer_input(answer);
    if (text_starts_with(type, "type = "))
        answer_ask_back(answer, "frame", "lanes-in-frame");
    else
        answer_print(answer, "%s", type);
}

void item_command_lanes_in_frame(struct answer *answer)
{
    if (!answer_needs_work_item(answer))
        return;
    struct process *process = &answer->session->process;
    const struct execution *execution = process->execution;
    const char *description = answer_input(answer), *expression = answer_join_words(answer, 0);
    unsigned level = answer_frame_level(description);
    struct lane selected = answer->view.lane;
    bool is_active = execution_lane_is_active(execution, selected);
    /* At the first instruction of an inlined function GDB hides its frame, but only in the thread
     * that stopped. */
    unsigned level_of_others = level;
    answer_frame_function(answer, description, execution_lane_offset(execution, selected, NULL),
                          &level_of_others);

    threads_list_hardware_thread(&process->threads, execution, selected.thread);
    buffer_puts(&answer->commands, NUMBER_THREADS);
    struct work_item item;
    for (struct lane lane = {selected.thread, 0}; lane.index < execution->launch->setup.simd_width;
         lane.index++) {
        if (!execution_work_item(execution, lane, &item))
            continue;
        bool is_selected = lane_equals(lane, selected);
        answer_print(answer, "%c ", is_selected ? '*' : ' ');
        print_item(answer, lane, ": ");
        if (is_selected || execution_lane_offset(execution, lane, NULL) ==
                               execution_lane_offset(execution, selected, NULL))
            buffer_printf(&answer->commands,
                          "thread apply $igcdbg_thread_%" PRIu32
                          " -q -c frame apply level %u -q output %s\necho \\n\n",
                          threads_id_for(&process->threads, lane),
                          is_selected ? level : level_of_others, expression);
        else
            answer_print(answer, is_active ? "<masked off>\n" : "<in another branch>\n");
    }
}
