#include "driver/client/module.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "driver/client/memory.h"
#include "driver/host/callers.h"
#include "igc-dump/debug-elf.h"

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

/* The driver patches symbols such as __INTEL_PER_THREAD_OFF. A built-in that this IGC is too old to
 * know is a library's bad luck, so it fails only the launches of kernels that call it. */
static bool is_reserved(const char *name)
{
    return !*name || text_starts_with(name, "__") || strstr(name, "__spirv_");
}

static bool check_symbols(const struct elf_file *elf, struct error *error)
{
    FOR_EACH (section, &elf->sections) {
        if (!debug_elf_is_code(section) && !zebin_is_data(section))
            continue;
        FOR_EACH (relocation, &section->relocations)
            if (relocation->symbol->section == 0 && !is_reserved(relocation->symbol->name))
                return error_set(error, "unresolved external symbol %s in %s",
                                 relocation->symbol->name, section->name);
    }
    return true;
}

bool device_module_load(struct device_module *module, const struct buffer *zebin,
                        const char *dump_folder, struct error *error)
{
    module->zebin = zebin_parse(zebin->data, zebin->size, error);
    bool is_whole = module->zebin && check_symbols(&module->zebin->elf, error);
    module->id = is_whole ? connection_load(zebin, dump_folder, error) : 0;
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

bool device_module_imports(const struct buffer *zebin, struct error *error)
{
    struct zebin *parsed = zebin_parse(zebin->data, zebin->size, error);
    bool imports = parsed && !check_symbols(&parsed->elf, error);
    zebin_destroy(parsed);
    return imports;
}

bool device_module_find_kernel(const struct device_module *module, const char *name, size_t *index)
{
    for (*index = 0; *index < module->zebin->kernel_count; ++*index)
        if (strcmp(module->zebin->kernels[*index].info->name, name) == 0)
            return true;
    return false;
}

void *device_module_find_variable(const struct device_module *module, const char *name,
                                  size_t *size)
{
    const struct elf_file *elf = &module->zebin->elf;
    FOR_EACH (host_name, &module->zebin->info.host_names)
        if (strcmp(host_name->name, name) == 0) {
            name = host_name->symbol;
            break;
        }
    FOR_EACH (symbol, &elf->symbols) {
        if (symbol->section >= elf->sections.count || strcmp(symbol->name, name) != 0 ||
            !zebin_is_data(&elf->sections.items[symbol->section]))
            continue;
        struct error ignored;
        uint8_t *section = connection_locate(module->id, symbol->section,
                                             elf->sections.items[symbol->section].size, &ignored);
        *size = symbol->size;
        return section ? section + symbol->value : NULL;
    }
    return NULL;
}

bool kernel_init(struct kernel *kernel, const struct device_module *module, size_t index)
{
    const struct zeinfo_kernel *info = module->zebin->kernels[index].info;
    *kernel =
        (struct kernel){module, index, info,
                        .arguments = calloc(info->arguments.count + 1, sizeof *kernel->arguments)};
    return kernel->arguments;
}

void kernel_deinit(struct kernel *kernel)
{
    for (size_t i = 0; kernel->arguments && i < kernel->info->arguments.count; i++)
        buffer_deinit(&kernel->arguments[i].value);
    free(kernel->arguments);
    buffer_deinit(&kernel->descriptions);
}

bool kernel_set_value(struct kernel_argument *argument, const void *value, size_t size)
{
    buffer_deinit(&argument->value);
    buffer_append(&argument->value, value, size);
    argument->size = size;
    return argument->is_set = !argument->value.failed;
}

bool kernel_fit_value(struct kernel *kernel, size_t index, const void *value, size_t size)
{
    size_t declared = kernel->info->arguments.items[index].size;
    SCOPED(buffer) bytes = {0};
    uint8_t *zeros = buffer_extend(&bytes, declared ? declared : size);
    if (zeros && value)
        memcpy(zeros, value, size < bytes.size ? size : bytes.size);
    return zeros && kernel_set_value(&kernel->arguments[index], bytes.data, bytes.size);
}

void kernel_refuse_pipe(const struct kernel *kernel, size_t index)
{
    message_print("argument %zu of kernel %s is a pipe; the emulated GPU has none", index,
                  kernel->info->name);
}

void kernel_set_memory(struct kernel_argument *argument, const void *bytes, size_t size,
                       void *handle)
{
    *argument = (struct kernel_argument){true, (uintptr_t)bytes, size, .value = argument->value,
                                         .handle = handle};
}

void kernel_set_pointer(struct kernel_argument *argument, const void *pointer)
{
    struct allocation allocation = memory_find(pointer);
    /* A pointer to the end is good for going backwards. */
    if (!allocation.size && pointer)
        allocation = memory_find((const void *)((uintptr_t)pointer - 1));
    if (!allocation.size)
        allocation.size = connection_find_variables((uintptr_t)pointer, &allocation.address);
    uint64_t lead = allocation.size ? (uintptr_t)pointer - allocation.address : 0;
    kernel_set_memory(argument, pointer, allocation.size - lead, NULL);
    argument->lead = lead;
}

bool kernel_copy_arguments(struct kernel *kernel, const struct kernel *original)
{
    for (size_t i = 0; i < kernel->info->arguments.count; i++) {
        const struct kernel_argument *from = &original->arguments[i];
        if (!from->value.data)
            kernel->arguments[i] = *from;
        else if (!kernel_set_value(&kernel->arguments[i], from->value.data, from->value.size))
            return false;
        kernel->arguments[i].handle = from->handle;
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
    uint64_t end = 0;
    FOR_EACH (field, &kernel->info->fields)
        if (field->kind == ZEINFO_FIELD_LOCAL_ADDRESS)
            end = zeinfo_pack_local(field, end, kernel->arguments[field->argument].size);
    return zeinfo_local_total(kernel->info, end);
}

/* With 256 registers an execution unit holds half as many threads. At 32 lanes those still suffice.
 */
size_t kernel_max_group_size(const struct kernel *kernel)
{
    const struct zeinfo_kernel *info = kernel->info;
    size_t size = gpu_max_group_size(connection_gpu(), info->simd_width);
    return info->grf_count == 256 && info->simd_width != 32 ? size / 2 : size;
}

bool kernel_lacks_cooperation(const struct kernel *kernel, const struct nd_range *range)
{
    for (size_t i = 0; i < 3; i++)
        if (range->global_size[i] > range->local_size[i])
            return zeinfo_has_field(kernel->info, ZEINFO_FIELD_SYNC_BUFFER);
    return false;
}

/* IGC 1 gives one size for spills and private variables together, and tells them apart only at the
 * top of its listing. Without that, all counts as spilled, as with Intel's driver. */
uint64_t kernel_spill_size(const struct kernel *kernel, const char *dump_folder)
{
    static const char mark[] = "\n//.spill size ";
    const struct zeinfo_kernel *info = kernel->info;
    if (info->spill_size || info->variables_size || !info->scratch_size)
        return info->spill_size;
    SCOPED(arena) arena = {0};
    const char *title = arena_printf(&arena, "//.kernel %s\n", info->name);
    const char *pattern = arena_printf(&arena, "*_simd%u_*.asm", info->simd_width);
    struct file_paths listings = file_list(arena.failed ? NULL : dump_folder, pattern, &arena);
    FOR_EACH (path, &listings) {
        SCOPED(buffer) listing = {0};
        struct error ignored;
        if (!file_read(*path, &listing, &ignored) || !strstr(buffer_text(&listing), title))
            continue;
        const char *line = strstr(buffer_text(&listing), mark);
        return line ? strtoull(line + strlen(mark), NULL, 10) : 0;
    }
    return info->scratch_size;
}

uint64_t kernel_private_size(const struct kernel *kernel, const char *dump_folder)
{
    const struct zeinfo_kernel *info = kernel->info;
    if (info->variables_size)
        return info->variables_size / info->simd_width;
    uint64_t spills = kernel_spill_size(kernel, dump_folder);
    uint64_t in_scratch = info->scratch_size > spills ? info->scratch_size - spills : 0;
    return (info->private_size + (info->spill_size ? 0 : in_scratch)) / info->simd_width;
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
        protocol_put_argument(launch, argument->address, argument->size, argument->lead,
                              argument->flags, argument->value.data);
    }
    SCOPED(arena) arena = {0};
    struct launch_origin origin = {0};
    callers_find(&origin, &arena);
    protocol_put_origin(launch, &origin);
    buffer_append(launch, kernel->descriptions.data, kernel->descriptions.size);
}
