#include "cli/bundles.h"

#include "cli/table.h"
#include "igc-dump/symbol-name.h"
#include "inspect/compare/figures.h"

static const struct layout {
    const char *titles;
    size_t count;
    enum figure figures[7];
} layouts[VENDOR_COUNT] = {
    [VENDOR_AMD] = {"WAVE,SGPRS,VGPRS,SGPR-SPILLS,VGPR-SPILLS,PRIVATE,LOCAL",
                    7,
                    {FIGURE_SIMD, FIGURE_SCALAR_REGISTERS, FIGURE_VECTOR_REGISTERS,
                     FIGURE_SCALAR_SPILLS, FIGURE_VECTOR_SPILLS, FIGURE_PRIVATE_BYTES,
                     FIGURE_LOCAL_BYTES}},
    [VENDOR_NVIDIA] = {"REGISTERS,STACK,SHARED,CODE",
                       4,
                       {FIGURE_REGISTERS_USED, FIGURE_PRIVATE_BYTES, FIGURE_LOCAL_BYTES,
                        FIGURE_CODE_BYTES}},
};

static bool is_listed(const struct inspection *inspection, const struct code_part *part)
{
    return part->kernel && symbol_is_named(part->symbol, inspection->search.kernel);
}

static json_t *json_entry(const struct offload *file, const struct offload_entry *entry,
                          const char *name)
{
    return json_pack("{so so sn so so sI so so}", "name", json_text(name), "device",
                     json_text(entry->target), "simd", "bundle_entry", json_text(entry->id),
                     "unread", json_text(entry->unread), "offset",
                     (json_int_t)entry->contents.offset, "options", json_text(file->options),
                     "dump", json_text(file->path));
}

static json_t *json_kernel(struct offload_part kernel)
{
    SCOPED(arena) arena = {0};
    const struct code_part *part = kernel.part;
    json_t *row = json_entry(kernel.file, kernel.entry, symbol_source_name(&arena, part->symbol));
    json_object_set_new(row, "signature", json_text(symbol_signature(&arena, part->symbol)));
    json_object_set_new(row, "symbol", json_text(part->kernel->symbol));
    struct figures figures = figures_of_part(part);
    bool is_amd = kernel.entry->object.vendor == VENDOR_AMD;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (figure_kinds[i].vendors & (is_amd ? FOR_AMD : FOR_NVIDIA))
            json_object_set_new(row, figure_kinds[i].key, json_figure(figures.values[i]));
    return row;
}

void bundles_add_rows(const struct inspection *inspection, struct json_rows *rows)
{
    FOR_EACH (file, &inspection->offloads.files) {
        FOR_EACH (entry, &(*file)->entries) {
            if (entry->unread)
                json_rows_add(rows, json_entry(*file, entry, NULL));
            FOR_EACH (part, &entry->object.parts)
                if (is_listed(inspection, part))
                    json_rows_add(rows, json_kernel((struct offload_part){*file, entry, part}));
        }
    }
}

/* `below` is empty if the file is the one that the user named. */
static void add_kernel(struct table *table, const struct offload_part *kernel, const char *below)
{
    const struct layout *layout = &layouts[kernel->entry->object.vendor];
    SCOPED(arena) arena = {0};
    if (table->cells.count == 0) {
        char titles[128];
        snprintf(titles, sizeof titles, "NAME,DEVICE,%s,%sSIGNATURE", layout->titles,
                 *below ? "FILE," : "");
        table->right_aligned = ((1u << layout->count) - 1) << 2;
        table_heading(table, titles);
    }
    const char *symbol = kernel->part->symbol, *name = symbol_source_name(&arena, symbol);
    const char *signature = symbol_signature(&arena, symbol);
    table_add(table, STYLE_NAME, name ? name : symbol);
    table_add(table, STYLE_PLAIN, kernel->entry->target);
    struct figures figures = figures_of_part(kernel->part);
    for (size_t i = 0; i < layout->count; i++)
        table_add_figure(table, figures.values[layout->figures[i]]);
    if (*below)
        table_add(table, STYLE_FAINT, below);
    table_add(table, STYLE_PLAIN, signature ? signature : symbol);
    table_end_row(table);
}

static void print_unread(const struct offload *file, const char *below)
{
    FOR_EACH (entry, &file->entries) {
        if (!entry->unread)
            continue;
        terminal_printf(STYLE_WARNING, "%s%s%s: %s, %zu bytes at offset %#zx, which is not read",
                        below, *below ? ": " : "", entry->target, entry->unread,
                        entry->contents.size, entry->contents.offset);
        putchar('\n');
    }
}

bool bundles_print(const struct inspection *inspection, bool follows)
{
    struct table tables[VENDOR_COUNT] = {0};
    FOR_EACH (variant, &inspection->tree->kernels) {
        const struct offload_part *kernel = (*variant)->offloaded;
        if (kernel)
            add_kernel(&tables[kernel->entry->object.vendor], kernel,
                       inspect_path_below(inspection, kernel->file->path));
    }
    bool ok = true;
    for (size_t i = 0; i < VENDOR_COUNT; i++) {
        if (follows && tables[i].cells.count)
            putchar('\n');
        follows |= tables[i].cells.count > 0;
        ok &= table_flush(&tables[i]);
    }
    FOR_EACH (file, &inspection->offloads.files)
        print_unread(*file, inspect_path_below(inspection, (*file)->path));
    if (!follows)
        puts("No kernel in machine code.");
    return ok;
}
