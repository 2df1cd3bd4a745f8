#include "runtime/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "runtime/client.h"
#include "runtime/subreaper.h"

/* How often the server looks at a launch that may turn long, and at one whose process has gone. */
#define YOUNG_LAUNCH_CHECK_MS 2
#define ORPHAN_CHECK_MS 100
#define MAX_BURST 64

/* What is polled; the two sockets of each client follow. */
enum {
    SOURCE_CALLER,
    SOURCE_SUBREAPER,
    SOURCE_LISTENER,
    SOURCE_CLIENTS,
};

struct server {
    struct machine machine;
    char *folder;
    int listener;
    struct subreaper subreaper;
    struct deliveries deliveries;
    ARRAY(struct client *) clients;
    /* The client whose launch is pending, or NULL. Until it ends, no client comes or goes. */
    struct client *launching;
    /* Of the clients whose launches are set aside: one that has spoken, and one that is to be
     * served alone. Either may be NULL. */
    struct client *interrupting, *alone;
    /* Clients are served round-robin, so that a busy one cannot shut the others out. */
    size_t last_served;
    unsigned refusals;
    bool ended;
    int wait_status;
};

/* Makes the folder, with those above it, and returns its absolute path. The caller frees it. */
static char *make_dump_folder(const char *path, struct error *error)
{
    char *real = file_make_folders(path, 0777) ? realpath(path, NULL) : NULL;
    struct stat status;
    if (!real || stat(real, &status) != 0 || access(real, W_OK) != 0)
        error_errno(error, "cannot keep dumps in %s", path);
    else if (!S_ISDIR(status.st_mode))
        error_set(error, "cannot keep dumps in %s: it is not a folder", path);
    else
        return real;
    free(real);
    return NULL;
}

/* Writes the file by which an ICD loader finds the device. */
static bool register_device(const char *folder, const char *library, struct error *error)
{
    SCOPED(arena) arena = {0};
    const char *path = arena_printf(&arena, "%s/igcdbg.icd", folder);
    const char *line = arena_printf(&arena, "%s\n", library);
    return arena.failed ? error_no_memory(error) : file_write(path, line, strlen(line), error);
}

static bool start(struct server *server, struct server_options options, char *const arguments[],
                  struct error *error)
{
    if (!options.device)
        options.device = GPU_DEFAULT;
    if (!machine_init(&server->machine, options.device, error))
        return false;
    server->folder = file_make_private_folder(error);
    if (!server->folder || !register_device(server->folder, options.device_library, error))
        return false;
    server->deliveries =
        (struct deliveries){server->folder, .raises = options.raises,
                            .note_refusal = options.note_refusal, .context = options.context};
    server->listener = protocol_listen(server->folder, error);
    if (server->listener < 0)
        return false;
    if (options.prepare && !options.prepare(options.context, server->folder, error))
        return false;
    char *dump_folder = NULL;
    if (options.dump_folder && !(dump_folder = make_dump_folder(options.dump_folder, error)))
        return false;
    options.dump_folder = dump_folder;
    bool ok = subreaper_start(&server->subreaper, &options, server->folder, arguments, error);
    free(dump_folder);
    return ok;
}

struct server *server_start(const struct server_options *options, char *const arguments[],
                            struct error *error)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server) {
        error_no_memory(error);
        return NULL;
    }
    server->listener = -1;
    if (!start(server, *options, arguments, error)) {
        server_destroy(server);
        return NULL;
    }
    return server;
}

void server_destroy(struct server *server)
{
    if (!server)
        return;
    server_end_deliveries(server, false);
    subreaper_stop(&server->subreaper);
    FOR_EACH (client, &server->clients) {
        client_deinit(*client);
        free(*client);
    }
    free(server->clients.items);
    if (server->listener >= 0)
        close(server->listener);
    if (server->folder)
        file_remove_tree(server->folder);
    free(server->folder);
    machine_deinit(&server->machine);
    free(server);
}

bool server_end_deliveries(struct server *server, bool has_succeeded)
{
    return deliveries_finish(&server->deliveries, has_succeeded);
}

