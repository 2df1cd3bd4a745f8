/* Allocations. */
#include "driver/level-zero/api.h"

/* ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, which older headers lack. */
#define ADDRESS_NOT_FOUND ((ze_result_t)0x78000021)

static _Atomic uint64_t allocated;

uint64_t allocations_size(void)
{
    return allocated;
}

/* The flags in the descriptions are hints about speed. */
static ze_result_t allocate(ze_context_handle_t context, enum memory_kind kind, size_t size,
                            size_t alignment, void **pointer)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_POINTER(pointer);
    *pointer = NULL;
    REQUIRE(size > 0 && size <= MEMORY_MAX_ALLOCATION, UNSUPPORTED_SIZE);
    REQUIRE(!(alignment & (alignment - 1)) && alignment <= PROTOCOL_ALIGNMENT,
            UNSUPPORTED_ALIGNMENT);
    struct error error;
    *pointer = memory_allocate(kind, size, context, &error);
    if (!*pointer)
        return driver_complain(kind == MEMORY_HOST ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                                   : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                               &error);
    allocated += size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemAllocHost(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *desc,
                           size_t size, size_t alignment, void **pointer)
{
    REQUIRE_POINTER(desc);
    return allocate(context, MEMORY_HOST, size, alignment, pointer);
}

ze_result_t zeMemAllocDevice(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *desc,
                             size_t size, size_t alignment, ze_device_handle_t device,
                             void **pointer)
{
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(desc);
    return allocate(context, MEMORY_DEVICE, size, alignment, pointer);
}

ze_result_t zeMemAllocShared(ze_context_handle_t context,
                             const ze_device_mem_alloc_desc_t *device_desc,
                             const ze_host_mem_alloc_desc_t *host_desc, size_t size,
                             size_t alignment, ze_device_handle_t device, void **pointer)
{
    (void)device;
    REQUIRE_POINTER(device_desc && host_desc);
    return allocate(context, MEMORY_SHARED, size, alignment, pointer);
}

ze_result_t zeMemFreeExt(ze_context_handle_t context, const ze_memory_free_ext_desc_t *desc,
                         void *pointer)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_POINTER(desc && pointer);
    struct allocation allocation = memory_find(pointer);
    bool waits = desc->freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
    REQUIRE(tasks_free_memory(pointer, waits), INVALID_ARGUMENT);
    allocated -= allocation.size;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemFree(ze_context_handle_t context, void *pointer)
{
    return zeMemFreeExt(context, &(ze_memory_free_ext_desc_t){0}, pointer);
}

ze_result_t zeMemGetAllocProperties(ze_context_handle_t context, const void *pointer,
                                    ze_memory_allocation_properties_t *properties,
                                    ze_device_handle_t *device)
{
    static const ze_memory_type_t types[] = {[MEMORY_UNKNOWN] = ZE_MEMORY_TYPE_UNKNOWN,
                                             [MEMORY_HOST] = ZE_MEMORY_TYPE_HOST,
                                             [MEMORY_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
                                             [MEMORY_SHARED] = ZE_MEMORY_TYPE_SHARED};
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_POINTER(properties);
    struct allocation allocation = memory_find(pointer);
    QUERY_FILL(properties, .type = types[allocation.kind],
               .id = allocation.address / PROTOCOL_ALIGNMENT,
               .pageSize = allocation.size ? PROTOCOL_ALIGNMENT : 0);
    if (device)
        *device = allocation.size && allocation.kind != MEMORY_HOST ? &the_device : NULL;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeMemGetAddressRange(ze_context_handle_t context, const void *pointer, void **base,
                                 size_t *size)
{
    REQUIRE_HANDLE(context, CONTEXT);
    struct allocation allocation = memory_find(pointer);
    if (!allocation.size)
        return ADDRESS_NOT_FOUND;
    if (base)
        *base = (void *)allocation.address;
    if (size)
        *size = allocation.size;
    return ZE_RESULT_SUCCESS;
}

/* Every allocation is always within reach of a kernel. */
ze_result_t zeContextMakeMemoryResident(ze_context_handle_t context, ze_device_handle_t device,
                                        void *pointer, size_t size)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(pointer);
    (void)size;
    REQUIRE(memory_extent(pointer), INVALID_ARGUMENT);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeContextEvictMemory(ze_context_handle_t context, ze_device_handle_t device,
                                 void *pointer, size_t size)
{
    return zeContextMakeMemoryResident(context, device, pointer, size);
}
