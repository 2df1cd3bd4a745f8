#include "debugger/crosscheck/experiment.h"

#include "debugger/crosscheck/numbers.h"

/* Values traced for one difference, which is about five seconds' work. */
#define BUDGET (UINT64_C(60) << 20)
/* What it costs to set up a run, counted in values. */
#define RUN_COST 2000
/* How far a trial runs on after its change, at least and at most. */
#define MIN_HORIZON 20000
#define MAX_HORIZON 500000
#define LANDMARK_LIMIT 200000
/* This many small numbers weigh as much as one that cannot be right by chance. */
#define SURE_SCORE 4

struct landmark {
    uint32_t first_value, last_trial;
};

/* Small numbers count only on their own line. */
static uint32_t line_for(const struct emu_value *value, uint32_t line)
{
    return is_distinctive(value->bits, value->size) ? 0 : line;
}

/* The builds may lay out local memory differently. */
static struct sighting sighting_of_write(const struct emu_value *value, uint32_t item)
{
    uint64_t place =
        is_global_write(value) && value->kind == EMU_VALUE_STORED ? value->address : item;
    return (struct sighting){value->bits, ~place, value->size, value->type};
}

static void add_target(struct experiments *experiments, struct emu_value value,
                       const struct member *member, uint32_t tag)
{
    uint32_t line = line_for(&value, member->line);
    if (line || is_distinctive(value.bits, value.size)) {
        value_index_add(&experiments->targets, sighting_of(&value, member->item, line), false, tag);
        value_index_add(&experiments->targets, sighting_of(&value, ANY_ITEM, line), false, tag);
    }
    if (value.size == 8 && !type_is_float(value.type))
        add_target(experiments, (struct emu_value){low_bytes(value.bits, 4), .size = 4}, member,
                   tag);
}

/* Calls `hit` for each target among the trace's values after `first`. */
static void scan(struct experiments *experiments, const struct emu_trace *trace, uint32_t first,
                 void (*hit)(struct experiments *, const struct emu_value *, uint32_t, void *),
                 void *context)
{
    const struct slice *subject = experiments->subject;
    for (uint32_t number = first; number < emu_trace_value_count(trace); number++) {
        const struct emu_value copy = comparable_value(trace, number), *value = &copy;
        uint32_t item = trace_item_of(subject->run.twin, trace, number);
        bool is_relevant = item == ANY_ITEM || slice_has_item(experiments->reference, item);
        if (!is_number(value) || !is_relevant)
            continue;
        uint32_t found =
            value_index_find(&experiments->landmarks, sighting_of(value, item, 0), true);
        struct landmark *landmark = found ? &experiments->sightings.items[found - 1] : NULL;
        if (landmark && !experiments->trial_count && !landmark->first_value)
            landmark->first_value = number;
        if (landmark)
            landmark->last_trial = experiments->trial_count;
        uint32_t line = slice_line_of(subject, trace, number);
        const struct value_index *targets = &experiments->targets;
        const uint32_t tags[] = {
            is_shared_write(value) ? value_index_find(targets, sighting_of_write(value, item), true)
                                   : 0,
            value_index_find(targets, sighting_of(value, item, 0), true),
            line ? value_index_find(targets, sighting_of(value, item, line), true) : 0,
        };
        for (size_t i = 0; i < COUNT_OF(tags); i++)
            if (tags[i] && !experiments->is_made_anyway[tags[i]])
                hit(experiments, value, tags[i], context);
    }
}

static void note_no_news(struct experiments *experiments, const struct emu_value *value,
                         uint32_t tag, void *context)
{
    (void)value, (void)context;
    experiments->is_made_anyway[tag] = true;
}

static bool add_landmarks(struct experiments *experiments)
{
    const struct slice *reference = experiments->reference;
    const struct emu_trace *trace = reference->run.trace;
    for (uint32_t number = 1;
         number < emu_trace_value_count(trace) && experiments->sightings.count < LANDMARK_LIMIT;
         number++) {
        const struct emu_value *value = slice_value(reference, number);
        const struct member *member = slice_member(reference, number);
        uint32_t item = trace_item_of(reference->run.twin, trace, number);
        if ((value->kind != EMU_VALUE_STORED && !(member && member->is_result)) ||
            item == ANY_ITEM || !slice_has_item(reference, item) ||
            !is_distinctive(value->bits, value->size))
            continue;
        if (!ARRAY_PUSH(NULL, &experiments->sightings))
            return false;
        value_index_add(&experiments->landmarks, sighting_of(value, item, 0), false,
                        (uint32_t)experiments->sightings.count);
    }
    return !experiments->landmarks.failed;
}

