/* The state that all stages of the rebuild share. It lives in the builder's scratch arena, as does
 * all that the stages make, unless it goes into the model. */
#ifndef DWARF_REBUILD_CONTEXT_H
#define DWARF_REBUILD_CONTEXT_H

#include "dwarf/language/language.h"

enum {
    /* Spill memory is addressed as if it followed the register file. */
    SCRATCH_ADDRESS = 1 << 24,
    FRAME_ADDRESS = 1 << 28,
};

/* From `begin` up to `end`: indices of machine instructions, or ranks of basic blocks. A block's
 * rank is its place in reverse post-order. */
struct index_range {
    uint32_t begin, end;
};

/* What has been made from one metadata node. */
struct metadata_cache {
    struct known_instance *scopes; /* one for each inlined call */
    struct version *versions;      /* likewise */
    struct model_type *type;
    uint32_t open_at; /* 1 + the pointer depth at which that type is being read, or 0 */
    const struct model_file *file;
};

struct rebuild {
    struct builder *builder;
    const struct language *language;
    struct model *model;
    struct arena *scratch;
    const struct model_sources *sources;
    const struct llvm_module *module; /* `_codegen.ll` */
    uint32_t grf_size, simd_width;
    struct model_note **note_link;
    struct metadata_cache *metadata; /* by node number */

    /* code.h */
    struct instruction *code; /* one more follows the last, at the offset where the code ends */
    uint32_t instruction_count;
    ARRAY(struct machine_function *) functions;
    struct machine_function *kernel; /* null if it has no IR */

    /* Each of these is private to one stage. */
    ARRAY(struct source_file) source_files;
    ARRAY(const struct model_type *) number_types;
    uint32_t type_depth, pointer_depth;
    void *variables_by_name; /* a tsearch tree */
};

#define NEW(rebuild, type) ARENA_NEW((rebuild)->scratch, type)
#define NEW_ARRAY(rebuild, type, count)                                                            \
    ((type *)arena_alloc((rebuild)->scratch, count, sizeof(type)))
#define APPEND(rebuild, array, ...) ARRAY_APPEND((rebuild)->scratch, array, __VA_ARGS__)
/* A new struct with those initialisers; null if memory ran out. */
#define COPY(arena, type, ...) ((type *)arena_copy(arena, &(type){__VA_ARGS__}, sizeof(type)))

/* Whether memory has run out. */
static inline bool has_failed(const struct rebuild *rebuild)
{
    return rebuild->scratch->failed || rebuild->model->arena.failed;
}

/* Tells the user of something that could not be rebuilt. */
void add_note(struct rebuild *rebuild, struct model_note note);

#endif
