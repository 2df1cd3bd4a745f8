/* One launch of a loaded kernel: its work-groups, and the registers that their threads begin with.
 */
#ifndef RUNTIME_LAUNCH_H
#define RUNTIME_LAUNCH_H

#include <signal.h>

#include "emulator/emulator.h"

/* Kernels are loaded between this address and 4 GiB. Lower addresses mean local memory, and from
 * 4 GiB up to RUNTIME_DATA_BASE nothing is mapped: a debugger may use that range. */
#define RUNTIME_CODE_BASE UINT64_C(0x20000000)
#define RUNTIME_DATA_BASE (UINT64_C(1) << 40)

struct loaded_kernel {
    const char *name;
    /* Never the same for two kernels of one server. */
    uint64_t id;
    /* IGC's dumps of the module; NULL for a program that came as a binary. */
    const char *dump_folder;
    /* As compiled, before relocation. */
    const uint8_t *code;
    size_t code_size;
    uint64_t address;
    const struct emu_device *device;
};

struct launch {
    const struct loaded_kernel *kernel;
    unsigned dimensions;
    /* Unused dimensions have size 1. */
    uint64_t global_offset[3], global_size[3], local_size[3];
    uint64_t group_total;
    /* For emu_group_create. */
    struct emu_setup setup;
};

struct work_item {
    uint64_t global_id[3], local_id[3], group_id[3];
};

/* Makes `group` the work-group numbered `index`, ready to run. Dimension 0 counts fastest. */
void launch_start_group(const struct launch *launch, struct emu_group *group, uint64_t index);

/* Which work item a lane runs; false if it runs none. */
bool launch_work_item(const struct launch *launch, uint64_t group_index, unsigned thread,
                      unsigned lane, struct work_item *item);

/* Puts a fault into words: the cause, kernel, work item, offset and source line. */
void launch_describe_fault(const struct launch *launch, uint64_t group_index,
                           const struct emu_fault *fault, struct error *description);

/* Runs every work-group. Fails on a fault, or soon after `*cancel` is set. */
bool launch_run(const struct launch *launch, const volatile sig_atomic_t *cancel,
                struct error *error);

#endif
