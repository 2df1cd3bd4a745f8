/* The one table of GPUs: how IGC's files name each, and what the emulated ones offer. */
#ifndef ISA_GPU_H
#define ISA_GPU_H

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

#define GPU_DEFAULT "pvc"
/* What one launch may print, as IGC encodes it. */
#define GPU_PRINTF_BUFFER_SIZE (4 << 20)
/* Of a work-group, on a GPU with named barriers. */
#define GPU_BARRIERS 32
#define GPU_GENERATION_XE_HP 125

struct gpu {
    /* As ocloc's -device spells it. */
    const char *name;
    /* In tenths: 90 for Gen9, 125 for Xe-HP. */
    uint32_t generation;
    /* Bytes in a general register. */
    uint32_t grf_size;
    /* As in a zebin's notes; 0 if it has none. */
    uint32_t product_family, core_family;
    /* What the header of an `.asm` listing may call it. */
    const char *platforms[2];
    /* For a GPU that is not emulated: an emulated one that encodes instructions alike, or null. */
    const char *encodes_as;

    /* ---- The rest is set for emulated GPUs only. First, what they tell programs. ---- */

    const char *title;
    /* The versions of IGC that know it, in words. */
    const char *compilers;
    /* IGC 1 does not know it. */
    bool needs_igc2;
    uint32_t pci_id, ip_version;
    /* Those of one sub-slice. Libraries size their launches by this. It is the same on every
     * machine, so that the order of a sum is too. */
    uint32_t compute_units;
    uint32_t max_group_size, max_group_threads, local_size;
    /* The sub-group sizes are the powers of two from this one to 32. */
    uint32_t min_simd_width;
    bool has_double, has_images;
    /* dpas with bf16 conversions; dpasw; dpas for tf32; and the messages of the last two names. */
    bool has_dpas, has_dpasw, has_tf32, has_2d_blocks, has_named_barriers;
    /* r1 is kept for local ids even if the kernel wants none. */
    bool always_has_local_ids;

    /* ---- Its instruction set ---- */

    /* A send's shared function id is in its extended descriptor, and not in its mnemonic. */
    bool has_sfid_in_descriptor;
    /* jmpi counts a distance in a register from the next instruction. */
    bool jumps_from_next;
    /* A forward goto is taken by the lanes whose predicate fails. */
    bool skips_on_false;
    /* Instructions have the option AccWrEn. Without it, mach gives the low half of its product. */
    bool has_accumulator_option;
    /* A 32-bit address with no surface is in scratch memory. */
    bool stateless_is_scratch;
    /* Where sr0.0 has a hardware thread id from its bit 5 on; 0 if code takes the id from r0. */
    uint32_t high_thread_id_bit;
    /* libiga's number for the instruction set, and iga64's name for it. */
    uint32_t iga_platform;
    const char *iga_name;
};

/* An emulated GPU. The error lists the names that there are. */
const struct gpu *gpu_find(const char *name, struct error *error);

/* The GPU that a kernel was compiled for. Each clue may be absent, and the first is the most exact.
 * For a GPU that is not known, all is zero but the name, which is made from a clue in `arena`; with
 * no clue or a null arena, that is null too. */
struct gpu gpu_identify(uint32_t product_family, const char *platform, uint32_t core_family,
                        struct arena *arena);

/* The emulated GPU whose decoder reads this one's code; null if there is none. */
const struct gpu *gpu_for_decoding(const struct gpu *gpu);

/* The most work items in one group of a kernel with that SIMD width. */
uint32_t gpu_max_group_size(const struct gpu *gpu, uint32_t simd_width);

#endif
