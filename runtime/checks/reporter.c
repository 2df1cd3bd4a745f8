#include "runtime/checks/reporter.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/message.h"
#include "base/text.h"

/* Different reports, in all. */
#define SHOWN_LIMIT 50

static const struct kernel_facts *find_facts(struct reporter *reporter,
                                             const struct loaded_kernel *kernel)
{
    FOR_EACH (known, &reporter->kernels)
        if ((*known)->kernel_id == kernel->id)
            return *known;
    struct kernel_facts *facts = kernel_facts_load_from(&reporter->dumps, kernel);
    if (facts && ARRAY_APPEND(NULL, &reporter->kernels, facts))
        return facts;
    kernel_facts_destroy(facts);
    return NULL;
}

const struct kernel_facts *reporter_facts(struct reporter *reporter,
                                          const struct loaded_kernel *kernel)
{
    pthread_mutex_lock(&reporter->lock);
    const struct kernel_facts *facts = find_facts(reporter, kernel);
    pthread_mutex_unlock(&reporter->lock);
    return facts;
}

void reporter_forget_kernel(struct reporter *reporter, uint64_t kernel_id)
{
    pthread_mutex_lock(&reporter->lock);
    open_dumps_forget_kernel(&reporter->dumps, kernel_id);
    for (size_t i = reporter->kernels.count; i-- > 0;)
        if (reporter->kernels.items[i]->kernel_id == kernel_id) {
            kernel_facts_destroy(reporter->kernels.items[i]);
            ARRAY_REMOVE(&reporter->kernels, i);
        }
    pthread_mutex_unlock(&reporter->lock);
}

static struct suppression *find_suppression(struct sieve *sieve, const struct finding *finding)
{
    const struct suppressions *suppressions = sieve->reporter->suppressions;
    const struct launch *launch = sieve->launch;
    if (!sieve->facts && (sieve->facts = find_facts(sieve->reporter, launch->kernel)))
        sieve->is_concerned = suppressions_concern(suppressions, sieve->facts, launch);
    if (!sieve->is_concerned)
        return NULL;
    struct report report;
    report_classify(&report, launch, sieve->facts, finding);
    return suppressions_match(suppressions, launch, sieve->facts, finding, &report);
}

static void count_use(struct suppression *suppression, const struct launch *launch, uint64_t count)
{
    suppression->count += count;
    suppression->launches += suppression->last_launch != launch->origin.number;
    suppression->last_launch = launch->origin.number;
}

bool sieve_suppresses(struct sieve *sieve, const struct finding *finding)
{
    struct reporter *reporter = sieve->reporter;
    if (!reporter->suppressions)
        return false;
    pthread_mutex_lock(&reporter->lock);
    struct suppression *suppression = find_suppression(sieve, finding);
    if (suppression)
        count_use(suppression, sieve->launch, finding->count);
    pthread_mutex_unlock(&reporter->lock);
    return suppression;
}

static void print_once(struct reporter *reporter, const char *summary, const char *text,
                       uint64_t count)
{
    FOR_EACH (shown, &reporter->shown) {
        if (strcmp(shown->summary, summary) == 0) {
            shown->repeats += count;
            shown->launches++;
            return;
        }
    }
    summary = reporter->shown.count < SHOWN_LIMIT ? arena_strdup(&reporter->arena, summary) : NULL;
    if (!summary || !ARRAY_APPEND(&reporter->arena, &reporter->shown, {.summary = summary})) {
        reporter->left_out += count;
        return;
    }
    message_print("%s", text);
}

/* Returns whether the program has taken it. */
static bool issue(struct reporter *reporter, const struct issued_report *report)
{
    reporter->issued_kinds |= 1U << report->kind;
    if (reporter->listen)
        reporter->listen(reporter->context, report);
    return recipient_offer(report->launch->requester, REPORT_FINDING, report->summary,
                           report->text);
}

void reporter_put_suppressions(const struct kernel_facts *facts, const struct symptom *first,
                               const char *before, struct buffer *text)
{
    SCOPED(buffer) seen = {0};
    for (const struct symptom *symptom = first; symptom; symptom = symptom->next) {
        SCOPED(buffer) pattern = {0};
        suppression_put_for(facts, symptom->finding, &symptom->report, &pattern);
        size_t size = pattern.size;
        buffer_puts(&pattern, "\n");
        if (!kind_can_be_suppressed(symptom->report.kind) ||
            strstr(buffer_text(&seen), buffer_text(&pattern)))
            continue;
        buffer_puts(&seen, buffer_text(&pattern));
        buffer_printf(text, "%s%.*s", before, (int)size, buffer_text(&pattern));
    }
}

static void show_cause(struct reporter *reporter, const struct launch *launch,
                       const struct kernel_facts *facts, const struct symptom *first)
{
    SCOPED(buffer) text = {0}, summary = {0};
    cause_put_summary(first, &summary);
    cause_put_text(first, &text);
    report_put_origin(launch, &text);
    if (reporter->prints_suppressions && kind_can_be_suppressed(first->report.kind)) {
        buffer_puts(&text, "\n  to suppress it:");
        reporter_put_suppressions(facts, first, "\n    ", &text);
    }
    const struct issued_report report = {
        first->report.kind, buffer_text(&summary), buffer_text(&text), launch, facts, first};
    if (!issue(reporter, &report))
        print_once(reporter, report.summary, report.text, first->count);
}

