/* igcdbg diff: two builds, kernel by kernel. */
#include "cli/diff.h"

#include <string.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "igc-dump/shared-code.h"
#include "igc-dump/symbol-name.h"

static const char help[] =
    "Usage: igcdbg diff [OPTIONS] A B\n"
    "Compare two builds: each kernel's figures, then the source lines that got different code.\n\n"
    "  -v, --verbose      show every kernel and line, with the instructions\n" INSPECT_HELP "\n"
    "A and B are each a folder with dumps at any depth, one file of a dump, a zebin or a binary\n"
    "from ocloc. Kernels are matched by their names in the source.\n" INSPECT_VENDORS_HELP "\n"
    "'-2 +3' means that a line lost 2 instructions and gained 3. Renamed registers, moved offsets\n"
    "and reordering are counted apart. Exit status: 0 the same, 1 different, 2 trouble.\n\n"
    "Examples:\n"
    "  igcdbg diff dumps-old dumps-new\n"
    "  igcdbg diff --verbose --kernel sum old.bin new.bin\n"
    "  igcdbg diff build1/librocrand.so build2/librocrand.so\n";

struct diff {
    struct inspection *inspections; /* two */
    struct build builds[2];
    struct diff_report report;
    struct json_rows rows;
    bool is_json, has_difference, has_failed;
    struct arena arena; /* for the report */
};

static void add_variant(struct inspection *inspection, struct dump_variant *variant,
                        struct build *build)
{
    SCOPED(buffer) code = {0};
    struct error error;
    while (!dump_read_code(variant, &code, &error) &&
           inspect_drop_damaged(inspection, variant, &error))
        buffer_truncate(&code, 0);
    struct summary *summary = ARENA_NEW(&build->arena, struct summary);
    if (summary && inspect_read_summary(inspection, variant, &build->arena, summary))
        build_add_variant(build, variant, summary, inspect_path_below(inspection, variant->folder),
                          &code);
}

/* A kernel that was asked for need be in only one of the builds. */
static void read_build(struct diff *diff, int side, const char *kernel)
{
    struct inspection *inspection = &diff->inspections[side];
    size_t count = inspection->tree->kernels.count;
    for (size_t i = 0; i < count; i++) {
        terminal_progress("kernels read", i, count);
        struct dump_variant *variant = inspection->tree->kernels.items[i];
        bool is_extra = inspection->search.wants_shared && shared_code_is(variant);
        if (!variant->offloaded && !is_extra && symbol_is_named(variant->name, kernel))
            add_variant(inspection, variant, &diff->builds[side]);
    }
    FOR_EACH (file, &inspection->offloads.files)
        build_add_offload(&diff->builds[side], *file,
                          inspect_path_below(inspection, (*file)->folder), kernel);
}

static bool has_intel_code(const struct inspection *inspection)
{
    FOR_EACH (variant, &inspection->tree->kernels)
        if (!(*variant)->offloaded)
            return true;
    return false;
}

/* Whether each path is one file of NVIDIA's or AMD's, and the two differ. */
static bool has_other_bytes(const struct inspection sides[2])
{
    struct file_span files[2];
    for (int i = 0; i < 2; i++) {
        const struct offload_scan *scan = &sides[i].offloads;
        if (scan->files.count != 1 || has_intel_code(&sides[i]))
            return false;
        files[i] = scan->files.items[0]->file;
    }
    return files[0].size != files[1].size ||
           memcmp(files[0].bytes, files[1].bytes, files[0].size) != 0;
}

static bool read_builds(struct diff *diff, const char *kernel)
{
    const char *const *paths = diff->report.paths;
    read_build(diff, 0, kernel);
    read_build(diff, 1, kernel);
    terminal_clear_progress();
    for (int side = 0; side < 2; side++)
        if (!has_intel_code(&diff->inspections[side]) &&
            !diff->inspections[!side].offloads.files.count)
            return !command_complain(
                "%s has only NVIDIA's or AMD's code, and %s only Intel's; they "
                "cannot be compared",
                paths[side], paths[!side]);
    if (kernel && diff->builds[0].items.count == 0 && diff->builds[1].items.count == 0)
        return !command_complain("neither %s nor %s has a kernel '%s'", paths[0], paths[1], kernel);
    diff->report.has_other_bytes = has_other_bytes(diff->inspections);
    build_pair(diff->builds);
    return (!diff->builds[0].arena.failed && !diff->builds[1].arena.failed) ||
           !command_complain("out of memory");
}

/* IGC's `.asm` and libiga print the same instruction differently, so if one build has no `.asm`,
 * both are disassembled. */
static bool read_listing(struct diff *diff, const struct change *change, int side,
                         const struct model *model, struct arena *arena,
                         struct kernel_listing *listing)
{
    struct dump_variant *variant = change->items[side]->variant, unlisted = *variant;
    unlisted.files[DUMP_ASM] = (struct dump_file){0};
    bool must_decode = !change->items[!side]->variant->files[DUMP_ASM].path &&
                       change->items[side]->traits[TRAIT_CODE];
    return inspect_read_listing(&diff->inspections[side], must_decode ? &unlisted : variant, model,
                                arena, listing);
}

static void add_models(struct diff *diff, struct change *change)
{
    SCOPED(arena) scratch = {0};
    struct model *models[2];
    struct kernel_listing listings[2];
    struct flow flows[2];
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        models[side] = inspect_load_model(&diff->inspections[side], change->items[side]->variant);
        ok &= models[side] &&
              read_listing(diff, change, side, models[side], &scratch, &listings[side]);
        flows[side] = (struct flow){.model = models[side], .listing = &listings[side]};
    }
    if (ok)
        change_add_models(change, flows, diff->report.is_verbose, &diff->arena);
    model_destroy(models[0]);
    model_destroy(models[1]);
}

