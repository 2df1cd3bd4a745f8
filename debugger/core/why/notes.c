#include "debugger/core/why/notes.h"

#include <inttypes.h>
#include <sys/param.h>

#include "dwarf/language/library.h"
#include "runtime/module.h"

enum {
    /* In instructions. It is shortened if the trace cannot hold it. */
    STRETCH_LENGTH = 1 << 17,
    /* Values that are looked at, nearest first. */
    EXAMINED_LIMIT = 8000,
    FRAME_LIMIT = 32,
};

void notes_deinit(struct notes *notes)
{
    rerun_deinit(&notes->rerun);
    free(notes->all.items);
    free(notes->wishes.items);
    free(notes->is_examined);
    free(notes->quoted.items);
}

/* ---- Lines ---- */

static struct source_line line_at(const struct model *model, uint32_t offset)
{
    struct model_frame frames[FRAME_LIMIT];
    size_t count = model_frames_at(model, offset, frames, COUNT_OF(frames));
    for (size_t i = 0; i < count; i++)
        if (frames[i].file && frames[i].line && !is_library_file(frames[i].file))
            return (struct source_line){frames[i].file, frames[i].line};
    return (struct source_line){0};
}

struct source_line notes_line_of(const struct notes *notes, uint32_t step)
{
    const struct emu_trace *trace = notes->rerun.trace;
    struct source_line line = {0};
    for (; step && !line.number; step = emu_trace_step_at(trace, step)->call)
        line = line_at(notes->rerun.execution->model, emu_trace_step_at(trace, step)->offset);
    return line;
}

const char *notes_quote(struct notes *notes, struct source_line line)
{
    FOR_EACH (known, &notes->quoted)
        if (known->line.number == line.number && known->line.path == line.path)
            return known->text;
    const struct loaded_kernel *kernel = notes->rerun.execution->launch->kernel;
    const char *text =
        line.number ? kernel_quote_line(kernel, notes->arena, line.path, line.number) : NULL;
    ARRAY_APPEND(NULL, &notes->quoted, {line, text ? text : ""});
    return text ? text : "";
}

/* ---- The first run: which values matter ---- */

static bool is_constant(const struct emu_trace *trace, uint32_t id)
{
    const struct emu_value *value = emu_trace_value(trace, id);
    if (value->kind == EMU_VALUE_REPACKED && value->input_count == 1)
        value = emu_trace_value(trace, emu_trace_inputs(trace, id)->value);
    return value->kind == EMU_VALUE_COMPUTED && !value->input_count;
}

bool notes_follows(const struct emu_trace *trace, uint32_t value, struct emu_input input)
{
    const struct emu_value *result = emu_trace_value(trace, value);
    const struct emu_value *source = emu_trace_value(trace, input.value);
    if (input.role == EMU_ROLE_ADDRESS)
        return false;
    if (input.role != EMU_ROLE_PREDICATE)
        return true;
    const struct emu_input *first = emu_trace_inputs(trace, value);
    return (first->role == EMU_ROLE_PREDICATE || is_constant(trace, first->value)) &&
           (source->lane == result->lane || source->lane == EMU_ALL_LANES ||
            result->lane == EMU_ALL_LANES);
}

struct first_run {
    struct notes *notes;
    const struct storage *storage;
    size_t size;
};

/* A caller's registers are as they were at its call. */
static void watch_root(void *context, unsigned thread, uint32_t step)
{
    const struct first_run *run = context;
    const struct storage *storage = run->storage;
    const struct rerun *rerun = &run->notes->rerun;
    if (storage->kind == STORAGE_MEMORY
            ? step == 0
            : thread == storage->thread &&
                  execution_call_depth(rerun->execution, thread) == storage->depth)
        run->notes->root = rerun_value_in(rerun, storage, run->size);
}

static bool wish_for(struct notes *notes, uint32_t step, uint32_t value)
{
    struct wish wish = {step, value, .copy = *emu_trace_value(notes->rerun.trace, value)};
    EACH_INPUT (input, notes->rerun.trace, value)
        if (wish.copy.kind == EMU_VALUE_RETURNED && input->role == EMU_ROLE_SOURCE_0)
            wish.found = input->value;
    return ARRAY_APPEND(NULL, &notes->wishes, wish);
}

