/* What each emulated GPU offers to programs. */
#ifndef RUNTIME_PROTOCOL_GPU_H
#define RUNTIME_PROTOCOL_GPU_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define GPU_DEFAULT "pvc"
/* What one launch may print, as IGC encodes it. */
#define GPU_PRINTF_BUFFER_SIZE (4 << 20)

struct gpu {
    /* As ocloc spells it. */
    const char *name;
    const char *title;
    /* Those that know it, in words. */
    const char *compilers;
    uint32_t pci_id, ip_version;
    /* As in a zebin's notes. */
    uint32_t product_family, core_family;
    bool has_double;
    /* r1 is kept for local ids even if the kernel wants none. */
    bool always_has_local_ids;
    /* Those of one sub-slice. Libraries size their launches by this. It is the same on every
     * machine, so that the order of a sum is too. */
    uint32_t compute_units;
    uint32_t max_group_size, max_group_threads, local_size;
    /* The sub-group sizes are the powers of two from this one to 32. */
    uint32_t min_simd_width;
};

/* The error lists the names that there are. */
const struct gpu *gpu_find(const char *name, struct error *error);

/* The most work items in one group of a kernel with that SIMD width. */
uint32_t gpu_max_group_size(const struct gpu *gpu, uint32_t simd_width);

#endif
