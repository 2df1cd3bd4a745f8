/* Messages to the older data port, the unit dc1. On pvc, IGC still sends it the atomic operations
 * that it has reduced to one for the whole thread. The descriptor:
 *
 *     19     a header comes first    13  the old value is returned    11:8  operation
 *     18:14  kind of message         12  depends on the kind          7:0   binding table index */
#include "base/array.h"
#include "emulator/message.h"

enum {
    INDEX_STATELESS_UNCACHED = 253,
    INDEX_LOCAL = 254,
    INDEX_STATELESS = 255,
};

static const struct atomic_kind {
    uint8_t code, address_size, element_size;
    bool is_float;
} atomic_kinds[] = {
    {0x02, 4, 4, false}, {0x03, 4, 2, false}, {0x12, 8, 4, false}, {0x13, 8, 2, false},
    {0x1b, 4, 4, true},  {0x1c, 4, 2, true},  {0x1d, 8, 4, true},  {0x1e, 8, 2, true},
};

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

static bool decode_atomic(struct message *message, const struct envelope *envelope,
                          const struct atomic_kind *kind)
{
    bool quadwords = kind->code == 0x12 && descriptor_field(envelope, 12, 12);
    message->action = MESSAGE_ATOMIC;
    message->atomic =
        (kind->is_float ? float_atomics : integer_atomics)[descriptor_field(envelope, 11, 8)];
    message->address_size = kind->address_size;
    message->element_size = quadwords ? 8 : kind->element_size;
    message->slot_size = quadwords ? 8 : 4;
    message->components = 1;
    if (!descriptor_field(envelope, 13, 13))
        message->result = 0;
    return message->atomic != ATOMIC_NONE && !descriptor_field(envelope, 19, 19);
}

/* Bit 17 is set for a write, 13:12 are the logarithm of the size, and 11:0 the offset. Both count
 * 32 bytes. */
static bool decode_scratch(struct message *message, const struct envelope *envelope)
{
    message->action = descriptor_field(envelope, 17, 17) ? MESSAGE_STORE : MESSAGE_LOAD;
    message->base = BASE_SCRATCH;
    message->is_block = true;
    message->offset = 32 * descriptor_field(envelope, 11, 0);
    message->element_size = message->slot_size = 32 << descriptor_field(envelope, 13, 12);
    message->components = 1;
    return true;
}

bool emu_message_decode_data_port_0(struct message *message, const struct envelope *envelope)
{
    return descriptor_field(envelope, 18, 18) && decode_scratch(message, envelope);
}

bool emu_message_decode_data_port_1(struct message *message, const struct envelope *envelope)
{
    message->surface = descriptor_field(envelope, 7, 0);
    if (message->surface == INDEX_STATELESS || message->surface == INDEX_STATELESS_UNCACHED)
        message->base = BASE_GLOBAL;
    else
        message->base = message->surface == INDEX_LOCAL ? BASE_LOCAL : BASE_SURFACE;
    for (size_t i = 0; i < COUNT_OF(atomic_kinds); i++)
        if (atomic_kinds[i].code == descriptor_field(envelope, 18, 14))
            return decode_atomic(message, envelope, &atomic_kinds[i]);
    return false;
}
