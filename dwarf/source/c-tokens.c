/* Splits C into tokens, and preprocesses it as far as the file itself decides. Headers and build
 * options are not known. So all arms of an undecided `#if` are kept, each as a region of its own,
 * and a macro that is defined in one is not expanded outside it. */
#include <ctype.h>
#include <search.h>

#include "base/text.h"
#include "dwarf/source/tokens.h"

enum {
    EXPANSION_DEPTH_LIMIT = 32,
    EXPANSION_LIMIT = 1 << 20, /* tokens that all macros together may make */
    PARAMETER_LIMIT = 32,
};

struct macro {
    struct token name;
    struct phrase parameters, body; /* `parameters.begin` is null if it takes none */
    uint32_t region;                /* in which it was last defined or undefined */
    bool is_defined, is_expanding;
};

enum truth {
    NO,
    YES,
    UNDECIDED,
};

struct conditional {
    enum truth is_taken, was_taken; /* this arm, and any before it */
    uint32_t outer_region;
    size_t first_token; /* of this arm */
};

struct preprocessor {
    const char *at, *line_start;
    uint32_t line;
    struct arena *arena;
    struct tokens *tokens;
    struct tokens pending; /* since the last directive, not yet expanded */
    void *macros;          /* a tsearch tree */
    ARRAY(struct conditional) open;
    uint32_t skipping; /* how many of those are in an arm that is not taken */
    uint32_t region, region_count;
    size_t expanded;
    bool has_hidden_macros;
};

static bool skip_line_break(struct preprocessor *cpp)
{
    if (*cpp->at != '\n' && *cpp->at != '\r')
        return false;
    cpp->line_start = cpp->at += text_starts_with(cpp->at, "\r\n") ? 2 : 1;
    cpp->line++;
    return true;
}

/* Steps over one character, or over a backslash and the line break after it. Clang allows blanks
 * between the two. */
static void advance(struct preprocessor *cpp)
{
    if (*cpp->at++ != '\\')
        return;
    const char *next = cpp->at;
    cpp->at += strspn(next, " \t\f\v");
    if (!skip_line_break(cpp))
        cpp->at = next;
}

static bool is_line_end(char character)
{
    return !character || character == '\n' || character == '\r';
}

/* Blanks and comments, up to the end of a logical line. */
static void skip_space(struct preprocessor *cpp)
{
    while (!is_line_end(*cpp->at)) {
        if (text_starts_with(cpp->at, "/*")) {
            for (cpp->at += 2; *cpp->at && !text_starts_with(cpp->at, "*/");)
                cpp->at += !skip_line_break(cpp);
            cpp->at += *cpp->at ? 2 : 0;
        } else if (text_starts_with(cpp->at, "//")) {
            while (!is_line_end(*cpp->at))
                advance(cpp);
        } else if (strchr(" \t\f\v\\", *cpp->at)) {
            advance(cpp);
        } else {
            return;
        }
    }
}

static enum token_kind skip_token(struct preprocessor *cpp)
{
    const char *at = cpp->at;
    if (*at == '"' || *at == '\'') {
        for (cpp->at++; !is_line_end(*cpp->at) && *cpp->at != *at; advance(cpp))
            cpp->at += *cpp->at == '\\' && !is_line_end(cpp->at[1]);
        cpp->at += *cpp->at == *at;
        return TOKEN_STRING;
    }
    if (isdigit((unsigned char)at[*at == '.'])) {
        cpp->at = skip_number(at);
        return TOKEN_NUMBER;
    }
    while (is_name_part(*cpp->at))
        cpp->at++;
    if (cpp->at > at)
        return TOKEN_NAME;
    bool is_double = (strchr("+-&|<>#", *at) && at[1] == *at) || text_starts_with(at, "->");
    cpp->at += 1 + is_double;
    cpp->at += *cpp->at == '=' && strchr(is_double ? "<>" : "+-*/%&|^<>=!", *at);
    return TOKEN_OPERATOR;
}

