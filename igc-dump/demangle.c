#include "config.h"

#include "igc-dump/demangle.h"

#include <setjmp.h>
#include <string.h>

/* Or libiberty's header would declare it again, differently. */
#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/text.h"

struct output {
    char text[DEMANGLED_LIMIT];
    size_t length;
    jmp_buf too_long;
};

/* This interface of the demangler allocates nothing, so it can be left at any point. */
static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (length > sizeof output->text - output->length)
        longjmp(output->too_long, 1);
    memcpy(output->text + output->length, text, length);
    output->length += length;
}

static bool run(struct output *output, const char *symbol, int options)
{
    if (setjmp(output->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, options, append, output);
}

char *demangle(struct arena *arena, const char *symbol, bool with_parameters)
{
    static const char type_name[] = "_ZTS";
    bool is_type = text_starts_with(symbol, type_name);
    int options = DMGL_ANSI | (is_type ? DMGL_TYPES : 0);
    if (with_parameters || is_type)
        options |= DMGL_PARAMS;
    struct output output;
    output.length = 0;
    if (!text_starts_with(symbol, "_Z") ||
        !run(&output, is_type ? symbol + strlen(type_name) : symbol, options))
        return NULL;
    return arena_strndup(arena, output.text, output.length);
}
