/* Tokens, and stretches of them, for the readers of all languages. */
#ifndef DWARF_SOURCE_TOKENS_H
#define DWARF_SOURCE_TOKENS_H

#include "dwarf/source/source.h"

enum token_kind {
    TOKEN_END, /* of a logical line, or of the text */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_OPERATOR,
};

struct token {
    enum token_kind kind;
    const char *text;
    uint32_t length, line, column;
    uint32_t partner; /* in an opening bracket: how many tokens on it closes; 0 if it never does */
    uint32_t region;  /* in C: the arm of an undecided `#if` that it is in, or 0 */
    bool is_tangled;  /* such an arm has unbalanced brackets here */
};

ARRAY_STRUCT(tokens, struct token);

/* From `begin` up to `end`. There is always a token at `end`. */
struct phrase {
    const struct token *begin, *end;
};

#define PHRASE(begin, end) ((struct phrase){begin, end})

static inline bool token_is(const struct token *token, const char *text)
{
    return *token->text == *text && strncmp(token->text, text, token->length) == 0 &&
           !text[token->length];
}

/* `words` ends with null. */
bool token_is_among(const struct token *token, const char *const *words);
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TOKEN_IS_ANY(token, ...) token_is_among(token, WORDS(__VA_ARGS__))

/* Past the token, and all that it encloses. */
static inline const struct token *token_after(const struct token *token)
{
    return token + token->partner + 1;
}

/* What an opening bracket encloses. */
static inline struct phrase token_inside(const struct token *bracket)
{
    return PHRASE(bracket + (bracket->partner != 0), bracket + bracket->partner);
}

/* Visits the tokens that are outside the phrase's brackets, and those brackets' opening ones. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_TOKEN(token, phrase)                                                              \
    for (const struct token *token = (phrase).begin; token < (phrase).end;                         \
         token = token_after(token))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first of those that is one of `words`; else the phrase's end. */
const struct token *phrase_find(struct phrase phrase, const char *const *words);
#define FIND(phrase, ...) phrase_find(phrase, WORDS(__VA_ARGS__))
#define HAS(phrase, ...) (FIND(phrase, __VA_ARGS__) != (phrase).end)
/* Whether it is all in one pair of round brackets. */
bool phrase_is_group(struct phrase phrase);
/* Without such brackets. */
struct phrase phrase_strip(struct phrase phrase);

/* Sets each `partner`. No pair spans a TOKEN_END. */
void tokens_pair_brackets(struct tokens *tokens, struct arena *arena);
/* Never null. */
const char *token_copy(const struct token *token, struct arena *arena);
bool is_name_part(char character);
/* Past a number, with its exponent and its suffix. */
const char *skip_number(const char *text);
/* The value of a phrase that is one decimal or hexadecimal number, with or without a minus; else
 * ASSIGN_COMPUTED. `suffixes` lists the letters that may follow a real number. */
struct source_value phrase_constant(struct phrase phrase, const char *suffixes);
/* ASSIGN_SUM for `name` or `name[index]`, alone or plus or minus an integer; else ASSIGN_COMPUTED.
 */
struct source_value phrase_sum(struct phrase phrase, struct arena *arena);
/* Whether `+`, `-` or a bitwise operator is outside its brackets, and no choice is. */
bool phrase_is_arithmetic(struct phrase phrase);
/* The integer that is its last token, whatever its suffix; else 0. */
int64_t phrase_last_number(struct phrase phrase);

/* Each fills `tokens`, and ends them with a TOKEN_END. */

/* One also ends each logical line. A line's first token has its indentation as its column. */
void python_tokenise(const char *text, struct arena *arena, struct source *source,
                     struct tokens *tokens);
/* Carries out `#line`, the conditionals that the file decides, and its macros. A macro's tokens
 * have the place of its use. Returns whether some name may be a macro that was not expanded. */
bool c_tokenise(const char *text, struct arena *arena, struct tokens *tokens);

#endif
