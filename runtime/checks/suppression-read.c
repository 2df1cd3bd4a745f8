/* Reads suppressions. */
#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/checks/suppression.h"

#define SIZE_LIMIT_KIB 1024

bool kind_can_be_suppressed(enum kind kind)
{
    return kind != KIND_ASSERTION && kind != KIND_INSTRUCTION && kind != KIND_TIMEOUT &&
           kind != KIND_STACK_OVERFLOW && kind != KIND_LAUNCH_FAILURE;
}

/* A word ends at a blank that has no backslash before it. NULL at the line's end or a comment. */
static char *take_word(char **text)
{
    char *word = text_skip_blanks(*text), *end = word;
    while (*end && *end != ' ' && *end != '\t')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    *text = *end ? end + 1 : end;
    *end = '\0';
    return *word && *word != '#' ? word : NULL;
}

static bool check_kind(const char *pattern, struct error *error)
{
    SCOPED(buffer) names = {0};
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind_can_be_suppressed(kind) && fnmatch(pattern, kind_name(kind), 0) == 0)
            return true;
        if (text_is(pattern, kind_name(kind)))
            return error_set(error, "'%s' cannot be suppressed, since its launch has no result",
                             pattern);
        if (kind_can_be_suppressed(kind))
            buffer_printf(&names, "%s, ", kind_name(kind));
    }
    return error_set(error, "'%.80s' is no kind of report; a pattern begins with %sor *", pattern,
                     buffer_text(&names));
}

static bool set_text(const char **field, const char *key, const char *value, struct error *error)
{
    if (*field)
        return error_set(error, "'%s' is given twice", key);
    *field = value;
    return *value || error_set(error, "'%s' has no value", key);
}

static bool set_number(uint32_t *field, const char *key, const char *value, struct error *error)
{
    if (*field)
        return error_set(error, "'%s' is given twice", key);
    char *end;
    *field = text_number(value, &end);
    return (*field && !*end && end - value <= 9) ||
           error_set(error, "'%s' takes a number from 1 to 999999999", key);
}

static bool set_access(const char **field, const char *value, struct error *error)
{
    if (!text_is(value, "read") && !text_is(value, "write") && !text_is(value, "atomic"))
        return error_set(error, "'access' takes read, write or atomic");
    return set_text(field, "access", value, error);
}

static bool set_memory(const char **field, const char *value, struct error *error)
{
    if (!text_is(value, "global") && !text_is(value, "local") && !text_is(value, "private"))
        return error_set(error, "'memory' takes global, local or private");
    return set_text(field, "memory", value, error);
}

static bool read_field(struct suppression *suppression, char *key, struct error *error)
{
    char *value = strchr(key, '=');
    if (!value)
        return error_set(error, "'%.80s' is no FIELD=VALUE; a blank in a name needs a backslash",
                         key);
    *value++ = '\0';
    const char **text = text_is(key, "kernel")     ? &suppression->kernel
                        : text_is(key, "function") ? &suppression->function
                        : text_is(key, "file")     ? &suppression->file
                        : text_is(key, "caller")   ? &suppression->caller
                                                   : NULL;
    uint32_t *number = text_is(key, "line")      ? &suppression->line
                       : text_is(key, "overrun") ? &suppression->overrun
                                                 : NULL;
    if (text)
        return set_text(text, key, value, error);
    if (number)
        return set_number(number, key, value, error);
    if (text_is(key, "access"))
        return set_access(&suppression->access, value, error);
    if (text_is(key, "memory"))
        return set_memory(&suppression->memory, value, error);
    return error_set(error,
                     "'%.80s' is no field; there are kernel, function, file, line, caller, access, "
                     "memory and overrun",
                     key);
}

static bool read_pattern(struct suppression *suppression, char *kind, char *rest,
                         struct error *error)
{
    char *colon = strchr(kind, ':');
    if (colon)
        *colon = '\0';
    suppression->kind = kind;
    if (!check_kind(kind, error))
        return false;
    if (colon && !colon[1])
        return error_set(error, "a name must follow the colon, with no blank");
    suppression->name = colon ? colon + 1 : NULL;
    for (char *word; (word = take_word(&rest));)
        if (!read_field(suppression, word, error))
            return false;
    return true;
}

bool suppressions_add(struct suppressions *suppressions, const char *text, const char *origin,
                      bool is_default, struct error *error)
{
    struct arena *arena = &suppressions->arena;
    struct suppression suppression = {.text = arena_strdup(arena, text_skip_blanks(text)),
                                      .origin = arena_strdup(arena, origin),
                                      .is_default = is_default};
    char *rest = arena_strdup(arena, text);
    if (arena->failed)
        return error_no_memory(error);
    char *kind = take_word(&rest);
    if (!kind)
        return true;
    if (!read_pattern(&suppression, kind, rest, error))
        return error_context(error, "%s", origin);
    return ARRAY_APPEND(arena, &suppressions->all, suppression) || error_no_memory(error);
}

static bool read_text(const char *path, struct buffer *contents, struct error *error)
{
    if (!file_read_part(path, 0, SIZE_LIMIT_KIB * 1024 + 1, contents, error))
        return false;
    if (contents->size > (size_t)SIZE_LIMIT_KIB * 1024)
        return error_set(error, "%s: larger than the limit of %d KiB", path, SIZE_LIMIT_KIB);
    return strlen(buffer_text(contents)) == contents->size ||
           error_set(error, "%s: not text in UTF-8", path);
}

bool suppressions_read(struct suppressions *suppressions, const char *path, struct error *error)
{
    SCOPED(buffer) contents = {0};
    SCOPED(arena) arena = {0};
    if (!read_text(path, &contents, error))
        return false;
    const char *next = text_skip_byte_order_mark(buffer_text(&contents));
    for (unsigned number = 1; *next; number++) {
        size_t size = strcspn(next, "\r\n");
        const char *line = arena_strndup(&arena, next, size);
        const char *origin = arena_printf(&arena, "%s:%u", path, number);
        if (arena.failed)
            return error_no_memory(error);
        if (!suppressions_add(suppressions, line, origin, false, error))
            return false;
        next += size + (text_starts_with(next + size, "\r\n") ? 2 : next[size] != '\0');
    }
    return true;
}

void suppressions_deinit(struct suppressions *suppressions)
{
    arena_deinit(&suppressions->arena);
    *suppressions = (struct suppressions){0};
}
