/* The tables from which a loader takes a driver's functions, and each function that no other file
 * defines. Those say that they are unsupported.
 *
 * The list is made from Level Zero's headers, by entry-points.awk. This file does not include them,
 * so that it can give all functions one type. */
#include <stdint.h>

#include "base/array.h"

#define EXPORTED __attribute__((visibility("default")))
/* Values of ze_result_t. */
#define SUCCESS 0
#define UNSUPPORTED_VERSION 0x78000002
#define UNSUPPORTED_FEATURE 0x78000003
#define INVALID_NULL_POINTER 0x78000007

typedef uintptr_t function(void);

static uintptr_t unsupported(void)
{
    return UNSUPPORTED_FEATURE;
}

static uintptr_t no_handle(void)
{
    return 0;
}

static uint32_t fill(uint32_t version, function **table, function *const *members, size_t count);

/* clang-format off */
#define FUNCTION(name) EXPORTED function name __attribute__((weak, alias("unsupported")));
#define HANDLE_FUNCTION(name) EXPORTED function name __attribute__((weak, alias("no_handle")));
#define TABLE(name, ...)                                                                           \
    EXPORTED uint32_t name(uint32_t version, function **table);                                    \
    uint32_t name(uint32_t version, function **table)                                              \
    {                                                                                              \
        static function *const members[] = {__VA_ARGS__};                                          \
        return fill(version, table, members, COUNT_OF(members));                                   \
    }
/* clang-format on */
#include <level-zero-entry-points.h>

/* The minor version of the API that added it to its table, for a function that is supported. */
static uint32_t first_version(function *member)
{
    static const struct {
        function *member;
        uint32_t minor;
    } later[] = {
        {zeDriverGetExtensionFunctionAddress, 1},
        {zeDeviceGetGlobalTimestamps, 1},
        {zeContextCreateEx, 1},
        {zeDevicePciGetPropertiesExt, 3},
        {zeMemFreeExt, 3},
        {zeCommandListAppendImageCopyToMemoryExt, 3},
        {zeCommandListAppendImageCopyFromMemoryExt, 3},
        {zeDriverGetLastErrorDescription, 6},
        {zeCommandListHostSynchronize, 6},
        {zeDeviceGetRootDevice, 7},
        {zeCommandListGetDeviceHandle, 9},
        {zeCommandListGetContextHandle, 9},
        {zeCommandListIsImmediate, 9},
        {zeCommandListImmediateAppendCommandListsExp, 9},
        {zeInitDrivers, 10},
        {zeCommandListAppendLaunchKernelWithArguments, 14},
        {zeDeviceSynchronize, 14},
        {zesDriverGet, 5},
        {zesDeviceGet, 5},
    };
    for (size_t i = 0; i < COUNT_OF(later); i++)
        if (later[i].member == member)
            return later[i].minor;
    return 0;
}

/* Tables grow at their ends, and an older loader has shorter ones. So nothing is written after the
 * last supported function that its version has. */
static uint32_t fill(uint32_t version, function **table, function *const *members, size_t count)
{
    if (!table)
        return INVALID_NULL_POINTER;
    if (version >> 16 != 1)
        return UNSUPPORTED_VERSION;
    while (count > 0 && (members[count - 1] == unsupported || members[count - 1] == no_handle ||
                         first_version(members[count - 1]) > (version & 0xffff)))
        count--;
    memcpy(table, members, count * sizeof *members);
    return SUCCESS;
}
