/* Builds and links modules, and finds what is in them. */
#include "driver/level-zero/module.h"

#include "base/message.h"
#include "base/text.h"
#include "driver/compiler/binaries.h"
#include "driver/compiler/spirv-patch.h"

struct _ze_module_build_log_handle_t {
    struct object object;
    struct buffer text;
};

ARRAY_STRUCT(objects, const struct code *);

static void deinit_log(void *handle)
{
    buffer_deinit(&((ze_module_build_log_handle_t)handle)->text);
}

/* `log` may be NULL. */
static ze_result_t hand_out_log(ze_result_t result, const struct buffer *text,
                                ze_module_build_log_handle_t *log)
{
    if (log && (*log = object_create(OBJECT_LOG, sizeof **log, deinit_log)))
        buffer_puts(&(*log)->text, buffer_text(text));
    if (result == ZE_RESULT_SUCCESS)
        return result;
    struct error error;
    error_format(&error, "%s", buffer_text(text));
    return driver_fail(result, &error);
}

ze_result_t zeModuleBuildLogDestroy(ze_module_build_log_handle_t log)
{
    return object_destroy(log, OBJECT_LOG);
}

ze_result_t zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *size, char *text)
{
    REQUIRE_HANDLE(log, LOG);
    return query_text(size, text, buffer_text(&log->text));
}

static void deinit_module(void *handle)
{
    ze_module_handle_t module = handle;
    device_module_unload(&module->loaded);
    binaries_release_dumps(&module->binary, module->dump_folder);
    FOR_EACH (input, &module->inputs)
        buffer_deinit(&input->bytes);
    free(module->inputs.items);
    buffer_deinit(&module->options);
    buffer_deinit(&module->binary);
    free(module->dump_folder);
}

/* IGC takes Level Zero's other options as they are. Intel's driver, too, respells these. */
static void add_options(struct buffer *options, const char *flags)
{
    static const char *const respelled[][2] = {
        {"-ze-opt-disable", "-cl-opt-disable"},  {"-ze-opt-level=0", "-cl-opt-disable"},
        {"-ze-opt-level=O0", "-cl-opt-disable"}, {"-ze-opt-level=1", "-ze-opt-level=O1"},
        {"-ze-opt-level=2", "-ze-opt-level=O2"},
    };
    for (const char *word = flags ? flags : ""; *(word += strspn(word, " \t\n"));) {
        size_t size = strcspn(word, " \t\n"), i = 0;
        while (i < COUNT_OF(respelled) &&
               (size != strlen(respelled[i][0]) || !text_starts_with(word, respelled[i][0])))
            i++;
        if (i < COUNT_OF(respelled))
            buffer_printf(options, "%s ", respelled[i][1]);
        else
            buffer_printf(options, "%.*s ", (int)size, word);
        word += size;
    }
}

static bool specialize(struct buffer *spirv, const ze_module_constants_t *constants,
                       struct error *error)
{
    for (uint32_t i = 0; constants && i < constants->numConstants; i++) {
        uint32_t id = constants->pConstantIds[i];
        uint64_t value = 0;
        size_t size = spirv_specialization_size(spirv, id);
        if (size == 0)
            return error_set(error, "the module has no specialization constant %u", id);
        memcpy(&value, constants->pConstantValues[i], size);
        spirv_specialize(spirv, id, value);
    }
    return true;
}

/* What each of a module's inputs has in its description. */
struct input {
    const uint8_t *bytes;
    size_t size;
    const char *flags;
    const ze_module_constants_t *constants;
};

