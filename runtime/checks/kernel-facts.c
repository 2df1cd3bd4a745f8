#include "runtime/checks/kernel-facts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/model-build.h"
#include "igc-dump/dump-tree.h"
#include "igc-dump/symbol-name.h"
#include "runtime/checks/barriers.h"
#include "runtime/nan/suspects.h"

#define WRAPPER_SUFFIX "dpex_kernel"

/* Numba's wrapper has nameless arguments. It passes them on, in order, to the Python function,
 * where the pointer of array `a` is "arg.a.2". */
static void name_arrays(struct kernel_facts *facts, const struct loaded_kernel *kernel)
{
    const struct zeinfo_kernel *info = kernel->info;
    size_t stem = strlen(kernel->name) - strlen(WRAPPER_SUFFIX), next = 0;
    bool is_inside = false;
    for (const uint32_t *at = NULL; (at = spirv_next(&facts->spirv_bytes, at));) {
        const char *name = spirv_name(&facts->spirv, word(at, RESULT));
        if (opcode(at) == SpvOpFunction)
            is_inside = strlen(name) == stem && strncmp(name, kernel->name, stem) == 0;
        if (!is_inside || opcode(at) != SpvOpFunctionParameter || !text_starts_with(name, "arg.") ||
            !text_ends_with(name, ".2") ||
            opcode(spirv_definition(&facts->spirv, at[TYPE])) != SpvOpTypePointer)
            continue;
        while (next < info->arguments.count &&
               info->arguments.items[next].kind == ZEINFO_ARGUMENT_VALUE)
            next++;
        if (next < info->arguments.count)
            facts->argument_names[next++] =
                arena_strndup(&facts->arena, name + 4, strcspn(name + 4, "."));
    }
}

static void read_dumps(struct kernel_facts *facts, const struct loaded_kernel *kernel,
                       struct open_dumps *dumps)
{
    struct error ignored;
    facts->model = open_dumps_load_model(dumps, kernel, &ignored);
    const struct dump_tree *tree = open_dumps_latest_tree(dumps);
    const struct dump_variant *variant = NULL;
    if (tree)
        dump_tree_find_patched(tree, kernel->name, kernel->code, kernel->code_size, &variant,
                               &ignored);
    if (variant) {
        if (dump_read(&variant->files[DUMP_SPIRV], &facts->spirv_bytes, &ignored) &&
            spirv_index_init(&facts->spirv, &facts->spirv_bytes) && facts->is_numbas)
            name_arrays(facts, kernel);
        facts->silent_barriers = barriers_find_silent(
            variant, shared_code_find(tree, variant, kernel->code, kernel->code_size), kernel,
            facts);
    }
    barriers_find_fences(kernel, facts);
}

struct kernel_facts *kernel_facts_load_from(struct open_dumps *dumps,
                                            const struct loaded_kernel *kernel)
{
    struct kernel_facts *facts = calloc(1, sizeof *facts);
    if (!facts)
        return NULL;
    const struct zeinfo_kernel *info = kernel->info;
    facts->kernel_id = kernel->id;
    facts->name = symbol_source_name(&facts->arena, arena_strdup(&facts->arena, kernel->name));
    facts->is_numbas = text_ends_with(kernel->name, WRAPPER_SUFFIX);
    facts->argument_names =
        arena_alloc(&facts->arena, info->arguments.count + 1, sizeof *facts->argument_names);
    if (facts->arena.failed) {
        kernel_facts_destroy(facts);
        return NULL;
    }
    for (size_t i = 0; i < info->arguments.count && !facts->is_numbas; i++) {
        const char *name = info->arguments.items[i].name;
        if (name && (isalpha((unsigned char)*name) || *name == '_'))
            facts->argument_names[i] = arena_strdup(&facts->arena, name);
    }
    if (kernel->dump_folder)
        read_dumps(facts, kernel, dumps);
    return facts;
}

struct kernel_facts *kernel_facts_load(const struct loaded_kernel *kernel)
{
    SCOPED(open_dumps) dumps = {0};
    return kernel_facts_load_from(&dumps, kernel);
}

void kernel_facts_destroy(struct kernel_facts *facts)
{
    if (!facts)
        return;
    model_destroy(facts->model);
    math_calls_deinit(&facts->math_calls);
    free(facts->spirv.ids);
    buffer_deinit(&facts->spirv_bytes);
    arena_deinit(&facts->arena);
    free(facts);
}

/* For smooth stepping, Triton's arithmetic that IGC has moved gets the line of the code around it.
 * A listing has its own line. */
static void take_exact_lines(struct kernel_facts *facts, const struct loaded_kernel *kernel)
{
    if (!facts->model || !facts->model->is_triton || model_is_marked(facts->model))
        return;
    SCOPED(model_folder) folder = {.is_for_listing = true};
    struct model *exact = model_load_in(&folder, kernel->dump_folder, kernel->name, kernel->code,
                                        kernel->code_size, &(struct error){0});
    if (exact) {
        model_destroy(facts->model);
        facts->model = exact;
    }
}

struct kernel_facts *kernel_facts_learn_math(const struct kernel_facts *facts,
                                             const struct loaded_kernel *kernel)
{
    struct kernel_facts *growing = (struct kernel_facts *)facts;
    if (facts->float_types)
        return growing;
    take_exact_lines(growing, kernel);
    growing->float_types = suspects_types_of(kernel);
    math_calls_read(&growing->math_calls, &facts->spirv_bytes, &facts->spirv, kernel->name);
    return growing;
}
