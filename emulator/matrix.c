/* dpas: D = C + A x B, with the operands that isa/access.h describes. A and B are widened to floats
 * or dwords, and each sum takes its products in the order of A's columns. A product of floats is
 * exact, and each addition rounds to the nearest float, whatever cr0.0 says. */
#include <math.h>
#include <string.h>

#include "emulator/half.h"
#include "emulator/thread.h"

enum {
    MAX_ROWS = 8,
    MAX_CHANNELS = 16,
    /* Of A. */
    MAX_COLUMNS = 64,
    /* The channels that are summed together, so that all rows fit in the host's registers. */
    STRIP = 8,
};

/* The widened operands. Rows of `a` are packed, and those of the others have MAX_CHANNELS. */
struct matrices {
    _Alignas(64) uint32_t a[MAX_ROWS * MAX_COLUMNS];
    uint32_t b[MAX_COLUMNS][MAX_CHANNELS], sums[MAX_ROWS][MAX_CHANNELS];
};

/* The element that begins `shift` bits up in a dword, as a float's bits or an integer. */
LANE_INLINE uint32_t widen(uint32_t dword, unsigned shift, enum isa_type type)
{
    switch (type) {
    case TYPE_HF:
        return bits_of_float(emu_half_to_float(dword >> shift));
    case TYPE_BF:
        return dword >> shift << 16;
    default:
        return dword & ~low_bits(TF32_UNUSED_BITS);
    }
}

LANE_INLINE void widen_floats(struct matrices *matrices, const struct decoded *decoded,
                              const void *a, const uint32_t *b, enum isa_type type, size_t channels)
{
    size_t per_dword = type == TYPE_TF32 ? 1 : 2, columns = 8 * per_dword;
    for (size_t row = 0; row < decoded->matrix.rows; row++)
        ALL_LANES(columns, size_t at = row * columns + i;
                  matrices->a[at] =
                      widen(per_dword == 1 ? ((const uint32_t *)a)[at] : ((const uint16_t *)a)[at],
                            0, type));
    for (size_t row = 0; row < columns; row += per_dword, b += channels) {
        ALL_LANES(channels, matrices->b[row][i] = widen(b[i], 0, type));
        if (per_dword == 2)
            ALL_LANES(channels, matrices->b[row + 1][i] = widen(b[i], 16, type));
    }
}

LANE_INLINE uint32_t integer_field(uint32_t dword, unsigned shift, unsigned bits, uint32_t sign)
{
    return ((dword >> shift & low_bits(bits)) ^ sign) - sign;
}

static uint32_t sign_bit(enum isa_type type)
{
    bool is_signed = type == TYPE_B || type == TYPE_S4 || type == TYPE_S2;
    return (uint32_t)is_signed << (type_bit_size(type) - 1);
}

LANE_INLINE void widen_integers(struct matrices *matrices, const struct decoded *decoded,
                                const uint8_t *a, const uint32_t *b, size_t channels)
{
    enum isa_type type = decoded->operands[ISA_MATRIX_A].type;
    size_t columns = decoded->matrix.columns, count = decoded->matrix.rows * columns;
    uint32_t bits = type_bit_size(type), sign = sign_bit(type);
    if (bits == 8) {
        for (size_t first = 0; first < count; first += 32)
            ALL_LANES(32, matrices->a[first + i] = integer_field(a[first + i], 0, 8, sign));
    } else {
        for (size_t i = 0; i < count; i++)
            matrices->a[i] = integer_field(a[i * bits / 8], i * bits % 8, bits, sign);
    }
    type = decoded->operands[ISA_MATRIX_B].type;
    bits = type_bit_size(type);
    sign = sign_bit(type);
    for (size_t row = 0; row < columns; row++) {
        const uint32_t *dwords = b + row * bits / 32 * channels;
        unsigned shift = row * bits % 32;
        ALL_LANES(channels, matrices->b[row][i] = integer_field(dwords[i], shift, bits, sign));
    }
}

LANE_INLINE uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t sum, bool is_float)
{
    return is_float ? bits_of_float(fmaf(float_of_bits(a), float_of_bits(b), float_of_bits(sum)))
                    : a * b + sum;
}

