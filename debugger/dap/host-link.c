#include "debugger/dap/host-link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "runtime/protocol/protocol.h"

/* _igcdbg/__init__.py looks for it. */
#define SOCKET_NAME "editor"

bool host_link_listen(struct host_link *link, const char *session_folder, struct error *error)
{
    link->listener = protocol_listen_as(session_folder, SOCKET_NAME, error);
    return link->listener >= 0 && (fcntl(link->listener, F_SETFL, O_NONBLOCK) == 0 ||
                                   error_errno(error, "cannot set up a socket"));
}

static void hang_up(struct host_link *link)
{
    if (link->peer >= 0)
        close(link->peer);
    wire_deinit(&link->wire);
    buffer_deinit(&link->unsent);
    *link = (struct host_link){link->activity, link->listener, .peer = -1};
}

void host_link_close(struct host_link *link)
{
    hang_up(link);
    if (link->listener >= 0)
        close(link->listener);
    link->listener = -1;
}

static void watch(const struct host_link *link, int operation, int descriptor, uint32_t events)
{
    epoll_ctl(link->activity, operation, descriptor, &(struct epoll_event){.events = events});
}

void host_link_watch(struct host_link *link, int activity)
{
    link->activity = activity;
    if (link->listener >= 0)
        watch(link, EPOLL_CTL_ADD, link->listener, EPOLLIN);
}

bool host_link_accept(struct host_link *link)
{
    int peer =
        link->listener < 0 ? -1 : accept4(link->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    struct ucred owner;
    if (peer < 0)
        return false;
    if (link->peer >= 0 ||
        getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &owner, &(socklen_t){sizeof owner}) != 0) {
        close(peer);
        return false;
    }
    link->peer = peer;
    link->process = owner.pid;
    watch(link, EPOLL_CTL_ADD, peer, EPOLLIN);
    return true;
}

/* A peer that has gone is noticed by reading. */
static void flush(struct host_link *link)
{
    struct buffer *unsent = &link->unsent;
    if (unsent->size == 0)
        return;
    ssize_t sent = send(link->peer, unsent->data, unsent->size, MSG_NOSIGNAL);
    if (sent > 0) {
        memmove(unsent->data, unsent->data + sent, unsent->size - (size_t)sent);
        buffer_truncate(unsent, unsent->size - (size_t)sent);
    }
    watch(link, EPOLL_CTL_MOD, link->peer, EPOLLIN | (unsent->size ? EPOLLOUT : 0));
}

void host_link_send(struct host_link *link, json_t *message)
{
    if (link->peer >= 0)
        wire_put(message, &link->unsent);
    json_decref(message);
    flush(link);
}

json_t *host_link_receive(struct host_link *link)
{
    flush(link);
    while (link->peer >= 0) {
        const char *text;
        size_t size, had = link->wire.input.size - link->wire.taken;
        struct error ignored;
        enum wire_outcome outcome = wire_take(&link->wire, &text, &size, &ignored);
        json_t *message =
            outcome == WIRE_MESSAGE ? json_loadb(text, size, JSON_ALLOW_NUL, NULL) : NULL;
        if (message)
            return message;
        if (outcome != WIRE_INCOMPLETE)
            continue;
        if (link->unsent.failed || !wire_read(&link->wire, link->peer))
            hang_up(link);
        else if (link->wire.input.size <= had)
            break;
    }
    return NULL;
}
