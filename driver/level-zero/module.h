/* Modules, and the kernels in them. */
#ifndef DRIVER_LEVEL_ZERO_MODULE_H
#define DRIVER_LEVEL_ZERO_MODULE_H

#include "driver/compiler/compiler.h"
#include "driver/level-zero/api.h"

struct _ze_module_handle_t {
    struct object object;
    /* What it was made from, with the constants' values: one zebin, or SPIR-V. */
    ARRAY(struct code) inputs;
    /* As the compiler takes them. */
    struct buffer options;
    struct buffer binary;
    /* Nothing is loaded while it has imports that no zeModuleDynamicLink has resolved. */
    struct device_module loaded;
    bool has_imports;
    /* Of that build, or NULL. */
    char *dump_folder;
};

struct _ze_kernel_handle_t {
    struct object object;
    ze_module_handle_t module;
    struct kernel core;
    uint32_t group_size[3], global_offset[3];
    ze_kernel_indirect_access_flags_t indirect_access;
};

#endif
