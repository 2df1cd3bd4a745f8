/* numba-dppy names a function `dppy_py_devfn_<module>.<name>$<count>.<types>`, with `_HH_` for each
 * character that is not a letter or digit; an entry point has `dppyPy_` before that. numba-dpex
 * follows C++: `_ZN`, then each component with its length before it. Its last component is
 * `<name>$<count>`, with `_24` for the dollar sign. */
#include "igc-dump/symbol-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool is_escape(const char *text)
{
    return text[0] == '_' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]) &&
           text[3] == '_';
}

static const char *dppy_name(struct arena *arena, const char *escaped)
{
    char *name = arena_alloc(arena, strlen(escaped) + 1, 1);
    size_t length = 0;
    while (name && *escaped) {
        char character = *escaped;
        if (is_escape(escaped))
            character = (char)strtoul(escaped + 1, NULL, 16);
        escaped += is_escape(escaped) ? 4 : 1;
        if (character == '$')
            break;
        if (character == '.')
            length = 0;
        else
            name[length++] = character;
    }
    if (name)
        name[length] = '\0';
    return name;
}

static size_t without_compile_count(const char *name, size_t length)
{
    size_t digits = length;
    while (digits && isdigit((unsigned char)name[digits - 1]))
        digits--;
    bool has_count =
        digits > 1 && length - digits > 2 && text_starts_with(name + digits - 1, "_24");
    return has_count ? digits - 1 : length;
}

static const char *itanium_name(struct arena *arena, const char *symbol)
{
    bool is_nested = symbol[2] == 'N';
    const char *rest = symbol + (is_nested ? 3 : 2);
    const char *name = NULL;
    size_t length = 0;
    while (isdigit((unsigned char)*rest) && (is_nested || !name)) {
        char *after;
        length = strtoul(rest, &after, 10);
        if (length == 0 || strnlen(after, length) < length)
            return symbol;
        name = after;
        rest = after + length;
    }
    if (!name)
        return symbol;
    return arena_strndup(arena, name, is_nested ? without_compile_count(name, length) : length);
}

const char *symbol_source_name(struct arena *arena, const char *symbol)
{
    static const char dppy_mark[] = "dppy_py_devfn_";
    const char *dppy = text_starts_with(symbol, "dppy") ? strstr(symbol, dppy_mark) : NULL;
    if (dppy)
        return dppy_name(arena, dppy + strlen(dppy_mark));
    return text_starts_with(symbol, "_Z") ? itanium_name(arena, symbol) : symbol;
}
