/* Builds, compiles and links programs. Each is done by the time its call returns. */
#include <string.h>

#include "driver/opencl/program.h"

typedef void notify_function(cl_program program, void *data);

/* ocloc has one exit status for all failures. */
static cl_int failure(cl_program program, cl_int of_options, cl_int other)
{
    return compiler_refused_an_option(&program->log) ? of_options : other;
}

static cl_int begin(cl_program program, cl_uint device_count, const cl_device_id *devices,
                    const char *options)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    cl_int status = icd_check_devices(device_count, devices);
    if (status != CL_SUCCESS)
        return status;
    if (program->kernel_count > 0)
        return CL_INVALID_OPERATION;
    program_reset(program);
    program->options = strdup(options ? options : "");
    program->allows_uneven_groups = compiler_allows_uneven_groups(options);
    return program->options ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* The program takes the compilation's log, and its output unless `type` is NONE. */
static void finish(cl_program program, struct compilation *compilation, cl_program_binary_type type)
{
    buffer_puts(&program->log, buffer_text(&compilation->log));
    program->status = type == CL_PROGRAM_BINARY_TYPE_NONE ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    program->binary_type = type;
    if (program->status == CL_BUILD_SUCCESS) {
        program->binary = compilation->output;
        compilation->output = (struct code){0};
    }
}

static bool make_executable(cl_program program, const struct code *input,
                            struct compilation *compilation)
{
    bool ok = compiler_build(compilation, input, &program->module);
    program->dump_folder = ok && compilation->dump_folder ? strdup(compilation->dump_folder) : NULL;
    finish(program, compilation,
           ok ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE : CL_PROGRAM_BINARY_TYPE_NONE);
    return ok;
}

static const char *options_of_binary(cl_program program, struct arena *arena)
{
    struct cursor stored = elf_file_contents(&program->module.zebin->elf, ".misc.buildOptions");
    const char *options =
        stored.size ? arena_strndup(arena, (const char *)stored.data, stored.size) : NULL;
    return options ? options : program->options;
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                      const char *options, notify_function *notify, void *data)
{
    /* The result of linking has nothing to be built from. */
    if (object_is(program, OBJECT_PROGRAM) && !program->input.bytes.data)
        return program->module.zebin ? CL_SUCCESS : CL_INVALID_OPERATION;
    cl_int status = begin(program, device_count, devices, options);
    if (status != CL_SUCCESS)
        return status;
    SCOPED(compilation) compilation = {.options = options};
    if (!make_executable(program, &program->input, &compilation))
        status = failure(program, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE);
    else if (program->input.form == CODE_ZEBIN)
        program->allows_uneven_groups =
            compiler_allows_uneven_groups(options_of_binary(program, &compilation.arena));
    if (notify)
        notify(program, data);
    return status;
}

static cl_int list_headers(struct compilation *compilation, cl_uint count,
                           const cl_program *programs, const char **names)
{
    struct compiler_header *headers = arena_alloc(&compilation->arena, count + 1, sizeof *headers);
    if (!headers)
        return CL_OUT_OF_HOST_MEMORY;
    for (cl_uint i = 0; i < count; i++) {
        if (!programs || !names || !names[i])
            return CL_INVALID_VALUE;
        if (!object_is(programs[i], OBJECT_PROGRAM))
            return CL_INVALID_PROGRAM;
        headers[i] = (struct compiler_header){names[i], buffer_text(&programs[i]->input.bytes)};
    }
    compilation->headers = headers;
    compilation->header_count = count;
    return CL_SUCCESS;
}

cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, notify_function *notify, void *data)
{
    if (object_is(program, OBJECT_PROGRAM) &&
        (!program->input.bytes.data || program->input.form == CODE_ZEBIN))
        return CL_INVALID_OPERATION;
    SCOPED(compilation) compilation = {.options = options};
    cl_int status = list_headers(&compilation, header_count, headers, header_names);
    if (status == CL_SUCCESS)
        status = begin(program, device_count, devices, options);
    if (status != CL_SUCCESS)
        return status;
    bool ok = compiler_make_object(&compilation, &program->input);
    finish(program, &compilation,
           ok ? CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT : CL_PROGRAM_BINARY_TYPE_NONE);
    if (!ok)
        status = failure(program, CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE);
    if (notify)
        notify(program, data);
    return status;
}

static cl_int check_objects(cl_uint count, const cl_program *inputs)
{
    if (count == 0 || !inputs)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!object_is(inputs[i], OBJECT_PROGRAM))
            return CL_INVALID_PROGRAM;
        if (inputs[i]->binary_type != CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT &&
            inputs[i]->binary_type != CL_PROGRAM_BINARY_TYPE_LIBRARY)
            return CL_INVALID_OPERATION;
    }
    return CL_SUCCESS;
}

/* Machine code is made only after linking, so these options of the objects are needed again. */
static const char *options_for_code(struct arena *arena, const char *options, cl_uint count,
                                    const cl_program *inputs)
{
    static const char *const carried[] = {"-g", "-cl-opt-disable"};
    for (size_t i = 0; i < COUNT_OF(carried); i++) {
        const char *word = arena_printf(arena, " %s ", carried[i]);
        bool found = false;
        for (cl_uint j = 0; word && j < count && !found; j++) {
            const char *given = inputs[j]->options ? inputs[j]->options : "";
            given = arena_printf(arena, " %s ", given);
            found = given && strstr(given, word);
        }
        if (found && options)
            options = arena_printf(arena, "%s %s", options, carried[i]);
    }
    return options;
}

static bool link_program(cl_program program, cl_uint count, const cl_program *inputs)
{
    SCOPED(compilation) link = {0};
    link.options = options_for_code(&link.arena, program->options, count, inputs);
    const struct code **objects = arena_alloc(&link.arena, count, sizeof *objects);
    for (cl_uint i = 0; objects && i < count; i++)
        objects[i] = &inputs[i]->binary;
    program->allows_uneven_groups = true;
    for (cl_uint i = 0; i < count; i++)
        program->allows_uneven_groups &= inputs[i]->allows_uneven_groups;
    bool is_library = strstr(program->options, "-create-library");
    bool ok = objects && compiler_link(&link, objects, count, is_library);
    if (!ok || is_library) {
        finish(program, &link, ok ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_NONE);
        return ok;
    }
    SCOPED(compilation)
    compilation = {.options = link.options, .is_debuggable = link.is_debuggable};
    return make_executable(program, &link.output, &compilation);
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                         const char *options, cl_uint count, const cl_program *inputs,
                         notify_function *notify, void *data, cl_int *status_out)
{
    cl_int status =
        object_is(context, OBJECT_CONTEXT) ? check_objects(count, inputs) : CL_INVALID_CONTEXT;
    if (status != CL_SUCCESS)
        return object_result(NULL, status, status_out);
    cl_program program = program_create(context);
    status = program ? begin(program, device_count, devices, options) : CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS) {
        clReleaseProgram(program);
        return object_result(NULL, status, status_out);
    }
    bool ok = link_program(program, count, inputs);
    if (notify)
        notify(program, data);
    return object_result(program, ok ? CL_SUCCESS : CL_LINK_PROGRAM_FAILURE, status_out);
}
