#include "debugger/core/why/inputs.h"

#include <limits.h>
#include <sys/param.h>

/* Between a value and its home. */
#define MOVE_LIMIT 64

void input_finder_deinit(struct input_finder *finder)
{
    free(finder->met);
    free(finder->homes);
}

void inputs_deinit(struct inputs *sources)
{
    free(sources->all.items);
}

/* The latest input that is data; 0 if there is none. */
static uint32_t latest_data(const struct emu_trace *trace, uint32_t id)
{
    uint32_t latest = 0;
    EACH_INPUT (input, trace, id)
        latest = input->role < EMU_ROLE_PREDICATE ? MAX(latest, (uint32_t)input->value) : latest;
    return latest;
}

uint32_t inputs_definition(const struct notes *notes, uint32_t id)
{
    const struct emu_trace *trace = notes->rerun.trace;
    for (;;) {
        const struct emu_value *value = emu_trace_value(trace, id);
        uint32_t source = latest_data(trace, id);
        bool was_kept = value->kind == EMU_VALUE_COMPUTED && value->is_copy && source &&
                        emu_trace_inputs(trace, id)->role == EMU_ROLE_OTHER_DATA;
        if (!source || !(was_kept || value->kind == EMU_VALUE_REPACKED ||
                         (value->is_copy && !notes_line_of(notes, value->step).number &&
                          notes->rerun.execution->model->producer)))
            return id;
        id = source;
    }
}

/* LLVM's phi becomes a move that has the line of the loop or the branch. */
uint32_t inputs_assignment(struct notes *notes, uint32_t id, const char *name)
{
    const struct emu_trace *trace = notes->rerun.trace;
    for (;;) {
        const struct emu_value *value = emu_trace_value(trace, id);
        const char *line = notes_quote(notes, notes_line_of(notes, value->step));
        if (value->kind != EMU_VALUE_COMPUTED || !value->is_copy || !*line ||
            name_is_on_line(line, name))
            return id;
        uint32_t earlier = inputs_definition(notes, latest_data(trace, id));
        const struct emu_value *source = emu_trace_value(trace, earlier);
        if (source->kind == EMU_VALUE_INITIAL ||
            (source->lane != value->lane && source->lane != EMU_ALL_LANES))
            return id;
        id = earlier;
    }
}

bool inputs_is_from_launch(const struct notes *notes, uint32_t id)
{
    const struct emu_trace *trace = notes->rerun.trace;
    const struct emu_value *value;
    while ((value = emu_trace_value(trace, id))->is_copy || value->kind == EMU_VALUE_REPACKED)
        id = latest_data(trace, id);
    return id && value->kind == EMU_VALUE_INITIAL && !value->is_in_memory &&
           !rerun_is_change(&notes->rerun, id) && moment_starts_group(notes->start);
}

/* ---- Bytes that are only moved ---- */

struct byte_range {
    uint8_t start, size;
};

static bool is_move(const struct emu_value *value)
{
    return value->is_copy || value->kind == EMU_VALUE_REPACKED;
}

static bool same_bytes(const struct emu_value *a, unsigned in_a, const struct emu_value *b,
                       struct byte_range in_b)
{
    return memcmp((const uint8_t *)&a->bits + in_a, (const uint8_t *)&b->bits + in_b.start,
                  in_b.size) == 0;
}

/* Which bytes of a move's input are within some of its own: none, if the size is 0. `skipped` gets
 * how many of those come before them. False if that cannot be told. */
static bool map_range(const struct emu_trace *trace, uint32_t id, unsigned index,
                      struct byte_range *range, unsigned *skipped)
{
    const struct emu_value *value = emu_trace_value(trace, id);
    const struct emu_input *inputs = emu_trace_inputs(trace, id);
    const struct emu_value *input = emu_trace_value(trace, inputs[index].value);
    bool is_repacked = value->kind == EMU_VALUE_REPACKED;
    /* Where the input's first byte would be in the value. */
    int origin = is_repacked ? -value->first_byte : 0, end = origin;
    for (unsigned i = 0; is_repacked && i < value->input_count; i++) {
        origin += i < index ? emu_trace_value(trace, inputs[i].value)->size : 0;
        end += emu_trace_value(trace, inputs[i].value)->size;
    }
    /* Parts that are not side by side add up to more. */
    if (is_repacked && value->input_count > 1 && end < value->size)
        return false;
    if (is_repacked &&
        end - emu_trace_value(trace, inputs[value->input_count - 1].value)->size >= value->size)
        return false;
    int first = MAX(range->start, origin);
    int last = MIN(range->start + range->size, origin + input->size);
    *skipped = first - range->start;
    *range =
        last > first ? (struct byte_range){first - origin, last - first} : (struct byte_range){0};
    return !range->size || same_bytes(value, first, input, *range);
}

