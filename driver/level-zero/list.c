/* Command lists and queues. A regular list records commands, which a queue executes. An immediate
 * list is both. */
#include "driver/level-zero/stream.h"

struct _ze_command_queue_handle_t {
    struct object object;
    struct queue queue;
};

struct _ze_command_list_handle_t {
    struct object object;
    ze_context_handle_t context;
    bool is_immediate, is_closed;
    /* A list uses one of these. */
    struct commands recorded;
    struct queue queue;
};

static void deinit_draft(struct command *draft)
{
    buffer_deinit(&draft->bytes);
    launch_request_deinit(&draft->launch);
}

static void deinit_command(void *handle)
{
    struct command *command = handle;
    FOR_EACH (wait, &command->waits)
        object_release(*wait);
    free(command->waits.items);
    object_release(command->event);
    object_release(command->subject);
    object_release(command->module);
    deinit_draft(command);
}

static ze_result_t check_ordering(struct ordering ordering)
{
    REQUIRE(!ordering.event || object_is(ordering.event, OBJECT_EVENT),
            INVALID_SYNCHRONIZATION_OBJECT);
    REQUIRE(ordering.waits || ordering.wait_count == 0, INVALID_SIZE);
    for (uint32_t i = 0; i < ordering.wait_count; i++)
        REQUIRE(object_is(ordering.waits[i], OBJECT_EVENT), INVALID_SYNCHRONIZATION_OBJECT);
    return ZE_RESULT_SUCCESS;
}

/* Takes over the draft's bytes and request, also if it returns NULL. */
static struct command *create_command(struct ordering ordering, struct command draft)
{
    struct command *command = object_create(OBJECT_COMMAND, sizeof *command, deinit_command);
    if (!command) {
        deinit_draft(&draft);
        return NULL;
    }
    draft.object = command->object;
    *command = draft;
    command->event = object_retain(ordering.event);
    object_retain(command->subject);
    object_retain(command->module);
    for (uint32_t i = 0; i < ordering.wait_count; i++)
        if (ARRAY_APPEND(NULL, &command->waits, ordering.waits[i]))
            object_retain(ordering.waits[i]);
    if (command->waits.count == ordering.wait_count && !command->bytes.failed &&
        !command->launch.bytes.failed)
        return command;
    object_release(command);
    return NULL;
}

static ze_result_t check_append(ze_command_list_handle_t list, struct ordering ordering)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE(!list->is_closed, INVALID_ARGUMENT);
    return check_ordering(ordering);
}

ze_result_t list_append(ze_command_list_handle_t list, struct ordering ordering,
                        struct command draft)
{
    ze_result_t result = check_append(list, ordering);
    if (result != ZE_RESULT_SUCCESS) {
        deinit_draft(&draft);
        return result;
    }
    struct command *command = create_command(ordering, draft);
    REQUIRE(command, OUT_OF_HOST_MEMORY);
    if (list->is_immediate)
        result = queue_submit(&list->queue, list, &command, 1, NULL);
    else if (ARRAY_APPEND(NULL, &list->recorded, command))
        return ZE_RESULT_SUCCESS;
    else
        result = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    object_release(command);
    return result;
}

static void forget_commands(ze_command_list_handle_t list)
{
    FOR_EACH (command, &list->recorded)
        object_release(*command);
    free(list->recorded.items);
    list->recorded = (struct commands){0};
}

static void deinit_list(void *handle)
{
    forget_commands(handle);
}

/* The device has one group of queues, with one queue. */
static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               uint32_t group, ze_command_list_handle_t *list)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(list);
    REQUIRE(group == 0, INVALID_ARGUMENT);
    REQUIRE(*list = object_create(OBJECT_LIST, sizeof **list, deinit_list), OUT_OF_HOST_MEMORY);
    (*list)->context = context;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListCreate(ze_context_handle_t context, ze_device_handle_t device,
                                const ze_command_list_desc_t *desc, ze_command_list_handle_t *list)
{
    REQUIRE_POINTER(desc);
    return create_list(context, device, desc->commandQueueGroupOrdinal, list);
}

ze_result_t zeCommandListCreateImmediate(ze_context_handle_t context, ze_device_handle_t device,
                                         const ze_command_queue_desc_t *desc,
                                         ze_command_list_handle_t *list)
{
    REQUIRE_POINTER(desc);
    REQUIRE(desc->index == 0, INVALID_ARGUMENT);
    ze_result_t result = create_list(context, device, desc->ordinal, list);
    if (result == ZE_RESULT_SUCCESS) {
        (*list)->is_immediate = true;
        (*list)->queue.is_synchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    }
    return result;
}

ze_result_t zeCommandListDestroy(ze_command_list_handle_t list)
{
    return object_destroy(list, OBJECT_LIST);
}