LANE_INLINE void multiply_rows(struct matrices *matrices, size_t first_row, size_t rows,
                               size_t columns, size_t first_channel, bool is_float)
{
    uint32_t sums[MAX_ROWS][STRIP];
    const uint32_t *a = matrices->a + first_row * columns;
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row++)
        ALL_LANES(STRIP, sums[row][i] = matrices->sums[first_row + row][first_channel + i]);
#pragma GCC unroll 1
    for (size_t column = 0; column < columns; column++) {
        const uint32_t *b = matrices->b[column] + first_channel;
#pragma GCC unroll 8
        for (size_t row = 0; row < rows; row++)
            ALL_LANES(STRIP, sums[row][i] = multiply_add(a[row * columns + column], b[i],
                                                         sums[row][i], is_float));
    }
#pragma GCC unroll 8
    for (size_t row = 0; row < rows; row++)
        ALL_LANES(STRIP, matrices->sums[first_row + row][first_channel + i] = sums[row][i]);
}

LANE_INLINE void multiply(struct matrices *matrices, size_t rows, size_t columns, size_t channels,
                          bool is_float)
{
    for (size_t first = 0; first < channels; first += STRIP) {
        if (rows == MAX_ROWS)
            multiply_rows(matrices, 0, MAX_ROWS, columns, first, is_float);
        for (size_t row = 0; row < rows % MAX_ROWS; row++)
            multiply_rows(matrices, row, 1, columns, first, is_float);
    }
}

LANE_INLINE void read_sums(struct matrices *matrices, struct registers *registers,
                           const struct decoded *decoded, size_t channels)
{
    const struct operand *c = &decoded->operands[ISA_MATRIX_C];
    const uint32_t *dwords = register_at(registers, c->offset);
    const uint16_t *words = register_at(registers, c->offset);
    for (size_t row = 0, at = 0; row < decoded->matrix.rows; row++, at += channels) {
        uint32_t *sums = matrices->sums[row];
        if (c->kind == OPERAND_NULL)
            memset(sums, 0, sizeof matrices->sums[row]);
        else if (c->type == TYPE_HF)
            ALL_LANES(channels, sums[i] = widen(words[at + i], 0, TYPE_HF))
        else if (c->type == TYPE_BF)
            ALL_LANES(channels, sums[i] = widen(words[at + i], 0, TYPE_BF))
        else
            memcpy(sums, dwords + at, channels * sizeof *sums);
    }
}

/* A narrow result is rounded once more, from the float. */
static void write_some_sums(const struct matrices *matrices, void *out,
                            const struct decoded *decoded, uint32_t enabled)
{
    enum isa_type type = decoded->operands[ISA_MATRIX_D].type;
    for (size_t row = 0; row < decoded->matrix.rows; row++)
        EACH_CHANNEL (i, enabled) {
            size_t at = row * decoded->channels.count + i;
            uint32_t sum = matrices->sums[row][i];
            if (type == TYPE_HF)
                ((uint16_t *)out)[at] = emu_half_from_double(float_of_bits(sum));
            else if (type == TYPE_BF)
                ((uint16_t *)out)[at] = round_off(sum, 16, FLOAT_INFINITE, ROUND_TO_NEAREST) >> 16;
            else
                ((uint32_t *)out)[at] = sum;
        }
}

LANE_INLINE void compute_channels(struct registers *registers, const struct decoded *decoded,
                                  const void *a, size_t channels)
{
    struct matrices matrices;
    const struct operand *operands = decoded->operands;
    const uint32_t *b = register_at(registers, operands[ISA_MATRIX_B].offset);
    enum isa_type type = operands[ISA_MATRIX_A].type;
    size_t rows = decoded->matrix.rows;
    if (type == TYPE_HF)
        widen_floats(&matrices, decoded, a, b, TYPE_HF, channels);
    else if (type == TYPE_BF)
        widen_floats(&matrices, decoded, a, b, TYPE_BF, channels);
    else if (type == TYPE_TF32)
        widen_floats(&matrices, decoded, a, b, TYPE_TF32, channels);
    else
        widen_integers(&matrices, decoded, a, b, channels);
    read_sums(&matrices, registers, decoded, channels);
    if (type_is_float(type))
        multiply(&matrices, rows, decoded->matrix.columns, channels, true);
    else
        multiply(&matrices, rows, decoded->matrix.columns, channels, false);

    uint32_t *out = register_at(registers, operands[ISA_MATRIX_D].offset);
    uint32_t enabled = unmasked_channels(registers, &decoded->channels) &
                       predicate_of(registers, &decoded->channels);
    if (enabled != low_bits(channels) || type_size(operands[ISA_MATRIX_D].type) != 4) {
        write_some_sums(&matrices, out, decoded, enabled);
        return;
    }
    for (size_t row = 0; row < rows; row++)
        ALL_LANES(channels, out[row * channels + i] = matrices.sums[row][i]);
}

