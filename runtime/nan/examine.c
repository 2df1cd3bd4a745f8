#include "runtime/nan/examine.h"

#include "runtime/nan/origins.h"
#include "runtime/rehearsal.h"

/* Values between two times that the trace is emptied. */
#define WINDOW_VALUES (UINT32_C(1) << 19)
#define STORY_LIMIT 200

/* ---- Stories ---- */

struct teller {
    struct examination *examination;
    struct origins origins;
};

static struct spot spot_of(const struct teller *teller, uint32_t step, uint8_t lane)
{
    const struct emu_trace *trace = teller->origins.code.trace;
    const struct emu_step *at = emu_trace_step_at(trace, step);
    return (struct spot){teller->examination->group, at->thread,
                         lane == EMU_ALL_LANES ? at->lane : lane, site_of_step(trace, step)};
}

/* What is computed once for a whole thread is told of the work item that stores it. */
static struct nan_event event_of(const struct teller *teller, const struct making *making,
                                 const struct spot *storer)
{
    struct nan_event event = {spot_of(teller, making->step, making->lane),
                              .is_nan = making->is_nan};
    if (making->lane == EMU_ALL_LANES && event.spot.thread == storer->thread)
        event.spot.lane = storer->lane;
    memcpy(event.operation, making->operation, sizeof event.operation);
    return event;
}

/* A thread that waits at a barrier tries the same instruction again. */
static uint64_t count_retired(const struct emu_trace *trace, uint32_t step)
{
    const struct emu_step *later = emu_trace_step_at(trace, step);
    uint64_t count = 0;
    while (--step) {
        const struct emu_step *earlier = emu_trace_step_at(trace, step);
        if (earlier->thread != later->thread)
            continue;
        count += earlier->offset != later->offset;
        later = earlier;
    }
    return count;
}

static bool same_event(const struct nan_event *a, const struct nan_event *b)
{
    return a->is_nan == b->is_nan && memcmp(&a->spot.site, &b->spot.site, sizeof a->spot.site) == 0;
}

/* One that goes on to a NaN tells the most. Until the examination ends, `retired` is the step.
 * Returns where it is counted, or NULL if there is no room. */
static const struct nan_story *add_story(struct nan_stories *stories, const struct nan_story *story)
{
    FOR_EACH (known, stories) {
        if (!same_event(&known->made, &story->made))
            continue;
        uint64_t count = known->count + 1;
        int more = !!story->turned.spot.site.count - !!known->turned.spot.site.count;
        if (more > 0 || (more == 0 && spot_compare(&story->made.spot, &known->made.spot) < 0))
            *known = *story;
        known->count = count;
        return known;
    }
    return stories->count < STORY_LIMIT ? ARRAY_APPEND(NULL, stories, *story) : NULL;
}

static void tell(struct teller *teller, const struct suspect *suspect,
                 const struct emu_value *stored, uint32_t origin)
{
    const struct making *makings = teller->origins.makings.items;
    const struct making *last = &makings[origin - ORIGIN_MADE];
    const struct making *first = last->earlier ? &makings[last->earlier - ORIGIN_MADE] : last;
    struct nan_story story = {
        .storer = spot_of(teller, stored->step, stored->lane),
        .store = {EMU_SPACE_GLOBAL, suspect->address, type_size(suspect->type), .writes = true},
        .retired = first->step,
        .count = 1};
    story.made = event_of(teller, first, &story.storer);
    if (first != last)
        story.turned = event_of(teller, last, &story.storer);
    struct examination *examination = teller->examination;
    const struct nan_story *counted = add_story(examination->stories, &story);
    if (counted && examination->elements)
        ARRAY_APPEND(NULL, examination->elements,
                     {suspect->address, (size_t)(counted - examination->stories->items)});
}

/* A copy or a constant has no type. But hardly an integer has such bits, unless it is a short or
 * INT_MAX. */
static bool is_likely_float(const struct suspect *suspect, const struct emu_value *stored)
{
    return suspect->is_declared || stored->type == suspect->type ||
           (type_size(suspect->type) > 2 && suspect->pattern != PATTERN_ALL_ONES);
}

static void judge(void *context, const struct suspect *suspect)
{
    struct teller *teller = context;
    struct examination *examination = teller->examination;
    const struct emu_trace *trace = teller->origins.code.trace;
    examination->suspect_count++;
    unsigned size = type_size(suspect->type);
    uint32_t id = emu_trace_value_at(trace, suspect->bytes + size - 1), origin = ORIGIN_INPUT;
    const struct emu_value *stored = emu_trace_value(trace, id);
    uint64_t end = suspect->address + size - stored->address;
    if (id && stored->is_in_memory && end % 2 == 0 && end - 1 < stored->size)
        origin = origins_find(&teller->origins, (struct float_piece){id, end, suspect->type});
    /* A float's upper half is no bfloat16 of its own. */
    bool is_part = !suspect->is_declared && stored->type == TYPE_F && suspect->type == TYPE_BF;
    if (origin == ORIGIN_NO_FLOAT || is_part)
        return;
    if (origin >= ORIGIN_MADE)
        tell(teller, suspect, stored, origin);
    if (examination->confirm && (origin >= ORIGIN_MADE || is_likely_float(suspect, stored)))
        examination->confirm(examination->context, suspect);
}

/* ---- The traced run ---- */

static bool run_to_end(struct teller *teller, struct emu_trace *trace)
{
    struct examination *examination = teller->examination;
    uint64_t limit = examination->traced_values + EXAMINE_VALUE_LIMIT;
    for (;;) {
        uint32_t kept = emu_trace_value_count(trace);
        emu_trace_end_after(trace, WINDOW_VALUES + kept);
        enum emu_stop stop = emu_trace_run(trace, NULL, &(struct emu_fault){0});
        examination->traced_values += emu_trace_value_count(trace) - kept;
        if (stop != EMU_STOP_BUDGET)
            return true;
        origins_forget(&teller->origins, trace);
        if (emu_trace_is_full(trace) || teller->origins.failed ||
            examination->traced_values > limit ||
            (examination->is_stopped && *examination->is_stopped))
            return false;
    }
}

bool examination_run(struct examination *examination)
{
    const struct suspect_rules *rules = examination->rules;
    SCOPED(rehearsal) rehearsal = {0};
    struct emu_setup setup = rules->launch->setup;
    rehearsal_watch(&rehearsal, &setup);
    struct emu_trace *trace = emu_trace_create(&setup, &(struct error){0});
    if (!trace)
        return false;
    if (examination->snapshot)
        emu_group_restore(emu_trace_group(trace), examination->snapshot);
    else
        launch_start_group(rules->launch, emu_trace_group(trace), examination->group);
    struct teller teller = {examination, .origins.code = {trace, rules->launch, rules->model,
                                                          .calls = examination->calls}};
    bool is_whole = run_to_end(&teller, trace);
    if (is_whole)
        suspects_visit(rules, &rehearsal.journal, judge, &teller);
    FOR_EACH (story, examination->stories)
        if (story->made.spot.group == examination->group)
            story->retired = count_retired(trace, (uint32_t)story->retired);
    is_whole &= !teller.origins.failed;
    origins_deinit(&teller.origins);
    emu_trace_destroy(trace);
    return is_whole;
}
