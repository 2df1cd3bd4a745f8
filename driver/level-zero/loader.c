/* The loader's own functions, for when this library stands in for it as libze_loader.so.1.
 *
 * Debian 12's loader is too old for SYCL, and Debian unstable's needs a newer C library than a
 * program on Debian 12 has. With one driver and no layers, a loader has nothing to do but pass each
 * call on, and the driver's functions have the API's names already. */
#include "driver/level-zero/api.h"

/* It uses bool, and does not include that itself. */
#include <level_zero/loader/ze_loader.h>

/* That header declares these without prototypes. */
/* NOLINTBEGIN(readability-redundant-declaration) */
bool zelCheckIsLoaderInTearDown(void);
ze_result_t zelEnableTracingLayer(void);
ze_result_t zelDisableTracingLayer(void);
/* NOLINTEND(readability-redundant-declaration) */

/* SYCL from 2025.1 on links the loader's front statically, which looks these up. No public header
 * has them. It reads none of the loader's state, since there is no zelLoaderGetContext. */
ZE_APIEXPORT ze_result_t zeLoaderInit(void);
ZE_APIEXPORT void *zeLoaderGetTracingHandle(void);
ZE_APIEXPORT ze_result_t zelLoaderDriverCheck(ze_init_flags_t flags);
ZE_APIEXPORT ze_result_t zelLoaderGetVersionsInternal(size_t *count,
                                                      zel_component_version_t *versions);
ZE_APIEXPORT ze_result_t zelLoaderTranslateHandleInternal(zel_handle_type_t type, void *handle,
                                                          void **translated);

ze_result_t zeLoaderInit(void)
{
    return ZE_RESULT_SUCCESS;
}

void *zeLoaderGetTracingHandle(void)
{
    return NULL;
}

/* Its other parameters are about tables of several drivers. */
ze_result_t zelLoaderDriverCheck(ze_init_flags_t flags)
{
    return zeInit(flags);
}

/* The first release that has that version of the API. */
ze_result_t zelGetLoaderVersion(zel_component_version_t *version)
{
    REQUIRE_POINTER(version);
    *version = (zel_component_version_t){"loader", API_VERSION, {1, 18, 0}};
    return ZE_RESULT_SUCCESS;
}

ze_result_t zelLoaderGetVersions(size_t *count, zel_component_version_t *versions)
{
    REQUIRE_POINTER(count);
    if (versions && *count)
        zelGetLoaderVersion(versions);
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zelLoaderGetVersionsInternal(size_t *count, zel_component_version_t *versions)
{
    return zelLoaderGetVersions(count, versions);
}

ze_result_t zelLoaderTranslateHandle(zel_handle_type_t type, void *handle, void **translated)
{
    (void)type;
    REQUIRE(handle, INVALID_NULL_HANDLE);
    REQUIRE_POINTER(translated);
    *translated = handle;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zelLoaderTranslateHandleInternal(zel_handle_type_t type, void *handle,
                                             void **translated)
{
    return zelLoaderTranslateHandle(type, handle, translated);
}

/* The library is never unloaded. */
bool zelCheckIsLoaderInTearDown(void)
{
    return false;
}

ze_result_t zelEnableTracingLayer(void)
{
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

ze_result_t zelDisableTracingLayer(void)
{
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}
