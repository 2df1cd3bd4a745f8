#include "dwarf/model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

void model_destroy(struct model *model)
{
    if (model)
        arena_deinit(&model->arena);
    free(model);
}

static int compare_range(const void *offset, const void *range)
{
    uint32_t wanted = *(const uint32_t *)offset;
    const struct model_range *candidate = range;
    return (wanted >= candidate->end) - (wanted < candidate->begin);
}

static int compare_function(const void *offset, const void *function)
{
    return compare_range(offset, (*(const struct model_scope *const *)function)->ranges);
}

const struct model_scope *model_function_at(const struct model *model, uint32_t offset)
{
    struct model_scope **found = bsearch(&offset, model->functions, model->function_count,
                                         sizeof *model->functions, compare_function);
    return found ? *found : NULL;
}

const struct model_line *model_line_at(const struct model *model, uint32_t offset)
{
    size_t low = 0, high = model->line_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (model->lines[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low && model->lines[low - 1].line ? &model->lines[low - 1] : NULL;
}

const struct model_line *model_line_from(const struct model *model, uint32_t offset)
{
    const struct model_line *row = model_line_at(model, offset);
    return row && row->offset == offset ? row : NULL;
}

bool model_line_ends_sequence(const struct model *model, const struct model_line *row)
{
    const struct model_scope *function = model_function_at(model, row->offset);
    return !function || row->line == 0 || row->offset == function->ranges[0].begin;
}

const struct model_line *model_next_shown_line(const struct model *model,
                                               const struct model_line *last)
{
    for (size_t i = last ? (size_t)(last - model->lines) + 1 : 0; i < model->line_count; i++) {
        const struct model_line *row = &model->lines[i];
        const struct model_scope *function = model_function_at(model, row->offset);
        if (model_line_ends_sequence(model, row))
            last = NULL;
        if (function && row->line &&
            (!last || row->is_event || row->offset == function->prologue_end ||
             row->file != last->file || row->line != last->line ||
             (last->is_not_stmt && !row->is_not_stmt)))
            return row;
    }
    return NULL;
}

bool model_scope_holds(const struct model_scope *scope, uint32_t offset)
{
    /* Most scopes that are asked lie elsewhere. */
    return scope->range_count && scope->ranges->begin <= offset &&
           offset < scope->ranges[scope->range_count - 1].end &&
           bsearch(&offset, scope->ranges, scope->range_count, sizeof *scope->ranges,
                   compare_range);
}

const struct model_scope *model_scope_within(const struct model_scope *scope, uint32_t offset)
{
    const struct model_scope *innermost = NULL;
    while (scope) {
        bool holds = model_scope_holds(scope, offset);
        innermost = holds ? scope : innermost;
        scope = holds ? scope->children : scope->next;
    }
    return innermost;
}

const struct model_scope *model_scope_at(const struct model *model, uint32_t offset)
{
    return model_scope_within(model_function_at(model, offset), offset);
}

const struct model_variable *model_find_variable(const struct model_scope *function,
                                                 uint32_t offset, const char *name)
{
    const struct model_variable *found = NULL;
    for (const struct model_scope *block = function->children; block; block = block->next)
        if (block->kind == MODEL_SCOPE_BLOCK && model_scope_holds(block, offset))
            found = model_find_variable(block, offset, name);
    for (const struct model_variable *own = function->variables; own && !found; own = own->next)
        if (own->name && strcmp(own->name, name) == 0)
            found = own;
    return found;
}

const struct model_location *model_location_at(const struct model_variable *variable,
                                               uint32_t offset)
{
    /* A location begins with its range. */
    return variable->location_count
               ? bsearch(&offset, variable->locations, variable->location_count,
                         sizeof *variable->locations, compare_range)
               : NULL;
}

const struct model_range *model_next_unassigned(const struct model_variable *variable,
                                                uint32_t offset)
{
    size_t at =
        array_seek(variable->unassigned, variable->unassigned_count, sizeof *variable->unassigned,
                   offsetof(struct model_range, end), offset + 1);
    return at < variable->unassigned_count ? &variable->unassigned[at] : NULL;
}

bool model_is_unassigned_at(const struct model_variable *variable, uint32_t offset)
{
    const struct model_range *next = model_next_unassigned(variable, offset);
    return next && next->begin <= offset;
}

uint64_t model_array_room(const struct model_type *array)
{
    return array->is_vector && array->count == 3 ? 4 : array->count;
}

const struct model_type *model_strip_type(const struct model_type *type)
{
    while (type && (type->kind == MODEL_TYPE_TYPEDEF || type->kind == MODEL_TYPE_CONST ||
                    type->kind == MODEL_TYPE_VOLATILE))
        type = type->target;
    return type;
}

size_t model_frames_at(const struct model *model, uint32_t offset, struct model_frame *frames,
                       size_t capacity)
{
    const struct model_scope *scope = model_scope_at(model, offset);
    const struct model_line *row = model_line_at(model, offset);
    const struct model_file *file = row ? row->file : NULL;
    uint32_t line = row ? row->line : 0;
    size_t count = 0;
    for (; scope && count < capacity; scope = scope->parent) {
        if (scope->kind == MODEL_SCOPE_BLOCK)
            continue;
        bool has_line = file && line;
        frames[count++] = (struct model_frame){scope->name, has_line ? file->path : NULL,
                                               has_line ? line : 0, scope};
        file = scope->call_file;
        line = scope->call_line;
    }
    return count;
}
