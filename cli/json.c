#include "cli/json.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "inspect/scope-tree.h"

void json_rows_add(struct json_rows *rows, json_t *row)
{
    if (rows->kept) {
        rows->failed |= json_array_append_new(rows->kept, row) != 0;
        return;
    }
    /* In ASCII, so that no control character of a dump's reaches a terminal. */
    char *text = row ? json_dumps(row, JSON_ENSURE_ASCII) : NULL;
    terminal_make_room();
    if (text) {
        fputs(rows->count++ ? ",\n" : "[\n", stdout);
        fputs(text, stdout);
    }
    rows->failed |= !text;
    free(text);
    json_decref(row);
}

bool json_rows_end(struct json_rows *rows)
{
    terminal_clear_progress();
    if (!rows->kept)
        puts(rows->count ? "\n]" : "[]");
    if (rows->failed)
        command_complain("out of memory");
    return !rows->failed;
}

/* The bytes of the character that starts the text, or 0 if Jansson does not accept it as UTF-8. */
static size_t character_size(const char *text)
{
    for (size_t size = 1; size <= 4 && text[size - 1]; size++) {
        json_t *probe = json_stringn(text, size);
        json_decref(probe);
        if (probe)
            return size;
    }
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string || !text)
        return string;
    SCOPED(buffer) valid = {0};
    while (*text) {
        size_t size = character_size(text);
        buffer_append(&valid, size ? text : "\xef\xbf\xbd", size ? size : 3);
        text += size ? size : 1;
    }
    return valid.failed ? NULL : json_string(buffer_text(&valid));
}

json_t *json_number_if(bool is_known, int64_t number)
{
    return is_known ? json_integer(number) : json_null();
}

json_t *json_file(const struct model_file *file)
{
    return json_text(file ? file->path : NULL);
}

json_t *json_ranges(const struct model_range *ranges, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_pack("{sIsI}", "begin", (json_int_t)ranges[i].begin,
                                               "end", (json_int_t)ranges[i].end));
    return array;
}

json_t *json_instruction(const struct listed_instruction *instruction)
{
    json_t *callers = json_array();
    const struct model_scope *function = instruction->function;
    for (const struct model_scope *scope = function; scope && scope->parent;
         scope = scope_function(scope->parent))
        json_array_append_new(callers, json_pack("{so so so}", "function",
                                                 json_text(scope_function(scope->parent)->name),
                                                 "file", json_file(scope->call_file), "line",
                                                 json_line_number(scope->call_line)));
    /* clang-format off */
    return json_pack("{sI sI so so so so so so so so}",
        "offset", (json_int_t)instruction->offset,
        "size", (json_int_t)instruction->size,
        "text", json_text(instruction->text),
        "label", json_text(instruction->label),
        "function", json_text(function ? function->name : NULL),
        "evidence", json_text(function ? evidence_name(function->evidence) : NULL),
        "file", json_file(instruction->file),
        "line", json_number_if(instruction->file, instruction->line),
        "source", json_text(instruction->source),
        "inlined_in", callers);
    /* clang-format on */
}
