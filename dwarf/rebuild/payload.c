/* The thread payload: what a hardware thread finds in its registers when it starts. It has the
 * kernel's arguments, and what the work items' indices are computed from. The registers are soon
 * reused, but the emulator keeps a copy, the entry copy. */
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/arguments.h"

enum {
    DEPTH_LIMIT = 8
};

/* False if the vISA variable cannot be this argument's, so that the pairing has gone wrong. */
static bool take_input(const struct llvm_value *argument, const struct visa_variable *variable)
{
    struct llvm_type type = argument->type;
    bool fits = word_count(type) && variable->element_size == type.bits / 8U;
    if (fits)
        info_of(argument)->input = variable->input_offset;
    return fits || !word_count(type) || type.class == LLVM_POINTER;
}

static bool *find_used(struct rebuild *rebuild, const struct llvm_function *ir)
{
    bool *is_used = NEW_ARRAY(rebuild, bool, ir->argument_count + 1);
    FOR_EACH_VALUE (user, ir) {
        for (uint32_t i = 0; is_used && user->variable == LLVM_NONE && i < user->operand_count;
             i++) {
            const struct llvm_value *value = operand_value(user, i);
            if (value && value->opcode == LLVM_ARGUMENT)
                is_used[value->position] = true;
        }
    }
    return is_used;
}

/* The payload has local pointers, then global ones, then constant ones, and then the values. It
 * does not have the private pointer that stands for a struct, whose fields IGC adds as arguments.
 */
static int payload_class(struct llvm_type type)
{
    if (type.class == LLVM_POINTER && type.space == 0)
        return -1;
    if (type.class != LLVM_POINTER)
        return 3;
    return type.space == LLVM_LOCAL_SPACE ? 0 : type.space == LLVM_CONSTANT_SPACE ? 2 : 1;
}

/* Arguments that the code does not use are declared last, in the payload's order. */
static void find_unused_inputs(const struct llvm_function *ir, const bool *is_used, uint32_t count,
                               const struct visa_variable *next, const struct visa_variable *end)
{
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++)
        left += !is_used[i] && payload_class(ir->values[i].type) >= 0;
    for (const struct visa_variable *variable = next; variable < end; variable++)
        left -= variable->input_offset != 0;
    for (int class = 0; left == 0 && class <= 3; class ++) {
        for (uint32_t i = 0; i < count; i++) {
            if (is_used[i] || payload_class(ir->values[i].type) != class)
                continue;
            while (!next->input_offset)
                next++;
            if (!take_input(&ir->values[i], next++))
                return;
        }
    }
}

static const struct visa_variable *next_root(const struct visa_variable *variable,
                                             const struct visa_variable *end)
{
    while (variable < end && variable->root != variable->number)
        variable++;
    return variable;
}

/* Pairs the IR's arguments with vISA variables by their order. IGC first declares a variable for
 * each argument of the source, or for each that the code uses. Then come those of its
 * AddImplicitArgs pass, starting with r0, which is followed by an alias of the register. */
void find_inputs(struct rebuild *rebuild)
{
    const struct llvm_function *ir = rebuild->kernel ? rebuild->kernel->ir : NULL;
    const struct visa_text *visa = ir ? rebuild->kernel->base->visa : NULL;
    const bool *is_used = ir && visa->variables.count ? find_used(rebuild, ir) : NULL;
    if (!is_used)
        return;
    const struct visa_variable *end = visa->variables.items + visa->variables.count;
    const struct visa_variable *next =
        visa->variables.items + ARRAY_SEEK(&visa->variables, number, FIRST_ARGUMENT);
    uint32_t count = 0, used_count = 0, declared_count = 0;
    for (; count < ir->argument_count && strcmp(ir->values[count].name, "r0") != 0; count++)
        used_count += is_used[count];
    for (const struct visa_variable *own = next; own < end && own->root; own++)
        declared_count += own->root == own->number;
    declared_count--;
    if (declared_count != count && declared_count != used_count)
        return;
    for (uint32_t i = 0; i < ir->argument_count; i++) {
        const struct llvm_value *argument = &ir->values[i];
        if (i < count && declared_count != count && !is_used[i])
            continue;
        if ((next = next_root(next, end)) == end || !take_input(argument, next))
            return;
        bool is_per_lane = info_of(argument)->is_per_lane =
            i > count && text_starts_with(argument->name, "localId");
        /* SIMD32 on 32-byte registers has one variable for each half, next to each other. */
        next += 1 + (is_per_lane && next->size < 2 * rebuild->simd_width && next + 1 < end);
    }
    if (declared_count != count)
        find_unused_inputs(ir, is_used, count, next, end);
}

