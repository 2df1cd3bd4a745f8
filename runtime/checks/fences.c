/* The fence flags of barriers. Machine code has a fence only on GPUs that need one, and IGC may
 * merge those. So the flags are read from the SPIR-V, and given to the instructions by their lines.
 *
 * Whatever is in doubt counts as fenced. A barrier that has left no instruction on its line lends
 * its flags to all of the kernel's, and so does a fence that stands alone. */
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "base/text.h"
#include "emulator/guard.h"
#include "runtime/checks/barriers.h"

struct source_barrier {
    /* 0 for one that is no barrier by itself. */
    uint32_t line;
    unsigned fenced;
    bool has_instruction;
};

struct search {
    const struct kernel_facts *facts;
    struct arena arena;
    uint32_t debug_set;
    /* By id. */
    bool *is_reached;
    ARRAY(uint32_t) functions;
    ARRAY(struct source_barrier) barriers;
};

/* ---- In the SPIR-V ---- */

static unsigned fenced_by(const struct spirv_index *index, uint32_t semantics)
{
    int64_t value;
    if (!spirv_constant(index, semantics, &value))
        return SHARED_ALL;
    /* Texels are global memory to the checks. */
    int64_t global = SpvMemorySemanticsCrossWorkgroupMemoryMask | SpvMemorySemanticsImageMemoryMask;
    return (value & SpvMemorySemanticsWorkgroupMemoryMask ? 1U << SHARED_LOCAL : 0) |
           (value & global ? 1U << SHARED_GLOBAL : 0);
}

static bool is_sub_group(const struct spirv_index *index, uint32_t scope)
{
    int64_t value;
    return spirv_constant(index, scope, &value) && value == SpvScopeSubgroup;
}

/* IGC makes these of barriers. */
static bool is_collective(const struct spirv_index *index, const uint32_t *at)
{
    uint32_t code = opcode(at);
    return code == SpvOpGroupWaitEvents || code == SpvOpMemoryNamedBarrier ||
           (((code >= SpvOpGroupAll && code <= SpvOpGroupSMax) ||
             (code >= SpvOpGroupIMulKHR && code <= SpvOpGroupLogicalXorKHR)) &&
            !is_sub_group(index, word(at, OPERAND)));
}

/* IGC's ResolveOCLAtomics does that under a lock, which it sets up before a barrier of its own. */
static bool is_long_local_atomic(const struct spirv_index *index, const uint32_t *at)
{
    return is_atomic_with_result(opcode(at)) &&
           word(spirv_definition(index, word(at, TYPE)), 2) == 64 &&
           word(spirv_type_of(index, word(at, OPERAND)), 2) != SpvStorageClassCrossWorkgroup;
}

static void add(struct search *search, uint32_t line, unsigned fenced)
{
    ARRAY_APPEND(&search->arena, &search->barriers, {line, fenced, false});
}

static void reach(struct search *search, uint32_t function)
{
    if (function >= search->facts->spirv.count || search->is_reached[function])
        return;
    search->is_reached[function] = true;
    ARRAY_APPEND(&search->arena, &search->functions, function);
}

static void read_instruction(struct search *search, const uint32_t *at, uint32_t line)
{
    const struct spirv_index *index = &search->facts->spirv;
    uint32_t code = opcode(at);
    if (code == SpvOpControlBarrier && !is_sub_group(index, word(at, 1)))
        add(search, line, fenced_by(index, word(at, 3)));
    else if (code == SpvOpControlBarrierArriveINTEL || code == SpvOpControlBarrierWaitINTEL)
        add(search, 0, fenced_by(index, word(at, 3)));
    else if (code == SpvOpMemoryBarrier)
        add(search, 0, fenced_by(index, word(at, 2)));
    else if (is_collective(index, at))
        add(search, line, SHARED_ALL);
    else if (is_long_local_atomic(index, at))
        add(search, 0, 1U << SHARED_LOCAL);
    else if (code == SpvOpFunctionCall)
        reach(search, word(at, OPERAND));
}

