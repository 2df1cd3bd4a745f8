#include "cli/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void table_add(struct table *table, enum style style, const char *text)
{
    if (table->column >= TABLE_COLUMN_LIMIT)
        return;
    const char *copy = *text ? arena_strdup(&table->arena, text) : "";
    struct table_cell *cell = copy ? ARRAY_PUSH(&table->arena, &table->cells) : NULL;
    if (!cell)
        return;
    *cell = (struct table_cell){copy, terminal_width(copy), style};
    size_t *width = &table->widths[table->column++];
    if (cell->width > *width && cell->width <= TABLE_WIDTH_LIMIT)
        *width = cell->width;
}

void table_addf(struct table *table, enum style style, const char *format, ...)
{
    char small[64], *large = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool fits = (size_t)vsnprintf(small, sizeof small, format, arguments) < sizeof small;
    va_end(arguments);
    va_start(arguments, format);
    if (!fits && vasprintf(&large, format, arguments) < 0)
        large = NULL;
    va_end(arguments);
    table->arena.failed |= !fits && !large;
    if (fits || large)
        table_add(table, style, fits ? small : large);
    free(large);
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
