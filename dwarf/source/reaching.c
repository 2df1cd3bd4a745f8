#include "dwarf/source/reaching.h"

static struct definition_set *new_set(uint32_t word_count, struct arena *arena)
{
    struct definition_set *set = arena_alloc(arena, 1, sizeof *set + word_count * sizeof(uint64_t));
    if (set)
        set->word_count = word_count;
    return set;
}

static const struct definition_set *set_of(const struct reaching *reaching, size_t bit,
                                           struct arena *arena)
{
    struct definition_set *set =
        new_set((reaching->definitions.count + reaching->loops.count) / 64 + 1, arena);
    if (set)
        set->words[bit / 64] = UINT64_C(1) << bit % 64;
    return set;
}

static bool is_subset(const struct definition_set *part, const struct definition_set *whole)
{
    for (uint32_t i = 0; part != whole && i < part->word_count; i++)
        if (part->words[i] & ~whole->words[i])
            return false;
    return true;
}

bool sets_equal(const struct definition_set *left, const struct definition_set *right)
{
    return left && right && is_subset(left, right) && is_subset(right, left);
}

const struct definition_set *set_union(const struct definition_set *left,
                                       const struct definition_set *right, struct arena *arena)
{
    if (!left || !right)
        return NULL;
    if (is_subset(right, left))
        return left;
    if (is_subset(left, right))
        return right;
    struct definition_set *both = new_set(left->word_count, arena);
    for (uint32_t i = 0; both && i < both->word_count; i++)
        both->words[i] = left->words[i] | right->words[i];
    return both;
}

static size_t seek_point(const struct points *points, uint32_t point)
{
    return array_seek(points->items, points->count, sizeof *points->items, 0, point);
}

const struct reaching_step *reaching_step_at(const struct reaching *reaching, uint32_t point)
{
    return &reaching->steps.items[ARRAY_SEEK(&reaching->steps, point, point + 1) - 1];
}

const struct definition_set *reaching_at(const struct reaching *reaching, uint32_t point)
{
    return reaching_step_at(reaching, point)->set;
}

const struct definition_set *reaching_after(const struct reaching *reaching, uint32_t point)
{
    size_t at = seek_point(&reaching->definitions, point);
    return at < reaching->definitions.count && reaching->definitions.items[at] == point
               ? reaching->single[at]
               : reaching_at(reaching, point);
}

static const struct definition_set *meet(const struct reaching *reaching, uint32_t point,
                                         struct arena *arena)
{
    const struct flow_node *nodes = reaching->graph->nodes.items;
    const struct definition_set *set = NULL;
    FOR_EACH (from, &nodes[point].predecessors) {
        if (!nodes[*from].is_reachable)
            continue;
        const struct definition_set *own = reaching_after(reaching, *from);
        set = set ? set_union(set, own, arena) : own;
    }
    return set ? set : reaching->unassigned;
}

const struct definition_set *reaching_into(const struct reaching *reaching,
                                           const struct flow_loop *loop, struct arena *arena)
{
    return meet(reaching, loop->header, arena);
}

bool reaching_is_carried(const struct reaching *reaching, const struct flow_loop *loop)
{
    size_t at = seek_point(&reaching->definitions, loop->header);
    return loop->has_side_entry ||
           (at < reaching->definitions.count && reaching->definitions.items[at] <= loop->last);
}

uint32_t reaching_only(const struct reaching *reaching, const struct definition_set *set)
{
    uint32_t count = 0, bit = 0;
    for (uint32_t i = 0; set && i < set->word_count; i++) {
        count += __builtin_popcountll(set->words[i]);
        bit = set->words[i] ? 64 * i + __builtin_ctzll(set->words[i]) : bit;
    }
    return count == 1 && bit - 1 < reaching->definitions.count ? bit - 1 : NO_POINT;
}

static void add_step(struct reaching *reaching, uint32_t point, const struct definition_set *set,
                     struct arena *arena)
{
    struct reaching_step *last = ARRAY_LAST(&reaching->steps);
    if (last->point == point)
        last->set = set;
    else if (!sets_equal(last->set, set))
        ARRAY_APPEND(arena, &reaching->steps, {point, set});
}

/* `*loop` counts the loops whose headers have been passed. */
static void visit_leader(struct reaching *reaching, uint32_t point, size_t *loop,
                         struct arena *arena)
{
    const struct flow_node *node = &reaching->graph->nodes.items[point];
    const struct reaching_step *last = ARRAY_LAST(&reaching->steps);
    /* Most joins lie in code that leaves the variable alone. */
    const struct definition_set *set =
        node->dominators.parent >= last->point ? last->set : meet(reaching, point, arena);
    for (; *loop < reaching->loops.count && reaching->loops.items[*loop]->header == point; ++*loop)
        set =
            set_union(set, set_of(reaching, 1 + reaching->definitions.count + *loop, arena), arena);
    if (set != last->set)
        add_step(reaching, point, set, arena);
}

static bool make_sets(struct reaching *reaching, uint32_t end, struct arena *arena)
{
    size_t count = reaching->definitions.count;
    FOR_EACH (loop, &reaching->graph->loops) {
        if (loop->header >= end)
            break;
        if (count && loop->last >= reaching->definitions.items[0] &&
            reaching_is_carried(reaching, loop))
            ARRAY_APPEND(arena, &reaching->loops, loop);
    }
    if (count + reaching->loops.count > DEFINITION_LIMIT)
        return false;
    reaching->unassigned = set_of(reaching, 0, arena);
    reaching->single = arena_alloc(arena, count + 1, sizeof *reaching->single);
    for (size_t i = 0; reaching->single && i < count; i++)
        reaching->single[i] = set_of(reaching, 1 + i, arena);
    ARRAY_APPEND(arena, &reaching->steps, {0, reaching->unassigned});
    return !arena->failed;
}

bool reaching_find(struct reaching *reaching, uint32_t end, struct arena *arena)
{
    if (!make_sets(reaching, end, arena))
        return false;
    const struct points *leaders = &reaching->graph->leaders, *own = &reaching->definitions;
    uint32_t first = own->count ? own->items[0] : end;
    if (reaching->loops.count && reaching->loops.items[0]->header < first)
        first = reaching->loops.items[0]->header;
    size_t next = 0, loop = 0;
    for (size_t i = seek_point(leaders, first); !arena->failed; i++) {
        uint32_t leader = i < leaders->count && leaders->items[i] < end ? leaders->items[i] : end;
        for (; next < own->count && own->items[next] < leader; next++)
            add_step(reaching, own->items[next] + 1, reaching->single[next], arena);
        if (leader == end)
            break;
        visit_leader(reaching, leader, &loop, arena);
    }
    return !arena->failed;
}
