/* Typed values of a frame. Types and locations are the kernel model's. */
#ifndef DEBUGGER_CORE_VALUE_H
#define DEBUGGER_CORE_VALUE_H

#include "debugger/core/frame.h"
#include "debugger/core/storage.h"

/* A variable, or a part of one. Nothing is read until it is asked for, so the known parts of a
 * partly known variable can be used. It is good as long as its frame. */
struct value {
    const struct frame *frame;
    const struct model_variable *variable;
    /* Never NULL, and never a typedef or a qualifier. */
    const struct model_type *type;
    /* Of its bytes, within the variable's. */
    uint64_t offset;
};

/* Each of these is false if there is no such thing, or if it has no type. `part` may be `whole`. */
bool value_of_variable(const struct frame *frame, const struct model_variable *variable,
                       struct value *value);
bool value_of_name(const struct frame *frame, const char *name, struct value *value);
bool value_member(const struct value *whole, const char *name, struct value *part);
bool value_element(const struct value *whole, uint64_t index, struct value *part);

/* Of the variables that share its name for their different types, the one that has a value now;
 * else itself. */
const struct model_variable *value_current_variable(const struct frame *frame,
                                                    const struct model_variable *variable);

/* Fills as many bytes as its type has. False unless all of them are known here. */
bool value_read(const struct value *value, void *bytes);
/* Whether it cannot be read because this work item has not yet assigned its variable. */
bool value_is_unassigned(const struct value *value);
/* Whether it cannot be read because its variable is Python's None. */
bool value_is_none(const struct value *value);
/* As value_read, for a value of an integer type. */
bool value_read_integer(const struct value *value, int64_t *number);
/* The same for `size` bytes, after its first `skip`. */
bool value_read_part(const struct value *value, uint64_t skip, void *bytes, size_t size);

enum value_state {
    VALUE_KNOWN,
    VALUE_OPTIMIZED_OUT,
    /* Its location is in memory that does not exist. */
    VALUE_UNREADABLE,
};

/* Why value_read_part fails, if it does. */
enum value_state value_state_of_part(const struct value *value, uint64_t skip, size_t size);

/* Finds where the byte after its first `skip` is kept, and gives how many of the variable's bytes
 * lie together from there. 0 if it is not kept as it is read: a constant, say. */
size_t value_find_storage(const struct value *value, uint64_t skip, struct storage *storage);

/* The same, but a number that is converted when it is read has its place too. */
size_t value_find_source(const struct value *value, uint64_t skip, struct storage *storage);

/* What an address in the space of a place that has storage means in a frame. */
struct storage value_storage_of_place(const struct frame *frame, const struct place *place,
                                      uint64_t address);

#endif
