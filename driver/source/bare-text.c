#include "driver/source/bare-text.h"

bool bare_text_keeps(char character)
{
    return (unsigned char)character < 0x80 && !strchr(" \t\r\f\v", character);
}

void bare_text_add(struct bare_text *text, char character, uint32_t line)
{
    if (!bare_text_keeps(character))
        return;
    const struct bare_line *last = ARRAY_LAST(&text->lines);
    if ((!last || last->line != line) &&
        !ARRAY_APPEND(NULL, &text->lines, {(uint32_t)text->characters.size, line}))
        text->characters.failed = true;
    buffer_append(&text->characters, &character, 1);
}

void bare_text_add_all(struct bare_text *text, const char *characters, size_t size)
{
    uint32_t line = 1;
    for (size_t i = 0; i < size; i++) {
        bare_text_add(text, characters[i], line);
        line += characters[i] == '\n';
    }
}

void bare_text_deinit(struct bare_text *text)
{
    buffer_deinit(&text->characters);
    free(text->lines.items);
    *text = (struct bare_text){0};
}

uint32_t bare_text_line(const struct bare_text *text, size_t offset)
{
    size_t after = ARRAY_SEEK(&text->lines, offset, (uint32_t)offset + 1);
    return after ? text->lines.items[after - 1].line : 0;
}

struct bare_span bare_text_trim(const struct bare_text *text, struct bare_span span)
{
    const char *characters = buffer_text(&text->characters);
    if (span.end > text->characters.size)
        return (struct bare_span){0};
    while (span.begin < span.end && characters[span.begin] == '\n')
        span.begin++;
    while (span.end > span.begin && characters[span.end - 1] == '\n')
        span.end--;
    return span;
}
