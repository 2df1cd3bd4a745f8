/* A capture for the page: its dumps, and the counts of a replay. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/replay.h"
#include "cli/terminal.h"
#include "cli/view.h"
#include "runtime/capture/format.h"
#include "runtime/capture/unpack.h"
#include "runtime/profile.h"
#include "runtime/server.h"

/* Of instructions, for a launch that did not finish when it was captured, and may have no end. */
#define UNFINISHED_LIMIT 10000000

/* All launches of one name and machine code. */
struct counted_kernel {
    const char *name;
    const uint8_t *code;
    size_t code_size;
    uint64_t launches, unfinished, cut;
    struct instruction_count *counts;
};

struct view_capture {
    struct replay replay;
    ARRAY(struct counted_kernel) kernels;
};

bool view_is_capture(const char *path)
{
    return path && capture_has_manifest(path);
}

/* The code of a launch goes on with the functions that kernels share. */
static struct counted_kernel *find_kernel(const struct view_capture *capture, const char *name,
                                          const uint8_t *code, size_t size)
{
    FOR_EACH (kernel, &capture->kernels)
        if (strcmp(kernel->name, name) == 0 && size && size <= kernel->code_size &&
            memcmp(kernel->code, code, size) == 0)
            return kernel;
    return NULL;
}

static bool count_launch(struct view_capture *capture, const struct launch *launch,
                         bool has_finished, struct error *error)
{
    const struct loaded_kernel *loaded = launch->kernel;
    struct arena *arena = &capture->replay.arena;
    struct counted_kernel *kernel =
        find_kernel(capture, loaded->name, loaded->code, loaded->code_size);
    if (!kernel)
        kernel =
            ARRAY_APPEND(arena, &capture->kernels,
                         {arena_strdup(arena, loaded->name),
                          arena_copy(arena, loaded->code, loaded->code_size), loaded->code_size,
                          .counts = arena_alloc(arena, loaded->code_size / EMU_CODE_ALIGNMENT + 1,
                                                sizeof(struct instruction_count))});
    if (!kernel || arena->failed)
        return error_no_memory(error);
    kernel->launches++;
    kernel->unfinished += !has_finished;
    kernel->cut += launch->is_cut;
    return profile_launch(launch, has_finished ? UINT64_MAX : UNFINISHED_LIMIT, kernel->counts,
                          error);
}

static bool count_launches(struct view_capture *capture, struct server *server, struct error *error)
{
    const struct manifest *manifest = &capture->replay.manifest;
    size_t done = 0;
    for (struct server_event event; server_wait(server, -1, &event, error);) {
        if (event.kind == SERVER_PROGRAM_ENDED)
            return !server_refusals(server) || error_set(error, "a launch cannot be replayed");
        if (event.kind != SERVER_LAUNCH)
            continue;
        bool has_finished =
            done < manifest->launches.count && manifest->launches.items[done].has_finished;
        terminal_progress("launches replayed", done++, 0);
        if (!count_launch(capture, event.launch, has_finished, error))
            return false;
        server_finish_launch(server, NULL);
    }
    return false;
}

static bool replay(struct view_capture *capture, const char *path, struct error *error)
{
    struct server_options options = {
        .terminal = "/dev/null",
        .device_library = command_find_plugin(SERVER_DEVICE_LIBRARY, &capture->replay.arena, error),
    };
    if (!options.device_library || !replay_open(&capture->replay, path, &options.device, error))
        return false;
    struct server *server = server_start(&options, capture->replay.arguments, error);
    bool ok = server && count_launches(capture, server, error);
    server_destroy(server);
    terminal_clear_progress();
    return ok || error_context(error, "%s", path);
}

struct view_capture *view_capture_open(struct dump_search *search)
{
    struct error error;
    struct view_capture *capture = calloc(1, sizeof *capture);
    if (capture ? replay(capture, search->path, &error) : error_no_memory(&error)) {
        search->path =
            arena_printf(&capture->replay.arena, "%s/" CAPTURE_MODULES, capture->replay.folder);
        if (!search->source_folder)
            search->source_folder = capture->replay.sources;
        if (search->path || error_no_memory(&error))
            return capture;
    }
    command_complain("%s", error.message);
    view_capture_close(capture);
    return NULL;
}

void view_capture_close(struct view_capture *capture)
{
    if (capture)
        replay_close(&capture->replay);
    free(capture);
}

json_t *view_capture_counts(const struct view_capture *capture, const struct report *report)
{
    SCOPED(buffer) code = {0};
    struct error ignored;
    const struct counted_kernel *kernel =
        dump_read_code(report->variant, &code, &ignored)
            ? find_kernel(capture, report->variant->name, code.data, code.size)
            : NULL;
    if (!kernel)
        return json_null();
    json_t *runs = json_array(), *lanes = json_array();
    FOR_EACH (instruction, &report->listing.instructions) {
        struct instruction_count count = {0};
        if (instruction->offset < kernel->code_size)
            count = kernel->counts[instruction->offset / EMU_CODE_ALIGNMENT];
        json_array_append_new(runs, json_integer((json_int_t)count.runs));
        json_array_append_new(lanes, json_integer((json_int_t)count.lanes));
    }
    return json_pack("{sI sI sI so so}", "launches", (json_int_t)kernel->launches, "unfinished",
                     (json_int_t)kernel->unfinished, "cut", (json_int_t)kernel->cut, "runs", runs,
                     "lanes", lanes);
}
