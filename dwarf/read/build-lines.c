/* Builds the line table function by function, so that no row spills into the next function, and
 * finds where each prologue ends. Two IGC bugs are corrected:
 *
 * - From DG2 on, the code that loads the payload gets a row with the line of the kernel's last
 *   instruction, and that row takes the prologue_end flag.
 * - In a kernel with subroutines, only the last subroutine keeps its rows. The others are rebuilt
 *   from the LOC directives of the vISA text. */

#include "dwarf/read/builder.h"

struct row {
    struct model_line line;
    bool is_prologue_end;
    size_t order; /* of rows at one offset the last counts */
};

ARRAY_STRUCT(rows, struct row);

ARRAY_STRUCT(table, struct model_line);

static void add_row(struct builder *builder, struct rows *rows, struct model_line line,
                    bool is_prologue_end)
{
    if (line.file && line.line)
        ARRAY_APPEND(&builder->scratch, rows, {line, is_prologue_end, rows->count});
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = COMPARE(a->line.offset, b->line.offset);
    return order ? order : COMPARE(a->order, b->order);
}

static void collect_dwarf_rows(struct builder *builder, struct rows *rows)
{
    for (size_t i = 0; i < builder->tree->units.count; i++) {
        const struct die_unit *unit = builder->tree->units.items[i];
        FOR_EACH (source, &unit->lines) {
            struct model_line line = {builder_offset(builder, source->address),
                                      builder_unit_file(builder, unit, source->file), source->line,
                                      source->column, .is_not_stmt = false};
            if (!source->is_sequence_end)
                add_row(builder, rows, line, source->is_prologue_end);
        }
    }
    ARRAY_SORT(rows, compare_rows);
}

static void collect_listing_rows(struct builder *builder, struct rows *rows)
{
    const struct asm_text *listing = builder->sources->listing;
    const struct asm_instruction *last = NULL;
    FOR_EACH (next, &listing->instructions) {
        if (next->offset < listing->payload_end || next->visa_index == ASM_NO_INDEX ||
            (last && last->line == next->line && last->file == next->file))
            continue;
        struct model_line line = {next->offset, builder_file(builder, next->file), next->line, 0,
                                  .is_not_stmt = false};
        add_row(builder, rows, line, false);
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
                                        instruction->line, 0, .is_not_stmt = false},
                    false);
    }
}

static void append(struct builder *builder, struct table *table, struct model_line line)
{
    struct model_line *last = ARRAY_LAST(table);
    if (!last || last->offset < line.offset)
        ARRAY_APPEND(builder->arena, table, line);
    else if (last->offset == line.offset)
        *last = line;
}

/* `lost_flag` says that the payload's false row had prologue_end, which then belongs on the first
 * true row. */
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
        rows = rebuilt.items;
        count = rebuilt.count;
    }
    struct model_scope *scope = function->scope;
    scope->prologue_end = count ? find_prologue_end(rows, count, lost_flag) : function->range.begin;
    if (count && scope->file && scope->line)
        append(builder, table,
               (struct model_line){function->range.begin, scope->file, scope->line, 0,
                                   .is_not_stmt = false});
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
    FOR_EACH (function, &builder->functions) {
        while (next < rows.count && rows.items[next].line.offset < function->range.begin)
            next++;
        size_t first = next;
        while (next < rows.count && rows.items[next].line.offset < function->range.end)
            next++;
        add_function_rows(builder, &table, function, next > first ? &rows.items[first] : NULL,
                          next - first);
    }
    builder->model->lines = table.items;
    builder->model->line_count = table.count;
}
