/* Maps the machine code to the IR. A machine instruction has a vISA index, the `.visa.ll` tells at
 * which index each IR instruction begins, and `_codegen.ll` has the same IR with its metadata. */
#include "dwarf/rebuild/code.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    SEEN_BITS = 10
};

void widen_range(struct index_range *range, uint32_t begin, uint32_t end)
{
    if (begin >= end)
        return;
    if (range->begin >= range->end || begin < range->begin)
        range->begin = begin;
    if (end > range->end)
        range->end = end;
}

/* The last instruction whose text had a hash. */
struct seen_text {
    uint32_t hash, index;
};

/* Unoptimised code has the same text again and again. A message's effect depends on its comment
 * too. */
static void find_effect(struct rebuild *rebuild, uint32_t index, struct seen_text *seen)
{
    const struct asm_instruction *listed = rebuild->sources->listing->instructions.items;
    const char *text = listed[index].text;
    uint32_t hash = hash_quickly(text, listed[index].length) >> 32;
    struct seen_text *last = &seen[hash >> (32 - SEEN_BITS)];
    const struct asm_effect *known = &rebuild->code[last->index].effect;
    if (last->hash == hash && last->index < index && !known->is_message &&
        strcmp(listed[last->index].text, text) == 0)
        rebuild->code[index].effect = *known;
    else
        asm_find_effect(&rebuild->code[index].effect, &listed[index], rebuild->grf_size);
    *last = (struct seen_text){hash, index};
}

static void read_instructions(struct rebuild *rebuild)
{
    const struct asm_text *listing = rebuild->sources->listing;
    const struct asm_label *labels = asm_sort_labels(listing, rebuild->scratch);
    rebuild->code = NEW_ARRAY(rebuild, struct instruction, listing->instructions.count + 1);
    if (has_failed(rebuild))
        return;
    struct seen_text seen[1 << SEEN_BITS] = {0};
    FOR_EACH (listed, &listing->instructions) {
        struct instruction *instruction = &rebuild->code[rebuild->instruction_count];
        instruction->offset = listed->offset;
        instruction->visa_index = listed->visa_index;
        find_effect(rebuild, rebuild->instruction_count++, seen);
        instruction->target = asm_find_target(listing, labels, &instruction->effect);
        if (instruction->target >= listing->instructions.count)
            instruction->target = NO_INSTRUCTION;
        else if (instruction->target < rebuild->instruction_count &&
                 instruction->effect.flow != ISA_FLOW_CALL)
            rebuild->code[instruction->target].is_loop_header = true;
    }
    rebuild->code[rebuild->instruction_count].offset = listing->code_size;
}

/* A subroutine's name in the code may have a number after its name in the IR. */
static const struct llvm_function *find_numbered(const struct rebuild *rebuild, const char *symbol)
{
    const struct llvm_function *best = NULL;
    FOR_EACH (function, &rebuild->sources->numbered_ir->functions) {
        if (!text_starts_with(symbol, function->name))
            continue;
        const char *rest = symbol + strlen(function->name);
        if (!rest[strspn(rest, "_0123456789")] &&
            (!best || strlen(best->name) < strlen(function->name)))
            best = function;
    }
    return best;
}

/* How many numbered values start at or before a vISA index. It is mostly `guess` or a little more.
 */
static size_t count_up_to(const struct machine_function *function, uint32_t visa_index,
                          size_t guess)
{
    const struct numbered_value *numbered = function->numbered.items;
    for (size_t count = guess; count && count <= guess + 2 && count < function->numbered.count;
         count++)
        if (numbered[count - 1].visa_index <= visa_index && visa_index < numbered[count].visa_index)
            return count;
    return ARRAY_SEEK(&function->numbered, visa_index, visa_index + 1);
}

/* The IR instruction that a vISA instruction was emitted for. What stands between a label and the
 * first numbered instruction after it, such as the copies for a phi, belongs to that instruction
 * and not to the previous block's terminator. `*last` is where the last search ended. */
static struct llvm_value *value_at(const struct machine_function *function, uint32_t visa_index,
                                   size_t *last)
{
    size_t after = *last = count_up_to(function, visa_index, *last);
    if (after == 0)
        return NULL;
    struct llvm_value *value = function->numbered.items[after - 1].value;
    const struct visa_instruction *visa = value->position + 1 == value->block->end
                                              ? visa_text_find(function->base->visa, visa_index)
                                              : NULL;
    bool is_past_label = visa && visa->block_start >= value->visa_index;
    return is_past_label && after < function->numbered.count ? function->numbered.items[after].value
                                                             : value;
}

bool is_join(const struct instruction *instruction)
{
    return ASM_EFFECT_IS(&instruction->effect, "join") ||
           ASM_EFFECT_IS(&instruction->effect, "endif");
}

bool is_else(const struct instruction *instruction)
{
    return ASM_EFFECT_IS(&instruction->effect, "else");
}

/* Gives an IR position to the instructions that have no IR value. A branch that ends straight-line
 * code is at its block's terminator. Any other, such as a `join`, is at the position of what
 * executes next, unless that depends on the lane. */
static void position_unmapped(struct rebuild *rebuild, const struct machine_function *function)
{
    for (uint32_t i = function->code.end; i-- > function->code.begin;) {
        struct instruction *instruction = &rebuild->code[i];
        if (instruction->value)
            continue;
        bool skips = is_branch(instruction) && !instruction->effect.is_predicated &&
                     instruction->target > i && instruction->target < function->code.end;
        const struct instruction *next =
            skips ? &rebuild->code[instruction->target] : instruction + 1;
        if (is_branch(instruction) && i > function->code.begin && instruction[-1].value &&
            instruction[-1].effect.flow == ISA_FLOW_NEXT) {
            instruction->position = instruction[-1].value->block->end - 1;
        } else {
            instruction->position =
                next->function == function ? next->position : function->ir->value_count - 1;
            instruction->has_no_position = (is_branch(instruction) && !skips) ||
                                           (next->function == function && next->has_no_position);
        }
    }
}

