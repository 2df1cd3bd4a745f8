/* Where each part of a variable lives over the code, in words. */
#ifndef INSPECT_LIVE_RANGES_H
#define INSPECT_LIVE_RANGES_H

#include "inspect/place-text.h"

/* One piece of a location, as a part of the variable. */
struct part {
    struct place_reader reader;
    uint64_t offset;
    const char *name; /* such as ".data"; empty for the whole variable */
};

/* A part's place over a range of the code. */
struct live_range {
    struct part part;
    uint64_t size; /* UINT64_MAX for the whole variable */
    struct model_range range;
    enum evidence evidence;
    const char *place;
};

static inline bool is_same_part(const struct live_range *a, const struct live_range *b)
{
    return a->part.offset == b->part.offset && a->size == b->size;
}

/* The owner sets the first two, and frees `text`. Texts live in `arena`, where a failure is left.
 */
struct describer {
    const struct model *model;
    struct arena *arena;
    struct buffer text;
    ARRAY(struct live_range) live_ranges;
};

/* Steps `part` to the piece at `index`, from the one before. */
void describe_next_part(struct describer *describer, const struct model_variable *variable,
                        const struct model_location *location, size_t index, struct part *part);
const char *describe_place(struct describer *describer, const struct part *part, bool with_layout);
const char *describe_type(struct describer *describer, const struct model_type *type);
/* Replaces `live_ranges` with the variable's. */
void describe_live_ranges(struct describer *describer, const struct model_variable *variable);

#endif
