/* Joins the bindings to the registers: for each machine instruction, where the variable is. */
#include <dwarf.h>
#include <string.h>

#include "dwarf/rebuild/answer.h"

enum {
    HOLDING_SEARCH_LIMIT = 48
};

enum failure {
    NEVER_BOUND,
    NEVER_CURRENT,
    NEVER_HELD,
};

/* What a search said of a binding, which holds until a holding or a claim begins or ends. */
struct memo {
    const struct binding *binding;
    uint32_t until;
    bool is_found;
    struct answer answer;
};

struct locator {
    struct rebuild *rebuild;
    struct variable *variable;
    ARRAY(struct model_location) locations;
    struct answer answer, last;
    bool is_open; /* `last` made the last location, which reaches the current step */
    enum failure failure;
    struct memo spots, slots;
    uint32_t until; /* the step at which the search in hand may get another answer */
};

static void keep_until(struct locator *locator, uint32_t step)
{
    locator->until = step < locator->until ? step : locator->until;
}

/* Of several copies, the one that the code reads last, so that a change to it has an effect. For
 * the fields of an array, the one that lasts the longest. */
static const struct fact *find_holder(struct locator *locator, struct atom atom, uint32_t size,
                                      uint32_t step, uint32_t lanes)
{
    const struct value_use *use = use_of(atom.value);
    const struct holding *best = NULL;
    bool is_settable = !locator->variable->argument || locator->variable->argument->part_count <= 2;
    size_t end = ARRAY_SEEK(&use->holdings, begin, step + 1);
    if (end < use->holdings.count)
        keep_until(locator, use->holdings.items[end].begin);
    for (size_t i = end > HOLDING_SEARCH_LIMIT ? end - HOLDING_SEARCH_LIMIT : 0; i < end; i++) {
        const struct holding *holding = &use->holdings.items[i];
        if (holding->end <= step || holding->fact.atom.number != atom.number ||
            holding->fact.size != size || (holding->fact.lanes & lanes) != lanes ||
            holding->fact.address >= FRAME_ADDRESS - SCRATCH_ADDRESS)
            continue;
        if (!best || (is_settable && holding->last_read != best->last_read
                          ? holding->last_read > best->last_read
                          : holding->end > best->end))
            best = holding;
    }
    if (best)
        keep_until(locator, best->end);
    return best ? &best->fact : NULL;
}

static struct spot find_spot(struct locator *locator, const struct part *part, uint32_t step)
{
    const struct rebuild *rebuild = locator->rebuild;
    struct spot spot = {.offset = part->offset, .size = part->size};
    uint32_t width =
        rebuild->simd_width < PLACE_HALF_LANES ? rebuild->simd_width : PLACE_HALF_LANES;
    uint32_t lanes = (1U << width) - 1;
    if (part->atom.kind == ATOM_CONSTANT) {
        spot.kind = SPOT_CONSTANT;
        spot.lower = (int32_t)part->atom.number;
    } else if (part->atom.kind == ATOM_SIGN && part->offset &&
               part[-1].atom.value == part->atom.value &&
               part[-1].atom.number == part->atom.number) {
        spot.kind = SPOT_SIGN;
    } else if (part->atom.kind == ATOM_WORD) {
        const struct fact *lower = find_holder(locator, part->atom, part->size, step, lanes);
        const struct fact *upper =
            lower && rebuild->simd_width > width && ~lower->lanes >> width
                ? find_holder(locator, part->atom, part->size, step, lanes << width)
                : lower;
        if (upper && upper->stride == lower->stride) {
            spot = (struct spot){SPOT_HELD,     part->offset,   part->size,
                                 lower->stride, lower->address, upper->address};
        } else if ((spot.lower = spot.upper = (int32_t)entry_address(rebuild, part->atom))) {
            spot.kind = SPOT_ENTRY;
        }
    }
    return spot;
}

static bool continues(const struct spot *last, const struct spot *next)
{
    return (last->kind == SPOT_HELD || last->kind == SPOT_ENTRY) && last->kind == next->kind &&
           last->stride == next->stride && last->offset + last->size == next->offset &&
           last->lower + (int32_t)last->size == next->lower &&
           last->upper + (int32_t)last->size == next->upper;
}

