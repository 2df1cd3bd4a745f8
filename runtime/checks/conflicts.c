#include "runtime/checks/conflicts.h"

#include <sys/param.h>

#include "base/hash.h"
#include "runtime/checks/report.h"

/* An unrolled loop has many pairs of instructions for one pair of lines. */
#define CONFLICT_LIMIT 8192

void conflicts_deinit(struct conflicts *conflicts)
{
    arena_deinit(&conflicts->replicas.arena);
    free(conflicts->all.items);
}

struct conflict *conflicts_count(struct conflicts *conflicts, uint32_t later, uint32_t earlier,
                                 bool may_be_replica, unsigned count)
{
    uint32_t *bucket = &conflicts->buckets[(later * 61 + earlier) % CONFLICT_BUCKETS];
    for (uint32_t at = *bucket; at; at = conflicts->all.items[at - 1].next) {
        struct conflict *known = &conflicts->all.items[at - 1];
        if (known->accessors[0] == later && known->accessors[1] == earlier &&
            known->may_be_replica == may_be_replica) {
            known->finding.count += count;
            return NULL;
        }
    }
    struct conflict *added =
        conflicts->all.count < CONFLICT_LIMIT ? ARRAY_PUSH(NULL, &conflicts->all) : NULL;
    if (!added) {
        conflicts->left_out += count;
        return NULL;
    }
    *added = (struct conflict){{later, earlier},
                               may_be_replica,
                               .next = *bucket,
                               .finding = {.kind = FINDING_RACE, .count = count}};
    *bucket = (uint32_t)conflicts->all.count;
    return added;
}

/* ---- Those that are no bugs ---- */

static bool is_cas_loop(const struct conflicts *conflicts, const struct conflict *conflict)
{
    const struct accessor *a = &conflicts->accessors->all.items[conflict->accessors[0]];
    const struct accessor *b = &conflicts->accessors->all.items[conflict->accessors[1]];
    return (a->feeds_cas && b->compares) || (a->compares && b->feeds_cas);
}

static bool is_replica(const struct conflicts *conflicts, const struct conflict *conflict)
{
    bool first_writes = conflict->finding.fault.access.writes;
    return conflict->may_be_replica &&
           replicas_explain(&conflicts->replicas, conflict->accessors[first_writes],
                            conflict->accessors[!first_writes]);
}

static bool is_race(const struct conflicts *conflicts, const struct conflict *conflict)
{
    return !is_cas_loop(conflicts, conflict) && !is_replica(conflicts, conflict);
}

bool conflicts_involve(const struct conflicts *conflicts, uint32_t accessor)
{
    FOR_EACH (conflict, &conflicts->all)
        if ((conflict->accessors[0] == accessor || conflict->accessors[1] == accessor) &&
            is_race(conflicts, conflict))
            return true;
    return false;
}

/* ---- Causes ---- */

/* The conflicts between two places in the source. */
struct race {
    struct finding finding;
    /* Hashes of the two, the lower first. */
    uint64_t places[2];
    /* The lines of the kernel's own body on which the earlier and the later access are, or without
     * lines their offsets. */
    uint32_t from, to;
    uint32_t last_barrier;
    /* An earlier race with the same cause, or itself. */
    size_t parent;
};

ARRAY_STRUCT(race_list, struct race);

static uint64_t place_of(const struct kernel_facts *facts, const struct site *site)
{
    SCOPED(buffer) text = {0};
    report_put_position(facts, site, &text);
    return hash_text(HASH_START, buffer_text(&text));
}

static uint32_t outermost_line(const struct kernel_facts *facts, const struct site *site)
{
    struct model_frame frames[REPORT_FRAME_LIMIT];
    size_t count = report_find_frames(facts, site, frames);
    return count ? frames[count - 1].line : site->offsets[site->count - 1];
}

static enum emu_space space_of(const struct race *race)
{
    return race->finding.fault.access.space;
}

static bool add_race(struct race_list *races, const struct kernel_facts *facts,
                     const struct conflict *conflict)
{
    const struct finding *finding = &conflict->finding;
    uint64_t one = place_of(facts, &finding->spot.site),
             other = place_of(facts, &finding->other.site);
    uint32_t later = outermost_line(facts, &finding->spot.site),
             earlier = outermost_line(facts, &finding->other.site);
    struct race race = {*finding,
                        {MIN(one, other), MAX(one, other)},
                        MIN(earlier, later),
                        MAX(earlier, later),
                        conflict->last_barrier,
                        races->count};
    FOR_EACH (known, races) {
        if (memcmp(known->places, race.places, sizeof race.places) != 0 ||
            space_of(known) != space_of(&race))
            continue;
        uint64_t count = known->finding.count + finding->count;
        if (finding_precedes(finding, &known->finding))
            known->finding = *finding;
        known->finding.count = count;
        return true;
    }
    return ARRAY_APPEND(NULL, races, race);
}

static bool share_an_access(const struct race *a, const struct race *b)
{
    return a->places[0] == b->places[0] || a->places[0] == b->places[1] ||
           a->places[1] == b->places[0] || a->places[1] == b->places[1];
}

static bool is_within_group(const struct race *race)
{
    return race->finding.spot.group == race->finding.other.group;
}

/* One barrier has the wrong flags, or one that is missing would lie across both races. */
static bool need_one_barrier(const struct race *a, const struct race *b)
{
    const struct site *one = &a->finding.unfenced_barrier, *other = &b->finding.unfenced_barrier;
    if (one->count || other->count)
        return site_equals(one, other);
    return is_within_group(a) && is_within_group(b) && a->last_barrier == b->last_barrier &&
           MAX(a->from, b->from) < MIN(a->to, b->to);
}

static size_t root_of(const struct race_list *races, size_t index)
{
    while (races->items[index].parent != index)
        index = races->items[index].parent;
    return index;
}

static void join_causes(struct race_list *races)
{
    for (size_t i = 0; i < races->count; i++)
        for (size_t k = 0; k < i; k++) {
            const struct race *a = &races->items[i], *b = &races->items[k];
            if (space_of(a) != space_of(b) || !(share_an_access(a, b) || need_one_barrier(a, b)))
                continue;
            size_t one = root_of(races, i), other = root_of(races, k);
            races->items[MAX(one, other)].parent = MIN(one, other);
        }
}

bool conflicts_report(const struct conflicts *conflicts, const struct kernel_facts *facts,
                      struct findings *findings)
{
    struct race_list races = {0};
    bool ok = !conflicts->replicas.arena.failed;
    FOR_EACH (conflict, &conflicts->all) {
        if (!is_race(conflicts, conflict))
            continue;
        if (races.count < FINDINGS_LIMIT)
            ok &= add_race(&races, facts, conflict);
        else
            findings->left_out += conflict->finding.count;
    }
    join_causes(&races);
    for (size_t i = 0; i < races.count; i++) {
        races.items[i].finding.cause = 1 + (unsigned)root_of(&races, i);
        findings_add(findings, &races.items[i].finding);
    }
    findings->left_out += conflicts->left_out;
    free(races.items);
    return ok;
}
