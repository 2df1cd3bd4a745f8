#include "igc-dump/dump-tree.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/packed.h"
#include "igc-dump/dump-folder.h"
#include "igc-dump/dump-module.h"
#include "igc-dump/shared-code.h"
#include "igc-dump/sycl-name.h"
#include "igc-dump/symbol-name.h"

/* In words of 8 bytes, of which an instruction has one or two. */
#define PATCH_LIMIT 4

#define HOW_TO_DUMP                                                                                \
    "\nTo make dumps, run the program with IGC_ShaderDumpEnable=1; they go to " DUMP_DEFAULT_ROOT  \
    ",\nor to the folder in IGC_DumpToCustomDir. A kernel that comes from a cache is not dumped, " \
    "so\nalso set NEO_CACHE_PERSISTENT=0. With no Intel GPU: igcdbg run --dump-dir DIR -- PROGRAM"

struct walk {
    const struct dump_search *search;
    struct dump_tree *tree;
    const char *named; /* the name of the file that the user gave; null for a folder */
    void *visited;     /* a search tree of folder_id */
};

struct folder_id {
    dev_t device;
    ino_t inode;
};

static int compare_ids(const void *left, const void *right)
{
    const struct folder_id *a = left, *b = right;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
}

static bool is_first_visit(struct walk *walk, const struct stat *status)
{
    struct folder_id id = {status->st_dev, status->st_ino};
    if (tfind(&id, &walk->visited, compare_ids))
        return false;
    struct folder_id *kept = malloc(sizeof *kept);
    if (kept)
        *kept = id;
    if (kept && tsearch(kept, &walk->visited, compare_ids))
        return true;
    free(kept);
    walk->tree->arena.failed = true;
    return false;
}

/* A kernel's file stands for its own variant, shipped or not, and a module's for all its kernels.
 */
static bool is_wanted(const struct walk *walk, const struct dump_name *named,
                      const struct dump_variant *variant)
{
    const char *kernel = walk->search->kernel;
    if (shared_code_is(variant) && !walk->search->wants_shared && !named->label &&
        !(kernel && symbol_is_named(variant->name, kernel)))
        return false;
    if (!named->label)
        return walk->search->wants_all || variant->status == DUMP_SHIPPED;
    return strcmp(variant->label, named->label) == 0 && variant->retry == named->retry &&
           variant->simd_width == named->simd_width;
}

static void read_modules(struct walk *walk, const struct dump_folder *listing)
{
    struct dump_tree *tree = walk->tree;
    const struct dump_name *files = listing->files.items;
    const char *folder = arena_strdup(&tree->arena, listing->path);
    for (size_t first = 0, end = 0; first < listing->files.count && !tree->arena.failed;
         first = end) {
        while (end < listing->files.count && strcmp(files[end].module, files[first].module) == 0)
            end++;
        struct dump_module module = {.search = walk->search,
                                     .arena = &tree->arena,
                                     .folder = folder,
                                     .names = &files[first],
                                     .name_count = end - first,
                                     .is_named = walk->named};
        dump_module_read(&module);
        /* Shared functions follow the kernels. */
        for (int is_shared = 0; is_shared <= 1 && !tree->arena.failed; is_shared++)
            FOR_EACH (variant, &module.variants)
                if (shared_code_is(*variant) == is_shared &&
                    is_wanted(walk, &listing->named, *variant))
                    ARRAY_APPEND(&tree->arena, &tree->kernels, *variant);
        if (walk->search->on_progress)
            walk->search->on_progress(walk->search->context, tree->kernels.count);
    }
}

static bool read_folder(struct walk *walk, const char *path, int depth, struct error *error)
{
    struct stat status;
    bool is_packed = packed_is_folder(path);
    if (!is_packed && stat(path, &status) != 0)
        return error_errno(error, "%s", path);
    if (!is_packed && !is_first_visit(walk, &status))
        return true;
    if (depth > DUMP_DEPTH_LIMIT)
        return error_set(error, "%s: more than %d folders deep", path, DUMP_DEPTH_LIMIT);
    struct dump_folder listing = {walk->search, path, .named_text = walk->named};
    bool ok = dump_folder_read(&listing, error);
    read_modules(walk, &listing);
    FOR_EACH (other, &listing.others)
        walk->search->read_other(walk->search->context, walk->tree, *other, false);
    for (size_t i = 0; i < listing.folders.count && !walk->named; i++)
        if (!read_folder(walk, listing.folders.items[i], depth + 1, error))
            dump_search_report(walk->search, error);
    walk->tree->arena.failed |= listing.arena.failed;
    arena_deinit(&listing.arena);
    return ok;
}