/* Narrow numbers are also packed and unpacked by shifts and `or`, which the bits give away. */
static bool map_shifted(const struct emu_value *value, const struct emu_value *input,
                        struct byte_range *range)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * value->size);
    for (int bytes = 2; value->bits && bytes < (int)sizeof mask; bytes += 2) {
        int origin = (input->bits << 8 * bytes & mask) == value->bits   ? bytes
                     : (input->bits >> 8 * bytes & mask) == value->bits ? -bytes
                                                                        : 0;
        int first = MAX(range->start, origin);
        int last = MIN(range->start + range->size, origin + input->size);
        if (origin && last > first) {
            *range = (struct byte_range){first - origin, last - first};
            return true;
        }
    }
    return false;
}

static bool map_packed(const struct emu_trace *trace, uint32_t id, unsigned index,
                       struct byte_range *range)
{
    const struct emu_value *value = emu_trace_value(trace, id);
    const struct emu_input *inputs = emu_trace_inputs(trace, id);
    const struct emu_value *input = emu_trace_value(trace, inputs[index].value);
    if (value->kind != EMU_VALUE_COMPUTED || type_is_float(value->type))
        return false;
    if (value->input_count == 1)
        return map_shifted(value, input, range);
    uint64_t merged = 0;
    for (unsigned i = 0; i < value->input_count; i++)
        merged |= emu_trace_value(trace, inputs[i].value)->bits;
    uint64_t part = UINT64_MAX >> (64 - 8 * range->size) << 8 * range->start;
    if (range->size == value->size || merged != value->bits || !(value->bits & part))
        return false;
    range->size = input->bits & part ? MIN(range->size, input->size - range->start) : 0;
    return true;
}

/* ---- Triton's variables ---- */

/* The kernel only writes their homes, and goes on with the registers. A block may change its layout
 * on the way there, through local memory. */
static void mark_home(struct input_finder *finder, uint32_t id, struct byte_range range,
                      struct home home, unsigned depth)
{
    const struct emu_trace *trace = finder->notes->rerun.trace;
    const struct emu_value *value = emu_trace_value(trace, id);
    const struct emu_input *inputs = emu_trace_inputs(trace, id);
    if (finder->homes[id].of[range.start].store)
        return;
    for (unsigned i = 0; i < range.size; i++)
        finder->homes[id].of[range.start + i] = (struct home){home.store, home.byte + i};
    if (!is_move(value) || depth == MOVE_LIMIT ||
        (value->kind == EMU_VALUE_LOADED && value->space == EMU_SPACE_GLOBAL))
        return;
    for (unsigned i = 0, skipped; i < value->input_count; i++) {
        struct byte_range part = range;
        if (inputs[i].role < EMU_ROLE_PREDICATE && map_range(trace, id, i, &part, &skipped) &&
            part.size)
            mark_home(finder, inputs[i].value, part, (struct home){home.store, home.byte + skipped},
                      depth + 1);
    }
}

static bool find_homes(struct input_finder *finder)
{
    const struct rerun *rerun = &finder->notes->rerun;
    uint32_t count = emu_trace_value_count(rerun->trace);
    finder->homes = calloc(count, sizeof *finder->homes);
    for (uint32_t id = 1; finder->homes && id < count; id++) {
        const struct emu_value *value = emu_trace_value(rerun->trace, id);
        if (value->kind == EMU_VALUE_STORED &&
            storage_is_copy(rerun->execution,
                            &(struct storage){.space = value->space, .address = value->address}))
            mark_home(finder, id, (struct byte_range){0, value->size}, (struct home){id, 0}, 0);
    }
    return finder->homes;
}

/* ---- The walk ---- */

struct visit {
    uint32_t value;
    /* Only copies lie between it and the definition. */
    bool is_same;
    /* The bytes that were used. */
    struct byte_range range;
    /* That of the nearest value on the way that has one. */
    uint8_t lane;
};

