/* Sampler objects. */
#include "driver/opencl/image.h"

static const cl_addressing_mode addressing_modes[ADDRESSING_COUNT] = {
    [ADDRESSING_NONE] = CL_ADDRESS_NONE,
    [ADDRESSING_CLAMP] = CL_ADDRESS_CLAMP,
    [ADDRESSING_CLAMP_TO_EDGE] = CL_ADDRESS_CLAMP_TO_EDGE,
    [ADDRESSING_REPEAT] = CL_ADDRESS_REPEAT,
    [ADDRESSING_MIRRORED_REPEAT] = CL_ADDRESS_MIRRORED_REPEAT,
};

static void deinit_sampler(void *handle)
{
    cl_sampler sampler = handle;
    buffer_deinit(&sampler->properties);
    clReleaseContext(sampler->context);
}

static cl_sampler create_sampler(cl_context context, cl_ulong normalized, cl_ulong addressing,
                                 cl_ulong filter, cl_int *status_out)
{
    struct sampler state = {0, normalized == CL_TRUE, filter == CL_FILTER_LINEAR};
    while (state.addressing < ADDRESSING_COUNT && addressing_modes[state.addressing] != addressing)
        state.addressing++;
    cl_int status = image_check_context(context);
    if (status == CL_SUCCESS && (normalized > CL_TRUE || state.addressing == ADDRESSING_COUNT ||
                                 (!state.is_linear && filter != CL_FILTER_NEAREST)))
        status = CL_INVALID_VALUE;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    cl_sampler sampler = object_create(OBJECT_SAMPLER, sizeof *sampler, deinit_sampler, status_out);
    if (sampler) {
        sampler->context = object_retain(context);
        sampler->state = state;
    }
    return sampler;
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status_out)
{
    return create_sampler(context, normalized, addressing, filter, status_out);
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *properties,
                                         cl_int *status_out)
{
    /* In the order of their names, from CL_SAMPLER_NORMALIZED_COORDS on. */
    cl_ulong values[] = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    bool is_given[COUNT_OF(values)] = {false};
    for (const cl_sampler_properties *pair = properties; pair && pair[0]; pair += 2) {
        cl_ulong index = pair[0] - CL_SAMPLER_NORMALIZED_COORDS;
        if (index >= COUNT_OF(values) || is_given[index])
            return object_result(NULL, CL_INVALID_VALUE, status_out);
        is_given[index] = true;
        values[index] = pair[1];
    }
    cl_sampler sampler = create_sampler(context, values[0], values[1], values[2], status_out);
    if (sampler)
        properties_copy(&sampler->properties, properties);
    return sampler;
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t room, void *value,
                        size_t *size)
{
    if (!object_is(sampler, OBJECT_SAMPLER))
        return CL_INVALID_SAMPLER;
    const struct sampler *state = &sampler->state;
    const struct answer answers[] = {
        ANSWER(CL_SAMPLER_REFERENCE_COUNT, cl_uint, sampler->object.references),
        ANSWER(CL_SAMPLER_CONTEXT, cl_context, sampler->context),
        ANSWER(CL_SAMPLER_NORMALIZED_COORDS, cl_bool, state->is_normalized),
        ANSWER(CL_SAMPLER_ADDRESSING_MODE, cl_addressing_mode, addressing_modes[state->addressing]),
        ANSWER(CL_SAMPLER_FILTER_MODE, cl_filter_mode,
               state->is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST),
        {CL_SAMPLER_PROPERTIES, sampler->properties.data, sampler->properties.size},
    };
    return query_table((struct query){room, value, size}, name, answers, COUNT_OF(answers));
}
