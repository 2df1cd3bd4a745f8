#include "runtime/checks/accessors.h"

#include "runtime/checks/order.h"

bool accessors_init(struct accessors *accessors, size_t code_size)
{
    *accessors = (struct accessors){
        .first_at = calloc(code_size / EMU_CODE_ALIGNMENT + 1, sizeof *accessors->first_at)};
    return accessors->first_at != NULL;
}

void accessors_deinit(struct accessors *accessors)
{
    free(accessors->all.items);
    free(accessors->first_at);
}

/* IGC's MemOpt pass merges loads across a gap, whose bytes the kernel does not read. That takes at
 * least three bytes. */
static uint64_t find_used_bytes(const struct emu_batch *batch)
{
    uint32_t size = batch->access.size;
    if (batch->access.writes || batch->access.atomic || size < 3 || size > 64 ||
        batch->access.space == EMU_SPACE_PRIVATE)
        return 0;
    uint64_t all = UINT64_MAX >> (64 - size), used = emu_batch_used_bytes(batch) & all;
    return used == all ? 0 : used;
}

/* Counted from 1; 0 if there is none. */
static uint32_t look_up(const struct accessors *accessors, uint32_t first, const struct site *site)
{
    while (first && !site_equals(&accessors->all.items[first - 1].site, site))
        first = accessors->all.items[first - 1].next;
    return first;
}

static uint32_t find_or_add(struct accessors *accessors, uint32_t *first,
                            const struct emu_batch *batch, unsigned depth)
{
    struct site site = site_make(batch->thread, batch->offset, depth);
    uint32_t known = look_up(accessors, *first, &site);
    if (known)
        return known;
    /* Half the room is kept for instructions that have none; past that, callers are left out. */
    if (*first && depth && accessors->all.count >= STAMP_SITE_LIMIT / 2)
        return find_or_add(accessors, first, batch, 0);
    uint64_t used = *first ? accessors->all.items[*first - 1].used_bytes : find_used_bytes(batch);
    if (accessors->all.count == STAMP_SITE_LIMIT ||
        !ARRAY_APPEND(NULL, &accessors->all,
                      {site, batch->access, used, batch->compares, .next = *first}))
        return 0;
    return *first = (uint32_t)accessors->all.count;
}

bool accessors_find(struct accessors *accessors, const struct emu_batch *batch, uint32_t *number)
{
    uint32_t *first = &accessors->first_at[batch->offset / EMU_CODE_ALIGNMENT];
    unsigned depth;
    emu_thread_calls(batch->thread, &depth);
    uint32_t found = *first && depth == 0 ? *first : find_or_add(accessors, first, batch, depth);
    *number = found - 1;
    return found != 0;
}
