#include "debugger/core/source-level/watched.h"

#include "debugger/core/expression/ndarray.h"

static bool has_shared_address(const struct object_description *value)
{
    return value->is_in_memory && layout_is_packed(&value->layout) &&
           (storage_is_in(&value->storage, EMU_SPACE_GLOBAL) ||
            storage_is_in(&value->storage, EMU_SPACE_LOCAL));
}

bool watched_init(struct watched *watched, struct debugger *debugger, const char *text,
                  const struct frame *frame, struct error *error)
{
    SCOPED(arena) arena = {0};
    *watched = (struct watched){.expression = expression_parse(text, error)};
    const struct object *object =
        watched->expression
            ? expression_evaluate(watched->expression, frame, MEANING_PYTHON, &arena, error)
            : NULL;
    if (!object)
        return false;
    struct object_description value = object_describe(object);
    if (value.class == OBJECT_CLASS_OTHER || value.element_count == 0)
        return error_set(error, "only a number or an array of some can be watched");
    struct watchpoint *watchpoint = &watched->watchpoint;
    *watchpoint =
        (struct watchpoint){.size = (uint64_t)value.element_count * dtypes[value.dtype].size,
                            .storage = value.storage,
                            .launch_number = debugger->watchpoints.launch_number,
                            .group_index = frame->execution->group_index,
                            .owner = frame->lane};
    if (has_shared_address(&value))
        return true;
    if (watchpoint->size > TRACKED_SIZE_LIMIT)
        return error_set(error,
                         "a watched value that is not contiguous in a buffer or in local memory "
                         "may have at most %d bytes",
                         TRACKED_SIZE_LIMIT);
    watchpoint->variable = expression_track(watched->expression, frame, value.dtype,
                                            watchpoint->size, &debugger->tracking);
    return watchpoint->variable || error_no_memory(error);
}

void watched_deinit(struct watched *watched)
{
    expression_destroy(watched->expression);
    watched->expression = NULL;
}

bool watched_enable(const struct watched *watched, struct watchpoints *watchpoints,
                    enum watch_kind kind, uint64_t label)
{
    bool is_new;
    struct watchpoint *watchpoint =
        watchpoints_get(watchpoints, kind, label, watched->watchpoint.size, &is_new);
    if (!watchpoint)
        return false;
    if (is_new)
        *watchpoint = watched->watchpoint;
    watchpoint->kind = kind;
    watchpoint->label = label;
    watchpoint->is_enabled = true;
    return true;
}
