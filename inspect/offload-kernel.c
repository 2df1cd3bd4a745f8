#include "inspect/offload-kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"

struct offload_model {
    struct model model;
    ARRAY(struct listed_instruction) instructions; /* without their source text */
    ARRAY(struct model_file *) files;
    ARRAY(struct model_scope *) functions;
};

/* Null for no position. The first file's folder stands for the compiler's. */
static const struct model_file *file_of(struct offload_model *built,
                                        const struct code_origin *position)
{
    struct model *model = &built->model;
    if (!position || !position->line || !*position->file)
        return NULL;
    FOR_EACH (known, &built->files)
        if (strcmp((*known)->path, position->file) == 0)
            return *known;
    const char *path = arena_strdup(&model->arena, position->file);
    struct model_file *file = ARENA_NEW(&model->arena, struct model_file);
    if (path && !model->directory)
        model->directory = arena_strndup(&model->arena, path, file_base_name(path) - path);
    if (!path || !file || !model->directory || !ARRAY_APPEND(&model->arena, &built->files, file))
        return NULL;
    bool is_below = text_starts_with(path, model->directory);
    *file = (struct model_file){path, path + (is_below ? strlen(model->directory) : 0),
                                built->files.count};
    return file;
}

static void add_function(struct offload_model *built, const char *symbol)
{
    struct arena *arena = &built->model.arena;
    /* ptxas calls a subroutine `$KERNEL$FUNCTION`. */
    const char *own = arena_strdup(arena, *symbol == '$' ? strrchr(symbol, '$') + 1 : symbol);
    struct model_scope function = {.name = own ? symbol_source_name(arena, own) : NULL,
                                   .linkage_name = own};
    struct model_scope *kept = arena_copy(arena, &function, sizeof function);
    if (kept)
        ARRAY_APPEND(arena, &built->functions, kept);
}

/* nvdisasm gives the place of each call, and no name for what is inlined there. */
static struct model_scope *scope_of(struct offload_model *built, const struct code_origin *position)
{
    if (!position || !position->call) {
        struct model_scope *function = built->functions.items[built->functions.count - 1];
        if (position && !function->file && (function->file = file_of(built, position)))
            function->line = position->line;
        return function;
    }
    struct model_scope *parent = scope_of(built, position->call);
    struct model_scope scope = {.kind = MODEL_SCOPE_INLINED,
                                .name = "?",
                                .call_file = file_of(built, position->call),
                                .call_line = position->call->line,
                                .parent = parent,
                                .next = parent->children};
    for (struct model_scope *child = parent->children; child; child = child->next)
        if (child->call_file == scope.call_file && child->call_line == scope.call_line)
            return child;
    struct model_scope *kept = arena_copy(&built->model.arena, &scope, sizeof scope);
    return kept ? (parent->children = kept) : parent;
}

static void add_instruction(struct offload_model *built, const struct disassembled *from,
                            uint32_t offset)
{
    struct arena *arena = &built->model.arena;
    bool is_first = built->instructions.count == 0;
    if (from->subroutine && !is_first)
        add_function(built, from->subroutine);
    const struct model_scope *function = scope_of(built, from->position);
    const struct model_file *file = file_of(built, from->position);
    ARRAY_APPEND(arena, &built->instructions,
                 {.offset = offset,
                  .size = from->size,
                  .text = arena_strdup(arena, from->text),
                  .label = from->label && !is_first ? arena_strdup(arena, from->label) : NULL,
                  .message = from->remark ? arena_strdup(arena, from->remark) : NULL,
                  .function = function,
                  .file = file,
                  .line = from->position && file ? from->position->line : 0});
}

static int64_t simd_width_of(const struct code_part *part)
{
    return part->kernel ? part->kernel->figures[KERNEL_WAVEFRONT] : SUMMARY_UNKNOWN;
}

struct model *offload_kernel_model(const struct dump_variant *variant,
                                   struct disassembly *disassembly, const char *wanted,
                                   struct error *error)
{
    const struct code_part *part = variant->offloaded->part;
    size_t count;
    const struct disassembled *code =
        disassembly_of(disassembly, variant->offloaded, wanted, &count, error);
    struct offload_model *built = code ? calloc(1, sizeof *built) : NULL;
    if (built)
        add_function(built, part->symbol);
    for (size_t i = 0; built && i < count && !built->model.arena.failed; i++)
        add_instruction(built, &code[i], code[i].address - part->address);
    if (!built || built->model.arena.failed) {
        if (code)
            error_no_memory(error);
        model_destroy((struct model *)built);
        return NULL;
    }
    struct model *model = &built->model;
    model->name = built->functions.items[0]->linkage_name;
    model->is_python = built->files.count && text_ends_with(built->files.items[0]->path, ".py");
    model->is_triton = variant->offloaded->file->options;
    model->code_size = part->size;
    model->simd_width = simd_width_of(part) > 0 ? simd_width_of(part) : 0;
    model->functions = built->functions.items;
    model->function_count = built->functions.count;
    model->files = built->files.items;
    model->file_count = built->files.count;
    return model;
}

bool offload_kernel_listing(const struct dump_variant *variant, const struct model *model,
                            struct arena *arena, struct kernel_listing *listing,
                            struct error *error)
{
    const struct offload_model *built = (const struct offload_model *)model;
    const struct offload_entry *entry = variant->offloaded->entry;
    *listing = (struct kernel_listing){
        .device.name = entry->target,
        .syntax = entry->object.vendor == VENDOR_NVIDIA ? SYNTAX_NVIDIA : SYNTAX_AMD};
    FOR_EACH (instruction, &built->instructions)
        ARRAY_APPEND(arena, &listing->instructions, *instruction);
    kernel_listing_index_labels(listing, arena);
    kernel_listing_add_sources(listing, variant, model, &(struct asm_text){0}, arena);
    return !arena->failed || error_no_memory(error);
}

bool offload_kernel_summary(const struct dump_variant *variant, struct arena *arena,
                            struct summary *summary, struct error *error)
{
    const struct offload_part *part = variant->offloaded;
    *summary = summary_of_name(variant, arena);
    summary->device.name = part->entry->target;
    summary->options = part->file->options;
    summary->simd_width = simd_width_of(part->part);
    return !arena->failed || error_no_memory(error);
}
