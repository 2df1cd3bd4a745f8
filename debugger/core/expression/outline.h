/* Values as a tree that is opened level by level, with one line for each node. */
#ifndef DEBUGGER_CORE_EXPRESSION_OUTLINE_H
#define DEBUGGER_CORE_EXPRESSION_OUTLINE_H

#include "debugger/core/expression/expression.h"

/* The rows of an array, the items of a tuple or the members of a struct. A pointer has the elements
 * from there to the end of its buffer, or just one if it points into none. */
struct outline_parts {
    int64_t count;
    bool have_names;
};

struct outline_parts outline_parts(const struct object *object, const struct frame *frame);
/* `name` gets the member's, which may be NULL, even if the part cannot be read. */
const struct object *outline_part(const struct object *object, int64_t index,
                                  const struct frame *frame, const char **name, struct arena *arena,
                                  struct error *error);

/* Appends one short line, which of a large array has only the start. */
void outline_value(const struct object *object, const struct frame *frame, struct buffer *text);
/* The same for a value that could not be had: "<optimized out>". */
void outline_failure(const struct error *error, struct buffer *text);
/* "int", "float32[4, 6]", "float *". */
void outline_type(const struct object *object, struct buffer *text);
/* Numbers of one dtype, as a list. */
void outline_numbers(const uint8_t *bytes, size_t size, enum dtype dtype, struct buffer *text);

#endif
