/* GDB knows no place for a variable of C that has not been assigned yet, so that it shows no
 * leftovers. A command that wants the place and not the value is given the address. */
#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "debugger/core/value.h"
#include "debugger/gdb/commands.h"
#include "debugger/remote/addresses.h"

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* 0 unless the variable is in memory, and holds leftovers. */
static uint64_t find_address(struct frame frame, const char *name)
{
    struct value value;
    struct storage storage;
    frame.reads_leftovers = true;
    if (!name || !value_of_name(&frame, name, &value) ||
        !model_is_unassigned_at(value.variable, frame.offset) ||
        value_find_storage(&value, 0, &storage) < value.type->size ||
        storage.kind != STORAGE_MEMORY)
        return 0;
    return address_of_memory(&storage);
}

/* Whether the name at `at` is the operand of a unary `&`. */
static bool follows_address_operator(const char *text, const char *at)
{
    if (at == text || *--at != '&')
        return false;
    while (at > text && at[-1] == ' ')
        at--;
    return at == text || strchr("(=<>,!*+-?:", at[-1]) || text_starts_with(at - 1, "*)");
}

/* Where the name of what the command writes or watches begins; NULL if there is none. A variable
 * that is watched by its name alone is followed by tracking. */
static const char *find_target(enum route route, const char *text)
{
    if (route == ROUTE_WATCH && *text == '-')
        return text_skip_blanks(text_word_end(text));
    if (route == ROUTE_WATCH)
        return text + strcspn(text, "[.") < text_word_end(text) ? text : NULL;
    struct error error;
    struct expression *expression = expression_parse(text, &error);
    bool assigns = expression && expression_assigns(expression);
    expression_destroy(expression);
    return assigns ? text : NULL;
}

void unassigned_give_places(struct answer *answer, enum route route, struct routed *command)
{
    SCOPED(buffer) line = {0};
    const char *text = command->arguments, *at = text;
    size_t head = (size_t)(text - command->line);
    buffer_append(&line, command->line, head);
    while (*at) {
        size_t length = 0;
        while (is_in_name(at[length]))
            length++;
        const char *name = length ? arena_strndup(&answer->arena, at, length) : NULL;
        uint64_t address = find_address(command->selected.frame, name);
        length += !length;
        if (address && (follows_address_operator(text, at) || at == find_target(route, text)))
            buffer_printf(&line, "({__typeof__(%s)} 0x%" PRIx64 ")", name, address);
        else
            buffer_append(&line, at, length);
        at += length;
    }
    const char *changed = line.failed ? NULL : arena_strdup(&answer->arena, buffer_text(&line));
    if (changed) {
        command->line = changed;
        command->arguments = changed + head;
    }
}
