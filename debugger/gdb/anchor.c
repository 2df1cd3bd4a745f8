/* For a dprintf that has never had a place, and for such a breakpoint once "condition" has been
 * given, GDB takes the next failure to find one for an error, and disables it. It does not if the
 * breakpoint has had a place in a file that was removed. So it is given one, in a file that is
 * removed at once. */
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"
#include "dwarf/write/repair.h"

enum {
    ANCHOR_SIZE = 16
};

struct breakpoint_place {
    const char *file, *function;
    uint32_t line;
};

static void take_part(struct breakpoint_place *place, char *part, bool is_last)
{
    if (*part == '\'' || *part == '"')
        part = strsep(&(char *){part + 1}, "'\"");
    if (part[strspn(part, "0123456789")] == '\0')
        place->line = text_number(part, NULL);
    else if (is_last)
        place->function = part;
    else
        place->file = part;
}

/* Cuts up "FILE:LINE", "FILE:FUNCTION", either's last part, or "-source FILE -line LINE". */
static void parse_location(char *location, struct breakpoint_place *place)
{
    location[strcspn(location, ",")] = '\0';
    for (const char *const *key = (const char *const[]){" if ", " thread ", NULL}; *key; key++)
        if (strstr(location, *key))
            *strstr(location, *key) = '\0';
    if (*location == '-') {
        for (char *option, *value;
             (option = strsep(&location, " ")) && (value = strsep(&location, " "));)
            take_part(place, value, strcmp(option, "-source") != 0);
        return;
    }
    char *colon = strrchr(location, ':');
    if (colon) {
        *colon = '\0';
        take_part(place, location, false);
    }
    take_part(place, colon ? colon + 1 : location, true);
}

static void add_place(struct model *model, const struct breakpoint_place *place,
                      struct arena *arena)
{
    size_t index = model->function_count;
    uint32_t offset = (uint32_t)index * ANCHOR_SIZE;
    struct model_file *file = ARENA_NEW(arena, struct model_file);
    struct model_range *code = ARENA_NEW(arena, struct model_range);
    struct model_scope *function = ARENA_NEW(arena, struct model_scope);
    if (arena->failed)
        return;
    *file = (struct model_file){place->file, place->file, (uint32_t)index + 1};
    *code = (struct model_range){offset, offset + ANCHOR_SIZE};
    *function = (struct model_scope){.name = place->function,
                                     .file = file,
                                     .line = place->line,
                                     .ranges = code,
                                     .range_count = 1,
                                     .prologue_end = offset};
    model->files[index] = file;
    model->functions[index] = function;
    model->lines[index] = (struct model_line){.offset = offset, .file = file, .line = place->line};
    model->file_count = model->line_count = model->function_count = index + 1;
    model->code_size = code->end;
}

/* A second function there would give its breakpoints two places each. */
static bool has_place(const struct model *model, const struct breakpoint_place *place)
{
    for (size_t i = 0; i < model->function_count; i++) {
        const struct model_scope *function = model->functions[i];
        if (function->line == place->line && strcmp(function->name, place->function) == 0 &&
            strcmp(function->file->path, place->file) == 0)
            return true;
    }
    return false;
}

/* A function of one line for each pending breakpoint. */
static struct model model_places(char *table, const char *script, struct arena *arena)
{
    size_t most = 1;
    for (const char *at = table; (at = strchr(at, '\n')); at++)
        most++;
    struct model model = {.name = "anchor",
                          .files = arena_alloc(arena, most, sizeof *model.files),
                          .functions = arena_alloc(arena, most, sizeof *model.functions),
                          .lines = arena_alloc(arena, most, sizeof *model.lines)};
    for (struct gdb_breakpoint breakpoint; gdb_state_next_breakpoint(&table, &breakpoint);) {
        struct breakpoint_place place = {script ? script : "anchor", "igcdbg_anchor", 1};
        if (breakpoint.pending_location) {
            parse_location(breakpoint.pending_location, &place);
            if (!has_place(&model, &place))
                add_place(&model, &place, arena);
        }
    }
    return model;
}

void anchor_after_condition(struct answer *answer)
{
    answer_ask_back(answer, "info breakpoints", "anchor");
}

void anchor_pending(struct answer *answer)
{
    const struct stub_options *options = answer->session->remote.options;
    struct model model = model_places(answer_input(answer), options->script, &answer->arena);
    /* GDB would take a file of the same name, size and second for the one that it has read. */
    const char *path = arena_printf(&answer->arena, "%s/.anchor-%u", options->exchange_folder,
                                    answer->session->anchor_count++);
    SCOPED(buffer) elf = {0};
    struct error error;
    if (!model.function_count || answer->arena.failed)
        return;
    if (repair_write(&model, ADDRESS_ANCHOR, &elf, &error) &&
        file_write(path, elf.data, elf.size, &error))
        answer_run_quietly(answer, arena_printf(&answer->arena, "igcdbg-anchor %s", path));
    else
        answer_print(answer, "igcdbg: %s\n", error.message);
}
