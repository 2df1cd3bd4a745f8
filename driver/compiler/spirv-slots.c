/* The parameter gets a new id, and its old one goes to the slot, so that no use has to change. */
#include "driver/compiler/spirv-slots.h"

#include <stdlib.h>

#include "driver/compiler/traps/address.h"

enum {
    WORD_DECLARED_ADDRESS = 6,
    DEBUG_DECLARE = 28,
};

/* By id. */
struct slot {
    uint32_t parameter, size; /* new ids; 0 unless it gets a slot */
    bool is_entry_point;
};

struct pass {
    const struct buffer *module;
    struct spirv_index index;
    struct slot *slots;
    uint32_t next_id, int_type;
    struct buffer declarations;
};

static struct slot *slot_of(const struct pass *pass, uint32_t id)
{
    return &pass->slots[id < pass->index.count ? id : 0];
}

static void add_slot(struct pass *pass, uint32_t id)
{
    struct slot *slot = slot_of(pass, id);
    if (opcode(spirv_definition(&pass->index, id)) != SpvOpFunctionParameter || slot->parameter ||
        !(pass->index.ids[id].is_result || pass->index.ids[id].is_by_value) ||
        slot_of(pass, pass->index.ids[id].function)->is_entry_point ||
        address_storage_of(&pass->index, id) != SpvStorageClassFunction)
        return;
    uint64_t size = address_pointee_size(&pass->index, id);
    if (!size || size > UINT32_MAX || !pass->int_type)
        return;
    slot->parameter = pass->next_id++;
    EMIT(&pass->declarations, SpvOpConstant, pass->int_type, slot->size = pass->next_id++,
         (uint32_t)size);
}

static bool is_parameter_attribute(const uint32_t *at)
{
    return opcode(at) == SpvOpDecorate && word(at, 2) == SpvDecorationFuncParamAttr;
}

static void survey(struct pass *pass)
{
    uint32_t debug_set = spirv_debug_set(pass->module);
    for (const uint32_t *at = NULL; (at = spirv_next(pass->module, at));) {
        if (opcode(at) == SpvOpEntryPoint)
            slot_of(pass, word(at, 2))->is_entry_point = true;
        else if (opcode(at) == SpvOpTypeInt && word(at, 2) == 32)
            pass->int_type = at[1];
        else if (is_extended(at, debug_set, DEBUG_DECLARE))
            add_slot(pass, word(at, WORD_DECLARED_ADDRESS));
    }
}

enum step {
    DECLARE,
    COPY_IN,
    COPY_OUT,
};

static void put_step(const struct pass *pass, const uint32_t *function, enum step step,
                     struct buffer *out)
{
    for (const uint32_t *at = function;
         (at = spirv_next(pass->module, at)) && opcode(at) == SpvOpFunctionParameter;) {
        uint32_t id = word(at, RESULT);
        const struct slot *slot = slot_of(pass, id);
        if (!slot->parameter)
            continue;
        bool is_result = pass->index.ids[id].is_result;
        if (step == DECLARE)
            EMIT(out, SpvOpVariable, at[TYPE], id, SpvStorageClassFunction);
        else if (step == COPY_IN && !is_result)
            EMIT(out, SpvOpCopyMemorySized, id, slot->parameter, slot->size);
        else if (step == COPY_OUT && is_result)
            EMIT(out, SpvOpCopyMemorySized, slot->parameter, id, slot->size);
    }
}

static void copy(const struct pass *pass, struct buffer *out)
{
    const uint32_t *function = NULL;
    bool has_block = false, is_among_variables = false;
    buffer_append(out, pass->module->data, spirv_offset_after(pass->module, NULL));
    for (const uint32_t *at = NULL; (at = spirv_next(pass->module, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpFunction) {
            if (!function)
                buffer_append(out, pass->declarations.data, pass->declarations.size);
            function = at;
            has_block = false;
        }
        if (is_among_variables && code != SpvOpVariable) {
            put_step(pass, function, COPY_IN, out);
            is_among_variables = false;
        }
        if (code == SpvOpReturn && function)
            put_step(pass, function, COPY_OUT, out);
        size_t offset = spirv_copy(out, at);
        uint32_t target = code == SpvOpFunctionParameter ? RESULT : is_parameter_attribute(at);
        if (target && slot_of(pass, word(at, target))->parameter)
            spirv_patch(out, offset, target, slot_of(pass, at[target])->parameter);
        if (code == SpvOpLabel && function && !has_block) {
            put_step(pass, function, DECLARE, out);
            has_block = is_among_variables = true;
        }
    }
    spirv_patch(out, 0, SPIRV_HEADER_BOUND, pass->next_id);
}

bool spirv_slots_add(const struct buffer *module, struct buffer *out)
{
    struct pass pass = {.module = module};
    if (!spirv_index_init(&pass.index, module))
        return false;
    pass.next_id = pass.index.count;
    pass.slots = calloc(pass.index.count + 1, sizeof *pass.slots);
    if (pass.slots)
        survey(&pass);
    bool is_changed = pass.declarations.size && !pass.declarations.failed;
    if (is_changed)
        copy(&pass, out);
    buffer_deinit(&pass.declarations);
    free(pass.slots);
    free(pass.index.ids);
    return is_changed;
}
