#include "debugger/gdb/answer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* Ends the command that "pipe" runs, which may hold a "|" of its own. */
#define DELIMITER "@igcdbg@"

void answer_print(struct answer *answer, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    bool is_made = vasprintf(&text, format, arguments) >= 0;
    va_end(arguments);
    answer->commands.failed |= !is_made;
    if (is_made) {
        gdb_text_echo(&answer->commands, text);
        free(text);
    }
}

/* Under an editor the output would be in MI's syntax, so the command is run by the console's
 * interpreter. GDB 12 crashes if that is done from a user-defined command and not from a file. */
static void run_in_console(struct answer *answer, const char *command)
{
    SCOPED(buffer) text = {0};
    buffer_puts(&text, "interpreter-exec console \"");
    for (; *command; command++)
        buffer_printf(&text, strchr("\"\\", *command) ? "\\%c" : "%c", *command);
    buffer_puts(&text, "\"\n");
    const char *folder = answer->session->remote.options->exchange_folder;
    const char *path = arena_printf(&answer->arena, "%s/.console", folder);
    struct error error;
    if (path && !text.failed && file_write(path, text.data, text.size, &error))
        buffer_printf(&answer->commands, "source %s\n", path);
    else
        answer->commands.failed = true;
}

/* A command's hooks may ask back while its own output is still being written. */
static const char *input_path(struct answer *answer, unsigned nesting)
{
    return arena_printf(&answer->arena, "%s/" ANSWER_INPUT_FILE "-%u",
                        answer->session->remote.options->exchange_folder, nesting);
}

/* The command's output goes to the input file. */
void answer_run_quietly(struct answer *answer, const char *command)
{
    const struct stub_options *options = answer->session->remote.options;
    const char *path = input_path(answer, answer->nesting);
    const char *piped = arena_printf(
        &answer->arena, "with width unlimited -- pipe -d " DELIMITER " %s " DELIMITER " cat >%s",
        command ? command : "", path ? path : "");
    /* "pipe" would overwrite the status of the user's last "shell". */
    buffer_printf(&answer->commands, "set $igcdbg_status_%u = $_shell_exitcode\n", answer->nesting);
    /* In a terminal, changing the interpreter would switch line editing off. */
    if (piped && options->speaks_mi)
        run_in_console(answer, piped);
    else if (piped)
        buffer_printf(&answer->commands, "%s\n", piped);
    buffer_printf(&answer->commands, "set $_shell_exitcode = $igcdbg_status_%u\n", answer->nesting);
}

void answer_ask_back(struct answer *answer, const char *command, const char *next)
{
    FOR_EACH (word, &answer->words)
        buffer_append(&answer->session->words, *word, strlen(*word) + 1);
    answer_run_quietly(answer, command);
    buffer_printf(&answer->commands, "igcdbg-ask " ANSWER_WITH_INPUT "%s\n", next);
}

bool answer_find_frame(struct answer *answer, struct gdb_frame *frame)
{
    *frame = (struct gdb_frame){0};
    if (!answer->view.is_work_item)
        return true;
    if (answer->has_frame_input) {
        *frame = gdb_text_frame(answer->execution, answer->view.lane, answer_input(answer));
        return true;
    }
    if (!frame_find(answer->execution, answer->view.lane, 1, &frame->frame)) {
        frame->is_found = frame_find(answer->execution, answer->view.lane, 0, &frame->frame);
        return true;
    }
    answer_ask_back(answer, "info frame",
                    arena_printf(&answer->arena, ANSWER_WITH_FRAME "%s", answer->request));
    return false;
}

char *answer_read_file(struct answer *answer, const char *path)
{
    static char nothing[1];
    SCOPED(buffer) contents = {0};
    struct error error;
    char *text = path && file_read(path, &contents, &error)
                     ? arena_strdup(&answer->arena, buffer_text(&contents))
                     : NULL;
    return text ? text : nothing;
}

char *answer_input(struct answer *answer)
{
    return answer_read_file(answer, input_path(answer, answer->session->input_nesting));
}

const char *answer_join_words(struct answer *answer, size_t first)
{
    const char *text = "";
    for (size_t i = first; text && i < answer->words.count; i++)
        text = arena_printf(&answer->arena, "%s%s%s", text, i > first ? " " : "",
                            answer->words.items[i]);
    return text ? text : "";
}

bool answer_needs_work_item(struct answer *answer)
{
    if (!answer->view.is_work_item)
        answer_print(answer, "No work item is selected: stop in a kernel first.\n");
    return answer->view.is_work_item;
}
