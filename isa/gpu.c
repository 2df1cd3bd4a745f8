#include "isa/gpu.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/buffer.h"

#define IP_VERSION(architecture, release, revision)                                                \
    ((architecture) << 22 | (release) << 14 | (revision))

/* What every row has. The last arguments are its platforms. */
#define KNOWN(device, tenths, register_bytes, product, core, ...)                                  \
    .name = (device), .generation = (tenths), .grf_size = (register_bytes),                        \
    .product_family = (product), .core_family = (core), .platforms = {__VA_ARGS__}

/* A core family stands for the first row that has it. */
static const struct gpu gpus[] = {
    {KNOWN("bdw", 80, 32, 16, 11, "BDW")},
    {
        KNOWN("skl", 90, 32, 18, 12, "SKL"),
        .title = "Intel HD Graphics 530",
        .compilers = "IGC 1",
        .pci_id = 0x1912,
        .ip_version = IP_VERSION(9, 0, 9),
        .has_images = true,
        .has_double = true,
        .always_has_local_ids = true,
        .compute_units = 8,
        .max_group_size = 256,
        .max_group_threads = 32,
        .local_size = 64 << 10,
        .min_simd_width = 8,
        .iga_platform = 0x90000,
        .iga_name = "9",
        .has_sfid_in_descriptor = true,
        .jumps_from_next = true,
        .skips_on_false = true,
        .has_accumulator_option = true,
        .stateless_is_scratch = true,
    },
    {KNOWN("kbl", 90, 32, 19, 0, NULL), .encodes_as = "skl"},
    {KNOWN("cfl", 90, 32, 20, 0, NULL), .encodes_as = "skl"},
    {KNOWN("bxt", 90, 32, 22, 0, "BXT"), .encodes_as = "skl"},
    {KNOWN("glk", 90, 32, 23, 0, NULL), .encodes_as = "skl"},
    {KNOWN("icllp", 110, 32, 26, 15, "ICLLP")},
    {KNOWN("ehl", 110, 32, 28, 0, NULL)},
    {
        KNOWN("tgllp", 120, 32, 29, 18, "TGLLP"),
        .title = "Intel Iris Xe Graphics",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x9a49,
        .ip_version = IP_VERSION(12, 0, 0),
        .has_images = true,
        .always_has_local_ids = true,
        .compute_units = 16,
        .max_group_size = 512,
        .max_group_threads = 64,
        .local_size = 64 << 10,
        .min_simd_width = 8,
        .iga_platform = 0x1000000,
        .iga_name = "12p1",
        .has_accumulator_option = true,
        .stateless_is_scratch = true,
    },
    {KNOWN("rkl", 120, 32, 30, 0, NULL), .encodes_as = "tgllp"},
    {KNOWN("adls", 120, 32, 31, 0, NULL), .encodes_as = "tgllp"},
    {KNOWN("adlp", 120, 32, 32, 0, NULL), .encodes_as = "tgllp"},
    {KNOWN("adln", 120, 32, 33, 0, NULL), .encodes_as = "tgllp"},
    {KNOWN("dg1", 120, 32, 1210, 0, "DG1"), .encodes_as = "tgllp"},
    {KNOWN("xe_hp_sdv", 125, 32, 1250, 3077, "XeHP_SDV")},
    {
        KNOWN("dg2", 125, 32, 1270, 3079, "DG2"),
        .title = "Intel Arc A770 Graphics",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x56a0,
        .ip_version = IP_VERSION(12, 55, 8),
        .has_images = true,
        .has_dpas = true,
        .has_dpasw = true,
        .compute_units = 16,
        .max_group_size = 1024,
        .max_group_threads = 128,
        .local_size = 64 << 10,
        .min_simd_width = 8,
        .iga_platform = 0x1000002,
        .iga_name = "12p71",
        .high_thread_id_bit = 7,
        .has_accumulator_option = true,
    },
    {
        KNOWN("pvc", 125, 64, 1271, 3080, "PVC", "PVCXT"),
        .title = "Intel Data Center GPU Max",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x0bd5,
        .ip_version = IP_VERSION(12, 60, 7),
        .has_double = true,
        .has_dpas = true,
        .has_tf32 = true,
        .has_2d_blocks = true,
        .has_named_barriers = true,
        .compute_units = 8,
        .max_group_size = 1024,
        .max_group_threads = 64,
        .local_size = 128 << 10,
        .min_simd_width = 16,
        .iga_platform = 0x1000004,
        .iga_name = "12p72",
        .high_thread_id_bit = 8,
    },
    {KNOWN("mtl", 125, 32, 1272, 0, "MTL"), .encodes_as = "dg2"},
    {KNOWN("arl", 125, 32, 1273, 0, "ARL"), .encodes_as = "dg2"},
    {KNOWN("xe2", 200, 64, 0, 3081, "XE2"), .encodes_as = "bmg"},
    {
        KNOWN("bmg", 200, 64, 1274, 3081, NULL),
        .title = "Intel Arc B580 Graphics",
        .compilers = "IGC 2",
        .needs_igc2 = true,
        .pci_id = 0xe20b,
        .ip_version = IP_VERSION(20, 1, 0),
        .has_images = true,
        .has_double = true,
        .has_dpas = true,
        .has_tf32 = true,
        .has_2d_blocks = true,
        .has_named_barriers = true,
        .compute_units = 8,
        .max_group_size = 1024,
        .max_group_threads = 64,
        .local_size = 128 << 10,
        .min_simd_width = 16,
        .iga_platform = 0x2000000,
        .iga_name = "2",
        .high_thread_id_bit = 6,
    },
    {KNOWN("lnl", 200, 64, 1275, 0, NULL), .encodes_as = "bmg"},
    {KNOWN("xe3", 300, 64, 0, 7680, "XE3")},
    {KNOWN("ptl", 300, 64, 1300, 0, NULL)},
    {KNOWN("nvl-s", 300, 64, 1340, 0, NULL)},
    {KNOWN("cri", 300, 64, 1380, 0, "XE3P_CRI")},
};

