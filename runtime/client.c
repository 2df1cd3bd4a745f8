#include "runtime/client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "igc-dump/zebin.h"

/* In processor time, so that a launch is not long just because the machine is busy. */
#define LONG_LAUNCH_MS 5

static void end_launch(struct client *client)
{
    launch_destroy(client->launch);
    client->launch = NULL;
    client->long_at = client->orphan_deadline = 0;
    client->knows_launch_is_long = false;
    FOR_EACH (address, &client->freed)
        heap_free(client->heap, *address);
    FOR_EACH (module, &client->unloaded)
        module_destroy(*module);
    client->freed.count = client->unloaded.count = 0;
}

void client_deinit(struct client *client)
{
    end_launch(client);
    free(client->freed.items);
    free(client->unloaded.items);
    FOR_EACH (module, &client->modules)
        module_destroy(*module);
    free(client->modules.items);
    heap_destroy(client->heap);
    recipient_reset(&client->recipient);
    close(client->socket);
    if (client->side >= 0)
        close(client->side);
}

/* If this cannot be sent the client has gone, which its next read shows. */
static void tell(int socket, enum protocol_kind kind, const struct buffer *body)
{
    struct error ignored;
    protocol_send(socket, kind, body, -1, &ignored);
}

static void reply(int socket, enum protocol_kind kind, uint64_t result, const char *sentence)
{
    SCOPED(buffer) body = {0};
    if (kind == PROTOCOL_DONE)
        buffer_uint(&body, result, sizeof result);
    else
        buffer_puts(&body, sentence);
    tell(socket, kind, &body);
}

static void reply_to_launch(struct client *client, enum protocol_kind kind, const char *sentence)
{
    struct recipient *recipient = &client->recipient;
    if (recipient->has_mail)
        tell(client->socket, PROTOCOL_MAIL, &(struct buffer){0});
    if (recipient->raised.size)
        tell(client->socket, PROTOCOL_FAULTED, &recipient->raised);
    else
        reply(client->socket, kind, 0, sentence);
    recipient_reset(recipient);
}

static void note_refusal(const struct client *client, const char *sentence)
{
    const struct deliveries *deliveries = client->recipient.deliveries;
    if (deliveries->note_refusal)
        deliveries->note_refusal(deliveries->context, client->launch, sentence);
}

/* Returns false if it had to be printed. */
static bool fail_launch(struct client *client, const char *sentence)
{
    bool is_taken = recipient_offer(&client->recipient, REPORT_FINDING, sentence, sentence);
    if (!is_taken)
        message_print("%s", sentence);
    reply_to_launch(client, PROTOCOL_FAILED, sentence);
    return is_taken;
}

static bool greet(struct client *client, struct cursor *request, int window, struct error *error)
{
    if (cursor_u64(request) != PROTOCOL_VERSION)
        return error_set(error, "igcdbg and its OpenCL device are of different versions");
    client->heap = heap_create(window, cursor_u64(request), error);
    return client->heap != NULL;
}

static bool load(struct client *client, struct cursor *request, uint64_t *id, struct error *error)
{
    const char *dump_folder = cursor_string(request);
    size_t size = cursor_remaining(request);
    const uint8_t *zebin = cursor_bytes(request, size);
    if (!zebin)
        return error_set(error, "the module is missing");
    struct module *module = module_create(client->machine, client->heap, zebin, size,
                                          *dump_folder ? dump_folder : NULL, error);
    if (!module)
        return false;
    if (!ARRAY_APPEND(NULL, &client->modules, module)) {
        module_destroy(module);
        return error_no_memory(error);
    }
    *id = module->id;
    return true;
}

static bool find_module(const struct client *client, uint64_t id, size_t *index,
                        struct error *error)
{
    for (*index = 0; *index < client->modules.count; ++*index)
        if (client->modules.items[*index]->id == id)
            return true;
    return error_set(error, "the module is not loaded");
}

static bool unload(struct client *client, struct cursor *request, struct error *error)
{
    size_t index;
    if (!find_module(client, cursor_u64(request), &index, error))
        return false;
    if (!client->launch)
        module_destroy(client->modules.items[index]);
    else if (!ARRAY_APPEND(NULL, &client->unloaded, client->modules.items[index]))
        return error_no_memory(error);
    ARRAY_REMOVE(&client->modules, index);
    return true;
}

static bool free_memory(struct client *client, uint64_t address, struct error *error)
{
    if (client->launch)
        return ARRAY_APPEND(NULL, &client->freed, address) || error_no_memory(error);
    heap_free(client->heap, address);
    return true;
}

static bool take_side(struct client *client, int socket, struct error *error)
{
    if (client->side >= 0)
        return error_set(error, "a connection has only two sockets");
    client->side = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    return client->side >= 0 || error_errno(error, "cannot keep the second socket");
}

static bool locate(struct client *client, struct cursor *request, uint64_t *address,
                   struct error *error)
{
    size_t index;
    if (!find_module(client, cursor_u64(request), &index, error))
        return false;
    const struct module *module = client->modules.items[index];
    uint64_t section = cursor_u64(request);
    *address = section < module->zebin->elf.sections.count ? module->addresses[section] : 0;
    return *address || error_set(error, "the module has no variables in that section");
}

static bool begin_launch(struct client *client, struct cursor *request, struct error *error)
{
    if (!client->heap)
        return error_set(error, "a launch came before the process had any memory");
    size_t index;
    if (!find_module(client, cursor_u64(request), &index, error))
        return false;
    const struct loaded_kernel *kernel =
        module_kernel(client->modules.items[index], cursor_u64(request), error);
    if (!kernel)
        return false;
    struct emu_memory *memory = kernel->loads_fields ? client->heap->pages : client->heap->memory;
    client->launch = launch_create(kernel, memory, request, error);
    if (!client->launch)
        return false;
    client->launch->requester = &client->recipient;
    client->launch->heap = client->heap;
    client->machine->launch_count++;
    if (client->launch->origin.number == 0)
        client->launch->origin.number = client->machine->launch_count;
    return true;
}

