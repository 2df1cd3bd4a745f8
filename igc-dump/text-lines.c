#include "igc-dump/text-lines.h"

#include <string.h>

#include "base/text.h"

char *text_next_line(char **rest)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *line = strsep(rest, "\n");
    if (!line)
        return NULL;
    if (text_starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    line += strspn(line, " \t");
    for (size_t length = strlen(line); length && strchr(" \t\r", line[length - 1]); length--)
        line[length - 1] = '\0';
    return line;
}

char *text_after_keyword(char *line, const char *keyword)
{
    if (!text_starts_with(line, keyword))
        return NULL;
    line += strlen(keyword);
    size_t blanks = strspn(line, " \t");
    return blanks ? line + blanks : NULL;
}
