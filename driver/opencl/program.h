/* Programs, and the kernels in them. */
#ifndef DRIVER_OPENCL_PROGRAM_H
#define DRIVER_OPENCL_PROGRAM_H

#include "driver/compiler/compiler.h"
#include "driver/opencl/icd.h"

/* What a build leaves, and its launches need. */
struct executable {
    struct device_module module;
    struct buffer zebin;
    char *dump_folder;
};

struct _cl_program {
    struct object object;
    cl_context context;
    /* What it was created from. It is empty for the result of linking. */
    struct code input;

    cl_build_status status;
    char *options;
    struct buffer log;
    cl_program_binary_type binary_type;
    struct code binary;
    /* Loaded once an executable is built. */
    struct device_module module;
    /* Of that build, or NULL. */
    char *dump_folder;
    /* The last work-groups of a range may be smaller than the others. */
    bool allows_uneven_groups;
    /* A launch counts until it has ended, which may be after its kernel was released. */
    atomic_uint kernel_count, launch_count;
    /* Those that still had launches when it was built again. */
    ARRAY(struct executable) superseded;
};

cl_program program_create(cl_context context);
/* Forgets the last build. */
void program_reset(cl_program program);

struct _cl_kernel {
    struct object object;
    cl_program program;
    /* The handle of an argument is its cl_mem, which is not retained, as the standard asks. It
     * may be gone by the launch. */
    struct kernel core;
    /* The program has said that it follows pointers which are no arguments. */
    bool reaches_indirectly;
};

#endif
