#include "debugger/gdb/watch-command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "debugger/gdb/variables.h"

#define ROW_MIDDLE " keep y "
#define CONDITION "\tstop only if "
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* From the output of "frame" and then of "info breakpoints" for the new watchpoint. */
struct described_watchpoint {
    unsigned frame_level;
    unsigned long number;
    bool is_for_one_thread;
    const char *frame, *command, *expression, *condition;
};

/* False unless it watches an expression, and not an address. */
static bool read_description(struct answer *answer, struct described_watchpoint *watchpoint)
{
    char *text = answer_input(answer), *table = strstr(text, "\nNum ");
    *watchpoint =
        (struct described_watchpoint){.frame_level = answer_frame_level(text), .frame = text};
    text[strcspn(text, "\n")] = '\0';
    table += table != NULL;
    for (char *row; (row = strsep(&table, "\n"));) {
        char *middle = strstr(row, ROW_MIDDLE);
        if (text_starts_with(row, CONDITION)) {
            watchpoint->condition = row + strlen(CONDITION);
        } else if (strstr(row, "stop only in thread")) {
            watchpoint->is_for_one_thread = true;
        } else if (middle) {
            *middle = '\0';
            watchpoint->number = strtoul(row, NULL, 10);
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
                      "igcdbg-ask watch-adapt\n",
                      watchpoint.frame_level, watchpoint.expression, watchpoint.expression);
}

static bool is_shared(const struct answer *answer)
{
    struct watched_place place;
    return answer->words.count == 1 &&
           view_place(&answer->view, strtoull(answer->words.items[0], NULL, 16), &place) &&
           !place.is_register &&
           (place.space == EMU_SPACE_GLOBAL || place.space == EMU_SPACE_LOCAL);
}

/* GDB reads a watchpoint's expression anew when it is enabled. With a macro for each variable, that
 * makes it watch the shadows, while it keeps its number, its text and its frame. */
static void point_at_shadows(struct answer *answer, unsigned long number)
{
    const struct shadow *first = answer->session->process.shadows, *shadow;
    for (shadow = first; shadow; shadow = shadow->next)
        if (shadow->watchpoint == number && shadow->variable)
            buffer_printf(&answer->commands, "macro define %s ({typeof(%s)} %#" PRIx64 ")\n",
                          shadow->variable->name, shadow->variable->name, shadow->address);
    buffer_printf(&answer->commands, "enable breakpoints %lu\n", number);
    for (shadow = first; shadow; shadow = shadow->next)
        if (shadow->watchpoint == number && shadow->variable)
            buffer_printf(&answer->commands, "macro undef %s\n", shadow->variable->name);
}

/* Whether a macro of that name would also replace a field's. */
static bool names_field(struct answer *answer, const char *expression, const char *name)
{
    const char *dot = arena_printf(&answer->arena, ".%s", name);
    const char *arrow = arena_printf(&answer->arena, "->%s", name);
    return !dot || !arrow || strstr(expression, dot) || strstr(expression, arrow);
}

static void shadow_variables(struct answer *answer, const struct described_watchpoint *watchpoint)
{
    struct process *process = &answer->session->process;
    /* A caller's pc is already past its call. */
    uint32_t offset = (uint32_t)(answer->pc - process->execution->launch->kernel->address);
    unsigned depth;
    execution_lane_offset(process->execution, answer->view.lane, &depth);
    offset -= answer->depth < depth;
    const struct model_scope *scope =
        answer_frame_function(answer, watchpoint->frame, offset, &(unsigned){0});
    const struct shadow *before = process->shadows;
    for (const char *at = watchpoint->expression; scope && *at;) {
        size_t length = strspn(at, NAME_LETTERS);
        const char *name = length ? arena_strndup(&answer->arena, at, length) : NULL;
        const struct model_variable *variable = name ? variable_find(scope, offset, name) : NULL;
        at += length ? length : 1;
        if (!variable || names_field(answer, watchpoint->expression, name) ||
            !shadow_suits(variable, model_function_at(process->execution->model, offset)))
            continue;
        struct shadow *shadow =
            shadow_create(process, variable, answer->view.lane, answer->depth, offset);
        if (shadow)
            shadow->watchpoint = watchpoint->number;
    }
    if (process->shadows != before)
        point_at_shadows(answer, watchpoint->number);
}

void watch_command_adapt(struct answer *answer)
{
    struct described_watchpoint watchpoint;
    if (!read_description(answer, &watchpoint))
        return;
    if (!is_shared(answer)) {
        if (strcmp(watchpoint.command, "watch") == 0)
            shadow_variables(answer, &watchpoint);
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
    if (answer->session->process.shadows)
        answer_ask_back(answer, "info watchpoints", "watch-renew");
}

void watch_command_renew(struct answer *answer)
{
    for (char *table = answer_input(answer), *row; (row = strsep(&table, "\n"));) {
        unsigned long number = strtoul(row, NULL, 10);
        bool has_shadow = false;
        for (struct shadow *shadow = answer->session->process.shadows; shadow;
             shadow = shadow->next)
            if (shadow->watchpoint == number && shadow->variable) {
                shadow_update(shadow);
                has_shadow = true;
            }
        if (has_shadow && strstr(row, ROW_MIDDLE))
            point_at_shadows(answer, number);
    }
}
