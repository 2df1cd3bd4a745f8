#include "driver/compiler/kept-text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sha2.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "driver/compiler/cache.h"
#include "runtime/protocol/kept-text.h"
#include "runtime/protocol/protocol.h"

/* Of a file's name. */
#define NAME_LIMIT 100

const char *kept_text_write(const struct keeper *keeper, const char *folder, const char *name,
                            const void *bytes, size_t size)
{
    const char *path = arena_printf(keeper->arena, "%s/%s", folder, name);
    char *copy = path ? arena_strdup(keeper->arena, path) : NULL;
    if (!copy) {
        error_no_memory(keeper->error);
        return NULL;
    }
    file_make_folders(dirname(copy), 0777);
    if (file_write(path, bytes, size, keeper->error))
        return path;
    *keeper->has_lost_write = true;
    return NULL;
}

const char *kept_text_write_cached(const struct keeper *keeper, const char **cached,
                                   const char *name, const void *bytes, size_t size)
{
    struct error error;
    bool is_lost = false;
    const struct keeper attempt = {NULL, keeper->arena, &error, &is_lost};
    const char *path = *cached ? kept_text_write(&attempt, *cached, name, bytes, size) : NULL;
    if (path)
        return path;
    if (is_lost)
        cache_report(&error);
    *cached = NULL;
    return kept_text_write(keeper, keeper->dump_folder, name, bytes, size);
}

static const char *keep(const struct keeper *keeper, const char *name, const char *text)
{
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "kept%c%s", 0, text);
    const char *cached = cache_path(&key, keeper->arena);
    const char *below = name ? arena_printf(keeper->arena, KEPT_TEXT_FOLDER "%s", name) : NULL;
    if (!below) {
        error_no_memory(keeper->error);
        return NULL;
    }
    /* The cache drops first what was used longest ago. */
    if (cached)
        utimensat(AT_FDCWD, cached, NULL, 0);
    size_t size = strlen(text);
    if (!kept_text_write(keeper, keeper->dump_folder, file_base_name(name), text, size))
        return NULL;
    return kept_text_write_cached(keeper, &cached, below + 1, text, size);
}

const char *kept_text_of_cell(const struct keeper *keeper, const char *name, const char *text)
{
    /* ipykernel names a cell like a file: /tmp/ipykernel_PID/HASH.py. */
    const char *base = name[0] == '<' ? name : file_base_name(name);
    char *plain =
        arena_printf(keeper->arena, "%.*s", NAME_LIMIT, base[strspn(base, ".")] ? base : "cell");
    for (char *at = plain; at && *at; at++)
        if (*at == '/' || *at == '"' || *at == '\\' || iscntrl((unsigned char)*at))
            *at = '_';
    return keep(keeper, plain, text);
}

/* The size of the name, the comment or the directive that is there; or else 1. */
static size_t token_size(const char *at)
{
    const char *comment_end = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (comment_end)
        return (size_t)(comment_end + 2 - at);
    if (*at == '#' || text_starts_with(at, "//"))
        return strcspn(at, "\n");
    size_t size = 0;
    while (isalnum((unsigned char)at[size]) || at[size] == '_')
        size++;
    return size ? size : 1;
}

static bool is_word(const char *at, size_t size, const char *word)
{
    return size == strlen(word) && strncmp(at, word, size) == 0;
}

/* OpenVINO names each kernel in a macro: #define KERNEL(name) __kernel void softmax_0. */
static const char *kernel_in_directive(struct arena *arena, const char *at, size_t size)
{
    static const char mark[] = "kernel void ";
    const char *found = *at == '#' ? memmem(at, size, mark, strlen(mark)) : NULL;
    const char *name = found ? found + strlen(mark) : "";
    size = token_size(name);
    bool is_last = isalpha((unsigned char)*name) && strchr("\r\n", name[size]);
    return is_last ? arena_strndup(arena, name, size < NAME_LIMIT ? size : NAME_LIMIT) : NULL;
}

/* The first name before a bracket that follows `kernel` and `void`, in either order. Portable code
 * spells the first as a macro. */
static const char *first_kernel(struct arena *arena, const char *source)
{
    bool is_kernel = false, is_void = false;
    unsigned brackets = 0;
    for (size_t size; *source; source += size) {
        size = token_size(source);
        const char *defined = kernel_in_directive(arena, source, size);
        if (defined)
            return defined;
        bool is_name = isalpha((unsigned char)*source) || *source == '_';
        brackets += (*source == '(') - (*source == ')' && brackets);
        if (is_kernel && is_void && is_name && !brackets && !text_starts_with(source, "__attr") &&
            source[size + strspn(source + size, " \t\r\n")] == '(')
            return arena_strndup(arena, source, size < NAME_LIMIT ? size : NAME_LIMIT);
        bool goes_on = !strchr(";{}", *source);
        is_kernel =
            goes_on && (is_kernel || is_word(source, size, "kernel") ||
                        is_word(source, size, "__kernel") || is_word(source, size, "KERNEL"));
        is_void = goes_on && (is_void || is_word(source, size, "void"));
    }
    return "program";
}

/* A name is taken by a link in the session's folder, to the hash of the text that has it. */
static bool claim_name(const char *link, const char *hash)
{
    char owner[SHA256_DIGEST_STRING_LENGTH] = "";
    return symlink(hash, link) == 0 || errno != EEXIST ||
           readlink(link, owner, sizeof owner - 1) < 0 || strcmp(owner, hash) == 0;
}

const char *kept_text_of_program(const struct keeper *keeper, const char *source)
{
    struct arena *arena = keeper->arena;
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)source, strlen(source), hash);
    const char *kernel = first_kernel(arena, source), *name = kernel;
    for (unsigned number = 2; name; number++) {
        const char *link =
            arena_printf(arena, "%s/name-%s", getenv(PROTOCOL_SESSION_VARIABLE), name);
        if (!link || claim_name(link, hash))
            break;
        name = arena_printf(arena, "%s-%u", kernel, number);
    }
    return keep(keeper, name ? arena_printf(arena, "%s/" KEPT_TEXT_GENERATED, name) : NULL, source);
}
