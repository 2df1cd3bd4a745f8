/* Writes a module with its traps. Each splits its basic block in two, with the store between. */
#include "driver/compiler/traps/rewrite.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <spirv/unified1/OpenCLDebugInfo100.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/protocol/protocol.h"

uint32_t rewrite_type(struct rewrite *rewrite, SpvOp code, uint32_t first, uint32_t second)
{
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));)
        if (opcode(at) == code && word(at, 2) == first && word(at, 3) == second)
            return word(at, 1);
    uint32_t operands[] = {rewrite->next_id++, first, second};
    spirv_emit(&rewrite->declarations, code, operands, code == SpvOpTypeBool ? 1 : 3);
    return operands[0];
}

uint32_t rewrite_constant(struct rewrite *rewrite, uint32_t type, int64_t value)
{
    uint32_t operands[] = {type, rewrite->next_id++, value, (uint64_t)value >> 32};
    if (type == rewrite->bool_type)
        spirv_emit(&rewrite->declarations, value ? SpvOpConstantTrue : SpvOpConstantFalse, operands,
                   2);
    else
        spirv_emit(&rewrite->declarations, SpvOpConstant, operands,
                   type == rewrite->long_type ? 4 : 3);
    return operands[1];
}

uint32_t rewrite_compute(struct rewrite *rewrite, SpvOp code, uint32_t type, uint32_t left,
                         uint32_t right)
{
    uint32_t operands[] = {type, rewrite->next_id++, left, right};
    spirv_emit(&rewrite->code, code, operands, right ? 4 : 3);
    return operands[1];
}

uint32_t rewrite_extract(struct rewrite *rewrite, uint32_t vector, uint32_t component)
{
    EMIT(&rewrite->code, SpvOpCompositeExtract, word(spirv_type_of(&rewrite->index, vector), 2),
         rewrite->next_id, vector, component);
    return rewrite->next_id++;
}

/* IGC 1.0.12504 exits on OpLogicalNot, for which its SPIRVReader has no case. */
uint32_t rewrite_negate(struct rewrite *rewrite, uint32_t condition)
{
    return rewrite_compute(rewrite, SpvOpLogicalEqual, rewrite->bool_type, condition,
                           rewrite_constant(rewrite, rewrite->bool_type, false));
}

uint32_t rewrite_select(struct rewrite *rewrite, uint32_t condition, uint32_t chosen,
                        uint32_t other)
{
    EMIT(&rewrite->code, SpvOpSelect, rewrite->int_type, rewrite->next_id, condition, chosen,
         other);
    return rewrite->next_id++;
}

uint32_t rewrite_is_set(struct rewrite *rewrite, uint32_t value)
{
    return rewrite_compute(rewrite, SpvOpINotEqual, rewrite->bool_type, value,
                           rewrite_constant(rewrite, rewrite->int_type, 0));
}

uint32_t rewrite_load(struct rewrite *rewrite, uint32_t pointer)
{
    EMIT(&rewrite->code, SpvOpLoad, rewrite->int_type, rewrite->next_id, pointer,
         SpvMemoryAccessAlignedMask, sizeof(uint32_t));
    return rewrite->next_id++;
}

void rewrite_store(struct rewrite *rewrite, uint32_t pointer, uint32_t value)
{
    EMIT(&rewrite->code, SpvOpStore, pointer, value, SpvMemoryAccessAlignedMask, sizeof(uint32_t));
}

uint32_t rewrite_widen(struct rewrite *rewrite, uint32_t value)
{
    if (word(spirv_type_of(&rewrite->index, value), 2) == 64)
        return value;
    return rewrite_compute(rewrite, SpvOpSConvert, rewrite->long_type, value, 0);
}

void rewrite_add_trap(struct rewrite *rewrite, struct trap trap)
{
    size_t count = rewrite->traps.count;
    trap.order = count;
    trap.code_begin = count ? rewrite->traps.items[count - 1].code_end : 0;
    trap.code_end = rewrite->code.size;
    rewrite->code.failed |= !ARRAY_APPEND(NULL, &rewrite->traps, trap);
}

void rewrite_add_code(struct rewrite *rewrite, const uint32_t *before)
{
    size_t count = rewrite->traps.count;
    if (before && rewrite->code.size > (count ? rewrite->traps.items[count - 1].code_end : 0))
        rewrite_add_trap(rewrite, (struct trap){.before = before});
}

