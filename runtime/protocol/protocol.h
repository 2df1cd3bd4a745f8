/* How the driver, inside the user's program, talks to the server.
 *
 * They share a Unix stream socket in the session's private folder. A message is a 32-bit kind, a
 * 32-bit size and that many bytes. Each request gets one reply: PROTOCOL_DONE with its result, or
 * PROTOCOL_FAILED with a sentence. Numbers in a body have 64 bits, and text ends with a NUL. A
 * launch takes up that socket until it ends, so the other requests may go by a second one.
 *
 * Device memory does not pass through the socket. It is one sparse memory file, the window, which
 * both sides map; an address on the GPU is the program's own address for that byte. */
#ifndef RUNTIME_PROTOCOL_PROTOCOL_H
#define RUNTIME_PROTOCOL_PROTOCOL_H

#include "base/buffer.h"
#include "runtime/protocol/argument-description.h"
#include "runtime/protocol/launch-origin.h"
#include "runtime/protocol/window.h"

/* The environment that the server gives to the program. */
#define PROTOCOL_SESSION_VARIABLE "IGCDBG_SESSION"
#define PROTOCOL_DEVICE_VARIABLE "IGCDBG_SESSION_DEVICE"
/* Where dumps go that are to be kept; unset if they are not. */
#define PROTOCOL_DUMPS_VARIABLE "IGCDBG_SESSION_DUMPS"
/* LD_LIBRARY_PATH as it was before the server added to it; unset if it added nothing. */
#define PROTOCOL_LIBRARIES_VARIABLE "IGCDBG_SESSION_LIBRARIES"
/* Set if kernels are built for the debugger, with the optimisers off. driver/python reads it. */
#define PROTOCOL_DEBUG_BUILD_VARIABLE "IGCDBG_SESSION_DEBUG_BUILD"
/* Set if kernels are to have line tables that did not ask for them. driver/python reads it. */
#define PROTOCOL_LINES_VARIABLE "IGCDBG_SESSION_LINES"
/* Set under --check-races. */
#define PROTOCOL_RACES_VARIABLE "IGCDBG_SESSION_RACES"
/* The byte that new allocations are filled with, in decimal; unset for zeros. */
#define PROTOCOL_FILL_VARIABLE "IGCDBG_SESSION_FILL"
/* Set if an enqueue is to wait for its launch: see driver/client/task.h. */
#define PROTOCOL_LOCKSTEP_VARIABLE "IGCDBG_SESSION_LOCKSTEP"

/* How long a launch may be waited for, where the program has not asked for that and the kernel may
 * be waiting for the program. */
#define PROTOCOL_PATIENCE_MS 20000

#define PROTOCOL_VERSION 7
#define PROTOCOL_SIZE_LIMIT ((size_t)1 << 30)
#define PROTOCOL_WINDOW_SIZE (UINT64_C(256) << 30)
/* Where the program maps the window if it can, so that addresses repeat from run to run. */
#define PROTOCOL_WINDOW_HINT UINT64_C(0x200000000000)
/* Every allocation begins at a multiple of this. */
#define PROTOCOL_ALIGNMENT (UINT64_C(64) << 10)

enum protocol_kind {
    PROTOCOL_DONE,
    PROTOCOL_FAILED,
    /* The version and the window's address, with its descriptor attached. It comes first. */
    PROTOCOL_HELLO,
    /* A size. The result is the address of that many zeros. */
    PROTOCOL_ALLOCATE,
    /* An address. */
    PROTOCOL_FREE,
    /* The dump folder, which may be empty, and then a zebin. The result is the module's id. */
    PROTOCOL_LOAD,
    /* A module's id. */
    PROTOCOL_UNLOAD,
    /* A module's id, the kernel's index in it and the number of dimensions; for each of three
     * dimensions the offset, global size and local size; for each argument an address, a size,
     * a lead and flags, followed by `size` bytes if it is a value, an image or a sampler
     * (isa/image.h); the launch's number, or 0 for the next, and the number of frames; for each
     * frame its line, file, function and text; for any number of the first arguments a name, a
     * type, the item size, the storage's size and offset, the number of axes, and each one's size
     * and stride. The reply comes when the kernel has ended. */
    PROTOCOL_LAUNCH,
    /* From the server, before its reply to a launch: what the kernel printed. */
    PROTOCOL_OUTPUT,
    /* An address, which a later allocation is to have. They take those in the order given, and a
     * module's variables count too. */
    PROTOCOL_PLACE,
    /* Asks that the launch be stopped. It has no reply, and means nothing once that has ended. */
    PROTOCOL_INTERRUPT,
    /* From the server, before its reply to a launch: a mailbox has a report (runtime/delivery.h).
     */
    PROTOCOL_MAIL,
    /* A reply to a launch that was interrupted or ran out of time: a sentence. */
    PROTOCOL_STOPPED,
    /* A reply to a launch, under `run --raise`: its reports, which the user has not seen. */
    PROTOCOL_FAULTED,
    /* A module's id and the index of a section of its variables. The result is that one's address.
     */
    PROTOCOL_LOCATE,
    /* The address of an allocation, with the file of its written bytes attached (written.h). */
    PROTOCOL_TRACK,
    /* Nothing, with a socket attached. That takes any request but a launch, even during one. */
    PROTOCOL_SIDE,
    /* From the server, at most once before its reply to a launch: it is a long one. */
    PROTOCOL_RUNNING,
};

