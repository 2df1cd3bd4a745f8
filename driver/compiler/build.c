/* Builds a program with its traps. Those go into SPIR-V, so OpenCL C is first built as it is, which
 * leaves its SPIR-V among the dumps, and is built again from that only if it needs any. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "driver/compiler/binaries.h"
#include "driver/compiler/compiler.h"
#include "driver/compiler/traps/traps.h"
#include "runtime/protocol/kept-text.h"

#define DUMP_PREFIX "OCL_asm"

static void read_dumped_spirv(struct compilation *compilation, struct buffer *module)
{
    struct file_paths dumps =
        file_list(compilation->dump_folder, DUMP_PREFIX "*.spv", &compilation->arena);
    struct error ignored;
    for (size_t i = 0; i < dumps.count && !module->size; i++)
        file_read(dumps.items[i], module, &ignored);
}

/* What the device itself has put in the folder, such as headers, stays. */
static void forget_build(struct compilation *compilation)
{
    struct file_paths dumps =
        file_list(compilation->dump_folder, DUMP_PREFIX "*", &compilation->arena);
    FOR_EACH (path, &dumps)
        unlink(*path);
    buffer_deinit(&compilation->output.bytes);
    buffer_deinit(&compilation->log);
}

static bool build_trapped(struct compilation *compilation, const struct code *input,
                          const struct code *trapped)
{
    /* Only the first build of a source has the front end's warnings. */
    SCOPED(buffer) first_log = compilation->log;
    compilation->log = (struct buffer){0};
    forget_build(compilation);
    bool ok = compiler_make_plain_zebin(compilation, trapped);
    if (ok && input->form == CODE_SOURCE) {
        buffer_truncate(&compilation->log, 0);
        buffer_puts(&compilation->log, buffer_text(&first_log));
    }
    if (ok)
        return true;
    forget_build(compilation);
    ok = compiler_make_plain_zebin(compilation, input);
    if (ok)
        message_print("IGC could build this program only without traps, so bad indices into its "
                      "own arrays and Numba's exceptions will not be reported");
    return ok;
}

static bool make_zebin(struct compilation *compilation, const struct code *input)
{
    const char *setting = getenv(TRAPS_VARIABLE);
    if (input->form == CODE_BITCODE || (setting && strcmp(setting, "0") == 0))
        return compiler_make_plain_zebin(compilation, input);
    SCOPED(buffer) dumped = {0};
    if (input->form == CODE_SOURCE) {
        if (!compiler_make_plain_zebin(compilation, input))
            return false;
        read_dumped_spirv(compilation, &dumped);
    }
    const struct buffer *module = input->form == CODE_SOURCE ? &dumped : &input->bytes;
    struct code trapped = {.form = CODE_SPIRV};
    bool ok = traps_add(module, &trapped.bytes)
                  ? build_trapped(compilation, input, &trapped)
                  : input->form == CODE_SOURCE || compiler_make_plain_zebin(compilation, input);
    buffer_deinit(&trapped.bytes);
    return ok;
}

/* This comes last, so that the cache does not keep it: a template may move while its text stays. */
static void write_templates(struct compilation *compilation)
{
    const struct buffer *templates = &compilation->templates;
    const char *path =
        arena_printf(&compilation->arena, "%s/" KEPT_TEXT_TEMPLATES, compilation->dump_folder);
    struct error ignored;
    if (path && strspn(buffer_text(templates), "\n") < templates->size && !templates->failed)
        file_write(path, templates->data, templates->size, &ignored);
}

bool compiler_make_zebin(struct compilation *compilation, const struct code *input)
{
    if (!make_zebin(compilation, input))
        return false;
    write_templates(compilation);
    return true;
}

bool compiler_build(struct compilation *compilation, const struct code *input,
                    struct device_module *module)
{
    struct error error;
    bool ok = input->form == CODE_ZEBIN ? compiler_make_object(compilation, input)
                                        : compiler_make_zebin(compilation, input);
    if (ok && input->form == CODE_ZEBIN)
        compilation->dump_folder = binaries_find_dumps(&input->bytes, &compilation->arena);
    if (ok && !(ok = device_module_load(module, &compilation->output.bytes,
                                        compilation->dump_folder, &error)))
        buffer_printf(&compilation->log, "cannot load the program: %s\n", error.message);
    /* dpctl and numba-dpex do not show the log. */
    if (!ok && input->form != CODE_SOURCE && !compilation->has_complained)
        message_print("IGC could not build a program:\n%s", buffer_text(&compilation->log));
    return ok;
}
