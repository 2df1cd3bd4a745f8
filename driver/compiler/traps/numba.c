/* Traps for Numba's exceptions. Each of its functions takes a pointer for the result, named ".ret",
 * and returns a status, which is positive after an exception. A trap goes where such a status
 * arises: at a return, or on the edge by which it enters a phi. A status that a callee returned
 * has had its trap there. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "driver/compiler/traps/rewrite.h"
#include "runtime/protocol/protocol.h"

struct basic_block {
    /* The last instruction, and the one before which more code may go. */
    const uint32_t *terminator, *end;
    /* The conditional branch that leads here, if that is the only predecessor. */
    const uint32_t *incoming, *incoming_end;
    unsigned predecessor_count;
};

struct search {
    struct rewrite *rewrite;
    const struct spirv_index *index;
    /* By id. */
    struct basic_block *blocks;
    bool *visited;
};

static void add_predecessor(struct search *search, const struct basic_block *from, uint32_t label)
{
    const uint32_t *branch = from->terminator;
    if (label >= search->index->count)
        return;
    struct basic_block *block = &search->blocks[label];
    bool is_only = ++block->predecessor_count == 1 && opcode(branch) == SpvOpBranchConditional;
    block->incoming = is_only ? branch : NULL;
    block->incoming_end = from->end;
}

static void find_blocks(struct search *search)
{
    uint32_t label = 0;
    const uint32_t *hint = NULL;
    for (const uint32_t *at = NULL; (at = spirv_next(search->rewrite->module, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpLabel && word(at, 1) < search->index->count)
            label = word(at, 1);
        if (code == SpvOpLoopMerge || code == SpvOpLoopControlINTEL)
            hint = at;
        if (!is_terminator(code))
            continue;
        search->blocks[label].terminator = at;
        search->blocks[label].end = hint ? hint : at;
        hint = NULL;
        /* A switch's literals are taken for labels too, which only loses detail. */
        for (uint32_t i = code == SpvOpBranch ? 1 : 2; i < length(at); i++)
            if (code != SpvOpBranchConditional || i < 4)
                add_predecessor(search, &search->blocks[label], at[i]);
    }
}

/* An array parameter's fields are named "arg.NAME.FIELD", and field 3 is the shape. */
static bool is_shape(const struct search *search, uint32_t value)
{
    const char *name = spirv_name(search->index, value);
    const char *field = text_starts_with(name, "arg.") ? strchr(name + 4, '.') : NULL;
    return field && text_starts_with(field, ".3.");
}

/* Reads the cause from the branch that leads to the exception. Numba's own checks go on in a block
 * named "...endif" or "...else", and a user's `if` does not. LLVM may rewrite both sides of a
 * comparison, so the numbers are kept only for Numba's own `>=`, or beside the array's shape. */
static void find_cause(const struct search *search, const uint32_t *branch, uint32_t target,
                       struct trap *trap)
{
    if (!branch || opcode(branch) != SpvOpBranchConditional)
        return;
    bool taken = word(branch, 2) == target;
    const char *successor = spirv_name(search->index, word(branch, taken ? 3 : 2));
    const uint32_t *test = spirv_definition(search->index, word(branch, 1));
    uint32_t code = opcode(test), left = word(test, OPERAND), right = word(test, OPERAND + 1);
    int64_t constant;
    bool with_zero = spirv_constant(search->index, right, &constant) && constant == 0;
    if (!strstr(successor, ".endif") && !strstr(successor, ".else"))
        return;
    if (!taken && code == SpvOpSGreaterThan) {
        code = SpvOpSLessThan;
        left = right;
        right = word(test, OPERAND);
    }
    bool reaches = taken ? code == SpvOpIEqual : code == SpvOpSLessThan || code == SpvOpULessThan;
    if ((taken && code == SpvOpSGreaterThanEqual) || (reaches && is_shape(search, right))) {
        trap->kind = TRAP_NUMBA_INDEX;
        trap->subject = right;
        trap->numbers[0] = rewrite_widen(search->rewrite, left);
        trap->numbers[1] = rewrite_widen(search->rewrite, right);
    } else if (code >= SpvOpUGreaterThan && code <= SpvOpSLessThanEqual) {
        trap->kind = TRAP_NUMBA_UNKNOWN_INDEX;
    } else if (taken && with_zero &&
               (code == SpvOpIEqual || code == SpvOpFOrdEqual || code == SpvOpFUnordEqual)) {
        trap->kind = TRAP_NUMBA_DIVISION;
    }
}

static uint32_t switch_condition(const struct search *search, const uint32_t *branch,
                                 uint32_t target)
{
    struct rewrite *rewrite = search->rewrite;
    uint32_t selector = word(branch, 1), type = rewrite->bool_type;
    const uint32_t *selector_type = spirv_type_of(search->index, selector);
    uint32_t width = word(selector_type, 2);
    uint32_t compared = width > 32 ? rewrite->long_type : word(selector_type, 1);
    if (width > 32 && width < 64)
        selector = rewrite_compute(rewrite, SpvOpUConvert, compared, selector, 0);
    bool is_default = word(branch, 2) == target;
    uint32_t any = rewrite_constant(rewrite, type, false);
    for (struct spirv_case each = {0}; spirv_next_case(search->index, branch, &each);) {
        if ((each.label == target) == is_default)
            continue;
        uint32_t value = rewrite_constant(rewrite, compared, (int64_t)each.value);
        uint32_t equal = rewrite_compute(rewrite, SpvOpIEqual, type, selector, value);
        any = rewrite_compute(rewrite, SpvOpLogicalOr, type, any, equal);
    }
    return is_default ? rewrite_negate(rewrite, any) : any;
}

/* Whether control goes to `target`; 0 if it always does. */
static uint32_t edge_condition(const struct search *search, const uint32_t *branch, uint32_t target)
{
    if (opcode(branch) == SpvOpSwitch)
        return switch_condition(search, branch, target);
    if (opcode(branch) != SpvOpBranchConditional || word(branch, 2) == word(branch, 3))
        return 0;
    return word(branch, 2) == target ? branch[1] : rewrite_negate(search->rewrite, branch[1]);
}

static void follow_status(struct search *search, uint32_t status, uint32_t from, uint32_t to);

static void follow_phi(struct search *search, const uint32_t *phi)
{
    if (search->visited[phi[RESULT]])
        return;
    search->visited[phi[RESULT]] = true;
    uint32_t label = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(search->rewrite->module, at)) && at != phi;)
        label = opcode(at) == SpvOpLabel ? word(at, 1) : label;
    for (uint32_t i = OPERAND; i + 1 < length(phi); i += 2)
        follow_status(search, phi[i], phi[i + 1], label);
}

