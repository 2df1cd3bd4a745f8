/* A module is split into functions and metadata at once, and a function is parsed when it is asked
 * for: a module holds all kernels of a program. An instruction is `%name = opcode`, then operands
 * between commas, each with its type first and its value last, then attachments such as `!dbg`. */
#include "igc-dump/llvm-text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/llvm-operand.h"
#include "igc-dump/text-lines.h"

enum {
    /* Metadata is numbered without gaps, so a far larger number is damage. */
    METADATA_GAP_LIMIT = 1 << 16,
    OPERAND_ROOM = 128,
};

/* A key's first character should be rare: libc finds a character much sooner than a text. */
static inline uint32_t number_after(const char *text, const char *key)
{
    while ((text = strchr(text, *key)) && !text_starts_with(text, key))
        text++;
    return text ? text_number(text + strlen(key), NULL) : LLVM_NONE;
}

static void add_metadata(struct arena *arena, struct llvm_module *module, char *line)
{
    char *rest;
    size_t number = text_number(line + 1, &rest);
    if (!text_starts_with(rest, " = ") || number > module->metadata.count + METADATA_GAP_LIMIT)
        return;
    while (module->metadata.count <= number)
        if (!ARRAY_PUSH(arena, &module->metadata))
            return;
    const char *node = text_after_keyword(rest + 3, "distinct");
    module->metadata.items[number] = node ? node : rest + 3;
}

static struct llvm_function *add_function(struct arena *arena, struct llvm_module *module,
                                          const char *header)
{
    const char *name = strchr(header, '@');
    struct llvm_function *function = name ? ARRAY_PUSH(arena, &module->functions) : NULL;
    if (function) {
        function->name = llvm_copy_name(arena, &name);
        function->subprogram = number_after(name, " !dbg !");
    }
    return function;
}

static void note_use(struct llvm_module *module, uint32_t node)
{
    if (node != LLVM_NONE && node >= module->metadata_used)
        module->metadata_used = node + (size_t)1;
}

void llvm_parse_module(char *text, struct arena *arena, struct llvm_module *module)
{
    struct llvm_function *function = NULL;
    for (struct text_line whole; (whole = text_take_line(&text)).begin;) {
        char *line = whole.begin;
        if (*line == 'd' && text_starts_with(line, "define "))
            function = add_function(arena, module, line);
        else if (*line == '}')
            function = NULL;
        else if (*line == '!' && isdigit((unsigned char)line[1]))
            add_metadata(arena, module, line);
        else if (*line == '@')
            ARRAY_APPEND(arena, &module->globals, line);
        if (!function || !*line || *line == ';' || !ARRAY_APPEND(arena, &function->lines, line))
            continue;
        const char *node = text_last_mark(whole, "!");
        note_use(module, node ? text_number(node + 1, NULL) : function->subprogram);
    }
    module->ends_in_function = function;
}

bool llvm_check_whole(const struct llvm_module *module, size_t size, bool has_metadata,
                      struct error *error)
{
    if (module->ends_in_function)
        return error_set(error, "offset %#zx: the file ends in the middle of a function", size);
    if (module->functions.count == 0)
        return error_set(error, "offset %#zx: the file ends before its first function", size);
    if (has_metadata && module->metadata.count < module->metadata_used)
        return error_set(error, "offset %#zx: the file ends before its metadata !%zu", size,
                         module->metadata_used - 1);
    return true;
}

