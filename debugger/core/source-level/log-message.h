/* The text of a log point: "x is {x}". As in an f-string, {{ and }} stand for braces. */
#ifndef DEBUGGER_CORE_SOURCE_LEVEL_LOG_MESSAGE_H
#define DEBUGGER_CORE_SOURCE_LEVEL_LOG_MESSAGE_H

#include "base/array.h"
#include "debugger/core/expression/expression.h"

struct log_part {
    const char *text;
    /* What follows the text; may be NULL. */
    struct expression *expression;
};

/* A zeroed struct has no parts. */
struct log_message {
    ARRAY(struct log_part) parts;
    struct arena arena;
};

/* Deinit it after a failure too. */
bool log_message_parse(struct log_message *message, const char *text, struct error *error);
void log_message_deinit(struct log_message *message);

/* Appends a line. An expression that fails is shown as <its error>. */
void log_message_print(const struct log_message *message, const struct frame *frame,
                       struct buffer *text);

#endif
