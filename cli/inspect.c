#include "cli/inspect.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "dwarf/model-build.h"
#include "dwarf/read/kernel-unit.h"
#include "igc-dump/dump-changes.h"
#include "igc-dump/text-lines.h"
#include "inspect/archive.h"

#define MAX_CHANGES_SIZE 400

static bool take_option(struct inspection *inspection, const struct inspect_syntax *syntax,
                        int option)
{
    struct stat status;
    if (option == 's' && (stat(optarg, &status) != 0 || !S_ISDIR(status.st_mode)))
        return !command_complain("--source %s: no such folder", optarg);
    if (option == 's')
        inspection->search.source_folder = optarg;
    else if (option == 'k')
        inspection->search.kernel = optarg;
    else if (option == 'j')
        inspection->is_json = true;
    else if (syntax->take_option)
        return syntax->take_option(syntax->context, option, optarg);
    else
        inspection->has_flag[option] = true;
    return true;
}

void inspect_parse(struct inspection *inspection, const struct inspect_syntax *syntax, int argc,
                   char **argv)
{
    static const struct option common[] = {INSPECT_OPTIONS, {0}};
    const struct option *options = syntax->options ? syntax->options : common;
    const char *letters = syntax->short_options ? syntax->short_options : INSPECT_SHORT_OPTIONS;
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(syntax->help, stdout);
            exit(EXIT_FINE);
        }
        if (option == '?' || !take_option(inspection, syntax, option))
            exit(command_hint_help(argv[0]));
    }
    inspection->search.wants_uncompiled = syntax->wants_uncompiled;
    inspection->search.skims = syntax->skims;
    inspection->vendors = syntax->vendors;
    inspection->offloads.compiles = syntax->vendors == VENDORS_DISASSEMBLED;
    inspection->offloads.kernel = inspection->search.kernel;
    if (optind < argc)
        inspection->search.path = argv[optind++];
    if (argc - optind > syntax->operand_limit)
        exit(command_refuse(argv[0], "unexpected argument '%s'",
                            argv[optind + syntax->operand_limit]));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

/* A module's file may fail for each of its kernels, and a kernel's in several readers. */
static void report(struct inspection *inspection, const char *message, size_t path_length)
{
    inspection->has_damage = true;
    char *path = strndup(message, path_length);
    char **found = path ? tsearch(path, &inspection->reported, compare_texts) : NULL;
    bool is_new = !found || *found == path;
    if (!found || !is_new)
        free(path);
    if (!is_new)
        return;
    terminal_clear_progress();
    fflush(stdout);
    command_complain("%s", message);
}

static void on_problem(void *context, const char *message)
{
    const char *end = strstr(message, ": ");
    report(context, message, end ? (size_t)(end - message) : strlen(message));
}

static void on_left_out(void *context, const char *path, const char *reason)
{
    struct inspection *inspection = context;
    inspection->has_left_out = true;
    terminal_clear_progress();
    command_complain("%s: left out: %s", path, reason);
}

static void on_progress(void *context, size_t kernels_found)
{
    (void)context;
    terminal_progress("kernels found", kernels_found, 0);
}

static bool complain_of_vendors(const char *path, const char *what)
{
    return command_complain("%s: only 'list', 'disasm', 'diff' and 'export' read %s", path, what);
}

static bool refuse_bundle(const char *path)
{
    struct offload *offload = path ? offload_open(path) : NULL;
    if (!offload)
        return false;
    offload_close(offload);
    return complain_of_vendors(path, "NVIDIA's and AMD's code");
}

static bool pass_over_other(void *context, struct dump_tree *tree, const char *path, bool is_named)
{
    struct inspection *inspection = context;
    (void)tree;
    inspection->has_refused |= !is_named && offload_is_named_so(path);
    return false;
}

static bool read_other(void *context, struct dump_tree *tree, const char *path, bool is_named)
{
    struct inspection *inspection = context;
    return offload_scan_file(&inspection->offloads, &inspection->search, tree, path, is_named);
}

