#include "igc-dump/zebin.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/debug-elf.h"

enum {
    NOTE_PRODUCT_FAMILY = 1,
    NOTE_CORE_FAMILY = 2,
    NOTE_IMPLICIT_VERSION = 8,
};

static bool find_code(const struct elf_file *elf, struct zebin_kernel *kernel, struct error *error)
{
    const char *name = kernel->info->name;
    FOR_EACH (section, &elf->sections)
        if (debug_elf_kernel_name(section) && strcmp(debug_elf_kernel_name(section), name) == 0)
            kernel->text = section;
    if (!kernel->text || !kernel->text->data)
        return error_set(error, "kernel %s has no code", name);
    uint64_t entry = kernel->info->fields_load_offset;
    kernel->loads_fields = entry != 0;
    FOR_EACH (symbol, &elf->symbols) {
        if (symbol->section != (size_t)(kernel->text - elf->sections.items) ||
            strcmp(symbol->name, "_entry") != 0)
            continue;
        entry = symbol->value;
        kernel->loads_fields = false;
    }
    kernel->entry = (uint32_t)entry;
    return entry < kernel->text->size ||
           error_set(error, "the entry of kernel %s is outside its code", name);
}

static bool read_kernels(struct zebin *zebin, struct error *error)
{
    struct arena *arena = &zebin->elf.arena;
    struct cursor text = elf_file_contents(&zebin->elf, ".ze_info");
    /* IGC writes none if it has left out every kernel. */
    bool has_code = false;
    FOR_EACH (section, &zebin->elf.sections)
        has_code |= debug_elf_is_code(section);
    if (!text.size)
        return (!has_code && elf_file_section(&zebin->elf, ".note.intelgt.compat")) ||
               error_set(error, "not a zebin: it has no .ze_info section");
    struct zeinfo *info = &zebin->info;
    if (!zeinfo_parse(text.data, text.size, arena, info, error))
        return error_context(error, ".ze_info");
    zebin->kernels = arena_alloc(arena, info->kernels.count + 1, sizeof *zebin->kernels);
    if (!zebin->kernels)
        return error_no_memory(error);
    zebin->kernel_count = info->kernels.count;
    for (size_t i = 0; i < zebin->kernel_count; i++) {
        zebin->kernels[i].info = &info->kernels.items[i];
        if (!find_code(&zebin->elf, &zebin->kernels[i], error))
            return false;
    }
    return true;
}

static uint32_t read_note(const struct elf_file *elf, uint32_t type)
{
    struct cursor notes = elf_file_contents(elf, ".note.intelgt.compat");
    for (struct elf_note note; elf_next_note(&notes, &note);)
        if (note.type == type)
            return cursor_u32(&note.contents);
    return 0;
}

void zebin_read_device(struct zebin *zebin)
{
    zebin->product_family = read_note(&zebin->elf, NOTE_PRODUCT_FAMILY);
    zebin->core_family = read_note(&zebin->elf, NOTE_CORE_FAMILY);
}

struct zebin *zebin_parse(const void *bytes, size_t size, struct error *error)
{
    struct zebin *zebin = calloc(1, sizeof *zebin);
    if (zebin ? elf_file_parse(&zebin->elf, bytes, size, error) && read_kernels(zebin, error)
              : error_no_memory(error)) {
        zebin_read_device(zebin);
        zebin->implicit_version = read_note(&zebin->elf, NOTE_IMPLICIT_VERSION);
        return zebin;
    }
    zebin_destroy(zebin);
    return NULL;
}

void zebin_destroy(struct zebin *zebin)
{
    if (zebin)
        elf_file_deinit(&zebin->elf);
    free(zebin);
}

bool zebin_is_data(const struct elf_section *section)
{
    return text_starts_with(section->name, ".data") || text_starts_with(section->name, ".bss");
}

bool zebin_relocate(const struct zebin *zebin, const struct elf_section *section, uint32_t first,
                    const uint64_t *addresses, uint8_t *bytes, struct error *error)
{
    FOR_EACH (relocation, &section->relocations) {
        const struct elf_symbol *symbol = relocation->symbol;
        if (relocation->offset < first)
            continue;
        if (symbol->section >= zebin->elf.sections.count || !addresses[symbol->section])
            return error_set(error, "%s needs the address of %s, which is not loaded",
                             section->name, symbol->name);
        if (!relocation->width)
            return error_set(error, "%s: a relocation has the unknown type %u", section->name,
                             relocation->type);
        /* A pointer in data holds its distance from the symbol; an instruction holds a filler. */
        bool adds_in_place = relocation->width == 8 && zebin_is_data(section);
        if (!elf_relocate(relocation, addresses[symbol->section] + symbol->value, adds_in_place,
                          bytes, section->size))
            return error_set(error, "%s: a relocation is outside its section", section->name);
    }
    return true;
}

size_t zebin_variables_size(const struct zebin *zebin)
{
    size_t size = 0;
    FOR_EACH (section, &zebin->elf.sections)
        if (zebin_is_data(section) && strstr(section->name, ".global"))
            size += section->size;
    return size;
}

/* A function that is called through the stack does not show in the kernel's fields. */
bool zebin_kernel_prints(const struct zebin *zebin, const struct zeinfo_kernel *info)
{
    return zeinfo_has_field(info, ZEINFO_FIELD_PRINTF_BUFFER) ||
           (info->has_stack_calls && elf_file_section(&zebin->elf, ".data.const.string"));
}
