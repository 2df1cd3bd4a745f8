#include "inspect/register-names.h"

#include <string.h>

#include "inspect/type-text.h"

enum {
    REGISTER_LIMIT = 256
};

/* The lanes of one variable, or of one piece of it, over a range of the code. */
struct live_range {
    struct model_range range;
    uint64_t first, end; /* bytes of the register file */
    uint64_t size, stride;
    const char *name;
    bool is_inferred;
};

struct register_names {
    struct arena *arena;
    uint32_t grf_size, lanes;
    ARRAY(struct live_range) live_ranges[REGISTER_LIMIT]; /* by each register that they touch */
};

static void add_place(struct register_names *names, const struct place *place, uint32_t lanes,
                      struct live_range live)
{
    enum {
        SIZE_LIMIT = 1 << 16
    };
    if (!place || place->space != PLACE_GRF || (uint64_t)place->stride > SIZE_LIMIT ||
        (uint64_t)place->offset > SIZE_LIMIT || live.size > SIZE_LIMIT)
        return;
    live.stride = (uint64_t)place->stride;
    live.first = (uint64_t)place->reg * names->grf_size + (uint64_t)place->offset;
    live.end = live.first + live.stride * (lanes - 1) + live.size;
    for (uint64_t reg = live.first / names->grf_size;
         reg < REGISTER_LIMIT && reg * names->grf_size < live.end; reg++)
        ARRAY_APPEND(names->arena, &names->live_ranges[reg], live);
}

static void add_location(struct register_names *names, const struct model_variable *variable,
                         const struct model_location *location)
{
    const struct model_type *type = location->stored_type ? location->stored_type : variable->type;
    uint64_t offset = 0, whole = type ? type->size : 0;
    for (size_t i = 0; i < location->piece_count; i++) {
        const struct piece *piece = &location->pieces[i];
        struct live_range live = {.range = location->range,
                                  .size = piece->size ? piece->size : whole,
                                  .name = variable->name,
                                  .is_inferred = location->evidence == EVIDENCE_INFERRED};
        SCOPED(buffer) part = {0};
        if (location->piece_count > 1 && type_put_part(&part, type, offset, live.size))
            live.name = arena_printf(names->arena, "%s%s", variable->name, buffer_text(&part));
        offset += live.size;
        if (!live.name)
            return;
        add_place(names, piece->lower, piece->upper ? PLACE_HALF_LANES : names->lanes, live);
        add_place(names, piece->upper, PLACE_HALF_LANES, live);
    }
}

static void add_scope(struct register_names *names, const struct model_scope *scope)
{
    for (const struct model_variable *variable = scope->variables; variable;
         variable = variable->next)
        for (size_t i = 0; i < variable->location_count; i++)
            add_location(names, variable, &variable->locations[i]);
    for (const struct model_scope *child = scope->children; child; child = child->next)
        add_scope(names, child);
}

struct register_names *register_names_create(const struct model *model, struct arena *arena)
{
    struct register_names *names = ARENA_NEW(arena, struct register_names);
    if (!names)
        return NULL;
    names->arena = arena;
    /* While the size is unknown no variable has run into a second register, so the larger fits. */
    names->grf_size = model->grf_size ? model->grf_size : 64;
    names->lanes = model->simd_width ? model->simd_width : 1;
    for (size_t i = 0; i < model->function_count; i++)
        add_scope(names, model->functions[i]);
    return arena->failed ? NULL : names;
}

struct search {
    const struct register_names *names;
    struct named_operand *found;
    size_t count, capacity;
};

static bool is_repeated(const struct search *search, const struct named_operand *operand)
{
    for (size_t i = 0; i < search->count; i++) {
        const struct named_operand *known = &search->found[i];
        if (known->length == operand->length && strcmp(known->name, operand->name) == 0 &&
            memcmp(known->operand, operand->operand, operand->length) == 0)
            return true;
    }
    return false;
}

static void name_operand(struct search *search, const struct isa_operand *source,
                         const struct listed_instruction *instruction)
{
    bool is_written = source->role == ROLE_DESTINATION;
    uint32_t offset = instruction->offset + (is_written ? instruction->size : 0);
    uint64_t reg = source->number, byte = isa_operand_offset(source, search->names->grf_size);
    for (size_t i = 0; reg < REGISTER_LIMIT && i < search->names->live_ranges[reg].count; i++) {
        const struct live_range *live = &search->names->live_ranges[reg].items[i];
        if (offset < live->range.begin || offset >= live->range.end || byte < live->first ||
            byte >= live->end ||
            (live->stride && (byte - live->first) % live->stride >= live->size))
            continue;
        struct named_operand operand = {source->name.begin, source->name.end - source->name.begin,
                                        live->name, is_written, live->is_inferred};
        if (search->count < search->capacity && !is_repeated(search, &operand))
            search->found[search->count++] = operand;
    }
}

size_t register_names_find(const struct register_names *names,
                           const struct listed_instruction *instruction,
                           struct named_operand *found, size_t capacity)
{
    struct search search = {names, found, 0, capacity};
    struct isa_instruction parsed;
    isa_parse(&parsed, instruction->text);
    /* A subregister with no type holds a return address. */
    for (const struct isa_operand *operand = parsed.operands;
         operand < parsed.operands + parsed.operand_count; operand++)
        if (operand->kind == OPERAND_REGISTER && operand->file == ISA_GRF &&
            (operand->type || !operand->has_subregister))
            name_operand(&search, operand, instruction);
    return search.count;
}
