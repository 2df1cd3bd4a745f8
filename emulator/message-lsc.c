/* Messages to the load/store cache, the shared functions ugm, ugml and slm. The descriptor:
 *
 *     30:29  kind of address     14:12  vector size      8:7  size of an address
 *     15     one block           11:9   size of data     5:0  operation
 *
 * The "quad" operations have a mask of components in 15:12. The other bits are lengths and cache
 * hints. A binding table index is in the top byte of the extended descriptor, and from
 * bmg on a signed offset is in what is left of its bits 31:12. */
#include <string.h>

#include "base/array.h"
#include "emulator/message.h"

static const enum atomic_operation atomics[] = {
    [0x08] = ATOMIC_INCREMENT,
    [0x09] = ATOMIC_DECREMENT,
    [0x0a] = ATOMIC_LOAD,
    [0x0b] = ATOMIC_STORE,
    [0x0c] = ATOMIC_ADD,
    [0x0d] = ATOMIC_SUBTRACT,
    [0x0e] = ATOMIC_SIGNED_MIN,
    [0x0f] = ATOMIC_SIGNED_MAX,
    [0x10] = ATOMIC_UNSIGNED_MIN,
    [0x11] = ATOMIC_UNSIGNED_MAX,
    [0x12] = ATOMIC_COMPARE_SWAP,
    [0x13] = ATOMIC_FLOAT_ADD,
    [0x14] = ATOMIC_FLOAT_SUBTRACT,
    [0x15] = ATOMIC_FLOAT_MIN,
    [0x16] = ATOMIC_FLOAT_MAX,
    [0x17] = ATOMIC_FLOAT_COMPARE_SWAP,
    [0x18] = ATOMIC_AND,
    [0x19] = ATOMIC_OR,
    [0x1a] = ATOMIC_XOR,
};

static bool decode_address(struct message *message, const struct send_fields *send)
{
    static const uint8_t sizes[] = {0, 2, 4, 8};
    message->address_size = sizes[descriptor_field(send, 8, 7)];
    if (!message->address_size)
        return false;
    uint32_t extended = send->extended, beside = send->beside_extended;
    switch (descriptor_field(send, 30, 29)) {
    case LSC_FLAT:
        message->base = strcmp(send->decoded->function, "slm") == 0 ? BASE_LOCAL : BASE_GLOBAL;
        message->offset = (int32_t)extended >> 12;
        return true;
    case LSC_BINDING_TABLE:
        message->surface = lsc_surface(send);
        message->base = message->surface == 255 ? BASE_GLOBAL : BASE_SURFACE;
        message->offset = (int32_t)(extended << 8) >> 20;
        return true;
    case LSC_SURFACE_STATE:
        /* Scratch is the only surface that a kernel is given in this way. */
        message->base = BASE_SCRATCH;
        break;
    default:
        message->base = BASE_SURFACE;
        message->surface = lsc_surface(send);
        break;
    }
    message->offset = ((int32_t)beside >> 19) * 16 + (int32_t)(beside >> 12 & 15);
    return true;
}

static bool decode_shape(struct message *message, const struct send_fields *send, bool quad)
{
    static const uint8_t element_sizes[8] = {1, 2, 4, 8, 1, 2}, slot_sizes[8] = {1, 2, 4, 8, 4, 4};
    static const uint8_t vector_sizes[] = {1, 2, 3, 4, 8, 16, 32, 64};
    message->element_size = element_sizes[descriptor_field(send, 11, 9)];
    message->slot_size = slot_sizes[descriptor_field(send, 11, 9)];
    unsigned vector_size = vector_sizes[descriptor_field(send, 14, 12)];
    if (quad) {
        message->components = descriptor_field(send, 15, 12);
    } else if (!descriptor_field(send, 15, 15)) {
        message->components = vector_size <= 8 ? low_bits(vector_size) : 0;
    } else if (send->decoded->channels.count == 1 && message->action != MESSAGE_ATOMIC &&
               message->element_size == message->slot_size) {
        message->components = 1;
        message->element_size = message->slot_size = vector_size * message->slot_size;
    }
    return message->element_size && message->components;
}

static bool decode_2d_block(struct message *message, const struct send_fields *send,
                            enum message_action action)
{
    unsigned size = descriptor_field(send, 11, 9);
    message->action = action;
    message->is_2d_block = message->is_block = true;
    message->transposes = descriptor_field(send, 15, 15);
    message->is_vnni = descriptor_field(send, 7, 7) && size < 2;
    message->element_size = 1U << size;
    message->offset = (int32_t)send->extended >> 12;
    return size < 4 && !descriptor_field(send, 30, 29) &&
           (action == MESSAGE_LOAD || !(message->transposes || message->is_vnni));
}

bool emu_message_decode_lsc(struct message *message, struct send_fields *send)
{
    unsigned operation = descriptor_field(send, 5, 0);
    if (operation == LSC_FENCE) {
        message->action = MESSAGE_FENCE;
        return true;
    }
    if (operation == LSC_LOAD_BLOCK_2D || operation == LSC_STORE_BLOCK_2D)
        return decode_2d_block(message, send,
                               operation == LSC_LOAD_BLOCK_2D ? MESSAGE_LOAD : MESSAGE_STORE);
    if (operation == LSC_LOAD || operation == LSC_LOAD_QUAD) {
        message->action = MESSAGE_LOAD;
    } else if (operation == LSC_STORE || operation == LSC_STORE_QUAD) {
        message->action = MESSAGE_STORE;
    } else if (operation < COUNT_OF(atomics) && atomics[operation]) {
        message->action = MESSAGE_ATOMIC;
        message->atomic = atomics[operation];
    } else {
        return false;
    }
    return decode_address(message, send) &&
           decode_shape(message, send, operation == LSC_LOAD_QUAD || operation == LSC_STORE_QUAD);
}
