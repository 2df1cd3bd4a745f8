#include "debugger/core/source-level/triggers.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "debugger/core/source-level/places.h"

static void destroy(struct trigger *trigger)
{
    expression_destroy(trigger->condition);
    log_message_deinit(&trigger->message);
    arena_deinit(&trigger->arena);
    free(trigger);
}

void triggers_deinit(struct triggers *triggers)
{
    FOR_EACH (trigger, &triggers->all)
        destroy(*trigger);
    FOR_EACH (data, &triggers->data)
        watched_deinit(&data->watched);
    arena_deinit(&triggers->arena);
    *triggers = (struct triggers){.debugger = triggers->debugger};
}

uint64_t triggers_name_data(struct triggers *triggers, const char *text, const struct frame *frame,
                            struct error *error)
{
    struct trigger_data *data = ARRAY_PUSH(&triggers->arena, &triggers->data);
    if (!data)
        return error_no_memory(error);
    data->text = arena_strdup(&triggers->arena, text);
    if (data->text ? watched_init(&data->watched, triggers->debugger, text, frame, error)
                   : error_no_memory(error))
        return triggers->data.count;
    watched_deinit(&data->watched);
    triggers->data.count--;
    return 0;
}

const struct trigger_data *triggers_find_data(const struct triggers *triggers, uint64_t number)
{
    return number - 1 < triggers->data.count ? &triggers->data.items[number - 1] : NULL;
}

static bool check_data(const struct triggers *triggers, const struct trigger_wish *wish,
                       struct error *error)
{
    const struct trigger_data *data = triggers_find_data(triggers, wish->number);
    if (!data)
        return error_set(error, "its data is not of this session");
    return wish->access == WATCH_WRITES || watched_shows_reads(&data->watched) ||
           error_set(error, "reads can be watched only in a buffer or in local memory");
}

static bool parse_condition(struct trigger *trigger, struct error *error)
{
    trigger->condition = expression_parse(trigger->wish.condition, error);
    if (!trigger->condition)
        return false;
    expression_prefer_python(trigger->condition);
    return !expression_assigns(trigger->condition) ||
           error_set(error, "SyntaxError: a condition cannot assign; compare with ==");
}

static bool compile(const struct triggers *triggers, struct trigger *trigger, struct error *error)
{
    const struct trigger_wish *wish = &trigger->wish;
    trigger->hit_rule = HIT_RULE_ALWAYS;
    return (wish->kind != TRIGGER_DATA || check_data(triggers, wish, error)) &&
           (!*wish->condition || parse_condition(trigger, error)) &&
           (!*wish->hit_rule || hit_rule_parse(wish->hit_rule, &trigger->hit_rule, error)) &&
           log_message_parse(&trigger->message, wish->message, error);
}

static struct trigger *create(struct triggers *triggers, const struct trigger_wish *wish)
{
    struct trigger *trigger = calloc(1, sizeof *trigger);
    if (!trigger)
        return NULL;
    struct arena *arena = &trigger->arena;
    struct error error;
    trigger->id = ++triggers->last_id;
    trigger->wish = (struct trigger_wish){wish->kind,
                                          arena_strdup(arena, wish->name),
                                          wish->number,
                                          wish->access,
                                          arena_strdup(arena, wish->condition),
                                          arena_strdup(arena, wish->hit_rule),
                                          arena_strdup(arena, wish->message)};
    if (!arena->failed && !compile(triggers, trigger, &error))
        trigger->problem = arena_strdup(arena, error.message);
    if (!arena->failed && ARRAY_APPEND(&triggers->arena, &triggers->all, trigger))
        return trigger;
    destroy(trigger);
    return NULL;
}

static bool is_same_wish(const struct trigger_wish *a, const struct trigger_wish *b)
{
    return a->number == b->number && a->access == b->access && strcmp(a->name, b->name) == 0 &&
           strcmp(a->condition, b->condition) == 0 && strcmp(a->hit_rule, b->hit_rule) == 0 &&
           strcmp(a->message, b->message) == 0;
}

