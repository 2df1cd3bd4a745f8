/* What debug information a kernel lacks, where it was lost, and what brings it back. */
#ifndef INSPECT_DIAGNOSIS_H
#define INSPECT_DIAGNOSIS_H

#include "inspect/kernel-listing.h"
#include "inspect/summary.h"

enum stage {
    STAGE_NUMBA,
    STAGE_SPIRV, /* the compiler that made the SPIR-V, if it is not Numba */
    STAGE_IGC,
    STAGE_FILES, /* after the compile: a file is gone, or has changed */
};

struct named_variable {
    const char *name, *function;
};

struct finding {
    const char *kind; /* a word for programs; docs/inspecting.md lists them */
    enum stage stage;
    const char *problem, *cure;
    const char *function; /* may be null */
    uint32_t line;        /* may be 0 */
    ARRAY(struct named_variable) variables;
};

struct diagnosis {
    ARRAY(struct finding) findings;
    size_t variable_count, located_count;
};

struct patient {
    const struct dump_variant *variant;
    const struct summary *summary;
    const struct model *model;
    const struct kernel_listing *listing;
};

/* Fills a zeroed `diagnosis` from `arena`, where a failure is left. It points into the model. */
void diagnose(const struct patient *patient, struct arena *arena, struct diagnosis *diagnosis);

const char *stage_name(enum stage stage);

#endif
