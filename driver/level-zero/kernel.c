/* Kernels: their arguments, their work-groups, and what they say about themselves. */
#include "driver/level-zero/image.h"
#include "driver/level-zero/module.h"

static void deinit_kernel(void *handle)
{
    ze_kernel_handle_t kernel = handle;
    kernel_deinit(&kernel->core);
    object_release(kernel->module);
}

ze_result_t zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t *desc,
                           ze_kernel_handle_t *created)
{
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE_POINTER(desc && desc->pKernelName && created);
    struct error error;
    if (!module->loaded.zebin) {
        device_module_imports(&module->binary, &error);
        error_format_context(&error, "cannot create kernel %s", desc->pKernelName);
        return driver_complain(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, &error);
    }
    size_t index;
    REQUIRE(device_module_find_kernel(&module->loaded, desc->pKernelName, &index),
            INVALID_KERNEL_NAME);
    ze_kernel_handle_t kernel = object_create(OBJECT_KERNEL, sizeof *kernel, deinit_kernel);
    REQUIRE(kernel, OUT_OF_HOST_MEMORY);
    kernel->module = object_retain(module);
    if (!kernel_init(&kernel->core, &module->loaded, index)) {
        object_release(kernel);
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    }
    /* Intel's driver starts with one sub-group. */
    const struct zeinfo_kernel *info = kernel->core.info;
    const uint32_t one_thread[] = {info->simd_width, 1, 1};
    memcpy(kernel->group_size,
           info->required_group_size[0] ? info->required_group_size : one_thread,
           sizeof kernel->group_size);
    *created = kernel;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t kernel)
{
    return object_destroy(kernel, OBJECT_KERNEL);
}

/* `value` points to the handle of an image or a sampler. */
static ze_result_t set_object(struct kernel_argument *argument, enum object_kind kind, size_t size,
                              const void *value)
{
    const void *handle;
    REQUIRE_POINTER(value);
    REQUIRE(size >= sizeof handle, INVALID_KERNEL_ARGUMENT_SIZE);
    memcpy(&handle, value, sizeof handle);
    REQUIRE(object_is(handle, kind), INVALID_NULL_HANDLE);
    const struct _ze_image_handle_t *image = handle;
    const struct _ze_sampler_handle_t *sampler = handle;
    REQUIRE(kind == OBJECT_IMAGE
                ? kernel_set_value(argument, &image->layout, sizeof image->layout)
                : kernel_set_value(argument, &sampler->state, sizeof sampler->state),
            OUT_OF_HOST_MEMORY);
    return ZE_RESULT_SUCCESS;
}

/* A NULL value stands for zeros, or for a null pointer. */
ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size,
                                     const void *value)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE(index < kernel->core.info->arguments.count, INVALID_ARGUMENT);
    struct kernel_argument *argument = &kernel->core.arguments[index];
    const void *pointer = NULL;
    switch (kernel->core.info->arguments.items[index].kind) {
    case ZEINFO_ARGUMENT_VALUE:
        REQUIRE(size > 0, INVALID_KERNEL_ARGUMENT_SIZE);
        REQUIRE(kernel_fit_value(&kernel->core, index, value, size), OUT_OF_HOST_MEMORY);
        break;
    case ZEINFO_ARGUMENT_GLOBAL:
    case ZEINFO_ARGUMENT_CONSTANT:
        REQUIRE(!value || size >= sizeof pointer, INVALID_KERNEL_ARGUMENT_SIZE);
        if (value)
            memcpy(&pointer, value, sizeof pointer);
        kernel_set_pointer(argument, pointer);
        break;
    case ZEINFO_ARGUMENT_LOCAL:
        kernel_set_memory(argument, NULL, size, NULL);
        break;
    case ZEINFO_ARGUMENT_IMAGE:
        return set_object(argument, OBJECT_IMAGE, size, value);
    case ZEINFO_ARGUMENT_SAMPLER:
        return set_object(argument, OBJECT_SAMPLER, size, value);
    case ZEINFO_ARGUMENT_PIPE:
        kernel_refuse_pipe(&kernel->core, index);
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE(x && y && z, INVALID_ARGUMENT);
    const uint32_t size[] = {x, y, z}, *required = kernel->core.info->required_group_size;
    REQUIRE((__uint128_t)x * y * z <= kernel_max_group_size(&kernel->core) &&
                (!required[0] || memcmp(size, required, sizeof size) == 0),
            INVALID_GROUP_SIZE_DIMENSION);
    memcpy(kernel->group_size, size, sizeof size);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t kernel, uint32_t global_x,
                                     uint32_t global_y, uint32_t global_z, uint32_t *x, uint32_t *y,
                                     uint32_t *z)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(x && y && z);
    struct nd_range range = {3, .global_size = {global_x, global_y, global_z}};
    kernel_choose_group_size(&kernel->core, &range);
    *x = (uint32_t)range.local_size[0];
    *y = (uint32_t)range.local_size[1];
    *z = (uint32_t)range.local_size[2];
    return ZE_RESULT_SUCCESS;
}