static size_t position_of(const struct rewrite *rewrite, const uint32_t *instruction)
{
    return (size_t)(instruction - (const uint32_t *)rewrite->module->data);
}

void rewrite_make_volatile(struct rewrite *rewrite, const uint32_t *access)
{
    if (!rewrite->is_volatile)
        rewrite->is_volatile = calloc(rewrite->module->size / 4, sizeof *rewrite->is_volatile);
    if (rewrite->is_volatile)
        rewrite->is_volatile[position_of(rewrite, access)] = true;
    rewrite->code.failed |= !rewrite->is_volatile;
}

struct writer {
    struct rewrite *rewrite;
    struct buffer functions;
    uint32_t debug_set, pair_type, pointer_type, empty_pair;
    /* The second half of the block that trap i splits has the label first_label + i. */
    uint32_t first_label;
    /* By label: that of the basic block's last part, if it is split. */
    uint32_t *split_labels;
    /* The OpLine or DebugLine and the DebugScope in force. Neither outlasts a basic block. */
    const uint32_t *line, *scope;
    /* A hint such as OpLoopMerge, which waits for its branch so that no trap comes between. */
    const uint32_t *hint;
};

static void begin_block(struct writer *writer, uint32_t label)
{
    EMIT(&writer->functions, SpvOpLabel, label);
    const uint32_t *repeated[] = {writer->scope, writer->line};
    for (size_t i = 0; i < COUNT_OF(repeated); i++) {
        size_t start = repeated[i] ? spirv_copy(&writer->functions, repeated[i]) : 0;
        if (repeated[i] && opcode(repeated[i]) == SpvOpExtInst)
            spirv_patch(&writer->functions, start, RESULT, writer->rewrite->next_id++);
    }
}

static void write_code(struct writer *writer, const struct trap *trap)
{
    buffer_append(&writer->functions, buffer_text(&writer->rewrite->code) + trap->code_begin,
                  trap->code_end - trap->code_begin);
}

static void write_store(struct writer *writer, const struct trap *trap)
{
    struct rewrite *rewrite = writer->rewrite;
    struct buffer *out = &writer->functions;
    uint32_t pointer = rewrite->next_id++, pair = writer->empty_pair;
    for (uint32_t i = 0; i < 2 && trap->numbers[i]; i++) {
        EMIT(out, SpvOpCompositeInsert, writer->pair_type, rewrite->next_id, trap->numbers[i], pair,
             i);
        pair = rewrite->next_id++;
    }
    uint32_t address = rewrite_constant(rewrite, rewrite->long_type,
                                        (int64_t)trap_address(trap->kind, trap->subject));
    EMIT(out, SpvOpConvertUToPtr, writer->pointer_type, pointer, address);
    EMIT(out, SpvOpStore, pointer, pair, SpvMemoryAccessVolatileMask | SpvMemoryAccessAlignedMask,
         TRAP_STORE_SIZE);
}

/* Control goes on in block `successor`, which this begins, or after the store in block `rest`. */
static void write_trap(struct writer *writer, const struct trap *trap, uint32_t successor,
                       uint32_t rest)
{
    struct rewrite *rewrite = writer->rewrite;
    struct buffer *out = &writer->functions;
    uint32_t fired = rewrite->next_id++;
    write_code(writer, trap);
    if (trap->precondition) {
        uint32_t checked = rewrite->next_id++;
        EMIT(out, SpvOpBranchConditional, trap->precondition, checked, successor);
        begin_block(writer, checked);
    }
    EMIT(out, SpvOpBranchConditional, trap->condition, fired, successor);
    begin_block(writer, fired);
    if (trap->kind != TRAP_NONE)
        write_store(writer, trap);
    EMIT(out, SpvOpBranch, rest);
    begin_block(writer, successor);
}

/* Writes traps `first` to `last`, which are those of one instruction. Returns whether one of them
 * skips it: the block after it is then yet to begin. */
static bool write_traps_of_instruction(struct writer *writer, uint32_t first, uint32_t last)
{
    struct rewrite *rewrite = writer->rewrite;
    const struct trap *traps = rewrite->traps.items;
    bool skips = false;
    for (uint32_t i = first; i <= last; i++)
        skips |= traps[i].skips;
    uint32_t after = writer->first_label + last, before = skips ? rewrite->next_id++ : after;
    for (uint32_t i = first; i <= last; i++)
        write_trap(writer, &traps[i], i == last ? before : writer->first_label + i,
                   traps[i].skips ? after : before);
    return skips;
}

