/* Traps for an integer division by zero.
 *
 * In OpenCL C that only gives an unspecified value, so correct code may divide first and throw the
 * result away. It has to for vectors, whose ?: computes both sides:
 *
 *     q = b != 0 ? a / b : 0;
 *
 * So the result is followed through the code after it. The division gets a trap if the result has
 * an effect without passing a select, and before any branch that tests the divisor. */
#include <spirv/unified1/OpenCL.std.h>
#include <stdlib.h>

#include "driver/compiler/traps/address.h"

/* Limits on the instructions that are looked at after a division, on the depth of an expression,
 * and on the returns that a result is followed through. */
#define LOOK_AHEAD 4000
#define MAX_DEPTH 6
#define MAX_CALL_DEPTH 2
#define MAX_COMPONENTS 16
#define ANY_COMPONENT UINT32_MAX

/* That a value, or a variable, derives from a result that is followed. */
struct mark {
    /* Counted from 1. */
    uint32_t walk;
    /* Of a vector: the one that does. */
    uint32_t component;
};

struct search {
    struct rewrite *rewrite;
    const struct spirv_index *index;
    uint32_t opencl_set;
    /* By id. */
    struct mark *marks;
    /* By id: for a load from a variable, the value that the code before it last stored there. */
    uint32_t *stored;
    uint32_t walk;
    /* What is followed now: a division, or a call of a function that returns its result. */
    const uint32_t *source;
};

static bool is_comparison(uint32_t code)
{
    return code >= SpvOpIEqual && code <= SpvOpFUnordGreaterThanEqual;
}

/* Its operands are all values, and it has no effect. */
static bool is_arithmetic(uint32_t code)
{
    return (code >= SpvOpConvertFToU && code <= SpvOpBitCount) ||
           (code >= SpvOpAccessChain && code <= SpvOpInBoundsPtrAccessChain);
}

/* The words of the instruction that are values: from `first`, up to `end`. */
struct operands {
    uint32_t first, end;
};

static struct operands operands_of(const struct search *search, const uint32_t *instruction)
{
    bool has_result = spirv_definition(search->index, word(instruction, RESULT)) == instruction;
    switch (opcode(instruction)) {
    case SpvOpExtInst:
        return (struct operands){OPERAND + 2, word(instruction, OPERAND) == search->opencl_set
                                                  ? length(instruction)
                                                  : 0};
    case SpvOpLoad:
    case SpvOpCompositeExtract:
        return (struct operands){OPERAND, OPERAND + 1};
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return (struct operands){OPERAND, OPERAND + 2};
    case SpvOpStore:
        return (struct operands){1, 3};
    case SpvOpBranchConditional:
    case SpvOpSwitch:
    case SpvOpReturnValue:
        return (struct operands){1, 2};
    default:
        return (struct operands){OPERAND, has_result ? length(instruction) : 0};
    }
}

static bool is_variable(const struct search *search, uint32_t pointer)
{
    const uint32_t *definition = spirv_definition(search->index, pointer);
    return opcode(definition) == SpvOpVariable &&
           word(definition, OPERAND) == SpvStorageClassFunction;
}

static uint32_t stored_value(const struct search *search, uint32_t id)
{
    return id < search->index->count ? search->stored[id] : 0;
}

/* Unoptimised code has a stack slot for each variable. */
static void find_stored_values(struct search *search)
{
    for (const uint32_t *at = NULL; (at = spirv_next(search->rewrite->module, at));)
        if (opcode(at) == SpvOpStore && is_variable(search, word(at, 1)))
            search->stored[at[1]] = word(at, 2);
        else if (opcode(at) == SpvOpLoad && word(at, RESULT) < search->index->count &&
                 is_variable(search, word(at, OPERAND)))
            search->stored[at[RESULT]] = search->stored[at[OPERAND]];
}

/* ---- Tests of the divisor ---- */

/* Whether both are written alike, such as two reads of `b[i]`. */
static bool is_same(const struct search *search, uint32_t one, uint32_t other, unsigned depth)
{
    const uint32_t *a = spirv_definition(search->index, one);
    const uint32_t *b = spirv_definition(search->index, other);
    struct operands operands = operands_of(search, a);
    if (one == other || depth == 0 || a[0] != b[0] || operands.first >= operands.end ||
        opcode(a) == SpvOpConstant || opcode(a) == SpvOpVariable)
        return one == other;
    for (uint32_t i = OPERAND; i < length(a); i++)
        if (i < operands.first || i >= operands.end ? a[i] != b[i]
                                                    : !is_same(search, a[i], b[i], depth - 1))
            return false;
    return true;
}

