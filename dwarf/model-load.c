/* Reads the dump files of one kernel, and hands them to model_build. */
#include "base/file.h"
#include "dwarf/model-build.h"
#include "igc-dump/asm-text.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/dump-folder.h"

struct loader {
    struct model_sources sources;
    struct elf_file *elf;
    struct dbg_file *dbg;
    ARRAY(struct visa_text) visa_texts;
    struct arena arena;
    struct error *error;
};

static bool parse_elf(struct loader *loader, struct buffer *bytes)
{
    loader->elf = elf_file_parse(buffer_text(bytes), bytes->size, loader->error);
    return loader->elf && debug_elf_relocate(loader->elf, loader->error);
}

static bool parse_dbg(struct loader *loader, struct buffer *bytes)
{
    loader->dbg = dbg_parse(buffer_text(bytes), bytes->size, loader->error);
    return loader->dbg;
}

static bool parse_asm(struct loader *loader, struct buffer *text)
{
    loader->sources.grf_size = asm_parse_header((char *)text->data).grf_size;
    return true;
}

static bool parse_visa(struct loader *loader, struct buffer *text)
{
    struct visa_text *visa = ARRAY_PUSH(&loader->arena, &loader->visa_texts);
    if (!visa)
        return error_no_memory(loader->error);
    return visa_text_parse((char *)text->data, &loader->arena, visa, loader->error);
}

/* A null path is a file that the dump lacks, which is no error. */
static bool load(struct loader *loader, const char *path,
                 bool (*parse)(struct loader *, struct buffer *))
{
    struct buffer contents = {0};
    bool ok = !path || (file_read(path, &contents, loader->error) &&
                        (parse(loader, &contents) || error_context(loader->error, "%s", path)));
    buffer_deinit(&contents);
    return ok;
}

static bool load_variant(struct loader *loader, const struct dump_variant *variant)
{
    loader->sources.simd_width = variant->simd_width;
    if (!load(loader, variant->paths[DUMP_ELF], parse_elf) ||
        !load(loader, variant->paths[DUMP_DBG], parse_dbg) ||
        !load(loader, variant->paths[DUMP_ASM], parse_asm))
        return false;
    /* Only the .dbg can place vISA instructions in the code. */
    if (!loader->dbg)
        return true;
    for (size_t i = 0; i < variant->function_paths[DUMP_VISAASM].count; i++)
        if (!load(loader, variant->function_paths[DUMP_VISAASM].items[i], parse_visa))
            return false;
    return load(loader, variant->paths[DUMP_VISAASM], parse_visa);
}

struct model *model_load_variant(const struct dump_variant *variant, const char *kernel_name,
                                 uint32_t code_size, struct error *error)
{
    struct loader loader = {.sources = {.name = kernel_name, .code_size = code_size},
                            .error = error};
    struct model *model = NULL;
    if (!variant || load_variant(&loader, variant)) {
        loader.sources.elf = loader.elf;
        loader.sources.dbg = loader.dbg;
        loader.sources.visa_texts = loader.visa_texts.items;
        loader.sources.visa_text_count = loader.visa_texts.count;
        model = model_build(&loader.sources, error);
        if (!model && variant && loader.elf)
            error_format_context(error, "%s", variant->paths[DUMP_ELF]);
    }
    elf_file_destroy(loader.elf);
    dbg_destroy(loader.dbg);
    arena_deinit(&loader.arena);
    return model;
}

struct model *model_load(const char *dump_folder, const char *kernel_name, const uint8_t *code,
                         size_t code_size, struct error *error)
{
    if (code_size > UINT32_MAX) {
        error_format(error, "kernel %s has more than 4 GiB of code", kernel_name);
        return NULL;
    }
    if (!dump_folder)
        return model_load_variant(NULL, kernel_name, code_size, error);
    struct dump_folder *folder = dump_folder_scan(dump_folder, error);
    const struct dump_variant *variant;
    struct model *model = NULL;
    if (folder && dump_folder_find(folder, kernel_name, code, code_size, &variant, error))
        model = model_load_variant(variant, kernel_name, code_size, error);
    dump_folder_destroy(folder);
    return model;
}
