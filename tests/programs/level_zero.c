/* Calls Level Zero directly, and prints what it sees. Usage: level_zero CASE
 * It reads its modules from the current folder. */
#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(call) must(call, #call)
#define SHOW(label, call) printf("%s: %#x\n", label, (unsigned)(call))
#define FOREVER UINT64_MAX

static ze_driver_handle_t driver;
static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_command_list_handle_t now;
/* 64 numbers that count from 0, in shared memory. */
static int *values;

static void must(ze_result_t result, const char *call)
{
    if (result == ZE_RESULT_SUCCESS)
        return;
    printf("%.*s failed: %#x\n", (int)strcspn(call, "("), call, result);
    exit(3);
}

static void print(const char *label, const int *numbers, int count)
{
    printf("%s:", label);
    for (int i = 0; i < count; i++)
        printf(" %d", numbers[i]);
    printf("\n");
}

static ze_module_desc_t read_module(const char *path, const char *flags)
{
    static uint8_t rooms[4][1 << 16];
    static int used;
    FILE *file = fopen(path, "rb");
    if (!file)
        exit(4);
    uint8_t *bytes = rooms[used++];
    size_t size = fread(bytes, 1, sizeof rooms[0], file);
    fclose(file);
    return (ze_module_desc_t){.inputSize = size, .pInputModule = bytes, .pBuildFlags = flags};
}

static ze_module_handle_t build(ze_module_desc_t desc)
{
    ze_module_handle_t module;
    MUST(zeModuleCreate(context, device, &desc, &module, NULL));
    return module;
}

/* Its first argument is `values`, and its groups have four work items. */
static ze_kernel_handle_t kernel_of(ze_module_handle_t module, const char *name)
{
    ze_kernel_handle_t kernel;
    MUST(zeKernelCreate(module, &(ze_kernel_desc_t){.pKernelName = name}, &kernel));
    MUST(zeKernelSetArgumentValue(kernel, 0, sizeof values, &values));
    MUST(zeKernelSetGroupSize(kernel, 4, 1, 1));
    return kernel;
}

static ze_kernel_handle_t scaling(ze_module_handle_t module, int factor)
{
    ze_kernel_handle_t kernel = kernel_of(module, "scale");
    MUST(zeKernelSetArgumentValue(kernel, 1, sizeof factor, &factor));
    return kernel;
}

static ze_module_handle_t kernels(void)
{
    return build(read_module("kernels.spv", "-ze-take-global-address"));
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t groups)
{
    return zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){groups, 1, 1}, NULL, 0,
                                           NULL);
}

static ze_event_handle_t new_event(const void *extension)
{
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    MUST(zeEventPoolCreate(context, &(ze_event_pool_desc_t){.pNext = extension, .count = 1}, 0,
                           NULL, &pool));
    MUST(zeEventCreate(pool, &(ze_event_desc_t){0}, &event));
    return event;
}

static ze_command_list_handle_t new_immediate_list(void)
{
    ze_command_list_handle_t list;
    MUST(zeCommandListCreateImmediate(context, device, &(ze_command_queue_desc_t){0}, &list));
    return list;
}

static int *on_device(size_t count)
{
    void *bytes;
    MUST(zeMemAllocDevice(context, &(ze_device_mem_alloc_desc_t){0}, count * sizeof(int), 0, device,
                          &bytes));
    return bytes;
}

