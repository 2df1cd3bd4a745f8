/* Repairs the kernels of one loaded module. */
#ifndef JIT_READER_SWAP_MODULE_H
#define JIT_READER_SWAP_MODULE_H

#include "igc-dump/dump-tree.h"

/* A zeroed struct looks in IGC's default folder. The folder is read once, when first needed. */
struct dump_source {
    const char *path;
    struct dump_tree *tree;
    /* Why there is no tree, once that has been tried. */
    struct error error;
};

struct repaired_kernel {
    const char *name;
    struct buffer elf;
};

/* A zeroed struct is empty. */
struct repaired_module {
    ARRAY(struct repaired_kernel) kernels;
    struct arena arena;
};

/* `address` is where the image's first segment is loaded. It repairs every kernel or fails; a
 * module that was built without debug information yields none. */
bool module_repair(const struct buffer *image, uint64_t address, struct dump_source *dumps,
                   struct repaired_module *repaired, struct error *error);
/* Also after a failure. */
void repaired_module_deinit(struct repaired_module *repaired);

#endif
