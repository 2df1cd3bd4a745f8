/* A hardware thread's registers. Decoded instructions name
 * every register by its byte offset in struct registers. */
#ifndef EMULATOR_REGISTERS_H
#define EMULATOR_REGISTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "emulator/limits.h"
#include "isa/type.h"

#define MAX_GRF_COUNT 256
#define MAX_GRF_SIZE 64
#define ACCUMULATOR_COUNT 8

struct registers {
    /* Values on their way through one instruction. */
    _Alignas(64) uint8_t temporaries[8192];
    /* From here to just past the program's immediates, which uops read as they do registers. */
    uintptr_t to_constants;
    /* The mask of every channel. */
    uint32_t all_ones;
    /* ce0: the lanes that are not masked off by a branch. */
    uint32_t active;
    _Alignas(16) uint32_t flags[4];
    uint32_t control[4];
    uint32_t state[4];
    /* n0, msg0 and tm0. Only the code changes the first two. */
    uint32_t notification[4], message[8], timer[8];
    _Alignas(64) uint16_t address[16];
    _Alignas(64) uint8_t accumulators[ACCUMULATOR_COUNT * MAX_GRF_SIZE];
    uint8_t grf[MAX_GRF_COUNT * MAX_GRF_SIZE];
};

#define REGISTER_OFFSET(member) ((uint16_t)offsetof(struct registers, member))

static inline void *register_at(struct registers *registers, size_t offset)
{
    return (uint8_t *)registers + offset;
}

/* Bits of cr0.0. */
enum {
    MODE_ROUNDING_SHIFT = 4,
    MODE_ROUNDING = 3 << MODE_ROUNDING_SHIFT,
    MODE_KEEP_DF_DENORMALS = 1 << 6,
    MODE_KEEP_F_DENORMALS = 1 << 7,
    MODE_KEEP_HF_DENORMALS = 1 << 10,
    /* Conversions to integers follow the rounding mode, and do not truncate. */
    MODE_ROUND_TO_INTEGER = 1 << 12,
};

enum {
    ROUND_TO_NEAREST,
    ROUND_UP,
    ROUND_DOWN,
    ROUND_TOWARD_ZERO,
};

static inline unsigned rounding_mode(const struct registers *registers)
{
    return (registers->control[0] & MODE_ROUNDING) >> MODE_ROUNDING_SHIFT;
}

typedef __int128 wide_int;
typedef unsigned __int128 wide_uint;

/* Whether instructions with operands of that type can run. */
bool emu_supports_type(enum isa_type type);

/* The integer type that carries the same bits with no meaning. */
static inline enum isa_type type_bits(enum isa_type type)
{
    return type == TYPE_WIDE ? type : type_integer(type_size(type), false);
}

/* The low `count` bits, for a count of up to 32. */
static inline uint32_t low_bits(unsigned count)
{
    return (uint32_t)((UINT64_C(1) << count) - 1);
}

/* The low `size` bytes of a number, as a signed one. */
static inline int64_t sign_extend(uint64_t value, unsigned size)
{
    unsigned unused = 64 - 8 * size;
    return (int64_t)(value << unused) >> unused;
}

#endif