static void regular_lists(void)
{
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t list;
    ze_fence_handle_t fence;
    MUST(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){0}, &queue));
    MUST(zeCommandListCreate(context, device, &(ze_command_list_desc_t){0}, &list));
    MUST(zeFenceCreate(queue, &(ze_fence_desc_t){0}, &fence));
    ze_module_handle_t module = kernels();
    ze_kernel_handle_t kernel = scaling(module, 2);
    MUST(launch(list, kernel, 1));
    MUST(zeKernelSetArgumentValue(kernel, 1, sizeof(int), &(int){5}));
    MUST(launch(list, kernel, 2));
    MUST(zeKernelDestroy(kernel));
    MUST(zeModuleDestroy(module));
    SHOW("open", zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
    MUST(zeCommandListClose(list));
    print("recorded", values, 9);
    SHOW("fence", zeFenceQueryStatus(fence));
    MUST(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
    MUST(zeFenceHostSynchronize(fence, FOREVER));
    print("once", values, 9);
    MUST(zeCommandListImmediateAppendCommandListsExp(now, 1, &list, NULL, 0, NULL));
    MUST(zeCommandListHostSynchronize(now, FOREVER));
    print("twice", values, 9);
    MUST(zeCommandListReset(list));
    MUST(zeCommandListClose(list));
    MUST(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    MUST(zeCommandQueueSynchronize(queue, FOREVER));
    print("reset", values, 9);
}

/* As with Intel's driver, a fence stands for the last execution that was given it. */
static void fences(void)
{
    ze_command_queue_handle_t queue;
    ze_fence_handle_t fence;
    ze_event_handle_t gates[] = {new_event(NULL), new_event(NULL)};
    MUST(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){0}, &queue));
    MUST(zeFenceCreate(queue, &(ze_fence_desc_t){.flags = ZE_FENCE_FLAG_SIGNALED}, &fence));
    SHOW("signalled", zeFenceHostSynchronize(fence, FOREVER));
    for (int i = 0; i < 2; i++) {
        ze_command_list_handle_t list;
        MUST(zeCommandListCreate(context, device, &(ze_command_list_desc_t){0}, &list));
        MUST(zeCommandListAppendWaitOnEvents(list, 1, &gates[i]));
        MUST(zeCommandListClose(list));
        MUST(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
    }
    MUST(zeEventHostSignal(gates[0]));
    SHOW("first", zeFenceHostSynchronize(fence, 1000000));
    MUST(zeEventHostSignal(gates[1]));
    SHOW("second", zeFenceHostSynchronize(fence, FOREVER));
    MUST(zeFenceReset(fence));
    SHOW("reset", zeFenceHostSynchronize(fence, FOREVER));
}

static void output(void)
{
    ze_command_list_handle_t list;
    MUST(zeCommandListCreate(context, device, &(ze_command_list_desc_t){0}, &list));
    ze_kernel_handle_t kernel = kernel_of(kernels(), "talk");
    MUST(zeKernelSetGroupSize(kernel, 1, 1, 1));
    MUST(launch(list, kernel, 1));
    MUST(zeCommandListClose(list));
    MUST(zeCommandListImmediateAppendCommandListsExp(now, 1, &list, NULL, 0, NULL));
    print("host", values + 1, 1);
}

static void pointed(void)
{
    void *total;
    ze_module_handle_t module = build(read_module("optimised.spv", "-ze-take-global-address"));
    MUST(zeModuleGetGlobalPointer(module, "total", NULL, &total));
    ze_kernel_handle_t kernel = scaling(module, 2);
    MUST(zeKernelSetArgumentValue(kernel, 0, sizeof total, &total));
    MUST(zeKernelSetGroupSize(kernel, 1, 1, 1));
    MUST(launch(now, kernel, 1));
    MUST(zeCommandListAppendMemoryCopy(now, values, total, sizeof(int), NULL, 0, NULL));
    MUST(zeCommandListHostSynchronize(now, FOREVER));
    print("total", values, 1);
}

static void events(void)
{
    ze_event_handle_t gate = new_event(NULL), copied = new_event(NULL), done = new_event(NULL);
    ze_command_list_handle_t other = new_immediate_list();
    ze_kernel_timestamp_result_t first, second, *stored = (void *)(values + 16);
    uint64_t before, after, *clock = (void *)(values + 32);
    MUST(zeDeviceGetGlobalTimestamps(device, &after, &before));
    MUST(zeCommandListAppendLaunchKernel(now, scaling(kernels(), 3), &(ze_group_count_t){1, 1, 1},
                                         done, 1, &copied));
    MUST(zeCommandListAppendQueryKernelTimestamps(now, 1, &done, stored, NULL, NULL, 0, NULL));
    MUST(zeCommandListAppendWriteGlobalTimestamp(now, clock, NULL, 0, NULL));
    MUST(zeCommandListAppendMemoryCopy(other, values, values + 4, 16, copied, 1, &gate));
    SHOW("event", zeEventHostSynchronize(done, 1000));
    SHOW("list", zeCommandListHostSynchronize(now, 0));
    print("waiting", values, 4);
    MUST(zeEventHostSignal(gate));
    MUST(zeCommandListHostSynchronize(now, FOREVER));
    print("signalled", values, 4);
    MUST(zeEventQueryKernelTimestamp(copied, &first));
    MUST(zeEventQueryKernelTimestamp(done, &second));
    MUST(zeDeviceGetGlobalTimestamps(device, &after, &after));
    printf("in order: %d\n", before <= first.global.kernelStart &&
                                 first.global.kernelEnd <= second.global.kernelStart &&
                                 second.global.kernelStart < second.global.kernelEnd &&
                                 second.global.kernelEnd <= *clock && *clock <= after &&
                                 memcmp(stored, &second, sizeof second) == 0);
    MUST(zeCommandListAppendEventReset(now, done));
    SHOW("reset", zeEventQueryStatus(done));

    ze_event_handle_t counted = new_event(&(ze_event_pool_counter_based_exp_desc_t){
        .stype = ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC});
    MUST(zeCommandListAppendSignalEvent(now, counted));
    MUST(zeCommandListAppendBarrier(now, counted, 1, &done));
    SHOW("used again", zeEventQueryStatus(counted));
    MUST(zeEventHostSignal(done));
    SHOW("reached", zeEventQueryStatus(counted));
}

static void copies(void)
{
    int *cube = on_device(27), seen[27];
    MUST(zeCommandListAppendMemoryFill(now, cube, (int[]){-1, -2}, 8, sizeof seen, NULL, 0, NULL));
    /* From a 4 x 4 x 4 cube to one of 3 x 3 x 3. */
    ze_copy_region_t from = {4, 2, 1, 8, 2, 2}, to = {0, 1, 1, 8, 2, 2};
    MUST(zeCommandListAppendMemoryCopyRegion(now, cube, &to, 12, 36, values, &from, 16, 64, NULL, 0,
                                             NULL));
    MUST(zeCommandListAppendMemoryCopy(now, seen, cube, sizeof seen, NULL, 0, NULL));
    print("cube", seen, 27);
}

static void groups(void)
{
    ze_kernel_handle_t kernel = kernel_of(kernels(), "reverse");
    MUST(zeKernelSetGlobalOffsetExp(kernel, 10, 1, 0));
    MUST(zeCommandListAppendLaunchKernelWithArguments(
        now, kernel, (ze_group_count_t){2, 2, 1}, (ze_group_size_t){3, 1, 1},
        (void *[]){&values, &(size_t){3 * sizeof(int)}}, NULL, NULL, 0, NULL));
    print("reversed", values, 12);
}

static void variables(void)
{
    ze_module_handle_t module = kernels();
    ze_kernel_handle_t kernel;
    void *total;
    size_t size;
    MUST(zeModuleGetGlobalPointer(module, "total", &size, &total));
    MUST(zeKernelCreate(module, &(ze_kernel_desc_t){.pKernelName = "count"}, &kernel));
    MUST(launch(now, kernel, 3));
    MUST(zeCommandListAppendMemoryCopy(now, values, total, size, NULL, 0, NULL));
    MUST(zeCommandListAppendMemoryCopy(now, total, values + 7, size, NULL, 0, NULL));
    MUST(launch(now, kernel, 1));
    kernel = scaling(module, 10);
    MUST(zeKernelSetArgumentValue(kernel, 0, sizeof total, &total));
    MUST(zeKernelSetGroupSize(kernel, 1, 1, 1));
    MUST(launch(now, kernel, 1));
    MUST(zeCommandListAppendMemoryCopy(now, values + 1, total, size, NULL, 0, NULL));
    print("total", values, 3);
    SHOW("unknown", zeModuleGetGlobalPointer(module, "scale", &size, &total));
}

static void constants(void)
{
    ze_module_desc_t desc = read_module("constants.spv", NULL);
    ze_module_handle_t module;
    const uint8_t narrow[8] = {200, 1, 1, 1, 1, 1, 1, 1};
    uint32_t ids[] = {7, 8};
    MUST(launch(now, kernel_of(build(desc), "sum"), 1));
    print("default", values, 1);
    desc.pConstants = &(ze_module_constants_t){2, ids, (const void *[]){&(int){1000}, narrow}};
    MUST(launch(now, kernel_of(build(desc), "sum"), 1));
    print("given", values, 1);
    ids[1] = 9;
    SHOW("unknown", zeModuleCreate(context, device, &desc, &module, NULL));
}

static void linking(void)
{
    ze_module_desc_t importer = read_module("importer.spv", NULL);
    ze_module_desc_t library = read_module("library.spv", "-library-compilation");
    ze_module_program_exp_desc_t both = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
        .count = 2,
        .inputSizes = (size_t[]){importer.inputSize, library.inputSize},
        .pInputModules = (const uint8_t *[]){importer.pInputModule, library.pInputModule}};
    MUST(launch(now, kernel_of(build((ze_module_desc_t){.pNext = &both}), "tripled"), 1));
    print("static", values, 6);

    ze_module_handle_t modules[] = {build(importer), build(library)};
    ze_module_properties_t properties = {0};
    ze_kernel_handle_t kernel;
    MUST(zeModuleGetProperties(modules[0], &properties));
    SHOW("imports", properties.flags);
    SHOW("unlinked",
         zeKernelCreate(modules[0], &(ze_kernel_desc_t){.pKernelName = "tripled"}, &kernel));
    SHOW("alone", zeModuleDynamicLink(1, modules, NULL));
    MUST(zeModuleDynamicLink(2, modules, NULL));
    MUST(launch(now, kernel_of(modules[0], "tripled"), 2));
    print("dynamic", values, 9);
}

