/* Uops that move bits between register regions and packed arrays. */
#include <math.h>
#include <string.h>

#include "emulator/uop.h"

static inline size_t element_of(struct isa_region region, size_t channel)
{
    /* Widths are powers of two. */
    size_t row = channel >> __builtin_ctz(region.width);
    return row * region.vertical + (channel & (region.width - 1U)) * region.horizontal;
}

/* A uop for each size of element, and their table. The body calls that type `element`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SIZED_UOP(name, type, ...) UOP(name, type, type, UNUSED typedef type element; __VA_ARGS__)
#define MOVE_UOPS(name, ...)                                                                       \
    SIZED_UOP(name##_8, uint8_t, __VA_ARGS__)                                                      \
    SIZED_UOP(name##_16, uint16_t, __VA_ARGS__)                                                    \
    SIZED_UOP(name##_32, uint32_t, __VA_ARGS__)                                                    \
    SIZED_UOP(name##_64, uint64_t, __VA_ARGS__)                                                    \
    uop_table emu_uop_##name = {                                                                   \
        [TYPE_UB] = name##_8, [TYPE_UW] = name##_16, [TYPE_UD] = name##_32, [TYPE_UQ] = name##_64}
/* NOLINTEND(bugprone-macro-parentheses) */

MOVE_UOPS(fill, PRODUCE_WITH(EACH_LANE_SERIALLY, uop->constant));
MOVE_UOPS(broadcast, element value = as[0]; PRODUCE(value));
MOVE_UOPS(copy, PRODUCE(as[i]));
MOVE_UOPS(gather, struct isa_region region = uop->region;
          PRODUCE_WITH(EACH_LANE_SERIALLY, as[element_of(region, i)]));

MOVE_UOPS(scatter, {
    size_t stride = uop->region.vertical;
    EACH_CHANNEL (i, uop_mask(registers, uop) & low_bits(uop->count)) {
        out[i * stride] = as[i];
    }
});

MOVE_UOPS(select, {
    uint32_t choice = *(const uint32_t *)cs >> uop->constant;
    PRODUCE(CHOOSE(LANE_MASK(element, choice), as[i], bs[i]));
});

MOVE_UOPS(expand_mask, {
    uint32_t choice = *(const uint32_t *)cs >> uop->constant;
    PRODUCE(LANE_MASK(element, choice));
});

/* ---- Strided regions ---- */

#define CELL_UOPS(cell, element)                                                                   \
    MAP_UOP(take_##cell##_##element, uint##element##_t, uint##cell##_t, a >> (k & ((cell)-1)))     \
    UOP(put_##cell##_##element, uint##cell##_t, uint##element##_t, {                               \
        typedef uint##cell##_t whole;                                                              \
        uint32_t mask = uop_mask(registers, uop), shift = uop->constant;                           \
        whole field = (whole)UINT##element##_MAX << shift;                                         \
        EACH_LANE(uop->count,                                                                      \
                  out[i] = CHOOSE(LANE_MASK(whole, mask) & field, (whole)as[i] << shift, out[i])); \
    })                                                                                             \
    UOP(move_##cell##_##element, uint##cell##_t, uint##cell##_t, {                                 \
        typedef uint##cell##_t whole;                                                              \
        uint32_t mask = uop_mask(registers, uop);                                                  \
        uint8_t to = uop->constant, from = uop->constant >> 8;                                     \
        whole field = (whole)UINT##element##_MAX << to;                                            \
        EACH_LANE(uop->count, out[i] = CHOOSE(LANE_MASK(whole, mask) & field,                      \
                                              (whole)(as[i] >> from) << to, out[i]));              \
    })

CELL_UOPS(16, 8)
CELL_UOPS(32, 8)
CELL_UOPS(32, 16)
CELL_UOPS(64, 16)
CELL_UOPS(64, 32)

