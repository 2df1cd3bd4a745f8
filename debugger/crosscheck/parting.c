#include "debugger/crosscheck/parting.h"

#include "debugger/crosscheck/experiment.h"
#include "debugger/crosscheck/listing.h"
#include "debugger/crosscheck/numbers.h"
#include "debugger/crosscheck/refinement.h"

/* Of one instruction's values in a loop, only this many are tried, and the last. */
#define FIRST_INSTANCES 3
#define CONDITION_LIMIT 200

struct search {
    struct parting *parting;
    const struct slice *subject, *reference;
    struct experiments experiments;
    /* The reference's results to be paired, and the subject's values that they may be paired with.
     */
    struct members results, candidates;
    /* What a pair must mend at least, and what the last that held has mended. */
    uint32_t least_hits, hits;
    bool is_out_of_time;
};

const struct emu_value *parting_whole_value(const struct slice *slice, const struct member *member,
                                            unsigned *skip)
{
    const struct emu_trace *trace = slice->run.trace;
    const struct emu_value *own = slice_value(slice, member->value);
    uint32_t at = member->value;
    *skip = 0;
    while (own->size == 4 && trace_source_of(trace, at) && slice_value(slice, at)->size == 4)
        at = trace_source_of(trace, at);
    const struct emu_value *last = slice_value(slice, at);
    if (last->kind == EMU_VALUE_REPACKED && last->input_count == 1)
        last = slice_value(slice, emu_trace_inputs(trace, at)->value);
    if (own->kind != EMU_VALUE_STORED || own->size != 4 || last->type != TYPE_DF)
        return own;
    *skip = low_bytes(last->bits, 4) == own->bits ? 0 : 4;
    return last;
}

/* ---- What is tried ---- */

typedef bool member_test(const struct slice *slice, const struct member *member);

static bool collect(const struct slice *slice, member_test *test, struct members *found)
{
    size_t places = slice->run.twin->launch->kernel->code_size / EMU_CODE_ALIGNMENT + 1;
    struct instances {
        uint32_t total, seen, step;
    } *counts = calloc(places, sizeof *counts);
    bool ok = counts;
    for (int pass = 0; ok && pass < 2; pass++)
        FOR_EACH (member, &slice->members) {
            if (!member->is_suspect || !test(slice, member))
                continue;
            struct instances *own =
                &counts[slice_offset_of(slice, member->value) / EMU_CODE_ALIGNMENT];
            uint32_t step = slice_value(slice, member->value)->step + pass * EMU_TRACE_VALUE_LIMIT;
            *(pass ? &own->seen : &own->total) += own->step != step;
            own->step = step;
            if (pass && (own->seen <= FIRST_INSTANCES || own->seen == own->total))
                ok = ok && ARRAY_APPEND(NULL, found, member);
        }
    free(counts);
    return ok;
}

static bool is_missing_result(const struct slice *slice, const struct member *member)
{
    return member->is_result && member->line && !member->is_matched &&
           slice_value(slice, member->value)->kind != EMU_VALUE_ATOMIC;
}

static bool is_absent_result(const struct slice *slice, const struct member *member)
{
    return is_missing_result(slice, member) && !member->is_matched_elsewhere && member->used_on;
}

static bool is_other_result(const struct slice *slice, const struct member *member)
{
    const struct emu_value *value = slice_value(slice, member->value);
    return member->is_result && member->line && member->is_matched &&
           value->kind != EMU_VALUE_ATOMIC && !is_distinctive(value->bits, value->size);
}

static bool can_be_changed(const struct slice *slice, const struct member *member)
{
    enum emu_value_kind kind = slice_value(slice, member->value)->kind;
    return kind == EMU_VALUE_COMPUTED || kind == EMU_VALUE_LOADED || kind == EMU_VALUE_STORED;
}

static bool is_unmatched(const struct slice *slice, const struct member *member)
{
    return can_be_changed(slice, member) && !member->is_matched;
}