/* An argument of which one half is overwritten is read whole from the entry copy. */
static void unite_at_entry(const struct rebuild *rebuild, const struct part *high_part,
                           struct spot *low, struct spot *high)
{
    int32_t address = (int32_t)entry_address(rebuild, high_part[-1].atom);
    if (!address || low->size != WORD_SIZE ||
        entry_address(rebuild, high_part->atom) != (uint32_t)address + WORD_SIZE)
        return;
    *low = (struct spot){SPOT_ENTRY, low->offset, WORD_SIZE, 0, address, address};
    *high = (struct spot){SPOT_ENTRY, high->offset,        WORD_SIZE,
                          0,          address + WORD_SIZE, address + WORD_SIZE};
}

static bool find_spots(struct locator *locator, const struct binding *binding, uint32_t step)
{
    struct answer *answer = &locator->answer;
    uint64_t found = 0, size = binding->type ? binding->type->size : 0;
    for (uint32_t i = 0; i < binding->part_count; i++) {
        struct spot spot = find_spot(locator, &binding->parts[i], step);
        if (spot.kind == SPOT_SIGN && !(is_scalar(binding->type) && answer->count == 1))
            continue;
        if (spot.kind == SPOT_NONE || spot.offset + spot.size > size)
            continue;
        found += spot.size;
        struct spot *last = answer->count && spot.offset % (2 * WORD_SIZE)
                                ? &answer->spots[answer->count - 1]
                                : NULL;
        if (last && spot.size == WORD_SIZE &&
            (last->kind == SPOT_ENTRY) != (spot.kind == SPOT_ENTRY))
            unite_at_entry(locator->rebuild, &binding->parts[i], last, &spot);
        if (last && continues(last, &spot))
            last->size += spot.size;
        else
            answer->spots[answer->count++] = spot;
    }
    /* A pointer into local memory has 32 bits in the code. */
    const struct model_type *type = plain_type(binding->type);
    if (type && type->kind == MODEL_TYPE_POINTER && binding->part_count == 1 &&
        found == WORD_SIZE && size == 2UL * WORD_SIZE) {
        answer->spots[answer->count++] =
            (struct spot){.kind = SPOT_CONSTANT, .offset = WORD_SIZE, .size = WORD_SIZE};
        found = size;
    }
    answer->type = binding->type;
    answer->addend = binding->addend;
    answer->evidence = binding->evidence;
    if (found && (found == size || !is_scalar(binding->type)))
        return true;
    answer->count = 0;
    return false;
}

static size_t answer_size(const struct answer *answer)
{
    return offsetof(struct answer, spots) + answer->count * sizeof(struct spot);
}

static bool recall(struct locator *locator, struct memo *memo,
                   bool (*find)(struct locator *, const struct binding *, uint32_t),
                   const struct binding *binding, uint32_t step)
{
    if (binding == memo->binding && step < memo->until) {
        memcpy(&locator->answer, &memo->answer, answer_size(&memo->answer));
        return memo->is_found;
    }
    locator->until = UINT32_MAX;
    memo->is_found = find(locator, binding, step);
    memo->binding = binding;
    memo->until = locator->until;
    memcpy(&memo->answer, &locator->answer, answer_size(&locator->answer));
    return memo->is_found;
}

/* Instructions widen their operands themselves, so often only the narrow number is there. */
static bool find_narrow(struct locator *locator, const struct binding *binding, uint32_t step)
{
    const struct atom *low = &binding->parts->atom,
                      *high = &binding->parts[binding->part_count - 1].atom;
    const struct llvm_operand *operand = low->kind == ATOM_WORD ? narrow_operand(low->value) : NULL;
    if (!operand || binding->addend || !is_scalar(binding->type) ||
        binding->type->size != (uint64_t)binding->part_count * WORD_SIZE ||
        plain_type(binding->type)->encoding == DW_ATE_float || high->value != low->value)
        return false;
    struct part part = {0, word_size(operand->type), atom_of(operand, 0)};
    uint8_t encoding = value_is(low->value, "sext") ? DW_ATE_signed : DW_ATE_unsigned;
    return find_spots(locator,
                      &(struct binding){.parts = &part,
                                        .part_count = 1,
                                        .type = number_type(locator->rebuild, encoding, part.size),
                                        .evidence = binding->evidence},
                      step);
}