/* Returns a socket, or -1. */
int protocol_listen(const char *session_folder, struct error *error);
/* The same, for a socket of another name and purpose. */
int protocol_listen_as(const char *session_folder, const char *name, struct error *error);
/* Connects, maps a new window and sends PROTOCOL_HELLO. Kernels see the window at `*address`, or if
 * that is NULL at protocol_window_address. Returns a socket, or -1 with nothing left open. */
int protocol_open(const char *session_folder, const uint64_t *address, struct window *window,
                  struct error *error);

/* Sends PROTOCOL_SIDE. Returns the second socket, or -1. */
int protocol_open_side(int server, struct error *error);

/* Where a program has its window, or is to put the pieces of it. */
uint64_t protocol_window_address(const struct window *window);

/* Sends a request other than a launch, and waits for its reply. `result` may be NULL. */
bool protocol_request(int server, enum protocol_kind kind, const struct buffer *body,
                      uint64_t *result, struct error *error);

/* The same, with a descriptor to pass along, or -1. */
bool protocol_request_with(int server, enum protocol_kind kind, const struct buffer *body,
                           int attachment, uint64_t *result, struct error *error);

/* All that the server says about one launch. A zeroed struct is empty. */
struct launch_reply {
    /* PROTOCOL_DONE, one of the three replies that have a text, or so far PROTOCOL_RUNNING. */
    uint32_t kind;
    struct buffer text, output;
    bool has_mail;
};

void launch_reply_deinit(struct launch_reply *reply);

/* Adds to `reply` what the server says of the launch that was sent, up to its end or
 * PROTOCOL_RUNNING. These two fail only if the connection does. */
bool protocol_receive_launch(int server, struct launch_reply *reply, struct error *error);
/* Sends a PROTOCOL_LAUNCH and waits for its end. */
bool protocol_launch(int server, const struct buffer *body, struct launch_reply *reply,
                     struct error *error);

/* The work items of a launch. Unused dimensions have size 1. */
struct nd_range {
    uint64_t dimensions, global_offset[3], global_size[3], local_size[3];
    /* If not 0, only the work-group with that number runs, counted from 1. */
    uint64_t only_group;
};

/* What OpenCL says of a buffer, and a GPU does not enforce. */
enum protocol_argument_flag {
    PROTOCOL_READ_ONLY = 1,
    /* The kernel has no other way to the rest of the allocation than its arguments. */
    PROTOCOL_SUB_BUFFER = 2,
};

/* These append the parts of a PROTOCOL_LAUNCH. `value` is NULL for an argument that is none. `lead`
 * is how many bytes before the address the kernel may use too: those of the same allocation, for a
 * pointer to shared memory. A sub-buffer has none. */
void protocol_put_launch(struct buffer *body, uint64_t module, uint64_t kernel_index,
                         const struct nd_range *range);
void protocol_put_argument(struct buffer *body, uint64_t address, uint64_t size, uint64_t lead,
                           uint64_t flags, const void *value);
void protocol_put_origin(struct buffer *body, const struct launch_origin *origin);
void protocol_put_description(struct buffer *body, const struct argument_description *description);

/* `attachment` is a descriptor to pass along, or -1. */
bool protocol_send(int peer, enum protocol_kind kind, const struct buffer *body, int attachment,
                   struct error *error);
/* Waits for a whole message and replaces `body` with it. `*attachment` becomes a descriptor that
 * the caller must close, even after a failure, or -1. */
bool protocol_receive(int peer, uint32_t *kind, struct buffer *body, int *attachment,
                      struct error *error);

#endif
