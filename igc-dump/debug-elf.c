/* Patch-token builds dump a linked file of machine 182. Zebin builds dump a relocatable one that
 * claims to be x86-64 and uses that machine's relocation types. A zebin itself has machine 205 and
 * types of its own, which libdwarf does not know. In all of them IGC can give the symbol of a debug
 * relocation the wrong name and section (1.0.12504 ties code symbols to the debug sections), so
 * only its value is used. */
#include "igc-dump/debug-elf.h"

#include <elf.h>
#include <string.h>

#include "base/text.h"
#include "igc-dump/symbol-name.h"

#define CODE_PREFIX ".text."

bool debug_elf_may_be_from_igc(uint16_t type, uint16_t machine)
{
    return machine == ELF_MACHINE_GEN || machine == ELF_MACHINE_ZEBIN ||
           (machine == EM_X86_64 && type == ET_REL);
}

bool debug_elf_is_from_igc(const struct elf_file *file)
{
    struct cursor abbreviations = elf_file_contents(file, ".debug_abbrev");
    /* DW_AT_INTEL_simd_width as LEB128, then DW_FORM_data2: no x86 compiler declares that. */
    static const uint8_t simd_width[] = {0x80, 0x48, 0x05};
    return abbreviations.size && debug_elf_may_be_from_igc(file->type, file->machine) &&
           (file->machine != EM_X86_64 ||
            memmem(abbreviations.data, abbreviations.size, simd_width, sizeof simd_width));
}

bool debug_elf_is_code(const struct elf_section *section)
{
    return text_starts_with(section->name, ".text") && section->size &&
           !text_ends_with(section->name, DUMMY_KERNEL_NAME);
}

const struct elf_section *debug_elf_code(const struct elf_file *file)
{
    const struct elf_section *code = NULL;
    FOR_EACH (section, &file->sections) {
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
    FOR_EACH (section, &file->sections) {
        const char *name = debug_elf_kernel_name(section);
        if (name && strcmp(name, kernel) == 0)
            return section;
    }
    return debug_elf_code(file);
}

/* IGC 1 copies the version from its input, which may say 5, and always writes DWARF 4. A true unit
 * of DWARF 5 has its type and its address size where DWARF 4 has the offset of its abbreviations.
 */
static void correct_versions(struct elf_file *file)
{
    enum {
        HEADER_SIZE = 7, /* after the length */
        LAST_UNIT_TYPE = 6
    };
    struct cursor units = elf_file_contents(file, ".debug_info");
    while (cursor_remaining(&units)) {
        size_t length = cursor_u32(&units);
        uint8_t *unit = (uint8_t *)cursor_bytes(&units, length);
        if (!unit || length < HEADER_SIZE)
            return;
        bool is_true = unit[2] >= 1 && unit[2] <= LAST_UNIT_TYPE && (unit[3] == 4 || unit[3] == 8);
        if (unit[0] == 5 && unit[1] == 0 && !is_true)
            unit[0] = 4;
    }
}

bool debug_elf_relocate(struct elf_file *file, struct error *error)
{
    FOR_EACH (section, &file->sections) {
        if (file->type != ET_REL || !text_starts_with(section->name, ".debug_"))
            continue;
        FOR_EACH (relocation, &section->relocations) {
            if (!relocation->width)
                return error_set(error, "%s, offset %#zx: relocation type %u is not known",
                                 section->name, (size_t)relocation->offset, relocation->type);
            if (!elf_relocate(relocation, relocation->symbol->value, true, section->data,
                              section->size))
                return error_set(error, "%s, offset %#zx: a relocation is outside its section",
                                 section->name, (size_t)relocation->offset);
        }
    }
    correct_versions(file);
    return true;
}
