#include "runtime/checks/checks.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "runtime/checks/races.h"
#include "runtime/checks/report.h"

/* A launch is given up after this many faults, since a loop may be waiting for a dropped read. */
#define FAULT_LIMIT (UINT64_C(1) << 20)
/* Different reports, in all. */
#define SHOWN_LIMIT 50

struct checked_launch {
    const struct launch *launch;
    const struct watcher *watcher;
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
    if (checked->watcher)
        checked->watcher->watch(checked->watcher->context, batch);
    if (checked->races)
        races_watch(checked->races, batch);
}

static void open_barrier(void *context)
{
    races_open_barrier(((struct checked_launch *)context)->races);
}

static void pass_sub_group_barrier(void *context, struct emu_thread *thread)
{
    races_pass_sub_group_barrier(((struct checked_launch *)context)->races, thread);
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

void checks_forget_kernel(struct checks *checks, uint64_t kernel_id)
{
    for (size_t i = checks->kernels.count; i-- > 0;)
        if (checks->kernels.items[i]->kernel_id == kernel_id) {
            kernel_facts_destroy(checks->kernels.items[i]);
            ARRAY_REMOVE(&checks->kernels, i);
        }
}

static void show(struct checks *checks, const struct launch *launch, const struct report *report,
                 const struct finding *finding)
{
    const char *summary = buffer_text(&report->summary);
    FOR_EACH (shown, &checks->shown) {
        if (strcmp(shown->summary, summary) == 0) {
            shown->repeats += finding->count;
            shown->launches++;
            return;
        }
    }
    summary = checks->shown.count < SHOWN_LIMIT ? arena_strdup(&checks->arena, summary) : NULL;
    if (!summary || !ARRAY_APPEND(&checks->arena, &checks->shown, {.summary = summary})) {
        checks->left_out += finding->count;
        return;
    }
    char count[80] = "";
    bool is_barrier = finding->kind == FINDING_FAULT && finding->fault.kind == EMU_FAULT_DEADLOCK;
    if (finding->count > 1 &&
        (finding->kind != FINDING_FAULT || finding->fault.kind != EMU_FAULT_INSTRUCTION))
        snprintf(count, sizeof count,
                 is_barrier ? "\n  in %" PRIu64 " work-groups of this launch"
                            : "\n  %" PRIu64 " times in this launch",
                 finding->count);
    SCOPED(buffer) origin = {0};
    report_put_origin(launch, &origin);
    message_print("%s%s%s", buffer_text(&report->text), count, buffer_text(&origin));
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

/* Work-groups may run in any order, but the reports come in one. */
static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    /* A work item that raised an exception then misses a barrier. The cause comes first. */
    if (a->kind == FINDING_FAULT &&
        (a->fault.kind == EMU_FAULT_ACCESS) != (b->fault.kind == EMU_FAULT_ACCESS))
        return a->fault.kind == EMU_FAULT_ACCESS ? -1 : 1;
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
    guard->barrier = open_barrier;
    /* Looking for marks slows every instruction. */
    const uint8_t *marks = facts->sub_group_barriers;
    if (marks && memchr(marks, 1, checked->launch->kernel->code_size / EMU_CODE_ALIGNMENT))
        guard->marks = marks;
    guard->pass_mark = pass_sub_group_barrier;
    return true;
}

bool checks_run(struct checks *checks, const struct launch *launch, unsigned jobs,
                const struct watcher *watcher, const volatile sig_atomic_t *cancel,
                struct error *error)
{
    struct checked_launch checked = {launch, watcher, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct emu_guard guard = {&checked, note_fault, .watch = watcher ? watch : NULL};
    struct launch guarded = *launch;
    guarded.setup.guard = &guard;
    bool ok = (!checks->finds_races || begin_races(checks, &checked, &guard, error)) &&
              launch_run(&guarded, guard.watch ? 1 : jobs, cancel, error);
    if (checked.races && !races_finish(checked.races, &checked.findings) && ok)
        ok = error_set(error, "memory ran out while kernel %s was checked for races",
                       launch->kernel->name);
    if (checked.findings.all.count)
        show_all(checks, &checked);
    if (!ok && checked.fault_count >= FAULT_LIMIT)
        error_format(error, "the launch was given up after %" PRIu64 " faults", FAULT_LIMIT);
    if (!ok && (!checked.has_ended || checked.fault_count >= FAULT_LIMIT))
        message_print("%s", error->message);
    free(checked.findings.all.items);
    free(checked.diverged);
    return ok;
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
    bool has_findings = checks->shown.count || checks->left_out;
    FOR_EACH (facts, &checks->kernels)
        kernel_facts_destroy(*facts);
    arena_deinit(&checks->arena);
    *checks = (struct checks){0};
    return has_findings;
}
