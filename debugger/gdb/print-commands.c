/* "pp" and "why", and GDB's print, output, display and "set variable". */
#include <complex.h>
#include <math.h>

#include "base/text.h"
#include "debugger/core/why/why.h"
#include "debugger/gdb/commands.h"

#define FURTHER_LINE "In Python: "

/* C and NumPy may round the same arithmetic to different widths. */
static const double SAME_FLOAT = 1e-5;

void print_command_pp(struct answer *answer)
{
    struct gdb_frame selected;
    if (answer_find_frame(answer, &selected))
        gdb_text_pp(&answer->commands, selected.is_found ? &selected.frame : NULL,
                    answer_join_words(answer, 0));
}

void print_command_why(struct answer *answer)
{
    struct gdb_frame selected;
    if (!answer_find_frame(answer, &selected))
        return;
    SCOPED(buffer) text = {0};
    struct error error;
    bool ok = why_explain(answer->session->debugger, selected.is_found ? &selected.frame : NULL,
                          answer_join_words(answer, 0), &text, &error);
    answer_print(answer, "%s\n", ok ? buffer_text(&text) : error.message);
}

static bool read_as(const struct object *scalar, enum dtype dtype, void *number)
{
    SCOPED(buffer) bytes = {0};
    struct error error;
    return object_pack_as(scalar, dtype, &bytes, &error) && bytes.size == dtypes[dtype].size &&
           memcpy(number, bytes.data, bytes.size);
}

static bool numbers_differ(const struct object *in_c, const struct object *in_python)
{
    double complex a, b;
    int64_t bits[2];
    if (!read_as(in_c, DTYPE_COMPLEX128, &a) || !read_as(in_python, DTYPE_COMPLEX128, &b))
        return false;
    if (dtype_is_integral(object_describe(in_c).dtype) &&
        dtype_is_integral(object_describe(in_python).dtype))
        return a != b || (read_as(in_c, DTYPE_INT64, &bits[0]) &&
                          read_as(in_python, DTYPE_INT64, &bits[1]) && bits[0] != bits[1]);
    if (!isfinite(cabs(a)) || !isfinite(cabs(b)))
        return a != b && !(isnan(cabs(a)) && isnan(cabs(b)));
    return cabs(a - b) > SAME_FLOAT * cabs(b);
}

/* Whether what GDB shows is not what Python would. */
static bool needs_further_line(struct answer *answer, const struct reading *reading)
{
    struct object_description python = object_describe(reading->object);
    if (python.class == OBJECT_CLASS_ARRAY && python.is_struct)
        return true;
    struct error error;
    const struct object *in_c = expression_evaluate(reading->expression, reading->frame,
                                                    MEANING_C_FIRST, &answer->arena, &error);
    return in_c && object_describe(in_c).class == OBJECT_CLASS_SCALAR &&
           (python.class != OBJECT_CLASS_SCALAR || numbers_differ(in_c, reading->object));
}

static void print_in_c(struct answer *answer, const struct routed *command,
                       const struct reading *reading)
{
    in_python_run(answer, "%s", command->line);
    SCOPED(buffer) text = {0};
    struct error error;
    if (reading->object && needs_further_line(answer, reading) &&
        object_print(reading->object, strlen(FURTHER_LINE), &text, &error))
        answer_print(answer, FURTHER_LINE "%s\n", buffer_text(&text));
    else if (!reading->object && (text_starts_with(reading->error.message, "IndexError") ||
                                  text_starts_with(reading->error.message, "UnboundLocalError")))
        answer_print(answer, FURTHER_LINE "%s\n", reading->error.message);
}

/* Puts the value where GDB can read it, and returns the C for that; NULL after showing an error. */
static const char *hand_over(struct answer *answer, const struct reading *reading, unsigned indent)
{
    struct bindings *bindings = &answer->session->bindings;
    struct error error;
    buffer_truncate(&bindings->printed, 0);
    if (!reading_needs_value(answer, reading))
        return NULL;
    if (object_print(reading->object, indent, &bindings->printed, &error))
        return bindings_set_result(bindings, reading->object, buffer_text(&bindings->printed),
                                   &answer->arena);
    answer_print(answer, "%s\n", error.message);
    return NULL;
}

static void print_in_python(struct answer *answer, const struct routed *command,
                            const struct reading *reading)
{
    const char *value = hand_over(answer, reading, 0);
    answer->words.count = 0;
    /* With no program GDB reads no memory, so it cannot keep the value. */
    if (value && !answer->session->remote.inferior.server && !command->has_format)
        answer_print(answer, "%s\n", buffer_text(&answer->session->bindings.printed));
    else if (value && command->has_format)
        in_python_run(answer, "%s %s", command->head, value);
    else if (value)
        answer_ask_back(answer, arena_printf(&answer->arena, "print %s", value), "printed");
}