/* A value's own step is for its load and its lanes, and each user's for its register. */
static bool make_wishes(struct notes *notes)
{
    const struct emu_trace *trace = notes->rerun.trace;
    uint32_t *queue = malloc(EXAMINED_LIMIT * sizeof *queue), count = 0;
    notes->is_examined = calloc(emu_trace_value_count(trace), sizeof *notes->is_examined);
    bool ok = queue && notes->is_examined;
    if (ok)
        notes->is_examined[queue[count++] = notes->root] = true;
    for (uint32_t next = 0; ok && next < count; next++) {
        const struct emu_value *value = emu_trace_value(trace, queue[next]);
        const struct emu_input *inputs = emu_trace_inputs(trace, queue[next]);
        ok = wish_for(notes, value->step, queue[next]);
        for (unsigned i = 0; ok && i < value->input_count; i++) {
            uint32_t input = inputs[i].value;
            if (!notes_follows(trace, queue[next], inputs[i]))
                continue;
            if (!notes->is_examined[input] && count < EXAMINED_LIMIT)
                notes->is_examined[queue[count++] = input] = true;
            if (notes->is_examined[input] && value->kind != EMU_VALUE_LOADED)
                ok = wish_for(notes, value->step, input);
        }
    }
    free(queue);
    ARRAY_SORT_BY(&notes->wishes, step);
    return ok;
}

/* ---- The second run: their names ---- */

struct second_run {
    struct notes *notes;
    size_t next_wish;
};

static void add_note(struct notes *notes, const struct wish *wish, const struct named *named)
{
    struct note note = {wish->value, rerun_value_in(&notes->rerun, &named->storage, named->size),
                        wish->step, .named = *named};
    struct span span = storage_find(notes->rerun.execution, &named->storage);
    /* Only a part of it was read. */
    if (wish->copy.size < named->size) {
        struct storage part = named->storage;
        part.address = wish->copy.address;
        note.writer = part.kind == STORAGE_MEMORY
                          ? rerun_value_in(&notes->rerun, &part, wish->copy.size)
                          : wish->value;
    }
    if (named->size > MIN(span.size, sizeof note.bytes))
        return;
    memcpy(note.bytes, span.bytes, named->size);
    /* Other lanes of the same instruction may have changed it first. */
    if (wish->found && wish->step == wish->copy.step && named->size == wish->copy.size) {
        note.writer = wish->found;
        memcpy(note.bytes, &wish->copy.bits, named->size);
    }
    ARRAY_APPEND(NULL, &notes->all, note);
}

/* Without variables, global memory is still told by the kernel's arguments. */
static bool name_by_argument(const struct notes *notes, const struct emu_value *loaded,
                             struct named *named)
{
    const struct launch *launch = notes->rerun.execution->launch;
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        const struct launch_argument *argument = &launch->arguments[i];
        const char *name = argument->description.name
                               ? argument->description.name
                               : launch->kernel->info->arguments.items[i].name;
        uint64_t offset = loaded->address - argument->address;
        if (!argument->address || offset >= argument->size || !name)
            continue;
        *named =
            (struct named){arena_printf(notes->arena, "the %u bytes at offset %" PRIu64 " of %s",
                                        loaded->size, offset, name),
                           DTYPE_NONE,
                           {.address = loaded->address},
                           .size = loaded->size};
        return named->name;
    }
    return false;
}

static void note_load(struct notes *notes, const struct namer *namer, const struct wish *wish)
{
    const struct emu_value *loaded = &wish->copy;
    struct storage storage = {STORAGE_MEMORY, namer->lane.thread, loaded->space,
                              .address = loaded->address};
    struct named named;
    while (storage.address < loaded->address + loaded->size &&
           name_memory(namer, &storage, &named)) {
        add_note(notes, wish, &named);
        storage.address = named.storage.address + named.size;
    }
    if (storage.address == loaded->address && loaded->space == EMU_SPACE_GLOBAL &&
        name_by_argument(notes, loaded, &named))
        add_note(notes, wish, &named);
}

