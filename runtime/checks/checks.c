#include "runtime/checks/checks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "runtime/checks/races.h"
#include "runtime/checks/report.h"
#include "runtime/checks/screen.h"
#include "runtime/checks/standstill.h"
#include "runtime/nan/check.h"

/* A launch is given up after this many faults, since a loop may be waiting for a dropped read. */
#define FAULT_LIMIT (UINT64_C(1) << 20)

struct checked_launch {
    struct checks *checks;
    const struct launch *launch;
    /* The launch as it runs. */
    struct launch guarded;
    struct emu_guard guard;
    struct schedule_options options;
    struct schedule *schedule;
    struct watcher watcher;
    /* The race check has at most one of these at a time. */
    struct screen *screen;
    struct races *races;
    struct suspect_rules rules;
    struct nan_check *nans;
    struct kernel_facts *math_facts;
    /* The launch was undone, and could not be started again. */
    bool is_stranded;
    pthread_mutex_t lock;
    struct sieve sieve;
    struct findings findings;
    uint64_t fault_count;
    /* A bit for each work-group that has had a bad barrier. Its later ones follow from that. */
    uint8_t *diverged;
    /* The fault that ended the launch has been noted. */
    bool has_ended;
};

static bool is_first_divergence(struct checked_launch *checked, uint64_t group)
{
    if (!checked->diverged)
        checked->diverged = calloc(checked->launch->group_total / 8 + 1, 1);
    if (!checked->diverged)
        return true;
    bool is_first = !(checked->diverged[group / 8] >> group % 8 & 1);
    checked->diverged[group / 8] |= 1 << group % 8;
    return is_first;
}

static bool note_fault(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    struct checked_launch *checked = context;
    /* In OpenCL C, its record is shown when the launch is over. */
    if (fault->kind == EMU_FAULT_ASSERTION && !checked->launch->is_tritons)
        return true;
    uint64_t group = emu_thread_group_number(thread);
    struct finding finding =
        finding_from_fault(checked->launch->kernel->program, thread, group, fault);
    if (sieve_suppresses(&checked->sieve, &finding))
        finding.count = 0;
    pthread_mutex_lock(&checked->lock);
    if (fault->kind != EMU_FAULT_DEADLOCK || is_first_divergence(checked, group))
        findings_add(&checked->findings, &finding);
    /* Nothing is dropped of a write to a read-only buffer. */
    checked->fault_count += finding.count > 0 && fault->violation != EMU_READ_ONLY;
    bool goes_on = checked->fault_count < FAULT_LIMIT && fault->kind != EMU_FAULT_INSTRUCTION &&
                   fault->violation != EMU_STACK_OVERFLOW;
    checked->has_ended |= !goes_on;
    pthread_mutex_unlock(&checked->lock);
    return goes_on;
}

static void watch(void *context, const struct emu_batch *batch)
{
    const struct checked_launch *checked = context;
    if (checked->watcher.watch)
        checked->watcher.watch(checked->watcher.context, batch);
    if (checked->races)
        races_watch(checked->races, batch);
    if (checked->nans)
        nan_check_note_batch(checked->nans, batch);
}

static bool admit(void *context, const struct emu_request *request)
{
    nan_check_note_request(((const struct checked_launch *)context)->nans, request);
    return true;
}

static void note_barrier(void *context, struct emu_thread *thread, enum emu_barrier_event event,
                         unsigned name)
{
    const struct checked_launch *checked = context;
    if (checked->races)
        races_note_barrier(checked->races, thread, event, name);
}

static void pass_mark(void *context, struct emu_thread *thread)
{
    const struct checked_launch *checked = context;
    if (checked->races)
        races_pass_mark(checked->races, thread);
}

const char *checks_kernel_name(struct checks *checks, const struct loaded_kernel *kernel)
{
    const struct kernel_facts *facts = reporter_facts(&checks->reporter, kernel);
    return facts ? facts->name : kernel->name;
}

static bool begin_screen(struct checked_launch *checked, struct error *error)
{
    const struct kernel_facts *facts =
        reporter_facts(&checked->checks->reporter, checked->launch->kernel);
    if (facts)
        checked->screen = screen_create(&checked->guarded, facts);
    if (!checked->screen)
        return error_no_memory(error);
    checked->guarded.setup.guard = screen_guard(checked->screen);
    return true;
}

