#include "debugger/crosscheck/listing.h"

#include "debugger/crosscheck/matching.h"

#define WALK_LIMIT 100000
/* Of the listing's places, those that are kept for the nearest values, and for each origin. */
#define NEAREST_COUNT 6
#define ORIGIN_COUNT 6
_Static_assert(NEAREST_COUNT + 3 * ORIGIN_COUNT <= PARTING_LISTING_LIMIT, "they must fit");

struct walk {
    const struct slice *slice, *reference;
    /* Breadth first, so that the nearest are kept if there are too many. */
    struct members queue;
    /* By member. An accused one is part of the address of an access that went wrong. */
    bool *is_seen, *is_doubtful, *is_accused;
    /* The same work item of the reference writes the cell too. */
    bool is_cell_wanted;
    bool failed;
};

static void visit(struct walk *walk, const struct member *member)
{
    bool *is_seen = member ? &walk->is_seen[member - walk->slice->members.items] : NULL;
    if (!is_seen || *is_seen)
        return;
    *is_seen = true;
    walk->failed |= !ARRAY_APPEND(NULL, &walk->queue, member);
}

/* A small value may be matched by chance, and so may hide a wrong one behind it. Nothing comes out
 * by chance as often as 0. */
static void find_doubts(struct walk *walk)
{
    const struct slice *slice = walk->slice;
    FOR_EACH (member, &slice->members) {
        const struct emu_value *value = slice_value(slice, member->value);
        bool *is_doubtful = &walk->is_doubtful[member - slice->members.items];
        if (member->is_surely_right || value->kind == EMU_VALUE_INITIAL)
            continue;
        *is_doubtful = !member->is_matched_elsewhere || member->is_stray_load ||
                       (!value->bits && (!value->is_copy || value->kind == EMU_VALUE_LOADED));
        EACH_INPUT (input, slice->run.trace, member->value)
            if (slice_member(slice, input->value))
                *is_doubtful |=
                    walk->is_doubtful[slice_member(slice, input->value) - slice->members.items];
    }
}

/* The optimiser moves instructions out of their lines, so the walk goes on through any value in
 * doubt. It ends at one that is surely right. */
static void visit_inputs(struct walk *walk, const struct member *member, uint32_t line)
{
    const struct slice *slice = walk->slice;
    const struct emu_value *value = slice_value(slice, member->value);
    bool is_start = member == walk->queue.items[0];
    EACH_INPUT (input, slice->run.trace, member->value) {
        const struct member *source = slice_member(slice, input->value);
        bool is_copied = is_copied_input(value, input);
        bool is_right_address = input->role == EMU_ROLE_ADDRESS &&
                                member->value == slice->run.store && walk->is_cell_wanted &&
                                value->kind == EMU_VALUE_STORED;
        if (!source || slice_value(slice, input->value)->kind == EMU_VALUE_INITIAL ||
            is_right_address || (member->is_surely_right && !is_start && !is_copied))
            continue;
        bool is_near = source->line == line || source->line == member->line || !source->line;
        bool *is_accused = &walk->is_accused[source - slice->members.items];
        *is_accused |= walk->is_accused[member - slice->members.items] ||
                       (input->role == EMU_ROLE_ADDRESS && member->value == slice->run.store &&
                        !walk->is_cell_wanted) ||
                       (input->role == EMU_ROLE_ADDRESS &&
                        (!member->is_matched_elsewhere || member->is_stray_load || !value->bits));
        if (*is_accused || is_copied || walk->is_doubtful[source - slice->members.items] ||
            (is_near && input->role != EMU_ROLE_ADDRESS) || !source->is_matched || is_start)
            visit(walk, source);
    }
}

static bool is_unlisted(const struct parting *parting, const struct slice *slice,
                        const struct member *member)
{
    enum emu_value_kind kind = slice_value(slice, member->value)->kind;
    FOR_EACH (listed, &parting->listing)
        if (slice_offset_of(slice, (*listed)->value) == slice_offset_of(slice, member->value))
            return false;
    return kind != EMU_VALUE_REPACKED && kind != EMU_VALUE_INITIAL;
}

/* Until the listing has that many. */
static void list_queue(struct walk *walk, struct parting *parting, size_t limit)
{
    FOR_EACH (member, &walk->queue)
        if (parting->listing.count < limit && is_unlisted(parting, walk->slice, *member))
            walk->failed |= !ARRAY_APPEND(NULL, &parting->listing, *member);
}

static bool is_stray_load(const struct walk *walk, const struct member *member)
{
    (void)walk;
    return member->is_stray_load;
}

