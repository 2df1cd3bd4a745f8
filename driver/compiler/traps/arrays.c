/* Traps for accesses outside an array that the kernel declares. Only the access is checked, and
 * only against the whole variable: correct code computes pointers outside an array, and indexes
 * across rows. */
#include <spirv/unified1/OpenCL.std.h>

#include "driver/compiler/traps/address.h"

#define MAX_INDEX_DEPTH 6

/* What an index is computed from. */
struct index_parts {
    /* The last phi among its parts, which is the innermost loop's; NULL if there is none. */
    const uint32_t *induction;
    /* It has a part that is neither a phi nor a constant. */
    bool has_others;
};

static void add_parts(const struct spirv_index *index, uint32_t value, unsigned depth,
                      struct index_parts *parts)
{
    const uint32_t *definition = spirv_definition(index, value);
    uint32_t code = opcode(definition);
    bool converts = code == SpvOpSConvert || code == SpvOpUConvert;
    bool computes = code == SpvOpIAdd || code == SpvOpISub || code == SpvOpIMul ||
                    code == SpvOpShiftLeftLogical;
    int64_t constant;
    if (code == SpvOpPhi) {
        parts->induction =
            parts->induction && parts->induction > definition ? parts->induction : definition;
    } else if (depth > 0 && (converts || computes)) {
        add_parts(index, word(definition, OPERAND), depth - 1, parts);
        if (computes)
            add_parts(index, word(definition, OPERAND + 1), depth - 1, parts);
    } else {
        parts->has_others |= !spirv_constant(index, value, &constant);
    }
}

static struct index_parts parts_of(const struct spirv_index *index, const struct address *address)
{
    struct index_parts parts = {0};
    for (unsigned i = 0; i < address->term_count; i++)
        add_parts(index, address->terms[i].index, MAX_INDEX_DEPTH, &parts);
    return parts;
}

/* If the offset is a constant once loops are unrolled, the load cannot fault, and IGC speculates
 * it: it runs ahead of the branch that guards it. That would look like a race, or like a read of
 * what was never written. A volatile load is never speculated. */
static bool may_be_speculated(const struct spirv_index *index, const struct address *address)
{
    return !parts_of(index, address).has_others;
}

/* The loop's exit test, which compares the induction variable; NULL unless it ends the basic block
 * of that phi. */
static const uint32_t *find_loop_test(const struct rewrite *rewrite, const uint32_t *induction,
                                      const uint32_t *access)
{
    const uint32_t *branch = induction;
    while (branch && !is_terminator(opcode(branch)))
        branch = spirv_next(rewrite->module, branch);
    if (!branch || branch > access || opcode(branch) != SpvOpBranchConditional)
        return NULL;
    const uint32_t *test = spirv_definition(&rewrite->index, word(branch, 1));
    return opcode(test) >= SpvOpIEqual && opcode(test) <= SpvOpSLessThanEqual &&
                   word(test, OPERAND) == induction[RESULT]
               ? test
               : NULL;
}

/* Returns the id of a bool; 0 unless it is a counted loop. */
static uint32_t is_first_or_last_iteration(struct rewrite *rewrite, const uint32_t *induction,
                                           const uint32_t *access)
{
    /* The phi has two values, each with its block: the first, and the next. */
    if (length(induction) != OPERAND + 4)
        return 0;
    const struct spirv_index *index = &rewrite->index;
    const uint32_t *test = find_loop_test(rewrite, induction, access);
    const uint32_t *advance = spirv_definition(index, induction[OPERAND + 2]);
    uint32_t value = induction[RESULT], type = rewrite->bool_type;
    int64_t step;
    if (!test || opcode(advance) != SpvOpIAdd || word(advance, OPERAND) != value ||
        !spirv_constant(index, word(advance, OPERAND + 1), &step) ||
        spirv_definition(index, induction[OPERAND + 1]) > induction)
        return 0;
    uint32_t next =
        rewrite_compute(rewrite, SpvOpIAdd, induction[TYPE], value, advance[OPERAND + 1]);
    uint32_t goes_on = rewrite_compute(rewrite, opcode(test), type, next, word(test, OPERAND + 1));
    /* Where the test has failed already, the access is after the loop. */
    uint32_t is_last = rewrite_negate(
        rewrite, rewrite_compute(rewrite, SpvOpLogicalAnd, type, goes_on, test[RESULT]));
    uint32_t is_first = rewrite_compute(rewrite, SpvOpIEqual, type, value, induction[OPERAND]);
    return rewrite_compute(rewrite, SpvOpLogicalOr, type, is_first, is_last);
}

/* The inner loops of tiled kernels read local arrays. A trap in each iteration keeps IGC's MemOpt
 * pass from merging the loads, which makes the kernel three times slower. The offset is monotonic
 * in the induction variable, so it is enough to check the first iteration and the last. Returns 0
 * to check every one. */
