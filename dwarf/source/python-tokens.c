/* Splits Python source into logical lines of tokens. */
#include <ctype.h>

#include "base/text.h"
#include "dwarf/source/tokens.h"

enum {
    TAB_WIDTH = 8
};

struct scanner {
    const char *at;
    struct arena *arena;
    struct source *source;
    struct tokens *tokens;
};

static void begin_line(struct scanner *scanner)
{
    ARRAY_APPEND(scanner->arena, &scanner->source->lines,
                 {.text = scanner->at + strspn(scanner->at, " \t\f")});
}

/* Steps over LF, CRLF or a lone CR. */
static bool skip_line_break(struct scanner *scanner)
{
    if (*scanner->at != '\n' && *scanner->at != '\r')
        return false;
    scanner->at += text_starts_with(scanner->at, "\r\n") ? 2 : 1;
    begin_line(scanner);
    return true;
}

static void skip_string(struct scanner *scanner)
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

static enum token_kind skip_token(struct scanner *scanner)
{
    const char *at = scanner->at;
    size_t prefix = strspn(at, "rRbBfFuU");
    if (prefix <= 2 && (at[prefix] == '"' || at[prefix] == '\'')) {
        scanner->at += prefix;
        skip_string(scanner);
        return TOKEN_STRING;
    }
    if (isdigit((unsigned char)at[*at == '.'])) {
        scanner->at = skip_number(at);
        return TOKEN_NUMBER;
    }
    while (is_name_part(*scanner->at))
        scanner->at++;
    if (scanner->at > at)
        return TOKEN_NAME;
    size_t length = (strchr("*/<>", *at) && at[1] == *at) || text_starts_with(at, "->") ? 2 : 1;
    scanner->at += length + (at[length] == '=' && strchr("+-*/%&|^<>=!:@", *at));
    return TOKEN_OPERATOR;
}

static uint32_t read_indent(struct scanner *scanner)
{
    uint32_t indent = 0;
    for (; *scanner->at && strchr(" \t\f", *scanner->at); scanner->at++)
        indent = *scanner->at == '\t'  ? (indent / TAB_WIDTH + 1) * TAB_WIDTH
                 : *scanner->at == ' ' ? indent + 1
                                       : 0;
    return indent;
}

/* Reads up to the end of a logical line, or of a blank one. */
static void scan_line(struct scanner *scanner)
{
    uint32_t depth = 0, indent = read_indent(scanner), last_line = 0;
    while (*(scanner->at += strspn(scanner->at, " \t\f")) && !scanner->arena->failed) {
        const char *start = scanner->at;
        if (*start == '#') {
            scanner->at += strcspn(start, "\r\n");
        } else if (*start == '\\') {
            scanner->at++;
            skip_line_break(scanner);
        } else if (!skip_line_break(scanner)) {
            struct token token = {
                .text = start, .line = scanner->source->lines.count, .column = indent};
            token.kind = skip_token(scanner);
            token.length = scanner->at - start;
            ARRAY_APPEND(scanner->arena, scanner->tokens, token);
            last_line = scanner->source->lines.count;
            depth += (strchr("([{", *start) != NULL) - (depth && strchr(")]}", *start));
        } else if (depth == 0) {
            break;
        }
    }
    if (last_line)
        ARRAY_APPEND(scanner->arena, scanner->tokens, {.text = "", .line = last_line});
}

void python_tokenise(const char *text, struct arena *arena, struct source *source,
                     struct tokens *tokens)
{
    struct scanner scanner = {text, arena, source, tokens};
    scanner.at = text_skip_byte_order_mark(text);
    begin_line(&scanner);
    while (*scanner.at && !arena->failed)
        scan_line(&scanner);
    /* Two, so that a reader may look one past any. */
    for (int i = 0; i < 2; i++)
        ARRAY_APPEND(arena, tokens, {.text = "", .line = source->lines.count});
    tokens_pair_brackets(tokens, arena);
}
