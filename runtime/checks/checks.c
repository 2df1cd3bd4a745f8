#include "runtime/checks/checks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "runtime/checks/races.h"
#include "runtime/checks/report.h"
#include "runtime/checks/standstill.h"

/* A launch is given up after this many faults, since a loop may be waiting for a dropped read. */
#define FAULT_LIMIT (UINT64_C(1) << 20)
/* Different reports, in all. */
#define SHOWN_LIMIT 50

struct checked_launch {
    struct checks *checks;
    const struct launch *launch;
    /* The launch as it runs. */
    struct launch guarded;
    struct emu_guard guard;
    struct schedule *schedule;
    struct watcher watcher;
    struct races *races;
    pthread_mutex_t lock;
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
    pthread_mutex_lock(&checked->lock);
    if (fault->kind != EMU_FAULT_DEADLOCK || is_first_divergence(checked, group))
        findings_add(&checked->findings, &finding);
    bool goes_on = ++checked->fault_count < FAULT_LIMIT && fault->kind != EMU_FAULT_INSTRUCTION;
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
}

static void note_barrier(void *context, struct emu_thread *thread, enum emu_barrier_event event,
                         unsigned name)
{
    const struct checked_launch *checked = context;
    if (checked->races)
        races_note_barrier(checked->races, thread, event, name);
}

static void pass_sub_group_barrier(void *context, struct emu_thread *thread)
{
    const struct checked_launch *checked = context;
    if (checked->races)
        races_pass_sub_group_barrier(checked->races, thread);
}

static const struct kernel_facts *facts_of(struct checks *checks,
                                           const struct loaded_kernel *kernel)
{
    FOR_EACH (known, &checks->kernels)
        if ((*known)->kernel_id == kernel->id)
            return *known;
    struct kernel_facts *facts = kernel_facts_load(kernel);
    if (facts && ARRAY_APPEND(&checks->arena, &checks->kernels, facts))
        return facts;
    kernel_facts_destroy(facts);
    return NULL;
}

const char *checks_kernel_name(struct checks *checks, const struct loaded_kernel *kernel)
{
    const struct kernel_facts *facts = facts_of(checks, kernel);
    return facts ? facts->name : kernel->name;
}

void checks_forget_kernel(struct checks *checks, uint64_t kernel_id)
{
    for (size_t i = checks->kernels.count; i-- > 0;)
        if (checks->kernels.items[i]->kernel_id == kernel_id) {
            kernel_facts_destroy(checks->kernels.items[i]);
            ARRAY_REMOVE(&checks->kernels, i);
        }
}

static void print_once(struct checks *checks, const char *summary, const char *text, uint64_t count)
{
    FOR_EACH (shown, &checks->shown) {
        if (strcmp(shown->summary, summary) == 0) {
            shown->repeats += count;
            shown->launches++;
            return;
        }
    }
    summary = checks->shown.count < SHOWN_LIMIT ? arena_strdup(&checks->arena, summary) : NULL;
    if (!summary || !ARRAY_APPEND(&checks->arena, &checks->shown, {.summary = summary})) {
        checks->left_out += count;
        return;
    }
    message_print("%s", text);
}

static void show(struct checks *checks, const struct launch *launch, const struct report *report,
                 const struct finding *finding)
{
    char count[80] = "";
    bool is_barrier = finding->kind == FINDING_FAULT && finding->fault.kind == EMU_FAULT_DEADLOCK;
    if (finding->count > 1 &&
        (finding->kind != FINDING_FAULT || finding->fault.kind != EMU_FAULT_INSTRUCTION))
        snprintf(count, sizeof count,
                 is_barrier ? "\n  in %" PRIu64 " work-groups of this launch"
                            : "\n  %" PRIu64 " times in this launch",
                 finding->count);
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "%s%s", buffer_text(&report->text), count);
    report_put_origin(launch, &text);
    const char *summary = buffer_text(&report->summary);
    if (!recipient_offer(launch->requester, REPORT_FINDING, summary, buffer_text(&text)))
        print_once(checks, summary, buffer_text(&text), finding->count);
}

