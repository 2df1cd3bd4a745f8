/* .ze_info: a YAML document in which IGC tells the driver how to launch each kernel of a module.
 *
 * Under "kernels", each has its SIMD width and memory needs, and the layout of its payload: the
 * bytes that a thread finds in its registers when it starts. "kernels_misc_info" gives the
 * arguments as the source declared them. Unknown keys are ignored, as the format asks. */
#ifndef IGC_DUMP_ZEINFO_H
#define IGC_DUMP_ZEINFO_H

#include <stdint.h>

#include "base/array.h"
#include "isa/image.h"

#define ZEINFO_MAX_ARGUMENTS 4096
#define ZEINFO_MAX_SURFACES 256
#define ZEINFO_MAX_SAMPLERS 256

enum zeinfo_argument_kind {
    ZEINFO_ARGUMENT_VALUE,
    ZEINFO_ARGUMENT_GLOBAL,
    ZEINFO_ARGUMENT_CONSTANT,
    ZEINFO_ARGUMENT_LOCAL,
    ZEINFO_ARGUMENT_IMAGE,
    ZEINFO_ARGUMENT_SAMPLER,
    ZEINFO_ARGUMENT_PIPE,
};

/* Of an image or a pipe, as it was declared. */
enum zeinfo_access {
    ZEINFO_ACCESS_NONE,
    ZEINFO_ACCESS_READ_ONLY,
    ZEINFO_ACCESS_WRITE_ONLY,
    ZEINFO_ACCESS_READ_WRITE,
};

struct zeinfo_argument {
    enum zeinfo_argument_kind kind;
    /* NULL where the module does not say. */
    const char *name, *type_name, *type_qualifiers;
    /* Of a value; 0 where the module does not say. */
    uint32_t size;
    /* The binding table index, or -1. */
    int surface;
    enum zeinfo_access access;
    uint32_t sampler_index;
};

/* One that the source spells out, and that is no argument. */
struct zeinfo_inline_sampler {
    uint32_t index;
    struct sampler sampler;
};

/* The two blocks of program-scope data. */
enum zeinfo_segment {
    ZEINFO_CONSTANTS,
    ZEINFO_VARIABLES,
    ZEINFO_SEGMENT_COUNT,
};

enum zeinfo_field_kind {
    ZEINFO_FIELD_UNKNOWN,
    /* These belong to an argument. */
    ZEINFO_FIELD_VALUE,
    ZEINFO_FIELD_ADDRESS,
    ZEINFO_FIELD_LOCAL_ADDRESS,
    /* Where the state of a bindless surface is. */
    ZEINFO_FIELD_SURFACE_STATE,
    ZEINFO_FIELD_BUFFER_SIZE,
    /* How far into its surface the pointer is. */
    ZEINFO_FIELD_SURFACE_OFFSET,
    ZEINFO_FIELD_IMAGE_WIDTH,
    ZEINFO_FIELD_IMAGE_HEIGHT,
    ZEINFO_FIELD_IMAGE_DEPTH,
    ZEINFO_FIELD_IMAGE_LAYERS,
    ZEINFO_FIELD_IMAGE_ORDER,
    ZEINFO_FIELD_IMAGE_CHANNEL_TYPE,
    ZEINFO_FIELD_IMAGE_MIP_LEVELS,
    ZEINFO_FIELD_IMAGE_SAMPLES,
    ZEINFO_FIELD_SAMPLER_ADDRESSING,
    ZEINFO_FIELD_SAMPLER_NORMALIZED,
    ZEINFO_FIELD_SAMPLER_SNAPS,
    /* Where the state of a bindless sampler is. The second belongs to no argument. */
    ZEINFO_FIELD_SAMPLER_STATE,
    ZEINFO_FIELD_INLINE_SAMPLER_STATE,
    /* These belong to a segment. */
    ZEINFO_FIELD_SEGMENT_ADDRESS,
    ZEINFO_FIELD_SEGMENT_STATE,
    /* These belong to the launch. */
    ZEINFO_FIELD_DIMENSIONS,
    ZEINFO_FIELD_GLOBAL_OFFSET,
    ZEINFO_FIELD_GLOBAL_SIZE,
    /* These two differ in a work-group at the end of a range that it does not divide. */
    ZEINFO_FIELD_LOCAL_SIZE,
    ZEINFO_FIELD_ENQUEUED_LOCAL_SIZE,
    ZEINFO_FIELD_GROUP_COUNT,
    ZEINFO_FIELD_PRIVATE_BASE,
    ZEINFO_FIELD_PRINTF_BUFFER,
    ZEINFO_FIELD_ASSERT_BUFFER,
    ZEINFO_FIELD_SYNC_BUFFER,
    ZEINFO_FIELD_IMPLICIT_ARGUMENTS,
};

