/* The reader of SPIR-V. A module is a header of five words, and then instructions. The first word
 * of each has its length and its opcode; one that yields a value goes on with its type and its id.
 * An instruction is a pointer to that first word. Every function here is safe on any bytes. */
#ifndef IGC_DUMP_SPIRV_H
#define IGC_DUMP_SPIRV_H

#include <spirv/unified1/spirv.h>

#include "base/array.h"
#include "base/buffer.h"

#define SPIRV_HEADER_WORDS 5
#define SPIRV_HEADER_BOUND 3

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

/* Whether it is that instruction of an extended set, such as the one for debug information. */
static inline bool is_extended(const uint32_t *instruction, uint32_t set, uint32_t number)
{
    return opcode(instruction) == SpvOpExtInst && word(instruction, OPERAND) == set &&
           word(instruction, OPERAND + 1) == number;
}

/* An atomic operation that yields a value. Its first operand is the pointer. */
static inline bool is_atomic_with_result(uint32_t code)
{
    return (code >= SpvOpAtomicLoad && code <= SpvOpAtomicXor && code != SpvOpAtomicStore) ||
           code == SpvOpAtomicFMinEXT || code == SpvOpAtomicFMaxEXT || code == SpvOpAtomicFAddEXT;
}

/* Whether it ends a basic block. */
static inline bool is_terminator(uint32_t code)
{
    return code >= SpvOpBranch && code <= SpvOpUnreachable;
}

/* Whether the bytes begin with SPIR-V's header. */
bool spirv_has_header(const struct buffer *module);
/* Whether they are a header and whole instructions, with a bound on ids that SPIR-V allows. */
bool spirv_is_module(const struct buffer *module);

/* The byte offset of what follows an instruction, or the header if `previous` is NULL. */
static inline size_t spirv_offset_after(const struct buffer *module, const uint32_t *previous)
{
    return previous ? (size_t)((const uint8_t *)(previous + length(previous)) - module->data)
                    : SPIRV_HEADER_WORDS * 4;
}

/* The instruction there. NULL at the end, and at an instruction that is empty or cut short. */
static inline uint32_t *spirv_next(const struct buffer *module, const uint32_t *previous)
{
    size_t offset = spirv_offset_after(module, previous);
    uint32_t *next = offset + 4 <= module->size ? (uint32_t *)(module->data + offset) : NULL;
    return next && length(next) && length(next) * 4 <= module->size - offset ? next : NULL;
}

/* The literal string that begins at that word; "" if it does not end within the instruction. */
const char *spirv_string(const uint32_t *instruction, uint32_t index);
/* The id of the first extended instruction set with `text` in its name; 0 if there is none. */
uint32_t spirv_find_set(const struct buffer *module, const char *text);
/* The same for any of the sets for debug information. */
uint32_t spirv_debug_set(const struct buffer *module);

/* These append an instruction. The first returns its offset in `out`, for spirv_patch. */
size_t spirv_copy(struct buffer *out, const uint32_t *instruction);
void spirv_emit(struct buffer *out, SpvOp code, const uint32_t *operands, size_t count);
#define EMIT(out, code, ...)                                                                       \
    spirv_emit(out, code, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))
/* Overwrites a word of the instruction, or the header, at that offset. */
void spirv_patch(struct buffer *out, size_t offset, uint32_t index, uint32_t value);

struct spirv_id {
    const uint32_t *definition;
    const char *name;
    /* The last function that began before it; 0 if none did. */
    uint32_t function;
    bool is_built_in, is_packed;
    /* Of a parameter: it points to a struct that is passed by value, or to one that is returned. */
    bool is_by_value, is_result;
};

/* What is known of each id. It points into the module. */
struct spirv_index {
    struct spirv_id *ids;
    uint32_t count;
};

/* False if the bytes are no module, or memory ran out. The caller frees `ids`. */
bool spirv_index_init(struct spirv_index *index, const struct buffer *module);
/* The instruction whose result it is. An unknown id has an instruction of no words. */
const uint32_t *spirv_definition(const struct spirv_index *index, uint32_t id);
const uint32_t *spirv_type_of(const struct spirv_index *index, uint32_t value);
/* "" if it has none. */
const char *spirv_name(const struct spirv_index *index, uint32_t id);
/* Whether it is a constant. An integer's value is extended by its sign. */
bool spirv_constant(const struct spirv_index *index, uint32_t id, int64_t *value);

struct spirv_case {
    uint64_t value;
    uint32_t label;
    /* The word where the next case begins; 0 before the first. */
    uint32_t next;
};

/* Steps through the cases of an OpSwitch, from a zeroed struct. False after the last. */
bool spirv_next_case(const struct spirv_index *index, const uint32_t *branch,
                     struct spirv_case *current);

#endif
