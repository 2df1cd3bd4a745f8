#include "runtime/capture/player.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/capture/format.h"
#include "runtime/capture/manifest.h"

struct player {
    const char *folder;
    struct manifest manifest;
    int server;
    struct window window;
    /* The server's id of each module; 0 if it is not loaded. */
    uint64_t *module_ids;
    size_t identical_count;
    struct arena arena;
    struct error *error;
};

/* ---- Requests ---- */

/* `result` may be NULL. */
static bool request(struct player *player, enum protocol_kind kind, const struct buffer *body,
                    uint64_t *result)
{
    return protocol_request(player->server, kind, body, result, player->error);
}

static bool request_number(struct player *player, enum protocol_kind kind, uint64_t number)
{
    SCOPED(buffer) body = {0};
    buffer_uint(&body, number, sizeof number);
    return request(player, kind, &body, NULL);
}

/* Nothing here follows the kernels' pointers, so the window may be mapped anywhere. */
static bool connect_to_server(struct player *player)
{
    const char *session = getenv(PROTOCOL_SESSION_VARIABLE);
    if (!session)
        return error_set(player->error, "use 'igcdbg run --replay FILE'");
    player->server =
        protocol_open(session, &player->manifest.window, &player->window, player->error);
    return player->server >= 0;
}

/* ---- Modules and memory ---- */

static bool load_module(struct player *player, size_t index)
{
    const struct captured_module *module = &player->manifest.modules.items[index];
    const char *dumps = arena_printf(&player->arena, "%s/" CAPTURE_MODULES "/%zu/" CAPTURE_DUMPS,
                                     player->folder, index + 1);
    const char *binary = arena_printf(&player->arena, "%s/" CAPTURE_MODULES "/%zu/" CAPTURE_BINARY,
                                      player->folder, index + 1);
    if (!dumps || !binary)
        return error_no_memory(player->error);
    FOR_EACH (address, &module->variables)
        if (!request_number(player, PROTOCOL_PLACE, *address))
            return false;
    SCOPED(buffer) body = {0};
    buffer_printf(&body, "%s%c", access(dumps, F_OK) == 0 ? dumps : "", '\0');
    bool ok = file_read(binary, &body, player->error) &&
              request(player, PROTOCOL_LOAD, &body, &player->module_ids[index]);
    return ok || error_context(player->error, "module %zu", index + 1);
}

/* Another module's launch may need the addresses of this one's variables. */
static bool release_module(struct player *player, size_t launch_index)
{
    const struct manifest *manifest = &player->manifest;
    size_t index = manifest->launches.items[launch_index].module;
    const struct captured_module *module = &manifest->modules.items[index];
    if (module->last_use > launch_index &&
        (module->variables.count == 0 ||
         manifest->launches.items[launch_index + 1].module == index))
        return true;
    uint64_t id = player->module_ids[index];
    player->module_ids[index] = 0;
    return request_number(player, PROTOCOL_UNLOAD, id);
}

static bool is_variable(const struct player *player, const struct captured_launch *launch,
                        uint64_t address)
{
    FOR_EACH (variable, &player->manifest.modules.items[launch->module].variables)
        if (*variable == address)
            return true;
    return false;
}

static bool allocate(struct player *player, const struct captured_allocation *allocation)
{
    return (request_number(player, PROTOCOL_PLACE, allocation->address) &&
            request_number(player, PROTOCOL_ALLOCATE, allocation->size)) ||
           error_set(player->error, "the allocation at 0x%" PRIx64 " is out of place",
                     allocation->address);
}

static uint8_t *map_allocation(const struct player *player,
                               const struct captured_allocation *allocation)
{
    return window_map(&player->window, allocation->address - player->manifest.window,
                      allocation->size, NULL, player->error);
}