/* The emulator numbers every hardware thread 0, so there the buffer's address is enough. */
static bool find_address(struct locator *locator, const struct version *slot, uint32_t step)
{
    struct answer *answer = &locator->answer;
    const struct cell *cell = &slot->cell;
    struct spot *spots = answer->spots;
    for (int way = 0; way < 3; way++) {
        bool has_cell = way != 1;
        if (has_cell ? !cell->base || !cell->thread : !slot->address)
            continue;
        struct part parts[2];
        for (uint32_t i = 0; i < 2; i++) {
            parts[i] =
                (struct part){i * WORD_SIZE, WORD_SIZE,
                              has_cell ? atom_of_value(cell->base, i) : atom_of(slot->address, i)};
            spots[i] = find_spot(locator, &parts[i], step);
        }
        if (way == 2 || (spots[0].kind == SPOT_ENTRY) != (spots[1].kind == SPOT_ENTRY))
            unite_at_entry(locator->rebuild, &parts[1], spots, spots + 1);
        if (!continues(spots, spots + 1) || spots->lower != spots->upper ||
            (way == 2 && spots->kind != SPOT_ENTRY))
            continue;
        spots->size = 2 * WORD_SIZE;
        if (way == 0) {
            spots[1] = find_spot(
                locator, &(struct part){0, WORD_SIZE, atom_of_value(cell->thread, 0)}, step);
            if (spots[1].kind != SPOT_HELD || spots[1].lower != spots[1].upper)
                continue;
        }
        answer->count = 1 + (way == 0);
        answer->has_cell = has_cell;
        answer->slot = slot;
        return true;
    }
    return false;
}

static bool find_in_slots(struct locator *locator, const struct binding *binding, uint32_t step)
{
    struct answer *answer = &locator->answer;
    const struct unit *unit = locator->variable->instance->unit;
    uint32_t offset = locator->rebuild->steps[step].offset;
    for (size_t i = 0; i < SLOT_LIMIT && binding->slots[i]; i++) {
        const struct model_variable *claimed = binding->slots[i]->claimed;
        for (size_t j = 0; claimed && j < claimed->location_count; j++) {
            struct model_range range = claimed->locations[j].range;
            /* IGC's prologue may be longer than ours. */
            if (range.begin == unit->claimed->prologue_end &&
                unit->function->scope->prologue_end < range.begin)
                range.begin = unit->function->scope->prologue_end;
            if (offset >= range.end)
                continue;
            if (range.begin <= offset)
                answer->claimed = &claimed->locations[j];
            keep_until(locator,
                       step_at(locator->rebuild, range.begin <= offset ? range.end : range.begin));
            break;
        }
        if (answer->claimed || find_address(locator, binding->slots[i], step)) {
            answer->type = binding->slots[i]->type;
            return true;
        }
    }
    return false;
}

static void fail(struct locator *locator, enum failure failure)
{
    locator->failure = failure > locator->failure ? failure : locator->failure;
}

static bool starts_line(const struct locator *locator, const struct step *step, uint32_t line)
{
    const struct variable *variable = locator->variable;
    const struct step *last = step == locator->rebuild->steps ? NULL : step - 1;
    return !last || last->line != step->line || last->instance != step->instance ||
           line_in(variable->instance, step->instance, 0) == line;
}

static bool find_answer(struct locator *locator, const struct step *step, uint32_t line)
{
    const struct variable *variable = locator->variable;
    uint32_t number = step - locator->rebuild->steps;
    const struct span *span = step->is_adrift ? NULL : span_at(variable, step->position);
    const struct binding *binding = span ? span->binding : NULL;
    memset(&locator->answer, 0, offsetof(struct answer, spots));
    if (binding && binding->slots[0]) {
        if (recall(locator, &locator->slots, find_in_slots, binding, number))
            return true;
        fail(locator, NEVER_HELD);
    }
    if (step->line_position != step->position && !step->is_adrift) {
        span = span_at(variable, step->line_position);
        binding = span ? span->binding : NULL;
    }
    /* An argument that is never assigned outlasts whatever the IR says of it. */
    bool is_argument = variable->argument && !variable->is_reassigned;
    if (!is_argument && binding && binding->part_count) {
        /* A debugger stops where a line starts, and there the line has not yet had its effect. */
        bool is_premature = binding->point == POINT_AFTER(statement_line(variable, line)) &&
                            binding != variable->argument && starts_line(locator, step, line);
        bool holds = !is_premature && is_current(variable, binding, line, step->line_position);
        fail(locator, holds ? NEVER_HELD : NEVER_CURRENT);
        if (holds && (recall(locator, &locator->spots, find_spots, binding, number) ||
                      find_narrow(locator, binding, number)))
            return true;
    }
    if (is_argument) {
        fail(locator, NEVER_HELD);
        return recall(locator, &locator->spots, find_spots, variable->argument, number);
    }
    bool is_in_memory = variable->versions.count && variable->versions.items[0]->is_in_memory;
    locator->answer.type = NULL;
    locator->answer.known = known_assignment(variable, is_in_memory ? NULL : span, line);
    return locator->answer.known;
}

