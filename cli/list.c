/* igcdbg list: one row for each kernel. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/bundles.h"
#include "cli/command.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "cli/table.h"

static const char help[] =
    "Usage: igcdbg list [OPTIONS] [PATH]\n"
    "List the kernels that IGC shipped, with their figures and their debug information.\n\n"
    "  -a, --all          also the retries and the SIMD widths that IGC gave up\n"
    "  -l, --long         also scratch, private and local memory, and the source; "
    "slower\n" INSPECT_HELP "\n" INSPECT_PATH_HELP INSPECT_VENDORS_HELP "\n"
    "REGISTERS is those used, out of those that a thread has. SPILLS is in bytes.\n\n"
    "Examples:\n"
    "  IGC_ShaderDumpEnable=1 python sum.py && igcdbg list\n"
    "  igcdbg list --all dumps\n"
    "  igcdbg list --json kernel.bin\n"
    "  igcdbg list librocrand.so\n"
    "  igcdbg list ~/.triton/cache\n";

static const char *const statuses[] = {[DUMP_SHIPPED] = "shipped",
                                       [DUMP_RETRIED] = "retried",
                                       [DUMP_ABANDONED] = "abandoned",
                                       [DUMP_COPY] = "copy"};

/* The kinds of debug information, ended by a null. */
struct kinds {
    const char *names[4];
};

static struct kinds debug_kinds(const struct summary *summary)
{
    struct kinds kinds = {0};
    size_t count = 0;
    if (summary->has_dwarf || summary->has_lines)
        kinds.names[count++] = summary->has_dwarf ? "dwarf" : "lines";
    if (summary->has_dbg)
        kinds.names[count++] = "dbg";
    if (summary->has_ir)
        kinds.names[count] = "ir";
    return kinds;
}

static json_t *json_row(const struct dump_variant *variant, const struct summary *summary,
                        bool is_long)
{
    json_t *debug = json_array();
    struct kinds kinds = debug_kinds(summary);
    for (const char **name = kinds.names; *name; name++)
        json_array_append_new(debug, json_string(*name));
    /* clang-format off */
    json_t *row = json_pack("{so so so so so so so so so so so ss sb sI so}",
        "name", json_text(summary->name),
        "device", json_text(summary->device.name),
        "simd", json_figure(summary->simd_width),
        "signature", json_text(summary->signature),
        "symbol", json_text(variant->name),
        "instructions", json_figure(summary->instructions),
        "registers", json_figure(summary->registers),
        "registers_used", json_figure(summary->registers_used),
        "spill_bytes", json_figure(summary->spill_size),
        "debug_info", debug,
        "options", json_text(summary->options),
        "status", statuses[variant->status],
        "status_inferred", variant->is_status_inferred,
        "retry", (json_int_t)variant->retry,
        "dump", json_text(dump_path(variant)));
    if (is_long)
        json_object_update_new(row, json_pack("{so so so so so}",
            "code_bytes", json_figure(summary->code_size),
            "scratch_bytes", json_figure(summary->scratch_size),
            "private_bytes", json_figure(summary->private_size),
            "local_bytes", json_figure(summary->local_size),
            "source", json_text(summary->source)));
    /* clang-format on */
    return row;
}

static void add_figures(struct table *table, const struct summary *summary)
{
    table_add_figure(table, summary->simd_width);
    table_add_figure(table, summary->instructions);
    if (summary->registers == SUMMARY_UNKNOWN)
        table_add_figure(table, summary->registers_used);
    else if (summary->registers_used == SUMMARY_UNKNOWN)
        table_addf(table, STYLE_PLAIN, "?/%" PRId64, summary->registers);
    else
        table_addf(table, STYLE_PLAIN, "%" PRId64 "/%" PRId64, summary->registers_used,
                   summary->registers);
    if (summary->spill_size == SUMMARY_UNKNOWN && summary->scratch_size != SUMMARY_UNKNOWN)
        table_addf(table, STYLE_PLAIN, "<=%" PRId64, summary->scratch_size);
    else
        table_add_figure(table, summary->spill_size);
}

struct columns {
    bool is_long, has_status, has_folder;
};

