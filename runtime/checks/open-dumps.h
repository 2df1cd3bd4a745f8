/* The dumps of the modules whose kernels were read last. A module's files hold all of its kernels,
 * so reading them again for each would take a time that grows with the square of their number. */
#ifndef RUNTIME_CHECKS_OPEN_DUMPS_H
#define RUNTIME_CHECKS_OPEN_DUMPS_H

#include "dwarf/model/model.h"
#include "igc-dump/dump-tree.h"
#include "runtime/launch.h"

#define OPEN_DUMPS_LIMIT 4

/* A zeroed struct is empty. */
struct open_dumps {
    /* The latest first. */
    struct open_dump *all[OPEN_DUMPS_LIMIT];
};

/* As model_load. */
struct model *open_dumps_load_model(struct open_dumps *dumps, const struct loaded_kernel *kernel,
                                    struct error *error);
/* The one that the last call of that has read, until the next; NULL if it read none. */
const struct dump_tree *open_dumps_latest_tree(const struct open_dumps *dumps);
/* Must hear of each kernel that is unloaded. */
void open_dumps_forget_kernel(struct open_dumps *dumps, uint64_t kernel_id);
void open_dumps_deinit(struct open_dumps *dumps);

#endif
