/* Builds the program's modules again from their dumps, in other ways, and loads them. */
#ifndef DEBUGGER_CROSSCHECK_REFERENCE_BUILD_H
#define DEBUGGER_CROSSCHECK_REFERENCE_BUILD_H

#include "runtime/module.h"

/* How a module is built again. With no texts, it is unoptimised, and known bugs of IGC are cured.
 * With any, IGC's code is untouched. */
struct recipe {
    /* Each may be NULL, for that of the program's own build. The options replace those that choose
     * optimisations. */
    const char *ocloc, *device, *options;
    /* 0 leaves it to IGC. */
    unsigned simd_width;
    /* With no texts: it gets traps, and the help that the race check needs. */
    bool is_checked;
};

static inline bool recipe_is_unoptimised(const struct recipe *recipe)
{
    return !recipe->ocloc && !recipe->device && !recipe->options;
}

/* The owner sets the fields up to the gap, and zeroes the rest. */
struct rebuilds {
    /* The path of igcdbg-compile. */
    const char *compiler;
    /* The dumps are a capture's, so only harmless options are taken from them. */
    bool is_untrusted;
    /* Hears of each kernel that was loaded here and is gone. */
    void (*forget_kernel)(void *context, uint64_t kernel_id);
    void *context;

    char *folder;
    /* For the modules' constants, so that the program's allocations keep their addresses. */
    struct heap *heap;
    ARRAY(struct rebuild *) all;
};

/* The same kernel by that recipe, whose texts must last. It is good until rebuilds_forget. A module
 * that could not be built is not tried again. */
const struct loaded_kernel *rebuilds_find(struct rebuilds *rebuilds,
                                          const struct loaded_kernel *kernel,
                                          const struct recipe *recipe, struct error *error);
/* Must hear of each of the program's kernels that is unloaded. */
void rebuilds_forget(struct rebuilds *rebuilds, uint64_t kernel_id);
void rebuilds_deinit(struct rebuilds *rebuilds);

/* Appends the options that the module was built with. */
void rebuild_read_options(const struct module *module, struct buffer *options);

#endif