static void scan_line(struct preprocessor *cpp, struct tokens *tokens)
{
    for (skip_space(cpp); !is_line_end(*cpp->at) && !cpp->arena->failed; skip_space(cpp)) {
        struct token token = {.text = cpp->at,
                              .line = cpp->line,
                              .column = cpp->at - cpp->line_start + 1,
                              .region = cpp->region};
        token.kind = skip_token(cpp);
        token.length = cpp->at - token.text;
        ARRAY_APPEND(cpp->arena, tokens, token);
    }
    skip_line_break(cpp);
}

/* Ends the tokens, and gives all before that end. */
static struct phrase seal(struct preprocessor *cpp, struct tokens *tokens)
{
    static const struct token end = {.text = ""};
    if (!ARRAY_APPEND(cpp->arena, tokens, end))
        return PHRASE(&end, &end);
    tokens_pair_brackets(tokens, cpp->arena);
    return PHRASE(tokens->items, tokens->items + tokens->count - 1);
}

static int compare_tokens(const void *left, const void *right)
{
    const struct token *a = left, *b = right;
    return a->length != b->length ? COMPARE(a->length, b->length)
                                  : memcmp(a->text, b->text, a->length);
}

/* Null unless the file decides here whether the name is a macro. */
static struct macro *find_macro(const struct preprocessor *cpp, const struct token *name)
{
    struct macro **found = tfind(name, &cpp->macros, compare_tokens);
    bool is_sure = found && (*found)->region == cpp->region;
    for (size_t i = 0; found && !is_sure && i < cpp->open.count; i++)
        is_sure = (*found)->region == cpp->open.items[i].outer_region;
    return is_sure ? *found : NULL;
}

static void append(struct preprocessor *cpp, struct tokens *to, struct token token,
                   const struct token *use)
{
    if (use) {
        token.line = use->line;
        token.column = 0;
        token.region = use->region;
        cpp->expanded++;
    }
    token.partner = 0;
    token.is_tangled |= cpp->expanded >= EXPANSION_LIMIT && use;
    ARRAY_APPEND(cpp->arena, to, token);
}

static void paste(struct preprocessor *cpp, struct tokens *tokens, size_t right)
{
    if (right == 0 || right >= tokens->count)
        return;
    struct token *token = &tokens->items[right - 1];
    const char *text = arena_printf(cpp->arena, "%.*s%.*s", (int)token->length, token->text,
                                    (int)token[1].length, token[1].text);
    token->length += text ? token[1].length : 0;
    token->text = text ? text : token->text;
    cpp->expanded += token->length;
    ARRAY_REMOVE(tokens, right);
}

/* What a token of a macro's body stands for: an argument, or itself. */
static struct phrase argument_for(const struct macro *macro, const struct token *token,
                                  struct phrase arguments)
{
    const struct token *name = macro->parameters.begin;
    for (int i = 0; name && name < macro->parameters.end && i < PARAMETER_LIMIT; name += 2, i++) {
        const struct token *comma = FIND(arguments, ",");
        if (token_is(name, ".") && token_is(token, "__VA_ARGS__"))
            return arguments;
        if (token->kind == TOKEN_NAME && compare_tokens(name, token) == 0)
            return PHRASE(arguments.begin, comma);
        arguments.begin = comma + (comma < arguments.end);
    }
    return PHRASE(token, token + 1);
}

static void expand(struct preprocessor *cpp, struct phrase phrase, struct tokens *to, int depth);

static struct phrase substitute(struct preprocessor *cpp, const struct macro *macro,
                                const struct token *use, int depth)
{
    struct tokens made = {0};
    for (const struct token *token = macro->body.begin;
         token < macro->body.end && cpp->expanded < EXPANSION_LIMIT; token++) {
        size_t first = made.count;
        struct phrase part = argument_for(macro, token, token_inside(use + 1));
        if (token_is(token - 1, "#"))
            append(cpp, &made, (struct token){TOKEN_STRING, "\"\"", .length = 2}, use);
        else if (part.begin != token && !token_is(token - 1, "##") && !token_is(token + 1, "##"))
            expand(cpp, part, &made, depth + 1);
        else
            for (; part.begin < part.end && !TOKEN_IS_ANY(token, "#", "##"); part.begin++)
                append(cpp, &made, *part.begin, use);
        if (token_is(token - 1, "##"))
            paste(cpp, &made, first);
    }
    FOR_EACH (token, &made) {
        token->line = use->line;
        token->column = 0;
    }
    cpp->expanded += made.count;
    return seal(cpp, &made);
}

