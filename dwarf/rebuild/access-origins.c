#include "dwarf/rebuild/access-origins.h"

/* An origin is an argument's number plus 1, or one of these. */
#define NO_ORIGIN 0
#define SEVERAL_ORIGINS UINT32_MAX

static uint32_t origin_of(const uint32_t *origins, const struct llvm_value *value)
{
    return value ? origins[value->position] : NO_ORIGIN;
}

/* Neither what an access returns nor a comparison derives from the address. */
static uint32_t derive(const uint32_t *origins, const struct llvm_value *value)
{
    if (value->opcode == LLVM_ARGUMENT)
        return value->type.class == LLVM_POINTER ? value->position + 1 : NO_ORIGIN;
    if (value_is(value, "load") || value->type.bits == 1 ||
        (value->opcode == LLVM_CALL && !strstr(value->detail, ".pair") &&
         !is_intrinsic(value, "LSC2DBlockCreateAddrPayload")))
        return NO_ORIGIN;
    uint32_t origin = NO_ORIGIN;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        uint32_t own = origin_of(origins, operand_value(value, i));
        if (own != NO_ORIGIN)
            origin = origin == NO_ORIGIN || origin == own ? own : SEVERAL_ORIGINS;
    }
    return origin;
}

void publish_access_origins(struct rebuild *rebuild)
{
    const struct machine_function *kernel = rebuild->kernel;
    uint32_t *origins = kernel ? NEW_ARRAY(rebuild, uint32_t, kernel->ir->value_count) : NULL;
    if (!origins)
        return;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        FOR_EACH_VALUE (value, kernel->ir) {
            uint32_t origin = derive(origins, value);
            has_changed |= origin != origins[value->position];
            origins[value->position] = origin;
        }
    }
    struct model *model = rebuild->model;
    for (uint32_t i = kernel->code.begin; i < kernel->code.end; i++) {
        const struct llvm_value *value = rebuild->code[i].value;
        if (!value || !rebuild->code[i].effect.is_message)
            continue;
        uint32_t address = value->opcode == LLVM_CALL ? 0 : value->operand_count - 1;
        uint32_t origin = origin_of(origins, operand_value(value, address));
        if (origin != NO_ORIGIN && origin != SEVERAL_ORIGINS)
            ARRAY_APPEND(&model->arena, &model->accesses, {rebuild->code[i].offset, origin - 1});
    }
}
