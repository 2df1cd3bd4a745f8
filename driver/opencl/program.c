/* Programs as objects. Building them is in build.c. */
#include "driver/opencl/program.h"

#include <stdlib.h>
#include <string.h>

#include "driver/compiler/binaries.h"
#include "driver/compiler/spirv-patch.h"

static void deinit_executable(struct executable *executable)
{
    device_module_unload(&executable->module);
    binaries_release_dumps(&executable->zebin, executable->dump_folder);
    buffer_deinit(&executable->zebin);
    free(executable->dump_folder);
}

static void deinit_program(void *handle)
{
    cl_program program = handle;
    program_reset(program);
    free(program->superseded.items);
    buffer_deinit(&program->input.bytes);
    clReleaseContext(program->context);
}

cl_program program_create(cl_context context)
{
    cl_program program = object_create(OBJECT_PROGRAM, sizeof *program, deinit_program, NULL);
    if (!program)
        return NULL;
    program->context = object_retain(context);
    program->status = CL_BUILD_NONE;
    return program;
}

void program_reset(cl_program program)
{
    struct executable last = {program->module, program->binary.bytes, program->dump_folder};
    bool is_in_use = program->launch_count > 0;
    if (!is_in_use || !ARRAY_APPEND(NULL, &program->superseded, last))
        deinit_executable(&last);
    while (!is_in_use && program->superseded.count)
        deinit_executable(&program->superseded.items[--program->superseded.count]);
    program->module = (struct device_module){0};
    program->binary.bytes = (struct buffer){0};
    free(program->options);
    buffer_deinit(&program->log);
    program->options = program->dump_folder = NULL;
    program->binary_type = CL_PROGRAM_BINARY_TYPE_NONE;
}

/* Takes over the input. `status` is what the caller thinks of it. */
static cl_program create_from(cl_context context, struct code *input, cl_int status,
                              cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        status = CL_INVALID_CONTEXT;
    cl_program program =
        status == CL_SUCCESS && !input->bytes.failed ? program_create(context) : NULL;
    if (program)
        program->input = *input;
    else
        buffer_deinit(&input->bytes);
    return object_result(program, program || status ? status : CL_OUT_OF_HOST_MEMORY, status_out);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status_out)
{
    struct code input = {.form = CODE_SOURCE};
    bool is_valid = count && strings;
    for (cl_uint i = 0; is_valid && i < count; i++) {
        is_valid = strings[i];
        if (is_valid)
            buffer_append(&input.bytes, strings[i],
                          lengths && lengths[i] ? strnlen(strings[i], lengths[i])
                                                : strlen(strings[i]));
    }
    return create_from(context, &input, is_valid ? CL_SUCCESS : CL_INVALID_VALUE, status_out);
}

cl_program clCreateProgramWithIL(cl_context context, const void *bytes, size_t size,
                                 cl_int *status_out)
{
    struct code input = {.form = CODE_SPIRV};
    if (bytes)
        buffer_append(&input.bytes, bytes, size);
    cl_int status = spirv_is_module(&input.bytes) ? CL_SUCCESS : CL_INVALID_VALUE;
    return create_from(context, &input, status, status_out);
}

