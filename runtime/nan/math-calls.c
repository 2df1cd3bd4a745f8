#include "runtime/nan/math-calls.h"

#include <math.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/OpenCL.std.h>

#include "base/text.h"
#include "emulator/trace.h"

/* Anything from here on rounds to infinity. */
#define HALF_LIMIT 65520.0

struct reader {
    struct math_calls *calls;
    const struct buffer *module;
    const struct spirv_index *index;
    uint32_t math_set, debug_set;
    /* By id. */
    bool *is_reached;
    /* By id: a value whose sign was changed, or a variable or a function that has been given one.
     */
    bool *has_new_sign;
    ARRAY(uint32_t) waiting;
    /* Everything that computes a float, with no function unless it is a call. */
    ARRAY(struct math_call) computations;
    uint32_t line, column;
};

/* Of a scalar, or of a vector's elements. TYPE_NONE unless the width is that of some float. */
static enum isa_type float_of_width(const struct reader *reader, uint32_t id, bool *is_float)
{
    const uint32_t *type = spirv_definition(reader->index, id);
    if (opcode(type) == SpvOpTypeVector)
        type = spirv_definition(reader->index, word(type, 2));
    *is_float = opcode(type) == SpvOpTypeFloat;
    uint32_t width = *is_float || opcode(type) == SpvOpTypeInt ? word(type, 2) : 0;
    return width == 16 ? TYPE_HF : width == 32 ? TYPE_F : width == 64 ? TYPE_DF : TYPE_NONE;
}

static uint64_t bits_of(const uint32_t *constant)
{
    return word(constant, OPERAND) | (uint64_t)word(constant, OPERAND + 1) << 32;
}

/* An integer counts too, as in as_float(0x7f800000). Returns whether it is such a constant. */
static bool note_constant(struct reader *reader, uint32_t id)
{
    const uint32_t *constant = spirv_definition(reader->index, id);
    bool is_float;
    enum isa_type type = opcode(constant) == SpvOpConstant
                             ? float_of_width(reader, word(constant, TYPE), &is_float)
                             : TYPE_NONE;
    if (type == TYPE_HF && !is_float && !float_class_of(bits_of(constant), type))
        type = TYPE_BF;
    if (!type || !float_class_of(bits_of(constant), type))
        return false;
    enum float_pattern pattern =
        float_pattern(float_align(bits_of(constant), type_size(type), type), type);
    if (is_float || pattern != PATTERN_OTHER)
        reader->calls->own_patterns |= 1U << pattern;
    return is_float;
}

static void reach(struct reader *reader, uint32_t id)
{
    if (id < reader->index->count && !reader->is_reached[id]) {
        reader->is_reached[id] = true;
        ARRAY_APPEND(NULL, &reader->waiting, id);
    }
}

static bool has_new_sign(const struct reader *reader, uint32_t id)
{
    return id < reader->index->count && reader->has_new_sign[id];
}

static bool is_constant_number(const struct reader *reader, uint32_t id, double magnitude)
{
    const uint32_t *constant = spirv_definition(reader->index, id);
    bool is_float;
    if (opcode(constant) != SpvOpConstant && opcode(constant) != SpvOpConstantNull)
        return false;
    enum isa_type type = float_of_width(reader, word(constant, TYPE), &is_float);
    return is_float && fabs(emu_value_as_float(bits_of(constant), type)) == magnitude;
}

static bool gives_new_sign(const struct reader *reader, const uint32_t *at)
{
    uint32_t first = word(at, OPERAND), second = word(at, OPERAND + 1);
    switch (opcode(at)) {
    case SpvOpFNegate:
        return true;
    case SpvOpFSub:
        return is_constant_number(reader, first, 0);
    case SpvOpFMul:
        return is_constant_number(reader, first, 1) || is_constant_number(reader, second, 1);
    case SpvOpLoad:
    case SpvOpCompositeExtract:
        return has_new_sign(reader, first);
    default:
        return is_extended(at, reader->math_set, OpenCLstd_Fabs);
    }
}

