/* Texts as expressions, in a Python kernel and in one of OpenCL C, with each meaning. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/expression-world.h"

enum {
    /* So that each input is quick. */
    EFFORT = 30000
};

static void evaluate(struct expression *expression, const struct frame *frame, enum meaning meaning)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) text = {0};
    struct error error = {""};
    const struct object *object = expression_evaluate(expression, frame, meaning, &arena, &error);
    REQUIRE(object || strstr(error.message, "Error: "));
    if (!object)
        return;
    REQUIRE(object_print(object, 5, &text, &error) || text.size == 0);
    struct object_description description = object_describe(object);
    buffer_truncate(&text, 0);
    if (description.element_count < EFFORT && object_pack(object, &text, &error))
        REQUIRE(text.size == (size_t)(description.element_count * description.layout.item_size));
    object = object_with_shape(object, (int64_t[]){2, 2}, 2, &arena, &error);
    if (object)
        object_print(object, 0, &text, &error);
}

static void try_in_world(struct expression *expression, bool is_python)
{
    struct error error;
    world_begin_sample(is_python);
    struct frame frame = world_frame(0);
    evaluate(expression, &frame, MEANING_PYTHON);
    if (expression_is_c(expression))
        evaluate(expression, &frame, MEANING_C_FIRST);
    if (expression_assigns(expression))
        expression_assign(expression, &frame, NULL, &error);
    else
        REQUIRE(world_lanes_agree(expression));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena) arena = {0};
    struct error error;
    struct expression *expression =
        expression_parse(arena_strndup(&arena, (const char *)data, size), &error);
    if (!expression)
        return 0;
    expression_limit_effort(expression, EFFORT);
    evaluate(expression, NULL, MEANING_C_FIRST);
    try_in_world(expression, true);
    try_in_world(expression, false);
    expression_destroy(expression);
    return 0;
}