/* Why a launch did not run to its end. */
static void show_failure(struct checks *checks, const struct launch *launch, enum report_kind kind,
                         const char *text)
{
    if (recipient_offer(launch->requester, kind, text, text))
        return;
    message_print("%s", text);
    checks->has_failure |= kind == REPORT_FINDING;
}

static bool same_text(const struct buffer *a, const struct buffer *b)
{
    return strcmp(buffer_text(a), buffer_text(b)) == 0;
}

/* One line may be several instructions, and the access that a trap guards may fault as well.
 * What is merged into another finding gets a count of 0. */
static void merge_duplicates(struct finding *findings, const struct report *reports, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < count && findings[i].count; k++) {
            if (k == i || !findings[k].count)
                continue;
            if (same_text(&reports[i].summary, &reports[k].summary) &&
                !finding_precedes(&findings[k], &findings[i])) {
                findings[i].count += findings[k].count;
                findings[k].count = 0;
            } else if (reports[i].is_trap && reports[k].may_follow_trap &&
                       same_text(&reports[i].position, &reports[k].position)) {
                findings[k].count = 0;
            }
        }
}

/* A work item that failed an assertion goes on to the access that this guards, and one that raised
 * an exception then misses a barrier. The cause comes first. */
static int rank_of(const struct emu_fault *fault)
{
    return fault->kind == EMU_FAULT_ASSERTION ? 0 : fault->kind == EMU_FAULT_ACCESS ? 1 : 2;
}

/* Work-groups may run in any order, but the reports come in one. */
static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->kind == FINDING_FAULT && rank_of(&a->fault) != rank_of(&b->fault))
        return COMPARE(rank_of(&a->fault), rank_of(&b->fault));
    if (finding_precedes(a, b) || finding_precedes(b, a))
        return finding_precedes(a, b) ? -1 : 1;
    return COMPARE(a->fault.offset, b->fault.offset);
}

static void show_all(struct checks *checks, struct checked_launch *checked)
{
    struct finding *findings = checked->findings.all.items;
    size_t count = checked->findings.all.count;
    const struct kernel_facts *facts = facts_of(checks, checked->launch->kernel);
    struct report *reports = facts ? calloc(count, sizeof *reports) : NULL;
    checks->left_out += checked->findings.left_out + (reports ? 0 : count);
    if (!reports)
        return;
    qsort(findings, count, sizeof *findings, compare_findings);
    for (size_t i = 0; i < count; i++)
        report_write(&reports[i], checked->launch, facts, &findings[i]);
    merge_duplicates(findings, reports, count);
    for (size_t i = 0; i < count; i++) {
        if (findings[i].count)
            show(checks, checked->launch, &reports[i], &findings[i]);
        report_deinit(&reports[i]);
    }
    free(reports);
}

static bool begin_races(struct checks *checks, struct checked_launch *checked,
                        struct emu_guard *guard, struct error *error)
{
    const struct kernel_facts *facts = facts_of(checks, checked->launch->kernel);
    if (facts)
        checked->races = races_create(checked->launch, facts->sub_group_barriers != NULL);
    if (!checked->races)
        return error_no_memory(error);
    guard->watch = watch;
    guard->barrier = note_barrier;
    /* Looking for marks slows every instruction. */
    const uint8_t *marks = facts->sub_group_barriers;
    if (marks && memchr(marks, 1, checked->launch->kernel->code_size / EMU_CODE_ALIGNMENT))
        guard->marks = marks;
    guard->pass_mark = pass_sub_group_barrier;
    return true;
}

/* From here on, nothing that the launch does is seen. False if memory ran out on the way. */
static bool end_watching(struct checked_launch *checked)
{
    bool ok = !checked->races || races_finish(checked->races, &checked->findings);
    checked->races = NULL;
    checked->watcher.watch = NULL;
    return ok;
}

