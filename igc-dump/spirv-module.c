#include "igc-dump/spirv-module.h"

#include <stdlib.h>
#include <string.h>

#define MAGIC 0x07230203
/* SPIR-V's own limit. */
#define MAX_BOUND 0x400000

enum {
    DECORATION_PACKED = 10,
    DECORATION_BUILT_IN = 11,
};

bool spirv_is_module(const struct buffer *module)
{
    const uint32_t *words = (const uint32_t *)module->data;
    size_t count = module->size / 4, at = SPIRV_HEADER_WORDS;
    if (module->size % 4 || count < SPIRV_HEADER_WORDS || words[0] != MAGIC ||
        words[SPIRV_HEADER_BOUND] > MAX_BOUND)
        return false;
    while (at < count && length(words + at))
        at += length(words + at);
    return at == count;
}

uint32_t *spirv_next(const struct buffer *module, const uint32_t *previous)
{
    uint32_t *words = (uint32_t *)module->data;
    size_t at = previous ? (size_t)(previous - words) + length(previous) : SPIRV_HEADER_WORDS;
    return at < module->size / 4 ? words + at : NULL;
}

uint32_t spirv_debug_set(const struct buffer *module)
{
    /* OpenCL.DebugInfo.100, NonSemantic.Shader.DebugInfo.100 and 200, or SPIRV.debug. */
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (opcode(at) == OP_EXT_INST_IMPORT && memmem(at, length(at) * 4, "ebug", 4))
            return word(at, 1);
    return 0;
}

void spirv_emit(struct buffer *out, enum opcode code, const uint32_t *operands, size_t count)
{
    buffer_uint(out, (count + 1) << 16 | code, 4);
    buffer_append(out, operands, count * sizeof *operands);
}

static bool is_type(const uint32_t *instruction)
{
    return opcode(instruction) >= OP_TYPE_VOID && opcode(instruction) <= OP_TYPE_PIPE;
}

/* Only an instruction that yields a value begins with a type, once the types have been defined. */
static uint32_t defined_id(const struct spirv_index *index, const uint32_t *instruction)
{
    if (is_type(instruction) || opcode(instruction) == OP_LABEL)
        return word(instruction, 1);
    return is_type(spirv_definition(index, word(instruction, TYPE))) ? word(instruction, RESULT)
                                                                     : 0;
}

static void note_annotation(struct spirv_id *target, const uint32_t *instruction)
{
    if (opcode(instruction) == OP_DECORATE) {
        target->is_built_in |= word(instruction, 2) == DECORATION_BUILT_IN;
        target->is_packed |= word(instruction, 2) == DECORATION_PACKED;
    } else if (length(instruction) > 2 && instruction[length(instruction) - 1] >> 24 == 0) {
        target->name = (const char *)(instruction + 2);
    }
}

bool spirv_index_init(struct spirv_index *index, const struct buffer *module)
{
    uint32_t bound = ((const uint32_t *)module->data)[SPIRV_HEADER_BOUND], function = 0;
    index->ids = calloc(bound + 1, sizeof *index->ids);
    index->count = index->ids ? bound : 0;
    for (const uint32_t *at = NULL; index->ids && (at = spirv_next(module, at));) {
        bool annotates = opcode(at) == OP_NAME || opcode(at) == OP_DECORATE;
        uint32_t id = annotates ? word(at, 1) : defined_id(index, at);
        if (id == 0 || id >= bound)
            continue;
        if (annotates) {
            note_annotation(&index->ids[id], at);
            continue;
        }
        index->ids[id].definition = at;
        index->ids[id].function = function;
        function = opcode(at) == OP_FUNCTION ? id : function;
    }
    return index->ids != NULL;
}

const uint32_t *spirv_definition(const struct spirv_index *index, uint32_t id)
{
    static const uint32_t nothing = 0;
    const uint32_t *found = id < index->count ? index->ids[id].definition : NULL;
    return found ? found : &nothing;
}

const uint32_t *spirv_type_of(const struct spirv_index *index, uint32_t value)
{
    return spirv_definition(index, word(spirv_definition(index, value), TYPE));
}

const char *spirv_name(const struct spirv_index *index, uint32_t id)
{
    return id < index->count && index->ids[id].name ? index->ids[id].name : "";
}

bool spirv_constant(const struct spirv_index *index, uint32_t id, int64_t *value)
{
    const uint32_t *constant = spirv_definition(index, id);
    uint32_t width = word(spirv_type_of(index, id), 2);
    unsigned unused = width > 0 && width < 64 ? 64 - width : 0;
    uint64_t bits = word(constant, OPERAND) | (uint64_t)word(constant, OPERAND + 1) << 32;
    *value = (int64_t)(bits << unused) >> unused;
    return opcode(constant) == OP_CONSTANT || opcode(constant) == OP_CONSTANT_NULL;
}
