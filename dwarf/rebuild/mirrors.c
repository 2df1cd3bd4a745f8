/* Unoptimised, Numba zeroes a loop's variable after its last use, which may be well before the turn
 * ends. The value came through the iterator's own stack slots, and one of those keeps it. Such a
 * slot has no debug information, but its address differs from the variable's by a known amount. */
#include <stdlib.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    SEARCH_LIMIT = 2048, /* IR instructions */
    CHAIN_LIMIT = 8,
    WIDEST_STORE = 128, /* bytes */
};

/* The first word that a load or a store touches. */
static struct cell cell_of(const struct rebuild *rebuild, const struct llvm_value *access)
{
    return access->operand_count ? cell_at(rebuild, &access->operands[access->operand_count - 1])
                                 : (struct cell){0};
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
static struct cell find_keeper(const struct rebuild *rebuild, const struct llvm_value *assignment)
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
        if (!is_rewritten)
            keeper = cell;
        atom = atom_of(store->operands, word);
    }
    return keeper;
}

static int compare_stores(const void *left, const void *right)
{
    const struct cell_store *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void find_stores(struct rebuild *rebuild, struct unit *unit)
{
    for (const struct llvm_value *value = unit->ir->values;
         value < unit->ir->values + unit->ir->value_count; value++) {
        struct cell cell = value->opcode == LLVM_STORE ? cell_of(rebuild, value) : (struct cell){0};
        if (cell.is_known)
            APPEND(rebuild, &unit->stores, (struct cell_store){cell.offset, value});
    }
    if (unit->stores.count)
        qsort(unit->stores.items, unit->stores.count, sizeof(struct cell_store), compare_stores);
}

static void add_mirror(struct rebuild *rebuild, struct variable *variable, struct event assignment)
{
    const struct llvm_function *ir = variable->instance->unit->ir;
    const struct llvm_value *store = &ir->values[assignment.position];
    const struct version *version = assignment.binding.version;
    if (store->opcode != LLVM_STORE || !version->type ||
        version->type->size != (uint64_t)word_count(store->operands->type) * WORD_SIZE)
        return;
    struct cell own = cell_of(rebuild, store), keeper = find_keeper(rebuild, store);
    struct version *mirror = own.is_known && keeper.is_known
                                 ? arena_copy(rebuild->scratch, version, sizeof *version)
                                 : NULL;
    if (!mirror)
        return;
    mirror->address = NULL;
    mirror->cell = keeper;
    mirror->claimed = version->claimed ? claim_for_cell(rebuild, version->claimed, keeper) : NULL;
    struct unit *unit = variable->instance->unit;
    if (unit->stores.count == 0)
        find_stores(rebuild, unit);
    uint32_t first = keeper.offset > WIDEST_STORE ? keeper.offset - WIDEST_STORE : 0;
    for (size_t i = ARRAY_SEEK(&unit->stores, offset, first);
         i < unit->stores.count && unit->stores.items[i].offset <= keeper.offset; i++)
        if (word_stored(rebuild, unit->stores.items[i].store, keeper) != LLVM_NONE)
            insert_event(rebuild, variable,
                         (struct event){.position = unit->stores.items[i].store->position,
                                        .kind = EVENT_ZERO,
                                        .binding.slots = {mirror}});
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
