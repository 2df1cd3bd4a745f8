#include "cli/script/run.h"

#include <regex.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* What differs from one run or one GDB to the next: addresses, and numbers of threads. */
#define UNSTABLE "0x[0-9a-f]{8,}|process [0-9]+|Thread [0-9]+(\\.[0-9]+)?|Starting program: .*"

static void put_pattern(struct buffer *text, const regex_t *unstable, const char *line)
{
    bool is_comment = line[0] == '#' && (line[1] < '0' || line[1] > '9');
    if (is_comment || strchr("!>\\", line[0]) || text_starts_with(line, "(gdb)"))
        buffer_puts(text, "\\");
    for (regmatch_t found; regexec(unstable, line, 1, &found, 0) == 0; line += found.rm_eo) {
        const char *match = line + found.rm_so;
        size_t kept = match[0] == '0' ? 2 : strcspn(match, " ") + 1;
        buffer_append(text, line, (size_t)found.rm_so + kept);
        buffer_puts(text, "...");
    }
    buffer_puts(text, line);
}

/* A line that forbids something is kept for as long as it holds. */
static bool still_holds(const struct expectation *expected, const struct step_output *output)
{
    for (size_t i = 0; i < output->lines.count; i++)
        if (match_line(expected->pattern, output->lines.items[i]))
            return false;
    return expected->is_negative;
}

static void rewrite(const struct script_run *run, const regex_t *unstable, struct buffer *text)
{
    const struct script *script = run->script;
    const char *newline = text_ends_with(script->lines.items[0], "\r\n") ? "\r\n" : "\n";
    bool is_new = !script_expects_anything(script);
    size_t copied = 0;
    for (size_t i = 0; i < script->steps.count; i++) {
        const struct step *step = &script->steps.items[i];
        const struct step_output *output = &run->outputs[i];
        unsigned line;
        if (!is_new && match_step(step, output, &line) == VERDICT_PASSED)
            continue;
        while (copied < step->last_line)
            buffer_puts(text, script->lines.items[copied++]);
        if (!text_ends_with(buffer_text(text), "\n"))
            buffer_puts(text, newline);
        for (size_t k = 0; k < output->lines.count; k++) {
            put_pattern(text, unstable, output->lines.items[k]);
            buffer_puts(text, newline);
        }
        for (size_t k = 0; k < step->expectations.count; k++) {
            const struct expectation *old = &step->expectations.items[k];
            for (; copied < old->line; copied++)
                if (copied + 1 < old->line || still_holds(old, output))
                    buffer_puts(text, script->lines.items[copied]);
        }
    }
    while (copied < script->lines.count)
        buffer_puts(text, script->lines.items[copied++]);
}

bool script_update(const struct script_run *run, struct error *error)
{
    regex_t unstable;
    if (regcomp(&unstable, UNSTABLE, REG_EXTENDED) != 0)
        return error_no_memory(error);
    SCOPED(buffer) text = {0};
    rewrite(run, &unstable, &text);
    bool ok = text.failed ? error_no_memory(error)
                          : file_write(run->script->path, text.data, text.size, error);
    regfree(&unstable);
    return ok;
}
