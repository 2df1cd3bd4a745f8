#include "cli/report.h"

#include <malloc.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/preload.h"
#include "cli/terminal.h"
#include "igc-dump/shared-code.h"
#include "inspect/library-scopes.h"

enum {
    KEPT_HEAP_BYTES = 16 << 20
};

static bool show_kernel(struct report *report, struct model *model,
                        bool (*show)(struct report *report))
{
    if (!model)
        model = inspect_load_model(&report->inspection, report->variant);
    report->model = model;
    report->name = dump_source_name(report->variant, &report->arena);
    bool ok = model && report->name && show(report);
    if (report->arena.failed)
        ok = !command_complain("out of memory");
    arena_deinit(&report->arena);
    inspect_release_model(&report->inspection, report->variant, model);
    return ok;
}

bool report_each_kernel(struct report *report, bool (*show)(struct report *report))
{
    struct inspection *inspection = &report->inspection;
    /* By default glibc returns each kernel's memory to the system, and the next kernel then takes
     * page faults for all of it. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    struct preload *preload = preload_start(inspection->tree);
    bool ok = true;
    size_t count = inspection->tree->kernels.count;
    for (report->index = 0; report->index < count && !ferror(stdout); report->index++) {
        terminal_progress("kernels read", report->index, count);
        report->variant = inspection->tree->kernels.items[report->index];
        ok &= show_kernel(report, preload_next(preload), show);
    }
    preload_stop(preload);
    return ok;
}

int report_run(const struct inspect_syntax *syntax, int argc, char **argv,
               bool (*show)(struct report *report))
{
    struct report report = {.context = syntax->context};
    struct inspection *inspection = &report.inspection;
    inspect_parse(inspection, syntax, argc, argv);
    inspection->search.wants_shared = true;
    if (!inspect_scan(inspection))
        return inspect_finish(inspection, EXIT_TROUBLE);
    bool ok = report_each_kernel(&report, show);
    if (inspection->is_json)
        ok &= json_rows_end(&report.rows);
    return inspect_finish(inspection, ok ? EXIT_FINE : EXIT_TROUBLE);
}

void report_print_heading(const struct report *report)
{
    terminal_make_room();
    if (report->index)
        putchar('\n');
    const struct offload_part *offloaded = report->variant->offloaded;
    if (offloaded)
        terminal_printf(STYLE_HEADING, "%s %s, %s", offloaded->part->kernel ? "Kernel" : "Function",
                        report->name, offloaded->entry->target);
    else if (shared_code_is(report->variant))
        terminal_printf(STYLE_HEADING, "%s (" SHARED_CODE_TITLE ")", report->name);
    else
        terminal_printf(STYLE_HEADING, "Kernel %s", report->name);
    if (report->model->simd_width && !offloaded)
        printf(", SIMD%u", report->model->simd_width);
    if (report->inspection.tree->kernels.count > 1)
        terminal_printf(STYLE_FAINT, ", in %s", dump_path(report->variant));
    putchar('\n');
}

const struct model_scope *report_call_of(const struct report *report,
                                         const struct model_scope *function)
{
    return report->inspection.has_flag[HIDE_LIBRARY] ? scope_user_call(report->model, function)
                                                     : function;
}

void report_print_function(const struct report *report, const struct model_scope *function)
{
    terminal_print(STYLE_NAME, function ? function->name : "?");
    for (const struct model_scope *scope = function; scope; scope = scope_function(scope->parent)) {
        if (scope->evidence == EVIDENCE_INFERRED)
            terminal_print(STYLE_WARNING, " (inferred)");
        if (!scope->parent)
            break;
        scope = report_call_of(report, scope);
        terminal_printf(STYLE_PLAIN, ", inlined in %s", scope_function(scope->parent)->name);
        if (scope->call_line)
            printf(" at line %u", scope->call_line);
    }
    puts(":");
}

void report_add_row(struct report *report, json_t *fields)
{
    json_t *row = json_pack("{so}", "kernel", json_text(report->name));
    if (json_object_update_new(row, fields) != 0 ||
        json_object_set_new(row, "dump", json_text(dump_path(report->variant))) != 0) {
        json_decref(row);
        row = NULL;
    }
    json_rows_add(&report->rows, row);
}

const struct kernel_listing *report_load_listing(struct report *report)
{
    bool ok = inspect_read_listing(&report->inspection, report->variant, report->model,
                                   &report->arena, &report->listing);
    return ok ? &report->listing : NULL;
}

bool report_diagnose(struct report *report, struct summary *summary, struct diagnosis *diagnosis)
{
    *diagnosis =
        (struct diagnosis){report->variant, summary, report->model, .arena = &report->arena};
    struct error error;
    if (!input_variables_read(report->variant, &report->arena, &diagnosis->inputs, &error))
        inspect_drop_damaged(&report->inspection, report->variant, &error);
    if (!(diagnosis->listing = report_load_listing(report)) ||
        !inspect_read_summary(&report->inspection, report->variant, &report->arena, summary))
        return false;
    diagnose(diagnosis);
    return true;
}

json_t *report_json_finding(const struct finding *finding)
{
    json_t *variables = json_array();
    FOR_EACH (next, &finding->variables)
        json_array_append_new(variables, json_pack("{so so}", "name", json_text(next->name),
                                                   "function", json_text(next->function)));
    /* clang-format off */
    return json_pack("{ss ss so so so so so}",
        "kind", finding->kind,
        "stage", stage_name(finding->stage),
        "problem", json_text(finding->problem),
        "cure", json_text(finding->cure),
        "function", json_text(finding->function),
        "line", json_line_number(finding->line),
        "variables", variables);
    /* clang-format on */
}
