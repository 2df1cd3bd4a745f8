/* igcdbg disasm: machine code under its source lines and functions. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "inspect/register-names.h"

static const char help[] =
    "Usage: igcdbg disasm [OPTIONS] [PATH]\n"
    "Show machine code under its source lines and functions, with the variable in each register.\n"
    "\n" INSPECT_HELP "\n" INSPECT_PATH_HELP INSPECT_VENDORS_HELP "\n"
    "'r41.0=i' says that the operand holds i, or for the destination that it does afterwards.\n"
    "A question mark after the name means that this is inferred.\n\n"
    "Examples:\n"
    "  igcdbg disasm --kernel data_parallel_sum dumps\n"
    "  igcdbg disasm --source ~/project kernel.bin\n"
    "  igcdbg disasm --kernel matmul ~/.triton/cache\n";

enum {
    NAME_LIMIT = 16,
    NAMES_COLUMN = 64
};

static void print_line(const struct listed_instruction *instruction)
{
    if (instruction->file)
        terminal_printf(STYLE_SOURCE, "  %s:%u", instruction->file->name, instruction->line);
    else
        terminal_print(STYLE_FAINT, "  (no source line)");
    if (instruction->source && *instruction->source)
        terminal_printf(STYLE_SOURCE, "  %s", instruction->source);
    putchar('\n');
}

static void print_instruction(const struct listed_instruction *instruction,
                              const struct register_names *names)
{
    struct named_operand named[NAME_LIMIT];
    size_t count = register_names_find(names, instruction, named, NAME_LIMIT);
    if (instruction->label) {
        terminal_printf(STYLE_FAINT, "    %s:", instruction->label);
        putchar('\n');
    }
    printf("    0x%04x  ", instruction->offset);
    terminal_print(STYLE_PLAIN, instruction->text);
    if (count || instruction->message) {
        size_t width = terminal_width(instruction->text);
        terminal_pad(width < NAMES_COLUMN ? NAMES_COLUMN - width : 0);
        fputs("  //", stdout);
    }
    for (size_t i = 0; i < count; i++) {
        terminal_printf(STYLE_PLAIN, " %.*s=", (int)named[i].length, named[i].operand);
        terminal_printf(STYLE_NAME, "%s%s", named[i].name, named[i].is_inferred ? "?" : "");
    }
    if (instruction->message)
        terminal_printf(STYLE_FAINT, "%s %s", count ? ";" : "", instruction->message);
    putchar('\n');
}

static void print_note(const char *text)
{
    terminal_print(STYLE_WARNING, text ? text : "");
    putchar('\n');
}

static void print_listing(struct report *report, const struct kernel_listing *listing,
                          const struct register_names *names)
{
    struct arena *arena = &report->arena;
    report_print_heading(report);
    if (listing->instructions.count == 0)
        print_note("No file has its machine code: that takes the .asm, .dat, .elf or the binary.");
    if (listing->undecoded_because)
        print_note(arena_printf(arena, "It has no .asm, and its code is not decoded: %s.",
                                listing->undecoded_because));
    for (size_t i = 0; i < report->model->file_count; i++)
        if (listing->sources[i].changed_line)
            print_note(arena_printf(arena, "%s has changed since it was compiled, at line %u.",
                                    listing->sources[i].found_at,
                                    listing->sources[i].changed_line));
        else if (listing->sources[i].is_newer)
            print_note(arena_printf(arena, "%s is newer than the code, and may have changed.",
                                    listing->sources[i].found_at));
    for (size_t i = 0; i < listing->instructions.count; i++) {
        const struct listed_instruction *now = &listing->instructions.items[i];
        const struct listed_instruction *last = i ? now - 1 : NULL;
        bool is_new_function = !last || last->function != now->function;
        if (is_new_function)
            report_print_function(report, now->function);
        if (is_new_function ? now->file != NULL
                            : last->file != now->file || last->line != now->line)
            print_line(now);
        print_instruction(now, names);
    }
}

static json_t *json_with_variables(const struct kernel_listing *listing,
                                   const struct listed_instruction *instruction,
                                   const struct register_names *names)
{
    struct named_operand named[NAME_LIMIT];
    size_t count = register_names_find(names, instruction, named, NAME_LIMIT);
    json_t *variables = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            variables, json_pack("{ss% so sb sb}", "register", named[i].operand, named[i].length,
                                 "name", json_text(named[i].name), "written", named[i].is_written,
                                 "inferred", named[i].is_inferred));
    json_t *row = json_instruction(instruction);
    json_object_set_new(row, "variables", variables);
    json_object_set_new(row, "device", json_text(listing->device.name));
    return row;
}

static bool show(struct report *report)
{
    const struct kernel_listing *listing = report_load_listing(report);
    const struct register_names *names = register_names_create(report->model, &report->arena);
    if (!listing || !names)
        return false;
    if (!report->inspection.is_json)
        print_listing(report, listing, names);
    else
        FOR_EACH (instruction, &listing->instructions)
            report_add_row(report, json_with_variables(listing, instruction, names));
    return true;
}

int command_disasm(int argc, char **argv)
{
    struct inspect_syntax syntax = {.help = help, .vendors = VENDORS_DISASSEMBLED};
    return report_run(&syntax, argc, argv, show);
}
