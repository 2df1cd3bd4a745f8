/* What differs between GPU generations. */
#include <string.h>

#include "base/array.h"
#include "emulator/emulator.h"

static const struct emu_device devices[] = {
    {.name = "pvc", .grf_size = 64, .iga_platform = 0x1000004},
};

const struct emu_device *emu_device_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (strcmp(devices[i].name, name) == 0)
            return &devices[i];
    return NULL;
}
