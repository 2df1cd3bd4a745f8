#include "driver/client/connection.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int server = -1;
/* The process that opened the connection, or 0. */
static _Atomic pid_t owner;

/* What a kernel printed goes to the program's own output, wherever that leads by now. */
static bool receive_reply(uint32_t *outcome, struct buffer *reply, struct error *error)
{
    for (;;) {
        int attachment = -1;
        bool ok = protocol_receive(server, outcome, reply, &attachment, error);
        if (attachment >= 0)
            close(attachment);
        if (!ok || *outcome != PROTOCOL_OUTPUT)
            return ok;
        fwrite(reply->data, 1, reply->size, stdout);
        fflush(stdout);
    }
}

static bool exchange(enum protocol_kind kind, const struct buffer *body, int attachment,
                     uint64_t *result, struct error *error)
{
    struct buffer reply = {0};
    uint32_t outcome;
    bool ok = protocol_send(server, kind, body, attachment, error) &&
              receive_reply(&outcome, &reply, error) &&
              (outcome == PROTOCOL_DONE || error_set(error, "%s", buffer_text(&reply)));
    struct cursor cursor = cursor_make(reply.data, reply.size);
    if (ok && result)
        *result = cursor_u64(&cursor);
    buffer_deinit(&reply);
    return ok;
}

static bool share_window(struct error *error)
{
    void *window;
    int file = protocol_make_window((void *)PROTOCOL_WINDOW_HINT, &window, error);
    if (file < 0)
        return false;
    struct buffer hello = {0};
    buffer_uint(&hello, PROTOCOL_VERSION, 8);
    buffer_uint(&hello, (uintptr_t)window, 8);
    bool ok = exchange(PROTOCOL_HELLO, &hello, file, NULL, error);
    if (!ok)
        munmap(window, PROTOCOL_WINDOW_SIZE);
    buffer_deinit(&hello);
    close(file);
    return ok;
}

static bool open_connection(struct error *error)
{
    const char *folder = getenv(PROTOCOL_SESSION_VARIABLE);
    if (!folder)
        return error_set(error, "the emulated GPU works only under 'igcdbg run' or 'igcdbg gdb'");
    server = protocol_connect(folder, error);
    if (server < 0)
        return false;
    bool ok = share_window(error);
    if (ok)
        owner = getpid();
    else
        close(server);
    return ok;
}

bool connection_request(enum protocol_kind kind, const struct buffer *body, uint64_t *result,
                        struct error *error)
{
    if (owner && owner != getpid())
        return error_set(error, "a forked process cannot use the device that its parent opened; "
                                "start it with multiprocessing's 'spawn' method");
    pthread_mutex_lock(&lock);
    bool ok = (owner || open_connection(error)) && exchange(kind, body, -1, result, error);
    pthread_mutex_unlock(&lock);
    return ok;
}

static bool request_number(enum protocol_kind kind, uint64_t number, uint64_t *result,
                           struct error *error)
{
    struct buffer body = {0};
    buffer_uint(&body, number, sizeof number);
    bool ok = connection_request(kind, &body, result, error);
    buffer_deinit(&body);
    return ok;
}

void *connection_allocate(size_t size, struct error *error)
{
    uint64_t address;
    return request_number(PROTOCOL_ALLOCATE, size, &address, error) ? (void *)address : NULL;
}

void connection_release(enum protocol_kind kind, uint64_t what)
{
    struct error ignored;
    request_number(kind, what, NULL, &ignored);
}
