/* Traps for accesses outside an array that the kernel declares. Only the access is checked, and
 * only against the whole variable, since a pointer may lawfully stray and rows may be crossed. */
#include <spirv/unified1/OpenCL.std.h>

#include "driver/compiler/traps/reach.h"

#define MAX_INDEX_DEPTH 6

/* What an index is computed from. */
struct makeup {
    /* The last phi among its parts, which is the innermost loop's; NULL if there is none. */
    const uint32_t *counter;
    /* It has a part that is neither a phi nor a constant. */
    bool is_mixed;
};

static void add_makeup(const struct spirv_index *index, uint32_t value, unsigned depth,
                       struct makeup *makeup)
{
    const uint32_t *maker = spirv_definition(index, value);
    uint32_t code = opcode(maker);
    bool converts = code == SpvOpSConvert || code == SpvOpUConvert;
    bool computes = code == SpvOpIAdd || code == SpvOpISub || code == SpvOpIMul ||
                    code == SpvOpShiftLeftLogical;
    int64_t constant;
    if (code == SpvOpPhi) {
        makeup->counter = makeup->counter && makeup->counter > maker ? makeup->counter : maker;
    } else if (depth > 0 && (converts || computes)) {
        add_makeup(index, word(maker, OPERAND), depth - 1, makeup);
        if (computes)
            add_makeup(index, word(maker, OPERAND + 1), depth - 1, makeup);
    } else {
        makeup->is_mixed |= !spirv_constant(index, value, &constant);
    }
}

static struct makeup makeup_of(const struct spirv_index *index, const struct reach *reach)
{
    struct makeup makeup = {0};
    for (unsigned i = 0; i < reach->term_count; i++)
        add_makeup(index, reach->terms[i].index, MAX_INDEX_DEPTH, &makeup);
    return makeup;
}

/* Where the offset is a constant, once loops are unrolled, IGC knows the read to be harmless and
 * makes it ahead of its condition. That would look like a race, or like a read of what was never
 * written. */
static bool may_be_read_ahead(const struct spirv_index *index, const struct reach *reach)
{
    return !makeup_of(index, reach).is_mixed;
}

/* The comparison of the counter by which its loop goes on to the access; NULL unless the counter's
 * own block ends with one. */
static const uint32_t *find_loop_test(const struct rewrite *rewrite, const uint32_t *counter,
                                      const uint32_t *access)
{
    const uint32_t *branch = counter;
    while (branch && !is_terminator(opcode(branch)))
        branch = spirv_next(rewrite->module, branch);
    if (!branch || branch > access || opcode(branch) != SpvOpBranchConditional)
        return NULL;
    const uint32_t *test = spirv_definition(&rewrite->index, word(branch, 1));
    return opcode(test) >= SpvOpIEqual && opcode(test) <= SpvOpSLessThanEqual &&
                   word(test, OPERAND) == counter[RESULT]
               ? test
               : NULL;
}

/* A bool for whether this is the first or the last round of a counted loop; 0 for other loops. */
static uint32_t find_outer_rounds(struct rewrite *rewrite, const uint32_t *counter,
                                  const uint32_t *access)
{
    /* The phi has two values, each with its block: the first, and the next. */
    if (length(counter) != OPERAND + 4)
        return 0;
    const struct spirv_index *index = &rewrite->index;
    const uint32_t *test = find_loop_test(rewrite, counter, access);
    const uint32_t *advance = spirv_definition(index, counter[OPERAND + 2]);
    uint32_t value = counter[RESULT], type = rewrite->bool_type;
    int64_t step;
    if (!test || opcode(advance) != SpvOpIAdd || word(advance, OPERAND) != value ||
        !spirv_constant(index, word(advance, OPERAND + 1), &step) ||
        spirv_definition(index, counter[OPERAND + 1]) > counter)
        return 0;
    uint32_t next = rewrite_compute(rewrite, SpvOpIAdd, counter[TYPE], value, advance[OPERAND + 1]);
    uint32_t goes_on = rewrite_compute(rewrite, opcode(test), type, next, word(test, OPERAND + 1));
    /* Where the test has failed already, the access is after the loop. */
    uint32_t is_last = rewrite_negate(
        rewrite, rewrite_compute(rewrite, SpvOpLogicalAnd, type, goes_on, test[RESULT]));
    uint32_t is_first = rewrite_compute(rewrite, SpvOpIEqual, type, value, counter[OPERAND]);
    return rewrite_compute(rewrite, SpvOpLogicalOr, type, is_first, is_last);
}

