#include "runtime/gpu.h"

#include <string.h>

#include "base/array.h"
#include "base/buffer.h"

static const struct gpu gpus[] = {
    {
        .name = "pvc",
        .title = "Intel Data Center GPU Max",
        .pci_id = 0x0bd5,
        .ip_version = 12 << 22 | 60 << 14 | 7,
        .product_family = 1271,
        .core_family = 3080,
        .has_double = true,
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
