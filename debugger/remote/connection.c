#include "debugger/remote/connection.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"

enum {
    CTRL_C = 0x03
};

void connection_deinit(struct connection *connection)
{
    close(connection->descriptor);
    buffer_deinit(&connection->output);
}

/* -1 if there is none. */
static int next_byte(struct connection *connection, int flags)
{
    while (connection->input_begin == connection->input_end) {
        if (connection->closed)
            return -1;
        ssize_t got =
            recv(connection->descriptor, connection->input, sizeof connection->input, flags);
        if (got < 0 && errno == EAGAIN)
            return -1;
        connection->closed = got == 0 || (got < 0 && errno != EINTR);
        connection->input_begin = 0;
        connection->input_end = got > 0 ? (size_t)got : 0;
    }
    return connection->input[connection->input_begin++];
}

static void send_bytes(struct connection *connection, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !connection->closed;) {
        ssize_t put =
            send(connection->descriptor, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (put >= 0)
            done += (size_t)put;
        else
            connection->closed = errno != EINTR;
    }
}

bool connection_receive(struct connection *connection, struct buffer *packet)
{
    buffer_truncate(packet, 0);
    int byte;
    while ((byte = next_byte(connection, 0)) >= 0 && byte != '$')
        continue;
    while ((byte = next_byte(connection, 0)) >= 0 && byte != '#') {
        buffer_uint(packet, (uint64_t)byte, 1);
        if (packet->failed || packet->size > CONNECTION_PACKET_LIMIT) {
            connection->closed = true;
            return false;
        }
    }
    /* A local socket does not corrupt data, so the checksum's two digits are not compared. */
    next_byte(connection, 0);
    next_byte(connection, 0);
    if (connection->acknowledges)
        send_bytes(connection, "+", 1);
    return !connection->closed;
}

void connection_send(struct connection *connection, const struct buffer *packet)
{
    struct buffer *output = &connection->output;
    buffer_truncate(output, 0);
    buffer_puts(output, "$");
    for (size_t i = 0; i < packet->size; i++) {
        uint8_t byte = packet->data[i];
        if (byte == '$' || byte == '#' || byte == '}' || byte == '*') {
            buffer_puts(output, "}");
            byte ^= 0x20;
        }
        buffer_uint(output, byte, 1);
    }
    uint8_t checksum = 0;
    for (size_t i = 1; i < output->size; i++)
        checksum += output->data[i];
    buffer_printf(output, "#%02x", checksum);
    connection->closed |= packet->failed || output->failed;
    send_bytes(connection, output->data, output->size);
}

void connection_print(struct connection *connection, const char *format, ...)
{
    char text[4096], shown[4 * sizeof text] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Names and source lines come from the user's files, and GDB prints them as they are. */
    text_copy_safely(shown, sizeof shown, text);

    SCOPED(buffer) packet = {0};
    buffer_puts(&packet, "O");
    packet_put_hex(&packet, shown, strlen(shown));
    if (shown[0])
        connection_send(connection, &packet);
}

bool connection_interrupted(struct connection *connection)
{
    int byte;
    while ((byte = next_byte(connection, MSG_DONTWAIT)) >= 0)
        if (byte == CTRL_C)
            return true;
    return connection->closed;
}

void packet_put_hex(struct buffer *packet, const void *bytes, size_t size)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t *text = buffer_extend(packet, 2 * size);
    for (size_t i = 0; text && i < size; i++) {
        text[2 * i] = digits[((const uint8_t *)bytes)[i] >> 4];
        text[2 * i + 1] = digits[((const uint8_t *)bytes)[i] & 15];
    }
}

void packet_take_hex(const char **text, struct buffer *bytes, size_t limit)
{
    for (; limit && isxdigit((uint8_t)(*text)[0]) && isxdigit((uint8_t)(*text)[1]); limit--) {
        const char pair[] = {(*text)[0], (*text)[1], '\0'};
        buffer_uint(bytes, strtoul(pair, NULL, 16), 1);
        *text += 2;
    }
}

uint64_t packet_take_number(const char **text)
{
    char *end;
    uint64_t number = strtoull(*text, &end, 16);
    *text = end;
    return number;
}

void packet_take_pair(const char **text, uint64_t *first, uint64_t *second)
{
    *first = packet_take_number(text);
    packet_take(text, ",");
    *second = packet_take_number(text);
}

uint32_t packet_take_thread(const char **text)
{
    if (packet_take(text, "p")) {
        packet_take_number(text);
        if (!packet_take(text, "."))
            return 0;
    }
    uint64_t thread = packet_take_number(text);
    return thread < UINT32_MAX ? (uint32_t)thread : 0;
}

bool packet_take(const char **text, const char *expected)
{
    if (!text_starts_with(*text, expected))
        return false;
    *text += strlen(expected);
    return true;
}
