#include "debugger/gdb/answer.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* Ends the command that "pipe" runs, which may hold a "|" of its own. */
#define DELIMITER "@igcdbg@"

/* Only letters and digits are left as they are, so that no text can become a command. */
static void put_echo(struct buffer *commands, const char *text)
{
    buffer_puts(commands, "echo ");
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        buffer_printf(commands, isalnum(*at) ? "%c" : "\\%03o", *at);
    buffer_puts(commands, "\n");
}

void answer_print(struct answer *answer, const char *format, ...)
{
    char *text, *shown = NULL;
    size_t size;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    FILE *stream = text ? open_memstream(&shown, &size) : NULL;
    if (stream) {
        text_print(stream, text);
        fclose(stream);
    }
    if (shown && *shown)
        put_echo(&answer->commands, shown);
    answer->commands.failed |= !shown;
    free(shown);
    free(text);
}

void answer_ask_back(struct answer *answer, const char *command, const char *next)
{
    FOR_EACH (word, &answer->words)
        buffer_append(&answer->session->words, *word, strlen(*word) + 1);
    /* Under an editor the output would be in MI's syntax. In a terminal, changing the interpreter
     * from a file would switch line editing off. */
    const struct stub_options *options = answer->session->remote.options;
    const char *quote = options->speaks_mi ? "\"" : "";
    buffer_printf(&answer->commands, "%s%swith width unlimited -- pipe -d " DELIMITER " ",
                  options->speaks_mi ? "interpreter-exec console " : "", quote);
    for (; *command; command++)
        buffer_printf(&answer->commands, *quote && strchr("\"\\", *command) ? "\\%c" : "%c",
                      *command);
    buffer_printf(&answer->commands,
                  " " DELIMITER " cat >%s/" ANSWER_INPUT_FILE "%s\nigcdbg-ask %s\n",
                  options->exchange_folder, quote, next);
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
    const char *folder = answer->session->remote.options->exchange_folder;
    return answer_read_file(answer, arena_printf(&answer->arena, "%s/" ANSWER_INPUT_FILE, folder));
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