static void native(void)
{
    static uint8_t bytes[1 << 20];
    ze_module_handle_t module = kernels();
    size_t size;
    MUST(zeModuleGetNativeBinary(module, &size, bytes));
    MUST(zeModuleDestroy(module));
    module = build((ze_module_desc_t){
        .format = ZE_MODULE_FORMAT_NATIVE, .inputSize = size, .pInputModule = bytes});
    MUST(launch(now, scaling(module, -7), 1));
    print("scaled", values, 5);
}

static void frees(void)
{
    zes_mem_handle_t memory;
    zes_mem_state_t state = {0};
    ze_event_handle_t gate = new_event(NULL);
    int *block = on_device(1000);
    MUST(zesDeviceEnumMemoryModules(device, &(uint32_t){1}, &memory));
    MUST(zesMemoryGetState(memory, &state));
    printf("used: %d\n", (int)(state.size - state.free));
    MUST(zeCommandListAppendMemoryFill(now, block, &(int){9}, 4, 8, NULL, 1, &gate));
    MUST(zeCommandListAppendMemoryCopy(now, values, block, 8, NULL, 0, NULL));
    ze_memory_free_ext_desc_t later = {.freePolicy =
                                           ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_DEFER_FREE};
    MUST(zeMemFreeExt(context, &later, block));
    MUST(zeEventHostSignal(gate));
    print("copied", values, 3);
    ze_memory_allocation_properties_t properties = {0};
    MUST(zeMemGetAllocProperties(context, block, &properties, NULL));
    SHOW("type", properties.type);
    SHOW("range", zeMemGetAddressRange(context, block, NULL, NULL));
}

