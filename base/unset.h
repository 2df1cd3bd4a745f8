/* For base/ alone: memory that its caller fills, where zeroing it first would double the work. */
#ifndef BASE_UNSET_H
#define BASE_UNSET_H

#include "base/arena.h"
#include "base/buffer.h"

/* As arena_alloc and buffer_extend, but the bytes may hold anything. */
void *arena_alloc_unset(struct arena *arena, size_t count, size_t item_size);
uint8_t *buffer_extend_unset(struct buffer *buffer, size_t size);

#endif
