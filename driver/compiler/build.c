/* Builds a program with its traps. Those go into SPIR-V, so OpenCL C is first built as it is, which
 * leaves its SPIR-V among the dumps, and is built again from that only if it needs any, or a
 * repair. Likewise a build that shows a known bug of IGC's is made again with its cure. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/igc2.h"
#include "base/message.h"
#include "driver/compiler/binaries.h"
#include "driver/compiler/compiler.h"
#include "driver/compiler/known-bugs.h"
#include "driver/compiler/spirv-patch.h"
#include "driver/compiler/spirv-results.h"
#include "driver/compiler/spirv-slots.h"
#include "driver/compiler/sub-groups.h"
#include "driver/compiler/traps/traps.h"
#include "igc-dump/dump-changes.h"
#include "igc-dump/spirv.h"
#include "runtime/protocol/kept-text.h"
#include "runtime/protocol/protocol.h"
#include "runtime/protocol/wrong-sizes.h"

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
    if (compilation->has_lost_write)
        return;
    struct file_paths dumps =
        file_list(compilation->dump_folder, DUMP_PREFIX "*", &compilation->arena);
    FOR_EACH (path, &dumps)
        unlink(*path);
    buffer_deinit(&compilation->output.bytes);
    buffer_deinit(&compilation->log);
}

/* What is known of the latest build of a program. */
struct outcome {
    unsigned bugs, failed_cures;
    bool has_traps, lacks_variables;
    /* The `wrong_sizes` of the last build that had any. */
    const char *wrong_sizes;
};

static bool try_quietly(struct compilation *compilation, const struct code *input)
{
    bool was_quiet = compilation->is_quiet;
    compilation->is_quiet = true;
    bool ok = compiler_make_plain_zebin(compilation, input);
    compilation->is_quiet = was_quiet;
    return ok;
}

/* Each pass adds a cure, so there are few. If a cure breaks the build, those before it stay. */
static bool build_cured(struct compilation *compilation, const struct code *input,
                        struct outcome *outcome)
{
    if (!compiler_make_plain_zebin(compilation, input))
        return false;
    for (bool may_cure = compiler_may_change_code();;) {
        unsigned cures = compilation->cures;
        outcome->bugs = known_bugs_find(compilation);
        if (compilation->wrong_sizes.size)
            outcome->wrong_sizes =
                arena_strdup(&compilation->arena, buffer_text(&compilation->wrong_sizes));
        if (may_cure)
            compilation->cures |= known_bugs_curable(outcome->bugs & ~outcome->failed_cures);
        if (compilation->cures == cures)
            return true;
        forget_build(compilation);
        if (try_quietly(compilation, input))
            continue;
        outcome->failed_cures |= compilation->cures & ~cures;
        compilation->cures = cures;
        forget_build(compilation);
        return compiler_make_plain_zebin(compilation, input);
    }
}

/* Replaces the latest build of `input` with one of `changed`. */
static bool build_again(struct compilation *compilation, const struct code *input,
                        const struct code *changed, struct outcome *outcome)
{
    /* Only the first build of a source has the front end's warnings. */
    SCOPED(buffer) first_log = compilation->log;
    compilation->log = (struct buffer){0};
    forget_build(compilation);
    bool ok = build_cured(compilation, changed, outcome);
    if (ok && input->form == CODE_SOURCE) {
        buffer_truncate(&compilation->log, 0);
        buffer_puts(&compilation->log, buffer_text(&first_log));
    }
    return ok;
}

static bool build_trapped(struct compilation *compilation, const struct code *input,
                          const struct code *trapped, struct outcome *outcome)
{
    outcome->has_traps = build_again(compilation, input, trapped, outcome);
    if (outcome->has_traps)
        return true;
    forget_build(compilation);
    bool ok = build_cured(compilation, input, outcome);
    if (ok)
        message_print("IGC could build this program only without traps, so bad indices into its "
                      "own arrays and Numba's exceptions will not be reported");
    return ok;
}

