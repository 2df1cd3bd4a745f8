#include "debugger/crosscheck/crosscheck.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "debugger/crosscheck/cut.h"
#include "debugger/crosscheck/debugger-command.h"
#include "debugger/crosscheck/mismatch.h"
#include "debugger/crosscheck/sub-groups.h"
#include "igc-dump/symbol-name.h"

/* A kernel is left alone after this many reports, since each takes seconds. */
#define REPORT_LIMIT 5
/* The program's build is optimised, so it is endless if it takes this much longer. */
#define PATIENCE_FACTOR 50
#define MIN_PATIENCE_MS 5000

/* What is kept from one launch of a kernel to the next. */
struct kernel_record {
    uint64_t kernel_id;
    /* It reaches allocations that its arguments do not point into. */
    bool is_indirect;
    /* Its result depends on the size of a sub-group, or its work-groups need a wide one. */
    bool needs_same_width;
    bool has_been_skipped;
    unsigned report_count;
    struct precedents precedents;
};

struct crosscheck {
    struct crosscheck_options options;
    struct rebuilds rebuilds;
    ARRAY(struct kernel_record *) kernels;
    struct allocation_copies spares;
    uint64_t verdict_counts[VERDICT_DIFFERENT + 1], skipped_count, match_count;
    bool has_captured, lacks_chosen_reference;
};

struct compared_launch {
    struct crosscheck *crosscheck;
    struct kernel_record *record;
    struct sandbox sandbox;
    struct twin *reference;
    int64_t reference_ms;
};

static void forget_in_reporter(void *reporter, uint64_t kernel_id)
{
    reporter_forget_kernel(reporter, kernel_id);
}

struct crosscheck *crosscheck_create(const struct crosscheck_options *options, struct error *error)
{
    struct crosscheck *crosscheck = malloc(sizeof *crosscheck);
    if (!crosscheck)
        error_no_memory(error);
    else
        *crosscheck = (struct crosscheck){
            *options, .rebuilds = {options->compiler, options->replay != NULL, forget_in_reporter,
                                   .context = &options->checks->reporter}};
    return crosscheck;
}

static void destroy_record(struct kernel_record *record)
{
    free(record->precedents.items);
    free(record);
}

void crosscheck_destroy(struct crosscheck *crosscheck)
{
    if (!crosscheck)
        return;
    rebuilds_deinit(&crosscheck->rebuilds);
    FOR_EACH (record, &crosscheck->kernels)
        destroy_record(*record);
    free(crosscheck->kernels.items);
    allocation_copies_deinit(&crosscheck->spares);
    free(crosscheck);
}

void crosscheck_forget_kernel(struct crosscheck *crosscheck, uint64_t kernel_id)
{
    rebuilds_forget(&crosscheck->rebuilds, kernel_id);
    for (size_t i = crosscheck->kernels.count; i-- > 0;)
        if (crosscheck->kernels.items[i]->kernel_id == kernel_id) {
            destroy_record(crosscheck->kernels.items[i]);
            ARRAY_REMOVE(&crosscheck->kernels, i);
        }
}

static struct kernel_record *find_record(struct crosscheck *crosscheck, uint64_t kernel_id)
{
    FOR_EACH (known, &crosscheck->kernels)
        if ((*known)->kernel_id == kernel_id)
            return *known;
    struct kernel_record *record = calloc(1, sizeof *record);
    if (record && ARRAY_APPEND(NULL, &crosscheck->kernels, record)) {
        record->kernel_id = kernel_id;
        return record;
    }
    free(record);
    return NULL;
}

/* ---- The reference ---- */

static struct twin *make_twin(struct compared_launch *compared, const struct loaded_kernel *kernel,
                              struct error *error)
{
    struct twin *twin = kernel ? twin_create(&compared->sandbox, kernel, error) : NULL;
    if (twin)
        twin->launch->fill = compared->crosscheck->options.checks->fill;
    return twin;
}

