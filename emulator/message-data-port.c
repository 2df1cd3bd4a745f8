/* Messages to the older data port, the shared functions dc0, dc1 and dcro. It does all the work up
 * to tgllp. Later devices keep parts of it beside the load/store cache. The descriptor:
 *
 *     19     a header comes first    13:8  depend on the kind
 *     18:14  kind of message         7:0   binding table index
 *
 * The payload is a header, addresses and data, in that order, which a split send may divide at
 * either boundary. */
#include "base/array.h"
#include "emulator/message.h"

enum {
    INDEX_SCRATCH = 251,
    INDEX_STATELESS_UNCACHED = 253,
    INDEX_LOCAL = 254,
    INDEX_STATELESS = 255,
};

/* A 32-bit offset in the header. */
#define HEADER_OFFSET_BYTE 8

struct kind {
    unsigned code;
    enum message_action action;
    unsigned address_size;
    bool (*decode_shape)(struct message *message, const struct send_fields *send);
};

static bool has_header(const struct send_fields *send)
{
    return descriptor_field(send, 19, 19);
}

static bool set_shape(struct message *message, unsigned element_size, unsigned components)
{
    message->element_size = element_size;
    message->slot_size = element_size < 4 ? 4 : element_size;
    message->components = components;
    return element_size && components;
}

/* ---- Blocks ---- */

static bool set_block(struct message *message, unsigned size)
{
    message->is_block = true;
    return set_shape(message, size, 1);
}

static unsigned oword_block_size(const struct send_fields *send)
{
    static const uint16_t sizes[8] = {16, 0, 32, 64, 128, 256};
    return sizes[descriptor_field(send, 10, 8)];
}

static bool block_at_byte(struct message *message, const struct send_fields *send)
{
    message->addresses += HEADER_OFFSET_BYTE;
    return set_block(message, oword_block_size(send));
}

static bool block_at_oword(struct message *message, const struct send_fields *send)
{
    message->address_shift = 4;
    return block_at_byte(message, send);
}

static bool block_at_pointer(struct message *message, const struct send_fields *send)
{
    static const uint16_t hword_sizes[8] = {0, 32, 64, 128, 256};
    bool in_hwords = descriptor_field(send, 12, 11) == 3;
    return set_block(message, in_hwords ? hword_sizes[descriptor_field(send, 10, 8)]
                                        : oword_block_size(send));
}

/* ---- An address for each channel ---- */

static bool scattered_bytes(struct message *message, const struct send_fields *send)
{
    if (has_header(send))
        message->shared_offset = message->addresses + HEADER_OFFSET_BYTE;
    return set_shape(message, 1U << descriptor_field(send, 11, 10), 1);
}

static bool scattered_dwords(struct message *message, const struct send_fields *send)
{
    message->address_shift = 2;
    return scattered_bytes(message, send) && set_shape(message, 4, 1);
}

static bool scattered_pointers(struct message *message, const struct send_fields *send)
{
    unsigned count = 1U << descriptor_field(send, 11, 10);
    unsigned dwords = descriptor_field(send, 9, 8);
    if (dwords == 0)
        return set_shape(message, count, 1);
    return dwords < 3 && set_shape(message, 4 * dwords, low_bits(count));
}

/* Up to four dwords. The mask names those that are left out. */
static bool untyped_vector(struct message *message, const struct send_fields *send)
{
    return set_shape(message, 4, descriptor_field(send, 11, 8) ^ 15);
}

/* ---- Atomic operations ---- */

static const enum atomic_operation integer_atomics[16] = {
    [0x1] = ATOMIC_AND,          [0x2] = ATOMIC_OR,           [0x3] = ATOMIC_XOR,
    [0x4] = ATOMIC_STORE,        [0x5] = ATOMIC_INCREMENT,    [0x6] = ATOMIC_DECREMENT,
    [0x7] = ATOMIC_ADD,          [0x8] = ATOMIC_SUBTRACT,     [0xa] = ATOMIC_SIGNED_MAX,
    [0xb] = ATOMIC_SIGNED_MIN,   [0xc] = ATOMIC_UNSIGNED_MAX, [0xd] = ATOMIC_UNSIGNED_MIN,
    [0xe] = ATOMIC_COMPARE_SWAP,
};

static const enum atomic_operation float_atomics[16] = {
    [1] = ATOMIC_FLOAT_MAX, [2] = ATOMIC_FLOAT_MIN,      [3] = ATOMIC_FLOAT_COMPARE_SWAP,
    [4] = ATOMIC_FLOAT_ADD, [5] = ATOMIC_FLOAT_SUBTRACT,
};

static bool set_atomic(struct message *message, const struct send_fields *send,
                       const enum atomic_operation operations[16], unsigned size)
{
    message->atomic = operations[descriptor_field(send, 11, 8)];
    if (!descriptor_field(send, 13, 13))
        message->result = 0;
    return message->atomic != ATOMIC_NONE && set_shape(message, size, 1);
}

static bool atomic_integer(struct message *message, const struct send_fields *send)
{
    bool quadwords = message->address_size == 8 && descriptor_field(send, 12, 12);
    return set_atomic(message, send, integer_atomics, quadwords ? 8 : 4);
}

