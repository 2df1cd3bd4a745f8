/* The tensors among a launch's arguments, by their own shapes and strides. */
#ifndef RUNTIME_TENSORS_H
#define RUNTIME_TENSORS_H

#include "runtime/launch.h"

/* Reads the descriptions that may end a PROTOCOL_LAUNCH. Fails unless each tensor lies inside its
 * argument's allocation. */
bool tensors_read(struct launch *launch, struct cursor *request, struct error *error);

/* Makes the gaps between the elements of strided views fault. */
bool tensors_find_gaps(struct launch *launch, struct error *error);

/* From the first element, the offsets of the lowest byte and of that after the highest. They are
 * equal if it has no elements. */
struct tensor_span {
    int64_t low, high;
};

struct tensor_span tensor_span(const struct argument_description *tensor);

/* The index whose element is at that offset from the first; true if the tensor has it. Otherwise
 * `index` is as near as the strides allow, and outside the shape on some axis, or else `*rest` says
 * how many bytes after the start of that element the offset is. */
bool tensor_index_at(const struct argument_description *tensor, int64_t offset,
                     int64_t index[TENSOR_AXIS_LIMIT], uint64_t *rest);

#endif
