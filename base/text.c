#include "base/text.h"

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

void text_print(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        /* U+0080 to U+009F are controls too. */
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f)
            fprintf(stream, "\\x%02x", *++at);
        else if ((*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
            fprintf(stream, "\\x%02x", *at);
        else
            putc(*at, stream);
    }
}

void text_copy_safely(char *copy, size_t room, const char *text)
{
    copy[0] = '\0';
    FILE *stream = fmemopen(copy, room, "w");
    if (!stream)
        return;
    text_print(stream, text);
    fclose(stream);
    copy[room - 1] = '\0';
}