static bool add_location(struct locator *locator, const struct step *step)
{
    struct model_location location;
    if (!answer_to_location(locator->rebuild, locator->variable, &locator->answer, &location))
        return false;
    location.range = (struct model_range){step->offset, step[1].offset};
    struct model_location *slot = ARRAY_PUSH(&locator->rebuild->model->arena, &locator->locations);
    if (slot)
        *slot = location;
    return slot;
}

static const char *reason_for(const struct locator *locator)
{
    const struct variable *variable = locator->variable;
    bool is_python = locator->rebuild->model->is_python;
    if (variable->is_handle || (variable->model->type && variable->model->type->size == 0))
        return "it is a handle that holds no data";
    if (variable->instance->steps.begin >= variable->instance->steps.end)
        return "no code is left of its scope";
    if (variable->true_bits && variable->true_bits < 8 * WORD_SIZE)
        return "Numba's optimiser computes only its low bits, since the kernel uses no others";
    if (locator->failure == NEVER_HELD)
        return "no register holds its value while it is current: IGC folded it into another "
               "instruction, or keeps it in a flag";
    if (variable->instance->is_shared)
        return "its function is inlined several times on one line, and the calls are mixed";
    if (locator->failure == NEVER_CURRENT)
        return "the optimiser moved the code, so that no line is reached while the value is its "
               "own";
    FOR_EACH (event, &variable->events)
        if (event->kind == EVENT_LOSE)
            return "the optimiser dropped its value, or IGC lost it in splitting a wide value";
    FOR_EACH (event, &variable->events)
        if (event->kind == EVENT_BIND)
            return "no code of its scope runs while it has a value";
    if (is_python && variable->events.count)
        return "Numba's optimiser left only the zeros that fill a variable without a value";
    return is_python ? "Numba's optimiser removed it" : "the optimiser removed it";
}

static void locate(struct locator *locator, struct step_range steps)
{
    const struct variable *variable = locator->variable;
    for (const struct step *step = &locator->rebuild->steps[steps.begin];
         step < &locator->rebuild->steps[steps.end]; step++) {
        uint32_t line = line_in(variable->instance, step->instance, step->line ? step->line : 1);
        if (line && (!step->line || step->is_astray))
            line = UNKNOWN_LINE;
        size_t size = offsetof(struct answer, spots);
        if (!line || !find_answer(locator, step, line)) {
            locator->is_open = false;
        } else if (size += locator->answer.count * sizeof(struct spot),
                   locator->is_open && memcmp(&locator->answer, &locator->last, size) == 0) {
            locator->locations.items[locator->locations.count - 1].range.end = step[1].offset;
        } else {
            memcpy(&locator->last, &locator->answer, size);
            locator->is_open = add_location(locator, step);
        }
    }
}

void locate_variables(struct rebuild *rebuild, struct unit *unit)
{
    FOR_EACH (each, &unit->variables) {
        struct variable *variable = *each;
        struct locator locator = {.rebuild = rebuild, .variable = variable};
        struct step_range steps = variable->instance->steps;
        bool is_known = variable->argument;
        FOR_EACH (assignment, &variable->assignments) {
            is_known |= assignment->kind != PYTHON_COMPUTED && assignment->kind != PYTHON_RANGE;
            variable->is_reassigned |=
                assignment->statement->line != variable->instance->scope->line;
        }
        if (is_known)
            locate(&locator, steps);
        for (size_t i = 0; !is_known && i < variable->steps.count; i++) {
            struct step_range own = variable->steps.items[i];
            locator.is_open = false;
            locate(&locator, (struct step_range){own.begin > steps.begin ? own.begin : steps.begin,
                                                 own.end < steps.end ? own.end : steps.end});
        }
        variable->model->locations = locator.locations.items;
        variable->model->location_count = locator.locations.count;
        variable->model->reason = locator.locations.count ? NULL : reason_for(&locator);
    }
}
