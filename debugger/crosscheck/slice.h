/* The backward slice of a store: the values of a trace that it came from, each with its work item
 * and source line, by which the two builds can be compared. */
#ifndef DEBUGGER_CROSSCHECK_SLICE_H
#define DEBUGGER_CROSSCHECK_SLICE_H

#include "debugger/crosscheck/twin.h"

/* Work items are numbered within their group. This stands for all of a hardware thread's. */
#define ANY_ITEM UINT32_MAX

struct member {
    uint32_t value;
    /* For which it is needed; never ANY_ITEM. */
    uint32_t item;
    /* A number for the file and line, the same in both builds; 0 if there is none. */
    uint32_t line;
    bool is_root;
    /* It is, or was made from, what an atomic operation returned. */
    bool is_from_atomic;

    /* These are the comparison's. The other build has the same bits on this line; or on any. */
    bool is_matched, is_matched_elsewhere;
    /* And that can hardly be by chance. */
    bool is_surely_right;
    /* It is loaded from global memory that the other build's work item does not read. */
    bool is_stray_load;
    /* It leads to a root with no value on the way that is surely right. */
    bool is_suspect;
    /* It is more than a part of an address; and it is what a statement yields. */
    bool is_data, is_result;
    /* The first other line that uses it, or 0. */
    uint32_t used_on;
};

ARRAY_STRUCT(members, const struct member *);

struct slice {
    /* The owner sets these two. An update of the cell may have gone elsewhere, from any work item.
     */
    struct traced_run run;
    bool takes_all_atomics;

    /* In the order in which they were made. */
    ARRAY(struct member) members;
    /* For each value, one more than its member's index, or 0. */
    uint32_t *indices;
    uint32_t *lines;
    /* A bit for each work item that has a member. */
    uint64_t items[1024 / 64];
    /* The cell depends on what an atomic operation returned. */
    bool has_returned_value;
};

/* After twin_trace of its `run`. It begins at the store to the cell and at each earlier decision of
 * that work item. If `other_item` is not ANY_ITEM, it begins at all its stores too. False if memory
 * ran out. */
bool slice_cut(struct slice *slice, uint32_t item, uint32_t other_item);
/* Destroys the trace too. */
void slice_deinit(struct slice *slice);

/* NULL if the value is not in it. */
struct member *slice_member(const struct slice *slice, uint32_t value);
/* These take any trace of the same twin. */
uint32_t slice_line_of(const struct slice *slice, const struct emu_trace *trace, uint32_t value);
uint32_t trace_item_of(const struct twin *twin, const struct emu_trace *trace, uint32_t value);
struct spot slice_spot_of(const struct slice *slice, const struct member *member);

static inline const struct emu_value *slice_value(const struct slice *slice, uint32_t value)
{
    return emu_trace_value(slice->run.trace, value);
}

static inline uint32_t slice_offset_of(const struct slice *slice, uint32_t value)
{
    return emu_trace_step_at(slice->run.trace, slice_value(slice, value)->step)->offset;
}

static inline bool slice_has_item(const struct slice *slice, uint32_t item)
{
    return item / 64 < COUNT_OF(slice->items) && slice->items[item / 64] >> item % 64 & 1;
}

/* A store or an atomic operation that other work items could see. */
static inline bool is_shared_write(const struct emu_value *value)
{
    return (value->kind == EMU_VALUE_STORED || value->kind == EMU_VALUE_ATOMIC) &&
           (value->space == EMU_SPACE_LOCAL ||
            (value->space == EMU_SPACE_GLOBAL && value->address >= RUNTIME_HEAP_BASE));
}

static inline bool is_global_write(const struct emu_value *value)
{
    return is_shared_write(value) && value->space == EMU_SPACE_GLOBAL;
}

/* One that may have been meant for the cell. */
static inline bool is_outward_write(const struct emu_value *value)
{
    return is_global_write(value) || value->kind == EMU_VALUE_DROPPED;
}

/* The input whose bits a copy has, or 0. */
uint32_t trace_source_of(const struct emu_trace *trace, uint32_t value);

/* Whether the next value is a flag that its instruction sets by it, as in `add (gt)f0.0 r2`. */
bool trace_has_flag(const struct emu_trace *trace, uint32_t value);

/* The type of the computed float whose bytes a value has, or TYPE_NONE. A double may be stored in
 * halves, and halves in pairs. A constant does not count: any may be moved as a float. */
enum isa_type trace_float_of(const struct emu_trace *trace, uint32_t value);

#endif
