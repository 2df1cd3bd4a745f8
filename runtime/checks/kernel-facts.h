/* What the dumps tell about a loaded kernel, for its reports. Whatever is missing or damaged there
 * only makes the reports say less. */
#ifndef RUNTIME_CHECKS_KERNEL_FACTS_H
#define RUNTIME_CHECKS_KERNEL_FACTS_H

#include "dwarf/model/model.h"
#include "igc-dump/shared-code.h"
#include "igc-dump/spirv.h"
#include "runtime/launch.h"

struct kernel_facts {
    uint64_t kernel_id;
    /* As in the source. */
    const char *name;
    bool is_numbas;
    /* May be NULL. */
    struct model *model;
    /* Empty if there is no SPIR-V. */
    struct spirv_index spirv;
    /* For each argument; NULL where it is not known. */
    const char **argument_names;
    /* As for a guard: the first instructions after each sub-group barrier. NULL if the dumps do
     * not tell where those are. */
    const uint8_t *sub_group_barriers;

    struct buffer spirv_bytes;
    struct arena arena;
};

/* NULL if memory ran out. They keep no reference to the kernel. */
struct kernel_facts *kernel_facts_load(const struct loaded_kernel *kernel);
void kernel_facts_destroy(struct kernel_facts *facts);

/* For kernel_facts_load, once it has read the SPIR-V: the marks of `sub_group_barriers`. */
const uint8_t *sub_group_barriers_find(const struct dump_variant *variant,
                                       struct shared_code shared,
                                       const struct loaded_kernel *kernel,
                                       struct kernel_facts *facts);

#endif
