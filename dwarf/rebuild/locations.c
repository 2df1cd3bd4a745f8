/* Combines a variable's bindings, their currency and the residences of their values, for each
 * machine instruction. Consecutive instructions with equal results share a location. */
#include "dwarf/rebuild/locations.h"

#include <dwarf.h>
#include <string.h>

#include "dwarf/model/entry-copy.h"
#include "dwarf/rebuild/arguments.h"
#include "dwarf/rebuild/currency.h"
#include "dwarf/rebuild/raw-location.h"
#include "dwarf/rebuild/registers.h"
#include "dwarf/rebuild/types.h"

enum {
    INTERVAL_SEARCH_LIMIT = 48,
    CHUNK_SIZE = 32, /* instructions */
};

/* The furthest that any instruction got, which decides the reason given for a variable without a
 * location. */
enum failure {
    NEVER_BOUND,
    NEVER_CURRENT,
    NEVER_RESIDENT,
};

/* The IR positions and the points that some instructions have, or that an answer holds for. */
struct extent {
    struct index_range positions, points;
};

struct locator {
    struct rebuild *rebuild;
    struct variable *variable;
    ARRAY(struct model_location) locations;
    struct raw_location raw, last;
    bool is_open; /* `last` made the last location, which reaches the current instruction */
    enum failure failure;
    const struct extent *chunks; /* from the start of the function */
    struct extent same;
    uint32_t until; /* the instruction at which the current search may get another result */
};

static void keep_until(struct locator *locator, uint32_t index)
{
    locator->until = index < locator->until ? index : locator->until;
}

/* Of several copies, the one that the code reads last, so that `set var` has an effect. For the
 * fields of an array argument, the one that lasts the longest. Spills to a stack frame are left
 * out, because a location cannot describe them. */
static const struct residence *find_residence(struct locator *locator, struct slice slice,
                                              uint32_t size, uint32_t index, uint32_t lanes)
{
    const struct value_info *info = info_of(slice.value);
    struct interval *best = NULL;
    bool is_settable = !locator->variable->argument || locator->variable->argument->part_count <= 2;
    size_t end = ARRAY_SEEK(&info->intervals, begin, index + 1);
    if (end < info->intervals.count)
        keep_until(locator, info->intervals.items[end].begin);
    for (size_t i = end > INTERVAL_SEARCH_LIMIT ? end - INTERVAL_SEARCH_LIMIT : 0; i < end; i++) {
        struct interval *interval = &info->intervals.items[i];
        if (interval->end <= index || interval->residence.slice.number != slice.number ||
            interval->residence.size != size || (interval->residence.lanes & lanes) != lanes ||
            interval->residence.address >= FRAME_ADDRESS - SCRATCH_ADDRESS)
            continue;
        int order = best && is_settable ? COMPARE(last_read_of(locator->rebuild, interval),
                                                  last_read_of(locator->rebuild, best))
                                        : 0;
        if (!best || (order ? order > 0 : interval->end > best->end))
            best = interval;
    }
    if (best)
        keep_until(locator, best->end);
    return best ? &best->residence : NULL;
}

static struct raw_piece find_piece(struct locator *locator, const struct part *part, uint32_t index)
{
    const struct rebuild *rebuild = locator->rebuild;
    struct raw_piece piece = {.offset = part->offset, .size = part->size};
    uint32_t width =
        rebuild->simd_width < PLACE_HALF_LANES ? rebuild->simd_width : PLACE_HALF_LANES;
    uint32_t lanes = (1U << width) - 1;
    if (part->slice.kind == SLICE_CONSTANT) {
        piece.kind = RAW_CONSTANT;
        piece.lower = (int32_t)part->slice.number;
    } else if (part->slice.kind == SLICE_SIGN && part->offset &&
               part[-1].slice.value == part->slice.value &&
               part[-1].slice.number == part->slice.number) {
        piece.kind = RAW_SIGN;
    } else if (part->slice.kind == SLICE_WORD) {
        const struct residence *lower =
            find_residence(locator, part->slice, part->size, index, lanes);
        const struct residence *upper =
            lower && rebuild->simd_width > width && ~lower->lanes >> width
                ? find_residence(locator, part->slice, part->size, index, lanes << width)
                : lower;
        if (upper && upper->stride == lower->stride) {
            piece = (struct raw_piece){RAW_REGISTER,  part->offset,   part->size,
                                       lower->stride, lower->address, upper->address};
        } else if ((piece.lower = piece.upper = (int32_t)entry_address(rebuild, part->slice))) {
            piece.kind = RAW_ENTRY;
        }
    }
    return piece;
}

