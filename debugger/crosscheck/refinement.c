#include "debugger/crosscheck/refinement.h"

#include "debugger/crosscheck/matching.h"
#include "debugger/crosscheck/numbers.h"

static void list_instances(const struct slice *slice, const struct member *member,
                           struct members *instances)
{
    uint32_t offset = slice_offset_of(slice, member->value);
    const struct emu_value *like = slice_value(slice, member->value);
    FOR_EACH (other, &slice->members)
        if (other->item == member->item && slice_value(slice, other->value)->kind == like->kind &&
            slice_offset_of(slice, other->value) == offset)
            ARRAY_APPEND(NULL, instances, other);
}

void parting_go_to_first_iteration(struct parting *parting, const struct slice *subject,
                                   const struct slice *reference)
{
    struct members wanted = {0}, made = {0};
    list_instances(reference, parting->wanted, &wanted);
    list_instances(subject, parting->made, &made);
    bool is_whole = slice_value(subject, parting->made->value)->size == parting->size &&
                    slice_value(reference, parting->wanted->value)->size == parting->size;
    bool are_aligned = false;
    for (size_t i = 0; is_whole && wanted.count == made.count && i < made.count; i++)
        are_aligned |= wanted.items[i] == parting->wanted && made.items[i] == parting->made;
    for (size_t i = 0; are_aligned && wanted.items[i] != parting->wanted; i++)
        if (!wanted.items[i]->is_matched && !made.items[i]->is_matched) {
            parting->wanted = wanted.items[i];
            parting->made = made.items[i];
            parting->bits = slice_value(subject, parting->made->value)->bits;
            break;
        }
    free(wanted.items);
    free(made.items);
}

static const struct member *copied_member(const struct slice *slice, const struct member *member)
{
    uint32_t source = trace_source_of(slice->run.trace, member->value);
    return source ? slice_member(slice, source) : NULL;
}

static const struct member *maker_of(const struct slice *slice, const struct member *member)
{
    while (copied_member(slice, member))
        member = copied_member(slice, member);
    return member;
}

void parting_go_to_makers(struct parting *parting, const struct slice *subject,
                          const struct slice *reference)
{
    const struct member *made = maker_of(subject, parting->made), *wanted = NULL;
    uint32_t line = maker_of(reference, parting->wanted)->line;
    for (const struct member *at = parting->wanted; at; at = copied_member(reference, at))
        if (at->is_result && at->line == line)
            wanted = at;
    if (!wanted || line == parting->wanted->line || made->item != wanted->item)
        return;
    /* The subject has computed it too, and has then chosen another. */
    if (maker_of(reference, wanted)->is_surely_right)
        return;
    /* A constant or a load is on no line that says much. */
    const struct emu_value *maker = slice_value(reference, maker_of(reference, wanted)->value);
    bool is_elsewhere = made->line != line;
    if (is_elsewhere && (parting->is_condition_sure || !maker->input_count ||
                         slice_value(reference, wanted->value)->kind != EMU_VALUE_STORED))
        return;
    const struct emu_value *want = slice_value(reference, wanted->value);
    const struct emu_value *have = slice_value(subject, made->value);
    if (want->size <= have->size && low_bytes(have->bits, want->size) != want->bits)
        *parting = (struct parting){wanted,
                                    made,
                                    0,
                                    want->size,
                                    low_bytes(have->bits, want->size),
                                    is_elsewhere ? made : NULL,
                                    .condition = is_elsewhere ? NULL : parting->condition,
                                    .is_condition_sure = parting->is_condition_sure};
}

void parting_add_other_half(struct parting *parting, const struct slice *subject,
                            const struct slice *reference)
{
    const struct emu_value *want = slice_value(reference, parting->wanted->value);
    uint64_t other = parting->skip ? low_bytes(want->bits, 4) : want->bits >> 32;
    if (want->size != 8 || parting->size != 4 || !is_distinctive(other, 4))
        return;
    const struct emu_trace *trace = subject->run.trace;
    for (uint32_t at = 1; at < emu_trace_value_count(trace); at++)
        if (slice_value(subject, at)->bits == other &&
            trace_item_of(subject->run.twin, trace, at) == parting->made->item &&
            slice_line_of(subject, trace, at) == parting->made->line) {
            parting->bits =
                parting->skip ? parting->bits << 32 | other : other << 32 | parting->bits;
            parting->skip = 0;
            parting->size = 8;
            return;
        }
}
