/* Unoptimised, Numba zeroes a loop's variable after its last use, which may be well before the turn
 * ends. The value came through the iterator's own stack slots, and one of those keeps it. Such a
 * slot has no debug information, but its address differs from the variable's by a known amount. */
#include <string.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    DEPTH_LIMIT = 24,
    SEARCH_LIMIT = 2048, /* IR instructions */
    CHAIN_LIMIT = 8,
};

/* A private address, less what all have in common: offset + stride * lane. */
struct cell {
    bool is_known;
    int64_t offset, stride;
};

static struct cell evaluate(const struct rebuild *rebuild, struct atom atom, int depth);

static struct cell evaluate_operand(const struct rebuild *rebuild, const struct llvm_value *value,
                                    uint32_t operand, int depth)
{
    return operand < value->operand_count
               ? evaluate(rebuild, atom_of(&value->operands[operand], 0), depth + 1)
               : (struct cell){0};
}

static struct cell evaluate(const struct rebuild *rebuild, struct atom atom, int depth)
{
    const struct llvm_value *value = atom.value;
    if (atom.kind == ATOM_CONSTANT)
        return (struct cell){true, (int32_t)atom.number, 0};
    if (atom.kind != ATOM_WORD || depth > DEPTH_LIMIT)
        return (struct cell){0};
    if (value_is(value, "extractvalue") && is_intrinsic(operand_value(value, 0), ""))
        value = operand_value(value, 0);
    if (is_intrinsic(value, "simdLaneId") || is_intrinsic(value, "simdSize"))
        return is_intrinsic(value, "simdSize") ? (struct cell){true, rebuild->simd_width, 0}
                                               : (struct cell){true, 0, 1};
    if (is_intrinsic(value, "hw.thread.id") ||
        (value->opcode == LLVM_ARGUMENT && strcmp(value->name, "privateBase") == 0))
        return (struct cell){.is_known = true};
    bool is_sum = value_is(value, "add") || is_intrinsic(value, "add.pair");
    bool is_cast = value_is(value, "zext") || value_is(value, "sext") ||
                   value_is(value, "inttoptr") || value_is(value, "bitcast") ||
                   is_intrinsic(value, "StackAlloca");
    struct cell left = is_sum || is_cast || value_is(value, "mul")
                           ? evaluate_operand(rebuild, value, 0, depth)
                           : (struct cell){0};
    if (is_cast || !left.is_known)
        return left;
    struct cell right = evaluate_operand(rebuild, value, value->opcode == LLVM_CALL ? 2 : 1, depth);
    if (is_sum)
        return (struct cell){right.is_known, (int32_t)(left.offset + right.offset),
                             (int32_t)(left.stride + right.stride)};
    return (struct cell){
        right.is_known && !(left.stride && right.stride), (int32_t)(left.offset * right.offset),
        (int32_t)((uint32_t)(left.stride * right.offset) + (uint32_t)(left.offset * right.stride))};
}

/* The first word that a load or a store touches. */
static struct cell cell_of(const struct rebuild *rebuild, const struct llvm_value *access)
{
    return evaluate_operand(rebuild, access, access->operand_count - 1, 0);
}

/* Which of the words that a store writes is at `cell`; LLVM_NONE if none is. */
static uint32_t word_stored(const struct rebuild *rebuild, const struct llvm_value *store,
                            struct cell cell)
{
    struct cell own = store->opcode == LLVM_STORE && store->operand_count == 2
                          ? cell_of(rebuild, store)
                          : (struct cell){0};
    int64_t distance = cell.offset - own.offset;
    return own.is_known && own.stride == cell.stride && distance >= 0 &&
                   distance <
                       (int64_t)word_count(store->operands->type) * word_size(store->operands->type)
               ? distance / WORD_SIZE
               : LLVM_NONE;
}

/* Follows a stored value back through the slots that it was copied from, to the first one that is
 * not written again on the way. */