static bool accept_client(struct server *server, struct error *error)
{
    int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return errno == EINTR || errno == ECONNABORTED ||
               error_errno(error, "cannot accept a connection");
    struct client *client = malloc(sizeof *client);
    if (client && ARRAY_APPEND(NULL, &server->clients, client)) {
        *client = (struct client){socket, -1, .machine = &server->machine};
        recipient_init(&client->recipient, &server->deliveries, socket);
        return true;
    }
    free(client);
    close(socket);
    return error_no_memory(error);
}

static bool has_gone(const struct client *client)
{
    return poll(&(struct pollfd){client->socket, POLLRDHUP, 0}, 1, 0) > 0;
}

static bool has_left_work(const struct client *client)
{
    return client_is_unattended(client) && has_gone(client);
}

/* A child that the program has forked may keep its socket open. */
static void note_end_of_program(struct server *server)
{
    server->wait_status = subreaper_wait(&server->subreaper);
    server->ended = true;
    FOR_EACH (client, &server->clients)
        if ((*client)->recipient.ancestors[0] == server->subreaper.program)
            shutdown((*client)->socket, SHUT_RD);
}

/* What a program leaves behind still runs, unless the user has asked for it to end. */
static bool is_over(const struct server *server)
{
    if (!server->ended)
        return false;
    int number = WIFSIGNALED(server->wait_status) ? WTERMSIG(server->wait_status) : 0;
    if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
        return true;
    FOR_EACH (client, &server->clients)
        if (has_left_work(*client))
            return false;
    return true;
}

static void serve_client(struct server *server, size_t index)
{
    struct client *client = server->clients.items[index];
    if (client->launch) {
        if (has_left_work(client))
            client->orphan_deadline = clock_milliseconds() + PROTOCOL_PATIENCE_MS;
        else
            server->interrupting = client;
        return;
    }
    switch (client_serve(client)) {
    case CLIENT_ANSWERED:
        break;
    case CLIENT_LAUNCHED:
        server->launching = client;
        break;
    case CLIENT_REFUSED:
        server->refusals++;
        break;
    case CLIENT_GONE:
        client_deinit(client);
        free(client);
        ARRAY_REMOVE(&server->clients, index);
        break;
    }
}

/* Deals with one source that is ready, other than the caller's. */
static bool serve(struct server *server, const struct pollfd *sources, struct error *error)
{
    if (sources[SOURCE_SUBREAPER].revents) {
        note_end_of_program(server);
        return true;
    }
    if (sources[SOURCE_LISTENER].revents)
        return accept_client(server, error);
    size_t count = 2 * server->clients.count;
    for (size_t i = 0; i < count; i++) {
        size_t index = ++server->last_served % count;
        if (!sources[SOURCE_CLIENTS + index].revents)
            continue;
        if (index % 2)
            client_serve_side(server->clients.items[index / 2]);
        else
            serve_client(server, index / 2);
        break;
    }
    return true;
}

static int sooner(int milliseconds, int limit)
{
    return milliseconds >= 0 && milliseconds < limit ? milliseconds : limit;
}

/* Returns how long the server may sleep, which is no longer than `milliseconds`. */
static int tend_launches(struct server *server, int milliseconds)
{
    FOR_EACH (each, &server->clients) {
        struct client *client = *each;
        if (client->launch && client_note_running(client))
            milliseconds = sooner(milliseconds, YOUNG_LAUNCH_CHECK_MS);
        if (!client->orphan_deadline)
            continue;
        milliseconds = sooner(milliseconds, ORPHAN_CHECK_MS);
        if (clock_milliseconds() >= client->orphan_deadline)
            server->interrupting = client;
    }
    return milliseconds;
}

