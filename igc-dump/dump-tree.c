#include "igc-dump/dump-tree.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/hash.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/dump-module.h"
#include "igc-dump/shared-code.h"
#include "igc-dump/symbol-name.h"

#define HOW_TO_DUMP                                                                                \
    "\nTo make dumps, run the program with IGC_ShaderDumpEnable=1; they go to " DUMP_DEFAULT_ROOT  \
    ",\nor to the folder in IGC_DumpToCustomDir. A kernel that comes from a cache is not dumped, " \
    "so\nalso set NEO_CACHE_PERSISTENT=0. With no Intel GPU: igcdbg run --dump-dir DIR -- PROGRAM"

struct walk {
    const struct dump_search *search;
    struct dump_tree *tree;
    const struct dump_name *named; /* the file that the user gave; null for a folder */
    void *visited;                 /* a search tree of folder_id */
};

struct folder_id {
    dev_t device;
    ino_t inode;
};

struct listing {
    ARRAY(struct dump_name) files;
    ARRAY(const char *) folders;
    struct arena arena;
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

/* An ELF file of machine x86-64 is IGC's only if its DWARF says so. */
static enum dump_kind kind_of_file(const char *path)
{
    SCOPED(buffer) start = {0};
    struct error ignored;
    bool is_read = path && file_read_part(path, 0, 256, &start, &ignored) && start.size;
    enum dump_kind kind = is_read ? dump_kind_of_bytes(start.data, start.size) : DUMP_KIND_COUNT;
    SCOPED(elf_file) elf = {0};
    bool is_other = kind == DUMP_ELF &&
                    dump_read_elf(&(struct dump_file){.path = path}, &elf, &ignored) &&
                    !debug_elf_is_from_igc(&elf);
    return is_other ? DUMP_KIND_COUNT : kind;
}

/* Other programs use suffixes such as `.bin` and `.asm` too, so the contents must confirm them. */
static bool is_ambiguous(const struct dump_name *name)
{
    return !name->is_from_igc && (name->kind == DUMP_ASM || name->kind == DUMP_DBG ||
                                  name->kind == DUMP_ELF || name->kind == DUMP_BINARY);
}

static void add_file(const struct walk *walk, const char *folder, const char *text,
                     struct listing *listing)
{
    struct dump_name name;
    if (!dump_name_parse(text, &listing->arena, &name) ||
        (walk->named && strcmp(name.module, walk->named->module) != 0))
        return;
    if (walk->named && strcmp(text, walk->named->text) == 0)
        name = *walk->named;
    else if (is_ambiguous(&name))
        dump_name_set_kind(&name,
                           kind_of_file(arena_printf(&listing->arena, "%s/%s", folder, text)));
    if (name.kind != DUMP_KIND_COUNT)
        ARRAY_APPEND(&listing->arena, &listing->files, name);
}

static bool is_folder(DIR *folder, const struct dirent *entry)
{
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool list_folder(const struct walk *walk, const char *path, struct listing *listing,
                        struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_errno(error, "%s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        /* macOS leaves a "._" file beside each one that it copies. */
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strncmp(name, "._", 2) == 0)
            continue;
        if (!is_folder(folder, entry)) {
            add_file(walk, path, name, listing);
            continue;
        }
        const char *below = arena_printf(&listing->arena, "%s/%s", path, name);
        if (below)
            ARRAY_APPEND(&listing->arena, &listing->folders, below);
    }
    closedir(folder);
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct dump_name *a = left, *b = right;
    int order = strcmp(a->module, b->module);
    if (!order)
        order = a->label && b->label ? strcmp(a->label, b->label) : !!a->label - !!b->label;
    if (!order)
        order = COMPARE(a->retry, b->retry);
    if (!order)
        order = COMPARE(a->simd_width, b->simd_width);
    if (!order)
        order = COMPARE(a->kind, b->kind);
    return order ? order : strverscmp(a->text, b->text);
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* A kernel's file stands for its own variant, shipped or not, and a module's for all its kernels.
 */
static bool is_wanted(const struct walk *walk, const struct dump_variant *variant)
{
    const struct dump_name *named = walk->named;
    const char *kernel = walk->search->kernel;
    if (shared_code_is(variant) && !walk->search->wants_shared && !(named && named->label) &&
        !(kernel && symbol_is_named(variant->name, kernel)))
        return false;
    if (!named || !named->label)
        return walk->search->wants_all || variant->status == DUMP_SHIPPED;
    return strcmp(variant->label, named->label) == 0 && variant->retry == named->retry &&
           variant->simd_width == named->simd_width;
}

static void read_modules(struct walk *walk, const char *path, const struct listing *listing)
{
    struct dump_tree *tree = walk->tree;
    const struct dump_name *files = listing->files.items;
    const char *folder = arena_strdup(&tree->arena, path);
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
                if (shared_code_is(*variant) == is_shared && is_wanted(walk, *variant))
                    ARRAY_APPEND(&tree->arena, &tree->kernels, *variant);
        if (walk->search->on_progress)
            walk->search->on_progress(walk->search->context, tree->kernels.count);
    }
}

static bool read_folder(struct walk *walk, const char *path, int depth, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(error, "%s", path);
    if (!is_first_visit(walk, &status))
        return true;
    if (depth > DUMP_DEPTH_LIMIT)
        return error_set(error, "%s: more than %d folders deep", path, DUMP_DEPTH_LIMIT);
    struct listing listing = {0};
    bool ok = list_folder(walk, path, &listing, error);
    ARRAY_SORT(&listing.files, compare_files);
    read_modules(walk, path, &listing);
    ARRAY_SORT(&listing.folders, compare_paths);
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
    struct dump_name *name = ARENA_NEW(arena, struct dump_name);
    if (!folder || !name || !dump_name_parse(base, arena, name))
        return error_no_memory(error);
    SCOPED(buffer) nothing = {0};
    if (!file_read_part(path, 0, 0, &nothing, error))
        return false;
    enum dump_kind kind = name->is_from_igc ? DUMP_KIND_COUNT : kind_of_file(path);
    if (kind != DUMP_KIND_COUNT)
        dump_name_set_kind(name, kind);
    else if (is_ambiguous(name) || (!name->is_from_igc && name->kind == DUMP_KIND_COUNT))
        return error_set(error, "%s: offset 0: this is not a file from IGC or ocloc", path);
    walk->named = name;
    return read_folder(walk, *folder ? folder : "/", 0, error);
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
    struct stat status;
    if (stat(path, &status) != 0)
        return error_errno(error, "%s", path);
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (!(tree->path = arena_strndup(&tree->arena, path, length)))
        return error_no_memory(error);
    return S_ISDIR(status.st_mode) ? read_folder(walk, tree->path, 0, error)
                                   : read_named_file(walk, tree->path, error);
}

static bool is_dumped(const struct dump_variant *variant)
{
    return variant->simd_width && variant->status == DUMP_SHIPPED;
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
        loose += kernels[i]->files[DUMP_DAT].size && !kernels[i]->simd_width;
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
        uint64_t hash =
            variant->files[DUMP_DAT].size && !variant->simd_width ? fingerprint(variant) : 0;
        if (hash && bsearch(&hash, hashes, dumped, sizeof *hashes, compare_hashes))
            variant->status = DUMP_COPY;
        if (keeps_them || variant->status != DUMP_COPY)
            kernels[kept++] = variant;
    }
    tree->kernels.count = kept;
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
        while (same < count && !symbol_is_named(variant->name, shown[same]))
            same++;
        if (same < count || !(shown[count] = symbol_source_name(&scratch, variant->name)))
            continue;
        buffer_printf(&names, "%s%s", count ? ", " : "", shown[count]);
        count++;
    }
    return error_set(error, "%s has no kernel '%s'; it has %s%s", tree->path, name,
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
    if (ok)
        mark_copies(tree, search->wants_all);
    if (ok && tree->arena.failed)
        ok = error_no_memory(error);
    if (ok && tree->kernels.count == 0 && !search->may_be_empty)
        ok = error_set(error, "%s: no kernel found%s", tree->path, walk.named ? "" : HOW_TO_DUMP);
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