static bool read_named_file(struct walk *walk, const char *path, struct error *error)
{
    struct arena *arena = &walk->tree->arena;
    const char *base = file_base_name(path);
    const char *folder = base == path ? "." : arena_strndup(arena, path, base - path - 1);
    if (!folder)
        return error_no_memory(error);
    SCOPED(buffer) nothing = {0};
    if (!file_read_part(path, 0, 0, &nothing, error))
        return false;
    walk->named = base;
    return read_folder(walk, *folder ? folder : "/", 0, error);
}

bool dump_tree_add_file(struct dump_tree *tree, const struct dump_search *search, const char *path,
                        struct error *error)
{
    struct dump_search own = *search;
    own.path = path;
    struct walk walk = {.search = &own, .tree = tree};
    bool ok = read_named_file(&walk, path, error);
    tdestroy(walk.visited, free);
    return ok;
}

static bool read_any_file(struct walk *walk, struct error *error)
{
    const struct dump_search *search = walk->search;
    const char *path = walk->tree->path;
    walk->named = file_base_name(path);
    return (search->read_other && search->read_other(search->context, walk->tree, path, true)) ||
           read_named_file(walk, path, error);
}

static const char *find_newest(struct arena *arena)
{
    const char *newest = NULL;
    struct timespec time = {0};
    struct file_paths paths = file_list(DUMP_DEFAULT_ROOT, "[!.]*", arena);
    FOR_EACH (path, &paths) {
        struct stat status;
        if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode) ||
            status.st_mtim.tv_sec < time.tv_sec ||
            (status.st_mtim.tv_sec == time.tv_sec && status.st_mtim.tv_nsec < time.tv_nsec))
            continue;
        time = status.st_mtim;
        newest = *path;
    }
    return newest;
}

static bool read_path(struct walk *walk, struct error *error)
{
    struct dump_tree *tree = walk->tree;
    const char *path = walk->search->path ? walk->search->path : find_newest(&tree->arena);
    if (!path)
        return error_set(error, "no dumps in " DUMP_DEFAULT_ROOT HOW_TO_DUMP);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (!(tree->path = arena_strndup(&tree->arena, path, length)))
        return error_no_memory(error);
    tree->title = walk->search->title ? walk->search->title : tree->path;
    if (packed_is_folder(tree->path))
        return read_folder(walk, tree->path, 0, error);
    if (packed_find(path))
        return read_any_file(walk, error);
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOTDIR && packed_size()
                   ? error_set(error, "%s: the archive has no such file or folder", path)
                   : error_errno(error, "%s", path);
    return S_ISDIR(status.st_mode) ? read_folder(walk, tree->path, 0, error)
                                   : read_any_file(walk, error);
}

static bool is_dumped(const struct dump_variant *variant)
{
    bool has_own_files =
        variant->simd_width || (dump_module_is_vector(variant->module) && *variant->label);
    return has_own_files && variant->status == DUMP_SHIPPED;
}

/* Only a binary holds it. */
static bool is_loose(const struct dump_variant *variant)
{
    return variant->files[DUMP_DAT].size && !variant->simd_width && !is_dumped(variant);
}

/* A hash of the name and the code; 0 if there is no code. */
static uint64_t fingerprint(const struct dump_variant *variant)
{
    SCOPED(buffer) code = {0};
    struct error ignored;
    if (!dump_read_code(variant, &code, &ignored) || !code.size)
        return 0;
    return hash_text(hash_bytes(HASH_START, code.data, code.size), variant->name);
}

static int compare_hashes(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* ocloc's output often lies beside the dumps of the same compile. A kernel that only a binary holds
 * is a copy if it has the name and the code of a dumped one. */
static void mark_copies(struct dump_tree *tree, bool keeps_them)
{
    struct dump_variant **kernels = tree->kernels.items;
    size_t dumped = 0, loose = 0, kept = 0;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        dumped += is_dumped(kernels[i]);
        loose += is_loose(kernels[i]);
    }
    uint64_t *hashes = dumped && loose ? arena_alloc(&tree->arena, dumped, sizeof *hashes) : NULL;
    if (!hashes)
        return;
    for (size_t i = 0, next = 0; i < tree->kernels.count; i++)
        if (is_dumped(kernels[i]))
            hashes[next++] = fingerprint(kernels[i]);
    qsort(hashes, dumped, sizeof *hashes, compare_hashes);
    for (size_t i = 0; i < tree->kernels.count; i++) {
        struct dump_variant *variant = kernels[i];
        uint64_t hash = is_loose(variant) ? fingerprint(variant) : 0;
        if (hash && bsearch(&hash, hashes, dumped, sizeof *hashes, compare_hashes))
            variant->status = DUMP_COPY;
        if (keeps_them || variant->status != DUMP_COPY)
            kernels[kept++] = variant;
    }
    tree->kernels.count = kept;
}

