#include "driver/source/documents.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <search.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

/* These keep the one search quick in a folder that holds anything else. */
#define SEARCH_ENTRY_LIMIT 2000
#define SEARCH_BYTE_LIMIT (32 << 20)
#define SEARCH_DEPTH_LIMIT 2

/* A search tree, and the memory that never changes. */
static void *known;
static struct arena arena;

static int compare_documents(const void *left, const void *right)
{
    const struct document *a = left, *b = right;
    return a->is_python != b->is_python ? COMPARE(a->is_python, b->is_python)
                                        : strcmp(a->name, b->name);
}

static struct document *find_or_add(const char *name, bool is_python)
{
    struct document key = {.name = name, .is_python = is_python};
    struct document **node = tfind(&key, &known, compare_documents);
    if (node)
        return *node;
    key.name = arena_strdup(&arena, name);
    struct document *document = key.name ? arena_copy(&arena, &key, sizeof key) : NULL;
    return document && tsearch(document, &known, compare_documents) ? document : NULL;
}

/* Returns whether a line was left out. */
static bool add_whole_text(struct literals *literals, const char *text, bool with_includes)
{
    struct bare_span span = {.begin = literals->text.characters.size};
    bool has_gaps = false;
    for (uint32_t line = 1; *text; line++) {
        bool is_kept = with_includes || !text_starts_with(text, "#include");
        has_gaps |= !is_kept;
        for (bool has_ended = false; *text && !has_ended; text++) {
            has_ended = *text == '\n';
            if (is_kept)
                bare_text_add(&literals->text, *text, line);
        }
    }
    span.end = literals->text.characters.size;
    bare_text_add(&literals->text, LITERAL_END, 0);
    if (!literals->text.characters.failed)
        ARRAY_APPEND(&literals->arena, &literals->all, {span, NULL});
    return has_gaps;
}

static void read_file(struct document *document)
{
    struct literals *literals = &document->literals;
    SCOPED(buffer) contents = {0};
    struct error ignored;
    literals_deinit(literals);
    if (!file_read(document->name, &contents, &ignored) ||
        strlen(buffer_text(&contents)) != contents.size)
        return;
    if (document->is_python) {
        literals_read(literals, buffer_text(&contents));
        return;
    }
    /* Libraries that join files themselves, as silx does for pyFAI, leave out their #includes. */
    if (add_whole_text(literals, buffer_text(&contents), false))
        add_whole_text(literals, buffer_text(&contents), true);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

const struct document *document_of_file(const char *path, bool is_python, size_t size_limit)
{
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        (size_t)status.st_size > size_limit)
        return NULL;
    char *real = canonicalize_file_name(path);
    struct document *document = real ? find_or_add(real, is_python) : NULL;
    free(real);
    if (document && !is_unchanged(&document->status, &status)) {
        free(document->cell_text);
        document->cell_text = NULL;
        document->status = status;
        read_file(document);
    }
    return document;
}

const struct document *document_of_cell(const char *name, const char *text)
{
    struct document *document = find_or_add(name, true);
    if (!document || (document->cell_text && strcmp(document->cell_text, text) == 0))
        return document;
    free(document->cell_text);
    literals_deinit(&document->literals);
    literals_read(&document->literals, text);
    document->status = (struct stat){0};
    return (document->cell_text = strdup(text)) ? document : NULL;
}

static const struct document *add_file(struct documents *list, const char *path)
{
    const struct document *document =
        path ? document_of_file(path, text_ends_with(path, ".py"), DOCUMENT_SIZE_LIMIT) : NULL;
    if (document)
        ARRAY_APPEND(&arena, list, document);
    return document;
}

const struct documents *documents_on_command_line(void)
{
    static struct documents list;
    static bool is_read;
    FILE *arguments = is_read ? NULL : fopen("/proc/self/cmdline", "re");
    is_read = true;
    if (!arguments)
        return &list;
    /* The program may have left the folder where it was started, but seldom changes this. */
    const char *start = getenv("PWD");
    char *argument = NULL;
    for (size_t room = 0; getdelim(&argument, &room, '\0', arguments) > 0;)
        if (!add_file(&list, argument) && start)
            add_file(&list, arena_printf(&arena, "%s/%s", start, argument));
    free(argument);
    fclose(arguments);
    return &list;
}

struct search {
    struct documents found;
    size_t entries, bytes;
};

/* The folders of earlier runs' dumps, and the cache's. */
static bool holds_copies(const char *name)
{
    return fnmatch("build-[0-9][0-9][0-9]*", name, 0) == 0 ||
           fnmatch("programs-[0-9]", name, 0) == 0;
}

static bool may_go_on(const struct search *search)
{
    return search->entries < SEARCH_ENTRY_LIMIT && search->bytes < SEARCH_BYTE_LIMIT;
}

/* Files come before the folders beside them, and each in the order of their names. */
static void search_folder(struct search *search, const char *folder, unsigned depth)
{
    struct dirent **entries = NULL;
    int count = folder && may_go_on(search) ? scandir(folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < 2 * count && may_go_on(search); i++) {
        const char *name = entries[i % count]->d_name;
        bool is_source = text_ends_with(name, ".cl") || text_ends_with(name, ".py");
        bool may_enter = depth < SEARCH_DEPTH_LIMIT && entries[i % count]->d_type != DT_REG &&
                         !holds_copies(name);
        if (name[0] == '.' || !(i < count ? is_source : may_enter))
            continue;
        search->entries++;
        const char *path = arena_printf(&arena, "%s/%s", folder, name);
        const struct document *document = i < count ? add_file(&search->found, path) : NULL;
        search->bytes += document ? (size_t)document->status.st_size : 0;
        if (i >= count)
            search_folder(search, path, depth + 1);
    }
    while (count > 0)
        free(entries[--count]);
    free(entries);
}

const struct documents *documents_nearby(void)
{
    static struct search search;
    static bool is_done;
    if (is_done)
        return &search.found;
    is_done = true;
    const struct documents *named = documents_on_command_line();
    for (size_t i = 0; i < named->count; i++) {
        /* Not the interpreter's folder, nor that of a data file. */
        char *path = named->items[i]->literals.all.count
                         ? arena_strdup(&arena, named->items[i]->name)
                         : NULL;
        search_folder(&search, path ? dirname(path) : NULL, 0);
    }
    search_folder(&search, ".", 0);
    return &search.found;
}
