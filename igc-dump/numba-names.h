/* What Numba's mangled names tell beyond a function's name. */
#ifndef IGC_DUMP_NUMBA_NAMES_H
#define IGC_DUMP_NUMBA_NAMES_H

#include <stdint.h>

#include "base/array.h"
#include "base/buffer.h"

enum numba_kind {
    NUMBA_HANDLE, /* an item or a group, which takes no argument of the kernel */
    NUMBA_SCALAR,
    NUMBA_ARRAY,
};

struct numba_type {
    enum numba_kind kind;
    const char *dtype; /* such as "float32" */
    uint32_t size;     /* of one number */
    uint32_t rank;
    char layout;      /* 'C' or 'F', or 'A' if only the strides tell */
    bool is_local;    /* a local accessor */
    bool has_meminfo; /* in 2021 an array began with two more pointers */
};

struct numba_signature {
    ARRAY(struct numba_type) types; /* up to the first that is none of the above */
    bool is_whole;
};

struct numba_signature numba_read_signature(const char *symbol, struct arena *arena);

struct numba_functions {
    ARRAY(const char *) names;
};

/* The user's functions that went into a SPIR-V module, also those that were inlined: Numba leaves
 * a variable for each. They are added to `functions`. Errors give an offset but not the file. */
bool numba_read_functions(const struct buffer *spirv, struct arena *arena,
                          struct numba_functions *functions, struct error *error);

#endif
