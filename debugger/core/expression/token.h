/* Splits the text of an expression into names, literals and punctuation. */
#ifndef DEBUGGER_CORE_EXPRESSION_TOKEN_H
#define DEBUGGER_CORE_EXPRESSION_TOKEN_H

#include "debugger/core/expression/syntax.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
    /* A literal of C that only GDB can evaluate. */
    TOKEN_FOREIGN,
};

struct token {
    enum token_kind kind;
    /* As it is written, so a string has its quotes. */
    const char *text;
    /* Counted from 1, in bytes. */
    size_t column;
    struct number number;
};

/* An array in the arena, which ends with TOKEN_END. */
const struct token *tokens_of(const char *text, enum grammar grammar, struct arena *arena,
                              struct error *error);

#endif
