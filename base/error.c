#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

PRINTF_LIKE(3, 0)
static void compose(struct error *error, const char *cause, const char *format, va_list arguments)
{
    /* An argument may be the old message. */
    struct error composed;
    vsnprintf(composed.message, sizeof composed.message, format, arguments);
    size_t used = strlen(composed.message);
    size_t room = sizeof composed.message - used;
    if (cause && room > sizeof ": ")
        snprintf(composed.message + used, room, ": %.*s", (int)(room - sizeof ": "), cause);
    *error = composed;
}

void error_format(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
}

void error_format_errno(struct error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause, format, arguments);
    va_end(arguments);
}

void error_format_context(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause.message, format, arguments);
    va_end(arguments);
}