static bool is_strange_result(const struct slice *slice, const struct member *member)
{
    return is_unmatched(slice, member) && member->is_result;
}

/* Some other input often makes a wrong line come out right, so only its results are tried. One
 * that is surely right is that of another iteration. */
static bool is_matched_result(const struct slice *slice, const struct member *member)
{
    return can_be_changed(slice, member) && member->is_matched && member->is_result &&
           !member->is_surely_right;
}

/* ---- Pairs ---- */

/* A store is changed through the value that it stores. */
static uint32_t changeable_value(const struct slice *slice, uint32_t value)
{
    while (value && (slice_value(slice, value)->kind == EMU_VALUE_STORED ||
                     slice_value(slice, value)->kind == EMU_VALUE_REPACKED))
        value = trace_source_of(slice->run.trace, value);
    return value && slice_value(slice, value)->kind != EMU_VALUE_INITIAL ? value : 0;
}

/* A register that is wider than the number in it may hold its extension, or anything. */
static uint64_t widen(const struct emu_value *made, uint64_t bits, unsigned size)
{
    uint64_t upper = made->bits - low_bytes(made->bits, size);
    bool is_extended = low_bytes((uint64_t)as_signed(made->bits, size), made->size) == made->bits;
    if (is_extended && (upper || type_is_signed(made->type)))
        return low_bytes((uint64_t)as_signed(bits, size), made->size);
    return upper | bits;
}

static bool holds(struct search *search, struct trial *trial)
{
    search->is_out_of_time = !experiments_try(&search->experiments, trial);
    return (trial->mends || trial->cures) && !trial->harms;
}

/* A miss, a clamp or a default comes out of many values. If the reference's is a common one too,
 * it must do what another does not. */
static bool is_by_chance(struct search *search, const struct trial *trial, uint64_t wanted)
{
    const struct emu_value *made = slice_value(search->subject, trial->value);
    if (trial->is_beyond_chance || !type_is_float(made->type) || is_distinctive(wanted, made->size))
        return false;
    uint64_t top_of_fraction = UINT64_C(1) << (made->size == 8 ? 51 : made->size == 4 ? 22 : 9);
    return holds(search, &(struct trial){trial->value, trial->bits ^ top_of_fraction,
                                         .inverts_flag = trial->inverts_flag});
}

/* `part` is that part of the wanted value which the made one may stand for, and `shift` where in
 * the made one it would be. */
static bool try_part(struct search *search, struct parting pair, uint64_t part, unsigned shift)
{
    uint32_t changed = changeable_value(search->subject, pair.made->value);
    const struct emu_value *made = slice_value(search->subject, changed);
    pair.bits = low_bytes(made->bits >> 8 * shift, pair.size);
    if (!changed || made->size < pair.size + shift || pair.bits == part)
        return false;
    struct trial trial = {changed, .bits = shift ? low_bytes(made->bits, shift) | part << 8 * shift
                                           : made->size > pair.size ? widen(made, part, pair.size)
                                                                    : part};
    bool has_held = holds(search, &trial);
    if (!has_held && trace_has_flag(search->subject->run.trace, changed)) {
        trial = (struct trial){changed, trial.bits, .inverts_flag = true};
        has_held = holds(search, &trial) && trial.is_beyond_chance;
    }
    if (!has_held || trial.hit_count < search->least_hits || is_by_chance(search, &trial, part))
        return false;
    search->hits = trial.hit_count;
    *search->parting = pair;
    return true;
}

/* IGC reads the low word of a register in place of masking it, so that is no value of its own. */
static bool has_low_word(const struct slice *slice, uint32_t item, uint64_t bits)
{
    const struct emu_trace *trace = slice->run.trace;
    for (uint32_t at = 1; low_bytes(bits, 2) > UINT8_MAX && at < emu_trace_value_count(trace); at++)
        if (low_bytes(slice_value(slice, at)->bits ^ bits, 2) == 0 &&
            trace_item_of(slice->run.twin, trace, at) == item)
            return true;
    return false;
}

