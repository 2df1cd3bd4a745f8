#include "inspect/compare/anchors.h"

static int compare_occurrences(const void *left, const void *right)
{
    const struct occurrence *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->side, b->side);
}

static struct anchors find_unique(struct occurrences *occurrences, struct arena *arena)
{
    struct anchors unique = {0};
    ARRAY_SORT(occurrences, compare_occurrences);
    const struct occurrence *all = occurrences->items;
    for (size_t first = 0, end = 0; first < occurrences->count; first = end) {
        while (end < occurrences->count && all[end].key == all[first].key)
            end++;
        if (end - first == 2 && all[first].side != all[first + 1].side)
            ARRAY_APPEND(arena, &unique, {all[first].position, all[first + 1].position});
    }
    ARRAY_SORT_BY(&unique, first);
    return unique;
}

/* The last anchor of an ascending chain. */
struct chain {
    uint32_t second, index;
};

struct anchors anchors_find(struct occurrences *occurrences, struct arena *arena)
{
    struct anchors unique = find_unique(occurrences, arena);
    /* For each length, the chain that ends lowest. */
    ARRAY(struct chain) chains = {arena_alloc(arena, unique.count + 1, sizeof *chains.items), 0, 0};
    uint32_t *before = arena_alloc(arena, unique.count + 1, sizeof *before);
    struct anchor *longest = arena_alloc(arena, unique.count + 1, sizeof *longest);
    if (!chains.items || !before || !longest || !unique.count)
        return (struct anchors){0};
    for (uint32_t i = 0; i < unique.count; i++) {
        size_t length = ARRAY_SEEK(&chains, second, unique.items[i].second);
        before[i] = length ? chains.items[length - 1].index : 0;
        chains.items[length] = (struct chain){unique.items[i].second, i};
        chains.count += length == chains.count;
    }
    for (size_t at = chains.count, i = chains.items[at - 1].index; at-- > 0; i = before[i])
        longest[at] = unique.items[i];
    return (struct anchors){longest, chains.count, chains.count};
}
