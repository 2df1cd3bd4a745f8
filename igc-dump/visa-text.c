/* vISA text has directives that start with a dot, then one instruction per line. Each ends with
 * `/// $N`, the index by which the `.dbg` knows it. The pseudo-instructions `FILE "path"` and
 * `LOC line` give the source of those that follow. */
#include "igc-dump/visa-text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/text-lines.h"
#include "isa/type.h"

struct parser {
    struct arena *arena;
    struct visa_text *visa;
    const char *file;
    uint32_t line, block_start;
    bool has_frame;
};

/* vISA escapes a string as C does. Old versions write a Windows path as it is, so `\n` and the like
 * are left alone. */
static void unescape(char *text)
{
    char *end = text;
    while (*text) {
        if (*text == '\\' && text[1] == 'x' && strspn(text + 2, "0123456789abcdef") >= 2) {
            *end++ = (char)strtoul((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 4;
        } else {
            text += *text == '\\' && text[1] && strchr("\\\"'?", text[1]);
            *end++ = *text++;
        }
    }
    *end = '\0';
}

static const char *copy_quoted(struct arena *arena, const char *text)
{
    const char *open = strchr(text, '"');
    const char *close = strrchr(text, '"');
    char *copy = open != close ? arena_strndup(arena, open + 1, close - open - 1) : NULL;
    if (copy)
        unescape(copy);
    return copy;
}

/* The destination is the first operand, after the execution size: `mov (M1_NM, 1) V0044(0,0)<1>`.
 */
static bool writes_frame_pointer(const struct visa_text *visa, const char *instruction)
{
    const char *operand = text_starts_with(instruction, "mov ") ? strchr(instruction, ')') : NULL;
    const struct visa_variable *variable =
        operand ? visa_text_variable(visa, operand + 1 + strspn(operand + 1, " \t")) : NULL;
    return variable && variable->is_frame_pointer;
}

static void read_instruction(struct parser *parser, struct text_line whole)
{
    static const char mark[] = "/// $";
    char *line = whole.begin;
    const char *comment = text_last_mark(whole, mark);
    comment = comment ? comment : strstr(line, mark);
    size_t count = parser->visa->instructions.count;
    /* There are about as many instructions as variables. */
    if (count == 0)
        ARRAY_RESERVE(parser->arena, &parser->visa->instructions, parser->visa->variables.count);
    if (!comment && count && text_ends_with(line, ":"))
        parser->block_start = parser->visa->instructions.items[count - 1].index + 1;
    if (!comment)
        return;
    uint32_t index = text_number(comment + strlen(mark), NULL);
    size_t length = text_trim_end(line, comment) - line;
    if (count && index <= parser->visa->instructions.items[count - 1].index)
        return;
    ARRAY_APPEND(
        parser->arena, &parser->visa->instructions,
        {.index = index,
         .file = parser->file,
         .line = parser->line,
         .block_start = parser->block_start,
         .text = arena_strndup(parser->arena, line, length),
         .sets_frame_pointer = parser->has_frame && writes_frame_pointer(parser->visa, line),
         .is_return = text_after_keyword(line, "fret") || text_after_keyword(line, "ret")});
}

/* The value of the first field after the word at `text` that starts with `key`; null if there is
 * none. */
__attribute__((always_inline)) static inline const char *find_field(const char *text,
                                                                    const char *key)
{
    while (*(text = text_skip_blanks(text_word_end(text))))
        if (text_starts_with(text, key))
            return text + strlen(key);
    return NULL;
}

/* `V0061 v_type=G type=d num_elts=2 align=qword alias=<V0042, 0>` */
static void read_declaration(struct parser *parser, char *text)
{
    struct visa_text *visa = parser->visa;
    const char *type = find_field(text, "type=");
    const char *count = type ? find_field(type, "num_elts=") : NULL;
    uint32_t number = *text == 'V' ? text_number(text + 1, NULL) : 0;
    uint32_t last =
        visa->variables.count ? visa->variables.items[visa->variables.count - 1].number : 0;
    if (!type || !count || number <= last)
        return;
    enum isa_type element = type_take(&type);
    struct visa_variable variable = {.number = number,
                                     .root = number,
                                     .element_size = type_size(element),
                                     .is_float = type_is_float(element)};
    variable.size = variable.element_size * text_number(count, NULL);
    const char *alias = find_field(count, "alias=");
    const char *offset = alias ? strchr(alias, ',') : NULL;
    if (offset) {
        const struct visa_variable *base = visa_text_variable(visa, alias + 1);
        variable.root = base ? base->root : 0;
        variable.root_offset =
            (base ? base->root_offset : 0) + text_number(text_skip_blanks(offset + 1), NULL);
        variable.is_frame_pointer =
            base ? base->is_frame_pointer : text_starts_with(alias, "<%fp,");
        parser->has_frame |= variable.is_frame_pointer;
    }
    ARRAY_APPEND(parser->arena, &visa->variables, variable);
}

/* `V0053 offset=32 size=32` */
static void read_input(struct parser *parser, const char *text)
{
    const struct visa_variable *variable = visa_text_variable(parser->visa, text);
    const char *offset = strstr(text, "offset=");
    if (variable && offset)
        parser->visa->variables.items[variable - parser->visa->variables.items].input_offset =
            text_number(offset + strlen("offset="), NULL);
}

static bool read_directive(struct parser *parser, char *line)
{
    char *value;
    if ((value = text_after_keyword(line, ".decl"))) {
        read_declaration(parser, value);
    } else if ((value = text_after_keyword(line, "LOC"))) {
        parser->line = text_number(value, NULL);
    } else if (text_after_keyword(line, "FILE")) {
        parser->file = copy_quoted(parser->arena, line);
    } else if (text_after_keyword(line, ".kernel") ||
               text_after_keyword(line, ".global_function")) {
        parser->visa->name = copy_quoted(parser->arena, line);
    } else if (text_after_keyword(line, ".function")) {
        parser->line = 0;
    } else if ((value = text_after_keyword(line, ".input"))) {
        read_input(parser, value);
    } else {
        return false;
    }
    return true;
}

static void read_line(struct parser *parser, struct text_line line)
{
    bool starts_as_instruction = *line.begin >= 'a' || *line.begin == '(';
    if (starts_as_instruction || !read_directive(parser, line.begin))
        read_instruction(parser, line);
}

bool visa_text_parse(char *text, struct arena *arena, struct visa_text *visa, struct error *error)
{
    struct parser parser = {.arena = arena, .visa = visa};
    for (struct text_line line; (line = text_take_line(&text)).begin;)
        read_line(&parser, line);
    return !arena->failed || error_no_memory(error);
}

size_t visa_text_seek(const struct visa_text *visa, uint32_t index)
{
    return ARRAY_SEEK(&visa->instructions, index, index);
}

const struct visa_instruction *visa_text_find(const struct visa_text *visa, uint32_t index)
{
    size_t at = visa_text_seek(visa, index);
    return at < visa->instructions.count && visa->instructions.items[at].index == index
               ? &visa->instructions.items[at]
               : NULL;
}

const struct visa_variable *visa_text_variable(const struct visa_text *visa, const char *text)
{
    uint32_t number = *text == 'V' ? text_number(text + 1, NULL) : 0;
    /* The numbers seldom have a gap. */
    size_t at = visa->variables.count ? number - visa->variables.items[0].number : 0;
    if (at >= visa->variables.count || visa->variables.items[at].number != number)
        at = ARRAY_SEEK(&visa->variables, number, number);
    return at < visa->variables.count && visa->variables.items[at].number == number
               ? &visa->variables.items[at]
               : NULL;
}

static const char *next_word(const char *text)
{
    return text_skip_blanks(text_word_end(text));
}

static bool is_plain_source(const struct visa_text *visa, const char *source,
                            const struct visa_variable *destination)
{
    const struct visa_variable *variable = visa_text_variable(visa, source);
    return variable ? variable->element_size == destination->element_size &&
                          variable->is_float == destination->is_float
                    : isdigit((unsigned char)*source);
}

/* `(P1) add.sat (M5_NM, 16) V0061(1,2)<1> ...`. The older messages name their result last. */
struct visa_result visa_text_result(const struct visa_text *visa,
                                    const struct visa_instruction *instruction)
{
    struct visa_result result = {.stride = 1};
    const char *text = *instruction->text == '(' ? next_word(instruction->text) : instruction->text;
    size_t length = strcspn(text, " .");
    memcpy(result.opcode, text, length < sizeof result.opcode ? length : sizeof result.opcode - 1);
    const char *size = next_word(text), *operand = strchr(size, ')');
    if (!operand || strstr(result.opcode, "scatter") || strstr(result.opcode, "_st"))
        return result;
    char *rest = (char *)size;
    result.first_lane = size[1] == 'M' ? 4 * (text_number(size + 2, &rest) - 1) : 0;
    result.ignores_mask = size[1] != 'M' || *rest == '_';
    result.lane_count = size[1] == 'M' ? text_number(next_word(size), NULL) : 1;
    operand = next_word(operand);
    if (strstr(result.opcode, "gather") || strstr(result.opcode, "_ld"))
        operand = strrchr(size, ' ') ? strrchr(size, ' ') + 1 : size;
    if (!(result.variable = visa_text_variable(visa, operand)))
        return result;
    const char *region = operand + 1 + strspn(operand + 1, "0123456789");
    result.is_message = *region != '(';
    if (result.is_message) {
        if (*region == '.' && result.variable->element_size)
            result.column = text_number(region + 1, NULL) / result.variable->element_size;
        return result;
    }
    result.row = text_number(region + 1, &rest);
    result.column = *rest == ',' ? text_number(rest + 1, &rest) : 0;
    result.stride = text_starts_with(rest, ")<") ? text_number(rest + 2, NULL) : 1;
    result.is_copy = text_starts_with(instruction->text, "mov ") &&
                     is_plain_source(visa, next_word(operand), result.variable);
    return result;
}
