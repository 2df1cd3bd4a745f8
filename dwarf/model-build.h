/* Builds a kernel model: reads what IGC claims, then rebuilds what it lost. */
#ifndef DWARF_MODEL_BUILD_H
#define DWARF_MODEL_BUILD_H

#include "dwarf/read/inputs.h"
#include "igc-dump/shared-code.h"

/* The model keeps no reference to the sources. Errors are about the DWARF, and do not name the
 * file. */
struct model *model_build(const struct model_sources *sources, struct error *error);

/* Reads a variant's files and builds the model from them. An error about a file starts with its
 * path. */
struct model *model_load_variant(const struct dump_variant *variant, struct error *error);

/* The same, but what Triton inlined from its library keeps its own scopes and lines. For a debugger
 * that code is part of the line that calls it. */
struct model *model_load_for_listing(const struct dump_variant *variant, struct error *error);

/* The IR of the module that was read last. It holds all the kernels of a program, so reading it
 * again for each would take a time that grows with the square of their number. A zeroed one is
 * empty, and each thread needs its own. */
struct model_cache {
    const char *path; /* null if it is empty */
    struct buffer text;
    struct llvm_module ir;
    struct program_files program;
    struct arena arena;
    struct parsed_sources parsed; /* these outlast the module */
};

void model_cache_deinit(struct model_cache *cache);

/* As model_load_for_listing, for one of many kernels. */
struct model *model_load_cached(const struct dump_variant *variant, struct model_cache *cache,
                                struct error *error);

/* As model_load_variant, for `code_size` bytes of code, in which shared functions may follow the
 * kernel. */
struct model *model_load_with_shared(const struct dump_variant *variant, struct shared_code shared,
                                     uint32_t code_size, struct error *error);

/* What the kernels of one dump folder share, so that it is read once for them all. A zeroed one is
 * empty. */
struct model_folder {
    struct dump_tree *tree;
    struct model_cache cache;
    struct arena arena;
    /* As for model_load_for_listing. The owner may set it. */
    bool is_for_listing;
};

/* As model_load. `folder` is empty, or has been used for the same, unchanged `dump_folder`. */
struct model *model_load_in(struct model_folder *folder, const char *dump_folder,
                            const char *kernel_name, const uint8_t *code, size_t code_size,
                            struct error *error);
void model_folder_deinit(struct model_folder *folder);

/* As model_load_variant, with only the scopes and variables that IGC's DWARF claims, right or
 * wrong. */
struct model *model_load_claims(const struct dump_variant *variant, struct error *error);

#endif
