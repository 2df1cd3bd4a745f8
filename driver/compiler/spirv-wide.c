/* LLVM's ScalarEvolution turns a loop such as `s += j` into a binomial coefficient, which it
 * computes in a few bits more than 64, shifts and truncates. IGC 1 gets such integers wrong. So the
 * truncated value is computed again from pairs of 64-bit words, and nothing uses the wide ones. */
#include <spirv/unified1/OpenCL.std.h>

#include "driver/compiler/spirv-repair.h"

/* A sum of tenth powers has a chain of ten products. */
#define MAX_OPERATIONS 64

/* The ids of two words. Bits above the type's width are arbitrary. */
struct pair {
    uint32_t low, high;
};

static uint32_t width_of(const struct repair *repair, uint32_t value)
{
    const uint32_t *type = spirv_type_of(&repair->index, value);
    return opcode(type) == SpvOpTypeInt ? word(type, 2) : 0;
}

/* 0 unless it is a constant that moves bits between the two words. */
static uint32_t shift_count(const struct repair *repair, const uint32_t *shift)
{
    const uint32_t *count = spirv_definition(&repair->index, word(shift, OPERAND + 1));
    return opcode(count) == SpvOpConstant && word(count, OPERAND) < 64 ? word(count, OPERAND) : 0;
}

static bool can_split(const struct repair *repair, uint32_t value, int *budget)
{
    const uint32_t *at = spirv_definition(&repair->index, value);
    uint32_t first = word(at, OPERAND);
    if (--*budget < 0)
        return false;
    switch (opcode(at)) {
    case SpvOpConstant:
    case SpvOpConstantNull:
        return true;
    case SpvOpUConvert:
        return width_of(repair, first) <= 64;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
        return shift_count(repair, at) && can_split(repair, first, budget);
    case SpvOpIAdd:
    case SpvOpIMul:
    case SpvOpBitwiseAnd:
        return can_split(repair, first, budget) && can_split(repair, word(at, OPERAND + 1), budget);
    default:
        return false;
    }
}

static uint32_t constant(struct repair *repair, uint64_t value)
{
    uint32_t id = repair->next_id++;
    EMIT(&repair->new_types, SpvOpConstant, repair->long_type, id, (uint32_t)value,
         (uint32_t)(value >> 32));
    return id;
}

static uint32_t apply(struct repair *repair, SpvOp code, uint32_t a, uint32_t b)
{
    uint32_t id = repair->next_id++;
    EMIT(&repair->functions, code, repair->long_type, id, a, b);
    return id;
}

static uint32_t extend(struct repair *repair, uint32_t value)
{
    if (width_of(repair, value) == 64)
        return value;
    uint32_t id = repair->next_id++;
    EMIT(&repair->functions, SpvOpUConvert, repair->long_type, id, value);
    return id;
}

static uint32_t shift_right(struct repair *repair, uint32_t value, uint32_t count)
{
    return apply(repair, SpvOpShiftRightLogical, value, constant(repair, count));
}

static struct pair add(struct repair *repair, struct pair a, struct pair b)
{
    /* The carry is the top bit of (a + b) / 2, which is (a & b) + (a ^ b) / 2. */
    uint32_t both = apply(repair, SpvOpBitwiseAnd, a.low, b.low);
    uint32_t rest = shift_right(repair, apply(repair, SpvOpBitwiseXor, a.low, b.low), 1);
    uint32_t carry = shift_right(repair, apply(repair, SpvOpIAdd, both, rest), 63);
    uint32_t high = apply(repair, SpvOpIAdd, apply(repair, SpvOpIAdd, a.high, b.high), carry);
    return (struct pair){apply(repair, SpvOpIAdd, a.low, b.low), high};
}

static struct pair multiply(struct repair *repair, struct pair a, struct pair b)
{
    uint32_t high = repair->next_id++;
    EMIT(&repair->functions, SpvOpExtInst, repair->long_type, high, repair->opencl_set,
         OpenCLstd_UMul_hi, a.low, b.low);
    high = apply(repair, SpvOpIAdd, high, apply(repair, SpvOpIMul, a.low, b.high));
    high = apply(repair, SpvOpIAdd, high, apply(repair, SpvOpIMul, a.high, b.low));
    return (struct pair){apply(repair, SpvOpIMul, a.low, b.low), high};
}

static struct pair pair_of(struct repair *repair, uint64_t low, uint64_t high)
{
    uint32_t first = constant(repair, low);
    return (struct pair){first, constant(repair, high)};
}

static struct pair mask(struct repair *repair, struct pair a, struct pair b)
{
    uint32_t low = apply(repair, SpvOpBitwiseAnd, a.low, b.low);
    return (struct pair){low, apply(repair, SpvOpBitwiseAnd, a.high, b.high)};
}

static struct pair shift_pair_right(struct repair *repair, struct pair a, uint32_t count,
                                    uint32_t width)
{
    uint32_t high =
        apply(repair, SpvOpBitwiseAnd, a.high, constant(repair, UINT64_MAX >> (128 - width)));
    uint32_t moved = apply(repair, SpvOpShiftLeftLogical, high, constant(repair, 64 - count));
    uint32_t low = apply(repair, SpvOpBitwiseOr, shift_right(repair, a.low, count), moved);
    return (struct pair){low, shift_right(repair, high, count)};
}

static uint64_t literal(const uint32_t *instruction, uint32_t first)
{
    return word(instruction, first) | (uint64_t)word(instruction, first + 1) << 32;
}

static struct pair split(struct repair *repair, uint32_t value, uint32_t width)
{
    const uint32_t *at = spirv_definition(&repair->index, value);
    uint32_t code = opcode(at);
    if (code == SpvOpConstant || code == SpvOpConstantNull)
        return pair_of(repair, literal(at, OPERAND), literal(at, OPERAND + 2));
    if (code == SpvOpUConvert) {
        uint32_t low = extend(repair, word(at, OPERAND));
        return (struct pair){low, constant(repair, 0)};
    }
    struct pair a = split(repair, word(at, OPERAND), width);
    if (code == SpvOpShiftRightLogical)
        return shift_pair_right(repair, a, shift_count(repair, at), width);
    if (code == SpvOpShiftLeftLogical)
        return multiply(repair, a, pair_of(repair, UINT64_C(1) << shift_count(repair, at), 0));
    struct pair b = split(repair, word(at, OPERAND + 1), width);
    return (code == SpvOpIAdd ? add : code == SpvOpIMul ? multiply : mask)(repair, a, b);
}

bool repair_wide_integer(struct repair *repair, const uint32_t *instruction)
{
    if (opcode(instruction) != SpvOpUConvert || !repair->long_type || !repair->opencl_set)
        return false;
    uint32_t wide = word(instruction, OPERAND), result = word(instruction, RESULT);
    uint32_t from = width_of(repair, wide), to = width_of(repair, result);
    int budget = MAX_OPERATIONS;
    if (from <= 64 || from >= 128 || to > 64 || !can_split(repair, wide, &budget))
        return false;
    uint32_t low = split(repair, wide, from).low;
    EMIT(&repair->functions, to == 64 ? SpvOpCopyObject : SpvOpUConvert, instruction[TYPE], result,
         low);
    return true;
}
