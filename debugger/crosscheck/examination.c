#include "debugger/crosscheck/examination.h"

#include "base/hash.h"
#include "debugger/crosscheck/numbers.h"
#include "debugger/crosscheck/rounding.h"
#include "runtime/module.h"

/* If a work-group is too long to trace, floats get this much more room. */
#define UNTRACED_SLACK 10

static struct cell cell_of(const struct examination *examination)
{
    return (struct cell){examination->element.offset, examination->element.size};
}

static bool are_close(const struct examination *examination, uint64_t a, uint64_t b, double scale,
                      double slack)
{
    enum isa_type type = examination->element.type;
    double tolerance = slack * tolerance_for(examination->tolerance, type);
    return a == b || (type_is_float(type) && tolerance > 0 &&
                      numbers_distance(a, b, type, scale) <= tolerance);
}

static void run_both_alone(struct examination *examination, uint64_t group, struct cell cell)
{
    examination->subject_solo = examination->reference_solo = (struct solo){group, .cell = cell};
    twin_run_alone(examination->subject, &examination->subject_solo);
    twin_run_alone(examination->reference, &examination->reference_solo);
}

/* A store is known by a cell's first byte, and may cover only a later part of the element. */
static void find_partial_writer(struct examination *examination, uint64_t differing_bits)
{
    const struct solo *own = &examination->subject_solo;
    if (own->has_writer || examination->reference_solo.has_writer || !differing_bits)
        return;
    unsigned skip = (unsigned)__builtin_ctzll(differing_bits) / 8;
    run_both_alone(examination, own->group, (struct cell){own->cell.address + skip, 1});
}

/* ---- Traces ---- */

static uint32_t writing_item(const struct twin *twin, const struct solo *solo)
{
    return solo->has_writer
               ? solo->writer.thread * twin->launch->setup.simd_width + solo->writer.lane
               : ANY_ITEM;
}

/* With nothing shared, the writer's own thread is enough. */
static bool cut_slice(struct slice *slice, struct twin *twin, const struct solo *solo,
                      uint32_t item, uint32_t other_item, bool is_atomic)
{
    unsigned width = twin->launch->setup.simd_width;
    uint32_t thread = (item == ANY_ITEM ? other_item : item) / width;
    bool is_alone = (item != ANY_ITEM || other_item != ANY_ITEM) && !solo->has_atomics &&
                    !emu_program_has_barrier(twin->launch->kernel->program) &&
                    (other_item == ANY_ITEM || other_item / width == thread);
    slice_deinit(slice);
    *slice = (struct slice){.run = {twin, solo->group, is_alone ? thread : TWIN_ALL_THREADS,
                                    solo->cell, .is_endless = !solo->has_finished},
                            .takes_all_atomics = is_atomic};
    if (!twin_trace(&slice->run))
        return false;
    /* The threads do share something, as in a race. */
    if (is_alone && slice->run.has_finished && slice->run.bits != solo->bits) {
        emu_trace_destroy(slice->run.trace);
        slice->run.thread = TWIN_ALL_THREADS;
        if (!twin_trace(&slice->run))
            return false;
    }
    bool is_partial = !slice->run.has_finished && !slice->run.store;
    return slice_cut(slice, item, is_partial && other_item == ANY_ITEM ? item : other_item);
}

static bool cut_slices(struct examination *examination)
{
    const struct solo *own = &examination->subject_solo, *other = &examination->reference_solo;
    uint32_t item = writing_item(examination->subject, own);
    uint32_t wanted = writing_item(examination->reference, other);
    /* One store may be sent for several lanes of a thread. */
    unsigned width = examination->subject->launch->setup.simd_width;
    if (own->is_scalar && wanted != ANY_ITEM && wanted / width == item / width)
        item = wanted;
    bool agree = item == wanted, is_atomic = own->is_atomic || other->is_atomic;
    return cut_slice(&examination->subject_slice, examination->subject, own, item,
                     agree ? ANY_ITEM : wanted, is_atomic) &&
           cut_slice(&examination->reference_slice, examination->reference, other, wanted,
                     agree ? ANY_ITEM : item, is_atomic);
}

