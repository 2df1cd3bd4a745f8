/* A SPIR-V module as words. It has a header of five, and then instructions, each of which begins
 * with its length and its opcode. Most that yield a value go on with its type and its id. */
#ifndef IGC_DUMP_SPIRV_MODULE_H
#define IGC_DUMP_SPIRV_MODULE_H

#include "base/array.h"
#include "base/buffer.h"

#define SPIRV_HEADER_WORDS 5
#define SPIRV_HEADER_BOUND 3

enum opcode {
    OP_NAME = 5,
    OP_LINE = 8,
    OP_EXT_INST_IMPORT = 11,
    OP_EXT_INST = 12,
    OP_ENTRY_POINT = 15,
    OP_TYPE_VOID = 19,
    OP_TYPE_BOOL = 20,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_PIPE = 38,
    OP_CONSTANT_TRUE = 41,
    OP_CONSTANT_FALSE = 42,
    OP_CONSTANT = 43,
    OP_CONSTANT_NULL = 46,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_COPY_MEMORY_SIZED = 64,
    OP_ACCESS_CHAIN = 65,
    OP_IN_BOUNDS_ACCESS_CHAIN = 66,
    OP_PTR_ACCESS_CHAIN = 67,
    OP_IN_BOUNDS_PTR_ACCESS_CHAIN = 70,
    OP_DECORATE = 71,
    OP_VECTOR_EXTRACT_DYNAMIC = 77,
    OP_COMPOSITE_EXTRACT = 81,
    OP_COMPOSITE_INSERT = 82,
    OP_COPY_OBJECT = 83,
    OP_U_CONVERT = 113,
    OP_S_CONVERT = 114,
    OP_CONVERT_PTR_TO_U = 117,
    OP_CONVERT_U_TO_PTR = 120,
    OP_PTR_CAST_TO_GENERIC = 121,
    OP_GENERIC_CAST_TO_PTR = 122,
    OP_BITCAST = 124,
    OP_I_ADD = 128,
    OP_I_SUB = 130,
    OP_I_MUL = 132,
    OP_LOGICAL_EQUAL = 164,
    OP_LOGICAL_OR = 166,
    OP_LOGICAL_AND = 167,
    OP_SELECT = 169,
    OP_I_EQUAL = 170,
    OP_U_GREATER_THAN = 172,
    OP_S_GREATER_THAN = 173,
    OP_S_GREATER_THAN_EQUAL = 175,
    OP_U_LESS_THAN = 176,
    OP_S_LESS_THAN = 177,
    OP_S_LESS_THAN_EQUAL = 179,
    OP_F_ORD_EQUAL = 180,
    OP_F_UNORD_EQUAL = 181,
    OP_SHIFT_LEFT = 196,
    OP_BITWISE_AND = 199,
    OP_CONTROL_BARRIER = 224,
    OP_ATOMIC_LOAD = 227,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_XOR = 242,
    OP_PHI = 245,
    OP_LOOP_MERGE = 246,
    OP_LABEL = 248,
    OP_BRANCH = 249,
    OP_BRANCH_CONDITIONAL = 250,
    OP_SWITCH = 251,
    OP_RETURN_VALUE = 254,
    OP_UNREACHABLE = 255,
    OP_NO_LINE = 317,
    OP_ATOMIC_FMIN = 5614,
    OP_ATOMIC_FMAX = 5615,
    OP_LOOP_CONTROL_INTEL = 5887,
    OP_ATOMIC_FADD = 6035,
};

enum storage {
    STORAGE_CONSTANT = 0,
    STORAGE_LOCAL = 4,
    STORAGE_GLOBAL = 5,
    STORAGE_PRIVATE = 7,
    STORAGE_GENERIC = 8,
};

/* Where the words of most instructions are. */
enum {
    TYPE = 1,
    RESULT,
    OPERAND
};

static inline uint32_t opcode(const uint32_t *instruction)
{
    return instruction[0] & 0xffff;
}

static inline uint32_t length(const uint32_t *instruction)
{
    return instruction[0] >> 16;
}

/* Zero, which is no id, where the instruction is too short. */
static inline uint32_t word(const uint32_t *instruction, uint32_t index)
{
    return index < length(instruction) ? instruction[index] : 0;
}

/* An atomic operation that yields a value. Its first operand is the pointer. */
static inline bool is_atomic_with_result(uint32_t code)
{
    return (code >= OP_ATOMIC_LOAD && code <= OP_ATOMIC_XOR && code != OP_ATOMIC_STORE) ||
           code == OP_ATOMIC_FMIN || code == OP_ATOMIC_FMAX || code == OP_ATOMIC_FADD;
}

/* Whether the bytes are a header and whole instructions. All that follows needs that. */
bool spirv_is_module(const struct buffer *module);
/* The instruction after `previous`, or the first if that is NULL. NULL at the end. */
uint32_t *spirv_next(const struct buffer *module, const uint32_t *previous);
/* The id of the instruction set for debug information; 0 if the module has none. */
uint32_t spirv_debug_set(const struct buffer *module);

void spirv_emit(struct buffer *out, enum opcode code, const uint32_t *operands, size_t count);
#define EMIT(out, code, ...)                                                                       \
    spirv_emit(out, code, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))

struct spirv_id {
    const uint32_t *definition;
    const char *name;
    /* The last function that began before it; 0 if none did. */
    uint32_t function;
    bool is_built_in, is_packed;
};

/* What is known of each id. It points into the module. */
struct spirv_index {
    struct spirv_id *ids;
    uint32_t count;
};

/* False if memory ran out. The caller frees `ids`. */
bool spirv_index_init(struct spirv_index *index, const struct buffer *module);
/* Of a type, a value or a label. An unknown id has an instruction of no words. */
const uint32_t *spirv_definition(const struct spirv_index *index, uint32_t id);
const uint32_t *spirv_type_of(const struct spirv_index *index, uint32_t value);
/* "" if it has none. */
const char *spirv_name(const struct spirv_index *index, uint32_t id);
/* Whether it is a constant. An integer's value is extended by its sign. */
bool spirv_constant(const struct spirv_index *index, uint32_t id, int64_t *value);

#endif
