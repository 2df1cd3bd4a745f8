#include "opencl/spirv.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define HEADER_BOUND 3
/* SPIR-V's own limit. */
#define MAX_BOUND 0x400000

enum opcode {
    OP_EXT_INST_IMPORT = 11,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_POINTER = 32,
    OP_CONSTANT = 43,
    OP_CONSTANT_NULL = 46,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_ACCESS_CHAIN = 65,
    OP_IN_BOUNDS_ACCESS_CHAIN = 66,
    OP_PTR_ACCESS_CHAIN = 67,
    OP_IN_BOUNDS_PTR_ACCESS_CHAIN = 70,
    OP_DECORATE = 71,
    OP_VECTOR_EXTRACT_DYNAMIC = 77,
    OP_COMPOSITE_EXTRACT = 81,
    OP_COPY_OBJECT = 83,
    OP_CONVERT_U_TO_PTR = 120,
    OP_PTR_CAST_TO_GENERIC = 121,
    OP_GENERIC_CAST_TO_PTR = 122,
    OP_BITCAST = 124,
    OP_SELECT = 169,
    OP_ATOMIC_LOAD = 227,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_XOR = 242,
    OP_PHI = 245,
    OP_ATOMIC_FMIN = 5614,
    OP_ATOMIC_FMAX = 5615,
    OP_ATOMIC_FADD = 6035,
};

enum {
    DECORATION_SPEC_ID = 1,
    DECORATION_BUILT_IN = 11,
};

/* Where the words of most instructions are. */
enum {
    TYPE = 1,
    RESULT,
    OPERAND
};

static uint32_t opcode(const uint32_t *instruction)
{
    return instruction[0] & 0xffff;
}

