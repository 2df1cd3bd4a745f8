/* Rows of text in aligned columns. A zeroed struct is empty. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "base/array.h"
#include "cli/terminal.h"

enum {
    TABLE_COLUMN_LIMIT = 16,
    /* A longer cell pushes the rest of its own row aside, and widens no column. */
    TABLE_WIDTH_LIMIT = 48
};

struct table {
    unsigned right_aligned; /* a bit for each column */
    size_t indent;
    ARRAY(struct table_cell) cells;
    size_t column, widths[TABLE_COLUMN_LIMIT];
    struct arena arena;
};

/* A row from titles that commas separate. */
void table_heading(struct table *table, const char *titles);
/* Both add the row's next cell, with a copy of the text. */
void table_add(struct table *table, enum style style, const char *text);
void table_addf(struct table *table, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* A question mark for a negative figure, which is not known. */
void table_add_figure(struct table *table, int64_t figure);
void table_end_row(struct table *table);
/* Prints the rows and frees them. False, after a complaint, if memory had run out. */
bool table_flush(struct table *table);

#endif
