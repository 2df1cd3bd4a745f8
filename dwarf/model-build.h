/* Builds a model from parsed dump files. Any of them may be missing: each adds what it can. */
#ifndef DWARF_MODEL_BUILD_H
#define DWARF_MODEL_BUILD_H

#include "dwarf/model.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/dump-variant.h"
#include "igc-dump/llvm-text.h"
#include "igc-dump/numba-names.h"
#include "igc-dump/visa-dbg.h"
#include "igc-dump/visa-text.h"

struct model_sources {
    const char *name;
    uint32_t code_size;
    uint32_t simd_width, grf_size; /* 0 if unknown */
    const struct elf_file *elf;    /* relocated by debug_elf_relocate */
    const struct dbg_file *dbg;
    const struct asm_text *listing;
    const struct visa_text *visa_texts;
    size_t visa_text_count;
    const struct llvm_module *ir;          /* `_codegen.ll`; may be null */
    bool keeps_claims;                     /* IGC's DWARF is to be taken as it is */
    const struct llvm_module *numbered_ir; /* the functions of all `.visa.ll` files */
    struct numba_functions numba_functions;
    const struct dump_variant *variant; /* to find sources, and files that are seldom needed */
};

/* The model keeps no reference to the sources. Errors are about the DWARF, and do not name the
 * file. */
struct model *model_build(const struct model_sources *sources, struct error *error);

/* Reads a variant's files and builds the model from them. An error about a file starts with its
 * path. */
struct model *model_load_variant(const struct dump_variant *variant, struct error *error);

/* The same with only the scopes and variables that IGC's DWARF claims, right or wrong. */
struct model *model_load_claims(const struct dump_variant *variant, struct error *error);

#endif