/* `module` is the SPIR-V of the latest build. */
static bool build_without_variables(struct compilation *compilation, const struct code *input,
                                    const struct buffer *module, struct outcome *outcome)
{
    struct code bare = {.form = CODE_SPIRV};
    spirv_drop_variables(module, &bare.bytes);
    outcome->lacks_variables = build_again(compilation, input, &bare, outcome);
    buffer_deinit(&bare.bytes);
    if (outcome->lacks_variables && !compilation->is_quiet)
        message_print("this IGC miscompiles a program if it must keep track of the variables, so "
                      "they cannot be shown; -cl-opt-disable keeps them");
    return outcome->lacks_variables;
}

/* SPIR-V is repaired only if IGC cannot build it otherwise. */
static bool build_untouched(struct compilation *compilation, const struct code *input,
                            struct outcome *outcome)
{
    if (input->form != CODE_SPIRV)
        return build_cured(compilation, input, outcome);
    bool was_quiet = compilation->is_quiet;
    compilation->is_quiet = compilation->keeps_spirv = true;
    bool ok = build_cured(compilation, input, outcome);
    compilation->is_quiet = was_quiet;
    compilation->keeps_spirv = false;
    if (ok)
        return true;
    forget_build(compilation);
    ok = build_cured(compilation, input, outcome);
    if (ok && compilation->is_repaired && !was_quiet && !compiler_may_change_code())
        message_print("IGC cannot build a program as it is, so its SPIR-V is repaired in spite of "
                      "%s=0",
                      TRAPS_VARIABLE);
    return ok;
}

/* The marked build has its own stores between the lines. */
static bool build_tritons(struct compilation *compilation, const struct code *input,
                          struct outcome *outcome)
{
    struct code apart = {.form = CODE_SPIRV};
    outcome->has_traps = input->form == CODE_SPIRV && !getenv(PROTOCOL_DEBUG_BUILD_VARIABLE) &&
                         traps_add(&input->bytes, TRAPS_FROM_TRITON, &apart.bytes);
    bool ok = build_untouched(compilation, outcome->has_traps ? &apart : input, outcome);
    buffer_deinit(&apart.bytes);
    return ok;
}

/* Of `int x; if (c) x = 5;` the front end makes `x = 5`, before a trap can be added. So for the
 * race check, a program that has such a variable is not optimised. */
static bool build_source(struct compilation *compilation, const struct code *input,
                         struct outcome *outcome)
{
    compilation->looks_for_unset = getenv(PROTOCOL_RACES_VARIABLE);
    bool ok = build_cured(compilation, input, outcome);
    bool has_unset =
        compilation->looks_for_unset && strstr(buffer_text(&compilation->log), UNSET_WORDS);
    compilation->looks_for_unset = false;
    if (!has_unset)
        return ok;
    compilation->must_not_optimise = true;
    forget_build(compilation);
    return build_cured(compilation, input, outcome);
}

static bool make_zebin(struct compilation *compilation, const struct code *input,
                       struct outcome *outcome)
{
    if (input->form == CODE_BITCODE || !compiler_may_change_code())
        return build_untouched(compilation, input, outcome);
    if (compiler_is_tritons(compilation))
        return build_tritons(compilation, input, outcome);
    SCOPED(buffer) dumped = {0};
    if (input->form == CODE_SOURCE) {
        if (!build_source(compilation, input, outcome))
            return false;
        read_dumped_spirv(compilation, &dumped);
    }
    const struct buffer *module = input->form == CODE_SOURCE ? &dumped : &input->bytes;
    struct code trapped = {.form = CODE_SPIRV};
    SCOPED(buffer) with_results = {0};
    bool has_results = compilation->has_marked_jumps && spirv_results_add(module, &with_results);
    const struct buffer *changed = has_results ? &with_results : module;
    SCOPED(buffer) with_slots = {0};
    if (compilation->has_marked_jumps && spirv_slots_add(changed, &with_slots))
        changed = &with_slots;
    bool has_traps =
        !compilation->omits_traps &&
        traps_add(changed, input->form == CODE_SOURCE ? TRAPS_FROM_SOURCE : TRAPS_FROM_SPIRV,
                  &trapped.bytes);
    bool needs_rebuild =
        changed != module || (compilation->is_unoptimised && spirv_needs_optimiser(&dumped));
    if (!has_traps && needs_rebuild)
        buffer_append(&trapped.bytes, changed->data, changed->size);
    bool ok = has_traps || needs_rebuild
                  ? build_trapped(compilation, input, &trapped, outcome)
                  : input->form == CODE_SOURCE || build_cured(compilation, input, outcome);
    const struct buffer *built = outcome->has_traps ? &trapped.bytes : module;
    if (ok && known_bugs_come_of_variables(outcome->bugs) && spirv_is_module(built))
        ok = build_without_variables(compilation, input, built, outcome);
    outcome->has_traps &= has_traps;
    buffer_deinit(&trapped.bytes);
    return ok;
}

