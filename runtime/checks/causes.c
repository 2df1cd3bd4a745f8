#include "runtime/checks/causes.h"

#include <inttypes.h>

#include "base/text.h"

/* Of one cause. Further ones are counted. */
#define SECONDARY_LIMIT 8

/* A work item that failed an assertion goes on to the access that this guards, and one that raised
 * an exception then misses a barrier. The cause comes first. */
static int rank_of(const struct emu_fault *fault)
{
    return fault->kind == EMU_FAULT_ASSERTION ? 0 : fault->kind == EMU_FAULT_ACCESS ? 1 : 2;
}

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

void causes_sort(struct findings *findings)
{
    ARRAY_SORT(&findings->all, compare_findings);
}

static bool same_text(const struct buffer *a, const struct buffer *b)
{
    return text_is(buffer_text(a), buffer_text(b));
}

static bool same_headline(const struct report *a, const struct report *b)
{
    return a->headline_size == b->headline_size &&
           strncmp(buffer_text(&a->summary), buffer_text(&b->summary), a->headline_size) == 0;
}

static bool same_side(const struct object *a, const struct object *b)
{
    return (a->offset < 0) == (b->offset < 0);
}

static bool is_lineless_access(const struct symptom *symptom)
{
    enum finding_kind kind = symptom->finding->kind;
    return (kind == FINDING_FAULT || kind == FINDING_NAN) && !symptom->report.has_line &&
           symptom->report.object.name[0];
}

/* One line may be several instructions. Without lines, nothing tells the copies in an unrolled loop
 * from different accesses. */
static bool says_the_same(const struct symptom *a, const struct symptom *b)
{
    return same_text(&a->report.summary, &b->report.summary) ||
           (is_lineless_access(a) && is_lineless_access(b) &&
            same_headline(&a->report, &b->report) &&
            same_side(&a->report.object, &b->report.object));
}

/* The access that a trap guards may fault as well. */
static bool follows_trap(const struct report *trap, const struct report *other)
{
    return trap->is_trap && other->may_follow_trap && same_text(&trap->position, &other->position);
}

/* Of a bad index and the bad access at its line, that of the earlier work item is shown. The
 * access says more, so it wins a tie. */
static bool hides(const struct symptom *a, const struct symptom *b)
{
    const struct symptom *index = a->report.precedes_access ? a : b, *access = index == a ? b : a;
    return index->report.precedes_access && !access->report.is_trap &&
           access->report.object.is_argument && access->report.kind == KIND_OUT_OF_BOUNDS &&
           same_text(&a->report.position, &b->report.position) &&
           finding_precedes(index->finding, access->finding) == (a == index);
}

/* Numba ends a work item at an exception, so it does not come to the next barrier. */
static bool misses_barrier(const struct symptom *a, const struct symptom *b)
{
    return a->report.ends_work_item && b->report.kind == KIND_BARRIER &&
           b->finding->absence == ABSENT_ENDS && a->finding->spot.group == b->finding->spot.group;
}

static bool same_first_item(const struct symptom *a, const struct symptom *b)
{
    return !finding_precedes(a->finding, b->finding) && !finding_precedes(b->finding, a->finding);
}

static bool same_items(const struct symptom *a, const struct symptom *b)
{
    return same_first_item(a, b) && a->count == b->count;
}

/* A bad read gives zero, which may be a divisor; and a bad quotient may be an index. */
static bool meets_division(const struct symptom *access, const struct symptom *division)
{
    return access->report.kind == KIND_OUT_OF_BOUNDS &&
           division->report.kind == KIND_DIVISION_BY_ZERO && same_items(access, division);
}

/* The first work item to fault is the same, and at the same element of each object. */
static bool same_index(const struct symptom *a, const struct symptom *b)
{
    const struct report *one = &a->report, *other = &b->report;
    if (!same_first_item(a, b))
        return false;
    return one->object.offset == other->object.offset ||
           (one->access_size && other->access_size &&
            one->object.offset / one->access_size == other->object.offset / other->access_size);
}

static bool same_bad_access(const struct symptom *a, const struct symptom *b)
{
    const struct object *one = &a->report.object, *other = &b->report.object;
    bool same_line = a->report.has_line || b->report.has_line
                         ? same_text(&a->report.position, &b->report.position)
                         : true;
    if (!text_is(one->name, other->name))
        return same_line && same_index(a, b);
    /* A bad pointer is one cause, wherever it is used. */
    if (one->is_argument && (one->is_null || one->is_freed || a->report.kind == KIND_READ_ONLY))
        return true;
    return same_line ? same_side(one, other) : same_index(a, b);
}

