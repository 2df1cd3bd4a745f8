/* A send instruction hands a message to a shared function, such as a data port. Each has its own
 * layout of descriptor bits, and all are decoded into this one record. */
#ifndef EMULATOR_MESSAGE_H
#define EMULATOR_MESSAGE_H

#include "emulator/decoded.h"
#include "emulator/emulator.h"
#include "emulator/lanes.h"

enum message_action {
    MESSAGE_LOAD,
    MESSAGE_STORE,
    MESSAGE_ATOMIC,
    MESSAGE_FENCE,
    MESSAGE_BARRIER,
    MESSAGE_END_THREAD,
};

/* What an address counts from. */
enum message_base {
    BASE_GLOBAL,
    BASE_SURFACE,
    BASE_LOCAL,
    BASE_SCRATCH,
};

enum atomic_operation {
    ATOMIC_NONE,
    /* With no operand. */
    ATOMIC_LOAD,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    /* With one. */
    ATOMIC_STORE,
    ATOMIC_ADD,
    ATOMIC_SUBTRACT,
    ATOMIC_SIGNED_MIN,
    ATOMIC_SIGNED_MAX,
    ATOMIC_UNSIGNED_MIN,
    ATOMIC_UNSIGNED_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_FLOAT_ADD,
    ATOMIC_FLOAT_SUBTRACT,
    ATOMIC_FLOAT_MIN,
    ATOMIC_FLOAT_MAX,
    /* With the value expected, and then the new one. */
    ATOMIC_COMPARE_SWAP,
    ATOMIC_FLOAT_COMPARE_SWAP,
};

struct message {
    enum message_action action;
    enum atomic_operation atomic;
    enum message_base base;
    uint32_t surface;
    /* There is one address for the thread. Dword i is enabled by channel i modulo their count. */
    bool is_block;
    /* A 2-D block message: its payload describes tiles of a matrix, which a load may transpose,
     * and may pack in the VNNI layout. `pitch` is then the size of all the registers. */
    bool is_2d_block, transposes, is_vnni;
    /* Added to every address. */
    int32_t offset;
    /* So is the dword at this offset in struct registers, unless it is 0. */
    uint16_t shared_offset;
    /* Addresses in registers count units of 2 to this power. */
    uint8_t address_shift;
    /* In bytes: an address (0 if there is none), an element in memory, and one in a register. */
    uint8_t address_size;
    uint16_t element_size, slot_size;
    /* Bit i is set if element i from each address is moved. A block is one large element. */
    uint8_t components;
    /* Offsets in struct registers. A result of 0 is not wanted. */
    uint16_t addresses, data, result;
    /* Bytes from the slots of one component, or atomic operand, to those of the next. */
    uint16_t pitch;
};

/* IGC sets this bit in local addresses so that none is null. The hardware ignores it. */
#define LOCAL_TAG 0x10000000U

/* What a number in a register means if addresses have fewer than 64 bits. */
LANE_INLINE uint32_t short_address(const struct message *message, uint32_t number)
{
    uint32_t kept = message->base == BASE_LOCAL ? ~LOCAL_TAG : UINT32_MAX;
    return ((number << message->address_shift) + message->offset) & kept;
}

static inline size_t restrictions_on(const struct emu_setup *setup, const struct message *message)
{
    return message->action == MESSAGE_LOAD ? setup->load_restriction_count
                                           : setup->restriction_count;
}

static inline bool restriction_touches(const struct emu_restriction *restriction, uint64_t address,
                                       uint64_t size)
{
    return address < restriction->address + restriction->size &&
           restriction->address < address + size;
}

/* A send's operands, with the descriptors' values. Lengths are in registers. */
struct send_fields {
    const struct gpu *gpu;
    const struct decoded *decoded;
    uint32_t descriptor, extended;
    /* The bits that the instruction holds itself when its extended descriptor is in a register. */
    uint32_t beside_extended;
    unsigned data_length, result_length;
    /* In struct registers. */
    uint16_t first_payload, second_payload, result;
};

static inline unsigned descriptor_field(const struct send_fields *send, unsigned high, unsigned low)
{
    return send->descriptor >> low & low_bits(high - low + 1);
}

static inline uint32_t bindless_surface(const struct send_fields *send)
{
    return send->extended / EMU_SURFACE_STATE_SIZE;
}

/* A binding table index in a descriptor's low byte may say that the surface is bindless. */
#define INDEX_BINDLESS 252
static inline uint32_t data_port_surface(const struct send_fields *send)
{
    unsigned index = descriptor_field(send, 7, 0);
    return index == INDEX_BINDLESS ? bindless_surface(send) : index;
}

/* The kinds of message to dc1 that are for images. */
enum {
    DATA_PORT_MEDIA_READ = 0x4,
    DATA_PORT_TYPED_READ = 0x5,
    DATA_PORT_MEDIA_WRITE = 0xa,
    DATA_PORT_TYPED_WRITE = 0xd,
};

/* The operations of the load/store cache, but for its atomic ones; and its kinds of address. */
enum {
    LSC_LOAD = 0,
    LSC_LOAD_QUAD = 2,
    LSC_LOAD_BLOCK_2D = 3,
    LSC_STORE = 4,
    LSC_STORE_QUAD = 6,
    LSC_STORE_BLOCK_2D = 7,
    LSC_FENCE = 0x1f,
};

enum {
    LSC_FLAT,
    LSC_BINDLESS,
    LSC_SURFACE_STATE,
    LSC_BINDING_TABLE
};

static inline uint32_t lsc_surface(const struct send_fields *send)
{
    return descriptor_field(send, 30, 29) == LSC_BINDING_TABLE ? send->extended >> 24
                                                               : bindless_surface(send);
}

/* Each fills in what its shared function's descriptor says, over a message whose register offsets
 * are set. False if the message is not known. */
bool emu_message_decode_lsc(struct message *message, struct send_fields *send);
bool emu_message_decode_data_port_0(struct message *message, struct send_fields *send);
bool emu_message_decode_data_port_1(struct message *message, struct send_fields *send);

/* Runs a load, a store or an atomic operation on the enabled channels. False after a fault, when
 * nothing has been changed. */
bool emu_message_access(struct emu_thread *thread, const struct message *message,
                        const struct isa_channels *channels, uint32_t enabled, bool *observed);

/* The same in the usual cases, quickly. False, with nothing changed, in the others. */
typedef bool direct_access(struct emu_thread *thread, const struct message *message, unsigned count,
                           uint32_t enabled);
/* The one for a message with that many channels, or NULL. */
direct_access *emu_message_direct_access(const struct message *message, unsigned count);

static inline unsigned atomic_operand_count(enum atomic_operation operation)
{
    return (operation >= ATOMIC_STORE) + (operation >= ATOMIC_COMPARE_SWAP);
}

/* Applies the message's operation to each enabled channel's cell, in order. The cells are aligned
 * to their size, which is 2, 4 or 8. */
void emu_atomic_apply(const struct message *message, struct registers *registers,
                      uint8_t *const *cells, uint32_t enabled);

#endif
