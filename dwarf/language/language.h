/* What the rebuild must know of a source language and its compiler. Each has one file here. */
#ifndef DWARF_LANGUAGE_LANGUAGE_H
#define DWARF_LANGUAGE_LANGUAGE_H

#include "dwarf/read/builder.h"
#include "dwarf/source/source.h"

/* For a compiler that gives only lines, and no name to what it inlines. See rebuild/chains.h. */
struct nameless_calls {
    /* Whether a function of the machine code can have been made from that of the source. */
    bool (*may_have_symbol)(const struct source *source, const struct source_function *function,
                            const char *symbol);
    /* These take the last part of a callee's name. */
    bool (*calls_its_argument)(const char *name);
    bool (*is_builtin)(const char *name);
    /* After the kernel's name, those of files that have its calls as MLIR. The last is null. */
    const char *const *mlir_suffixes;
};

struct language {
    /* Whether a compilation unit is in it. `producer` may be null. */
    bool (*recognises)(uint64_t dwarf_language, const char *producer);

    /* Its source. */
    void (*read_source)(const char *text, struct arena *arena, struct source *source);
    bool (*is_library_file)(const char *path); /* null if it has no library in source form */
    /* The dump has a copy of what was compiled, and the IR declares each variable. The source then
     * only helps with optimised code. Otherwise it names the variables, and may have changed. */
    bool is_declared;

    /* Its variables. */
    /* Whether the compiler made up a variable of the IR. `type` may be null. */
    bool (*is_temporary)(const char *name, const struct model_type *type);
    /* If not 0, each assignment and each phi has a variable of its own in the IR, whose name goes
     * on with this character and a number. Otherwise a variable in memory has one stack slot. */
    char version_mark;
    bool has_fillers;     /* zeros are stored to a variable while it has no value */
    bool widens_integers; /* narrow integers are computed with in 64 bits */

    /* Its types. Each of these may be null. */
    void (*correct_number)(struct model_type *type); /* as it is read, for the rebuild's use */
    void (*correct_types)(struct builder *builder);  /* in the end */
    /* Whether the compiler says too little of it for a value to be read. */
    bool (*is_vague_type)(const struct builder *builder, const struct model_type *type);

    /* Its code. */
    bool has_columns;      /* which tell apart what is on one line */
    bool inlines_closures; /* before it makes LLVM IR, under Numba's names */
    bool has_signatures;   /* Numba's: a function's mangled name has its parameters' types */
    /* If set, the IR's variables are not used, and neither is anything that is about them here. */
    const struct nameless_calls *nameless_calls;

    const char *removed_reason; /* for a variable of which the code has nothing */
};

extern const struct language numba_language, opencl_c_language, triton_language;

/* Never null: what no other recognises is taken to be like OpenCL C. */
const struct language *language_of(uint64_t dwarf_language, const char *producer);

#endif
