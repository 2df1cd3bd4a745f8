/* Traps for an access whose address is not a multiple of its type's alignment.
 *
 * Only a cast can make such a pointer, so most kernels need none. A pointer that comes from a
 * parameter, a call or memory is taken to be aligned for its type, unless the module somewhere
 * hands on one of that type that may not be. */
#include <stdlib.h>
#include <sys/param.h>

#include "driver/compiler/traps/access.h"

/* That of long16. A variable counts as having it: only the offset in it is the kernel's doing. */
#define MAX_ALIGNMENT 128U

struct analysis {
    const struct spirv_index *index;
    /* By id. That of a pointer type is the least of any such pointer that is handed on. */
    uint32_t *alignments;
    bool has_changed;
};

static uint32_t alignment_of(const struct analysis *analysis, uint32_t id)
{
    return id < analysis->index->count ? analysis->alignments[id] : 1;
}

static void lower(struct analysis *analysis, uint32_t id, uint32_t alignment)
{
    if (alignment >= alignment_of(analysis, id))
        return;
    analysis->alignments[id] = alignment;
    analysis->has_changed = true;
}

/* The largest power of two that divides it, whatever its indices are. */
static uint32_t alignment_of_offset(const struct address *offset)
{
    uint64_t bits = offset->constant | MAX_ALIGNMENT;
    for (unsigned i = 0; i < offset->term_count; i++)
        bits |= offset->terms[i].stride;
    return bits & -bits;
}

static uint32_t derive(const struct analysis *analysis, const uint32_t *definition)
{
    struct address offset = {0};
    uint32_t id = definition[RESULT], base = address_base_of(analysis->index, id, &offset);
    if (base)
        return MIN(alignment_of(analysis, base), alignment_of_offset(&offset));
    if (opcode(definition) == SpvOpVariable)
        return MAX_ALIGNMENT;
    if (opcode(definition) == SpvOpConvertUToPtr)
        return 1;
    uint64_t natural = MAX(address_pointee_alignment(analysis->index, id), 1);
    return MIN(natural, alignment_of(analysis, definition[TYPE]));
}

static bool is_pointer(const struct spirv_index *index, uint32_t value)
{
    return opcode(spirv_type_of(index, value)) == SpvOpTypePointer;
}

static void hand_on(struct analysis *analysis, uint32_t value)
{
    if (is_pointer(analysis->index, value))
        lower(analysis, spirv_definition(analysis->index, value)[TYPE],
              alignment_of(analysis, value));
}

static void visit(struct analysis *analysis, const uint32_t *instruction)
{
    uint32_t code = opcode(instruction), id = word(instruction, RESULT);
    if (spirv_definition(analysis->index, id) == instruction && is_pointer(analysis->index, id))
        lower(analysis, id, derive(analysis, instruction));
    if (code == SpvOpStore || code == SpvOpReturnValue)
        hand_on(analysis, word(instruction, code == SpvOpStore ? 2 : 1));
    else if (code == SpvOpFunctionCall || code == SpvOpPhi || code == SpvOpSelect)
        for (uint32_t i = OPERAND; i < length(instruction); i++)
            hand_on(analysis, instruction[i]);
}

uint32_t *alignments_find(const struct rewrite *rewrite)
{
    size_t count = rewrite->index.count + 1;
    struct analysis analysis = {&rewrite->index, calloc(count, sizeof(uint32_t)), true};
    for (size_t i = 0; analysis.alignments && i < count; i++)
        analysis.alignments[i] = MAX_ALIGNMENT;
    while (analysis.alignments && analysis.has_changed) {
        analysis.has_changed = false;
        for (const uint32_t *at = NULL; (at = spirv_next(rewrite->module, at));)
            visit(&analysis, at);
    }
    return analysis.alignments;
}

/* The earliest pointer that is as far from aligned as this one. In `((global float4 *)a)[i]` that
 * is `a`, whose test is the same for all work items and leaves loops. */
static uint32_t skip_aligned_steps(const struct spirv_index *index, uint32_t pointer,
                                   uint32_t alignment)
{
    for (;;) {
        struct address step = {0};
        uint32_t base = address_base_of(index, pointer, &step);
        if (!base || alignment_of_offset(&step) < alignment || !is_pointer(index, base) ||
            spirv_definition(index, base) >= spirv_definition(index, pointer))
            return pointer;
        pointer = base;
    }
}

static uint32_t is_misaligned(struct rewrite *rewrite, uint32_t number, uint32_t alignment)
{
    uint32_t type = rewrite->int_type,
             low = rewrite_compute(rewrite, SpvOpUConvert, type, number, 0);
    low = rewrite_compute(rewrite, SpvOpBitwiseAnd, type, low,
                          rewrite_constant(rewrite, type, alignment - 1));
    return rewrite_compute(rewrite, SpvOpINotEqual, rewrite->bool_type, low,
                           rewrite_constant(rewrite, type, 0));
}

static uint32_t to_number(struct rewrite *rewrite, uint32_t pointer)
{
    return rewrite_compute(rewrite, SpvOpConvertPtrToU, rewrite->long_type, pointer, 0);
}

void alignment_check(struct rewrite *rewrite, const struct access *access,
                     const uint32_t *alignments)
{
    uint32_t pointer = access->pointer, alignment = MIN(access->alignment, MAX_ALIGNMENT);
    if (pointer >= rewrite->index.count || alignment <= alignments[pointer])
        return;
    struct address address = access->offset;
    bool is_declared = address_trace(rewrite, pointer, &address);
    if (is_declared && !address.start && alignment_of_offset(&address) >= alignment)
        return;
    uint32_t tested = to_number(rewrite, skip_aligned_steps(&rewrite->index, pointer, alignment));
    struct trap trap = {.kind = TRAP_MISALIGNED_READ,
                        .condition = is_misaligned(rewrite, tested, alignment)};
    if (is_declared) {
        /* The offset must be wrong too: IGC may place a variable anywhere that its type allows. */
        trap.subject = address.parameter ? address.parameter : address.variable;
        trap.numbers[0] = address_compute_offset(rewrite, &address);
        trap.condition =
            rewrite_compute(rewrite, SpvOpLogicalAnd, rewrite->bool_type, trap.condition,
                            is_misaligned(rewrite, trap.numbers[0], alignment));
    } else {
        trap.numbers[0] =
            rewrite_compute(rewrite, SpvOpIAdd, rewrite->long_type, to_number(rewrite, pointer),
                            address_compute_offset(rewrite, &access->offset));
    }
    access_add_trap(rewrite, access, trap, alignment);
}
