#include "igc-dump/dump-variant.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/packed.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"

/* How many folders above a dump are searched for its sources. */
enum {
    SOURCE_LEVELS = 3
};

const char *dump_source_name(const struct dump_variant *variant, struct arena *arena)
{
    return variant->distinct_name ? variant->distinct_name
                                  : symbol_source_name(arena, variant->name);
}

bool dump_has_code(const struct dump_variant *variant)
{
    for (enum dump_kind kind = DUMP_ASM; kind <= DUMP_ELF; kind++)
        if (variant->files[kind].path)
            return true;
    return false;
}

const char *dump_path(const struct dump_variant *variant)
{
    for (enum dump_kind kind = 0; kind < DUMP_KIND_COUNT; kind++)
        if (variant->files[kind].path)
            return variant->files[kind].path;
    return variant->folder;
}

bool dump_read(const struct dump_file *file, struct buffer *contents, struct error *error)
{
    return !file->path || file_read_part(file->path, file->offset,
                                         file->size ? file->size : SIZE_MAX, contents, error);
}

bool dump_read_elf(const struct dump_file *file, struct elf_file *elf, struct error *error)
{
    SCOPED(buffer) bytes = {0};
    if (!dump_read(file, &bytes, error))
        return false;
    if (!file->path || (elf_file_parse(elf, buffer_text(&bytes), bytes.size, error) &&
                        debug_elf_relocate(elf, error)))
        return true;
    if (file->offset)
        error_format_context(error, "the ELF file at offset %#zx", (size_t)file->offset);
    return error_context(error, "%s", file->path);
}

bool dump_read_dbg(const struct dump_variant *variant, struct dbg_file **dbg, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_DBG];
    SCOPED(buffer) bytes = {0};
    *dbg = NULL;
    return !file->path ||
           (dump_read(file, &bytes, error) &&
            ((*dbg = dbg_parse_without_variables(buffer_text(&bytes), bytes.size, error)) ||
             error_context(error, "%s", file->path)));
}

bool dump_read_listing(const struct dump_variant *variant, struct buffer *text, struct arena *arena,
                       struct asm_text *listing, struct error *error)
{
    const struct dump_file *file = &variant->files[DUMP_ASM];
    if (!file->path)
        return error_set(error, "%s: this needs the kernel's .asm, which is missing",
                         dump_path(variant));
    return dump_read(file, text, error) &&
           (asm_parse((char *)text->data, text->size, arena, listing, error) ||
            error_context(error, "%s", file->path));
}

bool dump_read_code(const struct dump_variant *variant, struct buffer *code, struct error *error)
{
    if (variant->files[DUMP_DAT].path || !variant->files[DUMP_ELF].path)
        return dump_read(&variant->files[DUMP_DAT], code, error);
    SCOPED(elf_file) elf = {0};
    if (!dump_read_elf(&variant->files[DUMP_ELF], &elf, error))
        return false;
    const struct elf_section *section = debug_elf_code_of(&elf, variant->name);
    if (section && section->data)
        buffer_append(code, section->data, section->size);
    return !code->failed || error_no_memory(error);
}

static bool is_file(const char *path)
{
    struct stat status;
    return path && (packed_find(path) || (stat(path, &status) == 0 && S_ISREG(status.st_mode)));
}

/* An archive has no `..`. */
static const char *folder_above(struct arena *arena, const char *folder)
{
    if (!packed_is_folder(folder))
        return arena_printf(arena, "%s/..", folder);
    char *copy = arena_strdup(arena, folder);
    return copy ? dirname(copy) : NULL;
}

/* Tries ever shorter ends of the recorded path, which may be from Windows, down to its last name.
 */
static const char *find_below(struct arena *arena, const char *folder, const char *recorded_path)
{
    for (const char *end = recorded_path; folder && *end; end += strcspn(end, "/\\")) {
        end += strspn(end, "/\\");
        const char *path = arena_printf(arena, "%s/%s", folder, end);
        if (is_file(path))
            return path;
    }
    return NULL;
}

const char *dump_find_source(const struct dump_variant *variant, const char *recorded_path,
                             struct arena *arena)
{
    const char *path = find_below(arena, variant->source_folder, recorded_path);
    if (!path && is_file(recorded_path))
        return recorded_path;
    const char *folder = variant->folder;
    for (int level = 0; !path && folder && level <= SOURCE_LEVELS; level++) {
        path = find_below(arena, folder, recorded_path);
        folder = folder_above(arena, folder);
    }
    return path;
}