static bool continues(const struct raw_piece *last, const struct raw_piece *next)
{
    return (last->kind == RAW_REGISTER || last->kind == RAW_ENTRY) && last->kind == next->kind &&
           last->stride == next->stride && last->offset + last->size == next->offset &&
           last->lower + (int32_t)last->size == next->lower &&
           last->upper + (int32_t)last->size == next->upper;
}

/* A 64-bit argument of which one word is overwritten is read whole from the entry copy. */
static void unite_at_entry(const struct rebuild *rebuild, const struct part *high_part,
                           struct raw_piece *low, struct raw_piece *high)
{
    int32_t address = (int32_t)entry_address(rebuild, high_part[-1].slice);
    if (!address || low->size != WORD_SIZE ||
        entry_address(rebuild, high_part->slice) != (uint32_t)address + WORD_SIZE)
        return;
    *low = (struct raw_piece){RAW_ENTRY, low->offset, WORD_SIZE, 0, address, address};
    address += WORD_SIZE;
    *high = (struct raw_piece){RAW_ENTRY, high->offset, WORD_SIZE, 0, address, address};
}

static bool find_pieces(struct locator *locator, const struct binding *binding, uint32_t index)
{
    struct raw_location *raw = &locator->raw;
    uint64_t found = 0, size = binding->type ? binding->type->size : 0;
    for (uint32_t i = 0; i < binding->part_count; i++) {
        struct raw_piece piece = find_piece(locator, &binding->parts[i], index);
        if (piece.kind == RAW_SIGN && !(is_scalar(binding->type) && raw->count == 1))
            continue;
        if (piece.kind == RAW_NONE || piece.offset + piece.size > size)
            continue;
        found += piece.size;
        struct raw_piece *last =
            raw->count && piece.offset % (2 * WORD_SIZE) ? &raw->pieces[raw->count - 1] : NULL;
        if (last && piece.size == WORD_SIZE &&
            (last->kind == RAW_ENTRY) != (piece.kind == RAW_ENTRY))
            unite_at_entry(locator->rebuild, &binding->parts[i], last, &piece);
        if (last && continues(last, &piece))
            last->size += piece.size;
        else
            raw->pieces[raw->count++] = piece;
    }
    /* A pointer into local memory has 32 bits in the code. */
    const struct model_type *type = model_strip_type(binding->type);
    if (type && type->kind == MODEL_TYPE_POINTER && binding->part_count == 1 &&
        found == WORD_SIZE && size == 2UL * WORD_SIZE) {
        raw->pieces[raw->count++] =
            (struct raw_piece){.kind = RAW_CONSTANT, .offset = WORD_SIZE, .size = WORD_SIZE};
        found = size;
    }
    raw->type = binding->type;
    raw->addend = binding->addend;
    raw->evidence = binding->evidence;
    if (found && (found == size || !is_scalar(binding->type)))
        return true;
    raw->count = 0;
    return false;
}

static size_t raw_size(const struct raw_location *raw)
{
    return offsetof(struct raw_location, pieces) + raw->count * sizeof(struct raw_piece);
}

/* A machine instruction extends its operands itself, so often no register holds the result of a
 * `sext` or `zext`. The byte or short that it extends is shown instead. */
static bool find_narrow(struct locator *locator, const struct binding *binding, uint32_t index)
{
    const struct slice *low = &binding->parts->slice,
                       *high = &binding->parts[binding->part_count - 1].slice;
    const struct llvm_operand *operand =
        low->kind == SLICE_WORD ? narrow_operand(low->value) : NULL;
    if (!operand || binding->addend || !is_scalar(binding->type) ||
        binding->type->size != (uint64_t)binding->part_count * WORD_SIZE ||
        model_strip_type(binding->type)->encoding == DW_ATE_float || high->value != low->value)
        return false;
    struct part part = {0, word_size(operand->type), slice_of(operand, 0)};
    uint8_t encoding = value_is(low->value, "sext") ? DW_ATE_signed : DW_ATE_unsigned;
    return find_pieces(locator,
                       &(struct binding){.parts = &part,
                                         .part_count = 1,
                                         .type = number_type(locator->rebuild, encoding, part.size),
                                         .evidence = binding->evidence},
                       index);
}

/* Locates a stack slot through its address. The ways, in order, are: 0, the private buffer plus the
 * hardware thread's offset; 1, the address as the IR computes it; 2, the buffer's address and
 * the thread's offset in the entry copy. */
