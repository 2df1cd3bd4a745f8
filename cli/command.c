#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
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

char *command_find_plugin(const char *name, struct error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    const char *here = program ? dirname(program) : PKGLIBDIR;
    SCOPED(arena) arena = {0};
    /* The build folder; an installation, even a moved one; the folder that configure chose. */
    const char *places[] = {
        arena_printf(&arena, "%s/%s", here, name),
        arena_printf(&arena, "%s/../lib/igcdbg/%s", here, name),
        arena_printf(&arena, "%s/%s", PKGLIBDIR, name),
    };
    char *path = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !path && !arena.failed; i++)
        path = realpath(places[i], NULL);
    if (!path)
        error_set(error, "%s is missing from %s; run 'make install' again", name, PKGLIBDIR);
    free(program);
    return path;
}