static struct columns choose_columns(const struct inspection *inspection)
{
    struct columns columns = {.is_long = !inspection->search.skims,
                              .has_status = inspection->search.wants_all};
    const struct dump_tree *tree = inspection->tree;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        columns.has_status |= variant->status != DUMP_SHIPPED || variant->is_status_inferred;
        columns.has_folder |= strcmp(variant->folder, tree->kernels.items[0]->folder) != 0;
    }
    return columns;
}

static void add_row(struct table *table, const struct dump_tree *tree, struct columns columns,
                    const struct dump_variant *variant, const struct summary *summary)
{
    table_add(table, STYLE_NAME, summary->name);
    table_add(table, STYLE_PLAIN, summary->device.name ? summary->device.name : "?");
    add_figures(table, summary);
    if (columns.is_long) {
        table_add_figure(table, summary->scratch_size);
        table_add_figure(table, summary->private_size);
        table_add_figure(table, summary->local_size);
        table_add(table, STYLE_PLAIN, summary->source ? summary->source : "?");
    }
    SCOPED(buffer) debug = {0};
    struct kinds kinds = debug_kinds(summary);
    for (const char **name = kinds.names; *name; name++)
        buffer_printf(&debug, "%s%s", debug.size ? "+" : "", *name);
    table_add(table, debug.size ? STYLE_PLAIN : STYLE_WARNING,
              debug.size ? buffer_text(&debug) : "none");
    if (columns.has_status)
        table_addf(table, STYLE_PLAIN, "%s%s%s", statuses[variant->status],
                   variant->is_status_inferred ? " (inferred)" : "",
                   variant->retry ? ", second try" : "");
    if (columns.has_folder) {
        const char *below = variant->folder + strlen(tree->path);
        table_add(table, STYLE_FAINT, *below ? below + strspn(below, "/") : ".");
    }
    table_add(table, STYLE_PLAIN, summary->signature);
    table_end_row(table);
}

static bool list_kernels(struct inspection *inspection)
{
    const struct dump_tree *tree = inspection->tree;
    inspect_note_changes(inspection);
    struct columns columns = choose_columns(inspection);
    struct table table = {.right_aligned = columns.is_long ? 0x1fc : 0x3c};
    struct json_rows rows = {0};
    bool has_table = false;
    char titles[128];
    snprintf(titles, sizeof titles,
             "NAME,DEVICE,SIMD,INSTRUCTIONS,REGISTERS,SPILLS,%sDEBUG,%s%sSIGNATURE",
             columns.is_long ? "SCRATCH,PRIVATE,LOCAL,SOURCE," : "",
             columns.has_status ? "STATUS," : "", columns.has_folder ? "FOLDER," : "");
    for (size_t i = 0; i < tree->kernels.count; i++) {
        terminal_progress("kernels read", i, tree->kernels.count);
        struct dump_variant *variant = tree->kernels.items[i];
        if (variant->offloaded)
            continue;
        if (!inspection->is_json && !has_table)
            table_heading(&table, titles);
        has_table = true;
        SCOPED(arena) arena = {0};
        struct summary summary;
        bool is_read = inspect_read_summary(inspection, variant, &arena, &summary);
        if (is_read && inspection->is_json)
            json_rows_add(&rows, json_row(variant, &summary, columns.is_long));
        else if (is_read)
            add_row(&table, tree, columns, variant, &summary);
    }
    if (!inspection->is_json)
        return table_flush(&table) && bundles_print(inspection, has_table);
    bundles_add_rows(inspection, &rows);
    return json_rows_end(&rows);
}

int command_list(int argc, char **argv)
{
    static const struct option options[] = {
        INSPECT_OPTIONS, {"all", no_argument, NULL, 'a'}, {"long", no_argument, NULL, 'l'}, {0}};
    struct inspection inspection = {0};
    struct inspect_syntax syntax = {help, options, .short_options = INSPECT_SHORT_OPTIONS "al",
                                    .vendors = VENDORS_LISTED};
    inspect_parse(&inspection, &syntax, argc, argv);
    inspection.search.wants_all = inspection.has_flag['a'];
    inspection.search.skims = !inspection.has_flag['l'];
    inspection.offloads.compiles = inspection.has_flag['l'];
    bool ok = inspect_scan(&inspection) && list_kernels(&inspection);
    return inspect_finish(&inspection, ok ? EXIT_FINE : EXIT_TROUBLE);
}
