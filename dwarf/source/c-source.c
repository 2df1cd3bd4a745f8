#include "dwarf/source/c-source.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    INDEX_LIMIT = 256 /* characters between brackets */
};

static const char blanks[] = " \t\r\n";

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* Past a comment or a literal, or else one character. */
static const char *skip(const char *text)
{
    if (text_starts_with(text, "//"))
        return text + strcspn(text, "\n");
    if (text_starts_with(text, "/*")) {
        const char *end = strstr(text + 2, "*/");
        return end ? end + 2 : text + strlen(text);
    }
    const char *end = text + 1;
    if (*text != '"' && *text != '\'')
        return end;
    while (*end && *end != *text && *end != '\n')
        end += 1 + (*end == '\\' && end[1]);
    return end + (*end == *text);
}

/* Past `.member` and `[index]`. */
static const char *skip_selectors(const char *text, bool *is_indirect)
{
    for (;;) {
        text += strspn(text, blanks);
        if (*text == '.') {
            text += 1 + name_length(text + 1);
        } else if (*text == '[') {
            *is_indirect = true;
            for (int depth = 0, i = 0; *text && i < INDEX_LIMIT && (depth || !i); i++, text++)
                depth += (*text == '[') - (*text == ']');
        } else {
            return text;
        }
    }
}

static bool is_assigning(const char *text)
{
    if (text_starts_with(text, "++") || text_starts_with(text, "--"))
        return true;
    if (text_starts_with(text, "<<=") || text_starts_with(text, ">>="))
        return true;
    text += *text && strchr("+-*/%&|^", *text);
    return text[0] == '=' && text[1] != '=';
}

/* `before` has the last two characters that are not blank. An address may be written through. */
static bool is_target(const char *rest, const char before[2], bool *is_indirect)
{
    if (before[1] == '.' || (before[0] == '-' && before[1] == '>'))
        return false;
    *is_indirect = before[1] == '*';
    return is_assigning(skip_selectors(rest, is_indirect)) ||
           (before[0] == before[1] && (before[0] == '+' || before[0] == '-')) ||
           (before[1] == '&' && before[0] && strchr("(,=", before[0]));
}

static int compare_assignments(const void *left, const void *right)
{
    const struct c_assignment *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->line, b->line);
}

void c_parse(const char *text, struct arena *arena, struct c_source *source)
{
    uint32_t depth = 0, function = 0;
    char before[2] = "";
    /* Line 1. From here on, the count of `functions` is the current line. */
    ARRAY_PUSH(arena, &source->functions);
    while (*text && !arena->failed) {
        size_t length = name_length(text);
        const char *end = length ? text + length : skip(text);
        bool is_indirect;
        if (length && !isdigit((unsigned char)*text) && is_target(end, before, &is_indirect)) {
            const char *name = arena_strndup(arena, text, length);
            if (name)
                ARRAY_APPEND(arena, &source->assignments,
                             {name, source->functions.count, function, is_indirect});
        }
        depth += *text == '{';
        function += *text == '}' && depth && --depth == 0;
        if (!strchr(blanks, *text) && (*text != '/' || end == text + 1)) {
            before[0] = before[1];
            before[1] = *text;
        }
        for (; text < end; text++)
            if (*text == '\n')
                ARRAY_APPEND(arena, &source->functions, function);
    }
    ARRAY_SORT(&source->assignments, compare_assignments);
}

size_t c_find_assignments(const struct c_source *source, const char *name, uint32_t line,
                          const struct c_assignment **first)
{
    const struct c_assignment *all = source->assignments.items, key = {.name = name, .line = line};
    size_t low = 0, high = source->assignments.count;
    if (line - 1 >= source->functions.count || !all)
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_assignments(&all[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < source->assignments.count && strcmp(all[high].name, name) == 0 &&
           all[high].function == source->functions.items[line - 1])
        high++;
    *first = all + low;
    return high - low;
}
