/* igcdbg doctor: what debug information is missing, why, and what brings it back. */
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "inspect/diagnosis.h"

static const char help[] =
    "Usage: igcdbg doctor [OPTIONS] [PATH]\n"
    "Say what debug information is missing, at which stage it was lost (Numba, SPIR-V, IGC, or in\n"
    "the files afterwards), and which setting brings it back.\n"
    "\n" INSPECT_HELP "\n" INSPECT_PATH_HELP "\n"
    "Examples:\n"
    "  IGC_ShaderDumpEnable=1 python sum.py && igcdbg doctor\n"
    "  igcdbg doctor --source ~/project dumps\n";

enum {
    LABEL_WIDTH = 12,
    LINE_WIDTH = 100
};

/* The cures that have been printed, which later kernels refer to by number. */
struct cures {
    ARRAY(const char *) texts;
    struct arena arena;
};

static void print_field(struct arena *arena, const char *label, enum style style, const char *text)
{
    terminal_printf(STYLE_HEADING, "  %-*s", LABEL_WIDTH - 2, label);
    size_t column = LABEL_WIDTH;
    char *rest = arena_strdup(arena, text);
    for (const char *word; (word = strsep(&rest, " "));) {
        size_t width = terminal_width(word);
        if (column > LABEL_WIDTH && column + 1 + width > LINE_WIDTH) {
            putchar('\n');
            terminal_pad(column = LABEL_WIDTH);
        } else if (column > LABEL_WIDTH) {
            putchar(' ');
            column++;
        }
        terminal_print(style, word);
        column += width;
    }
    putchar('\n');
}

static void print_finding(struct arena *arena, const struct finding *finding)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0, count = finding->variables.count; i < count; i++) {
        const struct named_variable *next = &finding->variables.items[i];
        if (i + 1 < count && strcmp(next->function, next[1].function) == 0)
            buffer_printf(&names, "%s, ", next->name);
        else
            buffer_printf(&names, "%s in %s%s", next->name, next->function,
                          i + 1 < count ? "; " : "");
    }
    putchar('\n');
    if (names.size)
        print_field(arena, "Variables", STYLE_NAME, buffer_text(&names));
    print_field(arena, "Problem", STYLE_PLAIN, finding->problem);
    print_field(arena, "Lost in", STYLE_WARNING, stage_name(finding->stage));
}

static void print_cure(struct report *report, const char *cure, size_t finding_count)
{
    struct cures *cures = report->context;
    size_t index = 0;
    while (index < cures->texts.count && strcmp(cures->texts.items[index], cure) != 0)
        index++;
    const char *text = cure;
    if (index < cures->texts.count) {
        text = arena_printf(&report->arena, "See [%zu] above.", index + 1);
    } else if (report->inspection.tree->kernels.count > 1 && !finding_lacks_cure(cure)) {
        const char *kept = arena_strdup(&cures->arena, cure);
        if (kept && ARRAY_APPEND(&cures->arena, &cures->texts, kept))
            text = arena_printf(&report->arena, "%s [%zu]", cure, index + 1);
    }
    if (text && finding_count > 1) {
        putchar('\n');
        text = arena_printf(&report->arena, "For these %zu problems: %s", finding_count, text);
    }
    print_field(&report->arena, "Cure", STYLE_SOURCE, text ? text : cure);
}

/* Each cure comes once, after all the findings that it answers. */
static void print_findings(struct report *report, const struct diagnosis *diagnosis)
{
    FOR_EACH (first, &diagnosis->findings) {
        const struct finding *earlier = diagnosis->findings.items;
        while (strcmp(earlier->cure, first->cure) != 0)
            earlier++;
        if (earlier < first)
            continue;
        size_t count = 0;
        FOR_EACH (finding, &diagnosis->findings) {
            if (strcmp(finding->cure, first->cure) == 0) {
                print_finding(&report->arena, finding);
                count++;
            }
        }
        print_cure(report, first->cure, count);
    }
}

static void show_diagnosis(struct report *report, const struct diagnosis *diagnosis)
{
    const struct inspection *inspection = &report->inspection;
    if (inspection->is_json) {
        FOR_EACH (finding, &diagnosis->findings)
            report_add_row(report, report_json_finding(finding));
        return;
    }
    report_print_heading(report);
    if (diagnosis->variable_count)
        printf("  Variables with a place: %zu of %zu.\n", diagnosis->located_count,
               diagnosis->variable_count);
    if (diagnosis->findings.count == 0)
        puts(inspection->has_damage || inspection->has_left_out
                 ? "  The files that were read lack nothing, but some were not read."
                 : "  Nothing is missing.");
    print_findings(report, diagnosis);
}

static bool show(struct report *report)
{
    if (report->index == 0)
        inspect_note_changes(&report->inspection);
    struct summary summary;
    struct diagnosis diagnosis;
    if (!report_diagnose(report, &summary, &diagnosis))
        return false;
    show_diagnosis(report, &diagnosis);
    return true;
}

int command_doctor(int argc, char **argv)
{
    struct cures cures = {0};
    struct inspect_syntax syntax = {.help = help, .context = &cures, .wants_uncompiled = true};
    int status = report_run(&syntax, argc, argv, show);
    arena_deinit(&cures.arena);
    return status;
}
