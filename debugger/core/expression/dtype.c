#include "debugger/core/expression/dtype.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

const struct dtype_info dtypes[DTYPE_NONE] = {
    [DTYPE_BOOL] = {"bool", KIND_BOOL, 1, false},
    [DTYPE_INT8] = {"int8", KIND_INTEGER, 1, true},
    [DTYPE_UINT8] = {"uint8", KIND_INTEGER, 1, false},
    [DTYPE_INT16] = {"int16", KIND_INTEGER, 2, true},
    [DTYPE_UINT16] = {"uint16", KIND_INTEGER, 2, false},
    [DTYPE_INT32] = {"int32", KIND_INTEGER, 4, true},
    [DTYPE_UINT32] = {"uint32", KIND_INTEGER, 4, false},
    [DTYPE_INT64] = {"int64", KIND_INTEGER, 8, true},
    [DTYPE_UINT64] = {"uint64", KIND_INTEGER, 8, false},
    [DTYPE_FLOAT16] = {"float16", KIND_FLOAT, 2, true},
    [DTYPE_BFLOAT16] = {"bfloat16", KIND_FLOAT, 2, true},
    [DTYPE_FLOAT32] = {"float32", KIND_FLOAT, 4, true},
    [DTYPE_FLOAT64] = {"float64", KIND_FLOAT, 8, true},
    [DTYPE_COMPLEX64] = {"complex64", KIND_COMPLEX, 8, true},
    [DTYPE_COMPLEX128] = {"complex128", KIND_COMPLEX, 16, true},
    [DTYPE_PYTHON_BOOL] = {"bool", KIND_BOOL, 1, false},
    [DTYPE_PYTHON_INT] = {"int", KIND_INTEGER, 8, true},
    [DTYPE_PYTHON_FLOAT] = {"float", KIND_FLOAT, 8, true},
    [DTYPE_PYTHON_COMPLEX] = {"complex", KIND_COMPLEX, 16, true},
};

enum dtype dtype_named(const char *name, size_t length)
{
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_PYTHON_BOOL; dtype++)
        if (strlen(dtypes[dtype].name) == length && memcmp(dtypes[dtype].name, name, length) == 0)
            return dtype;
    return DTYPE_NONE;
}

static const struct {
    const char *name;
    char code;
    enum dtype dtype;
} aliases[] = {
    {"bool_", '?', DTYPE_BOOL},        {"byte", 'b', DTYPE_INT8},
    {"ubyte", 'B', DTYPE_UINT8},       {"short", 'h', DTYPE_INT16},
    {"ushort", 'H', DTYPE_UINT16},     {"intc", 'i', DTYPE_INT32},
    {"uintc", 'I', DTYPE_UINT32},      {"int_", 'l', DTYPE_INT64},
    {"uint", 'L', DTYPE_UINT64},       {"longlong", 'q', DTYPE_INT64},
    {"ulonglong", 'Q', DTYPE_UINT64},  {"intp", 'p', DTYPE_INT64},
    {"uintp", 'P', DTYPE_UINT64},      {"half", 'e', DTYPE_FLOAT16},
    {"single", 'f', DTYPE_FLOAT32},    {"double", 'd', DTYPE_FLOAT64},
    {"csingle", 'F', DTYPE_COMPLEX64}, {"cdouble", 'D', DTYPE_COMPLEX128},
};

enum dtype dtype_of_class(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(aliases[i].name, name) == 0)
            return aliases[i].dtype;
    return dtype_named(name, strlen(name));
}

char dtype_kind_letter(enum dtype dtype)
{
    return dtypes[dtype].kind == KIND_INTEGER && !dtypes[dtype].is_signed
               ? 'u'
               : "bifc"[dtypes[dtype].kind];
}

enum dtype dtype_spelled(const char *text)
{
    const char *code = text + (text[0] && strchr("<=|", text[0]));
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (code[0] == aliases[i].code && !code[1])
            return aliases[i].dtype;
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_NONE; dtype++) {
        char sized[16];
        snprintf(sized, sizeof sized, "%c%u", dtype_kind_letter(dtype), dtypes[dtype].size);
        if (strcmp(text, dtypes[dtype].name) == 0 || strcmp(code, sized) == 0)
            return dtype_concrete(dtype);
    }
    return dtype_of_class(text);
}

enum dtype dtype_find(enum dtype_kind kind, uint64_t size, bool is_signed)
{
    for (enum dtype dtype = DTYPE_BOOL; dtype < DTYPE_PYTHON_BOOL; dtype++)
        if (dtypes[dtype].kind == kind && dtypes[dtype].size == size &&
            (kind != KIND_INTEGER || dtypes[dtype].is_signed == is_signed))
            return dtype;
    return DTYPE_NONE;
}