static bool write_note(struct compilation *compilation, const char *name, const struct buffer *text)
{
    const char *path = arena_printf(&compilation->arena, "%s/%s", compilation->dump_folder, name);
    struct error error;
    bool ok = path && !text->failed ? file_write(path, text->data, text->size, &error)
                                    : error_no_memory(&error);
    return ok || compiler_lose_write(compilation, &error);
}

static bool write_changes(struct compilation *compilation, const struct outcome *outcome)
{
    SCOPED(buffer) changes = {0};
    buffer_puts(&changes, outcome->has_traps ? "traps\n" : "");
    buffer_puts(&changes, compilation->is_repaired ? "repaired SPIR-V\n" : "");
    buffer_puts(&changes, compilation->has_marked_jumps ? "stores before jumps\n" : "");
    buffer_puts(&changes, compilation->must_not_optimise ? "-cl-opt-disable\n" : "");
    buffer_puts(&changes, outcome->lacks_variables ? "no variables\n" : "");
    known_bugs_list_cures(compilation->cures, &changes);
    return (!changes.size || write_note(compilation, DUMP_CHANGES_FILE, &changes)) &&
           (!compilation->wrong_sizes.size ||
            write_note(compilation, WRONG_SIZES_FILE, &compilation->wrong_sizes));
}

bool compiler_make_cured_zebin(struct compilation *compilation, const struct code *input)
{
    struct outcome outcome = {0};
    return build_cured(compilation, input, &outcome) && write_changes(compilation, &outcome);
}

/* This comes last, so that the cache does not keep it: a template may move while its text stays. */
static bool write_templates(struct compilation *compilation)
{
    const struct buffer *templates = &compilation->templates;
    return strspn(buffer_text(templates), "\n") == templates->size ||
           write_note(compilation, KEPT_TEXT_TEMPLATES, templates);
}

bool compiler_make_zebin(struct compilation *compilation, const struct code *input)
{
    struct outcome outcome = {0};
    if (!make_zebin(compilation, input, &outcome))
        return false;
    if (!compilation->is_quiet)
        known_bugs_warn(outcome.bugs, compilation->cures, outcome.failed_cures);
    /* A debug build has its calls from our options, not from the user's. */
    if (!compilation->is_quiet && outcome.wrong_sizes && !compilation->wrong_sizes.size &&
        !getenv(PROTOCOL_DEBUG_BUILD_VARIABLE))
        sub_groups_tell_of_cure(outcome.wrong_sizes);
    return write_changes(compilation, &outcome) && write_templates(compilation);
}

bool compiler_build(struct compilation *compilation, const struct code *input,
                    struct device_module *module)
{
    struct error error;
    bool ok = input->form == CODE_ZEBIN ? compiler_make_object(compilation, input)
                                        : compiler_make_zebin(compilation, input);
    if (ok && input->form == CODE_ZEBIN)
        compilation->dump_folder = binaries_find_dumps(&input->bytes, &compilation->arena);
    if (ok && compilation->may_import && device_module_imports(&compilation->output.bytes, &error))
        buffer_printf(&compilation->log, "%s\n", error.message);
    else if (ok && !(ok = device_module_load(module, &compilation->output.bytes,
                                             compilation->dump_folder, &error)))
        buffer_printf(&compilation->log, "cannot load the program: %s\n", error.message);
    /* dpctl and numba-dpex do not show the log. */
    if (!ok && input->form != CODE_SOURCE && !compilation->has_complained)
        message_print("IGC could not build a program:\n%s", buffer_text(&compilation->log));
    if (!compilation->output.bytes.size && input->form == CODE_SPIRV &&
        spirv_find_set(&input->bytes, "NonSemantic.Shader.DebugInfo"))
        message_print(
            "its debug information is of the kind that 'icpx -g' writes, which needs IGC 2; "
            "%s installs that, and IGCDBG_OCLOC chooses it",
            IGC2_INSTALLER);
    return ok;
}
