#include "igc-dump/zebin.h"

#include <stdlib.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"

enum {
    RELOCATE_ADDRESS = 1,
    RELOCATE_LOW_HALF = 2,
    RELOCATE_HIGH_HALF = 3,
};

enum {
    NOTE_PRODUCT_FAMILY = 1,
    NOTE_CORE_FAMILY = 2,
};

static bool find_code(const struct elf_file *elf, struct zebin_kernel *kernel, struct error *error)
{
    const char *name = kernel->info->name;
    for (size_t i = 0; i < elf->sections.count; i++) {
        const struct elf_section *section = &elf->sections.items[i];
        if (text_starts_with(section->name, ".text.") && strcmp(section->name + 6, name) == 0)
            kernel->text = section;
    }
    if (!kernel->text || !kernel->text->data)
        return error_set(error, "kernel %s has no code", name);
    uint64_t entry = kernel->info->fields_load_offset;
    kernel->loads_fields = entry != 0;
    for (size_t i = 0; i < elf->symbols.count; i++) {
        const struct elf_symbol *symbol = &elf->symbols.items[i];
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
    struct arena *arena = &zebin->elf->arena;
    const struct elf_section *section = elf_file_section(zebin->elf, ".ze_info");
    if (!section || !section->data)
        return error_set(error, "not a zebin: it has no .ze_info section");
    struct zeinfo info = {0};
    if (!zeinfo_parse(section->data, section->size, arena, &info, error))
        return error_context(error, ".ze_info");
    zebin->kernels = arena_alloc(arena, info.kernels.count + 1, sizeof *zebin->kernels);
    if (!zebin->kernels)
        return error_no_memory(error);
    zebin->kernel_count = info.kernels.count;
    for (size_t i = 0; i < zebin->kernel_count; i++) {
        zebin->kernels[i].info = &info.kernels.items[i];
        if (!find_code(zebin->elf, &zebin->kernels[i], error))
            return false;
    }
    return true;
}

static uint32_t read_note(const struct elf_file *elf, uint32_t wanted)
{
    const struct elf_section *section = elf_file_section(elf, ".note.intelgt.compat");
    if (!section || !section->data)
        return 0;
    struct cursor notes = cursor_make(section->data, section->size);
    while (!notes.failed) {
        size_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
        uint32_t type = cursor_u32(&notes);
        cursor_bytes(&notes, (name_size + 3) / 4 * 4);
        if (type == wanted)
            return cursor_u32(&notes);
        cursor_bytes(&notes, (size + 3) / 4 * 4);
    }
    return 0;
}

void zebin_read_device(struct zebin *zebin)
{
    zebin->product_family = read_note(zebin->elf, NOTE_PRODUCT_FAMILY);
    zebin->core_family = read_note(zebin->elf, NOTE_CORE_FAMILY);
}

struct zebin *zebin_parse(const void *bytes, size_t size, struct error *error)
{
    struct zebin *zebin = calloc(1, sizeof *zebin);
    if (!zebin) {
        error_no_memory(error);
        return NULL;
    }
    zebin->elf = elf_file_parse(bytes, size, error);
    if (!zebin->elf || !read_kernels(zebin, error)) {
        zebin_destroy(zebin);
        return NULL;
    }
    zebin_read_device(zebin);
    return zebin;
}

void zebin_destroy(struct zebin *zebin)
{
    if (!zebin)
        return;
    elf_file_destroy(zebin->elf);
    free(zebin);
}

bool zebin_is_data(const struct elf_section *section)
{
    return text_starts_with(section->name, ".data") || text_starts_with(section->name, ".bss");
}

static bool apply(const struct elf_relocation *relocation, uint64_t address, uint8_t *bytes,
                  const struct elf_section *section, struct error *error)
{
    if (relocation->type < RELOCATE_ADDRESS || relocation->type > RELOCATE_HIGH_HALF)
        return error_set(error, "a relocation has the unknown type %u", relocation->type);
    size_t width = relocation->type == RELOCATE_ADDRESS ? 8 : 4;
    struct cursor place = cursor_make(bytes, section->size);
    cursor_seek(&place, relocation->offset);
    uint64_t in_place = cursor_uint(&place, width);
    if (place.failed)
        return error_set(error, "a relocation is outside its section");
    address += (uint64_t)relocation->addend;
    /* A pointer in data holds its distance from the symbol; an instruction holds a filler. */
    if (!relocation->has_addend && relocation->type == RELOCATE_ADDRESS && zebin_is_data(section))
        address += in_place;
    if (relocation->type == RELOCATE_HIGH_HALF)
        address >>= 32;
    memcpy(bytes + relocation->offset, &address, width);
    return true;
}

bool zebin_relocate(const struct zebin *zebin, const struct elf_section *section, uint32_t first,
                    const uint64_t *addresses, uint8_t *bytes, struct error *error)
{
    for (size_t i = 0; i < section->relocations.count; i++) {
        const struct elf_relocation *relocation = &section->relocations.items[i];
        const struct elf_symbol *symbol = relocation->symbol;
        if (relocation->offset < first)
            continue;
        if (symbol->section >= zebin->elf->sections.count || !addresses[symbol->section])
            return error_set(error, "%s needs the address of %s, which is not loaded",
                             section->name, symbol->name);
        if (!apply(relocation, addresses[symbol->section] + symbol->value, bytes, section, error))
            return error_context(error, "%s", section->name);
    }
    return true;
}
