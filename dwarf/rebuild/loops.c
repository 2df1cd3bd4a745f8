/* Matches the IR's loops to the source's, and marks the instructions that code motion has left with
 * a line that their lanes may not reach. */
#include "dwarf/rebuild/loops.h"

#include <string.h>

#include "dwarf/rebuild/variables.h"

static const struct value_info *branch_of(const struct machine_function *function,
                                          const struct llvm_block *block)
{
    return info_of(&function->ir->values[block->end - 1]);
}

/* A latch's branch is on the loop's header line. After LoopRotate it may be on a line of the body
 * instead, and the loop is then the source's loop around that line. Without a source, the loop ends
 * on the highest line of its blocks. */
static void add_loop(struct rebuild *rebuild, struct machine_function *function,
                     const struct llvm_block *header, const struct llvm_block *latch)
{
    struct loop loop = {.header = header, .latch = latch};
    while (!branch_of(function, latch)->line && latch->predecessors.count == 1 && latch != header)
        latch = latch->predecessors.items[0];
    loop.line = branch_of(function, latch)->line;
    loop.owner = loop.line ? function_of(branch_of(function, latch)->instance) : NULL;
    const struct python_source *source = loop.owner ? loop.owner->source : NULL;
    const struct python_statement *statement = python_statement_at(source, loop.line);
    /* Numba names a basic block of the source after its bytecode offset, such as B98. */
    while (statement && statement->kind != PYTHON_LOOP && *header->name == 'B') {
        statement = statement->parent;
        loop.is_rotated = true;
    }
    if (statement)
        loop.line = statement->line;
    if (statement && statement->kind == PYTHON_LOOP)
        loop.last_line = statement->last_line;
    for (uint32_t rank = header->rank; loop.owner && !source && rank <= loop.latch->rank; rank++) {
        FOR_EACH_IN_BLOCK (value, function->ir, function->ir->order.items[rank]) {
            uint32_t line = value_line_in(loop.owner, value);
            if (line != UNKNOWN_LINE && line > loop.last_line)
                loop.last_line = line;
        }
    }
    APPEND(rebuild, &function->loops, loop);
}

bool starts_loop(const struct instance *instance, uint32_t line)
{
    FOR_EACH (loop, &instance->function->loops)
        if (loop->line == line && loop->owner == function_of(instance))
            return true;
    return false;
}

bool is_in_loop(const struct instance *owner, uint32_t line, const struct llvm_block *block)
{
    FOR_EACH (loop, &owner->function->loops)
        if (loop->owner == owner && loop->line == line && loop->header->rank <= block->rank &&
            block->rank <= loop->latch->rank)
            return true;
    return false;
}

/* Whether the value has a line in a loop's body, but executes before that loop. */
static bool is_hoisted_from_loop(const struct llvm_value *value)
{
    const struct value_info *info = info_of(value);
    FOR_EACH (loop, &info->function->loops) {
        if (!loop->owner || loop->header->rank <= value->block->rank)
            continue;
        uint32_t line = line_in(loop->owner, info->instance, info->line);
        if (loop->line < line && line <= loop->last_line &&
            !is_in_loop(loop->owner, loop->line, value->block))
            return true;
    }
    return false;
}

/* Whether the value executes before a conditional branch of an earlier line. Inside a loop, also an
 * unrolled one, that order may be the source's own. */
static bool is_speculated(const struct llvm_value *value)
{
    const struct value_info *info = info_of(value),
                            *branch = branch_of(info->function, value->block);
    const struct python_source *source = branch->line ? branch->instance->source : NULL;
    uint32_t line = source ? line_in(branch->instance, info->instance, info->line) : 0;
    const struct python_statement *statement = python_statement_at(source, line);
    if (!statement || value->block->successors.count < 2 || statement->line <= branch->line ||
        branch->instance->parent)
        return false;
    for (; statement; statement = statement->parent)
        if (statement->kind == PYTHON_LOOP && statement->line <= branch->line)
            return false;
    return true;
}

/* BreakCriticalEdges, which IGC runs before it emits code, puts a block named `a.b_crit_edge` on
 * each edge from a block with several successors to one with several predecessors. IGC's
 * CodeSinking then moves instructions down into it, and they keep their lines. */
static bool is_sunk_to_edge(const struct llvm_value *value)
{
    const struct llvm_block *block = value->block;
    const struct machine_function *function = info_of(value)->function;
    if (!strstr(block->name, "_crit_edge") || block->predecessors.count != 1 ||
        block->successors.count != 1 ||
        branch_of(function, block)->line != branch_of(function, block->predecessors.items[0])->line)
        return false;
    FOR_EACH_IN_BLOCK (other, function->ir, block)
        if (other->opcode == LLVM_STORE)
            return false;
    return value->position + 1 < block->end;
}

/* Common-subexpression elimination (EarlyCSE, GVN) keeps one of two equal instructions, and its
 * line may be the later one's:
 *     x = a * b    # the dbg.value of x names the product ...
 *     y = a * b    # ... which is on this line
 */
static bool is_merged_duplicate(const struct llvm_value *value)
{
    const struct value_info *info = info_of(value);
    const struct version *version = info->assigned_to;
    return version && version->variable && !version->is_phi &&
           version->instance == info->instance && info->instance->source &&
           assignment_at(version->variable, version->line) &&
           statement_line(version->variable, version->line) <
               statement_line(version->variable, info->line);
}

/* Loops whose ranks overlap form one nest. */
static void find_loop_nests(struct rebuild *rebuild, struct machine_function *function)
{
    size_t count = function->ir->order.count;
    struct index_range *loop_nests = function->loop_nests =
        NEW_ARRAY(rebuild, struct index_range, count + 1);
    if (!loop_nests)
        return;
    FOR_EACH (loop, &function->loops)
        widen_range(&loop_nests[loop->header->rank], loop->header->rank, loop->latch->rank + 1);
    for (uint32_t begin = 0, end; begin < count; begin = end) {
        end = begin + 1;
        for (uint32_t i = begin; i < end; i++)
            end = loop_nests[i].end > end ? loop_nests[i].end : end;
        for (uint32_t i = begin; i < end; i++)
            loop_nests[i] = (struct index_range){begin, end};
    }
}

void find_loops(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (block, &function->ir->order)
        FOR_EACH (next, &(*block)->successors)
            if ((*next)->rank <= (*block)->rank)
                add_loop(rebuild, function, *next, *block);
    find_loop_nests(rebuild, function);
    const struct llvm_value *last = NULL;
    bool is_moved = false;
    FOR_EACH_VALUE (value, function->ir) {
        struct value_info *info = info_of(value);
        if (!info->line || value->variable != LLVM_NONE)
            continue;
        bool is_alike = last && last->block == value->block && info_of(last)->line == info->line &&
                        info_of(last)->instance == info->instance;
        if (!is_alike)
            is_moved =
                is_hoisted_from_loop(value) || is_speculated(value) || is_sunk_to_edge(value);
        info->is_moved = is_moved || is_merged_duplicate(value);
        last = value;
    }
}
