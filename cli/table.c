#include "cli/table.h"

#include <inttypes.h>

#include "cli/command.h"

enum {
    GAP = 2
};

struct table_cell {
    const char *text; /* null for the end of a row */
    size_t width;
    enum style style;
};

void table_heading(struct table *table, const char *titles)
{
    while (*titles) {
        size_t length = strcspn(titles, ",");
        table_addf(table, STYLE_HEADING, "%.*s", (int)length, titles);
        titles += length + (titles[length] == ',');
    }
    table_end_row(table);
}

void table_add_kept(struct table *table, enum style style, const char *text)
{
    if (table->column >= TABLE_COLUMN_LIMIT || !text)
        return;
    size_t width = terminal_width(text), *widest = &table->widths[table->column++];
    ARRAY_APPEND(&table->arena, &table->cells, {text, width, style});
    if (width > *widest && width <= TABLE_WIDTH_LIMIT)
        *widest = width;
}

void table_add(struct table *table, enum style style, const char *text)
{
    table_add_kept(table, style, *text ? arena_strdup(&table->arena, text) : "");
}

void table_add_figure(struct table *table, int64_t figure)
{
    if (figure < 0)
        table_add(table, STYLE_FAINT, "?");
    else
        table_addf(table, STYLE_PLAIN, "%" PRId64, figure);
}

void table_end_row(struct table *table)
{
    ARRAY_PUSH(&table->arena, &table->cells);
    table->column = 0;
}

bool table_flush(struct table *table)
{
    bool ok = !table->arena.failed;
    /* Spaces wait until some text follows them. */
    size_t column = 0, spaces = table->indent;
    terminal_clear_progress();
    for (size_t i = 0; ok && i < table->cells.count; i++) {
        const struct table_cell *cell = &table->cells.items[i];
        if (!cell->text) {
            putchar('\n');
            column = 0;
            spaces = table->indent;
            continue;
        }
        size_t slack =
            table->widths[column] > cell->width ? table->widths[column] - cell->width : 0;
        bool is_right = table->right_aligned >> column++ & 1;
        spaces += is_right ? slack : 0;
        if (cell->width) {
            terminal_pad(spaces);
            terminal_print(cell->style, cell->text);
            spaces = 0;
        }
        spaces += (is_right ? 0 : slack) + GAP;
    }
    arena_deinit(&table->arena);
    *table = (struct table){.right_aligned = table->right_aligned, .indent = table->indent};
    if (!ok)
        command_complain("out of memory");
    return ok;
}