struct walk {
    struct input_finder *finder;
    const struct emu_trace *trace;
    uint32_t definition;
    struct source_line line;
    const char *name;
    struct inputs *sources;
    ARRAY(struct visit) waiting;
    bool failed;
};

/* A complex number is loaded in two parts. */
static bool is_same_reading(const struct note *a, const struct note *b)
{
    const struct storage *one = &a->named.storage, *other = &b->named.storage;
    return strcmp(a->named.name, b->named.name) == 0 &&
           (a->writer == b->writer ||
            (one->kind == STORAGE_MEMORY && one->address == other->address &&
             memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0));
}

static void add_source(struct walk *walk, const struct note *note)
{
    FOR_EACH (known, &walk->sources->all)
        if (is_same_reading(known, note))
            return;
    walk->failed |= !ARRAY_APPEND(NULL, &walk->sources->all, *note);
}

static bool is_on_same_line(const struct walk *walk, uint32_t id)
{
    struct source_line line =
        notes_line_of(walk->finder->notes, emu_trace_value(walk->trace, id)->step);
    return line.number == walk->line.number && line.path == walk->line.path;
}

/* Returns the byte after the element that has that one, or 0 if it has no home. */
static unsigned take_home_at(struct walk *walk, const struct visit *visit, unsigned at)
{
    const struct notes *notes = walk->finder->notes;
    struct home home = walk->finder->homes[visit->value].of[at];
    const struct emu_value *value = emu_trace_value(walk->trace, visit->value);
    uint64_t address = emu_trace_value(walk->trace, home.store)->address + home.byte;
    struct note note = {visit->value, home.store, .step = value->step};
    if (!home.store || home.store >= walk->definition ||
        (visit->is_same && is_on_same_line(walk, home.store)) ||
        !name_home(notes->rerun.execution->model, address, notes->arena, &note.named))
        return 0;
    uint64_t start = at - (address - note.named.storage.address);
    if (start >= value->size || note.named.size > value->size - start)
        return 0;
    memcpy(note.bytes, (const uint8_t *)&value->bits + start, note.named.size);
    add_source(walk, &note);
    return start + note.named.size;
}

static bool take_home(struct walk *walk, const struct visit *visit)
{
    unsigned at = visit->range.start, end = at + visit->range.size;
    while (walk->finder->homes && at < end && (at = take_home_at(walk, visit, at)))
        continue;
    return at >= end;
}

/* A variable in a register is no source of its own statement's result, but its old value is. */
static bool take_variable(struct walk *walk, const struct visit *visit)
{
    size_t count;
    const struct note *note = notes_on(walk->finder->notes, visit->value, &count);
    for (; count; count--, note++) {
        if (note->named.storage.kind != STORAGE_REGISTERS)
            continue;
        uint32_t definition = inputs_definition(walk->finder->notes, note->writer);
        bool is_initial = emu_trace_value(walk->trace, definition)->kind == EMU_VALUE_INITIAL;
        if (strcmp(note->named.name, walk->name) == 0
                ? !visit->is_same
                : is_initial || !is_on_same_line(walk, definition)) {
            add_source(walk, note);
            return true;
        }
    }
    return false;
}

/* Of two halves that were loaded as one, perhaps only one is used. */
static bool take_elements(struct walk *walk, const struct visit *visit)
{
    uint64_t first = emu_trace_value(walk->trace, visit->value)->address + visit->range.start;
    size_t count;
    bool has_any = false;
    for (const struct note *note = notes_on(walk->finder->notes, visit->value, &count); count;
         count--, note++) {
        const struct storage *storage = &note->named.storage;
        if (storage->kind == STORAGE_MEMORY && storage->address < first + visit->range.size &&
            first < storage->address + note->named.size) {
            add_source(walk, note);
            has_any = true;
        }
    }
    return has_any;
}

/* Whether something that has no name was there before the trace began, and was no argument. */
static bool is_unknown(const struct walk *walk, const struct emu_value *value)
{
    if (value->kind == EMU_VALUE_LOADED && !value->is_in_memory)
        return true;
    return value->kind == EMU_VALUE_INITIAL && !moment_starts_group(walk->finder->notes->start);
}

