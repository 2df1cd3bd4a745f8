#include "inspect/program-source.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

/* IGC's copy of a program ends with a NUL, and may have gained a line feed. */
const char *program_source_text(const char *path, struct arena *arena)
{
    SCOPED(buffer) bytes = {0};
    struct error ignored;
    if (path && !file_read(path, &bytes, &ignored))
        buffer_truncate(&bytes, 0);
    const char *start = text_skip_byte_order_mark(buffer_text(&bytes));
    size_t length = strlen(start);
    while (length && isspace((unsigned char)start[length - 1]))
        length--;
    char *text = length ? arena_alloc(arena, length + 2, 1) : NULL, *end = text;
    for (size_t i = 0; text && i < length; i++)
        if (start[i] != '\r' || start[i + 1] != '\n')
            *end++ = start[i];
    if (text)
        *end = '\n';
    return text;
}

/* That of the kernel's definition, or else of its first line. */
static const struct model_file *main_file(const struct model *model)
{
    const struct model_file *file = model->functions[0]->file;
    for (size_t i = 0; !file && i < model->line_count; i++)
        file = model->lines[i].file;
    return file;
}

struct program_source program_source_read(const struct dump_variant *variant,
                                          const struct summary *summary, const struct model *model,
                                          const struct kernel_listing *listing, struct arena *arena)
{
    const struct model_file *file = main_file(model);
    const struct source_text *found = file ? &listing->sources[file->number - 1] : NULL;
    struct program_source source = {.path = file ? file->path : summary->source};
    /* The dump's copy is what was compiled, whatever has become of the file. */
    const char *copy = program_source_text(variant->files[DUMP_OPENCL_C].path, arena);
    const char *text =
        found && !found->changed_line ? program_source_text(found->found_at, arena) : NULL;
    /* Line numbers refer to the file. They do not fit the copy if that has an #include or a #line.
     */
    bool is_copy_shifted = copy && file && (strstr(copy, "#line") || strstr(copy, "#include"));
    source.text = copy && !(is_copy_shifted && text) ? copy : text;
    source.is_newer = found && found->is_newer;
    if (summary->is_python || model->is_python || model->is_triton)
        source.language = "python";
    else if (copy || (source.path && text_ends_with(source.path, ".cl")))
        source.language = "opencl";
    else if (source.path && text_ends_with(source.path, ".cu"))
        source.language = "cuda";
    else if (source.path && text_ends_with(source.path, ".hip"))
        source.language = "hip";

    uint64_t hash = hash_text(HASH_START, summary->signature);
    if (source.text || source.path)
        hash = hash_text(hash, copy ? copy : text ? text : file_base_name(source.path));
    source.key_basis = source.text ? "text" : source.path ? "path" : "name";
    source.key = arena_printf(arena, "%s-%016" PRIx64, summary->name, hash);
    return source;
}
