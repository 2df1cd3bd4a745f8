/* Commands, the lists that hold them, and the events that order them. */
#ifndef DRIVER_LEVEL_ZERO_COMMAND_H
#define DRIVER_LEVEL_ZERO_COMMAND_H

#include "driver/level-zero/api.h"

struct _ze_event_handle_t {
    struct object object;
    /* Such an event is never reset. It stands for the last command that was submitted with it, so
     * each of those gives it a new fence. */
    bool is_counter_based;
    struct fence *fence;
};

struct _ze_fence_handle_t {
    struct object object;
    /* That of the last execution that was given it; NULL if there has been none since its reset. */
    struct fence *fence;
};

enum command_kind {
    /* It only waits and signals. */
    COMMAND_BARRIER,
    COMMAND_LAUNCH,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_RESET_EVENT,
    COMMAND_WRITE_CLOCK,
    COMMAND_WRITE_TIMES,
};

/* It does not change once it is in a list, which may be executed many times. */
struct command {
    struct object object;
    enum command_kind kind;
    ARRAY(ze_event_handle_t) waits;
    /* These may be NULL. The subject is the event that is reset, or whose times are written. */
    ze_event_handle_t event, subject;
    /* Of a copy. The other commands that write memory have `target.bytes`, and a fill `region[0]`.
     */
    struct strided target, source;
    size_t region[3];
    /* The pattern of a fill. */
    struct buffer bytes;
    struct launch_request launch;
    ze_module_handle_t module;
};

ARRAY_STRUCT(commands, struct command *);

/* The last three arguments of most zeCommandListAppend functions. */
struct ordering {
    ze_event_handle_t event;
    uint32_t wait_count;
    ze_event_handle_t *waits;
};

/* The parameters that end them, and what they make. */
#define ORDERED ze_event_handle_t event, uint32_t wait_count, ze_event_handle_t *waits
#define ORDERING ((struct ordering){event, wait_count, waits})

/* Makes a command of `draft`, and takes over its `bytes` and `launch`. An immediate list submits
 * it. */
ze_result_t list_append(ze_command_list_handle_t list, struct ordering ordering,
                        struct command draft);

#endif
