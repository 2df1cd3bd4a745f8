/* Where a value lives, in words. docs/inspecting.md has the forms. */
#ifndef INSPECT_PLACE_TEXT_H
#define INSPECT_PLACE_TEXT_H

#include "base/buffer.h"
#include "dwarf/model/model.h"

struct place_reader {
    const struct model *model;
    const struct piece *piece;
    const struct model_type *type; /* of the piece; may be null */
    uint64_t size;                 /* of the piece */
};

/* Such as "r41.0" or "frame + 0x50 + 4 × lane". */
void place_put(struct buffer *text, const struct place_reader *reader);

/* What there is to add, such as ", 64 bits per lane"; it may be nothing. */
void place_put_layout(struct buffer *text, const struct place_reader *reader);

#endif
