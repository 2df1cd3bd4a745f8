#include "driver/compiler/spirv-cells.h"

#include <unistd.h>

#include "base/quote.h"
#include "base/text.h"
#include "driver/host/interpreter.h"
#include "igc-dump/spirv.h"

/* Instructions of the set for debug information, and where their words are. */
enum {
    DEBUG_FUNCTION = 20,
    DEBUG_SOURCE = 35,
};

enum {
    WORD_NAME = 5,
    WORD_FUNCTION_SOURCE = 7,
    WORD_FUNCTION_LINE,
};

struct resolver {
    const struct buffer *module;
    uint32_t debug_set;
    struct spirv_index index;
    /* The interpreter is asked only if a file is missing. */
    bool has_asked;
    struct interpreter_facts facts;
};

static const uint32_t *operand(const struct resolver *resolver, const uint32_t *at, uint32_t index)
{
    return spirv_definition(&resolver->index, word(at, index));
}

/* Numba gives the line of `def`, or of the first decorator. */
static bool defines(const char *text, uint32_t line, const char *function)
{
    const char *name = strrchr(function, '.') ? strrchr(function, '.') + 1 : function;
    const char *at = text_skip_blanks(quote_find_line(text, line));
    if (*name == '<')
        return strstr(at, "lambda");
    if (*at == '@')
        at = strstr(at, "def ");
    return at && text_starts_with(at, "def ") && text_starts_with(text_skip_blanks(at + 3), name);
}

/* A name such as "<string>" is used again and again, and linecache has only its last text. */
static bool has_function_of(const struct resolver *resolver, const uint32_t *file, const char *text)
{
    for (const uint32_t *at = NULL; (at = spirv_next(resolver->module, at));) {
        const uint32_t *source = operand(resolver, at, WORD_FUNCTION_SOURCE);
        if (is_extended(at, resolver->debug_set, DEBUG_FUNCTION) &&
            is_extended(source, resolver->debug_set, DEBUG_SOURCE) &&
            word(source, WORD_NAME) == word(file, 1) &&
            defines(text, word(at, WORD_FUNCTION_LINE),
                    spirv_string(operand(resolver, at, WORD_NAME), 2)))
            return true;
    }
    return false;
}

/* Numba makes each name an absolute path. */
static bool names_cell(const char *path, const char *cell)
{
    while (text_starts_with(cell, "./"))
        cell += 2;
    size_t rest = strlen(path) - strlen(cell);
    return text_ends_with(path, cell) && (rest == 0 || path[rest - 1] == '/');
}

static const struct interpreter_cell *find_cell(struct resolver *resolver, const uint32_t *string)
{
    const char *path = spirv_string(string, 2);
    if (*path != '/' || access(path, F_OK) == 0)
        return NULL;
    if (!resolver->has_asked && spirv_index_init(&resolver->index, resolver->module))
        interpreter_read(INTERPRETER_CELLS, &resolver->facts);
    resolver->has_asked = true;
    for (size_t i = resolver->facts.cells.count; i-- > 0;) {
        const struct interpreter_cell *cell = &resolver->facts.cells.items[i];
        if (names_cell(path, cell->name) && has_function_of(resolver, string, cell->text))
            return cell;
    }
    return NULL;
}

static void put_string(struct buffer *out, uint32_t id, const char *text)
{
    size_t size = strlen(text), words = size / 4 + 1;
    buffer_uint(out, (words + 2) << 16 | SpvOpString, 4);
    buffer_uint(out, id, 4);
    buffer_append(out, text, size);
    buffer_extend(out, 4 * words - size);
}

void spirv_cells_resolve(const struct buffer *module, const struct keeper *keeper,
                         struct buffer *out)
{
    struct resolver resolver = {module, spirv_is_module(module) ? spirv_debug_set(module) : 0,
                                .has_asked = false};
    if (!resolver.debug_set) {
        buffer_append(out, module->data, module->size);
        return;
    }
    buffer_append(out, module->data, spirv_offset_after(module, NULL));
    for (const uint32_t *at = NULL; (at = spirv_next(module, at));) {
        const struct interpreter_cell *cell =
            opcode(at) == SpvOpString ? find_cell(&resolver, at) : NULL;
        const char *path = cell ? kept_text_of_cell(keeper, cell->name, cell->text) : NULL;
        if (path)
            put_string(out, at[1], path);
        else
            spirv_copy(out, at);
    }
    free(resolver.index.ids);
    interpreter_facts_deinit(&resolver.facts);
}
