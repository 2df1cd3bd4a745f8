#include "base/cursor.h"

struct cursor cursor_make(const void *data, size_t size)
{
    return (struct cursor){.data = data ? data : "", .size = data ? size : 0};
}

static int64_t extend_sign(uint64_t value, size_t bits)
{
    if (bits == 0 || bits >= 64)
        return (int64_t)value;
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return (int64_t)((value ^ sign) - sign);
}

int64_t cursor_int(struct cursor *cursor, size_t size)
{
    return extend_sign(cursor_uint(cursor, size), size * 8);
}

uint64_t cursor_uleb(struct cursor *cursor)
{
    size_t start = cursor->offset;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_remaining(cursor); shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor->offset = start;
    cursor->failed = true;
    return 0;
}

int64_t cursor_sleb(struct cursor *cursor)
{
    size_t start = cursor->offset;
    uint64_t value = cursor_uleb(cursor);
    return extend_sign(value, (cursor->offset - start) * 7);
}

const char *cursor_string(struct cursor *cursor)
{
    size_t length = strnlen((const char *)cursor->data + cursor->offset, cursor_remaining(cursor));
    const uint8_t *text = cursor_bytes(cursor, length + 1);
    return text ? (const char *)text : "";
}

void cursor_seek(struct cursor *cursor, size_t offset)
{
    if (offset > cursor->size)
        cursor->failed = true;
    if (!cursor->failed)
        cursor->offset = offset;
}
