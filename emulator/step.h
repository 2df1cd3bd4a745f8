/* An arithmetic instruction is decoded into a few steps: fetch each source, convert it, compute,
 * convert, store. A step does one such thing for all channels, on packed arrays of one type, in
 * code that the compiler turns into vector instructions. Steps cannot fail.
 *
 * Each step ends by jumping to the one after it, so that a row of instructions runs without
 * returning to a loop. */
#ifndef EMULATOR_STEP_H
#define EMULATOR_STEP_H

#include "emulator/lanes.h"
#include "emulator/syntax.h"

struct step;
typedef void step_handler(struct registers *registers, const struct step *step);

/* An offset in struct registers, or if it is negative, from the end of the program's constants. */
typedef int16_t step_place;

struct step {
    step_handler *run;
    /* `out` is clear of each input, or is exactly the same array. */
    step_place out, in[3];
    /* For a step that needs a bit for each channel: a dword in struct registers, from this bit up.
     */
    step_place mask;
    uint8_t mask_shift;
    /* For a step that computes an array: it writes only the channels of the mask. */
    bool is_masked;
    uint8_t count;
    union {
        /* For steps that fetch and store. */
        struct isa_region region;
        /* For emu_step_enable: the steps to leave out if no channel is enabled. */
        uint8_t skip;
    };
    union {
        uint64_t constant;
        struct isa_channels channels;
    };
};

static inline const void *step_input(const struct registers *registers, step_place place)
{
    /* A branch here would crowd out the predictions of the jumps between steps. */
    uintptr_t address =
        (uintptr_t)registers + place + (registers->to_constants & (intptr_t)place >> 15);
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Bits above the last channel may be set too. */
static inline uint32_t step_mask(const struct registers *registers, const struct step *step)
{
    return *(const uint32_t *)((const uint8_t *)registers + step->mask) >> step->mask_shift;
}

/* Handlers of one operation, by the type that they work on. NULL where there is none. */
typedef step_handler *const step_table[TYPE_COUNT];

/* ---- steps-move.c. Its tables are indexed by type_bits. ---- */

/* From `constant`, from one element, from any region. */
extern step_table emu_step_fill, emu_step_broadcast, emu_step_gather;
/* To a packed array; to the channels of any region that are in the mask. */
extern step_table emu_step_copy, emu_step_scatter;
/* A strided region is a packed array of larger cells, and each element is `constant` bits up in its
 * cell. These are indexed by the cell and then by the element. The store has a mask. */
extern step_table emu_step_take[TYPE_COUNT], emu_step_put[TYPE_COUNT];
/* Shifts left by the low byte of `constant` and right by the next, so that an element fills its
 * cell. Indexed by the cell's own type. */
extern step_table emu_step_extend;
/* in[0] where the dword at in[2] has a bit, from bit `constant` up, else in[1]. */
extern step_table emu_step_select;
/* All ones where the dword at in[2] has a bit, in the same way. */
extern step_table emu_step_expand_mask;
/* From the packed immediate in `constant`. This table is indexed by the element's own type. */
extern step_table emu_step_unpack;
/* The address registers are at in[1], and `constant` is added to them. in[2] is the size of an
 * element. The store has a mask. */
step_handler emu_step_gather_indirect, emu_step_gather_rows, emu_step_scatter_indirect;
/* The same, with the size of a register in in[0]. */
step_handler emu_step_gather_indexed;
/* Writes the channels of the mask for which the predicate of `channels` holds. */
step_handler emu_step_enable;
/* Ends a list of steps. */
step_handler emu_step_end;

/* ---- steps-convert.c ---- */

/* NULL if the conversion must go through TYPE_D or TYPE_DF. Integers wrap, floats saturate to
 * integers. */
step_handler *emu_step_conversion(enum isa_type from, enum isa_type to);
/* Floats to [0, 1]; TYPE_WIDE to the range of the type in `constant`. */
extern step_table emu_step_saturate;
extern step_table emu_step_flush_denormals;

/* ---- steps-arithmetic.c ---- */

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
    step_handler *handlers[TYPE_COUNT];
};

const struct operation *emu_operation_find(const char *name);

/* Each writes a bit for each channel of its mask, from bit `constant` up. Indexed by CONDITION_EQ
 * to CONDITION_LE. */
extern step_table emu_step_compare[CONDITION_LE + 1];
extern step_table emu_step_negate, emu_step_absolute;

/* ---- For writing steps ---- */

#define UNUSED __attribute__((unused))

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Defines a handler. Its body sees the arrays `out`, `as`, `bs` and `cs`. */
#define STEP_WITH(attributes, name, out_type, in_type, ...)                                        \
    attributes static void name(struct registers *registers, const struct step *step)              \
    {                                                                                              \
        out_type *out = register_at(registers, step->out);                                         \
        UNUSED const in_type *as = step_input(registers, step->in[0]);                             \
        UNUSED const in_type *bs = step_input(registers, step->in[1]);                             \
        UNUSED const in_type *cs = step_input(registers, step->in[2]);                             \
        __VA_ARGS__;                                                                               \
        step[1].run(registers, step + 1);                                                          \
    }
#define STEP(...) STEP_WITH(VECTORISED, __VA_ARGS__)

/* Reads both sides whatever the bits, so that no branch is needed. */
#define CHOOSE(bits, if_set, if_clear) ((if_clear) ^ (((if_set) ^ (if_clear)) & (bits)))

/* Sets out[i] to an expression, in the channels that the step writes. */
#define PRODUCE_WITH(each, ...)                                                                    \
    do {                                                                                           \
        typedef __typeof__(*out) result;                                                           \
        typedef BITS_TYPE(result) bits;                                                            \
        if (!step->is_masked) {                                                                    \
            each(step->count, out[i] = (result)(__VA_ARGS__));                                     \
            break;                                                                                 \
        }                                                                                          \
        uint32_t mask = step_mask(registers, step);                                                \
        bits *old = (bits *)out;                                                                   \
        each(step->count, bits new = BITS_OF((result)(__VA_ARGS__));                               \
             old[i] = CHOOSE(LANE_MASK(bits, mask), new, old[i]));                                 \
    } while (0)
#define PRODUCE(...) PRODUCE_WITH(EACH_LANE, __VA_ARGS__)

#define BITS_TYPE(type) __typeof__(BITS_OF((type)0))
#define BITS_OF(value)                                                                             \
    _Generic(value, float : bits_of_float(value), double : bits_of_double(value), default : value)

#define MAP_STEP_WITH(attributes, each, name, out_type, in_type, ...)                              \
    LANE_INLINE out_type name##_of(UNUSED in_type a, UNUSED in_type b, UNUSED in_type c,           \
                                   UNUSED uint64_t k)                                              \
    {                                                                                              \
        return (out_type)(__VA_ARGS__);                                                            \
    }                                                                                              \
    STEP_WITH(attributes, name, out_type, in_type, uint64_t k = step->constant;                    \
              PRODUCE_WITH(each, name##_of(as[i], bs[i], cs[i], k)))
/* A handler that computes each channel from its inputs a, b and c, and the step's constant k. */
#define MAP_STEP(...) MAP_STEP_WITH(VECTORISED, EACH_LANE, __VA_ARGS__)
/* The same, for what vector instructions cannot do. */
#define SCALAR_STEP(...) MAP_STEP_WITH(, EACH_LANE_IN_TURN, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
