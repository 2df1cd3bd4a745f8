#include "driver/client/module.h"

#include <stdlib.h>

#include "driver/host/callers.h"

/* The most work items in a group whose size the program leaves open. */
#define CHOSEN_GROUP_SIZE 256

bool device_module_fits(const struct buffer *zebin, struct error *error)
{
    const struct gpu *gpu = connection_gpu();
    struct zebin *parsed = zebin_parse(zebin->data, zebin->size, error);
    bool fits = parsed && (parsed->product_family == gpu->product_family ||
                           (!parsed->product_family && parsed->core_family == gpu->core_family) ||
                           error_set(error, "it was not compiled for %s", gpu->name));
    zebin_destroy(parsed);
    return fits;
}

bool device_module_load(struct device_module *module, const struct buffer *zebin,
                        const char *dump_folder, struct error *error)
{
    module->zebin = zebin_parse(zebin->data, zebin->size, error);
    module->id = module->zebin ? connection_load(zebin, dump_folder, error) : 0;
    if (!module->id)
        device_module_unload(module);
    return module->id;
}

void device_module_unload(struct device_module *module)
{
    if (module->id)
        connection_unload(module->id);
    zebin_destroy(module->zebin);
    *module = (struct device_module){0};
}

bool kernel_init(struct kernel *kernel, const struct device_module *module, size_t index)
{
    const struct zeinfo_kernel *info = module->zebin->kernels[index].info;
    *kernel = (struct kernel){module, index, info,
                              calloc(info->arguments.count + 1, sizeof *kernel->arguments)};
    return kernel->arguments;
}

void kernel_deinit(struct kernel *kernel)
{
    for (size_t i = 0; kernel->arguments && i < kernel->info->arguments.count; i++)
        buffer_deinit(&kernel->arguments[i].value);
    free(kernel->arguments);
}

bool kernel_set_value(struct kernel_argument *argument, const void *value, size_t size)
{
    buffer_deinit(&argument->value);
    buffer_append(&argument->value, value, size);
    argument->size = size;
    return argument->is_set = !argument->value.failed;
}

void kernel_set_memory(struct kernel_argument *argument, const void *bytes, size_t size,
                       void *handle)
{
    *argument = (struct kernel_argument){true, (uintptr_t)bytes, size, argument->value, handle};
}

bool kernel_copy_arguments(struct kernel *kernel, const struct kernel *original)
{
    for (size_t i = 0; i < kernel->info->arguments.count; i++) {
        const struct kernel_argument *from = &original->arguments[i];
        if (!from->value.data)
            kernel->arguments[i] = *from;
        else if (!kernel_set_value(&kernel->arguments[i], from->value.data, from->value.size))
            return false;
    }
    return true;
}

bool kernel_has_all_arguments(const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->info->arguments.count; i++)
        if (!kernel->arguments[i].is_set)
            return false;
    return true;
}

uint64_t kernel_local_memory_size(const struct kernel *kernel)
{
    uint64_t size = kernel->info->local_size;
    for (size_t i = 0; i < kernel->info->arguments.count; i++)
        if (kernel->info->arguments.items[i].kind == ZEINFO_ARGUMENT_LOCAL)
            size += kernel->arguments[i].size;
    return size;
}

size_t kernel_max_group_size(const struct kernel *kernel)
{
    return gpu_max_group_size(connection_gpu(), kernel->info->simd_width);
}

/* Each dimension in order gets the largest divisor of its size that still fits. */
void kernel_choose_group_size(const struct kernel *kernel, struct nd_range *range)
{
    const uint32_t *required = kernel->info->required_group_size;
    size_t limit = kernel_max_group_size(kernel);
    size_t room = limit < CHOSEN_GROUP_SIZE ? limit : CHOSEN_GROUP_SIZE;
    for (size_t i = 0; i < 3; i++) {
        size_t size = room;
        while (range->global_size[i] % size)
            size--;
        range->local_size[i] = required[i] ? required[i] : size;
        room /= size;
    }
}

void kernel_encode_launch(const struct kernel *kernel, const struct nd_range *range,
                          struct buffer *launch)
{
    protocol_put_launch(launch, kernel->module->id, kernel->index, range);
    for (size_t i = 0; i < kernel->info->arguments.count; i++) {
        const struct kernel_argument *argument = &kernel->arguments[i];
        protocol_put_argument(launch, argument->address, argument->size, argument->value.data);
    }
    SCOPED(arena) arena = {0};
    struct launch_origin origin = {0};
    callers_find(&origin, &arena);
    protocol_put_origin(launch, &origin);
}
