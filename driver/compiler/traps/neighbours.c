/* IGC's MemOpt pass merges accesses to neighbouring addresses into one instruction, which has the
 * line of only one of them. It skips volatile accesses, so neighbours that are on different lines
 * are made volatile.
 *
 * To find them, each integer and pointer is evaluated with a hash in place of whatever is not
 * known. Addresses that then lie close together differ by a constant. */
#include <stdlib.h>

#include "base/hash.h"
#include "driver/compiler/traps/address.h"

/* The widest access that MemOpt makes, in bytes; and how many accesses back a neighbour is looked
 * for. */
#define MERGE_SIZE 32
#define WINDOW 128

struct access {
    const uint32_t *instruction;
    uint64_t address;
    uint32_t line;
};

struct search {
    struct rewrite *rewrite;
    /* By id. */
    uint64_t *values;
    struct access recent[WINDOW];
    size_t count;
};

static uint64_t unknown(uint64_t what, uint64_t left, uint64_t right)
{
    return hash_number(hash_number(hash_number(HASH_START, what), left), right);
}

static uint64_t value_of(const struct search *search, uint32_t id)
{
    return id < search->rewrite->index.count ? search->values[id] : 0;
}

static uint64_t evaluate(const struct search *search, const uint32_t *instruction)
{
    const struct spirv_index *index = &search->rewrite->index;
    uint32_t id = instruction[RESULT], code = opcode(instruction);
    uint64_t left = value_of(search, word(instruction, OPERAND));
    uint64_t right = value_of(search, word(instruction, OPERAND + 1));
    int64_t constant;
    if (spirv_constant(index, id, &constant))
        return (uint64_t)constant;
    struct address offset = {0};
    uint32_t base = address_base_of(index, id, &offset);
    for (unsigned i = 0; i < offset.term_count; i++)
        offset.constant += value_of(search, offset.terms[i].index) * offset.terms[i].stride;
    if (base)
        return value_of(search, base) + offset.constant;
    /* Triton's SPIR-V has been through LLVM's InstCombine, which writes 2 * i + 1 as 2 * i | 1. */
    if (code == SpvOpBitwiseOr && search->rewrite->origin == TRAPS_FROM_TRITON)
        return left + right;
    switch (code) {
    case SpvOpUConvert:
    case SpvOpSConvert:
        return left;
    case SpvOpIAdd:
        return left + right;
    case SpvOpISub:
        return left - right;
    case SpvOpIMul:
        return left * right;
    case SpvOpShiftLeftLogical:
        return right < 64 ? left << right : unknown(code, left, right);
    case SpvOpCompositeExtract:
        return unknown(code, left, word(instruction, OPERAND + 1));
    case SpvOpLoad:
        if (address_storage_of(index, word(instruction, OPERAND)) != SpvStorageClassFunction)
            return unknown(code, left, 0);
        break;
    default:
        if (code > SpvOpIAdd && code <= SpvOpBitwiseAnd)
            return unknown(code, left, right);
    }
    return unknown(code, id, 0);
}

static void note_access(struct search *search, const uint32_t *instruction, uint32_t line)
{
    uint32_t pointer = word(instruction, opcode(instruction) == SpvOpLoad ? OPERAND : 1);
    SpvStorageClass storage = address_storage_of(&search->rewrite->index, pointer);
    bool is_users =
        storage == SpvStorageClassCrossWorkgroup || storage == SpvStorageClassGeneric ||
        (storage == SpvStorageClassWorkgroup && search->rewrite->origin != TRAPS_FROM_TRITON);
    if (!line || !is_users)
        return;
    struct access access = {instruction, value_of(search, pointer), line};
    for (size_t i = 0; i < search->count && i < WINDOW; i++) {
        const struct access *other = &search->recent[i];
        uint64_t distance = other->address - access.address;
        if (opcode(other->instruction) == opcode(instruction) && other->line != line &&
            distance != 0 && (distance < MERGE_SIZE || -distance < MERGE_SIZE)) {
            rewrite_make_volatile(search->rewrite, other->instruction);
            rewrite_make_volatile(search->rewrite, instruction);
        }
    }
    search->recent[search->count++ % WINDOW] = access;
}

void traps_keep_neighbours_apart(struct rewrite *rewrite)
{
    struct search search = {rewrite, .values = calloc(rewrite->index.count + 1, sizeof(uint64_t))};
    rewrite->code.failed |= !search.values;
    uint32_t line = 0;
    for (const uint32_t *at = NULL; search.values && (at = spirv_next(rewrite->module, at));) {
        uint32_t code = opcode(at), id = word(at, RESULT);
        if (spirv_definition(&rewrite->index, id) == at)
            search.values[id] = evaluate(&search, at);
        if (code == SpvOpLine || code == SpvOpNoLine)
            line = word(at, 2);
        else if (code == SpvOpLoad || code == SpvOpStore)
            note_access(&search, at, line);
        else if (code == SpvOpFunction || code == SpvOpControlBarrier)
            search.count = 0;
    }
    free(search.values);
}
