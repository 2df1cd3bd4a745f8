/* The file is laid out as: header, segment table, section contents, symbols, names, section table.
 * libelf can only write to a file, and this image goes to memory. */
#include "dwarf/write/elf-writer.h"

#include <elf.h>
#include <string.h>

#include "dwarf/write/die-writer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ELF structs are written as they are");

struct writer {
    struct buffer *elf;
    struct buffer names; /* one table serves sections and symbols */
    struct buffer headers;
    struct buffer segments;
};

static uint32_t add_name(struct writer *writer, const char *name)
{
    size_t offset = writer->names.size;
    die_put_string(&writer->names, name);
    return offset;
}

static void align(struct buffer *elf)
{
    buffer_extend(elf, -elf->size % 8);
}

static void add_section(struct writer *writer, Elf64_Shdr header, const void *bytes)
{
    align(writer->elf);
    header.sh_offset = writer->elf->size;
    header.sh_addralign = 1;
    if (bytes)
        buffer_append(writer->elf, bytes, header.sh_size);
    buffer_append(&writer->headers, &header, sizeof header);
    if (!(header.sh_flags & SHF_ALLOC))
        return;
    Elf64_Phdr segment = {
        .p_type = PT_LOAD,
        .p_flags = PF_R | (header.sh_flags & SHF_EXECINSTR ? PF_X : 0) |
                   (header.sh_flags & SHF_WRITE ? PF_W : 0),
        .p_offset = header.sh_offset,
        .p_vaddr = header.sh_addr,
        .p_paddr = header.sh_addr,
        .p_filesz = bytes ? header.sh_size : 0,
        .p_memsz = header.sh_size,
        .p_align = 1,
    };
    buffer_append(&writer->segments, &segment, sizeof segment);
}

static void add_symbols(struct writer *writer, const struct elf_output *output,
                        uint32_t names_index)
{
    SCOPED(buffer) table = {0};
    buffer_extend(&table, sizeof(Elf64_Sym));
    for (size_t i = 0; i < output->symbol_count; i++) {
        const struct elf_output_symbol *symbol = &output->symbols[i];
        bool is_code = output->sections[symbol->section].flags & SHF_EXECINSTR;
        Elf64_Sym entry = {.st_name = add_name(writer, symbol->name),
                           .st_info = ELF64_ST_INFO(STB_GLOBAL, is_code ? STT_FUNC : STT_OBJECT),
                           .st_shndx = symbol->section + 1,
                           .st_value = symbol->address,
                           .st_size = symbol->size};
        buffer_append(&table, &entry, sizeof entry);
    }
    Elf64_Shdr header = {.sh_name = add_name(writer, ".symtab"),
                         .sh_type = SHT_SYMTAB,
                         .sh_size = table.size,
                         .sh_link = names_index,
                         .sh_info = 1,
                         .sh_entsize = sizeof(Elf64_Sym)};
    add_section(writer, header, table.data);
    writer->elf->failed |= table.failed;
}

static void finish(struct writer *writer, uint16_t machine, uint16_t names_index)
{
    struct buffer *elf = writer->elf;
    align(elf);
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = machine ? machine : EM_X86_64,
        .e_version = EV_CURRENT,
        .e_phoff = writer->segments.size ? sizeof header : 0,
        .e_shoff = elf->size,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = writer->segments.size / sizeof(Elf64_Phdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = names_index + 1,
        .e_shstrndx = names_index,
    };
    buffer_append(elf, writer->headers.data, writer->headers.size);
    elf->failed |= writer->names.failed || writer->headers.failed || writer->segments.failed;
    if (elf->failed)
        return;
    memcpy(elf->data, &header, sizeof header);
    memcpy(elf->data + sizeof header, buffer_text(&writer->segments), writer->segments.size);
}

void elf_write(const struct elf_output *output, struct buffer *elf)
{
    struct writer writer = {.elf = elf};
    buffer_extend(elf, sizeof(Elf64_Ehdr) + output->section_count * sizeof(Elf64_Phdr));
    buffer_extend(&writer.headers, sizeof(Elf64_Shdr));
    add_name(&writer, "");
    for (size_t i = 0; i < output->section_count; i++) {
        const struct elf_output_section *section = &output->sections[i];
        Elf64_Shdr header = {.sh_name = add_name(&writer, section->name),
                             .sh_type =
                                 section->bytes || !section->size ? SHT_PROGBITS : SHT_NOBITS,
                             .sh_flags = section->flags,
                             .sh_addr = section->address,
                             .sh_size = section->size};
        add_section(&writer, header, section->bytes);
    }
    uint16_t names_index = output->section_count + 2;
    add_symbols(&writer, output, names_index);
    Elf64_Shdr names = {.sh_name = add_name(&writer, ".strtab"), .sh_type = SHT_STRTAB};
    names.sh_size = writer.names.size;
    add_section(&writer, names, writer.names.data);
    finish(&writer, output->machine, names_index);
    buffer_deinit(&writer.names);
    buffer_deinit(&writer.headers);
    buffer_deinit(&writer.segments);
}
