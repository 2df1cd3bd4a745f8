#include "driver/compiler/includes.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"

#define MAX_FILES 1000
#define BLANKS " \t\r\n"

struct scan {
    ARRAY(const char *) folders;
    /* Real paths. */
    ARRAY(const char *) files;
    struct buffer *description;
    struct arena arena;
};

static bool mentions_the_time(const char *text)
{
    return strstr(text, "__DATE__") || strstr(text, "__TIME");
}

/* Takes the next word of the options, without its quotes; NULL at their end. */
static char *next_option(struct arena *arena, const char **options)
{
    const char *at = *options + strspn(*options, BLANKS);
    char *word = *at ? arena_strdup(arena, at) : NULL, *end = word;
    for (bool quoted = false; word && *at && (quoted || !strchr(BLANKS, *at)); at++) {
        if (*at == '"')
            quoted = !quoted;
        else
            *end++ = *at;
    }
    if (word)
        *end = '\0';
    *options = at;
    return word;
}

static bool read_options(struct scan *scan, const char *options)
{
    if (mentions_the_time(options) || strpbrk(options, "\\'"))
        return false;
    ARRAY_APPEND(&scan->arena, &scan->folders, ".");
    for (const char *word; (word = next_option(&scan->arena, &options));) {
        /* -include, -isystem and the like, and a file of further options. */
        if (text_starts_with(word, "-i") || word[0] == '@')
            return false;
        if (text_starts_with(word, "-I") &&
            (word = word[2] ? word + 2 : next_option(&scan->arena, &options)))
            ARRAY_APPEND(&scan->arena, &scan->folders, word);
    }
    return true;
}

static bool scan_text(struct scan *scan, const char *source, const char *folder);

static bool is_new(struct scan *scan, const char *path)
{
    FOR_EACH (known, &scan->files)
        if (strcmp(*known, path) == 0)
            return false;
    const char *copy = arena_strdup(&scan->arena, path);
    return copy && ARRAY_APPEND(&scan->arena, &scan->files, copy);
}

static bool scan_file(struct scan *scan, const char *folder, const char *name)
{
    char *path = arena_printf(&scan->arena, "%s/%s", name[0] == '/' ? "" : folder, name);
    char *real = path ? canonicalize_file_name(path) : NULL;
    SCOPED(buffer) contents = {0};
    struct error ignored;
    bool ok = scan->files.count < MAX_FILES;
    if (real)
        buffer_printf(scan->description, "include %s\n", real);
    if (ok && real && is_new(scan, real)) {
        ok = file_read(real, &contents, &ignored);
        buffer_uint(scan->description, contents.size, sizeof(uint64_t));
        buffer_append(scan->description, buffer_text(&contents), contents.size);
        ok = ok && scan_text(scan, buffer_text(&contents), dirname(path));
    }
    free(real);
    return ok;
}

/* `rest` follows the word "include" on a line that may be a directive. */
static bool scan_directive(struct scan *scan, const char *rest, const char *folder)
{
    rest = text_skip_blanks(rest);
    const char *end = *rest == '"' || *rest == '<' ? strpbrk(rest + 1, "\">") : NULL;
    const char *name = end ? arena_strndup(&scan->arena, rest + 1, (size_t)(end - rest - 1)) : NULL;
    bool ok = name && scan_file(scan, folder, name);
    for (size_t i = 0; ok && i < scan->folders.count; i++)
        ok = scan_file(scan, scan->folders.items[i], name);
    return ok;
}

static char *join_continued_lines(struct arena *arena, const char *source)
{
    char *text = arena_strdup(arena, source), *end = text;
    for (const char *at = source; text && *at; at++) {
        const char *after = *at == '\\' ? at + 1 + strspn(at + 1, " \t\r") : "";
        if (*after == '\n')
            at = after;
        else
            *end++ = *at;
    }
    if (text)
        *end = '\0';
    return text;
}

static bool scan_text(struct scan *scan, const char *source, const char *folder)
{
    char *text = join_continued_lines(&scan->arena, source);
    bool ok = text && !mentions_the_time(text) && !strstr(text, "__has_include");
    for (const char *line; ok && (line = strsep(&text, "\r\n"));) {
        const char *word = strchr(line, '#');
        if (!word)
            continue;
        word = text_skip_blanks(word + 1);
        if (text_starts_with(word, "include"))
            ok = scan_directive(scan, word + strlen("include"), folder);
        else
            ok = !text_starts_with(word, "import") && !text_starts_with(word, "/*");
    }
    return ok;
}

bool includes_describe(const char *source, const char *options, struct buffer *description)
{
    struct scan scan = {.description = description};
    bool ok = read_options(&scan, options) && scan_text(&scan, source, ".") && !scan.arena.failed;
    arena_deinit(&scan.arena);
    return ok;
}