static void errors(void)
{
    ze_module_handle_t module = kernels(), other;
    ze_kernel_handle_t kernel = kernel_of(module, "reverse"), unused;
    ze_module_desc_t junk = {.inputSize = 64, .pInputModule = (const uint8_t *)values};
    ze_host_mem_alloc_desc_t host = {0};
    ze_image_handle_t image;
    void *bytes;
    SHOW("NULL_HANDLE", zeCommandListClose(NULL));
    SHOW("NULL_POINTER", zeDeviceGetProperties(device, NULL));
    SHOW("UNSUPPORTED_SIZE", zeMemAllocHost(context, &host, 0, 0, &bytes));
    SHOW("UNSUPPORTED_ALIGNMENT", zeMemAllocHost(context, &host, 8, 3, &bytes));
    SHOW("UNSUPPORTED_FEATURE", zeImageCreate(context, device, &(ze_image_desc_t){0}, &image));
    SHOW("ARGUMENT", zeMemFree(context, &host));
    SHOW("SIZE", zeCommandListAppendMemoryCopy(now, on_device(4), values, 20, NULL, 0, NULL));
    SHOW("MODULE_BUILD_FAILURE", zeModuleCreate(context, device, &junk, &other, NULL));
    junk.format = ZE_MODULE_FORMAT_NATIVE;
    SHOW("NATIVE_BINARY", zeModuleCreate(context, device, &junk, &other, NULL));
    SHOW("KERNEL_NAME", zeKernelCreate(module, &(ze_kernel_desc_t){.pKernelName = "no"}, &unused));
    SHOW("ARGUMENT", zeKernelSetArgumentValue(kernel, 2, 4, values));
    SHOW("GROUP_SIZE_DIMENSION", zeKernelSetGroupSize(kernel, 64, 64, 1));
    SHOW("ARGUMENT", launch(now, kernel, 1));
    MUST(zeKernelSetArgumentValue(kernel, 1, 1 << 20, NULL));
    SHOW("OUT_OF_DEVICE_MEMORY", launch(now, kernel, 1));
}

