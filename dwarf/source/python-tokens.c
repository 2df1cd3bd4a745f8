#include "dwarf/source/python-tokens.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    TAB_WIDTH = 8
};

static void begin_line(struct python_scanner *scanner)
{
    ARRAY_APPEND(scanner->arena, &scanner->source->lines,
                 {.text = scanner->at + strspn(scanner->at, " \t\f")});
}

void python_scan_start(struct python_scanner *scanner, const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    scanner->at = text + (text_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    begin_line(scanner);
}

/* Steps over LF, CRLF or a lone CR. */
static bool skip_line_break(struct python_scanner *scanner)
{
    if (*scanner->at != '\n' && *scanner->at != '\r')
        return false;
    scanner->at += text_starts_with(scanner->at, "\r\n") ? 2 : 1;
    begin_line(scanner);
    return true;
}

static void skip_string(struct python_scanner *scanner)
{
    const char *open = scanner->at;
    size_t length = open[1] == *open && open[2] == *open ? 3 : 1;
    scanner->at += length;
    while (*scanner->at && strncmp(scanner->at, open, length) != 0) {
        if (length == 1 && strchr("\r\n", *scanner->at))
            return;
        scanner->at += *scanner->at == '\\' && scanner->at[1];
        if (!skip_line_break(scanner))
            scanner->at++;
    }
    scanner->at += *scanner->at ? length : 0;
}

static bool is_name_part(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (unsigned char)character > 127;
}

static enum python_token_kind skip_token(struct python_scanner *scanner)
{
    const char *at = scanner->at;
    if (*at == '"' || *at == '\'') {
        skip_string(scanner);
        return TOKEN_STRING;
    }
    bool is_number = isdigit((unsigned char)at[*at == '.']);
    if (is_number || is_name_part(*at)) {
        while (is_name_part(*scanner->at) || (is_number && *scanner->at == '.'))
            scanner->at++;
        return is_number ? TOKEN_NUMBER : TOKEN_NAME;
    }
    size_t length = strchr("*/<>", *at) && at[1] == *at ? 2 : 1;
    scanner->at += length + (at[length] == '=' && strchr("+-*/%&|^<>=!:@", *at));
    return TOKEN_OPERATOR;
}

static void read_indent(struct python_scanner *scanner)
{
    scanner->indent = 0;
    for (; *scanner->at && strchr(" \t\f", *scanner->at); scanner->at++)
        scanner->indent = *scanner->at == '\t'  ? (scanner->indent / TAB_WIDTH + 1) * TAB_WIDTH
                          : *scanner->at == ' ' ? scanner->indent + 1
                                                : 0;
}

bool python_scan_line(struct python_scanner *scanner)
{
    uint32_t depth = 0;
    scanner->tokens.count = 0;
    read_indent(scanner);
    while (*(scanner->at += strspn(scanner->at, " \t\f")) && !scanner->arena->failed) {
        const char *start = scanner->at;
        if (*start == '#') {
            scanner->at += strcspn(start, "\r\n");
        } else if (*start == '\\') {
            scanner->at++;
            skip_line_break(scanner);
        } else if (!skip_line_break(scanner)) {
            struct python_token *token = ARRAY_PUSH(scanner->arena, &scanner->tokens);
            depth -= depth && strchr(")]}", *start);
            if (!token)
                return false;
            *token = (struct python_token){
                .text = start, .line = scanner->source->lines.count, .depth = depth};
            token->kind = skip_token(scanner);
            token->length = scanner->at - start;
            depth += strchr("([{", *start) != NULL;
        } else if (scanner->tokens.count == 0) {
            read_indent(scanner);
        } else if (depth == 0) {
            break;
        }
    }
    struct python_token end = {.text = "", .line = scanner->source->lines.count - !!*scanner->at};
    return ARRAY_APPEND(scanner->arena, &scanner->tokens, end) && --scanner->tokens.count;
}

bool python_token_is(const struct python_token *token, const char *text)
{
    return *token->text == *text && strncmp(token->text, text, token->length) == 0 &&
           !text[token->length];
}