/* A part of the payload that all threads share. */
struct zeinfo_field {
    enum zeinfo_field_kind kind;
    /* As the document spells it. */
    const char *type;
    uint32_t offset, size;
    /* A valid index, for the kinds that belong to an argument. */
    uint32_t argument;
    enum zeinfo_segment segment;
    /* Where in the argument a value's bytes begin. */
    uint32_t source_offset;
    /* Of local memory. */
    uint32_t alignment;
    uint32_t sampler_index;
};

struct zeinfo_kernel {
    const char *name;
    /* Why IGC could not compile it for this device, or NULL. */
    const char *invalid_reason;
    /* As CL_KERNEL_ATTRIBUTES has them, or NULL. */
    const char *attributes;
    uint32_t simd_width, grf_count;
    /* Zero where the source asks for none. */
    uint32_t required_group_size[3], required_sub_group_size;
    bool has_stack_calls;
    /* Local memory that the kernel declares itself. */
    uint32_t local_size;
    /* slm_alloc_mode 1: the field of a local argument is its address. Otherwise the code adds
     * `local_size` to that field. */
    bool has_absolute_local_arguments;
    /* For each hardware thread. */
    uint64_t private_size;
    uint32_t scratch_size;
    /* Spills and private variables have a scratch surface each. */
    bool has_two_scratch_spaces;
    /* What each of those takes, wherever it is kept; 0 where the module does not say. */
    uint32_t spill_size, variables_size;
    /* Where the prologue has loaded the local ids and goes on to the fields; 0 if there is none. */
    uint32_t fields_load_offset;
    /* The first bytes of the fields, which arrive in a register of their own. */
    uint32_t inline_size;
    /* Bytes of local ids in a thread's payload. */
    uint32_t local_ids_size;
    /* Binding table indices, or -1. */
    int segment_surfaces[ZEINFO_SEGMENT_COUNT];
    ARRAY(struct zeinfo_argument) arguments;
    ARRAY(struct zeinfo_field) fields;
    ARRAY(struct zeinfo_inline_sampler) inline_samplers;
};

/* What the host calls a program-scope variable, such as a device_global of SYCL. */
struct zeinfo_host_name {
    const char *name, *symbol;
};

struct zeinfo {
    /* Of the format, after "1."; 0 where the module does not say. */
    uint32_t minor_version;
    ARRAY(struct zeinfo_kernel) kernels;
    ARRAY(struct zeinfo_host_name) host_names;
};

/* Fills a zeroed `info` with records that live in `arena`. It leaves out the dummy kernel that
 * holds a module's shared functions. */
bool zeinfo_parse(const void *text, size_t size, struct arena *arena, struct zeinfo *info,
                  struct error *error);

/* A launch has the bytes of these: of a value, a struct image or a struct sampler. */
static inline bool zeinfo_is_sent_as_bytes(enum zeinfo_argument_kind kind)
{
    return kind == ZEINFO_ARGUMENT_VALUE || kind == ZEINFO_ARGUMENT_IMAGE ||
           kind == ZEINFO_ARGUMENT_SAMPLER;
}

bool zeinfo_has_field(const struct zeinfo_kernel *kernel, enum zeinfo_field_kind kind);

/* How Intel's driver counts local memory. The first places one argument after others that end at
 * `end`, starting from 0, and returns where it ends. The second makes a work-group's total of that.
 */
uint64_t zeinfo_pack_local(const struct zeinfo_field *field, uint64_t end, uint64_t size);
uint64_t zeinfo_local_total(const struct zeinfo_kernel *kernel, uint64_t end);

#endif