static uint32_t line_after(const struct search *search, const uint32_t *at, uint32_t line)
{
    int64_t constant;
    if (is_extended(at, search->debug_set, NonSemanticShaderDebugInfo100DebugLine) &&
        spirv_constant(&search->facts->spirv, word(at, OPERAND + 3), &constant))
        return (uint32_t)constant;
    return opcode(at) == SpvOpLine ? word(at, 2) : opcode(at) == SpvOpNoLine ? 0 : line;
}

static void read_function(struct search *search, uint32_t function)
{
    const struct kernel_facts *facts = search->facts;
    const uint32_t *at = spirv_definition(&facts->spirv, function);
    bool has_body = false;
    for (uint32_t line = 0; at && length(at) && opcode(at) != SpvOpFunctionEnd;
         at = spirv_next(&facts->spirv_bytes, at)) {
        has_body |= opcode(at) == SpvOpLabel;
        line = line_after(search, at, line);
        read_instruction(search, at, line);
    }
    /* It is one of IGC's built-ins, or comes from another module. */
    if (!has_body)
        add(search, 0, SHARED_ALL);
}

static void read_kernel(struct search *search, const char *name)
{
    const struct buffer *module = &search->facts->spirv_bytes;
    search->debug_set = spirv_debug_set(module);
    for (const uint32_t *at = NULL; (at = spirv_next(module, at)) && opcode(at) != SpvOpFunction;)
        if (opcode(at) == SpvOpEntryPoint && text_is(spirv_string(at, 3), name))
            reach(search, word(at, 2));
    for (size_t i = 0; i < search->functions.count; i++)
        read_function(search, search->functions.items[i]);
}

/* ---- In the machine code ---- */

static unsigned fenced_on_line(struct search *search, uint32_t offset)
{
    const struct model *model = search->facts->model;
    if (!model || !model->producer)
        return 0;
    const struct model_line *row = model_line_at(model, offset);
    unsigned fenced = 0;
    bool is_known = false;
    FOR_EACH (barrier, &search->barriers)
        if (row && barrier->line == row->line) {
            fenced |= barrier->fenced;
            is_known = barrier->has_instruction = true;
        }
    return is_known ? fenced : SHARED_ALL;
}

static unsigned lent_flags(const struct search *search)
{
    unsigned lent = 0;
    FOR_EACH (barrier, &search->barriers)
        lent |= barrier->has_instruction ? 0 : barrier->fenced;
    return lent;
}

static bool has_partial_flags(const struct search *search)
{
    FOR_EACH (barrier, &search->barriers)
        if (barrier->fenced != SHARED_ALL)
            return true;
    return false;
}

static void mark_unfenced(struct search *search, const struct loaded_kernel *kernel,
                          struct kernel_facts *facts)
{
    size_t count = kernel->code_size / EMU_CODE_ALIGNMENT + 1;
    uint8_t *unfenced = arena_alloc(&facts->arena, count, 1);
    if (!unfenced)
        return;
    for (uint32_t at = 0; at < kernel->code_size; at += EMU_CODE_ALIGNMENT)
        if (emu_program_signals_barrier(kernel->program, at))
            unfenced[at / EMU_CODE_ALIGNMENT] = SHARED_ALL & ~fenced_on_line(search, at);
    unsigned lent = lent_flags(search);
    for (size_t i = 0; i < count; i++)
        unfenced[i] &= ~lent;
    facts->unfenced = unfenced;
    facts->silently_unfenced = SHARED_ALL & ~lent;
}

void barriers_find_fences(const struct loaded_kernel *kernel, struct kernel_facts *facts)
{
    struct search search = {.facts = facts};
    search.is_reached = arena_alloc(&search.arena, facts->spirv.count + 1, sizeof(bool));
    if (search.is_reached && facts->spirv.ids)
        read_kernel(&search, kernel->name);
    if (!search.arena.failed && has_partial_flags(&search))
        mark_unfenced(&search, kernel, facts);
    arena_deinit(&search.arena);
}
