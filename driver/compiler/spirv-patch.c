#include "driver/compiler/spirv-patch.h"

#include <spirv/unified1/OpenCLDebugInfo100.h>
#include <stdlib.h>
#include <string.h>

#include "driver/compiler/spirv-repair.h"
#include "driver/compiler/traps/address.h"

static void set_constant(const struct buffer *module, uint32_t target, uint64_t value)
{
    for (uint32_t *at = NULL; (at = spirv_next(module, at));) {
        if (word(at, RESULT) != target)
            continue;
        if (opcode(at) == SpvOpSpecConstantTrue || opcode(at) == SpvOpSpecConstantFalse)
            at[0] = length(at) << SpvWordCountShift |
                    (value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
        else if (opcode(at) == SpvOpSpecConstant)
            memcpy(at + OPERAND, &value, length(at) > 4 ? 8 : (length(at) - OPERAND) * 4);
    }
}

/* The id that the instruction gives that SpecId to, or 0. */
static uint32_t specialized_by(const uint32_t *at, uint32_t id)
{
    bool is_match = opcode(at) == SpvOpDecorate && length(at) == 4 &&
                    at[2] == SpvDecorationSpecId && at[3] == id;
    return is_match ? at[1] : 0;
}

size_t spirv_specialization_size(const struct buffer *module, uint32_t id)
{
    struct spirv_index index = {0};
    size_t size = 0;
    bool has_index = spirv_index_init(&index, module);
    for (uint32_t *at = NULL; has_index && !size && (at = spirv_next(module, at));)
        if (specialized_by(at, id)) {
            const uint32_t *type = spirv_type_of(&index, at[1]);
            size = opcode(type) == SpvOpTypeBool ? 1 : word(type, 2) / 8;
        }
    free(index.ids);
    return size <= sizeof(uint64_t) ? size : 0;
}

void spirv_drop_variables(const struct buffer *module, struct buffer *out)
{
    uint32_t set = spirv_debug_set(module);
    buffer_append(out, module->data, spirv_offset_after(module, NULL));
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (!is_extended(at, set, OpenCLDebugInfo100DebugDeclare) &&
            !is_extended(at, set, OpenCLDebugInfo100DebugValue))
            spirv_copy(out, at);
}

bool spirv_specialize(struct buffer *module, uint32_t id, uint64_t value)
{
    bool found = false;
    for (uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (specialized_by(at, id)) {
            set_constant(module, at[1], value);
            found = true;
        }
    return found;
}

static const uint32_t *definition(const struct repair *repair, uint32_t id)
{
    return spirv_definition(&repair->index, id);
}

/* The OpTypePointer of a value: its id, storage class and the type that it points to. */
static const uint32_t *pointer_type(const struct repair *repair, uint32_t value)
{
    const uint32_t *type = spirv_type_of(&repair->index, value);
    return opcode(type) == SpvOpTypePointer ? type : definition(repair, 0);
}

/* Where a pointer into a built-in vector leads. */
struct component {
    uint32_t variable;
    /* The id of the index, or 0 for the first component. */
    uint32_t index;
};

static bool is_zero(const struct repair *repair, uint32_t id)
{
    int64_t value;
    return spirv_constant(&repair->index, id, &value) && value == 0;
}

/* Follows a pointer back through casts and one access chain. The variable is 0 if it does not
 * come from a built-in vector. */
static struct component trace(const struct repair *repair, uint32_t pointer)
{
    uint32_t index = 0;
    for (int depth = 0; depth < 8; depth++) {
        const uint32_t *source = definition(repair, pointer);
        uint32_t code = opcode(source);
        if (code == SpvOpVariable && repair->index.ids[pointer].is_built_in &&
            opcode(definition(repair, word(pointer_type(repair, pointer), 3))) == SpvOpTypeVector)
            return (struct component){pointer, index};
        bool has_element = code == SpvOpPtrAccessChain || code == SpvOpInBoundsPtrAccessChain;
        bool is_plain_chain = code == SpvOpAccessChain || code == SpvOpInBoundsAccessChain;
        if (!index && (((has_element || is_plain_chain) && length(source) == 5) ||
                       (has_element && length(source) == 6 && is_zero(repair, source[4]))))
            index = source[length(source) - 1];
        else if (code != SpvOpBitcast && code != SpvOpPtrCastToGeneric)
            break;
        pointer = word(source, OPERAND);
    }
    return (struct component){0};
}

static uint32_t vector_type(const struct repair *repair, struct component component)
{
    return word(pointer_type(repair, component.variable), 3);
}

/* The pointer to the component becomes the vector itself, and a load takes the component out. */
static bool repair_built_in(struct repair *repair, const uint32_t *instruction)
{
    bool is_load = opcode(instruction) == SpvOpLoad;
    uint32_t pointer = word(instruction, is_load ? OPERAND : RESULT);
    if (!is_load && definition(repair, pointer) != instruction)
        return false;
    struct component component = trace(repair, pointer);
    if (!component.variable || component.variable == pointer)
        return false;
    uint32_t vector = vector_type(repair, component);
    const uint32_t *index = definition(repair, component.index);
    if (!is_load)
        EMIT(&repair->functions, SpvOpLoad, vector, pointer, component.variable);
    else if (instruction[TYPE] == vector)
        EMIT(&repair->functions, SpvOpLoad, vector, instruction[RESULT], component.variable);
    else if (!component.index || opcode(index) == SpvOpConstant ||
             opcode(index) == SpvOpConstantNull)
        EMIT(&repair->functions, SpvOpCompositeExtract, instruction[TYPE], instruction[RESULT],
             pointer, word(index, OPERAND));
    else
        EMIT(&repair->functions, SpvOpVectorExtractDynamic, instruction[TYPE], instruction[RESULT],
             pointer, component.index);
    return true;
}

static bool repair_atomic(struct repair *repair, const uint32_t *instruction)
{
    if (!is_atomic_with_result(opcode(instruction)))
        return false;
    uint32_t pointer = word(instruction, OPERAND);
    const uint32_t *type = pointer_type(repair, pointer);
    if (length(type) != 4 || type[3] == instruction[TYPE])
        return false;
    uint32_t wanted = repair->next_id++, cast = repair->next_id++;
    EMIT(&repair->new_types, SpvOpTypePointer, wanted, type[2], instruction[TYPE]);
    EMIT(&repair->functions, SpvOpBitcast, wanted, cast, pointer);
    spirv_patch(&repair->functions, spirv_copy(&repair->functions, instruction), OPERAND, cast);
    return true;
}

/* The type of the member that an instruction names: by a composite in its word `first`, and by the
 * indices after that. */
static const uint32_t *member_type(const struct repair *repair, const uint32_t *instruction,
                                   uint32_t first)
{
    const uint32_t *type = spirv_type_of(&repair->index, word(instruction, first));
    for (uint32_t i = first + 1; i < length(instruction); i++)
        type = definition(repair,
                          word(type, opcode(type) == SpvOpTypeStruct ? 2 + instruction[i] : 2));
    return type;
}

/* The translator in numba-dpex guesses a type for each of LLVM's opaque pointers, and casts none
 * that goes into or comes out of a struct. IGC 1 believes the struct, and so adds bytes where the
 * kernel adds doubles. Two arrays that swap names in a loop are enough. */
static bool repair_member(struct repair *repair, const uint32_t *instruction)
{
    bool is_insert = opcode(instruction) == SpvOpCompositeInsert;
    if (!is_insert && opcode(instruction) != SpvOpCompositeExtract)
        return false;
    uint32_t pointer = word(instruction, is_insert ? OPERAND : RESULT);
    const uint32_t *claimed = pointer_type(repair, pointer);
    const uint32_t *member = member_type(repair, instruction, OPERAND + is_insert);
    if (length(claimed) != 4 || opcode(member) != SpvOpTypePointer || member == claimed)
        return false;
    uint32_t cast = repair->next_id++;
    if (is_insert)
        EMIT(&repair->functions, SpvOpBitcast, word(member, 1), cast, pointer);
    size_t copy = spirv_copy(&repair->functions, instruction);
    spirv_patch(&repair->functions, copy, is_insert ? OPERAND : RESULT, cast);
    if (!is_insert) {
        spirv_patch(&repair->functions, copy, TYPE, word(member, 1));
        EMIT(&repair->functions, SpvOpBitcast, claimed[1], pointer, cast);
    }
    return true;
}

/* A selector of an odd width is widened, since each version of IGC reads its literals in another
 * way. It was narrowed from 32 or 64 bits, so the module has that type. IGC 1 gets OpSConvert from
 * such a width wrong. */
static bool repair_switch(struct repair *repair, const uint32_t *instruction)
{
    if (opcode(instruction) != SpvOpSwitch)
        return false;
    uint32_t selector = word(instruction, 1);
    uint32_t width = word(spirv_type_of(&repair->index, selector), 2);
    uint32_t type = repair->long_type || width > 32 ? repair->long_type : repair->int_type;
    if (width == 0 || width == 8 || width == 16 || width == 32 || width >= 64 || !type)
        return false;
    struct buffer *out = &repair->functions;
    uint32_t wide = repair->next_id++;
    EMIT(out, SpvOpUConvert, type, wide, selector);
    size_t start = out->size;
    EMIT(out, SpvOpSwitch, wide, word(instruction, 2));
    for (struct spirv_case each = {0}; spirv_next_case(&repair->index, instruction, &each);) {
        buffer_uint(out, each.value & UINT64_MAX >> (64 - width),
                    type == repair->long_type ? 8 : 4);
        buffer_uint(out, each.label, 4);
    }
    spirv_patch(out, start, 0, (out->size - start) / 4 << SpvWordCountShift | SpvOpSwitch);
    return true;
}

/* The vector compiler's vectors are longer than OpenCL's, and need no repair. */
#define MAX_COMPONENTS 16

/* 0 for a type that is no vector. */
static uint32_t component_count(const struct spirv_index *index, uint32_t type)
{
    const uint32_t *vector = spirv_definition(index, type);
    return opcode(vector) == SpvOpTypeVector ? word(vector, 3) : 0;
}

/* How many components the vector has that the instruction negates; 0 for any other. */
static uint32_t negated_count(const struct spirv_index *index, const uint32_t *instruction)
{
    uint32_t count = component_count(index, word(instruction, TYPE));
    return opcode(instruction) == SpvOpFNegate && count <= MAX_COMPONENTS ? count : 0;
}

/* Only IGC's optimiser splits an `fneg` into components. Without it, the first alone is emitted. */
static bool repair_negation(struct repair *repair, const uint32_t *instruction)
{
    uint32_t count = negated_count(&repair->index, instruction);
    uint32_t type = word(instruction, TYPE), scalar = word(definition(repair, type), 2);
    for (uint32_t i = 0, vector = word(instruction, OPERAND); i < count; i++) {
        uint32_t component = repair->next_id++, negated = repair->next_id++;
        uint32_t result = i + 1 < count ? repair->next_id++ : word(instruction, RESULT);
        EMIT(&repair->functions, SpvOpCompositeExtract, scalar, component, vector, i);
        EMIT(&repair->functions, SpvOpFNegate, scalar, negated, component);
        EMIT(&repair->functions, SpvOpCompositeInsert, type, result, negated, vector, i);
        vector = result;
    }
    return count;
}

/* Declares the constant of a boolean type that is true in every component. */
static uint32_t declare_true(struct repair *repair, uint32_t type)
{
    uint32_t truth = repair->next_id++, count = component_count(&repair->index, type);
    struct buffer *out = &repair->new_types;
    EMIT(out, SpvOpConstantTrue, count ? word(definition(repair, type), 2) : type, truth);
    if (!count)
        return truth;
    size_t start = out->size;
    EMIT(out, SpvOpConstantComposite, type, repair->next_id);
    for (uint32_t i = 0; i < count; i++)
        buffer_uint(out, truth, 4);
    spirv_patch(out, start, 0, (3 + count) << SpvWordCountShift | SpvOpConstantComposite);
    return repair->next_id++;
}

/* IGC 1's reader exits at this instruction, which only newer translators write. A comparison with
 * false would do, but it crashes on that for vectors. */
static bool repair_logical_not(struct repair *repair, const uint32_t *instruction)
{
    uint32_t type = word(instruction, TYPE);
    if (opcode(instruction) != SpvOpLogicalNot ||
        component_count(&repair->index, type) > MAX_COMPONENTS)
        return false;
    uint32_t truth = declare_true(repair, type), falsehood = repair->next_id++;
    EMIT(&repair->new_types, SpvOpConstantNull, type, falsehood);
    EMIT(&repair->functions, SpvOpSelect, type, word(instruction, RESULT),
         word(instruction, OPERAND), falsehood, truth);
    return true;
}

/* The pointer type of the parameter for which a call has that word, if the call must copy the
 * struct there; otherwise 0. Inlining makes its own copy. */
static uint32_t copied_type(const struct buffer *module, const struct spirv_index *index,
                            const uint32_t *call, uint32_t argument)
{
    const uint32_t *at = spirv_definition(index, word(call, OPERAND));
    if (opcode(call) != SpvOpFunctionCall || opcode(at) != SpvOpFunction ||
        !(word(at, OPERAND) & SpvFunctionControlDontInlineMask))
        return 0;
    for (uint32_t i = OPERAND; at && i < argument; i++)
        at = spirv_next(module, at);
    if (!at || opcode(at) != SpvOpFunctionParameter || word(at, RESULT) >= index->count)
        return 0;
    uint32_t parameter = word(at, RESULT);
    bool is_copied = index->ids[parameter].is_by_value &&
                     address_storage_of(index, parameter) == SpvStorageClassFunction &&
                     address_pointee_size(index, call[argument]);
    return is_copied ? word(at, TYPE) : 0;
}

/* A function's variables come first, so all its copies are declared here. */
static bool declare_copies(struct repair *repair, const uint32_t *instruction)
{
    if (opcode(instruction) == SpvOpFunction)
        repair->next_copy = 0;
    if (opcode(instruction) != SpvOpLabel || repair->next_copy)
        return false;
    repair->next_copy = repair->next_id;
    spirv_copy(&repair->functions, instruction);
    for (const uint32_t *at = instruction; at && opcode(at) != SpvOpFunctionEnd;
         at = spirv_next(repair->module, at))
        for (uint32_t i = OPERAND + 1; opcode(at) == SpvOpFunctionCall && i < length(at); i++) {
            uint32_t type = copied_type(repair->module, &repair->index, at, i);
            if (type)
                EMIT(&repair->functions, SpvOpVariable, type, repair->next_id++,
                     SpvStorageClassFunction);
        }
    return true;
}

/* IGC passes a large struct by its address with no copy, so the callee changes the caller's. */
static bool repair_call(struct repair *repair, const uint32_t *instruction)
{
    if (opcode(instruction) != SpvOpFunctionCall)
        return false;
    SCOPED(buffer) call = {0};
    spirv_copy(&call, instruction);
    for (uint32_t i = OPERAND + 1; i < length(instruction); i++) {
        uint32_t type = copied_type(repair->module, &repair->index, instruction, i);
        if (!type)
            continue;
        if (!repair->int_type)
            EMIT(&repair->new_types, SpvOpTypeInt, repair->int_type = repair->next_id++, 32, 0);
        uint32_t size = repair->next_id++;
        EMIT(&repair->new_types, SpvOpConstant, repair->int_type, size,
             (uint32_t)address_pointee_size(&repair->index, instruction[i]));
        /* IGC 1 does not read OpCopyMemory. */
        EMIT(&repair->functions, SpvOpCopyMemorySized, repair->next_copy, instruction[i], size);
        spirv_patch(&call, 0, i, repair->next_copy++);
    }
    buffer_append(&repair->functions, buffer_text(&call), call.size);
    repair->functions.failed |= call.failed;
    return true;
}

bool spirv_needs_optimiser(const struct buffer *module)
{
    struct spirv_index index;
    bool found = false;
    if (spirv_index_init(&index, module))
        for (const uint32_t *at = NULL; !found && (at = spirv_next(module, at));) {
            found = negated_count(&index, at);
            for (uint32_t i = OPERAND + 1; opcode(at) == SpvOpFunctionCall && i < length(at); i++)
                found |= copied_type(module, &index, at, i) != 0;
        }
    free(index.ids);
    return found;
}

static bool repair_instruction(struct repair *repair, const uint32_t *instruction)
{
    return repair_built_in(repair, instruction) || repair_atomic(repair, instruction) ||
           repair_member(repair, instruction) || repair_switch(repair, instruction) ||
           repair_negation(repair, instruction) || repair_logical_not(repair, instruction) ||
           declare_copies(repair, instruction) || repair_call(repair, instruction) ||
           repair_wide_integer(repair, instruction);
}

void spirv_repair(const struct buffer *module, struct buffer *repaired)
{
    struct repair repair = {.module = module, .opencl_set = spirv_find_set(module, "OpenCL.std")};
    if (!spirv_index_init(&repair.index, module)) {
        repaired->failed = true;
        return;
    }
    repair.next_id = repair.index.count;
    size_t start = repaired->size;
    buffer_append(repaired, module->data, SPIRV_HEADER_WORDS * 4);
    bool in_functions = false;
    for (uint32_t *at = NULL; (at = spirv_next(module, at));) {
        in_functions |= opcode(at) == SpvOpFunction;
        if (opcode(at) == SpvOpTypeInt && word(at, 2) == 64)
            repair.long_type = at[1];
        if (opcode(at) == SpvOpTypeInt && word(at, 2) == 32)
            repair.int_type = at[1];
        if (!in_functions || !repair_instruction(&repair, at))
            spirv_copy(in_functions ? &repair.functions : repaired, at);
    }
    buffer_append(repaired, buffer_text(&repair.new_types), repair.new_types.size);
    buffer_append(repaired, buffer_text(&repair.functions), repair.functions.size);
    spirv_patch(repaired, start, SPIRV_HEADER_BOUND, repair.next_id);
    repaired->failed |= repair.new_types.failed || repair.functions.failed;
    buffer_deinit(&repair.new_types);
    buffer_deinit(&repair.functions);
    free(repair.index.ids);
}
