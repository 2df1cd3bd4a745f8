/* At level 0, Numba zeroes a `for` variable's stack slot after its last use, which may be well
 * before the iteration ends. The value reached that slot through the iterator's temporaries, and
 * one of those keeps it:
 *     $pair = iternext(it);  $item = pair_first($pair);  k = $item
 * The temporary's slot has no debug information, but its address can be evaluated. It becomes a
 * second slot of the binding, until it is next stored to. */
#include "dwarf/rebuild/recovery.h"
#include "dwarf/rebuild/updates.h"

enum {
    SEARCH_LIMIT = 2048, /* IR instructions */
    CHAIN_LIMIT = 8,
    WIDEST_STORE = 128, /* bytes */
};

/* A store to a known offset in private memory. */
struct private_store {
    uint32_t offset;
    const struct llvm_value *store;
};

/* The address of a load or a store. */
static struct affine_address address_of(const struct rebuild *rebuild,
                                        const struct llvm_value *access)
{
    return access->operand_count
               ? evaluate_address(rebuild, &access->operands[access->operand_count - 1])
               : (struct affine_address){0};
}

/* Which of the words that a store writes is at `affine`; LLVM_NONE if none is. */
static uint32_t word_stored(const struct rebuild *rebuild, const struct llvm_value *store,
                            struct affine_address affine)
{
    struct affine_address own = store->opcode == LLVM_STORE && store->operand_count == 2
                                    ? address_of(rebuild, store)
                                    : (struct affine_address){0};
    int64_t distance = affine.offset - own.offset;
    return own.is_known && own.stride == affine.stride && distance >= 0 &&
                   distance < byte_count(store->operands->type)
               ? distance / WORD_SIZE
               : LLVM_NONE;
}

/* Follows a stored value back through loads and stores, to the earliest slot that held it and has
 * not been overwritten since. */
static struct affine_address find_origin(const struct rebuild *rebuild,
                                         const struct llvm_value *assignment)
{
    struct slice slice = slice_of(assignment->operands, 0);
    struct affine_address origin = {0};
    for (int link = 0;
         link < CHAIN_LIMIT && slice.kind == SLICE_WORD && value_is(slice.value, "load"); link++) {
        struct affine_address affine = address_of(rebuild, slice.value);
        affine.offset += (int64_t)WORD_SIZE * slice.number;
        const struct llvm_value *store = assignment;
        bool is_past_load = false, is_rewritten = false;
        uint32_t word = LLVM_NONE;
        for (int i = 0; affine.is_known && i < SEARCH_LIMIT && (store = llvm_previous(store));
             i++) {
            is_past_load |= store == slice.value;
            if ((word = word_stored(rebuild, store, affine)) != LLVM_NONE && is_past_load)
                break;
            is_rewritten |= word != LLVM_NONE;
        }
        if (!store || word == LLVM_NONE || !is_past_load)
            break;
        if (!is_rewritten)
            origin = affine;
        slice = slice_of(store->operands, word);
    }
    return origin;
}

static void find_stores(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH_VALUE (value, function->ir) {
        struct affine_address affine =
            value->opcode == LLVM_STORE ? address_of(rebuild, value) : (struct affine_address){0};
        if (affine.is_known)
            APPEND(rebuild, &function->stores, {affine.offset, value});
    }
    ARRAY_SORT_BY(&function->stores, offset);
}

static void add_iterator_slot(struct rebuild *rebuild, struct variable *variable, size_t number)
{
    struct update assignment = variable->updates.items[number];
    const struct llvm_function *ir = variable->instance->function->ir;
    const struct llvm_value *store = &ir->values[assignment.position];
    const struct version *version = assignment.binding.slots[0];
    if (store->opcode != LLVM_STORE || !version->type ||
        version->type->size != (uint64_t)word_count(store->operands->type) * WORD_SIZE)
        return;
    struct affine_address own = address_of(rebuild, store), origin = find_origin(rebuild, store);
    struct version *backup = own.is_known && origin.is_known
                                 ? arena_copy(rebuild->scratch, version, sizeof *version)
                                 : NULL;
    if (!backup)
        return;
    backup->address = NULL;
    backup->affine = origin;
    backup->claimed = version->claimed ? move_claim(rebuild, version->claimed, origin) : NULL;
    struct machine_function *function = variable->instance->function;
    if (function->stores.count == 0)
        find_stores(rebuild, function);
    uint32_t first = origin.offset > WIDEST_STORE ? origin.offset - WIDEST_STORE : 0;
    for (size_t i = ARRAY_SEEK(&function->stores, offset, first);
         i < function->stores.count && function->stores.items[i].offset <= origin.offset; i++)
        if (word_stored(rebuild, function->stores.items[i].store, origin) != LLVM_NONE)
            APPEND(rebuild, &variable->updates,
                   {.position = function->stores.items[i].store->position,
                    .kind = UPDATE_ZERO,
                    .binding.slots = {backup}});
    variable->updates.items[number].binding.slots[1] = backup;
}

void find_iterator_slots(struct rebuild *rebuild, struct variable *variable)
{
    for (size_t i = 0; i < variable->updates.count; i++) {
        const struct update *update = &variable->updates.items[i];
        if (update->kind == UPDATE_BIND && update->binding.slots[0] && update->assignment &&
            update->assignment->source->value.kind == ASSIGN_RANGE)
            add_iterator_slot(rebuild, variable, i);
    }
}
