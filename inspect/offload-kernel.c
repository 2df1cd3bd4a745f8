#include "inspect/offload-kernel.h"

#include "base/file.h"
#include "base/text.h"
#include "dwarf/source/source.h"
#include "igc-dump/symbol-name.h"
#include "inspect/program-source.h"

struct offload_model {
    struct model model;
    const struct dump_variant *variant;
    ARRAY(struct source) sources;                  /* for each file; empty unless it is in Python */
    ARRAY(struct listed_instruction) instructions; /* without their source text */
    ARRAY(struct model_file *) files;
    ARRAY(struct model_scope *) functions;
};

static void add_source(struct offload_model *built, const char *path)
{
    struct arena *arena = &built->model.arena;
    struct source *source = ARRAY_PUSH(arena, &built->sources);
    const char *text =
        source && text_ends_with(path, ".py")
            ? program_source_text(dump_find_source(built->variant, path, arena), arena)
            : NULL;
    if (text)
        python_read(text, arena, source);
}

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
    add_source(built, path);
    bool is_below = text_starts_with(path, model->directory);
    *file = (struct model_file){path, path + (is_below ? strlen(model->directory) : 0),
                                built->files.count};
    return file;
}

static void add_function(struct offload_model *built, const char *symbol)
{
    struct arena *arena = &built->model.arena;
    /* ptxas calls a subroutine `$KERNEL$FUNCTION`. */
    const char *end = *symbol == '$' ? strchr(symbol + 1, '$') : NULL;
    const char *own = arena_strdup(arena, end ? end + 1 : symbol);
    struct model_scope function = {.name = own ? symbol_source_name(arena, own) : NULL,
                                   .linkage_name = own};
    struct model_scope *kept = arena_copy(arena, &function, sizeof function);
    if (kept)
        ARRAY_APPEND(arena, &built->functions, kept);
}

static const struct source_function *def_around(const struct offload_model *built,
                                                const struct model_file *file, uint32_t line)
{
    return file && file->number <= built->sources.count
               ? source_function_at(&built->sources.items[file->number - 1], line)
               : NULL;
}

/* The name of the Python function that has the line, if that is not `function`. Null too if the
 * source does not fit the code. */
static const char *other_def(struct offload_model *built, const struct model_scope *function,
                             const struct code_origin *position)
{
    const struct model_file *file = file_of(built, position);
    const struct source_function *own = def_around(built, function->file, function->line);
    const struct source_function *found = def_around(built, file, position->line);
    return own && own->line == function->line && found && found != own ? found->name : NULL;
}

static struct model_scope *find_inlined(struct offload_model *built, struct model_scope wanted)
{
    struct model_scope *parent = wanted.parent;
    for (struct model_scope *child = parent->children; child; child = child->next)
        if (child->call_file == wanted.call_file && child->call_line == wanted.call_line &&
            strcmp(child->name, wanted.name) == 0)
            return child;
    wanted.kind = MODEL_SCOPE_INLINED;
    wanted.next = parent->children;
    struct model_scope *kept = arena_copy(&built->model.arena, &wanted, sizeof wanted);
    return kept ? (parent->children = kept) : parent;
}

/* nvdisasm may give the place of a call, and only Python's source names what is inlined. */
static struct model_scope *scope_of(struct offload_model *built, const struct code_origin *position)
{
    struct model_scope *function = built->functions.items[built->functions.count - 1];
    if (!position)
        return function;
    const struct code_origin *call = position->call;
    struct model_scope *parent = call ? scope_of(built, call) : function;
    if (!function->file && (function->file = file_of(built, position)))
        function->line = position->line;
    const char *name = other_def(built, function, position);
    if (!name && !call)
        return function;
    return find_inlined(built,
                        (struct model_scope){.name = name ? name : "?",
                                             .evidence = name ? EVIDENCE_SOURCE : EVIDENCE_DWARF,
                                             .call_file = file_of(built, call),
                                             .call_line = call ? call->line : 0,
                                             .parent = parent});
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

/* AMD's code may begin with what is inlined from a header, and llvm-objdump does not say so. The
 * last instruction is the function's own. Otherwise the first line stands for the definition. */
static void add_entry_point(struct offload_model *built, const struct disassembled *last)
{
    const struct offload_part *from = built->variant->offloaded;
    add_function(built, from->part->symbol);
    if (built->functions.count == 0)
        return;
    struct model_scope *function = built->functions.items[0];
    if (from->part->kernel && (function->file = file_of(built, &from->file->definition))) {
        function->line = from->file->definition.line;
        built->model.is_triton = true;
    } else if (from->entry->object.vendor == VENDOR_AMD) {
        function->file = file_of(built, last->position);
    }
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
    if (built) {
        built->variant = variant;
        add_entry_point(built, &code[count - 1]);
    }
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
