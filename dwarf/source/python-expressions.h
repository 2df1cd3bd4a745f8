/* Python's expressions, targets and patterns, for the reader of its statements. */
#ifndef DWARF_SOURCE_PYTHON_EXPRESSIONS_H
#define DWARF_SOURCE_PYTHON_EXPRESSIONS_H

#include "dwarf/source/reader.h"

extern const struct syntax python_syntax;

/* Adds its branches, its calls and its `:=` to the graph, in the order of evaluation. */
void python_expression(struct reader *reader, struct phrase phrase);
/* Assigns the names in `a, (b, c[i]), *d`. Only a lone one gets what is known of the value. */
void python_targets(struct reader *reader, struct phrase phrase, struct source_value value);
/* Assigns the names that a `case` captures. */
void python_captures(struct reader *reader, struct phrase pattern);
void python_assign(struct reader *reader, const struct token *name, struct source_value value);

/* What is known of an expression's value, and of the items that it yields to `for`. */
struct source_value python_value(struct reader *reader, struct phrase phrase);
struct source_value python_item(struct phrase phrase);

/* The first of `words` outside brackets and the parameters of lambdas; else the phrase's end. */
const struct token *python_find(struct phrase phrase, const char *const *words);
bool python_is_keyword(const struct token *token);

#endif
