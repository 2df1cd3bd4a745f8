#include "runtime/protocol/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/cursor.h"

#define SOCKET_NAME "socket"

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static bool attach_socket(int peer, int folder, const char *name, bool listening)
{
    /* The folder's own path may be too long for a socket address. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    if (listening)
        return bind(peer, (struct sockaddr *)&address, sizeof address) == 0 &&
               listen(peer, SOMAXCONN) == 0;
    return TEMP_FAILURE_RETRY(connect(peer, (struct sockaddr *)&address, sizeof address)) == 0;
}

static int open_socket(const char *session_folder, const char *name, bool listening,
                       struct error *error)
{
    int folder = open(session_folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int peer = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (peer < 0 || !attach_socket(peer, folder, name, listening)) {
        error_errno(error, "cannot open igcdbg's socket in %s", session_folder);
        if (peer >= 0)
            close(peer);
        peer = -1;
    }
    if (folder >= 0)
        close(folder);
    return peer;
}

int protocol_listen(const char *session_folder, struct error *error)
{
    return protocol_listen_as(session_folder, SOCKET_NAME, error);
}

int protocol_listen_as(const char *session_folder, const char *name, struct error *error)
{
    return open_socket(session_folder, name, true, error);
}

/* Returns its descriptor, or -1. */
static int make_window(void *hint, struct window *window, struct error *error)
{
    int file = memfd_create("igcdbg device memory", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, PROTOCOL_WINDOW_SIZE) != 0)
        error_errno(error, "cannot make a file for the device's memory");
    else if (window_init(window, file, hint, error))
        return file;
    if (file >= 0)
        close(file);
    return -1;
}

uint64_t protocol_window_address(const struct window *window)
{
    return window->whole ? (uintptr_t)window->whole : PROTOCOL_WINDOW_HINT;
}

void protocol_put_launch(struct buffer *body, uint64_t module, uint64_t kernel_index,
                         const struct nd_range *range)
{
    buffer_uint(body, module, 8);
    buffer_uint(body, kernel_index, 8);
    buffer_uint(body, range->dimensions, 8);
    for (size_t i = 0; i < 3; i++) {
        buffer_uint(body, range->global_offset[i], 8);
        buffer_uint(body, range->global_size[i], 8);
        buffer_uint(body, range->local_size[i], 8);
    }
    buffer_uint(body, range->only_group, 8);
}

void protocol_put_argument(struct buffer *body, uint64_t address, uint64_t size, uint64_t lead,
                           uint64_t flags, const void *value)
{
    buffer_uint(body, address, 8);
    buffer_uint(body, size, 8);
    buffer_uint(body, lead, 8);
    buffer_uint(body, flags, 8);
    if (value)
        buffer_append(body, value, size);
}

void protocol_put_origin(struct buffer *body, const struct launch_origin *origin)
{
    buffer_uint(body, origin->number, 8);
    buffer_uint(body, origin->frames.count, 8);
    FOR_EACH (frame, &origin->frames) {
        buffer_uint(body, frame->line, 8);
        buffer_printf(body, "%s%c%s%c%s%c", frame->file, 0, frame->function, 0, frame->text, 0);
    }
}

void protocol_put_description(struct buffer *body, const struct argument_description *description)
{
    buffer_printf(body, "%s%c%s%c", description->name, 0, description->type, 0);
    buffer_uint(body, description->item_size, 8);
    buffer_uint(body, description->storage_size, 8);
    buffer_uint(body, description->storage_offset, 8);
    buffer_uint(body, description->axes.count, 8);
    FOR_EACH (axis, &description->axes) {
        buffer_uint(body, axis->size, 8);
        buffer_uint(body, (uint64_t)axis->stride, 8);
    }
}

