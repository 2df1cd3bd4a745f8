/* Traps for accesses outside a variable that the kernel declares. Only the access is checked:
 * correct code computes pointers outside an array. */
#include "driver/compiler/traps/loops.h"

void arrays_check(struct rewrite *rewrite, const struct access *access)
{
    const struct spirv_index *index = &rewrite->index;
    struct address address = access->offset;
    if (!address_trace(rewrite, access->pointer, &address))
        return;
    /* A load at a constant offset cannot fault, so IGC speculates it: it runs ahead of the branch
     * that guards it. That would look like a race, or like a read of what was never written. A
     * volatile load is never speculated. */
    if (opcode(access->instruction) == SpvOpLoad &&
        address_storage_of(index, address.variable) == SpvStorageClassWorkgroup &&
        loops_make_constant(index, &address))
        rewrite_make_volatile(rewrite, access->instruction);
    uint64_t total = address_pointee_size(index, address.variable), size = access->size;
    /* How many offsets are good: none, if the access is larger than the variable. */
    uint64_t good = size <= total ? total - size + 1 : 0;
    if (size == 0 || total == 0 ||
        (!address.start && address.term_count == 0 && address.constant < good))
        return;
    uint32_t offset = address_compute_offset(rewrite, &address);
    uint32_t limit = rewrite_constant(rewrite, rewrite->long_type, (int64_t)good);
    struct trap trap = {
        .kind = TRAP_ARRAY_READ,
        .subject = address.parameter ? address.parameter : address.variable,
        .condition =
            rewrite_compute(rewrite, SpvOpUGreaterThanEqual, rewrite->bool_type, offset, limit),
        .numbers = {offset},
        .skips = access->kind == ACCESS_WRITE,
    };
    access_add_trap(rewrite, access, trap, total);
}
