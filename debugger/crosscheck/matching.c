#include "debugger/crosscheck/matching.h"

#include "base/hash.h"
#include "debugger/crosscheck/numbers.h"
#include "runtime/protocol/protocol.h"

#define DISTINCTIVE_BITS 12
/* Entries, after which only a slice's members are added. */
#define INDEX_LIMIT (2 << 20)
/* The addresses of loads are filed under a line that no source has. */
#define ADDRESS_LINE UINT32_MAX

static bool is_address(uint64_t bits)
{
    return bits - PROTOCOL_WINDOW_HINT < PROTOCOL_WINDOW_SIZE;
}

bool is_distinctive(uint64_t bits, unsigned size)
{
    /* Each half can be there by chance, and one address is much like another. */
    if (size == 8)
        return !is_address(bits) && (is_distinctive(bits, 4) || is_distinctive(bits >> 32, 4));
    /* A round float, such as 100, has many bits only in its exponent. */
    if (size == 4 && low_bytes(bits, 2) == 0)
        return false;
    int64_t number = as_signed(bits, size);
    uint64_t magnitude = (uint64_t)(number < 0 ? ~number : number);
    int ones = __builtin_popcountll(magnitude);
    int span = magnitude ? 64 - __builtin_clzll(magnitude) - __builtin_ctzll(magnitude) : 0;
    return span >= DISTINCTIVE_BITS && ones > 2 && ones < span - 1;
}

struct emu_value comparable_value(const struct emu_trace *trace, uint32_t number)
{
    struct emu_value value = *emu_trace_value(trace, number);
    if (value.kind != EMU_VALUE_ATOMIC)
        return value;
    uint64_t hash = hash_number(HASH_START, value.space == EMU_SPACE_GLOBAL ? value.address : 0);
    EACH_INPUT (input, trace, number)
        if (input->role < EMU_ROLE_OTHER_DATA)
            hash = hash_number(hash, emu_trace_value(trace, input->value)->bits);
    value.bits = hash >> 32;
    value.size = 4;
    value.type = TYPE_NONE;
    return value;
}

/* Those of private memory differ between the builds. One that has faulted gives 0. */
static bool has_comparable_address(const struct emu_value *value)
{
    return value->kind == EMU_VALUE_LOADED && value->space == EMU_SPACE_GLOBAL &&
           (value->address >= RUNTIME_HEAP_BASE || !value->bits);
}

static struct emu_value address_of(const struct emu_value *load)
{
    return (struct emu_value){hash_number(HASH_START, load->address) >> 32, .size = 4};
}

/* A wrong instruction may ignore a right value, so all of the trace counts and not only the slice.
 * What a thread makes for all its lanes is filed under ANY_ITEM. */
static void index_trace(const struct slice *slice, const struct slice *asking,
                        struct value_index *index)
{
    const struct emu_trace *trace = slice->run.trace;
    for (uint32_t number = 1; number < emu_trace_value_count(trace); number++) {
        const struct emu_value copy = comparable_value(trace, number), *value = &copy;
        uint32_t item = trace_item_of(slice->run.twin, trace, number);
        /* Every lane's id is there from the start, and so is every lane's data. */
        if (value->kind == EMU_VALUE_INITIAL && (value->is_in_memory || value->size < 4))
            continue;
        if (!is_number(value) || (item != ANY_ITEM && !slice_has_item(asking, item)) ||
            (index->count > INDEX_LIMIT && !slice_member(slice, number)))
            continue;
        uint32_t line = slice_line_of(slice, trace, number);
        value_index_add(index, sighting_of(value, item, 0), true, 1);
        if (line)
            value_index_add(index, sighting_of(value, item, line), true, 1);
        if (has_comparable_address(value)) {
            const struct emu_value address = address_of(value);
            value_index_add(index, sighting_of(&address, item, ADDRESS_LINE), false, 1);
        }
    }
}

static bool has_bits(const struct value_index *index, struct emu_value value, uint32_t item,
                     uint32_t line)
{
    if (value_index_find(index, sighting_of(&value, item, line), false) ||
        value_index_find(index, sighting_of(&value, ANY_ITEM, line), false))
        return true;
    const struct emu_value low = {value.bits, .size = 4}, high = {value.bits >> 32, .size = 4};
    return value.size == 8 && has_bits(index, low, item, line) && has_bits(index, high, item, line);
}

