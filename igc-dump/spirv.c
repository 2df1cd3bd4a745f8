#define SPV_ENABLE_UTILITY_CODE
#include "igc-dump/spirv.h"

#include <stdlib.h>
#include <string.h>

/* SPIR-V's own limit. */
#define MAX_BOUND 0x400000

/* Khronos's header defines it inline, which leaves the external definition to one file. */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern void SpvHasResultAndType(SpvOp opcode, bool *hasResult, bool *hasResultType);

static uint32_t header_word(const struct buffer *module, size_t index)
{
    return module->size >= SPIRV_HEADER_WORDS * 4 ? ((const uint32_t *)module->data)[index] : 0;
}

bool spirv_has_header(const struct buffer *module)
{
    return header_word(module, 0) == SpvMagicNumber;
}

bool spirv_is_module(const struct buffer *module)
{
    const uint32_t *last = NULL;
    for (const uint32_t *at = NULL; spirv_has_header(module) && (at = spirv_next(module, at));)
        last = at;
    return spirv_has_header(module) && header_word(module, SPIRV_HEADER_BOUND) <= MAX_BOUND &&
           spirv_offset_after(module, last) == module->size;
}

const char *spirv_string(const uint32_t *instruction, uint32_t index)
{
    bool ends = index < length(instruction) &&
                memchr(instruction + index, 0, (length(instruction) - index) * 4);
    return ends ? (const char *)(instruction + index) : "";
}

uint32_t spirv_find_set(const struct buffer *module, const char *text)
{
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (opcode(at) == SpvOpExtInstImport && strstr(spirv_string(at, 2), text))
            return word(at, 1);
    return 0;
}

uint32_t spirv_debug_set(const struct buffer *module)
{
    /* OpenCL.DebugInfo.100, NonSemantic.Shader.DebugInfo.100 and 200, or SPIRV.debug. */
    return spirv_find_set(module, "ebug");
}

size_t spirv_copy(struct buffer *out, const uint32_t *instruction)
{
    size_t offset = out->size;
    buffer_append(out, instruction, length(instruction) * 4);
    return offset;
}

void spirv_patch(struct buffer *out, size_t offset, uint32_t index, uint32_t value)
{
    buffer_patch(out, offset + index * 4, value, 4);
}

void spirv_emit(struct buffer *out, SpvOp code, const uint32_t *operands, size_t count)
{
    buffer_uint(out, (count + 1) << SpvWordCountShift | code, 4);
    buffer_append(out, operands, count * sizeof *operands);
}

/* An opcode that is newer than Khronos's header yields a value if its first operand is a type. */
static uint32_t defined_id(const struct spirv_index *index, const uint32_t *instruction)
{
    bool has_result, has_type;
    SpvHasResultAndType(opcode(instruction), &has_result, &has_type);
    if (has_result)
        return word(instruction, has_type ? RESULT : 1);
    uint32_t first = opcode(spirv_definition(index, word(instruction, TYPE)));
    return first >= SpvOpTypeVoid && first <= SpvOpTypePipe ? word(instruction, RESULT) : 0;
}

static void note_annotation(struct spirv_id *target, const uint32_t *instruction)
{
    if (opcode(instruction) == SpvOpDecorate) {
        target->is_built_in |= word(instruction, 2) == SpvDecorationBuiltIn;
        target->is_packed |= word(instruction, 2) == SpvDecorationCPacked;
        if (word(instruction, 2) == SpvDecorationFuncParamAttr) {
            target->is_by_value |= word(instruction, 3) == SpvFunctionParameterAttributeByVal;
            target->is_result |= word(instruction, 3) == SpvFunctionParameterAttributeSret;
        }
    } else {
        target->name = spirv_string(instruction, 2);
    }
}

bool spirv_index_init(struct spirv_index *index, const struct buffer *module)
{
    uint32_t bound = header_word(module, SPIRV_HEADER_BOUND), function = 0;
    index->ids = spirv_is_module(module) ? calloc(bound + 1, sizeof *index->ids) : NULL;
    index->count = index->ids ? bound : 0;
    for (const uint32_t *at = NULL; index->ids && (at = spirv_next(module, at));) {
        bool annotates = opcode(at) == SpvOpName || opcode(at) == SpvOpDecorate;
        uint32_t id = annotates ? word(at, 1) : defined_id(index, at);
        if (id == 0 || id >= bound)
            continue;
        if (annotates) {
            note_annotation(&index->ids[id], at);
            continue;
        }
        index->ids[id].definition = at;
        index->ids[id].function = function;
        function = opcode(at) == SpvOpFunction ? id : function;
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
    return opcode(constant) == SpvOpConstant || opcode(constant) == SpvOpConstantNull;
}

/* LLVM narrows a selector whose high bits it knows, to 63 bits for instance. The translator in
 * numba-dpex then writes only the low word of each literal, against the specification. It
 * is taken as signed, since a negative index is likelier than a case of 2^31. */
bool spirv_next_case(const struct spirv_index *index, const uint32_t *branch,
                     struct spirv_case *current)
{
    uint32_t width = word(spirv_type_of(index, word(branch, 1)), 2);
    bool is_cut = width < 64 && opcode(spirv_definition(index, word(branch, 4))) == SpvOpLabel;
    uint32_t words = width > 32 && !is_cut ? 2 : 1, at = current->next ? current->next : 3;
    if (at + words >= length(branch))
        return false;
    uint64_t bits = branch[at] | (words == 2 ? (uint64_t)branch[at + 1] << 32 : 0);
    if (width > 32 && is_cut)
        bits = (uint64_t)(int32_t)bits & UINT64_MAX >> (64 - width);
    *current = (struct spirv_case){bits, branch[at + words], at + words + 1};
    return true;
}
