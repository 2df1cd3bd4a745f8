#include "debugger/crosscheck/sub-groups.h"

static bool is_sub_groups_built_in(uint32_t built_in)
{
    return (built_in >= SpvBuiltInSubgroupSize &&
            built_in <= SpvBuiltInSubgroupLocalInvocationId) ||
           (built_in >= SpvBuiltInSubgroupEqMask && built_in <= SpvBuiltInSubgroupLtMask);
}

static bool decorates_for_sub_groups(const uint32_t *at)
{
    const char *name = word(at, 2) == SpvDecorationLinkageAttributes ? spirv_string(at, 3) : "";
    return (word(at, 2) == SpvDecorationBuiltIn && is_sub_groups_built_in(word(at, 3))) ||
           strcasestr(name, "sub_group") || strcasestr(name, "subgroup");
}

static bool is_sub_group_operation(const struct spirv_index *index, const uint32_t *at)
{
    uint32_t code = opcode(at);
    int64_t scope;
    if (code >= SpvOpGroupAll && code <= SpvOpGroupSMax)
        return !spirv_constant(index, word(at, OPERAND), &scope) || scope == SpvScopeSubgroup;
    return (code >= SpvOpGroupNonUniformElect && code <= SpvOpGroupNonUniformQuadSwap) ||
           (code >= SpvOpSubgroupShuffleINTEL && code <= SpvOpSubgroupImageMediaBlockWriteINTEL);
}

/* Marks the functions that use what is marked. Returns whether any is new. */
static bool spread(const struct kernel_facts *facts, bool *is_marked)
{
    uint32_t function = 0, count = facts->spirv.count;
    bool has_grown = false;
    for (const uint32_t *at = NULL; (at = spirv_next(&facts->spirv_bytes, at));) {
        uint32_t code = opcode(at), marked = 0, used = word(at, OPERAND);
        if (code == SpvOpFunction)
            function = word(at, RESULT);
        else if (code == SpvOpDecorate && decorates_for_sub_groups(at))
            marked = word(at, 1);
        else if (code == SpvOpLoad || code == SpvOpFunctionCall
                     ? used < count && is_marked[used]
                     : is_sub_group_operation(&facts->spirv, at))
            marked = function;
        if (marked && marked < count && !is_marked[marked])
            has_grown = is_marked[marked] = true;
    }
    return has_grown;
}

bool kernel_uses_sub_groups(const struct kernel_facts *facts, const char *name)
{
    bool *is_marked = facts->spirv.count ? calloc(facts->spirv.count, sizeof *is_marked) : NULL;
    if (!is_marked)
        return true;
    while (spread(facts, is_marked))
        continue;
    bool uses = true;
    for (const uint32_t *at = NULL; (at = spirv_next(&facts->spirv_bytes, at));)
        if (opcode(at) == SpvOpEntryPoint && strcmp(spirv_string(at, 3), name) == 0 &&
            word(at, 2) < facts->spirv.count)
            uses = is_marked[word(at, 2)];
    free(is_marked);
    return uses;
}