static void follow_source(struct writer *writer, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction);
    uint32_t debug = code == SpvOpExtInst && word(instruction, 3) == writer->debug_set
                         ? word(instruction, 4)
                         : 0;
    if (code == SpvOpLine || code == SpvOpNoLine ||
        debug == NonSemanticShaderDebugInfo100DebugLine ||
        debug == NonSemanticShaderDebugInfo100DebugNoLine)
        writer->line = instruction;
    else if (debug == OpenCLDebugInfo100DebugScope || debug == OpenCLDebugInfo100DebugNoScope)
        writer->scope = instruction;
    else if (is_terminator(code))
        writer->line = writer->scope = NULL;
}

static bool is_hint_for_branch(uint32_t code)
{
    return code == SpvOpLoopMerge || code == SpvOpSelectionMerge || code == SpvOpLoopControlINTEL;
}

/* A phi names the block that control comes from, which is now that block's last part. */
static void write_instruction(struct writer *writer, const uint32_t *instruction)
{
    if (is_hint_for_branch(opcode(instruction))) {
        writer->hint = instruction;
        return;
    }
    if (writer->hint && is_terminator(opcode(instruction))) {
        spirv_copy(&writer->functions, writer->hint);
        writer->hint = NULL;
    }
    size_t start = spirv_copy(&writer->functions, instruction);
    for (uint32_t i = OPERAND + 1; opcode(instruction) == SpvOpPhi && i < length(instruction);
         i += 2)
        if (instruction[i] < writer->rewrite->index.count && writer->split_labels[instruction[i]])
            spirv_patch(&writer->functions, start, i, writer->split_labels[instruction[i]]);
    /* LLVM's translator gives every access its memory operands, for the alignment. */
    uint32_t flags = opcode(instruction) == SpvOpLoad ? OPERAND + 1 : OPERAND;
    const bool *is_volatile = writer->rewrite->is_volatile;
    if (is_volatile && is_volatile[position_of(writer->rewrite, instruction)] &&
        flags < length(instruction))
        spirv_patch(&writer->functions, start, flags,
                    instruction[flags] | SpvMemoryAccessVolatileMask);
    follow_source(writer, instruction);
}

static void find_split_labels(struct writer *writer)
{
    const struct rewrite *rewrite = writer->rewrite;
    uint32_t label = 0, next = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));) {
        for (; next < rewrite->traps.count && rewrite->traps.items[next].before == at; next++)
            if (rewrite->traps.items[next].condition)
                writer->split_labels[label] = writer->first_label + next;
        if (opcode(at) == SpvOpLabel && word(at, 1) < rewrite->index.count)
            label = word(at, 1);
    }
}

static int compare_traps(const void *left, const void *right)
{
    const struct trap *a = left, *b = right;
    if (a->before != b->before)
        return COMPARE(a->before, b->before);
    return !a->condition != !b->condition ? COMPARE(a->condition, b->condition)
                                          : COMPARE(a->order, b->order);
}

static void write_module(struct writer *writer, struct buffer *out)
{
    struct rewrite *rewrite = writer->rewrite;
    buffer_append(out, rewrite->module->data, SPIRV_HEADER_WORDS * 4);
    bool in_functions = false;
    uint32_t next = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));) {
        const struct trap *traps = rewrite->traps.items;
        while (next < rewrite->traps.count && traps[next].before == at && !traps[next].condition)
            write_code(writer, &traps[next++]);
        uint32_t first = next;
        while (next < rewrite->traps.count && rewrite->traps.items[next].before == at)
            next++;
        bool skips = next > first && write_traps_of_instruction(writer, first, next - 1);
        in_functions |= opcode(at) == SpvOpFunction;
        if (in_functions)
            write_instruction(writer, at);
        else
            spirv_copy(out, at);
        if (skips) {
            EMIT(&writer->functions, SpvOpBranch, writer->first_label + next - 1);
            begin_block(writer, writer->first_label + next - 1);
        }
    }
    buffer_append(out, buffer_text(&rewrite->declarations), rewrite->declarations.size);
    buffer_append(out, buffer_text(&writer->functions), writer->functions.size);
    spirv_patch(out, 0, SPIRV_HEADER_BOUND, rewrite->next_id);
}

