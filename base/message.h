/* igcdbg's own messages. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <stdarg.h>

#include "base/error.h"

/* Writes "igcdbg: ", the text and a line feed to standard error. The text may hold anything. */
void message_print(const char *format, ...) PRINTF_LIKE(1, 2);
void message_vprint(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

#endif
