/* Launches. Each has the arguments and the group size that its kernel had when it was appended. */
#include "driver/level-zero/command.h"
#include "driver/level-zero/module.h"

/* Level Zero has no count of dimensions. Intel's driver counts up to the last that is used. */
static struct nd_range range_of(ze_kernel_handle_t kernel, const ze_group_count_t *groups)
{
    const uint64_t counts[] = {groups->groupCountX, groups->groupCountY, groups->groupCountZ};
    struct nd_range range = {.dimensions = 1};
    for (size_t i = 0; i < 3; i++) {
        range.global_offset[i] = kernel->global_offset[i];
        range.local_size[i] = kernel->group_size[i];
        range.global_size[i] = counts[i] * kernel->group_size[i];
        if (range.global_size[i] > 1 || range.global_offset[i])
            range.dimensions = i + 1;
    }
    return range;
}

/* Intel's driver refuses these at once, with these codes. */
static ze_result_t check_resources(const struct kernel *kernel, const struct nd_range *range)
{
    REQUIRE(kernel_local_memory_size(kernel) <= connection_gpu()->local_size, OUT_OF_DEVICE_MEMORY);
    REQUIRE(!kernel_lacks_cooperation(kernel, range), INVALID_ARGUMENT);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeCommandListAppendLaunchKernel(ze_command_list_handle_t list,
                                            ze_kernel_handle_t kernel,
                                            const ze_group_count_t *groups, ze_event_handle_t event,
                                            uint32_t wait_count, ze_event_handle_t *waits)
{
    REQUIRE_HANDLE(list, LIST);
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(groups);
    struct error error;
    if (!kernel_has_all_arguments(&kernel->core)) {
        error_format(&error, "kernel %s is launched before all its arguments are set",
                     kernel->core.info->name);
        return driver_complain(ZE_RESULT_ERROR_INVALID_ARGUMENT, &error);
    }
    if (!groups->groupCountX || !groups->groupCountY || !groups->groupCountZ)
        return zeCommandListAppendBarrier(list, event, wait_count, waits);
    struct nd_range range = range_of(kernel, groups);
    struct command launch = {.kind = COMMAND_LAUNCH,
                             .module = kernel->module,
                             .launch.reaches_indirectly = kernel->indirect_access};
    launch_request_fill(&launch.launch, &kernel->core, &range);
    ze_result_t result = check_resources(&kernel->core, &range);
    if (result == ZE_RESULT_SUCCESS)
        return list_append(list, (struct ordering){event, wait_count, waits}, launch);
    tasks_explain_refusal(&launch.launch, &error);
    launch_request_deinit(&launch.launch);
    return driver_fail(result, &error);
}

ze_result_t zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t list,
                                                       ze_kernel_handle_t kernel,
                                                       const ze_group_count_t *groups,
                                                       ze_event_handle_t event, uint32_t wait_count,
                                                       ze_event_handle_t *waits)
{
    return zeCommandListAppendLaunchKernel(list, kernel, groups, event, wait_count, waits);
}

/* Each of `values` points to an argument's value. That of local memory is its size. */
static ze_result_t set_arguments(ze_kernel_handle_t kernel, void *const *values)
{
    const struct zeinfo_kernel *info = kernel->core.info;
    ze_result_t result = ZE_RESULT_SUCCESS;
    for (uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < info->arguments.count; i++) {
        REQUIRE_POINTER(values && values[i]);
        const struct zeinfo_argument *declared = &info->arguments.items[i];
        const void *value = values[i];
        size_t size = sizeof(void *);
        if (declared->kind == ZEINFO_ARGUMENT_LOCAL) {
            memcpy(&size, value, sizeof size);
        } else if (declared->kind == ZEINFO_ARGUMENT_VALUE) {
            /* The module gives no size for a value that the kernel does not read. */
            size = declared->size ? declared->size : 1;
        }
        result = zeKernelSetArgumentValue(kernel, i, size, value);
    }
    return result;
}

ze_result_t zeCommandListAppendLaunchKernelWithArguments(
    ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t groups,
    const ze_group_size_t size, void **values, const void *extensions, ze_event_handle_t event,
    uint32_t wait_count, ze_event_handle_t *waits)
{
    (void)extensions;
    ze_result_t result =
        zeKernelSetGroupSize(kernel, size.groupSizeX, size.groupSizeY, size.groupSizeZ);
    if (result == ZE_RESULT_SUCCESS)
        result = set_arguments(kernel, values);
    if (result != ZE_RESULT_SUCCESS)
        return result;
    return zeCommandListAppendLaunchKernel(list, kernel, &groups, event, wait_count, waits);
}
