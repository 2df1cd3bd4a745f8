#include "cli/script/match.h"

#include <string.h>

#include "base/text.h"

#define WILDCARD "..."
#define BLANKS " \t\r"

static void add_line(struct step_output *output, struct arena *arena, const char *text, size_t size)
{
    char *line = arena_alloc(arena, size + 1, 1), *end = line;
    for (size_t i = 0; line && i < size; i++) {
        if (!strchr(BLANKS, text[i]))
            *end++ = text[i];
        else if (end > line && end[-1] != ' ')
            *end++ = ' ';
    }
    if (end == line)
        return;
    if (end[-1] == ' ')
        end[-1] = '\0';
    ARRAY_APPEND(arena, &output->lines, line);
}

void match_add_text(struct step_output *output, struct arena *arena, const char *text, size_t size)
{
    for (const char *end = text + size, *stop; text < end; text = stop + 1) {
        stop = memchr(text, '\n', (size_t)(end - text));
        if (!stop)
            stop = end;
        add_line(output, arena, text, (size_t)(stop - text));
    }
}

/* The length of the ".2" of "Breakpoint 1.2,", if that is at `at`; else 0. How many places a line
 * has depends on the compiler, and only GDB 13 and later name them. */
static size_t location_number_at(const char *line, const char *at)
{
    static const char word[] = "reakpoint ";
    const char *number = at, *end = at + (*at == '.');
    while (number > line && number[-1] >= '0' && number[-1] <= '9')
        number--;
    text_take_number(&end);
    return *at == '.' && *end == ',' && (size_t)(number - line) >= strlen(word) &&
                   text_starts_with(number - strlen(word), word)
               ? (size_t)(end - at)
               : 0;
}

/* Only the last wildcard ever needs to take more text, so this never takes exponential time. */
bool match_line(const char *pattern, const char *line)
{
    const char *start = line, *after_wildcard = NULL, *wildcard_end = NULL;
    pattern += strspn(pattern, BLANKS);
    for (;;) {
        size_t blanks = strspn(pattern, BLANKS);
        if (text_starts_with(pattern, WILDCARD)) {
            after_wildcard = pattern += strlen(WILDCARD);
            wildcard_end = line;
        } else if (!*pattern && !*line) {
            return true;
        } else if (*line && *line == (blanks ? ' ' : *pattern)) {
            pattern += blanks ? blanks : 1;
            line++;
        } else if (*pattern == ',' && location_number_at(start, line)) {
            line += location_number_at(start, line);
        } else if (after_wildcard && *wildcard_end) {
            pattern = after_wildcard;
            line = ++wildcard_end;
        } else {
            return false;
        }
    }
}

static size_t find_line(const struct step_output *output, size_t from, const char *pattern)
{
    while (from < output->lines.count && !match_line(pattern, output->lines.items[from]))
        from++;
    return from;
}

enum verdict match_step(const struct step *step, const struct step_output *output, unsigned *line)
{
    size_t next = 0, count = output->lines.count;
    const char *last_pattern = NULL;
    FOR_EACH (expected, &step->expectations) {
        *line = expected->line;
        if (expected->is_negative) {
            if (find_line(output, 0, expected->pattern) < count)
                return VERDICT_LINE_FORBIDDEN;
        } else if (strcmp(expected->pattern, WILDCARD) != 0) {
            next = find_line(output, next, expected->pattern) + 1;
            if (next > count)
                return VERDICT_LINE_MISSING;
            last_pattern = expected->pattern;
        }
    }
    *line = step->line;
    bool is_expected =
        last_pattern && count && match_line(last_pattern, output->lines.items[count - 1]);
    return output->is_error && !is_expected ? VERDICT_UNEXPECTED_ERROR : VERDICT_PASSED;
}
