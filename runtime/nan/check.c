#include "runtime/nan/check.h"

#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>

/* Traced values of one launch, after which only what is new is traced. */
#define TRACE_BUDGET (UINT64_C(1) << 22)
#define SIGNATURE_LIMIT 256
#define EXCEPTIONS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)

/* What can be told of a suspect without a trace. Work-groups that differ in none of it most likely
 * have one cause. */
struct signature {
    uint64_t allocation;
    enum isa_type type;
    enum float_pattern pattern;
    /* That the host raised while it ran the group. A NaN that is only handed on raises none. */
    int exceptions;
    /* The lowest that was traced for it. */
    uint64_t group;
    bool is_float;
};

ARRAY_STRUCT(signatures, struct signature);

/* What goes with one emu_group, and so with one host thread at a time. */
struct runner {
    struct nan_check *check;
    const struct emu_group *group;
    struct journal journal;
    /* Of the group that has just ended. */
    struct signatures found;
    uint64_t suspect_count;
    int exceptions;
};

struct nan_check {
    const struct suspect_rules *rules;
    const struct math_calls *calls;
    struct group_review review;
    /* No two checks have the same. */
    uint64_t number;
    pthread_mutex_t lock;
    ARRAY(struct runner *) runners;
    /* Work-groups that were passed over, were too long, or stored fewer when they ran again. */
    _Atomic uint64_t passed_over, unfinished, unrepeatable;
    /* These change only during an examination, when no other group runs. */
    struct signatures known;
    struct nan_stories stories;
    struct stored_elements elements;
    uint64_t traced_values;
    /* The launch was stopped in the middle of one. */
    bool is_interrupted;
};

static struct runner *find_or_add_runner(struct nan_check *check, const struct emu_group *group)
{
    FOR_EACH (runner, &check->runners)
        if ((*runner)->group == group)
            return *runner;
    struct runner *runner = calloc(1, sizeof *runner);
    if (!runner || !ARRAY_APPEND(NULL, &check->runners, runner)) {
        free(runner);
        return NULL;
    }
    *runner = (struct runner){check, .group = group};
    return runner;
}

static inline struct runner *runner_of(struct nan_check *check, const struct emu_group *group)
{
    static _Thread_local struct runner *last;
    static _Thread_local uint64_t last_number;
    if (last_number != check->number || !last || last->group != group) {
        pthread_mutex_lock(&check->lock);
        last = find_or_add_runner(check, group);
        pthread_mutex_unlock(&check->lock);
        last_number = check->number;
    }
    return last;
}

void nan_check_note_batch(struct nan_check *check, const struct emu_batch *batch)
{
    struct runner *runner = runner_of(check, emu_thread_group(batch->thread));
    if (runner)
        journal_note_batch(&runner->journal, batch);
}

void nan_check_note_request(struct nan_check *check, const struct emu_request *request)
{
    struct runner *runner = runner_of(check, request->group);
    if (runner)
        journal_note_request(&runner->journal, check->rules->launch->setup.memory, request);
}

/* ---- Which groups to trace ---- */

static struct signature *find_signature(const struct signatures *signatures,
                                        const struct signature *wanted)
{
    FOR_EACH (known, signatures)
        if (known->allocation == wanted->allocation && known->type == wanted->type &&
            known->pattern == wanted->pattern && known->exceptions == wanted->exceptions)
            return known;
    return NULL;
}

static struct signature signature_of(const struct runner *runner, const struct suspect *suspect)
{
    return (struct signature){suspect->allocation, suspect->type, suspect->pattern,
                              .exceptions = runner->exceptions};
}

static void note_suspect(void *context, const struct suspect *suspect)
{
    struct runner *runner = context;
    struct signature signature = signature_of(runner, suspect);
    runner->suspect_count++;
    if (!find_signature(&runner->found, &signature) && runner->found.count < SIGNATURE_LIMIT)
        ARRAY_APPEND(NULL, &runner->found, signature);
}

/* The lowest group of each signature is traced, so that reports do not depend on the schedule. */
static bool is_worth_tracing(struct nan_check *check, const struct runner *runner, uint64_t index)
{
    bool has_float = false;
    FOR_EACH (found, &runner->found) {
        const struct signature *known = find_signature(&check->known, found);
        if (known ? known->is_float && (index < known->group || check->traced_values < TRACE_BUDGET)
                  : check->known.count < SIGNATURE_LIMIT)
            return true;
        has_float |= !known || known->is_float;
    }
    if (has_float)
        check->passed_over++;
    return false;
}

static bool suspects(void *context, const struct emu_group *group, uint64_t index)
{
    struct nan_check *check = context;
    struct runner *runner = runner_of(check, group);
    if (!runner || runner->journal.failed) {
        check->unfinished++;
    } else {
        if ((runner->exceptions = fetestexcept(EXCEPTIONS)))
            feclearexcept(EXCEPTIONS);
        runner->found.count = runner->suspect_count = 0;
        suspects_visit(check->rules, &runner->journal, note_suspect, runner);
        if (is_worth_tracing(check, runner, index))
            return true;
    }
    if (runner)
        journal_clear(&runner->journal);
    return false;
}

