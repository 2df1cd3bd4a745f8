/* Loops over lanes, written so that the compiler makes vector instructions of them. */
#ifndef EMULATOR_LANES_H
#define EMULATOR_LANES_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "emulator/emulator.h"

#define PRAGMA(text) _Pragma(#text)

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define EACH_LANE_IN_TURN(count, ...)                                                              \
    for (size_t i = 0, lane_count = (count); i < lane_count; i++) {                                \
        __VA_ARGS__;                                                                               \
    }

/* Runs a statement for each channel i whose bit is set, lowest first. */
#define EACH_CHANNEL(i, mask)                                                                      \
    for (uint32_t left = (mask), i; left && (i = __builtin_ctz(left), true); left &= left - 1)

#define ALL_LANES(clauses, count, ...)                                                             \
    PRAGMA(omp clauses)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        __VA_ARGS__;                                                                               \
    }

/* Sanitizer builds do without the special copies, as they would take minutes to compile. */
#if defined __SANITIZE_ADDRESS__ || defined __clang_analyzer__
#define EACH_LANE_WITH(clauses, ...) EACH_LANE_IN_TURN(__VA_ARGS__)
#else
/* The usual counts each get straight code. */
#define EACH_LANE_WITH(clauses, count, ...)                                                        \
    do {                                                                                           \
        if ((count) == 16) {                                                                       \
            ALL_LANES(clauses, 16, __VA_ARGS__)                                                    \
        } else if ((count) == 32) {                                                                \
            ALL_LANES(clauses, 32, __VA_ARGS__)                                                    \
        } else if ((count) == 8) {                                                                 \
            ALL_LANES(clauses, 8, __VA_ARGS__)                                                     \
        } else if ((count) == 1) {                                                                 \
            EACH_LANE_IN_TURN(1, __VA_ARGS__)                                                      \
        } else {                                                                                   \
            EACH_LANE_IN_TURN(count, __VA_ARGS__)                                                  \
        }                                                                                          \
    } while (0)
#endif

/* Runs a statement for each channel i, in any order. */
#define EACH_LANE(count, ...) EACH_LANE_WITH(simd, count, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

/* One copy of the function for each level of x86 vector instructions, chosen when the program
 * starts. */
#if defined __x86_64__ && __GNUC__ >= 12 && !defined __SANITIZE_ADDRESS__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* For a part of a VECTORISED function, which would otherwise be left with the lowest level. */
#define LANE_INLINE __attribute__((always_inline)) static inline

/* Bit i, from a table, because not every vector unit can shift each element differently. */
extern const uint32_t emu_lane_bits[EMU_MAX_LANES];
extern const uint64_t emu_wide_lane_bits[EMU_MAX_LANES];

extern const uint32_t emu_lane_numbers[EMU_MAX_LANES];

/* All ones if lane i is in the mask. The table that suits the type saves a conversion. */
#define LANE_MASK(type, mask)                                                                      \
    (sizeof(type) == 8 ? -(type)(((mask)&emu_wide_lane_bits[i]) != 0)                              \
                       : -(type)(((mask)&emu_lane_bits[i]) != 0))

/* One byte for each lane, 0 or -1. */
struct verdicts {
    _Alignas(32) int8_t of[EMU_MAX_LANES];
};

/* As bits. Those above `count` may be anything. */
LANE_INLINE uint32_t verdict_bits(const struct verdicts *verdicts, unsigned count)
{
#ifdef __SSE2__
    const __m128i *halves = (const __m128i *)verdicts->of;
    if (count == 8)
        return _mm_movemask_epi8(_mm_loadl_epi64(halves));
    if (count == 16)
        return _mm_movemask_epi8(halves[0]);
    if (count == 32)
        return _mm_movemask_epi8(halves[0]) | (uint32_t)_mm_movemask_epi8(halves[1]) << 16;
#endif
    uint32_t bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= (uint32_t)(verdicts->of[i] & 1) << i;
    return bits;
}

#endif
