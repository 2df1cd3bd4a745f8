/* Reads outside bytes, little-endian. A read that does not fit yields zero, stays where it is and
 * sets `failed`; so do all later ones. Parsers test `failed` in loops and once at the end. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *data;
    size_t size;
    /* After a failure, where the value that did not fit begins. */
    size_t offset;
    bool failed;
};

struct cursor cursor_make(const void *data, size_t size);

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->offset;
}

/* Steps over `size` bytes and returns their address, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, size_t size)
{
    if (size > cursor_remaining(cursor))
        cursor->failed = true;
    if (cursor->failed)
        return NULL;
    cursor->offset += size;
    return cursor->data + cursor->offset - size;
}

/* A number of 1 to 8 bytes. With a constant size this is one load. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    uint64_t value = 0;
    if (bytes)
        memcpy(&value, bytes, size < sizeof value ? size : sizeof value);
    return le64toh(value);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

int64_t cursor_int(struct cursor *cursor, size_t size);
/* LEB128 of at most ten bytes. */
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* Text that ends with a NUL inside the data; "" on failure. */
const char *cursor_string(struct cursor *cursor);
void cursor_seek(struct cursor *cursor, size_t offset);

#endif
