/* Traces a stretch of history, and notes what the source calls the values that one was made from.
 *
 * A name can be found only while its frame is there, and which values matter is known only at the
 * end. So the stretch is run twice; the trace numbers its values alike both times. */
#ifndef DEBUGGER_CORE_WHY_NOTES_H
#define DEBUGGER_CORE_WHY_NOTES_H

#include "debugger/core/why/names.h"

/* A variable or an element as it was read. */
struct note {
    /* That was loaded from it, or that its register held. */
    uint32_t value;
    /* What was last written there; initial or 0 if that was before the trace began. */
    uint32_t writer;
    uint32_t step;
    struct named named;
    /* A complex number has the most. */
    uint8_t bytes[16];
};

/* A value that is to be named before a step; and what was then found of that step. */
struct wish {
    uint32_t step, value;
    struct emu_value copy;
    /* Of an atomic operation's result: what was in memory when this lane had its turn. */
    uint32_t found;
    uint32_t active_lanes;
};

/* A line of the user's source. Its number is 0 if there is none. */
struct source_line {
    const char *path;
    uint32_t number;
};

/* A zeroed struct with an arena may be freed. It must not be moved. */
struct notes {
    /* Names live there. */
    struct arena *arena;
    struct rerun rerun;
    struct moment start;
    /* What was last written to the place that was asked about; initial or 0 if nothing was. */
    uint32_t root;
    /* By value. */
    ARRAY(struct note) all;
    /* By step. */
    ARRAY(struct wish) wishes;
    /* By value: the farther ones were not looked at. */
    bool *is_examined;
    ARRAY(struct quoted_line {
        struct source_line line;
        const char *text;
    })
    quoted;
};

/* For the stretch that ends at that moment. False if memory ran out. */
bool notes_take(struct notes *notes, const struct history *history, const struct storage *storage,
                size_t size, struct moment end);
void notes_deinit(struct notes *notes);

/* The first note on a value, and how many there are: one for each element that a load has read. */
const struct note *notes_on(const struct notes *notes, uint32_t value, size_t *count);
/* For the step of a value that is examined; 0 if they are not known. */
uint32_t notes_active_lanes(const struct notes *notes, uint32_t step);
/* Code of a library is at the line that called it. */
struct source_line notes_line_of(const struct notes *notes, uint32_t step);
/* Its text, or "". */
const char *notes_quote(struct notes *notes, struct source_line line);

/* Whether a value counts as made from that input. Addresses never do. A condition does only where
 * it chooses a constant, as in `x > 0 ? 1 : 0`. */
bool notes_follows(const struct emu_trace *trace, uint32_t value, struct emu_input input);

#endif