#define CELL_TABLE(verb)                                                                           \
    {                                                                                              \
        [TYPE_UW] = {[TYPE_UB] = verb##_16_8},                                                     \
        [TYPE_UD] = {[TYPE_UB] = verb##_32_8, [TYPE_UW] = verb##_32_16}, [TYPE_UQ] = {             \
            [TYPE_UW] = verb##_64_16,                                                              \
            [TYPE_UD] = verb##_64_32                                                               \
        }                                                                                          \
    }

uop_table emu_uop_take[TYPE_COUNT] = CELL_TABLE(take);
uop_table emu_uop_put[TYPE_COUNT] = CELL_TABLE(put);
uop_table emu_uop_move[TYPE_COUNT] = CELL_TABLE(move);

#define EXTEND_UOP(name, type, bits)                                                               \
    MAP_UOP(name, type, uint##bits##_t, (type)(a << (uint8_t)k) >> (uint8_t)(k >> 8))

EXTEND_UOP(extend_ud, uint32_t, 32)
EXTEND_UOP(extend_d, int32_t, 32)
EXTEND_UOP(extend_uq, uint64_t, 64)
EXTEND_UOP(extend_q, int64_t, 64)
uop_table emu_uop_extend = {
    [TYPE_UD] = extend_ud, [TYPE_D] = extend_d, [TYPE_UQ] = extend_uq, [TYPE_Q] = extend_q};

/* ---- Packed immediates ---- */

/* A sign, three bits of exponent biased by 3, and four of fraction. Only zero is special. */
static float restricted_float(uint8_t bits)
{
    float magnitude = bits & 0x7f ? ldexpf(16 + (bits & 15), (bits >> 4 & 7) - 7) : 0;
    return bits & 0x80 ? -magnitude : magnitude;
}

static inline unsigned packed_field(const struct uop *uop, size_t channel, unsigned bits)
{
    return uop->constant >> (channel * bits % 32) & low_bits(bits);
}

#define UNPACK_UOP(name, type, ...)                                                                \
    UOP_WITH(, name, type, type, PRODUCE_WITH(EACH_LANE_SERIALLY, __VA_ARGS__))

UNPACK_UOP(unpack_uv, uint16_t, packed_field(uop, i, 4))
UNPACK_UOP(unpack_v, int16_t, (int)(packed_field(uop, i, 4) ^ 8) - 8)
UNPACK_UOP(unpack_vf, float, restricted_float(packed_field(uop, i, 8)))
uop_table emu_uop_unpack = {[TYPE_UW] = unpack_uv, [TYPE_W] = unpack_v, [TYPE_F] = unpack_vf};

/* ---- Indirect regions ---- */

/* An address past the last register wraps. It is no fault: a shuffle may compute one for a lane
 * whose result is never used. */
static uint8_t *indirect_element(struct registers *registers, const struct uop *uop, size_t row,
                                 size_t channel)
{
    const uint16_t *addresses = register_at(registers, uop->in[1]);
    size_t size = uop->in[2];
    size_t address = addresses[row] + uop->constant + element_of(uop->region, channel) * size;
    return registers->grf + (address % sizeof registers->grf & -size);
}

/* Sizes that are known when compiling need no call. */
static inline void copy_element(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        *to = *from;
}

static inline void gather_indirect(struct registers *registers, const struct uop *uop,
                                   unsigned row_shift)
{
    uint8_t *out = register_at(registers, uop->out);
    for (size_t i = 0, size = uop->in[2]; i < uop->count; i++)
        copy_element(out + i * size, indirect_element(registers, uop, i >> row_shift, i), size);
    uop[1].run(registers, uop + 1);
}

void emu_uop_gather_indirect(struct registers *registers, const struct uop *uop)
{
    gather_indirect(registers, uop, __builtin_ctz(EMU_MAX_LANES));
}

void emu_uop_gather_rows(struct registers *registers, const struct uop *uop)
{
    gather_indirect(registers, uop, __builtin_ctz(uop->region.width));
}

/* The first address names the register, and each channel's own names the place in it. */
void emu_uop_gather_indexed(struct registers *registers, const struct uop *uop)
{
    const uint16_t *addresses = register_at(registers, uop->in[1]);
    size_t grf_size = uop->in[0], size = uop->in[2];
    size_t start = (addresses[0] + uop->constant) % sizeof registers->grf & -grf_size;
    uint8_t *out = register_at(registers, uop->out);
    for (size_t i = 0; i < uop->count; i++) {
        size_t place = (addresses[i] + uop->constant) & (grf_size - size);
        copy_element(out + i * size, registers->grf + start + place, size);
    }
    uop[1].run(registers, uop + 1);
}

void emu_uop_scatter_indirect(struct registers *registers, const struct uop *uop)
{
    const uint8_t *in = uop_input(registers, uop->in[0]);
    size_t size = uop->in[2];
    EACH_CHANNEL (i, uop_mask(registers, uop) & low_bits(uop->count)) {
        copy_element(indirect_element(registers, uop, 0, i), in + i * size, size);
    }
    uop[1].run(registers, uop + 1);
}

/* ---- Control ---- */

void emu_uop_enable(struct registers *registers, const struct uop *uop)
{
    uint32_t enabled = uop_mask(registers, uop) & predicate_of(registers, &uop->channels);
    *(uint32_t *)register_at(registers, uop->out) = enabled;
    const struct uop *next = uop + 1 + (enabled ? 0 : uop->skip);
    next->run(registers, next);
}

void emu_uop_end(struct registers *registers, const struct uop *uop)
{
    (void)registers;
    (void)uop;
}
