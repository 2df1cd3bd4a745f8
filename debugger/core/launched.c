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

static struct launched_file *file_of(struct launched *launched, const struct model_file *file)
{
    FOR_EACH (known, &launched->files)
        if (strcmp(known->path, file->path) == 0)
            return known;
    const char *path = arena_strdup(&launched->arena, file->path);
    return path ? ARRAY_APPEND(&launched->arena, &launched->files, {.path = path}) : NULL;
}

const struct launched_line *launched_place(const struct launched_file *file, uint32_t line)
{
    size_t at = ARRAY_SEEK(&file->lines, line, line);
    return at < file->lines.count ? &file->lines.items[at] : NULL;
}

static void add_line(struct launched *launched, struct launched_file *file,
                     struct launched_line line)
{
    size_t at = ARRAY_SEEK(&file->lines, line, line.line);
    if (at < file->lines.count && file->lines.items[at].line == line.line) {
        struct launched_line *known = &file->lines.items[at];
        known->stop = line.stop == line.line || !known->stop ? line.stop : known->stop;
    } else if (ARRAY_PUSH(&launched->arena, &file->lines)) {
        struct launched_line *place = &file->lines.items[at];
        memmove(place + 1, place, (file->lines.count - 1 - at) * sizeof *place);
        *place = line;
    }
}

static void add_row(struct launched *launched, const struct model *model,
                    const struct model_line *row)
{
    struct launched_file *file = file_of(launched, row->file);
    if (!file)
        return;
    uint32_t last_line = row->line + row->later_lines;
    file->last_line = last_line > file->last_line ? last_line : file->last_line;
    const struct model_scope *function = model_function_at(model, row->offset);
    const struct model_line *stop = function && row->offset < function->prologue_end
                                        ? model_line_at(model, function->prologue_end)
                                        : row;
    for (uint32_t line = row->line; stop && !row->is_not_stmt && line <= last_line; line++)
        add_line(launched, file, (struct launched_line){line, stop->line});
}

static void add_fixed_lines(struct launched *launched, const struct model_scope *scope)
{
    struct launched_file *file =
        scope->file && scope->fixed_line_count ? file_of(launched, scope->file) : NULL;
    for (size_t i = 0; file && i < scope->fixed_line_count; i++)
        add_line(launched, file, (struct launched_line){scope->fixed_lines[i], 0});
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_fixed_lines(launched, child);
}

void launched_add(struct launched *launched, const struct model *model)
{
    launched->kernel_count++;
    for (size_t i = 0; i < model->line_count; i++)
        if (model->lines[i].file)
            add_row(launched, model, &model->lines[i]);
    for (size_t i = 0; i < model->function_count; i++) {
        add_scope(launched, model->functions[i]);
        add_fixed_lines(launched, model->functions[i]);
    }
}
