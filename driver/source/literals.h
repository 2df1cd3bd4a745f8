/* The string literals of a Python file, and as much of the statements around them as tells which
 * of two equal ones a line uses. Any bytes can be read; what is not Python gives no useful result.
 */
#ifndef DRIVER_SOURCE_LITERALS_H
#define DRIVER_SOURCE_LITERALS_H

#include "driver/source/bare-text.h"

/* In the text: what ends a literal, and what stands for a field of an f-string. */
#define LITERAL_END '\1'
#define LITERAL_FIELD '\2'

/* A logical line. */
struct statement {
    uint32_t first_line, last_line, indentation;
    /* Its names and keywords, each between spaces. */
    const char *words;
    /* The name that it assigns to or defines, or for a `return` that of the function; or NULL. */
    const char *name;
    /* The header of the block that it is in, and of the function; NULL at the top level. */
    const struct statement *block, *function;
};

/* Adjacent literals count as one, as in Python. */
struct literal {
    struct bare_span span;
    const struct statement *statement;
};

/* A zeroed struct is empty. */
struct literals {
    /* Their values, one after another. */
    struct bare_text text;
    ARRAY(struct literal) all;
    ARRAY(const struct statement *) statements;
    struct arena arena;
};

void literals_read(struct literals *literals, const char *python);
void literals_deinit(struct literals *literals);

/* NULL if there is none on that line. */
const struct statement *literals_statement_at(const struct literals *literals, uint32_t line);

#endif
