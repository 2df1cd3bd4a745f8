/* The Debug Adapter Protocol's framing: "Content-Length: N", an empty line, and N bytes of JSON. */
#ifndef DEBUGGER_DAP_WIRE_H
#define DEBUGGER_DAP_WIRE_H

#include <jansson.h>

#include "base/buffer.h"

enum {
    /* In bytes. */
    WIRE_HEADER_LIMIT = 1024,
    WIRE_BODY_LIMIT = 4 << 20,
};

/* A zeroed struct is at the start of a stream. */
struct wire {
    /* Its first `taken` bytes have been dealt with. */
    struct buffer input;
    size_t taken;
    /* What is left of a body that was refused for its size. */
    uint64_t to_skip;
    /* After a bad header, all is skipped up to the next "Content-Length:". */
    bool is_lost;
};

void wire_deinit(struct wire *wire);
/* Reads once, into `input`. False at the end of the stream. */
bool wire_read(struct wire *wire, int descriptor);

enum wire_outcome {
    WIRE_INCOMPLETE,
    /* `*body` is good until the next call, or wire_read. */
    WIRE_MESSAGE,
    WIRE_REFUSED,
};

enum wire_outcome wire_take(struct wire *wire, const char **body, size_t *size,
                            struct error *error);

/* Appends a message with its header. */
void wire_put(const json_t *message, struct buffer *output);

bool wire_is_utf8(const void *bytes, size_t size);
/* Bytes that may be anything: one that is not UTF-8 becomes U+FFFD. NULL if memory ran out. */
json_t *wire_bytes(const void *bytes, size_t size);
/* The same for a string. NULL gives NULL, which json_pack's "o*" leaves out. */
json_t *wire_text(const char *text);
/* How many of the last bytes are the start of a character whose rest may still come. */
size_t wire_unfinished(const uint8_t *bytes, size_t size);

#endif
