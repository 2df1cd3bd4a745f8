/* A variable of a kernel moves from place to place, with gaps between, so it has no address to
 * watch. It is tracked instead: read after each instruction, and its last known value kept. So is
 * an expression. */
#ifndef DEBUGGER_CORE_TRACKING_H
#define DEBUGGER_CORE_TRACKING_H

#include "base/array.h"
#include "debugger/core/value.h"

enum {
    /* As GDB's max-value-size. */
    TRACKED_SIZE_LIMIT = 64 << 10,
    /* For the text of a function's result. NumPy prints at most 1,000 elements. */
    TRACKED_TEXT_SIZE = 24 << 10,
};

/* Works out `size` bytes in a frame; false if it cannot there. */
typedef bool tracked_formula(const void *context, const struct frame *frame, uint8_t *bytes,
                             size_t size);

struct tracked_value {
    bool is_known;
    uint8_t *bytes;
};

struct tracked_variable {
    /* One of these, until the launch ends. */
    const struct model_variable *variable;
    tracked_formula *formula;
    const void *context;
    /* Of the frame in which tracking began. */
    const struct model_scope *function;
    /* Its position in `all`, counted from `first_index`, and its number of bytes. */
    size_t index, size;
    /* The front end's number for the watchpoint that it serves. */
    unsigned long label;
    uint64_t group_index;
    struct lane lane;
    unsigned depth;
    struct tracked_value value, previous;
};

/* A zeroed struct is empty. Its variables keep their addresses until tracking_deinit. */
struct tracking {
    /* A front end's watchpoint may outlive a run, so no index is used again. */
    size_t first_index;
    ARRAY(struct tracked_variable *) all;
    struct arena arena;
};

void tracking_deinit(struct tracking *tracking);

/* Begins to track a whole variable. NULL if it stays at one address throughout its function, if it
 * is too large or never wholly known, or if memory ran out. */
struct tracked_variable *tracking_add(struct tracking *tracking, const struct value *value);
/* The same for a formula, whose context is borrowed. NULL if memory ran out. */
struct tracked_variable *tracking_add_formula(struct tracking *tracking, tracked_formula *formula,
                                              const void *context, const struct frame *frame,
                                              size_t size);
/* The frame in which tracking began; false if it has ended. */
bool tracking_find_frame(const struct tracked_variable *tracked, const struct execution *execution,
                         struct frame *frame);
/* Takes the variable's value if its frame is running and it has one. True if that is a change. */
bool tracking_update(struct tracked_variable *tracked, const struct execution *execution);
/* Gives it the value that it had before its last change. */
void tracking_undo_change(struct tracked_variable *tracked);
/* After going back: forgets the values that came later. */
void tracking_restart(struct tracking *tracking, const struct execution *execution);
void tracking_end_launch(struct tracking *tracking);

#endif