/* Its input begins as "$12 = ". */
void print_command_show(struct answer *answer)
{
    const char *input = answer_input(answer), *number = strchr(input, '$');
    int indent = number ? (int)(strcspn(number, "=") + strlen("= ")) : 0;
    SCOPED(buffer) text = {0};
    buffer_append(&text, number ? number : "", number ? strnlen(number, (size_t)indent) : 0);
    for (const char *at = buffer_text(&answer->session->bindings.printed); *at; at++)
        buffer_printf(&text, "%c%*s", *at, *at == '\n' && at[1] != '\n' ? indent : 0, "");
    answer_print(answer, "%s\n", buffer_text(&text));
}

/* False if the assignment is GDB's. */
static bool assign(struct answer *answer, struct reading *reading)
{
    if ((reading->is_for_gdb && !reading_names_copies(reading)) ||
        !expression_assigns(reading->expression))
        return false;
    if (expression_assign(reading->expression, reading->frame, answer->session->debugger,
                          &reading->error))
        return true;
    if (expression_is_c(reading->expression) && expression_error_is_unknown_name(&reading->error))
        return false;
    answer_print(answer, "%s\n", reading->error.message);
    return true;
}

void print_command_set(struct answer *answer, const struct routed *command)
{
    SCOPED(reading) reading = reading_make(answer, command->arguments, &command->selected);
    if (!assign(answer, &reading))
        in_python_run(answer, "%s", command->line);
}

void print_command_print(struct answer *answer, const struct routed *command)
{
    SCOPED(reading) reading = reading_make(answer, command->arguments, &command->selected);
    if (reading.expression && expression_assigns(reading.expression)) {
        if (!assign(answer, &reading))
            in_python_run(answer, "%s", command->line);
    } else if (reading.is_for_gdb) {
        print_in_c(answer, command, &reading);
    } else {
        print_in_python(answer, command, &reading);
    }
}

void print_command_output(struct answer *answer, const struct routed *command)
{
    SCOPED(reading) reading = reading_make(answer, command->arguments, &command->selected);
    const char *value = reading.is_for_gdb ? command->arguments : hand_over(answer, &reading, 0);
    if (value && (reading.is_for_gdb || command->has_format))
        in_python_run(answer, "%s %s", command->head, value);
    else if (value)
        answer_print(answer, "%s", buffer_text(&answer->session->bindings.printed));
}

/* GDB shows a new display only if the command was typed, which it cannot see from here. */
static void add_display(struct answer *answer, const struct routed *command, const char *text)
{
    in_python_run(answer, "%s %s", command->head, text);
    answer->words.count = 0;
    answer_ask_back(answer, "display", "displayed");
}

void print_command_show_display(struct answer *answer)
{
    const char *newest = "", *end = newest;
    uint32_t highest = 0;
    for (const char *line = answer_input(answer), *next; *line; line = next) {
        char *rest;
        uint32_t number = text_number(line, &rest);
        bool begins_one = number && text_starts_with(rest, ": ");
        next = line + strcspn(line, "\n");
        next += *next == '\n';
        if (begins_one && number > highest) {
            highest = number;
            newest = line;
            end = next;
        } else if (!begins_one && end == line) {
            end = next;
        }
    }
    answer_print(answer, "%.*s", (int)(end - newest), newest);
}

/* A display's type is fixed, and a slice's shape is not, so only a number is handed over as one. */
void print_command_display(struct answer *answer, const struct routed *command)
{
    SCOPED(reading) reading = reading_make(answer, command->arguments, &command->selected);
    if (reading.is_for_gdb) {
        add_display(answer, command, command->arguments);
        return;
    }
    if (!reading.object && (expression_assigns(reading.expression) ||
                            expression_error_is_unknown_name(&reading.error))) {
        reading_needs_value(answer, &reading);
        return;
    }
    struct binding wanted = {reading.text, reading.frame ? reading.frame->source.function : NULL,
                             .meaning = MEANING_PYTHON, .dtype = DTYPE_NONE};
    if (reading.object && object_describe(reading.object).class == OBJECT_CLASS_SCALAR)
        wanted.dtype = object_describe(reading.object).dtype;
    add_display(answer, command, reading_bind(answer, &wanted));
}