bool experiments_begin(struct experiments *experiments, double tolerance)
{
    const struct slice *reference = experiments->reference;
    experiments->targets.tolerance = experiments->landmarks.tolerance = tolerance;
    experiments->is_made_anyway = calloc(reference->members.count + 1, sizeof(bool));
    if (!experiments->is_made_anyway || !add_landmarks(experiments))
        return false;
    FOR_EACH (member, &reference->members) {
        const struct emu_value copy = comparable_value(reference->run.trace, member->value),
                               *value = &copy;
        uint32_t tag = (uint32_t)(member - reference->members.items) + 1;
        if (member->is_suspect && is_shared_write(value))
            value_index_add(&experiments->targets, sighting_of_write(value, member->item), false,
                            tag);
        if (member->is_suspect && member->is_result && !member->is_matched)
            add_target(experiments, *value, member, tag);
    }
    scan(experiments, experiments->subject->run.trace, 1, note_no_news, NULL);
    return !experiments->targets.failed;
}

void experiments_deinit(struct experiments *experiments)
{
    value_index_deinit(&experiments->targets);
    value_index_deinit(&experiments->landmarks);
    free(experiments->sightings.items);
    free(experiments->is_made_anyway);
}

struct running_trial {
    struct trial *trial;
    struct traced_run run;
    /* The first value that can differ, and how many after it are traced. */
    uint32_t first, horizon;
    uint32_t last_tag, score;
};

static uint64_t amend(void *context, uint32_t number)
{
    const struct running_trial *running = context;
    const struct trial *trial = running->trial;
    if (number >= running->first)
        emu_trace_end_after(running->run.trace, running->horizon);
    uint64_t bits = emu_trace_value(running->run.trace, number)->bits;
    if (trial->inverts_flag && number == trial->value + 1)
        return !bits;
    return number == trial->value && !trial->user ? trial->bits : bits;
}

static bool shares_bits(const struct emu_value *value, uint64_t bits, unsigned size)
{
    unsigned common = value->size < size ? value->size : size;
    return low_bytes(value->bits ^ bits, common) == 0 ||
           (value->size == 8 && size == 4 && value->bits >> 32 == bits) ||
           (value->size == 4 && size == 8 && bits >> 32 == value->bits);
}

static void note_hit(struct experiments *experiments, const struct emu_value *value, uint32_t tag,
                     void *context)
{
    struct running_trial *running = context;
    struct trial *trial = running->trial;
    const struct member *member = &experiments->reference->members.items[tag - 1];
    const struct emu_value *target = slice_value(experiments->reference, member->value);
    const struct emu_value *changed = slice_value(experiments->subject, trial->value);
    if (trial->goal)
        trial->reaches_goal |= shares_bits(
            target, slice_value(experiments->reference, trial->goal->value)->bits, target->size);
    bool is_injected_value = is_number(changed) &&
                             shares_bits(target, trial->bits, changed->size) &&
                             !(is_shared_write(value) && is_shared_write(target));
    trial->hit_count += !is_injected_value;
    if (!is_injected_value && tag != running->last_tag)
        running->score +=
            is_shared_write(value) || is_distinctive(target->bits, target->size) ? SURE_SCORE : 1;
    trial->is_beyond_chance |=
        is_distinctive(target->bits, target->size) || running->score > 2 * SURE_SCORE;
    trial->mends = running->score >= SURE_SCORE;
    running->last_tag = is_injected_value ? running->last_tag : tag;
}

/* A trial that was cut short may have taken longer to get as far, so only its first half counts. */
static bool has_harmed(const struct experiments *experiments, const struct running_trial *running)
{
    uint32_t changed = running->first;
    uint32_t end = running->run.has_finished ? UINT32_MAX : changed + running->horizon / 2;
    const struct emu_value *old = slice_value(experiments->subject, running->trial->value);
    FOR_EACH (landmark, &experiments->sightings)
        if (landmark->first_value > changed && landmark->first_value < end &&
            landmark->last_trial != experiments->trial_count &&
            !shares_bits(slice_value(experiments->subject, landmark->first_value), old->bits,
                         old->size))
            return true;
    return false;
}

bool experiments_try(struct experiments *experiments, struct trial *trial)
{
    const struct slice *subject = experiments->subject;
    if (experiments->spent > BUDGET || subject->run.twin->sandbox->is_cancelled())
        return false;
    uint32_t first = trial->user ? trial->user : trial->value;
    uint32_t rest = emu_trace_value_count(subject->run.trace) - first;
    struct running_trial running = {trial, subject->run, first,
                                    .horizon = rest < MAX_HORIZON / 2 ? 2 * rest + MIN_HORIZON
                                                                      : MAX_HORIZON};
    running.run.step = trial->user ? slice_value(subject, trial->user)->step : 0;
    running.run.operand = trial->value;
    running.run.operand_bits = trial->bits;
    running.run.amend = amend;
    running.run.context = &running;
    if (!twin_trace(&running.run))
        return false;
    experiments->trial_count++;
    scan(experiments, running.run.trace, first + !trial->user, note_hit, &running);
    const struct traced_run *wanted = &experiments->reference->run;
    /* A store that goes astray leaves what was there, which may be right by chance. */
    trial->cures = running.run.has_finished && wanted->has_finished &&
                   running.run.bits == wanted->bits && (running.run.store || !wanted->store);
    trial->harms = has_harmed(experiments, &running);
    experiments->spent += emu_trace_value_count(running.run.trace) + RUN_COST;
    emu_trace_destroy(running.run.trace);
    return true;
}
