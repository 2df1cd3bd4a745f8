/* Evaluates what tests/test_expressions.py sends, a line at a time, in expression-world.h:
 *
 *     array NAME DTYPE ORDER OFFSET RANK SIZE STRIDE ... HEX     HEX is all of its buffer
 *     scalar NAME DTYPE HEX                                      with a value for each lane
 *     python TEXT, c TEXT                                        by MEANING_PYTHON or
 * MEANING_C_FIRST assign TEXT                                                and then shows the
 * name it begins with
 *
 * Each of the last three gets a line with fields between tabs: `error` and the message; or `value`,
 * the dtype, the shape, the elements in hexadecimal, and the text with `|` for a line break. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "tests/unit/expression-world.h"

static char *next_word(void)
{
    char *word = strtok(NULL, " ");
    return word ? word : "";
}

static int64_t next_number(void)
{
    return strtoll(next_word(), NULL, 10);
}

static enum dtype next_dtype(void)
{
    const char *name = next_word();
    return dtype_named(name, strlen(name));
}

static void next_bytes(struct buffer *bytes)
{
    for (const char *hex = next_word(); hex[0] && hex[1]; hex += 2)
        buffer_uint(bytes, strtoul((char[]){hex[0], hex[1], '\0'}, NULL, 16), 1);
}

static void define(const char *kind)
{
    SCOPED(buffer) bytes = {0};
    const char *name = next_word();
    enum dtype dtype = next_dtype();
    if (strcmp(kind, "scalar") == 0) {
        next_bytes(&bytes);
        world_variable(name, world_number_type(dtype), bytes.data, true);
        return;
    }
    char order = next_word()[0];
    int64_t offset = next_number();
    struct array_layout layout = {.rank = (unsigned)next_number()};
    for (unsigned i = 0; i < layout.rank; i++) {
        layout.shape[i] = next_number();
        layout.strides[i] = next_number();
    }
    next_bytes(&bytes);
    world_ndarray(name, dtype, order, &layout,
                  world_store(buffer_text(&bytes), bytes.size) + offset);
}

static bool show(const struct object *object, struct error *error)
{
    SCOPED(buffer) text = {0};
    SCOPED(buffer) bytes = {0};
    struct object_description description = object_describe(object);
    bool has_numbers = description.class != OBJECT_CLASS_OTHER;
    if (!object_print(object, 0, &text, error) ||
        (has_numbers && !object_pack(object, &bytes, error)))
        return false;
    printf("value\t%s\t", has_numbers ? dtypes[description.dtype].name : "");
    for (unsigned i = 0; i < description.layout.rank; i++)
        printf("%" PRId64 " ", description.layout.shape[i]);
    putchar('\t');
    for (size_t i = 0; i < bytes.size; i++)
        printf("%02x", bytes.data[i]);
    putchar('\t');
    for (const char *c = buffer_text(&text); *c; c++)
        putchar(*c == '\n' ? '|' : *c);
    return putchar('\n');
}

static bool answer(const char *text, enum meaning meaning, struct error *error)
{
    SCOPED(arena) arena = {0};
    struct frame frame = world_frame(0);
    struct expression *expression = expression_parse(text, error);
    bool is_usable =
        expression && (meaning == MEANING_PYTHON || expression_has_c_meaning(expression, &frame) ||
                       error_set(error, "Refused"));
    const struct object *object =
        is_usable ? expression_evaluate(expression, &frame, meaning, &arena, error) : NULL;
    bool is_condition =
        is_usable && !(object && object_describe(object).class == OBJECT_CLASS_ARRAY);
    bool is_shown = (!is_condition || world_lanes_agree(expression) ||
                     error_set(error, "The lanes disagree")) &&
                    object && show(object, error);
    expression_destroy(expression);
    return is_shown;
}

static bool answer_assignment(char *text, struct error *error)
{
    struct frame frame = world_frame(0);
    struct expression *expression = expression_parse(text, error);
    bool is_done = expression && expression_assign(expression, &frame, NULL, error);
    expression_destroy(expression);
    text[strcspn(text, "[. ")] = '\0';
    return is_done && answer(text, MEANING_PYTHON, error);
}

int main(void)
{
    char *line = NULL;
    size_t room = 0;
    world_begin(true);
    while (getline(&line, &room, stdin) > 0) {
        struct error error;
        const char *kind = strtok(line, " \n");
        if (!kind || strcmp(kind, "array") == 0 || strcmp(kind, "scalar") == 0) {
            if (kind)
                define(kind);
            continue;
        }
        char *text = strtok(NULL, "\n");
        if (strcmp(kind, "assign") == 0
                ? !answer_assignment(text, &error)
                : !answer(text, strcmp(kind, "c") == 0 ? MEANING_C_FIRST : MEANING_PYTHON, &error))
            printf("error\t%s\n", error.message);
    }
    free(line);
    return 0;
}
