/* Values in the protocol's words. Each is named by a handle: a frame, and a Python expression. */
#ifndef DEBUGGER_DAP_VALUES_H
#define DEBUGGER_DAP_VALUES_H

#include "debugger/dap/session.h"

/* Fills `frame` and gives it; NULL if the handle has none. */
const struct frame *values_frame(const struct session *session, const struct handle *handle,
                                 struct frame *frame);

/* A handle's value. Once it is evaluated, it must not be moved. */
struct evaluated {
    struct frame storage;
    const struct frame *frame;
    /* NULL after an error. */
    const struct object *object;
    struct error error;
    struct expression *expression;
    struct arena arena;
};

/* Fills a zeroed struct. */
bool values_evaluate(const struct session *session, const struct handle *handle,
                     struct evaluated *value);
void evaluated_deinit(struct evaluated *value);

/* The fields that a Variable shares with the responses to "evaluate" and "setVariable". The text
 * is under `key`. With a NULL object, that says what the error does. */
json_t *values_describe(struct session *session, struct request *request, const char *key,
                        const struct handle *handle, const struct object *object,
                        const struct error *error);
/* The same for its values in all the lanes of its hardware thread. */
json_t *values_describe_lanes(struct session *session, struct request *request, const char *key,
                              const struct handle *handle);

/* Gives the handle for one lane after another; `*index` begins at 0. One that is not where the
 * handle's own is has no frame. */
bool values_next_lane(const struct session *session, const struct handle *handle, unsigned *index,
                      struct handle *lane);

/* The expression for a part of a value: `member` if that is not NULL, or else an index. */
const char *values_part_text(struct arena *arena, const char *whole, const char *member,
                             int64_t index);
/* The one that the arguments "variablesReference" and "name" mean. Its text is NULL if no
 * expression names it. False if the request has failed. */
bool values_read_child(const struct session *session, struct request *request,
                       struct handle *child);

#endif
