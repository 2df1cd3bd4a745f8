/* Chooses where a debugger stops for each line. The optimisers scatter a line's arithmetic, but
 * keep the order of accesses to memory, which is all that can be seen of code without variables. So
 * a line's statement is in its innermost loop, and after the first accesses of the lines above it.
 * Every line that has code keeps a statement.
 *
 * The source's control flow is of no help here: it does not show which branches are taken at
 * compile time. */
#include <search.h>

#include "dwarf/rebuild/chains.h"

#define NOWHERE SIZE_MAX

/* One line of one call. The code of its callees counts as its own. Positions are spans. */
struct line {
    const struct model_scope *scope;
    uint32_t number;
    struct line *call; /* the line that calls `scope`; null in the function itself */
    uint32_t loop_depth;
    size_t first_access; /* at that depth; may be NOWHERE */
    size_t last;         /* of its own code at that depth */
    size_t earliest;     /* where the lines above it have made their first accesses */
    bool has_statement;
};

struct marker {
    struct rebuild *rebuild;
    struct spans *spans;
    size_t count; /* without the span that marks the end */
    void *tree;   /* of lines, for tsearch */
    ARRAY(struct line *) lines;
    struct line **line_of; /* by span, like the next */
    uint32_t *loop_depths;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return a->scope != b->scope ? COMPARE((uintptr_t)a->scope, (uintptr_t)b->scope)
                                : COMPARE(a->number, b->number);
}

static int compare_line_pointers(const void *left, const void *right)
{
    return compare_lines(*(struct line *const *)left, *(struct line *const *)right);
}

static struct line *find_line(struct marker *marker, const struct model_scope *scope,
                              uint32_t number)
{
    struct line wanted = {scope, number, .first_access = NOWHERE};
    struct line **known = tfind(&wanted, &marker->tree, compare_lines);
    if (known)
        return *known;
    wanted.call = scope->parent ? find_line(marker, scope->parent, scope->call_line) : NULL;
    struct line *line = arena_copy(marker->rebuild->scratch, &wanted, sizeof wanted);
    if (line && tsearch(line, &marker->tree, compare_lines))
        APPEND(marker->rebuild, &marker->lines, line);
    return line;
}

static size_t span_at(const struct marker *marker, uint32_t offset)
{
    return ARRAY_SEEK(marker->spans, offset, offset + 1) - 1;
}

/* A dpas counts as one: what uses a product is often begun before it. */
static bool is_access(const struct instruction *instruction)
{
    return is_intrinsic(instruction->value, "sub.group.dpas") ||
           (instruction->value && instruction->effect.is_message &&
            instruction->effect.transfer == ASM_NO_TRANSFER);
}

/* A loop reaches from its header to the last branch back to that. */
static void read_code_of(struct marker *marker)
{
    const struct rebuild *rebuild = marker->rebuild;
    const struct code_span *spans = marker->spans->items;
    bool *is_header = NEW_ARRAY(marker->rebuild, bool, marker->count);
    uint32_t begin = instruction_at(rebuild, spans[0].offset);
    for (uint32_t i = instruction_at(rebuild, spans[marker->count].offset);
         is_header && i-- > begin;) {
        const struct instruction *instruction = &rebuild->code[i];
        size_t own = span_at(marker, instruction->offset);
        marker->spans->items[own].is_access |= is_access(instruction);
        if (!is_branch(instruction) || instruction->target > i || instruction->target < begin)
            continue;
        size_t header = span_at(marker, rebuild->code[instruction->target].offset);
        for (size_t k = header; !is_header[header] && k <= own; k++)
            marker->loop_depths[k]++;
        is_header[header] = true;
    }
}

static bool is_in_its_loop(const struct marker *marker, size_t span)
{
    return marker->loop_depths[span] == marker->line_of[span]->loop_depth;
}

static void measure_lines(struct marker *marker)
{
    for (size_t i = 0; i < marker->count; i++) {
        const struct code_span *span = &marker->spans->items[i];
        struct line *line =
            span->chain && !span->is_not_stmt ? find_line(marker, span->scope, span->line) : NULL;
        marker->line_of[i] = line;
        if (line && line->loop_depth < marker->loop_depths[i])
            line->loop_depth = marker->loop_depths[i];
    }
    for (size_t i = 0; i < marker->count; i++) {
        if (!marker->line_of[i] || !is_in_its_loop(marker, i))
            continue;
        marker->line_of[i]->last = i;
        for (struct line *line = marker->line_of[i]; line && marker->spans->items[i].is_access;
             line = line->call)
            line->first_access = line->first_access < i ? line->first_access : i;
    }
    ARRAY_SORT(&marker->lines, compare_line_pointers);
    for (size_t i = 1; i < marker->lines.count; i++) {
        struct line *line = marker->lines.items[i], *above = marker->lines.items[i - 1];
        if (line->scope == above->scope)
            line->earliest = above->first_access != NOWHERE && above->first_access > above->earliest
                                 ? above->first_access
                                 : above->earliest;
    }
}

static bool is_early(const struct line *own, size_t span)
{
    for (const struct line *line = own; line; line = line->call)
        if (span < line->earliest && line->earliest < own->last &&
            line->earliest < own->first_access)
            return true;
    return false;
}

/* Whether the line's code from that span on, up to another line's, has an access. */
static bool leads_to_access(const struct marker *marker, size_t span)
{
    const struct line *line = marker->line_of[span];
    for (; span < marker->count && (!marker->line_of[span] || marker->line_of[span] == line);
         span++)
        if (marker->spans->items[span].is_access)
            return true;
    return false;
}

static void leave_alone(void *line)
{
    (void)line;
}

void mark_moved_spans(struct rebuild *rebuild, struct spans *spans)
{
    size_t count = spans->count - 1;
    struct marker marker = {rebuild, spans, count,
                            .line_of = NEW_ARRAY(rebuild, struct line *, count + 1),
                            .loop_depths = NEW_ARRAY(rebuild, uint32_t, count + 1)};
    if (has_failed(rebuild) || !rebuild->instruction_count || !count)
        return;
    read_code_of(&marker);
    measure_lines(&marker);
    const struct line *last = NULL;
    bool is_statement = false;
    for (size_t i = 0; i < count; i++) {
        struct line *line = marker.line_of[i];
        if (line && (line != last || marker.loop_depths[i] != marker.loop_depths[i - 1])) {
            /* A line comes again only for its accesses, as in an unrolled loop. */
            is_statement = is_in_its_loop(&marker, i) && !is_early(line, i) &&
                           (!line->has_statement || leads_to_access(&marker, i));
            line->has_statement |= is_statement;
            last = line;
        }
        struct code_span *span = &spans->items[i];
        span->is_not_stmt =
            !is_statement || !last || span->scope != last->scope || span->line != last->number;
    }
    tdestroy(marker.tree, leave_alone);
}