ze_result_t zeCommandListClose(ze_command_list_handle_t list)
{
    REQUIRE_HANDLE(list, LIST);
    list->is_closed = !list->is_immediate;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListReset(ze_command_list_handle_t list)
{
    REQUIRE_HANDLE(list, LIST);
    forget_commands(list);
    list->is_closed = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t list, uint64_t timeout)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE(list->is_immediate, INVALID_ARGUMENT);
    return queue_synchronize(&list->queue, timeout);
}

ze_result_t zeCommandListIsImmediate(ze_command_list_handle_t list, ze_bool_t *is_immediate)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE_POINTER(is_immediate);
    *is_immediate = list->is_immediate;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListGetContextHandle(ze_command_list_handle_t list,
                                          ze_context_handle_t *context)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE_POINTER(context);
    *context = list->context;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListGetDeviceHandle(ze_command_list_handle_t list, ze_device_handle_t *device)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE_POINTER(device);
    *device = &the_device;
    return ZE_RESULT_SUCCESS;
}

/* Appends the lists' commands to `all`, with no references of its own. */
static ze_result_t gather(uint32_t count, const ze_command_list_handle_t *lists,
                          struct commands *all, struct arena *arena)
{
    REQUIRE_POINTER(lists);
    REQUIRE(count > 0, INVALID_SIZE);
    for (uint32_t i = 0; i < count; i++) {
        REQUIRE_HANDLE(lists[i], LIST);
        REQUIRE(!lists[i]->is_immediate, INVALID_COMMAND_LIST_TYPE);
        REQUIRE(lists[i]->is_closed, INVALID_ARGUMENT);
        FOR_EACH (command, &lists[i]->recorded)
            REQUIRE(ARRAY_APPEND(arena, all, *command), OUT_OF_HOST_MEMORY);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListImmediateAppendCommandListsExp(
    ze_command_list_handle_t list, uint32_t count, ze_command_list_handle_t *lists,
    ze_event_handle_t event, uint32_t wait_count, ze_event_handle_t *waits)
{
    ze_result_t result = check_append(list, (struct ordering){event, wait_count, waits});
    if (result != ZE_RESULT_SUCCESS)
        return result;
    REQUIRE(list->is_immediate, INVALID_ARGUMENT);
    SCOPED(arena) arena = {0};
    struct commands all = {0};
    struct command barrier = {.kind = COMMAND_BARRIER};
    struct command *before = create_command((struct ordering){NULL, wait_count, waits}, barrier);
    struct command *after = create_command((struct ordering){.event = event}, barrier);
    ARRAY_APPEND(&arena, &all, before);
    result = gather(count, lists, &all, &arena);
    ARRAY_APPEND(&arena, &all, after);
    if (result == ZE_RESULT_SUCCESS)
        result = before && after && !arena.failed
                     ? queue_submit(&list->queue, list, all.items, all.count, NULL)
                     : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    object_release(before);
    object_release(after);
    return result;
}

ze_result_t zeCommandQueueCreate(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_command_queue_desc_t *desc,
                                 ze_command_queue_handle_t *queue)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(desc && queue);
    REQUIRE(desc->ordinal == 0 && desc->index == 0, INVALID_ARGUMENT);
    REQUIRE(*queue = object_create(OBJECT_QUEUE, sizeof **queue, NULL), OUT_OF_HOST_MEMORY);
    (*queue)->queue.is_synchronous = desc->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandQueueDestroy(ze_command_queue_handle_t queue)
{
    return object_destroy(queue, OBJECT_QUEUE);
}

ze_result_t zeCommandQueueExecuteCommandLists(ze_command_queue_handle_t queue, uint32_t count,
                                              ze_command_list_handle_t *lists,
                                              ze_fence_handle_t fence)
{
    REQUIRE_HANDLE(queue, QUEUE);
    REQUIRE(!fence || object_is(fence, OBJECT_FENCE), INVALID_SYNCHRONIZATION_OBJECT);
    SCOPED(arena) arena = {0};
    struct commands all = {0};
    ze_result_t result = gather(count, lists, &all, &arena);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    return queue_submit(&queue->queue, queue, all.items, all.count, fence ? &fence->fence : NULL);
}

ze_result_t zeCommandQueueSynchronize(ze_command_queue_handle_t queue, uint64_t timeout)
{
    REQUIRE_HANDLE(queue, QUEUE);
    return queue_synchronize(&queue->queue, timeout);
}

ze_result_t zeDeviceSynchronize(ze_device_handle_t device)
{
    REQUIRE_HANDLE(device, DEVICE);
    return queue_synchronize(NULL, UINT64_MAX);
}
