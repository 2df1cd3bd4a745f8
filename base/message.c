#include "base/message.h"

#include <stdlib.h>

#include "base/text.h"

void message_vprint(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    fputs("igcdbg: ", stderr);
    text_print(stderr, text ? text : "out of memory");
    fputc('\n', stderr);
    free(text);
}

void message_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_vprint(format, arguments);
    va_end(arguments);
}
