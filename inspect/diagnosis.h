/* What debug information a kernel lacks, where it was lost, and what brings it back. */
#ifndef INSPECT_DIAGNOSIS_H
#define INSPECT_DIAGNOSIS_H

#include "inspect/kernel-listing.h"
#include "inspect/summary.h"

/* Which variables still had a value when they reached IGC, by the IR that it started from. That
 * tells a variable which IGC lost from one which the compiler before it did. */
struct input_variables {
    bool is_known;      /* the dump has that IR */
    bool are_in_memory; /* all of them, as an unoptimised front end leaves them */
    bool has_arguments; /* the kernel */
    ARRAY(const char *) valued_names;
};

/* Fills a zeroed `variables` from `arena`, where a failed allocation is left. False if the IR is
 * there, but cut or unreadable; the error starts with its path. */
bool input_variables_read(const struct dump_variant *variant, struct arena *arena,
                          struct input_variables *variables, struct error *error);

enum stage {
    STAGE_NUMBA,
    STAGE_TRITON,
    STAGE_SPIRV, /* the compiler that made the SPIR-V, if it is neither of those */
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
    /* Set by the caller. */
    const struct dump_variant *variant;
    const struct summary *summary;
    const struct model *model;
    const struct kernel_listing *listing;
    struct input_variables inputs;
    struct arena *arena; /* for the findings; a failed allocation is left there */

    /* The result, which points into the model. */
    ARRAY(struct finding) findings;
    size_t variable_count, located_count;

    /* Private. */
    bool has_variables;
    ARRAY(const char *) codeless; /* the names of inlined functions */
    struct finding spare;         /* stands in when memory has run out */
};

void diagnose(struct diagnosis *diagnosis);

/* Whether a finding's `cure` only says that none is known, or needed. */
bool finding_lacks_cure(const char *cure);

const char *stage_name(enum stage stage);

#endif
