#include "driver/compiler/traps/access.h"

#include <spirv/unified1/OpenCL.std.h>
#include <stdlib.h>
#include <sys/param.h>

#include "driver/compiler/traps/loops.h"

void access_add_trap(struct rewrite *rewrite, const struct access *access, struct trap trap,
                     uint32_t limit)
{
    trap.before = access->instruction;
    trap.kind += access->kind;
    trap.numbers[1] =
        rewrite_constant(rewrite, rewrite->long_type, (int64_t)(access->size << 32 | limit));
    trap.precondition = loops_precondition(rewrite, access);
    rewrite_add_trap(rewrite, trap);
}

struct search {
    struct rewrite *rewrite;
    /* NULL if alignment is not checked. */
    uint32_t *alignments;
};

/* A bad write is skipped, or it might spoil other variables and raise reports of their own. So the
 * traps that skip come first, from the narrowest bounds on. */
static void check(const struct search *search, const struct access *access)
{
    if (search->rewrite->origin == TRAPS_FROM_SOURCE)
        rows_check(search->rewrite, access);
    arrays_check(search->rewrite, access);
    if (search->alignments)
        alignment_check(search->rewrite, access, search->alignments);
}

/* `flags` is the word where the instruction's memory operands begin. */
static uint32_t stated_alignment(const uint32_t *instruction, uint32_t flags)
{
    return word(instruction, flags) & SpvMemoryAccessAlignedMask ? word(instruction, flags + 1) : 0;
}

/* Clang states all that it knows of an address, which may be more than the type needs. */
static void check_element(const struct search *search, const uint32_t *instruction,
                          enum access_kind kind, uint32_t position)
{
    const struct spirv_index *index = &search->rewrite->index;
    uint32_t pointer = word(instruction, position);
    struct access access = {instruction, kind, pointer,
                            .size = address_pointee_size(index, pointer)};
    /* The emulator refuses an atomic operation that is not aligned. */
    if (kind != ACCESS_ATOMIC)
        access.alignment = MIN(stated_alignment(instruction, OPERAND + (kind == ACCESS_READ)),
                               address_pointee_alignment(index, pointer));
    check(search, &access);
}

static void check_copy(const struct search *search, const uint32_t *copy)
{
    int64_t size;
    if (!spirv_constant(&search->rewrite->index, word(copy, 3), &size))
        return;
    /* Since SPIR-V 1.4, the source may have memory operands of its own. */
    uint32_t target = stated_alignment(copy, 4), source = stated_alignment(copy, 6);
    uint32_t alignment = source ? MIN(source, target) : target;
    check(search,
          &(struct access){copy, ACCESS_WRITE, word(copy, 1), size, .alignment = alignment});
    check(search, &(struct access){copy, ACCESS_READ, word(copy, 2), size, .alignment = alignment});
}

/* vloadn(offset, pointer) and vstoren(data, offset, pointer) need the alignment of a component.
 * Their forms for `half` have the same operands, but the data is of a wider type than the memory.
 */
static void check_vector_access(const struct search *search, const uint32_t *call)
{
    const struct spirv_index *index = &search->rewrite->index;
    uint32_t name = word(call, 4);
    if (name < OpenCLstd_Vloadn || name > OpenCLstd_Vstorea_halfn_r)
        return;
    bool stores = opcode(spirv_definition(index, word(call, TYPE))) == SpvOpTypeVoid;
    const uint32_t *data = spirv_type_of(index, word(call, stores ? 5 : RESULT));
    uint32_t pointer = word(call, 6 + stores);
    uint64_t component = address_pointee_size(index, pointer),
             count = opcode(data) == SpvOpTypeVector ? word(data, 3) : 1;
    struct access access = {call, stores ? ACCESS_WRITE : ACCESS_READ, pointer, component * count,
                            .alignment = component};
    /* vloada_half3 and vstorea_half3 step by four. */
    uint64_t stride = component * (count + (count == 3 && name >= OpenCLstd_Vloada_halfn));
    if (address_add_term(index, &access.offset, word(call, 5 + stores), stride))
        check(search, &access);
}

void traps_check_accesses(struct rewrite *rewrite)
{
    struct search search = {rewrite, rewrite->is_opencl_c ? alignments_find(rewrite) : NULL};
    uint32_t opencl_set = spirv_find_set(rewrite->module, "OpenCL.std");
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpLoad)
            check_element(&search, at, ACCESS_READ, OPERAND);
        else if (code == SpvOpStore)
            check_element(&search, at, ACCESS_WRITE, 1);
        else if (code == SpvOpAtomicStore || is_atomic_with_result(code))
            check_element(&search, at, ACCESS_ATOMIC, code == SpvOpAtomicStore ? 1 : OPERAND);
        else if (code == SpvOpCopyMemorySized)
            check_copy(&search, at);
        else if (code == SpvOpExtInst && word(at, 3) == opencl_set)
            check_vector_access(&search, at);
    }
    free(search.alignments);
}
