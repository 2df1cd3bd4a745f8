/* The part of the management API by which SYCL and PyTorch ask how much memory is free. Its handles
 * of the driver and the device are those of the core API. */
#include <level_zero/zes_api.h>

#include "driver/level-zero/api.h"

static struct _zes_mem_handle_t {
    struct object object;
} the_memory = {{.kind = OBJECT_MEMORY_MODULE}};

ze_result_t zesInit(zes_init_flags_t flags)
{
    (void)flags;
    return zeInit(0);
}

ze_result_t zesDriverGet(uint32_t *count, zes_driver_handle_t *drivers)
{
    return zeDriverGet(count, drivers);
}

ze_result_t zesDeviceGet(zes_driver_handle_t driver, uint32_t *count, zes_device_handle_t *devices)
{
    return zeDeviceGet(driver, count, devices);
}

ze_result_t zesDriverGetDeviceByUuidExp(zes_driver_handle_t driver, zes_uuid_t uuid,
                                        zes_device_handle_t *device, ze_bool_t *is_on_subdevice,
                                        uint32_t *subdevice)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(device && is_on_subdevice && subdevice);
    ze_device_properties_t properties = {0};
    zeDeviceGetProperties(&the_device, &properties);
    REQUIRE(memcmp(uuid.id, properties.uuid.id, sizeof uuid.id) == 0, INVALID_ARGUMENT);
    *device = &the_device;
    *is_on_subdevice = false;
    *subdevice = 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesDeviceEnumMemoryModules(zes_device_handle_t device, uint32_t *count,
                                       zes_mem_handle_t *memories)
{
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(count);
    if (query_count(count, memories, 1))
        memories[0] = &the_memory;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetProperties(zes_mem_handle_t memory, zes_mem_properties_t *properties)
{
    REQUIRE_HANDLE(memory, MEMORY_MODULE);
    REQUIRE_POINTER(properties);
    QUERY_FILL(properties, .type = ZES_MEM_TYPE_DDR, .location = ZES_MEM_LOC_DEVICE,
               .physicalSize = MEMORY_TOTAL_SIZE, .busWidth = -1, .numChannels = -1);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zesMemoryGetState(zes_mem_handle_t memory, zes_mem_state_t *state)
{
    REQUIRE_HANDLE(memory, MEMORY_MODULE);
    REQUIRE_POINTER(state);
    uint64_t used = allocations_size();
    QUERY_FILL(state, .health = ZES_MEM_HEALTH_OK, .size = MEMORY_TOTAL_SIZE,
               .free = used < MEMORY_TOTAL_SIZE ? MEMORY_TOTAL_SIZE - used : 0);
    return ZE_RESULT_SUCCESS;
}