static void follow_sign(struct reader *reader, uint32_t function, const uint32_t *at)
{
    uint32_t id = 0;
    if (opcode(at) == SpvOpStore && has_new_sign(reader, word(at, 2)))
        id = word(at, 1);
    else if (opcode(at) == SpvOpFunctionParameter ? has_new_sign(reader, function)
                                                  : gives_new_sign(reader, at))
        id = word(at, 2);
    for (uint32_t i = OPERAND + 1; opcode(at) == SpvOpFunctionCall && i < length(at); i++)
        id = has_new_sign(reader, at[i]) ? word(at, OPERAND) : id;
    if (id && id < reader->index->count)
        reader->has_new_sign[id] = true;
}

static void read_argument(const struct reader *reader, uint32_t id, struct math_call *call,
                          unsigned position)
{
    const uint32_t *constant = spirv_definition(reader->index, id);
    call->signs_in_doubt |= (unsigned)has_new_sign(reader, id) << position;
    call->is_constant[position] =
        opcode(constant) == SpvOpConstant || opcode(constant) == SpvOpConstantNull;
    call->constants[position] = position && call->function->takes_integer
                                    ? (int32_t)bits_of(constant)
                                    : emu_value_as_float(bits_of(constant), call->type);
}

static const struct math_function *function_of(const struct reader *reader, const uint32_t *at)
{
    if (opcode(at) == SpvOpFunctionCall)
        return math_function_mangled(spirv_name(reader->index, word(at, OPERAND)));
    if (opcode(at) == SpvOpExtInst)
        return math_function_numbered(word(at, OPERAND + 1));
    return opcode(at) == SpvOpFDiv ? &math_division : opcode(at) == SpvOpFRem ? &math_modulo : NULL;
}

static bool computes(uint32_t code)
{
    return (code >= SpvOpConvertSToF && code <= SpvOpFConvert) ||
           (code >= SpvOpFNegate && code <= SpvOpDot) || code == SpvOpExtInst ||
           code == SpvOpSelect;
}

static void note_computation(struct reader *reader, const uint32_t *at, bool uses_own_constant)
{
    uint32_t code = opcode(at);
    uint32_t first = OPERAND + (code == SpvOpExtInst ? 2 : code == SpvOpFunctionCall);
    bool is_float = false;
    struct math_call call = {reader->line, reader->column, function_of(reader, at),
                             .order = reader->computations.count,
                             .may_select = uses_own_constant || code == SpvOpSelect};
    if (call.function || computes(code))
        call.type = float_of_width(reader, word(at, TYPE), &is_float);
    if (!is_float)
        call.function = NULL;
    for (unsigned i = 0; call.function && i < COUNT_OF(call.constants); i++)
        read_argument(reader, word(at, first + i), &call, i);
    if (is_float || uses_own_constant)
        ARRAY_APPEND(NULL, &reader->computations, call);
}

/* Triton inlines its libdevice before it makes SPIR-V. What is left of a call is the label where
 * its branches join. `at` is the first instruction after a label. */
static void note_inlined_call(struct reader *reader, uint32_t label, const uint32_t *at)
{
    bool is_float = false;
    struct math_call call = {reader->line, reader->column,
                             math_function_ended_by(spirv_name(reader->index, label)),
                             .is_inlined = true, .signs_in_doubt = 1};
    if (call.function && call.line && opcode(at) == SpvOpPhi)
        call.type = float_of_width(reader, word(at, TYPE), &is_float);
    if (is_float)
        ARRAY_APPEND(NULL, &reader->computations, call);
}

static uint32_t small_constant(const struct reader *reader, uint32_t id)
{
    int64_t number;
    return spirv_constant(reader->index, id, &number) ? (uint32_t)number : 0;
}

