#include "runtime/capture/writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/capture/format.h"

#define BLOCK_SIZE ((size_t)1 << 20)

struct capture_writer {
    const char *path;
    /* The name that the file has just before it takes its own. */
    char *temporary;
    bool has_name;
    int descriptor;
    struct archive *archive;
    /* Its keys are the names so far. */
    json_t *names;
    uint64_t size;
    bool is_broken;
};

/* Every capture that igcdbg writes begins with its first module's zebin. */
static bool is_capture(const char *path)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry;
    bool is_archive = archive &&
                      archive_read_support_format_zip_streamable(archive) == ARCHIVE_OK &&
                      archive_read_open_filename(archive, path, BLOCK_SIZE) == ARCHIVE_OK &&
                      archive_read_next_header(archive, &entry) == ARCHIVE_OK;
    const char *name = is_archive ? archive_entry_pathname(entry) : NULL;
    bool found = name && strcmp(name, CAPTURE_MODULES "/1/" CAPTURE_BINARY) == 0;
    archive_read_free(archive);
    return found;
}

static bool check_target(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return *path || error_set(error, "a capture needs a file name");
    if (!S_ISREG(status.st_mode))
        return error_set(error, "cannot write a capture to %s: it is not a regular file", path);
    return status.st_size == 0 || is_capture(path) ||
           error_set(error, "%s exists and is no capture; remove it, or choose another name", path);
}

static bool fail(struct capture_writer *writer, struct error *error)
{
    int number = archive_errno(writer->archive);
    const char *cause = number > 0 ? strerror(number) : archive_error_string(writer->archive);
    writer->is_broken = true;
    return error_set(error, "cannot write %s: %s", writer->path, cause ? cause : "unknown error");
}

/* A file without a name goes with the process, however that ends. NFS has no such files. */
static bool open_temporary(struct capture_writer *writer, struct error *error)
{
    SCOPED(arena) arena = {0};
    const char *path = writer->path;
    int folder_length = (int)(file_base_name(path) - path);
    const char *folder = arena_printf(&arena, "%.*s.", folder_length, path);
    const char *temporary =
        arena_printf(&arena, "%.*s.igcdbg-%d.capture", folder_length, path, (int)getpid());
    if (arena.failed || !(writer->temporary = strdup(temporary)))
        return error_no_memory(error);
    writer->descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (writer->descriptor < 0) {
        writer->descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        writer->has_name = writer->descriptor >= 0;
    }
    if (writer->descriptor < 0)
        return error_errno(error, "cannot write %s", path);
    writer->names = json_object();
    writer->archive = archive_write_new();
    if (!writer->names || !writer->archive)
        return error_no_memory(error);
    return (archive_write_set_format_zip(writer->archive) == ARCHIVE_OK &&
            archive_write_set_options(writer->archive, "zip:compression-level=1") == ARCHIVE_OK &&
            archive_write_open_fd(writer->archive, writer->descriptor) == ARCHIVE_OK) ||
           fail(writer, error);
}

struct capture_writer *capture_writer_create(const char *path, struct error *error)
{
    struct capture_writer *writer = malloc(sizeof *writer);
    if (!writer) {
        error_no_memory(error);
        return NULL;
    }
    *writer = (struct capture_writer){.path = path, .descriptor = -1};
    if (check_target(path, error) && open_temporary(writer, error))
        return writer;
    capture_writer_destroy(writer);
    return NULL;
}

void capture_writer_destroy(struct capture_writer *writer)
{
    if (!writer)
        return;
    archive_write_free(writer->archive);
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    if (writer->has_name)
        unlink(writer->temporary);
    free(writer->temporary);
    json_decref(writer->names);
    free(writer);
}

static bool write_entry(struct capture_writer *writer, const char *name, const char *bytes,
                        size_t size, struct error *error)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return error_no_memory(error);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time(NULL), 0);
    bool ok = archive_write_header(writer->archive, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    for (size_t done = 0; ok && done < size; done += BLOCK_SIZE)
        ok = archive_write_data(writer->archive, bytes + done,
                                size - done < BLOCK_SIZE ? size - done : BLOCK_SIZE) > 0;
    return ok || fail(writer, error);
}

bool capture_writer_add(struct capture_writer *writer, const char *name, const void *bytes,
                        size_t size, struct error *error)
{
    if (json_object_get(writer->names, name))
        return true;
    if (size > CAPTURE_SIZE_LIMIT - CAPTURE_MANIFEST_LIMIT - writer->size ||
        json_object_size(writer->names) + 1 >= CAPTURE_FILE_COUNT_LIMIT)
        return error_set(error, "a capture holds at most %" PRIu64 " GiB in %d files",
                         CAPTURE_SIZE_LIMIT >> 30, CAPTURE_FILE_COUNT_LIMIT);
    if (size > CAPTURE_FILE_LIMIT && !text_starts_with(name, CAPTURE_MEMORY "/"))
        return error_set(error, "%s is over the limit of %" PRIu64 " MiB", name,
                         CAPTURE_FILE_LIMIT >> 20);
    if (json_object_set_nocheck(writer->names, name, json_null()) != 0)
        return error_no_memory(error);
    writer->size += size;
    return write_entry(writer, name, bytes, size, error);
}

/* A link cannot replace a file, so it cannot be made to the capture's own path. */
static bool give_name(struct capture_writer *writer)
{
    char open_file[32];
    snprintf(open_file, sizeof open_file, "/proc/self/fd/%d", writer->descriptor);
    if (!writer->has_name)
        writer->has_name =
            linkat(AT_FDCWD, open_file, AT_FDCWD, writer->temporary, AT_SYMLINK_FOLLOW) == 0;
    return writer->has_name;
}

bool capture_writer_finish(struct capture_writer *writer, const char *manifest, struct error *error)
{
    if (writer->is_broken)
        return error_set(error, "%s was not written", writer->path);
    if (!write_entry(writer, CAPTURE_MANIFEST, manifest, strlen(manifest), error))
        return false;
    if (archive_write_close(writer->archive) != ARCHIVE_OK)
        return fail(writer, error);
    if (fsync(writer->descriptor) != 0 || !give_name(writer) ||
        rename(writer->temporary, writer->path) != 0)
        return error_errno(error, "cannot write %s", writer->path);
    writer->has_name = false;
    return true;
}
