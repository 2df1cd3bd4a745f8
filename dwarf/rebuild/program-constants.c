/* An initialiser is read by the variable's debug type, which gives the offsets:
 *
 *     @RAY = addrspace(2) constant %struct.Ray { <2 x i32> <i32 1, i32 2>, i8 7 }, !dbg !5
 *
 * A variable whose initialiser has another shape, or holds an address, gets no location. */
#include "dwarf/rebuild/program-constants.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/scopes.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"
#include "igc-dump/llvm-operand.h"

#define CONSTANT_MARK " addrspace(2) constant "

enum {
    SIZE_LIMIT = 1 << 16, /* bytes, as GDB's max-value-size */
    DEPTH_LIMIT = 32,
};

struct initialiser {
    struct arena *arena;
    const char *text;
    uint8_t *bytes; /* zeroed */
    uint64_t size;
};

static bool read_typed(struct initialiser *reader, const struct model_type *type, uint64_t offset,
                       int depth);

static bool take(struct initialiser *reader, const char *word)
{
    bool is_there = text_starts_with(reader->text, word);
    reader->text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool read_number(struct initialiser *reader, const char *typed, uint64_t offset,
                        uint64_t size)
{
    reader->text = llvm_word_end(reader->text);
    const char *text = arena_strndup(reader->arena, typed, reader->text - typed);
    struct llvm_operands operands = {0};
    if (text)
        llvm_read_operands(reader->arena, text, &operands);
    const struct llvm_operand *number = operands.list.items;
    if (!number || number->kind != LLVM_NUMBER || size > sizeof number->bits ||
        (number->type.bits + 7U) / 8 != size)
        return false;
    memcpy(reader->bytes + offset, &number->bits, size);
    return true;
}

static bool read_string(struct initialiser *reader, uint64_t offset, uint64_t size)
{
    for (uint64_t i = 0; i < size; i++) {
        const char *text = reader->text;
        if (!*text || *text == '"')
            return false;
        bool is_hex =
            *text == '\\' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        reader->bytes[offset + i] =
            is_hex ? strtoul((char[]){text[1], text[2], '\0'}, NULL, 16) : (uint8_t)*text;
        reader->text += is_hex ? 3 : text_starts_with(text, "\\\\") ? 2 : 1;
    }
    return take(reader, "\"");
}

/* Clang writes an array that ends in many zeros as a packed struct: its first elements, or an array
 * of them, and then an array of zeros. */
static bool read_elements(struct initialiser *reader, const struct model_type *type,
                          uint64_t offset, int depth)
{
    const struct model_type *element = model_strip_type(type->target);
    if (!element || !element->size || type->count > type->size / element->size)
        return false;
    bool is_split = take(reader, "<{ ");
    const char *closing = is_split ? " }>" : take(reader, "[") ? "]" : take(reader, "<") ? ">" : "";
    uint64_t done = 0;
    do {
        struct model_type part = *type;
        bool is_part = is_split && *reader->text == '[';
        part.count = is_part ? text_number(reader->text + 1, NULL) : 1;
        part.size = part.count * element->size;
        /* A row of an array of arrays looks like such a part. */
        if ((is_part && element->kind == MODEL_TYPE_ARRAY && !element->is_vector) ||
            part.count > type->count - done ||
            !read_typed(reader, is_part ? &part : element, offset + done * element->size, depth))
            return false;
        done += part.count;
    } while (take(reader, ", "));
    return *closing && done == type->count && take(reader, closing);
}

/* Padding that Clang spells out is an undefined array of bytes. */
static void skip_padding(struct initialiser *reader)
{
    struct initialiser ahead = *reader;
    if (!take(&ahead, ", ["))
        return;
    ahead.text += strspn(ahead.text, "0123456789");
    if (take(&ahead, " x i8] undef"))
        *reader = ahead;
}

static bool read_members(struct initialiser *reader, const struct model_type *type, uint64_t offset,
                         int depth)
{
    bool is_packed = take(reader, "<");
    if (!take(reader, "{ "))
        return false;
    for (size_t i = 0; i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        if ((i && !take(reader, ", ")) || member->bit_size || member->value < 0 ||
            !read_typed(reader, member->type, offset + member->value, depth))
            return false;
        skip_padding(reader);
    }
    return take(reader, is_packed ? " }>" : " }");
}

/* Reads a type and a value. */
static bool read_typed(struct initialiser *reader, const struct model_type *type, uint64_t offset,
                       int depth)
{
    const char *typed = reader->text;
    type = model_strip_type(type);
    reader->text = llvm_word_end(typed);
    if (!type || depth == DEPTH_LIMIT || offset > reader->size ||
        type->size > reader->size - offset || !take(reader, " "))
        return false;
    if (take(reader, "zeroinitializer"))
        return true;
    switch (type->kind) {
    case MODEL_TYPE_BASE:
    case MODEL_TYPE_ENUM:
        return read_number(reader, typed, offset, type->size);
    case MODEL_TYPE_ARRAY:
        return take(reader, "c\"") ? read_string(reader, offset, type->size)
                                   : read_elements(reader, type, offset, depth + 1);
    case MODEL_TYPE_STRUCT:
        return read_members(reader, type, offset, depth + 1);
    default:
        return false;
    }
}

static void locate(struct rebuild *rebuild, struct model_variable *variable, const char *text)
{
    struct arena *arena = &rebuild->model->arena;
    uint64_t size = variable->type->size;
    struct initialiser reader = {rebuild->scratch, text,
                                 size && size <= SIZE_LIMIT ? arena_alloc(arena, size, 1) : NULL,
                                 size};
    if (!reader.bytes || !read_typed(&reader, variable->type, 0, 0)) {
        variable->reason = reader.bytes ? "its initialiser has an address, a union or the like"
                                        : "it is a constant of more than 64 KiB";
        return;
    }
    const struct place *place =
        COPY(arena, struct place, .space = PLACE_CONSTANT, .size = size, .bytes = reader.bytes);
    variable->locations = COPY(arena, struct model_location, .range.end = rebuild->model->code_size,
                               .pieces = COPY(arena, struct piece, .lower = place),
                               .piece_count = 1, .evidence = EVIDENCE_IR);
    variable->location_count = variable->locations != NULL;
}

/* A local hides it, unless that is IGC's repetition of this very variable. */
static void add_to(struct rebuild *rebuild, struct model_scope *scope,
                   const struct model_variable *constant)
{
    struct model_variable **link = &scope->variables;
    while (*link && strcmp((*link)->name, constant->name) != 0)
        link = &(*link)->next;
    struct model_variable *old = *link;
    if (old && (old->line != constant->line || old->is_parameter))
        return;
    struct model_variable *own = arena_copy(&rebuild->model->arena, constant, sizeof *constant);
    if (!own)
        return;
    own->next = old ? old->next : NULL;
    *link = own;
}

static void publish(struct rebuild *rebuild, const char *line)
{
    const struct llvm_module *module = rebuild->module;
    const char *text = strstr(line, CONSTANT_MARK), *attachment = NULL;
    for (const char *next = line; (next = strstr(next + 1, ", !dbg !"));)
        attachment = next + strlen(", !dbg !");
    uint32_t whole = attachment ? text_number(attachment, NULL) : LLVM_NONE;
    uint32_t node = metadata_link(module, whole, "var"),
             scope = metadata_link(module, node, "scope");
    const char *name = metadata_string(module, node, "name", rebuild->scratch);
    if (!text || !name ||
        !text_starts_with(metadata_field(module, whole, "expr"), "!DIExpression()"))
        return;
    struct model_variable constant = {
        builder_text(rebuild->builder, name), type_of(rebuild, metadata_link(module, node, "type")),
        file_of(rebuild, metadata_link(module, node, "file")),
        metadata_number(module, node, "line"), .role = MODEL_ROLE_GLOBAL};
    if (!constant.name || !constant.type)
        return;
    locate(rebuild, &constant, text + strlen(CONSTANT_MARK));
    bool is_everywhere = metadata_is(module, scope, "DICompileUnit");
    FOR_EACH (function, &rebuild->functions)
        FOR_EACH (each, &(*function)->instances) {
            const struct instance *instance = *each;
            if (!has_failed(rebuild) && instance->metadata != LLVM_NONE &&
                instance->scope->kind != MODEL_SCOPE_BLOCK &&
                (is_everywhere || instance->metadata == scope))
                add_to(rebuild, instance->scope, &constant);
        }
}

void publish_program_constants(struct rebuild *rebuild)
{
    if (rebuild->language->is_declared)
        FOR_EACH (line, &rebuild->module->globals)
            publish(rebuild, *line);
}
