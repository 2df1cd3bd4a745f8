#include "base/quote.h"

#include <iconv.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

static char *convert(struct arena *arena, const char *text, const char *encoding)
{
    size_t left = strlen(text), room = 2 * left;
    char *converted = arena_alloc(arena, room + 1, 1), *from = (char *)text, *to = converted;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return NULL;
    bool ok = converted && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return ok ? converted : NULL;
}

const char *quote_utf8(struct arena *arena, const char *text)
{
    const char *converted = convert(arena, text, "UTF-8");
    if (!converted)
        converted = convert(arena, text, "ISO-8859-1");
    return converted || arena->failed ? converted : "?";
}

const char *quote_line(struct arena *arena, const char *text)
{
    text += strspn(text, " \t\f");
    size_t size = strcspn(text, "\r\n");
    while (size > 0 && strchr(" \t\f", text[size - 1]))
        size--;
    bool is_cut = size > QUOTE_SIZE_LIMIT;
    if (is_cut)
        size = QUOTE_SIZE_LIMIT;
    /* Not within a character. */
    while (is_cut && size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    const char *line = arena_printf(arena, "%.*s%s", (int)size, text, is_cut ? "..." : "");
    return line ? quote_utf8(arena, line) : NULL;
}

const char *quote_find_line(const char *text, uint32_t line)
{
    text = text_skip_byte_order_mark(text);
    while (*text && --line > 0) {
        text += strcspn(text, "\r\n");
        text += text_starts_with(text, "\r\n") ? 2 : *text != '\0';
    }
    return text;
}

const char *quote_file_line(struct arena *arena, const char *path, uint32_t line)
{
    SCOPED(buffer) contents = {0};
    struct error ignored;
    if (!file_read(path, &contents, &ignored))
        return "";
    return quote_line(arena, quote_find_line(buffer_text(&contents), line));
}
