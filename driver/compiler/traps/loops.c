#include "driver/compiler/traps/loops.h"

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

bool loops_make_constant(const struct spirv_index *index, const struct address *address)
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

uint32_t loops_precondition(struct rewrite *rewrite, const struct access *access)
{
    const struct spirv_index *index = &rewrite->index;
    struct address address = access->offset;
    uint32_t base = access->pointer;
    if (access->kind != ACCESS_READ)
        return 0;
    if (address_trace(rewrite, base, &address))
        base = address.variable;
    const uint32_t *induction = parts_of(index, &address).induction;
    return induction && address_storage_of(index, base) == SpvStorageClassWorkgroup
               ? is_first_or_last_iteration(rewrite, induction, access->instruction)
               : 0;
}
