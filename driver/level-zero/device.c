/* The device, and what it says about itself. */
#include "driver/level-zero/image.h"

#define VENDOR_ID 0x8086
#define CLOCK_MHZ 1000
/* Programs make a mask of `(1 << bits) - 1`, which is undefined for 64. */
#define TIMESTAMP_BITS 63
#define FULL_IEEE                                                                                  \
    (ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |   \
     ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO | ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA)
#define SHARED_ACCESS (ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC)

#define REQUIRE_QUERY(device, out)                                                                 \
    REQUIRE_HANDLE(device, DEVICE);                                                                \
    REQUIRE_POINTER(out)

struct _ze_device_handle_t the_device = {{.kind = OBJECT_DEVICE}};

ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices)
{
    REQUIRE_HANDLE(driver, DRIVER);
    REQUIRE_POINTER(count);
    if (query_count(count, devices, 1))
        devices[0] = &the_device;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetSubDevices(ze_device_handle_t device, uint32_t *count,
                                  ze_device_handle_t *devices)
{
    REQUIRE_QUERY(device, count);
    query_count(count, devices, 0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetRootDevice(ze_device_handle_t device, ze_device_handle_t *root)
{
    REQUIRE_QUERY(device, root);
    *root = NULL;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetStatus(ze_device_handle_t device)
{
    REQUIRE_HANDLE(device, DEVICE);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    const struct gpu *gpu = connection_gpu();
    /* Version 1.2 changed it from nanoseconds in a tick to ticks in a second. */
    bool wants_frequency = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    QUERY_FILL(properties, .type = ZE_DEVICE_TYPE_GPU, .vendorId = VENDOR_ID,
               .deviceId = gpu->pci_id,
               .flags = connection_is_discrete() ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
               .coreClockRate = CLOCK_MHZ, .maxMemAllocSize = MEMORY_MAX_ALLOCATION,
               .maxHardwareContexts = 65536, .numThreadsPerEU = 8,
               .physicalEUSimdWidth = gpu->min_simd_width, .numEUsPerSubslice = gpu->compute_units,
               .numSubslicesPerSlice = 1, .numSlices = 1,
               .timerResolution = wants_frequency ? 1000000000 : 1,
               .timestampValidBits = TIMESTAMP_BITS, .kernelTimestampValidBits = TIMESTAMP_BITS);
    const uint16_t identity[] = {VENDOR_ID, (uint16_t)gpu->pci_id};
    memcpy(properties->uuid.id, identity, sizeof identity);
    connection_name_gpu(properties->name, sizeof properties->name);
    ze_device_ip_version_ext_t *ip =
        query_extension(properties->pNext, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT);
    if (ip)
        ip->ipVersion = gpu->ip_version;
    ze_eu_count_ext_t *units = query_extension(properties->pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT);
    if (units)
        units->numTotalEUs = gpu->compute_units;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetComputeProperties(ze_device_handle_t device,
                                         ze_device_compute_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    const struct gpu *gpu = connection_gpu();
    uint32_t size = gpu->max_group_size;
    QUERY_FILL(properties, .maxTotalGroupSize = size, .maxGroupSizeX = size, .maxGroupSizeY = size,
               .maxGroupSizeZ = size, .maxGroupCountX = UINT32_MAX, .maxGroupCountY = UINT32_MAX,
               .maxGroupCountZ = UINT32_MAX, .maxSharedLocalMemory = gpu->local_size);
    for (uint32_t width = gpu->min_simd_width; width <= 32; width *= 2)
        properties->subGroupSizes[properties->numSubGroupSizes++] = width;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetModuleProperties(ze_device_handle_t device,
                                        ze_device_module_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    bool has_double = connection_offers_double();
    QUERY_FILL(properties, .spirvVersionSupported = ZE_MAKE_VERSION(1, 2),
               .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                        (has_double ? ZE_DEVICE_MODULE_FLAG_FP64 : 0),
               .fp16flags = FULL_IEEE,
               .fp32flags = FULL_IEEE | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
               .fp64flags = has_double ? FULL_IEEE : 0, .maxArgumentsSize = 2048,
               .printfBufferSize = GPU_PRINTF_BUFFER_SIZE);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                                   ze_command_queue_group_properties_t *properties)
{
    REQUIRE_QUERY(device, count);
    if (query_count(count, properties, 1))
        QUERY_FILL(properties,
                   .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                            ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                            ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
                   .maxMemoryFillPatternSize = SIZE_MAX, .numQueues = 1);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                        ze_device_memory_properties_t *properties)
{
    REQUIRE_QUERY(device, count);
    if (query_count(count, properties, 1))
        QUERY_FILL(properties, .maxClockRate = CLOCK_MHZ, .maxBusWidth = 64,
                   .totalSize = MEMORY_TOTAL_SIZE, .name = "DDR");
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetMemoryAccessProperties(ze_device_handle_t device,
                                              ze_device_memory_access_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    QUERY_FILL(properties, .hostAllocCapabilities = SHARED_ACCESS,
               .deviceAllocCapabilities = SHARED_ACCESS,
               .sharedSingleDeviceAllocCapabilities = SHARED_ACCESS);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetCacheProperties(ze_device_handle_t device, uint32_t *count,
                                       ze_device_cache_properties_t *properties)
{
    REQUIRE_QUERY(device, count);
    if (query_count(count, properties, 1))
        QUERY_FILL(properties, .cacheSize = 1 << 20);
    return ZE_RESULT_SUCCESS;
}

/* A size of 0 says that there are no images. */
ze_result_t zeDeviceGetImageProperties(ze_device_handle_t device,
                                       ze_device_image_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    QUERY_FILL(properties, .maxImageDims1D = 0);
    if (connection_gpu()->has_images)
        QUERY_FILL(
            properties, .maxImageDims1D = IMAGE_MAX_EXTENT, .maxImageDims2D = IMAGE_MAX_EXTENT,
            .maxImageDims3D = IMAGE_MAX_DEPTH, .maxImageBufferSize = IMAGE_MAX_BUFFER_TEXELS,
            .maxImageArraySlices = IMAGE_MAX_LAYERS, .maxSamplers = IMAGE_MAX_SAMPLERS,
            .maxReadImageArgs = IMAGE_MAX_ARGUMENTS, .maxWriteImageArgs = IMAGE_MAX_ARGUMENTS);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetExternalMemoryProperties(ze_device_handle_t device,
                                                ze_device_external_memory_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    QUERY_FILL(properties, .memoryAllocationImportTypes = 0);
    return ZE_RESULT_SUCCESS;
}

/* -1 is for a speed that is not known. */
ze_result_t zeDevicePciGetPropertiesExt(ze_device_handle_t device,
                                        ze_pci_ext_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    QUERY_FILL(properties, .maxSpeed = {-1, -1, -1});
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetP2PProperties(ze_device_handle_t device, ze_device_handle_t peer,
                                     ze_device_p2p_properties_t *properties)
{
    REQUIRE_QUERY(device, properties);
    REQUIRE_HANDLE(peer, DEVICE);
    properties->flags = ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer,
                                  ze_bool_t *can)
{
    REQUIRE_QUERY(device, can);
    REQUIRE_HANDLE(peer, DEVICE);
    *can = true;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeDeviceGetGlobalTimestamps(ze_device_handle_t device, uint64_t *host_time,
                                        uint64_t *device_time)
{
    REQUIRE_QUERY(device, host_time && device_time);
    *host_time = *device_time = work_clock();
    return ZE_RESULT_SUCCESS;
}
