#include "debugger/core/expression/expression.h"

struct tracked_expression {
    struct expression *expression;
    enum dtype dtype;
};

/* The text of a struct says which parts are missing, and that is no value to keep. */
static bool has_whole_variables(const struct expression *expression, const struct frame *frame)
{
    const char *name;
    struct value value;
    uint8_t bytes[TRACKED_SIZE_LIMIT];
    for (size_t i = 0; (name = expression_variable(expression, i)); i++)
        if (value_of_name(frame, name, &value) && value.type->form == MODEL_FORM_PLAIN &&
            (value.type->size > sizeof bytes || !value_read(&value, bytes)))
            return false;
    return true;
}

const char *expression_retyped_variable(const struct expression *expression,
                                        const struct frame *frame)
{
    const char *name;
    struct value value;
    for (size_t i = 0; (name = expression_variable(expression, i)); i++)
        if (value_of_name(frame, name, &value) && value.variable->alternative_count > 1)
            return name;
    return NULL;
}

static bool compute(const void *context, const struct frame *frame, uint8_t *bytes, size_t size)
{
    const struct tracked_expression *tracked = context;
    SCOPED(arena) arena = {0};
    SCOPED(buffer) value = {0};
    struct error error;
    const struct object *object =
        expression_evaluate(tracked->expression, frame, MEANING_PYTHON, &arena, &error);
    bool is_text = tracked->dtype == DTYPE_NONE;
    if (object && !is_text && model_is_marked(frame->execution->model) &&
        object_describe(object).dtype != tracked->dtype &&
        expression_retyped_variable(tracked->expression, frame))
        return false;
    if (!object || (is_text && !has_whole_variables(tracked->expression, frame)) ||
        !(is_text ? object_print(object, 0, &value, &error)
                  : object_pack_as(object, tracked->dtype, &value, &error)) ||
        value.failed || (is_text ? value.size >= size : value.size != size))
        return false;
    memset(bytes, 0, size);
    memcpy(bytes, buffer_text(&value), value.size);
    return true;
}

struct tracked_variable *expression_track(struct expression *expression, const struct frame *frame,
                                          enum dtype dtype, size_t size, struct tracking *tracking)
{
    const void *context =
        arena_copy(&tracking->arena, &(struct tracked_expression){expression, dtype},
                   sizeof(struct tracked_expression));
    return context ? tracking_add_formula(tracking, compute, context, frame, size) : NULL;
}
