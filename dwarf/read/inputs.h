/* The parsed dump files that a model is built from. Any may be missing: each adds what it can. */
#ifndef DWARF_READ_INPUTS_H
#define DWARF_READ_INPUTS_H

#include "dwarf/model/model.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/dump-variant.h"
#include "igc-dump/llvm-text.h"
#include "igc-dump/numba-names.h"
#include "igc-dump/visa-dbg.h"
#include "igc-dump/visa-text.h"

/* What the rebuild reads on demand from files that all the kernels of a program share. */
struct program_files {
    bool has_read_early, has_read_copy;
    struct llvm_module early;  /* `_beforeUnification.ll` */
    const struct source *copy; /* the OpenCL C that was compiled; may be null */
    struct arena arena;
};

struct parsed_source {
    const char *path;
    const struct language *language;
    const struct source *source; /* null if it cannot be read */
};

/* The last few source files that have been read. Many programs may come from one. */
struct parsed_sources {
    ARRAY(struct parsed_source) files;
    struct arena arena;
};

struct model_sources {
    const char *name;
    uint32_t code_size;
    uint32_t simd_width, grf_size; /* 0 if unknown */
    const struct elf_file *elf;    /* relocated by debug_elf_relocate */
    const struct dbg_file *dbg;
    const struct asm_text *listing;
    const struct visa_text *visa_texts;
    size_t visa_text_count;
    const struct llvm_module *ir; /* `_codegen.ll`; may be null */
    bool keeps_claims;            /* IGC's DWARF is to be taken as it is */
    bool shows_library; /* Triton's library has its own scopes and lines, and not its caller's */
    const struct llvm_module *numbered_ir; /* the functions of all `.visa.ll` files */
    struct numba_functions numba_functions;
    const char *description;            /* of Triton's marked build; may be null */
    const struct dump_variant *variant; /* to find sources, and files that are seldom needed */
    struct program_files *program;      /* set if `variant` is */
    struct parsed_sources *parsed;      /* likewise */
    struct arena *inherited; /* if set, the model takes over this memory, and leaves it empty */
};

#endif