static const struct gpu *find_emulated(const char *name)
{
    for (const struct gpu *gpu = gpus; gpu < gpus + COUNT_OF(gpus); gpu++)
        if (gpu->title && name && strcmp(name, gpu->name) == 0)
            return gpu;
    return NULL;
}

const struct gpu *gpu_find(const char *name, struct error *error)
{
    const struct gpu *found = find_emulated(name);
    if (found)
        return found;
    SCOPED(buffer) names = {0};
    for (const struct gpu *gpu = gpus; gpu < gpus + COUNT_OF(gpus); gpu++)
        if (gpu->title)
            buffer_printf(&names, " %s", gpu->name);
    error_format(error, "'%s' is not an emulated device; the choices are:%s", name,
                 buffer_text(&names));
    return NULL;
}

const struct gpu *gpu_for_decoding(const struct gpu *gpu)
{
    if (gpu->encodes_as)
        return find_emulated(gpu->encodes_as);
    return gpu->title ? find_emulated(gpu->name) : NULL;
}

static bool has_platform(const struct gpu *gpu, const char *platform)
{
    for (size_t i = 0; i < COUNT_OF(gpu->platforms); i++)
        if (gpu->platforms[i] && strcasecmp(gpu->platforms[i], platform) == 0)
            return true;
    return false;
}

static const char *lower_case(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

struct gpu gpu_identify(uint32_t product_family, const char *platform, uint32_t core_family,
                        struct arena *arena)
{
    for (const struct gpu *gpu = gpus; gpu < gpus + COUNT_OF(gpus); gpu++)
        if (product_family && gpu->product_family == product_family)
            return *gpu;
    for (const struct gpu *gpu = gpus; gpu < gpus + COUNT_OF(gpus); gpu++)
        if (platform ? has_platform(gpu, platform) : core_family && gpu->core_family == core_family)
            return *gpu;
    struct gpu unknown = {0};
    if (arena && platform)
        unknown.name = lower_case(arena, platform);
    else if (arena && product_family)
        unknown.name = arena_printf(arena, "product-%u", product_family);
    else if (arena && core_family)
        unknown.name = arena_printf(arena, "core-%u", core_family);
    return unknown;
}

uint32_t gpu_max_group_size(const struct gpu *gpu, uint32_t simd_width)
{
    uint32_t size = gpu->max_group_threads * simd_width;
    return size < gpu->max_group_size ? size : gpu->max_group_size;
}
