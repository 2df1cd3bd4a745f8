/* What each uop is in x86 instructions, for as many channels as fill one of the host's vectors.
 * A recipe must give the bits that the uop's handler gives. */
#ifndef EMULATOR_X86_OPERATIONS_H
#define EMULATOR_X86_OPERATIONS_H

#include "emulator/lower.h"
#include "emulator/x86-allocator.h"

/* Some neighbouring channels of a uop. */
struct x86_slice {
    struct x86_allocator *allocator;
    const struct constants *constants;
    const struct uop *uop;
    const struct x86_recipe *recipe;
    unsigned first, count;
};

struct x86_recipe {
    uop_handler *handler;
    enum {
        /* `compute` gives what the enabled channels are to hold. */
        X86_COMPUTES,
        /* The same, and it is the same for every slice. */
        X86_REPEATS,
        /* It gives the whole of the cells, and has seen to the mask itself. */
        X86_MERGES,
        /* It gives a new register with all ones in each channel where the comparison holds, or
         * fails. */
        X86_TESTS,
        X86_TESTS_OPPOSITE,
    } kind;
    /* Returns a register. */
    unsigned (*compute)(const struct x86_slice *slice);
    /* Each function says what these mean to it. */
    unsigned opcode, option;
    /* Of an element. */
    uint8_t in_size, out_size;
};

/* NULL for a uop that has none. */
const struct x86_recipe *x86_recipe_of(uop_handler *handler);

/* The value in the channels of the uop's mask, and in the others what its output holds now. */
unsigned x86_keep_disabled(const struct x86_slice *slice, unsigned value);

#endif