static void overrun(void)
{
    MUST(launch(now, scaling(kernels(), 2), 17));
}

static ze_image_handle_t new_image(ze_image_type_t type, uint32_t width, uint32_t depth)
{
    ze_image_format_t pairs = {ZE_IMAGE_FORMAT_LAYOUT_32_32, ZE_IMAGE_FORMAT_TYPE_SINT,
                               ZE_IMAGE_FORMAT_SWIZZLE_R,    ZE_IMAGE_FORMAT_SWIZZLE_G,
                               ZE_IMAGE_FORMAT_SWIZZLE_0,    ZE_IMAGE_FORMAT_SWIZZLE_1};
    ze_image_desc_t desc = {
        .type = type, .format = pairs, .width = width, .height = 2, .depth = depth};
    ze_image_handle_t image;
    MUST(zeImageCreate(context, device, &desc, &image));
    return image;
}

static void images(void)
{
    ze_image_handle_t flat = new_image(ZE_IMAGE_TYPE_2D, 3, 0);
    ze_image_handle_t solid = new_image(ZE_IMAGE_TYPE_3D, 4, 2);
    ze_sampler_desc_t repeating = {.addressMode = ZE_SAMPLER_ADDRESS_MODE_REPEAT,
                                   .isNormalized = 1};
    ze_sampler_handle_t sampler;
    MUST(zeSamplerCreate(context, device, &repeating, &sampler));
    MUST(zeCommandListAppendImageCopyFromMemoryExt(now, flat, values, NULL, 40, 0, NULL, 0, NULL));
    ze_kernel_handle_t kernel = kernel_of(build(read_module("images.spv", "")), "shift");
    MUST(zeKernelSetArgumentValue(kernel, 1, sizeof(void *), &flat));
    MUST(zeKernelSetArgumentValue(kernel, 2, sizeof(void *), &sampler));
    MUST(zeKernelSetArgumentValue(kernel, 3, sizeof(void *), &solid));
    MUST(launch(now, kernel, 1));
    ze_image_region_t row = {0, 0, 1, 4, 1, 1}, last = {3, 0, 1, 1, 1, 1}, first = {0, 0, 0, 1, 1};
    int texels[8];
    MUST(zeCommandListAppendImageCopyRegion(now, solid, flat, &last, &first, NULL, 0, NULL));
    MUST(zeCommandListAppendImageCopyToMemory(now, texels, solid, &row, NULL, 0, NULL));
    MUST(zeCommandListHostSynchronize(now, FOREVER));
    print("texels", texels, 8);
    print("values", values, 5);
    SHOW("outside", zeCommandListAppendImageCopyToMemory(now, texels, flat, &row, NULL, 0, NULL));
    MUST(zeImageDestroy(flat));
    MUST(zeSamplerDestroy(sampler));
}