/* Its size was checked when it was unpacked. */
static uint8_t *map_file(struct player *player, const char *name, uint64_t size)
{
    const char *path = arena_printf(&player->arena, "%s/%s", player->folder, name);
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        error_errno(player->error, "cannot read %s", name);
    if (descriptor >= 0)
        close(descriptor);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static bool set_up_memory(struct player *player, const struct captured_launch *launch)
{
    /* A freed allocation may overlap one that is live now. It is then left out, which only makes a
     * report less specific. */
    FOR_EACH (freed, &launch->freed)
        if (allocate(player, freed) && !request_number(player, PROTOCOL_FREE, freed->address))
            return false;
    FOR_EACH (allocation, &launch->memory) {
        if (!is_variable(player, launch, allocation->address) && !allocate(player, allocation))
            return false;
        uint8_t *before = map_file(player, allocation->before, allocation->size);
        if (!before)
            return false;
        uint8_t *bytes = map_allocation(player, allocation);
        if (bytes)
            memcpy(bytes, before, allocation->size);
        munmap(before, allocation->size);
        if (!bytes)
            return false;
        window_unmap(&player->window, bytes, allocation->size);
    }
    return true;
}

static bool free_memory(struct player *player, const struct captured_launch *launch)
{
    FOR_EACH (allocation, &launch->memory)
        if (!is_variable(player, launch, allocation->address) &&
            !request_number(player, PROTOCOL_FREE, allocation->address))
            return false;
    return true;
}

/* ---- Launches ---- */

/* Returns the kind of the reply. */
static uint32_t run_launch(struct player *player, const struct captured_launch *launch)
{
    SCOPED(buffer) body = {0};
    protocol_put_launch(&body, player->module_ids[launch->module], launch->kernel_index,
                        &launch->range);
    FOR_EACH (argument, &launch->arguments)
        protocol_put_argument(&body, argument->address, argument->size, argument->lead,
                              argument->flags, argument->bytes);
    protocol_put_origin(&body, &launch->origin);
    for (size_t i = 0; i < launch->arguments.count && launch->arguments.items[i].description.type;
         i++)
        protocol_put_description(&body, &launch->arguments.items[i].description);
    SCOPED(launch_reply) reply = {0};
    bool ok = protocol_launch(player->server, &body, &reply, player->error);
    text_print(stdout, buffer_text(&reply.output));
    return ok ? reply.kind : PROTOCOL_FAILED;
}

static void name_allocation(const struct captured_launch *launch,
                            const struct captured_allocation *allocation, struct buffer *text)
{
    FOR_EACH (argument, &launch->arguments) {
        if (argument->name && argument->address - allocation->address < allocation->size) {
            buffer_printf(text, "the allocation of argument '%s'", argument->name);
            return;
        }
    }
    buffer_printf(text, "the allocation at 0x%" PRIx64, allocation->address);
}

static bool compare(struct player *player, const struct captured_launch *launch,
                    const struct captured_allocation *allocation, struct buffer *differences)
{
    uint8_t *then = map_file(player, allocation->after, allocation->size);
    if (!then)
        return false;
    uint8_t *now = map_allocation(player, allocation);
    if (now && memcmp(now, then, allocation->size) != 0) {
        uint64_t first = 0, count = 0;
        for (uint64_t i = 0; i < allocation->size; i++)
            if (now[i] != then[i] && count++ == 0)
                first = i;
        buffer_printf(differences, "\n  %" PRIu64 " of %" PRIu64 " bytes in ", count,
                      allocation->size);
        name_allocation(launch, allocation, differences);
        buffer_printf(differences, "; the first, at offset %" PRIu64 ", is 0x%02x and was 0x%02x",
                      first, now[first], then[first]);
    }
    munmap(then, allocation->size);
    if (now)
        window_unmap(&player->window, now, allocation->size);
    return now;
}

static bool report_outcome(struct player *player, const struct captured_launch *launch,
                           uint32_t reply)
{
    bool has_finished = reply == PROTOCOL_DONE;
    SCOPED(buffer) line = {0}, differences = {0};
    bool compares = has_finished && launch->has_finished, ok = true;
    uint64_t total = 0;
    for (size_t i = 0; compares && ok && i < launch->memory.count; i++) {
        ok = compare(player, launch, &launch->memory.items[i], &differences);
        total += launch->memory.items[i].size;
    }
    buffer_printf(&line, "%s, launch %" PRIu64 ": ", launch->kernel, launch->number);
    if (reply == PROTOCOL_STOPPED)
        buffer_puts(&line, "was stopped");
    else if (!has_finished)
        buffer_puts(&line, launch->has_finished ? "failed" : "failed, as it did when captured");
    else if (!compares)
        buffer_puts(&line, "finished, which it did not when captured");
    else if (differences.size)
        buffer_printf(&line, "differs%s", buffer_text(&differences));
    else
        buffer_printf(&line, "identical (%" PRIu64 " bytes)", total);
    buffer_puts(&line, "\n");
    if (ok)
        text_print(stdout, buffer_text(&line));
    fflush(stdout);
    player->identical_count += compares && !differences.size;
    return ok;
}

static bool play_launch(struct player *player, size_t index)
{
    const struct captured_launch *launch = &player->manifest.launches.items[index];
    return ((player->module_ids[launch->module] || load_module(player, launch->module)) &&
            set_up_memory(player, launch) &&
            report_outcome(player, launch, run_launch(player, launch)) &&
            free_memory(player, launch) && release_module(player, index)) ||
           error_context(player->error, "cannot replay launch %zu of the capture", index + 1);
}

static bool read_manifest(struct player *player)
{
    SCOPED(buffer) text = {0};
    const char *path = arena_printf(&player->arena, "%s/" CAPTURE_MANIFEST, player->folder);
    bool ok = (path || error_no_memory(player->error)) && file_read(path, &text, player->error) &&
              manifest_parse(buffer_text(&text), text.size, &player->arena, &player->manifest,
                             player->error);
    player->module_ids =
        arena_alloc(&player->arena, player->manifest.modules.count + 1, sizeof(uint64_t));
    return ok && (player->module_ids || error_no_memory(player->error));
}

bool capture_play(const char *folder, bool *differs, struct error *error)
{
    struct player player = {.folder = folder, .server = -1, .error = error};
    bool ok = read_manifest(&player) && connect_to_server(&player);
    size_t count = player.manifest.launches.count;
    for (size_t i = 0; ok && i < count; i++)
        ok = play_launch(&player, i);
    if (ok)
        printf("%zu of %zu launch%s identical to the capture\n", player.identical_count, count,
               count == 1 ? "" : "es");
    *differs = player.identical_count < count;
    if (player.server >= 0) {
        window_deinit(&player.window);
        close(player.server);
    }
    arena_deinit(&player.arena);
    return ok;
}
