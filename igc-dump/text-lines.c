#include "igc-dump/text-lines.h"

struct text_line text_take_line(char **rest)
{
    char *line = *rest;
    if (!line)
        return (struct text_line){0};
    char *end = strchrnul(line, '\n');
    *rest = *end ? end + 1 : NULL;
    line = text_skip_blanks(text_skip_byte_order_mark(line));
    while (end > line && (uint8_t)end[-1] <= ' ' &&
           (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r'))
        end--;
    *end = '\0';
    return (struct text_line){line, end};
}
