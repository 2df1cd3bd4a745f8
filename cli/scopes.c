/* igcdbg scopes: the tree of functions. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/table.h"
#include "inspect/scope-tree.h"

static const char help[] =
    "Usage: igcdbg scopes [OPTIONS] [PATH]\n"
    "Show each kernel's functions as a tree, inlined or called, with the code that each has.\n"
    "\n" INSPECT_HELP "\n" INSPECT_PATH_HELP "\n"
    "A range of offsets ends before its second number.\n\n"
    "Examples:\n"
    "  igcdbg scopes dumps\n"
    "  igcdbg scopes --json --kernel top kernel.bin\n";

static const char *kind_of(const struct report *report, const struct scope_node *node)
{
    if (node->scope->kind == MODEL_SCOPE_INLINED)
        return "inlined";
    return node->scope == report->model->functions[0] ? "kernel" : "called";
}

static void put_position(struct buffer *text, const struct model_file *file, uint32_t line)
{
    if (file && line)
        buffer_printf(text, "%s:%u", file->name, line);
    else if (line)
        buffer_printf(text, "line %u", line);
}

static void add_cell(struct table *table, struct buffer *text)
{
    table->arena.failed |= text->failed;
    table_add(table, STYLE_PLAIN, text->size ? buffer_text(text) : "-");
    buffer_deinit(text);
}

static void add_row(struct table *table, const struct report *report, const struct scope_node *node)
{
    const struct model_scope *scope = node->scope;
    struct buffer text = {0};
    table_addf(table, STYLE_NAME, "%*s%s", 2 * (int)node->depth, "", scope->name);
    table_add(table, STYLE_PLAIN, kind_of(report, node));
    put_position(&text, scope->file, scope->line);
    add_cell(table, &text);
    put_position(&text, node->call_file, node->call_line);
    if (node->call_count > 1)
        buffer_printf(&text, "%s(%zu calls)", text.size ? " " : "", node->call_count);
    add_cell(table, &text);
    table_add(table, scope->evidence == EVIDENCE_INFERRED ? STYLE_WARNING : STYLE_PLAIN,
              evidence_name(scope->evidence));
    for (size_t i = 0; i < scope->range_count; i++)
        buffer_printf(&text, "%s0x%x-0x%x", i ? " " : "", scope->ranges[i].begin,
                      scope->ranges[i].end);
    add_cell(table, &text);
    table_end_row(table);
}

static json_t *json_node(const struct report *report, const struct scope_node *node)
{
    const struct model_scope *scope = node->scope;
    json_t *calls = json_array();
    for (size_t i = 0; i < node->call_count; i++) {
        const struct call_site *call = &node->calls[i];
        json_array_append_new(calls, json_pack("{sI so so so}", "offset", (json_int_t)call->offset,
                                               "function", json_text(call->caller->name), "file",
                                               json_file(call->file), "line",
                                               json_number_if(call->line, call->line)));
    }
    /* clang-format off */
    return json_pack("{so so so so ss ss sI so so so so so}",
        "function", json_text(scope->name),
        "parent", json_text(node->parent ? node->parent->name : NULL),
        "call_line", json_number_if(node->call_line, node->call_line),
        "ranges", json_ranges(scope->ranges, scope->range_count),
        "evidence", evidence_name(scope->evidence),
        "kind", kind_of(report, node),
        "depth", (json_int_t)node->depth,
        "file", json_file(scope->file),
        "line", json_number_if(scope->line, scope->line),
        "call_file", json_file(node->call_file),
        "calls", calls,
        "symbol", json_text(scope->linkage_name));
    /* clang-format on */
}

static bool show(struct report *report)
{
    struct kernel_listing *listing = report_load_listing(report);
    if (!listing)
        return false;
    struct scope_tree tree = {0};
    scope_tree_build(report->model, listing, &report->arena, &tree);
    kernel_listing_destroy(listing);
    if (report->inspection.is_json) {
        for (size_t i = 0; i < tree.nodes.count; i++)
            report_add_row(report, json_node(report, &tree.nodes.items[i]));
        return true;
    }
    struct table table = {.indent = 2};
    report_print_heading(report);
    table_heading(&table, "FUNCTION,KIND,DEFINED AT,CALLED AT,EVIDENCE,OFFSETS");
    for (size_t i = 0; i < tree.nodes.count; i++)
        add_row(&table, report, &tree.nodes.items[i]);
    return table_flush(&table);
}

int command_scopes(int argc, char **argv)
{
    return report_run(&(struct inspect_syntax){.help = help}, argc, argv, show);
}
