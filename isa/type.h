/* The one table of the data types that instructions name. */
#ifndef ISA_TYPE_H
#define ISA_TYPE_H

#include <stdbool.h>
#include <stdint.h>

/* Apart from the first and the last, their order means nothing: ask for a property. */
enum __attribute__((packed)) isa_type {
    TYPE_NONE,
    TYPE_D,
    TYPE_UD,
    TYPE_F,
    TYPE_Q,
    TYPE_UQ,
    TYPE_W,
    TYPE_UW,
    TYPE_DF,
    TYPE_B,
    TYPE_UB,
    /* A 128-bit integer, which no register holds. It has room for any exact result. */
    TYPE_WIDE,
    TYPE_HF,
    TYPE_BF,
    TYPE_TF32,
    TYPE_BF8,
    TYPE_HF8,
    /* Vector immediates: eight 4-bit integers, or four 8-bit floats. */
    TYPE_UV,
    TYPE_V,
    TYPE_VF,
    /* Sources of dpas, several to a byte. */
    TYPE_U4,
    TYPE_S4,
    TYPE_U2,
    TYPE_S2,
    TYPE_COUNT,
};

struct isa_type_info {
    char name[5];
    /* In bytes; 0 if its elements are narrower than one. */
    uint8_t size;
    enum __attribute__((packed)) {
        CLASS_PACKED,
        CLASS_UNSIGNED,
        CLASS_SIGNED,
        CLASS_FLOAT
    } class;
    /* What each field of a vector immediate is expanded to. */
    enum isa_type element;
};

extern const struct isa_type_info isa_types[TYPE_COUNT];

/* Reads a name such as "ud" or "tf32". If it is none, gives TYPE_NONE and stays where it was. */
enum isa_type type_take(const char **text);
/* The integer type of 1, 2, 4 or 8 bytes; TYPE_NONE for another size. */
enum isa_type type_integer(unsigned size, bool is_signed);

static inline unsigned type_size(enum isa_type type)
{
    return isa_types[type].size;
}

/* Also for the sources of dpas that are narrower than a byte. */
static inline unsigned type_bit_size(enum isa_type type)
{
    return type == TYPE_U4 || type == TYPE_S4   ? 4
           : type == TYPE_U2 || type == TYPE_S2 ? 2
                                                : 8 * type_size(type);
}

static inline bool type_is_float(enum isa_type type)
{
    return isa_types[type].class == CLASS_FLOAT;
}

static inline bool type_is_signed(enum isa_type type)
{
    return isa_types[type].class == CLASS_SIGNED;
}

static inline bool type_is_unsigned(enum isa_type type)
{
    return isa_types[type].class == CLASS_UNSIGNED;
}

#endif