/* Without lines, only --verbose has anything to show for the time that it takes. */
static bool wants_disassembly(const struct diff *diff, const struct change *change)
{
    const struct offload_part *a = &change->items[0]->offloaded, *b = &change->items[1]->offloaded;
    return change->code.differences & DIFFERS_IN_CODE && a->part && a->part->kind != PART_DATA &&
           (diff->report.is_verbose || (a->entry->object.has_lines && b->entry->object.has_lines));
}

/* The figures and the bytes decide the exit status, so a disassembler that fails is only noted. */
static void add_disassembly(struct diff *diff, struct change *change)
{
    SCOPED(arena) scratch = {0};
    struct model *models[2] = {NULL, NULL};
    struct kernel_listing listings[2];
    struct flow flows[2];
    struct error error;
    bool ok = true;
    for (int side = 0; ok && side < 2; side++) {
        struct inspection *inspection = &diff->inspections[side];
        struct dump_variant variant =
            offload_variant(&change->items[side]->offloaded, inspection->search.source_folder);
        models[side] = offload_kernel_model(&variant, &inspection->disassembly,
                                            inspection->offloads.kernel, &error);
        ok = models[side] &&
             offload_kernel_listing(&variant, models[side], &scratch, &listings[side], &error);
        flows[side] = (struct flow){.model = models[side], .listing = &listings[side]};
    }
    if (ok)
        change_add_disassembly(change, flows, diff->report.is_verbose, &diff->arena);
    else
        change->note = arena_printf(&diff->arena, "its lines were not compared: %s", error.message);
    model_destroy(models[0]);
    model_destroy(models[1]);
}

static void compare(struct diff *diff, const struct build_item *a, const struct build_item *b)
{
    struct diff_report *report = &diff->report;
    bool is_json = diff->is_json;
    struct change change = change_begin(a, b, &diff->arena);
    if (a && b && a->variant)
        add_models(diff, &change);
    else if (a && b && wants_disassembly(diff, &change))
        add_disassembly(diff, &change);
    bool differs = change_rank(&change) != RANK_SAME;
    bool is_kernel = change_item(&change)->kind == ITEM_KERNEL;
    diff->has_difference |= differs;
    report->kernel_count += is_kernel;
    report->uncompared_count += !differs && !change.is_code_compared;
    if (is_json && (differs || is_kernel))
        json_rows_add(&diff->rows, diff_json(&change, report->is_verbose));
    else if (differs)
        ARRAY_APPEND(&diff->arena, &report->changes, change);
    diff->has_failed |= diff->arena.failed;
    if (is_json)
        arena_deinit(&diff->arena);
}

static int compare_builds(struct diff *diff)
{
    const struct build *a = &diff->builds[0], *b = &diff->builds[1];
    for (size_t i = 0; i < a->items.count && !diff->has_failed; i++) {
        terminal_progress("kernels compared", i, a->items.count);
        compare(diff, &a->items.items[i], a->items.items[i].partner);
    }
    for (size_t i = 0; i < b->items.count && !diff->has_failed; i++)
        if (!b->items.items[i].partner)
            compare(diff, NULL, &b->items.items[i]);
    terminal_clear_progress();
    if (diff->has_failed)
        return command_complain("out of memory");
    if (!(diff->is_json ? json_rows_end(&diff->rows) : diff_print(&diff->report)))
        return EXIT_TROUBLE;
    return diff->has_difference ? EXIT_FINDING : EXIT_FINE;
}

static int run_diff(struct diff *diff, const char *kernel)
{
    for (int side = 0; side < 2; side++) {
        const struct dump_search *search = &diff->inspections[side].search;
        diff->report.paths[side] = search->title ? search->title : search->path;
    }
    int status = read_builds(diff, kernel) ? compare_builds(diff) : EXIT_TROUBLE;
    arena_deinit(&diff->arena);
    for (int side = 0; side < 2; side++)
        build_deinit(&diff->builds[side]);
    return status;
}

bool diff_into(json_t *rows, struct inspection sides[2])
{
    struct diff diff = {sides, .is_json = true, .report.is_verbose = true, .rows.kept = rows};
    return run_diff(&diff, NULL) != EXIT_TROUBLE;
}

static bool scan(struct inspection *inspection)
{
    if (!inspect_scan(inspection))
        return false;
    inspect_note_changes(inspection);
    return true;
}

int command_diff(int argc, char **argv)
{
    static const struct option options[] = {
        INSPECT_OPTIONS, {"verbose", no_argument, NULL, 'v'}, {0}};
    struct inspection sides[2] = {0};
    struct inspect_syntax syntax = {help, options, INSPECT_SHORT_OPTIONS "v",
                                    .vendors = VENDORS_LISTED, .operand_limit = 1};
    inspect_parse(sides, &syntax, argc, argv);
    if (optind == argc)
        return command_refuse(argv[0], "give two builds to compare");
    const char *kernel = sides[0].search.kernel;
    sides[0].search.kernel = NULL;
    sides[0].offloads.compiles = true;
    sides[1] = sides[0];
    sides[1].search.path = argv[optind];
    struct diff diff = {sides, .is_json = sides[0].is_json,
                        .report.is_verbose = sides[0].has_flag['v']};
    int status = scan(&sides[0]) && scan(&sides[1]) ? run_diff(&diff, kernel) : EXIT_TROUBLE;
    sides[0].has_damage |= sides[1].has_damage;
    inspect_forget(&sides[1]);
    return inspect_finish(&sides[0], status);
}
