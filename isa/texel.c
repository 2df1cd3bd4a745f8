#include "isa/texel.h"

#include <math.h>
#include <string.h>

#define ALPHA 3

const struct channel_type channel_types[] = {
    {0x10d0, "SNORM_INT8", 1, ENCODING_SNORM},
    {0x10d1, "SNORM_INT16", 2, ENCODING_SNORM},
    {0x10d2, "UNORM_INT8", 1, ENCODING_UNORM},
    {0x10d3, "UNORM_INT16", 2, ENCODING_UNORM},
    {0x10d7, "SIGNED_INT8", 1, ENCODING_SINT},
    {0x10d8, "SIGNED_INT16", 2, ENCODING_SINT},
    {0x10d9, "SIGNED_INT32", 4, ENCODING_SINT},
    {0x10da, "UNSIGNED_INT8", 1, ENCODING_UINT},
    {0x10db, "UNSIGNED_INT16", 2, ENCODING_UINT},
    {0x10dc, "UNSIGNED_INT32", 4, ENCODING_UINT},
    {0x10dd, "HALF_FLOAT", 2, ENCODING_FLOAT},
    {0x10de, "FLOAT", 4, ENCODING_FLOAT},
    {0},
};

const struct channel_order channel_orders[] = {
    {0x10b0, "R", 1, {0, -1, -1, -1}, false},
    {0x10b1, "A", 1, {-1, -1, -1, 0}, false},
    {0x10b2, "RG", 2, {0, 1, -1, -1}, false},
    {0x10b5, "RGBA", 4, {0, 1, 2, 3}, false},
    {0x10b6, "BGRA", 4, {2, 1, 0, 3}, false},
    {0x10b8, "INTENSITY", 1, {0, 0, 0, 0}, false},
    {0x10b9, "LUMINANCE", 1, {0, 0, 0, -1}, false},
    {0x10bd, "DEPTH", 1, {0, -1, -1, -1}, false},
    {0x10c1, "sRGBA", 4, {0, 1, 2, 3}, true},
    {0x10c2, "sBGRA", 4, {2, 1, 0, 3}, true},
    {0},
};

struct texel_format texel_format_find(uint32_t order, uint32_t type)
{
    struct texel_format format = {channel_orders, channel_types, 0};
    while (format.order->code && format.order->code != order)
        format.order++;
    while (format.type->code && format.type->code != type)
        format.type++;
    format.size = format.order->count * format.type->size;
    return format;
}

struct texel_format texel_format_named(const char *order, const char *type)
{
    struct texel_format format = {channel_orders, channel_types, 0};
    while (format.order->code && strcmp(format.order->name, order) != 0)
        format.order++;
    while (format.type->code && strcmp(format.type->name, type) != 0)
        format.type++;
    return texel_format_find(format.order->code, format.type->code);
}

/* ---- One channel ---- */

union word {
    float real;
    uint32_t bits;
    int32_t integer;
};

/* The largest integer that a channel holds. */
static int64_t largest(const struct channel_type *type)
{
    bool is_signed = type->encoding == ENCODING_SNORM || type->encoding == ENCODING_SINT;
    return (INT64_C(1) << (8 * type->size - is_signed)) - 1;
}

static float float_from_half(uint32_t half)
{
    uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    union word word = {.bits = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13};
    float magnitude = exponent ? word.real : (float)fraction * 0x1p-24F;
    return half >> 15 ? -magnitude : magnitude;
}

/* A carry out of the significand goes into the exponent, as its leading bit does. */
static uint32_t half_from_float(union word word)
{
    uint32_t sign = word.bits >> 16 & 0x8000;
    float magnitude = fabsf(word.real);
    if (!(magnitude < 65520))
        return sign | (isnan(magnitude) ? 0x7e00 : 0x7c00);
    int exponent = ilogbf(fmaxf(magnitude, 0x1p-14F));
    return sign | (uint32_t)(((exponent + 14) << 10) + lrintf(ldexpf(magnitude, 10 - exponent)));
}

static union word decode_channel(const struct channel_type *type, const uint8_t *bytes)
{
    union word word = {.bits = bytes[0]};
    if (type->size == 4) {
        memcpy(&word, bytes, sizeof word);
        return word;
    }
    word.bits |= type->size == 2 ? bytes[1] << 8 : 0;
    int32_t extended = type->size == 2 ? (int16_t)word.bits : (int8_t)word.bits;
    switch (type->encoding) {
    case ENCODING_UNORM:
        return (union word){(float)word.bits / (float)largest(type)};
    case ENCODING_SNORM:
        return (union word){fmaxf((float)extended / (float)largest(type), -1)};
    case ENCODING_FLOAT:
        return (union word){float_from_half(word.bits)};
    case ENCODING_SINT:
        return (union word){.integer = extended};
    case ENCODING_UINT:
        break;
    }
    return word;
}

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}

static uint32_t normalize(float value, float low, int64_t high)
{
    return isnan(value) ? 0 : (uint32_t)lrintf(fminf(fmaxf(value, low), 1) * (float)high);
}

static uint32_t encode_channel(const struct channel_type *type, union word word)
{
    switch (type->encoding) {
    case ENCODING_UNORM:
        return normalize(word.real, 0, largest(type));
    case ENCODING_SNORM:
        return normalize(word.real, -1, largest(type));
    case ENCODING_UINT:
        return (uint32_t)clamp(word.bits, 0, largest(type));
    case ENCODING_SINT:
        return (uint32_t)clamp(word.integer, -largest(type) - 1, largest(type));
    case ENCODING_FLOAT:
        break;
    }
    return type->size == 2 ? half_from_float(word) : word.bits;
}

/* ---- A texel ---- */

static float linear_from_srgb(double value)
{
    return (float)(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
}

static float srgb_from_linear(double value)
{
    return (float)(value < 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055);
}

union colour texel_decode(const struct texel_format *format, const uint8_t *texel)
{
    union word one = texel_format_is_integer(format) ? (union word){.bits = 1} : (union word){1};
    union colour colour = {.bits[ALPHA] = one.bits};
    for (size_t i = 0; i < 4; i++) {
        int channel = (int)format->order->channels[i];
        if (channel >= 0)
            colour.bits[i] =
                decode_channel(format->type, texel + (size_t)channel * format->type->size).bits;
        if (format->order->is_srgb && i != ALPHA)
            colour.real[i] = linear_from_srgb(colour.real[i]);
    }
    return colour;
}

/* Red comes last, since that is what a channel keeps which several components share. */
void texel_encode(const struct texel_format *format, const union colour *colour, uint8_t *texel)
{
    for (size_t i = 4; i-- > 0;) {
        int channel = (int)format->order->channels[i];
        if (channel < 0)
            continue;
        union word word = {.bits = colour->bits[i]};
        if (format->order->is_srgb && i != ALPHA)
            word.real = srgb_from_linear(word.real);
        uint32_t bits = encode_channel(format->type, word);
        memcpy(texel + (size_t)channel * format->type->size, &bits, format->type->size);
    }
}
