#include "driver/source/literals.h"

#include <ctype.h>

#include "base/text.h"

struct scanner {
    struct literals *literals;
    const char *at;
    uint32_t line;
    /* The statement that is being read. */
    struct statement *statement;
    struct buffer words;
    const char *last_word;
    unsigned brackets;
    /* The last token was a string, so another would continue it. */
    bool is_in_literal;
};

struct string_kind {
    char quote[4];
    bool is_raw, is_formatted;
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* Steps over the end of a line, if there is one. */
static bool take_newline(struct scanner *scanner)
{
    if (*scanner->at != '\r' && *scanner->at != '\n')
        return false;
    scanner->at += text_starts_with(scanner->at, "\r\n") ? 2 : 1;
    scanner->line++;
    return true;
}

/* ---- Strings ---- */

static void put(struct scanner *scanner, char character)
{
    bare_text_add(&scanner->literals->text, character, scanner->line);
}

static void take_character(struct scanner *scanner)
{
    bool is_newline = *scanner->at == '\r' || *scanner->at == '\n';
    put(scanner, is_newline ? '\n' : *scanner->at);
    if (!take_newline(scanner))
        scanner->at++;
}

static void take_code(struct scanner *scanner, int base, size_t most_digits)
{
    char digits[9] = "";
    size_t count = strspn(scanner->at, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    count = count < most_digits ? count : most_digits;
    unsigned long code = strtoul(memcpy(digits, scanner->at, count), NULL, base);
    if (code < 0x80)
        put(scanner, (char)code);
    scanner->at += count;
}

/* The backslash has been taken. */
static void take_escape(struct scanner *scanner)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char letter = *scanner->at;
    if (take_newline(scanner) || !letter)
        return;
    if (strchr(letters, letter)) {
        put(scanner, meanings[strchr(letters, *scanner->at++) - letters]);
    } else if (letter >= '0' && letter <= '7') {
        take_code(scanner, 8, 3);
    } else if (strchr("xuU", letter)) {
        scanner->at++;
        take_code(scanner, 16, letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
    } else if (text_starts_with(scanner->at, "N{")) {
        scanner->at += strcspn(scanner->at, "}\"'\r\n");
        scanner->at += *scanner->at == '}';
    } else {
        put(scanner, '\\');
    }
}

/* A brace of an f-string: a doubled one, or a whole field. */
static void take_brace(struct scanner *scanner, const struct string_kind *kind)
{
    if (scanner->at[0] == '}' || scanner->at[1] == '{') {
        put(scanner, scanner->at[0]);
        scanner->at += scanner->at[0] == scanner->at[1] ? 2 : 1;
        return;
    }
    put(scanner, LITERAL_FIELD);
    int depth = 0;
    do {
        depth += (*scanner->at == '{') - (*scanner->at == '}');
        if (!take_newline(scanner))
            scanner->at++;
    } while (depth > 0 && *scanner->at && !text_starts_with(scanner->at, kind->quote));
}

static void take_string_body(struct scanner *scanner, const struct string_kind *kind)
{
    while (*scanner->at && !text_starts_with(scanner->at, kind->quote)) {
        char character = *scanner->at;
        if (!kind->quote[1] && (character == '\r' || character == '\n'))
            return;
        if (kind->is_formatted && (character == '{' || character == '}')) {
            take_brace(scanner, kind);
        } else if (character == '\\' && !kind->is_raw) {
            scanner->at++;
            take_escape(scanner);
        } else {
            take_character(scanner);
            if (character == '\\' && *scanner->at && !strchr("{}", *scanner->at))
                take_character(scanner);
        }
    }
    scanner->at += *scanner->at ? strlen(kind->quote) : 0;
}

static void take_string(struct scanner *scanner, size_t prefix_size)
{
    struct literals *literals = scanner->literals;
    const char *quote = scanner->at + prefix_size;
    struct string_kind kind = {.is_raw = strcspn(scanner->at, "rR'\"") < prefix_size,
                               .is_formatted = strcspn(scanner->at, "fFtT'\"") < prefix_size};
    memcpy(kind.quote, quote, quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1);
    if (!scanner->is_in_literal)
        ARRAY_APPEND(&literals->arena, &literals->all,
                     {{literals->text.characters.size, 0}, scanner->statement});
    scanner->is_in_literal = true;
    scanner->at = quote + strlen(kind.quote);
    take_string_body(scanner, &kind);
}

static void end_literal(struct scanner *scanner)
{
    struct literals *literals = scanner->literals;
    struct literal *literal = ARRAY_LAST(&literals->all);
    if (scanner->is_in_literal && literal) {
        literal->span.end = literals->text.characters.size;
        put(scanner, LITERAL_END);
    }
    scanner->is_in_literal = false;
}

/* ---- Statements ---- */

static bool is_definition(const struct statement *statement)
{
    return text_starts_with(statement->words, " def ") ||
           text_starts_with(statement->words, " async def ");
}

static void take_word(struct scanner *scanner, size_t size)
{
    const char *before = scanner->last_word;
    scanner->last_word = arena_strndup(&scanner->literals->arena, scanner->at, size);
    buffer_printf(&scanner->words, "%.*s ", (int)size, scanner->at);
    if (before && (strcmp(before, "def") == 0 || strcmp(before, "class") == 0))
        scanner->statement->name = scanner->last_word;
    scanner->at += size;
}

static void take_operator(struct scanner *scanner)
{
    char character = *scanner->at++;
    if (strchr("([{", character))
        scanner->brackets++;
    else if (strchr(")]}", character) && scanner->brackets)
        scanner->brackets--;
    /* The colon is that of an annotation. */
    else if (strchr("=:", character) && !scanner->brackets && !scanner->statement->name)
        scanner->statement->name = scanner->last_word;
}

static void take_token(struct scanner *scanner)
{
    size_t size = 0;
    while (is_word_character(scanner->at[size]))
        size++;
    bool is_quoted = scanner->at[size] == '"' || scanner->at[size] == '\'';
    if (is_quoted && size <= 2 && strspn(scanner->at, "rRbBuUfFtT") == size) {
        take_string(scanner, size);
        return;
    }
    end_literal(scanner);
    if (size)
        take_word(scanner, size);
    else
        take_operator(scanner);
}

/* False at the end of the logical line. */
static bool skip_to_token(struct scanner *scanner)
{
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\f");
        if (*scanner->at == '#')
            scanner->at += strcspn(scanner->at, "\r\n");
        bool is_continued = *scanner->at == '\\';
        scanner->at += is_continued;
        if (!(is_continued || scanner->brackets) || !take_newline(scanner))
            return !strchr("\r\n", *scanner->at);
    }
}

static void place_statement(struct statement *statement, const struct statement *previous)
{
    const struct statement *block = previous;
    while (block && block->indentation >= statement->indentation)
        block = block->block;
    statement->block = block;
    statement->function = !block || is_definition(block) ? block : block->function;
    if (statement->function && text_starts_with(statement->words, " return "))
        statement->name = statement->function->name;
}

static void take_statement(struct scanner *scanner, uint32_t indentation)
{
    struct literals *literals = scanner->literals;
    struct statement *statement = scanner->statement =
        ARENA_NEW(&literals->arena, struct statement);
    if (!statement)
        return;
    *statement = (struct statement){.first_line = scanner->line, .indentation = indentation};
    buffer_truncate(&scanner->words, 1);
    scanner->last_word = NULL;
    do
        take_token(scanner);
    while (skip_to_token(scanner));
    end_literal(scanner);
    statement->last_line = scanner->line;
    statement->words = arena_strdup(&literals->arena, buffer_text(&scanner->words));
    if (!statement->words)
        return;
    const struct statement *const *previous = ARRAY_LAST(&literals->statements);
    place_statement(statement, previous ? *previous : NULL);
    ARRAY_APPEND(&literals->arena, &literals->statements, statement);
}

void literals_read(struct literals *literals, const char *python)
{
    struct scanner scanner = {literals, text_skip_byte_order_mark(python), .line = 1};
    buffer_puts(&scanner.words, " ");
    while (*scanner.at && !literals->arena.failed) {
        size_t indentation = strspn(scanner.at, " \t");
        if (skip_to_token(&scanner))
            take_statement(&scanner, (uint32_t)indentation);
        take_newline(&scanner);
    }
    if (literals->arena.failed || literals->text.characters.failed || scanner.words.failed)
        literals_deinit(literals);
    buffer_deinit(&scanner.words);
}

void literals_deinit(struct literals *literals)
{
    bare_text_deinit(&literals->text);
    arena_deinit(&literals->arena);
    *literals = (struct literals){0};
}

const struct statement *literals_statement_at(const struct literals *literals, uint32_t line)
{
    for (size_t i = 0; i < literals->statements.count; i++) {
        const struct statement *statement = literals->statements.items[i];
        if (line <= statement->last_line)
            return line >= statement->first_line ? statement : NULL;
    }
    return NULL;
}