/* The status leaves block `from`, for block `to` or, if that is 0, for the caller. */
static void follow_status(struct search *search, uint32_t status, uint32_t from, uint32_t to)
{
    struct rewrite *rewrite = search->rewrite;
    const uint32_t *definition = spirv_definition(search->index, status);
    const struct basic_block *block = &search->blocks[from < search->index->count ? from : 0];
    int64_t value;
    bool is_constant = spirv_constant(search->index, status, &value);
    if (opcode(definition) == SpvOpPhi)
        follow_phi(search, definition);
    /* Anything else that is computed here is a choice between constants, such as a select. */
    if (!block->terminator ||
        (is_constant ? value <= 0 : opcode(definition) <= SpvOpFunctionCall) ||
        opcode(definition) == SpvOpPhi)
        return;
    struct trap trap = {.before = block->end, .kind = TRAP_NUMBA_OTHER};
    uint32_t edge = edge_condition(search, block->terminator, to);
    if (is_constant) {
        find_cause(search, edge ? block->terminator : block->incoming, edge ? to : from, &trap);
        /* IGC puts a block that returns at the function's end, and runs it last. A barrier that its
         * lanes miss would be reported first. Trapping before the branch is slower. */
        if (!edge && block->incoming && getenv(PROTOCOL_DEBUG_BUILD_VARIABLE)) {
            trap.before = block->incoming_end;
            edge = edge_condition(search, block->incoming, from);
        }
        trap.condition = edge ? edge : rewrite_constant(rewrite, rewrite->bool_type, true);
    } else {
        uint32_t raised = rewrite_compute(rewrite, SpvOpSGreaterThan, rewrite->bool_type, status,
                                          rewrite_constant(rewrite, definition[TYPE], 0));
        trap.condition =
            edge ? rewrite_compute(rewrite, SpvOpLogicalAnd, rewrite->bool_type, edge, raised)
                 : raised;
    }
    rewrite_add_trap(rewrite, trap);
}

static void follow_returns(struct search *search)
{
    bool returns_status = false;
    uint32_t label = 0;
    for (const uint32_t *at = NULL; (at = spirv_next(search->rewrite->module, at));) {
        if (opcode(at) == SpvOpFunction)
            returns_status = false;
        else if (opcode(at) == SpvOpFunctionParameter)
            returns_status |= strcmp(spirv_name(search->index, word(at, RESULT)), ".ret") == 0;
        else if (opcode(at) == SpvOpLabel)
            label = word(at, 1);
        else if (opcode(at) == SpvOpReturnValue && returns_status)
            follow_status(search, word(at, 1), label, 0);
    }
}

void traps_find_numba_errors(struct rewrite *rewrite)
{
    size_t count = rewrite->index.count + 1;
    struct search search = {rewrite, &rewrite->index, calloc(count, sizeof *search.blocks),
                            calloc(count, sizeof *search.visited)};
    if (search.blocks && search.visited) {
        find_blocks(&search);
        follow_returns(&search);
    } else {
        rewrite->code.failed = true;
    }
    free(search.blocks);
    free(search.visited);
}
