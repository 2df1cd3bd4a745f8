#include "dwarf/model-build.h"

#include <dwarf.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "dwarf/language/language.h"
#include "dwarf/marked/marked.h"
#include "dwarf/read/dropped-arguments.h"
#include "dwarf/read/sycl-scopes.h"
#include "dwarf/rebuild/rebuild.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/llvm-metadata.h"

static void describe_unit(struct builder *builder, const struct die *root)
{
    struct model *model = builder->model;
    model->producer = builder_string(builder, root, DW_AT_producer);
    model->directory = builder_string(builder, root, DW_AT_comp_dir);
    if (model->simd_width == 0)
        model->simd_width = die_number(root, DW_AT_INTEL_SIMD_WIDTH);

    /* A file that a runtime has linked has real addresses in its DWARF. */
    const struct elf_file *elf = builder->sources->elf;
    const struct elf_section *code = debug_elf_code(elf);
    if (elf->type == ET_EXEC && code && die_number(root, DW_AT_low_pc) >= code->address)
        builder->code_address = code->address;
}

/* Only Triton's frames can be rebuilt from the IR alone. */
static void take_producer_from_ir(struct builder *builder)
{
    const struct llvm_module *ir = builder->sources->ir;
    for (uint32_t node = 0; ir && node < ir->metadata.count; node++) {
        const char *producer = metadata_is(ir, node, "DICompileUnit")
                                   ? metadata_string(ir, node, "producer", &builder->scratch)
                                   : NULL;
        if (language_of(0, producer)->nameless_calls)
            builder->model->producer = builder_text(builder, producer);
    }
}

static const struct language *choose_language(struct builder *builder)
{
    const struct die_tree *tree = builder->tree;
    const struct language *language =
        language_of(tree->units.count ? die_number(tree->units.items[0]->root, DW_AT_language) : 0,
                    builder->model->producer);
    builder->has_fillers = language->has_fillers;
    builder->inlines_as_kernel = language->nameless_calls != NULL;
    builder->model->is_triton = language == &triton_language;
    builder->model->is_python = language->read_source == python_read;
    return language;
}

/* The default build gives a function a variable for its result, which is not the user's. */
static void mark_results(struct model_scope *scope)
{
    for (struct model_variable *own = scope->variables; own; own = own->next)
        if (own->name && strcmp(own->name, MODEL_RETURN_VALUE) == 0)
            own->role = MODEL_ROLE_RETURN_VALUE;
    for (struct model_scope *child = scope->children; child; child = child->next)
        mark_results(child);
}

static void publish(struct builder *builder)
{
    struct model *model = builder->model;
    model->files = builder->files.items;
    model->file_count = builder->files.count;
    model->functions =
        arena_alloc(builder->arena, builder->functions.count, sizeof *model->functions);
    for (size_t i = 0; model->functions && i < builder->functions.count; i++)
        model->functions[model->function_count++] = builder->functions.items[i].scope;
    for (size_t i = 0; model->functions && i < model->function_count; i++)
        mark_results(model->functions[i]);
}

/* False, with the error set, if a stage has failed or memory has run out. */
static bool is_sound(struct builder *builder)
{
    if (builder->arena->failed || builder->scratch.failed)
        return error_no_memory(builder->error);
    return !builder->failed;
}

static void read_and_rebuild(struct builder *builder, const struct language *language)
{
    const struct model_sources *sources = builder->sources;
    if (is_sound(builder))
        build_lines(builder);
    for (size_t i = 0; i < builder->functions.count && is_sound(builder); i++)
        build_scopes(builder, &builder->functions.items[i]);
    if (is_sound(builder) && !sources->keeps_claims)
        rebuild_model(builder, language);
    if (language->correct_types && is_sound(builder))
        language->correct_types(builder);
    if (is_sound(builder) && !sources->keeps_claims) {
        if (language->is_declared)
            explain_dropped_arguments(builder);
        name_sycl_scopes(builder);
    }
}

static bool build(struct builder *builder)
{
    const struct model_sources *sources = builder->sources;
    struct model *model = builder->model;
    model->name = builder_text(builder, sources->name);
    model->code_size = sources->code_size;
    model->simd_width = sources->simd_width;
    model->grf_size = sources->grf_size;
    builder->type_link = &model->types;
    builder->uses =
        arena_alloc(&builder->scratch, builder->tree->dies.count + 1, sizeof *builder->uses);
    if (builder->tree->units.count)
        describe_unit(builder, builder->tree->units.items[0]->root);
    else
        take_producer_from_ir(builder);
    const struct language *language = choose_language(builder);
    if (is_sound(builder))
        build_functions(builder);
    if (is_sound(builder) && !marked_build(builder))
        read_and_rebuild(builder, language);
    publish(builder);
    return is_sound(builder);
}

struct model *model_build(const struct model_sources *sources, struct error *error)
{
    struct die_tree tree = {0};
    struct model *model = calloc(1, sizeof *model);
    if (model && sources->inherited) {
        model->arena = *sources->inherited;
        *sources->inherited = (struct arena){0};
    }
    struct builder builder = {.sources = sources,
                              .model = model,
                              .arena = model ? &model->arena : NULL,
                              .error = error,
                              .tree = &tree};
    bool ok = (!sources->elf || die_tree_read(sources->elf, &builder.scratch, &tree, error)) &&
              (model ? build(&builder) : error_no_memory(error));
    arena_deinit(&builder.scratch);
    if (ok)
        return model;
    model_destroy(model);
    return NULL;
}
