/* Reads the dump files of one kernel, and hands them to model_build. */
#include <string.h>

#include "dwarf/marked/marked.h"
#include "dwarf/model-build.h"
#include "dwarf/model-join.h"
#include "dwarf/read/kernel-unit.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/dump-tree.h"
#include "isa/gpu.h"

enum {
    PARSED_SOURCE_LIMIT = 16
};

struct loader {
    const struct dump_variant *variant;
    struct model_sources sources;
    struct elf_file elf;
    struct dbg_file *dbg;
    struct asm_text listing;
    struct buffer listing_text;
    ARRAY(struct visa_text) visa_texts;
    struct model_cache *cache;
    struct llvm_module ir, numbered_ir;
    ARRAY(struct buffer) texts; /* that those point into */
    struct arena arena;
    struct error *error;
};

static bool is_visa_cut(const struct visa_text *visa, const struct dbg_file *dbg)
{
    if (visa->instructions.count == 0)
        return true;
    const struct visa_instruction *last = &visa->instructions.items[visa->instructions.count - 1];
    for (size_t i = 0; visa->name && !last->is_return && i < dbg->object_count; i++) {
        const struct dbg_map *map = &dbg->objects[i].index_map;
        /* The map ends with the index after the last. */
        if (strcmp(dbg->objects[i].name, visa->name) == 0 && map->count)
            return map->items[map->count - 1].visa > last->index + 1;
    }
    return false;
}

static bool parse_visa(struct loader *loader, struct buffer *text)
{
    struct visa_text *visa = ARRAY_PUSH(&loader->arena, &loader->visa_texts);
    if (!visa)
        return error_no_memory(loader->error);
    if (!visa_text_parse((char *)text->data, &loader->arena, visa, loader->error))
        return false;
    if (!is_visa_cut(visa, loader->dbg))
        return true;
    return error_set(loader->error, "offset %#zx: the file ends before its last instruction",
                     text->size);
}

static bool parse_numbered_ir(struct loader *loader, struct buffer *text)
{
    const struct buffer *kept = ARRAY_APPEND(&loader->arena, &loader->texts, *text);
    if (!kept)
        return error_no_memory(loader->error);
    *text = (struct buffer){0};
    struct llvm_module *module = &loader->numbered_ir;
    size_t known = module->functions.count;
    llvm_parse_module((char *)kept->data, &loader->arena, module);
    if (loader->arena.failed)
        return error_no_memory(loader->error);
    /* The files of a kernel's functions all go into one module. */
    struct llvm_module added = *module;
    added.functions.count -= known;
    return llvm_check_whole(&added, kept->size, false, loader->error);
}

static void forget_program(struct model_cache *cache)
{
    buffer_deinit(&cache->text);
    arena_deinit(&cache->program.arena);
    arena_deinit(&cache->arena);
    *cache = (struct model_cache){.parsed = cache->parsed};
}

static void forget_sources(struct model_cache *cache)
{
    arena_deinit(&cache->parsed.arena);
    cache->parsed = (struct parsed_sources){0};
}

void model_cache_deinit(struct model_cache *cache)
{
    forget_program(cache);
    forget_sources(cache);
}

static bool fill_cache(struct model_cache *cache, const struct dump_file *file, struct error *error)
{
    if (!dump_read(file, &cache->text, error))
        return false;
    llvm_parse_module((char *)cache->text.data, &cache->arena, &cache->ir);
    const char *path = arena_strdup(&cache->arena, file->path);
    if (cache->arena.failed)
        return error_no_memory(error);
    if (!llvm_check_whole(&cache->ir, cache->text.size, true, error))
        return error_context(error, "%s", file->path);
    cache->path = path;
    return true;
}

/* Parsing a function's body fills in its record, so each model gets a copy of those. */
static bool load_ir(struct loader *loader)
{
    const struct dump_file *file = &loader->variant->files[DUMP_CODEGEN_LL];
    struct model_cache *cache = loader->cache;
    if (!file->path)
        return true;
    if (!cache->path && !fill_cache(cache, file, loader->error))
        return false;
    loader->ir = cache->ir;
    loader->ir.functions.items =
        arena_copy(&loader->arena, cache->ir.functions.items,
                   cache->ir.functions.count * sizeof *cache->ir.functions.items);
    return loader->ir.functions.items || error_no_memory(loader->error);
}

static bool parse_spirv(struct loader *loader, struct buffer *bytes)
{
    loader->sources.description = marked_find_description(bytes, &loader->arena);
    return numba_read_functions(bytes, &loader->arena, &loader->sources.numba_functions,
                                loader->error);
}

