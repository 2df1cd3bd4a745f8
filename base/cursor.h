/* Reads outside bytes, little-endian. A read that does not fit yields zero, stays where it is and
 * sets `failed`; so do all later ones. Parsers test `failed` in loops and once at the end. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *data;
    size_t size;
    /* After a failure, where the value that did not fit begins. */
    size_t offset;
    bool failed;
};

struct cursor cursor_make(const void *data, size_t size);
size_t cursor_remaining(const struct cursor *cursor);
/* Steps over `size` bytes and returns their address, or NULL. */
const uint8_t *cursor_bytes(struct cursor *cursor, size_t size);
/* A number of 1 to 8 bytes. */
uint64_t cursor_uint(struct cursor *cursor, size_t size);
int64_t cursor_int(struct cursor *cursor, size_t size);
uint8_t cursor_u8(struct cursor *cursor);
uint16_t cursor_u16(struct cursor *cursor);
uint32_t cursor_u32(struct cursor *cursor);
uint64_t cursor_u64(struct cursor *cursor);
/* LEB128 of at most ten bytes. */
uint64_t cursor_uleb(struct cursor *cursor);
int64_t cursor_sleb(struct cursor *cursor);
/* Text that ends with a NUL inside the data; "" on failure. */
const char *cursor_string(struct cursor *cursor);
void cursor_seek(struct cursor *cursor, size_t offset);

#endif
