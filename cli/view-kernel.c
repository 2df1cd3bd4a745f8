/* One kernel for the page. Instructions and live ranges are arrays and not objects, since there may
 * be very many. Files and functions are named by their index, and -1 is none. */
#include <string.h>

#include "cli/view.h"
#include "inspect/compare/figures.h"
#include "inspect/library-scopes.h"
#include "inspect/live-ranges.h"
#include "inspect/program-source.h"
#include "inspect/register-names.h"

#define NAME_LIMIT 16

struct numbered_scope {
    const struct model_scope *scope;
    size_t index;
};

struct viewer {
    struct report *report;
    struct scope_tree tree;
    /* Sorted by the scope's address. */
    ARRAY(struct numbered_scope) numbered;
    struct describer describer;
};

static int compare_numbered(const void *left, const void *right)
{
    return COMPARE((uintptr_t)((const struct numbered_scope *)left)->scope,
                   (uintptr_t)((const struct numbered_scope *)right)->scope);
}

static json_int_t function_index(const struct viewer *viewer, const struct model_scope *scope)
{
    const struct numbered_scope *found =
        viewer->numbered.count ? bsearch(&(struct numbered_scope){scope, 0}, viewer->numbered.items,
                                         viewer->numbered.count, sizeof *found, compare_numbered)
                               : NULL;
    return found ? (json_int_t)found->index : -1;
}

static json_int_t file_index(const struct model_file *file)
{
    return file ? (json_int_t)file->number - 1 : -1;
}

/* The listing's lines have lost their indentation, so a file that is whole is read again. */
static json_t *json_source(const struct source_text *source, struct arena *arena)
{
    const char *text = source->is_whole && !source->changed_line
                           ? program_source_text(source->found_at, arena)
                           : NULL;
    SCOPED(buffer) known = {0};
    for (size_t i = 1; !text && i < source->line_count; i++)
        buffer_printf(&known, "%s\n", source->lines[i] ? source->lines[i] : "");
    return json_text(text ? text : buffer_text(&known));
}

static json_t *json_files(struct report *report)
{
    json_t *files = json_array();
    for (size_t i = 0; i < report->model->file_count; i++) {
        const struct source_text *source = &report->listing.sources[i];
        json_array_append_new(
            files, json_pack("{so so sb}", "name", json_text(report->model->files[i]->name), "text",
                             json_source(source, &report->arena), "whole", source->is_whole));
    }
    return files;
}

static json_t *json_instructions(const struct viewer *viewer)
{
    struct report *report = viewer->report;
    const struct register_names *names = register_names_create(report->model, &report->arena);
    json_t *rows = json_array();
    SCOPED(buffer) note = {0};
    FOR_EACH (instruction, &report->listing.instructions) {
        struct named_operand named[NAME_LIMIT];
        size_t count = names ? register_names_find(names, instruction, named, NAME_LIMIT) : 0;
        buffer_truncate(&note, 0);
        for (size_t i = 0; i < count; i++)
            buffer_printf(&note, "%.*s=%s%s ", (int)named[i].length, named[i].operand,
                          named[i].name, named[i].is_inferred ? "?" : "");
        buffer_puts(&note, instruction->message ? instruction->message : "");
        report->arena.failed |=
            json_array_append_new(
                rows,
                json_pack("[I o I I I b o o]", (json_int_t)instruction->offset,
                          json_text(instruction->text), file_index(instruction->file),
                          (json_int_t)instruction->line,
                          function_index(viewer, instruction->function), instruction->is_spill,
                          json_text(instruction->label), json_text(buffer_text(&note)))) != 0;
    }
    return rows;
}

static json_t *json_variable(struct describer *describer, const struct model_variable *variable)
{
    json_t *ranges = json_array();
    describe_live_ranges(describer, variable);
    FOR_EACH (live, &describer->live_ranges)
        json_array_append_new(ranges, json_pack("[o I I o b]", json_text(live->part.name),
                                                (json_int_t)live->range.begin,
                                                (json_int_t)live->range.end, json_text(live->place),
                                                live->evidence == EVIDENCE_INFERRED));
    return json_pack("{so so so so}", "name", json_text(variable->name), "type",
                     json_text(describe_type(describer, variable->type)), "reason",
                     json_text(variable->reason), "ranges", ranges);
}

static void add_variables(struct viewer *viewer, const struct model_scope *scope, json_t *variables)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        if (variable->role != MODEL_ROLE_GLOBAL && !variable_is_internal(variable))
            json_array_append_new(variables, json_variable(&viewer->describer, variable));
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (child->kind == MODEL_SCOPE_BLOCK)
            add_variables(viewer, child, variables);
}

static json_t *json_function(struct viewer *viewer, const struct scope_node *node)
{
    const struct model_scope *scope = node->scope;
    bool is_library = scope_is_library(viewer->report->model, scope);
    json_t *variables = json_array();
    if (!is_library)
        add_variables(viewer, scope, variables);
    /* clang-format off */
    return json_pack("{so sI sI sb sb sb sI sI so so}",
        "name", json_text(scope->name),
        "depth", (json_int_t)node->depth,
        "parent", function_index(viewer, node->parent),
        "inlined", scope->kind == MODEL_SCOPE_INLINED,
        "inferred", scope->evidence == EVIDENCE_INFERRED,
        "library", is_library,
        "callFile", file_index(node->call_file),
        "callLine", (json_int_t)node->call_line,
        "ranges", json_ranges(scope->ranges, scope->range_count),
        "variables", variables);
    /* clang-format on */
}

static json_t *json_functions(struct viewer *viewer)
{
    struct report *report = viewer->report;
    scope_tree_build(report->model, &report->listing, &report->arena, &viewer->tree);
    FOR_EACH (node, &viewer->tree)
        ARRAY_APPEND(&report->arena, &viewer->numbered, {node->scope, node - viewer->tree.items});
    ARRAY_SORT(&viewer->numbered, compare_numbered);
    json_t *functions = json_array();
    FOR_EACH (node, &viewer->tree)
        json_array_append_new(functions, json_function(viewer, node));
    return functions;
}

static json_t *json_figures(const struct summary *summary)
{
    json_t *pairs = json_array();
    struct figures figures = figures_of_summary(summary);
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (figures.values[i] >= 0)
            json_array_append_new(
                pairs, json_pack("[sI]", figure_kinds[i].label, (json_int_t)figures.values[i]));
    return pairs;
}

json_t *view_kernel(struct report *report)
{
    struct summary summary;
    struct diagnosis diagnosis;
    if (!report_diagnose(report, &summary, &diagnosis))
        return NULL;
    struct viewer viewer = {report, .describer = {report->model, &report->arena}};
    json_t *findings = json_array(), *functions = json_functions(&viewer);
    FOR_EACH (finding, &diagnosis.findings)
        json_array_append_new(findings, report_json_finding(finding));
    /* clang-format off */
    json_t *kernel = json_pack("{so so so so sb so so so so so}",
        "name", json_text(report->name),
        "device", json_text(summary.device.name),
        "simd", json_figure(summary.simd_width),
        "options", json_text(summary.options),
        "knowsSpills", report->variant->files[DUMP_ASM].path != NULL,
        "figures", json_figures(&summary),
        "files", json_files(report),
        "functions", functions,
        "instructions", json_instructions(&viewer),
        "findings", findings);
    /* clang-format on */
    buffer_deinit(&viewer.describer.text);
    report->arena.failed |= !kernel;
    return kernel;
}
