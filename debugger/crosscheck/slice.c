#include "debugger/crosscheck/slice.h"

#include "base/file.h"
#include "base/hash.h"
#include "runtime/checks/report.h"

/* In `lines`, where 0 means that it has not been looked up. */
#define NO_LINE UINT32_MAX
#define LINE_BITS 20

static uint32_t line_at(const struct slice *slice, uint32_t offset)
{
    const struct twin *twin = slice->run.twin;
    if (offset >= twin->launch->kernel->code_size)
        return NO_LINE;
    uint32_t *known = &slice->lines[offset / EMU_CODE_ALIGNMENT];
    struct model_frame frames[REPORT_FRAME_LIMIT];
    if (!*known)
        *known = report_find_frames(twin->facts, &(struct site){1, {offset}}, frames)
                     ? (uint32_t)(hash_text(HASH_START, file_base_name(frames->file)) % 2039)
                               << LINE_BITS |
                           frames->line % (1 << LINE_BITS)
                     : NO_LINE;
    return *known;
}

/* A library's function has the line of its call. */
uint32_t slice_line_of(const struct slice *slice, const struct emu_trace *trace, uint32_t value)
{
    for (uint32_t step = emu_trace_value(trace, value)->step; step;
         step = emu_trace_step_at(trace, step)->call) {
        uint32_t line = line_at(slice, emu_trace_step_at(trace, step)->offset);
        if (line != NO_LINE)
            return line;
    }
    return 0;
}

uint32_t trace_item_of(const struct twin *twin, const struct emu_trace *trace, uint32_t value)
{
    const struct emu_value *made = emu_trace_value(trace, value);
    if (made->lane == EMU_ALL_LANES || made->kind == EMU_VALUE_INITIAL)
        return ANY_ITEM;
    return emu_trace_step_at(trace, made->step)->thread * twin->launch->setup.simd_width +
           made->lane;
}

uint32_t trace_source_of(const struct emu_trace *trace, uint32_t value)
{
    if (emu_trace_value(trace, value)->is_copy)
        EACH_INPUT (input, trace, value)
            if (input->role < EMU_ROLE_PREDICATE)
                return input->value;
    return 0;
}

bool trace_has_flag(const struct emu_trace *trace, uint32_t value)
{
    if (!value || value + 1 >= emu_trace_value_count(trace))
        return false;
    const struct emu_value *own = emu_trace_value(trace, value);
    const struct emu_value *next = emu_trace_value(trace, value + 1);
    return own->kind == EMU_VALUE_COMPUTED && next->kind == EMU_VALUE_FLAG &&
           own->step == next->step;
}

enum isa_type trace_float_of(const struct emu_trace *trace, uint32_t value)
{
    for (uint32_t next = value; next;) {
        const struct emu_value *at = emu_trace_value(trace, value = next);
        next = at->kind == EMU_VALUE_REPACKED && at->input_count
                   ? emu_trace_inputs(trace, value)->value
                   : trace_source_of(trace, value);
    }
    const struct emu_value *maker = emu_trace_value(trace, value);
    return type_is_float(maker->type) && maker->input_count ? maker->type : TYPE_NONE;
}

struct member *slice_member(const struct slice *slice, uint32_t value)
{
    return slice->indices[value] ? &slice->members.items[slice->indices[value] - 1] : NULL;
}

struct spot slice_spot_of(const struct slice *slice, const struct member *member)
{
    unsigned width = slice->run.twin->launch->setup.simd_width;
    return (struct spot){slice->run.group, member->item / width, member->item % width,
                         site_of_step(slice->run.trace, slice_value(slice, member->value)->step)};
}

/* ---- Cutting ---- */

/* What is made for a whole thread counts for the work item that needs it, if that is the thread's.
 */
static uint32_t item_for(const struct slice *slice, uint32_t value, uint32_t needed_by)
{
    const struct twin *twin = slice->run.twin;
    uint32_t own = trace_item_of(twin, slice->run.trace, value);
    const struct emu_value *made = slice_value(slice, value);
    const struct emu_step *step = emu_trace_step_at(slice->run.trace, made->step);
    unsigned width = twin->launch->setup.simd_width;
    if (own != ANY_ITEM)
        return own;
    return needed_by / width == step->thread || made->kind == EMU_VALUE_INITIAL
               ? needed_by
               : step->thread * width + step->lane;
}

/* Until the members are in order, `indices` has one more than the item that needs each value. */
static void want_inputs(struct slice *slice, const struct member *member)
{
    const struct emu_trace *trace = slice->run.trace;
    bool is_word = slice_value(slice, member->value)->kind == EMU_VALUE_REPACKED;
    EACH_INPUT (input, trace, member->value) {
        uint32_t item = item_for(slice, input->value, member->item);
        bool is_flag = slice_value(slice, input->value)->kind == EMU_VALUE_FLAG;
        if (!slice->indices[input->value] && !(is_word && is_flag && item != member->item))
            slice->indices[input->value] = member->item + 1;
    }
    if (trace_has_flag(trace, member->value - 1) && !slice->indices[member->value - 1])
        slice->indices[member->value - 1] = member->item + 1;
}

