/* GDB's printf and dprintf. Each argument that may be Python is bound as what its conversion takes.
 */
#include "base/text.h"
#include "debugger/gdb/commands.h"

/* `text` is at an opening quote. */
static const char *skip_string(const char *text)
{
    char quote = *text++;
    for (; *text && *text != quote; text++)
        text += *text == '\\' && text[1];
    return text + (*text != '\0');
}

static const char *argument_end(const char *text)
{
    for (int depth = 0; *text && (depth > 0 || *text != ',');) {
        depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        text = *text == '"' || *text == '\'' ? skip_string(text) : text + 1;
    }
    return text;
}

/* The letter of the next conversion before `end`, or 0. */
static char take_conversion(const char **format, const char *end)
{
    while (*format < end) {
        if (*(*format)++ != '%')
            continue;
        *format += strspn(*format, "-+ #0123456789.hlLzjtHD");
        if (*format < end && *(*format)++ != '%')
            return (*format)[-1];
    }
    return '\0';
}

/* With no frame to tell, a subscript or an attribute may be either's. */
static bool may_be_python(struct answer *answer, const char *text, char conversion,
                          const struct gdb_frame *selected)
{
    SCOPED(reading)
    reading = reading_make(answer, text, selected ? selected : &(struct gdb_frame){0});
    if (!reading.expression || expression_assigns(reading.expression))
        return false;
    if (!expression_is_c(reading.expression))
        return true;
    if (selected)
        return !reading.is_for_gdb ||
               (conversion == 's' && reading.object && object_describe(reading.object).is_struct);
    if (conversion == 's')
        return !strpbrk(text, "\"&*");
    return strpbrk(text, "[.") && !strchr(text, '&');
}

static const char *convert(struct answer *answer, const char *text, char conversion,
                           const struct gdb_frame *selected)
{
    if (!conversion || !strchr("diuxXocfFeEgGaAs", conversion) ||
        !may_be_python(answer, text, conversion, selected))
        return text;
    bool has_frame = selected && selected->is_found;
    struct binding wanted = {text, has_frame ? selected->frame.source.function : NULL,
                             .is_string = conversion == 's',
                             .meaning = conversion == 's' ? MEANING_PYTHON : MEANING_C_FIRST,
                             .dtype = conversion == 's'               ? DTYPE_NONE
                                      : strchr("diuxXoc", conversion) ? DTYPE_INT64
                                                                      : DTYPE_FLOAT64};
    return reading_bind(answer, &wanted);
}

/* `selected` is NULL for a command that is evaluated later. */
static const char *convert_all(struct answer *answer, const char *line,
                               const struct gdb_frame *selected)
{
    const char *format = strchr(line, '"'), *end = format ? skip_string(format) : NULL;
    if (!format)
        return line;
    SCOPED(buffer) command = {0};
    const char *at = end;
    buffer_append(&command, line, (size_t)(at - line));
    while (*text_skip_blanks(at) == ',') {
        const char *start = text_skip_blanks(text_skip_blanks(at) + 1);
        buffer_append(&command, at, (size_t)(start - at));
        at = argument_end(start);
        const char *text = arena_strndup(&answer->arena, start, (size_t)(at - start));
        if (text)
            buffer_puts(&command, convert(answer, text, take_conversion(&format, end), selected));
    }
    buffer_puts(&command, at);
    const char *converted = arena_strdup(&answer->arena, buffer_text(&command));
    return converted ? converted : line;
}

void format_command_printf(struct answer *answer, const struct routed *command)
{
    in_python_run(answer, "%s", convert_all(answer, command->line, &command->selected));
}

void format_command_dprintf(struct answer *answer, const struct routed *command)
{
    break_command_run(answer, convert_all(answer, command->line, NULL));
}
