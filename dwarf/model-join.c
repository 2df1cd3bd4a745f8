#include "dwarf/model-join.h"

#include <string.h>

#include "base/array.h"

struct join {
    struct model *model;
    uint32_t shift;
    /* For each file of the shared functions, the one that stands for it from now on. */
    const struct model_file **files;
};

/* A copy of an array, with room for `more` items. */
static void *grow(struct arena *arena, const void *items, size_t count, size_t more, size_t size)
{
    void *copy = arena_alloc(arena, count + more + 1, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

static const struct model_file *add_file(struct model *model, const struct model_file *file)
{
    for (size_t i = 0; i < model->file_count; i++)
        if (strcmp(model->files[i]->path, file->path) == 0)
            return model->files[i];
    struct model_file *copy = arena_copy(&model->arena, file, sizeof *file);
    if (copy) {
        model->files[model->file_count++] = copy;
        copy->number = model->file_count;
    }
    return copy;
}

static const struct model_file *moved_file(const struct join *join, const struct model_file *file)
{
    return file ? join->files[file->number - 1] : NULL;
}

static struct model_range moved_range(const struct join *join, struct model_range range)
{
    return (struct model_range){range.begin + join->shift, range.end + join->shift};
}

/* Arrays are copied before they are changed, since two owners may share one. */
static void move_variable(const struct join *join, struct model_variable *variable)
{
    variable->file = moved_file(join, variable->file);
    variable->locations = grow(&join->model->arena, variable->locations, variable->location_count,
                               0, sizeof *variable->locations);
    for (size_t i = 0; variable->locations && i < variable->location_count; i++)
        variable->locations[i].range = moved_range(join, variable->locations[i].range);
}

static void move_scope(const struct join *join, struct model_scope *scope)
{
    scope->file = moved_file(join, scope->file);
    scope->call_file = moved_file(join, scope->call_file);
    if (scope->kind == MODEL_SCOPE_FUNCTION)
        scope->prologue_end += join->shift;
    scope->ranges =
        grow(&join->model->arena, scope->ranges, scope->range_count, 0, sizeof *scope->ranges);
    for (size_t i = 0; scope->ranges && i < scope->range_count; i++)
        scope->ranges[i] = moved_range(join, scope->ranges[i]);
    for (struct model_variable *variable = scope->variables; variable; variable = variable->next)
        move_variable(join, variable);
    for (struct model_scope *child = scope->children; child; child = child->next)
        move_scope(join, child);
}

static void move_lines(const struct join *join, const struct model *shared)
{
    struct model *model = join->model;
    for (size_t i = 0; i < shared->line_count; i++) {
        struct model_line line = shared->lines[i];
        if (line.offset < shared->functions[0]->ranges->end)
            continue;
        line.offset += join->shift;
        line.file = moved_file(join, line.file);
        model->lines[model->line_count++] = line;
    }
}

static void move_types_and_notes(const struct join *join, struct model *shared)
{
    struct model *model = join->model;
    struct model_type **last_type = &model->types;
    while (*last_type)
        last_type = &(*last_type)->next;
    for (struct model_type *type = *last_type = shared->types; type; type = type->next)
        type->index += model->type_count;
    model->type_count += shared->type_count;

    struct model_note **last_note = &model->notes;
    while (*last_note)
        last_note = &(*last_note)->next;
    for (struct model_note *note = *last_note = shared->notes; note; note = note->next)
        note->file = moved_file(join, note->file);
}

bool model_join(struct model *model, struct model *shared)
{
    struct arena *arena = &model->arena;
    struct join join = {model, model->code_size,
                        arena_alloc(arena, shared->file_count + 1, sizeof *join.files)};
    model->files =
        grow(arena, model->files, model->file_count, shared->file_count, sizeof *model->files);
    model->lines =
        grow(arena, model->lines, model->line_count, shared->line_count, sizeof *model->lines);
    model->functions = grow(arena, model->functions, model->function_count, shared->function_count,
                            sizeof *model->functions);
    if (arena->failed)
        return false;
    for (size_t i = 0; i < shared->file_count; i++)
        join.files[i] = add_file(model, shared->files[i]);
    move_lines(&join, shared);
    for (size_t i = 1; i < shared->function_count; i++)
        move_scope(&join, model->functions[model->function_count++] = shared->functions[i]);
    move_types_and_notes(&join, shared);
    model->code_size += shared->code_size;
    return !arena->failed;
}