static bool carry_out(struct client *client, uint32_t kind, struct cursor *request, int attachment,
                      uint64_t *result, struct error *error)
{
    if ((kind == PROTOCOL_HELLO) != (client->heap == NULL))
        return error_set(error, "a connection must open with one greeting");
    switch (kind) {
    case PROTOCOL_HELLO:
        return greet(client, request, attachment, error);
    case PROTOCOL_ALLOCATE:
        *result = heap_allocate(client->heap, cursor_u64(request), error);
        return *result != 0;
    case PROTOCOL_FREE:
        return free_memory(client, cursor_u64(request), error);
    case PROTOCOL_SIDE:
        return take_side(client, attachment, error);
    case PROTOCOL_TRACK:
        return heap_track(client->heap, cursor_u64(request), attachment, error);
    case PROTOCOL_PLACE:
        return ARRAY_APPEND(NULL, &client->heap->places, cursor_u64(request)) ||
               error_no_memory(error);
    case PROTOCOL_LOAD:
        return load(client, request, result, error);
    case PROTOCOL_UNLOAD:
        return unload(client, request, error);
    case PROTOCOL_LOCATE:
        return locate(client, request, result, error);
    default:
        return error_set(error, "unknown request %u", kind);
    }
}

static enum client_outcome take_launch(struct client *client, const struct buffer *body)
{
    struct cursor request = cursor_make(body->data, body->size);
    struct error error;
    if (begin_launch(client, &request, &error))
        return CLIENT_LAUNCHED;
    note_refusal(client, error.message);
    return fail_launch(client, error.message) ? CLIENT_ANSWERED : CLIENT_REFUSED;
}

static enum client_outcome answer(struct client *client, int socket, uint32_t kind,
                                  const struct buffer *body, int attachment)
{
    if (kind == PROTOCOL_INTERRUPT)
        return CLIENT_ANSWERED;
    if (kind == PROTOCOL_LAUNCH && socket == client->socket) {
        if (client->heap)
            backlog_end_transit(client->heap->backlog);
        return take_launch(client, body);
    }
    struct cursor request = cursor_make(body->data, body->size);
    struct error error;
    uint64_t result = 0;
    bool ok = carry_out(client, kind, &request, attachment, &result, &error);
    reply(socket, ok ? PROTOCOL_DONE : PROTOCOL_FAILED, result, error.message);
    return CLIENT_ANSWERED;
}

static enum client_outcome serve(struct client *client, int socket)
{
    SCOPED(buffer) body = {0};
    struct error ignored;
    uint32_t kind;
    int attachment;
    enum client_outcome outcome = protocol_receive(socket, &kind, &body, &attachment, &ignored)
                                      ? answer(client, socket, kind, &body, attachment)
                                      : CLIENT_GONE;
    if (attachment >= 0)
        close(attachment);
    return outcome;
}

static enum client_outcome serve_backlog(struct client *client)
{
    const struct backlog *backlog = client->heap->backlog;
    SCOPED(buffer) body = {0};
    if (client_is_unattended(client) && !client->was_stopped &&
        backlog_read(backlog, &client->backlog_position, &body)) {
        client->inherited_count++;
        return take_launch(client, &body);
    }
    uint32_t count = backlog->launch_count - client->inherited_count;
    if (count && client_is_unattended(client))
        message_print("%u launch%s never ran: the process ended while %s waited for other commands",
                      count, count == 1 ? "" : "es", count == 1 ? "it" : "they");
    return CLIENT_GONE;
}

enum client_outcome client_serve(struct client *client)
{
    enum client_outcome outcome = serve(client, client->socket);
    return outcome == CLIENT_GONE && client->heap ? serve_backlog(client) : outcome;
}

void client_serve_side(struct client *client)
{
    if (serve(client, client->side) != CLIENT_GONE)
        return;
    close(client->side);
    client->side = -1;
}

bool client_note_running(struct client *client)
{
    if (client->knows_launch_is_long)
        return false;
    int64_t now = clock_milliseconds_of(CLOCK_PROCESS_CPUTIME_ID);
    if (!client->long_at)
        client->long_at = now + LONG_LAUNCH_MS;
    client->knows_launch_is_long = now >= client->long_at;
    if (client->knows_launch_is_long)
        tell(client->socket, PROTOCOL_RUNNING, &(struct buffer){0});
    return !client->knows_launch_is_long;
}

bool client_is_unattended(const struct client *client)
{
    return client->heap && client->heap->backlog->is_unattended;
}

bool client_finish_launch(struct client *client, enum protocol_kind kind, const char *sentence)
{
    SCOPED(buffer) output = {0};
    struct error loss;
    if (!launch_output(client->launch, &output, &loss))
        message_print("%s", loss.message);
    if (output.size)
        tell(client->socket, PROTOCOL_OUTPUT, &output);
    struct error assertion;
    bool held = kind != PROTOCOL_DONE || launch_assertions_held(client->launch, &assertion);
    bool is_reported = client->launch->is_tritons;
    if (!held && !is_reported)
        note_refusal(client, assertion.message);
    end_launch(client);
    client->was_stopped = kind == PROTOCOL_STOPPED;
    if (!held && !is_reported)
        return fail_launch(client, assertion.message);
    reply_to_launch(client, held ? kind : PROTOCOL_FAILED, held ? sentence : assertion.message);
    return true;
}
