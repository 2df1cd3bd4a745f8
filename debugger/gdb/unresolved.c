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

/* As in GDB, a relative name stands for the last parts of a path. GDB also resolves links and dots,
 * so of any other name only the last part is compared. */
static bool is_named(const char *path, const char *name)
{
    if (*name == '/' || *name == '~' || strstr(name, "./"))
        name = file_base_name(name);
    const char *start = text_ends_with(path, name) ? path + strlen(path) - strlen(name) : NULL;
    return start && (start == path || start[-1] == '/');
}

/* Of several, the one that comes closest to having code on the line. */
static const struct launched_file *find_file(const struct launched *launched, const char *name,
                                             uint32_t line)
{
    const struct launched_file *best = NULL;
    FOR_EACH (file, &launched->files) {
        const struct launched_line *place = launched_place(file, line);
        if (!is_named(file->path, name))
            continue;
        if (place && place->stop == line)
            return file;
        if (!best || file->last_line > best->last_line)
            best = file;
    }
    return best;
}

/* With its folder if that tells it from another, as it does for every generated program. */
static const char *short_name(const struct launched *launched, const struct launched_file *file)
{
    const char *name = file_base_name(file->path);
    bool needs_folder = strcmp(name, "source.cl") == 0;
    FOR_EACH (other, &launched->files)
        needs_folder |= other != file && is_named(other->path, name);
    if (needs_folder && name > file->path)
        for (name--; name > file->path && name[-1] != '/';)
            name--;
    return name;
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
    for (size_t i = 0; i < launched->files.count && i <= NAMES_SHOWN; i++)
        buffer_printf(text, "%s %s", i ? "," : "",
                      i < NAMES_SHOWN ? short_name(launched, &launched->files.items[i]) : "...");
}

/* What the user asked for. */
struct request {
    /* The location, without a condition or a format. */
    const char *text;
    /* The line or the function, and its file. The last two may be NULL. */
    const char *place, *file_name;
    const struct launched_file *file;
    bool is_line;
    uint32_t line;
};

static bool read_request(const struct session *session, char *location, struct arena *arena,
                         struct request *request)
{
    char *condition = strstr(location, " if "), *end;
    if (condition)
        *condition = '\0';
    location[strcspn(location, ",")] = '\0';
    *request = (struct request){.text = arena_strdup(arena, location), .place = location};
    char *colon = strrchr(location, ':');
    if (colon) {
        *colon = '\0';
        request->file_name = location;
        request->place = colon + 1;
    }
    request->line = (uint32_t)strtoul(request->place, &end, 10);
    request->is_line = !*end;
    const char *script = session->remote.options->script;
    if (!colon && script && request->is_line)
        request->file_name = file_base_name(script);
    if (request->file_name)
        request->file =
            find_file(&session->remote.inferior.launched, request->file_name, request->line);
    return request->text;
}

static void explain_line(const struct request *request, struct buffer *text)
{
    const struct launched_file *file = request->file;
    const struct launched_line *place = file ? launched_place(file, request->line) : NULL;
    if (!file)
        buffer_printf(text, "no kernel was loaded when it was set, so name the file: FILE:%" PRIu32,
                      request->line);
    else if (place && !place->stop)
        buffer_puts(text, "no kernel that ran has code for that line. It is on the host, in a "
                          "function that was not compiled, or where no path leads.");
    else if (request->line > file->last_line)
        buffer_printf(text,
                      "the last line of %s with GPU code is %" PRIu32
                      ". Code on the host cannot be stopped in.",
                      request->file_name, file->last_line);
}

/* Leaves `text` empty if the location did resolve, or is of a form that is not known here. */
static void explain(const struct launched *launched, const struct request *request,
                    struct buffer *text)
{
    if (launched->kernel_count == 0) {
        buffer_puts(text, "the program launched no kernel on the emulated GPU.");
    } else if (request->text[0] == '-') {
        return;
    } else if (request->file_name && !request->file) {
        explain_file(launched, request->file_name, text);
    } else if (request->is_line) {
        explain_line(request, text);
    } else if (!launched_has_function(launched, request->place)) {
        buffer_printf(text, "no kernel that ran has a function named %s.", request->place);
        list_functions(launched, text);
    }
}

void unresolved_explain(struct answer *answer)
{
    char *table = answer_input(answer);
    for (struct gdb_breakpoint breakpoint; gdb_state_next_breakpoint(&table, &breakpoint);) {
        struct request request;
        if (!breakpoint.pending_location || breakpoint.was_hit ||
            !read_request(answer->session, breakpoint.pending_location, &answer->arena, &request))
            continue;
        SCOPED(buffer) reason = {0};
        explain(&answer->session->remote.inferior.launched, &request, &reason);
        if (reason.size)
            answer_print(answer, "Breakpoint %lu (%s) was never resolved: %s\n", breakpoint.number,
                         request.text, buffer_text(&reason));
    }
}

void unresolved_remember(struct answer *answer)
{
    buffer_truncate(&answer->session->pending_table, 0);
    buffer_puts(&answer->session->pending_table, answer_input(answer));
    answer->session->has_disabled |= gdb_state_has_disabled(answer_input(answer));
    /* The user may have replaced the hook that does this after each definition. */
    hooks_check(answer);
}

static bool has_line(const struct model *model, const char *path, uint32_t line)
{
    for (const struct model_line *row = model->lines; row < model->lines + model->line_count; row++)
        if (row->line == line && row->file && strcmp(row->file->path, path) == 0)
            return true;
    return false;
}

void unresolved_tell_moves(struct session *session, const struct model *model)
{
    SCOPED(arena) arena = {0};
    char *table = arena_strdup(&arena, buffer_text(&session->pending_table));
    for (struct gdb_breakpoint breakpoint; gdb_state_next_breakpoint(&table, &breakpoint);) {
        struct request request;
        if (!breakpoint.pending_location ||
            !read_request(session, breakpoint.pending_location, &arena, &request) ||
            !request.is_line || !request.file)
            continue;
        const struct launched_line *place = launched_place(request.file, request.line);
        if (place && place->stop && place->stop != request.line &&
            has_line(model, request.file->path, place->stop))
            connection_print(&session->remote.connection,
                             "[Line %" PRIu32 " has no code of its own, so breakpoint %lu is on "
                             "line %" PRIu32 "]\n",
                             request.line, breakpoint.number, place->stop);
    }
}
