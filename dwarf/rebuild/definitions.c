/* Finds the machine instructions that finish computing each tracked value. No dump links an IR
 * value to a vISA variable. But the vISA instructions emitted for it are known, the last of them
 * writes it, and the listing's `.declare` lines give that variable's registers. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/registers.h"

struct indexed_instruction {
    uint32_t visa_index;
    struct instruction *instruction;
};

struct numbered_declaration {
    uint32_t number;
    const char *text;
};

struct finder {
    struct rebuild *rebuild;
    const struct visa_text *visa;
    ARRAY(struct indexed_instruction) code;          /* by index, then by offset */
    ARRAY(struct numbered_declaration) declarations; /* by number; each function has its own */
};

/* Where one half of a SIMD32 thread, or all of a narrower one, has a value. */
struct definition {
    struct llvm_value *value;
    uint32_t first_index,
        index; /* the first vISA instruction emitted for it, and the one that leaves it */
    struct visa_result result;
    uint32_t lanes;
};

void track_slice(struct rebuild *rebuild, struct slice slice)
{
    if (!slice.value || info_of(slice.value)->is_tracked)
        return;
    ARRAY(struct llvm_value *) pending = {0};
    APPEND(rebuild, &pending, slice.value);
    while (pending.count) {
        struct llvm_value *value = pending.items[--pending.count];
        struct value_info *info = info_of(value);
        if (info->is_tracked)
            continue;
        info->is_tracked = true;
        if (narrow_operand(value) && (slice = slice_of(value->operands, 0)).value)
            APPEND(rebuild, &pending, slice.value);
        size_t count = value->opcode == LLVM_PHI        ? value->operand_count / 2
                       : value->opcode == LLVM_ARGUMENT ? info->function->callers.count
                                                        : 0;
        for (size_t i = 0; i < count; i++) {
            const struct llvm_value *user =
                value->opcode == LLVM_PHI ? value : info->function->callers.items[i];
            size_t operand = value->opcode == LLVM_PHI ? 2 * i : value->position;
            for (uint32_t j = 0; j < word_count(value->type) && operand < user->operand_count; j++)
                if ((slice = slice_of(&user->operands[operand], j)).value)
                    APPEND(rebuild, &pending, slice.value);
        }
    }
}

/* The lanes of a residence that start in bytes which the instruction writes. */
static uint32_t lanes_written(const struct asm_effect *effect, const struct residence *residence)
{
    const struct asm_operand *to = &effect->destination;
    if (to->kind != ASM_REGISTER)
        return 0;
    uint32_t stride = effect->span || !to->stride ? 1 : to->stride;
    uint32_t span = effect->span ? effect->span : (effect->lane_count - 1) * stride + to->size;
    uint32_t lanes = 0;
    for (uint32_t lane = 0; lane < 32; lane++) {
        uint32_t at = residence->address + lane * residence->stride - to->address;
        if (at < span && (effect->span || at % stride < to->size))
            lanes |= 1U << lane;
    }
    return lanes & residence->lanes;
}

/* The residence of one word, given where the value starts for lane 0 and how far apart its lanes
 * are. A vector is stored element by element, and a `send` starts each on a new register. */
static struct residence residence_of(const struct finder *finder,
                                     const struct definition *definition, uint32_t word,
                                     int32_t address, uint32_t stride)
{
    struct llvm_type type = definition->value->type;
    uint32_t per_element = word_count(type) / type.count, grf_size = finder->rebuild->grf_size;
    uint32_t element_stride = stride * __builtin_popcount(definition->lanes);
    if (stride == 0)
        element_stride = type.bits / 8;
    else if (element_stride < grf_size && definition->result.is_message)
        element_stride = grf_size;
    return (struct residence){.slice = slice_of_value(definition->value, word),
                              .address = address + (int32_t)(word / per_element * element_stride +
                                                             word % per_element * WORD_SIZE),
                              .stride = stride,
                              .size = word_size(type),
                              .lanes = definition->lanes};
}

/* Adds the residence to the results of the machine instructions that write it. Going backwards, the
 * first to write a lane is the one that completes it. Returns whether any does. */
static bool add_to_writers(struct finder *finder, const struct definition *definition,
                           struct residence residence)
{
    uint32_t wanted = residence.lanes;
    size_t first = ARRAY_SEEK(&finder->code, visa_index, definition->first_index);
    for (size_t i = ARRAY_SEEK(&finder->code, visa_index, definition->index + 1); i-- > first;) {
        struct instruction *instruction = finder->code.items[i].instruction;
        struct residence result = residence;
        if (instruction->effect.transfer == ASM_FILL ||
            !(result.lanes = lanes_written(&instruction->effect, &residence)))
            continue;
        APPEND(finder->rebuild, &instruction->results, result);
        residence.lanes &= ~result.lanes;
    }
    return residence.lanes != wanted;
}

