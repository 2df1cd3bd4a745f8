/* The platform, and the functions by which an ICD loader finds it. */
#include "config.h"

#include <stdio.h>
#include <string.h>

#include "driver/compiler/cache.h"
#include "driver/opencl/icd.h"

struct _cl_platform_id icd_platform = {{&icd_dispatch, .kind = OBJECT_PLATFORM}};

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                              cl_uint *num_platforms)
{
    if (platforms ? num_entries == 0 : !num_platforms)
        return CL_INVALID_VALUE;
    if (num_platforms)
        *num_platforms = connection_gpu() ? 1 : 0;
    if (!connection_gpu())
        return CL_PLATFORM_NOT_FOUND_KHR;
    if (platforms)
        platforms[0] = &icd_platform;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *value,
                         size_t *size)
{
    struct query query = {room, value, size};
    if (platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    if (name == CL_PLATFORM_EXTENSIONS || name == CL_PLATFORM_EXTENSIONS_WITH_VERSION)
        return icd_query_extensions(query, name != CL_PLATFORM_EXTENSIONS);
    const struct answer answers[] = {
        answer_text(CL_PLATFORM_PROFILE, "FULL_PROFILE"),
        /* SYCL cannot parse it without text after the number. */
        answer_text(CL_PLATFORM_VERSION, "OpenCL 3.0 " PACKAGE_STRING),
        ANSWER(CL_PLATFORM_NUMERIC_VERSION, cl_version, CL_MAKE_VERSION(3, 0, 0)),
        answer_text(CL_PLATFORM_NAME, "igcdbg emulator"),
        answer_text(CL_PLATFORM_VENDOR, PACKAGE_NAME),
        answer_text(CL_PLATFORM_ICD_SUFFIX_KHR, PACKAGE_NAME),
        ANSWER(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}

/* For driver/python, which keeps what Triton compiles in the same cache. */
static cl_int clGetCachePathIGCDBG(const char *name, size_t room, char *path)
{
    SCOPED(arena) arena = {0};
    SCOPED(buffer) key = {0};
    buffer_printf(&key, "folder%c%s", 0, name);
    const char *found = cache_path(&key, &arena);
    return found && (size_t)snprintf(path, room, "%s", found) < room ? CL_SUCCESS
                                                                     : CL_INVALID_OPERATION;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    /* clang-format off */
#define FUNCTION(function) {#function, (void *)(function)}
    /* clang-format on */
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        FUNCTION(clIcdGetPlatformIDsKHR),
        FUNCTION(clGetPlatformInfo),
        FUNCTION(clHostMemAllocINTEL),
        FUNCTION(clDeviceMemAllocINTEL),
        FUNCTION(clSharedMemAllocINTEL),
        FUNCTION(clMemFreeINTEL),
        FUNCTION(clMemBlockingFreeINTEL),
        FUNCTION(clGetMemAllocInfoINTEL),
        FUNCTION(clEnqueueMemFillINTEL),
        FUNCTION(clEnqueueMemsetINTEL),
        FUNCTION(clEnqueueMemcpyINTEL),
        FUNCTION(clEnqueueMemAdviseINTEL),
        FUNCTION(clEnqueueMigrateMemINTEL),
        {"clCreateBufferWithPropertiesINTEL", (void *)clCreateBufferWithProperties},
        {"clSetKernelArgMemPointerINTEL", (void *)clSetKernelArgSVMPointer},
        {"clCreateProgramWithILKHR", (void *)clCreateProgramWithIL},
        {"clCreateCommandQueueWithPropertiesKHR", (void *)clCreateCommandQueueWithProperties},
        {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
        FUNCTION(clGetCachePathIGCDBG),
        FUNCTION(clSetProgramSpecializationConstant),
    };
    for (size_t i = 0; name && i < COUNT_OF(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].address;
    return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return platform == &icd_platform ? clGetExtensionFunctionAddress(name) : NULL;
}

/* The compiler is another process, so there is nothing to unload. */
cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform == &icd_platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