static bool is_for(const struct slice *slice, uint32_t value, uint32_t item)
{
    return item != ANY_ITEM && item_for(slice, value, item) == item;
}

/* A decision counts if its work item goes on to make a member. */
static uint32_t find_deciding_item(const struct slice *slice, uint32_t value, uint32_t item)
{
    unsigned width = slice->run.twin->launch->setup.simd_width;
    uint32_t own = item_for(slice, value, item), first = own - own % width;
    if (slice_has_item(slice, own))
        return own;
    bool is_shared = slice_value(slice, value)->lane == EMU_ALL_LANES;
    for (uint32_t other = first; is_shared && other < first + width; other++)
        if (slice_has_item(slice, other))
            return other;
    return ANY_ITEM;
}

static uint32_t find_root_item(const struct slice *slice, uint32_t value, uint32_t item,
                               uint32_t other_item)
{
    const struct emu_value *made = slice_value(slice, value);
    if (value == slice->run.store)
        return item;
    if (slice->takes_all_atomics &&
        (made->kind == EMU_VALUE_ATOMIC || made->kind == EMU_VALUE_DROPPED))
        return is_outward_write(made) ? item_for(slice, value, ANY_ITEM) : ANY_ITEM;
    if (made->kind == EMU_VALUE_DECISION)
        return find_deciding_item(slice, value, item == ANY_ITEM ? other_item : item);
    /* A trace that was cut short has its variables, if not the store that they lead to. */
    bool is_wanted =
        is_outward_write(made) || (made->kind == EMU_VALUE_STORED && !slice->run.has_finished);
    return is_wanted && is_for(slice, value, other_item) ? other_item : ANY_ITEM;
}

static void note_item(struct slice *slice, uint32_t item)
{
    if (item / 64 < COUNT_OF(slice->items))
        slice->items[item / 64] |= UINT64_C(1) << item % 64;
}

static void put_in_order(struct slice *slice)
{
    struct member *members = slice->members.items;
    for (size_t i = 0, count = slice->members.count; i < count / 2; i++) {
        struct member last = members[count - 1 - i];
        members[count - 1 - i] = members[i];
        members[i] = last;
    }
    for (size_t i = 0; i < slice->members.count; i++)
        slice->indices[members[i].value] = (uint32_t)i + 1;
}

/* Stores to other places are roots too, but have no bearing on the cell. */
static void follow_returned_values(struct slice *slice)
{
    FOR_EACH (member, &slice->members) {
        const struct emu_value *value = slice_value(slice, member->value);
        enum emu_value_kind kind = value->kind;
        member->is_from_atomic = kind == EMU_VALUE_RETURNED && !is_runtime_data(value->address);
        EACH_INPUT (input, slice->run.trace, member->value) {
            const struct member *source = slice_member(slice, input->value);
            member->is_from_atomic |= source && source->is_from_atomic;
        }
        slice->has_returned_value |=
            member->is_from_atomic && member->is_root &&
            (kind != EMU_VALUE_STORED || member->value == slice->run.store || !slice->run.store);
    }
}

bool slice_cut(struct slice *slice, uint32_t item, uint32_t other_item)
{
    const struct emu_trace *trace = slice->run.trace;
    size_t code_size = slice->run.twin->launch->kernel->code_size;
    slice->indices = calloc(emu_trace_value_count(trace), sizeof *slice->indices);
    slice->lines = calloc(code_size / EMU_CODE_ALIGNMENT + 1, sizeof *slice->lines);
    if (!slice->indices || !slice->lines)
        return false;
    note_item(slice, other_item);
    for (uint32_t value = emu_trace_value_count(trace); --value > 0;) {
        uint32_t root_item = find_root_item(slice, value, item, other_item);
        if (root_item == ANY_ITEM && !slice->indices[value])
            continue;
        const struct member member = {
            value,
            root_item != ANY_ITEM ? root_item : item_for(slice, value, slice->indices[value] - 1),
            slice_line_of(slice, trace, value), .is_root = root_item != ANY_ITEM};
        if (!ARRAY_APPEND(NULL, &slice->members, member))
            return false;
        note_item(slice, member.item);
        want_inputs(slice, &member);
    }
    put_in_order(slice);
    follow_returned_values(slice);
    return true;
}

void slice_deinit(struct slice *slice)
{
    emu_trace_destroy(slice->run.trace);
    free(slice->members.items);
    free(slice->indices);
    free(slice->lines);
}
