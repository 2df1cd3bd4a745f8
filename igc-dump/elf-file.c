#include "igc-dump/elf-file.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    Elf *elf;
    struct elf_file *file;
    size_t file_size;
    struct error *error;
};

static bool libelf_error(struct reader *reader, const char *what, size_t section)
{
    return error_set(reader->error, "ELF section %zu: cannot read %s: %s", section, what,
                     elf_errmsg(-1));
}

static const char *name_at(struct reader *reader, size_t table, size_t offset)
{
    const char *name = elf_strptr(reader->elf, table, offset);
    return name ? name : "";
}

static bool read_section(struct reader *reader, size_t index, size_t names)
{
    Elf_Scn *source = elf_getscn(reader->elf, index);
    GElf_Shdr header;
    if (!gelf_getshdr(source, &header))
        return libelf_error(reader, "its header", index);
    struct elf_section *section = ARRAY_PUSH(&reader->file->arena, &reader->file->sections);
    if (!section)
        return error_no_memory(reader->error);
    *section = (struct elf_section){.name = name_at(reader, names, header.sh_name),
                                    .type = header.sh_type,
                                    .address = header.sh_addr,
                                    .file_offset = header.sh_offset,
                                    .size = header.sh_type == SHT_NULL ? 0 : header.sh_size};
    if (header.sh_type == SHT_NOBITS || section->size == 0)
        return true;
    if (header.sh_offset > reader->file_size ||
        section->size > reader->file_size - header.sh_offset)
        return error_set(reader->error, "section %s at offset %#zx runs past the end of the file",
                         section->name, (size_t)header.sh_offset);
    section->data = (uint8_t *)elf_rawfile(reader->elf, NULL) + header.sh_offset;
    return true;
}

static bool read_symbols(struct reader *reader, Elf_Scn *table, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return libelf_error(reader, "symbols", elf_ndxscn(table));
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        struct elf_symbol *symbol = ARRAY_PUSH(&reader->file->arena, &reader->file->symbols);
        if (!symbol)
            return error_no_memory(reader->error);
        *symbol = (struct elf_symbol){.name = name_at(reader, header->sh_link, entry.st_name),
                                      .value = entry.st_value,
                                      .size = entry.st_size,
                                      .section = entry.st_shndx,
                                      .type = GELF_ST_TYPE(entry.st_info)};
    }
    return true;
}

static bool get_relocation(Elf_Data *data, int index, bool has_addend, GElf_Rela *entry)
{
    if (has_addend)
        return gelf_getrela(data, index, entry);
    GElf_Rel plain;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *entry = (GElf_Rela){.r_offset = plain.r_offset, .r_info = plain.r_info};
    return true;
}

static bool read_relocations(struct reader *reader, Elf_Scn *table, const GElf_Shdr *header)
{
    struct elf_file *file = reader->file;
    size_t index = elf_ndxscn(table);
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return libelf_error(reader, "relocations", index);
    if (header->sh_info >= file->sections.count)
        return error_set(reader->error, "ELF section %zu relocates a missing section", index);
    struct elf_section *target = &file->sections.items[header->sh_info];
    bool has_addend = header->sh_type == SHT_RELA;
    GElf_Rela entry;
    for (int i = 0; get_relocation(data, i, has_addend, &entry); i++) {
        if (GELF_R_SYM(entry.r_info) >= file->symbols.count)
            return error_set(reader->error, "ELF section %zu names a missing symbol", index);
        struct elf_relocation *relocation = ARRAY_PUSH(&file->arena, &target->relocations);
        if (!relocation)
            return error_no_memory(reader->error);
        *relocation =
            (struct elf_relocation){.offset = entry.r_offset,
                                    .type = GELF_R_TYPE(entry.r_info),
                                    .symbol = &file->symbols.items[GELF_R_SYM(entry.r_info)],
                                    .has_addend = has_addend,
                                    .addend = entry.r_addend};
    }
    return true;
}

static bool read_tables(struct reader *reader, uint32_t type,
                        bool (*read_table)(struct reader *, Elf_Scn *, const GElf_Shdr *))
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type && header.sh_size &&
            !read_table(reader, section, &header))
            return false;
    }
    return true;
}

static bool read_file(struct reader *reader)
{
    GElf_Ehdr header;
    size_t count, names;
    if (!reader->elf || !gelf_getehdr(reader->elf, &header))
        return error_set(reader->error, "no ELF header at offset 0");
    if (elf_getshdrnum(reader->elf, &count) != 0 || count < header.e_shnum ||
        elf_getshdrstrndx(reader->elf, &names) != 0)
        return error_set(reader->error, "the section table at offset %#zx is cut or corrupt",
                         (size_t)header.e_shoff);
    reader->file->type = header.e_type;
    reader->file->machine = header.e_machine;
    for (size_t i = 0; i < count; i++)
        if (!read_section(reader, i, names))
            return false;
    return read_tables(reader, SHT_SYMTAB, read_symbols) &&
           read_tables(reader, SHT_REL, read_relocations) &&
           read_tables(reader, SHT_RELA, read_relocations);
}

struct elf_file *elf_file_parse(const void *bytes, size_t size, struct error *error)
{
    struct elf_file *file = calloc(1, sizeof *file);
    /* Names and section contents point into this copy, so they outlive libelf's handle. */
    char *image = file ? arena_copy(&file->arena, bytes, size) : NULL;
    if (!image) {
        error_no_memory(error);
        elf_file_destroy(file);
        return NULL;
    }
    elf_version(EV_CURRENT);
    struct reader reader = {elf_memory(image, size), file, size, error};
    bool ok = read_file(&reader);
    elf_end(reader.elf);
    if (!ok) {
        elf_file_destroy(file);
        return NULL;
    }
    return file;
}

void elf_file_destroy(struct elf_file *file)
{
    if (file)
        arena_deinit(&file->arena);
    free(file);
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++)
        if (strcmp(file->sections.items[i].name, name) == 0)
            return &file->sections.items[i];
    return NULL;
}
