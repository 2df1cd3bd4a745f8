#include "dwarf/rebuild/values.h"

#include <string.h>

#include "base/text.h"

enum {
    TRACE_LIMIT = 64
};

static uint32_t words_per_element(struct llvm_type type)
{
    return type.bits == 64 ? 2 : 1;
}

uint32_t word_size(struct llvm_type type)
{
    return type.bits == 64 || type.bits == 32  ? WORD_SIZE
           : type.bits == 16 || type.bits == 8 ? type.bits / 8
                                               : 0;
}

uint32_t word_count(struct llvm_type type)
{
    return word_size(type) ? type.count * words_per_element(type) : 0;
}

uint32_t byte_count(struct llvm_type type)
{
    return word_count(type) * word_size(type);
}

bool slices_equal(struct slice left, struct slice right)
{
    return left.value == right.value && left.number == right.number && left.kind == right.kind;
}

struct llvm_value *operand_value(const struct llvm_value *value, uint32_t operand)
{
    return value && operand < value->operand_count && value->operands[operand].kind == LLVM_VALUE
               ? value->operands[operand].value
               : NULL;
}

const struct llvm_operand *narrow_operand(const struct llvm_value *value)
{
    bool is_extension =
        (value_is(value, "zext") || value_is(value, "sext")) && value->operand_count;
    return is_extension && word_count(value->operands->type) == 1 &&
                   word_size(value->operands->type) < word_size(value->type)
               ? value->operands
               : NULL;
}

bool is_jump(const struct llvm_value *value)
{
    return value->position + 1 == value->block->end && value->block->successors.count == 1;
}

const struct llvm_value *next_value(const struct llvm_value *value)
{
    if (is_jump(value))
        return value - value->position + value->block->successors.items[0]->begin;
    return value->position + 1 < value->block->end ? value + 1 : NULL;
}

static struct slice constant(uint64_t bits, uint32_t size)
{
    return (struct slice){SLICE_CONSTANT, bits & (UINT32_MAX >> (32 - 8 * size)), NULL};
}

static struct slice trace(struct llvm_value *value, uint32_t word, int depth);

static struct slice trace_operand(const struct llvm_operand *operand, uint32_t word, int depth)
{
    if (word >= word_count(operand->type))
        return (struct slice){0};
    if (operand->kind == LLVM_NUMBER)
        return constant(operand->bits >> (word % words_per_element(operand->type) * 32),
                        word_size(operand->type));
    return operand->kind == LLVM_VALUE ? trace(operand->value, word, depth + 1) : (struct slice){0};
}

static struct slice sign_of(struct slice slice)
{
    if (slice.kind == SLICE_CONSTANT)
        return constant(slice.number >> 31 ? UINT32_MAX : 0, WORD_SIZE);
    slice.kind = slice.kind == SLICE_NONE ? SLICE_NONE : SLICE_SIGN;
    return slice;
}

/* Whether the words of the first operand pass unchanged into the result. A phi with one
 * predecessor, as LCSSA makes, is a plain copy. */
static bool keeps_bits(const struct llvm_value *value)
{
    return value_is(value, "bitcast") || value_is(value, "inttoptr") ||
           value_is(value, "ptrtoint") || value_is(value, "trunc") || value_is(value, "freeze") ||
           value_is(value, "zext") || value_is(value, "sext") ||
           is_intrinsic(value, "ptr.to.pair") ||
           (value->opcode == LLVM_PHI && value->operand_count == 2);
}

/* The index of an extract or an insert, if it is a constant. */
static bool read_index(const struct llvm_value *value, uint32_t operand, uint32_t *index)
{
    if (operand + 1 != value->operand_count || value->operands[operand].kind != LLVM_NUMBER)
        return false;
    *index = value->operands[operand].bits;
    return word_count(value->operands[0].type) != 0;
}

/* The slice that a word of the value merely passes on; SLICE_NONE if the value computes it. */
static struct slice look_through(struct llvm_value *value, uint32_t word, int depth)
{
    const struct llvm_operand *first = value->operands;
    uint32_t index, per_element = words_per_element(value->type);
    if (text_starts_with(value->word, "extract") && read_index(value, 1, &index))
        return trace_operand(first, index * per_element + word, depth);
    if (text_starts_with(value->word, "insert") && read_index(value, 2, &index))
        return word / per_element == index ? trace_operand(first + 1, word % per_element, depth)
                                           : trace_operand(first, word, depth);
    if (is_intrinsic(value, "pair.to.ptr") && word < value->operand_count)
        return trace_operand(first + word, 0, depth);
    if (value_is(value, "ashr") && value->type.bits == 32 && value->operand_count == 2 &&
        first[1].kind == LLVM_NUMBER && first[1].bits == 31)
        return sign_of(trace_operand(first, word, depth));
    if (!keeps_bits(value) || word_size(first->type) != word_size(value->type) ||
        (value->type.count > 1 && word_count(first->type) != word_count(value->type)))
        return (struct slice){0};
    if (word < word_count(first->type))
        return trace_operand(first, word, depth);
    return value_is(value, "sext") ? sign_of(trace_operand(first, 0, depth))
                                   : constant(0, WORD_SIZE);
}

/* IGC's pattern matching may fold an instruction into its user. It then has no vISA index and no
 * register, so the trace must stop at the user. */
static bool is_folded(struct slice slice, const struct llvm_value *user)
{
    const struct llvm_value *value = slice.value;
    return value && value->visa_index == LLVM_NONE && user->visa_index != LLVM_NONE &&
           value->opcode != LLVM_ARGUMENT && value->opcode != LLVM_PHI;
}

static struct slice trace(struct llvm_value *value, uint32_t word, int depth)
{
    struct slice slice = value->operand_count && depth < TRACE_LIMIT
                             ? look_through(value, word, depth)
                             : (struct slice){0};
    return slice.kind == SLICE_NONE || is_folded(slice, value)
               ? (struct slice){SLICE_WORD, word, value}
               : slice;
}

struct slice slice_of(const struct llvm_operand *operand, uint32_t word)
{
    return trace_operand(operand, word, 0);
}

struct slice slice_of_value(struct llvm_value *value, uint32_t word)
{
    return trace(value, word, 0);
}

bool is_zero(const struct llvm_operand *operand)
{
    if (!operand || operand->kind != LLVM_VALUE)
        return operand && operand->kind == LLVM_NUMBER && operand->bits == 0;
    uint32_t count = word_count(operand->type);
    for (uint32_t word = 0; word < count; word++)
        if (!slices_equal(slice_of(operand, word), (struct slice){.kind = SLICE_CONSTANT}))
            return false;
    return count;
}

uint32_t add_parts(struct part parts[PART_LIMIT], uint32_t count, uint32_t offset,
                   const struct llvm_operand *operand)
{
    uint32_t size = word_size(operand->type);
    for (uint32_t word = 0; word < word_count(operand->type) && count < PART_LIMIT; word++)
        parts[count++] = (struct part){offset + word * size, size, slice_of(operand, word)};
    return count;
}
