/* Decides whether an expression is GDB's or Python's. */
#include "debugger/gdb/commands.h"

struct reading reading_make(struct answer *answer, const char *text,
                            const struct gdb_frame *selected)
{
    struct reading reading = {text, .frame = selected->is_found ? &selected->frame : NULL};
    struct expression *expression = reading.expression = expression_parse(text, &reading.error);
    if (!expression) {
        reading.is_for_gdb = true;
        return reading;
    }
    bool assigns = expression_assigns(expression), is_c = expression_is_c(expression);
    /* The evaluator's numbers are decimal. */
    if (is_c && answer->session->has_other_radix &&
        expression_has_c_meaning(expression, reading.frame)) {
        reading.is_for_gdb = true;
        return reading;
    }
    /* To Python, "++i" is just i. */
    if (is_c && (strstr(text, "++") || strstr(text, "--"))) {
        error_format(&reading.error, "SyntaxError: Python has no ++ and no --");
        reading.is_for_gdb = true;
        return reading;
    }
    if (!assigns)
        reading.object = expression_evaluate(expression, reading.frame, MEANING_PYTHON,
                                             &answer->arena, &reading.error);
    bool has_unknown_name =
        !assigns && !reading.object && expression_error_is_unknown_name(&reading.error);
    reading.is_for_gdb =
        is_c && (has_unknown_name || expression_has_c_meaning(expression, reading.frame));
    return reading;
}

void reading_deinit(struct reading *reading)
{
    expression_destroy(reading->expression);
}

bool reading_names_copies(const struct reading *reading)
{
    return reading->expression && reading->frame &&
           model_is_marked(reading->frame->execution->model) &&
           !expression_error_is_unknown_name(&reading->error);
}

bool reading_needs_value(struct answer *answer, const struct reading *reading)
{
    if (!reading->object)
        answer_print(answer, "%s\n",
                     reading->expression && expression_assigns(reading->expression)
                         ? "SyntaxError: an assignment has no value; use 'set var'"
                         : reading->error.message);
    return reading->object;
}

const char *reading_bind(struct answer *answer, const struct binding *wanted)
{
    struct bindings *bindings = &answer->session->bindings;
    const struct binding *binding = bindings_get(bindings, wanted);
    const char *call =
        binding ? bindings_define(bindings, binding, &answer->commands, &answer->arena) : NULL;
    return call ? call : wanted->text;
}

/* Whether C text may have what the evaluator leaves to GDB, whatever the frame: a change, a string,
 * an address, or a number whose type depends on GDB's version. */
static bool needs_gdb(const char *text)
{
    if (strstr(text, "++") || strstr(text, "--") || strchr(text, '"'))
        return true;
    char previous = '(';
    for (const char *at = text; *at; at++) {
        if ((*at == '&' && strchr("(=<>,!", previous)) ||
            (strspn(at, "0123456789") == strlen("4294967295") && !strchr(text, '[')))
            return true;
        if (*at != ' ')
            previous = *at;
    }
    return false;
}

/* A pending breakpoint has no frame to tell whose condition it is, so all are bound that can be. */
const char *reading_bind_condition(struct answer *answer, const char *text)
{
    struct error error;
    struct expression *expression = expression_parse(text, &error);
    bool is_for_gdb =
        expression && expression_is_c(expression) &&
        (expression_assigns(expression) || answer->session->has_other_radix || needs_gdb(text));
    expression_destroy(expression);
    return is_for_gdb ? text
                      : reading_bind(answer, &(struct binding){text, .is_condition = true,
                                                               .meaning = MEANING_C_FIRST,
                                                               .dtype = DTYPE_INT64});
}