VECTORISED static void compute(struct registers *registers, const struct decoded *decoded,
                               const void *a)
{
    if (decoded->channels.count == MAX_CHANNELS)
        compute_channels(registers, decoded, a, MAX_CHANNELS);
    else
        compute_channels(registers, decoded, a, STRIP);
}

static enum outcome run_dpas(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct decoded *decoded = &instruction->decoded;
    compute(&thread->registers, decoded,
            register_at(&thread->registers, decoded->operands[ISA_MATRIX_A].offset));
    return OUTCOME_NEXT;
}

/* Threads 0 and 1, 2 and 3, and so on are fused, and each has a part of A: the even one the first
 * rows. The first to come leaves its part and waits, and the second adds its own. */
static enum outcome run_dpasw(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct decoded *decoded = &instruction->decoded;
    const uint64_t bit = UINT64_C(1) << FUSED_THREAD;
    struct emu_thread *first = thread;
    if (!(thread->signalled & bit)) {
        if ((thread->index ^ 1) >= thread->group->thread_count)
            return emu_fault_instruction(thread, UNPAIRED_DPASW);
        struct emu_thread *other = &thread->group->threads[thread->index ^ 1];
        first = other->signalled & ~other->notified & bit ? other : thread;
        if (first != thread && other->next != instruction)
            return emu_fault_instruction(thread, UNPAIRED_DPASW);
        size_t size = decoded->matrix.own_size;
        memcpy(first->fused_matrix + thread->index % 2 * size,
               register_at(&thread->registers, decoded->operands[ISA_MATRIX_A].offset), size);
        *(first == thread ? &first->signalled : &first->notified) |= bit;
    }
    if (first == thread && !take_notification(thread, FUSED_THREAD))
        return OUTCOME_BLOCKED;
    compute(&thread->registers, decoded, first->fused_matrix);
    return OUTCOME_NEXT;
}

static bool can_sum(enum isa_type factor, enum isa_type sum)
{
    if (!type_is_float(factor))
        return type_bit_size(factor) <= 8 && (sum == TYPE_D || sum == TYPE_UD);
    if (factor == TYPE_HF || factor == TYPE_BF)
        return sum == TYPE_F || sum == factor;
    return factor == TYPE_TF32 && sum == TYPE_F;
}

static bool has_valid_operands(const struct decoded *decoded)
{
    const struct operand *operands = decoded->operands;
    for (unsigned i = 0; i < ISA_MATRIX_OPERANDS; i++) {
        const struct operand *operand = &operands[i];
        if (i == ISA_MATRIX_C && operand->kind == OPERAND_NULL)
            continue;
        if (operand->kind != OPERAND_REGISTER || operand->offset < REGISTER_OFFSET(grf) ||
            operand->offset % 4 || operand->negate || operand->absolute || operand->saturate ||
            (i <= ISA_MATRIX_C && !can_sum(operands[ISA_MATRIX_A].type, operand->type)))
            return false;
    }
    enum isa_type a = operands[ISA_MATRIX_A].type, b = operands[ISA_MATRIX_B].type;
    return type_is_float(a) ? a == b : can_sum(b, TYPE_D);
}

bool emu_decode_matrix(struct emu_program *program, struct instruction *instruction,
                       struct error *error)
{
    const struct decoded *decoded = &instruction->decoded;
    bool is_fused = strcmp(decoded->name, "dpasw") == 0;
    if (decoded->channels.count != program->gpu->grf_size / 4 || decoded->condition ||
        !has_valid_operands(decoded) || (is_fused && decoded->channels.count != STRIP))
        return error_set(error, "cannot emulate the operands");
    instruction->run = is_fused ? run_dpasw : run_dpas;
    return true;
}
