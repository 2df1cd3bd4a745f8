#include "jit-reader/swap/state.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The text after the first `marker`, or null. */
static const char *after(const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    return found ? found + strlen(marker) : NULL;
}

/* "0x1000  0x2000  Yes (*)  <in-memory@0x7000-0x9000>" */
static void take_library(struct gdb_state *state, const char *line)
{
    char *rest;
    struct module module = {.begin = strtoull(line, &rest, 16)};
    module.end = strtoull(rest, &rest, 16);
    module.is_read = text_starts_with(rest + strspn(rest, " "), "Yes");
    const char *image = after(rest, " <" MODULE_PATTERN);
    if (!image) {
        state->has_read_files |= module.is_read;
        return;
    }
    module.image_begin = strtoull(image, &rest, 16);
    module.image_end = *rest == '-' ? strtoull(rest + 1, NULL, 16) : 0;
    ARRAY_APPEND(&state->arena, &state->modules, module);
}

/* "Object file: `PATH', file type elf64-intelgt." */
static void take_symbol_file(struct gdb_state *state, const char *line)
{
    const char *path = after(line, "`"), *end = path ? strstr(path, "', file type") : NULL;
    if (end)
        ARRAY_APPEND(&state->arena, &state->symbol_files,
                     arena_strndup(&state->arena, path, end - path));
}

static void take_catchpoint(struct gdb_state *state, unsigned number, const char *line)
{
    if (strstr(line, " unload of library matching " MODULE_PATTERN))
        state->unload_catchpoint = number;
    else if (strstr(line, " load of library matching " MODULE_PATTERN))
        state->load_catchpoint = number;
    else if (strstr(line, " load of library") && !strstr(line, "matching"))
        state->user_catches_loads = true;
}

/* "2  breakpoint  keep y  0x1000 in ...", and under one with several places "2.1  y  0x1000 ...".
 * `enabled` is the number of the last breakpoint, if it is enabled. */
static void take_breakpoint(struct gdb_state *state, const char *line, unsigned *enabled)
{
    if (!isdigit((unsigned char)*line))
        return;
    char *rest;
    unsigned number = strtoul(line, &rest, 10);
    const char *flag = after(rest, " y "), *refusal = after(rest, " n ");
    if (*rest != '.')
        *enabled = flag && (!refusal || flag < refusal) ? number : 0;
    if (!flag || number != *enabled)
        return;
    if (text_starts_with(rest + strspn(rest, " "), "catchpoint"))
        take_catchpoint(state, number, rest);
    uint64_t address =
        text_starts_with(flag + strspn(flag, " "), "0x") ? strtoull(flag, NULL, 16) : 0;
    if (address)
        ARRAY_APPEND(&state->arena, &state->places, {number, address});
}

bool gdb_state_read(struct gdb_state *state, FILE *stream)
{
    char *line = NULL, part = '\0';
    size_t capacity = 0;
    unsigned enabled = 0;
    /* Each part opens with a line of "@" and its name. */
    while (getline(&line, &capacity, stream) >= 0) {
        if (text_starts_with(line, "@inferior "))
            state->inferior = strtoul(after(line, " "), NULL, 10);
        else if (text_starts_with(line, "@on-load "))
            state->repairs_on_load = strtoul(after(line, " "), NULL, 10);
        else if (line[0] == '@')
            part = line[1];
        else if (part == 'l' && text_starts_with(line, "0x"))
            take_library(state, line);
        else if (part == 's')
            take_symbol_file(state, line);
        else if (part == 'b')
            take_breakpoint(state, line, &enabled);
    }
    free(line);
    return !state->arena.failed;
}