static bool find_address(struct locator *locator, const struct version *slot, uint32_t index)
{
    struct raw_location *raw = &locator->raw;
    const struct affine_address *affine = &slot->affine;
    struct raw_piece *pieces = raw->pieces;
    for (int way = 0; way < 3; way++) {
        bool is_affine = way != 1;
        if (is_affine ? !affine->base || !affine->thread : !slot->address)
            continue;
        struct part parts[2];
        for (uint32_t i = 0; i < 2; i++) {
            parts[i] = (struct part){i * WORD_SIZE, WORD_SIZE,
                                     is_affine ? slice_of_value(affine->base, i)
                                               : slice_of(slot->address, i)};
            pieces[i] = find_piece(locator, &parts[i], index);
        }
        if (way == 2 || (pieces[0].kind == RAW_ENTRY) != (pieces[1].kind == RAW_ENTRY))
            unite_at_entry(locator->rebuild, &parts[1], pieces, pieces + 1);
        if (!continues(pieces, pieces + 1) || pieces->lower != pieces->upper ||
            (way == 2 && pieces->kind != RAW_ENTRY))
            continue;
        pieces->size = 2 * WORD_SIZE;
        if (way == 0) {
            pieces[1] = find_piece(
                locator, &(struct part){0, WORD_SIZE, slice_of_value(affine->thread, 0)}, index);
            if (pieces[1].kind != RAW_REGISTER || pieces[1].lower != pieces[1].upper)
                continue;
        }
        if (way == 2)
            pieces[1] =
                (struct raw_piece){RAW_ENTRY, .size = WORD_SIZE, .lower = ENTRY_COPY_PRIVATE_OFFSET,
                                   .upper = ENTRY_COPY_PRIVATE_OFFSET};
        raw->count = 1 + is_affine;
        raw->is_affine = is_affine;
        raw->slot = slot;
        return true;
    }
    return false;
}

static bool find_in_slots(struct locator *locator, const struct binding *binding, uint32_t index)
{
    struct raw_location *raw = &locator->raw;
    const struct machine_function *function = locator->variable->instance->function;
    uint32_t offset = locator->rebuild->code[index].offset;
    for (size_t i = 0; i < SLOT_LIMIT && binding->slots[i]; i++) {
        if (binding->slots[i]->has_other_type)
            continue;
        const struct model_variable *claimed = binding->slots[i]->claimed;
        for (size_t j = 0; claimed && j < claimed->location_count; j++) {
            struct model_range range = claimed->locations[j].range;
            /* shorten_prologue may have ended the prologue before IGC's claim begins. */
            if (range.begin == function->claimed->prologue_end &&
                function->base->scope->prologue_end < range.begin)
                range.begin = function->base->scope->prologue_end;
            if (offset >= range.end)
                continue;
            if (range.begin <= offset)
                raw->claimed = &claimed->locations[j];
            keep_until(locator, instruction_at(locator->rebuild,
                                               range.begin <= offset ? range.end : range.begin));
            break;
        }
        if (raw->claimed || find_address(locator, binding->slots[i], index)) {
            raw->type = binding->slots[i]->type;
            return true;
        }
    }
    return false;
}

static bool is_recomputable(const struct assignment *assignment)
{
    enum assignment_kind kind = assignment->source->value.kind;
    return kind == ASSIGN_INTEGER || kind == ASSIGN_REAL || kind == ASSIGN_GLOBAL_ID ||
           kind == ASSIGN_LOCAL_ID;
}

/* For a parameter without the source: whether the IR has no assignment to it. */
static bool is_only_argument(const struct variable *variable)
{
    return !variable->assignments.count && variable->versions.count <= 1 &&
           variable->is_fully_recorded;
}

static void fail(struct locator *locator, enum failure failure)
{
    locator->failure = failure > locator->failure ? failure : locator->failure;
}

static bool find_bound(struct locator *locator, const struct instruction *instruction)
{
    const struct variable *variable = locator->variable;
    uint32_t number = instruction - locator->rebuild->code;
    struct extent *same = &locator->same;
    const struct binding *binding = binding_at(variable, instruction->position, &same->positions);
    bool is_in_memory = binding && binding->slots[0];
    /* Memory is as the code has left it, but an IR value is the same wherever it is asked for. */
    if (!is_in_memory)
        binding = binding_at(variable, instruction->line_position, &same->positions);
    /* Ends this answer at the next instruction that has no position. */
    narrow_range(&same->positions, 0, UINT32_MAX - 1);
    if (!is_in_memory && !(binding && binding->part_count))
        return false;
    bool holds = is_current(variable, binding, instruction, &same->points);
    fail(locator, holds ? NEVER_RESIDENT : NEVER_CURRENT);
    if (holds && is_in_memory)
        return find_in_slots(locator, binding, number);
    /* Numba's records of an argument may lack fields that are still to be had. */
    if (!holds || (variable->argument && variable->assignments.count <= 1))
        return false;
    return find_pieces(locator, binding, number) || find_narrow(locator, binding, number);
}

