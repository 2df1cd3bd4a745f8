/* Builds the line table function by function, so that no row spills into the next function, and
 * finds where each prologue ends. Two faults of IGC's table are mended: a false row inside the
 * payload prologue, which also takes the prologue_end flag, and the loss of all rows but the last
 * subroutine's, which the vISA text still has. */
#include <stdlib.h>

#include "dwarf/read/builder.h"

struct row {
    struct model_line line;
    bool is_prologue_end;
    size_t order; /* of rows at one offset the last counts */
};

struct rows {
    ARRAY(struct row) list;
};

struct table {
    ARRAY(struct model_line) lines;
};

static void add_row(struct builder *builder, struct rows *rows, struct model_line line,
                    bool is_prologue_end)
{
    struct row *row = line.file && line.line ? ARRAY_PUSH(&builder->scratch, &rows->list) : NULL;
    if (row)
        *row = (struct row){line, is_prologue_end, rows->list.count};
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->line.offset != b->line.offset)
        return a->line.offset < b->line.offset ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void collect_dwarf_rows(struct builder *builder, struct rows *rows)
{
    for (size_t i = 0; i < builder->tree->units.count; i++) {
        const struct die_unit *unit = builder->tree->units.items[i];
        for (size_t j = 0; j < unit->lines.count; j++) {
            const struct die_line *source = &unit->lines.items[j];
            struct model_line line = {builder_offset(builder, source->address),
                                      builder_unit_file(builder, unit, source->file), source->line,
                                      source->column, false};
            if (!source->is_sequence_end)
                add_row(builder, rows, line, source->is_prologue_end);
        }
    }
    if (rows->list.count)
        qsort(rows->list.items, rows->list.count, sizeof(struct row), compare_rows);
}

static void collect_listing_rows(struct builder *builder, struct rows *rows)
{
    const struct asm_text *listing = builder->sources->listing;
    const struct asm_instruction *last = NULL;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct asm_instruction *next = &listing->instructions.items[i];
        if (next->offset < listing->payload_end || next->visa_index == ASM_NO_INDEX ||
            (last && last->line == next->line && last->file == next->file))
            continue;
        add_row(builder, rows,
                (struct model_line){next->offset, builder_file(builder, next->file), next->line, 0,
                                    false},
                false);
        last = next;
    }
}

static void collect_visa_rows(struct builder *builder, const struct function *function,
                              struct rows *rows)
{
    const struct dbg_object *object = function->object;
    for (size_t i = 0; i + 1 < object->index_map.count; i++) {
        uint64_t offset = (uint64_t)object->start + object->index_map.items[i].offset;
        if (offset < function->range.begin || offset < builder->payload_end ||
            offset >= function->range.end)
            continue;
        const struct visa_instruction *instruction =
            visa_text_find(function->visa, object->index_map.items[i].visa);
        if (instruction && instruction->line)
            add_row(builder, rows,
                    (struct model_line){offset, builder_file(builder, instruction->file),
                                        instruction->line, 0, false},
                    false);
    }
}

static void append(struct builder *builder, struct table *table, struct model_line line)
{
    struct model_line *last =
        table->lines.count ? &table->lines.items[table->lines.count - 1] : NULL;
    if (last && last->offset > line.offset)
        return;
    struct model_line *slot =
        last && last->offset == line.offset ? last : ARRAY_PUSH(builder->arena, &table->lines);
    if (slot)
        *slot = line;
}

/* `lost_flag` says that a false row had the flag; the first true row then stands where it belongs.
 */
static uint32_t find_prologue_end(const struct row *rows, size_t count, bool lost_flag)
{
    for (size_t i = 0; i < count && !lost_flag; i++)
        if (rows[i].is_prologue_end)
            return rows[i].line.offset;
    return rows[0].line.offset;
}

static void add_function_rows(struct builder *builder, struct table *table,
                              const struct function *function, const struct row *rows, size_t count)
{
    bool lost_flag = false;
    for (; count && rows->line.offset < builder->payload_end; rows++, count--)
        lost_flag |= rows->is_prologue_end;
    struct rows rebuilt = {0};
    if (count == 0 && function->visa) {
        collect_visa_rows(builder, function, &rebuilt);
        rows = rebuilt.list.items;
        count = rebuilt.list.count;
    }
    struct model_scope *scope = function->scope;
    scope->prologue_end = count ? find_prologue_end(rows, count, lost_flag) : function->range.begin;
    if (count && scope->file && scope->line)
        append(builder, table,
               (struct model_line){function->range.begin, scope->file, scope->line, 0, false});
    for (size_t i = 0; i < count; i++)
        append(builder, table, rows[i].line);
    if (count)
        append(builder, table, (struct model_line){.offset = function->range.end});
}

void build_lines(struct builder *builder)
{
    struct rows rows = {0};
    struct table table = {0};
    collect_dwarf_rows(builder, &rows);
    if (builder->tree->units.count == 0 && builder->sources->listing)
        collect_listing_rows(builder, &rows);
    size_t next = 0;
    for (size_t i = 0; i < builder->functions.count; i++) {
        const struct function *function = &builder->functions.items[i];
        while (next < rows.list.count && rows.list.items[next].line.offset < function->range.begin)
            next++;
        size_t first = next;
        while (next < rows.list.count && rows.list.items[next].line.offset < function->range.end)
            next++;
        add_function_rows(builder, &table, function, next > first ? &rows.list.items[first] : NULL,
                          next - first);
    }
    builder->model->lines = table.lines.items;
    builder->model->line_count = table.lines.count;
}
