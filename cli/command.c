#include "cli/command.h"

#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/message.h"

int command_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vprint(format, arguments);
    va_end(arguments);
    return EXIT_TROUBLE;
}

int command_hint_help(const char *command)
{
    fprintf(stderr, "Try '%s --help'.\n", command);
    return EXIT_TROUBLE;
}

char *command_find_plugin(const char *name, struct error *error)
{
    char *program = realpath("/proc/self/exe", NULL);
    const char *here = program ? dirname(program) : PKGLIBDIR;
    struct arena arena = {0};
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
    arena_deinit(&arena);
    free(program);
    return path;
}
