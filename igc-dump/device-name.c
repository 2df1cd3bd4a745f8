#include "igc-dump/device-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"

/* A platform or a core family stands for the first row that has it. */
static const struct {
    struct device_name device;
    uint32_t product_family;
    const char *platform;
    uint32_t core_family;
} devices[] = {
    {{"bdw", 32, 80, NULL}, 16, "BDW", 11},
    {{"skl", 32, 90, "skl"}, 18, "SKL", 12},
    {{"kbl", 32, 90, "skl"}, 19, NULL, 0},
    {{"cfl", 32, 90, "skl"}, 20, NULL, 0},
    {{"bxt", 32, 90, "skl"}, 22, "BXT", 0},
    {{"glk", 32, 90, "skl"}, 23, NULL, 0},
    {{"icllp", 32, 110, NULL}, 26, "ICLLP", 15},
    {{"ehl", 32, 110, NULL}, 28, NULL, 0},
    {{"tgllp", 32, 120, "tgllp"}, 29, "TGLLP", 18},
    {{"rkl", 32, 120, "tgllp"}, 30, NULL, 0},
    {{"adls", 32, 120, "tgllp"}, 31, NULL, 0},
    {{"adlp", 32, 120, "tgllp"}, 32, NULL, 0},
    {{"adln", 32, 120, "tgllp"}, 33, NULL, 0},
    {{"dg1", 32, 120, "tgllp"}, 1210, "DG1", 0},
    {{"xe_hp_sdv", 32, 125, NULL}, 1250, "XeHP_SDV", 3077},
    {{"dg2", 32, 125, "dg2"}, 1270, "DG2", 3079},
    {{"pvc", 64, 125, "pvc"}, 1271, "PVC", 3080},
    {{"pvc", 64, 125, "pvc"}, 0, "PVCXT", 0},
    {{"mtl", 32, 125, "dg2"}, 1272, "MTL", 0},
    {{"arl", 32, 125, "dg2"}, 1273, "ARL", 0},
    {{"xe2", 64, 200, "bmg"}, 0, "XE2", 3081},
    {{"bmg", 64, 200, "bmg"}, 1274, NULL, 0},
    {{"lnl", 64, 200, "bmg"}, 1275, NULL, 0},
    {{"xe3", 64, 300, NULL}, 0, "XE3", 7680},
    {{"ptl", 64, 300, NULL}, 1300, NULL, 0},
    {{"nvl-s", 64, 300, NULL}, 1340, NULL, 0},
    {{"cri", 64, 300, NULL}, 1380, "XE3P_CRI", 0},
};

static const char *lower_case(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

struct device_name device_name_find(uint32_t product_family, const char *platform,
                                    uint32_t core_family, struct arena *arena)
{
    for (size_t i = 0; product_family && i < COUNT_OF(devices); i++)
        if (devices[i].product_family == product_family)
            return devices[i].device;
    for (size_t i = 0; platform && i < COUNT_OF(devices); i++)
        if (devices[i].platform && strcasecmp(devices[i].platform, platform) == 0)
            return devices[i].device;
    for (size_t i = 0; !platform && core_family && i < COUNT_OF(devices); i++)
        if (devices[i].core_family == core_family)
            return devices[i].device;
    struct device_name device = {0};
    if (arena && platform)
        device.name = lower_case(arena, platform);
    else if (arena && product_family)
        device.name = arena_printf(arena, "product-%u", product_family);
    else if (arena && core_family)
        device.name = arena_printf(arena, "core-%u", core_family);
    return device;
}

uint32_t device_product_in_command(const char *text)
{
    static const char option[] = " -device ";
    const char *value = strstr(text, option);
    return value ? strtoul(value + strlen(option), NULL, 16) : 0;
}