static enum dtype dtype_of_base_type(const struct model_type *type)
{
    switch (type->encoding) {
    case DW_ATE_boolean:
        return dtype_find(KIND_BOOL, type->size, false);
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return dtype_find(KIND_INTEGER, type->size, true);
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
        return dtype_find(KIND_INTEGER, type->size, false);
    case DW_ATE_float:
        if (type->size == 2 && type->name && strstr(type->name, "bf"))
            return DTYPE_BFLOAT16;
        return dtype_find(KIND_FLOAT, type->size, true);
    case DW_ATE_complex_float:
        return dtype_find(KIND_COMPLEX, type->size, true);
    default:
        return DTYPE_NONE;
    }
}

static bool has_negative_enumerator(const struct model_type *type)
{
    for (size_t i = 0; i < type->member_count; i++)
        if (type->members[i].value < 0)
            return true;
    return false;
}

enum dtype dtype_of_type(const struct model_type *type)
{
    type = model_strip_type(type);
    if (type && type->kind == MODEL_TYPE_BASE)
        return dtype_of_base_type(type);
    if (type && type->kind == MODEL_TYPE_ENUM)
        return dtype_find(KIND_INTEGER, type->size, has_negative_enumerator(type));
    /* Numba describes a complex number as a struct, named like "complex64 ({float, float})". */
    if (type && type->kind == MODEL_TYPE_STRUCT && type->name &&
        text_starts_with(type->name, "complex") && strstr(type->name, " ({"))
        return dtype_find(KIND_COMPLEX, type->size, true);
    return DTYPE_NONE;
}

enum dtype dtype_concrete(enum dtype dtype)
{
    static const enum dtype by_kind[] = {DTYPE_BOOL, DTYPE_INT64, DTYPE_FLOAT64, DTYPE_COMPLEX128};
    return dtype_is_python(dtype) ? by_kind[dtypes[dtype].kind] : dtype;
}

enum dtype dtype_python(enum dtype dtype)
{
    return DTYPE_PYTHON_BOOL + dtypes[dtype].kind;
}

enum dtype dtype_real(enum dtype dtype)
{
    return dtype == DTYPE_COMPLEX64        ? DTYPE_FLOAT32
           : dtype == DTYPE_COMPLEX128     ? DTYPE_FLOAT64
           : dtype == DTYPE_PYTHON_COMPLEX ? DTYPE_PYTHON_FLOAT
                                           : dtype;
}

static enum dtype promote_integers(enum dtype a, enum dtype b)
{
    enum dtype larger = dtypes[a].size > dtypes[b].size ? a : b;
    if (dtypes[a].is_signed == dtypes[b].is_signed ||
        (dtypes[larger].is_signed && dtypes[a].size != dtypes[b].size))
        return larger;
    return dtypes[larger].size == 8 ? DTYPE_FLOAT64
                                    : dtype_find(KIND_INTEGER, 2 * dtypes[larger].size, true);
}

/* The size of the smallest float that NumPy lets stand for every value, or for each part of it. */
static unsigned float_size(enum dtype dtype)
{
    unsigned size = dtypes[dtype_real(dtype)].size;
    return dtype_is_integral(dtype) && size < 8 ? 2 * size : size;
}

enum dtype dtype_promote(enum dtype a, enum dtype b)
{
    a = dtype_concrete(a), b = dtype_concrete(b);
    if (dtypes[a].kind < dtypes[b].kind)
        return dtype_promote(b, a);
    if (a == b || b == DTYPE_BOOL)
        return a;
    if (dtypes[a].kind == KIND_INTEGER)
        return promote_integers(a, b);
    /* Neither of the two floats of 16 bits holds the other. */
    unsigned size = dtypes[b].kind == KIND_FLOAT && dtypes[b].size == 2 ? 4 : float_size(b);
    if (size <= float_size(a))
        return a;
    return dtype_find(dtypes[a].kind, dtype_is_complex(a) ? 2 * size : size, true);
}

enum dtype dtype_promote_in_c(enum dtype a, enum dtype b)
{
    if (dtype_is_integral(a) != dtype_is_integral(b))
        return dtype_is_integral(a) ? b : a;
    if (!dtype_is_integral(a))
        return dtypes[b].size > dtypes[a].size ? b : a;
    a = dtypes[a].size < 4 ? DTYPE_INT32 : a;
    b = dtypes[b].size < 4 ? DTYPE_INT32 : b;
    if (dtypes[a].size != dtypes[b].size)
        return dtypes[a].size > dtypes[b].size ? a : b;
    return dtypes[a].is_signed ? b : a;
}
