/* The numbers by which two builds of a kernel are compared, for any vendor. */
#ifndef INSPECT_COMPARE_FIGURES_H
#define INSPECT_COMPARE_FIGURES_H

#include "inspect/offload/code-object.h"
#include "inspect/summary.h"

enum figure {
    FIGURE_SIMD,
    FIGURE_INSTRUCTIONS,
    FIGURE_REGISTERS_USED,
    FIGURE_REGISTERS,
    FIGURE_SCALAR_REGISTERS,
    FIGURE_VECTOR_REGISTERS,
    FIGURE_ACCUMULATORS,
    FIGURE_SPILL_BYTES,
    FIGURE_SCALAR_SPILLS,
    FIGURE_VECTOR_SPILLS,
    FIGURE_SCRATCH_BYTES,
    FIGURE_PRIVATE_BYTES,
    FIGURE_LOCAL_BYTES,
    FIGURE_ARGUMENT_BYTES,
    FIGURE_GROUP_LIMIT,
    FIGURE_CODE_BYTES,
    FIGURE_DATA_BYTES,
    FIGURE_COUNT
};

enum {
    FOR_AMD = 1,
    FOR_NVIDIA = 2
};

struct figure_kind {
    const char *key; /* in JSON, for `list` and `diff` alike */
    const char *label;
    unsigned vendors; /* whose kernels can have it, apart from Intel's */
};

extern const struct figure_kind figure_kinds[FIGURE_COUNT];

struct figures {
    int64_t values[FIGURE_COUNT]; /* negative where the files do not say */
};

struct figures figures_unknown(void);
struct figures figures_of_summary(const struct summary *summary);
struct figures figures_of_part(const struct code_part *part);

/* A figure that only one side knows has not changed. */
bool figure_differs(const struct figures *a, const struct figures *b, enum figure figure);

#endif
