#include "debugger/core/source-level/log-message.h"

/* Takes the text up to the next brace, and what that brace begins. */
static bool take_part(struct log_message *message, const char **text, struct error *error)
{
    const char *start = *text, *brace = start + strcspn(start, "{}");
    bool opens = brace[0] == '{' && brace[1] != '{';
    const char *end = opens ? strchr(brace, '}') : brace + (*brace && brace[1] == *brace);
    if (!end)
        return error_set(error, "SyntaxError: '{' was never closed");
    *text = end + (*end != '\0');

    struct arena *arena = &message->arena;
    const char *plain = arena_strndup(arena, start, (size_t)(brace - start) + (*brace && !opens));
    const char *inner = opens ? arena_strndup(arena, brace + 1, (size_t)(end - brace - 1)) : NULL;
    struct log_part *part = ARRAY_APPEND(arena, &message->parts, {.text = plain});
    if (arena->failed)
        return error_no_memory(error);
    return !inner || (part->expression = expression_parse(inner, error));
}

bool log_message_parse(struct log_message *message, const char *text, struct error *error)
{
    if (strlen(text) > EXPRESSION_LENGTH_LIMIT)
        return error_set(error, "the message is longer than %d bytes", EXPRESSION_LENGTH_LIMIT);
    while (*text)
        if (!take_part(message, &text, error))
            return false;
    return true;
}

void log_message_deinit(struct log_message *message)
{
    FOR_EACH (part, &message->parts)
        expression_destroy(part->expression);
    arena_deinit(&message->arena);
    *message = (struct log_message){0};
}

void log_message_print(const struct log_message *message, const struct frame *frame,
                       struct buffer *text)
{
    FOR_EACH (part, &message->parts) {
        buffer_puts(text, part->text);
        if (!part->expression)
            continue;
        SCOPED(arena) arena = {0};
        struct error error;
        const struct object *object =
            expression_evaluate(part->expression, frame, MEANING_PYTHON, &arena, &error);
        if (!object || !object_print(object, 0, text, &error))
            buffer_printf(text, "<%s>", error.message);
    }
    buffer_puts(text, "\n");
}
