/* A header of `//.keyword value` lines, `//.declare` for each variable with its register, a table
 * of inputs, then one instruction per line. An instruction has 8 bytes if it is `Compacted`, and
 * else 16; its comment ends with `$N`, its vISA index. `// File:` and `// Line N: text` hold for
 * the instructions that follow. */
#include "igc-dump/asm-text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/text-lines.h"
#include "isa/gpu.h"

struct parser {
    struct arena *arena;
    struct asm_text *listing;
    struct asm_instruction next; /* what is known of the next instruction */
    size_t size;                 /* of the text */
    bool is_in_payload;
};

static uint32_t number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

/* `line` is what follows "//.". */
static void read_header_line(struct asm_header *header, char *line)
{
    char *value;
    if ((value = text_after_keyword(line, "kernel"))) {
        header->kernel = header->kernel ? header->kernel : value;
    } else if ((value = text_after_keyword(line, "platform"))) {
        header->platform = value;
        header->grf_size = gpu_identify(0, value, 0, NULL).grf_size;
    } else if ((value = text_after_keyword(line, "thread_config"))) {
        header->grf_count = number_after(value, "numGRF=");
    } else if ((value = text_after_keyword(line, "options_string"))) {
        header->is_unoptimised = strstr(value, "-debug ");
    } else if ((value = text_after_keyword(line, "instCount"))) {
        header->instruction_count = strtoul(value, NULL, 10);
    } else if ((value = text_after_keyword(line, "spill size"))) {
        header->spill_size = strtoul(value, NULL, 10);
    } else if ((value = text_after_keyword(line, "private memory size"))) {
        header->private_size = strtoul(value, NULL, 10);
    }
}

struct asm_header asm_parse_header(char *text)
{
    struct asm_header header = {0};
    for (char *line; (line = text_next_line(&text)) && !text_starts_with(line, "//.declare");)
        if (text_starts_with(line, "//."))
            read_header_line(&header, line + 3);
    return header;
}

static char *cut_word(char *text)
{
    *text_word_end(text) = '\0';
    return text;
}

/* `V0157 (57) rf=r size=64 type=q align=16 words (r41.0)`; the last number counts elements. */
bool asm_read_declaration(const char *text, struct asm_declaration *declaration)
{
    const char *fields = strchr(text, '=');
    if (!fields || fields < text + 2 || !text_starts_with(fields -= 2, "rf=r "))
        return false;
    const char *size = text_skip_blanks(fields + strlen("rf=r "));
    const char *type = text_skip_blanks(text_word_end(size));
    const char *place = strrchr(type, '(');
    if (!text_starts_with(size, "size=") || !text_starts_with(type, "type=") || !place ||
        place[1] != 'r')
        return false;
    type += strlen("type=");
    place += 2;
    declaration->size = text_number(size + strlen("size="), NULL);
    declaration->is_alias = text_starts_with(text_skip_blanks(text_word_end(type)), "alias=");
    declaration->type = type_take(&type);
    declaration->reg = text_take_number(&place);
    declaration->byte =
        *place == '.' ? text_number(place + 1, NULL) * type_size(declaration->type) : 0;
    return true;
}

uint32_t asm_declared_number(const char *text)
{
    return *text == 'V' ? text_number(text + 1, NULL) : ASM_NO_INDEX;
}

/* `| V0034 | :uq | 8 | r5+16 | general |`, with numbers in hex from IGC 1.0.17537 on. */
static void read_input(struct parser *parser, char *row)
{
    char *cells[4];
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        if (!(cells[i] = strsep(&row, "|")))
            return;
        cells[i] += strspn(cells[i], " \t");
    }
    char *place = cells[3];
    struct asm_input *input = place[0] == 'r' && isdigit((unsigned char)place[1])
                                  ? ARRAY_PUSH(parser->arena, &parser->listing->inputs)
                                  : NULL;
    if (!input)
        return;
    input->name = cut_word(cells[0]);
    input->size = strtoul(cells[2], NULL, 0);
    input->reg = strtoul(place + 1, &place, 10);
    input->byte = *place == '+' ? strtoul(place + 1, NULL, 0) : 0;
}

/* The prologues that load the payload come first, and the next label is the kernel's own. Their
 * loads carry the line of the kernel's last instruction, which must not run on into its code. */
static void note_label(struct parser *parser, const char *label)
{
    bool is_prologue = text_ends_with(label, "_thread_prolog:");
    if (parser->is_in_payload && !is_prologue) {
        parser->listing->payload_end = parser->listing->code_size;
        parser->next.line = 0;
        parser->next.source = NULL;
    }
    parser->is_in_payload = is_prologue;
}

