/* A node is a tuple, `!{...}`, or a specialised node with `name: value` fields between commas. A
 * value is a number, a word, a reference `!N`, or a quoted string in which `\XX` is a byte in hex.
 * Nodes stay text, and a field is searched for when it is wanted. */
#include "igc-dump/llvm-metadata.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static const char *node_text(const struct llvm_module *module, uint32_t node)
{
    const char *text = node < module->metadata.count ? module->metadata.items[node] : NULL;
    return text && *text == '!' ? text + 1 : "";
}

bool metadata_is(const struct llvm_module *module, uint32_t node, const char *kind)
{
    const char *text = node_text(module, node);
    return text_starts_with(text, kind) && text[strlen(kind)] == '(';
}

const char *metadata_field(const struct llvm_module *module, uint32_t node, const char *field)
{
    size_t length = strlen(field);
    for (const char *text = strchr(node_text(module, node), '('); text;
         text = *text == ',' ? text : strchr(text, ',')) {
        text += 1 + (text[1] == ' ');
        if (text_starts_with(text, field) && text_starts_with(text + length, ": "))
            return text + length + 2;
        while (*text && *text != ',' && *text != '"')
            text++;
        if (*text == '"')
            text += 1 + strcspn(text + 1, "\"");
    }
    return "";
}

int64_t metadata_number(const struct llvm_module *module, uint32_t node, const char *field)
{
    return (int64_t)strtoull(metadata_field(module, node, field), NULL, 10);
}

static uint32_t read_link(const char *text)
{
    return *text == '!' && isdigit((unsigned char)text[1]) ? text_number(text + 1, NULL)
                                                           : LLVM_NONE;
}

uint32_t metadata_link(const struct llvm_module *module, uint32_t node, const char *field)
{
    return read_link(metadata_field(module, node, field));
}

const char *metadata_string(const struct llvm_module *module, uint32_t node, const char *field,
                            struct arena *arena)
{
    const char *text = metadata_field(module, node, field);
    size_t length = *text++ == '"' ? strcspn(text, "\"") : 0;
    char *copy = length ? arena_alloc(arena, length + 1, 1) : NULL;
    for (size_t from = 0, to = 0; copy && from < length; from++) {
        copy[to++] = text[from];
        if (text[from] != '\\')
            continue;
        if (text[from + 1] == '\\') {
            from++;
        } else if (from + 2 < length) {
            copy[to - 1] = (char)strtoul((char[]){text[from + 1], text[from + 2], '\0'}, NULL, 16);
            from += 2;
        }
    }
    return copy;
}

const char *metadata_open_tuple(const struct llvm_module *module, uint32_t node)
{
    const char *text = node_text(module, node);
    return *text == '{' ? text + 1 : "";
}

bool metadata_next(const char **tuple, uint32_t *element)
{
    *tuple += strspn(*tuple, ", ");
    if (!**tuple || **tuple == '}')
        return false;
    *element = read_link(*tuple);
    *tuple += strcspn(*tuple, ",}");
    return true;
}