static bool has_any_to_show(struct sieve *sieve, struct findings *findings)
{
    bool has_any = false;
    FOR_EACH (finding, &findings->all) {
        if (finding->count && sieve_suppresses(sieve, finding))
            finding->count = 0;
        has_any |= finding->count > 0;
    }
    return has_any;
}

static void lose(struct reporter *reporter, uint64_t count)
{
    reporter->left_out += count;
    reporter->lost += count;
}

void reporter_show_findings(struct sieve *sieve, struct findings *findings)
{
    struct reporter *reporter = sieve->reporter;
    lose(reporter, findings->left_out);
    if (!has_any_to_show(sieve, findings))
        return;
    size_t count = findings->all.count;
    const struct kernel_facts *facts = reporter_facts(reporter, sieve->launch->kernel);
    struct symptom *symptoms = facts ? calloc(count, sizeof *symptoms) : NULL;
    if (!symptoms) {
        lose(reporter, count);
        return;
    }
    causes_sort(findings);
    for (size_t i = 0; i < count; i++) {
        const struct finding *finding = &findings->all.items[i];
        symptoms[i] = (struct symptom){finding, .count = finding->count};
        report_write(&symptoms[i].report, sieve->launch, facts, finding);
    }
    causes_link(symptoms, count);
    for (size_t i = 0; i < count; i++) {
        if (symptoms[i].count && !symptoms[i].is_secondary)
            show_cause(reporter, sieve->launch, facts, &symptoms[i]);
        report_deinit(&symptoms[i].report);
    }
    free(symptoms);
}

bool reporter_show_symptom(struct reporter *reporter, const struct launch *launch,
                           const struct symptom *symptom)
{
    const struct kernel_facts *facts = reporter_facts(reporter, launch->kernel);
    if (!facts) {
        lose(reporter, symptom->count);
        return true;
    }
    pthread_mutex_lock(&reporter->lock);
    struct suppression *suppression =
        reporter->suppressions ? suppressions_match(reporter->suppressions, launch, facts,
                                                    symptom->finding, &symptom->report)
                               : NULL;
    if (suppression)
        count_use(suppression, launch, symptom->count);
    pthread_mutex_unlock(&reporter->lock);
    if (!suppression)
        show_cause(reporter, launch, facts, symptom);
    return !suppression;
}

void reporter_show_failure(struct reporter *reporter, const struct launch *launch, enum kind kind,
                           const char *text)
{
    const struct kernel_facts *facts = reporter_facts(reporter, launch->kernel);
    if (issue(reporter, &(struct issued_report){kind, text, text, launch, facts, NULL}))
        return;
    message_print("%s", text);
    reporter->has_failure = true;
}

void reporter_note_refusal(struct reporter *reporter, const struct launch *launch,
                           const char *sentence)
{
    const struct issued_report report = {
        launch ? KIND_ASSERTION : KIND_LAUNCH_FAILURE, sentence, sentence, launch,
        .facts = launch ? reporter_facts(reporter, launch->kernel) : NULL};
    reporter->listen(reporter->context, &report);
}

void reporter_show_note(const struct launch *launch, const char *text)
{
    if (!recipient_offer(launch->requester, REPORT_NOTE, text, text))
        message_print("%s", text);
}

void reporter_put_suppressed(const struct suppression *suppression, bool counts_each,
                             struct buffer *text)
{
    buffer_puts(text, "suppressed ");
    if (counts_each)
        buffer_printf(text, "%" PRIu64 " time%s ", suppression->count,
                      suppression->count == 1 ? "" : "s");
    buffer_printf(text, "in %" PRIu64 " launch%s, %s %s: %s", suppression->launches,
                  suppression->launches == 1 ? "" : "es",
                  suppression->is_default ? "as harmless in" : "by", suppression->origin,
                  suppression->text);
}

static void print_suppressed(const struct suppressions *suppressions)
{
    FOR_EACH (suppression, &suppressions->all) {
        if (!suppression->count)
            continue;
        SCOPED(buffer) text = {0};
        reporter_put_suppressed(suppression, true, &text);
        message_print("%s", buffer_text(&text));
    }
}

bool reporter_finish(struct reporter *reporter)
{
    FOR_EACH (shown, &reporter->shown)
        if (shown->repeats)
            message_print("%.*s: %" PRIu64 " more time%s, in %" PRIu64 " later launch%s",
                          (int)strcspn(shown->summary, "\n"), shown->summary, shown->repeats,
                          shown->repeats == 1 ? "" : "s", shown->launches,
                          shown->launches == 1 ? "" : "es");
    if (reporter->left_out)
        message_print("%" PRIu64 " more findings are not shown", reporter->left_out);
    if (reporter->suppressions)
        print_suppressed(reporter->suppressions);
    return reporter->shown.count || reporter->left_out || reporter->has_failure;
}

void reporter_deinit(struct reporter *reporter)
{
    FOR_EACH (facts, &reporter->kernels)
        kernel_facts_destroy(*facts);
    free(reporter->kernels.items);
    open_dumps_deinit(&reporter->dumps);
    if (reporter->suppressions)
        FOR_EACH (suppression, &reporter->suppressions->all)
            suppression->count = suppression->launches = suppression->last_launch = 0;
    arena_deinit(&reporter->arena);
    *reporter = (struct reporter){reporter->suppressions, reporter->prints_suppressions,
                                  reporter->listen, .context = reporter->context};
}