static bool begin_races(struct checked_launch *checked, struct error *error)
{
    struct emu_guard *guard = &checked->guard;
    const struct kernel_facts *facts =
        reporter_facts(&checked->checks->reporter, checked->launch->kernel);
    if (facts)
        checked->races = races_create(&checked->guarded, facts);
    if (!checked->races)
        return error_no_memory(error);
    guard->watch = watch;
    guard->barrier = note_barrier;
    guard->marks = races_marks(checked->races);
    guard->pass_mark = pass_mark;
    return true;
}

/* After any other check, since it shares that one's `watch` if there is one. */
static bool begin_nans(struct checked_launch *checked, struct error *error)
{
    const struct loaded_kernel *kernel = checked->launch->kernel;
    const struct kernel_facts *facts = reporter_facts(&checked->checks->reporter, kernel);
    if (!facts)
        return error_no_memory(error);
    checked->math_facts = kernel_facts_learn_math(facts, kernel);
    checked->rules = (struct suspect_rules){&checked->guarded, facts->model, facts->float_types};
    checked->nans = nan_check_create(&checked->rules, &facts->math_calls);
    checked->guard.admits_only_writes = !checked->guard.watch;
    checked->guard.admit = checked->guard.watch ? NULL : admit;
    return checked->nans || error_no_memory(error);
}

/* A kernel is told of once, however often it is launched. */
static void end_nans(struct checked_launch *checked)
{
    FOR_EACH (story, nan_check_finish(checked->nans)) {
        struct finding finding = finding_from_story(story);
        findings_add(&checked->findings, &finding);
    }
    SCOPED(buffer) gaps = {0};
    struct kernel_facts *facts = checked->math_facts;
    if (!facts->has_told_of_gaps &&
        (facts->has_told_of_gaps = nan_check_put_gaps(checked->nans, &gaps)))
        message_print("kernel %s: %s", facts->name, buffer_text(&gaps));
}

/* From here on, nothing that the launch does is seen. False if memory ran out on the way. */
static bool end_watching(struct checked_launch *checked)
{
    bool ok = !checked->races || races_finish(checked->races, &checked->findings);
    checked->races = NULL;
    checked->guard.marks = NULL;
    if (checked->screen)
        screen_commit(checked->screen);
    screen_destroy(checked->screen);
    checked->screen = NULL;
    checked->guarded.setup.guard = &checked->guard;
    checked->watcher.watch = NULL;
    return ok;
}

static void destroy_checked(struct checked_launch *checked)
{
    end_watching(checked);
    schedule_destroy(checked->schedule);
    nan_check_destroy(checked->nans);
    free(checked->findings.all.items);
    free(checked->diverged);
    free(checked);
}

static struct schedule *start_run(struct checked_launch *checked, struct error *error)
{
    struct schedule_options chosen = checked->options;
    chosen.jobs = checked->guard.watch ? 1 : chosen.jobs;
    return schedule_start_reviewed(&checked->guarded, &chosen,
                                   checked->nans ? nan_check_review(checked->nans) : NULL, error);
}

static void check_sub_group_size(struct checked_launch *checked)
{
    const struct loaded_kernel *kernel = checked->launch->kernel;
    if (!kernel->wrong_size.required)
        return;
    const struct kernel_facts *facts = reporter_facts(&checked->checks->reporter, kernel);
    struct emu_fault fault = finding_wrong_size(kernel, facts ? facts->model : NULL);
    struct finding finding = {FINDING_FAULT, fault, .spot.site = {1, {fault.offset}}, .count = 1};
    finding.count = !sieve_suppresses(&checked->sieve, &finding);
    findings_add(&checked->findings, &finding);
}