static bool poll_once(struct server *server, int descriptor, int milliseconds, bool *woken,
                      struct error *error)
{
    size_t count = SOURCE_CLIENTS + 2 * server->clients.count;
    struct pollfd *sources = calloc(count, sizeof *sources);
    if (!sources)
        return error_no_memory(error);
    sources[SOURCE_CALLER] = (struct pollfd){descriptor, POLLIN, 0};
    sources[SOURCE_SUBREAPER] =
        (struct pollfd){server->ended ? -1 : server->subreaper.channel, POLLIN, 0};
    sources[SOURCE_LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    for (size_t i = 0; i < server->clients.count; i++) {
        const struct client *client = server->clients.items[i];
        bool is_served = !server->alone || client == server->alone || client->launch;
        is_served &= !client->orphan_deadline;
        struct pollfd *pair = &sources[SOURCE_CLIENTS + 2 * i];
        pair[0] = (struct pollfd){is_served ? client->socket : -1, POLLIN, 0};
        pair[1] = (struct pollfd){is_served ? client->side : -1, POLLIN, 0};
    }
    int ready = poll(sources, count, tend_launches(server, milliseconds));
    bool ok = ready >= 0 || errno == EINTR || error_errno(error, "cannot wait for the program");
    *woken = ready <= 0 || sources[SOURCE_CALLER].revents;
    if (!*woken)
        ok = serve(server, sources, error);
    free(sources);
    return ok;
}

static bool take_event(struct server *server, struct server_event *event)
{
    struct machine *machine = &server->machine;
    if (machine->unloaded.count > 0) {
        event->kind = SERVER_KERNEL_UNLOADED;
        event->kernel_id = machine->unloaded.items[--machine->unloaded.count];
    } else if (server->launching) {
        event->kind = SERVER_LAUNCH;
        event->launch = server->launching->launch;
    } else if (server->interrupting) {
        event->kind = SERVER_INTERRUPT;
        event->launch = server->interrupting->launch;
    } else if (is_over(server)) {
        event->kind = SERVER_PROGRAM_ENDED;
        event->wait_status = server->wait_status;
    } else {
        return false;
    }
    return true;
}

bool server_wait_for(struct server *server, int descriptor, int milliseconds,
                     struct server_event *event, struct error *error)
{
    *event = (struct server_event){.kind = SERVER_WOKEN};
    for (bool woken = false; !woken && !take_event(server, event); woken |= milliseconds >= 0)
        if (!poll_once(server, descriptor, milliseconds, &woken, error))
            return false;
    return true;
}

bool server_wait(struct server *server, int descriptor, struct server_event *event,
                 struct error *error)
{
    return server_wait_for(server, descriptor, -1, event, error);
}

void server_set_aside(struct server *server, bool alone)
{
    if (alone)
        server->alone = server->launching;
    server->launching = NULL;
}

void server_answer_launch(struct server *server, const struct launch *launch,
                          enum protocol_kind kind, const char *sentence)
{
    FOR_EACH (client, &server->clients) {
        if ((*client)->launch != launch)
            continue;
        server->refusals += !client_finish_launch(*client, kind, sentence);
        struct client **roles[] = {&server->launching, &server->interrupting, &server->alone};
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (*roles[i] == *client)
                *roles[i] = NULL;
        return;
    }
}

void server_finish_launch(struct server *server, const struct error *failure)
{
    if (server->launching)
        server_answer_launch(server, server->launching->launch,
                             failure ? PROTOCOL_FAILED : PROTOCOL_DONE,
                             failure ? failure->message : NULL);
}

void server_keep_up(struct server *server)
{
    struct client *client = server->launching;
    if (!client)
        return;
    client_note_running(client);
    /* Requests come in bursts, each as soon as the last is answered. */
    for (int count = 0;
         count < MAX_BURST && poll(&(struct pollfd){client->side, POLLIN, 0}, 1, count > 0) > 0;
         count++)
        client_serve_side(client);
}

bool server_launch_is_abandoned(const struct server *server)
{
    if (!server->launching)
        return false;
    /* A hang-up is reported without being asked for. */
    struct pollfd sources[] = {{server->launching->socket, 0, 0},
                               {server->subreaper.channel, POLLIN, 0}};
    return poll(sources, COUNT_OF(sources), 0) > 0;
}

unsigned server_refusals(const struct server *server)
{
    return server->refusals;
}

int server_program_pid(const struct server *server)
{
    return server->subreaper.program;
}

void server_signal(struct server *server, int signal_number)
{
    subreaper_signal(&server->subreaper, signal_number);
}
