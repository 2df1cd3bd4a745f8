/* An arithmetic instruction is decoded into a few steps: fetch each source, convert it, compute,
 * convert, store. A step does one such thing for all channels, on packed arrays of one type, in a
 * loop that the compiler turns into vector instructions. Steps cannot fail. */
#ifndef EMULATOR_STEP_H
#define EMULATOR_STEP_H

#include "emulator/syntax.h"

struct step;
typedef void step_handler(struct registers *registers, const struct step *step);

struct step {
    /* NULL ends a list of steps. */
    step_handler *run;
    /* Offsets in struct registers. `out` is clear of each input, or is exactly the same array. */
    uint16_t out, in[3];
    uint8_t count;
    /* For steps that fetch and store. */
    struct region region;
    uint8_t element_size;
    uint64_t constant;
};

/* Handlers of one operation, by the type that they work on. NULL where there is none. */
typedef step_handler *const step_table[TYPE_COUNT];

/* ---- steps-move.c. Its tables are indexed by type_bits. ---- */

/* From `constant`, from one element, from any region. */
extern step_table emu_step_fill, emu_step_broadcast, emu_step_gather;
/* From and to every second element. The store is to enabled channels only. */
extern step_table emu_step_gather_alternate, emu_step_scatter_alternate;
/* To a packed array, to its enabled channels, to the enabled channels of any region. */
extern step_table emu_step_copy, emu_step_blend, emu_step_scatter;
/* in[0] where the mask at in[2] has a bit, else in[1]. */
extern step_table emu_step_select;
/* All ones where the mask at in[0] has a bit. */
extern step_table emu_step_expand_mask;
/* From the packed immediate in `constant`. This table is indexed by the element's own type. */
extern step_table emu_step_unpack;
/* The address registers are at in[1], and `constant` is added to them. */
step_handler emu_step_gather_indirect, emu_step_gather_rows, emu_step_scatter_indirect;
/* The enabled bits of the mask at in[0] go to the flag register, shifted left by `constant`. */
step_handler emu_step_write_flag;

/* ---- steps-convert.c ---- */

/* NULL if the conversion must go through TYPE_DF. Integers wrap, floats saturate to integers. */
step_handler *emu_step_conversion(enum type from, enum type to);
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

/* Each writes a mask. Indexed by CONDITION_EQ to CONDITION_LE. */
extern step_table emu_step_compare[CONDITION_LE + 1];
extern step_table emu_step_negate, emu_step_absolute;

/* ---- For writing steps ---- */

/* One copy of the function for each level of x86 vector instructions, chosen when the program
 * starts. Sanitizer builds do without, as they would take minutes to compile. */
#if defined __x86_64__ && __GNUC__ >= 12 && !defined __SANITIZE_ADDRESS__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

#define PRAGMA(text) _Pragma(#text)
#define LANE_BLOCK 16

/* Runs a statement for each channel i. A fixed block compiles to straight vector code. */
#define EACH_LANE_WITH(clauses, count, ...)                                                        \
    do {                                                                                           \
        size_t end = (count);                                                                      \
        if (end % LANE_BLOCK != 0) {                                                               \
            for (size_t i = 0; i < end; i++) {                                                     \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
            break;                                                                                 \
        }                                                                                          \
        for (size_t block = 0; block < end; block += LANE_BLOCK) {                                 \
            PRAGMA(omp clauses)                                                                    \
            for (size_t in_block = 0; in_block < LANE_BLOCK; in_block++) {                         \
                size_t i = block + in_block;                                                       \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        }                                                                                          \
    } while (0)
#define EACH_LANE(count, ...) EACH_LANE_WITH(simd, count, __VA_ARGS__)

/* Bit i, from a table, because not every vector unit can shift each element differently. */
extern const uint32_t emu_lane_bits[EMU_MAX_LANES];

#define UNUSED __attribute__((unused))

/* Opens a handler. Its body sees the arrays `out`, `as`, `bs` and `cs`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define STEP(name, out_type, in_type, ...)                                                         \
    VECTORISED static void name(struct registers *registers, const struct step *step)              \
    {                                                                                              \
        out_type *out = register_at(registers, step->out);                                         \
        UNUSED const in_type *as = register_at(registers, step->in[0]);                            \
        UNUSED const in_type *bs = register_at(registers, step->in[1]);                            \
        UNUSED const in_type *cs = register_at(registers, step->in[2]);                            \
        __VA_ARGS__;                                                                               \
    }

/* A handler that computes each channel from its inputs a, b and c, and the step's constant k. */
#define MAP_STEP(name, out_type, in_type, ...)                                                     \
    STEP(name, out_type, in_type, UNUSED uint64_t k = step->constant;                              \
         EACH_LANE(step->count, UNUSED in_type a = as[i], b = bs[i], c = cs[i];                    \
                   out[i] = (out_type)(__VA_ARGS__)))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
