#include "driver/client/connection.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The sockets for launches, and for all other requests. `lock` guards the use of the second. */
static int launches = -1, requests = -1;
static clockid_t server_clock = CLOCK_MONOTONIC;
static struct backlog *backlog;
static struct window window;

/* The sections of modules' variables that the program has asked for. `lock` guards them. */
struct variable_pages {
    uint64_t module, address, size;
    /* The pages that were mapped for it. There are none if earlier sections have them all. */
    uint64_t begin, end;
};
static ARRAY(struct variable_pages) variables;
/* The process that opened the connection, or 0. */
static _Atomic pid_t owner;

static const struct gpu *gpu;

static void find_gpu(void)
{
    const char *name = getenv(PROTOCOL_DEVICE_VARIABLE);
    struct error error;
    gpu = name ? gpu_find(name, &error) : NULL;
}

const struct gpu *connection_gpu(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_gpu);
    return gpu;
}

bool connection_emulates_double(void)
{
    const char *setting = getenv("OverrideDefaultFP64Settings");
    return setting && strcmp(setting, "1") == 0 && !connection_gpu()->has_double;
}

bool connection_offers_double(void)
{
    return connection_gpu()->has_double || connection_emulates_double();
}

/* Among the emulated GPUs, those from Xe-HP on are. */
bool connection_is_discrete(void)
{
    return connection_gpu()->generation >= GPU_GENERATION_XE_HP;
}

void connection_name_gpu(char *name, size_t room)
{
    snprintf(name, room, "%s (%s, emulated by igcdbg)", connection_gpu()->title,
             connection_gpu()->name);
}