/* Tries the binding, and then what the source tells: an argument, a constant or an index. */
static bool find_location(struct locator *locator, const struct instruction *instruction)
{
    const struct variable *variable = locator->variable;
    memset(&locator->raw, 0, offsetof(struct raw_location, pieces));
    locator->until = UINT32_MAX;
    locator->same = (struct extent){{0, UINT32_MAX}, {0, UINT32_MAX}};
    if (variable->instance->is_kept)
        return variable->versions.count &&
               find_in_slots(locator, &(struct binding){.slots = {variable->versions.items[0]}},
                             instruction - locator->rebuild->code);
    if (instruction->has_no_position)
        locator->same.positions.end = 0;
    else if (find_bound(locator, instruction))
        return true;
    memset(&locator->raw, 0, offsetof(struct raw_location, pieces));
    const struct binding *own = own_binding(variable, instruction, &locator->same.points);
    if (own && find_pieces(locator, own, instruction - locator->rebuild->code))
        return true;
    const struct assignment *sole = sole_assignment(variable, instruction, &locator->same.points);
    if (variable->argument &&
        (sole ? sole == variable->assignments.items : is_only_argument(variable))) {
        fail(locator, NEVER_RESIDENT);
        return find_pieces(locator, variable->argument, instruction - locator->rebuild->code);
    }
    locator->raw.recomputed = sole && is_recomputable(sole) ? &sole->source->value : NULL;
    return locator->raw.recomputed;
}

static bool add_location(struct locator *locator, const struct instruction *instruction)
{
    struct model_location location;
    if (!make_location(locator->rebuild, locator->variable, &locator->raw, &location))
        return false;
    location.range = (struct model_range){instruction->offset, instruction[1].offset};
    return ARRAY_APPEND(&locator->rebuild->model->arena, &locator->locations, location);
}

static bool is_vague(const struct rebuild *rebuild, const struct model_type *type)
{
    const struct language *language = rebuild->language;
    return language->is_vague_type && language->is_vague_type(rebuild->builder, type);
}

static const char *reason_for(const struct locator *locator)
{
    const struct variable *variable = locator->variable;
    const struct language *language = locator->rebuild->language;
    if (variable->is_handle || (variable->model->type && variable->model->type->size == 0))
        return "it is a handle that holds no data";
    if (is_vague(locator->rebuild, variable->model->type))
        return "the compiler does not say whether the integers in it are signed";
    if (variable->instance->code.begin >= variable->instance->code.end)
        return "no code is left of its scope";
    if (variable->escape != NO_POINT && locator->failure == NEVER_CURRENT)
        return "the source does not show every place that assigns it, as with a pointer, a "
               "header's macro or a closure that is passed on";
    if (variable->has_false_bits)
        return language->widens_integers
                   ? "Numba's optimiser computes only its low bits, since the kernel uses no others"
                   : "the optimiser computes only the bits of it that the kernel uses";
    if (locator->failure == NEVER_RESIDENT)
        return "no register holds its value while it is current: IGC folded it into another "
               "instruction, or keeps it in a flag";
    if (variable->instance->is_shared)
        return "its function is inlined several times on one line, and the calls are mixed";
    if (locator->failure == NEVER_CURRENT && !variable->assignments.count)
        return "it is assigned several times, and only the source tells which value is current";
    if (locator->failure == NEVER_CURRENT)
        return "the optimiser moved the code, so that no line is reached while the value is its "
               "own";
    FOR_EACH (update, &variable->updates)
        if ((update->kind == UPDATE_BIND || update->kind == UPDATE_CHECK) &&
            !has_value(&update->binding))
            return "the optimiser dropped its value, or IGC lost it in splitting a wide value";
    FOR_EACH (update, &variable->updates)
        if (update->kind == UPDATE_BIND)
            return "no code of its scope runs while it has a value";
    if (language->has_fillers && variable->updates.count)
        return "Numba's optimiser left only the zeros that fill a variable without a value";
    return language->removed_reason;
}

