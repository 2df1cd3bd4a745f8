/* igcdbg dbg: every field of a `.dbg`. One description serves for both text and JSON: the fields go
 * into a JSON value, and the text is printed from that. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "igc-dump/ctni.h"
#include "igc-dump/symbol-name.h"
#include "igc-dump/visa-dbg.h"

static const char help[] =
    "Usage: igcdbg dbg [OPTIONS] FILE\n"
    "Print every field of a .dbg: IGC's, with the vISA maps and registers, or ocloc's container.\n"
    "\n" INSPECT_HELP "\n"
    "FILE may also be another file of the kernel's dump, or a folder.\n"
    "A variable's interval is in vISA indices, and includes its end. In r5+16, 16 counts bytes.\n\n"
    "Examples:\n"
    "  igcdbg dbg dumps/OCL_asm*_simd8_entry_0001.dbg\n"
    "  igcdbg dbg --json --kernel top dumps\n";

static const char *const kinds[] = {
    [DBG_ADDRESS] = "address", [DBG_FLAG] = "flag", [DBG_GRF] = "grf", [DBG_MEMORY] = "memory"};

static json_t *json_place(const struct dbg_place *place)
{
    if (place->kind == DBG_MEMORY)
        return json_sprintf("%s %c 0x%x", place->is_absolute ? "scratch" : "frame",
                            place->offset < 0 ? '-' : '+',
                            place->offset < 0 ? -place->offset : place->offset);
    if (place->kind != DBG_GRF)
        return json_sprintf("%c%u.%u", *kinds[place->kind], place->reg, place->subregister);
    return json_sprintf(place->subregister ? "r%u+%u" : "r%u.%u", place->reg, place->subregister);
}

/* The bounds are vISA indices, or code offsets. */
static json_t *json_intervals(const struct dbg_intervals *intervals, bool are_offsets)
{
    json_t *array = json_array();
    FOR_EACH (interval, intervals) {
        /* clang-format off */
        json_array_append_new(array, json_pack("{sI sI ss ss so}",
            are_offsets ? "begin_offset" : "begin", (json_int_t)interval->begin,
            are_offsets ? "end_offset" : "end", (json_int_t)interval->end,
            "virtual", kinds[interval->virtual_kind],
            "physical", kinds[interval->place.kind],
            "place", json_place(&interval->place)));
        /* clang-format on */
    }
    return array;
}

static json_t *json_map(const struct dbg_map *map, const char *key)
{
    json_t *array = json_array();
    for (size_t i = 0; i < map->count; i++)
        json_array_append_new(array, json_pack("{sI sI}", key, (json_int_t)map->items[i].visa,
                                               "offset", (json_int_t)map->items[i].offset));
    return array;
}

static json_t *json_frame_register(const struct dbg_frame_register *frame_register)
{
    return frame_register->is_present ? json_intervals(&frame_register->intervals, true)
                                      : json_null();
}

static json_t *json_saves(const struct dbg_saves *saves)
{
    json_t *array = json_array();
    FOR_EACH (save, saves) {
        json_t *saved = json_array();
        for (size_t j = 0; j < save->count; j++)
            json_array_append_new(saved, json_pack("{si si so}", "register_file_offset",
                                                   save->items[j].register_offset, "size",
                                                   save->items[j].size, "place",
                                                   json_place(&save->items[j].place)));
        json_array_append_new(
            array, json_pack("{sI so}", "offset", (json_int_t)save->offset, "saved", saved));
    }
    return array;
}

static json_t *json_dbg_object(const struct dbg_file *file, const struct dbg_object *object)
{
    json_t *variables = json_array(), *subroutines = json_array();
    for (size_t i = 0; i < object->variable_count; i++)
        json_array_append_new(variables,
                              json_pack("{so so}", "name", json_text(object->variables[i].name),
                                        "intervals",
                                        json_intervals(&object->variables[i].intervals, false)));
    /* clang-format off */
    for (size_t i = 0; i < object->subroutine_count; i++)
        json_array_append_new(subroutines, json_pack("{so sI sI so}",
            "name", json_text(object->subroutines[i].name),
            "first_index", (json_int_t)object->subroutines[i].first_index,
            "last_index", (json_int_t)object->subroutines[i].last_index,
            "return_address", json_intervals(&object->subroutines[i].return_address, false)));
    json_t *mask = file->layout != DBG_LAYOUT_C ? NULL : json_pack("{so si}",
        "frame_offset", json_number_if(object->mask_frame_offset != DBG_NO_SAVED_MASK,
                                       object->mask_frame_offset),
        "code_offset", object->mask_code_offset);
    return json_pack("{so ss so so sI so so so so si so so so so* so so}",
        "name", json_text(object->name),
        "kind", object == file->objects ? "kernel" : "function",
        "magic", json_sprintf("%#x", DBG_MAGIC),
        "layout", json_sprintf("%c", 'A' + file->layout),
        "start_offset", (json_int_t)object->start,
        "byte_map", json_map(&object->byte_map, "visa_byte"),
        "index_map", json_map(&object->index_map, "index"),
        "variables", variables,
        "subroutines", subroutines,
        "frame_size", object->frame_size,
        "frame_pointer", json_frame_register(&object->frame_pointer),
        "caller_frame_pointer", json_frame_register(&object->caller_frame_pointer),
        "return_address", json_frame_register(&object->return_address),
        "saved_channel_mask", mask,
        "callee_saves", json_saves(&object->callee_saves),
        "caller_saves", json_saves(&object->caller_saves));
    /* clang-format on */
}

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

