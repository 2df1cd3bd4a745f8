/* Uops that change a value's type or range. */
#include <math.h>

#include "emulator/half.h"
#include "emulator/uop.h"

/* NOLINTBEGIN(bugprone-signed-char-misuse): sign extension is the point. */
#define FROM_NARROW(name, type)                                                                    \
    MAP_UOP(name##_to_32, uint32_t, type, a)                                                       \
    static uop_table from_##name = {[TYPE_UD] = name##_to_32, [TYPE_D] = name##_to_32}

FROM_NARROW(ub, uint8_t);
FROM_NARROW(b, int8_t);
FROM_NARROW(uw, uint16_t);
FROM_NARROW(w, int16_t);
/* NOLINTEND(bugprone-signed-char-misuse) */

MAP_UOP(from_32_to_8, uint8_t, uint32_t, a)
MAP_UOP(from_32_to_16, uint16_t, uint32_t, a)
MAP_UOP(from_64_to_32, uint32_t, uint64_t, a)
MAP_UOP(ud_to_64, uint64_t, uint32_t, a)
MAP_UOP(d_to_64, uint64_t, int32_t, a)
SCALAR_UOP(wide_to_32, uint32_t, wide_int, a)
SCALAR_UOP(wide_to_64, uint64_t, wide_int, a)

#define TO_FLOATS(kind, name, type)                                                                \
    kind(name##_to_f, float, type, a) kind(name##_to_df, double, type, a)
#define FROM_INTEGER(name, type, ...)                                                              \
    TO_FLOATS(MAP_UOP, name, type)                                                                 \
    SCALAR_UOP(name##_to_wide, wide_int, type, a)                                                  \
    static uop_table from_##name = {[TYPE_WIDE] = name##_to_wide,                                  \
                                    [TYPE_F] = name##_to_f,                                        \
                                    [TYPE_DF] = name##_to_df,                                      \
                                    __VA_ARGS__}
/* For the signed type, such as D, and the unsigned one. */
#define EITHER(type, handler) [TYPE_##type] = (handler), [TYPE_U##type] = (handler)

FROM_INTEGER(ud, uint32_t, EITHER(B, from_32_to_8), EITHER(W, from_32_to_16), EITHER(Q, ud_to_64));
FROM_INTEGER(d, int32_t, EITHER(B, from_32_to_8), EITHER(W, from_32_to_16), EITHER(Q, d_to_64));
FROM_INTEGER(uq, uint64_t, EITHER(D, from_64_to_32));
FROM_INTEGER(q, int64_t, EITHER(D, from_64_to_32));
TO_FLOATS(SCALAR_UOP, wide, wide_int)
static uop_table from_wide = {EITHER(D, wide_to_32),
                              EITHER(Q, wide_to_64), [TYPE_F] = wide_to_f, [TYPE_DF] = wide_to_df};

/* A limit that the float type cannot hold rounds up, to the first value that is out of range. */
#define TO_INTEGER(name, from, to, low, high)                                                      \
    MAP_UOP(name, to, from,                                                                        \
            isnan(a)            ? (to)0                                                            \
            : a <= (from)(low)  ? (to)(low)                                                        \
            : a >= (from)(high) ? (to)(high)                                                       \
                                : (to)a)

TO_INTEGER(f_to_ud, float, uint32_t, 0, UINT32_MAX)
TO_INTEGER(f_to_d, float, int32_t, INT32_MIN, INT32_MAX)
TO_INTEGER(df_to_ub, double, uint8_t, 0, UINT8_MAX)
TO_INTEGER(df_to_b, double, int8_t, INT8_MIN, INT8_MAX)
TO_INTEGER(df_to_uw, double, uint16_t, 0, UINT16_MAX)
TO_INTEGER(df_to_w, double, int16_t, INT16_MIN, INT16_MAX)
TO_INTEGER(df_to_ud, double, uint32_t, 0, UINT32_MAX)
TO_INTEGER(df_to_d, double, int32_t, INT32_MIN, INT32_MAX)
TO_INTEGER(df_to_uq, double, uint64_t, 0, UINT64_MAX)
TO_INTEGER(df_to_q, double, int64_t, INT64_MIN, INT64_MAX)

MAP_UOP(hf_to_f, float, uint16_t, emu_half_to_float(a))
MAP_UOP(hf_to_df, double, uint16_t, emu_half_to_float(a))
MAP_UOP(f_to_df, double, float, a)
MAP_UOP(df_to_hf, uint16_t, double, emu_half_from_double(a))
MAP_UOP(df_to_f, float, double, a)

/* ---- Truncated floats: bf and tf32 are the top bits of a float, and bf8 those of a half ---- */

UOP(f_to_bf, uint16_t, uint32_t, {
    unsigned mode = rounding_mode(registers);
    PRODUCE(round_off(as[i], 16, FLOAT_INFINITE, mode) >> 16);
})
/* A denormal becomes zero. */
MAP_UOP(f_to_tf32, uint32_t, uint32_t,
        a &FLOAT_INFINITE ? round_off(a, TF32_UNUSED_BITS, FLOAT_INFINITE, ROUND_TO_NEAREST)
                          : a >> 31 << 31)
MAP_UOP(hf_to_bf8, uint8_t, uint16_t, round_off(a, 8, HALF_INFINITE, ROUND_TO_NEAREST) >> 8)
MAP_UOP(bf_to_f, uint32_t, uint16_t, (uint32_t)a << 16)
MAP_UOP(tf32_to_f, uint32_t, uint32_t, a)
MAP_UOP(bf8_to_hf, uint16_t, uint8_t, a << 8)

static uop_table from_bf = {[TYPE_F] = bf_to_f};
static uop_table from_tf32 = {[TYPE_F] = tf32_to_f};
static uop_table from_bf8 = {[TYPE_HF] = bf8_to_hf};
static uop_table from_hf = {[TYPE_F] = hf_to_f, [TYPE_DF] = hf_to_df, [TYPE_BF8] = hf_to_bf8};
static uop_table from_f = {
    [TYPE_UD] = f_to_ud, [TYPE_D] = f_to_d,       [TYPE_DF] = f_to_df,
    [TYPE_BF] = f_to_bf, [TYPE_TF32] = f_to_tf32,
};
static uop_table from_df = {
    [TYPE_UB] = df_to_ub, [TYPE_B] = df_to_b, [TYPE_UW] = df_to_uw, [TYPE_W] = df_to_w,
    [TYPE_UD] = df_to_ud, [TYPE_D] = df_to_d, [TYPE_UQ] = df_to_uq, [TYPE_Q] = df_to_q,
    [TYPE_HF] = df_to_hf, [TYPE_F] = df_to_f,
};

static uop_handler *const *const conversions[TYPE_COUNT] = {
    [TYPE_UB] = from_ub,     [TYPE_B] = from_b,       [TYPE_UW] = from_uw,   [TYPE_W] = from_w,
    [TYPE_UD] = from_ud,     [TYPE_D] = from_d,       [TYPE_UQ] = from_uq,   [TYPE_Q] = from_q,
    [TYPE_WIDE] = from_wide, [TYPE_HF] = from_hf,     [TYPE_F] = from_f,     [TYPE_DF] = from_df,
    [TYPE_BF] = from_bf,     [TYPE_TF32] = from_tf32, [TYPE_BF8] = from_bf8,
};

bool emu_supports_type(enum isa_type type)
{
    return conversions[type];
}

uop_handler *emu_uop_conversion(enum isa_type from, enum isa_type to)
{
    return conversions[from][to];
}

static inline wide_int clamp_to_type(wide_int value, enum isa_type type)
{
    wide_int range = (wide_int)1 << 8 * type_size(type);
    wide_int low = type_is_unsigned(type) ? 0 : -range / 2;
    wide_int high = low + range - 1;
    return value < low ? low : value > high ? high : value;
}

SCALAR_UOP(saturate_wide, wide_int, wide_int, clamp_to_type(a, k))
/* NaN becomes 0. */
MAP_UOP(saturate_f, float, float, a > 1 ? 1 : a > 0 ? a : 0)
MAP_UOP(saturate_df, double, double, a > 1 ? 1 : a > 0 ? a : 0)
uop_table emu_uop_saturate = {
    [TYPE_WIDE] = saturate_wide, [TYPE_F] = saturate_f, [TYPE_DF] = saturate_df};

#define FLUSH_UOP(name, type, exponent)                                                            \
    MAP_UOP(name, type, type, a &(exponent) ? a : a >> (8 * sizeof a - 1) << (8 * sizeof a - 1))

FLUSH_UOP(flush_hf, uint16_t, 0x7c00)
FLUSH_UOP(flush_f, uint32_t, FLOAT_INFINITE)
FLUSH_UOP(flush_df, uint64_t, 0x7ff0000000000000)
uop_table emu_uop_flush_denormals = {
    [TYPE_HF] = flush_hf, [TYPE_F] = flush_f, [TYPE_DF] = flush_df};
