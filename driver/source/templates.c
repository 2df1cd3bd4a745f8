#include "driver/source/templates.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

/* A template with fewer characters of its own, or a line with fewer, could fit by chance. */
#define TEMPLATE_MINIMUM 16
#define LINE_MINIMUM 3
/* Each field is a wildcard, so these bound the time of a match. */
#define LINE_LIMIT 500
#define FIELD_LIMIT 8

/* Braces are left out on both sides, since some templates double them. */
struct tracer {
    struct source_origin *origin;
    /* The source's, by number less 1. */
    ARRAY(const char *) lines;
    /* For each of those, the weight of the template that has claimed it, plus 1. */
    unsigned *claims;
    /* For each, its line in the template that is being tried, or 0. */
    uint32_t *trial;
    struct arena arena;
};

/* The size of the field that begins there, or 0. */
static size_t field_size(const char *at, const char *end)
{
    size_t size = 1;
    if (*at == '$' && at[1] != '{') {
        while (isalnum((unsigned char)at[size]) || at[size] == '_')
            size++;
    } else if (*at == '$' || *at == '{') {
        size = strcspn(at, "};\n\1");
        size = at[size] == '}' ? size + 1 : 0;
    } else if (*at == '%') {
        size += at[1] == '(' ? strcspn(at, ")\n\1") : 0;
        size += at + size < end ? strspn(at + size, "0123456789.") : 0;
        size = at + size < end && strchr("sdifgerx%", at[size]) ? size + 1 : 0;
    } else if (*at != LITERAL_FIELD) {
        return 0;
    }
    return size <= (size_t)(end - at) ? size : 0;
}

/* Appends a line's pattern for fnmatch, and returns how many characters it fixes. */
static size_t make_pattern(const char *at, const char *end, struct buffer *pattern)
{
    size_t fixed = 0, fields = 0;
    for (size_t size; at < end; at += size ? size : 1) {
        size = field_size(at, end);
        if (size) {
            buffer_puts(pattern, "*");
            fields++;
        } else if (!strchr("{}", *at)) {
            buffer_printf(pattern, "\\%c", *at);
            fixed++;
        }
    }
    return fields <= FIELD_LIMIT && fixed <= LINE_LIMIT ? fixed : 0;
}

/* Mako's and Jinja's statements and comments, which yield no line. */
static bool is_directive(const char *line)
{
    return (line[0] == '%' && line[1] != '(') || text_starts_with(line, "##") ||
           text_starts_with(line, "{%") || text_starts_with(line, "{#") ||
           text_starts_with(line, "<%");
}

/* Marks the first line from `next` on that fits, and returns the index after it; or 0. */
static size_t find_line(struct tracer *tracer, const char *pattern, size_t next, uint32_t line)
{
    for (; next < tracer->lines.count; next++) {
        if (fnmatch(pattern, tracer->lines.items[next], 0) == 0) {
            tracer->trial[next] = line;
            return next + 1;
        }
    }
    return 0;
}

/* The repeats of a line in a template's loop. */
static size_t mark_repeats(struct tracer *tracer, const char *pattern, size_t next, uint32_t line)
{
    while (next < tracer->lines.count && fnmatch(pattern, tracer->lines.items[next], 0) == 0)
        tracer->trial[next++] = line;
    return next;
}

static bool fits(struct tracer *tracer, const struct bare_text *text, struct bare_span span)
{
    const char *start = buffer_text(&text->characters), *stop = start + span.end;
    size_t next = 0, total = 0;
    bool is_after_directive = false;
    for (const char *at = start + span.begin, *end; at < stop; at = end + 1) {
        end = at + strcspn(at, "\n\1");
        /* Its ends may be in the middle of the source's lines. */
        SCOPED(buffer) pattern = {0};
        buffer_puts(&pattern, at == start + span.begin ? "*" : "");
        size_t fixed = is_directive(at) ? 0 : make_pattern(at, end, &pattern);
        buffer_puts(&pattern, end >= stop ? "*" : "");
        uint32_t line = bare_text_line(text, (size_t)(at - start));
        if (fixed >= LINE_MINIMUM && !(next = find_line(tracer, buffer_text(&pattern), next, line)))
            return false;
        if (fixed >= LINE_MINIMUM && is_after_directive && is_directive(end + (end < stop)))
            next = mark_repeats(tracer, buffer_text(&pattern), next, line);
        is_after_directive = is_directive(at);
        total += fixed >= LINE_MINIMUM ? fixed : 0;
    }
    return total >= TEMPLATE_MINIMUM;
}

static void claim(struct tracer *tracer, const struct document *document, unsigned weight)
{
    struct arena *arena = &tracer->origin->arena;
    for (size_t i = 0; i < tracer->lines.count; i++) {
        if (!tracer->trial[i] || weight + 1 < tracer->claims[i])
            continue;
        const char **place = &tracer->origin->written_in[i];
        const char *found = arena_printf(arena, "%s:%u", document->name, tracer->trial[i]);
        bool is_known = found && *place && strcmp(found, *place) == 0;
        *place = weight + 1 > tracer->claims[i] || is_known ? found : NULL;
        tracer->claims[i] = weight + 1;
    }
}

static void split_source(struct tracer *tracer, const struct bare_text *source)
{
    char *rest = arena_strdup(&tracer->arena, buffer_text(&source->characters)), *end = rest;
    for (const char *at = rest; at && *at; at++)
        if (!strchr("{}", *at))
            *end++ = *at;
    if (end)
        *end = '\0';
    for (const char *line; (line = strsep(&rest, "\n"));)
        ARRAY_APPEND(&tracer->arena, &tracer->lines, strlen(line) <= LINE_LIMIT ? line : "");
}

static void try_candidate(struct tracer *tracer, const struct evidence_list *evidence,
                          const struct candidate *candidate)
{
    const struct literals *literals = &candidate->document->literals;
    FOR_EACH (literal, &literals->all) {
        struct bare_span span = bare_text_trim(&literals->text, literal->span);
        const char *text = buffer_text(&literals->text.characters) + span.begin;
        /* Only what may be C is tried. */
        if (span.end - span.begin < TEMPLATE_MINIMUM ||
            strcspn(text, ";[\1") >= span.end - span.begin)
            continue;
        memset(tracer->trial, 0, tracer->lines.count * sizeof *tracer->trial);
        if (fits(tracer, &literals->text, span))
            claim(tracer, candidate->document, evidence_weigh(evidence, candidate, literal));
    }
}

void templates_trace(const struct evidence_list *evidence, const struct bare_text *source,
                     struct source_origin *origin)
{
    struct tracer tracer = {.origin = origin};
    split_source(&tracer, source);
    size_t count = tracer.lines.count;
    tracer.claims = arena_alloc(&tracer.arena, count + 1, sizeof *tracer.claims);
    tracer.trial = arena_alloc(&tracer.arena, count + 1, sizeof *tracer.trial);
    origin->written_in = arena_alloc(&origin->arena, count + 1, sizeof *origin->written_in);
    if (!tracer.arena.failed && origin->written_in) {
        origin->line_count = count;
        FOR_EACH (candidate, &evidence->candidates)
            if (!candidate->is_guess)
                try_candidate(&tracer, evidence, candidate);
    }
    arena_deinit(&tracer.arena);
}
