#include "debugger/core/launched.h"

#include <string.h>

void launched_deinit(struct launched *launched)
{
    arena_deinit(&launched->arena);
    *launched = (struct launched){0};
}

bool launched_has_function(const struct launched *launched, const char *name)
{
    FOR_EACH (function, &launched->functions)
        if (strcmp(*function, name) == 0)
            return true;
    return false;
}

static void add_scope(struct launched *launched, const struct model_scope *scope)
{
    if (scope->name && scope->range_count && !launched_has_function(launched, scope->name)) {
        const char *name = arena_strdup(&launched->arena, scope->name);
        if (name)
            ARRAY_APPEND(&launched->arena, &launched->functions, name);
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_scope(launched, child);
}

static void add_line(struct launched *launched, const struct model_line *line)
{
    FOR_EACH (file, &launched->files) {
        if (strcmp(file->path, line->file->path) == 0) {
            file->last_line = line->line > file->last_line ? line->line : file->last_line;
            return;
        }
    }
    const char *path = arena_strdup(&launched->arena, line->file->path);
    if (path)
        ARRAY_APPEND(&launched->arena, &launched->files, {path, line->line});
}

void launched_add(struct launched *launched, const struct model *model)
{
    launched->kernel_count++;
    for (size_t i = 0; i < model->function_count; i++)
        add_scope(launched, model->functions[i]);
    for (size_t i = 0; i < model->line_count; i++)
        if (model->lines[i].file)
            add_line(launched, &model->lines[i]);
}
