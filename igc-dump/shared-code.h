/* The functions that several kernels of a module call. IGC does not copy a stack-call function into
 * each kernel: it compiles it once, as a part of its dummy kernel, and the driver patches the
 * address into the callers. The dump of that code is a variant with the dummy kernel's name. */
#ifndef IGC_DUMP_SHARED_CODE_H
#define IGC_DUMP_SHARED_CODE_H

#include "igc-dump/dump-tree.h"

/* What the user is told they are. */
#define SHARED_CODE_TITLE "the functions that kernels share"

/* Whether the variant is the dummy kernel's. */
bool shared_code_is(const struct dump_variant *variant);
/* Whether that holds any function. Program-scope data alone brings one about too. */
bool shared_code_has_functions(const struct dump_variant *dummy);
/* Whether the kernel is of the same module, and its vISA takes the address of a function. */
bool shared_code_serves(const struct dump_variant *shared, const struct dump_variant *kernel);

/* Where the shared functions are in a block of code that begins with a kernel, as the runtime
 * loads it. */
struct shared_code {
    /* Null if they are not in it. */
    const struct dump_variant *variant;
    uint32_t offset;
};

/* The tree must be from a search that `wants_shared`. `code` is unrelocated. */
struct shared_code shared_code_find(const struct dump_tree *tree, const struct dump_variant *kernel,
                                    const uint8_t *code, size_t code_size);

#endif
