/* Patch-token builds dump a linked file of machine 182. Zebin builds dump a relocatable one that
 * claims to be x86-64 and uses that machine's relocation types. A zebin itself has machine 205 and
 * types of its own, which libdwarf does not know. In all of them a debug symbol's name and section
 * can be wrong, so only its value counts. */
#include "igc-dump/debug-elf.h"

#include <elf.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"
#include "igc-dump/symbol-name.h"

#define CODE_PREFIX ".text."

enum {
    MACHINE_GEN = 182,
    MACHINE_ZEBIN = 205
};
enum {
    ZEBIN_ADDRESS_64 = 1,
    ZEBIN_ADDRESS_LOW = 2,
    ZEBIN_ADDRESS_HIGH = 3
};

bool debug_elf_may_be_from_igc(uint16_t type, uint16_t machine)
{
    return machine == MACHINE_GEN || machine == MACHINE_ZEBIN ||
           (machine == EM_X86_64 && type == ET_REL);
}

bool debug_elf_is_from_igc(const struct elf_file *file)
{
    const struct elf_section *abbreviations = elf_file_section(file, ".debug_abbrev");
    if (!abbreviations || !abbreviations->data ||
        !debug_elf_may_be_from_igc(file->type, file->machine))
        return false;
    /* DW_AT_INTEL_simd_width as LEB128, then DW_FORM_data2: no x86 compiler declares that. */
    static const uint8_t simd_width[] = {0x80, 0x48, 0x05};
    return file->machine != EM_X86_64 ||
           memmem(abbreviations->data, abbreviations->size, simd_width, sizeof simd_width);
}

bool debug_elf_is_code(const struct elf_section *section)
{
    return text_starts_with(section->name, ".text") && section->size &&
           !text_ends_with(section->name, DUMMY_KERNEL_NAME);
}

const struct elf_section *debug_elf_code(const struct elf_file *file)
{
    const struct elf_section *code = NULL;
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (!debug_elf_is_code(section))
            continue;
        if (code)
            return NULL;
        code = section;
    }
    return code;
}

const char *debug_elf_kernel_name(const struct elf_section *code)
{
    return text_starts_with(code->name, CODE_PREFIX) ? code->name + strlen(CODE_PREFIX) : NULL;
}

const struct elf_section *debug_elf_code_of(const struct elf_file *file, const char *kernel)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const char *name = debug_elf_kernel_name(&file->sections.items[i]);
        if (name && strcmp(name, kernel) == 0)
            return &file->sections.items[i];
    }
    return debug_elf_code(file);
}

/* 0 for a type that is not known. */
static size_t field_size(uint16_t machine, uint32_t type)
{
    if (machine == EM_X86_64)
        return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
    if (type == ZEBIN_ADDRESS_LOW || type == ZEBIN_ADDRESS_HIGH)
        return 4;
    return type == ZEBIN_ADDRESS_64 ? 8 : 0;
}

static bool apply(uint16_t machine, struct elf_section *section,
                  const struct elf_relocation *relocation, struct error *error)
{
    size_t size = field_size(machine, relocation->type);
    if (size == 0)
        return error_set(error, "%s, offset %#zx: relocation type %u is not known", section->name,
                         (size_t)relocation->offset, relocation->type);
    struct cursor cursor = cursor_make(section->data, section->data ? section->size : 0);
    cursor_seek(&cursor, relocation->offset);
    uint64_t in_place = cursor_uint(&cursor, size);
    if (cursor.failed || !section->data)
        return error_set(error, "%s, offset %#zx: a relocation is outside its section",
                         section->name, (size_t)relocation->offset);
    uint64_t value = relocation->symbol->value +
                     (relocation->has_addend ? (uint64_t)relocation->addend : in_place);
    if (machine != EM_X86_64 && relocation->type == ZEBIN_ADDRESS_HIGH)
        value >>= 32;
    for (size_t i = 0; i < size; i++)
        section->data[relocation->offset + i] = value >> (8 * i);
    return true;
}

bool debug_elf_relocate(struct elf_file *file, struct error *error)
{
    for (size_t i = 0; file->type == ET_REL && i < file->sections.count; i++) {
        struct elf_section *section = &file->sections.items[i];
        if (!text_starts_with(section->name, ".debug_"))
            continue;
        for (size_t j = 0; j < section->relocations.count; j++)
            if (!apply(file->machine, section, &section->relocations.items[j], error))
                return false;
    }
    return true;
}
