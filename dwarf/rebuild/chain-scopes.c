/* Makes an inlined scope of each call in the chains. */
#include "dwarf/rebuild/chains.h"

/* A scope under construction. */
struct inlined_call {
    struct model_scope *scope;
    uintptr_t site;
    const struct source_function *definition;
    bool has_variables, has_begun;
    ARRAY(struct inlined_call *) callees;
    ARRAY(struct model_range) ranges;
    struct inlined_call *caller;
};

static bool is_library(const struct rebuild *rebuild, const struct model_file *file)
{
    return file && rebuild->language->is_library_file(file->path);
}

static bool has_variable(const struct model_scope *scope, const char *name)
{
    for (const struct model_variable *known = scope->variables; known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return true;
    return false;
}

static void add_variables(struct rebuild *rebuild, struct model_scope *scope,
                          const struct source_function *definition)
{
    struct model_variable **link = &scope->variables;
    FOR_EACH (assignment, &definition->assignments) {
        if (!assignment->name || !source_is_local(definition, assignment->name) ||
            has_variable(scope, assignment->name))
            continue;
        bool is_parameter = assignment->value.kind == ASSIGN_PARAMETER;
        const char *name = builder_text(rebuild->builder, assignment->name);
        if (!name ||
            !(*link =
                  COPY(&rebuild->model->arena, struct model_variable, name, .file = scope->file,
                       .line = is_parameter ? scope->line : assignment->first_line,
                       .is_parameter = is_parameter, .reason = rebuild->language->removed_reason)))
            return;
        link = &(*link)->next;
    }
}

/* A function of which neither source is known is told from others by its depth and its file. */
static struct inlined_call *enter(struct rebuild *rebuild, struct inlined_call *caller,
                                  const struct chain_frame *from, const struct chain_frame *frame)
{
    FOR_EACH (known, &caller->callees) {
        struct model_scope *scope = (*known)->scope;
        if ((*known)->site != from->site || scope->call_line != from->line ||
            scope->file != frame->file || (*known)->definition != frame->definition)
            continue;
        /* Some code shows for certain what other code only suggests. */
        if (scope->evidence == EVIDENCE_INFERRED)
            scope->evidence = frame->evidence;
        return *known;
    }
    const char *name = builder_text(rebuild->builder, frame->name);
    struct model_scope *scope =
        COPY(&rebuild->model->arena, struct model_scope, .kind = MODEL_SCOPE_INLINED,
             .evidence = frame->evidence, .name = name ? name : "?", .file = frame->file,
             .line = frame->definition ? frame->definition->line : 0, .call_file = from->file,
             .call_line = from->line, .parent = caller->scope);
    struct inlined_call *call = COPY(rebuild->scratch, struct inlined_call, scope, from->site,
                                     frame->definition, .caller = caller);
    if (!scope || !call)
        return caller;
    if (caller->callees.count)
        (*ARRAY_LAST(&caller->callees))->scope->next = scope;
    else
        caller->scope->children = scope;
    APPEND(rebuild, &caller->callees, call);
    return call;
}

/* For a debugger, the library's code is part of the user's line that calls it. Code whose line is
 * then not known goes to the nearest caller whose line is. */
static size_t count_shown(const struct rebuild *rebuild, const struct chain *chain)
{
    size_t count = chain->frames.count;
    while (!rebuild->sources->shows_library && count > 1 &&
           (is_library(rebuild, chain->frames.items[count - 1].file) ||
            !chain->frames.items[count - 1].line))
        count--;
    return count;
}

static struct inlined_call *place_span(struct rebuild *rebuild, struct inlined_call *call,
                                       struct code_span *span)
{
    const struct chain_frame *frames = span->chain->frames.items, *last = frames;
    for (size_t i = 0, count = count_shown(rebuild, span->chain); i < count; i++) {
        bool is_users = !is_library(rebuild, frames[i].file);
        if (i && !is_users && !rebuild->sources->shows_library)
            continue;
        if (i)
            call = enter(rebuild, call, last, &frames[i]);
        last = &frames[i];
        if (is_users && last->definition && !call->has_variables) {
            add_variables(rebuild, call->scope, last->definition);
            call->has_variables = true;
        }
    }
    span->file = last->file;
    span->line = last->line;
    return call;
}

static void add_range(struct rebuild *rebuild, struct inlined_call *call, struct model_range range)
{
    for (; call->caller && range.begin < range.end; call = call->caller) {
        struct model_range *last = ARRAY_LAST(&call->ranges);
        if (last && last->end == range.begin)
            last->end = range.end;
        else
            ARRAY_APPEND(&rebuild->model->arena, &call->ranges, range);
        call->scope->ranges = call->ranges.items;
        call->scope->range_count = call->ranges.count;
    }
}

void find_chain_scopes(struct rebuild *rebuild, struct function *function, struct spans *spans)
{
    struct model_scope *scope = function->scope;
    struct inlined_call *root = COPY(rebuild->scratch, struct inlined_call, .scope = scope);
    scope->children = NULL;
    scope->variables = NULL;
    for (struct code_span *span = spans->items; root && span + 1 < spans->items + spans->count;
         span++) {
        span->file = scope->file;
        span->line = scope->file ? scope->line : 0;
        span->call = span->chain ? place_span(rebuild, root, span) : root;
        span->scope = span->call->scope;
    }
}

/* An instruction of the span's line that it can do without: the span itself, if another follows,
 * or else the nearest before it that is no statement. An access must keep its frames for reports.
 */
static struct code_span *find_spare(struct spans *spans, struct code_span *span)
{
    struct code_span *end = spans->items + spans->count - 1;
    for (struct code_span *next = span + 1; !span->is_access && next < end; next++) {
        if (next->call == span->call && next->line == span->line && next->value) {
            next->is_not_stmt = false;
            return span;
        }
    }
    for (struct code_span *other = span; other-- > spans->items;)
        if (other->call == span->call && other->is_not_stmt && !other->is_access && other->value)
            return other;
    return NULL;
}

/* A line that only calls has no code, so a breakpoint would move on from it. It takes an
 * instruction from the start of the call. */
static void begin_calls(struct spans *spans, struct code_span *span)
{
    for (struct code_span *spare = NULL; spare != span;) {
        struct inlined_call *outermost = NULL;
        for (struct inlined_call *call = span->call; call->caller; call = call->caller)
            if (!call->has_begun && call->scope->call_line)
                outermost = call;
        if (!outermost)
            return;
        outermost->has_begun = true;
        if (!(spare = find_spare(spans, span)))
            continue;
        spare->call = outermost->caller;
        spare->file = outermost->scope->call_file;
        spare->line = outermost->scope->call_line;
        spare->is_not_stmt = false;
    }
}

void publish_chain_ranges(struct rebuild *rebuild, struct spans *spans)
{
    bool is_for_debugger = !rebuild->sources->shows_library;
    struct code_span *end = spans->items + spans->count - 1;
    for (struct code_span *span = spans->items; is_for_debugger && span < end; span++)
        if (span->chain && span->value && !span->is_not_stmt)
            begin_calls(spans, span);
    for (struct code_span *span = spans->items; span < end; span++) {
        if (is_for_debugger && span->chain && span->is_not_stmt && !span->is_access &&
            span > spans->items && span[-1].chain) {
            span->call = span[-1].call;
            span->file = span[-1].file;
            span->line = span[-1].line;
        }
        span->scope = span->call->scope;
        add_range(rebuild, span->call, (struct model_range){span->offset, span[1].offset});
    }
}