static bool try_pair(struct search *search, const struct member *wanted, const struct member *made)
{
    const struct emu_value *want = parting_whole_value(search->reference, wanted, &(unsigned){0});
    const struct emu_value *have = slice_value(search->subject, made->value);
    struct parting pair = {wanted, made, .size = want->size};
    if (type_is_float(want->type) && type_is_float(have->type) && want->type != have->type)
        return false;
    if (want->size <= have->size)
        return try_part(search, pair, want->bits, 0) ||
               (want->size == 4 && have->size == 8 && try_part(search, pair, want->bits, 4));
    /* The optimiser keeps a long in two halves, and narrows what it knows to be small. */
    pair.size = have->size;
    if (!have->is_copy && pair.size == 2 && has_low_word(search->subject, wanted->item, want->bits))
        return false;
    if (try_part(search, pair, low_bytes(want->bits, pair.size), 0))
        return true;
    pair.skip = 4;
    return want->size == 8 && pair.size == 4 && try_part(search, pair, want->bits >> 32, 0);
}

static bool may_pair(const struct search *search, const struct member *wanted,
                     const struct member *made, bool takes_lineless)
{
    bool is_uniform = slice_value(search->subject, made->value)->lane == EMU_ALL_LANES;
    return (made->item == wanted->item || is_uniform) &&
           made->line == (takes_lineless ? 0 : wanted->line);
}

/* The last that holds is taken, since an earlier value may only pass through to it. But a
 * term that a sum lacks can be added in any later iteration, so an equal value that mends more
 * is better. */
static bool pair_result(struct search *search, const struct member *wanted, bool takes_lineless)
{
    const struct emu_value *found = NULL;
    search->least_hits = 0;
    for (size_t i = search->candidates.count; i-- > 0 && !search->is_out_of_time;) {
        const struct member *made = search->candidates.items[i];
        const struct emu_value *value = slice_value(search->subject, made->value);
        if ((found && value->bits != found->bits) ||
            !may_pair(search, wanted, made, takes_lineless) || !try_pair(search, wanted, made))
            continue;
        found = value;
        search->least_hits = search->hits + 1;
    }
    return found;
}

static bool collect_both(struct search *search, member_test *is_wanted, member_test *is_made)
{
    search->results.count = search->candidates.count = 0;
    return collect(search->reference, is_wanted, &search->results) &&
           collect(search->subject, is_made, &search->candidates);
}

/* Looks for a pair before the one that is known, on another line. */
static bool search_pairs(struct search *search, member_test *is_wanted, member_test *is_made,
                         bool takes_lineless)
{
    if (!collect_both(search, is_wanted, is_made))
        return false;
    const struct member *known = search->parting->wanted;
    FOR_EACH (wanted, &search->results)
        if ((known && *wanted >= known) || (!(known && known->line == (*wanted)->line) &&
                                            pair_result(search, *wanted, takes_lineless)))
            break;
    return true;
}

static bool try_operands(struct search *search, const struct member *wanted,
                         const struct member *user)
{
    const struct emu_value *want = slice_value(search->reference, wanted->value);
    EACH_INPUT (input, search->subject->run.trace, user->value) {
        const struct member *made = slice_member(search->subject, input->value);
        const struct emu_value *have = slice_value(search->subject, input->value);
        if (!made || input->role >= EMU_ROLE_PREDICATE || have->size != want->size ||
            have->is_in_memory || (made->line == user->line && have->kind == EMU_VALUE_COMPUTED))
            continue;
        struct trial trial = {input->value, want->bits, .user = user->value};
        /* No line ties the two together, and a small result is often cured by chance. */
        if (holds(search, &trial) &&
            (trial.is_beyond_chance || is_distinctive(want->bits, want->size))) {
            *search->parting =
                (struct parting){wanted, made, 0, want->size, have->bits, .user = user};
            return true;
        }
    }
    return false;
}

/* The subject may have no code for a line at all, or may have that on another line. What the next
 * line takes in its place is then tried. */
