/* Evaluates the IR that computes a private address, as an affine function of the lane. IGC's
 * PrivateMemoryResolution replaces each alloca by such arithmetic: the lanes' copies of a variable
 * lie side by side, in the function's stack frame or in the hardware thread's part of the private
 * buffer. */
#include "dwarf/rebuild/addresses.h"

#include <string.h>

#include "dwarf/rebuild/values.h"

enum {
    DEPTH_LIMIT = 24,
    FRAME_HEADER_SIZE = 16, /* the variables start one oword past the frame pointer */
};

static struct affine_address evaluate(const struct rebuild *rebuild, struct slice slice, int depth);

static struct affine_address evaluate_operand(const struct rebuild *rebuild,
                                              const struct llvm_value *value, uint32_t operand,
                                              int depth)
{
    return operand < value->operand_count
               ? evaluate(rebuild, slice_of(&value->operands[operand], 0), depth + 1)
               : (struct affine_address){0};
}

static struct affine_address number(int64_t offset, int64_t stride)
{
    return (struct affine_address){
        .is_known = true, .offset = (int32_t)offset, .stride = (int32_t)stride};
}

/* Applies an add, a mul or a shl. The hardware thread's number is not a constant, so a product with
 * it is kept as the IR value that computes it. */
static struct affine_address combine(struct llvm_value *value, struct affine_address left,
                                     struct affine_address right)
{
    if (!value_is(value, "mul") && !value_is(value, "shl")) {
        struct affine_address sum = number(left.offset + right.offset, left.stride + right.stride);
        sum.base = left.base ? left.base : right.base;
        sum.thread = left.thread ? left.thread : right.thread;
        return sum;
    }
    if (value_is(value, "shl") && (right.stride || (uint64_t)right.offset > 30))
        return (struct affine_address){0};
    int64_t factor = value_is(value, "shl") ? INT64_C(1) << right.offset : right.offset;
    struct affine_address product =
        number(left.offset * factor, left.stride * factor + left.offset * right.stride);
    product.is_known = !(left.stride && right.stride);
    product.thread = left.thread || right.thread ? value : NULL;
    return product;
}

static struct affine_address evaluate_value(const struct rebuild *rebuild, struct llvm_value *value,
                                            int depth)
{
    if (value_is(value, "extractvalue") && is_intrinsic(operand_value(value, 0), ""))
        value = operand_value(value, 0);
    if (is_intrinsic(value, "simdLaneId") || is_intrinsic(value, "simdSize"))
        return is_intrinsic(value, "simdSize") ? number(rebuild->simd_width, 0) : number(0, 1);
    if (is_intrinsic(value, "hw.thread.id"))
        return (struct affine_address){.is_known = true, .thread = value};
    if (value->opcode == LLVM_ARGUMENT && strcmp(value->name, "privateBase") == 0)
        return (struct affine_address){.is_known = true, .base = value};
    bool is_binary = value_is(value, "add") || is_intrinsic(value, "add.pair") ||
                     value_is(value, "mul") || value_is(value, "shl");
    bool is_cast = value_is(value, "zext") || value_is(value, "sext") ||
                   value_is(value, "inttoptr") || value_is(value, "bitcast") ||
                   is_intrinsic(value, "StackAlloca");
    struct affine_address left = is_binary || is_cast ? evaluate_operand(rebuild, value, 0, depth)
                                                      : (struct affine_address){0};
    if (is_cast || !left.is_known)
        return left;
    struct affine_address right =
        evaluate_operand(rebuild, value, value->opcode == LLVM_CALL ? 2 : 1, depth);
    return right.is_known ? combine(value, left, right) : right;
}

/* A function's addresses share most of their arithmetic, so each answer is kept. */
static struct affine_address evaluate(const struct rebuild *rebuild, struct slice slice, int depth)
{
    if (slice.kind == SLICE_CONSTANT)
        return number(slice.number, 0);
    if (slice.kind != SLICE_WORD || depth > DEPTH_LIMIT)
        return (struct affine_address){0};
    struct value_info *info = info_of(slice.value);
    if (info->affine)
        return *info->affine;
    struct affine_address affine = evaluate_value(rebuild, slice.value, depth);
    if (affine.is_known)
        info->affine = arena_copy(rebuild->scratch, &affine, sizeof affine);
    return affine;
}

struct affine_address evaluate_address(const struct rebuild *rebuild,
                                       const struct llvm_operand *address)
{
    return evaluate(rebuild, slice_of(address, 0), 0);
}

bool is_interleaved(const struct model_type *type, struct affine_address affine)
{
    return type && affine.stride > 0 && (uint64_t)affine.stride < type->size;
}

const struct model_variable *move_claim(struct rebuild *rebuild,
                                        const struct model_variable *claimed,
                                        struct affine_address affine)
{
    struct arena *arena = &rebuild->model->arena;
    struct model_variable *shifted = arena_copy(rebuild->scratch, claimed, sizeof *claimed);
    if (!shifted ||
        !(shifted->locations = arena_copy(rebuild->scratch, claimed->locations,
                                          claimed->location_count * sizeof *claimed->locations)))
        return NULL;
    for (size_t i = 0; i < claimed->location_count; i++) {
        struct model_location *location = &shifted->locations[i];
        const struct piece *piece = location->pieces;
        if (location->piece_count != 1 || piece->upper || !affine.is_known ||
            !place_is_in_frame(piece->lower))
            return NULL;
        struct place place = *piece->lower;
        if (place.offset == FRAME_HEADER_SIZE + affine.offset && place.stride == affine.stride)
            continue;
        place.offset = FRAME_HEADER_SIZE + affine.offset;
        place.stride = affine.stride;
        location->pieces =
            COPY(arena, struct piece, .lower = arena_copy(arena, &place, sizeof place));
        location->evidence = EVIDENCE_IR;
    }
    return has_failed(rebuild) ? NULL : shifted;
}
