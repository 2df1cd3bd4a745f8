/* Types, and the parts of a value, in words. */
#ifndef INSPECT_TYPE_TEXT_H
#define INSPECT_TYPE_TEXT_H

#include "base/buffer.h"
#include "dwarf/model/model.h"

/* Such as "const float *", "int[8]" or "DpnpNdArray(float32, 1d, C)". */
void type_put_name(struct buffer *text, const struct model_type *type);

/* Appends the way to the part of a value that is `size` bytes at `offset`, such as ".shape[0]", and
 * returns the part's type. A part that is no member or element is given by its bytes, with a null
 * type. */
const struct model_type *type_put_part(struct buffer *text, const struct model_type *type,
                                       uint64_t offset, uint64_t size);

#endif
