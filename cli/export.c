/* igcdbg export: each kernel's source and assembly, as a line of JSON. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/inspect.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "igc-dump/symbol-name.h"
#include "inspect/program-source.h"

static const char help[] =
    "Usage: igcdbg export [OPTIONS] [PATH...]\n"
    "Print JSON Lines: a row for each kernel, with its source, device, options and assembly.\n\n"
    "  -k, --kernel NAME  only the kernel of that name, in the source or in the binary\n"
    "  -s, --source DIR   look for source files there first\n"
    "  -h, --help         show this help\n"
    "\n" INSPECT_PATH_HELP INSPECT_VENDORS_HELP "\n"
    "Each instruction has its line and its innermost function. Builds of one source for several\n"
    "devices or levels have the same 'key'.\n\n"
    "Examples:\n"
    "  igcdbg export dumps-pvc dumps-dg2 > kernels.jsonl\n"
    "  igcdbg export ~/.triton/cache > three-vendors.jsonl\n"
    "  igcdbg export dumps | jq -r '[.key, .device, (.instructions | length)] | @tsv'\n";

static json_t *json_kernel(const struct dump_variant *variant, const struct summary *summary,
                           const struct model *model, const struct kernel_listing *listing,
                           struct arena *arena)
{
    static const char *const vendors[] = {
        [SYNTAX_INTEL] = "intel", [SYNTAX_NVIDIA] = "nvidia", [SYNTAX_AMD] = "amd"};
    struct program_source source = program_source_read(variant, summary, model, listing, arena);
    json_t *instructions = json_array();
    FOR_EACH (instruction, &listing->instructions)
        arena->failed |= json_array_append_new(instructions, json_instruction(instruction)) != 0;
    /* clang-format off */
    return json_pack("{so ss so so so ss so so so so so so so so sb so so}",
        "key", json_text(source.key),
        "key_basis", source.key_basis,
        "name", json_text(summary->name),
        "signature", json_text(summary->signature),
        "symbol", json_text(variant->name),
        "vendor", vendors[listing->syntax],
        "device", json_text(summary->device.name),
        "simd", json_figure(summary->simd_width),
        "options", json_text(summary->options),
        "unoptimized", variant->offloaded ? json_null() : json_boolean(summary->is_unoptimised),
        "language", json_text(source.language),
        "dump", json_text(dump_path(variant)),
        "file", json_text(source.path),
        "source", json_text(source.text),
        "source_is_newer", source.is_newer,
        "undecoded", json_text(listing->undecoded_because),
        "instructions", instructions);
    /* clang-format on */
}

/* Only one kernel is in memory at a time, and a reader gets each row as soon as it is made. */
static void export_kernel(struct inspection *inspection, struct dump_variant *variant)
{
    SCOPED(arena) arena = {0};
    struct summary summary;
    struct model *model = inspect_read_summary(inspection, variant, &arena, &summary)
                              ? inspect_load_model(inspection, variant)
                              : NULL;
    struct kernel_listing listing;
    bool is_read = model && inspect_read_listing(inspection, variant, model, &arena, &listing);
    json_t *row = is_read ? json_kernel(variant, &summary, model, &listing, &arena) : NULL;
    char *text = row && !arena.failed ? json_dumps(row, JSON_ENSURE_ASCII | JSON_COMPACT) : NULL;
    terminal_make_room();
    if (text) {
        puts(text);
        fflush(stdout);
    } else if (is_read) {
        inspection->has_damage = command_complain("out of memory");
    }
    free(text);
    json_decref(row);
    model_destroy(model);
}

static void export_path(struct inspection *inspection, const char *kernel, size_t *count)
{
    bool is_found = inspect_scan(inspection);
    inspection->has_damage |= !is_found;
    for (size_t i = 0; is_found && i < inspection->tree->kernels.count && !ferror(stdout); i++) {
        terminal_progress("kernels written", *count, 0);
        struct dump_variant *variant = inspection->tree->kernels.items[i];
        if (!symbol_is_named(variant->name, kernel))
            continue;
        export_kernel(inspection, variant);
        ++*count;
    }
    inspect_forget(inspection);
}

int command_export(int argc, char **argv)
{
    struct inspection inspection = {0};
    struct inspect_syntax syntax = {
        .help = help, .vendors = VENDORS_DISASSEMBLED, .operand_limit = INT_MAX};
    inspect_parse(&inspection, &syntax, argc, argv);
    /* A kernel that was asked for need be under only one of the paths. */
    const char *kernel = inspection.search.kernel;
    if (optind < argc)
        inspection.search.kernel = NULL;
    size_t count = 0;
    export_path(&inspection, kernel, &count);
    for (int i = optind; i < argc && !ferror(stdout); i++) {
        inspection.search.path = argv[i];
        export_path(&inspection, kernel, &count);
    }
    int status = EXIT_FINE;
    if (kernel && count == 0 && !inspection.has_damage)
        status = command_complain("none of the paths has a kernel '%s'", kernel);
    return inspect_finish(&inspection, status);
}
