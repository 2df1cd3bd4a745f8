#include "debugger/dap/sources.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "dwarf/language/library.h"
#include "runtime/protocol/kept-text.h"

void sources_deinit(struct sources *sources)
{
    arena_deinit(&sources->arena);
    *sources = (struct sources){0};
}

static bool has_contents(const char *path, const struct buffer *text)
{
    SCOPED(buffer) own = {0};
    struct error ignored;
    return file_read_part(path, 0, text->size + 1, &own, &ignored) && own.size == text->size &&
           memcmp(buffer_text(&own), buffer_text(text), own.size) == 0;
}

/* A capture may come from someone else, so no file of ours is shown for it but an exact copy. */
static void look_for(struct sources *sources, struct source *source)
{
    const char *path = source->path;
    bool may_be_opened = !kept_text_name(path) && wire_is_utf8(path, strlen(path));
    if (!sources->captured && may_be_opened) {
        source->is_on_disk = access(path, R_OK) == 0;
        return;
    }
    SCOPED(buffer) text = {0};
    struct error ignored;
    const char *kept = !sources->captured ? path
                       : text_starts_with(path, "../") || strstr(path, "/../")
                           ? NULL
                           : arena_printf(&sources->arena, "%s/%s", sources->captured, path);
    if (!kept || !file_read(kept, &text, &ignored))
        return;
    source->is_on_disk = may_be_opened && has_contents(path, &text);
    if (!source->is_on_disk)
        source->text = arena_strndup(&sources->arena, buffer_text(&text), source->size = text.size);
}

static const struct source *find_or_add(struct sources *sources, const char *path)
{
    FOR_EACH (known, &sources->all)
        if (strcmp(known->path, path) == 0)
            return known;
    struct source source = {.path = arena_strdup(&sources->arena, path)};
    if (!source.path)
        return NULL;
    look_for(sources, &source);
    return ARRAY_APPEND(&sources->arena, &sources->all, source);
}

static bool is_named(const struct sources *sources, const char *path)
{
    FOR_EACH (named, &sources->named)
        if (strcmp(*named, path) == 0)
            return true;
    return false;
}

const char *sources_editors_path(const struct sources *sources, const char *path)
{
    if (is_named(sources, path))
        return path;
    FOR_EACH (named, &sources->named)
        if (file_is_same(*named, path))
            return *named;
    return path;
}

json_t *sources_describe(struct sources *sources, const char *path)
{
    const struct source *source = path ? find_or_add(sources, path) : NULL;
    if (!source || !(source->is_on_disk || source->text))
        return NULL;
    const char *kept = kept_text_name(path);
    if (source->is_on_disk)
        path = sources_editors_path(sources, path);
    return json_pack("{so so* so* ss*}", "name", wire_text(kept ? kept : file_base_name(path)),
                     "path", json_string(path), "sourceReference",
                     source->text ? json_integer(source - sources->all.items + 1) : NULL,
                     "presentationHint", is_library_file(path) ? "deemphasize" : NULL);
}

const struct source *sources_find(const struct sources *sources, int64_t reference)
{
    return (uint64_t)reference - 1 < sources->all.count ? &sources->all.items[reference - 1] : NULL;
}

/* The path comes first: an editor keeps its breakpoints from one session to the next, and with them
 * references that now mean something else. */
const char *sources_read_path(struct sources *sources, struct request *request)
{
    const json_t *given = request_object(request, request->arguments, "source");
    const char *path = request_optional_text(request, given, "path");
    const struct source *source =
        sources_find(sources, request_integer(request, given, "sourceReference", 0, 0));
    if (!path && !source)
        request_fail(request, "'source' has no 'path', and no 'sourceReference' of this session");
    if (path && path[0] == '/' && !is_named(sources, path)) {
        const char *copy = arena_strdup(&sources->arena, path);
        if (copy)
            ARRAY_APPEND(&sources->arena, &sources->named, copy);
    }
    return path ? path : source ? source->path : "";
}