/* After a scan that has found something. False after a complaint. */
static bool check_others(struct inspection *inspection)
{
    const struct dump_tree *tree = inspection->tree;
    size_t compiled = inspection->offloads.compiled_count;
    if (compiled && isatty(STDERR_FILENO))
        command_complain("%s: ocloc has compiled %zu of Triton's kernels from SPIR-V; a GPU's "
                         "driver may make other code",
                         tree->path, compiled);
    if (tree->kernels.count || !tree->has_other_code ||
        (inspection->vendors == VENDORS_LISTED && !inspection->search.kernel))
        return true;
    return !command_complain("%s has no kernel in machine code; 'igcdbg list' shows what it has",
                             tree->path);
}

bool inspect_scan(struct inspection *inspection)
{
    terminal_prepare_output();
    if (inspection->vendors == VENDORS_REFUSED && refuse_bundle(inspection->search.path))
        return false;
    inspection->search.read_other =
        inspection->vendors == VENDORS_REFUSED ? pass_over_other : read_other;
    inspection->search.on_problem = on_problem;
    inspection->search.on_left_out = on_left_out;
    inspection->search.on_progress = on_progress;
    inspection->search.context = inspection;
    inspection->search.name_elf = kernel_unit_name;
    struct error error;
    if (archive_unpack(&inspection->search, &error))
        inspection->tree = dump_tree_scan(&inspection->search, &error);
    terminal_clear_progress();
    bool is_empty = !inspection->tree && strstr(error.message, "no kernel found");
    if (is_empty && inspection->has_refused && inspection->search.path)
        complain_of_vendors(inspection->search.path, "Triton's cache, and NVIDIA's and AMD's code");
    else if (!inspection->tree && !(is_empty && inspection->has_damage))
        command_complain("%s", error.message);
    if (inspection->tree && !inspection->search.path)
        command_complain("reading %s", inspection->tree->path);
    return inspection->tree && check_others(inspection);
}

const char *inspect_path_below(const struct inspection *inspection, const char *path)
{
    const char *root = inspection->tree->path;
    const char *below = text_starts_with(path, root) ? path + strlen(root) : "";
    return below + strspn(below, "/");
}

/* Adds each line of the folder's file that `changes` lacks, after a comma. */
static bool gather_changes(const char *folder, struct buffer *changes)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0};
    struct error ignored;
    const char *path = arena_printf(&arena, "%s/" DUMP_CHANGES_FILE, folder);
    if (!path || !file_read(path, &text, &ignored) || !text.size)
        return false;
    char *rest = (char *)text.data;
    for (const char *line; changes->size < MAX_CHANGES_SIZE && (line = text_next_line(&rest));)
        if (!strstr(buffer_text(changes), line))
            buffer_printf(changes, "%s%.80s", changes->size ? ", " : "", line);
    return true;
}

void inspect_note_changes(const struct inspection *inspection)
{
    const struct dump_tree *tree = inspection->tree;
    SCOPED(buffer) changes = {0};
    size_t count = 0;
    bool is_changed = false;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        const char *folder = tree->kernels.items[i]->folder;
        if (i == 0 || strcmp(folder, tree->kernels.items[i - 1]->folder) != 0)
            is_changed = gather_changes(folder, &changes);
        count += is_changed;
    }
    if (count)
        command_complain("%s: igcdbg altered the code of %zu of %zu kernels (%s); dump them with "
                         "IGCDBG_TRAPS=0 to get what a GPU would run",
                         tree->title, count, tree->kernels.count, buffer_text(&changes));
}

struct dump_variant *inspect_one_kernel(struct inspection *inspection)
{
    enum {
        SHOWN_LIMIT = 10
    };
    if (!inspect_scan(inspection))
        return NULL;
    struct dump_tree *tree = inspection->tree;
    if (tree->kernels.count == 1)
        return tree->kernels.items[0];
    SCOPED(buffer) choices = {0};
    for (size_t i = 0; i < tree->kernels.count && i < SHOWN_LIMIT; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        const char *name = dump_source_name(variant, &tree->arena);
        buffer_printf(&choices, "\n  %s  %s", name ? name : "?", dump_path(variant));
    }
    command_complain("%s has %zu kernels; choose one with --kernel NAME, or give its file:%s%s",
                     tree->path, tree->kernels.count, buffer_text(&choices),
                     tree->kernels.count > SHOWN_LIMIT ? "\n  ..." : "");
    return NULL;
}

