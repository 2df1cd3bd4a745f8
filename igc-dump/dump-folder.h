/* The files of one dump folder, grouped by their names into modules and compiled variants. */
#ifndef IGC_DUMP_DUMP_FOLDER_H
#define IGC_DUMP_DUMP_FOLDER_H

#include <stdint.h>

#include "base/array.h"

enum dump_kind {
    DUMP_ASM,
    DUMP_DAT,
    DUMP_DBG,
    DUMP_ELF,
    DUMP_VISAASM,
    DUMP_VISA_LL,
    DUMP_KIND_COUNT,
};

/* One attempt at one kernel. IGC may try several SIMD widths, and again after a spill, and ships
 * only one of them. */
struct dump_variant {
    const char *label; /* "entry_0001", or in 2021 the start of the kernel's name */
    uint32_t retry;    /* 0 for the first compile */
    uint32_t simd_width;
    bool is_dummy;
    const char *paths[DUMP_KIND_COUNT]; /* null where the file is absent */
    /* The `.visaasm` and `.visa.ll` files of its stack-call functions. */
    ARRAY(const char *) function_paths[DUMP_KIND_COUNT];
};

/* One program given to the compiler. */
struct dump_module {
    const char *name;                    /* "OCL_asm" and a hash */
    ARRAY(const char *) paths;           /* its own files: SPIR-V, IR, binary, options */
    ARRAY(struct dump_variant) variants; /* those of one kernel share a label */
};

struct dump_folder {
    ARRAY(struct dump_module) modules;
    struct arena arena;
};

/* Looks at names only, and not into folders below. Other files are ignored. */
struct dump_folder *dump_folder_scan(const char *path, struct error *error);
void dump_folder_destroy(struct dump_folder *folder);

/* Finds the variant of the kernel `name` whose machine code is `code`, which may have padding after
 * it; of several, the last one compiled. Sets `*found` to null if there is none. */
bool dump_folder_find(const struct dump_folder *folder, const char *name, const uint8_t *code,
                      size_t code_size, const struct dump_variant **found, struct error *error);

#endif
