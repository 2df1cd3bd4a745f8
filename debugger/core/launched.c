#include "debugger/core/launched.h"

#include <string.h>

void launched_deinit(struct launched *launched)
{
    arena_deinit(&launched->arena);
    *launched = (struct launched){0};
}

bool launched_has_function(const struct launched *launched, const char *name)
{
    for (size_t i = 0; i < launched->functions.count; i++)
        if (strcmp(launched->functions.items[i], name) == 0)
            return true;
    return false;
}

static void add_scope(struct launched *launched, const struct model_scope *scope)
{
    if (scope->name && scope->range_count && !launched_has_function(launched, scope->name)) {
        const char *name = arena_strdup(&launched->arena, scope->name);
        const char **slot = name ? ARRAY_PUSH(&launched->arena, &launched->functions) : NULL;
        if (slot)
            *slot = name;
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_scope(launched, child);
}

static void add_line(struct launched *launched, const struct model_line *line)
{
    for (size_t i = 0; i < launched->files.count; i++) {
        struct launched_file *file = &launched->files.items[i];
        if (strcmp(file->path, line->file->path) == 0) {
            file->last_line = line->line > file->last_line ? line->line : file->last_line;
            return;
        }
    }
    const char *path = arena_strdup(&launched->arena, line->file->path);
    struct launched_file *added = path ? ARRAY_PUSH(&launched->arena, &launched->files) : NULL;
    if (added)
        *added = (struct launched_file){path, line->line};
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