static bool write_traps(struct rewrite *rewrite, uint32_t debug_set, struct buffer *trapped)
{
    ARRAY_SORT(&rewrite->traps, compare_traps);
    struct writer writer = {rewrite, .debug_set = debug_set,
                            .split_labels = calloc(rewrite->index.count + 1, sizeof(uint32_t))};
    if (!writer.split_labels)
        return false;
    writer.pair_type = rewrite_type(rewrite, SpvOpTypeVector, rewrite->long_type, 2);
    writer.pointer_type =
        rewrite_type(rewrite, SpvOpTypePointer, SpvStorageClassCrossWorkgroup, writer.pair_type);
    writer.empty_pair = rewrite->next_id++;
    EMIT(&rewrite->declarations, SpvOpConstantNull, writer.pair_type, writer.empty_pair);
    writer.first_label = rewrite->next_id;
    rewrite->next_id += rewrite->traps.count;
    find_split_labels(&writer);

    SCOPED(buffer) out = {0};
    write_module(&writer, &out);
    bool ok = !out.failed && !writer.functions.failed && !rewrite->declarations.failed &&
              !rewrite->code.failed;
    if (ok)
        buffer_append(trapped, out.data, out.size);
    buffer_deinit(&writer.functions);
    free(writer.split_labels);
    return ok;
}

static bool is_numbas(const struct buffer *module)
{
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (opcode(at) == SpvOpEntryPoint && text_ends_with(spirv_string(at, 3), "dpex_kernel"))
            return true;
    return false;
}

/* driver/python puts traps of its own into Numba's code. */
static bool has_trap_address(const struct rewrite *rewrite)
{
    int64_t value;
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));)
        if (opcode(at) == SpvOpConstant &&
            spirv_constant(&rewrite->index, word(at, RESULT), &value) &&
            trap_kind_at((uint64_t)value) == TRAP_UNCHECKED_INDEX)
            return true;
    return false;
}

static bool says_opencl_c(const struct buffer *module)
{
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));)
        if (opcode(at) == SpvOpSource)
            return word(at, 1) == SpvSourceLanguageOpenCL_C;
    return false;
}

static void check_faults(struct rewrite *rewrite)
{
    if (rewrite->origin != TRAPS_FROM_TRITON)
        traps_check_accesses(rewrite);
    if (rewrite->is_opencl_c)
        traps_check_divisions(rewrite);
    traps_keep_neighbours_apart(rewrite);
    if (is_numbas(rewrite->module))
        traps_find_numba_errors(rewrite);
}

static bool add_traps(const struct buffer *module, enum traps_origin origin,
                      void (*check)(struct rewrite *), struct buffer *trapped)
{
    uint32_t debug_set = spirv_debug_set(module);
    bool from_numba = is_numbas(module);
    struct rewrite rewrite = {.module = module, .origin = origin};
    rewrite.is_opencl_c = origin == TRAPS_FROM_SOURCE ||
                          (origin == TRAPS_FROM_SPIRV && !from_numba && says_opencl_c(module));
    if ((!debug_set && !from_numba) || !spirv_index_init(&rewrite.index, module))
        return false;
    rewrite.next_id = rewrite.index.count;
    rewrite.bool_type = rewrite_type(&rewrite, SpvOpTypeBool, 0, 0);
    rewrite.int_type = rewrite_type(&rewrite, SpvOpTypeInt, 32, 0);
    rewrite.long_type = rewrite_type(&rewrite, SpvOpTypeInt, 64, 0);
    check(&rewrite);
    bool added = (rewrite.traps.count > 0 || rewrite.is_volatile ||
                  (from_numba && has_trap_address(&rewrite))) &&
                 write_traps(&rewrite, debug_set, trapped);
    free(rewrite.traps.items);
    free(rewrite.is_volatile);
    free(rewrite.index.ids);
    buffer_deinit(&rewrite.declarations);
    buffer_deinit(&rewrite.code);
    return added;
}

/* The second pass comes after the first, which would otherwise check its records. */
bool traps_add(const struct buffer *module, enum traps_origin origin, struct buffer *trapped)
{
    SCOPED(buffer) first = {0};
    bool added = add_traps(module, origin, check_faults, &first) && !first.failed;
    if (getenv(PROTOCOL_RACES_VARIABLE) && origin != TRAPS_FROM_TRITON &&
        add_traps(added ? &first : module, origin, traps_check_undefined, trapped))
        return true;
    if (added)
        buffer_append(trapped, first.data, first.size);
    return added;
}
