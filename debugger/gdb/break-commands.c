/* GDB's break and its kin, "condition" and "info breakpoints". */
#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "jit-reader/prompt/routes.h"

void break_command_run(struct answer *answer, const char *command)
{
    answer->words.count = 0;
    answer_ask_back(answer, command, "breakpoints-shown");
}

static void show_line(struct answer *answer, char *line, const char *next)
{
    if (!line)
        return;
    /* GDB keeps the condition that a pending breakpoint was made with, after it has been replaced.
     */
    char *stale = strstr(line, "<PENDING>") && text_starts_with(next, "\tstop only if ")
                      ? strstr(line, " if ")
                      : NULL;
    if (stale && !memchr(line, '"', (size_t)(stale - line)))
        *stale = '\0';
    /* A breakpoint's commands were routed too. */
    const char *command = text_skip_blanks(line);
    answer_print(answer, "%.*s%s\n", (int)(command - line), line,
                 command + (text_starts_with(command, ROUTE_PREFIX) ? strlen(ROUTE_PREFIX) : 0));
}

/* Before it says that a breakpoint is pending, GDB says what it has not found. While no kernel is
 * running that is so for every breakpoint, and unresolved.c explains those that are wrong. */
void break_command_show(struct answer *answer)
{
    const char *output = answer_input(answer), *shown = output;
    if (!answer->view.is_work_item && text_ends_with(output, " pending.\n"))
        for (const char *at = output; (at = strchr(at, '\n')) && *++at;)
            shown = at;
    SCOPED(buffer) text = {0};
    bindings_unwrap(shown, &text);
    for (const char *line = buffer_text(&text), *next; *line; line = next) {
        size_t length = strcspn(line, "\n");
        next = line + length + (line[length] == '\n');
        show_line(answer, arena_strndup(&answer->arena, line, length), next);
    }
}

void break_command_break(struct answer *answer, const struct routed *command)
{
    const char *keyword = strstr(command->line, " if ");
    if (!keyword) {
        break_command_run(answer, command->line);
        return;
    }
    const char *condition = reading_bind_condition(answer, keyword + strlen(" if "));
    break_command_run(answer,
                      arena_printf(&answer->arena, "%.*s if %s", (int)(keyword - command->line),
                                   command->line, condition));
}

void break_command_list(struct answer *answer, const struct routed *command)
{
    break_command_run(answer, command->line);
}

/* Its words are the command's name, any "-force", the breakpoint and the condition. */
static size_t breakpoint_word(const struct answer *answer)
{
    return 1 + (answer->words.count > 1 && *answer->words.items[1] == '-');
}

void break_command_condition(struct answer *answer, const struct routed *command)
{
    size_t word = breakpoint_word(answer);
    if (word + 1 >= answer->words.count)
        in_python_run(answer, "%s", command->line);
    else
        answer_ask_back(
            answer, arena_printf(&answer->arena, "info breakpoints %s", answer->words.items[word]),
            "condition");
}

void break_command_set_condition(struct answer *answer)
{
    size_t word = breakpoint_word(answer);
    /* One with several places says so in the rows of those. */
    bool is_pending = strstr(answer_input(answer), "<PENDING>");
    SCOPED(buffer) plain = {0};
    bindings_unwrap(answer_join_words(answer, word + 1), &plain);
    if (!plain.size)
        return;
    const char *text = buffer_text(&plain), *condition = reading_bind_condition(answer, text);
    /* A pending breakpoint may still have a place, in code that has gone. No name is known there.
     */
    if (is_pending && condition == text)
        condition = reading_bind(answer, &(struct binding){text, .replacement = text});
    buffer_puts(&answer->commands, is_pending ? "igcdbg-unbind\n" : "");
    in_python_run(answer, "condition %s%s %s", word > 1 ? "-force " : "", answer->words.items[word],
                  condition);
    buffer_puts(&answer->commands, is_pending ? "igcdbg-bind\n" : "");
}
