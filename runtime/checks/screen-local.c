#include "runtime/checks/screen-local.h"

#include <sys/param.h>

#define DEFERRED_LIMIT 4096

struct deferred_read {
    struct emu_request request;
    struct screened_request screened;
};

void screened_local_deinit(struct screened_local *local)
{
    free(local->cells.tags);
    free(local->is_written);
    free(local->deferred.items);
}

void screened_local_begin_group(struct screened_local *local)
{
    if (local->is_written)
        memset(local->is_written, 0, local->size);
    local->written.size = 0;
    screened_local_pass_barrier(local);
}

void screened_local_pass_barrier(struct screened_local *local)
{
    local->has_change = local->has_waived = false;
    local->deferred.count = 0;
}

/* The bytes in a row around that one which are written. */
static struct emu_surface find_written(struct screened_local *local, uint64_t address)
{
    if (address - local->written.address < local->written.size)
        return local->written;
    const uint8_t *bytes = local->is_written;
    if (!bytes || !bytes[address])
        return (struct emu_surface){0};
    const uint8_t *before = memrchr(bytes, 0, address);
    const uint8_t *after = memchr(bytes + address, 0, local->size - address);
    uint64_t begin = before ? before + 1 - bytes : 0,
             end = after ? (size_t)(after - bytes) : local->size;
    return local->written = (struct emu_surface){begin, end - begin};
}

struct emu_surface screened_local_waive(struct screened_local *local, uint64_t address)
{
    struct emu_surface range =
        local->has_change ? (struct emu_surface){0} : find_written(local, address);
    local->has_waived |= range.size > 0;
    return range;
}

static bool fit_cells(struct screened_local *local, unsigned alignment)
{
    if (local->cells.tags && local->cells.shift <= alignment)
        return true;
    struct cells fine = {.shift = MIN(alignment, CELL_SHIFT_LIMIT)};
    if (!(fine.tags = calloc((local->size >> fine.shift) + 1, sizeof *fine.tags)))
        return false;
    cells_refine(&local->cells, &fine, local->size);
    free(local->cells.tags);
    local->cells = fine;
    return true;
}

static bool tag_channels(struct screened_local *local, const struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    if (!fit_cells(local, request->alignment))
        return false;
    const struct cells cells = local->cells;
    const struct tag_times times = screened->times;
    size_t count = request->size >> cells.shift;
    for (uint32_t left = request->channels; left; left &= left - 1) {
        unsigned channel = __builtin_ctz(left);
        uint64_t address = request->address + request->distances[channel];
        uint64_t access = screened->tag + channel * screened->tag_step;
        uint64_t *cell = &cells.tags[address >> cells.shift];
        for (const uint64_t *end = cell + count; cell < end; cell++) {
            if (*cell >= times.group_start)
                *cell = tag_after_own_group(*cell, access, &times);
            else if ((*cell = screened->initialises ? access : TAG_CLASH) != TAG_CLASH)
                memset(local->is_written + ((cell - cells.tags) << cells.shift), 1,
                       (size_t)1 << cells.shift);
            if (*cell == TAG_CLASH)
                return false;
        }
    }
    return true;
}

static bool tag_deferred(struct screened_local *local)
{
    bool ok = true;
    FOR_EACH (read, &local->deferred) {
        read->screened.request = &read->request;
        ok = ok && tag_channels(local, &read->screened);
    }
    local->deferred.count = 0;
    return ok;
}

static bool defer(struct screened_local *local, const struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    if (local->has_change || local->deferred.count == DEFERRED_LIMIT)
        return false;
    struct emu_surface written = find_written(local, request->begin);
    if (written.address + written.size < request->end)
        return false;
    struct deferred_read *read =
        array_next_slot(NULL, &local->deferred.items, &local->deferred.count,
                        &local->deferred.capacity, sizeof *read);
    if (read) {
        read->request = *request;
        read->screened = *screened;
    }
    return read;
}

bool screened_local_add(struct screened_local *local, const struct screened_request *screened)
{
    const struct emu_request *request = screened->request;
    if (request->begin >= local->size || request->end > local->size ||
        (!local->is_written && !(local->is_written = calloc(local->size, 1))))
        return false;
    if (!tag_has_change(screened->tag) && defer(local, screened))
        return true;
    local->has_change |= tag_has_change(screened->tag);
    return tag_deferred(local) && tag_channels(local, screened);
}
