/* Memory that is freed all at once. A zeroed struct is an empty arena. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

struct arena {
    struct arena_block *blocks;
    /* Set by the first allocation that fails and never cleared, so that a builder can test once. */
    bool failed;
};

/* Zeroed room for count items, aligned for any type. All of these return NULL on failure. */
void *arena_alloc(struct arena *arena, size_t count, size_t item_size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *text);
/* Copies exactly length bytes and ends them with a NUL. */
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_deinit(struct arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))

#endif