static void grant(struct notes *notes, unsigned thread, struct wish *wish)
{
    const struct execution *execution = notes->rerun.execution;
    const struct emu_value *value = &wish->copy;
    const struct emu_thread *emulated = execution->threads[thread].emulated;
    struct namer namer = {&notes->rerun,
                          value->lane == EMU_ALL_LANES ? execution_first_lane(execution, thread)
                                                       : (struct lane){thread, value->lane},
                          notes_quote(notes, line_at(execution->model, emu_thread_ip(emulated))),
                          notes->arena};
    struct named named;
    bool is_read = value->kind == EMU_VALUE_LOADED || value->kind == EMU_VALUE_RETURNED;
    wish->active_lanes = emu_thread_active_lanes(emulated);
    if (value->step == wish->step && is_read && value->is_in_memory)
        note_load(notes, &namer, wish);
    else if (value->step < wish->step && name_value(&namer, wish->value, &named))
        add_note(notes, wish, &named);
}

/* An initial value is in the trace only once its first reader has run. */
static void name_arguments(const struct second_run *run, uint32_t step)
{
    struct notes *notes = run->notes;
    for (size_t i = run->next_wish; i-- > 0 && notes->wishes.items[i].step == step;) {
        const struct wish *wish = &notes->wishes.items[i];
        unsigned thread = emu_trace_step_at(notes->rerun.trace, step)->thread;
        if (wish->copy.kind != EMU_VALUE_INITIAL || wish->copy.is_in_memory ||
            wish->copy.step != step ||
            execution_state(notes->rerun.execution, thread) == EMU_THREAD_DONE)
            continue;
        struct namer namer = {&notes->rerun, execution_first_lane(notes->rerun.execution, thread),
                              "", notes->arena};
        struct named named;
        if (name_value(&namer, wish->value, &named) && named.is_parameter)
            add_note(notes, wish, &named);
    }
}

static void grant_wishes(void *context, unsigned thread, uint32_t step)
{
    struct second_run *run = context;
    struct notes *notes = run->notes;
    name_arguments(run, step - 1);
    for (; run->next_wish < notes->wishes.count && notes->wishes.items[run->next_wish].step <= step;
         run->next_wish++)
        if (notes->wishes.items[run->next_wish].step == step)
            grant(notes, thread, &notes->wishes.items[run->next_wish]);
}

bool notes_take(struct notes *notes, const struct history *history, const struct storage *storage,
                size_t size, struct moment end)
{
    struct first_run first = {notes, storage, size};
    struct rerun *rerun = &notes->rerun;
    for (uint64_t length = STRETCH_LENGTH;; length /= 8) {
        notes->start = moment_before(end, length);
        notes->root = 0;
        if (!length || !rerun_open(rerun, history, notes->start))
            return false;
        if (rerun_trace(rerun, end, watch_root, &first))
            break;
        rerun_deinit(rerun);
    }
    watch_root(&first, storage->thread, 0);
    if (emu_trace_value(rerun->trace, notes->root)->kind == EMU_VALUE_INITIAL)
        return true;
    bool ok = make_wishes(notes);
    rerun_deinit(rerun);
    ok = ok && rerun_open(rerun, history, notes->start) &&
         rerun_trace(rerun, end, grant_wishes, &(struct second_run){.notes = notes});
    ARRAY_SORT_BY(&notes->all, value);
    return ok;
}

const struct note *notes_on(const struct notes *notes, uint32_t value, size_t *count)
{
    size_t first = ARRAY_SEEK(&notes->all, value, value);
    *count = ARRAY_SEEK(&notes->all, value, value + 1) - first;
    return *count ? &notes->all.items[first] : NULL;
}

uint32_t notes_active_lanes(const struct notes *notes, uint32_t step)
{
    size_t at = ARRAY_SEEK(&notes->wishes, step, step);
    return at < notes->wishes.count && notes->wishes.items[at].step == step
               ? notes->wishes.items[at].active_lanes
               : 0;
}
