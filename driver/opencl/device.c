/* The device, and what it says about itself. */
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "driver/compiler/compiler.h"
#include "driver/compiler/extensions.h"
#include "driver/opencl/image.h"

struct _cl_device_id icd_device = {{&icd_dispatch, .kind = OBJECT_DEVICE}};

/* SYCL's list of allowed devices wants the form of Intel's own driver. */
#define DRIVER_VERSION "22.43.0"
#define FULL_IEEE                                                                                  \
    (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |                 \
     CL_FP_ROUND_TO_INF | CL_FP_FMA)
#define SHARED_ACCESS                                                                              \
    (CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL)
#define ATOMIC_ORDERS_AND_SCOPES                                                                   \
    (CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |                             \
     CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |                          \
     CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

/* clang-format off */
#define U32(name, value) ANSWER(CL_DEVICE_##name, uint32_t, value)
#define U64(name, value) ANSWER(CL_DEVICE_##name, uint64_t, value)
#define TEXT(name, text) {CL_DEVICE_##name, text, sizeof(text)}
/* clang-format on */

static const cl_name_version languages[] = {
    {CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
    {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
    {CL_MAKE_VERSION(3, 0, 0), "OpenCL C"},
};
static const cl_name_version spirv = {CL_MAKE_VERSION(1, 2, 0), "SPIR-V"};

/* What is the same for every GPU. */
static const struct answer facts[] = {
    TEXT(VENDOR, "Intel(R) Corporation"),
    TEXT(PROFILE, "FULL_PROFILE"),
    TEXT(VERSION, "OpenCL 3.0 igcdbg"),
    TEXT(OPENCL_C_VERSION, "OpenCL C 1.2 "),
    TEXT(IL_VERSION, "SPIR-V_1.2 "),
    TEXT(BUILT_IN_KERNELS, ""),
    TEXT(LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"),
    {CL_DEVICE_OPENCL_C_ALL_VERSIONS, languages, sizeof languages},
    {CL_DEVICE_ILS_WITH_VERSION, &spirv, sizeof spirv},
    U64(TYPE, CL_DEVICE_TYPE_GPU),
    U32(VENDOR_ID, 0x8086),
    U32(NUMERIC_VERSION, CL_MAKE_VERSION(3, 0, 0)),
    U32(AVAILABLE, CL_TRUE),
    U32(COMPILER_AVAILABLE, CL_TRUE),
    U32(LINKER_AVAILABLE, CL_TRUE),
    U32(REFERENCE_COUNT, 1),
    U32(MAX_CLOCK_FREQUENCY, 1000),
    U32(MAX_WORK_ITEM_DIMENSIONS, 3),
    U64(PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 32),
    U32(ADDRESS_BITS, 64),
    U32(ENDIAN_LITTLE, CL_TRUE),
    U64(EXECUTION_CAPABILITIES, CL_EXEC_KERNEL),
    U64(QUEUE_ON_HOST_PROPERTIES, QUEUE_PROPERTIES),
    U64(PROFILING_TIMER_RESOLUTION, 1),
    U32(PREFERRED_INTEROP_USER_SYNC, CL_TRUE),

    U32(PREFERRED_VECTOR_WIDTH_CHAR, 16),
    U32(PREFERRED_VECTOR_WIDTH_SHORT, 8),
    U32(PREFERRED_VECTOR_WIDTH_INT, 4),
    U32(PREFERRED_VECTOR_WIDTH_LONG, 1),
    U32(PREFERRED_VECTOR_WIDTH_HALF, 8),
    U32(PREFERRED_VECTOR_WIDTH_FLOAT, 1),
    U32(NATIVE_VECTOR_WIDTH_CHAR, 16),
    U32(NATIVE_VECTOR_WIDTH_SHORT, 8),
    U32(NATIVE_VECTOR_WIDTH_INT, 4),
    U32(NATIVE_VECTOR_WIDTH_LONG, 1),
    U32(NATIVE_VECTOR_WIDTH_HALF, 8),
    U32(NATIVE_VECTOR_WIDTH_FLOAT, 1),
    U64(HALF_FP_CONFIG, FULL_IEEE),
    U64(SINGLE_FP_CONFIG, FULL_IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),

    U64(GLOBAL_MEM_SIZE, MEMORY_TOTAL_SIZE),
    U64(MAX_MEM_ALLOC_SIZE, MEMORY_MAX_ALLOCATION),
    U64(MAX_CONSTANT_BUFFER_SIZE, MEMORY_MAX_ALLOCATION),
    U32(MAX_CONSTANT_ARGS, 8),
    U64(MAX_PARAMETER_SIZE, 2048),
    U32(MEM_BASE_ADDR_ALIGN, 8 * ICD_BUFFER_ALIGNMENT),
    U32(MIN_DATA_TYPE_ALIGN_SIZE, ICD_BUFFER_ALIGNMENT),
    U32(GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE),
    U32(GLOBAL_MEM_CACHELINE_SIZE, 64),
    U64(GLOBAL_MEM_CACHE_SIZE, 1 << 20),
    U32(LOCAL_MEM_TYPE, CL_LOCAL),
    U32(ERROR_CORRECTION_SUPPORT, CL_FALSE),
    U32(HOST_UNIFIED_MEMORY, CL_FALSE),
    U64(MAX_GLOBAL_VARIABLE_SIZE, 64 << 10),
    U64(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, MEMORY_MAX_ALLOCATION),
    U64(PRINTF_BUFFER_SIZE, GPU_PRINTF_BUFFER_SIZE),
    U64(SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
    U64(HOST_MEM_CAPABILITIES_INTEL, SHARED_ACCESS),
    U64(DEVICE_MEM_CAPABILITIES_INTEL, SHARED_ACCESS),
    U64(SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, SHARED_ACCESS),
    U64(CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, 0),
    U64(SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, 0),
    U64(ATOMIC_MEMORY_CAPABILITIES, ATOMIC_ORDERS_AND_SCOPES),
    U64(ATOMIC_FENCE_CAPABILITIES, ATOMIC_ORDERS_AND_SCOPES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
    U32(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 64),
    U32(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 64),
    U32(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 64),
    U32(NON_UNIFORM_WORK_GROUP_SUPPORT, CL_TRUE),
    U32(GENERIC_ADDRESS_SPACE_SUPPORT, CL_TRUE),
    U32(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_TRUE),
    U32(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_TRUE),

    U32(NUM_SLICES_INTEL, 1),
    U32(NUM_SUB_SLICES_PER_SLICE_INTEL, 1),
    U32(NUM_THREADS_PER_EU_INTEL, 8),
    U64(FEATURE_CAPABILITIES_INTEL, 0),

    /* What the device lacks. */
    U32(PIPE_SUPPORT, CL_FALSE),
    U32(MAX_PIPE_ARGS, 0),
    U32(PIPE_MAX_ACTIVE_RESERVATIONS, 0),
    U32(PIPE_MAX_PACKET_SIZE, 0),
    U64(DEVICE_ENQUEUE_CAPABILITIES, 0),
    U64(QUEUE_ON_DEVICE_PROPERTIES, 0),
    U32(QUEUE_ON_DEVICE_PREFERRED_SIZE, 0),
    U32(QUEUE_ON_DEVICE_MAX_SIZE, 0),
    U32(MAX_ON_DEVICE_QUEUES, 0),
    U32(MAX_ON_DEVICE_EVENTS, 0),
    U64(PARENT_DEVICE, 0),
    U32(PARTITION_MAX_SUB_DEVICES, 0),
    U64(PARTITION_PROPERTIES, 0),
    U64(PARTITION_AFFINITY_DOMAIN, 0),
    U64(PARTITION_TYPE, 0),
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, NULL, 0},
};

/* In these lists a name that has "fp64" or "image" in it counts only for a GPU that has that. */
static const char *const extensions[] = {
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_create_command_queue",
    "cl_khr_pci_bus_info",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_intel_device_attribute_query",
    "cl_intel_required_subgroup_size",
    "cl_intel_spirv_subgroups",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_short",
    "cl_intel_subgroups_long",
    "cl_intel_unified_shared_memory",
};

static const char *const language_features[] = {
    "__opencl_c_int64",
    "__opencl_c_fp64",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
};

/* With a version of 0, the answer is text. */
static cl_int query_names(struct query query, const char *const *names, size_t count,
                          cl_version version)
{
    SCOPED(buffer) answer = {0};
    for (size_t i = 0; i < count; i++) {
        if ((strstr(names[i], "fp64") && !connection_offers_double()) ||
            (strstr(names[i], "image") && !connection_gpu()->has_images))
            continue;
        cl_name_version entry = {.version = version};
        snprintf(entry.name, sizeof entry.name, "%s", names[i]);
        if (version)
            buffer_append(&answer, &entry, sizeof entry);
        else
            buffer_printf(&answer, "%s ", names[i]);
    }
    return answer.failed ? CL_OUT_OF_HOST_MEMORY
                         : query_bytes(query, answer.data, answer.size + !version);
}

cl_int icd_query_extensions(struct query query, bool with_versions)
{
    const char *names[COUNT_OF(extensions) + EXTENSIONS_LIMIT];
    memcpy(names, extensions, sizeof extensions);
    size_t count =
        COUNT_OF(extensions) + extensions_list(connection_gpu(), names + COUNT_OF(extensions));
    return query_names(query, names, count, with_versions ? CL_MAKE_VERSION(1, 0, 0) : 0);
}

static void put_driver_version(char *version, size_t room)
{
    uint32_t hash = compiler_settings_hash();
    if (hash)
        snprintf(version, room, DRIVER_VERSION "+%08x", hash);
    else
        snprintf(version, room, DRIVER_VERSION);
}

static cl_int query_gpu(struct query query, cl_device_info name, const struct gpu *gpu)
{
    static const size_t widths[] = {8, 16, 32};
    size_t skipped = gpu->min_simd_width / 16;
    size_t sizes[] = {gpu->max_group_size, gpu->max_group_size, gpu->max_group_size};
    char title[128], version[32];
    put_driver_version(version, sizeof version);
    connection_name_gpu(title, sizeof title);
    const struct answer answers[] = {
        answer_text(CL_DEVICE_NAME, title),
        answer_text(CL_DRIVER_VERSION, version),
        ANSWER(CL_DEVICE_PLATFORM, cl_platform_id, &icd_platform),
        ANSWER(CL_DEVICE_ID_INTEL, cl_uint, gpu->pci_id),
        ANSWER(CL_DEVICE_IP_VERSION_INTEL, cl_version, gpu->ip_version),
        ANSWER(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, gpu->compute_units),
        ANSWER(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, cl_uint, gpu->compute_units),
        ANSWER(CL_DEVICE_PCI_BUS_INFO_KHR, cl_device_pci_bus_info_khr, 0),
        ANSWER(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, gpu->max_group_size),
        {CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes, sizeof sizes},
        ANSWER(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, gpu->max_group_size / gpu->min_simd_width),
        ANSWER(CL_DEVICE_MAX_NAMED_BARRIER_COUNT_KHR, cl_uint,
               gpu->has_named_barriers * GPU_BARRIERS),
        {CL_DEVICE_SUB_GROUP_SIZES_INTEL, widths + skipped,
         sizeof widths - skipped * sizeof *widths},
        ANSWER(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, gpu->local_size),
        ANSWER(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config,
               connection_offers_double() ? FULL_IEEE : 0),
        ANSWER(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, cl_uint, connection_offers_double()),
        ANSWER(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, cl_uint, connection_offers_double()),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}

static cl_int query_images(struct query query, cl_device_info name, uint32_t has_images)
{
    const struct answer answers[] = {
        U32(IMAGE_SUPPORT, has_images),
        U32(MAX_READ_IMAGE_ARGS, has_images * IMAGE_MAX_ARGUMENTS),
        U32(MAX_WRITE_IMAGE_ARGS, has_images * IMAGE_MAX_ARGUMENTS),
        U32(MAX_READ_WRITE_IMAGE_ARGS, has_images * IMAGE_MAX_ARGUMENTS),
        U32(MAX_SAMPLERS, has_images * IMAGE_MAX_SAMPLERS),
        U64(IMAGE2D_MAX_WIDTH, has_images * IMAGE_MAX_EXTENT),
        U64(IMAGE2D_MAX_HEIGHT, has_images * IMAGE_MAX_EXTENT),
        U64(IMAGE3D_MAX_WIDTH, has_images * IMAGE_MAX_EXTENT),
        U64(IMAGE3D_MAX_HEIGHT, has_images * IMAGE_MAX_EXTENT),
        U64(IMAGE3D_MAX_DEPTH, has_images * IMAGE_MAX_DEPTH),
        U64(IMAGE_MAX_BUFFER_SIZE, has_images * IMAGE_MAX_BUFFER_TEXELS),
        U64(IMAGE_MAX_ARRAY_SIZE, has_images * IMAGE_MAX_LAYERS),
        U32(IMAGE_PITCH_ALIGNMENT, has_images * IMAGE_PITCH_ALIGNMENT),
        U32(IMAGE_BASE_ADDRESS_ALIGNMENT, has_images * IMAGE_BASE_ALIGNMENT),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *value,
                       size_t *size)
{
    struct query query = {room, value, size};
    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    if (name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return icd_query_extensions(query, name != CL_DEVICE_EXTENSIONS);
    if (name == CL_DEVICE_OPENCL_C_FEATURES)
        return query_names(query, language_features, COUNT_OF(language_features),
                           CL_MAKE_VERSION(3, 0, 0));
    /* No name is in two tables, so the later ones refuse whatever did not fit in an earlier. */
    cl_int status = query_table(query, name, facts, COUNT_OF(facts));
    status = status ? query_images(query, name, connection_gpu()->has_images) : status;
    return status ? query_gpu(query, name, connection_gpu()) : status;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    if (platform && platform != &icd_platform)
        return CL_INVALID_PLATFORM;
    if (devices ? room == 0 : !count)
        return CL_INVALID_VALUE;
    bool found = type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT);
    if (count)
        *count = found;
    if (found && devices)
        devices[0] = &icd_device;
    return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int icd_check_devices(cl_uint count, const cl_device_id *devices)
{
    if ((count == 0) != (devices == NULL))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        if (devices[i] != &icd_device)
            return CL_INVALID_DEVICE;
    return CL_SUCCESS;
}

cl_int clRetainDevice(cl_device_id device)
{
    return icd_check_devices(1, &device);
}

cl_int clReleaseDevice(cl_device_id device)
{
    return icd_check_devices(1, &device);
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_time)
{
    if (!host_time)
        return CL_INVALID_VALUE;
    *host_time = work_clock();
    return icd_check_devices(1, &device);
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    if (!device_time || !host_time)
        return CL_INVALID_VALUE;
    *device_time = *host_time = work_clock();
    return icd_check_devices(1, &device);
}