/* The inner loops of tiled kernels read local arrays. A trap in each round keeps IGC from joining
 * the reads, which makes the kernel three times slower. The offset moves one way with the counter,
 * so it is enough to suspect the first round and the last. Returns 0 to suspect every read. */
static uint32_t find_suspicion(struct rewrite *rewrite, const uint32_t *access,
                               const struct reach *reach)
{
    const uint32_t *counter = makeup_of(&rewrite->index, reach).counter;
    return counter ? find_outer_rounds(rewrite, counter, access) : 0;
}

/* `reach` holds what the access itself adds to the pointer. */
static void check(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                  uint32_t pointer, uint64_t size, struct reach reach)
{
    const struct spirv_index *index = &rewrite->index;
    if (!reach_trace(rewrite, pointer, &reach))
        return;
    uint64_t total = reach_pointee_size(index, reach.variable);
    bool reads_local = kind == TRAP_ARRAY_READ &&
                       reach_storage_of(index, reach.variable) == SpvStorageClassWorkgroup;
    if (reads_local && opcode(access) == SpvOpLoad && may_be_read_ahead(index, &reach))
        rewrite_pin(rewrite, access);
    if (size == 0 || size > total ||
        (!reach.start && reach.term_count == 0 && reach.constant <= total - size))
        return;
    uint32_t type = rewrite->long_type;
    uint32_t suspicion = reads_local ? find_suspicion(rewrite, access, &reach) : 0;
    uint32_t offset = rewrite_constant(rewrite, type, (int64_t)reach.constant);
    if (reach.start)
        offset =
            rewrite_compute(rewrite, SpvOpIAdd, type, offset, reach_measure_start(rewrite, &reach));
    for (unsigned i = 0; i < reach.term_count; i++) {
        uint32_t stride = rewrite_constant(rewrite, type, (int64_t)reach.terms[i].stride);
        uint32_t term = rewrite_compute(rewrite, SpvOpIMul, type,
                                        rewrite_widen(rewrite, reach.terms[i].index), stride);
        offset = i == 0 && reach.constant == 0 && !reach.start
                     ? term
                     : rewrite_compute(rewrite, SpvOpIAdd, type, offset, term);
    }
    uint32_t last = rewrite_constant(rewrite, type, (int64_t)(total - size));
    uint32_t outside =
        rewrite_compute(rewrite, SpvOpUGreaterThan, rewrite->bool_type, offset, last);
    uint32_t sizes = rewrite_constant(rewrite, type, (int64_t)(size << 32 | total));
    rewrite_add_trap(rewrite,
                     (struct trap){access, kind, reach.parameter ? reach.parameter : reach.variable,
                                   outside, .numbers = {offset, sizes}, .suspicion = suspicion});
}

static void check_element(struct rewrite *rewrite, const uint32_t *access, enum trap_kind kind,
                          uint32_t pointer)
{
    uint64_t size = reach_pointee_size(&rewrite->index, pointer);
    check(rewrite, access, kind, pointer, size, (struct reach){0});
}

static void check_copy(struct rewrite *rewrite, const uint32_t *copy)
{
    int64_t size;
    if (!spirv_constant(&rewrite->index, word(copy, 3), &size))
        return;
    check(rewrite, copy, TRAP_ARRAY_READ, word(copy, 2), size, (struct reach){0});
    check(rewrite, copy, TRAP_ARRAY_WRITE, word(copy, 1), size, (struct reach){0});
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
        reach_size_of(index, spirv_definition(index, word(vector, 2))) * word(vector, 3);
    struct reach reach = {0};
    if (reach_add_term(index, &reach, word(call, 5 + stores), size))
        check(rewrite, call, stores ? TRAP_ARRAY_WRITE : TRAP_ARRAY_READ, word(call, 6 + stores),
              size, reach);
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