/* False if it is no debug information. */
static bool read_position(struct reader *reader, const uint32_t *at)
{
    if (opcode(at) == SpvOpLine || opcode(at) == SpvOpNoLine || opcode(at) == SpvOpLabel) {
        reader->line = opcode(at) == SpvOpLine ? word(at, 2) : 0;
        reader->column = opcode(at) == SpvOpLine ? word(at, 3) : 0;
        return true;
    }
    if (is_extended(at, reader->debug_set, NonSemanticShaderDebugInfo100DebugLine)) {
        reader->line = small_constant(reader, word(at, OPERAND + 3));
        reader->column = small_constant(reader, word(at, OPERAND + 5));
    }
    return opcode(at) == SpvOpExtInst && word(at, OPERAND) != reader->math_set;
}

/* nan() is a NaN on purpose, and a scan of minima or maxima begins with an infinity. */
static unsigned patterns_meant_by(const struct reader *reader, const uint32_t *at)
{
    uint32_t code = opcode(at);
    if (code == SpvOpGroupFMin || code == SpvOpGroupNonUniformFMin)
        return 1U << PATTERN_INFINITY;
    if (code == SpvOpGroupFMax || code == SpvOpGroupNonUniformFMax)
        return 1U << PATTERN_MINUS_INFINITY;
    return is_extended(at, reader->math_set, OpenCLstd_Nan) ? 1U << PATTERN_QUIET : 0;
}

/* Any word is taken for an id, which can only find too many constants of the kernel's own. */
static void read_function(struct reader *reader, const uint32_t *at)
{
    uint32_t function = word(at, 2);
    for (uint32_t label = 0; at && length(at) && opcode(at) != SpvOpFunctionEnd;
         at = spirv_next(reader->module, at)) {
        label = opcode(at) == SpvOpLabel ? word(at, 1) : label;
        if (read_position(reader, at))
            continue;
        if (label)
            note_inlined_call(reader, label, at);
        label = 0;
        bool uses_own_constant = false;
        for (uint32_t i = 1; i < length(at); i++)
            uses_own_constant |= note_constant(reader, at[i]);
        if (opcode(at) == SpvOpFunctionCall)
            reach(reader, word(at, OPERAND));
        reader->calls->own_patterns |= patterns_meant_by(reader, at);
        follow_sign(reader, function, at);
        note_computation(reader, at, uses_own_constant);
    }
}

static void read_preamble(struct reader *reader, const char *kernel)
{
    for (const uint32_t *at = NULL;
         (at = spirv_next(reader->module, at)) && opcode(at) != SpvOpFunction;) {
        if (opcode(at) == SpvOpEntryPoint && text_is(spirv_string(at, 3), kernel))
            reach(reader, word(at, 2));
        if (opcode(at) == SpvOpConstantComposite || opcode(at) == SpvOpVariable)
            for (uint32_t i = OPERAND; i < length(at); i++)
                note_constant(reader, at[i]);
    }
}

static int compare_positions(const void *left, const void *right)
{
    const struct math_call *a = left, *b = right;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->column, b->column);
}

static int compare_calls(const void *left, const void *right)
{
    const struct math_call *a = left, *b = right;
    return compare_positions(a, b)          ? compare_positions(a, b)
           : a->is_inlined != b->is_inlined ? COMPARE(b->is_inlined, a->is_inlined)
                                            : COMPARE(a->order, b->order);
}

/* Unrolled loops, and Triton's blocks, have many copies of one call. */
static bool is_copy(const struct math_call *a, const struct math_call *b)
{
    for (size_t i = 0; i < COUNT_OF(a->constants); i++)
        if (a->is_constant[i] != b->is_constant[i] ||
            (a->is_constant[i] && a->constants[i] != b->constants[i]))
            return false;
    return a->function == b->function && a->type == b->type;
}

