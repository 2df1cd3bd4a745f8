/* The mangled name has the arguments' types, the listing has the registers that they arrive in, and
 * a line's instructions show where it leaves a work item's index. */
#include "dwarf/rebuild/without-ir.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/arguments.h"
#include "dwarf/rebuild/register-state.h"
#include "dwarf/rebuild/sources.h"

enum {
    FIELD_LIMIT = 80
};

struct reader {
    struct rebuild *rebuild;
    const struct asm_text *listing;
    struct instance root;
    size_t next_pointer, next_value; /* among the inputs */
    uint32_t next_number;
};

/* The first instruction from `begin` on that may find the residence overwritten, also by way of a
 * backward branch. */
static uint32_t lifetime(const struct rebuild *rebuild, struct residence residence, uint32_t begin)
{
    uint32_t end = begin;
    while (end < rebuild->instruction_count && rebuild->code[end].effect.flow != ISA_FLOW_CALL &&
           rebuild->code[end].effect.destination.kind != ASM_INDIRECT &&
           !lanes_in(&residence, bytes_written(&rebuild->code[end].effect)))
        end++;
    end += end < rebuild->instruction_count;
    /* Backwards, since one branch may bring another into reach. */
    for (uint32_t i = rebuild->instruction_count; i-- > end;)
        if (rebuild->code[i].target < end)
            end = rebuild->code[i].target;
    return end;
}

static bool is_pointer(const struct reader *reader, const struct asm_input *input)
{
    struct asm_declaration declared;
    FOR_EACH (text, &reader->listing->declarations)
        if (text_starts_with(*text, input->name) &&
            text_word_end(*text) == *text + strlen(input->name) &&
            asm_read_declaration(*text, &declared))
            return declared.type == TYPE_UQ;
    return false;
}

/* The input for the next field; null if it has another size. With numba-dppy's IGC of 2021 the
 * pointers come first, and then the other arguments. Later IGCs number the vISA variables in the
 * arguments' order. */
static const struct asm_input *next_input(struct reader *reader, bool wants_pointer, uint32_t size)
{
    bool is_old = text_starts_with(reader->rebuild->model->name, "dppy");
    size_t *next = wants_pointer ? &reader->next_pointer : &reader->next_value;
    uint32_t number = FIRST_ARGUMENT + reader->next_number++;
    for (size_t i = is_old ? *next : 0; i < reader->listing->inputs.count; i++) {
        const struct asm_input *input = &reader->listing->inputs.items[i];
        if (is_old ? input->size <= FIELD_SIZE && is_pointer(reader, input) == wants_pointer
                   : *input->name && strtoul(input->name + 1, NULL, 10) == number) {
            *next = i + 1;
            return input->size == size ? input : NULL;
        }
    }
    return NULL;
}

/* Each field stays in its register until that is written, and is then read from the entry copy. */
static void locate_argument(struct reader *reader, struct model_variable *variable,
                            const struct numba_type *type)
{
    struct rebuild *rebuild = reader->rebuild;
    struct arena *arena = &rebuild->model->arena;
    uint32_t count = numba_field_count(type),
             size = type->kind == NUMBA_ARRAY ? FIELD_SIZE : type->size;
    uint32_t data = type->has_meminfo ? 4 : 2,
             first = instruction_at(rebuild, rebuild->builder->payload_end);
    uint32_t addresses[FIELD_LIMIT], ends[FIELD_LIMIT];
    for (uint32_t i = 0; i < count; i++) {
        const struct asm_input *input = next_input(
            reader, type->kind == NUMBA_ARRAY && (i == data || (type->has_meminfo && i < 2)), size);
        addresses[i] = input ? input->reg * rebuild->grf_size + input->byte : 0;
        ends[i] = lifetime(
            rebuild, (struct residence){.address = (int32_t)addresses[i], .size = size, .lanes = 1},
            first);
    }
    ARRAY(struct model_location) locations = {0};
    for (uint32_t begin = first, end; count && begin < rebuild->instruction_count; begin = end) {
        struct piece *pieces = arena_alloc(arena, count, sizeof *pieces);
        if (!pieces)
            return;
        end = instruction_at(rebuild, reader->root.scope->ranges->end);
        for (uint32_t i = 0; i < count; i++) {
            end = ends[i] > begin && ends[i] < end ? ends[i] : end;
            enum place_space space = ends[i] > begin ? PLACE_GRF : PLACE_ENTRY;
            pieces[i].size = size;
            pieces[i].lower =
                addresses[i] ? register_place(rebuild, space, addresses[i], size, 0) : NULL;
        }
        struct model_range range = {rebuild->code[begin].offset, rebuild->code[end].offset};
        ARRAY_APPEND(arena, &locations, {range, pieces, count, .evidence = EVIDENCE_DBG});
        if (range.end >= reader->root.scope->ranges->end)
            break;
    }
    variable->locations = locations.items;
    variable->location_count = locations.count;
}