static void expand(struct preprocessor *cpp, struct phrase phrase, struct tokens *to, int depth)
{
    for (const struct token *token = phrase.begin; token < phrase.end; token++) {
        struct macro *macro = token->kind == TOKEN_NAME ? find_macro(cpp, token) : NULL;
        if (!macro || !macro->is_defined || macro->is_expanding ||
            (macro->parameters.begin && !(token_is(token + 1, "(") && token[1].partner))) {
            append(cpp, to, *token, NULL);
            continue;
        }
        if (depth < EXPANSION_DEPTH_LIMIT) {
            struct phrase body = substitute(cpp, macro, token, depth);
            macro->is_expanding = true;
            expand(cpp, body, to, depth + 1);
            macro->is_expanding = false;
        }
        if (depth >= EXPANSION_DEPTH_LIMIT || cpp->expanded >= EXPANSION_LIMIT) {
            struct token cut = *token;
            cut.is_tangled = true;
            append(cpp, to, cut, NULL);
        }
        token += macro->parameters.begin ? token[1].partner + 1 : 0;
    }
}

static void define(struct preprocessor *cpp, struct phrase line, bool is_defined)
{
    const struct token *name = line.begin, *list = name + 1;
    if (name->kind != TOKEN_NAME)
        return;
    struct macro macro = {*name, {0}, {list, line.end}, cpp->region, is_defined, false};
    if (token_is(list, "(") && list->text == name->text + name->length) {
        macro.parameters = token_inside(list);
        macro.body.begin = token_after(list);
    }
    struct macro *kept = arena_copy(cpp->arena, &macro, sizeof macro);
    struct macro **slot = kept ? tsearch(kept, &cpp->macros, compare_tokens) : NULL;
    cpp->arena->failed |= !slot;
    if (slot)
        **slot = macro;
    cpp->has_hidden_macros |= cpp->region != 0;
}

/* An include guard defines its name as nothing, on the next line. */
static bool is_guard(const struct preprocessor *cpp, const struct token *name)
{
    const char *at = text_skip_blanks(cpp->at);
    if (!text_starts_with(at, "#define"))
        return false;
    at = text_skip_blanks(at + strlen("#define"));
    return strncmp(at, name->text, name->length) == 0 &&
           is_line_end(*text_skip_blanks(at + name->length));
}

/* Decides a number, a macro that is one, `defined`, and `!` before any of those. */
static enum truth evaluate(const struct preprocessor *cpp, const struct token *word,
                           struct phrase test)
{
    bool is_negated = token_is(word, "ifndef");
    for (test = phrase_strip(test); token_is(test.begin, "!"); test.begin++)
        is_negated = !is_negated;
    bool asks_defined = token_is(test.begin, "defined") || TOKEN_IS_ANY(word, "ifdef", "ifndef");
    test = phrase_strip(PHRASE(test.begin + token_is(test.begin, "defined"), test.end));
    const struct macro *macro = test.begin + 1 == test.end ? find_macro(cpp, test.begin) : NULL;
    if (asks_defined && macro)
        return macro->is_defined != is_negated ? YES : NO;
    if (asks_defined)
        return token_is(word, "ifndef") && is_guard(cpp, test.begin) ? YES : UNDECIDED;
    struct source_value value = phrase_constant(macro ? macro->body : test, "");
    return value.kind != ASSIGN_INTEGER ? UNDECIDED : (value.number != 0) != is_negated ? YES : NO;
}

