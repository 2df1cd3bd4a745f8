#include "base/packed.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

static struct {
    int descriptor;
    uint64_t size;
    ARRAY(struct packed_file) files;
    size_t published, added;
    struct arena arena;
} store = {.descriptor = -1};

static bool open_store(struct error *error)
{
    char *folder = file_make_private_folder(error);
    if (!folder)
        return false;
    const char *path = arena_printf(&store.arena, "%s/packed", folder);
    store.descriptor = path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    bool ok = store.descriptor >= 0 || error_errno(error, "cannot make a file in %s", folder);
    file_remove_tree(folder);
    free(folder);
    return ok;
}

bool packed_append(const void *bytes, size_t size, struct error *error)
{
    if (store.descriptor < 0 && !open_store(error))
        return false;
    if (lseek(store.descriptor, (off_t)store.size, SEEK_SET) < 0 ||
        !file_write_all(store.descriptor, bytes, size))
        return error_errno(error, "cannot write a temporary file");
    store.size += size;
    return true;
}

uint64_t packed_size(void)
{
    return store.size;
}

int packed_descriptor(void)
{
    return store.descriptor;
}

bool packed_add(const char *path, uint64_t offset, uint64_t size)
{
    const char *copy = arena_strdup(&store.arena, path);
    return copy && ARRAY_APPEND(&store.arena, &store.files, {copy, offset, size, store.added++});
}

static int compare_files(const void *left, const void *right)
{
    const struct packed_file *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : COMPARE(a->order, b->order);
}

void packed_publish(void)
{
    ARRAY_SORT(&store.files, compare_files);
    store.published = 0;
    FOR_EACH (file, &store.files)
        if (file == ARRAY_LAST(&store.files) || strcmp(file->path, file[1].path) != 0)
            store.files.items[store.published++] = *file;
    store.files.count = store.published;
}

/* The position of the first path that is not before `start` followed by the character `next`. */
static size_t seek(const char *start, char next)
{
    size_t low = 0, length = strlen(start);
    for (size_t high = store.published; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *path = store.files.items[middle].path;
        int order = strncmp(path, start, length);
        if (order < 0 || (order == 0 && (unsigned char)path[length] < next))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct packed_file *packed_find(const char *path)
{
    size_t at = seek(path, '\0');
    return at < store.published && strcmp(store.files.items[at].path, path) == 0
               ? &store.files.items[at]
               : NULL;
}

const struct packed_file *packed_below(const char *folder, size_t *count)
{
    size_t first = seek(folder, '/');
    *count = seek(folder, '/' + 1) - first;
    return *count ? &store.files.items[first] : NULL;
}

bool packed_is_folder(const char *path)
{
    size_t count;
    return packed_below(path, &count);
}