/* A file that the dump lacks is no error. */
static bool load(struct loader *loader, const struct dump_file *file,
                 bool (*parse)(struct loader *, struct buffer *))
{
    SCOPED(buffer) contents = {0};
    return !file->path ||
           (dump_read(file, &contents, loader->error) &&
            (parse(loader, &contents) || error_context(loader->error, "%s", file->path)));
}

/* The kernel's own file of a kind, and those of its functions. */
static bool load_all(struct loader *loader, enum dump_kind kind,
                     bool (*parse)(struct loader *, struct buffer *))
{
    const struct dump_variant *variant = loader->variant;
    for (size_t i = 0; i < variant->function_files[kind].count; i++)
        if (!load(loader, &variant->function_files[kind].items[i], parse))
            return false;
    return load(loader, &variant->files[kind], parse);
}

static bool load_files(struct loader *loader)
{
    const struct dump_variant *variant = loader->variant;
    if (!kernel_unit_read(variant, &loader->elf, loader->error) ||
        !dump_read_dbg(variant, &loader->dbg, loader->error))
        return false;
    if (variant->files[DUMP_ASM].path) {
        if (!dump_read_listing(variant, &loader->listing_text, &loader->arena, &loader->listing,
                               loader->error))
            return false;
        loader->sources.listing = &loader->listing;
    }
    /* Only the .dbg can place vISA instructions in the code. */
    if (!loader->dbg)
        return true;
    loader->sources.ir = &loader->ir;
    loader->sources.numbered_ir = &loader->numbered_ir;
    return load_all(loader, DUMP_VISAASM, parse_visa) &&
           (loader->sources.keeps_claims || !loader->sources.listing ||
            (load(loader, &variant->files[DUMP_SPIRV], parse_spirv) &&
             (loader->sources.description ||
              (load_all(loader, DUMP_VISA_LL, parse_numbered_ir) && load_ir(loader)))));
}

static uint32_t dbg_code_size(const struct dbg_file *dbg)
{
    uint32_t size = 0;
    for (size_t i = 0; dbg && i < dbg->object_count; i++) {
        const struct dbg_map *map = &dbg->objects[i].index_map;
        uint32_t end = dbg->objects[i].start + (map->count ? map->items[map->count - 1].offset : 0);
        size = end > size ? end : size;
    }
    return size;
}

/* The files that were parsed whole are asked first, since a `.dat` does not show that it is cut. */
static bool find_code_size(struct loader *loader)
{
    const struct dump_variant *variant = loader->variant;
    uint32_t *size = &loader->sources.code_size;
    const struct elf_section *section = debug_elf_code_of(&loader->elf, variant->name);
    if (*size || (*size = loader->listing.code_size) || (*size = variant->files[DUMP_DAT].size) ||
        (*size = section ? section->size : 0) || (*size = dbg_code_size(loader->dbg)))
        return true;
    SCOPED(buffer) code = {0};
    bool ok = dump_read_code(variant, &code, loader->error);
    *size = code.size;
    return ok;
}

/* `sources` has what the caller chooses; the files are added here. */
static struct model *load_through(struct model_cache *cache, const struct dump_variant *variant,
                                  struct model_sources sources, struct error *error)
{
    struct loader loader = {.variant = variant, .sources = sources, .cache = cache, .error = error};
    loader.sources.name = variant->name;
    loader.sources.variant = variant;
    loader.sources.program = &cache->program;
    loader.sources.parsed = &cache->parsed;
    const char *path = variant->files[DUMP_CODEGEN_LL].path;
    if (!path || !cache->path || strcmp(cache->path, path) != 0)
        forget_program(cache);
    if (cache->parsed.files.count > PARSED_SOURCE_LIMIT || cache->parsed.arena.failed)
        forget_sources(cache);
    struct model *model = NULL;
    if (load_files(&loader) && find_code_size(&loader)) {
        const struct dump_resources *resources = &variant->resources;
        loader.sources.simd_width =
            variant->simd_width ? variant->simd_width : resources->simd_width;
        loader.sources.grf_size =
            gpu_identify(resources->product_family, loader.listing.header.platform,
                         resources->core_family, NULL)
                .grf_size;
        loader.sources.elf = variant->files[DUMP_ELF].path ? &loader.elf : NULL;
        loader.sources.dbg = loader.dbg;
        loader.sources.visa_texts = loader.visa_texts.items;
        loader.sources.visa_text_count = loader.visa_texts.count;
        model = model_build(&loader.sources, error);
        if (!model && loader.sources.elf)
            error_format_context(error, "%s", variant->files[DUMP_ELF].path);
    }
    elf_file_deinit(&loader.elf);
    dbg_destroy(loader.dbg);
    buffer_deinit(&loader.listing_text);
    FOR_EACH (text, &loader.texts)
        buffer_deinit(text);
    arena_deinit(&loader.arena);
    return model;
}

