/* Bytes or text under construction. A zeroed struct is empty. After a failed allocation every
 * call does nothing, so a writer tests `failed` once, at the end. Numbers are little-endian. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct buffer {
    /* NULL until something is added; from then on a NUL follows the last byte. */
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

/* Appends zeros and returns their address, good until the next call; NULL on failure. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
/* Text without its NUL. */
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The low `size` bytes of a number. */
void buffer_uint(struct buffer *buffer, uint64_t value, size_t size);
void buffer_uleb(struct buffer *buffer, uint64_t value);
void buffer_sleb(struct buffer *buffer, int64_t value);
/* Overwrites a number that was appended earlier. */
void buffer_patch(struct buffer *buffer, size_t offset, uint64_t value, size_t size);
/* Keeps only the first `size` bytes. */
void buffer_truncate(struct buffer *buffer, size_t size);
/* The contents as a string, never NULL. */
const char *buffer_text(const struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

#endif
