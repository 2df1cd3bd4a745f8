#include "runtime/protocol/gpu.h"

#include <string.h>

#include "base/array.h"
#include "base/buffer.h"

#define IP_VERSION(architecture, release, revision)                                                \
    ((architecture) << 22 | (release) << 14 | (revision))

static const struct gpu gpus[] = {
    {
        .name = "skl",
        .title = "Intel HD Graphics 530",
        .compilers = "IGC 1",
        .pci_id = 0x1912,
        .ip_version = IP_VERSION(9, 0, 9),
        .product_family = 18,
        .core_family = 12,
        .has_double = true,
        .always_has_local_ids = true,
        .compute_units = 8,
        .max_group_size = 256,
        .max_group_threads = 32,
        .local_size = 64 << 10,
        .min_simd_width = 8,
    },
    {
        .name = "tgllp",
        .title = "Intel Iris Xe Graphics",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x9a49,
        .ip_version = IP_VERSION(12, 0, 0),
        .product_family = 29,
        .core_family = 18,
        .has_double = false,
        .always_has_local_ids = true,
        .compute_units = 16,
        .max_group_size = 512,
        .max_group_threads = 64,
        .local_size = 64 << 10,
        .min_simd_width = 8,
    },
    {
        .name = "dg2",
        .title = "Intel Arc A770 Graphics",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x56a0,
        .ip_version = IP_VERSION(12, 55, 8),
        .product_family = 1270,
        .core_family = 3079,
        .has_double = false,
        .compute_units = 16,
        .max_group_size = 1024,
        .max_group_threads = 128,
        .local_size = 64 << 10,
        .min_simd_width = 8,
    },
    {
        .name = "pvc",
        .title = "Intel Data Center GPU Max",
        .compilers = "IGC 1 or 2",
        .pci_id = 0x0bd5,
        .ip_version = IP_VERSION(12, 60, 7),
        .product_family = 1271,
        .core_family = 3080,
        .has_double = true,
        .compute_units = 8,
        .max_group_size = 1024,
        .max_group_threads = 64,
        .local_size = 128 << 10,
        .min_simd_width = 16,
    },
    {
        .name = "bmg",
        .title = "Intel Arc B580 Graphics",
        .compilers = "IGC 2",
        .pci_id = 0xe20b,
        .ip_version = IP_VERSION(20, 1, 0),
        .product_family = 1274,
        .core_family = 3081,
        .has_double = true,
        .compute_units = 8,
        .max_group_size = 1024,
        .max_group_threads = 64,
        .local_size = 128 << 10,
        .min_simd_width = 16,
    },
};

const struct gpu *gpu_find(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        if (strcmp(name, gpus[i].name) == 0)
            return &gpus[i];
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        buffer_printf(&names, " %s", gpus[i].name);
    error_set(error, "'%s' is not an emulated device; the choices are:%s", name,
              buffer_text(&names));
    buffer_deinit(&names);
    return NULL;
}

uint32_t gpu_max_group_size(const struct gpu *gpu, uint32_t simd_width)
{
    uint32_t size = gpu->max_group_threads * simd_width;
    return size < gpu->max_group_size ? size : gpu->max_group_size;
}
