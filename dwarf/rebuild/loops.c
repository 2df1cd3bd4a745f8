/* Matches the IR's loops to the source's, and finds the instructions that the optimiser has moved
 * out of a loop, over a branch of an earlier line, or onto an edge. */
#include "dwarf/rebuild/rebuild.h"

static const struct value_use *branch_of(const struct unit *unit, const struct llvm_block *block)
{
    return use_of(&unit->ir->values[block->end - 1]);
}

/* The branch that closes a loop is on the loop's first line, unless the optimiser has moved the
 * start of each turn to the end of the one before. */
static void add_loop(struct rebuild *rebuild, struct unit *unit, const struct llvm_block *header,
                     const struct llvm_block *latch)
{
    struct loop loop = {.header = header, .latch = latch};
    while (!branch_of(unit, latch)->line && latch->predecessors.count == 1 && latch != header)
        latch = latch->predecessors.items[0];
    loop.line = branch_of(unit, latch)->line;
    loop.function = loop.line ? function_of(branch_of(unit, latch)->instance) : NULL;
    const struct python_source *source = loop.function ? loop.function->source : NULL;
    const struct python_statement *statement =
        source ? python_statement_at(source, loop.line) : NULL;
    /* Numba names a block of the source after its place in the bytecode, such as B98. */
    while (statement && statement->kind != PYTHON_LOOP && *header->name == 'B') {
        statement = statement->parent;
        loop.is_rotated = true;
    }
    if (statement)
        loop.line = statement->line;
    if (statement && statement->kind == PYTHON_LOOP)
        loop.last_line = statement->last_line;
    for (uint32_t rank = header->rank; loop.function && !source && rank <= loop.latch->rank;
         rank++) {
        const struct llvm_block *block = unit->ir->order.items[rank];
        for (uint32_t i = block->begin; i < block->end; i++) {
            const struct value_use *use = use_of(&unit->ir->values[i]);
            uint32_t line = use->line ? line_in(loop.function, use->instance, use->line) : 0;
            if (line != UNKNOWN_LINE && line > loop.last_line)
                loop.last_line = line;
        }
    }
    APPEND(rebuild, &unit->loops, loop);
}

bool is_in_loop(const struct instance *function, uint32_t line, const struct llvm_block *block)
{
    FOR_EACH (loop, &function->unit->loops)
        if (loop->function == function && loop->line == line && loop->header->rank <= block->rank &&
            block->rank <= loop->latch->rank)
            return true;
    return false;
}

static bool is_before_loop(const struct llvm_value *value)
{
    const struct value_use *use = use_of(value);
    FOR_EACH (loop, &use->unit->loops) {
        if (!loop->function || loop->header->rank <= value->block->rank)
            continue;
        uint32_t line = line_in(loop->function, use->instance, use->line);
        if (loop->line < line && line <= loop->last_line &&
            !is_in_loop(loop->function, loop->line, value->block))
            return true;
    }
    return false;
}

/* A loop, also an unrolled one, may rightly bring an earlier line after a later one. */
static bool is_before_branch(const struct llvm_value *value)
{
    const struct value_use *use = use_of(value), *branch = branch_of(use->unit, value->block);
    const struct python_source *source = branch->line ? branch->instance->source : NULL;
    uint32_t line = source ? line_in(branch->instance, use->instance, use->line) : 0;
    const struct python_statement *statement = line ? python_statement_at(source, line) : NULL;
    if (!statement || value->block->successors.count < 2 || statement->line <= branch->line ||
        branch->instance->parent)
        return false;
    for (; statement; statement = statement->parent)
        if (statement->kind == PYTHON_LOOP && statement->line <= branch->line)
            return false;
    return true;
}

/* IGC makes a block on each edge between a fork and a join, and moves code down into it. */
static bool is_on_edge(const struct llvm_value *value)
{
    const struct llvm_block *block = value->block;
    const struct unit *unit = use_of(value)->unit;
    if (!strstr(block->name, "_crit_edge") || block->predecessors.count != 1 ||
        block->successors.count != 1 ||
        branch_of(unit, block)->line != branch_of(unit, block->predecessors.items[0])->line)
        return false;
    for (uint32_t i = block->begin; i < block->end; i++)
        if (unit->ir->values[i].opcode == LLVM_STORE)
            return false;
    return value->position + 1 < block->end;
}

/* Of two equal instructions the optimiser keeps one, perhaps with the line of the other. */
static bool is_for_earlier_line(const struct llvm_value *value)
{
    const struct value_use *use = use_of(value);
    const struct version *version = use->bound;
    return version && version->variable && !version->is_join &&
           version->instance == use->instance && use->instance->source &&
           assignment_at(version->variable, version->line) &&
           statement_line(version->variable, version->line) <
               statement_line(version->variable, use->line);
}

/* Where loops overlap, all their blocks get the whole stretch. */
static void find_nests(struct rebuild *rebuild, struct unit *unit)
{
    size_t count = unit->ir->order.count;
    struct step_range *nests = unit->nests = NEW_ARRAY(rebuild, struct step_range, count + 1);
    if (!nests)
        return;
    FOR_EACH (loop, &unit->loops)
        widen_steps(&nests[loop->header->rank], loop->header->rank, loop->latch->rank + 1);
    for (uint32_t begin = 0, end; begin < count; begin = end) {
        end = begin + 1;
        for (uint32_t i = begin; i < end; i++)
            end = nests[i].end > end ? nests[i].end : end;
        for (uint32_t i = begin; i < end; i++)
            nests[i] = (struct step_range){begin, end};
    }
}

void find_loops(struct rebuild *rebuild, struct unit *unit)
{
    FOR_EACH (block, &unit->ir->order)
        FOR_EACH (next, &(*block)->successors)
            if ((*next)->rank <= (*block)->rank)
                add_loop(rebuild, unit, *next, *block);
    find_nests(rebuild, unit);
    const struct llvm_value *last = NULL;
    bool is_moved = false;
    for (uint32_t i = 0; i < unit->ir->value_count; i++) {
        const struct llvm_value *value = &unit->ir->values[i];
        struct value_use *use = use_of(value);
        if (!use->line || value->variable != LLVM_NONE)
            continue;
        bool is_alike = last && last->block == value->block && use_of(last)->line == use->line &&
                        use_of(last)->instance == use->instance;
        if (!is_alike)
            is_moved = is_before_loop(value) || is_before_branch(value) || is_on_edge(value);
        use->is_moved = is_moved || is_for_earlier_line(value);
        last = value;
    }
}
