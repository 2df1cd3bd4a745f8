/* There are four ways, and the first that works is taken:
 *
 * 1. This session has built it, and has left a link to its dumps.
 * 2. The cache has the source and options that it was built from. Building those again is mostly a
 *    hit in the cache, and gives the lines that the source has today.
 * 3. The cache has the dumps themselves, of a program that was linked or came as SPIR-V.
 * 4. The zebin holds its SPIR-V and options, with the lines as they were. */
#include "driver/compiler/binaries.h"

#include <sha2.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "driver/compiler/cache.h"
#include "igc-dump/spirv.h"

static const char *link_path(const struct buffer *zebin, struct arena *arena)
{
    const char *session = getenv(PROTOCOL_SESSION_VARIABLE);
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data(zebin->data, zebin->size, hash);
    return session ? arena_printf(arena, "%s/binary-%s", session, hash) : NULL;
}

/* A "recipe" holds the options and the source, each with its NUL; "dumps" is an entry. */
static const char *stored_path(const char *kind, const struct buffer *zebin, struct arena *arena)
{
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "%s%c", kind, 0);
    buffer_append(&key, zebin->data, zebin->size);
    return cache_path(&key, arena);
}

static bool link_dumps(const struct buffer *zebin, const char *dump_folder, struct arena *arena)
{
    const char *link = link_path(zebin, arena);
    return link && dump_folder && symlink(dump_folder, link) == 0;
}

static void store_recipe(const char *path, const char *options, const char *source)
{
    SCOPED(buffer) recipe = {0};
    buffer_printf(&recipe, "%s%c%s%c", options ? options : "", 0, source, 0);
    struct error error;
    if (path && !recipe.failed && !file_write(path, recipe.data, recipe.size, &error))
        cache_report(&error);
}

/* Those of a library's code, which has no debug information, would only fill the cache. */
static void store_dumps(const struct buffer *zebin, const char *dump_folder, struct arena *arena)
{
    bool has_lines = file_list(dump_folder, "*.dbg", arena).count;
    const char *path = has_lines ? stored_path("dumps", zebin, arena) : NULL;
    struct buffer nothing = {0};
    if (path)
        cache_store(path, (struct cache_entry){&nothing, &nothing, dump_folder}, "");
}

void binaries_remember(const struct buffer *zebin, const struct code *input, const char *options,
                       const char *dump_folder)
{
    SCOPED(arena) arena = {0};
    if (!link_dumps(zebin, dump_folder, &arena))
        return;
    if (input->form == CODE_SOURCE && input->bytes.size)
        store_recipe(stored_path("recipe", zebin, &arena), options, buffer_text(&input->bytes));
    else
        store_dumps(zebin, dump_folder, &arena);
}

void binaries_release_dumps(const struct buffer *zebin, const char *dump_folder)
{
    if (!dump_folder || getenv(PROTOCOL_DUMPS_VARIABLE) || connection_is_inherited())
        return;
    SCOPED(arena) arena = {0};
    const char *link = link_path(zebin, &arena);
    if (!link || file_is_same(link, dump_folder))
        return;
    /* A folder in it has source that the cache did not take, which a debugger may still show. */
    struct file_paths files = file_list(dump_folder, "*", &arena);
    FOR_EACH (path, &files)
        unlink(*path);
    rmdir(dump_folder);
}

static bool has_same_code(const struct zebin *zebin, const struct buffer *rebuilt)
{
    struct error ignored;
    struct zebin *other = zebin_parse(rebuilt->data, rebuilt->size, &ignored);
    bool is_same = other;
    for (size_t i = 0; is_same && i < zebin->kernel_count; i++) {
        const struct elf_section *code = zebin->kernels[i].text;
        struct cursor copy = elf_file_contents(&other->elf, code->name);
        is_same = copy.size == code->size && memcmp(copy.data, code->data, code->size) == 0;
    }
    zebin_destroy(other);
    return is_same;
}

/* Ends a build, of which only the dumps are wanted. */
static const char *take_dumps(const struct zebin *zebin, const struct compilation *compilation,
                              bool is_built, struct arena *arena)
{
    if (is_built && has_same_code(zebin, &compilation->output.bytes))
        return arena_strdup(arena, compilation->dump_folder);
    if (compilation->dump_folder)
        file_remove_tree(compilation->dump_folder);
    return NULL;
}

static const char *build_from_recipe(const struct zebin *zebin, const char *path,
                                     struct arena *arena)
{
    SCOPED(buffer) recipe = {0};
    struct error ignored;
    if (!path || !file_read(path, &recipe, &ignored))
        return NULL;
    struct cursor parts = cursor_make(recipe.data, recipe.size);
    SCOPED(compilation) compilation = {.options = cursor_string(&parts), .is_quiet = true};
    struct code input = {.form = CODE_SOURCE};
    buffer_puts(&input.bytes, cursor_string(&parts));
    bool is_built = !parts.failed && compiler_make_zebin(&compilation, &input);
    buffer_deinit(&input.bytes);
    return take_dumps(zebin, &compilation, is_built, arena);
}

static const char *load_dumps(const char *path, struct arena *arena)
{
    const char *folder = path && access(path, F_OK) == 0 ? compiler_make_dump_folder(arena) : NULL;
    SCOPED(buffer) nothing = {0};
    if (!folder || cache_load(path, (struct cache_entry){&nothing, &nothing, folder}))
        return folder;
    file_remove_tree(folder);
    return NULL;
}

/* That is the SPIR-V which IGC was given. A second repair would change it again. */
static const char *build_from_spirv(const struct zebin *zebin, bool has_cures, struct arena *arena)
{
    struct cursor spirv = elf_file_contents(&zebin->elf, ".spv");
    struct cursor options = elf_file_contents(&zebin->elf, ".misc.buildOptions");
    struct code input = {.form = CODE_SPIRV};
    buffer_append(&input.bytes, spirv.data, spirv.size);
    SCOPED(compilation)
    compilation = {
        .options =
            options.size ? arena_strndup(arena, (const char *)options.data, options.size) : "",
        .has_all_options = true,
        .keeps_spirv = true,
        .is_quiet = true,
    };
    /* Libraries bring many binaries with no debug information. */
    bool is_built =
        spirv_is_module(&input.bytes) && spirv_debug_set(&input.bytes) &&
        (has_cures ? compiler_make_cured_zebin : compiler_make_plain_zebin)(&compilation, &input);
    buffer_deinit(&input.bytes);
    return take_dumps(zebin, &compilation, is_built, arena);
}

static const char *build_again(const struct buffer *bytes, struct arena *arena)
{
    struct error ignored;
    struct zebin *zebin = zebin_parse(bytes->data, bytes->size, &ignored);
    const char *folder =
        zebin ? build_from_recipe(zebin, stored_path("recipe", bytes, arena), arena) : NULL;
    if (!folder)
        folder = load_dumps(stored_path("dumps", bytes, arena), arena);
    /* Whether it was made here, and so with cures, is not known. */
    for (int has_cures = 0; zebin && !folder && has_cures <= 1; has_cures++)
        folder = build_from_spirv(zebin, has_cures, arena);
    zebin_destroy(zebin);
    link_dumps(bytes, folder, arena);
    return folder;
}

const char *binaries_find_dumps(const struct buffer *zebin, struct arena *arena)
{
    const char *link = link_path(zebin, arena);
    char *linked = link ? canonicalize_file_name(link) : NULL;
    const char *folder = linked ? arena_strdup(arena, linked) : build_again(zebin, arena);
    free(linked);
    return folder;
}
