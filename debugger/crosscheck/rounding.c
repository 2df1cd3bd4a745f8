#include "debugger/crosscheck/rounding.h"

#include <math.h>

#include "debugger/crosscheck/numbers.h"

#define SUM_DEPTH 4

struct known_float {
    uint32_t item;
    enum isa_type type;
    double number;
    uint64_t bits;
};

struct snapping {
    struct traced_run run;
    double tolerance;
    ARRAY(struct known_float) floats;
};

static int compare_floats(const void *left, const void *right)
{
    const struct known_float *a = left, *b = right;
    return a->item != b->item   ? COMPARE(a->item, b->item)
           : a->type != b->type ? COMPARE(a->type, b->type)
                                : COMPARE(a->number, b->number);
}

static bool is_computed_float(const struct emu_value *value)
{
    return value->kind == EMU_VALUE_COMPUTED && !value->is_copy && type_is_float(value->type) &&
           isfinite(emu_value_as_float(value->bits, value->type));
}

/* What one build makes for each lane the other may make once for all, so each float is also known
 * under ANY_ITEM. */
static bool collect(struct snapping *snapping, const struct slice *reference)
{
    FOR_EACH (member, &reference->members) {
        const struct emu_value *value = slice_value(reference, member->value);
        if (!is_computed_float(value))
            continue;
        struct known_float known = {member->item, value->type,
                                    emu_value_as_float(value->bits, value->type), value->bits};
        if (!ARRAY_APPEND(NULL, &snapping->floats, known))
            return false;
        known.item = ANY_ITEM;
        if (!ARRAY_APPEND(NULL, &snapping->floats, known))
            return false;
    }
    ARRAY_SORT(&snapping->floats, compare_floats);
    return true;
}

static const struct known_float *find_nearest(const struct snapping *snapping,
                                              const struct known_float *key)
{
    const struct known_float *floats = snapping->floats.items, *nearest = NULL;
    size_t low = 0;
    for (size_t high = snapping->floats.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_floats(&floats[middle], key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low ? low - 1 : 0; i <= low && i < snapping->floats.count; i++)
        if (floats[i].item == key->item && floats[i].type == key->type &&
            (!nearest ||
             fabs(floats[i].number - key->number) < fabs(nearest->number - key->number)))
            nearest = &floats[i];
    return nearest;
}

/* The error of a sum is a share of its terms, however small the sum is. Those of a mad are its
 * first source and a product of about that size. */
static double magnitude_of(const struct snapping *snapping, uint32_t number)
{
    const struct emu_trace *trace = snapping->run.trace;
    const struct emu_value *value = emu_trace_value(trace, number);
    const char *text = emu_program_text(snapping->run.twin->launch->kernel->program,
                                        emu_trace_step_at(trace, value->step)->offset);
    bool adds = strstr(text, "add "), fuses = strstr(text, "mad ") || strstr(text, "dpas");
    double largest = fabs(emu_value_as_float(value->bits, value->type)), product = 1;
    unsigned factors = 0;
    EACH_INPUT (input, trace, number) {
        const struct emu_value *source = emu_trace_value(trace, input->value);
        double size = source->size == value->size && input->role < EMU_ROLE_OTHER_DATA
                          ? fabs(emu_value_as_float(source->bits, value->type))
                          : 0;
        if (adds || (fuses && input->role == EMU_ROLE_SOURCE_0))
            largest = fmax(largest, size);
        else if (fuses && input->role < EMU_ROLE_OTHER_DATA)
            product *= size, factors++;
    }
    return factors == 2 ? fmax(largest, product) : largest;
}

static uint64_t snap(void *context, uint32_t number)
{
    const struct snapping *snapping = context;
    const struct emu_value *value = emu_trace_value(snapping->run.trace, number);
    if (!is_computed_float(value))
        return value->bits;
    const struct known_float key = {trace_item_of(snapping->run.twin, snapping->run.trace, number),
                                    value->type,
                                    .number = emu_value_as_float(value->bits, value->type)};
    const struct known_float *nearest = find_nearest(snapping, &key);
    bool is_near = nearest && fabs(nearest->number - key.number) <=
                                  tolerance_for(snapping->tolerance, value->type) *
                                      magnitude_of(snapping, number);
    return is_near && nearest->number != key.number ? nearest->bits : value->bits;
}

/* The largest term of the sums that end in the value. */
static double largest_term(const struct slice *slice, uint32_t number, enum isa_type type,
                           unsigned depth)
{
    const struct emu_trace *trace = slice->run.trace;
    while (trace_source_of(trace, number))
        number = trace_source_of(trace, number);
    const struct emu_value *value = slice_value(slice, number);
    double largest =
        value->size == type_size(type) ? fabs(emu_value_as_float(value->bits, type)) : 0;
    if (depth && value->kind == EMU_VALUE_COMPUTED && value->type == type &&
        strstr(emu_program_text(slice->run.twin->launch->kernel->program,
                                slice_offset_of(slice, number)),
               "add "))
        EACH_INPUT (input, trace, number)
            if (input->role < EMU_ROLE_OTHER_DATA)
                largest = fmax(largest, largest_term(slice, input->value, type, depth - 1));
    return largest;
}

/* Fast math cancels terms on paper, as in Kahan's (sum + x) - sum - x. Nothing is then computed
 * that could be replaced. */
static bool regrouping_explains(const struct slice *subject, const struct slice *reference,
                                enum isa_type type, double tolerance)
{
    if (!type_is_float(type) || !subject->run.store || !reference->run.store ||
        !twin_has_fast_math(subject->run.twin))
        return false;
    double scale = largest_term(reference, reference->run.store, type, SUM_DEPTH);
    return isfinite(scale) && numbers_distance(subject->run.bits, reference->run.bits, type,
                                               scale) <= tolerance_for(tolerance, type);
}

bool rounding_explains(const struct slice *subject, const struct slice *reference,
                       enum isa_type type, double tolerance)
{
    if (regrouping_explains(subject, reference, type, tolerance))
        return true;
    struct snapping snapping = {subject->run, .tolerance = tolerance};
    snapping.run.amend = snap;
    snapping.run.context = &snapping;
    snapping.run.trace = NULL;
    bool has_run = collect(&snapping, reference) && snapping.floats.count &&
                   twin_trace(&snapping.run) && snapping.run.has_finished;
    emu_trace_destroy(snapping.run.trace);
    free(snapping.floats.items);
    uint64_t bits = snapping.run.bits, wanted = reference->run.bits;
    return has_run &&
           (bits == wanted || (type_is_float(type) && numbers_distance(bits, wanted, type, 0) <=
                                                          tolerance_for(tolerance, type)));
}
