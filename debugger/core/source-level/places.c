#include "debugger/core/source-level/places.h"

ARRAY_STRUCT(rows, const struct model_line *);

/* The rows at which a statement of the file begins. */
static struct rows find_statements(const struct model *model, const struct model_file *file,
                                   struct arena *arena)
{
    struct rows statements = {0};
    for (const struct model_line *row = NULL; (row = model_next_shown_line(model, row));)
        if (row->file == file && !row->is_not_stmt)
            ARRAY_APPEND(arena, &statements, row);
    return statements;
}

static bool declares_something(const struct model_scope *scope)
{
    for (const struct model_variable *next = scope->variables; next; next = next->next)
        if (next->type && next->type->size)
            return true;
    return false;
}

/* GDB drops a lexical block that declares nothing. */
static const struct model_scope *block_at(const struct model *model, uint32_t offset)
{
    const struct model_scope *scope = model_scope_at(model, offset);
    while (scope->kind == MODEL_SCOPE_BLOCK && !declares_something(scope))
        scope = scope->parent;
    return scope;
}

static bool is_within_function(const struct model *model, const struct model_line *next,
                               uint32_t line)
{
    for (const struct model_scope *scope = model_scope_at(model, next->offset); scope;
         scope = scope->parent)
        if (scope->kind != MODEL_SCOPE_BLOCK)
            return scope->file == next->file && scope->line <= line;
    return false;
}

static bool has_fixed_line(const struct model_scope *scope, const struct model_line *next,
                           uint32_t line)
{
    for (size_t i = 0; scope->file == next->file && i < scope->fixed_line_count; i++)
        if (scope->fixed_lines[i] >= line && scope->fixed_lines[i] < next->line)
            return true;
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (has_fixed_line(child, next, line))
            return true;
    return false;
}

static bool may_move(const struct model *model, const struct model_line *next, uint32_t line)
{
    for (size_t i = 0; i < model->function_count; i++)
        if (has_fixed_line(model->functions[i], next, line))
            return false;
    return is_within_function(model, next, line);
}

/* The line of the statement that has `line`, or else of the next one; 0 if none will do. */
static uint32_t choose_line(const struct model *model, const struct rows *statements, uint32_t line)
{
    const struct model_line *best = NULL;
    FOR_EACH (row, statements)
        if ((*row)->line + (*row)->later_lines >= line && (!best || (*row)->line < best->line))
            best = *row;
    return best && (best->line <= line || may_move(model, best, line)) ? best->line : 0;
}

ARRAY_STRUCT(scopes, const struct model_scope *);

static bool add_once(struct scopes *scopes, const struct model_scope *scope, struct arena *arena)
{
    FOR_EACH (known, scopes)
        if (*known == scope)
            return false;
    return ARRAY_APPEND(arena, scopes, scope);
}

static uint32_t after_prologue(const struct model *model, uint32_t offset)
{
    uint32_t end = model_function_at(model, offset)->prologue_end;
    return offset < end ? end : offset;
}

static bool is_further_event(const struct model *model, const struct model_line *row)
{
    for (const struct model_line *before = model->lines; row->is_event && before < row; before++)
        if (before->line == row->line && !before->is_not_stmt &&
            model_scope_at(model, before->offset) == model_scope_at(model, row->offset))
            return true;
    return false;
}

/* A line has one place in each block, its first. Each event after that, such as the step of a
 * loop, is given a block of its own for that reason. */
void places_of_line(const struct model *model, const struct model_file *file, uint32_t line,
                    struct arena *arena, struct places *places)
{
    struct rows statements = find_statements(model, file, arena);
    uint32_t chosen = choose_line(model, &statements, line);
    struct scopes with_place = {0};
    FOR_EACH (row, &statements) {
        uint32_t offset = (*row)->offset;
        if ((*row)->line != chosen)
            continue;
        if (is_further_event(model, *row) || add_once(&with_place, block_at(model, offset), arena))
            ARRAY_APPEND(arena, places, after_prologue(model, offset));
    }
}

static void add_named(const struct model *model, const struct model_scope *scope, const char *name,
                      struct arena *arena, struct places *places)
{
    if (scope->range_count && scope->name && strcmp(scope->name, name) == 0)
        ARRAY_APPEND(arena, places,
                     scope->kind == MODEL_SCOPE_FUNCTION
                         ? after_prologue(model, scope->ranges[0].begin)
                         : scope->ranges[0].begin);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_named(model, child, name, arena, places);
}

void places_of_function(const struct model *model, const char *name, struct arena *arena,
                        struct places *places)
{
    for (size_t i = 0; i < model->function_count; i++)
        add_named(model, model->functions[i], name, arena, places);
}
