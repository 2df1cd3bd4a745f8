#include "cli/bundles.h"

#include "cli/command.h"
#include "cli/json.h"
#include "cli/table.h"
#include "igc-dump/symbol-name.h"
#include "inspect/compare/figures.h"

static bool has_kernel(const struct offload *offload, const char *name)
{
    FOR_EACH (entry, &offload->entries)
        FOR_EACH (part, &entry->object.parts)
            if (symbol_is_named(part->symbol, name))
                return true;
    return false;
}

struct offload *bundles_open(struct inspection *inspection)
{
    const char *path = inspection->search.path, *kernel = inspection->search.kernel;
    struct offload *offload = path ? offload_open(path) : NULL;
    if (!offload)
        return NULL;
    terminal_prepare_output();
    if (offload->problem_count > 1)
        command_complain("%s: %s (and %zu more)", path, offload->problem.message,
                         offload->problem_count - 1);
    else if (offload->problem_count)
        command_complain("%s: %s", path, offload->problem.message);
    else if (offload->entries.count == 0)
        command_complain("%s: its bundles hold no device code", path);
    else if (kernel && !has_kernel(offload, kernel))
        command_complain("%s has no kernel '%s'", path, kernel);
    else
        return offload;
    inspection->has_damage = true;
    return offload;
}

static json_t *json_entry(const struct offload_entry *entry, const char *name)
{
    return json_pack("{so so sn so so sI}", "name", json_text(name), "device",
                     json_text(entry->target), "simd", "bundle_entry", json_text(entry->id),
                     "unread", json_text(entry->unread), "offset",
                     (json_int_t)entry->contents.offset);
}

static json_t *json_kernel(const struct offload_entry *entry, const struct amd_part *part,
                           struct arena *arena)
{
    json_t *row = json_entry(entry, symbol_source_name(arena, part->symbol));
    json_object_set_new(row, "signature", json_text(symbol_signature(arena, part->symbol)));
    json_object_set_new(row, "symbol", json_text(part->kernel->symbol));
    struct figures figures = figures_of_amd_part(part);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (figure_kinds[i].is_for_amd)
            json_object_set_new(row, figure_kinds[i].key, json_figure(figures.values[i]));
    return row;
}

static void add_kernel(struct table *table, const struct offload_entry *entry,
                       const struct amd_part *part, struct arena *arena)
{
    static const enum amd_figure columns[] = {
        AMD_WAVEFRONT,     AMD_SCALAR_REGISTERS, AMD_VECTOR_REGISTERS, AMD_SCALAR_SPILLS,
        AMD_VECTOR_SPILLS, AMD_PRIVATE_SIZE,     AMD_LOCAL_SIZE};
    const char *name = symbol_source_name(arena, part->symbol);
    const char *signature = symbol_signature(arena, part->symbol);
    table_add(table, STYLE_NAME, name ? name : part->symbol);
    table_add(table, STYLE_PLAIN, entry->target);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_figure(table, part->kernel->figures[columns[i]]);
    table_add(table, STYLE_PLAIN, signature ? signature : part->symbol);
    table_end_row(table);
}

static void print_unread(const struct offload *offload)
{
    FOR_EACH (entry, &offload->entries) {
        if (!entry->unread)
            continue;
        terminal_printf(STYLE_WARNING, "%s: %s, %zu bytes at offset %#zx, which is not read",
                        entry->target, entry->unread, entry->contents.size, entry->contents.offset);
        putchar('\n');
    }
}

bool bundles_list(const struct inspection *inspection, const struct offload *offload)
{
    if (offload->entries.count == 0)
        return false;
    struct table table = {.right_aligned = 0x1fc};
    struct json_rows rows = {0};
    if (!inspection->is_json)
        table_heading(
            &table, "NAME,DEVICE,WAVE,SGPRS,VGPRS,SGPR-SPILLS,VGPR-SPILLS,PRIVATE,LOCAL,SIGNATURE");
    FOR_EACH (entry, &offload->entries) {
        if (entry->unread && inspection->is_json)
            json_rows_add(&rows, json_entry(entry, NULL));
        FOR_EACH (part, &entry->object.parts) {
            if (!part->kernel || !symbol_is_named(part->symbol, inspection->search.kernel))
                continue;
            SCOPED(arena) arena = {0};
            if (inspection->is_json)
                json_rows_add(&rows, json_kernel(entry, part, &arena));
            else
                add_kernel(&table, entry, part, &arena);
        }
    }
    if (inspection->is_json)
        return json_rows_end(&rows);
    bool ok = table_flush(&table);
    print_unread(offload);
    return ok;
}