/* Uses the registers that the listing declares for the vISA variable. False if none is written. */
static bool define_in_declared(struct finder *finder, const struct definition *definition)
{
    const struct visa_result *result = &definition->result;
    struct llvm_type type = definition->value->type;
    uint32_t size = type.bits / 8, element_size = result->variable->element_size;
    uint32_t offset = result->row * finder->rebuild->grf_size + result->column * element_size;
    uint32_t stride = definition->lanes == UINT32_MAX && result->lane_count < 32 ? 0
                      : result->is_message                                       ? size
                                           : result->stride * element_size;
    /* A value that is put together from parts starts where its variable does. */
    if (type.count > 1 || element_size < size)
        offset = result->is_message ? offset : 0;
    else
        offset -= (result->first_lane - __builtin_ctz(definition->lanes)) * stride;
    int32_t start = (int32_t)(result->variable->root_offset + offset -
                              __builtin_ctz(definition->lanes) * stride);
    bool is_found = false;
    for (size_t i = ARRAY_SEEK(&finder->declarations, number, result->variable->root);
         i < finder->declarations.count && !is_found; i++) {
        struct asm_declaration declared;
        if (finder->declarations.items[i].number != result->variable->root)
            break;
        if (!asm_read_declaration(finder->declarations.items[i].text, &declared) ||
            declared.is_alias)
            continue;
        int32_t address = (int32_t)(declared.reg * finder->rebuild->grf_size + declared.byte);
        for (uint32_t word = 0; word < word_count(type); word++)
            is_found |=
                add_to_writers(finder, definition,
                               residence_of(finder, definition, word, address + start, stride));
    }
    return is_found;
}

/* Whether the machine instruction does the vISA instruction's own operation, rather than moves its
 * operands or result. vISA's `min` and `max` become `sel`. */
static bool computes(const struct asm_effect *effect, const struct visa_result *result)
{
    if (effect->transfer == ASM_SPILL || effect->transfer == ASM_FILL)
        return false;
    if (result->is_message || effect->is_message)
        return result->is_message && effect->is_message;
    return effect->destination.size == result->variable->element_size &&
           (strcmp(effect->mnemonic, result->opcode) == 0 ||
            strcmp(effect->mnemonic, "math") == 0 ||
            (text_starts_with(effect->mnemonic, "mac") && strcmp(result->opcode, "mul") == 0) ||
            (strcmp(effect->mnemonic, "sel") == 0 && *result->opcode == 'm' &&
             result->opcode[1] != 'o'));
}

/* The fallback for a variable that was spilled, or coalesced with the one to which it is copied:
 * the value first appears in the operation's own destination. */
static void define_in_destination(struct finder *finder, const struct definition *definition)
{
    struct llvm_type type = definition->value->type;
    bool is_uniform = definition->result.lane_count == 1;
    uint32_t lanes = definition->lanes;
    if (!definition->result.is_message &&
        (type.count > 1 || definition->result.variable->element_size != type.bits / 8U))
        return;
    size_t first = ARRAY_SEEK(&finder->code, visa_index, definition->index);
    for (size_t i = ARRAY_SEEK(&finder->code, visa_index, definition->index + 1); i-- > first;) {
        struct instruction *instruction = finder->code.items[i].instruction;
        const struct asm_effect *effect = &instruction->effect;
        if (!computes(effect, &definition->result))
            continue;
        uint32_t stride = is_uniform           ? 0
                          : effect->is_message ? type.bits / 8U
                                               : effect->destination.stride;
        uint32_t own =
            is_uniform ? lanes : lanes & lane_mask(effect->first_lane, effect->lane_count);
        lanes &= ~own;
        for (uint32_t word = 0;
             own && effect->destination.kind == ASM_REGISTER && word < word_count(type); word++) {
            struct residence residence = residence_of(
                finder, definition, word,
                (int32_t)(effect->destination.address - effect->first_lane * stride), stride);
            residence.lanes = own;
            APPEND(finder->rebuild, &instruction->results, residence);
        }
    }
}

/* Whether the variable is as large as the value needs, so is not just a part or a flag. */
static bool fits(const struct finder *finder, const struct visa_result *result,
                 struct llvm_type type)
{
    uint32_t size = type.bits / 8;
    const struct visa_variable *variable = result->variable;
    if (!variable || !variable->root)
        return false;
    if (result->is_message)
        return size >= WORD_SIZE && (result->lane_count > 1 || type.count == 1 ||
                                     variable->size < type.count * finder->rebuild->grf_size);
    const struct visa_variable *root =
        &finder->visa->variables
             .items[ARRAY_SEEK(&finder->visa->variables, number, variable->root)];
    return variable->element_size == size ||
           (root->element_size == size && result->stride * variable->element_size == size);
}

/* Whether the value is the last with code before its block's terminator. IGC's
 * EmitPass::MovPhiSources puts the copies for the successors' phis there. */
