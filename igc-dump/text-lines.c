#include "igc-dump/text-lines.h"

struct text_line text_take_line(char **rest)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = *rest;
    if (!line)
        return (struct text_line){0};
    char *end = strchrnul(line, '\n');
    *rest = *end ? end + 1 : NULL;
    if (text_starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    line = text_skip_blanks(line);
    while (end > line && (uint8_t)end[-1] <= ' ' &&
           (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r'))
        end--;
    *end = '\0';
    return (struct text_line){line, end};
}