static struct twin *build_twin(struct compared_launch *compared, struct recipe recipe,
                               struct error *error)
{
    struct crosscheck *crosscheck = compared->crosscheck;
    const struct loaded_kernel *own = compared->sandbox.launch->kernel;
    recipe.simd_width = compared->record->needs_same_width ? own->info->simd_width : 0;
    const struct loaded_kernel *kernel = rebuilds_find(&crosscheck->rebuilds, own, &recipe, error);
    if (!kernel && !recipe.simd_width && !recipe_is_unoptimised(&recipe) && own->dump_folder)
        crosscheck->lacks_chosen_reference = true;
    struct twin *twin = make_twin(compared, kernel, error);
    if (twin || !kernel || recipe.simd_width || kernel->info->simd_width >= own->info->simd_width)
        return twin;
    compared->record->needs_same_width = true;
    return build_twin(compared, recipe, error);
}

static bool run_reference(struct compared_launch *compared, struct error *error)
{
    const struct crosscheck_options *options = &compared->crosscheck->options;
    twin_destroy(compared->reference);
    compared->reference = build_twin(compared, options->reference, error);
    if (!compared->reference)
        return false;
    if (options->timeout_seconds > 0)
        compared->reference->patience_ms = 1 + (int64_t)(options->timeout_seconds * 1000);
    int64_t start = clock_milliseconds();
    enum schedule_outcome outcome = twin_run(compared->reference, options->jobs, error);
    compared->reference_ms = clock_milliseconds() - start;
    compared->reference->patience_ms = crosscheck_patience(compared);
    return outcome == SCHEDULE_DONE ||
           (outcome == SCHEDULE_STOPPED && error_set(error, "the reference was stopped"));
}

static bool prepare(struct compared_launch *compared, struct error *error)
{
    struct kernel_record *record = compared->record;
    bool ok = sandbox_fill(&compared->sandbox, record->is_indirect, error) &&
              run_reference(compared, error);
    if (!compared->reference || !compared->reference->needs_more_memory || record->is_indirect)
        return ok;
    record->is_indirect = true;
    twin_destroy(compared->reference);
    compared->reference = NULL;
    sandbox_reset(&compared->sandbox);
    return prepare(compared, error);
}

static void destroy_compared(struct compared_launch *compared)
{
    twin_destroy(compared->reference);
    sandbox_deinit(&compared->sandbox);
    free(compared);
}

static void skip(struct compared_launch *compared, const char *reason)
{
    const struct crosscheck_options *options = &compared->crosscheck->options;
    const struct launch *launch = compared->sandbox.launch;
    compared->crosscheck->skipped_count++;
    if (compared->record->has_been_skipped || options->is_cancelled())
        return;
    compared->record->has_been_skipped = true;
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "kernel %s is not compared: %s",
                  checks_kernel_name(options->checks, launch->kernel), reason);
    reporter_show_note(launch, buffer_text(&text));
}

static bool is_chosen(struct crosscheck *crosscheck, const struct loaded_kernel *kernel)
{
    SCOPED(arena) arena = {0};
    const char *name = symbol_source_name(&arena, kernel->name);
    return name && recorder_options_choose(&crosscheck->options.choice, kernel, name,
                                           &crosscheck->match_count);
}

struct compared_launch *crosscheck_begin(struct crosscheck *crosscheck, const struct launch *launch)
{
    if (!is_chosen(crosscheck, launch->kernel))
        return NULL;
    struct kernel_record *record = find_record(crosscheck, launch->kernel->id);
    struct compared_launch *compared = record ? malloc(sizeof *compared) : NULL;
    if (!compared) {
        crosscheck->skipped_count++;
        return NULL;
    }
    *compared = (struct compared_launch){
        crosscheck, record,
        .sandbox = {launch, crosscheck->options.is_cancelled, .spares = &crosscheck->spares}};
    struct error error;
    crosscheck->options.checks->reporter.issued_kinds = 0;
    if (record->report_count < REPORT_LIMIT
            ? prepare(compared, &error)
            : error_set(&error, "%d of its launches have differed already", REPORT_LIMIT))
        return compared;
    skip(compared, error.message);
    destroy_compared(compared);
    return NULL;
}