static bool feeds_phi(const struct llvm_value *value, const struct llvm_value *next)
{
    return !next || next->block != value->block || next->position + 1 == next->block->end;
}

/* Defines the value for one SIMD half, from the last vISA instruction before `end` that writes for
 * those lanes. With `may_end_in_copies`, trailing copies for phis are passed over. `is_first` is
 * for the low word of an `add.pair` or the like, which the first operation writes. */
static void find_in_half(struct finder *finder, struct definition definition, size_t end,
                         bool may_end_in_copies, bool is_first)
{
    const struct visa_text *visa = finder->visa;
    struct definition found = {0};
    size_t begin = visa_text_seek(visa, definition.first_index);
    for (size_t i = begin; i < end; i++) {
        struct visa_result result = visa_text_result(visa, &visa->instructions.items[i]);
        bool is_uniform = result.lane_count == 1 ||
                          (result.ignores_mask && result.lane_count < 8 && !result.is_message);
        if (!result.variable ||
            (!is_uniform && !(lane_mask(result.first_lane, result.lane_count) & definition.lanes)))
            continue;
        bool is_whole = found.value && fits(finder, &found.result, definition.value->type);
        bool completes = is_whole && result.variable->root == found.result.variable->root &&
                         (result.row != found.result.row || result.column != found.result.column);
        if (is_first && found.value && !found.result.is_copy)
            break;
        if (may_end_in_copies && result.is_copy && is_whole && !completes)
            continue;
        found = definition;
        found.index = visa->instructions.items[i].index;
        found.result = result;
        if (is_uniform) {
            found.result.lane_count = 1;
            found.lanes = UINT32_MAX;
        } else if (result.lane_count == 32) {
            found.lanes = UINT32_MAX;
        }
    }
    if (!found.value || !fits(finder, &found.result, found.value->type) ||
        (found.lanes == UINT32_MAX && !(definition.lanes & 1)))
        return;
    if (!define_in_declared(finder, &found))
        define_in_destination(finder, &found);
}

/* A cast that changes no bit has no definition of its own. It leaves at most a move, which
 * registers.c follows. */
static bool is_defined_here(struct llvm_value *value)
{
    bool extends = value_is(value, "sext") || value_is(value, "zext") || value_is(value, "ashr");
    if (!extends && !info_of(value)->is_tracked)
        return false;
    struct slice first = slice_of_value(value, 0);
    return first.value && info_of(first.value)->is_tracked && (first.value == value || extends);
}

static void find_definition(struct finder *finder, const struct machine_function *function,
                            size_t number)
{
    struct llvm_value *value = function->numbered.items[number].value;
    if (!word_count(value->type) || word_count(value->type) > PART_LIMIT || !is_defined_here(value))
        return;
    const struct llvm_value *pair =
        value_is(value, "extractvalue") ? operand_value(value, 0) : NULL;
    const struct llvm_value *next =
        number + 1 < function->numbered.count ? function->numbered.items[number + 1].value : NULL;
    bool is_first = pair && next && operand_value(next, 0) == pair;
    if (is_first)
        next = number + 2 < function->numbered.count ? function->numbered.items[number + 2].value
                                                     : NULL;
    size_t after =
        ARRAY_SEEK(&function->numbered, visa_index, next ? next->visa_index + 1 : UINT32_MAX);
    size_t end = visa_text_seek(finder->visa, next ? next->visa_index : UINT32_MAX);
    bool may_end_in_copies = feeds_phi(value, function->numbered.items[after - 1].value);
    uint32_t width = finder->rebuild->simd_width;
    for (uint32_t lane = 0; lane < width; lane += PLACE_HALF_LANES)
        find_in_half(finder,
                     (struct definition){.value = value,
                                         .first_index = value->visa_index,
                                         .lanes = lane_mask(lane, width < 16 ? width : 16)},
                     end, may_end_in_copies, is_first);
}

void find_definitions(struct rebuild *rebuild, struct machine_function *function)
{
    struct finder finder = {.rebuild = rebuild, .visa = function->base->visa};
    ARRAY_RESERVE(rebuild->scratch, &finder.code, function->code.end - function->code.begin);
    for (uint32_t i = function->code.begin; i < function->code.end; i++)
        if (rebuild->code[i].value)
            APPEND(rebuild, &finder.code, {rebuild->code[i].visa_index, &rebuild->code[i]});
    ARRAY_RESERVE(rebuild->scratch, &finder.declarations,
                  rebuild->sources->listing->declarations.count);
    FOR_EACH (text, &rebuild->sources->listing->declarations)
        if (**text == 'V')
            APPEND(rebuild, &finder.declarations, {asm_declared_number(*text), *text});
    if (!finder.code.count || !finder.declarations.count)
        return;
    ARRAY_SORT_BY(&finder.code, visa_index);
    ARRAY_SORT_BY(&finder.declarations, number);
    for (size_t i = 0; i < function->numbered.count; i++)
        find_definition(&finder, function, i);
}
