#include "inspect/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/packed.h"
#include "base/text.h"
#include "igc-dump/dump-name.h"

/* Dumps shrink to a tenth or, with one for each of IGC's passes, to a hundredth. What grows by far
 * more is refused before it is unpacked. The limits count an archive with those in it. */
#define SIZE_ALLOWANCE ((uint64_t)256 << 20)
#define SIZE_LIMIT ((uint64_t)4 << 30)
enum {
    GROWTH_LIMIT = 500,
    ENTRY_LIMIT = 200000,
    NESTING_LIMIT = 3,
    BLOCK_SIZE = 1 << 16,
};

struct link {
    const char *path, *target;
};

struct unpacker {
    const struct dump_search *search;
    uint64_t size_limit, size;
    size_t entry_count;
    bool is_refused; /* `error` is about a limit or this machine, and not about damage */
    struct error *error;
};

struct reader {
    struct unpacker *unpacker;
    const char *path;
    struct archive *archive;
    ARRAY(struct link) hard_links;
    ARRAY(const char *) inner_archives;
    struct arena arena;
};

static bool refuse(struct unpacker *unpacker)
{
    unpacker->is_refused = true;
    return false;
}

static bool fail_to_read(const struct reader *reader)
{
    const char *cause = archive_error_string(reader->archive);
    return error_set(reader->unpacker->error,
                     "offset %#" PRIx64 ": it is cut, damaged, or no zip or tar archive (%.*s)",
                     (uint64_t)archive_filter_bytes(reader->archive, -1),
                     (int)strcspn(cause ? cause : "", "\n"), cause ? cause : "");
}

/* Every name stays below the archive, also one that starts at the root or has `..` in it. */
static const char *member_path(struct reader *reader, const char *name)
{
    SCOPED(buffer) path = {0};
    buffer_puts(&path, reader->path);
    for (size_t length; *name; name += length + (name[length] != '\0')) {
        length = strcspn(name, "/\\");
        if (length > 2 || strspn(name, ".") < length)
            buffer_printf(&path, "/%.*s", (int)length, name);
    }
    reader->arena.failed |= path.failed;
    return arena_strdup(&reader->arena, buffer_text(&path));
}

static bool has_room(struct unpacker *unpacker, uint64_t size)
{
    if (size <= unpacker->size_limit - unpacker->size)
        return true;
    error_format(unpacker->error, "unpacked, it is over the limit of %" PRIu64 " MiB for its size",
                 unpacker->size_limit >> 20);
    return refuse(unpacker);
}

/* The size in a header may be absent or a lie, so the bytes are counted too. */
static bool copy_data(struct reader *reader, const char *path)
{
    struct unpacker *unpacker = reader->unpacker;
    uint64_t start = packed_size();
    char block[BLOCK_SIZE];
    for (la_ssize_t got; (got = archive_read_data(reader->archive, block, sizeof block));) {
        if (got < 0)
            return fail_to_read(reader);
        if (!has_room(unpacker, got) || !packed_append(block, got, unpacker->error))
            return refuse(unpacker);
        unpacker->size += got;
    }
    reader->arena.failed |= path && !packed_add(path, start, packed_size() - start);
    return true;
}

static bool take_entry(struct reader *reader, struct archive_entry *entry)
{
    struct unpacker *unpacker = reader->unpacker;
    if (++unpacker->entry_count > ENTRY_LIMIT) {
        error_format(unpacker->error, "it is over the limit of %d files", ENTRY_LIMIT);
        return refuse(unpacker);
    }
    if (!has_room(unpacker, archive_entry_size(entry)))
        return false;
    const char *name = archive_entry_pathname(entry), *target = archive_entry_hardlink(entry);
    const char *path = name && strlen(name) < PATH_MAX ? member_path(reader, name) : NULL;
    mode_t type = archive_entry_filetype(entry);
    if (!path)
        dump_search_leave_out(unpacker->search, reader->path,
                              "one of its files, whose name is too long or cannot be read");
    else if (target && strlen(target) < PATH_MAX)
        ARRAY_APPEND(&reader->arena, &reader->hard_links, {path, member_path(reader, target)});
    else if (type != AE_IFREG && type != AE_IFDIR)
        dump_search_leave_out(unpacker->search, path, "it is a link or a special file");
    bool is_file = path && !target && type == AE_IFREG && strcmp(path, reader->path) != 0;
    if (is_file && dump_name_is_archive(path) && !text_starts_with(file_base_name(path), "._"))
        ARRAY_APPEND(&reader->arena, &reader->inner_archives, path);
    return copy_data(reader, is_file ? path : NULL);
}