void triggers_begin_change(struct triggers *triggers, enum trigger_kind kind, const char *path)
{
    FOR_EACH (each, &triggers->all)
        (*each)->is_outgoing = (*each)->wish.kind == kind &&
                               (kind != TRIGGER_LINE || strcmp((*each)->wish.name, path) == 0);
}

struct trigger *triggers_add(struct triggers *triggers, const struct trigger_wish *wish)
{
    FOR_EACH (each, &triggers->all) {
        if ((*each)->is_outgoing && is_same_wish(&(*each)->wish, wish)) {
            (*each)->is_outgoing = false;
            return *each;
        }
    }
    return create(triggers, wish);
}

static void enable_watchpoints(struct triggers *triggers)
{
    struct watchpoints *watchpoints = &triggers->debugger->watchpoints;
    FOR_EACH (watchpoint, &watchpoints->all)
        watchpoint->is_enabled = false;
    FOR_EACH (each, &triggers->all) {
        struct trigger *trigger = *each;
        if (trigger->wish.kind == TRIGGER_DATA && !trigger->problem)
            trigger->is_placed =
                watched_enable(&triggers_find_data(triggers, trigger->wish.number)->watched,
                               watchpoints, trigger->wish.access, trigger->id);
    }
}

void triggers_end_change(struct triggers *triggers)
{
    size_t kept = 0;
    FOR_EACH (each, &triggers->all) {
        if ((*each)->is_outgoing)
            destroy(*each);
        else
            triggers->all.items[kept++] = *each;
    }
    triggers->all.count = kept;
    triggers->placed_kernel = 0;
    triggers_place(triggers);
    enable_watchpoints(triggers);
}

/* An editor may know a file through a symbolic link that the compiler did not take. */
static bool is_same_file(const struct triggers *triggers, const char *compiled, const char *wished)
{
    if (strcmp(compiled, wished) == 0)
        return true;
    if (access(compiled, F_OK) == 0)
        return file_is_same(compiled, wished);
    return triggers->sources_have_moved &&
           strcmp(file_base_name(compiled), file_base_name(wished)) == 0;
}

static struct places find_places(const struct triggers *triggers, const struct trigger_wish *wish,
                                 struct arena *arena)
{
    const struct model *model = triggers->debugger->execution->model;
    const struct loaded_kernel *kernel = triggers->debugger->execution->launch->kernel;
    struct places places = {0};
    uint64_t offset = wish->number - kernel->address;
    if (wish->kind == TRIGGER_FUNCTION)
        places_of_function(model, wish->name, arena, &places);
    if (wish->kind == TRIGGER_INSTRUCTION && offset < kernel->code_size &&
        offset % EMU_CODE_ALIGNMENT == 0 && emu_program_text(kernel->program, (uint32_t)offset))
        ARRAY_APPEND(arena, &places, (uint32_t)offset);
    for (size_t i = 0; wish->kind == TRIGGER_LINE && i < model->file_count; i++)
        if (is_same_file(triggers, model->files[i]->path, wish->name))
            places_of_line(model, model->files[i], (uint32_t)wish->number, arena, &places);
    return places;
}

/* A breakpoint's condition is the list of the triggers at its address, by their positions. */
static size_t count_listed(const struct buffer *list)
{
    return list->size / sizeof(size_t);
}

static struct trigger *listed(const struct triggers *triggers, const struct buffer *list, size_t n)
{
    size_t position;
    memcpy(&position, list->data + n * sizeof position, sizeof position);
    return triggers->all.items[position];
}

static bool attach(struct triggers *triggers, size_t position, uint64_t address)
{
    struct breakpoints *breakpoints = &triggers->debugger->breakpoints;
    struct breakpoint *breakpoint = (struct breakpoint *)breakpoints_find(breakpoints, address);
    if (!breakpoint && !(breakpoint = breakpoints_insert(breakpoints, address)))
        return false;
    struct buffer *list = &breakpoint->condition;
    size_t count = count_listed(list);
    if (count == 0 || listed(triggers, list, count - 1) != triggers->all.items[position])
        buffer_append(list, &position, sizeof position);
    return !list->failed;
}

