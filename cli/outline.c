#include "cli/outline.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/table.h"

enum {
    KEY_WIDTH = 22
};

struct words {
    char text[64];
};

static struct words words_of(const char *key, bool is_title)
{
    struct words words;
    snprintf(words.text, sizeof words.text, "%s", key);
    for (char *at = words.text; *at; at++)
        *at = (char)(*at == '_' ? ' ' : is_title ? toupper((unsigned char)*at) : *at);
    return words;
}

static const char *scalar_text(const char *key, json_t *value, struct words *room)
{
    if (!json_is_integer(value))
        return json_is_string(value) ? json_string_value(value) : "none";
    snprintf(room->text, sizeof room->text, text_ends_with(key, "offset") ? "0x%llx" : "%lld",
             (long long)json_integer_value(value));
    return room->text;
}

/* Returns the object's array, if it has one. */
static json_t *add_cells(struct table *table, json_t *object, bool is_title)
{
    const char *key;
    json_t *value, *array = NULL;
    struct words room;
    json_object_foreach(object, key, value)
    {
        if (json_is_array(value))
            array = value;
        else if (is_title)
            table_add(table, STYLE_HEADING, words_of(key, true).text);
        else
            table_add(table, STYLE_PLAIN, scalar_text(key, value, &room));
    }
    return array;
}

static void add_titles(struct table *table, json_t *rows)
{
    bool has_array = add_cells(table, json_array_get(rows, 0), true);
    for (size_t i = 0; has_array && i < json_array_size(rows); i++) {
        struct table ignored = {.column = TABLE_COLUMN_LIMIT};
        json_t *inner = json_array_get(add_cells(&ignored, json_array_get(rows, i), true), 0);
        if (inner) {
            add_cells(table, inner, true);
            break;
        }
    }
    table_end_row(table);
}

static bool print_table(json_t *rows)
{
    struct table table = {.indent = 2};
    add_titles(&table, rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *array = add_cells(&table, json_array_get(rows, i), false);
        size_t outer_columns = table.column;
        if (array && json_array_size(array) == 0)
            table_add(&table, STYLE_FAINT, "none");
        for (size_t j = 0; j < json_array_size(array); j++) {
            if (j)
                table_end_row(&table);
            while (table.column < outer_columns && !table.arena.failed)
                table_add(&table, STYLE_PLAIN, "");
            add_cells(&table, json_array_get(array, j), false);
        }
        table_end_row(&table);
    }
    return table_flush(&table);
}

static bool print_fields(json_t *object, size_t indent)
{
    const char *key;
    json_t *value;
    struct words room;
    bool ok = true;
    json_object_foreach(object, key, value)
    {
        struct words name = words_of(key, false);
        terminal_pad(indent);
        terminal_printf(STYLE_NAME, "%s:", name.text);
        size_t width = indent + terminal_width(name.text);
        if (!json_is_object(value))
            terminal_pad(width < KEY_WIDTH ? KEY_WIDTH - width : 1);
        if (json_is_array(value))
            printf("%zu", json_array_size(value));
        else if (!json_is_object(value))
            terminal_print(STYLE_PLAIN, scalar_text(key, value, &room));
        putchar('\n');
        if (json_is_object(value))
            ok &= print_fields(value, indent + 2);
        else if (json_array_size(value))
            ok &= print_table(value);
    }
    return ok;
}

bool outline_print(json_t *object)
{
    return print_fields(object, 0);
}