static uint32_t find_precondition(struct rewrite *rewrite, const uint32_t *access,
                                  const struct address *address)
{
    const uint32_t *induction = parts_of(&rewrite->index, address).induction;
    return induction ? is_first_or_last_iteration(rewrite, induction, access) : 0;
}

/* `address` holds what the access itself adds to the pointer. */
static void check(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                  uint32_t pointer, uint64_t size, struct address address)
{
    const struct spirv_index *index = &rewrite->index;
    if (!address_trace(rewrite, pointer, &address))
        return;
    uint64_t total = address_pointee_size(index, address.variable);
    bool reads_local = kind == TRAP_ARRAY_READ &&
                       address_storage_of(index, address.variable) == SpvStorageClassWorkgroup;
    if (reads_local && opcode(access) == SpvOpLoad && may_be_speculated(index, &address))
        rewrite_make_volatile(rewrite, access);
    if (size == 0 || size > total ||
        (!address.start && address.term_count == 0 && address.constant <= total - size))
        return;
    uint32_t type = rewrite->long_type;
    uint32_t precondition = reads_local ? find_precondition(rewrite, access, &address) : 0;
    uint32_t offset = rewrite_constant(rewrite, type, (int64_t)address.constant);
    if (address.start)
        offset = rewrite_compute(rewrite, SpvOpIAdd, type, offset,
                                 address_measure_start(rewrite, &address));
    for (unsigned i = 0; i < address.term_count; i++) {
        uint32_t stride = rewrite_constant(rewrite, type, (int64_t)address.terms[i].stride);
        uint32_t term = rewrite_compute(rewrite, SpvOpIMul, type,
                                        rewrite_widen(rewrite, address.terms[i].index), stride);
        offset = i == 0 && address.constant == 0 && !address.start
                     ? term
                     : rewrite_compute(rewrite, SpvOpIAdd, type, offset, term);
    }
    uint32_t last = rewrite_constant(rewrite, type, (int64_t)(total - size));
    uint32_t outside =
        rewrite_compute(rewrite, SpvOpUGreaterThan, rewrite->bool_type, offset, last);
    uint32_t sizes = rewrite_constant(rewrite, type, (int64_t)(size << 32 | total));
    rewrite_add_trap(
        rewrite,
        (struct trap){access, kind, address.parameter ? address.parameter : address.variable,
                      outside, .numbers = {offset, sizes}, .precondition = precondition});
}

static void check_element(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                          uint32_t pointer)
{
    uint64_t size = address_pointee_size(&rewrite->index, pointer);
    check(rewrite, access, kind, pointer, size, (struct address){0});
}

static void check_copy(struct rewrite *rewrite, const uint32_t *copy)
{
    int64_t size;
    if (!spirv_constant(&rewrite->index, word(copy, 3), &size))
        return;
    check(rewrite, copy, TRAP_ARRAY_READ, word(copy, 2), size, (struct address){0});
    check(rewrite, copy, TRAP_ARRAY_WRITE, word(copy, 1), size, (struct address){0});
}

/* vloadn(offset, pointer) and vstoren(data, offset, pointer). */
static void check_vector_access(struct rewrite *rewrite, const uint32_t *call)
{
    const struct spirv_index *index = &rewrite->index;
    bool stores = word(call, 4) == OpenCLstd_Vstoren;
    if (!stores && word(call, 4) != OpenCLstd_Vloadn)
        return;
    const uint32_t *vector = spirv_type_of(index, word(call, stores ? 5 : RESULT));
    uint64_t size =
        address_size_of(index, spirv_definition(index, word(vector, 2))) * word(vector, 3);
    struct address address = {0};
    if (address_add_term(index, &address, word(call, 5 + stores), size))
        check(rewrite, call, stores ? TRAP_ARRAY_WRITE : TRAP_ARRAY_READ, word(call, 6 + stores),
              size, address);
}

void traps_find_array_accesses(struct rewrite *rewrite)
{
    uint32_t opencl_set = spirv_find_set(rewrite->module, "OpenCL.std");
    for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpLoad)
            check_element(rewrite, at, TRAP_ARRAY_READ, word(at, OPERAND));
        else if (code == SpvOpStore)
            check_element(rewrite, at, TRAP_ARRAY_WRITE, word(at, 1));
        else if (code == SpvOpAtomicStore || is_atomic_with_result(code))
            check_element(rewrite, at, TRAP_ARRAY_ATOMIC,
                          word(at, code == SpvOpAtomicStore ? 1 : OPERAND));
        else if (code == SpvOpCopyMemorySized)
            check_copy(rewrite, at);
        else if (code == SpvOpExtInst && word(at, 3) == opencl_set)
            check_vector_access(rewrite, at);
    }
}
