/* One request of the editor, its arguments by their types, and its response.
 *
 * The first failure sticks, so a handler reads all of its arguments and then tests `has_failed`
 * once. JSON's null counts as no value. */
#ifndef DEBUGGER_DAP_REQUEST_H
#define DEBUGGER_DAP_REQUEST_H

#include "base/arena.h"
#include "debugger/dap/wire.h"

/* For a fallback: the argument must be there. */
#define REQUIRED INT64_MIN

enum {
    /* Of any list among the arguments. */
    REQUEST_LIST_LIMIT = 4096
};

struct request {
    /* These are 0 and "" if they cannot be made out. */
    json_int_t seq;
    const char *command;
    /* May be NULL. */
    json_t *arguments;
    bool has_failed;
    /* The failure is for a dialogue box, as that of a launch is. */
    bool tells_user;
    /* Its response is sent later. */
    bool is_deferred;
    struct error error;
    /* For the handler's use. */
    struct arena arena;
    json_t *message;
};

/* Fills a zeroed request, which may then have failed already. */
void request_parse(struct request *request, const char *body, size_t size);
void request_deinit(struct request *request);

/* Both give NULL, for "return request_fail(...)". */
json_t *request_fail(struct request *request, const char *format, ...) PRINTF_LIKE(2, 3);
json_t *request_fail_with(struct request *request, const struct error *error);

/* `object` is the arguments or an object within them, and may be NULL. */

/* NULL if there is none. */
const char *request_optional_text(struct request *request, const json_t *object, const char *key);
/* Never NULL. With a NULL fallback it must be there. */
const char *request_text(struct request *request, const json_t *object, const char *key,
                         const char *fallback);
/* From `least` to INT32_MAX, as the protocol's numbers are; `least` after a failure. */
int64_t request_integer(struct request *request, const json_t *object, const char *key,
                        int64_t least, int64_t fallback);
bool request_flag(struct request *request, const json_t *object, const char *key);
/* For a flag that is true unless it is given as false. */
bool request_denies(struct request *request, const json_t *object, const char *key);
/* Both give NULL if there is none. Each item of the list has that type. */
json_t *request_object(struct request *request, const json_t *object, const char *key);
json_t *request_list(struct request *request, const json_t *object, const char *key,
                     json_type item_type);

/* The response but for its "seq". It takes the body, which may be NULL. */
json_t *request_response(const struct request *request, json_t *body);

#endif
