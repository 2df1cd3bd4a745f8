/* Splits Python source into logical lines of tokens. Only python-source.c uses this. */
#ifndef DWARF_SOURCE_PYTHON_TOKENS_H
#define DWARF_SOURCE_PYTHON_TOKENS_H

#include "dwarf/source/python-source.h"

enum python_token_kind {
    TOKEN_END, /* one follows the last token */
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_OPERATOR,
};

struct python_token {
    enum python_token_kind kind;
    const char *text;
    uint32_t length, line;
    uint32_t depth; /* of brackets; a bracket itself counts as outside */
};

struct python_scanner {
    const char *at;
    struct arena *arena;
    struct python_source *source;      /* gets the physical lines */
    uint32_t indent;                   /* of the last logical line */
    ARRAY(struct python_token) tokens; /* of the same */
};

void python_scan_start(struct python_scanner *scanner, const char *text);
/* False at the end of the text. */
bool python_scan_line(struct python_scanner *scanner);
bool python_token_is(const struct python_token *token, const char *text);

#endif
