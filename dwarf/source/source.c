#include "dwarf/source/source.h"

#include "dwarf/source/reader.h"

const struct source_line *source_line_at(const struct source *source, uint32_t line)
{
    return source && line - 1 < source->lines.count && source->lines.items[line - 1].first_line
               ? &source->lines.items[line - 1]
               : NULL;
}

const struct source_function *source_function_at(const struct source *source, uint32_t line)
{
    const struct source_function *found = NULL;
    FOR_EACH (function, &source->functions)
        if ((*function)->first_line <= line && line <= (*function)->last_line)
            found = *function;
    return found;
}

const struct source_function *source_find_function(const struct source *source, const char *name,
                                                   uint32_t line)
{
    FOR_EACH (each, &source->functions) {
        const struct source_function *function = *each;
        /* Numba takes the line before the body for that of `def`. */
        bool is_there = (function->first_line <= line && line <= function->line) ||
                        line + 1 == function->body_line;
        if (is_there && name && strcmp(function->name, name) == 0)
            return function;
    }
    return NULL;
}

bool source_is_local(const struct source_function *function, const char *name)
{
    return function->locals.count && bsearch(&name, function->locals.items, function->locals.count,
                                             sizeof name, compare_texts);
}

bool source_is_nonlocal(const struct source_function *function, const char *name)
{
    FOR_EACH (other, &function->nonlocals)
        if (strcmp(*other, name) == 0)
            return true;
    return false;
}
