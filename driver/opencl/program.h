/* Programs, and the kernels in them. */
#ifndef DRIVER_OPENCL_PROGRAM_H
#define DRIVER_OPENCL_PROGRAM_H

#include "driver/compiler/compiler.h"
#include "driver/opencl/context.h"
#include "igc-dump/zebin.h"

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
    /* These two are set for an executable that is built. */
    struct zebin *zebin;
    uint64_t module;
    atomic_uint kernel_count;
};

cl_program program_create(cl_context context);
/* Forgets the last build. */
void program_reset(cl_program program);

struct kernel_argument {
    bool is_set;
    /* As in PROTOCOL_LAUNCH. */
    uint64_t address, size;
    struct buffer value;
    /* Not retained, as the standard asks. */
    cl_mem buffer;
};

struct _cl_kernel {
    struct object object;
    cl_program program;
    size_t index;
    const struct zeinfo_kernel *info;
    struct kernel_argument arguments[];
};

size_t kernel_max_group_size(cl_kernel kernel);

#endif
