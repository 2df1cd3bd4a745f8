/* dpas: D = C + A x B, with the operands that isa/access.h describes. A and B are widened to floats
 * or dwords, and each sum takes its products in the order of A's columns. A product of floats is
 * exact, and each addition rounds to the nearest float, whatever cr0.0 says. */
#include <math.h>
#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "emulator/half.h"
#include "emulator/thread.h"

enum {
    MAX_ROWS = 8,
    MAX_CHANNELS = 16,
    /* Of A, and of an A of 16-bit floats. */
    MAX_COLUMNS = 64,
    HALF_COLUMNS = 16,
    /* The sums are taken in this many strips of this many channels at a time, which fit in the
     * host's registers and keep its multipliers busy. */
    STRIPS = 8,
    STRIP = 8,
};

/* The widened operands, each packed by rows. */
struct matrices {
    _Alignas(64) uint32_t a[MAX_ROWS * MAX_COLUMNS];
    uint32_t b[MAX_COLUMNS * MAX_CHANNELS], sums[MAX_ROWS * MAX_CHANNELS];
};

/* ---- Widening. Each count is a multiple of STRIP. ---- */

#ifdef __x86_64__
/* The compiler does not find this instruction by itself. */
__attribute__((target("avx,f16c"))) static void
widen_halves_by_f16c(uint32_t *out, const uint16_t *in, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += STRIP)
        _mm256_storeu_ps((float *)out + i,
                         _mm256_cvtph_ps(_mm_loadu_si128((const void *)(in + i))));
}
#endif

LANE_INLINE void widen_words(uint32_t *out, const uint16_t *in, size_t count, enum isa_type type)
{
#ifdef __x86_64__
    /* Every processor with AVX2 has F16C, for which not every compiler can ask. */
    if (type == TYPE_HF && __builtin_cpu_supports("avx2")) {
        widen_halves_by_f16c(out, in, count);
        return;
    }
#endif
    for (; type == TYPE_HF && count > 0; count -= STRIP, in += STRIP, out += STRIP)
        ALL_LANES(STRIP, out[i] = bits_of_float(emu_half_to_float(in[i])));
    ALL_LANES(count, out[i] = (uint32_t)in[i] << 16);
}

LANE_INLINE void widen_floats(struct matrices *matrices, const struct decoded *decoded,
                              const void *a, const uint32_t *b, size_t channels)
{
    enum isa_type type = decoded->operands[ISA_MATRIX_A].type;
    size_t count = (size_t)decoded->matrix.rows * decoded->matrix.columns;
    if (type == TYPE_TF32) {
        const uint32_t used = ~low_bits(TF32_UNUSED_BITS);
        ALL_LANES(count, matrices->a[i] = ((const uint32_t *)a)[i] & used);
        ALL_LANES(HALF_COLUMNS / 2 * channels, matrices->b[i] = b[i] & used);
        return;
    }
    _Alignas(64) uint16_t words[HALF_COLUMNS * MAX_CHANNELS];
    for (size_t at = 0; at < HALF_COLUMNS * channels; at += 2 * channels, b += channels)
        ALL_LANES(channels, words[at + i] = b[i]; words[at + channels + i] = b[i] >> 16);
    widen_words(matrices->a, a, count, type);
    widen_words(matrices->b, words, HALF_COLUMNS * channels, type);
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
        ALL_LANES(channels,
                  matrices->b[row * channels + i] = integer_field(dwords[i], shift, bits, sign));
    }
}

