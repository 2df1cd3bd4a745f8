/* The driver, its extensions, and contexts. */
#include "base/message.h"
#include "driver/compiler/compiler.h"
#include "driver/level-zero/api.h"

/* 1.6.32768, in the form of Intel's driver. SYCL chooses its workarounds by it. */
#define DRIVER_VERSION 0x01068000
/* So much may be added to it before SYCL takes it for a later release. */
#define DRIVER_VERSION_ROOM 1023

struct _ze_driver_handle_t the_driver = {{.kind = OBJECT_DRIVER}};

/* All of a process's contexts share one device memory. */
struct _ze_context_handle_t {
    struct object object;
};

static _Thread_local struct error last_error;

ze_result_t driver_fail(ze_result_t result, const struct error *error)
{
    last_error = *error;
    return result;
}

ze_result_t driver_complain(ze_result_t result, const struct error *error)
{
    message_print("%s", error->message);
    return driver_fail(result, error);
}

ze_result_t zeDriverGetLastErrorDescription(ze_driver_handle_t driver, const char **text)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(text);
    *text = last_error.message;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeInit(ze_init_flags_t flags)
{
    REQUIRE(connection_gpu() && (flags == 0 || flags & ZE_INIT_FLAG_GPU_ONLY), UNINITIALIZED);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers)
{
    REQUIRE(connection_gpu(), UNINITIALIZED);
    REQUIRE_POINTER(count);
    if (query_count(count, drivers, 1))
        drivers[0] = &the_driver;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
                          ze_init_driver_type_desc_t *desc)
{
    REQUIRE_POINTER(desc);
    REQUIRE(desc->flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU, UNINITIALIZED);
    return zeDriverGet(count, drivers);
}

ze_result_t zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(version);
    *version = API_VERSION;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetProperties(ze_driver_handle_t driver, ze_driver_properties_t *properties)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(properties);
    uint32_t hash = compiler_settings_hash();
    QUERY_FILL(properties,
               .driverVersion = DRIVER_VERSION + (hash ? 1 + hash % DRIVER_VERSION_ROOM : 0));
    memcpy(properties->uuid.id, &properties->driverVersion, sizeof properties->driverVersion);
    memcpy(properties->uuid.id + sizeof properties->driverVersion, &hash, sizeof hash);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetIpcProperties(ze_driver_handle_t driver,
                                     ze_driver_ipc_properties_t *properties)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(properties);
    properties->flags = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionProperties(ze_driver_handle_t driver, uint32_t *count,
                                           ze_driver_extension_properties_t *properties)
{
    static const ze_driver_extension_properties_t extensions[] = {
        {"ZE_experimental_event_pool_counter_based", ZE_MAKE_VERSION(1, 0)},
        {"ZE_experimental_global_offset", ZE_MAKE_VERSION(1, 0)},
        {"ZE_experimental_immediate_command_list_append", ZE_MAKE_VERSION(1, 0)},
        {"ZE_experimental_module_program", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_device_ip_version", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_eu_count", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_kernel_max_group_size_properties", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_memory_free_policies", ZE_MAKE_VERSION(1, 0)},
        {"ZE_extension_pci_properties", ZE_MAKE_VERSION(1, 0)},
    };
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(count);
    for (uint32_t i = query_count(count, properties, COUNT_OF(extensions)); i-- > 0;)
        properties[i] = extensions[i];
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDriverGetExtensionFunctionAddress(ze_driver_handle_t driver, const char *name,
                                                void **address)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(name && address);
    REQUIRE(strcmp(name, "zeCommandListImmediateAppendCommandListsExp") == 0, INVALID_ARGUMENT);
    *address = (void *)zeCommandListImmediateAppendCommandListsExp;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextCreateEx(ze_driver_handle_t driver, const ze_context_desc_t *desc,
                              uint32_t device_count, ze_device_handle_t *devices,
                              ze_context_handle_t *context)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(desc && context);
    REQUIRE(devices || device_count == 0, INVALID_SIZE);
    for (uint32_t i = 0; i < device_count; i++)
        REQUIRE_HANDLE(devices[i], DEVICE);
    return object_result(*context = object_create(OBJECT_CONTEXT, sizeof **context, NULL));
}

ze_result_t zeContextCreate(ze_driver_handle_t driver, const ze_context_desc_t *desc,
                            ze_context_handle_t *context)
{
    return zeContextCreateEx(driver, desc, 0, NULL, context);
}

ze_result_t zeContextDestroy(ze_context_handle_t context)
{
    return object_destroy(context, OBJECT_CONTEXT);
}

ze_result_t zeContextGetStatus(ze_context_handle_t context)
{
    REQUIRE_HANDLE(context, CONTEXT);
    return ZE_RESULT_SUCCESS;
}
