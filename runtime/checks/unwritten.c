#include "runtime/checks/unwritten.h"

#include <sys/param.h>

#include "emulator/taint.h"
#include "runtime/heap.h"

/* A work item's read of unwritten bytes, in the running group. */
struct origin {
    uint64_t address;
    uint32_t accessor;
    uint8_t thread, lane;
    bool may_be_copied;
};

struct unwritten {
    const struct launch *launch;
    const struct accessors *accessors;
    uint64_t group;
    struct written local;
    /* Those that the launch has touched. One without bits counts as written. */
    ARRAY(struct written) allocations;
    /* NULL until the group has read something unwritten. */
    struct emu_taint *taint;
    ARRAY(struct origin) origins;
    /* By accessor. Each counts its reads, and has a spot once one of them has been used. */
    ARRAY(struct finding) reads;
    bool failed;
};

struct unwritten *unwritten_create(const struct launch *launch, const struct accessors *accessors)
{
    struct unwritten *unwritten = malloc(sizeof *unwritten);
    struct written local = {0, launch->setup.local_size,
                            calloc(1, written_size_of_bits(launch->setup.local_size))};
    if (!unwritten || !local.bits) {
        free(unwritten);
        free(local.bits);
        return NULL;
    }
    *unwritten = (struct unwritten){launch, accessors, .local = local};
    return unwritten;
}

bool unwritten_destroy(struct unwritten *unwritten)
{
    if (!unwritten)
        return true;
    bool ok = emu_taint_destroy(unwritten->taint) && !unwritten->failed;
    free(unwritten->local.bits);
    free(unwritten->allocations.items);
    free(unwritten->origins.items);
    free(unwritten->reads.items);
    free(unwritten);
    return ok;
}

void unwritten_enter_group(struct unwritten *unwritten, uint64_t group)
{
    if (group == unwritten->group)
        return;
    unwritten->group = group;
    unwritten->failed |= !emu_taint_destroy(unwritten->taint);
    unwritten->taint = NULL;
    unwritten->origins.count = 0;
    memset(unwritten->local.bits, 0, written_size_of_bits(unwritten->local.size));
}

bool unwritten_is_following(const struct unwritten *unwritten)
{
    return unwritten->taint != NULL;
}

void unwritten_step(struct unwritten *unwritten, struct emu_thread *thread)
{
    if (unwritten->taint)
        emu_taint_step(unwritten->taint, thread);
}

void unwritten_transfer(struct unwritten *unwritten, const struct emu_batch *batch)
{
    if (unwritten->taint)
        emu_taint_transfer(unwritten->taint, batch);
}

/* ---- Uses ---- */

static bool is_used(const struct finding *read)
{
    return read->spot.site.count;
}

static void describe_use(struct unwritten *unwritten, const struct origin *origin,
                         struct emu_thread *thread, uint32_t offset)
{
    const struct accessor *accessor = &unwritten->accessors->all.items[origin->accessor];
    struct finding *known = &unwritten->reads.items[origin->accessor];
    struct finding read = {
        FINDING_UNWRITTEN,
        {.offset = accessor->site.offsets[0], .access = accessor->access},
        {unwritten->group, origin->thread, origin->lane, accessor->site},
        .count = known->count,
    };
    if (is_used(known) && !finding_precedes(&read, known))
        return;
    read.fault.access.address = origin->address;
    if (read.fault.access.space != EMU_SPACE_LOCAL)
        read.fault.access.space = EMU_SPACE_GLOBAL;
    read.other.site = site_make(thread, offset, EMU_MAX_CALL_DEPTH);
    *known = read;
}

static void note_use(void *context, struct emu_thread *thread, uint32_t offset, uint32_t origin)
{
    struct unwritten *unwritten = context;
    describe_use(unwritten, &unwritten->origins.items[origin], thread, offset);
}

/* ---- Accesses ---- */

/* One channel of a batch. */
struct access {
    struct unwritten *unwritten;
    const struct emu_batch *batch;
    uint32_t accessor;
    unsigned channel;
    uint64_t address;
    bool is_local;
    /* NULL if all of the memory counts as written. */
    const struct written *written;
};

static const struct written *find_written(struct unwritten *unwritten, uint64_t address)
{
    FOR_EACH (known, &unwritten->allocations)
        if (address - known->address < known->size)
            return known->bits ? known : NULL;
    const struct emu_region *region = emu_memory_find(unwritten->launch->memory, address);
    if (!region)
        return NULL;
    const struct written *added = ARRAY_APPEND(
        NULL, &unwritten->allocations, heap_find_unwritten(unwritten->launch->heap, region));
    unwritten->failed |= !added;
    return added && added->bits ? added : NULL;
}

/* Global memory may have been written in a way that is not recorded, such as through an image. */
static bool is_unwritten(const struct access *access, uint32_t begin, uint32_t size)
{
    const uint8_t *bytes = access->batch->bytes[access->channel];
    for (uint32_t i = begin; i < begin + size; i++)
        if (written_has_all(access->written, access->address + i, 1) ||
            (!access->is_local && bytes[i] != access->unwritten->launch->fill))
            return false;
    return true;
}