/* A binary is what the compiler made, with nothing around it. */
static bool recognise(struct code *binary)
{
    struct error error;
    binary->form = compiler_form_of(&binary->bytes);
    if (binary->form != CODE_ZEBIN || device_module_fits(&binary->bytes, &error))
        return true;
    message_print("cannot use a program binary: %s", error.message);
    return false;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint device_count,
                                     const cl_device_id *devices, const size_t *sizes,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *status_out)
{
    struct code input = {0};
    cl_int status = icd_check_devices(device_count, devices);
    if (!device_count || !sizes || !sizes[0] || !binaries || !binaries[0])
        status = CL_INVALID_VALUE;
    if (status == CL_SUCCESS) {
        buffer_append(&input.bytes, binaries[0], sizes[0]);
        status = recognise(&input) ? CL_SUCCESS : CL_INVALID_BINARY;
    }
    for (cl_uint i = 0; binary_status && i < device_count; i++)
        binary_status[i] = status;
    cl_program program = create_from(context, &input, status, status_out);
    if (!program)
        return NULL;
    program->binary_type = input.form == CODE_ZEBIN   ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                           : input.form == CODE_SPIRV ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                                                      : CL_PROGRAM_BINARY_TYPE_LIBRARY;
    program->binary.form = input.form;
    buffer_append(&program->binary.bytes, input.bytes.data, input.bytes.size);
    return program;
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint id, size_t size,
                                          const void *value)
{
    if (!object_is(program, OBJECT_PROGRAM) || program->input.form != CODE_SPIRV)
        return CL_INVALID_PROGRAM;
    uint64_t number = 0;
    if (!value || size == 0 || size > sizeof number)
        return CL_INVALID_VALUE;
    memcpy(&number, value, size);
    return spirv_specialize(&program->input.bytes, id, number) ? CL_SUCCESS : CL_INVALID_SPEC_ID;
}

static cl_int query_binary(struct query query, cl_program program)
{
    const struct buffer *binary = &program->binary.bytes;
    if (query.value && query.room < sizeof(void *))
        return CL_INVALID_VALUE;
    void *target = query.value ? *(void **)query.value : NULL;
    if (target && binary->size)
        memcpy(target, binary->data, binary->size);
    if (target && program->dump_folder)
        binaries_remember(binary, &program->input, program->options, program->dump_folder);
    return QUERY_VALUE(query, void *, target);
}

static cl_int query_kernel_names(struct query query, const struct zebin *zebin)
{
    SCOPED(buffer) names = {0};
    for (size_t i = 0; i < zebin->kernel_count; i++)
        buffer_printf(&names, "%s%s", i ? ";" : "", zebin->kernels[i].info->name);
    return names.failed ? CL_OUT_OF_HOST_MEMORY
                        : query_bytes(query, buffer_text(&names), names.size + 1);
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size)
{
    struct query query = {room, value, size};
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    const struct code *input = &program->input;
    const struct zebin *zebin = program->module.zebin;
    if (!zebin && (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (name == CL_PROGRAM_BINARIES)
        return query_binary(query, program);
    if (name == CL_PROGRAM_KERNEL_NAMES)
        return query_kernel_names(query, zebin);
    const struct answer answers[] = {
        ANSWER(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->object.references),
        ANSWER(CL_PROGRAM_CONTEXT, cl_context, program->context),
        ANSWER(CL_PROGRAM_NUM_DEVICES, cl_uint, 1),
        ANSWER(CL_PROGRAM_DEVICES, cl_device_id, &icd_device),
        answer_text(CL_PROGRAM_SOURCE,
                    input->form == CODE_SOURCE ? buffer_text(&input->bytes) : ""),
        {CL_PROGRAM_IL, input->bytes.data, input->form == CODE_SPIRV ? input->bytes.size : 0},
        ANSWER(CL_PROGRAM_BINARY_SIZES, size_t, program->binary.bytes.size),
        ANSWER(CL_PROGRAM_NUM_KERNELS, size_t, zebin ? zebin->kernel_count : 0),
        ANSWER(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE),
        ANSWER(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != &icd_device)
        return CL_INVALID_DEVICE;
    struct query query = {room, value, size};
    /* Another thread may poll this during a build, while the rest changes. */
    if (name == CL_PROGRAM_BUILD_STATUS)
        return QUERY_VALUE(query, cl_build_status, program->status);
    const struct answer answers[] = {
        answer_text(CL_PROGRAM_BUILD_OPTIONS, program->options),
        answer_text(CL_PROGRAM_BUILD_LOG, buffer_text(&program->log)),
        ANSWER(CL_PROGRAM_BINARY_TYPE, cl_program_binary_type, program->binary_type),
        ANSWER(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t,
               program->module.zebin ? zebin_variables_size(program->module.zebin) : 0),
    };
    return query_table(query, name, answers, COUNT_OF(answers));
}
