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
    fence_release(((ze_event_handle_t)handle)->fence);
}

ze_result_t zeEventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t *desc,
                          ze_event_handle_t *event)
{
    REQUIRE_HANDLE(pool, EVENT_POOL);
    REQUIRE_POINTER(desc && event);
    REQUIRE(desc->index < pool->count, INVALID_ARGUMENT);
    /* A counter-based event that no command has yet has nothing to wait for. */
    struct fence *state = fence_create(pool->is_counter_based ? STAGE_ENDED : STAGE_QUEUED);
    *event = state ? object_create(OBJECT_EVENT, sizeof **event, deinit_event) : NULL;
    if (*event) {
        (*event)->is_counter_based = pool->is_counter_based;
        (*event)->fence = fence_retain(state);
    }
    fence_release(state);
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
    /* A thread that waits for it may destroy it as soon as it is set. */
    struct fence *fence = fence_retain(event->fence);
    if (is_set) {
        fence_end(fence, 0);
        tasks_run();
    } else {
        fence_reset(fence);
    }
    fence_release(fence);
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
    return fence_synchronize(&event->fence, timeout, NULL);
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
    ze_result_t result = fence_synchronize(&event->fence, 0, &times);
    if (result == ZE_RESULT_SUCCESS)
        stamps->global = stamps->context = times;
    return result;
}

static void deinit_fence(void *handle)
{
    fence_release(((ze_fence_handle_t)handle)->fence);
}

ze_result_t zeFenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t *desc,
                          ze_fence_handle_t *fence)
{
    REQUIRE_HANDLE(queue, QUEUE);
    REQUIRE_POINTER(desc && fence);
    bool is_signalled = desc->flags & ZE_FENCE_FLAG_SIGNALED;
    struct fence *state = is_signalled ? fence_create(STAGE_ENDED) : NULL;
    *fence =
        state || !is_signalled ? object_create(OBJECT_FENCE, sizeof **fence, deinit_fence) : NULL;
    if (*fence)
        (*fence)->fence = fence_retain(state);
    fence_release(state);
    return object_result(*fence);
}

ze_result_t zeFenceDestroy(ze_fence_handle_t fence)
{
    return object_destroy(fence, OBJECT_FENCE);
}

ze_result_t zeFenceHostSynchronize(ze_fence_handle_t fence, uint64_t timeout)
{
    REQUIRE_HANDLE(fence, FENCE);
    return fence_synchronize(&fence->fence, timeout, NULL);
}

ze_result_t zeFenceQueryStatus(ze_fence_handle_t fence)
{
    return zeFenceHostSynchronize(fence, 0);
}

ze_result_t zeFenceReset(ze_fence_handle_t fence)
{
    REQUIRE_HANDLE(fence, FENCE);
    fence_forget(&fence->fence);
    return ZE_RESULT_SUCCESS;
}
