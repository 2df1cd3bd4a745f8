#include "inspect/source-text.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "igc-dump/text-lines.h"

/* A quotation with a greater number is dropped. */
enum {
    LINE_LIMIT = 1 << 20
};

ARRAY_STRUCT(lines, const char *); /* the first is unused */

static bool read_lines(const char *path, struct arena *arena, struct lines *lines)
{
    SCOPED(buffer) bytes = {0};
    struct error ignored;
    char *rest =
        file_read(path, &bytes, &ignored) ? arena_strdup(arena, buffer_text(&bytes)) : NULL;
    if (!rest || !ARRAY_PUSH(arena, lines))
        return false;
    for (const char *line; (line = text_next_line(&rest));)
        ARRAY_APPEND(arena, lines, line);
    return true;
}

static bool is_same_text(const char *left, const char *right)
{
    for (;; left++, right++) {
        left += strspn(left, " \t");
        right += strspn(right, " \t");
        if (*left != *right || !*left)
            return *left == *right;
    }
}

static bool is_same_file(const char *listed, const struct model_file *file)
{
    return listed && (strcmp(listed, file->path) == 0 ||
                      (*listed != '/' && text_ends_with(file->path, listed)) ||
                      (*file->path != '/' && text_ends_with(listed, file->path)) ||
                      strcmp(file_base_name(listed), file->name) == 0);
}

static struct lines collect_quotations(const struct asm_text *listing,
                                       const struct model_file *file, struct arena *arena)
{
    struct lines quoted = {0};
    const char *last = NULL;
    FOR_EACH (instruction, &listing->instructions) {
        /* In the code that loads the payload, IGC can quote a line under the wrong file's name. */
        if (!instruction->source || instruction->source == last || instruction->line > LINE_LIMIT ||
            instruction->offset < listing->payload_end || !is_same_file(instruction->file, file))
            continue;
        while (quoted.count <= instruction->line && ARRAY_PUSH(arena, &quoted))
            continue;
        if (quoted.count > instruction->line)
            quoted.items[instruction->line] = last = instruction->source;
    }
    return quoted;
}

static uint32_t first_difference(const struct lines *quoted, const struct lines *read)
{
    for (size_t i = 1; i < quoted->count; i++)
        if (quoted->items[i] &&
            (i >= read->count || !is_same_text(quoted->items[i], read->items[i])))
            return i;
    return 0;
}

/* The dump has a copy of a program in OpenCL C. Its lines fit only without a #line directive, and
 * after an #include only the quotations can show that it is `file`. */
static bool read_copy(const struct dump_variant *variant, const struct model_file *file,
                      const struct lines *quoted, struct arena *arena, struct lines *lines)
{
    const char *path = variant->files[DUMP_OPENCL_C].path, *name = file_base_name(file->path);
    if (!path || (strchr(name, '.') && !text_ends_with(name, ".cl")) ||
        !read_lines(path, arena, lines))
        return false;
    for (size_t i = 1; i < lines->count; i++) {
        const char *line = lines->items[i];
        if (text_starts_with(line, "#line") ||
            (text_starts_with(line, "#include") &&
             (strstr(line, name) || (!quoted->count && strstr(line, ".cl")))))
            return false;
    }
    while (lines->count > 1 && !*lines->items[lines->count - 1])
        lines->count--;
    return !first_difference(quoted, lines);
}

struct source_text source_text_read(const struct dump_variant *variant,
                                    const struct model_file *file, const struct asm_text *listing,
                                    struct arena *arena)
{
    struct lines quoted = collect_quotations(listing, file, arena), copy = {0}, read = {0};
    bool has_copy = read_copy(variant, file, &quoted, arena, &copy);
    struct source_text text = {.found_at = dump_find_source(variant, file->path, arena),
                               .has_quotations = quoted.count,
                               .is_checked = has_copy || quoted.count};
    const struct lines *lines = has_copy ? &copy : &quoted;
    if (text.found_at && read_lines(text.found_at, arena, &read)) {
        text.changed_line = first_difference(lines, &read);
        if (!text.changed_line ||
            (variant->source_folder && text_starts_with(text.found_at, variant->source_folder)))
            lines = &read;
    } else {
        text.found_at = has_copy ? variant->files[DUMP_OPENCL_C].path : NULL;
    }
    text.is_whole = lines == &copy || (lines == &read && !text.changed_line);
    struct stat status;
    text.is_newer = variant->built_at && text.found_at && stat(text.found_at, &status) == 0 &&
                    status.st_mtime > variant->built_at;
    text.lines = lines->items;
    text.line_count = lines->count;
    return text;
}

void source_text_expect_def(struct source_text *text, uint32_t line)
{
    const char *header = source_text_line(text, line);
    if (text->found_at && !(header && text_starts_with(header, "def ")))
        *text = (struct source_text){.found_at = text->found_at, .changed_line = line};
}

const char *source_text_line(const struct source_text *text, uint32_t line)
{
    return line < text->line_count ? text->lines[line] : NULL;
}
