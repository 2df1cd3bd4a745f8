#include "runtime/checks/replicas.h"

/* What a thread did with one instruction. */
struct use {
    uint32_t lanes; /* that have ever taken part */
    /* Of its latest message: the first lane, and the bytes of that. */
    unsigned lane;
    uint64_t begin, end;
};

/* A load that has met a store. */
struct pairing {
    uint32_t load;
    bool is_in_place;
    uint32_t *racing_lanes; /* by thread */
};

struct replica_accessor {
    bool is_load;
    struct use *uses; /* by thread; NULL unless it is a plain load or store */
    ARRAY(struct pairing) pairings;
};

static struct pairing *find_pairing(const struct replicas *replicas, uint32_t load, uint32_t store)
{
    if (store < replicas->accessors.count)
        FOR_EACH (pairing, &replicas->accessors.items[store].pairings)
            if (pairing->load == load)
                return pairing;
    return NULL;
}

/* NULL if memory ran out, or the store is none that has been watched. */
static struct pairing *pair(struct replicas *replicas, uint32_t load, uint32_t store)
{
    struct pairing *known = find_pairing(replicas, load, store);
    if (known || store >= replicas->accessors.count || !replicas->accessors.items[store].uses)
        return known;
    uint32_t *lanes = arena_alloc(&replicas->arena, replicas->thread_count, sizeof *lanes);
    return lanes ? ARRAY_APPEND(&replicas->arena, &replicas->accessors.items[store].pairings,
                                {load, .racing_lanes = lanes})
                 : NULL;
}

/* Marks the loads in which that lane has read what the store writes. Returns whether there are any.
 */
static bool mark_loads(struct replicas *replicas, uint32_t store, unsigned thread, unsigned lane)
{
    const struct use *own = &replicas->accessors.items[store].uses[thread];
    bool has_any = false;
    for (uint32_t load = 0; load < replicas->accessors.count; load++) {
        const struct replica_accessor *other = &replicas->accessors.items[load];
        const struct use *use = other->is_load ? &other->uses[thread] : NULL;
        struct pairing *pairing =
            use && use->lane == lane && use->begin < own->end && own->begin < use->end
                ? pair(replicas, load, store)
                : NULL;
        if (pairing)
            has_any = pairing->is_in_place = true;
    }
    return has_any;
}

void replicas_watch(struct replicas *replicas, uint32_t accessor, const struct emu_batch *batch,
                    uint32_t lanes)
{
    if (batch->access.atomic || !lanes)
        return;
    while (replicas->accessors.count <= accessor)
        if (!ARRAY_PUSH(&replicas->arena, &replicas->accessors))
            return;
    struct replica_accessor *own = &replicas->accessors.items[accessor];
    if (!own->uses &&
        !(own->uses = arena_alloc(&replicas->arena, replicas->thread_count, sizeof *own->uses)))
        return;
    unsigned thread = emu_thread_index(batch->thread);
    own->is_load = !batch->access.writes;
    own->uses[thread] =
        (struct use){own->uses[thread].lanes | lanes, __builtin_ctz(lanes), batch->access.address,
                     batch->access.address + batch->access.size};
    /* Before pvc, the upper half of the lanes has an instruction of its own. */
    unsigned lane = own->uses[thread].lane;
    if (!own->is_load && mark_loads(replicas, accessor, thread, lane))
        mark_loads(replicas, accessor, thread, lane + EMU_MAX_LANES / 2);
}

void replicas_note_race(struct replicas *replicas, uint32_t load, uint32_t store, unsigned thread,
                        unsigned lane)
{
    struct pairing *pairing = pair(replicas, load, store);
    if (pairing)
        pairing->racing_lanes[thread] |= UINT32_C(1) << lane;
}

bool replicas_explain(const struct replicas *replicas, uint32_t load, uint32_t store)
{
    const struct pairing *pairing = find_pairing(replicas, load, store);
    for (unsigned thread = 0; pairing && thread < replicas->thread_count; thread++)
        if (pairing->racing_lanes[thread] & replicas->accessors.items[store].uses[thread].lanes)
            return false;
    return pairing && pairing->is_in_place;
}