struct llvm_function *llvm_find_function(const struct llvm_module *module, const char *name)
{
    FOR_EACH (function, &module->functions)
        if (strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

static bool is_label(const char *line)
{
    if (*line == '%')
        return false;
    const char *end = *line == '"' ? strchr(line + 1, '"') : line;
    while (end && *end && *end != ':' && *end != ' ')
        end++;
    return end && *end == ':';
}

/* A `switch` has one line for each case, and one for the closing bracket. */
static bool continues_switch(const char *line)
{
    return *line == ']' || (*line == 'i' && isdigit((unsigned char)line[1]));
}

/* A slot in the hash table of a function's values and blocks; free while `data` is null. */
struct named {
    const char *name;
    void *data;
};

struct parser {
    struct arena *arena;
    struct llvm_function *function;
    ARRAY(struct llvm_value) values;
    ARRAY(struct llvm_block) blocks;
    struct llvm_operands operands; /* of the last value */
    struct named *names;
    size_t name_mask;       /* the table's size, less one */
    struct named *numbered; /* by number, for the names that are one, as most are */
    size_t number_count;
};

static struct llvm_value *add_value(struct parser *parser, enum llvm_opcode opcode)
{
    static const struct llvm_value blank = {.name = "",
                                            .detail = "",
                                            .location = LLVM_NONE,
                                            .variable = LLVM_NONE,
                                            .visa_index = LLVM_NONE};
    struct llvm_value *value = ARRAY_APPEND(parser->arena, &parser->values, blank);
    if (value) {
        value->opcode = opcode;
        value->position = parser->values.count - 1;
    }
    return value;
}

static void read_arguments(struct parser *parser, const char *header)
{
    const char *list = strchr(header, '@');
    llvm_copy_name(parser->arena, &list);
    struct llvm_operands arguments = {0};
    llvm_read_operands(parser->arena, list + (*list == '('), &arguments);
    for (size_t i = 0; i < arguments.list.count; i++) {
        struct llvm_value *argument = add_value(parser, LLVM_ARGUMENT);
        if (argument && arguments.list.items[i].kind == LLVM_VALUE) {
            argument->name = llvm_copy_name(parser->arena, &arguments.list.items[i].name);
            argument->type = arguments.list.items[i].type;
        }
    }
    parser->function->argument_count = parser->values.count;
}

static void read_call(struct parser *parser, struct llvm_value *value, const char *rest)
{
    static const char intrinsic_prefix[] = "llvm.genx.GenISA.";
    value->opcode = LLVM_CALL;
    const char *callee = strchr(rest, '@');
    if (!callee)
        return;
    value->type = llvm_read_type(rest);
    value->detail = llvm_copy_name(parser->arena, &callee);
    llvm_read_operands(parser->arena, callee + (*callee == '('), &parser->operands);
    if (text_starts_with(value->detail, intrinsic_prefix))
        value->intrinsic = value->detail + strlen(intrinsic_prefix);
    bool is_value = text_is(value->detail, "llvm.dbg.value");
    const char *expression = is_value || text_is(value->detail, "llvm.dbg.declare")
                                 ? strstr(callee, ", metadata !DIExpression(")
                                 : NULL;
    if (!expression)
        return;
    value->opcode = is_value ? LLVM_DEBUG_VALUE : LLVM_DEBUG_DECLARE;
    /* A list of operands is not read, and stands for an unknown value. */
    if (parser->operands.list.count == 0)
        ARRAY_PUSH(parser->arena, &parser->operands.list);
    value->variable = number_after(callee, ", metadata !");
    expression = strchr(expression, '(') + 1;
    value->detail = arena_strndup(parser->arena, expression, strcspn(expression, ")"));
}

static void read_operation(struct parser *parser, struct llvm_value *value, const char *rest)
{
    const char *word = value->word;
    if (text_is(word, "phi")) {
        value->opcode = LLVM_PHI;
        value->type = llvm_read_type(rest);
        for (const char *pair = rest; (pair = strstr(pair, "[ ")); pair++) {
            parser->operands.type = value->type;
            llvm_read_operands(parser->arena, pair + 2, &parser->operands);
        }
        return;
    }
    llvm_read_operands(parser->arena, rest, &parser->operands);
    const char *target = parser->operands.list.count == 1 ? strstr(rest, " to ") : NULL;
    if (target) {
        value->type = llvm_read_type(target + strlen(" to "));
        return;
    }
    /* The text starts with the first operand's type, or as in a `load` with a type of its own. */
    const struct llvm_operand *first = parser->operands.list.items;
    value->type =
        parser->operands.list.count && first->type.count ? first->type : llvm_read_type(rest);
    if (text_is(word, "store")) {
        value->opcode = LLVM_STORE;
    } else if (text_starts_with(word, "extract")) {
        value->type.count = 1;
    } else if (text_is(word, "icmp") || text_is(word, "fcmp")) {
        value->detail = arena_strndup(parser->arena, rest, strcspn(rest, " "));
        value->type = (struct llvm_type){LLVM_INTEGER, 1, value->type.count, 0};
    } else if (text_is(word, "select") && parser->operands.list.count > 1) {
        value->type = parser->operands.list.items[1].type;
    } else if (text_is(word, "alloca")) {
        value->type = (struct llvm_type){LLVM_POINTER, 64, 1, 0};
    } else if (text_is(word, "getelementptr")) {
        value->detail = arena_strndup(parser->arena, rest, strcspn(rest, ","));
        value->type = (struct llvm_type){LLVM_POINTER, 64, 1, 0};
    }
}

/* A value's operands go into the room that the last one's left over. */
static void begin_operands(struct parser *parser)
{
    struct llvm_operands *operands = &parser->operands;
    size_t used = operands->list.count, room = operands->list.capacity - used;
    *operands =
        (struct llvm_operands){.list = {room ? operands->list.items + used : NULL, 0, room}};
    if (!room)
        ARRAY_RESERVE(parser->arena, &operands->list, OPERAND_ROOM);
}

static void read_instruction(struct parser *parser, const char *line)
{
    struct llvm_value *value = add_value(parser, LLVM_OPERATION);
    if (!value)
        return;
    begin_operands(parser);
    if (*line == '%') {
        value->name = llvm_copy_name(parser->arena, &line);
        while (*line == ' ' || *line == '=')
            line++;
    }
    if (text_starts_with(line, "tail "))
        line += strlen("tail ");
    size_t length = 0;
    for (char c; (c = line[length]) && c != ' ' && c != ',' && c != '\t'; length++)
        if (length < sizeof value->word - 1)
            value->word[length] = c;
    line += length + (line[length] == ' ');
    if (text_is(value->word, "call"))
        read_call(parser, value, line);
    else
        read_operation(parser, value, line);
}

static void add_block(struct parser *parser, const char *name)
{
    size_t number = parser->blocks.count;
    ARRAY_APPEND(parser->arena, &parser->blocks,
                 {.name = name,
                  .number = number,
                  .begin = number ? parser->values.count : 0,
                  .rank = LLVM_NONE});
}

static void read_line(struct parser *parser, const char *line)
{
    if (is_label(line)) {
        add_block(parser, llvm_copy_name(parser->arena, &line));
        return;
    }
    if (parser->blocks.count == 0)
        add_block(parser, "");
    if (!continues_switch(line))
        read_instruction(parser, line);
    else if (*line != ']')
        llvm_read_operands(parser->arena, line, &parser->operands);
    if (parser->arena->failed || parser->values.count == parser->function->argument_count)
        return;
    struct llvm_value *last = &parser->values.items[parser->values.count - 1];
    last->operands = parser->operands.list.count ? parser->operands.list.items : NULL;
    last->operand_count = parser->operands.list.count;
    last->location = number_after(line, "!dbg !");
    parser->blocks.items[parser->blocks.count - 1].end = parser->values.count;
}

static struct named *slot_of(const struct parser *parser, const char *name, size_t length)
{
    const char *rest = name;
    uint32_t number = *name != '0' && length < 10 ? text_take_number(&rest) : 0;
    if (rest == name + length && number < parser->number_count)
        return &parser->numbered[number];
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (uint8_t)name[i];
    for (hash = hash * 2654435761U >> 8;; hash++) {
        struct named *slot = &parser->names[hash & parser->name_mask];
        size_t same = 0;
        while (slot->data && same < length && slot->name[same] == name[same])
            same++;
        if (!slot->data || (same == length && !slot->name[length]))
            return slot;
    }
}

static void define(struct parser *parser, const char *name, void *data)
{
    struct named *slot = slot_of(parser, name, strlen(name));
    if (!slot->data)
        *slot = (struct named){name, data};
}

static void resolve_operands(struct parser *parser, struct llvm_value *value)
{
    const struct llvm_function *function = parser->function;
    for (uint32_t i = 0; i < value->operand_count; i++) {
        struct llvm_operand *operand = &value->operands[i];
        if (operand->kind != LLVM_VALUE)
            continue;
        size_t length;
        const char *name = llvm_take_name(&operand->name, &length);
        void *found = slot_of(parser, name, length)->data;
        bool is_block = (uintptr_t)found - (uintptr_t)function->blocks <
                        function->block_count * sizeof *function->blocks;
        /* The first block may have no label. */
        if (is_block || (!found && value->opcode == LLVM_PHI && i % 2)) {
            operand->kind = LLVM_BLOCK;
            operand->block = found ? found : function->blocks;
            if (value->position + 1 == value->block->end) {
                ARRAY_APPEND(parser->arena, &value->block->successors, operand->block);
                ARRAY_APPEND(parser->arena, &operand->block->predecessors, value->block);
            }
        } else {
            operand->kind = found ? LLVM_VALUE : LLVM_UNKNOWN;
            operand->value = found;
        }
    }
}

static bool resolve_names(struct parser *parser)
{
    struct llvm_function *function = parser->function;
    for (uint32_t i = 0; i < function->block_count; i++) {
        struct llvm_block *block = &function->blocks[i];
        if (block->end <= block->begin)
            return false;
        define(parser, block->name, block);
        for (uint32_t j = block->begin; j < block->end; j++) {
            function->values[j].block = block;
            if (*function->values[j].name)
                define(parser, function->values[j].name, &function->values[j]);
        }
    }
    for (uint32_t i = 0; i < function->value_count; i++)
        resolve_operands(parser, &function->values[i]);
    return true;
}

/* Numbers the basic blocks in reverse post-order, without recursion. During the search, a block's
 * rank counts the successors tried. */
static void rank_blocks(struct llvm_function *function, struct arena *arena)
{
    size_t count = function->block_count, depth = 0, first = count;
    struct llvm_block **stack = arena_alloc(arena, 2 * count, sizeof *stack);
    if (!stack)
        return;
    struct llvm_block **order = stack + count;
    stack[depth++] = function->blocks;
    function->blocks->rank = 0;
    while (depth) {
        struct llvm_block *top = stack[depth - 1];
        if (top->rank == top->successors.count) {
            order[--first] = stack[--depth];
            continue;
        }
        struct llvm_block *next = top->successors.items[top->successors.count - ++top->rank];
        if (next->rank == LLVM_NONE) {
            next->rank = 0;
            stack[depth++] = next;
        }
    }
    function->order.items = order + first;
    function->order.count = count - first;
    for (size_t i = 0; i < function->order.count; i++)
        function->order.items[i]->rank = i;
}

bool llvm_parse_function(struct llvm_function *function, struct arena *arena)
{
    if (function->blocks || function->lines.count < 2 || arena->failed)
        return function->order.count;
    struct parser parser = {.arena = arena, .function = function};
    read_arguments(&parser, function->lines.items[0]);
    ARRAY_RESERVE(arena, &parser.values, function->lines.count);
    for (size_t i = 1; i < function->lines.count && !arena->failed; i++)
        read_line(&parser, function->lines.items[i]);
    function->values = parser.values.items;
    function->value_count = parser.values.count;
    function->blocks = parser.blocks.items;
    function->block_count = parser.blocks.count;
    parser.number_count = parser.values.count + parser.blocks.count;
    while (parser.name_mask <= parser.number_count + parser.number_count / 2)
        parser.name_mask = 2 * parser.name_mask + 1;
    size_t slot_count = parser.name_mask + 1 + parser.number_count;
    if (arena->failed || !(parser.names = calloc(slot_count, sizeof *parser.names)))
        return false;
    parser.numbered = parser.names + parser.name_mask + 1;
    if (resolve_names(&parser) && !arena->failed)
        rank_blocks(function, arena);
    free(parser.names);
    return function->order.count;
}

static bool has_opcode(const char *line, const char *word)
{
    const char *equals = *line == '%' ? strchr(line, '=') : NULL;
    return text_starts_with(equals && equals[1] ? equals + 2 : line, word) || strstr(line, word);
}

bool llvm_take_indices(struct llvm_function *function, const struct llvm_function *numbered)
{
    uint32_t next = function->argument_count;
    for (size_t i = 1; i < numbered->lines.count; i++) {
        const char *line = numbered->lines.items[i];
        if (is_label(line))
            continue;
        if (!continues_switch(line) &&
            (next == function->value_count || !has_opcode(line, function->values[next++].word)))
            return false;
        if (next > function->argument_count)
            function->values[next - 1].visa_index = number_after(line, "; visa id: ");
    }
    return next == function->value_count;
}

const struct llvm_operand *llvm_incoming(const struct llvm_value *phi,
                                         const struct llvm_block *from)
{
    for (uint32_t i = 1; i < phi->operand_count; i += 2)
        if (phi->operands[i].kind == LLVM_BLOCK && phi->operands[i].block == from)
            return &phi->operands[i - 1];
    return NULL;
}

const struct llvm_value *llvm_previous(const struct llvm_value *value)
{
    const struct llvm_block *block = value->block;
    if (value->position > block->begin)
        return value - 1;
    return block->predecessors.count == 1
               ? value - value->position + block->predecessors.items[0]->end - 1
               : NULL;
}
