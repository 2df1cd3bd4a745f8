/* Events, their pools, and fences. */
#include "driver/level-zero/stream.h"

struct _ze_event_pool_handle_t {
    struct object object;
    uint32_t count;
    bool is_counter_based;
};

ze_result_t zeEventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t *desc,
                              uint32_t device_count, ze_device_handle_t *devices,
                              ze_event_pool_handle_t *pool)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_POINTER(desc && pool);
    REQUIRE(desc->count > 0 && (devices || device_count == 0), INVALID_SIZE);
    REQUIRE(*pool = object_create(OBJECT_EVENT_POOL, sizeof **pool, NULL), OUT_OF_HOST_MEMORY);
    (*pool)->count = desc->count;
    (*pool)->is_counter_based =
        query_extension(desc->pNext, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventPoolDestroy(ze_event_pool_handle_t pool)
{
    return object_destroy(pool, OBJECT_EVENT_POOL);
}

static void deinit_event(void *handle)
{
    object_release(((ze_event_handle_t)handle)->signal);
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *event)
{
    REQUIRE_HANDLE(pool, EVENT_POOL);
    REQUIRE_POINTER(desc && event);
    REQUIRE(desc->index < pool->count, INVALID_ARGUMENT);
    /* A counter-based event that no command has yet has nothing to wait for. */
    struct signal *signal = signal_create(pool->is_counter_based);
    *event = signal ? object_create(OBJECT_EVENT, sizeof **event, deinit_event) : NULL;
    if (*event) {
        (*event)->is_counter_based = pool->is_counter_based;
        (*event)->signal = object_retain(signal);
    }
    object_release(signal);
    return object_result(*event);
}

ze_result_t zeEventDestroy(ze_event_handle_t event)
{
    return object_destroy(event, OBJECT_EVENT);
}

static ze_result_t set_event(ze_event_handle_t event, bool is_set)
{
    REQUIRE_HANDLE(event, EVENT);
    REQUIRE(!event->is_counter_based, UNSUPPORTED_FEATURE);
    signal_set(event->signal, is_set);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeEventHostSignal(ze_event_handle_t event)
{
    return set_event(event, true);
}

ze_result_t zeEventHostReset(ze_event_handle_t event)
{
    return set_event(event, false);
}

ze_result_t zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout)
{
    REQUIRE_HANDLE(event, EVENT);
    return signal_wait(&event->signal, timeout, NULL);
}

ze_result_t zeEventQueryStatus(ze_event_handle_t event)
{
    return zeEventHostSynchronize(event, 0);
}

ze_result_t zeEventQueryKernelTimestamp(ze_event_handle_t event,
                                        ze_kernel_timestamp_result_t *stamps)
{
    REQUIRE_HANDLE(event, EVENT);
    REQUIRE_POINTER(stamps);
    ze_kernel_timestamp_data_t times;
    ze_result_t result = signal_wait(&event->signal, 0, &times);
    if (result == ZE_RESULT_SUCCESS)
        stamps->global = stamps->context = times;
    return result;
}

static void deinit_fence(void *handle)
{
    object_release(((ze_fence_handle_t)handle)->signal);
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc,
                          ze_fence_handle_t *fence)
{
    REQUIRE_HANDLE(queue, QUEUE);
    REQUIRE_POINTER(desc && fence);
    struct signal *signal = signal_create(desc->flags & ZE_FENCE_FLAG_SIGNALED);
    *fence = signal ? object_create(OBJECT_FENCE, sizeof **fence, deinit_fence) : NULL;
    if (*fence)
        (*fence)->signal = object_retain(signal);
    object_release(signal);
    return object_result(*fence);
}

ze_result_t zeFenceDestroy(ze_fence_handle_t fence)
{
    return object_destroy(fence, OBJECT_FENCE);
}

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout)
{
    REQUIRE_HANDLE(fence, FENCE);
    return signal_wait(&fence->signal, timeout, NULL);
}

ze_result_t zeFenceQueryStatus(ze_fence_handle_t fence)
{
    return zeFenceHostSynchronize(fence, 0);
}

ze_result_t zeFenceReset(ze_fence_handle_t fence)
{
    REQUIRE_HANDLE(fence, FENCE);
    signal_set(fence->signal, false);
    return ZE_RESULT_SUCCESS;
}