static ze_result_t add_input(ze_module_handle_t module, enum code_form form, struct input given,
                             struct error *error)
{
    REQUIRE_POINTER(given.bytes);
    REQUIRE(given.size > 0, INVALID_SIZE);
    struct code *input = ARRAY_APPEND(NULL, &module->inputs, {.form = form});
    REQUIRE(input, OUT_OF_HOST_MEMORY);
    buffer_append(&input->bytes, given.bytes, given.size);
    add_options(&module->options, given.flags);
    REQUIRE(!input->bytes.failed && !module->options.failed, OUT_OF_HOST_MEMORY);
    if (form == CODE_ZEBIN) {
        REQUIRE(device_module_fits(&input->bytes, error), INVALID_NATIVE_BINARY);
        return ZE_RESULT_SUCCESS;
    }
    REQUIRE(spirv_is_module(&input->bytes) || error_set(error, "it is not SPIR-V"),
            MODULE_BUILD_FAILURE);
    REQUIRE(specialize(&input->bytes, given.constants, error), MODULE_BUILD_FAILURE);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t add_inputs(ze_module_handle_t module, const ze_module_desc_t *desc,
                              struct error *error)
{
    REQUIRE(desc->format == ZE_MODULE_FORMAT_IL_SPIRV || desc->format == ZE_MODULE_FORMAT_NATIVE,
            INVALID_ENUMERATION);
    enum code_form form = desc->format == ZE_MODULE_FORMAT_NATIVE ? CODE_ZEBIN : CODE_SPIRV;
    const ze_module_program_exp_desc_t *program =
        query_extension(desc->pNext, ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC);
    if (!program)
        return add_input(module, form,
                         (struct input){desc->pInputModule, desc->inputSize, desc->pBuildFlags,
                                        desc->pConstants},
                         error);
    REQUIRE(form == CODE_SPIRV, INVALID_ENUMERATION);
    REQUIRE_POINTER(program->pInputModules && program->inputSizes);
    REQUIRE(program->count > 0, INVALID_SIZE);
    ze_result_t result = ZE_RESULT_SUCCESS;
    for (uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < program->count; i++)
        result = add_input(module, form,
                           (struct input){program->pInputModules[i], program->inputSizes[i],
                                          program->pBuildFlags ? program->pBuildFlags[i] : NULL,
                                          program->pConstants ? program->pConstants[i] : NULL},
                           error);
    return result;
}

static void list_inputs(ze_module_handle_t module, struct objects *objects, struct arena *arena)
{
    FOR_EACH (input, &module->inputs)
        ARRAY_APPEND(arena, objects, input);
}

/* Makes one program of the objects, and loads it as the module unless it has imports. */
static bool build(ze_module_handle_t module, const struct objects *objects, bool may_import,
                  struct buffer *log)
{
    SCOPED(compilation) link = {.options = buffer_text(&module->options)};
    if (!compiler_link(&link, objects->items, objects->count, false)) {
        buffer_puts(log, buffer_text(&link.log));
        return false;
    }
    SCOPED(compilation)
    compilation = {.options = link.options,
                   .may_import = may_import,
                   .is_debuggable = objects->count > 1 && link.is_debuggable};
    bool ok = compiler_build(&compilation, &link.output, &module->loaded);
    buffer_puts(log, buffer_text(&compilation.log));
    if (!ok)
        return false;
    buffer_deinit(&module->binary);
    module->binary = compilation.output.bytes;
    compilation.output = (struct code){0};
    free(module->dump_folder);
    module->dump_folder = compilation.dump_folder ? strdup(compilation.dump_folder) : NULL;
    return true;
}

static ze_result_t make_module(ze_module_handle_t module, const ze_module_desc_t *desc,
                               struct buffer *log)
{
    struct error error = {""};
    ze_result_t result = add_inputs(module, desc, &error);
    if (error.message[0]) {
        message_print("cannot use a module: %s", error.message);
        buffer_printf(log, "%s\n", error.message);
    }
    if (result != ZE_RESULT_SUCCESS)
        return result;
    SCOPED(arena) arena = {0};
    struct objects objects = {0};
    list_inputs(module, &objects, &arena);
    REQUIRE(!arena.failed, OUT_OF_HOST_MEMORY);
    REQUIRE(build(module, &objects, true, log), MODULE_BUILD_FAILURE);
    module->has_imports = !module->loaded.zebin;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleCreate(ze_context_handle_t context, ze_device_handle_t device,
                           const ze_module_desc_t *desc, ze_module_handle_t *module,
                           ze_module_build_log_handle_t *log)
{
    REQUIRE_HANDLE(context, CONTEXT);
    REQUIRE_HANDLE(device, DEVICE);
    REQUIRE_POINTER(desc && module);
    *module = object_create(OBJECT_MODULE, sizeof **module, deinit_module);
    REQUIRE(*module, OUT_OF_HOST_MEMORY);
    SCOPED(buffer) text = {0};
    ze_result_t result = make_module(*module, desc, &text);
    if (result != ZE_RESULT_SUCCESS) {
        object_release(*module);
        *module = NULL;
    }
    return hand_out_log(result, &text, log);
}

ze_result_t zeModuleDestroy(ze_module_handle_t module)
{
    return object_destroy(module, OBJECT_MODULE);
}

static bool has_variables(ze_module_handle_t module)
{
    struct error ignored;
    struct zebin *zebin = zebin_parse(module->binary.data, module->binary.size, &ignored);
    bool found = !zebin || zebin_variables_size(zebin) > 0;
    zebin_destroy(zebin);
    return found;
}

/* A kernel runs as one block of code, so an importer is built again together with the others. It
 * would then have variables of its own where it should share theirs, so those are refused. */
static bool link_importer(ze_module_handle_t importer, uint32_t count,
                          const ze_module_handle_t *modules, struct buffer *log)
{
    SCOPED(arena) arena = {0};
    struct objects objects = {0};
    for (uint32_t i = 0; i < count; i++) {
        bool is_native = modules[i]->inputs.items[0].form == CODE_ZEBIN;
        if (count > 1 && (is_native || (modules[i] != importer && has_variables(modules[i])))) {
            buffer_printf(log, "igcdbg cannot link to a module that %s\n",
                          is_native ? "is a native binary" : "has program-scope variables");
            return false;
        }
        list_inputs(modules[i], &objects, &arena);
    }
    return !arena.failed && build(importer, &objects, false, log);
}

ze_result_t zeModuleDynamicLink(uint32_t count, ze_module_handle_t *modules,
                                ze_module_build_log_handle_t *log)
{
    REQUIRE_POINTER(modules);
    for (uint32_t i = 0; i < count; i++)
        REQUIRE_HANDLE(modules[i], MODULE);
    SCOPED(buffer) text = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = modules[i]->loaded.zebin || link_importer(modules[i], count, modules, &text);
    return hand_out_log(ok ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_LINK_FAILURE, &text, log);
}

ze_result_t zeModuleGetProperties(ze_module_handle_t module, ze_module_properties_t *properties)
{
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE_POINTER(properties);
    properties->flags = module->has_imports ? ZE_MODULE_PROPERTY_FLAG_IMPORTS : 0;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetNativeBinary(ze_module_handle_t module, size_t *size, uint8_t *binary)
{
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE_POINTER(size);
    *size = module->binary.size;
    if (!binary)
        return ZE_RESULT_SUCCESS;
    memcpy(binary, module->binary.data, *size);
    if (module->dump_folder)
        binaries_remember(&module->binary, module->inputs.items, buffer_text(&module->options),
                          module->dump_folder);
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetKernelNames(ze_module_handle_t module, uint32_t *count, const char **names)
{
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE_POINTER(count);
    const struct zebin *zebin = module->loaded.zebin;
    REQUIRE(zebin, INVALID_MODULE_UNLINKED);
    for (uint32_t i = query_count(count, names, (uint32_t)zebin->kernel_count); i-- > 0;)
        names[i] = zebin->kernels[i].info->name;
    return ZE_RESULT_SUCCESS;
}

ze_result_t zeModuleGetGlobalPointer(ze_module_handle_t module, const char *name, size_t *size,
                                     void **pointer)
{
    REQUIRE_HANDLE(module, MODULE);
    REQUIRE_POINTER(name);
    REQUIRE(module->loaded.zebin, INVALID_MODULE_UNLINKED);
    size_t found_size;
    void *found = device_module_find_variable(&module->loaded, name, &found_size);
    if (!found) {
        struct error error;
        error_format(&error,
                     "the module has no symbol for a variable %s; IGC keeps those with the "
                     "option -ze-take-global-address",
                     name);
        bool has_symbols = module->inputs.items[0].form == CODE_ZEBIN ||
                           strstr(buffer_text(&module->options), "take-global-address");
        return driver_fail(has_symbols ? ZE_RESULT_ERROR_INVALID_GLOBAL_NAME
                                       : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                           &error);
    }
    if (size)
        *size = found_size;
    if (pointer)
        *pointer = found;
    return ZE_RESULT_SUCCESS;
}