static size_t path_length_in(const char *message, const struct dump_file *file)
{
    bool is_about =
        file->path && text_starts_with(message, file->path) && message[strlen(file->path)] == ':';
    return is_about ? strlen(file->path) : 0;
}

bool inspect_drop_damaged(struct inspection *inspection, struct dump_variant *variant,
                          const struct error *error)
{
    size_t length = 0;
    /* A binary holds several parts, and its DWARF is the likeliest to be damaged. */
    if ((length = path_length_in(error->message, &variant->files[DUMP_ELF])))
        variant->files[DUMP_ELF] = (struct dump_file){0};
    for (enum dump_kind kind = 0; !length && kind < DUMP_KIND_COUNT; kind++)
        if ((length = path_length_in(error->message, &variant->files[kind])))
            variant->files[kind] = (struct dump_file){0};
    for (enum dump_kind kind = 0; kind < COUNT_OF(variant->function_files); kind++)
        for (size_t i = 0; !length && i < variant->function_files[kind].count; i++)
            if ((length = path_length_in(error->message, &variant->function_files[kind].items[i])))
                ARRAY_REMOVE(&variant->function_files[kind], i);
    report(inspection, error->message, length ? length : strlen(error->message));
    return length;
}

static struct model *load_offloaded(struct inspection *inspection,
                                    const struct dump_variant *variant)
{
    struct error error;
    struct model *model = offload_kernel_model(variant, &inspection->disassembly,
                                               inspection->offloads.kernel, &error);
    if (!model)
        report(inspection, error.message, strlen(error.message));
    return model;
}

struct model *inspect_load_model(struct inspection *inspection, struct dump_variant *variant)
{
    for (size_t i = 0; i < inspection->kept.count; i++) {
        struct kept_model kept = inspection->kept.items[i];
        if (kept.variant == variant) {
            ARRAY_REMOVE(&inspection->kept, i);
            return kept.model;
        }
    }
    if (variant->offloaded)
        return load_offloaded(inspection, variant);
    struct error error;
    struct model *model;
    while (!(model = (inspection->is_for_debugger ? model_load_variant
                                                  : model_load_for_listing)(variant, &error)) &&
           inspect_drop_damaged(inspection, variant, &error))
        continue;
    return model;
}

void inspect_release_model(struct inspection *inspection, const struct dump_variant *variant,
                           struct model *model)
{
    if (!model || !inspection->keeps_models ||
        !ARRAY_APPEND(NULL, &inspection->kept, {variant, model}))
        model_destroy(model);
}

bool inspect_read_listing(struct inspection *inspection, struct dump_variant *variant,
                          const struct model *model, struct arena *arena,
                          struct kernel_listing *listing)
{
    struct error error;
    while (!(variant->offloaded ? offload_kernel_listing
                                : kernel_listing_read)(variant, model, arena, listing, &error))
        if (!inspect_drop_damaged(inspection, variant, &error))
            return false;
    return true;
}

bool inspect_read_summary(struct inspection *inspection, struct dump_variant *variant,
                          struct arena *arena, struct summary *summary)
{
    struct error error;
    while (variant->offloaded
               ? !offload_kernel_summary(variant, arena, summary, &error)
               : !summary_read(variant, inspection->search.skims, arena, summary, &error))
        if (!inspect_drop_damaged(inspection, variant, &error))
            return false;
    return true;
}

void inspect_forget(struct inspection *inspection)
{
    FOR_EACH (kept, &inspection->kept)
        model_destroy(kept->model);
    free(inspection->kept.items);
    memset(&inspection->kept, 0, sizeof inspection->kept);
    dump_tree_destroy(inspection->tree);
    offload_scan_deinit(&inspection->offloads);
    disassembly_deinit(&inspection->disassembly);
    tdestroy(inspection->reported, free);
    inspection->tree = NULL;
    inspection->reported = NULL;
}

int inspect_finish(struct inspection *inspection, int status)
{
    terminal_clear_progress();
    inspect_forget(inspection);
    return terminal_finish_output() && !inspection->has_damage ? status : EXIT_TROUBLE;
}