static void confirm(void *context, const struct suspect *suspect)
{
    struct runner *runner = context;
    struct signature signature = signature_of(runner, suspect);
    struct signature *known = find_signature(&runner->check->known, &signature);
    if (known)
        known->is_float = true;
}

static void learn_signatures(struct nan_check *check, const struct runner *runner, uint64_t index)
{
    FOR_EACH (found, &runner->found) {
        struct signature *known = find_signature(&check->known, found);
        if (known ? index < known->group : !!(known = ARRAY_APPEND(NULL, &check->known, *found)))
            known->group = index;
    }
}

static void trace_group(struct nan_check *check, struct runner *runner, uint64_t index,
                        const atomic_bool *is_stopped)
{
    struct examination examination = {check->rules,
                                      check->calls,
                                      index,
                                      .is_stopped = is_stopped,
                                      .confirm = confirm,
                                      .context = runner,
                                      &check->stories,
                                      check->traced_values,
                                      .elements = &check->elements};
    learn_signatures(check, runner, index);
    journal_swap(&runner->journal);
    bool is_whole = examination_run(&examination);
    journal_swap(&runner->journal);
    check->traced_values = examination.traced_values;
    if (*is_stopped || (is_whole && examination.suspect_count >= runner->suspect_count))
        return;
    ++*(is_whole ? &check->unrepeatable : &check->unfinished);
    FOR_EACH (found, &runner->found)
        confirm(runner, &(struct suspect){.allocation = found->allocation,
                                          .type = found->type,
                                          .pattern = found->pattern});
}

/* Another group may have been examined for the same while this one waited. */
static void examine(void *context, const struct emu_group *group, uint64_t index,
                    const atomic_bool *is_stopped)
{
    struct nan_check *check = context;
    struct runner *runner = runner_of(check, group);
    if (!*is_stopped && is_worth_tracing(check, runner, index))
        trace_group(check, runner, index, is_stopped);
    check->is_interrupted |= *is_stopped;
    journal_clear(&runner->journal);
    feclearexcept(EXCEPTIONS);
}

/* ---- The whole ---- */

struct nan_check *nan_check_create(const struct suspect_rules *rules,
                                   const struct math_calls *calls)
{
    static _Atomic uint64_t numbers;
    struct nan_check *check = malloc(sizeof *check);
    if (check)
        *check = (struct nan_check){
            rules, calls, {check, suspects, examine}, ++numbers, .lock = PTHREAD_MUTEX_INITIALIZER};
    feclearexcept(EXCEPTIONS);
    return check;
}

void nan_check_destroy(struct nan_check *check)
{
    if (!check)
        return;
    FOR_EACH (runner, &check->runners) {
        journal_deinit(&(*runner)->journal);
        free((*runner)->found.items);
        free(*runner);
    }
    free(check->runners.items);
    free(check->known.items);
    free(check->stories.items);
    free(check->elements.items);
    free(check);
}

const struct group_review *nan_check_review(const struct nan_check *check)
{
    return &check->review;
}

static int compare_elements(const void *left, const void *right)
{
    const struct stored_element *a = left, *b = right;
    return a->story != b->story ? COMPARE(a->story, b->story) : COMPARE(a->address, b->address);
}

/* Several work-groups may store to one element, as to a sum. */
static void discount_repeats(struct nan_check *check)
{
    ARRAY_SORT(&check->elements, compare_elements);
    const struct stored_element *elements = check->elements.items;
    for (size_t i = 1; i < check->elements.count; i++)
        if (compare_elements(&elements[i - 1], &elements[i]) == 0)
            check->stories.items[elements[i].story].count--;
    check->elements.count = 0;
}

const struct nan_stories *nan_check_finish(struct nan_check *check)
{
    discount_repeats(check);
    FOR_EACH (story, &check->stories)
        story->may_be_more =
            check->passed_over || check->unfinished || check->unrepeatable || check->is_interrupted;
    return &check->stories;
}

static void put_groups(const struct nan_check *check, uint64_t count, struct buffer *text)
{
    buffer_printf(text, "%" PRIu64 " %s%s", count,
                  check->rules->launch->is_tritons ? "program" : "work-group",
                  count == 1 ? "" : "s");
}

/* After a finding, its count says that there may be more. */
bool nan_check_put_gaps(const struct nan_check *check, struct buffer *text)
{
    if (check->is_interrupted) {
        put_groups(check, 1, text);
        buffer_puts(text, " that may have stored a NaN or an infinity was being traced, which is "
                          "slow, when the launch was stopped");
    } else if (check->unfinished) {
        put_groups(check, check->unfinished, text);
        buffer_puts(text, " may have stored a NaN or an infinity, but ran too long to be traced; "
                          "try a smaller input");
    } else if (check->unrepeatable && !check->stories.count) {
        put_groups(check, check->unrepeatable, text);
        buffer_puts(text, " may have stored a NaN or an infinity, but ran differently when traced; "
                          "try --repeatable");
    } else if (check->passed_over && !check->stories.count) {
        buffer_puts(text, "the NaNs or infinities that were traced are inputs or constants; ");
        put_groups(check, check->passed_over, text);
        buffer_puts(text, " that stored the like went untraced");
    }
    return text->size;
}
