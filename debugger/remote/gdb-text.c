#include "debugger/remote/gdb-text.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "debugger/core/expression/expression.h"

/* Only letters and digits are left as they are, so that no text can become a command. */
void gdb_text_echo(struct buffer *commands, const char *text)
{
    char *shown = NULL;
    size_t size;
    FILE *stream = open_memstream(&shown, &size);
    if (stream) {
        text_print(stream, text);
        fclose(stream);
    }
    commands->failed |= !shown;
    if (shown && *shown) {
        buffer_puts(commands, "echo ");
        for (const uint8_t *at = (const uint8_t *)shown; *at; at++)
            buffer_printf(commands, isalnum(*at) ? "%c" : "\\%03o", *at);
        buffer_puts(commands, "\n");
    }
    free(shown);
}

/* `text` goes on as " rip = 0x200001a0 in name (file:8); saved rip = ...". */
static bool names_function(const char *text, const char *function)
{
    const char *name = strstr(text, " in ");
    if (!name || !text_starts_with(name += strlen(" in "), function))
        return false;
    name += strlen(function);
    return text_starts_with(name, " (") || *name == ';';
}

struct gdb_frame gdb_text_frame(const struct execution *execution, struct lane lane,
                                const char *text)
{
    const char *found = strstr(text, "Stack level ");
    text = found ? found + strlen("Stack level ") : "";
    struct gdb_frame selected = {.level = text_take_number(&text)};
    selected.true_level = selected.level;
    for (unsigned level = selected.level; frame_find(execution, lane, level, &selected.frame);
         level++) {
        if (names_function(text, selected.frame.source.function)) {
            selected.is_found = true;
            selected.true_level = level;
            break;
        }
    }
    return selected;
}

void gdb_text_pp(struct buffer *commands, const struct frame *frame, const char *text)
{
    SCOPED(buffer) output = {0};
    struct error error;
    if (*text) {
        SCOPED(arena) arena = {0};
        struct expression *expression = expression_parse(text, &error);
        const struct object *object =
            expression ? expression_evaluate(expression, frame, MEANING_PYTHON, &arena, &error)
                       : NULL;
        if (!object || !object_print(object, 0, &output, &error))
            buffer_puts(&output, error.message);
        buffer_puts(&output, "\n");
        expression_destroy(expression);
    } else if (frame) {
        frame_print_locals(frame, &output);
    }
    gdb_text_echo(commands, output.size ? buffer_text(&output)
                            : frame     ? "No locals.\n"
                                        : "No work item is selected: stop in a kernel first.\n");
    commands->failed |= output.failed;
}
