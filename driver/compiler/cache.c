#include "driver/compiler/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sha2.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/array.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/message.h"

#define DEFAULT_MIB 1024
#define NAME_LENGTH (2 * (size_t)SHA256_DIGEST_LENGTH)

static uint64_t size_limit(void)
{
    const char *text = getenv("IGCDBG_CACHE_MIB");
    char *end = NULL;
    uint64_t mib = text && *text ? strtoull(text, &end, 10) : 0;
    return (end && !*end && mib <= UINT32_MAX ? mib : DEFAULT_MIB) << 20;
}

static char *folder_path(struct arena *arena)
{
    const char *own = getenv("IGCDBG_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own && *own)
        return arena_printf(arena, "%s/" CACHE_FOLDER_NAME, own);
    if (caches && *caches == '/')
        return arena_printf(arena, "%s/igcdbg/" CACHE_FOLDER_NAME, caches);
    return home && *home ? arena_printf(arena, "%s/.cache/igcdbg/" CACHE_FOLDER_NAME, home) : NULL;
}

/* Whoever can write there chooses the code that runs. */
static bool is_private(const char *folder)
{
    struct stat status;
    return stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(folder, W_OK) == 0;
}

void cache_report(const struct error *error)
{
    static atomic_bool has_reported;
    if (!atomic_exchange(&has_reported, true))
        message_print("%s; what the cache lacks is compiled again on the next run", error->message);
}

const char *cache_path(const struct buffer *key, struct arena *arena)
{
    const char *folder = size_limit() && !key->failed ? folder_path(arena) : NULL;
    if (folder && !file_make_folders(folder, 0700) && (errno == ENOSPC || errno == EDQUOT)) {
        struct error error;
        error_errno(&error, "cannot make %s", folder);
        cache_report(&error);
    }
    char *real = folder ? canonicalize_file_name(folder) : NULL, name[SHA256_DIGEST_STRING_LENGTH];
    const char *path =
        real && is_private(real)
            ? arena_printf(arena, "%s/%s", real, SHA256Data(key->data, key->size, name))
            : NULL;
    free(real);
    return path;
}

void cache_describe_file(const char *path, struct buffer *description)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    buffer_printf(description, "%s %jd %jd.%ld\n", path, (intmax_t)status.st_size,
                  (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static void describe_libraries(const char *libraries, struct buffer *description)
{
    char *copy = strdup(libraries), *rest = copy;
    description->failed |= !copy;
    for (const char *path; (path = strsep(&rest, "\n"));)
        cache_describe_file(path, description);
    free(copy);
}

/* ---- An entry is a list of parts, each a size, that many bytes and a NUL ---- */

static void put_part(struct buffer *entry, const struct buffer *part)
{
    entry->failed |= part->failed;
    buffer_uint(entry, part->size, sizeof(uint64_t));
    buffer_append(entry, buffer_text(part), part->size + 1);
}

static struct cursor take_part(struct cursor *entry)
{
    size_t size = cursor_u64(entry);
    const uint8_t *bytes = cursor_bytes(entry, size);
    cursor_u8(entry);
    return entry->failed ? cursor_make("", 0) : cursor_make(bytes, size);
}

static bool unpack(const char *path, struct buffer *contents)
{
    SCOPED(buffer) packed = {0};
    struct error ignored;
    size_t size = file_read(path, &packed, &ignored)
                      ? ZSTD_getFrameContentSize(packed.data, packed.size)
                      : SIZE_MAX;
    uint8_t *bytes = size <= FILE_SIZE_LIMIT ? buffer_extend(contents, size) : NULL;
    return bytes && ZSTD_decompress(bytes, size, packed.data, packed.size) == size;
}

static bool libraries_are_unchanged(struct cursor *entry)
{
    SCOPED(buffer) now = {0};
    describe_libraries(cursor_string(entry), &now);
    return !now.failed && strcmp(buffer_text(&now), cursor_string(entry)) == 0;
}

static bool restore_dumps(struct cursor *entry, const char *folder)
{
    SCOPED(arena) arena = {0};
    struct error ignored;
    bool ok = true;
    while (ok && folder && cursor_remaining(entry)) {
        const char *name = cursor_string(entry);
        struct cursor file = take_part(entry);
        const char *path = arena_printf(&arena, "%s/%s", folder, file_base_name(name));
        ok = path && !entry->failed && file_write(path, file.data, file.size, &ignored);
    }
    return ok;
}

bool cache_load(const char *path, struct cache_entry entry)
{
    SCOPED(buffer) contents = {0};
    bool ok = unpack(path, &contents);
    struct cursor parts = cursor_make(contents.data, contents.size);
    ok = ok && libraries_are_unchanged(&parts);
    struct cursor log = take_part(&parts), output = take_part(&parts);
    ok = ok && !parts.failed && restore_dumps(&parts, entry.dump_folder);
    if (ok) {
        buffer_append(entry.log, log.data, log.size);
        buffer_append(entry.output, output.data, output.size);
        utimensat(AT_FDCWD, path, NULL, 0);
    }
    return ok;
}

static bool put_dumps(struct buffer *entry, const char *folder)
{
    SCOPED(arena) arena = {0};
    struct file_paths paths = file_list(folder, "*", &arena);
    struct error ignored;
    bool ok = !arena.failed && access(folder, R_OK) == 0;
    for (size_t i = 0; ok && i < paths.count; i++) {
        struct stat status;
        if (stat(paths.items[i], &status) == 0 && S_ISDIR(status.st_mode))
            continue;
        SCOPED(buffer) file = {0};
        ok =
            file_read(paths.items[i], &file, &ignored) && entry->size + file.size < FILE_SIZE_LIMIT;
        buffer_printf(entry, "%s%c", file_base_name(paths.items[i]), '\0');
        put_part(entry, &file);
    }
    return ok;
}

static bool pack(const char *path, const struct buffer *contents)
{
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    size_t room = ZSTD_compressBound(contents->size);
    void *packed = packer ? malloc(room) : NULL;
    bool ok = packed && !ZSTD_isError(ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, 1));
    size_t size = ok ? ZSTD_compress2(packer, packed, room, contents->data, contents->size) : 0;
    ok = ok && !ZSTD_isError(size);
    struct error error;
    if (ok && !(ok = file_write(path, packed, size, &error)))
        cache_report(&error);
    free(packed);
    ZSTD_freeCCtx(packer);
    return ok;
}

/* ---- Eviction ---- */

struct stored_entry {
    const char *path;
    struct timespec used;
    uint64_t size;
};

static int newest_first(const void *left, const void *right)
{
    const struct timespec *a = &((const struct stored_entry *)left)->used;
    const struct timespec *b = &((const struct stored_entry *)right)->used;
    return a->tv_sec != b->tv_sec ? COMPARE(b->tv_sec, a->tv_sec) : COMPARE(b->tv_nsec, a->tv_nsec);
}

static bool is_entry_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == NAME_LENGTH && !name[NAME_LENGTH];
}

/* A folder holds sources, or what Triton has compiled. */
static uint64_t size_of(const char *path, const struct stat *status)
{
    SCOPED(arena) arena = {0};
    struct file_paths files = file_list(S_ISDIR(status->st_mode) ? path : NULL, "*", &arena);
    uint64_t size = (uint64_t)status->st_size;
    struct stat file;
    FOR_EACH (name, &files)
        size += lstat(*name, &file) == 0 ? (uint64_t)file.st_size : 0;
    return size;
}

static void evict(const char *stored)
{
    SCOPED(arena) arena = {0};
    ARRAY(struct stored_entry) entries = {0};
    const char *folder = dirname(arena_strdup(&arena, stored));
    struct file_paths paths = file_list(arena.failed ? NULL : folder, "*", &arena);
    struct stat status;
    FOR_EACH (path, &paths)
        if (is_entry_name(file_base_name(*path)) && lstat(*path, &status) == 0)
            ARRAY_APPEND(&arena, &entries, {*path, status.st_mtim, size_of(*path, &status)});
    ARRAY_SORT(&entries, newest_first);
    uint64_t total = 0, limit = size_limit();
    for (size_t i = 0; i < entries.count; i++)
        if ((total += entries.items[i].size) > limit)
            file_remove_tree(entries.items[i].path);
}

void cache_store(const char *path, struct cache_entry entry, const char *libraries)
{
    SCOPED(buffer) contents = {0};
    buffer_append(&contents, libraries, strlen(libraries) + 1);
    describe_libraries(libraries, &contents);
    buffer_uint(&contents, 0, 1);
    put_part(&contents, entry.log);
    put_part(&contents, entry.output);
    if ((!entry.dump_folder || put_dumps(&contents, entry.dump_folder)) && !contents.failed &&
        pack(path, &contents))
        evict(path);
}
