#include "inspect/summary.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "dwarf/model/oneapi-dialect.h"
#include "dwarf/read/die-tree.h"
#include "dwarf/read/kernel-unit.h"
#include "igc-dump/asm-skim.h"
#include "igc-dump/binary.h"
#include "igc-dump/dump-name.h"
#include "igc-dump/symbol-name.h"
#include "igc-dump/text-lines.h"
#include "igc-dump/visa-dbg.h"

struct reader {
    const struct dump_variant *variant;
    struct summary *summary;
    struct arena *arena;
    const char *platform;
    bool is_skim;
    struct error *error;
};

/* The product family in the text of a `_cmd.txt`; 0 if there is none. */
static uint32_t product_in_command(const char *text)
{
    static const char option[] = " -device ";
    const char *value = strstr(text, option);
    return value ? strtoul(value + strlen(option), NULL, 16) : 0;
}

struct gpu summary_device(const struct dump_variant *variant, const char *platform,
                          struct arena *arena)
{
    uint32_t product = variant->resources.product_family;
    SCOPED(buffer) command = {0};
    struct error ignored;
    if (!product && dump_read(&variant->files[DUMP_COMMAND], &command, &ignored))
        product = product_in_command(buffer_text(&command));
    return gpu_identify(product, platform, variant->resources.core_family, arena);
}

static bool read_instructions(struct reader *reader)
{
    SCOPED(buffer) text = {0};
    SCOPED(arena) scratch = {0};
    struct asm_text listing = {0};
    if (!dump_read_listing(reader->variant, &text, &scratch, &listing, reader->error))
        return false;
    struct summary *summary = reader->summary;
    summary->code_size = listing.code_size;
    summary->instructions = (int64_t)listing.instructions.count;
    for (size_t i = 0; i < listing.instructions.count && !summary->has_lines; i++) {
        const struct asm_instruction *instruction = &listing.instructions.items[i];
        summary->has_lines = instruction->line;
        if (instruction->line && instruction->file)
            summary->source = arena_strdup(reader->arena, instruction->file);
    }
    return true;
}

static bool read_dbg(struct reader *reader)
{
    struct dbg_file *dbg;
    bool ok = dump_read_dbg(reader->variant, &dbg, reader->error);
    reader->summary->has_dbg = dbg;
    dbg_destroy(dbg);
    return ok;
}

static bool read_options(struct reader *reader)
{
    const struct dump_file *file = &reader->variant->files[DUMP_OPTIONS];
    SCOPED(buffer) text = {0};
    if (!file->path || !dump_read(file, &text, reader->error))
        return !file->path;
    char *rest = (char *)text.data;
    dump_take_heading(&rest);
    const char *line = text_next_line(&rest);
    reader->summary->options = arena_strdup(reader->arena, line ? line : "");
    reader->summary->is_unoptimised |=
        line && (strstr(line, "-cl-opt-disable") || strstr(line, "-ze-opt-disable"));
    return true;
}

/* IGC writes no file for empty options. */
static bool read_command(struct reader *reader)
{
    SCOPED(buffer) text = {0};
    bool ok = dump_read(&reader->variant->files[DUMP_COMMAND], &text, reader->error);
    if (strstr(buffer_text(&text), " -inputcs ") && !strstr(buffer_text(&text), " -foptions "))
        reader->summary->options = "";
    return ok;
}

/* From the vISA text, when neither the file's name, the binary nor the DWARF gives it. */
static bool read_simd_width(struct reader *reader)
{
    static const char key[] = "SimdSize=";
    SCOPED(buffer) text = {0};
    bool ok = dump_read(&reader->variant->files[DUMP_VISAASM], &text, reader->error);
    const char *found = strstr(buffer_text(&text), key);
    if (found)
        reader->summary->simd_width = strtol(found + strlen(key), NULL, 10) & 0xff;
    return ok;
}

static bool read_listing(struct reader *reader)
{
    struct summary *summary = reader->summary;
    const char *path = reader->variant->files[DUMP_ASM].path;
    struct asm_skim skim;
    if (!path || !asm_skim(path, reader->arena, &skim, reader->error))
        return !path;
    const struct asm_header *header = &skim.header;
    reader->platform = header->platform;
    summary->instructions = header->instruction_count;
    summary->spill_size = header->spill_size;
    summary->is_unoptimised = header->is_unoptimised;
    if (skim.registers_used)
        summary->registers_used = skim.registers_used;
    if (header->grf_count)
        summary->registers = header->grf_count;
    if (header->private_size && summary->private_size == SUMMARY_UNKNOWN)
        summary->private_size = header->private_size;
    /* Without an ELF file only the instructions can show that there are lines. */
    bool is_enough = reader->is_skim && skim.looks_whole && header->instruction_count &&
                     reader->variant->files[DUMP_ELF].path;
    return is_enough || read_instructions(reader);
}