static bool read_entries(struct reader *reader, int depth)
{
    struct archive *archive = reader->archive;
    archive_read_support_format_zip(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    SCOPED(buffer) bytes = {0};
    if (depth && !file_read(reader->path, &bytes, reader->unpacker->error))
        return false;
    int status = depth ? archive_read_open_memory(archive, bytes.data, bytes.size)
                       : archive_read_open_filename(archive, reader->path, BLOCK_SIZE);
    while (status == ARCHIVE_OK && !reader->arena.failed) {
        struct archive_entry *entry;
        status = archive_read_next_header(archive, &entry);
        /* A warning is about a name that is not UTF-8. */
        status = status == ARCHIVE_WARN ? ARCHIVE_OK : status;
        if (status == ARCHIVE_OK && !take_entry(reader, entry))
            return false;
    }
    return status == ARCHIVE_EOF || fail_to_read(reader);
}

static void add_hard_links(struct reader *reader)
{
    FOR_EACH (link, &reader->hard_links) {
        const struct packed_file *file = link->target ? packed_find(link->target) : NULL;
        if (file)
            reader->arena.failed |= !packed_add(link->path, file->offset, file->size);
        else
            dump_search_leave_out(reader->unpacker->search, link->path,
                                  "it is a link to a file that the archive lacks");
    }
}

/* Archives that are nested more deeply stay files, and the search says that it leaves them out. */
static void unpack(struct unpacker *unpacker, const char *path, int depth)
{
    struct reader reader = {unpacker, path, .archive = archive_read_new()};
    if (reader.archive && !read_entries(&reader, depth) && !unpacker->is_refused) {
        error_format_context(unpacker->error, "%s", path);
        dump_search_report(unpacker->search, unpacker->error);
    }
    archive_read_free(reader.archive);
    if (reader.hard_links.count || reader.inner_archives.count)
        packed_publish();
    add_hard_links(&reader);
    if (!reader.archive || reader.arena.failed)
        unpacker->is_refused = !error_no_memory(unpacker->error);
    FOR_EACH (inner, &reader.inner_archives)
        if (!unpacker->is_refused && depth + 1 < NESTING_LIMIT)
            unpack(unpacker, *inner, depth + 1);
    arena_deinit(&reader.arena);
}

static bool has_archive_magic(const char *path)
{
    static const struct {
        size_t offset;
        const char *bytes;
    } magics[] = {{0, "PK\3\4"},
                  {0, "PK\5\6"},
                  {0, "\x1f\x8b"},
                  {0, "BZh"},
                  {0, "\xfd"
                      "7zXZ"},
                  {0, "\x28\xb5\x2f\xfd"},
                  {257, "ustar"}};
    SCOPED(buffer) start = {0};
    struct error ignored;
    if (!file_read_part(path, 0, 512, &start, &ignored))
        return false;
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (start.size > magics[i].offset &&
            text_starts_with(buffer_text(&start) + magics[i].offset, magics[i].bytes))
            return true;
    return false;
}

bool archive_unpack(const struct dump_search *search, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", search->path ? search->path : "");
    struct stat status;
    for (char *slash; stat(path, &status) != 0; *slash = '\0')
        if (!(slash = strrchr(path, '/')))
            return true;
    if (!S_ISREG(status.st_mode) || packed_is_folder(path) ||
        !(has_archive_magic(path) || dump_name_is_archive(path)))
        return true;
    uint64_t limit = SIZE_ALLOWANCE + GROWTH_LIMIT * (uint64_t)status.st_size;
    struct unpacker unpacker = {search, limit < SIZE_LIMIT ? limit : SIZE_LIMIT, .error = error};
    unpack(&unpacker, path, 0);
    packed_publish();
    if (unpacker.is_refused)
        return error_context(error, "%s", path);
    return packed_is_folder(path) || error_set(error, "%s: no kernel found", path);
}