/* The emulator does not keep several work-groups waiting at one barrier. */
ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t kernel, uint32_t *count)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(count);
    *count = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
                                       uint32_t z)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    memcpy(kernel->global_offset, (uint32_t[]){x, y, z}, sizeof kernel->global_offset);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t kernel,
                                      ze_kernel_indirect_access_flags_t flags)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    kernel->indirect_access = flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetIndirectAccess(ze_kernel_handle_t kernel,
                                      ze_kernel_indirect_access_flags_t *flags)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(flags);
    *flags = kernel->indirect_access;
    return ZE_RESULT_SUCCESS;
}

/* A hint about speed. */
ze_result_t zeKernelSetCacheConfig(ze_kernel_handle_t kernel, ze_cache_config_flags_t flags)
{
    (void)flags;
    REQUIRE_HANDLE(kernel, KERNEL);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetName(ze_kernel_handle_t kernel, size_t *size, char *name)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    return query_text(size, name, kernel->core.info->name);
}

/* `text` is the address of a pointer to the caller's room. */
ze_result_t zeKernelGetSourceAttributes(ze_kernel_handle_t kernel, uint32_t *size, char **text)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(size);
    const char *attributes = kernel->core.info->attributes;
    size_t room = *size;
    query_text(&room, text ? *text : NULL, attributes ? attributes : "");
    *size = (uint32_t)room;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t *properties)
{
    REQUIRE_HANDLE(kernel, KERNEL);
    REQUIRE_POINTER(properties);
    const struct kernel *core = &kernel->core;
    const struct zeinfo_kernel *info = core->info;
    const char *dumps = kernel->module->dump_folder;
    uint32_t max_group_size = (uint32_t)kernel_max_group_size(core);
    QUERY_FILL(properties, .numKernelArgs = (uint32_t)info->arguments.count,
               .requiredGroupSizeX = info->required_group_size[0],
               .requiredGroupSizeY = info->required_group_size[1],
               .requiredGroupSizeZ = info->required_group_size[2],
               .requiredSubgroupSize = info->required_sub_group_size,
               .maxSubgroupSize = info->simd_width,
               .maxNumSubgroups = max_group_size / info->simd_width,
               .localMemSize = (uint32_t)kernel_local_memory_size(core),
               .privateMemSize = (uint32_t)kernel_private_size(core, dumps),
               .spillMemSize = (uint32_t)kernel_spill_size(core, dumps));
    ze_kernel_max_group_size_properties_ext_t *limit =
        query_extension(properties->pNext, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES);
    if (limit)
        limit->maxGroupSize = max_group_size;
    ze_kernel_preferred_group_size_properties_t *preferred = query_extension(
        properties->pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
    if (preferred)
        preferred->preferredMultiple = info->simd_width;
    return ZE_RESULT_SUCCESS;
}
