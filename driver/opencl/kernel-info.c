/* What a kernel says about itself. */
#include <string.h>

#include "driver/opencl/program.h"

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    const struct answer answers[] = {
        answer_text(CL_KERNEL_FUNCTION_NAME, kernel->core.info->name),
        ANSWER(CL_KERNEL_NUM_ARGS, cl_uint, (cl_uint)kernel->core.info->arguments.count),
        ANSWER(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->object.references),
        ANSWER(CL_KERNEL_CONTEXT, cl_context, kernel->program->context),
        ANSWER(CL_KERNEL_PROGRAM, cl_program, kernel->program),
        answer_text(CL_KERNEL_ATTRIBUTES, kernel->core.info->attributes),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

static cl_kernel_arg_type_qualifier type_qualifiers(const char *words)
{
    words = words ? words : "";
    return (strstr(words, "const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (strstr(words, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (strstr(words, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                          void *value, size_t *size)
{
    static const cl_kernel_arg_address_qualifier spaces[] = {
        [ZEINFO_ARGUMENT_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [ZEINFO_ARGUMENT_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ZEINFO_ARGUMENT_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
        [ZEINFO_ARGUMENT_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
        [ZEINFO_ARGUMENT_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
        [ZEINFO_ARGUMENT_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
        [ZEINFO_ARGUMENT_PIPE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
    };
    static const cl_kernel_arg_access_qualifier accesses[] = {
        [ZEINFO_ACCESS_NONE] = CL_KERNEL_ARG_ACCESS_NONE,
        [ZEINFO_ACCESS_READ_ONLY] = CL_KERNEL_ARG_ACCESS_READ_ONLY,
        [ZEINFO_ACCESS_WRITE_ONLY] = CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
        [ZEINFO_ACCESS_READ_WRITE] = CL_KERNEL_ARG_ACCESS_READ_WRITE,
    };
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    if (index >= kernel->core.info->arguments.count)
        return CL_INVALID_ARG_INDEX;
    const struct zeinfo_argument *argument = &kernel->core.info->arguments.items[index];
    if (!argument->type_name)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    const struct answer answers[] = {
        ANSWER(CL_KERNEL_ARG_ADDRESS_QUALIFIER, cl_kernel_arg_address_qualifier,
               spaces[argument->kind]),
        ANSWER(CL_KERNEL_ARG_ACCESS_QUALIFIER, cl_kernel_arg_access_qualifier,
               accesses[argument->access]),
        answer_text(CL_KERNEL_ARG_TYPE_NAME, argument->type_name),
        ANSWER(CL_KERNEL_ARG_TYPE_QUALIFIER, cl_kernel_arg_type_qualifier,
               type_qualifiers(argument->type_qualifiers)),
        answer_text(CL_KERNEL_ARG_NAME, argument->name),
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

static cl_int check_kernel(cl_kernel kernel, cl_device_id device)
{
    if (!object_is(kernel, OBJECT_KERNEL))
        return CL_INVALID_KERNEL;
    return device ? icd_check_devices(1, &device) : CL_SUCCESS;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room, void *value,
                                size_t *size)
{
    cl_int status = check_kernel(kernel, device);
    if (status != CL_SUCCESS)
        return status;
    struct query query = {room, value, size};
    /* These two may read a file. */
    const char *dumps = kernel->program->dump_folder;
    if (name == CL_KERNEL_PRIVATE_MEM_SIZE)
        return QUERY_VALUE(query, cl_ulong, kernel_private_size(&kernel->core, dumps));
    if (name == CL_KERNEL_SPILL_MEM_SIZE_INTEL)
        return QUERY_VALUE(query, cl_ulong, kernel_spill_size(&kernel->core, dumps));
    const struct zeinfo_kernel *info = kernel->core.info;
    const uint32_t *required = info->required_group_size;
    const struct answer answers[] = {
        ANSWER(CL_KERNEL_WORK_GROUP_SIZE, size_t, kernel_max_group_size(&kernel->core)),
        {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, (size_t[3]){required[0], required[1], required[2]},
         sizeof(size_t[3])},
        ANSWER(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, info->simd_width),
        ANSWER(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, kernel_local_memory_size(&kernel->core)),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}

static cl_int query_for_group(struct query query, cl_kernel kernel, bool wants_count,
                              const size_t *sizes, size_t dimensions)
{
    if (!sizes || dimensions < 1 || dimensions > 3)
        return CL_INVALID_VALUE;
    size_t width = kernel->core.info->simd_width, items = 1;
    for (size_t i = 0; i < dimensions; i++)
        items *= sizes[i];
    return QUERY_VALUE(query, size_t, wants_count ? (items + width - 1) / width : width);
}

static cl_int query_group_for_count(struct query query, cl_kernel kernel, const size_t *count)
{
    if (!count)
        return CL_INVALID_VALUE;
    size_t width = kernel->core.info->simd_width;
    bool fits = *count <= kernel_max_group_size(&kernel->core) / width;
    size_t sizes[] = {fits ? *count * width : 0, fits, fits};
    return query_bytes(query, sizes,
                       query.value && query.room < sizeof sizes ? query.room : sizeof sizes);
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_size, const void *input, size_t room, void *value,
                               size_t *size)
{
    struct query query = {room, value, size};
    cl_int status = check_kernel(kernel, device);
    if (status != CL_SUCCESS)
        return status;
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE ||
        name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)
        return query_for_group(query, kernel, name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, input,
                               input_size / sizeof(size_t));
    if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT)
        return query_group_for_count(query, kernel, input_size == sizeof(size_t) ? input : NULL);
    const struct answer answers[] = {
        ANSWER(CL_KERNEL_MAX_NUM_SUB_GROUPS, size_t,
               kernel_max_group_size(&kernel->core) / kernel->core.info->simd_width),
        ANSWER(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t, 0),
        ANSWER(CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, size_t,
               kernel->core.info->required_sub_group_size),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}