static void begin_arm(struct preprocessor *cpp, struct conditional *open, enum truth truth)
{
    open->is_taken = open->was_taken == YES || truth == NO ? NO
                     : open->was_taken == UNDECIDED        ? UNDECIDED
                                                           : truth;
    open->was_taken = open->is_taken == NO ? open->was_taken : truth;
    open->first_token = cpp->tokens->count;
    cpp->skipping += open->is_taken == NO;
    cpp->region = open->is_taken == UNDECIDED ? ++cpp->region_count : open->outer_region;
}

/* Arms that each open a bracket cannot all be kept. The first is, and is marked. */
static void end_arm(struct preprocessor *cpp, struct conditional *open)
{
    int balance = 0;
    cpp->skipping -= open->is_taken == NO;
    cpp->region = open->outer_region;
    for (size_t i = open->first_token; open->is_taken == UNDECIDED && i < cpp->tokens->count; i++)
        balance += TOKEN_IS_ANY(&cpp->tokens->items[i], "(", "[", "{") -
                   TOKEN_IS_ANY(&cpp->tokens->items[i], ")", "]", "}");
    for (size_t i = open->first_token; balance && i < cpp->tokens->count; i++)
        cpp->tokens->items[i].is_tangled = true;
    open->was_taken = balance ? YES : open->was_taken;
}

static void read_conditional(struct preprocessor *cpp, const struct token *word, struct phrase test)
{
    struct conditional *open = ARRAY_LAST(&cpp->open);
    if (TOKEN_IS_ANY(word, "if", "ifdef", "ifndef")) {
        struct conditional added = {.was_taken = cpp->skipping ? YES : NO,
                                    .outer_region = cpp->region};
        /* Past the limit the rest of the file is left out, so that its functions are not found. */
        cpp->at += cpp->open.count == SOURCE_DEPTH_LIMIT ? strlen(cpp->at) : 0;
        open = ARRAY_APPEND(cpp->arena, &cpp->open, added);
    } else if (open) {
        end_arm(cpp, open);
    }
    if (open && token_is(word, "endif"))
        cpp->open.count--;
    else if (open)
        begin_arm(cpp, open, token_is(word, "else") ? YES : evaluate(cpp, word, test));
}

static void flush(struct preprocessor *cpp)
{
    expand(cpp, seal(cpp, &cpp->pending), cpp->tokens, 0);
    cpp->pending.count = 0;
}

static void read_directive(struct preprocessor *cpp)
{
    struct tokens tokens = {0};
    scan_line(cpp, &tokens);
    struct phrase line = seal(cpp, &tokens);
    if (line.end - line.begin < 2)
        return;
    const struct token *word = line.begin + 1, *number = word + token_is(word, "line");
    if (number->kind == TOKEN_NUMBER) {
        cpp->line = cpp->skipping ? cpp->line : text_number(number->text, NULL);
        return;
    }
    flush(cpp);
    if (TOKEN_IS_ANY(word, "if", "ifdef", "ifndef", "elif", "else", "endif"))
        read_conditional(cpp, word, PHRASE(word + 1, line.end));
    else if (!cpp->skipping && TOKEN_IS_ANY(word, "define", "undef"))
        define(cpp, PHRASE(word + 1, line.end), token_is(word, "define"));
    cpp->has_hidden_macros |= !cpp->skipping && token_is(word, "include");
}

static void leave_alone(void *macro)
{
    (void)macro;
}

bool c_tokenise(const char *text, struct arena *arena, struct tokens *tokens)
{
    struct preprocessor cpp = {text, text, 1, arena, tokens, .macros = NULL};
    cpp.at = text_skip_byte_order_mark(text);
    for (skip_space(&cpp); *cpp.at && !arena->failed; skip_space(&cpp)) {
        size_t count = cpp.pending.count;
        if (*cpp.at == '#') {
            read_directive(&cpp);
            continue;
        }
        scan_line(&cpp, &cpp.pending);
        cpp.pending.count = cpp.skipping ? count : cpp.pending.count;
    }
    flush(&cpp);
    tdestroy(cpp.macros, leave_alone);
    /* Two ends, so that a reader may look one past any. */
    ARRAY_APPEND(arena, tokens, {.text = ""});
    seal(&cpp, tokens);
    return cpp.has_hidden_macros;
}