static void map_to_ir(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_value *stored = NULL;
    size_t searched = 0;
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        struct instruction *instruction = &rebuild->code[i];
        instruction->function = function;
        /* vISA's HWConformity expands a multiplication into a `mul` to the accumulator and a `mach`
         * or `macl`. The listing has the second under the next vISA index. */
        if (i > function->code.begin && ASM_EFFECT_IS(&instruction[-1].effect, "mul") &&
            instruction[-1].effect.destination.kind == ASM_NO_OPERAND &&
            text_starts_with(instruction->effect.mnemonic, "mac"))
            instruction->visa_index = instruction[-1].visa_index;
        if (instruction->visa_index == ASM_NO_INDEX || is_join(instruction) ||
            is_else(instruction) || instruction->offset < rebuild->builder->payload_end)
            continue;
        bool is_same = i > function->code.begin && instruction[-1].value &&
                       instruction[-1].visa_index == instruction->visa_index;
        instruction->value = is_same ? instruction[-1].value
                                     : value_at(function, instruction->visa_index, &searched);
        if (!instruction->value)
            continue;
        /* IGC's CatchAllLineNumber pass puts this placeholder first in a function, and code that
         * vISA adds later gets its index. Past the prologue it says nothing of where that code
         * is. */
        if (is_intrinsic(instruction->value, "CatchAllDebugLine") &&
            instruction->offset >= function->base->scope->prologue_end) {
            instruction->value = NULL;
            continue;
        }
        /* A store takes effect with its `send`, so what follows that is past the store. */
        instruction->position = instruction->value->position + (instruction->value == stored);
        if (instruction->value->opcode == LLVM_STORE && instruction->effect.is_message &&
            instruction->effect.transfer == ASM_NO_TRANSFER)
            stored = instruction->value;
        widen_range(&function->block_code[instruction->value->block->number], i, i + 1);
    }
    position_unmapped(rebuild, function);
}

uint32_t instruction_at(const struct rebuild *rebuild, uint32_t offset)
{
    return array_seek(rebuild->code, rebuild->instruction_count, sizeof(struct instruction),
                      offsetof(struct instruction, offset), offset);
}

/* Attaches a value_info to each IR value. False if the vISA indices do not ascend. */
static bool number_values(struct rebuild *rebuild, struct machine_function *function)
{
    struct llvm_function *ir = function->ir;
    struct value_info *infos = NEW_ARRAY(rebuild, struct value_info, ir->value_count);
    ARRAY_RESERVE(rebuild->scratch, &function->numbered, ir->value_count);
    function->block_code = NEW_ARRAY(rebuild, struct index_range, ir->block_count);
    for (uint32_t i = 0, last = 0; i < ir->value_count && !has_failed(rebuild); i++) {
        struct llvm_value *value = &ir->values[i];
        infos[i].function = function;
        infos[i].point = NO_POINT;
        value->data = &infos[i];
        if (value->visa_index == LLVM_NONE)
            continue;
        if (value->visa_index < last)
            return false;
        last = value->visa_index;
        APPEND(rebuild, &function->numbered, {last, value});
    }
    return function->numbered.count && !has_failed(rebuild);
}

static void add_function(struct rebuild *rebuild, struct function *base)
{
    const char *symbol = base->scope->linkage_name;
    const struct llvm_function *numbered =
        symbol && base->visa ? find_numbered(rebuild, symbol) : NULL;
    struct llvm_function *ir =
        numbered ? llvm_find_function(rebuild->module, numbered->name) : NULL;
    struct machine_function *function = numbered ? NEW(rebuild, struct machine_function) : NULL;
    if (!function || (ir && ir->values))
        return;
    *function = (struct machine_function){.base = base,
                                          .ir = ir,
                                          .code = {instruction_at(rebuild, base->range.begin),
                                                   instruction_at(rebuild, base->range.end)}};
    if (!ir || !llvm_parse_function(ir, rebuild->scratch) || !llvm_take_indices(ir, numbered) ||
        !number_values(rebuild, function)) {
        add_note(rebuild, (struct model_note){
                              .kind = MODEL_NOTE_NOT_REBUILT,
                              .function = base->scope->name,
                              .text = arena_printf(&rebuild->model->arena,
                                                   "the _codegen.ll and the .visa.ll disagree on "
                                                   "%s, so its variables are as IGC claims them",
                                                   base->scope->name),
                              .cure = "dump the kernel again, into an empty folder"});
        return;
    }
    map_to_ir(rebuild, function);
    APPEND(rebuild, &rebuild->functions, function);
    if (base->range.begin == 0)
        rebuild->kernel = function;
}

static void find_callers(struct rebuild *rebuild, const struct machine_function *caller)
{
    FOR_EACH_VALUE (call, caller->ir) {
        if (call->opcode != LLVM_CALL || text_starts_with(call->detail, "llvm."))
            continue;
        FOR_EACH (callee, &rebuild->functions)
            if (strcmp((*callee)->ir->name, call->detail) == 0)
                APPEND(rebuild, &(*callee)->callers, call);
    }
}

void read_code(struct rebuild *rebuild)
{
    read_instructions(rebuild);
    if (rebuild->module->metadata.count == 0 || has_failed(rebuild))
        return;
    FOR_EACH (base, &rebuild->builder->functions)
        add_function(rebuild, base);
    FOR_EACH (function, &rebuild->functions)
        find_callers(rebuild, *function);
}
