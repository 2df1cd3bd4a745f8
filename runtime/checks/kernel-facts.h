/* What the dumps tell about a loaded kernel, for its reports. Whatever is missing or damaged there
 * only makes the reports say less. */
#ifndef RUNTIME_CHECKS_KERNEL_FACTS_H
#define RUNTIME_CHECKS_KERNEL_FACTS_H

#include "dwarf/model/model.h"
#include "igc-dump/spirv.h"
#include "runtime/checks/open-dumps.h"
#include "runtime/nan/math-calls.h"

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
    /* These are for each EMU_CODE_ALIGNMENT bytes of code; see barriers.h. The first marks the
     * instructions that come first after a barrier with no machine code, and is NULL if the dumps
     * do not tell where those are. The second has the memories that a barrier's flags leave out,
     * and may be NULL. */
    const uint8_t *silent_barriers, *unfenced;
    /* Those that the flags of the silent work-group barriers leave out. */
    unsigned silently_unfenced;
    /* As in struct suspect_rules, and 0 until kernel_facts_learn_math has set both. */
    unsigned float_types;
    struct math_calls math_calls;
    /* The user knows that some of its work-groups were not traced. */
    bool has_told_of_gaps;

    struct buffer spirv_bytes;
    struct arena arena;
};

/* NULL if memory ran out. They keep no reference to the kernel. */
struct kernel_facts *kernel_facts_load(const struct loaded_kernel *kernel);
/* The same, for one of many. */
struct kernel_facts *kernel_facts_load_from(struct open_dumps *dumps,
                                            const struct loaded_kernel *kernel);
void kernel_facts_destroy(struct kernel_facts *facts);

/* Adds what only the check for NaNs needs, once, and gives them back to be changed. */
struct kernel_facts *kernel_facts_learn_math(const struct kernel_facts *facts,
                                             const struct loaded_kernel *kernel);

#endif
