/* The framing of GDB's remote protocol: "$" data "#" checksum, and a bare 0x03 for Ctrl-C. */
#ifndef DEBUGGER_REMOTE_CONNECTION_H
#define DEBUGGER_REMOTE_CONNECTION_H

#include "base/buffer.h"

/* The most data that one packet may hold. */
#define CONNECTION_PACKET_LIMIT 0x20000
#define MEMORY_READ_LIMIT (CONNECTION_PACKET_LIMIT / 2)

struct connection {
    int descriptor;
    /* Whether packets are answered with "+", as they are until GDB asks otherwise. */
    bool acknowledges;
    bool closed;
    uint8_t input[4096];
    size_t input_begin, input_end;
    struct buffer output;
};

/* Closes the descriptor. */
void connection_deinit(struct connection *connection);

/* Waits for a packet. False once GDB is gone. */
bool connection_receive(struct connection *connection, struct buffer *packet);
void connection_send(struct connection *connection, const struct buffer *packet);
/* Has GDB print the text. It may be used only while GDB waits for a stop or a monitor command. */
void connection_print(struct connection *connection, const char *format, ...) PRINTF_LIKE(2, 3);
/* Without waiting: has the user pressed Ctrl-C, or is GDB gone? */
bool connection_interrupted(struct connection *connection);

/* Fields of packets. Those that read move `*text` past what they took. */
void packet_put_hex(struct buffer *packet, const void *bytes, size_t size);
/* Takes pairs of hex digits, at most `limit` of them. */
void packet_take_hex(const char **text, struct buffer *bytes, size_t limit);
uint64_t packet_take_number(const char **text);
/* "ADDRESS,SIZE", or any other two numbers. */
void packet_take_pair(const char **text, uint64_t *first, uint64_t *second);
/* A thread id, "pPID.TID". "Any" and "all" give 0. */
uint32_t packet_take_thread(const char **text);
bool packet_take(const char **text, const char *expected);

#endif