static bool same_cause(const struct symptom *a, const struct symptom *b)
{
    const struct report *one = &a->report, *other = &b->report;
    if (misses_barrier(a, b) || meets_division(a, b) || meets_division(b, a))
        return true;
    if (a->finding->cause || b->finding->cause)
        return a->finding->cause == b->finding->cause;
    if (one->kind == KIND_NAN && other->kind == KIND_NAN)
        return (!one->has_line && !other->has_line) || same_text(&one->position, &other->position);
    if (one->kind == KIND_UNINITIALIZED && other->kind == KIND_UNINITIALIZED)
        return text_is(one->object.name, other->object.name);
    if (a->finding->kind != FINDING_FAULT || b->finding->kind != FINDING_FAULT ||
        one->kind != other->kind)
        return false;
    if (one->object.name[0] && other->object.name[0])
        return same_bad_access(a, b);
    /* They differ in the calls that led to the line, or are its several accesses. */
    if (same_text(&one->position, &other->position))
        return same_headline(one, other) || same_first_item(a, b);
    return one->subject[0] && text_is(one->subject, other->subject) && same_items(a, b);
}

static void drop_consequences(struct symptom *symptoms, size_t count, const struct symptom *cause)
{
    for (struct symptom *other = symptoms; other < symptoms + count; other++)
        if (follows_trap(&cause->report, &other->report) || hides(cause, other) ||
            (!cause->count && misses_barrier(cause, other)))
            other->count = 0;
}

static void absorb_repeats(struct symptom *first, const struct symptom *end)
{
    for (struct symptom *other = first + 1; other < end; other++)
        if (says_the_same(first, other)) {
            first->count += other->count;
            other->count = 0;
        }
}

static void link_to_earlier(struct symptom *symptoms, struct symptom *symptom)
{
    for (struct symptom *earlier = symptoms; earlier < symptom; earlier++) {
        if (!earlier->count || !same_cause(earlier, symptom))
            continue;
        while (earlier->next)
            earlier = earlier->next;
        earlier->next = symptom;
        symptom->is_secondary = true;
        return;
    }
}

void causes_link(struct symptom *symptoms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        drop_consequences(symptoms, count, &symptoms[i]);
    for (size_t i = 0; i < count; i++) {
        if (!symptoms[i].count)
            continue;
        absorb_repeats(&symptoms[i], symptoms + count);
        link_to_earlier(symptoms, &symptoms[i]);
    }
}

static void put_count(const struct symptom *symptom, const char *before, struct buffer *text)
{
    if (symptom->count == 1 || symptom->report.kind == KIND_INSTRUCTION)
        return;
    const struct nan_story *story = symptom->finding->story;
    if (story) {
        buffer_printf(text, "%sin %s%" PRIu64 " elements that this launch stores", before,
                      story->may_be_more ? "at least " : "", symptom->count);
        return;
    }
    buffer_printf(text,
                  symptom->report.kind == KIND_BARRIER ? "%sin %" PRIu64
                                                         " work-groups of this launch"
                                                       : "%s%" PRIu64 " times in this launch",
                  before, symptom->count);
}

void cause_put_text(const struct symptom *first, struct buffer *text)
{
    buffer_puts(text, buffer_text(&first->report.text));
    put_count(first, "\n  ", text);
    size_t count = 0;
    for (const struct symptom *other = first->next; other; other = other->next) {
        if (++count > SECONDARY_LIMIT)
            continue;
        /* Two operations of one line share a report, but need not share a cause. */
        if (other->finding->story) {
            buffer_printf(text, "\n  the %s also makes: %s",
                          other->report.has_line ? "line" : "kernel",
                          other->finding->story->made.operation);
        } else {
            buffer_puts(text, "\n  with the same cause: ");
            report_put_briefly(&other->report, text);
        }
        put_count(other, ", ", text);
    }
    if (count > SECONDARY_LIMIT)
        buffer_printf(text, "\n  and %zu more", count - SECONDARY_LIMIT);
}

void cause_put_summary(const struct symptom *first, struct buffer *summary)
{
    for (const struct symptom *symptom = first; symptom; symptom = symptom->next)
        buffer_printf(summary, "%s%s", symptom == first ? "" : "\n",
                      buffer_text(&symptom->report.summary));
}
