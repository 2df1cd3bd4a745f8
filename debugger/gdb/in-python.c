/* The command "in-python": GDB's own commands, with Python's expressions too. Whatever GDB has a
 * meaning for is handed back to it as it is. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "debugger/gdb/commands.h"

#define FORMAT_LETTERS "0123456789abcdefghijklmnopqrstuvwxyz"

void in_python_run(struct answer *answer, const char *format, ...)
{
    char *command;
    va_list arguments;
    va_start(arguments, format);
    bool is_made = vasprintf(&command, format, arguments) >= 0;
    va_end(arguments);
    answer->commands.failed |= !is_made;
    if (!is_made)
        return;
    /* A final backslash would take in the next command. */
    buffer_printf(&answer->commands, "%s%s\n", command, text_ends_with(command, "\\") ? " " : "");
    free(command);
}

static void source_file(struct answer *answer, const struct routed *command)
{
    const struct stub_options *options = answer->session->remote.options;
    const char *name = command->arguments, *home = getenv("HOME");
    const char *path =
        *name == '/' ? name
        : home && text_starts_with(name, "~/")
            ? arena_printf(&answer->arena, "%s%s", home, name + 1)
            : arena_printf(&answer->arena, "/proc/%d/cwd/%s", options->gdb_pid, name);
    const char *copy = path ? route_file(path, options->folder, &answer->arena) : NULL;
    in_python_run(answer, "%s %s", command->head, copy ? copy : name);
}

static const struct {
    void (*run)(struct answer *answer, const struct routed *command);
    bool needs_frame, takes_format, repeats;
} handlers[] = {
    [ROUTE_PRINT] = {print_command_print, true, true, true},
    [ROUTE_OUTPUT] = {print_command_output, true, true, true},
    [ROUTE_PRINTF] = {format_command_printf, true, false, true},
    [ROUTE_DISPLAY] = {print_command_display, true, true, false},
    [ROUTE_SET_VARIABLE] = {print_command_set, true, false, true},
    [ROUTE_WATCH] = {watch_command_set, true, false, true},
    [ROUTE_BREAK] = {break_command_break, false, false, true},
    [ROUTE_CONDITION] = {break_command_condition, false, false, true},
    [ROUTE_DPRINTF] = {format_command_dprintf, false, false, true},
    [ROUTE_INFO_BREAKPOINTS] = {break_command_list, false, false, true},
    [ROUTE_SOURCE] = {source_file, false, false, true},
};

/* As in "print -pretty -- /x a". */
static void take_format(struct routed *command)
{
    const char *start = command->arguments, *options_end = strstr(start, "-- ");
    if (*start == '-' && options_end)
        command->arguments = text_skip_blanks(options_end + strlen("-- "));
    if (*command->arguments == '/')
        command->arguments = text_skip_blanks(command->arguments + 1 +
                                              strspn(command->arguments + 1, FORMAT_LETTERS));
    command->has_format = command->arguments != start;
}

void in_python(struct answer *answer)
{
    /* "save breakpoints" writes conditions as GDB has them. */
    SCOPED(buffer) line = {0};
    bindings_unwrap(answer_join_words(answer, 0), &line);
    struct routed command = {.line = buffer_text(&line)};
    enum route route = route_of(command.line, &command.arguments);
    if (!route) {
        if (line.size)
            in_python_run(answer, "%s", command.line);
        return;
    }
    if (handlers[route].needs_frame && !answer_find_frame(answer, &command.selected))
        return;
    if (handlers[route].takes_format)
        take_format(&command);
    if (command.selected.is_found)
        unassigned_give_places(answer, route, &command);
    if (!handlers[route].repeats)
        buffer_puts(&answer->commands, "dont-repeat\n");
    command.head =
        arena_strndup(&answer->arena, command.line, (size_t)(command.arguments - command.line));
    if (command.head)
        handlers[route].run(answer, &command);
}
