#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unset.h"

#ifdef __SANITIZE_ADDRESS__
/* A block for each allocation lets ASan see overruns. */
#define BLOCK_SIZE 0
#else
#define BLOCK_SIZE 16384
#endif

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    alignas(max_align_t) unsigned char bytes[];
};

static struct arena_block *add_block(struct arena *arena, size_t needed)
{
    bool oversized = needed > BLOCK_SIZE / 4;
    size_t size = oversized ? needed : BLOCK_SIZE;
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    /* An oversized block goes second, so that the first one's room is not lost. */
    struct arena_block **link = oversized && arena->blocks ? &arena->blocks->next : &arena->blocks;
    *block = (struct arena_block){.next = *link, .size = size};
    *link = block;
    return block;
}

inline void *arena_alloc_unset(struct arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    struct arena_block *block = arena->blocks;
    if (!block || block->used > block->size || size > block->size - block->used)
        block = add_block(arena, size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    void *result = block->bytes + block->used;
    block->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return result;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
    void *result = arena_alloc_unset(arena, count, item_size);
    return result ? memset(result, 0, count * item_size) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc_unset(arena, size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc_unset(arena, length + 1, 1);
    if (copy)
        copy[length] = '\0';
    return copy && length ? memcpy(copy, text, length) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = arena_alloc(arena, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_deinit(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}