/* Returns whether the element has changed. */
static bool learn_type(struct examination *examination)
{
    struct element *element = &examination->element;
    const struct allocation_copy *copy = examination->copy;
    enum isa_type type =
        trace_float_of(examination->subject_slice.run.trace, examination->subject_slice.run.store);
    if (!type || type_is_float(element->type) || element->size > type_size(type) * 2)
        return false;
    uint64_t address = examination->subject_solo.cell.address;
    address -= (address - copy->address) % type_size(type);
    if (address + type_size(type) > copy->address + copy->size)
        return false;
    *element = (struct element){address, type_size(type), .type = type};
    return true;
}

/* ---- Verdicts ---- */

/* Of what atomic operations have returned to each work item, whatever the order of the items. */
static uint64_t hash_returned_values(const struct slice *slice)
{
    const struct emu_trace *trace = slice->run.trace;
    uint64_t sum = 0, by_item[64 * COUNT_OF(slice->items) + 1] = {0};
    for (uint32_t at = 1; at < emu_trace_value_count(trace); at++) {
        if (slice_value(slice, at)->kind != EMU_VALUE_RETURNED ||
            is_runtime_data(slice_value(slice, at)->address))
            continue;
        size_t item = trace_item_of(slice->run.twin, trace, at);
        item = item < COUNT_OF(by_item) ? item : COUNT_OF(by_item) - 1;
        by_item[item] = hash_number(hash_number(by_item[item], item), slice_value(slice, at)->bits);
    }
    for (size_t i = 0; i < COUNT_OF(by_item); i++)
        sum = hash_number(sum, by_item[i]);
    return sum;
}

/* An atomic sum of floats is the same in any order, but for its rounding. */
static bool depends_on_order(const struct slice *slice, bool have_returns_differed)
{
    const struct emu_value *store = slice->run.store ? slice_value(slice, slice->run.store) : NULL;
    return (slice->has_returned_value && have_returns_differed) ||
           (store && store->is_order_dependent && !type_is_float(store->type));
}

/* Builds whose atomic operations return the same to each work item have run them in one order. */
static bool order_explains(const struct slice *subject, const struct slice *reference)
{
    bool differ = hash_returned_values(subject) != hash_returned_values(reference);
    bool own = depends_on_order(subject, differ), other = depends_on_order(reference, differ);
    return (own && (other || !reference->run.store)) || (other && !subject->run.store);
}

static enum verdict find_parting(struct examination *examination)
{
    const struct parting *parting = &examination->parting;
    struct slice *subject = &examination->subject_slice, *reference = &examination->reference_slice;
    parting_find(&examination->parting, subject, reference, examination->tolerance);
    if (!parting->wanted)
        return VERDICT_DIFFERENT;
    uint32_t at = parting->wanted->value;
    while (trace_source_of(reference->run.trace, at))
        at = trace_source_of(reference->run.trace, at);
    const struct launch *launch = examination->reference->launch;
    uint64_t address = slice_value(reference, at)->bits & ~GENERIC_TAG_MASK;
    /* The first address is a power of two, as plain numbers often are. */
    bool is_private = address - launch->setup.private_address - 1 <
                      launch->setup.private_size * launch->kernel->gpu->max_group_threads;
    bool is_constant = emu_memory_find(launch->kernel->module->heap->memory, address);
    return is_private || is_constant ? VERDICT_ADDRESSES : VERDICT_DIFFERENT;
}