static void endless(void)
{
    MUST(launch(now, kernel_of(kernels(), "spin"), 1));
    MUST(zeCommandListHostSynchronize(now, FOREVER));
}

/* The kernel waits for values[0], which is 0. */
static void overlap(void)
{
    ze_module_handle_t module = kernels();
    ze_event_handle_t held = new_event(NULL), copied = new_event(NULL);
    ze_command_list_handle_t other = new_immediate_list();
    MUST(zeCommandListAppendLaunchKernel(now, kernel_of(module, "spin"),
                                         &(ze_group_count_t){1, 1, 1}, held, 0, NULL));
    MUST(launch(now, scaling(module, 3), 1));
    MUST(zeModuleDestroy(module));
    int *block = on_device(1), copy = 0;
    MUST(zeCommandListAppendMemoryFill(other, block, &(int){9}, 4, 4, NULL, 0, NULL));
    MUST(zeCommandListAppendMemoryCopy(other, &copy, block, 4, copied, 0, NULL));
    MUST(zeMemFree(context, block));
    MUST(zeEventHostSynchronize(copied, FOREVER));
    print("copied", &copy, 1);
    SHOW("event", zeEventHostSynchronize(held, 20000000));
    SHOW("list", zeCommandListHostSynchronize(now, 1000));
    uint64_t host_time, released;
    MUST(zeDeviceGetGlobalTimestamps(device, &host_time, &released));
    *(volatile int *)values = 5;
    while (zeCommandListHostSynchronize(now, 0) == ZE_RESULT_NOT_READY)
        continue;
    print("scaled", values, 5);
    ze_kernel_timestamp_result_t times;
    MUST(zeEventQueryKernelTimestamp(held, &times));
    SHOW("spans", times.global.kernelStart < released && released < times.global.kernelEnd);
}

int main(int count, char **words)
{
    /* clang-format off */
#define CASE(name) {#name, name}
    /* clang-format on */
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(regular_lists), CASE(events),  CASE(copies),  CASE(groups), CASE(variables),
                 CASE(constants),     CASE(linking), CASE(native),  CASE(frees),  CASE(errors),
                 CASE(overrun),       CASE(endless), CASE(overlap), CASE(images), CASE(fences),
                 CASE(pointed),       CASE(output)};
    MUST(zeInit(0));
    MUST(zeDriverGet(&(uint32_t){1}, &driver));
    MUST(zeDeviceGet(driver, &(uint32_t){1}, &device));
    MUST(zeContextCreate(driver, &(ze_context_desc_t){0}, &context));
    MUST(zeMemAllocShared(context, &(ze_device_mem_alloc_desc_t){0}, &(ze_host_mem_alloc_desc_t){0},
                          64 * sizeof *values, 0, device, (void **)&values));
    for (int i = 0; i < 64; i++)
        values[i] = i;
    now = new_immediate_list();
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(words[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
