/* Stage: finds what changes each variable's value, and which statement each change stands for.
 * Reads:    the dbg.value calls, the stores to stack slots, the loops, and the assignments.
 * Produces: each variable's `updates`, `is_unrolled` and `is_recorded`. */
#ifndef DWARF_REBUILD_UPDATES_H
#define DWARF_REBUILD_UPDATES_H

#include "dwarf/rebuild/variables.h"

enum {
    SLOT_LIMIT = 3 /* stack slots that hold one value at once */
};

/* A program point in the source: just before or just after the statement that starts on a line.
 * Points compare in the order of the text. */
#define POINT_BEFORE(line) (2 * (line))
#define POINT_AFTER(line) (2 * (line) + 1)
#define POINT_LINE(point) ((point) / 2)
#define POINT_IS_AFTER(point) ((point) % 2)

/* A variable's value: slices of IR values plus an addend, or the contents of stack slots. */
struct binding {
    const struct part *parts; /* ascending */
    uint32_t part_count;
    int64_t addend;
    const struct model_type *type;
    const struct version *version;
    const struct version *slots[SLOT_LIMIT]; /* whose memory holds it; the first was written last */
    uint32_t point;    /* from which the source has this value; 0 if that is not known */
    bool is_merged;    /* it may stand for several assignments */
    bool is_zero;      /* its slots hold zero */
    bool may_be_stale; /* an unrolled loop has begun an iteration that may not record its own */
    bool is_induction; /* it holds only in the body of the loop at `point` */
    enum evidence evidence;
};

/* Numba stores a zero to a variable before its first assignment and after its last use: a filler.
 * Once it has optimised, those are dbg.value calls of 0. */
enum update_kind {
    UPDATE_BIND,      /* replaces the binding */
    UPDATE_FRAGMENT,  /* replaces some of its parts */
    UPDATE_COPY,      /* a store of the same value to one more slot */
    UPDATE_ZERO,      /* a zero that may be a filler: it only takes its slot from the binding */
    UPDATE_ZERO_COPY, /* the same, but a copy if the variable is zero */
    UPDATE_KILL,      /* the variable gets a value that is not known */
    UPDATE_ITERATION, /* an unrolled loop begins another */
};

/* It takes effect after the IR instruction at `position`. */
struct update {
    uint32_t position;
    enum update_kind kind;
    struct binding binding;
    struct model_range fragment; /* of the variable's bytes */
};

void find_updates(struct rebuild *rebuild, struct machine_function *function);

/* Puts it after any others at its position. */
void insert_update(struct rebuild *rebuild, struct variable *variable, struct update update);
/* The point in the variable's function at which a block's predecessors join; 0 if not known. */
uint32_t join_point(const struct variable *variable, const struct llvm_block *block);

#endif
