/* JSON output, through Jansson: one array, printed as it is made, with an object on each line. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include <jansson.h>
#include <stdbool.h>

#include "inspect/kernel-listing.h"

/* A zeroed one has not begun. */
struct json_rows {
    /* If set, the rows are appended to this array, and not printed. */
    json_t *kept;
    size_t count;
    bool failed;
};

/* Prints the row and releases it. A null row is a failed allocation. */
void json_rows_add(struct json_rows *rows, json_t *row);
/* False, after a complaint, if a row was lost. */
bool json_rows_end(struct json_rows *rows);

/* Text that may hold anything: a byte that is not UTF-8 becomes U+FFFD. Null gives JSON's null. */
json_t *json_text(const char *text);
/* A number, or JSON's null if it is not known. */
json_t *json_number_if(bool is_known, int64_t number);
/* JSON's null for a negative one, which is not known. */
static inline json_t *json_figure(int64_t figure)
{
    return json_number_if(figure >= 0, figure);
}
/* JSON's null for 0. */
static inline json_t *json_line_number(uint32_t line)
{
    return json_number_if(line, line);
}
/* The file's full path; JSON's null for no file. */
json_t *json_file(const struct model_file *file);
/* An array of objects with `begin` and `end`. */
json_t *json_ranges(const struct model_range *ranges, size_t count);
/* With its line, its function and those that it is inlined in. */
json_t *json_instruction(const struct listed_instruction *instruction);

#endif
