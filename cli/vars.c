/* igcdbg vars: variables, and where they live. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/table.h"
#include "inspect/library-scopes.h"
#include "inspect/live-ranges.h"

static const char help[] =
    "Usage: igcdbg vars [OPTIONS] [PATH]\n"
    "Show each function's variables, and where they live over the code and the source lines.\n"
    "\n" HIDE_LIBRARY_HELP INSPECT_HELP "\n" INSPECT_PATH_HELP "\n"
    "In r41.2 the second number counts elements, as in the machine code. A range of offsets ends\n"
    "before its second number. 'igcdbg doctor' says how to get back what has no place.\n\n"
    "Examples:\n"
    "  igcdbg vars dumps\n"
    "  igcdbg vars --hide-library dumps.zip\n"
    "  igcdbg vars --json --kernel top kernel.bin\n";

struct printer {
    struct report *report;
    const struct model_scope *function;
    struct row_line *rows; /* may be null */
    struct table table;
    struct describer describer;
    size_t count; /* of the variables shown */
    bool hides_library, ok;
};

static void add_live_range(struct printer *printer, const struct live_range *live)
{
    struct table *table = &printer->table;
    struct line_span lines =
        scope_lines_in(printer->report->model, printer->function, live->range, printer->rows);
    table_addf(table, STYLE_PLAIN, "0x%x-0x%x", live->range.begin, live->range.end);
    if (lines.first == 0)
        table_add(table, STYLE_PLAIN, "-");
    else
        table_addf(table, STYLE_PLAIN, lines.last > lines.first ? "%u-%u" : "%u", lines.first,
                   lines.last);
    table_add(table, live->evidence == EVIDENCE_INFERRED ? STYLE_WARNING : STYLE_PLAIN,
              evidence_name(live->evidence));
    table_add(table, STYLE_PLAIN, live->place);
    table_end_row(table);
}

static void add_rows(struct printer *printer, const struct model_variable *variable)
{
    struct table *table = &printer->table;
    if (table->cells.count == 0)
        table_heading(table, "NAME,TYPE,OFFSETS,LINES,EVIDENCE,PLACE");
    table_add(table, STYLE_NAME, variable->name);
    table_add(table, STYLE_PLAIN, describe_type(&printer->describer, variable->type));
    describe_live_ranges(&printer->describer, variable);
    for (size_t i = 0; i < printer->describer.live_ranges.count; i++) {
        const struct live_range *live = &printer->describer.live_ranges.items[i];
        const struct part *part = &live->part;
        if (*part->name && !(i && is_same_part(live - 1, live))) {
            if (i == 0)
                table_end_row(table);
            table_addf(table, STYLE_NAME, "  %s", part->name + (*part->name == ' '));
            table_add(table, STYLE_PLAIN,
                      part->reader.type ? describe_type(&printer->describer, part->reader.type)
                                        : "");
        } else if (i) {
            table_add(table, STYLE_PLAIN, "");
            table_add(table, STYLE_PLAIN, "");
        }
        add_live_range(printer, live);
    }
    if (printer->describer.live_ranges.count == 0) {
        for (size_t j = 0; j < 3; j++)
            table_add(table, STYLE_PLAIN, "-");
        table_addf(table, STYLE_WARNING, "none: %s",
                   variable->reason ? variable->reason : "no part of it is anywhere");
        table_end_row(table);
    }
}

