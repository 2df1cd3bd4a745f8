/* GDB also calls a breakpoint pending once its kernel has gone, so each is held against what was
 * launched. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "debugger/gdb/commands.h"
#include "debugger/gdb/gdb-state.h"

enum {
    NAMES_SHOWN = 8
};

static const struct launched_file *find_file(const struct launched *launched, const char *name)
{
    FOR_EACH (file, &launched->files)
        if (strcmp(file_base_name(file->path), file_base_name(name)) == 0)
            return file;
    return NULL;
}

/* dpnp's own kernels have mangled names that would only be noise. */
static void list_functions(const struct launched *launched, struct buffer *text)
{
    size_t shown = 0;
    for (size_t i = 0; i < launched->functions.count && shown <= NAMES_SHOWN; i++) {
        const char *name = launched->functions.items[i];
        if (text_starts_with(name, "_Z"))
            continue;
        buffer_puts(text, shown++ ? ", " : " They had: ");
        buffer_puts(text, shown > NAMES_SHOWN ? "..." : name);
    }
}

static void explain_file(const struct launched *launched, const char *name, struct buffer *text)
{
    if (launched->files.count == 0) {
        buffer_puts(text, "no kernel that ran had debug information. Build it with debug=True or "
                          "-g, or leave out --optimized.");
        return;
    }
    buffer_printf(text, "no kernel that ran has code from %s. They came from:", name);
    for (size_t i = 0; i < launched->files.count && i < NAMES_SHOWN; i++)
        buffer_printf(text, "%s %s", i ? "," : "", file_base_name(launched->files.items[i].path));
}

/* Leaves `text` empty if the location did resolve, or is of a form that is not known here. */
static void explain(const struct session *session, char *location, struct buffer *text)
{
    const struct launched *launched = &session->remote.inferior.launched;
    char *colon = strrchr(location, ':'), *end;
    const char *place = colon ? colon + 1 : location, *script = session->remote.options->script;
    if (colon)
        *colon = '\0';
    unsigned long line = strtoul(place, &end, 10);
    const char *name = colon ? location : script && !*end ? file_base_name(script) : NULL;
    const struct launched_file *file = name ? find_file(launched, name) : NULL;
    if (launched->kernel_count == 0) {
        buffer_puts(text, "the program launched no kernel on the emulated GPU.");
    } else if (location[0] == '-') {
        return;
    } else if (name && !file) {
        explain_file(launched, name, text);
    } else if (!*end && !file) {
        buffer_printf(text, "no kernel was loaded when it was set, so name the file: FILE:%lu",
                      line);
    } else if (!*end && line > file->last_line) {
        buffer_printf(text,
                      "the last line of %s with GPU code is %" PRIu32
                      ". Code on the host cannot be stopped in.",
                      name, file->last_line);
    } else if (*end && !launched_has_function(launched, place)) {
        buffer_printf(text, "no kernel that ran has a function named %s.", place);
        list_functions(launched, text);
    }
}

void unresolved_explain(struct answer *answer)
{
    char *table = answer_input(answer);
    for (struct gdb_breakpoint breakpoint; gdb_state_next_breakpoint(&table, &breakpoint);) {
        char *location = breakpoint.pending_location;
        if (!location || breakpoint.was_hit)
            continue;
        char *condition = strstr(location, " if ");
        if (condition)
            *condition = '\0';
        location[strcspn(location, ",")] = '\0';
        const char *shown = arena_strdup(&answer->arena, location);
        SCOPED(buffer) reason = {0};
        explain(answer->session, location, &reason);
        if (reason.size && shown)
            answer_print(answer, "Breakpoint %lu (%s) was never resolved: %s\n", breakpoint.number,
                         shown, buffer_text(&reason));
    }
}
