/* numba-dppy spells the types out after the name: `.array(float32, 1d, C).int64`, escaped.
 * numba-dpex follows C++: after the name, an ABI tag and `E` come `8ItemTypeILi1EE`,
 * `11DpnpNdArrayIfLi1E1C10opencl_gpuE` and one letter for a scalar. */
#include "igc-dump/numba-names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"
#include "igc-dump/spirv.h"
#include "igc-dump/symbol-name.h"

enum {
    RANK_LIMIT = 32,
};

static const struct {
    const char *name;
    char letter;
    uint32_t size;
} dtypes[] = {
    {"float32", 'f', 4}, {"float64", 'd', 8}, {"int8", 'a', 1},  {"uint8", 'h', 1},
    {"int16", 's', 2},   {"uint16", 't', 2},  {"int32", 'i', 4}, {"uint32", 'j', 4},
    {"int64", 'x', 8},   {"uint64", 'y', 8},  {"bool", 'b', 1},
};

/* By its letter, or else by the name that `text` starts with. */
static bool set_dtype(struct numba_type *type, char letter, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        if (letter ? dtypes[i].letter == letter : text_starts_with(text, dtypes[i].name)) {
            type->dtype = dtypes[i].name;
            type->size = dtypes[i].size;
            return true;
        }
    }
    return false;
}

/* `text` is what follows the rank, and `before` what comes between that and the layout. */
static char layout_after(const char *text, const char *before)
{
    char letter = text_starts_with(text, before) ? text[strlen(before)] : 'A';
    return letter == 'C' || letter == 'F' ? letter : 'A';
}

static const char *read_spelled_type(const char *text, struct numba_type *type)
{
    static const char array[] = "array_28_", comma[] = "_2C__20_", dot[] = "_2E_";
    text += text_starts_with(text, dot) ? strlen(dot) : 0;
    const char *end = strstr(text, dot), *rank = strstr(text, comma);
    *type = (struct numba_type){.kind = NUMBA_SCALAR};
    if (text_starts_with(text, array) && rank) {
        text += strlen(array);
        char *rest;
        *type = (struct numba_type){.kind = NUMBA_ARRAY,
                                    .rank = strtoul(rank + strlen(comma), &rest, 10),
                                    .has_meminfo = true};
        type->layout = layout_after(rest, "d_2C__20_");
    }
    return set_dtype(type, 0, text) ? (end ? end : "") : NULL;
}

/* Steps over a name with its length before it; null if it is cut short. */
static const char *skip_name(const char *text)
{
    char *name;
    size_t length = strtoul(text, &name, 10);
    return strnlen(name, length) == length ? name + length : NULL;
}

/* Steps past the `E` that closes what has just been opened. */
static const char *skip_group(const char *text)
{
    for (size_t depth = 1; text && depth;) {
        if (isdigit((unsigned char)*text)) {
            text = skip_name(text);
        } else if (*text == 'L') {
            text = strchr(text, 'E');
            text += text != NULL;
        } else if (*text) {
            depth += *text == 'I';
            depth -= *text++ == 'E';
        } else {
            return NULL;
        }
    }
    return text;
}

static const char *read_mangled_type(const char *text, struct numba_type *type)
{
    *type = (struct numba_type){.kind = NUMBA_SCALAR};
    if (!isdigit((unsigned char)*text))
        return set_dtype(type, *text, NULL) ? text + 1 : NULL;
    const char *name = text + strspn(text, "0123456789"), *group = skip_name(text);
    if (!group || *group++ != 'I')
        return NULL;
    type->is_local = text_starts_with(name, "LocalAccessor");
    if (text_starts_with(name, "ItemType") || text_starts_with(name, "NdItemType") ||
        text_starts_with(name, "GroupType")) {
        type->kind = NUMBA_HANDLE;
    } else if (*group && set_dtype(type, *group, NULL) && text_starts_with(group + 1, "Li") &&
               (type->is_local || strncasecmp(group - 1 - strlen("Array"), "Array", 5) == 0)) {
        char *rest;
        type->kind = NUMBA_ARRAY;
        type->rank = strtoul(group + 3, &rest, 10);
        type->layout = type->is_local ? 'C' : layout_after(rest, "E1");
    } else {
        return NULL;
    }
    return skip_group(group);
}

struct numba_signature numba_read_signature(const char *symbol, struct arena *arena)
{
    struct numba_signature signature = {0};
    bool is_spelled = text_starts_with(symbol, "dppy");
    const char *text = is_spelled                        ? strstr(symbol, "_24_")
                       : text_starts_with(symbol, "_ZN") ? skip_group(symbol + 3)
                                                         : NULL;
    if (is_spelled && text)
        text = strstr(text, "_2E_");
    while (text && *text && !text_starts_with(text, "dpex_kernel")) {
        struct numba_type type;
        text = is_spelled ? read_spelled_type(text, &type) : read_mangled_type(text, &type);
        if (!text || type.rank > RANK_LIMIT || !ARRAY_APPEND(arena, &signature.types, type))
            return signature;
    }
    signature.is_whole = text;
    return signature;
}

static void add_function(struct numba_functions *functions, const char *symbol, struct arena *arena)
{
    static const char mangled[] = "_ZN08NumbaEnv", spelled[] = "NumbaEnv_2E_";
    const char *module = text_starts_with(symbol, mangled) ? symbol + strlen(mangled)
                         : strstr(symbol, spelled) ? strstr(symbol, spelled) + strlen(spelled)
                                                   : NULL;
    if (!module || text_starts_with(module + strspn(module, "0123456789"), "numba"))
        return;
    const char *copy = arena_strdup(arena, symbol);
    const char *name = copy ? symbol_source_name(arena, copy) : NULL;
    for (size_t i = 0; name && i < functions->names.count; i++)
        if (strcmp(functions->names.items[i], name) == 0)
            return;
    if (name)
        ARRAY_APPEND(arena, &functions->names, name);
}

bool numba_read_functions(const struct buffer *spirv, struct arena *arena,
                          struct numba_functions *functions, struct error *error)
{
    const uint32_t *last = NULL;
    bool is_whole = false;
    for (const uint32_t *at = NULL; (at = spirv_next(spirv, at)); last = at) {
        if (opcode(at) == SpvOpFunction || opcode(at) == SpvOpFunctionEnd)
            is_whole = opcode(at) == SpvOpFunctionEnd;
        else if (opcode(at) == SpvOpName)
            add_function(functions, spirv_string(at, 2), arena);
    }
    /* The error names the instruction that is cut short, or else the last one. */
    struct cursor rest = cursor_make(spirv->data, spirv->size);
    cursor_seek(&rest, spirv_offset_after(spirv, last));
    size_t offset = rest.offset - (last && !cursor_remaining(&rest) ? length(last) * 4 : 0);
    return (is_whole && cursor_u16(&rest) != SpvOpFunction) ||
           error_set(error, "offset %#zx: the SPIR-V is cut or corrupt", offset);
}