/* Whether it is the divisor, or something that the divisor is computed from, as x is for x - y. */
static bool is_in_divisor(const struct search *search, uint32_t value, uint32_t part,
                          unsigned depth)
{
    const uint32_t *definition = spirv_definition(search->index, part);
    uint32_t code = opcode(definition);
    if (code == SpvOpConstant || code == SpvOpConstantNull || !length(definition))
        return false;
    if (is_same(search, value, part, 2 * MAX_DEPTH))
        return true;
    if (depth > 0 && code == SpvOpLoad)
        return is_in_divisor(search, value, stored_value(search, part), depth - 1);
    /* An id is tested for many reasons, but a difference or a product is tested by its parts. */
    bool has_parts =
        code == SpvOpISub || code == SpvOpIMul || code == SpvOpSConvert || code == SpvOpUConvert;
    for (uint32_t i = OPERAND; has_parts && depth > 0 && i < length(definition); i++)
        if (is_in_divisor(search, value, definition[i], depth - 1))
            return true;
    return false;
}

static bool tests_divisor(const struct search *search, uint32_t condition, unsigned depth)
{
    const uint32_t *definition = spirv_definition(search->index, condition);
    /* Any argument of a call may be the divisor. */
    for (uint32_t i = OPERAND + 1; i < length(search->source); i++)
        if (is_in_divisor(search, condition, search->source[i], MAX_DEPTH / 2))
            return true;
    if (depth > 0 && opcode(definition) == SpvOpLoad)
        return tests_divisor(search, stored_value(search, condition), depth - 1);
    for (uint32_t i = OPERAND;
         depth > 0 && is_arithmetic(opcode(definition)) && i < length(definition); i++)
        if (tests_divisor(search, definition[i], depth - 1))
            return true;
    return false;
}

/* ---- Following the result ---- */

static bool is_derived(const struct search *search, uint32_t id)
{
    return id < search->index->count && search->marks[id].walk == search->walk;
}

/* Where a shuffle puts that component of its two operands. False if it leaves it out. */
static bool follow_shuffle(const struct search *search, const uint32_t *shuffle, uint32_t operand,
                           uint32_t *component)
{
    uint32_t first =
        operand == OPERAND ? 0 : word(spirv_type_of(search->index, shuffle[OPERAND]), 3);
    for (uint32_t i = OPERAND + 2; i < length(shuffle); i++)
        if (shuffle[i] == first + *component) {
            *component = i - OPERAND - 2;
            return true;
        }
    return false;
}

/* False if the instruction leaves that component of its operand out. Otherwise it becomes the
 * component of the instruction's own value. */
static bool follow_component(const struct search *search, const uint32_t *instruction,
                             uint32_t operand, uint32_t *component)
{
    uint32_t code = opcode(instruction), given = *component;
    if (given == ANY_COMPONENT)
        return true;
    if (code == SpvOpVectorShuffle)
        return follow_shuffle(search, instruction, operand, component);
    if (code == SpvOpCompositeInsert)
        return word(instruction, OPERAND + 2) != given;
    if (code == SpvOpCompositeExtract || code == SpvOpBitcast)
        *component = ANY_COMPONENT;
    return code != SpvOpCompositeExtract || word(instruction, OPERAND + 1) == given;
}

static bool uses_result(const struct search *search, const uint32_t *instruction,
                        uint32_t *component)
{
    struct operands operands = operands_of(search, instruction);
    /* A store to a variable only replaces what that holds. */
    if (opcode(instruction) == SpvOpStore && is_variable(search, word(instruction, 1)))
        operands.first++;
    for (uint32_t i = operands.first; i < operands.end; i++) {
        if (!is_derived(search, word(instruction, i)))
            continue;
        *component = search->marks[instruction[i]].component;
        if (follow_component(search, instruction, i, component))
            return true;
    }
    return false;
}

/* Whether it is the outcome of a comparison, as a number. */
static bool is_mask(const struct search *search, uint32_t value, unsigned depth)
{
    const uint32_t *definition = spirv_definition(search->index, value);
    uint32_t code = opcode(definition);
    if (depth == 0 || is_derived(search, value))
        return false;
    if (code == SpvOpLoad)
        return is_mask(search, stored_value(search, value), depth - 1);
    for (uint32_t i = OPERAND; is_arithmetic(code) && i < length(definition); i++)
        if (is_comparison(code) || is_mask(search, definition[i], depth - 1))
            return true;
    return false;
}

/* Whether the instruction, which uses the result, may throw it away. */
static bool selects(const struct search *search, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction), first = word(instruction, OPERAND);
    if (code == SpvOpSelect)
        return !is_derived(search, first);
    if (is_extended(instruction, search->opencl_set, OpenCLstd_Select) ||
        is_extended(instruction, search->opencl_set, OpenCLstd_Bitselect))
        return !is_derived(search, word(instruction, OPERAND + 4));
    return (code == SpvOpBitwiseAnd || code == SpvOpIMul || code == SpvOpFMul) &&
           (is_mask(search, first, MAX_DEPTH) ||
            is_mask(search, word(instruction, OPERAND + 1), MAX_DEPTH));
}

/* The value or variable that the instruction hands the result on to; 0 if it has an effect. */
static uint32_t receiver_of(const struct search *search, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction);
    if (code == SpvOpStore)
        return is_variable(search, word(instruction, 1)) ? instruction[1] : 0;
    bool computes = is_arithmetic(code) || code == SpvOpPhi ||
                    (code >= SpvOpVectorExtractDynamic && code <= SpvOpCopyObject) ||
                    (code == SpvOpExtInst && word(instruction, OPERAND + 1) < OpenCLstd_Vloadn) ||
                    (code == SpvOpLoad && is_variable(search, word(instruction, OPERAND)));
    return computes ? word(instruction, RESULT) : 0;
}

