/* Steps that move bits between register regions and packed arrays. */
#include <math.h>
#include <string.h>

#include "emulator/step.h"

static inline size_t element_of(struct isa_region region, size_t channel)
{
    /* Widths are powers of two. */
    size_t row = channel >> __builtin_ctz(region.width);
    return row * region.vertical + (channel & (region.width - 1U)) * region.horizontal;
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

MOVE_STEPS(fill, PRODUCE_WITH(EACH_LANE_IN_TURN, step->constant));
MOVE_STEPS(broadcast, element value = as[0]; PRODUCE(value));
MOVE_STEPS(copy, PRODUCE(as[i]));
MOVE_STEPS(gather, struct isa_region region = step->region;
           PRODUCE_WITH(EACH_LANE_IN_TURN, as[element_of(region, i)]));

MOVE_STEPS(scatter, {
    size_t stride = step->region.vertical;
    EACH_CHANNEL (i, step_mask(registers, step) & low_bits(step->count)) {
        out[i * stride] = as[i];
    }
});

MOVE_STEPS(select, {
    uint32_t choice = *(const uint32_t *)cs >> step->constant;
    PRODUCE(CHOOSE(LANE_MASK(element, choice), as[i], bs[i]));
});

MOVE_STEPS(expand_mask, {
    uint32_t choice = *(const uint32_t *)cs >> step->constant;
    PRODUCE(LANE_MASK(element, choice));
});

/* ---- Strided regions ---- */

#define CELL_STEPS(cell, element)                                                                  \
    MAP_STEP(take_##cell##_##element, uint##element##_t, uint##cell##_t, a >> (k & ((cell)-1)))    \
    STEP(put_##cell##_##element, uint##cell##_t, uint##element##_t, {                              \
        typedef uint##cell##_t whole;                                                              \
        uint32_t mask = step_mask(registers, step), shift = step->constant;                        \
        whole field = (whole)UINT##element##_MAX << shift;                                         \
        EACH_LANE(step->count,                                                                     \
                  out[i] = CHOOSE(LANE_MASK(whole, mask) & field, (whole)as[i] << shift, out[i])); \
    })

CELL_STEPS(16, 8)
CELL_STEPS(32, 8)
CELL_STEPS(32, 16)
CELL_STEPS(64, 32)

#define CELL_TABLE(verb)                                                                           \
    {                                                                                              \
        [TYPE_UW] = {[TYPE_UB] = verb##_16_8},                                                     \
        [TYPE_UD] = {[TYPE_UB] = verb##_32_8, [TYPE_UW] = verb##_32_16}, [TYPE_UQ] = {             \
            [TYPE_UD] = verb##_64_32                                                               \
        }                                                                                          \
    }

step_table emu_step_take[TYPE_COUNT] = CELL_TABLE(take);
step_table emu_step_put[TYPE_COUNT] = CELL_TABLE(put);

#define EXTEND_STEP(name, type, bits)                                                              \
    MAP_STEP(name, type, uint##bits##_t, (type)(a << (uint8_t)k) >> (uint8_t)(k >> 8))

EXTEND_STEP(extend_ud, uint32_t, 32)
EXTEND_STEP(extend_d, int32_t, 32)
EXTEND_STEP(extend_uq, uint64_t, 64)
EXTEND_STEP(extend_q, int64_t, 64)
step_table emu_step_extend = {
    [TYPE_UD] = extend_ud, [TYPE_D] = extend_d, [TYPE_UQ] = extend_uq, [TYPE_Q] = extend_q};

/* ---- Packed immediates ---- */

/* A sign, three bits of exponent biased by 3, and four of fraction. Only zero is special. */
static float restricted_float(uint8_t bits)
{
    float magnitude = bits & 0x7f ? ldexpf(16 + (bits & 15), (bits >> 4 & 7) - 7) : 0;
    return bits & 0x80 ? -magnitude : magnitude;
}

static inline unsigned packed_field(const struct step *step, size_t channel, unsigned bits)
{
    return step->constant >> (channel * bits % 32) & low_bits(bits);
}

#define UNPACK_STEP(name, type, ...)                                                               \
    STEP_WITH(, name, type, type, PRODUCE_WITH(EACH_LANE_IN_TURN, __VA_ARGS__))

UNPACK_STEP(unpack_uv, uint16_t, packed_field(step, i, 4))
UNPACK_STEP(unpack_v, int16_t, (int)(packed_field(step, i, 4) ^ 8) - 8)
UNPACK_STEP(unpack_vf, float, restricted_float(packed_field(step, i, 8)))
step_table emu_step_unpack = {[TYPE_UW] = unpack_uv, [TYPE_W] = unpack_v, [TYPE_F] = unpack_vf};

/* ---- Indirect regions ---- */

/* An address past the last register wraps. It is no fault: a shuffle may compute one for a lane
 * whose result is never used. */
static uint8_t *indirect_element(struct registers *registers, const struct step *step, size_t row,
                                 size_t channel)
{
    const uint16_t *addresses = register_at(registers, step->in[1]);
    size_t size = step->in[2];
    size_t address = addresses[row] + step->constant + element_of(step->region, channel) * size;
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

static inline void gather_indirect(struct registers *registers, const struct step *step,
                                   unsigned row_shift)
{
    uint8_t *out = register_at(registers, step->out);
    for (size_t i = 0, size = step->in[2]; i < step->count; i++)
        copy_element(out + i * size, indirect_element(registers, step, i >> row_shift, i), size);
    step[1].run(registers, step + 1);
}

void emu_step_gather_indirect(struct registers *registers, const struct step *step)
{
    gather_indirect(registers, step, __builtin_ctz(EMU_MAX_LANES));
}

void emu_step_gather_rows(struct registers *registers, const struct step *step)
{
    gather_indirect(registers, step, __builtin_ctz(step->region.width));
}

/* The first address names the register, and each channel's own names the place in it. */
void emu_step_gather_indexed(struct registers *registers, const struct step *step)
{
    const uint16_t *addresses = register_at(registers, step->in[1]);
    size_t grf_size = step->in[0], size = step->in[2];
    size_t start = (addresses[0] + step->constant) % sizeof registers->grf & -grf_size;
    uint8_t *out = register_at(registers, step->out);
    for (size_t i = 0; i < step->count; i++) {
        size_t place = (addresses[i] + step->constant) & (grf_size - size);
        copy_element(out + i * size, registers->grf + start + place, size);
    }
    step[1].run(registers, step + 1);
}

void emu_step_scatter_indirect(struct registers *registers, const struct step *step)
{
    const uint8_t *in = step_input(registers, step->in[0]);
    size_t size = step->in[2];
    EACH_CHANNEL (i, step_mask(registers, step) & low_bits(step->count)) {
        copy_element(indirect_element(registers, step, 0, i), in + i * size, size);
    }
    step[1].run(registers, step + 1);
}

/* ---- Control ---- */

void emu_step_enable(struct registers *registers, const struct step *step)
{
    uint32_t enabled = step_mask(registers, step) & predicate_of(registers, &step->channels);
    *(uint32_t *)register_at(registers, step->out) = enabled;
    const struct step *next = step + 1 + (enabled ? 0 : step->skip);
    next->run(registers, next);
}

void emu_step_end(struct registers *registers, const struct step *step)
{
    (void)registers;
    (void)step;
}