static void destroy_checked(struct checked_launch *checked)
{
    end_watching(checked);
    schedule_destroy(checked->schedule);
    free(checked->findings.all.items);
    free(checked->diverged);
    free(checked);
}

struct checked_launch *checks_start(struct checks *checks, const struct launch *launch,
                                    const struct schedule_options *options,
                                    const struct watcher *watcher, struct error *error)
{
    struct checked_launch *checked = malloc(sizeof *checked);
    if (!checked) {
        error_no_memory(error);
        show_failure(checks, launch, REPORT_FINDING, error->message);
        return NULL;
    }
    *checked = (struct checked_launch){
        checks,
        launch,
        *launch,
        {checked, note_fault, .watch = watcher ? watch : NULL},
        .watcher = watcher ? *watcher : (struct watcher){0},
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    checked->guarded.setup.guard = &checked->guard;
    if (!checks->finds_races || begin_races(checks, checked, &checked->guard, error)) {
        struct schedule_options chosen = *options;
        chosen.jobs = checked->guard.watch ? 1 : options->jobs;
        checked->schedule = schedule_start(&checked->guarded, &chosen, error);
    }
    if (checked->schedule)
        return checked;
    show_failure(checks, launch, REPORT_FINDING, error->message);
    destroy_checked(checked);
    return NULL;
}

struct schedule *checks_schedule(const struct checked_launch *checked)
{
    return checked->schedule;
}

static void show_standstill(struct checked_launch *checked, enum report_kind kind,
                            const char *reason, struct error *error)
{
    const struct launch *launch = checked->launch;
    const struct kernel_facts *facts = facts_of(checked->checks, launch->kernel);
    error_format(error, "kernel %s: %s", checks_kernel_name(checked->checks, launch->kernel),
                 reason);
    SCOPED(buffer) text = {0};
    buffer_puts(&text, error->message);
    if (facts)
        standstill_describe(launch, facts, checked->schedule, &text);
    report_put_origin(launch, &text);
    show_failure(checked->checks, launch, kind, buffer_text(&text));
}

enum schedule_outcome checks_end(struct checked_launch *checked, enum report_kind kind,
                                 const char *reason, struct error *error)
{
    struct checks *checks = checked->checks;
    enum schedule_outcome outcome = schedule_stop(checked->schedule, error);
    if (!end_watching(checked) && outcome == SCHEDULE_DONE) {
        outcome = SCHEDULE_FAILED;
        error_format(error, "memory ran out while kernel %s was checked for races",
                     checked->launch->kernel->name);
    }
    checked->launch->requester->is_interrupted = outcome == SCHEDULE_STOPPED && kind == REPORT_NOTE;
    if (checked->findings.all.count)
        show_all(checks, checked);
    bool is_given_up = outcome == SCHEDULE_FAILED && checked->fault_count >= FAULT_LIMIT;
    if (is_given_up)
        error_format(error, "the launch was given up after %" PRIu64 " faults", FAULT_LIMIT);
    if (outcome == SCHEDULE_STOPPED)
        show_standstill(checked, kind, reason, error);
    else if (outcome == SCHEDULE_FAILED && (!checked->has_ended || is_given_up))
        show_failure(checks, checked->launch, REPORT_FINDING, error->message);
    destroy_checked(checked);
    return outcome;
}

bool checks_finish(struct checks *checks)
{
    FOR_EACH (shown, &checks->shown)
        if (shown->repeats)
            message_print("%s: %" PRIu64 " more time%s, in %" PRIu64 " later launch%s",
                          shown->summary, shown->repeats, shown->repeats == 1 ? "" : "s",
                          shown->launches, shown->launches == 1 ? "" : "es");
    if (checks->left_out)
        message_print("%" PRIu64 " more findings are not shown", checks->left_out);
    bool has_findings = checks->shown.count || checks->left_out || checks->has_failure;
    FOR_EACH (facts, &checks->kernels)
        kernel_facts_destroy(*facts);
    arena_deinit(&checks->arena);
    *checks = (struct checks){0};
    return has_findings;
}