static enum verdict judge_group(struct examination *examination)
{
    const struct slice *subject = &examination->subject_slice;
    const struct slice *reference = &examination->reference_slice;
    uint64_t group = examination->subject_solo.group;
    /* The halves of a long may have a store each, of which only one is wrong. */
    struct cell cell = cell_of(examination);
    if (cell.size == 8 && !type_is_float(examination->element.type) &&
        low_bytes(examination->subject_solo.bits ^ examination->reference_solo.bits, 4) == 0)
        run_both_alone(examination, group, (struct cell){cell.address + 4, 4});
    find_partial_writer(examination,
                        examination->subject_solo.bits ^ examination->reference_solo.bits);
    if (!cut_slices(examination))
        return VERDICT_DIFFERENT;
    if (learn_type(examination)) {
        run_both_alone(examination, group, cell_of(examination));
        if (are_close(examination, examination->subject_solo.bits, examination->reference_solo.bits,
                      0, 1))
            return VERDICT_ROUNDING;
        if (!cut_slices(examination))
            return VERDICT_DIFFERENT;
    }
    if (!examination->subject_solo.has_finished)
        return find_parting(examination);
    if (order_explains(subject, reference))
        return VERDICT_ATOMIC_ORDER;
    bool is_rounding =
        examination->tolerance != 0 &&
        (subject->run.has_finished && reference->run.has_finished
             ? rounding_explains(subject, reference, examination->element.type,
                                 examination->tolerance)
             : are_close(examination, examination->subject_solo.bits,
                         examination->reference_solo.bits, examination->scale, UNTRACED_SLACK));
    return is_rounding ? VERDICT_ROUNDING : find_parting(examination);
}

/* The program's build is the quicker one. */
static size_t find_writers(struct examination *examination, uint64_t groups[TWIN_WRITER_LIMIT])
{
    const struct allocation_copy *copy = examination->copy;
    struct cell cell = cell_of(examination);
    size_t count = examination->has_finished
                       ? twin_find_writers(examination->subject, cell,
                                           cell_read(copy->live, copy, cell), groups)
                       : 0;
    return count ? count
                 : twin_find_writers(examination->reference, cell,
                                     cell_read(copy->reference, copy, cell), groups);
}

enum verdict examination_judge(struct examination *examination)
{
    const struct solo *own = &examination->subject_solo, *other = &examination->reference_solo;
    uint64_t groups[TWIN_WRITER_LIMIT];
    size_t count = find_writers(examination, groups);
    bool is_search_whole = examination->has_finished && !examination->subject->has_given_up &&
                           !examination->reference->has_given_up;
    /* If neither build writes it, the host has. */
    if (count == 0)
        return is_search_whole ? VERDICT_SAME : VERDICT_UNKNOWN;
    bool has_atomics = false, has_rounded = false;
    for (size_t i = 0; i < count && !examination->subject->sandbox->is_cancelled(); i++) {
        run_both_alone(examination, groups[i], cell_of(examination));
        has_atomics |= own->has_atomics || other->has_atomics;
        /* It may be waiting for another work-group. */
        if (!other->has_finished)
            break;
        if (!are_close(examination, own->bits, other->bits, 0, 1))
            return judge_group(examination);
        has_rounded |= own->bits != other->bits;
    }
    const struct allocation_copy *copy = examination->copy;
    uint64_t live = cell_read(copy->live, copy, cell_of(examination));
    uint64_t wanted = cell_read(copy->reference, copy, cell_of(examination));
    /* Only between several writers can rounding grow unseen. */
    has_rounded &=
        count > 1 || are_close(examination, live, wanted, examination->scale, UNTRACED_SLACK);
    run_both_alone(examination, groups[0], cell_of(examination));
    find_partial_writer(examination, live ^ wanted);
    examination->is_between_groups = true;
    return has_atomics ? VERDICT_ATOMIC_ORDER : has_rounded ? VERDICT_ROUNDING : VERDICT_DIFFERENT;
}

void examination_deinit(struct examination *examination)
{
    parting_deinit(&examination->parting);
    slice_deinit(&examination->subject_slice);
    slice_deinit(&examination->reference_slice);
}
