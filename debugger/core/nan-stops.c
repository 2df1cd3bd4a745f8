#include "debugger/core/nan-stops.h"

#include "debugger/core/debugger.h"
#include "runtime/checks/reporter.h"

/* In instructions. The group may never end, and a rehearsal cannot be interrupted. */
#define REHEARSAL_BUDGET (UINT64_C(1) << 27)
/* Traced values that gave no new stop, after which a launch is checked no further. */
#define VAIN_BUDGET (UINT64_C(1) << 26)

void nan_stops_deinit(struct nan_stops *stops)
{
    scout_destroy(stops->scout);
    free(stops->coming.items);
    free(stops->past.items);
    *stops = (struct nan_stops){0};
}

static bool same_line(const struct kernel_facts *facts, const struct nan_story *a,
                      const struct nan_story *b)
{
    struct model_frame one[REPORT_FRAME_LIMIT], other[REPORT_FRAME_LIMIT];
    if (!report_find_frames(facts, &a->made.spot.site, one) ||
        !report_find_frames(facts, &b->made.spot.site, other))
        return a->made.spot.site.offsets[0] == b->made.spot.site.offsets[0];
    return one->line == other->line && strcmp(one->file, other->file) == 0;
}

static bool same_moment(const struct nan_story *a, const struct nan_story *b)
{
    return spot_compare(&a->made.spot, &b->made.spot) == 0 && a->retired == b->retired;
}

/* The stop that its line has had; NULL if it has had none. */
static const struct nan_story *find_past(const struct nan_stops *stops,
                                         const struct kernel_facts *facts,
                                         const struct nan_story *story)
{
    FOR_EACH (past, &stops->past)
        if (same_line(facts, past, story))
            return past;
    return NULL;
}

static void warn_once(struct debugger *debugger, const char *message)
{
    if (!debugger->nans.has_warned)
        debugger->front_end.warn(debugger->front_end.context, message);
    debugger->nans.has_warned = true;
}

static bool has_begun(const struct debugger *debugger)
{
    for (unsigned i = 0; i < debugger->execution->thread_count; i++)
        if (debugger->execution->threads[i].executed)
            return true;
    return !history_epoch_starts_group(&debugger->history);
}

/* Returns how many values it traced. */
static uint64_t rehearse(struct debugger *debugger, const struct kernel_facts *facts)
{
    const struct execution *execution = debugger->execution;
    const struct suspect_rules rules = {execution->launch, facts->model, facts->float_types};
    bool needs_snapshot = has_begun(debugger);
    struct emu_snapshot *snapshot =
        needs_snapshot ? emu_group_save(execution->group, &(struct error){0}) : NULL;
    struct examination examination = {&rules, &facts->math_calls, execution->group_index, snapshot,
                                      .stories = &debugger->nans.coming};
    struct scout **scout = &debugger->nans.scout;
    *scout = *scout ? *scout : scout_create(execution->launch);
    bool is_cut = !*scout || (needs_snapshot && !snapshot);
    if (!is_cut && scout_finds_suspect(*scout, &examination, REHEARSAL_BUDGET, &is_cut))
        is_cut = !examination_run(&examination);
    if (is_cut)
        warn_once(debugger, "a work-group runs too long to be checked for NaNs");
    emu_snapshot_destroy(snapshot);
    return examination.traced_values;
}

/* After going back, a stop is met again, unless the thread is there already. */
static bool is_to_come(struct debugger *debugger, const struct kernel_facts *facts,
                       struct nan_story *story)
{
    bool is_here = story->retired == 0;
    story->retired += debugger->execution->threads[story->made.spot.thread].retired;
    const struct nan_story *past = find_past(&debugger->nans, facts, story);
    struct finding finding = finding_from_story(story);
    return past ? same_moment(past, story) && !is_here
                : !sieve_suppresses(debugger->nans.sieve, &finding);
}

/* As in a report of `igcdbg run`, the lowest work item stands for its line. */
static bool has_lower_on_line(const struct nan_stories *stories, const struct kernel_facts *facts,
                              const struct nan_story *story)
{
    FOR_EACH (other, stories)
        if (spot_compare(&other->made.spot, &story->made.spot) < 0 &&
            same_line(facts, other, story))
            return true;
    return false;
}

static void plan(struct debugger *debugger, const struct kernel_facts *facts)
{
    struct nan_stops *stops = &debugger->nans;
    stops->turns = debugger->history.turns;
    stops->coming.count = 0;
    if (stops->vain_values > VAIN_BUDGET) {
        if (!stops->past.count)
            warn_once(debugger, "the NaNs or infinities of this launch so far are inputs or "
                                "constants, and the rest of it is not checked; try 'igcdbg run'");
        return;
    }
    uint64_t traced = rehearse(debugger, facts);
    for (size_t i = stops->coming.count; i-- > 0;)
        if (has_lower_on_line(&stops->coming, facts, &stops->coming.items[i]) ||
            !is_to_come(debugger, facts, &stops->coming.items[i]))
            ARRAY_REMOVE(&stops->coming, i);
    stops->vain_values += stops->coming.count ? 0 : traced;
}

/* With a race, the thread may have gone another way than it did in the rehearsal. */
static bool report(struct debugger *debugger, const struct kernel_facts *facts,
                   const struct nan_story *story)
{
    const struct execution *execution = debugger->execution;
    const struct spot *spot = &story->made.spot;
    const struct nan_story *past = find_past(&debugger->nans, facts, story);
    if (emu_thread_ip(execution->threads[spot->thread].emulated) != spot->site.offsets[0] ||
        (past && !same_moment(past, story)))
        return false;
    if (!past)
        ARRAY_APPEND(NULL, &debugger->nans.past, *story);
    struct finding finding = finding_from_story(story);
    SCOPED(report) words = {0};
    report_write(&words, execution->launch, facts, &finding);
    report_put_origin(execution->launch, &words.text);
    error_format(&debugger->fault, "%s", buffer_text(&words.text));
    return true;
}

bool nan_stops_take(struct debugger *debugger, unsigned thread, struct lane *lane,
                    uint64_t *distance)
{
    struct nan_stops *stops = &debugger->nans;
    const struct loaded_kernel *kernel = debugger->execution->launch->kernel;
    *distance = 0;
    if (!stops->sieve || (stops->turns == debugger->history.turns && !stops->coming.count))
        return false;
    const struct kernel_facts *facts = reporter_facts(stops->sieve->reporter, kernel);
    if (facts && stops->turns != debugger->history.turns)
        plan(debugger, kernel_facts_learn_math(facts, kernel));
    uint64_t now = debugger->execution->threads[thread].retired;
    for (size_t i = stops->coming.count; facts && i-- > 0;) {
        const struct nan_story story = stops->coming.items[i];
        if (story.made.spot.thread != thread)
            continue;
        if (story.retired > now) {
            *distance =
                *distance && *distance < story.retired - now ? *distance : story.retired - now;
            continue;
        }
        ARRAY_REMOVE(&stops->coming, i);
        *lane = (struct lane){thread, story.made.spot.lane};
        if (story.retired == now && report(debugger, facts, &story))
            return true;
    }
    return false;
}