static bool send_all(int peer, void *bytes, size_t size, int attachment)
{
    union control control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof attachment);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &attachment, sizeof attachment);
    for (size_t done = 0; done < size;) {
        struct iovec rest = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (attachment >= 0 && done == 0) {
            message.msg_control = &control;
            message.msg_controllen = sizeof control;
        }
        ssize_t put = TEMP_FAILURE_RETRY(sendmsg(peer, &message, MSG_NOSIGNAL));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

bool protocol_send(int peer, enum protocol_kind kind, const struct buffer *body, int attachment,
                   struct error *error)
{
    if (body->failed)
        return error_no_memory(error);
    if (body->size > PROTOCOL_SIZE_LIMIT)
        return error_set(error, "a message is over the limit of %zu MiB",
                         PROTOCOL_SIZE_LIMIT >> 20);
    uint32_t header[2] = {kind, (uint32_t)body->size};
    if (!send_all(peer, header, sizeof header, attachment) ||
        !send_all(peer, body->data, body->size, -1))
        return error_errno(error, "lost the connection to igcdbg");
    return true;
}

static bool receive_all(int peer, void *bytes, size_t size, int *attachment, struct error *error)
{
    for (size_t done = 0; done < size;) {
        union control control;
        struct iovec rest = {(char *)bytes + done, size - done};
        struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
        if (*attachment < 0) {
            message.msg_control = &control;
            message.msg_controllen = CMSG_LEN(sizeof *attachment);
        }
        ssize_t got = TEMP_FAILURE_RETRY(recvmsg(peer, &message, MSG_CMSG_CLOEXEC));
        if (got <= 0)
            return error_set(error, "lost the connection to igcdbg");
        const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        if (header && header->cmsg_type == SCM_RIGHTS)
            memcpy(attachment, CMSG_DATA(header), sizeof *attachment);
        done += (size_t)got;
    }
    return true;
}

bool protocol_receive(int peer, uint32_t *kind, struct buffer *body, int *attachment,
                      struct error *error)
{
    uint32_t header[2];
    *attachment = -1;
    if (!receive_all(peer, header, sizeof header, attachment, error))
        return false;
    if (header[1] > PROTOCOL_SIZE_LIMIT)
        return error_set(error, "a message is over the limit of %zu MiB",
                         PROTOCOL_SIZE_LIMIT >> 20);
    *kind = header[0];
    buffer_deinit(body);
    uint8_t *bytes = buffer_extend(body, header[1]);
    if (!bytes)
        return error_no_memory(error);
    return receive_all(peer, bytes, header[1], attachment, error);
}

static bool receive_from_server(int server, uint32_t *kind, struct buffer *body,
                                struct error *error)
{
    int attachment;
    bool ok = protocol_receive(server, kind, body, &attachment, error);
    if (attachment >= 0)
        close(attachment);
    return ok;
}

static bool receive_reply(int server, uint64_t *result, struct error *error)
{
    SCOPED(buffer) reply = {0};
    uint32_t kind;
    bool ok = receive_from_server(server, &kind, &reply, error) &&
              (kind == PROTOCOL_DONE || error_set(error, "%s", buffer_text(&reply)));
    struct cursor cursor = cursor_make(reply.data, reply.size);
    if (ok && result)
        *result = cursor_u64(&cursor);
    return ok;
}

bool protocol_request(int server, enum protocol_kind kind, const struct buffer *body,
                      uint64_t *result, struct error *error)
{
    return protocol_request_with(server, kind, body, -1, result, error);
}

bool protocol_request_with(int server, enum protocol_kind kind, const struct buffer *body,
                           int attachment, uint64_t *result, struct error *error)
{
    return protocol_send(server, kind, body, attachment, error) &&
           receive_reply(server, result, error);
}

void launch_reply_deinit(struct launch_reply *reply)
{
    buffer_deinit(&reply->text);
    buffer_deinit(&reply->output);
}

bool protocol_receive_launch(int server, struct launch_reply *reply, struct error *error)
{
    while (receive_from_server(server, &reply->kind, &reply->text, error)) {
        if (reply->kind == PROTOCOL_OUTPUT)
            buffer_append(&reply->output, reply->text.data, reply->text.size);
        else if (reply->kind == PROTOCOL_MAIL)
            reply->has_mail = true;
        else
            return true;
    }
    return false;
}

bool protocol_launch(int server, const struct buffer *body, struct launch_reply *reply,
                     struct error *error)
{
    bool ok = protocol_send(server, PROTOCOL_LAUNCH, body, -1, error);
    while (ok && (ok = protocol_receive_launch(server, reply, error)) &&
           reply->kind == PROTOCOL_RUNNING)
        continue;
    return ok;
}

int protocol_open_side(int server, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        error_errno(error, "cannot make a socket");
        return -1;
    }
    bool ok = protocol_send(server, PROTOCOL_SIDE, &(struct buffer){0}, ends[1], error) &&
              receive_reply(server, NULL, error);
    close(ends[1]);
    if (!ok)
        close(ends[0]);
    return ok ? ends[0] : -1;
}

static bool share_window(int server, const uint64_t *address, struct window *window,
                         struct error *error)
{
    int file = make_window(address ? NULL : (void *)PROTOCOL_WINDOW_HINT, window, error);
    if (file < 0)
        return false;
    SCOPED(buffer) hello = {0};
    buffer_uint(&hello, PROTOCOL_VERSION, 8);
    buffer_uint(&hello, address ? *address : protocol_window_address(window), 8);
    bool ok = protocol_send(server, PROTOCOL_HELLO, &hello, file, error) &&
              receive_reply(server, NULL, error);
    if (!ok)
        window_deinit(window);
    close(file);
    return ok;
}

int protocol_open(const char *session_folder, const uint64_t *address, struct window *window,
                  struct error *error)
{
    int server = open_socket(session_folder, SOCKET_NAME, false, error);
    if (server < 0 || share_window(server, address, window, error))
        return server;
    close(server);
    return -1;
}