int64_t crosscheck_patience(const struct compared_launch *compared)
{
    return MIN_PATIENCE_MS + PATIENCE_FACTOR * compared->reference_ms;
}

/* ---- Differences ---- */

/* The race check may have one core, and watches every access. */
#define CHECKED_PATIENCE 10

/* Runs the unoptimised build under the race check, which reports what it finds. */
static void check_for_bugs(struct compared_launch *compared, struct mismatch *mismatch)
{
    const struct crosscheck_options *options = &compared->crosscheck->options;
    struct checks *checks = options->checks;
    bool finds_races = checks->finds_races, finds_nans = checks->finds_nans;
    struct error ignored;
    struct twin *twin = build_twin(compared, (struct recipe){.is_checked = true}, &ignored);
    checks->finds_races = true;
    checks->finds_nans = false;
    mismatch->has_own_findings = checks->reporter.issued_kinds & ~(1U << KIND_NAN);
    checks->reporter.issued_kinds = 0;
    const struct schedule_options schedule = {options->jobs, 50, NULL};
    struct checked_launch *checked =
        twin ? checks_start(checks, twin->launch, &schedule, NULL, &ignored) : NULL;
    int64_t deadline = clock_milliseconds() + CHECKED_PATIENCE * crosscheck_patience(compared);
    while (checked && checks_is_running(checked) && !options->is_cancelled() &&
           clock_milliseconds() < deadline)
        usleep(1000);
    mismatch->was_checked =
        checked && checks_end(checked, REPORT_NOTE, "interrupted", &ignored) == SCHEDULE_DONE;
    /* These two are the emulator's failures, and say nothing of the kernel. */
    mismatch->checked_kinds =
        checks->reporter.issued_kinds & ~(1U << KIND_LAUNCH_FAILURE | 1U << KIND_INSTRUCTION);
    checks->finds_races = finds_races;
    checks->finds_nans = finds_nans;
    twin_destroy(twin);
    sandbox_reset(&compared->sandbox);
}

static const char *name_reference(const struct recipe *recipe, struct arena *arena)
{
    if (recipe_is_unoptimised(recipe))
        return "the unoptimised build's";
    SCOPED(buffer) text = {0};
    buffer_puts(&text, "that of the build");
    if (recipe->device)
        buffer_printf(&text, " for %s", recipe->device);
    if (recipe->ocloc)
        buffer_printf(&text, " by %s", recipe->ocloc);
    if (recipe->options)
        buffer_printf(&text, " with '%s'", recipe->options);
    const char *name = arena_strdup(arena, buffer_text(&text));
    return name ? name : "the reference's";
}

static void report(struct compared_launch *compared, struct comparison *comparison)
{
    struct crosscheck *crosscheck = compared->crosscheck;
    const struct crosscheck_options *options = &crosscheck->options;
    SCOPED(arena) arena = {0};
    SCOPED(mismatch)
    mismatch = {comparison, .reference_name = name_reference(&options->reference, &arena)};
    check_for_bugs(compared, &mismatch);
    mismatch_describe(&mismatch);
    bool captures = options->recorder && !crosscheck->has_captured;
    debugger_command_put(&mismatch, captures ? options->choice.path : options->replay,
                         options->recorder != NULL, &mismatch.symptom.report.text);
    compared->record->report_count++;
    if (!reporter_show_symptom(&options->checks->reporter, mismatch.twin->launch,
                               &mismatch.symptom))
        return;
    crosscheck->has_captured |= captures;
    if (captures)
        cut_record(&comparison->examination, options->recorder);
}

/* Without a required size, IGC chooses narrower sub-groups for unoptimised code. */
static bool widen_reference(struct compared_launch *compared, struct error *error)
{
    unsigned width = compared->sandbox.launch->setup.simd_width;
    compared->record->needs_same_width = true;
    if (!run_reference(compared, error) || !sandbox_keep_result(&compared->sandbox, error))
        return error_context(error, "its result may depend on the size of its sub-groups");
    return compared->reference->launch->setup.simd_width == width ||
           error_set(error, "it uses sub-groups, and the reference cannot have ones of %u", width);
}

