#include "driver/compiler/dumps.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* More than a file system leaves over when it refuses a write. */
#define PROBE_SIZE ((size_t)256 << 10)

bool dumps_check_room(const char *folder, struct error *error)
{
    SCOPED(arena) arena = {0};
    const char *path = arena_printf(&arena, "%s/probe", folder);
    const void *zeros = arena_alloc(&arena, PROBE_SIZE, 1);
    if (arena.failed)
        return error_no_memory(error);
    if (!file_write(path, zeros, PROBE_SIZE, error))
        return error_context(error, "the compiler's files may be incomplete");
    unlink(path);
    return true;
}

bool dumps_check_whole(const char *folder, struct error *error)
{
    static const char *const patterns[] = {"*.asm", "*.visaasm", "*.dbg", "*.elf", "*.spv", "*.ll"};
    SCOPED(arena) arena = {0};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct file_paths paths = file_list(folder, patterns[i], &arena);
        FOR_EACH (path, &paths)
            if (stat(*path, &status) == 0 && status.st_size == 0)
                return error_set(error, "the compiler could not write %s", *path);
    }
    return true;
}

static bool move_file(const char *path, const char *target, struct error *error)
{
    SCOPED(buffer) contents = {0};
    return rename(path, target) == 0 || (file_read(path, &contents, error) &&
                                         file_write(target, contents.data, contents.size, error));
}

bool dumps_move(const char *folder, const char *target, struct error *error)
{
    SCOPED(arena) arena = {0};
    struct file_paths paths = file_list(folder, "*", &arena);
    FOR_EACH (path, &paths) {
        const char *moved = arena_printf(&arena, "%s/%s", target, file_base_name(*path));
        if (moved && !move_file(*path, moved, error))
            return false;
    }
    return !arena.failed || error_no_memory(error);
}
