/* The output of `nvdisasm -c -gi` and of `llvm-objdump -d -l`:
 *
 *     .section .text.k,"ax",@progbits                  Disassembly of section .text:
 *     k:                                               0000000000001600 <k>:
 *     //## File "h", line 3 inlined at "k", line 6     ; k():
 *     //## File "k", line 6                            ; /src/k.hip:6
 *     (the address, in a comment) @P0 EXIT ;           s_branch 58 // 1614: BF82003A <k+0x100>
 *
 * A position holds until the next one, or to the end of its function. */
#include "base/text.h"
#include "igc-dump/text-lines.h"
#include "inspect/offload/disassembly.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define LINE_MARK "\", line "
#define CALL_MARK " inlined at \""

enum {
    FIRST_WITH_16_BYTES = 70, /* of NVIDIA's architectures, for an instruction */
    INLINE_LIMIT = 256,
};

struct parser {
    struct disassembly *disassembly;
    uint32_t sass_size;
    struct disassembled next;   /* what is known of the coming instruction */
    struct code_origin *callee; /* the last position, if that of its call is to come */
    size_t depth;
};

static void begin_section(struct parser *parser, const char *name)
{
    struct disassembly *disassembly = parser->disassembly;
    ARRAY_APPEND(&disassembly->arena, &disassembly->sections, {.name = name});
    parser->next = (struct disassembled){0};
    parser->callee = NULL;
}

static const char *squeeze(char *text)
{
    char *end = text;
    for (const char *at = text_skip_blanks(text); *at; at++)
        if (*at != ' ' && *at != '\t')
            *end++ = *at;
        else if (at[1] && at[1] != ' ' && at[1] != '\t')
            *end++ = ' ';
    *end = '\0';
    return text;
}

static void add_instruction(struct parser *parser, uint64_t address, uint32_t size, char *text)
{
    struct disassembled_section *section = ARRAY_LAST(&parser->disassembly->sections);
    const struct disassembled *last = section ? ARRAY_LAST(&section->instructions) : NULL;
    parser->next.address = address;
    parser->next.size = size;
    parser->next.text = squeeze(text);
    if (section && address <= INT32_MAX && (!last || last->address < address))
        ARRAY_APPEND(&parser->disassembly->arena, &section->instructions, parser->next);
    parser->next = (struct disassembled){.position = parser->next.position};
    parser->callee = NULL;
}

static struct code_origin *add_position(struct parser *parser, const char *file, uint32_t line)
{
    struct code_origin *position = arena_copy(
        &parser->disassembly->arena, &(struct code_origin){file, line, NULL}, sizeof *position);
    if (!parser->callee) {
        parser->next.position = position;
        parser->depth = 0;
    } else if (++parser->depth < INLINE_LIMIT) {
        parser->callee->call = position;
    }
    return position;
}

/* ptxas keeps the octal escapes with which PTX writes UTF-8, and takes the last backslash for the
 * end of a folder: U+00E9 becomes `\303/251`. */
static const char *unescape(char *name)
{
    char *end = name;
    int lacking = 0; /* bytes of the character */
    for (const char *at = name; *at;) {
        bool is_escape = (*at == '\\' || (*at == '/' && lacking > 0)) &&
                         (at[1] == '2' || at[1] == '3') && strspn(at + 2, "01234567") >= 2;
        uint8_t byte = is_escape ? (at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at;
        lacking = !is_escape ? 0 : byte < 0xc0 ? lacking - 1 : 1 + (byte >= 0xe0) + (byte >= 0xf0);
        *end++ = (char)byte;
        at += is_escape ? 4 : 1;
    }
    *end = '\0';
    return name;
}

static void read_sass_position(struct parser *parser, char *file)
{
    char *end = strstr(file, LINE_MARK), *rest;
    if (!end)
        return;
    *end = '\0';
    struct code_origin *position =
        add_position(parser, unescape(file), text_number(end + strlen(LINE_MARK), &rest));
    parser->callee = text_starts_with(rest, CALL_MARK) ? position : NULL;
}

static void read_sass_label(struct parser *parser, const char *label)
{
    if (text_starts_with(label, ".text."))
        return;
    parser->next.label = label;
    if (*label != '.') {
        parser->next.subroutine = label;
        parser->next.position = NULL;
    }
}

static void read_sass_line(struct parser *parser, struct text_line line)
{
    char *text = line.begin, *rest;
    if ((rest = text_after_keyword(text, ".section"))) {
        rest[strcspn(rest, ",")] = '\0';
        begin_section(parser, rest);
    } else if (text_starts_with(text, "//## File \"")) {
        read_sass_position(parser, strchr(text, '"') + 1);
    } else if (text_starts_with(text, "/*") && strspn(text + 2, HEX_DIGITS)) {
        uint64_t address = strtoull(text + 2, &rest, 16);
        if (line.end[-1] == ';')
            line.end[-1] = '\0';
        if (text_starts_with(rest, "*/"))
            add_instruction(parser, address, parser->sass_size, rest + 2);
    } else if (*text && line.end[-1] == ':') {
        line.end[-1] = '\0';
        read_sass_label(parser, text);
    }
}

static void read_amd_position(struct parser *parser, struct text_line line)
{
    char *note = strstr(line.begin, " (discriminator ");
    if (note)
        *(line.end = note) = '\0';
    char *colon = (char *)text_last_mark(line, ":");
    if (colon && colon > line.begin + strlen("; ")) {
        *colon = '\0';
        add_position(parser, line.begin + strlen("; "), text_number(colon + 1, NULL));
    }
}

static void read_amd_instruction(struct parser *parser, char *text, char *comment)
{
    char *rest;
    uint64_t address = strtoull(comment + strlen("//"), &rest, 16);
    if (*rest++ != ':')
        return;
    uint32_t digits = 0;
    for (size_t count; (count = strspn(rest = text_skip_blanks(rest), HEX_DIGITS)); rest += count)
        digits += count;
    *comment = '\0';
    if (*rest == '<' && text_ends_with(rest, ">")) {
        rest[strlen(rest) - 1] = '\0';
        parser->next.remark = rest + 1;
    }
    add_instruction(parser, address, digits / 2, text);
}

static void read_amd_line(struct parser *parser, struct text_line line)
{
    char *text = line.begin, *rest = text + strspn(text, HEX_DIGITS), *name;
    if ((name = text_after_keyword(text, "Disassembly of section"))) {
        line.end[-1] = '\0';
        begin_section(parser, name);
    } else if (text_starts_with(text, "; ")) {
        read_amd_position(parser, line);
    } else if (text_starts_with(rest, " <") && text_ends_with(rest, ">:")) {
        line.end[-2] = '\0';
        parser->next = (struct disassembled){.label = rest + strlen(" <")};
    } else if ((rest = strstr(text, "// "))) {
        read_amd_instruction(parser, text, rest);
    }
}

static int compare_sections(const void *left, const void *right)
{
    return strcmp(((const struct disassembled_section *)left)->name,
                  ((const struct disassembled_section *)right)->name);
}

void disassembly_parse(struct disassembly *disassembly, const struct code_object *object)
{
    struct parser parser = {disassembly,
                            .sass_size = object->processor < FIRST_WITH_16_BYTES ? 8 : 16};
    char *rest = (char *)disassembly->text.data;
    for (struct text_line line; (line = text_take_line(&rest)).begin;)
        (object->vendor == VENDOR_NVIDIA ? read_sass_line : read_amd_line)(&parser, line);
    ARRAY_SORT(&disassembly->sections, compare_sections);
}
