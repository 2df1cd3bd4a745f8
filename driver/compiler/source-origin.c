#include "driver/compiler/source-origin.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "driver/compiler/cache.h"

/* These keep a build quick in a folder that holds anything else. */
#define MAX_FILE_SIZE (4 << 20)
#define MAX_ENTRIES 2000
#define MAX_DEPTH 2
/* A shorter .cl file could be found inside a source by chance. */
#define MIN_PART_SIZE 32

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* PyOpenCL ends a source with this and a random name when its own cache is on. */
#define PYOPENCL_SUFFIX "\n\n__constant int pyopencl_defeat_cache_"

/* Text without what an editor, a Python literal or textwrap.dedent changes within a line, and
 * without empty lines at its ends. */
struct normal_text {
    struct buffer text;
    size_t first_line;
};

struct search {
    const char *source;
    struct normal_text normalised;
    struct source_origin found;
    unsigned entries_left;
    struct arena *arena;
};

static struct normal_text normalise(const char *text, size_t size)
{
    struct normal_text normalised = {.first_line = 1};
    uint8_t *kept = buffer_extend(&normalised.text, size);
    size_t count = 0;
    for (size_t i = text_starts_with(text, BYTE_ORDER_MARK) ? 3 : 0; kept && i < size; i++) {
        if (text[i] == '\n' && count == 0)
            normalised.first_line++;
        else if (!strchr(" \t\r\\", text[i]))
            kept[count++] = (uint8_t)text[i];
    }
    while (count > 0 && kept[count - 1] == '\n')
        count--;
    buffer_truncate(&normalised.text, count);
    return normalised;
}

/* The line of `whole` on which `part` begins, or 0. */
static size_t find_line(const struct normal_text *whole, const struct normal_text *part)
{
    const char *text = buffer_text(&whole->text);
    const char *found = part->text.size ? strstr(text, buffer_text(&part->text)) : NULL;
    size_t line = whole->first_line;
    for (; found && text < found; text++)
        line += *text == '\n';
    return found ? line : 0;
}

static size_t offset_of_line(const char *text, size_t line)
{
    const char *at = text;
    while (--line > 0 && strchr(at, '\n'))
        at = strchr(at, '\n') + 1;
    return (size_t)(at - text);
}

static void compare(struct search *search, const char *path, const struct buffer *contents)
{
    struct normal_text file = normalise(buffer_text(contents), contents->size);
    size_t source_line = search->normalised.first_line,
           line = find_line(&file, &search->normalised);
    /* Programs often put their own definitions before a file that they have read. */
    if (!line && text_ends_with(path, ".cl") && file.text.size >= MIN_PART_SIZE &&
        text_ends_with(buffer_text(&search->normalised.text), buffer_text(&file.text))) {
        source_line = find_line(&search->normalised, &file);
        line = file.first_line;
    }
    char *real = line ? canonicalize_file_name(path) : NULL;
    if (real)
        search->found = (struct source_origin){arena_strdup(search->arena, real),
                                               offset_of_line(search->source, source_line), line};
    free(real);
    buffer_deinit(&file.text);
}

/* Returns whether it is a file that may hold source. */
static bool search_file(struct search *search, const char *path)
{
    struct stat status;
    SCOPED(buffer) contents = {0};
    struct error ignored;
    bool is_text = path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_size <= MAX_FILE_SIZE && file_read(path, &contents, &ignored) &&
                   strlen(buffer_text(&contents)) == contents.size;
    if (is_text && !search->found.path)
        compare(search, path, &contents);
    return is_text;
}

/* The folders of earlier runs' dumps, and the cache's. */
static bool holds_copies(const char *name)
{
    return fnmatch("build-[0-9][0-9][0-9]*", name, 0) == 0 || strcmp(name, CACHE_FOLDER_NAME) == 0;
}

/* Files come before the folders beside them, and each in the order of their names. */
static void search_folder(struct search *search, const char *folder, unsigned depth)
{
    struct dirent **entries = NULL;
    int count = search->found.path ? 0 : scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < 2 * count && !search->found.path && search->entries_left; i++) {
        const char *name = entries[i % count]->d_name;
        bool is_source = text_ends_with(name, ".cl") || text_ends_with(name, ".py");
        bool may_enter =
            depth < MAX_DEPTH && entries[i % count]->d_type != DT_REG && !holds_copies(name);
        if (name[0] == '.' || !(i < count ? is_source : may_enter))
            continue;
        search->entries_left--;
        const char *path = arena_printf(search->arena, "%s/%s", folder, name);
        if (i < count)
            search_file(search, path);
        else if (path)
            search_folder(search, path, depth + 1);
    }
    while (count > 0)
        free(entries[--count]);
    free(entries);
}

static void search_around_program(struct search *search)
{
    ARRAY(char *) folders = {0};
    /* The program may have left the folder where it was started, but seldom changes this. */
    const char *start = getenv("PWD");
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    char *argument = NULL;
    for (size_t room = 0; arguments && getdelim(&argument, &room, '\0', arguments) > 0;) {
        char *paths[] = {arena_strdup(search->arena, argument),
                         start ? arena_printf(search->arena, "%s/%s", start, argument) : NULL};
        char *path = search_file(search, paths[0])   ? paths[0]
                     : search_file(search, paths[1]) ? paths[1]
                                                     : NULL;
        if (path)
            ARRAY_APPEND(search->arena, &folders, dirname(path));
    }
    free(argument);
    if (arguments)
        fclose(arguments);
    FOR_EACH (folder, &folders)
        search_folder(search, *folder, 0);
    search_folder(search, ".", 0);
}

struct source_origin source_origin_find(const char *source, struct arena *arena)
{
    const char *suffix = strstr(source, PYOPENCL_SUFFIX);
    struct search search = {
        .source = source,
        .normalised = normalise(source, suffix ? (size_t)(suffix - source) : strlen(source)),
        .entries_left = MAX_ENTRIES,
        .arena = arena,
    };
    search_around_program(&search);
    buffer_deinit(&search.normalised.text);
    return search.found;
}

void source_origin_mark(const char *source, const struct source_origin *origin,
                        struct buffer *marked)
{
    buffer_append(marked, source, origin->offset);
    buffer_printf(marked, "#line %zu \"", origin->line);
    for (const unsigned char *at = (const unsigned char *)origin->path; *at; at++)
        buffer_printf(marked, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c",
                      *at);
    buffer_puts(marked, "\"\n");
    source += origin->offset;
    buffer_puts(marked, text_starts_with(source, BYTE_ORDER_MARK) ? source + 3 : source);
}