static bool search_operands(struct search *search)
{
    if (!collect_both(search, is_absent_result, can_be_changed))
        return false;
    const struct member *known = search->parting->wanted;
    FOR_EACH (wanted, &search->results)
        FOR_EACH (user, &search->candidates) {
            if ((known && *wanted >= known) || search->is_out_of_time)
                return true;
            if ((*user)->line == (*wanted)->used_on && (*user)->item == (*wanted)->item &&
                !(known && known->line == (*wanted)->line) && try_operands(search, *wanted, *user))
                return true;
        }
    return true;
}

/* ---- Conditions ---- */

static bool is_flag(const struct slice *slice, const struct member *member)
{
    return slice_value(slice, member->value)->kind == EMU_VALUE_FLAG;
}

/* A small number could come out right by chance, so it takes more. */
static bool explains(const struct search *search, const struct trial *trial)
{
    const struct member *wanted = search->parting->wanted;
    if (!wanted)
        return (trial->cures || trial->mends) && !trial->harms;
    const struct emu_value *value = slice_value(search->reference, wanted->value);
    return trial->reaches_goal && (is_distinctive(value->bits, value->size) ||
                                   ((trial->mends || trial->cures) && !trial->harms));
}

static bool search_conditions(struct search *search)
{
    struct parting *parting = search->parting;
    const struct member *own = slice_member(search->subject, search->subject->run.store);
    const struct member *other = slice_member(search->reference, search->reference->run.store);
    /* A store that has gone astray can be made to fall away in many ways. */
    if (!parting->wanted && own && other && own->item != other->item)
        return true;
    search->candidates.count = 0;
    if (!collect(search->subject, is_flag, &search->candidates))
        return false;
    unsigned tried = 0;
    search->experiments.spent /= 2;
    for (size_t i = search->candidates.count; i-- > 0 && tried < CONDITION_LIMIT;) {
        const struct member *flag = search->candidates.items[i];
        struct trial trial = {flag->value, !slice_value(search->subject, flag->value)->bits,
                              .goal = parting->wanted};
        if (parting->made && flag > (parting->user ? parting->user : parting->made))
            continue;
        if (!experiments_try(&search->experiments, &trial))
            break;
        tried++;
        if (explains(search, &trial)) {
            parting->condition = flag;
            parting->is_condition_sure = trial.is_beyond_chance || !search->reference->run.store !=
                                                                       !search->subject->run.store;
            break;
        }
    }
    return true;
}

/* Values that neither build has on that line are the likeliest, and so come first. Small numbers
 * are often there by chance. */
static bool search_all(struct search *search)
{
    bool ok = search_pairs(search, is_missing_result, is_strange_result, false) &&
              search_pairs(search, is_missing_result, is_unmatched, false) &&
              search_pairs(search, is_missing_result, is_matched_result, false) &&
              search_pairs(search, is_other_result, is_unmatched, false) &&
              search_pairs(search, is_missing_result, is_unmatched, true) &&
              search_pairs(search, is_other_result, is_unmatched, true);
    if (ok && search->parting->wanted)
        parting_go_to_first_iteration(search->parting, search->subject, search->reference);
    ok = ok && search_operands(search) && search_conditions(search);
    if (ok && search->parting->wanted) {
        parting_go_to_makers(search->parting, search->subject, search->reference);
        parting_add_other_half(search->parting, search->subject, search->reference);
    }
    return ok;
}

bool parting_find(struct parting *parting, struct slice *subject, struct slice *reference,
                  double tolerance)
{
    struct search search = {parting, subject, reference,
                            .experiments = {subject, .reference = reference}};
    bool ok = slices_match(subject, reference, tolerance) &&
              experiments_begin(&search.experiments, tolerance) && search_all(&search) &&
              listing_make(parting, subject, reference);
    experiments_deinit(&search.experiments);
    free(search.results.items);
    free(search.candidates.items);
    return ok;
}

void parting_deinit(struct parting *parting)
{
    free(parting->listing.items);
}