/* From another namespace the server cannot be seen, and the wall's clock has to do. */
static void find_server_clock(void)
{
    struct ucred peer = {0};
    clockid_t clock;
    getsockopt(launches, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (peer.pid > 0 && clock_getcpuclockid(peer.pid, &clock) == 0)
        server_clock = clock;
}

static bool open_connection(struct error *error)
{
    const char *folder = getenv(PROTOCOL_SESSION_VARIABLE);
    if (!folder)
        return error_set(error, "the emulated GPU works only under 'igcdbg run' or 'igcdbg gdb'");
    launches = protocol_open(folder, NULL, &window, error);
    if (launches < 0)
        return false;
    backlog = backlog_map(&window, error);
    requests = backlog ? protocol_open_side(launches, error) : -1;
    if (requests >= 0) {
        find_server_clock();
        owner = getpid();
        return true;
    }
    if (backlog)
        window_unmap(&window, backlog, BACKLOG_SIZE);
    window_deinit(&window);
    close(launches);
    return false;
}

bool connection_is_inherited(void)
{
    return owner && owner != getpid();
}

static bool check_owner(struct error *error)
{
    return !connection_is_inherited() ||
           error_set(error, "a forked process cannot use the device that its parent opened; "
                            "start it with multiprocessing's 'spawn' method");
}

/* If it succeeds, the caller has the lock. */
static bool take_connection(struct error *error)
{
    if (!check_owner(error))
        return false;
    pthread_mutex_lock(&lock);
    if (owner || open_connection(error))
        return true;
    pthread_mutex_unlock(&lock);
    return false;
}

static bool request(enum protocol_kind kind, const struct buffer *body, uint64_t *result,
                    struct error *error)
{
    if (!take_connection(error))
        return false;
    bool ok = protocol_request(requests, kind, body, result, error);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool request_number(enum protocol_kind kind, uint64_t number, uint64_t *result,
                           struct error *error)
{
    SCOPED(buffer) body = {0};
    buffer_uint(&body, number, sizeof number);
    return request(kind, &body, result, error);
}

static uint8_t *map_in_place(uint64_t address, size_t size, struct error *error)
{
    return window_map(&window, address - protocol_window_address(&window), size, (void *)address,
                      error);
}

void *connection_allocate(size_t size, struct error *error)
{
    uint64_t address;
    if (!request_number(PROTOCOL_ALLOCATE, size, &address, error))
        return NULL;
    void *bytes = map_in_place(address, size, error);
    struct error ignored;
    if (!bytes)
        request_number(PROTOCOL_FREE, address, NULL, &ignored);
    return bytes;
}

uint64_t connection_load(const struct buffer *zebin, const char *dump_folder, struct error *error)
{
    SCOPED(buffer) body = {0};
    uint64_t module = 0;
    buffer_printf(&body, "%s%c", dump_folder ? dump_folder : "", '\0');
    buffer_append(&body, zebin->data, zebin->size);
    request(PROTOCOL_LOAD, &body, &module, error);
    return module;
}

/* The caller has the lock. */
static const struct variable_pages *find_variables(uint64_t address)
{
    FOR_EACH (known, &variables)
        if (address - known->address < known->size)
            return known;
    return NULL;
}

/* Two sections may share a page, and one may be asked for again. */
static bool map_variables(uint64_t module, uint64_t address, uint64_t size, struct error *error)
{
    uint64_t page = (uint64_t)getpagesize();
    struct variable_pages pages = {module, address, size, address / page * page,
                                   roundup(address + size, page)};
    pthread_mutex_lock(&lock);
    FOR_EACH (known, &variables) {
        if (known->begin <= pages.begin && pages.begin < known->end)
            pages.begin = known->end;
        if (known->begin < pages.end && pages.end <= known->end)
            pages.end = known->begin;
    }
    bool ok =
        find_variables(address) ||
        ((pages.begin >= pages.end || map_in_place(pages.begin, pages.end - pages.begin, error)) &&
         (ARRAY_APPEND(NULL, &variables, pages) || error_no_memory(error)));
    pthread_mutex_unlock(&lock);
    return ok;
}

static void unmap_variables(uint64_t module)
{
    pthread_mutex_lock(&lock);
    for (size_t i = variables.count; i-- > 0;) {
        const struct variable_pages *pages = &variables.items[i];
        if (pages->module != module)
            continue;
        if (pages->begin < pages->end)
            window_unmap(&window, (void *)pages->begin, pages->end - pages->begin);
        ARRAY_REMOVE(&variables, i);
    }
    pthread_mutex_unlock(&lock);
}

uint8_t *connection_locate(uint64_t module, uint32_t section, uint64_t size, struct error *error)
{
    SCOPED(buffer) body = {0};
    uint64_t address;
    buffer_uint(&body, module, sizeof(uint64_t));
    buffer_uint(&body, section, sizeof(uint64_t));
    return request(PROTOCOL_LOCATE, &body, &address, error) &&
                   map_variables(module, address, size, error)
               ? (uint8_t *)address
               : NULL;
}

size_t connection_find_variables(uintptr_t address, uintptr_t *begin)
{
    if (!connection_has_address(address) || connection_is_inherited())
        return 0;
    pthread_mutex_lock(&lock);
    const struct variable_pages *known = find_variables(address);
    size_t size = known ? known->size : 0;
    *begin = known ? known->address : 0;
    pthread_mutex_unlock(&lock);
    return size;
}

void connection_track(uint64_t address, int file)
{
    SCOPED(buffer) body = {0};
    struct error ignored;
    buffer_uint(&body, address, sizeof address);
    if (!take_connection(&ignored))
        return;
    protocol_request_with(requests, PROTOCOL_TRACK, &body, file, NULL, &ignored);
    pthread_mutex_unlock(&lock);
}

void connection_free(void *bytes, size_t size)
{
    window_unmap(&window, bytes, size);
    struct error ignored;
    request_number(PROTOCOL_FREE, (uintptr_t)bytes, NULL, &ignored);
}

void connection_unload(uint64_t module)
{
    if (connection_is_inherited())
        return;
    unmap_variables(module);
    struct error ignored;
    request_number(PROTOCOL_UNLOAD, module, NULL, &ignored);
}

bool connection_has_address(uintptr_t address)
{
    return owner && address - protocol_window_address(&window) < PROTOCOL_WINDOW_SIZE;
}

static void fail_launch(struct launch_reply *reply, const struct error *error)
{
    reply->kind = PROTOCOL_FAILED;
    buffer_deinit(&reply->text);
    buffer_puts(&reply->text, error->message);
}

/* The kernel's module has opened the connection. */
bool connection_send_launch(const struct buffer *launch, struct launch_reply *reply)
{
    struct error error;
    bool ok = check_owner(&error) && protocol_send(launches, PROTOCOL_LAUNCH, launch, -1, &error);
    if (!ok)
        fail_launch(reply, &error);
    return ok;
}

bool connection_hear_of_launch(int milliseconds, struct launch_reply *reply)
{
    struct error error;
    if (poll(&(struct pollfd){launches, POLLIN, 0}, 1, milliseconds) <= 0)
        return false;
    if (!protocol_receive_launch(launches, reply, &error))
        fail_launch(reply, &error);
    return true;
}

void connection_interrupt_launch(void)
{
    struct error ignored;
    protocol_send(launches, PROTOCOL_INTERRUPT, &(struct buffer){0}, -1, &ignored);
}

struct backlog *connection_backlog(void)
{
    return owner == getpid() ? backlog : NULL;
}

int64_t connection_server_time(void)
{
    return clock_milliseconds_of(server_clock);
}
