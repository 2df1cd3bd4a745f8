/* One launch of a loaded kernel: its work-groups, and the registers that their threads begin with.
 */
#ifndef RUNTIME_LAUNCH_H
#define RUNTIME_LAUNCH_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "emulator/emulator.h"
#include "igc-dump/zeinfo.h"
#include "isa/gpu.h"
#include "runtime/protocol/argument-description.h"
#include "runtime/protocol/launch-origin.h"
#include "runtime/protocol/wrong-sizes.h"

/* Kernels are loaded between this address and 4 GiB. Lower addresses mean local memory, and from
 * 4 GiB up to RUNTIME_DATA_BASE nothing is mapped: a debugger may use that range. */
#define RUNTIME_CODE_BASE UINT64_C(0x20000000)
#define RUNTIME_DATA_BASE (UINT64_C(1) << 40)
/* Code ends here. Above it is what a launch hands over by a 32-bit address. */
#define RUNTIME_CODE_END UINT64_C(0xfff00000)
/* Private memory is at RUNTIME_DATA_BASE, and allocations are somewhere above this. */
#define RUNTIME_HEAP_BASE (UINT64_C(2) << 40)

/* A generic pointer names its address space in these bits. */
#define GENERIC_TAG_MASK (UINT64_C(7) << 61)
#define GENERIC_TAG_LOCAL (UINT64_C(2) << 61)

struct loaded_kernel {
    const char *name;
    /* Never the same for two kernels, even in two runs of the program: a debugger's caches outlive
     * a server. */
    uint64_t id;
    /* IGC's dumps of the module; NULL for a binary of which there are none. */
    const char *dump_folder;
    /* As compiled, before relocation. */
    const uint8_t *code;
    /* As it runs. */
    const uint8_t *loaded_code;
    size_t code_size;
    uint64_t address;
    const struct gpu *gpu;
    const struct zeinfo_kernel *info;
    const struct emu_program *program;
    uint32_t entry;
    /* As in struct zebin_kernel. */
    bool loads_fields;
    /* See payload_find_later_offset. */
    size_t later_offset;
    bool calls_printf;
    struct wrong_size wrong_size;
    /* As in struct zebin. */
    uint32_t implicit_version;
    /* See local-memory.h. */
    size_t pinnable_count;
    /* Its module's program-scope data, by enum zeinfo_segment. */
    const struct emu_surface *segments;
    /* Where it came from, and its index there. */
    const struct module *module;
    size_t index;
};

struct launch_argument {
    /* In global or in local memory; 0 for a value. */
    uint64_t address;
    /* Of the value, the buffer or the local memory. */
    uint64_t size;
    const uint8_t *value;
    /* Its index among the launch's surfaces, if the code reaches it through one. */
    unsigned surface;
    /* As for protocol_put_argument. */
    uint64_t lead, flags;
    /* What the code adds: to the start of its surface, or for local memory to that of the
     * arguments.
     */
    uint64_t offset;
    struct argument_description description;
    /* NULL unless it is of that kind. An image's address and size are those of its texels. */
    const struct image *image;
    const struct sampler *sampler;
};

struct launch {
    const struct loaded_kernel *kernel;
    unsigned dimensions;
    /* Unused dimensions have size 1. The local size is as enqueued; see launch_group_size. */
    uint64_t global_offset[3], global_size[3], local_size[3];
    /* The work-groups that run are numbered from 0. The first has the number `first_group` in the
     * whole range, which is 0 unless the launch is cut down to it. */
    uint64_t group_total, first_group;
    bool is_cut;
    /* For emu_group_create. */
    struct emu_setup setup;

    uint64_t group_count[3];
    /* As many as the kernel has. */
    struct launch_argument *arguments;
    /* The process that waits for the launch; see delivery.h. */
    struct recipient *requester;
    /* That process's memory. */
    struct heap *heap;
    struct launch_origin origin;
    /* Its arguments are described, and each work-group is one of Triton's programs. */
    bool is_tritons;
    /* The byte that memory holds before it is written. */
    uint8_t fill;

    /* The rest is the runtime's own. */
    struct emu_memory *memory;
    /* Bit i is set if the last work-groups of dimension i are smaller than the others. A group's
     * shape is the subset of these bits for the dimensions in which it is last. */
    unsigned uneven;
    /* For each shape and each hardware thread, its registers at entry but for the group's id. */
    uint8_t *payloads;
    size_t payload_size;
    uint8_t *printf_buffer, *assert_buffer;
    struct launch_argument segments[ZEINFO_SEGMENT_COUNT];
    struct arena arena;
};

/* Reads the ranges, arguments and origin of a PROTOCOL_LAUNCH. The kernel and the memory must
 * outlive the launch, and a memory has one launch at a time. */
struct launch *launch_create(const struct loaded_kernel *kernel, struct emu_memory *memory,
                             struct cursor *request, struct error *error);
/* The same range and arguments, for another build of its kernel or for other memory. It borrows
 * from `launch`. */
struct launch *launch_create_like(const struct launch *launch, const struct loaded_kernel *kernel,
                                  struct emu_memory *memory, struct error *error);
void launch_destroy(struct launch *launch);
/* Leaves out all its work-groups but that one. */
void launch_cut(struct launch *launch, uint64_t group);

struct work_item {
    uint64_t global_id[3], local_id[3], group_id[3];
};

unsigned launch_group_shape(const struct launch *launch, const uint64_t group_id[3]);
/* Returns the number of work items in a group of that shape, and stores its sizes. */
uint64_t launch_group_size(const struct launch *launch, unsigned shape, uint64_t size[3]);

/* Makes `group` the work-group numbered `index`, ready to run. Dimension 0 counts fastest. */
void launch_start_group(const struct launch *launch, struct emu_group *group, uint64_t index);
/* The same for a group that no debugger will look into; see struct emu_dispatch. */
void launch_start_unobserved_group(const struct launch *launch, struct emu_group *group,
                                   uint64_t index);

/* Which work item a lane runs; false if it runs none. */
bool launch_work_item(const struct launch *launch, uint64_t group_index, unsigned thread,
                      unsigned lane, struct work_item *item);

/* Appends what the kernel has printed. Returns false, and why, if the end of that is lost. */
bool launch_output(const struct launch *launch, struct buffer *text, struct error *error);
/* The message of an assertion that has failed on that line: that of the work item, if its record
 * found room. NULL if there is none. */
const char *launch_assertion_message(const struct launch *launch, uint32_t line,
                                     const struct work_item *item);
/* False, with the kernel's own words, if an assertion in it has failed. */
bool launch_assertions_held(const struct launch *launch, struct error *error);

#endif
