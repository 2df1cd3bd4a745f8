/* The archive is read twice: for its list of files and its manifest, and then for the files. Only
 * regular files are ever made from it, so no name can lead through a link. */
#include "runtime/capture/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/capture/format.h"
#include "runtime/capture/manifest.h"

#define BLOCK_SIZE 65536

struct unpacker {
    int descriptor;
    const char *folder;
    struct arena *arena;
    struct archive *archive;
    /* By name, the size of each file; and of each that is to be unpacked. */
    json_t *sizes, *wanted;
    uint64_t entry_count, total_size;
    struct buffer manifest_text;
    struct manifest manifest;
    struct error *error;
};

static bool fail_to_read(const struct unpacker *unpacker)
{
    const char *cause = archive_error_string(unpacker->archive);
    return error_set(unpacker->error, "it is cut short, damaged, or not a capture (%.*s)",
                     (int)strcspn(cause ? cause : "", "\n"), cause ? cause : "");
}

static bool walk(struct unpacker *unpacker,
                 bool (*visit)(struct unpacker *unpacker, struct archive_entry *entry))
{
    unpacker->archive = archive_read_new();
    if (!unpacker->archive)
        return error_no_memory(unpacker->error);
    /* This reader goes by the list at the archive's end, so it takes no file that is cut. */
    archive_read_support_format_zip_seekable(unpacker->archive);
    lseek(unpacker->descriptor, 0, SEEK_SET);
    int status = archive_read_open_fd(unpacker->archive, unpacker->descriptor, BLOCK_SIZE);
    bool ok = true;
    for (struct archive_entry *entry; ok && status == ARCHIVE_OK;) {
        status = archive_read_next_header(unpacker->archive, &entry);
        /* A warning is about a name that this locale cannot show. */
        status = status == ARCHIVE_WARN ? ARCHIVE_OK : status;
        ok = status != ARCHIVE_OK || visit(unpacker, entry);
    }
    ok = ok && (status == ARCHIVE_EOF || fail_to_read(unpacker));
    archive_read_free(unpacker->archive);
    return ok;
}

/* To the descriptor, or if that is -1 to the manifest's text. The size in a header may be a lie. */
static bool copy_data(struct unpacker *unpacker, const char *name, uint64_t size, int descriptor)
{
    char block[BLOCK_SIZE];
    for (la_ssize_t got; (got = archive_read_data(unpacker->archive, block, sizeof block));) {
        if (got < 0)
            return fail_to_read(unpacker);
        if ((uint64_t)got > size)
            return error_set(unpacker->error, "%s is larger than its header says", name);
        size -= (uint64_t)got;
        if (descriptor < 0)
            buffer_append(&unpacker->manifest_text, block, (size_t)got);
        else if (!file_write_all(descriptor, block, (size_t)got))
            return error_errno(unpacker->error, "cannot unpack %s in %s", name, unpacker->folder);
    }
    return size == 0 || error_set(unpacker->error, "%s is cut short", name);
}

static bool check_size(struct unpacker *unpacker, const char *name, uint64_t size)
{
    uint64_t limit = strcmp(name, CAPTURE_MANIFEST) == 0          ? CAPTURE_MANIFEST_LIMIT
                     : text_starts_with(name, CAPTURE_MEMORY "/") ? CAPTURE_SIZE_LIMIT
                                                                  : CAPTURE_FILE_LIMIT;
    if (size > limit)
        return error_set(unpacker->error, "%s is over the limit of %" PRIu64 " MiB", name,
                         limit >> 20);
    unpacker->total_size += size;
    return unpacker->total_size <= CAPTURE_SIZE_LIMIT ||
           error_set(unpacker->error, "unpacked, it is over the limit of %" PRIu64 " GiB",
                     CAPTURE_SIZE_LIMIT >> 30);
}

static bool list_entry(struct unpacker *unpacker, struct archive_entry *entry)
{
    struct error *error = unpacker->error;
    const char *name = archive_entry_pathname(entry);
    if (++unpacker->entry_count > CAPTURE_FILE_COUNT_LIMIT)
        return error_set(error, "it is over the limit of %d files", CAPTURE_FILE_COUNT_LIMIT);
    if (!name)
        return error_set(error, "a file's name cannot be read");
    /* Other programs that write archives list the folders too. */
    bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    name = arena_strndup(unpacker->arena, name,
                         strlen(name) - (is_folder && text_ends_with(name, "/")));
    if (!name)
        return error_no_memory(error);
    const char *problem = capture_name_problem(name);
    if (problem)
        return error_set(error, "the name '%.200s' %s", name, problem);
    if (is_folder)
        return true;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
        return error_set(error, "%s is a link or a special file", name);
    if (json_object_get(unpacker->sizes, name))
        return error_set(error, "it has two files named %s", name);
    uint64_t size = (uint64_t)archive_entry_size(entry);
    if (!check_size(unpacker, name, size))
        return false;
    json_t *number = json_integer((json_int_t)size);
    if (json_object_set_new_nocheck(unpacker->sizes, name, number) != 0)
        return error_no_memory(error);
    if (strcmp(name, CAPTURE_MANIFEST) == 0 || text_starts_with(name, CAPTURE_MODULES "/") ||
        text_starts_with(name, CAPTURE_SOURCES "/"))
        json_object_set_nocheck(unpacker->wanted, name, number);
    return strcmp(name, CAPTURE_MANIFEST) != 0 || copy_data(unpacker, name, size, -1);
}

