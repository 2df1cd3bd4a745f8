#include "debugger/crosscheck/comparison.h"

#include <math.h>

#include "debugger/crosscheck/numbers.h"

/* After this many excuses for an argument, a difference is examined if it is much larger, or if its
 * number is a power of two. */
#define EXCUSE_LIMIT 12
#define MUCH_LARGER 4

enum {
    PICK_FIRST,
    PICK_WORST,
    PICK_LAST,
    PICK_COUNT
};

struct survey {
    /* Elements beyond the tolerance, and those within it. */
    uint64_t count, rounded_count;
    struct element picks[PICK_COUNT];
    double worst_distance, scale;
};

/* The offset of the next byte that differs, or the size. */
static uint64_t next_difference(const struct allocation_copy *copy, uint64_t offset)
{
    enum {
        BLOCK = 256
    };
    while (offset < copy->size && copy->live[offset] == copy->reference[offset])
        offset += offset % BLOCK == 0 && offset + BLOCK <= copy->size &&
                          memcmp(copy->live + offset, copy->reference + offset, BLOCK) == 0
                      ? BLOCK
                      : 1;
    return offset;
}

static void note_element(struct survey *survey, const struct allocation_copy *copy,
                         struct element element, double tolerance)
{
    struct cell cell = {element.offset, element.size};
    uint64_t own = cell_read(copy->live, copy, cell),
             wanted = cell_read(copy->reference, copy, cell);
    double distance = 1;
    if (type_is_float(element.type) && tolerance != 0) {
        double size = fabs(emu_value_as_float(wanted, element.type));
        uint64_t seen = survey->count + survey->rounded_count + 1;
        survey->scale += isfinite(size) ? (size - survey->scale) / (double)seen : 0;
        if (numbers_distance(own, wanted, element.type, 0) <=
            tolerance_for(tolerance, element.type)) {
            survey->rounded_count++;
            return;
        }
        distance = numbers_distance(own, wanted, element.type, survey->scale);
    }
    if (survey->count++ == 0)
        survey->picks[PICK_FIRST] = element;
    if (survey->count == 1 || distance > survey->worst_distance) {
        survey->picks[PICK_WORST] = element;
        survey->worst_distance = distance;
    }
    survey->picks[PICK_LAST] = element;
}

static struct survey take_survey(const struct layout *layout, const struct allocation_copy *copy,
                                 uint64_t first, double tolerance)
{
    struct survey survey = {0};
    for (uint64_t at = first; at < layout->end - copy->address;) {
        struct element element = layout_element(layout, copy, copy->address + at);
        if (!element.is_padding)
            note_element(&survey, copy, element, tolerance);
        at = next_difference(copy, element.offset + element.size - copy->address);
    }
    return survey;
}

static struct precedent *find_precedent(struct precedents *precedents, size_t argument)
{
    FOR_EACH (precedent, precedents)
        if (precedent->argument == argument)
            return precedent;
    return ARRAY_APPEND(NULL, precedents, {.argument = argument});
}

static enum verdict examine(struct comparison *comparison, const struct allocation_copy *copy,
                            const struct survey *survey, unsigned pick)
{
    struct examination *examination = &comparison->examination;
    examination_deinit(examination);
    *examination = (struct examination){examination->subject,
                                        examination->reference,
                                        examination->tolerance,
                                        examination->has_finished,
                                        copy,
                                        survey->picks[pick],
                                        .scale = survey->scale};
    comparison->differing_count = survey->count;
    return examination_judge(examination);
}

static bool is_repeat(const struct survey *survey, unsigned pick)
{
    for (unsigned earlier = 0; earlier < pick; earlier++)
        if (survey->picks[earlier].offset == survey->picks[pick].offset)
            return true;
    return false;
}

static enum verdict weightier(enum verdict a, enum verdict b)
{
    return a > b ? a : b;
}

/* Only an array of plain numbers can turn out to be one of floats. */
static bool may_retype(const struct layout *layout)
{
    return !layout->declared || layout->declared->kind == MODEL_TYPE_BASE;
}

/* `first` is the offset of its first byte that differs. */
static enum verdict compare_array(struct comparison *comparison, const struct allocation_copy *copy,
                                  uint64_t first, struct precedent *precedent)
{
    const struct examination *examination = &comparison->examination;
    struct layout layout = comparison->layout;
    if (precedent->type)
        layout =
            (struct layout){layout.argument, layout.address, layout.end, .type = precedent->type};
    struct survey survey = take_survey(&layout, copy, first, examination->tolerance);
    enum verdict verdict = survey.rounded_count ? VERDICT_ROUNDING : VERDICT_SAME;
    if (survey.count && precedent->excused_count >= EXCUSE_LIMIT &&
        survey.worst_distance <= MUCH_LARGER * precedent->worst_distance &&
        __builtin_popcountll(++precedent->repeat_count) != 1)
        return weightier(verdict, precedent->excuse);
    for (unsigned pick = 0; survey.count && pick < PICK_COUNT; pick++) {
        if (is_repeat(&survey, pick))
            continue;
        enum verdict found = examine(comparison, copy, &survey, pick);
        verdict = weightier(verdict, found);
        if (!precedent->type && may_retype(&layout) &&
            examination->element.type != survey.picks[pick].type) {
            precedent->type = examination->element.type;
            return weightier(verdict == VERDICT_DIFFERENT ? VERDICT_SAME : verdict,
                             compare_array(comparison, copy, first, precedent));
        }
        if (verdict == VERDICT_DIFFERENT) {
            if (!layout.declared && !comparison->layout.declared && !comparison->layout.type)
                comparison->layout = layout;
            return verdict;
        }
        precedent->excuse = weightier(precedent->excuse, found);
        precedent->excused_count += found != VERDICT_SAME;
    }
    precedent->worst_distance = fmax(precedent->worst_distance, survey.worst_distance);
    return verdict;
}

static enum verdict compare_allocation(struct comparison *comparison,
                                       const struct allocation_copy *copy)
{
    enum verdict verdict = VERDICT_SAME;
    for (uint64_t at = next_difference(copy, 0); at < copy->size && verdict != VERDICT_DIFFERENT;
         at = next_difference(copy, comparison->layout.end - copy->address)) {
        comparison->layout =
            layout_find(comparison->examination.reference, copy, copy->address + at);
        struct precedent *precedent =
            find_precedent(comparison->precedents, comparison->layout.argument);
        struct precedent unkept = {.argument = NO_ARGUMENT};
        bool is_kept = precedent && precedent->argument != NO_ARGUMENT;
        verdict =
            weightier(verdict, compare_array(comparison, copy, at, is_kept ? precedent : &unkept));
    }
    return verdict;
}

enum verdict comparison_run(struct comparison *comparison)
{
    enum verdict verdict = VERDICT_SAME;
    FOR_EACH (copy, &comparison->examination.reference->sandbox->copies)
        if (verdict != VERDICT_DIFFERENT)
            verdict = weightier(verdict, compare_allocation(comparison, copy));
    return verdict;
}