static bool result_matters(struct search *search, const uint32_t *source, uint32_t component,
                           unsigned depth);

static bool matters_to_all_callers(struct search *search, uint32_t component, unsigned depth)
{
    uint32_t function = search->index->ids[search->source[RESULT]].function;
    for (const uint32_t *at = NULL; depth > 0 && (at = spirv_next(search->rewrite->module, at));)
        if (opcode(at) == SpvOpFunctionCall && word(at, OPERAND) == function &&
            at[RESULT] < search->index->count && !result_matters(search, at, component, depth - 1))
            return false;
    return true;
}

static bool is_guard(const struct search *search, const uint32_t *instruction)
{
    return (opcode(instruction) == SpvOpBranchConditional || opcode(instruction) == SpvOpSwitch) &&
           tests_divisor(search, word(instruction, 1), MAX_DEPTH);
}

/* A result that has no effect further down may yet have one in a loop's next iteration. */
static bool result_matters(struct search *search, const uint32_t *source, uint32_t component,
                           unsigned depth)
{
    const uint32_t *at = search->source = source;
    bool may_be_dropped = component != ANY_COMPONENT;
    search->marks[source[RESULT]] = (struct mark){++search->walk, component};
    for (unsigned i = 0; i < LOOK_AHEAD && (at = spirv_next(search->rewrite->module, at)) &&
                         opcode(at) != SpvOpFunctionEnd;
         i++) {
        uint32_t receiver = receiver_of(search, at);
        if (!uses_result(search, at, &component)) {
            if (is_guard(search, at))
                return false;
            if (opcode(at) == SpvOpStore && receiver && may_be_dropped)
                search->marks[receiver].walk = 0;
        } else if (selects(search, at)) {
            may_be_dropped = true;
        } else if (receiver && receiver < search->index->count) {
            search->marks[receiver] = (struct mark){search->walk, component};
        } else {
            return opcode(at) != SpvOpReturnValue ||
                   matters_to_all_callers(search, component, depth);
        }
    }
    return !may_be_dropped;
}

/* ---- The trap ---- */

static uint32_t is_zero(struct rewrite *rewrite, uint32_t value, uint32_t type)
{
    return rewrite_compute(rewrite, SpvOpIEqual, rewrite->bool_type, value,
                           rewrite_constant(rewrite, type, 0));
}

/* A bool that says whether a division by zero matters; 0 if it never does. */
static uint32_t find_condition(struct search *search, const uint32_t *division)
{
    struct rewrite *rewrite = search->rewrite;
    uint32_t divisor = division[OPERAND + 1], any = 0;
    const uint32_t *type = spirv_type_of(search->index, divisor);
    if (opcode(type) != SpvOpTypeVector)
        return result_matters(search, division, ANY_COMPONENT, MAX_CALL_DEPTH)
                   ? is_zero(rewrite, divisor, word(type, 1))
                   : 0;
    for (uint32_t i = 0; i < word(type, 3) && i < MAX_COMPONENTS; i++) {
        if (!result_matters(search, division, i, MAX_CALL_DEPTH))
            continue;
        uint32_t one = is_zero(rewrite, rewrite_extract(rewrite, divisor, i), word(type, 2));
        any = any ? rewrite_compute(rewrite, SpvOpLogicalOr, rewrite->bool_type, any, one) : one;
    }
    return any;
}

static bool may_divide_by_zero(const struct spirv_index *index, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction), divisor = word(instruction, OPERAND + 1);
    int64_t constant;
    bool divides =
        code == SpvOpUDiv || code == SpvOpSDiv || (code >= SpvOpUMod && code <= SpvOpSMod);
    return divides && divisor && instruction[RESULT] < index->count &&
           opcode(spirv_definition(index, divisor)) != SpvOpConstantComposite &&
           !(spirv_constant(index, divisor, &constant) && constant != 0);
}

void traps_check_divisions(struct rewrite *rewrite)
{
    size_t count = rewrite->index.count + 1;
    struct search search = {rewrite, &rewrite->index, spirv_find_set(rewrite->module, "OpenCL.std"),
                            .marks = calloc(count, sizeof(struct mark)),
                            .stored = calloc(count, sizeof(uint32_t))};
    bool ok = search.marks && search.stored;
    rewrite->code.failed |= !ok;
    if (ok)
        find_stored_values(&search);
    for (const uint32_t *at = NULL; ok && (at = spirv_next(rewrite->module, at));) {
        uint32_t condition = may_divide_by_zero(search.index, at) ? find_condition(&search, at) : 0;
        if (condition)
            rewrite_add_trap(rewrite, (struct trap){at, TRAP_DIVISION, .condition = condition});
    }
    free(search.marks);
    free(search.stored);
}