static struct model *load_model(const struct dump_variant *variant, struct model_sources sources,
                                struct error *error)
{
    SCOPED(model_cache) cache = {0};
    return load_through(&cache, variant, sources, error);
}

struct model *model_load_cached(const struct dump_variant *variant, struct model_cache *cache,
                                struct error *error)
{
    return load_through(cache, variant, (struct model_sources){.shows_library = true}, error);
}

struct model *model_load_for_listing(const struct dump_variant *variant, struct error *error)
{
    return load_model(variant, (struct model_sources){.shows_library = true}, error);
}

struct model *model_load_variant(const struct dump_variant *variant, struct error *error)
{
    return load_model(variant, (struct model_sources){0}, error);
}

struct model *model_load_claims(const struct dump_variant *variant, struct error *error)
{
    return load_model(variant, (struct model_sources){.keeps_claims = true}, error);
}

static struct model *load_with_shared(struct model_cache *cache, const struct dump_variant *variant,
                                      struct shared_code shared, uint32_t code_size,
                                      struct error *error)
{
    if (!shared.variant)
        return load_through(cache, variant, (struct model_sources){.code_size = code_size}, error);
    struct model *model = NULL;
    struct model *functions =
        load_through(cache, shared.variant,
                     (struct model_sources){.code_size = code_size - shared.offset}, error);
    if (functions)
        model = load_through(
            cache, variant,
            (struct model_sources){.code_size = shared.offset, .inherited = &functions->arena},
            error);
    if (model && !model_join(model, functions)) {
        error_no_memory(error);
        model_destroy(model);
        model = NULL;
    }
    model_destroy(functions);
    return model;
}

struct model *model_load_with_shared(const struct dump_variant *variant, struct shared_code shared,
                                     uint32_t code_size, struct error *error)
{
    SCOPED(model_cache) cache = {0};
    return load_with_shared(&cache, variant, shared, code_size, error);
}

static bool scan_folder(struct model_folder *folder, const char *path, struct error *error)
{
    /* A replayed capture has its sources there. */
    const struct dump_search search = {.path = path,
                                       .source_folder =
                                           arena_printf(&folder->arena, "%s/sources", path),
                                       .wants_all = true,
                                       .wants_shared = true,
                                       .may_be_empty = true};
    if (!search.source_folder)
        return error_no_memory(error);
    folder->tree = dump_tree_scan(&search, error);
    return folder->tree;
}

struct model *model_load_in(struct model_folder *folder, const char *dump_folder,
                            const char *kernel_name, const uint8_t *code, size_t code_size,
                            struct error *error)
{
    if (code_size > UINT32_MAX) {
        error_format(error, "kernel %s has more than 4 GiB of code", kernel_name);
        return NULL;
    }
    const struct dump_variant bare = {.name = kernel_name}, *variant = NULL;
    if (!dump_folder)
        return load_model(&bare, (struct model_sources){.code_size = code_size}, error);
    if (!(folder->tree || scan_folder(folder, dump_folder, error)) ||
        !dump_tree_find_patched(folder->tree, kernel_name, code, code_size, &variant, error))
        return NULL;
    struct shared_code shared = shared_code_find(folder->tree, variant, code, code_size);
    if (folder->is_for_listing && variant && !shared.variant)
        return load_through(&folder->cache, variant,
                            (struct model_sources){.code_size = code_size, .shows_library = true},
                            error);
    return load_with_shared(&folder->cache, variant ? variant : &bare, shared, code_size, error);
}

void model_folder_deinit(struct model_folder *folder)
{
    dump_tree_destroy(folder->tree);
    model_cache_deinit(&folder->cache);
    arena_deinit(&folder->arena);
    *folder = (struct model_folder){0};
}

struct model *model_load(const char *dump_folder, const char *kernel_name, const uint8_t *code,
                         size_t code_size, struct error *error)
{
    SCOPED(model_folder) folder = {0};
    return model_load_in(&folder, dump_folder, kernel_name, code, code_size, error);
}
