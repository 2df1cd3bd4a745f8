/* What the machine code does not tell of a kernel's barriers: where those are that have no
 * instruction, and which memory the fence flags of each cover. */
#ifndef RUNTIME_CHECKS_BARRIERS_H
#define RUNTIME_CHECKS_BARRIERS_H

#include "igc-dump/shared-code.h"
#include "runtime/checks/kernel-facts.h"

/* The memories that work items share. A set of them has a bit for each. */
enum shared_memory {
    SHARED_LOCAL,
    SHARED_GLOBAL,
    SHARED_MEMORY_COUNT,
};

#define SHARED_ALL ((1U << SHARED_MEMORY_COUNT) - 1)

/* The bits of `silent_barriers` in struct kernel_facts. */
enum {
    SILENT_SUB_GROUP = 1,
    /* That of a work-group which is known to be one hardware thread. */
    SILENT_WORK_GROUP = 2,
};

/* For kernel_facts_load. The first needs the SPIR-V, and the second the model too. */
const uint8_t *barriers_find_silent(const struct dump_variant *variant, struct shared_code shared,
                                    const struct loaded_kernel *kernel, struct kernel_facts *facts);
void barriers_find_fences(const struct loaded_kernel *kernel, struct kernel_facts *facts);

/* The memories that are ordered by the barrier which that instruction signals, and by the silent
 * one before it. Triton's barrier has a flag for local memory alone, and is defined to order all.
 */
static inline unsigned barriers_fenced_at(const struct launch *launch,
                                          const struct kernel_facts *facts, uint32_t offset)
{
    return facts->unfenced && !launch->is_tritons
               ? SHARED_ALL & ~facts->unfenced[offset / EMU_CODE_ALIGNMENT]
               : SHARED_ALL;
}

static inline unsigned barriers_fenced_before(const struct launch *launch,
                                              const struct kernel_facts *facts, uint32_t offset)
{
    return facts->silent_barriers[offset / EMU_CODE_ALIGNMENT] == SILENT_WORK_GROUP &&
                   !launch->is_tritons
               ? SHARED_ALL & ~facts->silently_unfenced
               : SHARED_ALL;
}

/* Whether the lanes of a thread are not to be checked against each other at an access. Where all
 * have one address, IGC sends one scalar message, which stands for all of them. But a wide one is a
 * sub-group's block, of which each lane has a part, and a partial one is for some lanes only. */
static inline bool barriers_exempt_lanes(const struct launch *launch,
                                         const struct kernel_facts *facts, bool is_scalar,
                                         bool is_partial, uint32_t size)
{
    return !facts->silent_barriers ||
           (is_scalar && (is_partial || size >= launch->setup.simd_width));
}

#endif
