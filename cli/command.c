#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#include "base/array.h"

int command_hint_help(const char *command)
{
    fprintf(stderr, "Try '%s --help'.\n", command);
    return EXIT_TROUBLE;
}

bool command_parse_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0;
}

const char *command_find_plugin(const char *name, struct arena *arena, struct error *error)
{
    char path[PATH_MAX];
    const char *here = realpath("/proc/self/exe", path) ? dirname(path) : PKGLIBDIR;
    /* The build folder; an installation, even a moved one; the folder that configure chose. */
    const char *places[] = {
        arena_printf(arena, "%s/%s", here, name),
        arena_printf(arena, "%s/../lib/igcdbg/%s", here, name),
        arena_printf(arena, "%s/%s", PKGLIBDIR, name),
    };
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !found && !arena->failed; i++)
        found = realpath(places[i], path) ? arena_strdup(arena, path) : NULL;
    if (!found)
        error_set(error, "%s is missing from %s; run 'make install' again", name, PKGLIBDIR);
    return found;
}