static bool is_label(char *text)
{
    const char *end = text_word_end(text);
    return !*end && end > text && end[-1] == ':';
}

/* `text` is what follows "//". */
static void read_comment(struct parser *parser, char *text)
{
    char *value;
    if (*text == '.') {
        if ((value = text_after_keyword(text, ".declare")))
            ARRAY_APPEND(parser->arena, &parser->listing->declarations, value);
        else
            read_header_line(&parser->listing->header, text + 1);
        return;
    }
    text = text_skip_blanks(text);
    if (*text == '|') {
        read_input(parser, text + 1);
    } else if ((value = text_after_keyword(text, "File:"))) {
        parser->next.file = value;
    } else if ((value = text_after_keyword(text, "Line"))) {
        parser->next.line = strtoul(value, &value, 10);
        value += *value == ':';
        parser->next.source = *value ? value + strspn(value, " \t") : NULL;
    } else if (is_label(text)) {
        note_label(parser, text);
    }
}

static void read_instruction(struct parser *parser, char *line)
{
    struct asm_text *listing = parser->listing;
    if (listing->instructions.count == 0 && listing->header.instruction_count < parser->size / 16)
        ARRAY_RESERVE(parser->arena, &listing->instructions, listing->header.instruction_count);
    struct asm_instruction *instruction =
        ARRAY_APPEND(parser->arena, &listing->instructions, parser->next);
    if (!instruction)
        return;
    parser->next.label = NULL;
    char *end = strchrnul(line, '/');
    while (*end && end[1] != '/')
        end = strchrnul(end + 1, '/');
    instruction->comment = *end ? text_skip_blanks(end + 2) : "";
    end = text_trim_end(line, end);
    const char *index = strrchr(instruction->comment, '$');
    instruction->visa_index =
        index && *++index >= '0' && *index <= '9' ? text_take_number(&index) : ASM_NO_INDEX;
    const char *options = end > line && end[-1] == '}' ? memrchr(line, '{', end - line) : NULL;
    while (options && (options = memchr(options + 1, 'C', end - options - 1)) &&
           !text_starts_with(options, "Compacted"))
        continue;
    *end = '\0';
    instruction->text = line;
    instruction->length = end - line;
    instruction->offset = listing->code_size;
    instruction->size = options ? 8 : 16;
    listing->code_size += instruction->size;
}

static void read_line(struct parser *parser, char *line)
{
    if (line[0] == '/' && line[1] == '/') {
        read_comment(parser, line + 2);
    } else if (is_label(line)) {
        note_label(parser, line);
        line[strlen(line) - 1] = '\0';
        if (!parser->next.label)
            parser->next.label = line;
        ARRAY_APPEND(parser->arena, &parser->listing->labels,
                     {line, parser->listing->instructions.count});
    } else if (*line && *line != '\x1a') {
        read_instruction(parser, line);
    }
}

bool asm_parse(char *text, size_t size, struct arena *arena, struct asm_text *listing,
               struct error *error)
{
    const char *start = text, *escape = text ? strchrnul(text, '\x1b') : "";
    if (text && (size_t)(escape - text) + strlen(escape) < size)
        return error_set(error, "offset %#zx: a NUL byte, in what should be text", strlen(text));
    struct parser parser = {.arena = arena, .listing = listing, .size = size};
    bool has_escape = *escape;
    for (char *line; (line = text_next_line(&text));)
        read_line(&parser, line);
    /* Colour codes would hide a comment's slashes or a `Compacted`, and so shift every offset. */
    for (size_t i = 0; has_escape && i < listing->instructions.count; i++) {
        const char *found = strchr(listing->instructions.items[i].text, '\x1b');
        if (found)
            return error_set(error, "offset %#zx: a terminal's control code, in an instruction",
                             (size_t)(found - start));
    }
    size_t count = listing->instructions.count, expected = listing->header.instruction_count;
    if (arena->failed)
        return error_no_memory(error);
    if (!listing->header.kernel && !listing->header.platform)
        return error_set(error, "offset 0: the header of IGC's listing is missing");
    if (count == 0 && expected == 0)
        return error_set(error, "offset %#zx: the file ends before the first instruction", size);
    if (count < expected)
        return error_set(error, "offset %#zx: the file ends after %zu of %zu instructions", size,
                         count, expected);
    return true;
}
