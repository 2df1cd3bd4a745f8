#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/packed.h"
#include "base/unset.h"

/* `rest` is how many bytes the file has from `offset` on. */
static bool read_bytes(int descriptor, uint64_t offset, uint64_t rest, size_t size,
                       struct buffer *contents, struct error *error)
{
    if (size > rest)
        size = rest;
    if (size > FILE_SIZE_LIMIT)
        return error_set(error, "larger than the limit of %zu MiB", FILE_SIZE_LIMIT >> 20);
    uint8_t *bytes = buffer_extend_unset(contents, size);
    if (!bytes)
        return error_no_memory(error);
    size_t done = 0;
    bool ok = true;
    while (ok && done < size) {
        ssize_t got = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            ok = error_errno(error, "cannot read");
    }
    buffer_truncate(contents, contents->size - (size - done));
    return ok;
}

static bool read_open_file(int descriptor, uint64_t offset, size_t size, struct buffer *contents,
                           struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_errno(error, "cannot read");
    if (!S_ISREG(status.st_mode))
        return error_set(error, "not a regular file");
    uint64_t rest = (uint64_t)status.st_size > offset ? status.st_size - offset : 0;
    return read_bytes(descriptor, offset, rest, size, contents, error);
}

bool file_read(const char *path, struct buffer *contents, struct error *error)
{
    return file_read_part(path, 0, SIZE_MAX, contents, error);
}

bool file_read_part(const char *path, uint64_t offset, size_t size, struct buffer *contents,
                    struct error *error)
{
    const struct packed_file *packed = packed_find(path);
    if (packed)
        return read_bytes(packed_descriptor(), packed->offset + offset,
                          packed->size > offset ? packed->size - offset : 0, size, contents,
                          error) ||
               error_context(error, "%s", path);
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno(error, "%s", path);
    bool ok = read_open_file(descriptor, offset, size, contents, error);
    close(descriptor);
    return ok || error_context(error, "%s", path);
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = write(descriptor, (const char *)bytes + done, size - done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    char *temporary;
    int folder_length = (int)(file_base_name(path) - path);
    if (asprintf(&temporary, "%.*s.igcdbg-%d.tmp", folder_length, path, (int)gettid()) < 0)
        return error_no_memory(error);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool ok = descriptor >= 0 && file_write_all(descriptor, bytes, size);
    if (descriptor >= 0 && close(descriptor) != 0)
        ok = false;
    if (!ok || rename(temporary, path) != 0) {
        ok = error_errno(error, "cannot write %s", path);
        if (descriptor >= 0)
            unlink(temporary);
    }
    free(temporary);
    return ok;
}

bool file_make_folders(const char *path, unsigned mode)
{
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        char *parent = strndup(path, (size_t)(slash - path));
        if (parent)
            mkdir(parent, mode);
        free(parent);
    }
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

char *file_make_private_folder(struct error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/')
        parent = "/tmp";
    char *path;
    if (asprintf(&path, "%s/igcdbg-XXXXXX", parent) < 0) {
        error_no_memory(error);
        return NULL;
    }
    if (!mkdtemp(path)) {
        error_errno(error, "cannot make a folder in %s", parent);
        free(path);
        return NULL;
    }
    return path;
}

struct file_paths file_list(const char *folder, const char *pattern, struct arena *arena)
{
    struct file_paths paths = {0};
    DIR *listing = folder ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        bool matches =
            strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && fnmatch(pattern, name, 0) == 0;
        const char *path = matches ? arena_printf(arena, "%s/%s", folder, name) : NULL;
        if (path)
            ARRAY_APPEND(arena, &paths, path);
    }
    if (listing)
        closedir(listing);
    return paths;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *file_find_program(const char *program, struct arena *arena)
{
    if (strchr(program, '/'))
        return arena_strdup(arena, program);
    const char *path = getenv("PATH");
    char *folders = arena_strdup(arena, path ? path : "");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        char *candidate = arena_printf(arena, "%s/%s", *folder ? folder : ".", program);
        if (candidate && access(candidate, X_OK) == 0)
            return candidate;
    }
    return NULL;
}

bool file_is_same(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

const char *file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
