/* Triton's cache has a folder for each compile, with a file for each stage and NAME.json. */
#ifndef INSPECT_TRITON_CACHE_H
#define INSPECT_TRITON_CACHE_H

#include "inspect/offload/code-object.h"

struct triton_entry {
    const char *name;
    const char *options; /* those that tell builds apart, such as "num_warps=4 num_stages=3" */
    struct code_origin definition; /* the kernel's `def`; zero if the entry has no IR to say */
    bool is_for_intel;
    /* For ocloc. An entry that names no GPU is taken to be for the default one, as by Triton. */
    const char *device, *build_flags;
};

/* The entry that has the file of a stage, in `arena`. False if there is none. */
bool triton_entry_read(const char *stage, struct arena *arena, struct triton_entry *entry);

/* An Intel entry usually ends with SPIR-V, which the driver compiles at each start. This compiles
 * it with ocloc, and gives the zebin's path in base/packed.h. Errors start with the SPIR-V's. */
const char *triton_entry_compile(const struct triton_entry *entry, const char *spirv,
                                 struct arena *arena, struct error *error);

#endif
