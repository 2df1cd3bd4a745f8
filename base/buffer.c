#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unset.h"

uint8_t *buffer_extend_unset(struct buffer *buffer, size_t size)
{
    if (size > SIZE_MAX / 4 - buffer->size)
        buffer->failed = true;
    if (buffer->failed)
        return NULL;
    size_t needed = buffer->size + size + 1;
    if (needed > buffer->capacity) {
        size_t capacity = needed > buffer->capacity * 2 ? needed + 63 : buffer->capacity * 2;
        uint8_t *data = realloc(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    uint8_t *added = buffer->data + buffer->size;
    buffer->size += size;
    added[size] = 0;
    return added;
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    uint8_t *added = buffer_extend_unset(buffer, size);
    return added ? memset(added, 0, size) : NULL;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *added = buffer_extend_unset(buffer, size);
    if (added && size)
        memcpy(added, bytes, size);
}

void buffer_puts(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    if (buffer->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    char small[128];
    int length = vsnprintf(small, sizeof small, format, arguments);
    va_end(arguments);
    if ((size_t)length < sizeof small) {
        buffer_append(buffer, small, length);
        return;
    }
    char *added = (char *)buffer_extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (added) {
        va_start(arguments, format);
        vsnprintf(added, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
}

void buffer_uint(struct buffer *buffer, uint64_t value, size_t size)
{
    if (buffer_extend(buffer, size))
        buffer_patch(buffer, buffer->size - size, value, size);
}

void buffer_uleb(struct buffer *buffer, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        buffer_uint(buffer, value | 0x80, 1);
    buffer_uint(buffer, value, 1);
}

void buffer_sleb(struct buffer *buffer, int64_t value)
{
    for (; value < -0x40 || value > 0x3f; value >>= 7)
        buffer_uint(buffer, (uint64_t)value | 0x80, 1);
    buffer_uint(buffer, (uint64_t)value & 0x7f, 1);
}

void buffer_patch(struct buffer *buffer, size_t offset, uint64_t value, size_t size)
{
    if (offset > buffer->size || size > buffer->size - offset)
        return;
    for (size_t i = 0; i < size; i++, value >>= 8)
        buffer->data[offset + i] = (uint8_t)value;
}

void buffer_truncate(struct buffer *buffer, size_t size)
{
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = 0;
    }
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? (const char *)buffer->data : "";
}

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
