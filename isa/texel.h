/* The formats of an image's texels, and their conversion to and from a colour in registers. The
 * codes are OpenCL's, since a kernel can ask for them, and so are the rules of conversion. */
#ifndef ISA_TEXEL_H
#define ISA_TEXEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEXEL_MAX_SIZE 16

enum channel_encoding {
    ENCODING_UNORM,
    ENCODING_SNORM,
    ENCODING_FLOAT,
    /* A colour has integers for these two, and floats for the others. */
    ENCODING_UINT,
    ENCODING_SINT,
};

struct channel_type {
    uint32_t code;
    /* OpenCL's, without "CL_". */
    const char *name;
    unsigned size;
    enum channel_encoding encoding;
};

struct channel_order {
    uint32_t code;
    const char *name;
    unsigned count;
    /* For red, green, blue and alpha: which channel in memory has it, or -1. */
    int8_t channels[4];
    bool is_srgb;
};

/* Each list ends with a code of 0. */
extern const struct channel_type channel_types[];
extern const struct channel_order channel_orders[];

struct texel_format {
    const struct channel_order *order;
    const struct channel_type *type;
    /* In bytes; 0 if either code is not known. */
    unsigned size;
};

struct texel_format texel_format_find(uint32_t order, uint32_t type);
struct texel_format texel_format_named(const char *order, const char *type);

static inline bool texel_format_is_integer(const struct texel_format *format)
{
    return format->type->encoding >= ENCODING_UINT;
}

union colour {
    float real[4];
    uint32_t bits[4];
};

/* A component that the format lacks reads as 0, but alpha as 1. */
union colour texel_decode(const struct texel_format *format, const uint8_t *texel);
/* Saturates, and rounds to nearest even. */
void texel_encode(const struct texel_format *format, const union colour *colour, uint8_t *texel);

#endif
