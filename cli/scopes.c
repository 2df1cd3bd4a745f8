/* igcdbg scopes: the tree of functions. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/table.h"
#include "inspect/call-frames.h"
#include "inspect/library-scopes.h"

static const char help[] =
    "Usage: igcdbg scopes [OPTIONS] [PATH]\n"
    "Show each kernel's functions as a tree, inlined or called, with the code that each has.\n"
    "\n"
    "  -f, --frames       also how each function's caller is found, from "
    ".debug_frame\n" HIDE_LIBRARY_HELP INSPECT_HELP "\n" INSPECT_PATH_HELP "\n"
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
                                               json_line_number(call->line)));
    }
    /* clang-format off */
    return json_pack("{so so so so ss ss sI so so so so so}",
        "function", json_text(scope->name),
        "parent", json_text(node->parent ? node->parent->name : NULL),
        "call_line", json_line_number(node->call_line),
        "ranges", json_ranges(scope->ranges, scope->range_count),
        "evidence", evidence_name(scope->evidence),
        "kind", kind_of(report, node),
        "depth", (json_int_t)node->depth,
        "file", json_file(scope->file),
        "line", json_line_number(scope->line),
        "call_file", json_file(node->call_file),
        "calls", calls,
        "symbol", json_text(scope->linkage_name));
    /* clang-format on */
}

static json_t *json_frame(const struct call_frame *frame)
{
    json_t *rules = frame ? json_array() : json_null();
    for (size_t i = 0; frame && i < frame->rules.count; i++) {
        const struct frame_rule *rule = &frame->rules.items[i];
        json_array_append_new(rules, json_pack("{sI ss ss}", "offset", (json_int_t)rule->offset,
                                               "subject", rule->subject, "rule", rule->rule));
    }
    return rules;
}

static bool print_frames(const struct report *report, const struct call_frames *frames)
{
    struct table table = {.indent = 4};
    bool ok = true;
    for (size_t i = 0; i < report->model->function_count; i++) {
        const struct model_scope *function = report->model->functions[i];
        if (report->inspection.has_flag[HIDE_LIBRARY] && scope_is_library(report->model, function))
            continue;
        const struct call_frame *frame = call_frames_find(frames, function);
        terminal_printf(STYLE_NAME, "  Frame of %s", function->name);
        puts(frame ? ":" : ": IGC does not describe it");
        if (frame)
            table_heading(&table, "FROM,THE CALLER'S,IS");
        for (size_t j = 0; frame && j < frame->rules.count; j++) {
            table_addf(&table, STYLE_PLAIN, "0x%x", frame->rules.items[j].offset);
            table_add(&table, STYLE_PLAIN, frame->rules.items[j].subject);
            table_add(&table, STYLE_PLAIN, frame->rules.items[j].rule);
            table_end_row(&table);
        }
        ok &= table_flush(&table);
    }
    return ok;
}

static struct call_frames read_frames(struct report *report)
{
    const struct dump_file *file = &report->variant->files[DUMP_ELF];
    struct call_frames frames = {0};
    struct error error;
    SCOPED(elf_file) elf = {0};
    if (dump_read_elf(file, &elf, &error) &&
        (call_frames_read(&elf, &report->arena, &frames, &error) ||
         error_context(&error, "%s", file->path)))
        return frames;
    inspect_drop_damaged(&report->inspection, report->variant, &error);
    return (struct call_frames){0};
}

static bool show(struct report *report)
{
    const struct kernel_listing *listing = report_load_listing(report);
    if (!listing)
        return false;
    struct scope_tree tree = {0};
    scope_tree_build(report->model, listing, &report->arena, &tree);
    if (report->inspection.has_flag[HIDE_LIBRARY])
        scope_tree_hide_library(report->model, &tree);
    bool wants_frames = report->inspection.has_flag['f'];
    struct call_frames frames = wants_frames ? read_frames(report) : (struct call_frames){0};
    if (report->inspection.is_json) {
        FOR_EACH (node, &tree) {
            json_t *row = json_node(report, node);
            if (wants_frames)
                json_object_set_new(row, "frame",
                                    json_frame(call_frames_find(&frames, node->scope)));
            report_add_row(report, row);
        }
        return true;
    }
    struct table table = {.indent = 2};
    report_print_heading(report);
    table_heading(&table, "FUNCTION,KIND,DEFINED AT,CALLED AT,EVIDENCE,OFFSETS");
    FOR_EACH (node, &tree)
        add_row(&table, report, node);
    return table_flush(&table) && (!wants_frames || print_frames(report, &frames));
}

int command_scopes(int argc, char **argv)
{
    static const struct option options[] = {
        INSPECT_OPTIONS, {"frames", no_argument, NULL, 'f'}, HIDE_LIBRARY_OPTION, {0}};
    struct inspect_syntax syntax = {help, options, .short_options = INSPECT_SHORT_OPTIONS "fL",
                                    .skims = true};
    return report_run(&syntax, argc, argv, show);
}