static bool place(struct triggers *triggers, size_t position)
{
    const struct execution *execution = triggers->debugger->execution;
    struct trigger *trigger = triggers->all.items[position];
    SCOPED(arena) arena = {0};
    struct places places = find_places(triggers, &trigger->wish, &arena);
    FOR_EACH (offset, &places)
        if (!attach(triggers, position, execution->launch->kernel->address + *offset))
            return false;
    if (places.count && !trigger->is_placed) {
        const struct model_line *row = model_line_at(execution->model, places.items[0]);
        trigger->is_placed = trigger->has_news = true;
        trigger->line = row ? row->line : 0;
    }
    return !arena.failed;
}

void triggers_place(struct triggers *triggers)
{
    struct debugger *debugger = triggers->debugger;
    struct breakpoints *breakpoints = &debugger->breakpoints;
    if (!debugger->execution ||
        (triggers->placed_kernel &&
         triggers->placed_kernel == debugger->execution->launch->kernel->id))
        return;
    triggers->placed_kernel = debugger->execution->launch->kernel->id;
    while (breakpoints->all.count)
        breakpoints_remove(breakpoints, breakpoints->all.items[0].address);
    for (size_t i = 0; i < triggers->all.count; i++)
        if (!triggers->all.items[i]->problem && !place(triggers, i))
            debugger->front_end.warn(debugger->front_end.context,
                                     "a breakpoint is left out, since memory ran out");
}

static bool may_act(const struct triggers *triggers, const struct trigger *trigger)
{
    return !triggers->debugger->is_going_backwards ||
           (!*trigger->wish.hit_rule && !*trigger->wish.message);
}

uint32_t triggers_test(const struct triggers *triggers, const struct buffer *condition,
                       unsigned thread, uint32_t lanes)
{
    uint32_t holding = 0;
    for (size_t i = 0; i < count_listed(condition); i++) {
        const struct trigger *trigger = listed(triggers, condition, i);
        uint32_t failed = 0;
        struct error error;
        if (!may_act(triggers, trigger))
            continue;
        holding |= trigger->condition
                       ? expression_test(trigger->condition, triggers->debugger->execution, thread,
                                         lanes, &failed, &error)
                       : lanes;
        holding |= failed;
    }
    return holding;
}

static bool hit(const struct triggers *triggers, struct trigger *trigger, struct lane lane,
                struct buffer *log)
{
    const struct execution *execution = triggers->debugger->execution;
    uint32_t failed = 0;
    struct error error;
    if (!may_act(triggers, trigger))
        return false;
    bool holds = !trigger->condition || expression_test(trigger->condition, execution, lane.thread,
                                                        lane_bit(lane), &failed, &error);
    if (failed) {
        buffer_printf(log, "The condition %s has failed: %s\n", trigger->wish.condition,
                      error.message);
        return true;
    }
    if (!holds || triggers->debugger->is_going_backwards)
        return holds;
    if (!hit_rule_holds(&trigger->hit_rule, ++trigger->hits))
        return false;
    struct frame frame;
    if (*trigger->wish.message)
        log_message_print(&trigger->message, frame_find(execution, lane, 0, &frame) ? &frame : NULL,
                          log);
    return !*trigger->wish.message;
}

bool triggers_hit(struct triggers *triggers, const struct stop *stop, struct buffer *log)
{
    const struct debugger *debugger = triggers->debugger;
    const struct execution *execution = debugger->execution;
    if (stop->reason == STOP_WATCHPOINT) {
        FOR_EACH (each, &triggers->all)
            if ((*each)->id == stop->watchpoint->label)
                return (*each)->has_stopped = hit(triggers, *each, stop->lane, log);
        return false;
    }
    const struct breakpoint *breakpoint = breakpoints_find(
        &debugger->breakpoints,
        execution->launch->kernel->address + execution_lane_offset(execution, stop->lane, NULL));
    bool stops = false;
    for (size_t i = 0; breakpoint && i < count_listed(&breakpoint->condition); i++) {
        struct trigger *trigger = listed(triggers, &breakpoint->condition, i);
        stops |= trigger->has_stopped = hit(triggers, trigger, stop->lane, log);
    }
    return stops;
}
