/* What differs between GPU generations. */
#include <string.h>

#include "base/array.h"
#include "emulator/emulator.h"

static const struct emu_device devices[] = {
    {
        .name = "skl",
        .grf_size = 32,
        .iga_platform = 0x90000,
        .iga_name = "9",
        .numbers_units = true,
        .jumps_from_next = true,
        .skips_on_false = true,
        .has_accumulator_option = true,
        .stateless_is_scratch = true,
    },
    {
        .name = "tgllp",
        .grf_size = 32,
        .iga_platform = 0x1000000,
        .iga_name = "12p1",
        .has_accumulator_option = true,
        .stateless_is_scratch = true,
    },
    {
        .name = "dg2",
        .grf_size = 32,
        .iga_platform = 0x1000002,
        .iga_name = "12p71",
        .has_accumulator_option = true,
    },
    {
        .name = "pvc",
        .grf_size = 64,
        .iga_platform = 0x1000004,
        .iga_name = "12p72",
    },
    {
        .name = "bmg",
        .grf_size = 64,
        .iga_platform = 0x2000000,
        .iga_name = "2",
    },
};

const struct emu_device *emu_device_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(devices[i].name, name) == 0)
            return &devices[i];
    return NULL;
}