static void keep_calls_at(struct math_calls *calls, const struct math_call *first, size_t count)
{
    size_t start = calls->all.count;
    bool is_alone = true, is_first = first->line;
    unsigned signs_in_doubt = 0;
    for (const struct math_call *other = first; other < first + count; other++) {
        signs_in_doubt |= other->signs_in_doubt;
        is_alone &= is_copy(first, other);
        is_first &= is_copy(first, other) || !(other->function || other->may_select);
    }
    for (const struct math_call *call = first; call < first + count; call++) {
        bool is_new = call->function;
        for (size_t i = start; is_new && i < calls->all.count; i++)
            is_new = !is_copy(&calls->all.items[i], call);
        struct math_call *kept = is_new ? ARRAY_APPEND(NULL, &calls->all, *call) : NULL;
        if (kept) {
            kept->signs_in_doubt = signs_in_doubt;
            kept->is_alone = is_alone;
            kept->is_first = is_first;
        }
    }
}

static void keep_calls(struct reader *reader)
{
    ARRAY_SORT(&reader->computations, compare_calls);
    const struct math_call *all = reader->computations.items;
    for (size_t first = 0, end = 0; first < reader->computations.count; first = end) {
        while (end < reader->computations.count && !compare_positions(&all[first], &all[end]))
            end++;
        keep_calls_at(reader->calls, all + first, all[first].is_inlined ? 1 : end - first);
    }
}

/* Each kernel of oneMKL's vector math, which dpnp calls, is one function and nothing else. */
static bool read_library_kernel(struct math_calls *calls, const char *kernel)
{
    return strstr(kernel, "6oneapi3mkl2vm") &&
           ARRAY_APPEND(NULL, &calls->all, {.function = &math_unknown});
}

void math_calls_read(struct math_calls *calls, const struct buffer *module,
                     const struct spirv_index *index, const char *kernel)
{
    if (read_library_kernel(calls, kernel))
        return;
    struct reader reader = {calls, module, index,
                            .is_reached =
                                index->count ? calloc(index->count, 2 * sizeof(bool)) : NULL};
    if (!reader.is_reached)
        return;
    reader.has_new_sign = reader.is_reached + index->count;
    reader.math_set = spirv_find_set(module, "OpenCL.std");
    reader.debug_set = spirv_find_set(module, "NonSemantic.Shader.DebugInfo");
    read_preamble(&reader, kernel);
    while (reader.waiting.count) {
        const uint32_t *function =
            spirv_definition(index, reader.waiting.items[--reader.waiting.count]);
        if (opcode(function) == SpvOpFunction)
            read_function(&reader, function);
    }
    keep_calls(&reader);
    free(reader.is_reached);
    free(reader.waiting.items);
    free(reader.computations.items);
}

void math_calls_deinit(struct math_calls *calls)
{
    free(calls->all.items);
}

/* An instruction may change the sign and the payload of a NaN. */
bool math_calls_has_own(const struct math_calls *calls, enum float_pattern pattern)
{
    return calls->own_patterns &
           (pattern <= PATTERN_MINUS_INFINITY ? 1U << pattern : UINT32_MAX << PATTERN_QUIET);
}

const struct math_call *math_calls_on(const struct math_calls *calls, uint32_t line, size_t *count)
{
    size_t first = ARRAY_SEEK(&calls->all, line, line);
    *count = ARRAY_SEEK(&calls->all, line, line + 1) - first;
    return *count ? &calls->all.items[first] : NULL;
}

double math_call_apply(const struct math_call *call, const double arguments[2])
{
    const struct math_function *function = call->function;
    double result = function->unary    ? function->unary(arguments[0])
                    : function->binary ? function->binary(arguments[0], arguments[1])
                                       : 0;
    if (call->type == TYPE_HF)
        return fabs(result) >= HALF_LIMIT ? copysign(INFINITY, result) : result;
    return call->type == TYPE_F ? (float)result : result;
}
