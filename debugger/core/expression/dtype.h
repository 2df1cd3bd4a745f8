/* The types of numbers, as NumPy has them. */
#ifndef DEBUGGER_CORE_EXPRESSION_DTYPE_H
#define DEBUGGER_CORE_EXPRESSION_DTYPE_H

#include <stdbool.h>

#include "dwarf/model/model.h"

enum dtype {
    DTYPE_BOOL,
    DTYPE_INT8,
    DTYPE_UINT8,
    DTYPE_INT16,
    DTYPE_UINT16,
    DTYPE_INT32,
    DTYPE_UINT32,
    DTYPE_INT64,
    DTYPE_UINT64,
    DTYPE_FLOAT16,
    DTYPE_BFLOAT16,
    DTYPE_FLOAT32,
    DTYPE_FLOAT64,
    DTYPE_COMPLEX64,
    DTYPE_COMPLEX128,
    /* Python's own numbers. Its int has 128 bits here, and OverflowError beyond. */
    DTYPE_PYTHON_BOOL,
    DTYPE_PYTHON_INT,
    DTYPE_PYTHON_FLOAT,
    DTYPE_PYTHON_COMPLEX,
    DTYPE_NONE,
};

enum dtype_kind {
    KIND_BOOL,
    KIND_INTEGER,
    KIND_FLOAT,
    KIND_COMPLEX,
};

struct dtype_info {
    const char *name;
    enum dtype_kind kind;
    unsigned size;
    bool is_signed;
};

extern const struct dtype_info dtypes[DTYPE_NONE];

static inline bool dtype_is_python(enum dtype dtype)
{
    return dtype >= DTYPE_PYTHON_BOOL;
}

static inline bool dtype_is_integral(enum dtype dtype)
{
    return dtypes[dtype].kind <= KIND_INTEGER;
}

static inline bool dtype_is_complex(enum dtype dtype)
{
    return dtypes[dtype].kind == KIND_COMPLEX;
}

/* These give DTYPE_NONE if there is no such type. The name is one of NumPy's. */
enum dtype dtype_named(const char *name, size_t length);
/* By its name in the module `np`, which may be another: "double". */
enum dtype dtype_of_class(const char *name);
/* By any text that np.dtype takes: "double", "float", "d", "<f8". */
enum dtype dtype_spelled(const char *text);
enum dtype dtype_find(enum dtype_kind kind, uint64_t size, bool is_signed);
enum dtype dtype_of_type(const struct model_type *type);

/* NumPy's `dtype.kind`. */
char dtype_kind_letter(enum dtype dtype);
/* The type that NumPy gives one of Python's numbers; any other stays. */
enum dtype dtype_concrete(enum dtype dtype);
/* Python's type of the same kind. */
enum dtype dtype_python(enum dtype dtype);
/* The type of a complex number's parts; any other stays. */
enum dtype dtype_real(enum dtype dtype);
/* As np.promote_types. */
enum dtype dtype_promote(enum dtype a, enum dtype b);
/* C's usual arithmetic conversions, as GDB applies them. */
enum dtype dtype_promote_in_c(enum dtype a, enum dtype b);

#endif