/* `size` is 0 if any will do. */
static bool want(struct unpacker *unpacker, const char *name, uint64_t size)
{
    json_t *found = name ? json_object_get(unpacker->sizes, name) : NULL;
    if (!found)
        return error_set(unpacker->error, "it lacks the file %s", name ? name : "");
    if (size && (uint64_t)json_integer_value(found) != size)
        return error_set(unpacker->error,
                         "%s has %" JSON_INTEGER_FORMAT " bytes, but the manifest says %" PRIu64,
                         name, json_integer_value(found), size);
    return json_object_set_nocheck(unpacker->wanted, name, found) == 0 ||
           error_no_memory(unpacker->error);
}

static bool read_manifest(struct unpacker *unpacker)
{
    const struct manifest *manifest = &unpacker->manifest;
    if (!want(unpacker, CAPTURE_MANIFEST, 0) ||
        !manifest_parse(buffer_text(&unpacker->manifest_text), unpacker->manifest_text.size,
                        unpacker->arena, &unpacker->manifest, unpacker->error))
        return false;
    FOR_EACH (launch, &manifest->launches) {
        if (!want(unpacker,
                  arena_printf(unpacker->arena, CAPTURE_MODULES "/%zu/" CAPTURE_BINARY,
                               launch->module + 1),
                  0))
            return false;
        FOR_EACH (allocation, &launch->memory)
            if (!want(unpacker, allocation->before, allocation->size) ||
                (allocation->after && !want(unpacker, allocation->after, allocation->size)))
                return false;
    }
    return true;
}

/* The archive may have changed since it was listed, so the name and size are the list's. */
static bool unpack_entry(struct unpacker *unpacker, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    json_t *size = name ? json_object_get(unpacker->wanted, name) : NULL;
    if (!size)
        return true;
    char *path = arena_printf(unpacker->arena, "%s/%s", unpacker->folder, name);
    char *parent = path ? arena_strdup(unpacker->arena, path) : NULL;
    if (!parent)
        return error_no_memory(unpacker->error);
    file_make_folders(dirname(parent), 0700);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return error_errno(unpacker->error, "cannot unpack %s in %s", name, unpacker->folder);
    bool ok = copy_data(unpacker, name, (uint64_t)json_integer_value(size), descriptor);
    /* GDB warns of a source file that is newer than the program. */
    futimens(descriptor, (struct timespec[]){{1, 0}, {1, 0}});
    close(descriptor);
    return ok;
}

/* The links come last, so that nothing is unpacked through them. A dump folder's "sources" is where
 * its model looks first. */
static bool make_links(struct unpacker *unpacker, struct unpacked *unpacked)
{
    for (size_t i = 0; i < unpacker->manifest.modules.count; i++) {
        const char *link =
            arena_printf(unpacker->arena, "%s/" CAPTURE_MODULES "/%zu/" CAPTURE_DUMPS "/sources",
                         unpacker->folder, i + 1);
        if (link && symlink("../../../" CAPTURE_SOURCES, link) != 0 && errno != ENOENT)
            return error_errno(unpacker->error, "cannot make %s", link);
    }
    unpacked->manifest = unpacker->manifest;
    unpacked->device = unpacker->manifest.device;
    unpacked->program = arena_printf(unpacker->arena, "%s/" CAPTURE_PLAYER, unpacker->folder);
    const char *self = arena_printf(unpacker->arena, "/proc/%d/exe", (int)getpid());
    if (unpacker->arena->failed)
        return error_no_memory(unpacker->error);
    return symlink(self, unpacked->program) == 0 ||
           error_errno(unpacker->error, "cannot make %s", unpacked->program);
}

static bool check_file(const struct unpacker *unpacker)
{
    struct stat status;
    if (unpacker->descriptor < 0 || fstat(unpacker->descriptor, &status) != 0)
        return error_set(unpacker->error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(unpacker->error, "it is not a regular file");
    /* Bytes that do not compress grow a little. */
    if ((uint64_t)status.st_size > CAPTURE_SIZE_LIMIT + CAPTURE_FILE_LIMIT)
        return error_set(unpacker->error, "it is over the limit of %" PRIu64 " GiB",
                         CAPTURE_SIZE_LIMIT >> 30);
    return status.st_size > 0 || error_set(unpacker->error, "it is empty");
}

bool capture_unpack(const char *path, const char *folder, struct arena *arena,
                    struct unpacked *unpacked, struct error *error)
{
    struct unpacker unpacker = {.folder = folder,
                                .arena = arena,
                                .sizes = json_object(),
                                .wanted = json_object(),
                                .error = error};
    unpacker.descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ok = check_file(&unpacker) && walk(&unpacker, list_entry) && read_manifest(&unpacker) &&
              walk(&unpacker, unpack_entry) && make_links(&unpacker, unpacked);
    if (unpacker.descriptor >= 0)
        close(unpacker.descriptor);
    json_decref(unpacker.sizes);
    json_decref(unpacker.wanted);
    buffer_deinit(&unpacker.manifest_text);
    return ok || error_context(error, "cannot replay %s", path);
}

static bool is_not_manifest(struct unpacker *unpacker, struct archive_entry *entry)
{
    const char *name = archive_entry_pathname(entry);
    unpacker->entry_count = name && strcmp(name, CAPTURE_MANIFEST) == 0;
    return !unpacker->entry_count;
}

bool capture_has_manifest(const char *path)
{
    struct error ignored;
    struct unpacker unpacker = {open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .error = &ignored};
    if (check_file(&unpacker))
        walk(&unpacker, is_not_manifest);
    if (unpacker.descriptor >= 0)
        close(unpacker.descriptor);
    return unpacker.entry_count;
}
