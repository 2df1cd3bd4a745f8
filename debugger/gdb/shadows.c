#include "debugger/gdb/shadows.h"

#include <stdlib.h>
#include <string.h>

#include "debugger/gdb/addresses.h"
#include "debugger/gdb/variables.h"

static bool is_whole(const struct model_location *location)
{
    for (size_t i = 0; i < location->piece_count; i++)
        if (!location->pieces[i].lower)
            return false;
    return true;
}

bool shadow_suits(const struct model_variable *variable, const struct model_scope *function)
{
    if (!variable->type || !variable->location_count || variable->type->size > SHADOW_SIZE_LIMIT)
        return false;
    for (size_t i = 0; i < variable->location_count; i++)
        if (!is_whole(&variable->locations[i]))
            return false;
    const struct model_location *first = variable->locations;
    enum place_space space = first->pieces->lower->space;
    bool is_in_memory = first->piece_count == 1 && !first->stored_type &&
                        (space == PLACE_GLOBAL || space == PLACE_SCRATCH || space == PLACE_LOCAL);
    return !is_in_memory || variable->location_count > 1 ||
           first->range.begin > function->prologue_end ||
           first->range.end < function->ranges[0].end;
}

static bool take_value(struct shadow *shadow, uint32_t offset)
{
    struct view view = {.process = shadow->process, .is_work_item = true, .lane = shadow->lane};
    uint8_t bytes[SHADOW_SIZE_LIMIT];
    if (!variable_read(&view, shadow->depth, offset, shadow->variable, bytes) ||
        (shadow->value.is_known && memcmp(bytes, shadow->value.bytes, shadow->size) == 0))
        return false;
    shadow->previous = shadow->value;
    shadow->value.is_known = true;
    memcpy(shadow->value.bytes, bytes, shadow->size);
    return true;
}

struct shadow *shadow_create(struct process *process, const struct model_variable *variable,
                             struct lane lane, unsigned depth, uint32_t offset)
{
    struct shadow *shadow = malloc(sizeof *shadow), *next = process->shadows;
    if (!shadow)
        return NULL;
    *shadow = (struct shadow){
        .next = next,
        .process = process,
        .address = next ? next->address + SHADOW_SIZE_LIMIT : ADDRESS_SHADOWS,
        .size = variable->type->size,
        .variable = variable,
        .group_index = process->execution->group_index,
        .lane = lane,
        .depth = depth,
    };
    take_value(shadow, offset);
    return process->shadows = shadow;
}

bool shadow_update(struct shadow *shadow)
{
    const struct execution *execution = shadow->process->execution;
    if (!shadow->variable || shadow->group_index != execution->group_index ||
        execution_state(execution, shadow->lane.thread) == EMU_THREAD_DONE ||
        !execution_lane_is_active(execution, shadow->lane))
        return false;
    unsigned depth;
    uint32_t offset = execution_lane_offset(execution, shadow->lane, &depth);
    return depth == shadow->depth && take_value(shadow, offset);
}

struct shadow *shadows_find(struct shadow *shadows, uint64_t address)
{
    while (shadows && address - shadows->address >= shadows->size)
        shadows = shadows->next;
    return shadows;
}

void shadows_restart(struct shadow *shadows)
{
    for (; shadows; shadows = shadows->next) {
        shadows->value.is_known = false;
        shadow_update(shadows);
    }
}

void shadows_end_launch(struct shadow *shadows)
{
    for (; shadows; shadows = shadows->next) {
        shadows->variable = NULL;
        shadows->value.is_known = false;
    }
}

void shadows_destroy(struct shadow *shadows)
{
    for (struct shadow *next; shadows; shadows = next) {
        next = shadows->next;
        free(shadows);
    }
}