static void add_arguments(struct reader *reader)
{
    struct rebuild *rebuild = reader->rebuild;
    struct arena *arena = &rebuild->model->arena;
    struct model_scope *scope = reader->root.scope;
    const struct source_function *definition = reader->root.definition;
    struct numba_signature signature = numba_read_signature(rebuild->model->name, rebuild->scratch);
    for (const struct model_variable *old = scope->variables; old; old = old->next)
        if (old->is_parameter)
            return;
    struct model_variable **link = &scope->variables;
    for (uint32_t i = 0; signature.is_whole && i < signature.types.count; i++) {
        const struct numba_type *type = &signature.types.items[i];
        struct model_variable *variable = ARENA_NEW(arena, struct model_variable);
        const char *name = definition && i < definition->parameters.count
                               ? arena_strdup(arena, definition->parameters.items[i])
                               : arena_printf(arena, "argument%u", i + 1);
        if (!variable || !name)
            return;
        *variable = (struct model_variable){.name = name,
                                            .type = numba_model_type(rebuild, type),
                                            .file = scope->file,
                                            .line = scope->line,
                                            .is_parameter = true,
                                            .next = *link};
        bool is_assigned = false;
        for (size_t j = 0; definition && j < definition->assignments.count; j++)
            is_assigned |= strcmp(definition->assignments.items[j].name, name) == 0 &&
                           definition->assignments.items[j].value.kind != ASSIGN_PARAMETER;
        locate_argument(reader, variable, type);
        if (is_assigned || !variable->type)
            variable->location_count = 0;
        if (variable->location_count == 0)
            variable->reason = variable->type
                                   ? "it is assigned again, and the dump has no IR that says where"
                                   : "it is a handle that holds no data";
        *link = variable;
        link = &variable->next;
    }
}

/* Whether the instruction reads one of the local indices, which are the first inputs. */
static bool reads_local_id(const struct rebuild *rebuild, const struct asm_effect *effect)
{
    return effect->source.kind == ASM_REGISTER && effect->source.size == 2 &&
           effect->source.stride == 2 &&
           effect->source.address - rebuild->grf_size < 3 * rebuild->grf_size;
}

static bool is_assigned_once(const struct reader *reader, const struct model_variable *variable)
{
    size_t length = strlen(variable->name);
    for (const struct model_variable *other = reader->root.scope->variables; other;
         other = other->next)
        if (strncmp(other->name, variable->name, length) == 0 && other->name[length] == '$')
            return false;
    const struct source_function *definition = reader->root.definition;
    for (size_t i = 0; definition && i < definition->assignments.count; i++)
        if (strcmp(definition->assignments.items[i].name, variable->name) == 0 &&
            definition->assignments.items[i].value.kind != ASSIGN_GLOBAL_ID)
            return false;
    return true;
}

/* In unoptimised code, a line that reads a local index and ends in a full-width `add` leaves the
 * global index in that instruction's destination. */
static void locate_index(struct reader *reader, struct model_variable *variable)
{
    struct rebuild *rebuild = reader->rebuild;
    uint32_t last = NO_INSTRUCTION;
    bool has_local_id = false;
    for (uint32_t i = 0;
         i < rebuild->instruction_count && rebuild->code[i].target == NO_INSTRUCTION; i++) {
        if (reader->listing->instructions.items[i].line == variable->line) {
            has_local_id |= reads_local_id(rebuild, &rebuild->code[i].effect);
            last = i;
        }
    }
    const struct asm_effect *sum = has_local_id ? &rebuild->code[last].effect : NULL;
    if (!sum || strcmp(sum->mnemonic, "add") != 0 || sum->lane_count != rebuild->simd_width ||
        sum->destination.kind != ASM_REGISTER || sum->destination.size != variable->type->size ||
        !is_assigned_once(reader, variable))
        return;
    struct residence residence = {.address = (int32_t)sum->destination.address,
                                  .stride = sum->destination.stride,
                                  .size = sum->destination.size,
                                  .lanes = lane_mask(0, sum->lane_count)};
    uint32_t end = lifetime(rebuild, residence, last + 1);
    struct arena *arena = &rebuild->model->arena;
    const struct place *place =
        register_place(rebuild, PLACE_GRF, residence.address, residence.size, residence.stride);
    struct model_range range = {rebuild->code[last + 1].offset, rebuild->code[end].offset};
    if (end > last + 1 && (variable->locations = COPY(arena, struct model_location, range,
                                                      COPY(arena, struct piece, .lower = place), 1,
                                                      .evidence = EVIDENCE_INFERRED))) {
        variable->location_count = 1;
        variable->reason = NULL;
    }
}

void rebuild_without_ir(struct rebuild *rebuild)
{
    struct reader reader = {.rebuild = rebuild,
                            .listing = rebuild->sources->listing,
                            .root.scope = rebuild->builder->functions.items[0].scope};
    if (!rebuild->language->has_signatures || !reader.root.scope->file ||
        !reader.root.scope->ranges)
        return;
    attach_source(rebuild, &reader.root);
    for (struct model_variable *variable = reader.root.scope->variables; variable;
         variable = variable->next)
        if (!variable->location_count && variable->type && reader.listing->header.is_unoptimised)
            locate_index(&reader, variable);
    add_arguments(&reader);
    find_callees_of(rebuild, &reader.root);
}
