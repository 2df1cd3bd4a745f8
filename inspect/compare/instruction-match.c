/* Instructions that compute the same value are paired first. What follows from a change computes
 * another value, so the rest are paired by their operation, and by whether their operands come from
 * partners. A change is thus reported where it is made, and not at all that depends on it. Both
 * passes are taken within each source line, and then across lines. */
#include "inspect/compare/match.h"

#include <stdlib.h>

#include "base/hash.h"

/* How many instructions of the same operation are tried as a partner. */
enum {
    CANDIDATE_LIMIT = 256
};

struct matcher {
    const struct flow *flows;
    const struct line_match *lines;
    bool may_move_slots;
    struct matched_instruction *a, *b;
    struct keyed *keys[2];
    size_t key_counts[2];
};

struct keyed {
    uint64_t key;
    int32_t index;
    uint32_t taken; /* in the first of a group of equal keys: how many from here on have partners */
};

struct agreement {
    int agreeing, conflicting, open;
};

enum criterion {
    BY_VALUE,
    BY_OPERATION,
    BY_WAIT
};

static bool has_sure_partner(const struct matched_instruction *side, int32_t writer)
{
    return writer == FLOW_INPUT || (side[writer].partner != NO_PARTNER && !side[writer].is_unsure);
}

static void weigh_origins(const struct matcher *matcher, struct origin a, struct origin b,
                          struct agreement *agreement)
{
    const struct flow *flows = matcher->flows;
    bool are_inputs = a.writer == FLOW_INPUT && b.writer == FLOW_INPUT;
    bool are_alike =
        are_inputs || (a.writer >= 0 && b.writer >= 0 &&
                       (matcher->a[a.writer].partner == b.writer ||
                        flows[0].nodes[a.writer].value == flows[1].nodes[b.writer].value));
    bool is_known = a.writer != FLOW_UNKNOWN && b.writer != FLOW_UNKNOWN &&
                    !(are_inputs && flows[0].has_moved_inputs);
    if (is_known && are_alike && a.part == b.part)
        agreement->agreeing++;
    else if (is_known && has_sure_partner(matcher->a, a.writer) &&
             has_sure_partner(matcher->b, b.writer))
        agreement->conflicting++;
    else
        agreement->open++;
}

static struct agreement weigh(const struct matcher *matcher, const struct flow_node *a,
                              const struct flow_node *b)
{
    struct agreement agreement = {0};
    for (size_t i = 0; i < a->origin_count && i < b->origin_count; i++)
        weigh_origins(matcher, a->origins[i], b->origins[i], &agreement);
    return agreement;
}

static uint64_t key_of(const struct matcher *matcher, int side, size_t index,
                       enum criterion criterion, bool within_line)
{
    const struct flow_node *node = &matcher->flows[side].nodes[index];
    uint64_t key = criterion == BY_VALUE ? node->value : node->form.operation;
    if (criterion == BY_WAIT)
        key = hash_number(key, node->form.waits);
    return hash_number(key, within_line ? matcher->lines->pair_of[side][index] : 0);
}

