#include "igc-dump/mlir-locations.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "igc-dump/text-lines.h"

enum {
    STEP_LIMIT = 256 /* for one alias, which a damaged file may define by itself */
};

struct alias {
    uint32_t number; /* 0 for `#loc` */
    const char *location;
};

struct reader {
    ARRAY(struct alias) aliases; /* ascending */
    struct arena *arena;
    unsigned steps;
};

static bool take(const char **text, const char *word)
{
    bool is_there = text_starts_with(*text, word);
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

/* After the opening quote. A byte is escaped as `\\` or as two hexadecimal digits. */
static const char *take_string(const char **text, struct arena *arena)
{
    const char *at = *text, *end = strchr(at, '"');
    char *string = end ? arena_alloc(arena, end - at + 1, 1) : NULL;
    if (!string)
        return NULL;
    for (char *out = string; at < end; at++) {
        if (at[0] == '\\' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            *out++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
            at += at[0] == '\\' && at[1] == '\\';
        }
    }
    *text = end + 1;
    return string;
}

static bool take_location(struct reader *reader, const char **text, struct mlir_chain *chain);

static bool take_alias(struct reader *reader, const char **text, struct mlir_chain *chain)
{
    uint32_t number = text_take_number(text);
    size_t at = ARRAY_SEEK(&reader->aliases, number, number);
    if (at == reader->aliases.count || reader->aliases.items[at].number != number)
        return false;
    const char *location = reader->aliases.items[at].location;
    return take_location(reader, &location, chain);
}

/* Appends the positions, innermost first. */
static bool take_location(struct reader *reader, const char **text, struct mlir_chain *chain)
{
    if (++reader->steps > STEP_LIMIT)
        return false;
    if (take(text, "#loc"))
        return take_alias(reader, text, chain);
    if (take(text, "callsite("))
        return take_location(reader, text, chain) && take(text, " at ") &&
               take_location(reader, text, chain) && take(text, ")");
    struct mlir_position position = {.file = take(text, "\"") ? take_string(text, reader->arena)
                                                              : NULL};
    if (position.file && take(text, "("))
        return take_location(reader, text, chain) && take(text, ")");
    if (!position.file || !take(text, ":"))
        return false;
    position.line = text_take_number(text);
    position.column = take(text, ":") ? text_take_number(text) : 0;
    return ARRAY_APPEND(reader->arena, chain, position);
}

static void reverse(struct mlir_chain *chain)
{
    for (size_t low = 0, high = chain->count - 1; low < high; low++, high--) {
        struct mlir_position kept = chain->items[low];
        chain->items[low] = chain->items[high];
        chain->items[high] = kept;
    }
}

struct mlir_chains mlir_read_chains(char *text, struct arena *arena)
{
    struct reader reader = {.arena = arena};
    struct mlir_chains chains = {0};
    for (const char *line; (line = text_next_line(&text));) {
        if (!take(&line, "#loc"))
            continue;
        uint32_t number = text_take_number(&line);
        if (take(&line, " = loc("))
            ARRAY_APPEND(arena, &reader.aliases, {number, line});
    }
    ARRAY_SORT_BY(&reader.aliases, number);
    FOR_EACH (alias, &reader.aliases) {
        struct mlir_chain chain = {0};
        const char *location = alias->location;
        reader.steps = 0;
        if (take_location(&reader, &location, &chain) && chain.count > 1) {
            reverse(&chain);
            ARRAY_APPEND(arena, &chains, chain);
        }
    }
    return chains;
}