static struct cell find_keeper(const struct rebuild *rebuild, const struct llvm_value *assignment,
                               const struct llvm_value **source)
{
    struct atom atom = atom_of(assignment->operands, 0);
    struct cell keeper = {0};
    for (int link = 0; link < CHAIN_LIMIT && atom.kind == ATOM_WORD && value_is(atom.value, "load");
         link++) {
        struct cell cell = cell_of(rebuild, atom.value);
        cell.offset += (int64_t)WORD_SIZE * atom.number;
        const struct llvm_value *store = assignment;
        bool is_past_load = false, is_rewritten = false;
        uint32_t word = LLVM_NONE;
        for (int i = 0; cell.is_known && i < SEARCH_LIMIT && (store = llvm_previous(store)); i++) {
            is_past_load |= store == atom.value;
            if ((word = word_stored(rebuild, store, cell)) != LLVM_NONE && is_past_load)
                break;
            is_rewritten |= word != LLVM_NONE;
        }
        if (!store || word == LLVM_NONE || !is_past_load)
            break;
        if (!is_rewritten) {
            keeper = cell;
            *source = store;
        }
        atom = atom_of(store->operands, word);
    }
    return keeper;
}

static const struct model_variable *shift_claim(struct rebuild *rebuild,
                                                const struct model_variable *claimed,
                                                struct cell from, struct cell to)
{
    struct arena *arena = &rebuild->model->arena;
    struct model_variable *shifted = arena_copy(rebuild->scratch, claimed, sizeof *claimed);
    if (!shifted ||
        !(shifted->locations = arena_copy(rebuild->scratch, claimed->locations,
                                          claimed->location_count * sizeof *claimed->locations)))
        return NULL;
    for (size_t i = 0; i < claimed->location_count; i++) {
        struct model_location *location = &shifted->locations[i];
        const struct piece *piece = location->pieces;
        if (location->piece_count != 1 || piece->upper || piece->lower->space != PLACE_GLOBAL)
            return NULL;
        struct place place = *piece->lower;
        place.offset += to.offset - from.offset;
        place.stride += to.stride - from.stride;
        location->pieces =
            arena_copy(arena, &(struct piece){.lower = arena_copy(arena, &place, sizeof place)},
                       sizeof *piece);
        location->evidence = EVIDENCE_IR;
    }
    return has_failed(rebuild) ? NULL : shifted;
}

static void add_mirror(struct rebuild *rebuild, struct variable *variable, struct event assignment)
{
    const struct llvm_function *ir = variable->instance->unit->ir;
    const struct llvm_value *store = &ir->values[assignment.position], *source = NULL;
    const struct version *version = assignment.binding.version;
    if (store->opcode != LLVM_STORE || !version->claimed || !version->type ||
        version->type->size != (uint64_t)word_count(store->operands->type) * WORD_SIZE)
        return;
    struct cell own = cell_of(rebuild, store), keeper = find_keeper(rebuild, store, &source);
    struct version *mirror = own.is_known && keeper.is_known
                                 ? arena_copy(rebuild->scratch, version, sizeof *version)
                                 : NULL;
    if (!mirror || !(mirror->claimed = shift_claim(rebuild, version->claimed, own, keeper)))
        return;
    for (uint32_t i = source->block->begin; i < ir->value_count; i++)
        if (word_stored(rebuild, &ir->values[i], keeper) != LLVM_NONE)
            insert_event(
                rebuild, variable,
                (struct event){.position = i, .kind = EVENT_ZERO, .binding.slots = {mirror}});
    variable->events.items[ARRAY_SEEK(&variable->events, position, assignment.position)]
        .binding.slots[1] = mirror;
}

void find_mirrors(struct rebuild *rebuild, struct variable *variable)
{
    for (size_t i = 0; i < variable->events.count; i++) {
        const struct event *event = &variable->events.items[i];
        if (event->kind != EVENT_BIND || !event->binding.slots[0] || event->binding.slots[1])
            continue;
        const struct python_assignment *assignment =
            assignment_at(variable, event->binding.version->line);
        if (assignment && assignment->statement->kind == PYTHON_LOOP)
            add_mirror(rebuild, variable, *event);
    }
}