static void take_unit(struct reader *reader, const struct die_unit *unit)
{
    struct summary *summary = reader->summary;
    const char *name = die_string(unit->root, DW_AT_name);
    const char *folder = die_string(unit->root, DW_AT_comp_dir);
    const char *producer = die_string(unit->root, DW_AT_producer);
    summary->has_dwarf = true;
    summary->has_lines |= unit->lines.count > 0;
    summary->is_python |= die_number(unit->root, DW_AT_language) == DW_LANG_Python ||
                          (producer && strstr(producer, "Numba"));
    if (summary->simd_width == SUMMARY_UNKNOWN && die_number(unit->root, DW_AT_INTEL_SIMD_WIDTH))
        summary->simd_width = (uint16_t)die_number(unit->root, DW_AT_INTEL_SIMD_WIDTH);
    if (name && folder && *name != '/')
        summary->source = arena_printf(reader->arena, "%s/%s", folder, name);
    else if (name)
        summary->source = arena_strdup(reader->arena, name);
}

static bool read_dwarf(struct reader *reader)
{
    const char *path = reader->variant->files[DUMP_ELF].path;
    SCOPED(elf_file) elf = {0};
    if (!path || !kernel_unit_read(reader->variant, &elf, reader->error))
        return !path;
    if (reader->is_skim && reader->summary->simd_width != SUMMARY_UNKNOWN) {
        reader->summary->has_dwarf = elf_file_contents(&elf, ".debug_info").size;
        reader->summary->has_lines |= reader->summary->has_dwarf;
        return true;
    }
    struct die_tree tree = {0};
    if (!die_tree_read(&elf, &elf.arena, &tree, reader->error))
        return error_context(reader->error, "%s", path);
    if (tree.units.count)
        take_unit(reader, tree.units.items[0]);
    return true;
}

static bool read_code(struct reader *reader)
{
    SCOPED(buffer) code = {0};
    bool ok = dump_read_code(reader->variant, &code, reader->error);
    if (ok && code.size) {
        reader->summary->code_size = (int64_t)code.size;
        reader->summary->instructions = 0;
        for (size_t at = 0; at < code.size; at += binary_instruction_size(code.data, code.size, at))
            reader->summary->instructions++;
    }
    return ok;
}

static void take_resources(struct summary *summary, const struct dump_resources *resources)
{
    summary->scratch_size = resources->scratch_size;
    summary->private_size = (int64_t)resources->private_size;
    summary->local_size = resources->local_size;
    if (resources->simd_width)
        summary->simd_width = resources->simd_width;
    if (resources->grf_count)
        summary->registers = resources->grf_count;
    if (resources->spill_size || resources->scratch_size == 0)
        summary->spill_size = resources->spill_size;
}

struct summary summary_of_name(const struct dump_variant *variant, struct arena *arena)
{
    return (struct summary){
        .name = dump_source_name(variant, arena),
        .signature = symbol_signature(arena, variant->name),
        .simd_width = variant->simd_width ? (int64_t)variant->simd_width : SUMMARY_UNKNOWN,
        .code_size = SUMMARY_UNKNOWN,
        .instructions = SUMMARY_UNKNOWN,
        .registers = SUMMARY_UNKNOWN,
        .registers_used = SUMMARY_UNKNOWN,
        .spill_size = SUMMARY_UNKNOWN,
        .scratch_size = SUMMARY_UNKNOWN,
        .private_size = SUMMARY_UNKNOWN,
        .local_size = SUMMARY_UNKNOWN,
        .is_python = symbol_is_from_numba(variant->name),
    };
}

bool summary_read(const struct dump_variant *variant, bool is_skim, struct arena *arena,
                  struct summary *summary, struct error *error)
{
    *summary = summary_of_name(variant, arena);
    if (variant->resources.is_known)
        take_resources(summary, &variant->resources);
    struct reader reader = {variant, summary, arena, NULL, is_skim, error};
    if (!read_listing(&reader) || !read_dbg(&reader) || !read_options(&reader) ||
        !read_dwarf(&reader) || (!summary->options && !read_command(&reader)) ||
        (summary->instructions == SUMMARY_UNKNOWN && !read_code(&reader)) ||
        (summary->simd_width == SUMMARY_UNKNOWN && !read_simd_width(&reader)))
        return false;
    summary->device = summary_device(variant, reader.platform, arena);
    summary->has_ir =
        variant->files[DUMP_CODEGEN_LL].path && (summary->has_lines || summary->has_dbg);
    return (!arena->failed && summary->name && summary->signature) || error_no_memory(error);
}
