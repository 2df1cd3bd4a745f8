/* An arithmetic instruction is lowered to a few micro-operations (uops): fetch each source, convert
 * it, compute, convert, store. A uop does one such thing for all channels, on packed arrays of one
 * type, in code that the compiler vectorises. Uops cannot fail.
 *
 * This is threaded code: each uop ends with a tail call to the next, so a basic block runs without
 * returning to a dispatch loop. */
#ifndef EMULATOR_UOP_H
#define EMULATOR_UOP_H

#include "emulator/decoded.h"
#include "emulator/lanes.h"

struct uop;
typedef void uop_handler(struct registers *registers, const struct uop *uop);

/* An offset in struct registers, or if it is negative, from the end of the program's constants. */
typedef int16_t uop_offset;

struct uop {
    uop_handler *run;
    /* `out` is clear of each input, or is exactly the same array. */
    uop_offset out, in[3];
    /* For a uop that needs a bit for each channel: a dword in struct registers, from this bit up.
     */
    uop_offset mask;
    uint8_t mask_shift;
    /* For a uop that computes an array: it writes only the channels of the mask. */
    bool is_masked;
    uint8_t count;
    union {
        /* For uops that fetch and store. */
        struct isa_region region;
        /* For emu_uop_enable: the uops to leave out if no channel is enabled. */
        uint8_t skip;
    };
    union {
        uint64_t constant;
        struct isa_channels channels;
    };
};