struct checked_launch *checks_start(struct checks *checks, const struct launch *launch,
                                    const struct schedule_options *options,
                                    const struct watcher *watcher, struct error *error)
{
    struct checked_launch *checked = malloc(sizeof *checked);
    if (!checked) {
        error_no_memory(error);
        reporter_show_failure(&checks->reporter, launch, KIND_LAUNCH_FAILURE, error->message);
        return NULL;
    }
    *checked = (struct checked_launch){
        checks,
        launch,
        *launch,
        {checked, note_fault, .watch = watcher ? watch : NULL},
        .options = *options,
        .watcher = watcher ? *watcher : (struct watcher){0},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .sieve = {&checks->reporter, launch},
    };
    checked->guarded.setup.guard = &checked->guard;
    checked->guarded.fill = checks->fill;
    /* A watcher is to see the launch once, and so is the check for NaNs. */
    bool runs_once = watcher || checks->finds_nans;
    if ((!checks->finds_races || (runs_once ? begin_races : begin_screen)(checked, error)) &&
        (!checks->finds_nans || begin_nans(checked, error)))
        checked->schedule = start_run(checked, error);
    if (checked->schedule)
        return checked;
    reporter_show_failure(&checks->reporter, launch, KIND_LAUNCH_FAILURE, error->message);
    destroy_checked(checked);
    return NULL;
}

struct schedule *checks_schedule(const struct checked_launch *checked)
{
    return checked->schedule;
}

static void run_again(struct checked_launch *checked)
{
    struct error ignored;
    schedule_stop(checked->schedule, &ignored);
    bool is_exact = screen_undo(checked->screen) == SCREEN_SUSPECT;
    if (is_exact)
        end_watching(checked);
    struct schedule *schedule =
        !is_exact || begin_races(checked, &ignored) ? start_run(checked, &ignored) : NULL;
    checked->is_stranded = !schedule;
    if (!schedule)
        return;
    schedule_destroy(checked->schedule);
    checked->schedule = schedule;
}

bool checks_is_running(struct checked_launch *checked)
{
    while (!checked->is_stranded && !schedule_is_running(checked->schedule)) {
        if (!checked->screen || screen_verdict(checked->screen) == SCREEN_CLEAN)
            return false;
        run_again(checked);
    }
    return !checked->is_stranded;
}

/* As schedule_stop. */
static enum schedule_outcome stop(struct checked_launch *checked, struct error *error)
{
    enum schedule_outcome outcome =
        checked->is_stranded ? SCHEDULE_DONE : schedule_stop(checked->schedule, error);
    /* The screen has stopped it, and its time ran out before it could run again. */
    if (checked->screen && outcome == SCHEDULE_FAILED)
        outcome = SCHEDULE_STOPPED;
    if ((end_watching(checked) && !checked->is_stranded) || outcome != SCHEDULE_DONE)
        return outcome;
    error_format(error, "memory ran out while kernel %s was checked for races",
                 checked->launch->kernel->name);
    return SCHEDULE_FAILED;
}

static void show_standstill(struct checked_launch *checked, enum report_kind kind,
                            const char *reason, struct error *error)
{
    const struct launch *launch = checked->launch;
    const struct kernel_facts *facts = reporter_facts(&checked->checks->reporter, launch->kernel);
    error_format(error, "kernel %s: %s", checks_kernel_name(checked->checks, launch->kernel),
                 reason);
    SCOPED(buffer) text = {0};
    buffer_puts(&text, error->message);
    if (facts)
        standstill_describe(launch, facts, checked->schedule, &text);
    report_put_origin(launch, &text);
    if (kind == REPORT_NOTE)
        reporter_show_note(launch, buffer_text(&text));
    else
        reporter_show_failure(&checked->checks->reporter, launch, KIND_TIMEOUT, buffer_text(&text));
}

enum schedule_outcome checks_end(struct checked_launch *checked, enum report_kind kind,
                                 const char *reason, struct error *error)
{
    struct checks *checks = checked->checks;
    enum schedule_outcome outcome = stop(checked, error);
    checked->launch->requester->is_interrupted = outcome == SCHEDULE_STOPPED && kind == REPORT_NOTE;
    check_sub_group_size(checked);
    if (checked->nans)
        end_nans(checked);
    reporter_show_findings(&checked->sieve, &checked->findings);
    bool is_given_up = outcome == SCHEDULE_FAILED && checked->fault_count >= FAULT_LIMIT;
    if (is_given_up)
        error_format(error, "the launch was given up after %" PRIu64 " faults", FAULT_LIMIT);
    if (outcome == SCHEDULE_STOPPED)
        show_standstill(checked, kind, reason, error);
    else if (outcome == SCHEDULE_FAILED && (!checked->has_ended || is_given_up))
        reporter_show_failure(&checks->reporter, checked->launch, KIND_LAUNCH_FAILURE,
                              error->message);
    destroy_checked(checked);
    return outcome;
}