/* Returns whether any of those bytes is new to this search. */
static bool meet(struct input_finder *finder, const struct visit *visit)
{
    uint32_t *met = &finder->met[visit->value];
    uint32_t before =
        *met >> CHAR_BIT == finder->search_count ? *met : finder->search_count << CHAR_BIT;
    *met = before | ((1U << visit->range.size) - 1) << visit->range.start;
    return *met != before;
}

static void push_inputs(struct walk *walk, const struct visit *visit)
{
    const struct emu_value *value = emu_trace_value(walk->trace, visit->value);
    const struct emu_input *inputs = emu_trace_inputs(walk->trace, visit->value);
    walk->sources->is_partial |= is_unknown(walk, value);
    for (unsigned i = 0; i < value->input_count; i++) {
        struct visit next = {inputs[i].value, visit->is_same && is_move(value), visit->range,
                             value->lane == EMU_ALL_LANES ? visit->lane : value->lane};
        const struct emu_value *input = emu_trace_value(walk->trace, next.value);
        /* IGC moves the flags of all lanes as one word. */
        if (input->kind == EMU_VALUE_FLAG && input->lane != next.lane &&
            input->lane != EMU_ALL_LANES && next.lane != EMU_ALL_LANES)
            continue;
        if ((value->kind == EMU_VALUE_ATOMIC && inputs[i].role == EMU_ROLE_OTHER_DATA) ||
            !notes_follows(walk->trace, visit->value, inputs[i]))
            continue;
        if (!(is_move(value) ? map_range(walk->trace, visit->value, i, &next.range, &(unsigned){0})
                             : map_packed(walk->trace, visit->value, i, &next.range)))
            next.range = (struct byte_range){0, input->size};
        if (meet(walk->finder, &next))
            walk->failed |= !ARRAY_APPEND(NULL, &walk->waiting, next);
    }
}

/* One store may write several elements. */
static struct byte_range range_of(const struct emu_value *value, const struct named *written)
{
    uint64_t start = written->storage.address - value->address;
    return value->kind == EMU_VALUE_STORED && written->storage.kind == STORAGE_MEMORY &&
                   start < value->size && written->size <= value->size - start
               ? (struct byte_range){start, written->size}
               : (struct byte_range){0, value->size};
}

/* In the marked build only a load from global memory needs a note; the homes name all else. */
static bool can_pass(const struct input_finder *finder, uint32_t id)
{
    const struct emu_value *value = emu_trace_value(finder->notes->rerun.trace, id);
    return finder->notes->is_examined[id] ||
           (finder->homes && !(value->is_in_memory && value->space == EMU_SPACE_GLOBAL));
}

static int compare_notes(const void *left, const void *right)
{
    const struct note *a = left, *b = right;
    return a->value != b->value ? COMPARE(a->value, b->value)
                                : COMPARE(a->named.storage.address, b->named.storage.address);
}

bool inputs_find(struct input_finder *finder, uint32_t definition, const struct named *written,
                 struct inputs *sources)
{
    const struct notes *notes = finder->notes;
    const struct emu_trace *trace = notes->rerun.trace;
    if ((!finder->met && !(finder->met = calloc(emu_trace_value_count(trace), sizeof(uint32_t)))) ||
        (model_is_marked(notes->rerun.execution->model) && !finder->homes && !find_homes(finder)))
        return false;
    finder->search_count++;
    struct walk walk = {
        finder,        trace,
        definition,    notes_line_of(notes, emu_trace_value(trace, definition)->step),
        written->name, .sources = sources};
    struct visit first = {definition, true, range_of(emu_trace_value(trace, definition), written),
                          EMU_ALL_LANES};
    if (!take_elements(&walk, &first))
        push_inputs(&walk, &first);
    for (size_t next = 0; next < walk.waiting.count; next++) {
        struct visit visit = walk.waiting.items[next];
        if (take_home(&walk, &visit) || take_variable(&walk, &visit) ||
            take_elements(&walk, &visit))
            continue;
        if (can_pass(finder, visit.value))
            push_inputs(&walk, &visit);
        else
            sources->is_partial = true;
    }
    free(walk.waiting.items);
    return !walk.failed;
}

void inputs_sort(struct inputs *sources, size_t count)
{
    if (count)
        qsort(sources->all.items, count, sizeof *sources->all.items, compare_notes);
}