/* A number whose key ends in "offset" is in hex. */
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

/* An object may have one array of objects, as its last field: that gives a row for each of them. */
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

/* One field on each line, and an array as a table. False, after a complaint, if memory ran out. */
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

struct output {
    struct inspection inspection;
    struct json_rows rows;
};

static void show(struct output *output, const char *path, json_t *object)
{
    json_object_set_new(object, "file", json_text(path));
    if (output->inspection.is_json) {
        json_rows_add(&output->rows, object);
        return;
    }
    if (output->rows.count++)
        putchar('\n');
    output->rows.failed |= !object || !print_fields(object, 0);
    json_decref(object);
}

static bool show_visa(struct output *output, const char *path, const struct buffer *bytes,
                      struct error *error)
{
    struct dbg_file *file = dbg_parse(buffer_text(bytes), bytes->size, error);
    if (!file)
        return false;
    for (size_t i = 0; i < file->object_count; i++)
        show(output, path, json_dbg_object(file, &file->objects[i]));
    dbg_destroy(file);
    return true;
}

static bool show_container(struct output *output, const char *path, const struct buffer *bytes,
                           struct error *error)
{
    SCOPED(arena) arena = {0};
    struct ctni_debug_data data = {0};
    bool ok = ctni_parse_debug_data(cursor_make(bytes->data, bytes->size), &arena, &data, error);
    FOR_EACH (kernel, &data.kernels) {
        if (!symbol_is_named(kernel->name, output->inspection.search.kernel))
            continue;
        /* clang-format off */
        show(output, path, json_pack("{so ss ss sI sI sI sI sI sI sI sI sI sI}",
            "name", json_text(kernel->name),
            "kind", "dwarf",
            "magic", "CTNI",
            "version", (json_int_t)data.version,
            "size", (json_int_t)data.size,
            "core_family", (json_int_t)data.core_family,
            "stepping", (json_int_t)data.stepping,
            "pointer_size", (json_int_t)data.pointer_size,
            "kernel_count", (json_int_t)data.kernel_count,
            "name_size", (json_int_t)kernel->name_size,
            "elf_offset", (json_int_t)kernel->elf.offset,
            "elf_size", (json_int_t)kernel->elf.size,
            "second_size", (json_int_t)kernel->second_size));
        /* clang-format on */
    }
    return ok;
}

static bool show_file(struct output *output, const struct dump_file *file)
{
    SCOPED(buffer) bytes = {0};
    struct error error;
    bool ok = dump_read(file, &bytes, &error);
    bool is_container = binary_format_of(bytes.data, bytes.size) == BINARY_DEBUG_DATA;
    if (ok && !(is_container ? show_container : show_visa)(output, file->path, &bytes, &error))
        ok = error_context(&error, "%s", file->path);
    if (!ok) {
        fflush(stdout);
        command_complain("%s", error.message);
    }
    return ok;
}

static bool is_dbg_file(const char *path)
{
    SCOPED(buffer) start = {0};
    struct error ignored;
    bool is_read = file_read_part(path, 0, 16, &start, &ignored);
    struct cursor magic = cursor_make(start.data, start.size);
    const char *suffix = strrchr(path, '.');
    return is_read &&
           ((suffix && strcasecmp(suffix, ".dbg") == 0) || cursor_u32(&magic) == DBG_MAGIC ||
            binary_format_of(start.data, start.size) == BINARY_DEBUG_DATA);
}

static bool show_found(struct output *output)
{
    if (!inspect_scan(&output->inspection))
        return false;
    const struct dump_tree *tree = output->inspection.tree;
    bool ok = true, has_any = false;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        const struct dump_file *file = &tree->kernels.items[i]->files[DUMP_DBG];
        has_any |= file->path != NULL;
        ok &= !file->path || show_file(output, file);
    }
    if (!has_any)
        command_complain("%s has no .dbg. IGC dumps one, under IGC_ShaderDumpEnable=1, for a build "
                         "with -g; 'scopes' and 'vars' read a binary's DWARF",
                         tree->path);
    return ok && has_any;
}

int command_dbg(int argc, char **argv)
{
    struct output output = {0};
    struct inspection *inspection = &output.inspection;
    inspect_parse(inspection, &(struct inspect_syntax){.help = help}, argc, argv);
    const char *path = inspection->search.path;
    terminal_prepare_output();
    bool ok = path && is_dbg_file(path) ? show_file(&output, &(struct dump_file){.path = path})
                                        : show_found(&output);
    if (inspection->is_json && (ok || output.rows.count))
        json_rows_end(&output.rows);
    return inspect_finish(inspection, ok && !output.rows.failed ? EXIT_FINE : EXIT_TROUBLE);
}
