/* Steps that move bits between register regions and packed arrays. */
#include <math.h>
#include <string.h>

#include "emulator/step.h"

#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
const uint32_t emu_lane_bits[EMU_MAX_LANES] = {
    FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
    FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28),
};

static inline size_t element_of(struct region region, size_t channel)
{
    /* Widths are powers of two. */
    size_t row = channel >> __builtin_ctz(region.width);
    return row * region.vertical + (channel & (region.width - 1U)) * region.horizontal;
}

static inline uint32_t mask_at(const void *bytes)
{
    return *(const uint32_t *)bytes;
}

/* A step for each size of element, and their table. The body calls that type `element`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SIZED_STEP(name, type, ...) STEP(name, type, type, UNUSED typedef type element; __VA_ARGS__)
#define MOVE_STEPS(name, ...)                                                                      \
    SIZED_STEP(name##_8, uint8_t, __VA_ARGS__)                                                     \
    SIZED_STEP(name##_16, uint16_t, __VA_ARGS__)                                                   \
    SIZED_STEP(name##_32, uint32_t, __VA_ARGS__)                                                   \
    SIZED_STEP(name##_64, uint64_t, __VA_ARGS__)                                                   \
    step_table emu_step_##name = {                                                                 \
        [TYPE_UB] = name##_8, [TYPE_UW] = name##_16, [TYPE_UD] = name##_32, [TYPE_UQ] = name##_64}
/* NOLINTEND(bugprone-macro-parentheses) */

/* Reads both sides whatever the bit, so that no branch is needed. */
#define CHOOSE(mask, if_set, if_clear)                                                             \
    ((if_clear) ^ (((if_set) ^ (if_clear)) & -(element)(((mask)&emu_lane_bits[i]) != 0)))

MOVE_STEPS(fill, element value = step->constant; EACH_LANE(step->count, out[i] = value));
MOVE_STEPS(broadcast, element value = as[0]; EACH_LANE(step->count, out[i] = value));
MOVE_STEPS(copy, EACH_LANE(step->count, out[i] = as[i]));
MOVE_STEPS(gather_alternate, EACH_LANE(step->count, out[i] = as[2 * i]));

MOVE_STEPS(gather, {
    struct region region = step->region;
    for (size_t i = 0, count = step->count; i < count; i++)
        out[i] = as[element_of(region, i)];
});

MOVE_STEPS(blend, {
    uint32_t mask = registers->enabled;
    EACH_LANE(step->count, out[i] = CHOOSE(mask, as[i], out[i]));
});

MOVE_STEPS(scatter_alternate, {
    uint32_t mask = registers->enabled;
    EACH_LANE(step->count, element kept = out[2 * i + 1];
              out[2 * i] = CHOOSE(mask, as[i], out[2 * i]); out[2 * i + 1] = kept);
});

MOVE_STEPS(scatter, {
    size_t stride = step->region.vertical;
    for (uint32_t mask = registers->enabled; mask; mask &= mask - 1)
        out[__builtin_ctz(mask) * stride] = as[__builtin_ctz(mask)];
});

MOVE_STEPS(select, {
    uint32_t mask = mask_at(cs);
    EACH_LANE(step->count, out[i] = CHOOSE(mask, as[i], bs[i]));
});

MOVE_STEPS(expand_mask, {
    uint32_t mask = mask_at(as);
    EACH_LANE(step->count, out[i] = -(element)((mask & emu_lane_bits[i]) != 0));
});

/* A sign, three bits of exponent biased by 3, and four of fraction. Only zero is special. */
static float restricted_float(uint8_t bits)
{
    float magnitude = bits & 0x7f ? ldexpf(16 + (bits & 15), (bits >> 4 & 7) - 7) : 0;
    return bits & 0x80 ? -magnitude : magnitude;
}

#define UNPACK_STEP(name, type, bits, ...)                                                         \
    STEP(                                                                                          \
        name, type, type, for (size_t i = 0; i < step->count; i++) {                               \
            unsigned field = step->constant >> (i * (bits) % 32) & low_bits(bits);                 \
            out[i] = __VA_ARGS__;                                                                  \
        })

UNPACK_STEP(unpack_uv, uint16_t, 4, field)
UNPACK_STEP(unpack_v, int16_t, 4, (int)(field ^ 8) - 8)
UNPACK_STEP(unpack_vf, float, 8, restricted_float(field))
step_table emu_step_unpack = {[TYPE_UW] = unpack_uv, [TYPE_W] = unpack_v, [TYPE_F] = unpack_vf};

/* An address past the last register wraps. It is no fault: a shuffle may compute one for a lane
 * whose result is never used. */
static uint8_t *indirect_element(struct registers *registers, const struct step *step, size_t row,
                                 size_t channel)
{
    const uint16_t *addresses = register_at(registers, step->in[1]);
    size_t size = step->element_size;
    size_t address = addresses[row] + step->constant + element_of(step->region, channel) * size;
    return registers->grf + (address % sizeof registers->grf & -size);
}

void emu_step_gather_indirect(struct registers *registers, const struct step *step)
{
    uint8_t *out = register_at(registers, step->out);
    for (size_t i = 0, size = step->element_size; i < step->count; i++)
        memcpy(out + i * size, indirect_element(registers, step, 0, i), size);
}

void emu_step_gather_rows(struct registers *registers, const struct step *step)
{
    uint8_t *out = register_at(registers, step->out);
    for (size_t i = 0, size = step->element_size; i < step->count; i++)
        memcpy(out + i * size, indirect_element(registers, step, i / step->region.width, i), size);
}

void emu_step_scatter_indirect(struct registers *registers, const struct step *step)
{
    const uint8_t *in = register_at(registers, step->in[0]);
    for (size_t i = 0, size = step->element_size; i < step->count; i++)
        if (registers->enabled & emu_lane_bits[i])
            memcpy(indirect_element(registers, step, 0, i), in + i * size, size);
}

void emu_step_write_flag(struct registers *registers, const struct step *step)
{
    uint32_t *flag = register_at(registers, step->out);
    uint32_t bits = mask_at(register_at(registers, step->in[0])) << step->constant;
    uint32_t written = registers->enabled << step->constant;
    *flag = (*flag & ~written) | (bits & written);
}
