#include "inspect/offload-scan.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/packed.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"
#include "inspect/triton-cache.h"

static bool has_offload_suffix(const char *path)
{
    static const char *const suffixes[] = {".cubin", ".fatbin", ".hsaco", ".co", ".hipfb"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends_with(path, suffixes[i]))
            return true;
    return false;
}

static int64_t time_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

static const char *folder_of(const char *path, struct arena *arena)
{
    size_t length = file_base_name(path) - path;
    return length ? arena_strndup(arena, path, length > 1 ? length - 1 : 1) : ".";
}

struct dump_variant offload_variant(const struct offload_part *part, const char *source_folder)
{
    return (struct dump_variant){.name = part->part->symbol,
                                 .folder = part->file->folder,
                                 .module = "",
                                 .label = "",
                                 .source_folder = source_folder,
                                 .files[DUMP_BINARY].path = part->file->path,
                                 .built_at = time_of(part->file->path),
                                 .offloaded = part};
}

static void add_variant(struct dump_tree *tree, struct dump_variant variant)
{
    struct dump_variant *kept = arena_copy(&tree->arena, &variant, sizeof variant);
    if (kept)
        ARRAY_APPEND(&tree->arena, &tree->kernels, kept);
}

static void add_variants(const struct offload *file, const struct dump_search *search,
                         struct dump_tree *tree)
{
    FOR_EACH (entry, &file->entries) {
        FOR_EACH (part, &entry->object.parts) {
            if (part->kind != PART_KERNEL && (part->kind != PART_FUNCTION || !search->wants_shared))
                continue;
            const struct offload_part *kept =
                arena_copy(&tree->arena, &(struct offload_part){file, entry, part}, sizeof *kept);
            if (kept)
                add_variant(tree, offload_variant(kept, search->source_folder));
        }
    }
}

static void report_problems(const struct offload *file, const struct dump_search *search)
{
    struct error error;
    if (file->problem_count > 1)
        error_format(&error, "%s: %s (and %zu more)", file->path, file->problem.message,
                     file->problem_count - 1);
    else if (file->problem_count)
        error_format(&error, "%s: %s", file->path, file->problem.message);
    else if (file->entries.count == 0)
        error_format(&error, "%s: its bundles hold no device code", file->path);
    else
        return;
    dump_search_report(search, &error);
}

static bool read_offload(struct offload_scan *scan, const struct dump_search *search,
                         struct dump_tree *tree, const char *path)
{
    struct offload *file = offload_open(path);
    if (!file)
        return false;
    struct triton_entry entry;
    if (triton_entry_read(path, &file->arena, &entry)) {
        file->options = entry.options;
        file->definition = entry.definition;
    }
    file->folder = folder_of(path, &file->arena);
    if (!file->folder || !ARRAY_APPEND(NULL, &scan->files, file)) {
        tree->arena.failed = true;
        offload_close(file);
        return true;
    }
    report_problems(file, search);
    tree->has_other_code |= file->entries.count > 0;
    add_variants(file, search, tree);
    return true;
}

/* From Triton 3.5 on, native code has a file of its own, which is read as any zebin. */
static bool has_zebin(const char *spirv, struct arena *arena)
{
    const char *path =
        arena_printf(arena, "%.*s.zebin", (int)(strlen(spirv) - strlen(".spv")), spirv);
    return path && (packed_find(path) || time_of(path));
}

static bool is_spirv(const char *path)
{
    SCOPED(buffer) start = {0};
    struct error ignored;
    return file_read_part(path, 0, 4, &start, &ignored) &&
           text_is(buffer_text(&start), "\x03\x02\x23\x07");
}

/* Before 3.5, native code is in the file for SPIR-V. */
static bool read_intel_entry(struct offload_scan *scan, const struct dump_search *search,
                             struct dump_tree *tree, const char *path)
{
    struct arena *arena = &tree->arena;
    struct triton_entry entry;
    if (!text_ends_with(path, ".spv") || has_zebin(path, arena) ||
        !triton_entry_read(path, arena, &entry) || !entry.is_for_intel)
        return false;
    struct error error;
    const char *code = path;
    if (scan->compiles && symbol_is_named(entry.name, scan->kernel) && is_spirv(path)) {
        code = triton_entry_compile(&entry, path, arena, &error);
        scan->compiled_count += code != NULL;
    }
    size_t first = tree->kernels.count;
    if (!code || !dump_tree_add_file(tree, search, code, &error))
        dump_search_report(search, &error);
    for (size_t i = first; i < tree->kernels.count; i++) {
        tree->kernels.items[i]->folder = folder_of(path, arena);
        tree->kernels.items[i]->built_at = time_of(path);
    }
    return true;
}

bool offload_is_named_so(const char *path)
{
    return has_offload_suffix(path) || text_ends_with(path, ".ttir");
}

bool offload_scan_file(struct offload_scan *scan, const struct dump_search *search,
                       struct dump_tree *tree, const char *path, bool is_named)
{
    if (read_intel_entry(scan, search, tree, path) ||
        ((is_named || has_offload_suffix(path)) && read_offload(scan, search, tree, path)))
        return true;
    if (!is_named && has_offload_suffix(path))
        dump_search_leave_out(search, path, "it is no cubin, fat binary, code object or bundle");
    return false;
}

void offload_scan_deinit(struct offload_scan *scan)
{
    FOR_EACH (file, &scan->files)
        offload_close(*file);
    free(scan->files.items);
    *scan = (struct offload_scan){.compiles = scan->compiles, .kernel = scan->kernel};
}