/* ---- Summing ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Defines a function for `rows` rows, of which `d`, `c` and `a` point at the first. */
#define MULTIPLY_ROWS(name, type, ...)                                                             \
    LANE_INLINE void name(void *d, const void *c, const void *a, const void *b, size_t rows,       \
                          size_t columns, size_t channels)                                         \
    {                                                                                              \
        typedef type strip __attribute__((vector_size(STRIP * sizeof(type)), aligned(4)));         \
        strip sums[STRIPS] = {0};                                                                  \
        size_t across = channels / STRIP, count = rows * across;                                   \
        PRAGMA(GCC unroll 8)                                                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            sums[i] = ((const strip *)c)[i];                                                       \
        PRAGMA(GCC unroll 2)                                                                       \
        for (size_t column = 0; column < columns; column++) {                                      \
            PRAGMA(GCC unroll 8)                                                                   \
            for (size_t i = 0; i < count; i++) {                                                   \
                type left = ((const type *)a)[i / across * columns + column];                      \
                strip right = ((const strip *)b)[column * across + i % across], sum = sums[i];     \
                __VA_ARGS__;                                                                       \
                sums[i] = sum;                                                                     \
            }                                                                                      \
        }                                                                                          \
        PRAGMA(GCC unroll 8)                                                                       \
        for (size_t i = 0; i < count; i++)                                                         \
            ((strip *)d)[i] = sums[i];                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define FUSED(k) fmaf(left, right[k], sum[k])
MULTIPLY_ROWS(multiply_floats, float,
              sum = (strip){FUSED(0), FUSED(1), FUSED(2), FUSED(3), FUSED(4), FUSED(5), FUSED(6),
                            FUSED(7)})
MULTIPLY_ROWS(multiply_integers, uint32_t, sum += left * right)

LANE_INLINE void multiply_rows(uint32_t *d, const uint32_t *c, const struct matrices *matrices,
                               size_t first, size_t rows, size_t columns, size_t channels)
{
    const uint32_t *a = matrices->a + first * columns;
    size_t at = first * channels;
    /* Only integers are narrow enough for more columns. */
    if (columns > HALF_COLUMNS)
        multiply_integers(d + at, c + at, a, matrices->b, rows, columns, channels);
    else
        multiply_floats(d + at, c + at, a, matrices->b, rows, columns, channels);
}

LANE_INLINE void multiply(uint32_t *d, const uint32_t *c, const struct matrices *matrices,
                          size_t rows, size_t columns, size_t channels)
{
    size_t together = (size_t)STRIPS * STRIP / channels, row = 0;
    for (; row + together <= rows; row += together)
        multiply_rows(d, c, matrices, row, together, columns, channels);
    for (; row < rows; row++)
        multiply_rows(d, c, matrices, row, 1, columns, channels);
}

LANE_INLINE const uint32_t *read_sums(struct matrices *matrices, struct registers *registers,
                                      const struct operand *c, size_t count)
{
    static const uint32_t zeros[MAX_ROWS * MAX_CHANNELS];
    if (c->kind == OPERAND_NULL)
        return zeros;
    if (type_size(c->type) == 4)
        return register_at(registers, c->offset);
    widen_words(matrices->sums, register_at(registers, c->offset), count, c->type);
    return matrices->sums;
}

/* A narrow result is rounded once more, from the float. */
VECTORISED static void write_sums(const uint32_t *sums, uint8_t *out, const struct decoded *decoded,
                                  uint32_t enabled)
{
    enum isa_type type = decoded->operands[ISA_MATRIX_D].type;
    size_t channels = decoded->channels.count, count = decoded->matrix.rows * channels;
    size_t size = type_size(type);
    uint16_t words[MAX_ROWS * MAX_CHANNELS];
    if (type == TYPE_HF)
        ALL_LANES(count, words[i] = emu_half_from_double(float_of_bits(sums[i])))
    else if (type == TYPE_BF)
        ALL_LANES(count, words[i] = round_off(sums[i], 16, FLOAT_INFINITE, ROUND_TO_NEAREST) >> 16)
    const uint8_t *results = size == 2 ? (const uint8_t *)words : (const uint8_t *)sums;
    if (enabled == low_bits(channels)) {
        memcpy(out, results, count * size);
        return;
    }
    for (size_t first = 0; first < count; first += channels)
        EACH_CHANNEL (i, enabled)
            memcpy(out + (first + i) * size, results + (first + i) * size, size);
}

LANE_INLINE void compute_channels(struct registers *registers, const struct decoded *decoded,
                                  const void *a, size_t channels)
{
    struct matrices matrices;
    const struct operand *operands = decoded->operands;
    const uint32_t *b = register_at(registers, operands[ISA_MATRIX_B].offset);
    size_t rows = decoded->matrix.rows, columns = decoded->matrix.columns;
    if (type_is_float(operands[ISA_MATRIX_A].type))
        widen_floats(&matrices, decoded, a, b, channels);
    else
        widen_integers(&matrices, decoded, a, b, channels);
    const uint32_t *c = read_sums(&matrices, registers, &operands[ISA_MATRIX_C], rows * channels);

    void *out = register_at(registers, operands[ISA_MATRIX_D].offset);
    uint32_t enabled = unmasked_channels(registers, &decoded->channels) &
                       predicate_of(registers, &decoded->channels);
    /* A row of D may lie over a later row of C. */
    bool is_direct = enabled == low_bits(channels) && type_size(operands[ISA_MATRIX_D].type) == 4 &&
                     (uintptr_t)out - (uintptr_t)c - 1 >= sizeof matrices.sums - 1;
    uint32_t *d = is_direct ? out : matrices.sums;
    if (columns == HALF_COLUMNS)
        multiply(d, c, &matrices, rows, HALF_COLUMNS, channels);
    else
        multiply(d, c, &matrices, rows, columns, channels);
    if (!is_direct)
        write_sums(d, out, decoded, enabled);
}

VECTORISED static void compute(struct registers *registers, const struct decoded *decoded,
                               const void *a)
{
    if (decoded->channels.count == MAX_CHANNELS)
        compute_channels(registers, decoded, a, MAX_CHANNELS);
    else
        compute_channels(registers, decoded, a, STRIP);
}

/* ---- The instructions ---- */

static enum outcome run_dpas(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct decoded *decoded = instruction->decoded;
    compute(&thread->registers, decoded,
            register_at(&thread->registers, decoded->operands[ISA_MATRIX_A].offset));
    return OUTCOME_NEXT;
}

/* Threads 0 and 1, 2 and 3, and so on are fused, and each has a part of A: the even one the first
 * rows. The first to come leaves its part and waits, and the second adds its own. */
static enum outcome run_dpasw(struct emu_thread *thread, const struct instruction *instruction)
{
    const struct decoded *decoded = instruction->decoded;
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
    const struct decoded *decoded = instruction->decoded;
    bool is_fused = strcmp(decoded->name, "dpasw") == 0;
    if (decoded->channels.count != program->gpu->grf_size / 4 || decoded->condition ||
        !has_valid_operands(decoded) || (is_fused && decoded->channels.count != STRIP))
        return error_set(error, "cannot emulate the operands");
    instruction->run = is_fused ? run_dpasw : run_dpas;
    return true;
}
