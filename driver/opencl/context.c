/* Contexts. */
#include "driver/opencl/icd.h"

void properties_copy(struct buffer *copy, const void *list)
{
    const uint64_t *words = list;
    size_t count = 0;
    while (words && words[count])
        count += 2;
    if (words)
        buffer_append(copy, words, (count + 1) * sizeof *words);
}

static cl_int check_properties(const cl_context_properties *list)
{
    for (; list && list[0]; list += 2) {
        if (list[0] == CL_CONTEXT_PLATFORM && (cl_platform_id)list[1] != &icd_platform)
            return CL_INVALID_PLATFORM;
        if (list[0] != CL_CONTEXT_PLATFORM && list[0] != CL_CONTEXT_INTEROP_USER_SYNC)
            return CL_INVALID_PROPERTY;
    }
    return CL_SUCCESS;
}

static void deinit_context(void *handle)
{
    buffer_deinit(&((cl_context)handle)->properties);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint device_count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status_out)
{
    cl_int status = devices ? icd_check_devices(device_count, devices) : CL_INVALID_VALUE;
    if (status == CL_SUCCESS)
        status = check_properties(properties);
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    cl_context context = object_create(OBJECT_CONTEXT, sizeof *context, deinit_context, status_out);
    if (!context)
        return NULL;
    properties_copy(&context->properties, properties);
    context->notify = notify;
    context->notify_data = data;
    return context;
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   void (*notify)(const char *, const void *, size_t, void *),
                                   void *data, cl_int *status_out)
{
    cl_device_id device;
    cl_int status = clGetDeviceIDs(&icd_platform, type, 1, &device, NULL);
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    return clCreateContext(properties, 1, &device, notify, data, status_out);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *value,
                        size_t *size)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return CL_INVALID_CONTEXT;
    const struct answer answers[] = {
        ANSWER(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->object.references),
        ANSWER(CL_CONTEXT_NUM_DEVICES, cl_uint, 1),
        ANSWER(CL_CONTEXT_DEVICES, cl_device_id, &icd_device),
        {CL_CONTEXT_PROPERTIES, context->properties.data, context->properties.size},
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}

void context_notify(cl_context context, const struct error *error)
{
    if (context->notify)
        context->notify(error->message, NULL, 0, context->notify_data);
}

void context_complain(cl_context context, const struct error *error)
{
    message_print("%s", error->message);
    context_notify(context, error);
}
