#include "cli/script/tap.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* One wrong stop makes the rest of a script fail too, so only the first failures are shown. */
enum {
    FAILURES_SHOWN = 3,
    LINES_SHOWN = 40,
    NARROWEST_COLUMN = 12,
    WIDEST_COLUMN = 72
};

bool tap_trial_is_complete(const struct trial *trial)
{
    return trial->end == TRIAL_FINISHED &&
           trial->outputs[trial->script->steps.count - 1].is_complete;
}

bool tap_trial_passed(const struct trial *trial)
{
    const struct script *script = trial->script;
    unsigned line;
    for (size_t i = 0; i < script->steps.count; i++)
        if (match_step(&script->steps.items[i], &trial->outputs[i], &line) != VERDICT_PASSED)
            return false;
    return tap_trial_is_complete(trial) && script_expects_anything(script);
}

void tap_print_result(FILE *stream, size_t number, const char *path, bool passed,
                      const char *directive)
{
    fprintf(stream, "%sok %zu - ", passed ? "" : "not ", number);
    /* A file's name must not end the line or begin a directive. */
    for (; *path; path++) {
        if (*path == '#' || *path == '\\')
            fputc('\\', stream);
        text_print(stream, *path == '\n' ? "\\n" : (char[]){*path, '\0'});
    }
    fprintf(stream, "%s%s\n", directive ? " # " : "", directive ? directive : "");
}

void tap_print_comment(FILE *stream, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        fputs("# ", stream);
        text_print(stream, line);
        fputc('\n', stream);
    }
    free(text);
}

static void print_columns(FILE *stream, const struct step *step, const struct step_output *output,
                          unsigned failed_line)
{
    size_t expected = step->expectations.count, actual = output->lines.count;
    int width = NARROWEST_COLUMN;
    for (size_t i = 0; i < expected; i++) {
        size_t length = strlen(step->expectations.items[i].pattern) + 1;
        if (length > (size_t)width)
            width = length < WIDEST_COLUMN ? (int)length : WIDEST_COLUMN;
    }
    tap_print_comment(stream, "    %-*s | actual", width, "expected");
    for (size_t i = 0; i < expected || (i < actual && i < LINES_SHOWN); i++) {
        const struct expectation *left = i < expected ? &step->expectations.items[i] : NULL;
        bool is_negative = left && left->is_negative;
        tap_print_comment(stream, "  %c %s%-*s | %s", left && left->line == failed_line ? '>' : ' ',
                          is_negative ? "!" : "", width - is_negative, left ? left->pattern : "",
                          i < actual ? output->lines.items[i] : "");
    }
    size_t shown = expected > LINES_SHOWN ? expected : LINES_SHOWN;
    if (actual > shown)
        tap_print_comment(stream, "    %-*s | (%zu more lines)", width, "", actual - shown);
}

static void explain_step(FILE *stream, const struct trial *trial, size_t index, unsigned line,
                         const char *cause)
{
    const struct step *step = &trial->script->steps.items[index];
    tap_print_comment(stream, "%s:%u: %s\n  (gdb) %s", trial->script->path, line, cause,
                      step->command);
    print_columns(stream, step, &trial->outputs[index], line);
}

static void explain_end(FILE *stream, const struct trial *trial, size_t index)
{
    char cause[80] = "GDB ended during this command";
    if (trial->end == TRIAL_TIMED_OUT)
        snprintf(cause, sizeof cause, "timed out after %u s", trial->timeout);
    if (trial->end == TRIAL_TOO_MUCH_OUTPUT)
        snprintf(cause, sizeof cause, "printed more than %zu MiB", TRIAL_OUTPUT_LIMIT >> 20);
    if (trial->preamble.is_complete || trial->end != TRIAL_FINISHED) {
        explain_step(stream, trial, index, trial->script->steps.items[index].line, cause);
        return;
    }
    tap_print_comment(stream, "%s: GDB did not start", trial->script->path);
    for (size_t i = 0; i < trial->preamble.lines.count && i < LINES_SHOWN; i++)
        tap_print_comment(stream, "  %s", trial->preamble.lines.items[i]);
}

void tap_explain(FILE *stream, const struct trial *trial)
{
    static const char *const causes[] = {
        [VERDICT_LINE_MISSING] = "this line was not printed",
        [VERDICT_LINE_FORBIDDEN] = "this line was printed, and must not be",
        [VERDICT_UNEXPECTED_ERROR] = "the command failed",
    };
    const struct script *script = trial->script;
    size_t failures = 0, i = 0;
    for (; i < script->steps.count && trial->outputs[i].is_complete; i++) {
        unsigned line;
        enum verdict verdict = match_step(&script->steps.items[i], &trial->outputs[i], &line);
        if (verdict != VERDICT_PASSED && ++failures <= FAILURES_SHOWN)
            explain_step(stream, trial, i, line, causes[verdict]);
    }
    if (failures > FAILURES_SHOWN)
        tap_print_comment(stream, "and %zu more commands failed", failures - FAILURES_SHOWN);
    if (!tap_trial_is_complete(trial))
        explain_end(stream, trial, i < script->steps.count ? i : i - 1);
    else if (!script_expects_anything(script))
        tap_print_comment(stream, "%s expects nothing; --update fills it in", script->path);
}
