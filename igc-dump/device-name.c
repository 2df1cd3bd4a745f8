#include "igc-dump/device-name.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"

enum {
    IGA_GEN8 = 0x80000,
    IGA_GEN9 = 0x90000,
    IGA_GEN11 = 0xb0000,
    IGA_XE = 0x1000000,
    IGA_XE_HP = 0x1000001,
    IGA_XE_HPG = 0x1000002,
    IGA_XE_HPC = 0x1000004,
    IGA_XE2 = 0x2000000,
    IGA_XE3 = 0x3000000,
};

/* A platform or a core family stands for the first row that has it. */
static const struct {
    struct device_name device;
    uint32_t product_family;
    const char *platform;
    uint32_t core_family;
} devices[] = {
    {{"bdw", 32, IGA_GEN8}, 16, "BDW", 11},
    {{"skl", 32, IGA_GEN9}, 18, "SKL", 12},
    {{"kbl", 32, IGA_GEN9}, 19, NULL, 0},
    {{"cfl", 32, IGA_GEN9}, 20, NULL, 0},
    {{"bxt", 32, IGA_GEN9}, 22, "BXT", 0},
    {{"glk", 32, IGA_GEN9}, 23, NULL, 0},
    {{"icllp", 32, IGA_GEN11}, 26, "ICLLP", 15},
    {{"ehl", 32, IGA_GEN11}, 28, NULL, 0},
    {{"tgllp", 32, IGA_XE}, 29, "TGLLP", 18},
    {{"rkl", 32, IGA_XE}, 30, NULL, 0},
    {{"adls", 32, IGA_XE}, 31, NULL, 0},
    {{"adlp", 32, IGA_XE}, 32, NULL, 0},
    {{"adln", 32, IGA_XE}, 33, NULL, 0},
    {{"dg1", 32, IGA_XE}, 1210, "DG1", 0},
    {{"xe_hp_sdv", 32, IGA_XE_HP}, 1250, "XeHP_SDV", 3077},
    {{"dg2", 32, IGA_XE_HPG}, 1270, "DG2", 3079},
    {{"pvc", 64, IGA_XE_HPC}, 1271, "PVC", 3080},
    {{"pvc", 64, IGA_XE_HPC}, 0, "PVCXT", 0},
    {{"mtl", 32, IGA_XE_HPG}, 1272, "MTL", 0},
    {{"arl", 32, IGA_XE_HPG}, 1273, "ARL", 0},
    {{"xe2", 64, IGA_XE2}, 0, "XE2", 3081},
    {{"bmg", 64, IGA_XE2}, 1274, NULL, 0},
    {{"lnl", 64, IGA_XE2}, 1275, NULL, 0},
    {{"xe3", 64, IGA_XE3}, 0, "XE3", 7680},
    {{"ptl", 64, IGA_XE3}, 1300, NULL, 0},
    {{"nvl-s", 64, IGA_XE3}, 1340, NULL, 0},
    {{"cri", 64, 0}, 1380, "XE3P_CRI", 0},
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
