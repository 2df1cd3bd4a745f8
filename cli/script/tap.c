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

bool tap_run_is_complete(const struct script_run *run)
{
    return run->end == SCRIPT_RUN_FINISHED &&
           run->outputs[run->script->steps.count - 1].is_complete;
}

bool tap_run_passed(const struct script_run *run)
{
    const struct script *script = run->script;
    unsigned line;
    for (size_t i = 0; i < script->steps.count; i++)
        if (match_step(&script->steps.items[i], &run->outputs[i], &line) != VERDICT_PASSED)
            return false;
    return tap_run_is_complete(run) && script_expects_anything(script);
}

void tap_print_result(size_t number, const char *path, bool passed, const char *directive)
{
    printf("%sok %zu - ", passed ? "" : "not ", number);
    /* A file's name must not end the line or begin a directive. */
    for (; *path; path++) {
        if (*path == '#' || *path == '\\')
            putchar('\\');
        text_print(stdout, *path == '\n' ? "\\n" : (char[]){*path, '\0'});
    }
    printf("%s%s\n", directive ? " # " : "", directive ? directive : "");
}

void tap_print_comment(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        fputs("# ", stdout);
        text_print(stdout, line);
        putchar('\n');
    }
    free(text);
}

static void print_columns(const struct step *step, const struct step_output *output,
                          unsigned failed_line)
{
    size_t expected = step->expectations.count, actual = output->lines.count;
    int width = NARROWEST_COLUMN;
    for (size_t i = 0; i < expected; i++) {
        size_t length = strlen(step->expectations.items[i].pattern) + 1;
        if (length > (size_t)width)
            width = length < WIDEST_COLUMN ? (int)length : WIDEST_COLUMN;
    }
    tap_print_comment("    %-*s | actual", width, "expected");
    for (size_t i = 0; i < expected || (i < actual && i < LINES_SHOWN); i++) {
        const struct expectation *left = i < expected ? &step->expectations.items[i] : NULL;
        bool is_negative = left && left->is_negative;
        tap_print_comment("  %c %s%-*s | %s", left && left->line == failed_line ? '>' : ' ',
                          is_negative ? "!" : "", width - is_negative, left ? left->pattern : "",
                          i < actual ? output->lines.items[i] : "");
    }
    size_t shown = expected > LINES_SHOWN ? expected : LINES_SHOWN;
    if (actual > shown)
        tap_print_comment("    %-*s | (%zu more lines)", width, "", actual - shown);
}

static void explain_step(const struct script_run *run, size_t index, unsigned line,
                         const char *cause)
{
    const struct step *step = &run->script->steps.items[index];
    tap_print_comment("%s:%u: %s\n  (gdb) %s", run->script->path, line, cause, step->command);
    print_columns(step, &run->outputs[index], line);
}

static void explain_end(const struct script_run *run, size_t index)
{
    char cause[80] = "GDB ended during this command";
    if (run->end == SCRIPT_RUN_TIMED_OUT)
        snprintf(cause, sizeof cause, "timed out after %u s", run->timeout);
    if (run->end == SCRIPT_RUN_TOO_MUCH_OUTPUT)
        snprintf(cause, sizeof cause, "printed more than %zu MiB", SCRIPT_RUN_OUTPUT_LIMIT >> 20);
    if (run->preamble.is_complete || run->end != SCRIPT_RUN_FINISHED) {
        explain_step(run, index, run->script->steps.items[index].line, cause);
        return;
    }
    tap_print_comment("%s: GDB did not start", run->script->path);
    for (size_t i = 0; i < run->preamble.lines.count && i < LINES_SHOWN; i++)
        tap_print_comment("  %s", run->preamble.lines.items[i]);
}

void tap_explain(const struct script_run *run)
{
    static const char *const causes[] = {
        [VERDICT_LINE_MISSING] = "this line was not printed",
        [VERDICT_LINE_FORBIDDEN] = "this line was printed, and must not be",
        [VERDICT_UNEXPECTED_ERROR] = "the command failed",
    };
    const struct script *script = run->script;
    size_t failures = 0, i = 0;
    for (; i < script->steps.count && run->outputs[i].is_complete; i++) {
        unsigned line;
        enum verdict verdict = match_step(&script->steps.items[i], &run->outputs[i], &line);
        if (verdict != VERDICT_PASSED && ++failures <= FAILURES_SHOWN)
            explain_step(run, i, line, causes[verdict]);
    }
    if (failures > FAILURES_SHOWN)
        tap_print_comment("and %zu more commands failed", failures - FAILURES_SHOWN);
    if (!tap_run_is_complete(run))
        explain_end(run, i < script->steps.count ? i : i - 1);
    else if (!script_expects_anything(script))
        tap_print_comment("%s expects nothing; --update fills it in", script->path);
}