static json_t *json_location(struct printer *printer, const struct model_variable *variable,
                             const struct model_location *location)
{
    SCOPED(buffer) place = {0}, description = {0};
    json_t *pieces = location->piece_count > 1 ? json_array() : NULL;
    struct part part;
    for (size_t i = 0; i < location->piece_count; i++) {
        describe_next_part(&printer->describer, variable, location, i, &part);
        const char *name = part.name + (*part.name == ' '),
                   *own = describe_place(&printer->describer, &part, false);
        buffer_printf(&place, "%s%s%s%s", i ? "; " : "", name, *name ? ": " : "", own);
        buffer_printf(&description, "%s%s%s%s", i ? "; " : "", name, *name ? ": " : "",
                      describe_place(&printer->describer, &part, true));
        if (pieces)
            json_array_append_new(pieces,
                                  json_pack("{so sI sI so}", "part", json_text(name), "offset",
                                            (json_int_t)part.offset, "size",
                                            (json_int_t)part.reader.size, "place", json_text(own)));
    }
    struct line_span lines =
        scope_lines_in(printer->report->model, printer->function, location->range, printer->rows);
    /* clang-format off */
    json_t *object = json_pack("{sI sI so ss so so so so*}",
        "begin", (json_int_t)location->range.begin,
        "end", (json_int_t)location->range.end,
        "place", json_text(buffer_text(&place)),
        "evidence", evidence_name(location->evidence),
        "description", json_text(buffer_text(&description)),
        "first_line", json_line_number(lines.first),
        "last_line", json_number_if(lines.first, lines.last),
        "pieces", pieces);
    /* clang-format on */
    printer->report->arena.failed |= place.failed || description.failed;
    return object;
}

static json_t *json_variable(struct printer *printer, const struct model_variable *variable)
{
    const struct model_scope *function = printer->function;
    json_t *locations = json_array();
    for (size_t i = 0; i < variable->location_count; i++)
        json_array_append_new(locations, json_location(printer, variable, &variable->locations[i]));
    /* clang-format off */
    return json_pack("{so so so so so* sb so so so}",
        "function", json_text(function->name),
        "name", json_text(variable->name),
        "type", json_text(describe_type(&printer->describer, variable->type)),
        "locations", locations,
        "reason", variable->location_count ? NULL : json_text(variable->reason),
        "parameter", variable->is_parameter,
        "file", json_file(variable->file),
        "line", json_line_number(variable->line),
        "call_line", json_line_number(report_call_of(printer->report, function)->call_line));
    /* clang-format on */
}

static void show_variables(struct printer *printer, const struct model_scope *scope)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next) {
        if (variable->role == MODEL_ROLE_GLOBAL ||
            (printer->hides_library && variable_is_internal(variable)))
            continue;
        printer->count++;
        if (printer->report->inspection.is_json)
            report_add_row(printer->report, json_variable(printer, variable));
        else
            add_rows(printer, variable);
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        if (child->kind == MODEL_SCOPE_BLOCK)
            show_variables(printer, child);
}

static void show_functions(struct printer *printer, const struct model_scope *scope)
{
    if (scope->kind != MODEL_SCOPE_BLOCK &&
        !(printer->hides_library && scope_is_library(printer->report->model, scope))) {
        printer->function = scope;
        show_variables(printer, scope);
    }
    if (printer->table.cells.count) {
        fputs("  ", stdout);
        report_print_function(printer->report, scope);
        printer->ok &= table_flush(&printer->table);
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        show_functions(printer, child);
}

static bool show(struct report *report)
{
    struct printer printer = {
        .report = report,
        .describer = {report->model, &report->arena},
        .rows = arena_alloc(&report->arena, report->model->line_count + 1, sizeof(struct row_line)),
        .table.indent = 4,
        .hides_library = report->inspection.has_flag[HIDE_LIBRARY],
        .ok = true};
    if (!report->inspection.is_json)
        report_print_heading(report);
    for (size_t i = 0; i < report->model->function_count; i++)
        show_functions(&printer, report->model->functions[i]);
    if (printer.count == 0 && !report->inspection.is_json)
        puts("  No variables; 'igcdbg doctor' says why.");
    buffer_deinit(&printer.describer.text);
    return printer.ok;
}

int command_vars(int argc, char **argv)
{
    static const struct option options[] = {INSPECT_OPTIONS, HIDE_LIBRARY_OPTION, {0}};
    struct inspect_syntax syntax = {help, options, .short_options = INSPECT_SHORT_OPTIONS "L",
                                    .skims = true};
    return report_run(&syntax, argc, argv, show);
}