static bool find_facts(struct compared_launch *compared, struct twin *twin, struct error *error)
{
    twin->facts =
        reporter_facts(&compared->crosscheck->options.checks->reporter, twin->launch->kernel);
    return twin->facts || error_no_memory(error);
}

static bool judge(struct compared_launch *compared, struct twin *subject, bool has_finished,
                  struct error *error)
{
    struct crosscheck *crosscheck = compared->crosscheck;
    if (!find_facts(compared, subject, error) || !sandbox_keep_result(&compared->sandbox, error))
        return false;
    if (compared->reference->launch->setup.simd_width != subject->launch->setup.simd_width &&
        kernel_uses_sub_groups(subject->facts, subject->launch->kernel->name) &&
        !widen_reference(compared, error))
        return false;
    if (!find_facts(compared, compared->reference, error))
        return false;
    subject->patience_ms = has_finished ? crosscheck_patience(compared) : MIN_PATIENCE_MS / 10;
    struct comparison comparison = {
        {subject, compared->reference, crosscheck->options.tolerance, .has_finished = has_finished},
        .precedents = &compared->record->precedents};
    enum verdict verdict = comparison_run(&comparison);
    bool ok = !crosscheck->options.is_cancelled() || error_set(error, "it was interrupted");
    ok = ok && (verdict != VERDICT_UNKNOWN ||
                error_set(error,
                          "its results differ, and the work-group that writes them was not found"));
    if (ok && verdict == VERDICT_DIFFERENT)
        report(compared, &comparison);
    crosscheck->verdict_counts[verdict] += ok;
    examination_deinit(&comparison.examination);
    return ok;
}

void crosscheck_end(struct compared_launch *compared, bool has_finished, bool is_interrupted)
{
    struct error error;
    if (is_interrupted) {
        compared->crosscheck->skipped_count++;
    } else if (sandbox_matches_program(&compared->sandbox)) {
        if (has_finished)
            compared->crosscheck->verdict_counts[VERDICT_SAME]++;
        else
            skip(compared, "it did not run to its end");
    } else {
        struct twin *subject = make_twin(compared, compared->sandbox.launch->kernel, &error);
        if (!subject || !judge(compared, subject, has_finished, &error))
            skip(compared, error.message);
        twin_destroy(subject);
    }
    destroy_compared(compared);
}

bool crosscheck_finish(const struct crosscheck *crosscheck)
{
    static const char *const outcomes[] = {
        [VERDICT_SAME] = "the same",
        [VERDICT_ROUNDING] = "the same but for rounding",
        [VERDICT_ATOMIC_ORDER] = "the same but for the order of atomics",
        [VERDICT_ADDRESSES] = "the same but for private addresses",
        [VERDICT_DIFFERENT] = "different",
    };
    SCOPED(buffer) text = {0};
    uint64_t total = crosscheck->skipped_count;
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        total += crosscheck->verdict_counts[i];
        if (crosscheck->verdict_counts[i])
            buffer_printf(&text, ", %" PRIu64 " %s", crosscheck->verdict_counts[i], outcomes[i]);
    }
    if (crosscheck->skipped_count)
        buffer_printf(&text, ", %" PRIu64 " not compared", crosscheck->skipped_count);
    const struct recorder_options *choice = &crosscheck->options.choice;
    bool is_chosen = choice->kernel || choice->launch;
    if (total)
        message_print("crosscheck of %" PRIu64 " launch%s:%s", total, total == 1 ? "" : "es",
                      buffer_text(&text) + 1);
    else
        message_print("crosscheck: %s", is_chosen ? "no launch was the one chosen"
                                                  : "the program launched no kernel");
    return !crosscheck->lacks_chosen_reference && (total || !is_chosen);
}

bool crosscheck_has_captured(const struct crosscheck *crosscheck)
{
    return crosscheck->has_captured;
}
