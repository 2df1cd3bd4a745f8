/* The text of `igcdbg diff`. Unless it is verbose, the most telling changes come first and the
 * output stops at about ROW_BUDGET rows. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/diff.h"
#include "cli/terminal.h"
#include "igc-dump/symbol-name.h"

enum {
    ROW_BUDGET = 56,
    LINES_PER_KERNEL = 24,
    FEWEST_LINES = 3,
    PAGE_WIDTH = 100,
    HEADING_WIDTH = 300,
};

struct printer {
    const struct diff_report *report;
    size_t rows;
    size_t line_limit; /* for each kernel */
    bool has_left_out, has_failed;
    struct arena arena;
};

static void end_row(struct printer *printer)
{
    putchar('\n');
    printer->rows++;
}

static void print_cut(const struct printer *printer, enum style style, const char *text,
                      size_t room)
{
    if (printer->report->is_verbose || strlen(text) <= room) {
        terminal_print(style, text);
        return;
    }
    /* Not in the middle of a character. */
    for (room -= strlen("..."); room && (text[room] & 0xc0) == 0x80;)
        room--;
    terminal_printf(style, "%.*s...", (int)room, text);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void put_differences(struct buffer *text, unsigned differences)
{
    static const char *const phrases[] = {"renamed registers", "reordering", "moved offsets",
                                          "scoreboard waits"};
    for (size_t i = 0, count = 0; i < COUNT_OF(phrases); i++)
        if (differences & DIFFERS_IN_REGISTERS << i)
            buffer_printf(text, "%s%s", count++ ? ", " : "", phrases[i]);
}

static void print_heading(struct printer *printer, const struct change *change)
{
    static const char *const kinds[] = {[ITEM_KERNEL] = "Kernel",
                                        [ITEM_FUNCTION] = "Function",
                                        [ITEM_DATA] = "Data",
                                        [ITEM_UNREAD] = "Not read:"};
    const struct build_item *item = change_item(change);
    const char *name = item->variant && !item->has_namesake
                           ? item->summary->name
                           : symbol_signature(&printer->arena, item->symbol);
    terminal_printf(STYLE_HEADING, "%s ", kinds[item->kind]);
    print_cut(printer, STYLE_HEADING, name ? name : item->symbol, HEADING_WIDTH);
    if (item->has_namesake && *item->folder)
        terminal_printf(STYLE_FAINT, ", in %s", item->folder);
    end_row(printer);
}

static void put_findings(struct buffer *text, const struct change *change)
{
    const struct figures *a = &change->figures[0], *b = &change->figures[1];
    for (enum figure i = 0; i < FIGURE_COUNT; i++)
        if (figure_differs(a, b, i))
            buffer_printf(text, "%s%s %" PRId64 " -> %" PRId64, text->size ? ", " : "",
                          figure_kinds[i].label, a->values[i], b->values[i]);
    if (text->size)
        return;
    enum item_kind kind = change_item(change)->kind;
    unsigned differences = change->code.differences;
    if (differences & DIFFERS_IN_CODE) {
        buffer_puts(text, kind == ITEM_DATA || kind == ITEM_UNREAD ? "different bytes"
                                                                   : "different code");
    } else if (differences) {
        buffer_puts(text, "only ");
        put_differences(text, differences);
    } else {
        buffer_puts(text, change->is_code_compared ? "the same code" : "the same figures");
    }
    if (change->has_other_settings)
        buffer_puts(text, ", different settings in its descriptor");
}

static void print_figures(struct printer *printer, const struct change *change)
{
    const char *device = change_item(change)->device;
    fputs("  ", stdout);
    if (change->has_other_device)
        terminal_printf(STYLE_NAME, "%s -> ", change->items[0]->device);
    terminal_print(STYLE_NAME, device ? device : "?");
    SCOPED(buffer) text = {0};
    if (change->items[0] && change->items[1])
        put_findings(&text, change);
    else
        buffer_printf(&text, "only in %s", printer->report->paths[!change->items[0]]);
    terminal_printf(STYLE_PLAIN, ": %s", buffer_text(&text));
    end_row(printer);
}

static void print_words(struct printer *printer, const char *name, const char *verb,
                        const struct word_list *list)
{
    if (list->count == 0)
        return;
    int width = printf("  %s %s:", name, verb);
    for (size_t i = 0; i < list->count; i++) {
        width += (int)terminal_width(list->items[i]) + 1;
        if (i && width > PAGE_WIDTH - (int)strlen(" and 99 more") && !printer->report->is_verbose) {
            printf(" and %zu more", list->count - i);
            printer->has_left_out = true;
            break;
        }
        putchar(' ');
        print_cut(printer, STYLE_PLAIN, list->items[i], PAGE_WIDTH);
    }
    end_row(printer);
}

static void print_remark(struct printer *printer, const char *start, const char *rest)
{
    terminal_printf(STYLE_WARNING, "  %s", start);
    print_cut(printer, STYLE_WARNING, rest ? rest : "?", HEADING_WIDTH);
    end_row(printer);
}

static void print_instructions(struct printer *printer, const struct line_change *line)
{
    FOR_EACH (change, &line->instructions) {
        int side = change->texts[1] != NULL;
        bool is_real = change->differences & DIFFERS_IN_CODE;
        if (!is_real && line->differences & DIFFERS_IN_CODE)
            continue;
        int mark = change->texts[!side] ? '~' : side ? '+' : '-';
        terminal_printf(is_real ? STYLE_PLAIN : STYLE_FAINT, "    %c 0x%04x  %s", mark,
                        change->offsets[side], change->texts[side]);
        if (change->texts[!side] && strcmp(change->texts[0], change->texts[1]) != 0)
            terminal_printf(STYLE_FAINT, "  // was %s", change->texts[0]);
        else if (change->texts[!side])
            terminal_printf(STYLE_FAINT, "  // was at 0x%04x", change->offsets[0]);
        end_row(printer);
    }
}

static void print_line(struct printer *printer, const struct line_change *line)
{
    const struct source_line *before = &line->pair.sides[0], *after = &line->pair.sides[1];
    const struct source_line *source = after->file ? after : before;
    SCOPED(buffer) text = {0};
    if (source->file)
        buffer_printf(&text, "  %s:%u", source->file, source->number);
    else
        buffer_puts(&text, "  (no source line)");
    if (before->file && after->file && before->number != after->number)
        buffer_printf(&text, " (was %u)", before->number);
    if (line->pair.is_edited)
        buffer_puts(&text, !before->file ? " new" : !after->file ? " deleted" : " edited");
    buffer_puts(&text, "  ");
    if (line->differences & DIFFERS_IN_CODE)
        buffer_printf(&text, "-%u +%u", line->changed[0], line->changed[1]);
    else if (line->differences)
        put_differences(&text, line->differences);
    else
        buffer_puts(&text, line->counts[0] || line->counts[1] ? "same code" : "no code of its own");
    terminal_print(STYLE_PLAIN, buffer_text(&text));
    if (source->text && *source->text) {
        fputs("  ", stdout);
        print_cut(printer, STYLE_SOURCE, source->text,
                  text.size < PAGE_WIDTH / 2 ? PAGE_WIDTH - 2 - text.size : PAGE_WIDTH / 2);
    }
    end_row(printer);
    print_instructions(printer, line);
}

static uint64_t weight_of(const struct line_change *line)
{
    return (uint64_t)line->pair.is_edited << 40 | ((uint64_t)line->changed[0] + line->changed[1]);
}

/* Whether it is among the lines that were edited or changed the most. */
static bool is_chosen(const struct code_change *code, size_t index, size_t limit)
{
    uint64_t weight = weight_of(&code->lines.items[index]);
    size_t ahead = 0;
    for (size_t i = 0; i < code->lines.count && ahead < limit; i++)
        ahead += weight_of(&code->lines.items[i]) + (i < index) > weight;
    return ahead < limit;
}

static void print_lines(struct printer *printer, const struct code_change *code)
{
    size_t hidden = 0, others = 0;
    unsigned other_differences = 0;
    for (size_t i = 0; i < code->lines.count; i++) {
        const struct line_change *line = &code->lines.items[i];
        bool is_real = line_change_is_real(line);
        if (printer->report->is_verbose || (is_real && is_chosen(code, i, printer->line_limit))) {
            print_line(printer, line);
        } else if (is_real) {
            hidden++;
        } else {
            others++;
            other_differences |= line->differences;
        }
    }
    if (hidden) {
        printf("  and %zu more line%s with different code", hidden, plural(hidden));
        printer->has_left_out = true;
        end_row(printer);
    }
    bool has_real = others < code->lines.count;
    if (others && (has_real || code->differences & DIFFERS_IN_CODE)) {
        SCOPED(buffer) text = {0};
        put_differences(&text, other_differences);
        terminal_printf(STYLE_FAINT, "  %zu %sline%s with only %s", others,
                        has_real ? "other " : "", plural(others), buffer_text(&text));
        end_row(printer);
    } else if (others) {
        terminal_printf(STYLE_FAINT, "  no line got different code");
        end_row(printer);
    }
}

static void print_change(struct printer *printer, const struct change *change)
{
    print_figures(printer, change);
    if (change->has_other_signature)
        print_remark(printer, "it was ",
                     symbol_signature(&printer->arena, change->items[0]->symbol));
    for (size_t i = 0; i < CHANGE_LIST_COUNT; i++) {
        print_words(printer, change_list_names[i], "lost", &change->lists[i].lost);
        print_words(printer, change_list_names[i], "gained", &change->lists[i].gained);
    }
    if (change->has_other_data)
        print_remark(printer, "", "its program's constants, global variables or formats differ");
    if (change->note)
        print_remark(printer, "", change->note);
    print_lines(printer, &change->code);
}

/* What a bundle has for a target that the other lacks takes one row. */
static bool is_on_lone_target(const struct change *change)
{
    const struct build_item *item = change_item(change);
    return !item->partner && !item->variant && item->has_lone_device;
}

/* When one part of a code object grows, the rest move. */
static bool has_only_moved(const struct change *change)
{
    return !change_item(change)->variant && change_rank(change) == RANK_CHOICES;
}

static int compare_changes(const void *left, const void *right)
{
    const struct build_item *a = change_item(left), *b = change_item(right);
    int order = is_on_lone_target(right) - is_on_lone_target(left);
    if (!order && is_on_lone_target(left))
        return strverscmp(a->device, b->device);
    if (!order)
        order = COMPARE(change_rank(left), change_rank(right));
    if (!order)
        order = COMPARE(a->kind, b->kind);
    if (!order)
        order = COMPARE(!a->variant, !b->variant);
    if (!order)
        order = a->variant ? strverscmp(a->summary->signature, b->summary->signature)
                           : strcmp(a->symbol, b->symbol);
    if (!order)
        order = strverscmp(a->folder, b->folder);
    return order ? order : strverscmp(a->device ? a->device : "", b->device ? b->device : "");
}

/* Gives the index of the first change that it has not covered. */
static size_t print_lone_targets(struct printer *printer)
{
    const struct change *changes = printer->report->changes.items;
    size_t next = 0, count = printer->report->changes.count;
    while (next < count && is_on_lone_target(&changes[next])) {
        const struct change *first = &changes[next];
        const char *target = change_item(first)->device;
        size_t kernels = 0;
        for (; next < count && strcmp(change_item(&changes[next])->device, target) == 0; next++)
            kernels += change_item(&changes[next])->kind == ITEM_KERNEL;
        terminal_printf(STYLE_HEADING, "Target %s", target);
        terminal_printf(STYLE_PLAIN, ", with %zu kernel%s: only in %s", kernels, plural(kernels),
                        printer->report->paths[!first->items[0]]);
        end_row(printer);
    }
    return next;
}

static bool shares_heading(const struct change *previous, const struct change *change)
{
    const struct build_item *a = change_item(previous), *b = change_item(change);
    return !a->variant && !b->variant && a->kind == b->kind && strcmp(a->symbol, b->symbol) == 0 &&
           strcmp(a->folder, b->folder) == 0;
}

static void print_changes(struct printer *printer)
{
    const struct diff_report *report = printer->report;
    const struct change *previous = NULL;
    size_t hidden = 0, moved = 0;
    for (size_t i = print_lone_targets(printer); i < report->changes.count; i++) {
        const struct change *change = &report->changes.items[i];
        if (!report->is_verbose && (has_only_moved(change) || printer->rows >= ROW_BUDGET)) {
            *(has_only_moved(change) ? &moved : &hidden) += 1;
            continue;
        }
        if (!previous || !shares_heading(previous, change)) {
            if (previous && change_item(change)->variant)
                end_row(printer);
            print_heading(printer, change);
        }
        print_change(printer, previous = change);
        printer->has_failed |= printer->arena.failed;
        arena_deinit(&printer->arena);
    }
    if (hidden)
        printf("and %zu more that differ%s\n", hidden, hidden == 1 ? "s" : "");
    if (moved)
        printf("%zu kernel%s or function%s with only moved offsets\n", moved, plural(moved),
               plural(moved));
    printer->has_left_out |= hidden > 0;
}

static void print_verdict(const struct printer *printer)
{
    const struct diff_report *report = printer->report;
    size_t differing = 0, moved = 0, count = report->kernel_count;
    FOR_EACH (change, &report->changes)
        if (change_item(change)->kind == ITEM_KERNEL)
            *(has_only_moved(change) ? &moved : &differing) += 1;
    if (report->changes.count)
        printf("\n%zu of %zu kernel%s differ%s%s.", differing, count, plural(count),
               differing == 1 ? "s" : "", moved ? " in more than offsets" : "");
    else
        printf("No difference in %zu kernel%s.", count, plural(count));
    if (report->uncompared_count)
        printf(" The code of %zu was not compared: no file has it.", report->uncompared_count);
    if (report->has_other_bytes && report->changes.count == 0)
        fputs(" The files differ only outside the device's code and data.", stdout);
    if (printer->has_left_out)
        fputs(" --kernel NAME or --verbose shows more.", stdout);
    putchar('\n');
}

bool diff_print(struct diff_report *report)
{
    size_t count = report->changes.count;
    ARRAY_SORT(&report->changes, compare_changes);
    /* A kernel takes about as many rows again for its figures and lists. */
    size_t share = ROW_BUDGET / (2 * count + 1);
    struct printer printer = {.report = report, .line_limit = share};
    if (count == 1 || share < FEWEST_LINES)
        printer.line_limit = count == 1 ? LINES_PER_KERNEL : FEWEST_LINES;
    print_changes(&printer);
    print_verdict(&printer);
    return !printer.has_failed || !command_complain("out of memory");
}