static uint32_t length(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

/* Zero, which is no id, where the instruction is too short. */
static uint32_t word(const uint32_t *instruction, uint32_t index)
{
    return index < length(instruction) ? instruction[index] : 0;
}

/* The instruction after `previous`, or the first if that is NULL. NULL at the end. */
static uint32_t *next(const struct buffer *module, uint32_t *previous)
{
    uint32_t *words = (uint32_t *)module->data;
    uint32_t *instruction = previous ? previous + length(previous) : words + HEADER_WORDS;
    return instruction < words + module->size / 4 ? instruction : NULL;
}

bool spirv_is_module(const struct buffer *module)
{
    const uint32_t *words = (const uint32_t *)module->data;
    size_t count = module->size / 4, at = HEADER_WORDS;
    if (module->size % 4 || count < HEADER_WORDS || words[0] != MAGIC ||
        words[HEADER_BOUND] > MAX_BOUND)
        return false;
    while (at < count && length(words + at))
        at += length(words + at);
    return at == count;
}

bool spirv_has_debug_info(const struct buffer *module)
{
    /* OpenCL.DebugInfo.100, NonSemantic.Shader.DebugInfo.100 and 200, or SPIRV.debug. */
    for (uint32_t *at = NULL; (at = next(module, at));)
        if (opcode(at) == OP_EXT_INST_IMPORT && memmem(at, length(at) * 4, "ebug", 4))
            return true;
    return false;
}

static void set_constant(const struct buffer *module, uint32_t target, uint64_t value)
{
    for (uint32_t *at = NULL; (at = next(module, at));) {
        if (word(at, RESULT) != target)
            continue;
        if (opcode(at) == OP_SPEC_CONSTANT_TRUE || opcode(at) == OP_SPEC_CONSTANT_FALSE)
            at[0] = length(at) << 16 | (value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
        else if (opcode(at) == OP_SPEC_CONSTANT)
            memcpy(at + OPERAND, &value, length(at) > 4 ? 8 : (length(at) - OPERAND) * 4);
    }
}

bool spirv_specialize(struct buffer *module, uint32_t id, uint64_t value)
{
    bool found = false;
    for (uint32_t *at = NULL; (at = next(module, at));)
        if (opcode(at) == OP_DECORATE && length(at) == 4 && at[2] == DECORATION_SPEC_ID &&
            at[3] == id && at[1]) {
            set_constant(module, at[1], value);
            found = true;
        }
    return found;
}

struct definition {
    /* Kept for types, constants and what may yield a pointer. */
    const uint32_t *instruction;
    bool is_built_in;
};

struct repair {
    struct definition *definitions;
    uint32_t id_count, next_id;
    /* The types that are added go after the module's own declarations. */
    struct buffer new_types, functions;
};

static const uint32_t *definition(const struct repair *repair, uint32_t id)
{
    static const uint32_t nothing = 0;
    const uint32_t *found = id < repair->id_count ? repair->definitions[id].instruction : NULL;
    return found ? found : &nothing;
}

/* The id that an instruction defines, if it is of a kind that the repairs ask about. */
static uint32_t defined_id(const uint32_t *instruction)
{
    static const enum opcode values[] = {
        OP_CONSTANT,
        OP_CONSTANT_NULL,
        OP_FUNCTION_PARAMETER,
        OP_FUNCTION_CALL,
        OP_VARIABLE,
        OP_LOAD,
        OP_ACCESS_CHAIN,
        OP_IN_BOUNDS_ACCESS_CHAIN,
        OP_PTR_ACCESS_CHAIN,
        OP_IN_BOUNDS_PTR_ACCESS_CHAIN,
        OP_COMPOSITE_EXTRACT,
        OP_COPY_OBJECT,
        OP_CONVERT_U_TO_PTR,
        OP_PTR_CAST_TO_GENERIC,
        OP_GENERIC_CAST_TO_PTR,
        OP_BITCAST,
        OP_SELECT,
        OP_PHI,
    };
    if (opcode(instruction) == OP_TYPE_VECTOR || opcode(instruction) == OP_TYPE_POINTER)
        return word(instruction, 1);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        if (opcode(instruction) == values[i])
            return word(instruction, RESULT);
    return 0;
}

static void index_module(struct repair *repair, const struct buffer *module)
{
    for (uint32_t *at = NULL; (at = next(module, at));) {
        uint32_t id = defined_id(at);
        if (id && id < repair->id_count)
            repair->definitions[id].instruction = at;
        if (opcode(at) == OP_DECORATE && word(at, 2) == DECORATION_BUILT_IN &&
            at[1] < repair->id_count)
            repair->definitions[at[1]].is_built_in = true;
    }
}

/* The OpTypePointer of a value: its id, storage class and the type that it points to. */
static const uint32_t *pointer_type(const struct repair *repair, uint32_t value)
{
    const uint32_t *type = definition(repair, word(definition(repair, value), TYPE));
    return opcode(type) == OP_TYPE_POINTER ? type : definition(repair, 0);
}

static void emit(struct buffer *out, enum opcode code, const uint32_t *operands, size_t count)
{
    buffer_uint(out, (count + 1) << 16 | code, 4);
    buffer_append(out, operands, count * sizeof *operands);
}

#define EMIT(out, code, ...)                                                                       \
    emit(out, code, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

/* Where a pointer into a built-in vector leads. */
struct component {
    uint32_t variable;
    /* The id of the index, or 0 for the first component. */
    uint32_t index;
};

static bool is_zero(const struct repair *repair, uint32_t id)
{
    const uint32_t *constant = definition(repair, id);
    return opcode(constant) == OP_CONSTANT_NULL ||
           (opcode(constant) == OP_CONSTANT && !word(constant, 3) && !word(constant, 4));
}

/* Follows a pointer back through casts and one step of indexing. The variable is 0 if it does not
 * come from a built-in vector. */
static struct component trace(const struct repair *repair, uint32_t pointer)
{
    uint32_t index = 0;
    for (int depth = 0; depth < 8; depth++) {
        const uint32_t *maker = definition(repair, pointer);
        uint32_t code = opcode(maker);
        if (code == OP_VARIABLE && repair->definitions[pointer].is_built_in &&
            opcode(definition(repair, word(pointer_type(repair, pointer), 3))) == OP_TYPE_VECTOR)
            return (struct component){pointer, index};
        bool steps = code == OP_PTR_ACCESS_CHAIN || code == OP_IN_BOUNDS_PTR_ACCESS_CHAIN;
        bool enters = code == OP_ACCESS_CHAIN || code == OP_IN_BOUNDS_ACCESS_CHAIN;
        if (!index && (((steps || enters) && length(maker) == 5) ||
                       (steps && length(maker) == 6 && is_zero(repair, maker[4]))))
            index = maker[length(maker) - 1];
        else if (code != OP_BITCAST && code != OP_PTR_CAST_TO_GENERIC)
            break;
        pointer = word(maker, OPERAND);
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
    bool is_load = opcode(instruction) == OP_LOAD;
    uint32_t pointer = is_load ? word(instruction, OPERAND) : defined_id(instruction);
    struct component component = trace(repair, pointer);
    if (!component.variable || component.variable == pointer)
        return false;
    uint32_t vector = vector_type(repair, component);
    const uint32_t *index = definition(repair, component.index);
    if (!is_load)
        EMIT(&repair->functions, OP_LOAD, vector, pointer, component.variable);
    else if (instruction[TYPE] == vector)
        EMIT(&repair->functions, OP_LOAD, vector, instruction[RESULT], component.variable);
    else if (!component.index || opcode(index) == OP_CONSTANT || opcode(index) == OP_CONSTANT_NULL)
        EMIT(&repair->functions, OP_COMPOSITE_EXTRACT, instruction[TYPE], instruction[RESULT],
             pointer, word(index, OPERAND));
    else
        EMIT(&repair->functions, OP_VECTOR_EXTRACT_DYNAMIC, instruction[TYPE], instruction[RESULT],
             pointer, component.index);
    return true;
}

static bool repair_atomic(struct repair *repair, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction);
    if ((code < OP_ATOMIC_LOAD || code > OP_ATOMIC_XOR || code == OP_ATOMIC_STORE) &&
        code != OP_ATOMIC_FMIN && code != OP_ATOMIC_FMAX && code != OP_ATOMIC_FADD)
        return false;
    uint32_t pointer = word(instruction, OPERAND);
    const uint32_t *type = pointer_type(repair, pointer);
    /* What Numba takes out of a struct is not of the type that it claims. */
    if (length(type) != 4 || (type[3] == instruction[TYPE] &&
                              opcode(definition(repair, pointer)) != OP_COMPOSITE_EXTRACT))
        return false;
    uint32_t wanted = type[1], cast = repair->next_id++;
    if (type[3] != instruction[TYPE]) {
        wanted = repair->next_id++;
        EMIT(&repair->new_types, OP_TYPE_POINTER, wanted, type[2], instruction[TYPE]);
    }
    EMIT(&repair->functions, OP_BITCAST, wanted, cast, pointer);
    size_t start = repair->functions.size;
    buffer_append(&repair->functions, instruction, length(instruction) * 4);
    buffer_patch(&repair->functions, start + OPERAND * 4, cast, 4);
    return true;
}

void spirv_repair(const struct buffer *module, struct buffer *repaired)
{
    uint32_t bound = ((const uint32_t *)module->data)[HEADER_BOUND];
    struct repair repair = {calloc(bound + 1, sizeof *repair.definitions), bound, .next_id = bound};
    if (!repair.definitions) {
        repaired->failed = true;
        return;
    }
    index_module(&repair, module);
    size_t start = repaired->size;
    buffer_append(repaired, module->data, HEADER_WORDS * 4);
    bool in_functions = false;
    for (uint32_t *at = NULL; (at = next(module, at));) {
        in_functions |= opcode(at) == OP_FUNCTION;
        if (!in_functions || !(repair_built_in(&repair, at) || repair_atomic(&repair, at)))
            buffer_append(in_functions ? &repair.functions : repaired, at, length(at) * 4);
    }
    buffer_append(repaired, buffer_text(&repair.new_types), repair.new_types.size);
    buffer_append(repaired, buffer_text(&repair.functions), repair.functions.size);
    buffer_patch(repaired, start + HEADER_BOUND * 4, repair.next_id, 4);
    repaired->failed |= repair.new_types.failed || repair.functions.failed;
    buffer_deinit(&repair.new_types);
    buffer_deinit(&repair.functions);
    free(repair.definitions);
}