/* A callee's argument counts only if every call passes the same word of the payload. */
static uint32_t trace_to_entry(const struct rebuild *rebuild, struct slice slice, int depth)
{
    if (slice.kind != SLICE_WORD || slice.value->opcode != LLVM_ARGUMENT || depth == DEPTH_LIMIT)
        return 0;
    const struct value_info *info = info_of(slice.value);
    if (info->function == rebuild->kernel)
        return info->input && !info->is_per_lane
                   ? info->input + slice.number * word_size(slice.value->type)
                   : 0;
    uint32_t address = 0;
    FOR_EACH (call, &info->function->callers) {
        uint32_t position = slice.value->position;
        uint32_t passed =
            position < (*call)->operand_count
                ? trace_to_entry(rebuild, slice_of(&(*call)->operands[position], slice.number),
                                 depth + 1)
                : 0;
        if (!passed || (address && passed != address))
            return 0;
        address = passed;
    }
    return address;
}

uint32_t entry_address(const struct rebuild *rebuild, struct slice slice)
{
    return trace_to_entry(rebuild, slice, 0);
}

static uint32_t input_named(const struct rebuild *rebuild, const char *name)
{
    const struct llvm_function *ir = rebuild->kernel ? rebuild->kernel->ir : NULL;
    for (uint32_t i = 0; ir && i < ir->argument_count; i++)
        if (strcmp(ir->values[i].name, name) == 0)
            return info_of(&ir->values[i])->input;
    return 0;
}

const struct place *register_place(struct rebuild *rebuild, enum place_space space, int64_t address,
                                   uint32_t size, uint32_t stride)
{
    uint32_t reg = address > 0 ? address / rebuild->grf_size : 0;
    bool is_accumulator = reg >= ASM_FIRST_ACCUMULATOR;
    struct place place = {.space = is_accumulator ? PLACE_ACCUMULATOR : space,
                          .size = size,
                          .reg = is_accumulator ? reg - ASM_FIRST_ACCUMULATOR : reg,
                          .offset = address - (int64_t)reg * rebuild->grf_size,
                          .stride = stride};
    return arena_copy(&rebuild->model->arena, &place, sizeof place);
}

/* A global index is the group's index times its size, plus the local index and the offset. */
const struct place *index_place(struct rebuild *rebuild, const struct source_value *index)
{
    static const char *const local_ids[] = {"localIdX", "localIdY", "localIdZ"};
    static const uint32_t group_id_words[] = {1, 6, 7}; /* of r0 */
    uint32_t dimension = index->number, shift = WORD_SIZE * dimension;
    uint32_t local_id = input_named(rebuild, local_ids[dimension]);
    uint32_t size = input_named(rebuild, "enqueuedLocalSize");
    uint32_t offset = input_named(rebuild, "globalOffset");
    offset = offset ? offset : input_named(rebuild, "payloadHeader");
    if (!local_id || (index->kind == ASSIGN_GLOBAL_ID && (!size || !offset)))
        return NULL;
    struct place place = {.space = PLACE_VALUE,
                          .terms = {register_place(rebuild, PLACE_ENTRY, local_id, 2, 2)},
                          .index = PLACE_LOCAL_INDEX,
                          .dimension = dimension};
    if (index->kind == ASSIGN_GLOBAL_ID) {
        place.index = PLACE_GLOBAL_INDEX;
        place.terms[1] = place.terms[0];
        place.terms[0] = register_place(
            rebuild, PLACE_ENTRY, WORD_SIZE * (int64_t)group_id_words[dimension], WORD_SIZE, 0);
        place.factor = register_place(rebuild, PLACE_ENTRY, size + shift, WORD_SIZE, 0);
        place.terms[2] = register_place(rebuild, PLACE_ENTRY, offset + shift, WORD_SIZE, 0);
    }
    return arena_copy(&rebuild->model->arena, &place, sizeof place);
}
