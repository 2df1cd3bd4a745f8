#include "driver/compiler/spirv-results.h"

#include "igc-dump/spirv.h"

/* Where the words of instructions for debug information are. */
enum {
    WORD_LANGUAGE = 8,
    WORD_RETURN_TYPE = 6,
    WORD_FUNCTION_TYPE = 6,
    WORD_FUNCTION_SOURCE,
    WORD_FUNCTION_LINE,
    WORD_FUNCTION_ID = 14,
    WORD_DECLARED_EXPRESSION = 7,
};

enum {
    DEBUG_COMPILATION_UNIT = 1,
    DEBUG_FUNCTION = 20,
    DEBUG_SCOPE = 23,
    DEBUG_LOCAL_VARIABLE = 26,
    DEBUG_DECLARE = 28,
};

/* The ids that one function needs, or zeros. */
struct result {
    uint32_t debug_function, debug_variable, pointer_type, variable;
    /* Clang returns a struct through this parameter. */
    uint32_t parameter;
    bool is_needed;
};

struct pass {
    const struct buffer *module;
    struct spirv_index index;
    uint32_t debug_set, void_type, expression, name, next_id;
    bool is_opencl_c;
    /* By the id of a function. */
    struct result *results;
    struct buffer declarations;
};

static struct result *result_of(const struct pass *pass, uint32_t function)
{
    return &pass->results[function < pass->index.count ? function : 0];
}

static void survey(struct pass *pass)
{
    struct result *current = NULL;
    for (const uint32_t *at = NULL; (at = spirv_next(pass->module, at));) {
        if (is_extended(at, pass->debug_set, DEBUG_COMPILATION_UNIT)) {
            pass->is_opencl_c = word(at, WORD_LANGUAGE) == SpvSourceLanguageOpenCL_C;
        } else if (is_extended(at, pass->debug_set, DEBUG_FUNCTION)) {
            result_of(pass, word(at, WORD_FUNCTION_ID))->debug_function = word(at, RESULT);
        } else if (is_extended(at, pass->debug_set, DEBUG_DECLARE) && !pass->expression) {
            /* Clang's says that the address is private; the first is a parameter's or a local's. */
            pass->expression = word(at, WORD_DECLARED_EXPRESSION);
            pass->void_type = word(at, TYPE);
        } else if (opcode(at) == SpvOpFunction) {
            current = result_of(pass, word(at, RESULT));
        } else if (opcode(at) == SpvOpReturnValue && current) {
            current->is_needed = true;
        } else if (opcode(at) == SpvOpFunctionParameter && current &&
                   word(at, RESULT) < pass->index.count &&
                   pass->index.ids[word(at, RESULT)].is_result) {
            current->is_needed = true;
            current->parameter = word(at, RESULT);
        }
    }
}

static void declare(struct pass *pass, uint32_t function)
{
    struct result *result = &pass->results[function];
    const uint32_t *described = spirv_definition(&pass->index, result->debug_function);
    const uint32_t *type = spirv_definition(&pass->index, word(described, WORD_FUNCTION_TYPE));
    if (!result->is_needed || !word(type, WORD_RETURN_TYPE))
        return;
    result->variable = pass->next_id++;
    if (result->parameter)
        result->pointer_type = word(spirv_definition(&pass->index, result->parameter), TYPE);
    else
        EMIT(&pass->declarations, SpvOpTypePointer, result->pointer_type = pass->next_id++,
             SpvStorageClassFunction, word(spirv_definition(&pass->index, function), TYPE));
    EMIT(&pass->declarations, SpvOpExtInst, pass->void_type,
         result->debug_variable = pass->next_id++, pass->debug_set, DEBUG_LOCAL_VARIABLE,
         pass->name, word(type, WORD_RETURN_TYPE), word(described, WORD_FUNCTION_SOURCE),
         word(described, WORD_FUNCTION_LINE), 0, result->debug_function, 0);
}

static void put_name(const struct pass *pass, struct buffer *out)
{
    static const char name[12] = "__return__";
    buffer_uint(out, (2 + sizeof name / 4) << 16 | SpvOpString, 4);
    buffer_uint(out, pass->name, 4);
    buffer_append(out, name, sizeof name);
}

/* The instruction returns. */
static void put_store(struct pass *pass, const struct result *result, const uint32_t *at,
                      struct buffer *out)
{
    EMIT(out, SpvOpExtInst, pass->void_type, pass->next_id++, pass->debug_set, DEBUG_SCOPE,
         result->debug_function);
    EMIT(out, SpvOpExtInst, pass->void_type, pass->next_id++, pass->debug_set, DEBUG_DECLARE,
         result->debug_variable, result->variable, pass->expression);
    uint32_t value = word(at, 1);
    if (result->parameter)
        EMIT(out, SpvOpLoad, word(spirv_definition(&pass->index, result->pointer_type), 3),
             value = pass->next_id++, result->parameter);
    EMIT(out, SpvOpStore, result->variable, value, SpvMemoryAccessVolatileMask);
}

static void copy(struct pass *pass, struct buffer *out)
{
    const struct result *result = NULL;
    bool has_name = false, is_first_block = false;
    buffer_append(out, pass->module->data, spirv_offset_after(pass->module, NULL));
    for (const uint32_t *at = NULL; (at = spirv_next(pass->module, at));) {
        uint32_t code = opcode(at);
        if (code == SpvOpString && !has_name) {
            put_name(pass, out);
            has_name = true;
        } else if (code == SpvOpFunction) {
            if (!result)
                buffer_append(out, pass->declarations.data, pass->declarations.size);
            result = result_of(pass, word(at, RESULT));
            is_first_block = true;
        } else if ((code == SpvOpReturnValue || code == SpvOpReturn) && result &&
                   result->debug_variable) {
            put_store(pass, result, at, out);
        }
        spirv_copy(out, at);
        if (code == SpvOpLabel && is_first_block && result->pointer_type)
            EMIT(out, SpvOpVariable, result->pointer_type, result->variable,
                 SpvStorageClassFunction);
        is_first_block &= code != SpvOpLabel;
    }
    spirv_patch(out, 0, SPIRV_HEADER_BOUND, pass->next_id);
}

bool spirv_results_add(const struct buffer *module, struct buffer *out)
{
    struct pass pass = {.module = module};
    if (!spirv_index_init(&pass.index, module))
        return false;
    pass.debug_set = spirv_debug_set(module);
    pass.name = pass.index.count;
    pass.next_id = pass.name + 1;
    pass.results = calloc(pass.index.count + 1, sizeof *pass.results);
    if (pass.results && pass.debug_set) {
        survey(&pass);
        for (uint32_t id = 1; pass.is_opencl_c && pass.expression && id < pass.index.count; id++)
            declare(&pass, id);
    }
    bool is_changed = pass.declarations.size && !pass.declarations.failed;
    if (is_changed)
        copy(&pass, out);
    buffer_deinit(&pass.declarations);
    free(pass.results);
    free(pass.index.ids);
    return is_changed;
}