static bool is_unmatched(const struct walk *walk, const struct member *member)
{
    const struct emu_value *value = slice_value(walk->slice, member->value);
    return is_number(value) && value->kind != EMU_VALUE_REPACKED && !member->is_matched_elsewhere;
}

static bool is_strange_data(const struct walk *walk, const struct member *member)
{
    return is_unmatched(walk, member) && member->is_data;
}

static bool is_strange_address(const struct walk *walk, const struct member *member)
{
    return is_unmatched(walk, member) && walk->is_accused[member - walk->slice->members.items];
}

/* The cause may lie further back than the listing reaches, as in a math function. So the earliest
 * that the walk has met of that kind gets room too, with what it was made from. */
static void list_origin(struct walk *walk, struct parting *parting,
                        bool (*test)(const struct walk *, const struct member *))
{
    const struct member *first = NULL;
    FOR_EACH (member, &walk->queue)
        if (test(walk, *member) && slice_has_item(walk->reference, (*member)->item) &&
            (!first || *member < first))
            first = *member;
    struct walk back = {.slice = walk->slice};
    back.failed = first && !ARRAY_APPEND(NULL, &back.queue, first);
    for (size_t i = 0; i < back.queue.count && i < 2 * ORIGIN_COUNT; i++)
        EACH_INPUT (input, walk->slice->run.trace, back.queue.items[i]->value) {
            const struct member *source = slice_member(walk->slice, input->value);
            if (source && walk->is_seen[source - walk->slice->members.items])
                back.failed |= !ARRAY_APPEND(NULL, &back.queue, source);
        }
    list_queue(&back, parting, parting->listing.count + ORIGIN_COUNT);
    walk->failed |= back.failed;
    free(back.queue.items);
}

static int compare_members(const void *left, const void *right)
{
    return COMPARE(*(const struct member *const *)left, *(const struct member *const *)right);
}

/* For a subject that never gets as far as the store. */
static const struct member *find_first_stray(const struct slice *subject)
{
    FOR_EACH (member, &subject->members)
        if (member->is_result && member->is_suspect && !member->is_matched_elsewhere)
            return member;
    return NULL;
}

/* With no pair, it begins at the store to the cell, or at those that went elsewhere instead. */
static void visit_starts(struct walk *walk, const struct parting *parting,
                         const struct slice *reference)
{
    const struct slice *subject = walk->slice;
    visit(walk, parting->condition);
    if (!parting->made && subject->takes_all_atomics)
        FOR_EACH (member, &subject->members)
            if (member->is_root && !member->is_matched && !walk->queue.count &&
                is_outward_write(slice_value(subject, member->value)))
                visit(walk, member);
    if (walk->queue.count && subject->takes_all_atomics && !parting->made)
        return;
    visit(walk, parting->user);
    visit(walk, parting->made ? parting->made : slice_member(subject, subject->run.store));
    const struct member *wanted = slice_member(reference, reference->run.store);
    if (!parting->made && !subject->run.store && wanted)
        FOR_EACH (member, &subject->members)
            if (member->is_root && (member->line == wanted->line || !member->line) &&
                is_outward_write(slice_value(subject, member->value)))
                visit(walk, member);
}

bool listing_make(struct parting *parting, const struct slice *subject,
                  const struct slice *reference)
{
    struct walk walk = {subject, reference,
                        .is_seen = calloc(3 * subject->members.count + 1, sizeof(bool))};
    if (!walk.is_seen)
        return false;
    walk.is_doubtful = walk.is_seen + subject->members.count;
    walk.is_accused = walk.is_doubtful + subject->members.count;
    find_doubts(&walk);
    const struct member *own = slice_member(subject, subject->run.store);
    const struct member *wanted = slice_member(reference, reference->run.store);
    walk.is_cell_wanted = own && wanted && own->item == wanted->item;
    visit_starts(&walk, parting, reference);
    parting->lists_stray = !walk.queue.count;
    if (parting->lists_stray)
        visit(&walk, find_first_stray(subject));
    for (size_t i = 0; i < walk.queue.count && i < WALK_LIMIT; i++)
        visit_inputs(&walk, walk.queue.items[i], walk.queue.items[0]->line);
    list_queue(&walk, parting, NEAREST_COUNT);
    list_origin(&walk, parting, is_stray_load);
    list_origin(&walk, parting, is_strange_address);
    list_origin(&walk, parting, is_strange_data);
    list_queue(&walk, parting, PARTING_LISTING_LIMIT);
    FOR_EACH (member, &walk.queue)
        parting->has_more |= is_unlisted(parting, subject, *member);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    ARRAY_SORT(&parting->listing, compare_members);
    free(walk.queue.items);
    free(walk.is_seen);
    return !walk.failed;
}
