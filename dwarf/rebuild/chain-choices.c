/* Tells apart several calls of one function that the IR gives one location:
 *
 *     mean = tl.sum(v) / n
 *     total = tl.sum(squares)
 *
 * A value is not on a statement before that of its operands, nor after that of its users. Stores
 * and calls keep their order, and loads theirs after those. Where these bounds leave one call, it
 * is taken, as inferred. An unrolled loop gives bounds that leave none. */
#include "dwarf/rebuild/chains.h"

/* Of the statements of one frame. */
struct bounds {
    uint32_t low, high;
};

struct chooser {
    const struct llvm_function *ir;
    struct chain *const *by_node;
    size_t node_count;
    const struct chain *chain; /* whose frame at `level` is in question */
    size_t level;
    struct bounds *bounds; /* by position */
};

/* The first that has several choices, or 0. */
static size_t open_level(const struct chain *chain)
{
    for (size_t i = 1; chain && i < chain->frames.count; i++)
        if (!chain->frames.items[i].line)
            return chain->frames.items[i].definition && chain->frames.items[i].choices.count ? i
                                                                                             : 0;
    return 0;
}

/* Null unless the chain goes through the frame in question. */
static const struct chain_frame *frame_in(const struct chooser *chooser, const struct chain *chain)
{
    const struct chain_frame *wanted = chooser->chain->frames.items;
    if (!chain || chain->frames.count <= chooser->level)
        return NULL;
    for (size_t i = 0; i < chooser->level; i++)
        if (chain->frames.items[i].site != wanted[i].site ||
            chain->frames.items[i].line != wanted[i].line)
            return NULL;
    const struct chain_frame *frame = &chain->frames.items[chooser->level];
    return frame->definition == wanted[chooser->level].definition ? frame : NULL;
}

static const struct chain_frame *frame_of(const struct chooser *chooser,
                                          const struct llvm_value *value)
{
    return value && value->location < chooser->node_count && value->variable == LLVM_NONE
               ? frame_in(chooser, chooser->by_node[value->location])
               : NULL;
}

/* IGC's own passes add calls that only compute. */
static bool has_effect(const struct llvm_value *value)
{
    return value->opcode == LLVM_STORE || is_intrinsic(value, "threadgroupbarrier");
}

static void order(struct chooser *chooser, const struct llvm_value *earlier,
                  const struct llvm_value *later, bool is_forward)
{
    if (!frame_of(chooser, earlier) || earlier->position >= later->position)
        return;
    struct bounds *first = &chooser->bounds[earlier->position],
                  *second = &chooser->bounds[later->position];
    if (is_forward && !frame_of(chooser, later)->line && second->low < first->low)
        second->low = first->low;
    if (!is_forward && !frame_of(chooser, earlier)->line && first->high > second->high)
        first->high = second->high;
}

static void find_bounds(struct chooser *chooser, const struct llvm_value **effects)
{
    const struct llvm_value *values = chooser->ir->values, *last = NULL;
    uint32_t count = chooser->ir->value_count;
    for (uint32_t i = 0; i < count; i++) {
        const struct chain_frame *frame = frame_of(chooser, &values[i]);
        chooser->bounds[i] = frame && frame->line
                                 ? (struct bounds){frame->statement, frame->statement}
                                 : (struct bounds){0, UINT32_MAX};
        effects[i] = has_effect(&values[i]) || value_is(&values[i], "load") ? last : NULL;
        last = frame && has_effect(&values[i]) ? &values[i] : last;
    }
    for (uint32_t step = 0; step < 2 * count; step++) {
        bool is_forward = step < count;
        const struct llvm_value *value = &values[is_forward ? step : 2 * count - 1 - step];
        if (!frame_of(chooser, value))
            continue;
        order(chooser, effects[value->position], value, is_forward);
        for (uint32_t i = 0; i < value->operand_count; i++)
            order(chooser, operand_value(value, i), value, is_forward);
    }
}

static const struct chain *choose(struct rebuild *rebuild, const struct chain *chain, size_t level,
                                  struct bounds bounds)
{
    const struct chain_choice *only = NULL;
    FOR_EACH (choice, &chain->frames.items[level].choices) {
        if (choice->statement < bounds.low || choice->statement > bounds.high)
            continue;
        if (only)
            return chain;
        only = choice;
    }
    struct chain *chosen = only ? arena_copy(rebuild->scratch, chain, sizeof *chain) : NULL;
    if (!chosen ||
        !(chosen->frames.items = arena_copy(rebuild->scratch, chain->frames.items,
                                            chain->frames.count * sizeof(struct chain_frame))))
        return chain;
    chosen->frames.items[level].line = only->line;
    chosen->frames.items[level].statement = only->statement;
    chosen->frames.items[level + 1].evidence = EVIDENCE_INFERRED;
    return chosen;
}

/* Code with no bounds of its own, such as a branch, is part of a call that it lies within. */
static void choose_for_frame(struct rebuild *rebuild, const struct chooser *chooser,
                             struct spans *spans, size_t first, bool *is_done)
{
    size_t level = chooser->level, last = 0;
    uint32_t last_line = 0;
    for (size_t i = first; i < spans->count; i++) {
        struct code_span *span = &spans->items[i];
        if (open_level(span->chain) != level || !frame_in(chooser, span->chain))
            continue;
        is_done[i] = true;
        if (frame_of(chooser, span->value))
            span->chain =
                choose(rebuild, span->chain, level, chooser->bounds[span->value->position]);
        const struct chain_frame *frame = &span->chain->frames.items[level];
        if (!frame->line)
            continue;
        for (size_t k = last + 1; frame->line == last_line && k < i; k++) {
            const struct chain *between = spans->items[k].chain;
            if (open_level(between) == level && frame_in(chooser, between))
                spans->items[k].chain = choose(rebuild, between, level,
                                               (struct bounds){frame->statement, frame->statement});
        }
        last = i;
        last_line = frame->line;
    }
}

void choose_calls(struct rebuild *rebuild, const struct llvm_function *ir, struct spans *spans,
                  struct chain *const *by_node)
{
    struct chooser chooser = {ir, by_node, rebuild->module->metadata.count,
                              .bounds = NEW_ARRAY(rebuild, struct bounds, ir->value_count + 1)};
    const struct llvm_value **effects =
        NEW_ARRAY(rebuild, const struct llvm_value *, ir->value_count + 1);
    bool *is_done = NEW_ARRAY(rebuild, bool, spans->count);
    for (size_t first = 0; first < spans->count && !has_failed(rebuild); first++) {
        chooser.chain = spans->items[first].chain;
        if (is_done[first] || !(chooser.level = open_level(chooser.chain)))
            continue;
        find_bounds(&chooser, effects);
        choose_for_frame(rebuild, &chooser, spans, first, is_done);
    }
}
