/* Loops over lanes, written so that the compiler makes vector instructions of them. */
#ifndef EMULATOR_LANES_H
#define EMULATOR_LANES_H

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "emulator/registers.h"

#define PRAGMA(text) _Pragma(#text)

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define EACH_LANE_SERIALLY(count, ...)                                                             \
    for (size_t i = 0, lane_count = (count); i < lane_count; i++) {                                \
        __VA_ARGS__;                                                                               \
    }

/* Runs a statement for each channel i whose bit is set, lowest first. */
#define EACH_CHANNEL(i, mask)                                                                      \
    for (uint32_t left = (mask), i; left && (i = __builtin_ctz(left), true); left &= left - 1)

#define ALL_LANES(count, ...)                                                                      \
    PRAGMA(omp simd)                                                                               \
    for (size_t i = 0; i < (count); i++) {                                                         \
        __VA_ARGS__;                                                                               \
    }

/* Sanitizer builds do without the special copies, as they would take minutes to compile. */
#if defined __SANITIZE_ADDRESS__ || defined __clang_analyzer__
#define BY_COUNT(loop, ...)                                                                        \
    do {                                                                                           \
        EACH_LANE_SERIALLY(__VA_ARGS__)                                                            \
    } while (0)
#else
/* The usual counts each get straight code. */
#define BY_COUNT(loop, count, ...)                                                                 \
    do {                                                                                           \
        if ((count) == 16) {                                                                       \
            loop(16, __VA_ARGS__)                                                                  \
        } else if ((count) == 32) {                                                                \
            loop(32, __VA_ARGS__)                                                                  \
        } else if ((count) == 8) {                                                                 \
            loop(8, __VA_ARGS__)                                                                   \
        } else if ((count) == 1) {                                                                 \
            EACH_LANE_SERIALLY(1, __VA_ARGS__)                                                     \
        } else {                                                                                   \
            EACH_LANE_SERIALLY(count, __VA_ARGS__)                                                 \
        }                                                                                          \
    } while (0)
#endif

/* Runs a statement for each channel i, in any order. */
#define EACH_LANE(...) BY_COUNT(ALL_LANES, __VA_ARGS__)
/* In order, so that the statement may fold the channels into one value. */
#define FOLD_LANES(...) BY_COUNT(EACH_LANE_SERIALLY, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

/* One copy of the function for each level of x86 vector instructions, chosen when the program
 * starts. */
#if defined __x86_64__ && __GNUC__ >= 12 && !defined __SANITIZE_ADDRESS__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
/* For code beside the translated code, which stores no vector that is wider than AVX2's. */
#define VECTORISED_TO_AVX2 __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED_TO_AVX2
#define VECTORISED
#endif

/* For a part of a VECTORISED function, which would otherwise be left with the lowest level. */
#define LANE_INLINE __attribute__((always_inline)) static inline

/* Bit i, from a table, because not every vector unit can shift each element differently. */
extern const uint32_t emu_lane_bits[EMU_MAX_LANES];
extern const uint64_t emu_wide_lane_bits[EMU_MAX_LANES];

/* All ones if lane i is in the mask. The table that suits the type saves a conversion. */
#define LANE_MASK(type, mask)                                                                      \
    (sizeof(type) == 8 ? -(type)(((mask)&emu_wide_lane_bits[i]) != 0)                              \
                       : -(type)(((mask)&emu_lane_bits[i]) != 0))

/* memcpy would move 16 bytes at a time, and a wider load of those then waits for the cache. */
LANE_INLINE void copy_vectors(uint8_t *to, const uint8_t *from, size_t size)
{
    typedef uint8_t vector __attribute__((vector_size(32), aligned(1)));
    for (size_t i = 0; i < size / sizeof(vector); i++)
        ((vector *)to)[i] = ((const vector *)from)[i];
}

/* A size that is known when compiling needs no call. */
LANE_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == 64)
        copy_vectors(to, from, 64);
    else if (size == 128)
        copy_vectors(to, from, 128);
    else if (size == 32)
        copy_vectors(to, from, 32);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, size);
}

union double_bits {
    double value;
    uint64_t bits;
};

LANE_INLINE uint64_t bits_of_double(double value)
{
    return (union double_bits){.value = value}.bits;
}

LANE_INLINE double double_of_bits(uint64_t bits)
{
    return (union double_bits){.bits = bits}.value;
}

union float_bits {
    float value;
    uint32_t bits;
};

LANE_INLINE uint32_t bits_of_float(float value)
{
    return (union float_bits){.value = value}.bits;
}

LANE_INLINE float float_of_bits(uint32_t bits)
{
    return (union float_bits){.bits = bits}.value;
}

/* ---- Comparisons, which compilers do not turn into bits well ---- */

/* Each defines a function that returns a bit for each lane in which the operator holds. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SCALAR_COMPARISON(name, type, operator)                                                    \
    LANE_INLINE uint32_t name(const type *left, const type *right, unsigned count)                 \
    {                                                                                              \
        uint32_t bits = 0;                                                                         \
        EACH_LANE_SERIALLY(count, bits |= (uint32_t)(left[i] operator right[i]) << i);             \
        return bits;                                                                               \
    }

#ifdef __SSE2__
#define VECTOR_COMPARISON(name, type, operator)                                                    \
    SCALAR_COMPARISON(name##_serially, type, operator)                                             \
    /* Eight words, each 0 or -1. */                                                               \
    LANE_INLINE __m128i name##_of_8(const type *left, const type *right)                           \
    {                                                                                              \
        typedef type vector __attribute__((vector_size(16), aligned(sizeof(type))));               \
        const vector *a = (const vector *)left, *b = (const vector *)right;                        \
        __m128i words =                                                                            \
            _mm_packs_epi32((__m128i)(a[0] operator b[0]), (__m128i)(a[1] operator b[1]));         \
        if (sizeof(type) == 4)                                                                     \
            return words;                                                                          \
        return _mm_packs_epi32(                                                                    \
            words, _mm_packs_epi32((__m128i)(a[2] operator b[2]), (__m128i)(a[3] operator b[3]))); \
    }                                                                                              \
    LANE_INLINE uint32_t name(const type *left, const type *right, unsigned count)                 \
    {                                                                                              \
        if (count % 8 != 0)                                                                        \
            return name##_serially(left, right, count);                                            \
        __m128i first = name##_of_8(left, right);                                                  \
        uint32_t bits = byte_signs(first, count > 8 ? name##_of_8(left + 8, right + 8) : first);   \
        if (count > 16)                                                                            \
            bits |=                                                                                \
                byte_signs(name##_of_8(left + 16, right + 16), name##_of_8(left + 24, right + 24)) \
                << 16;                                                                             \
        return bits & low_bits(count);                                                             \
    }

LANE_INLINE uint32_t byte_signs(__m128i low_words, __m128i high_words)
{
    return _mm_movemask_epi8(_mm_packs_epi16(low_words, high_words));
}
#else
#define VECTOR_COMPARISON SCALAR_COMPARISON
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
