#include "runtime/journal.h"

#include <sys/param.h>

#include "emulator/lanes.h"

/* A plain store need not wait for its line, but saving the old bytes does. */
#define PREFETCH_DISTANCE 1024

void journal_deinit(struct journal *journal)
{
    free(journal->lines.items);
    free(journal->slots);
    *journal = (struct journal){0};
}

void journal_clear(struct journal *journal)
{
    journal->lines.count = 0;
    journal->region = (struct emu_region){0};
    journal->failed = false;
}

/* Stores the slot that has the line, or else a free one. */
static inline struct journal_line *find_line(const struct journal *journal, uint64_t address,
                                             uint32_t *slot)
{
    size_t last = journal->slot_count - 1;
    for (*slot = address * UINT64_C(0x9e3779b97f4a7c15) >> 38 & last;; *slot = (*slot + 1) & last) {
        uint32_t index = journal->slots[*slot];
        if (index >= journal->lines.count || journal->lines.items[index].slot != *slot)
            return NULL;
        if (journal->lines.items[index].address == address)
            return &journal->lines.items[index];
    }
}

static bool grow(struct journal *journal)
{
    size_t slot_count = MAX(2 * journal->slot_count, 256), count = journal->lines.count;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots || !ARRAY_RESERVE(NULL, &journal->lines, slot_count / 2 - count)) {
        free(slots);
        return false;
    }
    free(journal->slots);
    journal->slots = slots;
    journal->slot_count = slot_count;
    for (journal->lines.count = 0; journal->lines.count < count; journal->lines.count++) {
        struct journal_line *line = &journal->lines.items[journal->lines.count];
        find_line(journal, line->address, &line->slot);
        slots[line->slot] = (uint32_t)journal->lines.count;
    }
    return true;
}

static inline struct journal_line *line_for(struct journal *journal, uint64_t address,
                                            uintptr_t host)
{
    if (2 * journal->lines.count >= journal->slot_count && !grow(journal))
        return NULL;
    uint32_t slot;
    struct journal_line *line = find_line(journal, address, &slot);
    if (line)
        return line;
    journal->slots[slot] = (uint32_t)journal->lines.count;
    line = &journal->lines.items[journal->lines.count++];
    line->address = address;
    line->host = host;
    line->mask = 0;
    line->slot = slot;
    return line;
}

static inline void save(struct journal_line *line, size_t start, size_t size)
{
    uint64_t wanted = UINT64_MAX >> (JOURNAL_LINE_SIZE - size) << start;
    uint64_t missing = wanted & ~line->mask;
    line->mask |= wanted;
    if (missing == UINT64_MAX)
        memcpy(line->saved, journal_byte(line, 0), JOURNAL_LINE_SIZE);
    else if (missing == wanted && size == sizeof(uint32_t))
        memcpy(line->saved + start, journal_byte(line, start), sizeof(uint32_t));
    else if (missing == wanted)
        memcpy(line->saved + start, journal_byte(line, start), size);
    else
        for (; missing; missing &= missing - 1)
            line->saved[__builtin_ctzll(missing)] = *journal_byte(line, __builtin_ctzll(missing));
}

void journal_note(struct journal *journal, uint64_t address, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0, count; done < size; done += count) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)bytes + done + PREFETCH_DISTANCE), 1);
        size_t start = (address + done) % JOURNAL_LINE_SIZE;
        struct journal_line *line =
            line_for(journal, address + done - start, (uintptr_t)bytes + done - start);
        count = MIN(size - done, JOURNAL_LINE_SIZE - start);
        journal->failed |= !line;
        if (line)
            save(line, start, count);
    }
}

void journal_note_batch(struct journal *journal, const struct emu_batch *batch)
{
    if (!batch->access.writes || batch->access.space > EMU_SPACE_PRIVATE)
        return;
    size_t size;
    uintptr_t private = (uintptr_t)emu_thread_view(batch->thread, EMU_SPACE_PRIVATE, &size);
    EACH_CHANNEL (i, batch->channels)
        if ((uintptr_t)batch->bytes[i] - private >= size)
            journal_note(journal, batch->addresses[i], batch->bytes[i], batch->access.size);
}

/* A request has not been checked, so it may lie outside all memory, or partly so. */
static void note_range(struct journal *journal, const struct emu_memory *memory, uint64_t address,
                       uint64_t size)
{
    struct emu_region *region = &journal->region;
    if (address - region->address >= region->size) {
        const struct emu_region *found = emu_memory_find(memory, address);
        if (!found)
            return;
        *region = *found;
    }
    uint64_t offset = address - region->address;
    journal_note(journal, address, region->bytes + offset, MIN(size, region->size - offset));
}

static bool is_one_run(const struct emu_request *request)
{
    unsigned count = 32 - __builtin_clz(request->channels);
    uint32_t difference = request->channels & (request->channels + 1);
    if (difference || request->end - request->begin != (uint64_t)count * request->size)
        return false;
    for (uint32_t i = 0; i < count; i++)
        difference |= (uint32_t)request->distances[i] ^ i * request->size;
    return !difference;
}

void journal_note_request(struct journal *journal, const struct emu_memory *memory,
                          const struct emu_request *request)
{
    if (request->is_local || !(request->stores || request->is_atomic))
        return;
    if (is_one_run(request))
        note_range(journal, memory, request->begin, request->end - request->begin);
    else
        EACH_CHANNEL (i, request->channels)
            note_range(journal, memory, request->address + request->distances[i], request->size);
}

void journal_swap(struct journal *journal)
{
    FOR_EACH (line, &journal->lines)
        for (uint64_t rest = line->mask; rest; rest &= rest - 1) {
            unsigned index = __builtin_ctzll(rest);
            uint8_t byte = *journal_byte(line, index);
            *journal_byte(line, index) = line->saved[index];
            line->saved[index] = byte;
        }
}
