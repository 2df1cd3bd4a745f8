/* Addresses in private memory, evaluated from the IR that computes them. */
#ifndef DWARF_REBUILD_ADDRESSES_H
#define DWARF_REBUILD_ADDRESSES_H

#include "dwarf/rebuild/context.h"

/* base + thread + offset + stride * lane. In a stack frame, both values are null. */
struct affine_address {
    bool is_known;
    int64_t offset, stride;
    struct llvm_value *base;   /* the private buffer */
    struct llvm_value *thread; /* where the hardware thread's part of it starts */
};

struct affine_address evaluate_address(const struct rebuild *rebuild,
                                       const struct llvm_operand *address);
/* Whether IGC has transposed an array of that type, which may be null, to structure-of-arrays form:
 * the first element of all lanes, then the second, and so on. */
bool is_interleaved(const struct model_type *type, struct affine_address affine);
/* A copy of IGC's claim of a place in a stack frame, moved to another address in that frame. Null
 * if the claim is of another kind. */
const struct model_variable *move_claim(struct rebuild *rebuild,
                                        const struct model_variable *claimed,
                                        struct affine_address affine);

#endif
