#include "debugger/remote/shown-source.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"

/* GDB shows the other controls of a line as ^A and so on. */
static bool has_escapes(const struct buffer *text)
{
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\033' ||
            (text->data[i] == 0xc2 && (text->data[i + 1] & 0xe0) == 0x80))
            return true;
    return false;
}

static bool write_escaped(const char *path, struct buffer *text)
{
    FILE *stream = fopen(path, "wxe");
    if (!stream)
        return false;
    for (size_t i = 0; i < text->size; i++)
        if (text->data[i] == '\0' || (text->data[i] == '\r' && text->data[i + 1] == '\n'))
            text->data[i] = ' ';
    text_print(stream, buffer_text(text));
    return fclose(stream) == 0;
}

const char *shown_source(const char *path, const char *folder, struct arena *arena)
{
    char safe[4 * PATH_MAX];
    text_copy_safely(safe, sizeof safe, path);
    SCOPED(buffer) text = {0};
    struct error error;
    bool is_read = file_read(path, &text, &error);
    if (strcmp(safe, path) == 0 && !has_escapes(&text))
        return path;
    char *own = arena_printf(arena, "%s/escaped-XXXXXX", folder);
    bool has_folder = own && mkdtemp(own);
    const char *copy = own ? arena_printf(arena, "%s/%s", own, file_base_name(safe)) : NULL;
    /* Failing that, GDB finds no source. */
    if (copy && has_folder && is_read)
        write_escaped(copy, &text);
    return copy;
}

struct model shown_source_model(const struct model *model, const char *folder, struct arena *arena)
{
    struct model shown = *model;
    shown.files = arena_alloc(arena, model->file_count + 1, sizeof *shown.files);
    for (size_t i = 0; shown.files && i < model->file_count; i++) {
        struct model_file file = *model->files[i];
        const char *path = shown_source(file.path, folder, arena);
        if (path != file.path)
            file.path = file.name = path;
        shown.files[i] = arena_copy(arena, &file, sizeof file);
    }
    return shown;
}