/* A struct is copied with its padding, so only the ends of a wide read show that it is no copy. */
static bool has_unwritten_end(const struct access *access)
{
    uint32_t size = access->batch->access.size, element = MIN(access->batch->element_size, size);
    return is_unwritten(access, 0, element) || is_unwritten(access, size - element, element);
}

/* Counts a read. NULL if there is no more to learn from it, or memory ran out. */
static struct origin *add_origin(const struct access *access, uint32_t byte)
{
    struct unwritten *unwritten = access->unwritten;
    const struct emu_batch *batch = access->batch;
    while (unwritten->reads.count <= access->accessor && !unwritten->failed)
        unwritten->failed = !ARRAY_PUSH(NULL, &unwritten->reads);
    if (unwritten->failed)
        return NULL;
    uint32_t lanes = batch->is_scalar ? emu_thread_active_lanes(batch->thread)
                                      : 1U << (batch->first_lane + access->channel);
    struct finding *read = &unwritten->reads.items[access->accessor];
    read->count += lanes ? __builtin_popcount(lanes) : 1;
    if ((is_used(read) && read->spot.group < unwritten->group) ||
        unwritten->origins.count == EMU_TAINT_ORIGIN_LIMIT)
        return NULL;
    struct origin *origin =
        ARRAY_APPEND(NULL, &unwritten->origins,
                     {access->address + byte, access->accessor, emu_thread_index(batch->thread),
                      lanes ? __builtin_ctz(lanes) : 0,
                      .may_be_copied = !access->is_local || !has_unwritten_end(access)});
    unwritten->failed |= !origin;
    return origin;
}

/* The next byte of a load that is unwritten and may be used, or else its size. */
static uint32_t next_unwritten(const struct access *access, uint32_t byte)
{
    uint64_t used = access->unwritten->accessors->all.items[access->accessor].used_bytes;
    while (byte < access->batch->access.size &&
           ((used && !(used >> byte & 1)) || !is_unwritten(access, byte, 1)))
        byte++;
    return byte;
}

static void watch_load(const struct access *access)
{
    struct unwritten *unwritten = access->unwritten;
    uint32_t size = access->batch->access.size;
    if (!access->written || written_has_all(access->written, access->address, size))
        return;
    uint32_t byte = next_unwritten(access, 0);
    if (byte == size || !add_origin(access, byte))
        return;
    if (!unwritten->taint)
        unwritten->taint = emu_taint_create(&unwritten->launch->setup, note_use, unwritten);
    unwritten->failed |= !unwritten->taint;
    for (; unwritten->taint && byte < size; byte = next_unwritten(access, byte + 1))
        emu_taint_load(unwritten->taint, access->batch, access->channel, byte,
                       (uint32_t)unwritten->origins.count - 1);
}

static void watch_atomic(const struct access *access)
{
    const struct emu_batch *batch = access->batch;
    if (!access->written)
        return;
    const struct origin *origin = !batch->exchanges && is_unwritten(access, 0, batch->access.size)
                                      ? add_origin(access, 0)
                                      : NULL;
    if (origin)
        describe_use(access->unwritten, origin, batch->thread, batch->offset);
    written_add(access->written, access->address, batch->access.size);
}

static void store_marked_bytes(const struct access *access)
{
    struct unwritten *unwritten = access->unwritten;
    const struct emu_batch *batch = access->batch;
    for (uint32_t i = 0; i < batch->access.size; i++) {
        struct emu_taint_mark mark = emu_taint_stored(unwritten->taint, batch, access->channel, i);
        if (mark.undefined_bits && !mark.is_computed &&
            unwritten->origins.items[mark.origin].may_be_copied)
            continue;
        if (mark.undefined_bits)
            note_use(unwritten, batch->thread, batch->offset, mark.origin);
        if (access->written)
            written_add(access->written, access->address + i, 1);
    }
}

static void watch_store(const struct access *access)
{
    /* An address below the heap is private memory, or a buffer of the launch's own. */
    if (access->unwritten->taint && access->address >= RUNTIME_HEAP_BASE)
        store_marked_bytes(access);
    else if (access->written)
        written_add(access->written, access->address, access->batch->access.size);
}

void unwritten_watch(struct unwritten *unwritten, const struct emu_batch *batch, uint32_t accessor)
{
    struct access access = {unwritten, batch, accessor,
                            .is_local = batch->access.space == EMU_SPACE_LOCAL};
    for (uint32_t left = batch->channels; left; left &= left - 1) {
        access.channel = __builtin_ctz(left);
        access.address = batch->addresses[access.channel];
        access.written =
            access.is_local ? &unwritten->local : find_written(unwritten, access.address);
        if (batch->access.atomic)
            watch_atomic(&access);
        else if (batch->access.writes)
            watch_store(&access);
        else
            watch_load(&access);
    }
}

void unwritten_report(const struct unwritten *unwritten, const struct conflicts *conflicts,
                      struct findings *findings)
{
    for (size_t i = 0; i < unwritten->reads.count; i++)
        if (is_used(&unwritten->reads.items[i]) && !conflicts_involve(conflicts, (uint32_t)i))
            findings_add(findings, &unwritten->reads.items[i]);
}
