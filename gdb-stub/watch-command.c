#include "gdb-stub/watch-command.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define ROW_MIDDLE " keep y "
#define CONDITION "\tstop only if "

/* From the output of "frame" and then of "info breakpoints" for the new watchpoint. */
struct described_watchpoint {
    unsigned frame_level;
    const char *command, *expression, *condition;
};

/* False unless it is an expression that any thread may stop for. */
static bool read_description(struct answer *answer, struct described_watchpoint *watchpoint)
{
    char *text = answer_input(answer), *table = strstr(text, "\nNum ");
    *watchpoint = (struct described_watchpoint){.frame_level = answer_frame_level(text)};
    for (char *row; (row = strsep(&table, "\n"));) {
        char *middle = strstr(row, ROW_MIDDLE);
        if (text_starts_with(row, CONDITION)) {
            watchpoint->condition = row + strlen(CONDITION);
        } else if (strstr(row, "stop only in thread")) {
            return false;
        } else if (middle) {
            *middle = '\0';
            middle += strlen(ROW_MIDDLE);
            watchpoint->expression = middle + strspn(middle, " ");
            watchpoint->command = strstr(row, " read ")  ? "rwatch"
                                  : strstr(row, " acc ") ? "awatch"
                                                         : "watch";
        }
    }
    return watchpoint->expression && !text_starts_with(watchpoint->expression, "-location ");
}

void watch_command_before(struct answer *answer)
{
    watchpoints_forget_finished(&answer->session->watchpoints, answer->session->process.execution);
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
    struct described_watchpoint watchpoint;
    if (read_description(answer, &watchpoint))
        buffer_printf(&answer->commands,
                      "frame apply level %u -s eval \"monitor word %%lx\", (long) &(%s)\n"
                      "thread apply 1 -s eval \"monitor word %%lx\", (long) &(%s)\n"
                      "igcdbg-ask watch-widen\n",
                      watchpoint.frame_level, watchpoint.expression, watchpoint.expression);
}

void watch_command_widen(struct answer *answer)
{
    struct described_watchpoint watchpoint;
    struct watched_place place;
    if (answer->words.count != 1 || !read_description(answer, &watchpoint) ||
        !view_place(&answer->view, strtoull(answer->words.items[0], NULL, 16), &place) ||
        place.is_register || (place.space != EMU_SPACE_GLOBAL && place.space != EMU_SPACE_LOCAL))
        return;
    answer_print(answer,
                 "[Other work items can reach it too, so its address is watched instead]\n");
    buffer_printf(&answer->commands, "delete $bpnum\n%s -location %s%s%s\n", watchpoint.command,
                  watchpoint.expression, watchpoint.condition ? " if " : "",
                  watchpoint.condition ? watchpoint.condition : "");
}
