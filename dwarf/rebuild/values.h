/* IR values as the rebuild sees them: what the stages have learnt of each, and the slices by which
 * a value is identified. A position is an index into a function's `values`. */
#ifndef DWARF_REBUILD_VALUES_H
#define DWARF_REBUILD_VALUES_H

#include "base/text.h"
#include "igc-dump/llvm-text.h"

enum {
    WORD_SIZE = 4,
    PART_LIMIT = 64, /* words of one variable */
};

enum slice_kind {
    SLICE_NONE,
    SLICE_WORD,     /* word `number` of `value` */
    SLICE_SIGN,     /* the sign of that word, in every bit */
    SLICE_CONSTANT, /* the bits are in `number` */
};

/* At most four bytes of an IR value, traced back through casts, extracts and inserts to the
 * instruction that computes them. Equal slices have equal bits. IGC splits and joins 64-bit values
 * freely, so only words keep their identity. */
struct slice {
    enum slice_kind kind;
    uint32_t number;
    struct llvm_value *value;
};

/* The slice that some bytes of a variable have. */
struct part {
    uint32_t offset, size;
    struct slice slice;
};

/* Which bits of an integer the optimisers have left true. */
enum validity {
    VALID_WHOLE,
    VALID_AS_INT32,     /* the low word, which is most likely all that it needs */
    VALID_IF_UNCHANGED, /* the same, if it is still computed as the source says */
    VALID_NOT,
};

/* Each group of fields is written by the stage that is named above it. */
struct value_info {
    /* code.h */
    struct machine_function *function;
    /* addresses.h */
    const struct affine_address *affine; /* null until it is found to be one */
    /* arguments.h */
    uint32_t input;   /* a kernel argument's address in the registers at launch, or 0 */
    bool is_per_lane; /* that input has a value for each lane */
    /* scopes.h */
    struct instance *instance; /* null without a DILocation */
    uint32_t line;
    bool is_guessed; /* which call of its closure it belongs to */
    /* variables.h */
    struct version *version;           /* that this dbg.value or dbg.declare describes */
    const struct version *assigned_to; /* the first whose dbg.value names this value */
    /* slots.h */
    struct version *slot; /* of which this value is the address */
    /* records.h */
    struct record *record;  /* for a dbg.value of one of the source's variables */
    struct holder *holders; /* the variables that records give this value to */
    /* recovery.h */
    const struct part *halves; /* for a dbg.value that IGC made undef: the two that it lost */
    enum validity validity;    /* of a dbg.value's operand */
    /* points.h */
    uint32_t point; /* may be NO_POINT */
    bool is_anchor;
    bool is_moved; /* lanes may execute it without reaching its line */
    /* lines.h */
    bool is_artificial; /* it only zeroes or copies for Numba's own bookkeeping */
    /* registers.h */
    bool is_tracked;
    ARRAY(struct interval) intervals; /* ascending by `begin` */
};

static inline struct value_info *info_of(const struct llvm_value *value)
{
    return value->data;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_VALUE(value, ir)                                                                  \
    for (struct llvm_value *value = (ir)->values; value < (ir)->values + (ir)->value_count; value++)
#define FOR_EACH_IN_BLOCK(value, ir, block)                                                        \
    for (struct llvm_value *value = (ir)->values + (block)->begin;                                 \
         value < (ir)->values + (block)->end; value++)
#define FOR_EACH_PHI(phi, ir, block)                                                               \
    for (struct llvm_value *phi = (ir)->values + (block)->begin;                                   \
         phi->opcode == LLVM_PHI && phi->position + 1 < (block)->end; phi++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A word is four bytes, or a smaller element whole. All give 0 for a type that is not handled. */
uint32_t word_size(struct llvm_type type);
uint32_t word_count(struct llvm_type type);
uint32_t byte_count(struct llvm_type type);

/* These accept null. `word` is an opcode, and `name` the start of what follows `GenISA.`. They are
 * inline so that a literal needs no call into libc. */
__attribute__((always_inline)) static inline bool value_is(const struct llvm_value *value,
                                                           const char *word)
{
    return value && text_is(value->word, word);
}

__attribute__((always_inline)) static inline bool is_intrinsic(const struct llvm_value *value,
                                                               const char *name)
{
    return value && value->intrinsic && text_starts_with(value->intrinsic, name);
}

/* This accepts null too. */
bool is_zero(const struct llvm_operand *operand);
/* Null unless that operand exists and is a value. */
struct llvm_value *operand_value(const struct llvm_value *value, uint32_t operand);
/* The byte or the short that a `sext` or `zext` extends; null for any other value. */
const struct llvm_operand *narrow_operand(const struct llvm_value *value);

/* Whether it is an unconditional branch. */
bool is_jump(const struct llvm_value *value);
/* The IR instruction that executes next; null unless only one can. */
const struct llvm_value *next_value(const struct llvm_value *value);

struct slice slice_of(const struct llvm_operand *operand, uint32_t word);
struct slice slice_of_value(struct llvm_value *value, uint32_t word);
bool slices_equal(struct slice left, struct slice right);
/* Appends the words of a value that starts at `offset` in a variable; returns the new count. */
uint32_t add_parts(struct part parts[PART_LIMIT], uint32_t count, uint32_t offset,
                   const struct llvm_operand *operand);

#endif
