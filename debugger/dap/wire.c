#include "debugger/dap/wire.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

#define LENGTH_FIELD "Content-Length:"
#define HEADER_END "\r\n\r\n"

enum {
    READ_SIZE = 1 << 16
};

void wire_deinit(struct wire *wire)
{
    buffer_deinit(&wire->input);
}

bool wire_read(struct wire *wire, int descriptor)
{
    char bytes[READ_SIZE];
    ssize_t size = read(descriptor, bytes, sizeof bytes);
    if (size > 0)
        buffer_append(&wire->input, bytes, (size_t)size);
    return size > 0 ? !wire->input.failed : size < 0 && (errno == EINTR || errno == EAGAIN);
}

static const char *rest(const struct wire *wire, size_t *size)
{
    *size = wire->input.size - wire->taken;
    return buffer_text(&wire->input) + wire->taken;
}

static enum wire_outcome wait_for_more(struct wire *wire)
{
    size_t size;
    const char *left = rest(wire, &size);
    if (wire->taken) {
        memmove(wire->input.data, left, size);
        buffer_truncate(&wire->input, size);
    }
    wire->taken = 0;
    return WIRE_INCOMPLETE;
}

/* False if there is more to skip than has come. */
static bool skip(struct wire *wire)
{
    size_t size;
    const char *left = rest(wire, &size);
    if (wire->is_lost) {
        /* The field's start may be among the last bytes. */
        size_t kept = size < strlen(LENGTH_FIELD) ? size : strlen(LENGTH_FIELD) - 1;
        const char *field = memmem(left, size, LENGTH_FIELD, strlen(LENGTH_FIELD));
        wire->taken += field ? (size_t)(field - left) : size - kept;
        wire->is_lost = !field;
        return field;
    }
    size_t skipped = wire->to_skip < size ? wire->to_skip : size;
    wire->taken += skipped;
    wire->to_skip -= skipped;
    return wire->to_skip == 0;
}

/* Each line of the header ends with CR LF. A length too large for 64 bits is none. */
static bool find_length(const char *line, const char *end, uint64_t *length)
{
    for (; line < end; line = (const char *)memchr(line, '\n', (size_t)(end - line)) + 1) {
        if (strncasecmp(line, LENGTH_FIELD, strlen(LENGTH_FIELD)) != 0)
            continue;
        const char *digits = text_skip_blanks(line + strlen(LENGTH_FIELD));
        char *after;
        if (!isdigit((unsigned char)*digits))
            return false;
        *length = strtoull(digits, &after, 10);
        return *text_skip_blanks(after) == '\r' && *length != UINT64_MAX;
    }
    return false;
}

enum wire_outcome wire_take(struct wire *wire, const char **body, size_t *size, struct error *error)
{
    if (!skip(wire))
        return wait_for_more(wire);
    size_t available;
    const char *header = rest(wire, &available);
    const char *end = memmem(header, available < WIRE_HEADER_LIMIT ? available : WIRE_HEADER_LIMIT,
                             HEADER_END, strlen(HEADER_END));
    if (!end && available < WIRE_HEADER_LIMIT)
        return wait_for_more(wire);
    uint64_t length;
    if (!end || !find_length(header, end + strlen("\r\n"), &length)) {
        wire->taken++;
        wire->is_lost = true;
        if (end)
            error_set(error, "a message's header has no valid Content-Length");
        else
            error_set(error, "a message's header is longer than %d bytes", WIRE_HEADER_LIMIT);
        return WIRE_REFUSED;
    }
    size_t header_size = (size_t)(end - header) + strlen(HEADER_END);
    if (length > WIRE_BODY_LIMIT) {
        wire->taken += header_size;
        wire->to_skip = length;
        error_set(error, "a message of %" PRIu64 " bytes is over the limit of %d MiB", length,
                  WIRE_BODY_LIMIT >> 20);
        return WIRE_REFUSED;
    }
    if (available - header_size < length)
        return wait_for_more(wire);
    *body = header + header_size;
    *size = length;
    wire->taken += header_size + length;
    return WIRE_MESSAGE;
}

void wire_put(const json_t *message, struct buffer *output)
{
    /* In ASCII, so that bytes and characters count the same for any editor. */
    char *text = json_dumps(message, JSON_COMPACT | JSON_ENSURE_ASCII);
    if (text)
        buffer_printf(output, LENGTH_FIELD " %zu" HEADER_END "%s", strlen(text), text);
    output->failed |= !text;
    free(text);
}

/* As its first byte has it. */
static size_t character_size(uint8_t first)
{
    return first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 1;
}

bool wire_is_utf8(const void *bytes, size_t size)
{
    json_t *probe = json_stringn(bytes, size);
    bool is_valid = probe;
    json_decref(probe);
    return is_valid;
}

json_t *wire_bytes(const void *bytes, size_t size)
{
    json_t *string = json_stringn(bytes, size);
    if (string)
        return string;
    SCOPED(buffer) valid = {0};
    for (const uint8_t *at = bytes, *end = at + size; at < end;) {
        size_t length = character_size(*at);
        bool is_valid = *at < 0x80 || (length <= (size_t)(end - at) && wire_is_utf8(at, length));
        if (is_valid)
            buffer_append(&valid, at, length);
        else
            buffer_puts(&valid, "\xef\xbf\xbd");
        at += is_valid ? length : 1;
    }
    return valid.failed ? NULL : json_stringn(buffer_text(&valid), valid.size);
}

json_t *wire_text(const char *text)
{
    return text ? wire_bytes(text, strlen(text)) : NULL;
}

size_t wire_unfinished(const uint8_t *bytes, size_t size)
{
    for (size_t count = 1; count < 4 && count <= size; count++)
        if ((bytes[size - count] & 0xc0) != 0x80)
            return character_size(bytes[size - count]) > count ? count : 0;
    return 0;
}
