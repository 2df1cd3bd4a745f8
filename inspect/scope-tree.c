#include "inspect/scope-tree.h"

/* A chain of calls that is longer goes on at the top level. */
enum {
    DEPTH_LIMIT = 256
};

struct callee {
    ARRAY(struct call_site) calls;
    bool is_placed;
};

struct builder {
    const struct model *model;
    struct arena *arena;
    struct scope_tree *tree;
    struct callee *callees; /* by position among the model's functions */
};

const struct model_scope *scope_function(const struct model_scope *scope)
{
    while (scope && scope->kind == MODEL_SCOPE_BLOCK)
        scope = scope->parent;
    return scope;
}

static uint32_t line_in(const struct model *model, const struct model_scope *function,
                        uint32_t offset)
{
    struct model_frame frame;
    if (!model_frames_at(model, offset, &frame, 1))
        return 0;
    uint32_t line = frame.line;
    const struct model_scope *scope = frame.scope;
    for (; scope && scope != function; scope = scope_function(scope->parent))
        line = scope->call_line;
    return scope ? line : 0;
}

/* `row` is the one that starts at `offset`, or null if none does. */
static uint32_t remembered_line(const struct model *model, const struct model_scope *function,
                                uint32_t offset, struct row_line *row)
{
    if (row && row->function != function)
        *row = (struct row_line){function, line_in(model, function, offset)};
    return row ? row->line : line_in(model, function, offset);
}

struct line_span scope_lines_in(const struct model *model, const struct model_scope *function,
                                struct model_range range, struct row_line *rows)
{
    size_t next = array_seek(model->lines, model->line_count, sizeof *model->lines,
                             offsetof(struct model_line, offset), range.begin + 1);
    struct line_span span = {0};
    for (uint32_t offset = range.begin; offset < range.end;
         offset = next < model->line_count ? model->lines[next++].offset : range.end) {
        bool starts_row = rows && next && model->lines[next - 1].offset == offset;
        uint32_t line =
            remembered_line(model, function, offset, starts_row ? &rows[next - 1] : NULL);
        if (line && (span.first == 0 || line < span.first))
            span.first = line;
        if (line > span.last)
            span.last = line;
    }
    return span;
}

const char *evidence_name(enum evidence evidence)
{
    static const char *const names[] = {
        [EVIDENCE_DWARF] = "dwarf", [EVIDENCE_DBG] = "dbg",       [EVIDENCE_IR] = "ir",
        [EVIDENCE_SPIRV] = "spirv", [EVIDENCE_SOURCE] = "source", [EVIDENCE_INFERRED] = "inferred"};
    return names[evidence];
}

static void collect_calls(struct builder *builder, const struct kernel_listing *listing)
{
    const struct model *model = builder->model;
    FOR_EACH (call, &listing->instructions) {
        uint32_t target;
        if (!call->function || !kernel_listing_call_target(listing, call, &target))
            continue;
        for (size_t j = 1; j < model->function_count; j++)
            if (model->functions[j]->ranges[0].begin == target)
                ARRAY_APPEND(builder->arena, &builder->callees[j].calls,
                             {call->offset, call->function, call->file, call->line});
    }
}

static void add_node(struct builder *builder, struct scope_node node);

static void add_function(struct builder *builder, size_t index, const struct call_site *site,
                         uint32_t depth)
{
    struct callee *callee = &builder->callees[index];
    callee->is_placed = true;
    add_node(builder, (struct scope_node){.scope = builder->model->functions[index],
                                          .parent = site ? site->caller : NULL,
                                          .depth = depth,
                                          .call_file = site ? site->file : NULL,
                                          .call_line = site ? site->line : 0,
                                          .calls = callee->calls.items,
                                          .call_count = callee->calls.count});
}

static void add_inlined(struct builder *builder, const struct model_scope *scope, uint32_t depth)
{
    for (const struct model_scope *child = scope->children; child; child = child->next) {
        if (child->kind == MODEL_SCOPE_BLOCK)
            add_inlined(builder, child, depth);
        else
            add_node(builder, (struct scope_node){.scope = child,
                                                  .parent = scope_function(scope),
                                                  .depth = depth,
                                                  .call_file = child->call_file,
                                                  .call_line = child->call_line});
    }
}

static void add_node(struct builder *builder, struct scope_node node)
{
    if (!ARRAY_APPEND(builder->arena, builder->tree, node))
        return;
    add_inlined(builder, node.scope, node.depth + 1);
    for (size_t i = 1; i < builder->model->function_count && node.depth < DEPTH_LIMIT; i++) {
        const struct callee *callee = &builder->callees[i];
        for (size_t j = 0; j < callee->calls.count && !callee->is_placed; j++)
            if (callee->calls.items[j].caller == node.scope)
                add_function(builder, i, &callee->calls.items[j], node.depth + 1);
    }
}

void scope_tree_build(const struct model *model, const struct kernel_listing *listing,
                      struct arena *arena, struct scope_tree *tree)
{
    struct builder builder = {model, arena, tree,
                              arena_alloc(arena, model->function_count, sizeof(struct callee))};
    if (!builder.callees)
        return;
    collect_calls(&builder, listing);
    for (size_t i = 0; i < model->function_count; i++)
        if (!builder.callees[i].is_placed)
            add_function(&builder, i, NULL, 0);
}
