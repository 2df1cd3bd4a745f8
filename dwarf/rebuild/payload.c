/* What a thread finds in its registers when it starts: the kernel's arguments, and what its work
 * items' indices are made of. The registers are soon reused, but an emulator keeps a copy. */
#include <string.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    FIRST_ARGUMENT = 34, /* V0032 and V0033 are r0 */
    DEPTH_LIMIT = 8,
};

/* IGC declares a variable for each argument of the IR, in their order, before any other. */
void find_inputs(struct rebuild *rebuild)
{
    if (!rebuild->kernel)
        return;
    const struct llvm_function *ir = rebuild->kernel->ir;
    const struct visa_text *visa = rebuild->kernel->function->visa;
    size_t next = ARRAY_SEEK(&visa->variables, number, FIRST_ARGUMENT);
    for (uint32_t i = 0; i < ir->argument_count; i++, next++) {
        while (next < visa->variables.count &&
               visa->variables.items[next].root != visa->variables.items[next].number)
            next++;
        if (next == visa->variables.count)
            return;
        const struct visa_variable *variable = &visa->variables.items[next];
        struct llvm_type type = ir->values[i].type;
        bool is_per_lane = strncmp(ir->values[i].name, "localId", strlen("localId")) == 0;
        if (word_count(type) && variable->element_size != type.bits / 8U &&
            type.class != LLVM_POINTER)
            return;
        if (word_count(type) && variable->element_size == type.bits / 8U)
            use_of(&ir->values[i])->input = variable->input_offset;
        use_of(&ir->values[i])->is_per_lane = is_per_lane;
        /* SIMD32 on narrow registers has a variable for each half, next to each other. */
        next += is_per_lane && variable->size < 2 * rebuild->simd_width;
    }
}

static uint32_t trace_to_entry(const struct rebuild *rebuild, struct atom atom, int depth)
{
    if (atom.kind != ATOM_WORD || atom.value->opcode != LLVM_ARGUMENT || depth == DEPTH_LIMIT)
        return 0;
    const struct value_use *use = use_of(atom.value);
    if (use->unit == rebuild->kernel)
        return use->input && !use->is_per_lane
                   ? use->input + atom.number * word_size(atom.value->type)
                   : 0;
    uint32_t address = 0;
    FOR_EACH (call, &use->unit->callers) {
        uint32_t position = atom.value->position;
        uint32_t passed =
            position < (*call)->operand_count
                ? trace_to_entry(rebuild, atom_of(&(*call)->operands[position], atom.number),
                                 depth + 1)
                : 0;
        if (!passed || (address && passed != address))
            return 0;
        address = passed;
    }
    return address;
}

uint32_t entry_address(const struct rebuild *rebuild, struct atom atom)
{
    return trace_to_entry(rebuild, atom, 0);
}

static uint32_t input_named(const struct rebuild *rebuild, const char *name)
{
    const struct llvm_function *ir = rebuild->kernel ? rebuild->kernel->ir : NULL;
    for (uint32_t i = 0; ir && i < ir->argument_count; i++)
        if (strcmp(ir->values[i].name, name) == 0)
            return use_of(&ir->values[i])->input;
    return 0;
}

const struct place *register_place(struct rebuild *rebuild, enum place_space space, int64_t address,
                                   uint32_t size, uint32_t stride)
{
    uint32_t reg = address > 0 ? address / rebuild->grf_size : 0;
    struct place place = {.space = space,
                          .size = size,
                          .reg = reg,
                          .offset = address - (int64_t)reg * rebuild->grf_size,
                          .stride = stride};
    return arena_copy(&rebuild->model->arena, &place, sizeof place);
}

/* A global index is the group's index times its size, plus the local index and the offset. */
const struct place *index_place(struct rebuild *rebuild, const struct python_assignment *index)
{
    static const char *const local_ids[] = {"localIdX", "localIdY", "localIdZ"};
    static const uint32_t group_id_words[] = {1, 6, 7}; /* of r0 */
    uint32_t dimension = index->number, shift = WORD_SIZE * dimension;
    uint32_t local_id = input_named(rebuild, local_ids[dimension]);
    uint32_t size = input_named(rebuild, "enqueuedLocalSize");
    uint32_t offset = input_named(rebuild, "globalOffset");
    offset = offset ? offset : input_named(rebuild, "payloadHeader");
    if (!local_id || (index->kind == PYTHON_GLOBAL_ID && (!size || !offset)))
        return NULL;
    struct place place = {.space = PLACE_VALUE,
                          .terms = {register_place(rebuild, PLACE_ENTRY, local_id, 2, 2)}};
    if (index->kind == PYTHON_GLOBAL_ID) {
        place.terms[1] = place.terms[0];
        place.terms[0] = register_place(
            rebuild, PLACE_ENTRY, WORD_SIZE * (int64_t)group_id_words[dimension], WORD_SIZE, 0);
        place.factor = register_place(rebuild, PLACE_ENTRY, size + shift, WORD_SIZE, 0);
        place.terms[2] = register_place(rebuild, PLACE_ENTRY, offset + shift, WORD_SIZE, 0);
    }
    return arena_copy(&rebuild->model->arena, &place, sizeof place);
}