static bool has_lines(const struct slice *slice)
{
    FOR_EACH (member, &slice->members)
        if (member->line)
            return true;
    return false;
}

/* As when a term that should be added is 0. */
static bool changes_nothing(const struct emu_trace *trace, uint32_t number)
{
    const struct emu_value *value = emu_trace_value(trace, number);
    if (value->kind == EMU_VALUE_COMPUTED && !value->is_copy)
        EACH_INPUT (input, trace, number)
            if (emu_trace_value(trace, input->value)->bits == value->bits)
                return true;
    return false;
}

static bool mark_matches(struct slice *slice, const struct slice *other, double tolerance)
{
    SCOPED(value_index) index = {.tolerance = tolerance};
    bool compares_lines = has_lines(other);
    index_trace(other, slice, &index);
    FOR_EACH (member, &slice->members) {
        const struct emu_value copy = comparable_value(slice->run.trace, member->value),
                               *value = &copy;
        member->is_matched_elsewhere =
            is_number(value) && has_bits(&index, *value, member->item, 0);
        member->is_matched =
            member->is_matched_elsewhere &&
            has_bits(&index, *value, member->item, compares_lines ? member->line : 0);
        member->is_stray_load = has_comparable_address(value) &&
                                !has_bits(&index, address_of(value), member->item, ADDRESS_LINE);
        member->is_surely_right = member->is_matched_elsewhere &&
                                  is_distinctive(value->bits, value->size) &&
                                  !changes_nothing(slice->run.trace, member->value);
    }
    return !index.failed;
}

/* A value that is surely right clears all that it came from. A copy clears nothing of its source,
 * which may be the right value of something else, nor of the flag that chose it. */
static void pass_suspicion(struct slice *slice, const struct member *member)
{
    const struct emu_value *value = slice_value(slice, member->value);
    bool is_right =
        member->is_surely_right && (!member->is_root || value->kind == EMU_VALUE_ATOMIC);
    EACH_INPUT (input, slice->run.trace, member->value) {
        struct member *source = slice_member(slice, input->value);
        bool is_copied = is_copied_input(value, input);
        if (source && (!is_right || is_copied))
            source->is_suspect = true;
    }
    if (trace_has_flag(slice->run.trace, member->value - 1))
        slice_member(slice, member->value - 1)->is_suspect = true;
}

/* What is stored is a result, and so is what another line goes on with. */
static void pass_use(struct slice *slice, struct member *member)
{
    const struct emu_value *value = slice_value(slice, member->value);
    if (value->kind == EMU_VALUE_STORED || value->kind == EMU_VALUE_ATOMIC)
        member->is_data = member->is_result = true;
    EACH_INPUT (input, slice->run.trace, member->value) {
        struct member *source = slice_member(slice, input->value);
        if (!source || !member->is_data || input->role == EMU_ROLE_ADDRESS)
            continue;
        enum emu_value_kind kind = slice_value(slice, input->value)->kind;
        source->is_data = true;
        if (member->line != source->line)
            source->used_on = member->line;
        bool is_handed_on =
            value->kind == EMU_VALUE_ATOMIC || (member->line && source->line != member->line);
        source->is_result |= source->line && is_handed_on &&
                             (kind == EMU_VALUE_COMPUTED || kind == EMU_VALUE_LOADED);
    }
}

static void mark_suspects(struct slice *slice)
{
    for (size_t i = slice->members.count; i-- > 0;) {
        struct member *member = &slice->members.items[i];
        member->is_suspect |= member->is_root;
        member->is_data |= member->is_root;
        if (member->is_suspect)
            pass_suspicion(slice, member);
        pass_use(slice, member);
    }
}

bool slices_match(struct slice *subject, struct slice *reference, double tolerance)
{
    if (!mark_matches(subject, reference, tolerance) ||
        !mark_matches(reference, subject, tolerance))
        return false;
    mark_suspects(subject);
    mark_suspects(reference);
    return true;
}
