/* Uops that compute, and the table of operations by name.
 *
 * Wrapping integer operations work on unsigned types, whatever the sign of their operands. Halves
 * are computed as doubles and rounded once. The math unit's results are at least as accurate as the
 * hardware's, but not the same bits. */
#include <string.h>
#include <tgmath.h>

#include "base/array.h"
#include "emulator/elementary.h"
#include "emulator/uop.h"

/* Each family defines the handlers of an operation; its plural lists them for a table. */
#define BITWISE(name, ...)                                                                         \
    MAP_UOP(name##_ud, uint32_t, uint32_t, __VA_ARGS__)                                            \
    MAP_UOP(name##_uq, uint64_t, uint64_t, __VA_ARGS__)
#define BITWISES(name) [TYPE_UD] = name##_ud, [TYPE_UQ] = name##_uq

#define WRAPPING(name, ...)                                                                        \
    BITWISE(name, __VA_ARGS__) SCALAR_UOP(name##_wide, wide_uint, wide_uint, __VA_ARGS__)
#define WRAPPINGS(name) BITWISES(name), [TYPE_WIDE] = name##_wide

#define SIGNED(name, ...)                                                                          \
    MAP_UOP(name##_d, int32_t, int32_t, __VA_ARGS__)                                               \
    MAP_UOP(name##_q, int64_t, int64_t, __VA_ARGS__)                                               \
    SCALAR_UOP(name##_wide, wide_int, wide_int, __VA_ARGS__)
#define SIGNEDS(name) [TYPE_D] = name##_d, [TYPE_Q] = name##_q, [TYPE_WIDE] = name##_wide

#define FLOAT(name, ...)                                                                           \
    MAP_UOP(name##_f, float, float, __VA_ARGS__)                                                   \
    MAP_UOP(name##_df, double, double, __VA_ARGS__)
#define FLOATS(name) [TYPE_F] = name##_f, [TYPE_DF] = name##_df

#define LIBRARY(name, ...)                                                                         \
    SCALAR_UOP(name##_f, float, float, __VA_ARGS__)                                                \
    SCALAR_UOP(name##_df, double, double, __VA_ARGS__)

#define DWORD(name, ...) MAP_UOP(name##_ud, uint32_t, uint32_t, __VA_ARGS__)

/* ---- Integers ---- */

WRAPPING(add, a + b)
WRAPPING(add3, a + b + c)
WRAPPING(subtract, a - b)
WRAPPING(mul, (a * b))
WRAPPING(mad, a + b * c)
WRAPPING(negate, -a)
MAP_UOP(high_ud, uint32_t, uint32_t, (uint64_t)a *b >> 32)
MAP_UOP(high_d, int32_t, int32_t, (int64_t)a *b >> 32)
DWORD(carry, a + b < a)
DWORD(borrow, a < b)
MAP_UOP(absolute_d, uint32_t, int32_t, a < 0 ? -(uint32_t)a : (uint32_t)a)
MAP_UOP(absolute_q, uint64_t, int64_t, a < 0 ? -(uint64_t)a : (uint64_t)a)
SCALAR_UOP(absolute_wide, wide_int, wide_int, a < 0 ? -a : a)
SCALAR_UOP(avg_wide, wide_int, wide_int, (a + b + 1) >> 1)
BITWISE(min, a < b ? a : b)
SIGNED(min, a < b ? a : b)
BITWISE(max, a > b ? a : b)
SIGNED(max, a > b ? a : b)

/* Division by zero gives the end of the destination's range, as on hardware. */
SCALAR_UOP(quotient_ud, uint32_t, uint32_t, b ? a / b : UINT32_MAX)
SCALAR_UOP(remainder_ud, uint32_t, uint32_t, b ? a % b : UINT32_MAX)
SCALAR_UOP(quotient_q, int64_t, int64_t, b ? a / b : a < 0 ? INT32_MIN : INT32_MAX)
SCALAR_UOP(remainder_q, int64_t, int64_t, b ? a % b : a < 0 ? INT32_MIN : INT32_MAX)

/* Bits 0 and 1 of `is_signed` are for the bytes of x and y. */
LANE_INLINE int dot_product(uint32_t x, uint32_t y, unsigned is_signed)
{
    int sum = 0;
    for (int i = 0; i < 4; i++, x >>= 8, y >>= 8)
        sum += (is_signed & 1 ? (int8_t)x : (uint8_t)x) * (is_signed & 2 ? (int8_t)y : (uint8_t)y);
    return sum;
}

WRAPPING(dp4a, a + dot_product(b, c, k))

/* ---- Bits. For shifts and rotations k is the width in bits, less one. ---- */

BITWISE(bit_and, (a & b))
BITWISE(bit_or, a | b)
BITWISE(bit_xor, a ^ b)
BITWISE(bit_not, ~a)
WRAPPING(shl, a << ((unsigned)b & (unsigned)k))
WRAPPING(shr, a >> ((unsigned)b & (unsigned)k))
SIGNED(asr, a >> ((unsigned)b & (unsigned)k))

LANE_INLINE uint64_t rotate_left(uint64_t value, uint64_t count, uint64_t last_bit)
{
    uint64_t mask = UINT64_MAX >> (63 - last_bit);
    value &= mask;
    return (value << (count & last_bit) | value >> (-count & last_bit)) & mask;
}

BITWISE(rol, rotate_left(a, b, k))
BITWISE(ror, rotate_left(a, -b, k))

LANE_INLINE uint32_t choose_bits(uint32_t choice, uint32_t if_set, uint32_t if_clear)
{
    return (choice & if_set) | (~choice & if_clear);
}

LANE_INLINE uint32_t function_of_two(uint32_t a, uint32_t b, uint32_t table)
{
    return choose_bits(b, choose_bits(a, -(table >> 3 & 1), -(table >> 2 & 1)),
                       choose_bits(a, -(table >> 1 & 1), -(table & 1)));
}

/* Bit a + 2b + 4c of the table is the result for those three input bits. */
LANE_INLINE uint32_t boolean_function(uint32_t a, uint32_t b, uint32_t c, uint32_t table)
{
    return choose_bits(c, function_of_two(a, b, table >> 4), function_of_two(a, b, table));
}

LANE_INLINE uint32_t reverse_bits(uint32_t value)
{
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    value = (value & 0x0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(value);
}

LANE_INLINE uint32_t first_high_bit(uint32_t value)
{
    return value ? (uint32_t)__builtin_clz(value) : UINT32_MAX;
}

/* A field that runs past bit 31 ends there. The value is extended by its own sign. */
LANE_INLINE uint32_t extract_field(unsigned width, unsigned offset, int64_t value, bool is_signed)
{
    if (width == 0)
        return 0;
    uint32_t field = (uint32_t)(value >> offset) << (32 - width);
    return is_signed ? (uint32_t)((int32_t)field >> (32 - width)) : field >> (32 - width);
}

DWORD(bfn, boolean_function(a, b, c, k))
DWORD(or3, a | b | c)
DWORD(bfrev, reverse_bits(a))
DWORD(cbit, __builtin_popcount(a))
DWORD(lzd, a ? __builtin_clz(a) : 32)
DWORD(fbl, a ? __builtin_ctz(a) : -1)
/* k says whether the last source is signed. */
DWORD(fbh, first_high_bit(k && (int32_t)a < 0 ? ~a : a))
DWORD(bfe, extract_field(a & 31, b & 31, k ? (int64_t)(int32_t)c : (int64_t)c, k))
DWORD(bfi1, ((1U << (a & 31)) - 1) << (b & 31))
DWORD(bfi2, a ? (b << __builtin_ctz(a) & a) | (c & ~a) : c)

/* ---- Floats ---- */

FLOAT(add, a + b)
FLOAT(mul, (a * b))
FLOAT(mad, fma(b, c, a))
FLOAT(negate, -a)
FLOAT(absolute, fabs(a))
/* A number wins over NaN, and -0 is below +0. These forms have no branch. */
FLOAT(min, (a < b) | (b != b) | ((a == b) & (copysign((__typeof__(a))1, a) < 0)) ? a : b)
FLOAT(max, (a > b) | (b != b) | ((a == b) & (copysign((__typeof__(b))1, b) < 0)) ? a : b)
/* Without SSE4, GCC rounds by an addition and a subtraction, whose zero has the sign of the mode.
 */
FLOAT(rndd, copysign(floor(a), a))
FLOAT(rndu, copysign(ceil(a), a))
FLOAT(rndz, copysign(trunc(a), a))
FLOAT(rnde, roundeven(a))
FLOAT(round_by_mode, nearbyint(a))
FLOAT(frc, a - copysign(floor(a), a))
FLOAT(inv, 1 / a)
FLOAT(divide, a / b)
FLOAT(sqt, sqrt(a))
FLOAT(rsqt, 1 / sqrt((double)a))
MAP_UOP(logarithm_f, float, float, emu_log2(a))
MAP_UOP(exponential_f, float, float, emu_exp2(a))
MAP_UOP(logarithm_df, double, double, emu_log2(a))
MAP_UOP(exponential_df, double, double, emu_exp2(a))
LIBRARY(sine, sin(a))
LIBRARY(cosine, cos(a))
LIBRARY(power, pow(fabs(a), b))
FLOAT(lrp, (a * b + (1 - a) * c))

uop_table emu_uop_negate = {WRAPPINGS(negate), FLOATS(negate)};
uop_table emu_uop_absolute = {SIGNEDS(absolute), FLOATS(absolute)};

/* ---- Comparisons ---- */

LANE_INLINE uint32_t with_bits(uint32_t old, uint32_t bits, const struct registers *registers,
                               const struct uop *uop)
{
    uint32_t written = (uop_mask(registers, uop) & low_bits(uop->count)) << uop->constant;
    return choose_bits(written, bits << uop->constant, old);
}

#define COMPARE_UOP(kind, name, type, operator)                                                    \
    kind##_COMPARISON(name##_bits, type, operator)                                                 \
        UOP(name, uint32_t, type,                                                                  \
            *out = with_bits(*out, name##_bits(as, bs, uop->count), registers, uop))
#define COMPARISON(name, operator)                                                                 \
    COMPARE_UOP(VECTOR, name##_ud, uint32_t, operator)                                             \
    COMPARE_UOP(VECTOR, name##_d, int32_t, operator)                                               \
    COMPARE_UOP(VECTOR, name##_uq, uint64_t, operator)                                             \
    COMPARE_UOP(VECTOR, name##_q, int64_t, operator)                                               \
    COMPARE_UOP(SCALAR, name##_wide, wide_int, operator)                                           \
    COMPARE_UOP(VECTOR, name##_f, float, operator)                                                 \
    COMPARE_UOP(VECTOR, name##_df, double, operator)
#define ORDEREDS(name) BITWISES(name), SIGNEDS(name), FLOATS(name)

COMPARISON(eq, ==)
COMPARISON(ne, !=)
COMPARISON(lt, <)
COMPARISON(le, <=)

uop_table emu_uop_compare[CONDITION_LE + 1] = {
    [CONDITION_EQ] = {ORDEREDS(eq)},
    [CONDITION_NE] = {ORDEREDS(ne)},
    [CONDITION_LT] = {ORDEREDS(lt)},
    [CONDITION_LE] = {ORDEREDS(le)},
};

/* Names in brackets are parts of other instructions. */
static const struct operation operations[] = {
    {"add", 2, ARITHMETIC_WRAPPING, {WRAPPINGS(add), FLOATS(add)}},
    {"add3", 3, ARITHMETIC_WRAPPING, {WRAPPINGS(add3)}},
    {"mul", 2, ARITHMETIC_WRAPPING, {WRAPPINGS(mul), FLOATS(mul)}},
    /* The mul before it leaves a partial product in the accumulator, which is not needed. */
    {"macl", 2, ARITHMETIC_WRAPPING, {BITWISES(mul)}},
    {"mad", 3, ARITHMETIC_WRAPPING, {WRAPPINGS(mad), FLOATS(mad)}},
    {"madm", 3, ARITHMETIC_WRAPPING, {FLOATS(mad)}},
    {"dp4a", 3, ARITHMETIC_WRAPPING, {WRAPPINGS(dp4a)}},
    {"avg", 2, ARITHMETIC_EXACT, {[TYPE_WIDE] = avg_wide}},
    {"[subtract]", 2, ARITHMETIC_WRAPPING, {WRAPPINGS(subtract)}},
    {"[high]", 2, ARITHMETIC_EXACT, {[TYPE_UD] = high_ud, [TYPE_D] = high_d}},
    {"[carry]", 2, ARITHMETIC_WRAPPING, {[TYPE_UD] = carry_ud}},
    {"[borrow]", 2, ARITHMETIC_WRAPPING, {[TYPE_UD] = borrow_ud}},
    {"[min]", 2, ARITHMETIC_EXACT, {ORDEREDS(min)}},
    {"[max]", 2, ARITHMETIC_EXACT, {ORDEREDS(max)}},
    {"and", 2, ARITHMETIC_BITWISE, {BITWISES(bit_and)}},
    {"or", 2, ARITHMETIC_BITWISE, {BITWISES(bit_or)}},
    {"xor", 2, ARITHMETIC_BITWISE, {BITWISES(bit_xor)}},
    {"not", 1, ARITHMETIC_BITWISE, {BITWISES(bit_not)}},
    {"shl", 2, ARITHMETIC_WRAPPING, {WRAPPINGS(shl)}},
    {"shr", 2, ARITHMETIC_WRAPPING, {WRAPPINGS(shr)}},
    {"asr", 2, ARITHMETIC_WRAPPING, {[TYPE_UD] = asr_d, [TYPE_UQ] = asr_q, [TYPE_WIDE] = asr_wide}},
    {"rol", 2, ARITHMETIC_BITWISE, {BITWISES(rol)}},
    {"ror", 2, ARITHMETIC_BITWISE, {BITWISES(ror)}},
    {"bfn", 3, ARITHMETIC_BITWISE, {[TYPE_UD] = bfn_ud}},
    {"[or3]", 3, ARITHMETIC_BITWISE, {[TYPE_UD] = or3_ud}},
    {"bfrev", 1, ARITHMETIC_BITWISE, {[TYPE_UD] = bfrev_ud}},
    {"cbit", 1, ARITHMETIC_BITWISE, {[TYPE_UD] = cbit_ud}},
    {"lzd", 1, ARITHMETIC_WRAPPING, {[TYPE_UD] = lzd_ud}},
    {"fbl", 1, ARITHMETIC_BITWISE, {[TYPE_UD] = fbl_ud}},
    {"fbh", 1, ARITHMETIC_BITWISE, {[TYPE_UD] = fbh_ud}},
    {"bfe", 3, ARITHMETIC_BITWISE, {[TYPE_UD] = bfe_ud}},
    {"bfi1", 2, ARITHMETIC_BITWISE, {[TYPE_UD] = bfi1_ud}},
    {"bfi2", 3, ARITHMETIC_BITWISE, {[TYPE_UD] = bfi2_ud}},
    {"rndd", 1, ARITHMETIC_EXACT, {FLOATS(rndd)}},
    {"rndu", 1, ARITHMETIC_EXACT, {FLOATS(rndu)}},
    {"rndz", 1, ARITHMETIC_EXACT, {FLOATS(rndz)}},
    {"rnde", 1, ARITHMETIC_EXACT, {FLOATS(rnde)}},
    {"[round]", 1, ARITHMETIC_EXACT, {FLOATS(round_by_mode)}},
    {"frc", 1, ARITHMETIC_EXACT, {FLOATS(frc)}},
    {"math.inv", 1, ARITHMETIC_EXACT, {FLOATS(inv)}},
    {"math.sqt", 1, ARITHMETIC_EXACT, {FLOATS(sqt)}},
    {"math.rsqt", 1, ARITHMETIC_EXACT, {FLOATS(rsqt)}},
    {"math.log", 1, ARITHMETIC_EXACT, {FLOATS(logarithm)}},
    {"math.exp", 1, ARITHMETIC_EXACT, {FLOATS(exponential)}},
    {"math.sin", 1, ARITHMETIC_EXACT, {FLOATS(sine)}},
    {"math.cos", 1, ARITHMETIC_EXACT, {FLOATS(cosine)}},
    {"math.pow", 2, ARITHMETIC_EXACT, {FLOATS(power)}},
    {"math.fdiv", 2, ARITHMETIC_EXACT, {FLOATS(divide)}},
    {"math.iqot", 2, ARITHMETIC_EXACT, {[TYPE_UD] = quotient_ud, [TYPE_Q] = quotient_q}},
    {"math.irem", 2, ARITHMETIC_EXACT, {[TYPE_UD] = remainder_ud, [TYPE_Q] = remainder_q}},
    {"lrp", 3, ARITHMETIC_EXACT, {FLOATS(lrp)}},
    /* These begin an IEEE division or square root. They may give the final result at once and say
     * so in a flag, on which the madm instructions that refine it are skipped. Here they always
     * do. */
    {"math.invm", 2, ARITHMETIC_EXACT, {FLOATS(divide)}},
    {"math.rsqtm", 1, ARITHMETIC_EXACT, {FLOATS(sqt)}},
};

const struct operation *emu_operation_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strcmp(operations[i].name, name) == 0)
            return &operations[i];
    return NULL;
}
