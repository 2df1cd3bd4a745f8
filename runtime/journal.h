/* What writes to global memory have overwritten, so that they can be undone. Only the very bytes
 * are put back, since another work-group or the host may have written beside them. */
#ifndef RUNTIME_JOURNAL_H
#define RUNTIME_JOURNAL_H

#include "base/array.h"
#include "emulator/guard.h"

#define JOURNAL_LINE_SIZE 64

struct journal_line {
    uint8_t saved[JOURNAL_LINE_SIZE];
    /* A multiple of the size, and where that is on the host. */
    uint64_t address;
    uintptr_t host;
    /* A bit for each byte that is saved. Only those are sure to exist. */
    uint64_t mask;
    uint32_t slot;
};

/* A zeroed struct is empty. */
struct journal {
    ARRAY(struct journal_line) lines;
    /* An open hash table of indices. A slot is taken if its line names it, so none is cleared. */
    uint32_t *slots;
    size_t slot_count;
    /* The region of the latest request. */
    struct emu_region region;
    /* Memory ran out, so it cannot undo everything. */
    bool failed;
};

void journal_deinit(struct journal *journal);
void journal_clear(struct journal *journal);

/* Before a write. A byte is saved only the first time. */
void journal_note(struct journal *journal, uint64_t address, const uint8_t *bytes, size_t size);
/* The same for what a guard is told. They pass over all but writes to global memory. */
void journal_note_batch(struct journal *journal, const struct emu_batch *batch);
void journal_note_request(struct journal *journal, const struct emu_memory *memory,
                          const struct emu_request *request);

/* Exchanges memory with what is saved: once undoes the writes, and twice redoes them. */
void journal_swap(struct journal *journal);

static inline uint8_t *journal_byte(const struct journal_line *line, unsigned index)
{
    return (uint8_t *)(line->host + index); /* NOLINT(performance-no-int-to-ptr) */
}

#endif