static bool atomic_word(struct message *message, const struct send_fields *send)
{
    return set_atomic(message, send, integer_atomics, 2);
}

static bool atomic_float(struct message *message, const struct send_fields *send)
{
    return set_atomic(message, send, float_atomics, 4);
}

static bool atomic_half(struct message *message, const struct send_fields *send)
{
    return set_atomic(message, send, float_atomics, 2);
}

/* ---- What all kinds share ---- */

static void decode_base(struct message *message, const struct send_fields *send)
{
    unsigned index = descriptor_field(send, 7, 0);
    bool stateless = index == INDEX_STATELESS || index == INDEX_STATELESS_UNCACHED;
    if (stateless && (message->address_size == 8 || !send->gpu->stateless_is_scratch)) {
        message->base = BASE_GLOBAL;
    } else if (stateless || index == INDEX_SCRATCH) {
        message->base = BASE_SCRATCH;
    } else if (index == INDEX_LOCAL) {
        message->base = BASE_LOCAL;
    } else {
        message->base = BASE_SURFACE;
        message->surface = data_port_surface(send);
    }
}

/* On entry, `addresses` and `data` are the two halves of the payload. */
static void find_parts(struct message *message, struct send_fields *send)
{
    unsigned grf_size = send->gpu->grf_size, header = has_header(send);
    unsigned length = descriptor_field(send, 28, 25), before_data = 1;
    uint16_t first = send->first_payload;
    if (!message->is_block) {
        if (header && length == 1) {
            first = message->data;
            length = send->data_length;
            send->data_length = header = 0;
        }
        message->addresses = first + header * grf_size;
        unsigned lanes = send->decoded->channels.count <= 8 ? 8 : 16;
        before_data = header + lanes * message->address_size / grf_size;
    }
    if (send->data_length == 0 && length > before_data) {
        message->data = first + before_data * grf_size;
        send->data_length = length - before_data;
    }
}

static bool decode_kind(struct message *message, struct send_fields *send, const struct kind *kinds,
                        size_t count)
{
    for (const struct kind *kind = kinds; kind < kinds + count; kind++) {
        if (kind->code != descriptor_field(send, 18, 14))
            continue;
        message->action = kind->action;
        message->address_size = kind->address_size;
        if (kind->action == MESSAGE_FENCE)
            return true;
        if (!kind->decode_shape(message, send))
            return false;
        decode_base(message, send);
        find_parts(message, send);
        return true;
    }
    return false;
}

/* Bit 17 is set for a write, 13:12 are the logarithm of the size, and 11:0 the offset. Both count
 * 32 bytes. */
static bool decode_scratch(struct message *message, struct send_fields *send)
{
    message->action = descriptor_field(send, 17, 17) ? MESSAGE_STORE : MESSAGE_LOAD;
    message->base = BASE_SCRATCH;
    message->offset = 32 * descriptor_field(send, 11, 0);
    set_block(message, 32U << descriptor_field(send, 13, 12));
    find_parts(message, send);
    return true;
}

bool emu_message_decode_data_port_0(struct message *message, struct send_fields *send)
{
    static const struct kind kinds[] = {
        {0x0, MESSAGE_LOAD, 4, block_at_oword},   {0x8, MESSAGE_STORE, 4, block_at_oword},
        {0x1, MESSAGE_LOAD, 4, block_at_byte},    {0x7, MESSAGE_FENCE, 0, NULL},
        {0x3, MESSAGE_LOAD, 4, scattered_dwords}, {0xb, MESSAGE_STORE, 4, scattered_dwords},
        {0x4, MESSAGE_LOAD, 4, scattered_bytes},  {0xc, MESSAGE_STORE, 4, scattered_bytes},
    };
    if (descriptor_field(send, 18, 18))
        return decode_scratch(message, send);
    return decode_kind(message, send, kinds, COUNT_OF(kinds));
}

bool emu_message_decode_data_port_1(struct message *message, struct send_fields *send)
{
    static const struct kind kinds[] = {
        {0x01, MESSAGE_LOAD, 4, untyped_vector},     {0x09, MESSAGE_STORE, 4, untyped_vector},
        {0x11, MESSAGE_LOAD, 8, untyped_vector},     {0x19, MESSAGE_STORE, 8, untyped_vector},
        {0x10, MESSAGE_LOAD, 8, scattered_pointers}, {0x1a, MESSAGE_STORE, 8, scattered_pointers},
        {0x14, MESSAGE_LOAD, 8, block_at_pointer},   {0x15, MESSAGE_STORE, 8, block_at_pointer},
        {0x02, MESSAGE_ATOMIC, 4, atomic_integer},   {0x12, MESSAGE_ATOMIC, 8, atomic_integer},
        {0x03, MESSAGE_ATOMIC, 4, atomic_word},      {0x13, MESSAGE_ATOMIC, 8, atomic_word},
        {0x1b, MESSAGE_ATOMIC, 4, atomic_float},     {0x1d, MESSAGE_ATOMIC, 8, atomic_float},
        {0x1c, MESSAGE_ATOMIC, 4, atomic_half},      {0x1e, MESSAGE_ATOMIC, 8, atomic_half},
    };
    return decode_kind(message, send, kinds, COUNT_OF(kinds));
}