/* An instruction without a position or a point is in no answer's extent, but for a whole one. */
static struct extent extent_of(const struct instruction *instruction)
{
    struct extent extent = {{0, UINT32_MAX}, {0, UINT32_MAX}};
    if (!instruction->has_no_position) {
        extent.positions = (struct index_range){instruction->position, instruction->position + 1};
        widen_range(&extent.positions, instruction->line_position, instruction->line_position + 1);
    }
    if (instruction->point != NO_POINT)
        extent.points = (struct index_range){instruction->point, instruction->point + 1};
    return extent;
}

static bool is_within(const struct extent *inner, const struct extent *outer)
{
    return outer->positions.begin <= inner->positions.begin &&
           inner->positions.end <= outer->positions.end &&
           outer->points.begin <= inner->points.begin && inner->points.end <= outer->points.end;
}

/* The first instruction after one that may get another answer. Variables grow in number with the
 * code, so this goes by chunks where it can. */
static uint32_t next_change(const struct locator *locator, uint32_t index, uint32_t end)
{
    const struct instruction *code = locator->rebuild->code;
    uint32_t first = code[index].function->code.begin;
    end = locator->until < end ? locator->until : end;
    if (code[index].point == NO_POINT && locator->variable->assignments.count)
        return index + 1;
    for (index++; index < end; index++) {
        while ((index - first) % CHUNK_SIZE == 0 && index + CHUNK_SIZE < end &&
               is_within(&locator->chunks[(index - first) / CHUNK_SIZE], &locator->same))
            index += CHUNK_SIZE;
        struct extent own = extent_of(&code[index]);
        if (!is_within(&own, &locator->same))
            break;
    }
    return index;
}

static void locate(struct locator *locator, struct index_range range)
{
    const struct instruction *code = locator->rebuild->code;
    locator->is_open = false;
    for (uint32_t index = range.begin; index < range.end;) {
        if (!find_location(locator, &code[index])) {
            locator->is_open = false;
        } else if (!locator->is_open ||
                   memcmp(&locator->raw, &locator->last, raw_size(&locator->raw)) != 0) {
            memcpy(&locator->last, &locator->raw, raw_size(&locator->raw));
            locator->is_open = add_location(locator, &code[index]);
        }
        index = next_change(locator, index, range.end);
        struct model_location *last = ARRAY_LAST(&locator->locations);
        if (last && locator->is_open)
            last->range.end = code[index].offset;
    }
}

/* Within one range of its scope's code. */
static void locate_in_scope(struct locator *locator, struct index_range range, bool is_everywhere)
{
    const struct variable *variable = locator->variable;
    if (is_everywhere) {
        locate(locator, range);
        return;
    }
    for (size_t i = ARRAY_SEEK(&variable->code, end, range.begin + 1);
         i < variable->code.count && variable->code.items[i].begin < range.end; i++) {
        struct index_range own = variable->code.items[i];
        narrow_range(&own, range.begin, range.end);
        locate(locator, own);
    }
}

static const struct extent *find_chunks(struct rebuild *rebuild,
                                        const struct machine_function *function)
{
    uint32_t count = function->code.end - function->code.begin;
    struct extent *chunks = NEW_ARRAY(rebuild, struct extent, count / CHUNK_SIZE + 1);
    for (uint32_t i = 0; chunks && i < count; i++) {
        struct extent own = extent_of(&rebuild->code[function->code.begin + i]);
        widen_range(&chunks[i / CHUNK_SIZE].positions, own.positions.begin, own.positions.end);
        widen_range(&chunks[i / CHUNK_SIZE].points, own.points.begin, own.points.end);
    }
    return chunks;
}

void locate_variables(struct rebuild *rebuild, struct machine_function *function)
{
    const struct extent *chunks = find_chunks(rebuild, function);
    for (size_t i = 0; chunks && i < function->variables.count; i++) {
        struct variable *variable = function->variables.items[i];
        struct locator locator = {.rebuild = rebuild, .variable = variable, .chunks = chunks};
        bool is_everywhere = variable->argument || variable->instance->is_kept;
        FOR_EACH (assignment, &variable->assignments)
            is_everywhere |= is_recomputable(assignment);
        if (!is_vague(rebuild, variable->model->type))
            FOR_EACH (range, &variable->instance->ranges)
                locate_in_scope(&locator,
                                (struct index_range){instruction_at(rebuild, range->begin),
                                                     instruction_at(rebuild, range->end)},
                                is_everywhere);
        variable->model->locations = locator.locations.items;
        variable->model->location_count = locator.locations.count;
        variable->model->reason = locator.locations.count ? NULL : reason_for(&locator);
    }
}