static int compare_keys(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

static void sort_unpaired(struct matcher *matcher, int side, enum criterion criterion,
                          bool within_line)
{
    const struct flow *flow = &matcher->flows[side];
    size_t count = 0;
    for (size_t i = 0; i < flow->count; i++)
        if ((side ? matcher->b : matcher->a)[i].partner == NO_PARTNER &&
            flow->nodes[i].form.only_waits == (criterion == BY_WAIT))
            matcher->keys[side][count++] =
                (struct keyed){key_of(matcher, side, i, criterion, within_line), (int32_t)i, 0};
    qsort(matcher->keys[side], count, sizeof(struct keyed), compare_keys);
    matcher->key_counts[side] = count;
}

static void join(struct matcher *matcher, int32_t a, int32_t b, bool is_unsure)
{
    matcher->a[a] = (struct matched_instruction){.partner = b, .is_unsure = is_unsure};
    matcher->b[b] = (struct matched_instruction){.partner = a, .is_unsure = is_unsure};
}

static void pair_equal(struct matcher *matcher, enum criterion criterion, bool within_line)
{
    sort_unpaired(matcher, 0, criterion, within_line);
    sort_unpaired(matcher, 1, criterion, within_line);
    const struct keyed *a = matcher->keys[0], *b = matcher->keys[1];
    size_t a_count = matcher->key_counts[0], b_count = matcher->key_counts[1];
    for (size_t i = 0, j = 0; i < a_count && j < b_count;) {
        if (a[i].key < b[j].key)
            i++;
        else if (a[i].key > b[j].key)
            j++;
        else
            join(matcher, a[i++].index, b[j++].index, false);
    }
}

static struct keyed *find_group(const struct matcher *matcher, uint64_t key)
{
    size_t low = 0;
    for (size_t high = matcher->key_counts[1]; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (matcher->keys[1][middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return &matcher->keys[1][low];
}

/* False if the two cannot be partners. */
static bool rate(const struct matcher *matcher, const struct flow_node *a,
                 const struct flow_node *b, bool within_line, int *score)
{
    bool is_same = a->form.constants == b->form.constants;
    if (!is_same &&
        !(within_line && matcher->may_move_slots && a->may_find_slot && b->may_find_slot))
        return false;
    struct agreement agreement = weigh(matcher, a, b);
    *score = 4 * agreement.agreeing - 8 * agreement.conflicting + is_same;
    return within_line || (agreement.agreeing && !agreement.conflicting && !agreement.open);
}

static void pair_with_best(struct matcher *matcher, int32_t index, bool within_line)
{
    uint64_t key = key_of(matcher, 0, index, BY_OPERATION, within_line);
    struct keyed *group = find_group(matcher, key),
                 *end = matcher->keys[1] + matcher->key_counts[1];
    if (group == end || group->key != key)
        return;
    while (group + group->taken < end && group[group->taken].key == key &&
           matcher->b[group[group->taken].index].partner != NO_PARTNER)
        group->taken++;
    const struct flow_node *nodes = matcher->flows[1].nodes;
    int32_t best = NO_PARTNER;
    int best_score = 0, score;
    bool is_tied = false;
    const struct keyed *first = group + group->taken;
    for (const struct keyed *next = first;
         next < end && next->key == key && next - first < CANDIDATE_LIMIT; next++) {
        if (matcher->b[next->index].partner != NO_PARTNER ||
            !rate(matcher, &matcher->flows[0].nodes[index], &nodes[next->index], within_line,
                  &score))
            continue;
        if (best == NO_PARTNER || score > best_score) {
            best = next->index;
            best_score = score;
            is_tied = false;
        } else if (score == best_score) {
            is_tied = true;
        }
    }
    if (best != NO_PARTNER)
        join(matcher, index, best, is_tied);
}

static void pair_alike(struct matcher *matcher, bool within_line)
{
    sort_unpaired(matcher, 1, BY_OPERATION, within_line);
    for (size_t i = 0; i < matcher->flows[0].count; i++)
        if (matcher->a[i].partner == NO_PARTNER && !matcher->flows[0].nodes[i].form.only_waits)
            pair_with_best(matcher, (int32_t)i, within_line);
}

/* With as many branches in both builds, the number of them before a target says where it is. */
static bool goes_elsewhere(const struct flow flows[2], const struct flow_node *a,
                           const struct flow_node *b)
{
    return a->target >= 0 && b->target >= 0 && !a->form.is_call &&
           a->branches_before == b->branches_before &&
           flows[0].nodes[flows[0].count - 1].branches_before ==
               flows[1].nodes[flows[1].count - 1].branches_before &&
           flows[0].nodes[a->target].branches_before != flows[1].nodes[b->target].branches_before;
}

static unsigned differences_of(const struct matcher *matcher, size_t i, size_t j)
{
    const struct flow *flows = matcher->flows;
    const struct flow_node *a = &flows[0].nodes[i], *b = &flows[1].nodes[j];
    if (a->form.only_waits)
        return a->form.constants != b->form.constants ? DIFFERS_IN_WAITS : 0;
    if ((a->value != b->value && weigh(matcher, a, b).conflicting) || goes_elsewhere(flows, a, b))
        return DIFFERS_IN_CODE;
    bool has_moved = a->form.offsets != b->form.offsets || a->form.constants != b->form.constants;
    return (a->form.registers != b->form.registers ? DIFFERS_IN_REGISTERS : 0) |
           (has_moved ? DIFFERS_IN_OFFSETS : 0) |
           (a->form.waits != b->form.waits ? DIFFERS_IN_WAITS : 0);
}

/* Those outside the longest increasing subsequence of partners have moved. */
static void mark_reordered(struct matcher *matcher, int32_t *ends, int32_t *before)
{
    struct matched_instruction *a = matcher->a;
    size_t length = 0;
    for (size_t i = 0; i < matcher->flows[0].count; i++) {
        if (a[i].partner == NO_PARTNER || matcher->flows[0].nodes[i].form.only_waits)
            continue;
        size_t low = 0;
        for (size_t high = length; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (a[ends[middle]].partner < a[i].partner)
                low = middle + 1;
            else
                high = middle;
        }
        before[i] = low ? ends[low - 1] : NO_PARTNER;
        ends[low] = (int32_t)i;
        length += low == length;
        a[i].differences |= DIFFERS_IN_ORDER;
    }
    for (int32_t i = length ? ends[length - 1] : NO_PARTNER; i != NO_PARTNER; i = before[i])
        a[i].differences &= ~(unsigned)DIFFERS_IN_ORDER;
}

bool instruction_match_run(const struct flow flows[2], const struct line_match *lines,
                           bool may_move_slots, struct arena *arena,
                           struct matched_instruction *sides[2])
{
    struct matcher matcher = {.flows = flows, .lines = lines, .may_move_slots = may_move_slots};
    for (int side = 0; side < 2; side++) {
        sides[side] = arena_alloc(arena, flows[side].count, sizeof *sides[side]);
        matcher.keys[side] = arena_alloc(arena, flows[side].count, sizeof(struct keyed));
        for (size_t i = 0; sides[side] && i < flows[side].count; i++)
            sides[side][i] = (struct matched_instruction){
                .partner = NO_PARTNER,
                .differences =
                    flows[side].nodes[i].form.only_waits ? DIFFERS_IN_WAITS : DIFFERS_IN_CODE};
    }
    int32_t *ends = arena_alloc(arena, flows[0].count, sizeof *ends);
    int32_t *before = arena_alloc(arena, flows[0].count, sizeof *before);
    matcher.a = sides[0];
    matcher.b = sides[1];
    if (!matcher.a || !matcher.b || arena->failed)
        return false;
    pair_equal(&matcher, BY_VALUE, true);
    pair_alike(&matcher, true);
    pair_equal(&matcher, BY_VALUE, false);
    pair_alike(&matcher, false);
    pair_equal(&matcher, BY_WAIT, true);
    pair_equal(&matcher, BY_WAIT, false);
    for (size_t i = 0; i < flows[0].count; i++)
        if (matcher.a[i].partner != NO_PARTNER)
            matcher.a[i].differences = differences_of(&matcher, i, matcher.a[i].partner);
    mark_reordered(&matcher, ends, before);
    for (size_t i = 0; i < flows[0].count; i++)
        if (matcher.a[i].partner != NO_PARTNER)
            matcher.b[matcher.a[i].partner].differences = matcher.a[i].differences;
    return true;
}