static void name_sycl_kernels(struct dump_tree *tree)
{
    ARRAY(struct sycl_kernel) kernels = {0};
    FOR_EACH (variant, &tree->kernels)
        if (symbol_is_sycl_kernel((*variant)->name))
            ARRAY_APPEND(&tree->arena, &kernels,
                         {.symbol = (*variant)->name, .distinct_name = &(*variant)->distinct_name});
    sycl_tell_apart(kernels.items, kernels.count, &tree->arena);
}

static bool has_no_such_kernel(const struct dump_tree *tree, const char *name, struct error *error)
{
    enum {
        SHOWN_LIMIT = 12
    };
    SCOPED(arena) scratch = {0};
    const char *shown[SHOWN_LIMIT];
    SCOPED(buffer) names = {0};
    size_t count = 0, next = 0;
    for (; next < tree->kernels.count && count < SHOWN_LIMIT; next++) {
        const struct dump_variant *variant = tree->kernels.items[next];
        size_t same = 0;
        if (!(shown[count] = dump_source_name(variant, &scratch)))
            continue;
        while (strcmp(shown[same], shown[count]) != 0)
            same++;
        if (same < count)
            continue;
        buffer_printf(&names, "%s%s", count ? ", " : "", shown[count]);
        count++;
    }
    return error_set(error, "%s has no kernel '%s'; it has %s%s", tree->title, name,
                     buffer_text(&names), next < tree->kernels.count ? " and more" : "");
}

static bool keep_named(struct dump_tree *tree, const char *name, struct error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < tree->kernels.count; i++)
        if (symbol_is_named(tree->kernels.items[i]->name, name) ||
            (kept && shared_code_is(tree->kernels.items[i]) &&
             shared_code_serves(tree->kernels.items[i], tree->kernels.items[kept - 1])))
            tree->kernels.items[kept++] = tree->kernels.items[i];
    if (kept == 0)
        return has_no_such_kernel(tree, name, error);
    tree->kernels.count = kept;
    return true;
}

struct dump_tree *dump_tree_scan(const struct dump_search *search, struct error *error)
{
    struct walk walk = {.search = search, .tree = calloc(1, sizeof *walk.tree)};
    struct dump_tree *tree = walk.tree;
    bool ok = tree ? read_path(&walk, error) : error_no_memory(error);
    tdestroy(walk.visited, free);
    if (ok) {
        mark_copies(tree, search->wants_all);
        name_sycl_kernels(tree);
    }
    if (ok && tree->arena.failed)
        ok = error_no_memory(error);
    if (ok && tree->kernels.count == 0 && !search->may_be_empty && !tree->has_other_code)
        ok = error_set(error, "%s: no kernel found%s", tree->title, walk.named ? "" : HOW_TO_DUMP);
    if (ok && tree->kernels.count && search->kernel)
        ok = keep_named(tree, search->kernel, error);
    if (ok)
        return tree;
    dump_tree_destroy(tree);
    return NULL;
}

void dump_tree_destroy(struct dump_tree *tree)
{
    if (tree)
        arena_deinit(&tree->arena);
    free(tree);
}

bool dump_tree_find(const struct dump_tree *tree, const char *name, const uint8_t *code,
                    size_t code_size, const struct dump_variant **found, struct error *error)
{
    *found = NULL;
    for (size_t i = 0; i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        if (strcmp(variant->name, name) != 0 || (*found && variant->status != DUMP_SHIPPED))
            continue;
        SCOPED(buffer) dumped = {0};
        if (!dump_read_code(variant, &dumped, error))
            return false;
        if (dumped.size && dumped.size <= code_size && memcmp(dumped.data, code, dumped.size) == 0)
            *found = variant;
    }
    return true;
}

static size_t count_changed_words(const struct buffer *dumped, const uint8_t *code)
{
    size_t count = 0;
    for (size_t at = 0; at + sizeof(uint64_t) <= dumped->size; at += sizeof(uint64_t))
        count += memcmp(dumped->data + at, code + at, sizeof(uint64_t)) != 0;
    return count;
}

bool dump_tree_find_patched(const struct dump_tree *tree, const char *name, const uint8_t *code,
                            size_t code_size, const struct dump_variant **found,
                            struct error *error)
{
    if (!dump_tree_find(tree, name, code, code_size, found, error))
        return false;
    for (size_t i = 0; !*found && i < tree->kernels.count; i++) {
        const struct dump_variant *variant = tree->kernels.items[i];
        SCOPED(buffer) dumped = {0};
        if (strcmp(variant->name, name) != 0 || variant->status != DUMP_SHIPPED)
            continue;
        if (!dump_read_code(variant, &dumped, error))
            return false;
        if (dumped.size > 4 * PATCH_LIMIT * sizeof(uint64_t) && dumped.size <= code_size &&
            count_changed_words(&dumped, code) <= PATCH_LIMIT)
            *found = variant;
    }
    return true;
}