static inline const void *uop_input(const struct registers *registers, uop_offset place)
{
    /* A branch here would crowd out the predictions of the jumps between uops. */
    uintptr_t address =
        (uintptr_t)registers + place + (registers->to_constants & (intptr_t)place >> 15);
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Bits above the last channel may be set too. */
static inline uint32_t uop_mask(const struct registers *registers, const struct uop *uop)
{
    return *(const uint32_t *)((const uint8_t *)registers + uop->mask) >> uop->mask_shift;
}

/* Handlers of one operation, by the type that they work on. NULL where there is none. */
typedef uop_handler *const uop_table[TYPE_COUNT];

/* ---- uops-move.c. Its tables are indexed by type_bits. ---- */

/* From `constant`, from one element, from any region. */
extern uop_table emu_uop_fill, emu_uop_broadcast, emu_uop_gather;
/* To a packed array; to the channels of any region that are in the mask. */
extern uop_table emu_uop_copy, emu_uop_scatter;
/* A strided region is a packed array of larger cells, and each element is `constant` bits up in its
 * cell. These are indexed by the cell and then by the element. The store has a mask. */
extern uop_table emu_uop_take[TYPE_COUNT], emu_uop_put[TYPE_COUNT];
/* A take and a put in one, with the bits of the take in the second byte of `constant`. */
extern uop_table emu_uop_move[TYPE_COUNT];
/* Shifts left by the low byte of `constant` and right by the next, so that an element fills its
 * cell. Indexed by the cell's own type. */
extern uop_table emu_uop_extend;
/* in[0] where the dword at in[2] has a bit, from bit `constant` up, else in[1]. */
extern uop_table emu_uop_select;
/* All ones where the dword at in[2] has a bit, in the same way. */
extern uop_table emu_uop_expand_mask;
/* From the packed immediate in `constant`. This table is indexed by the element's own type. */
extern uop_table emu_uop_unpack;
/* The address registers are at in[1], and `constant` is added to them. in[2] is the size of an
 * element. The store has a mask. */
uop_handler emu_uop_gather_indirect, emu_uop_gather_rows, emu_uop_scatter_indirect;
/* The same, with the size of a register in in[0]. */
uop_handler emu_uop_gather_indexed;
/* Writes the channels of the mask for which the predicate of `channels` holds. */
uop_handler emu_uop_enable;
/* Ends a list of uops. */
uop_handler emu_uop_end;

/* ---- uops-convert.c ---- */

/* NULL if the conversion must go through another type. Integers wrap, floats saturate to
 * integers. */
uop_handler *emu_uop_conversion(enum isa_type from, enum isa_type to);
/* Floats to [0, 1]; TYPE_WIDE to the range of the type in `constant`. */
extern uop_table emu_uop_saturate;
extern uop_table emu_uop_flush_denormals;

/* ---- uops-arithmetic.c ---- */

enum arithmetic {
    /* The low bits of the result depend only on the low bits of the sources. */
    ARITHMETIC_WRAPPING,
    /* The same, and a negated source is a complemented one. */
    ARITHMETIC_BITWISE,
    /* The sources' whole values matter. */
    ARITHMETIC_EXACT,
};

struct operation {
    /* With its function, if it has one. */
    const char *name;
    unsigned source_count;
    enum arithmetic arithmetic;
    uop_handler *handlers[TYPE_COUNT];
};

const struct operation *emu_operation_find(const char *name);

/* Each writes a bit for each channel of its mask, from bit `constant` up. Indexed by CONDITION_EQ
 * to CONDITION_LE. */
extern uop_table emu_uop_compare[CONDITION_LE + 1];
extern uop_table emu_uop_negate, emu_uop_absolute;

/* ---- For writing uops ---- */

#define UNUSED __attribute__((unused))

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Defines a handler. Its body sees the arrays `out`, `as`, `bs` and `cs`. */
#define UOP_WITH(attributes, name, out_type, in_type, ...)                                         \
    attributes static void name(struct registers *registers, const struct uop *uop)                \
    {                                                                                              \
        out_type *out = register_at(registers, uop->out);                                          \
        UNUSED const in_type *as = uop_input(registers, uop->in[0]);                               \
        UNUSED const in_type *bs = uop_input(registers, uop->in[1]);                               \
        UNUSED const in_type *cs = uop_input(registers, uop->in[2]);                               \
        __VA_ARGS__;                                                                               \
        uop[1].run(registers, uop + 1);                                                            \
    }
#define UOP(...) UOP_WITH(VECTORISED_TO_AVX2, __VA_ARGS__)

/* Reads both sides whatever the bits, so that no branch is needed. */
#define CHOOSE(bits, if_set, if_clear) ((if_clear) ^ (((if_set) ^ (if_clear)) & (bits)))

/* Sets out[i] to an expression, in the channels that the uop writes. */
#define PRODUCE_WITH(each, ...)                                                                    \
    do {                                                                                           \
        typedef __typeof__(*out) result;                                                           \
        typedef BITS_TYPE(result) bits;                                                            \
        if (!uop->is_masked) {                                                                     \
            each(uop->count, out[i] = (result)(__VA_ARGS__));                                      \
            break;                                                                                 \
        }                                                                                          \
        uint32_t mask = uop_mask(registers, uop);                                                  \
        bits *old = (bits *)out;                                                                   \
        each(uop->count, bits new = BITS_OF((result)(__VA_ARGS__));                                \
             old[i] = CHOOSE(LANE_MASK(bits, mask), new, old[i]));                                 \
    } while (0)
#define PRODUCE(...) PRODUCE_WITH(EACH_LANE, __VA_ARGS__)

#define BITS_TYPE(type) __typeof__(BITS_OF((type)0))
#define BITS_OF(value)                                                                             \
    _Generic(value, float : bits_of_float(value), double : bits_of_double(value), default : value)

#define MAP_UOP_WITH(attributes, each, name, out_type, in_type, ...)                               \
    LANE_INLINE out_type name##_of(UNUSED in_type a, UNUSED in_type b, UNUSED in_type c,           \
                                   UNUSED uint64_t k)                                              \
    {                                                                                              \
        return (out_type)(__VA_ARGS__);                                                            \
    }                                                                                              \
    UOP_WITH(attributes, name, out_type, in_type, uint64_t k = uop->constant;                      \
             PRODUCE_WITH(each, name##_of(as[i], bs[i], cs[i], k)))
/* A handler that computes each channel from its inputs a, b and c, and the uop's constant k. */
#define MAP_UOP(...) MAP_UOP_WITH(VECTORISED_TO_AVX2, EACH_LANE, __VA_ARGS__)
/* The same, for what vector instructions cannot do. */
#define SCALAR_UOP(...) MAP_UOP_WITH(, EACH_LANE_SERIALLY, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
