#include "runtime/capture/format.h"

#include <string.h>

static bool is_dots(const char *part, size_t size, size_t count)
{
    return size == count && strspn(part, ".") >= count;
}

const char *capture_name_problem(const char *name)
{
    if (name[0] == '/')
        return "is an absolute path";
    if (strlen(name) > CAPTURE_NAME_LIMIT)
        return "is too long";
    unsigned depth = 0;
    for (const char *part = name;; part++) {
        size_t size = strcspn(part, "/");
        if (is_dots(part, size, 2))
            return "climbs out of its folder";
        if (size == 0 || is_dots(part, size, 1))
            return "has an empty part";
        if (++depth > CAPTURE_DEPTH_LIMIT)
            return "is nested too deep";
        part += size;
        if (!*part)
            return NULL;
    }
}

const char *capture_source_name(struct arena *arena, const char *path)
{
    char *name = arena_printf(arena, CAPTURE_SOURCES "%s", path);
    if (!name)
        return NULL;
    char *root = name + strlen(CAPTURE_SOURCES), *end = root;
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (is_dots(path, size, 2)) {
            while (end > root && *--end != '/')
                continue;
        } else if (!is_dots(path, size, 1)) {
            *end++ = '/';
            end = mempcpy(end, path, size);
        }
    }
    *end = '\0';
    return name;
}
