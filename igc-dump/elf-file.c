/* libelf decodes the headers and tables, of either class. Names and section contents point into the
 * file's bytes. Relocation types are those of IGC's files: x86-64's in a file that claims that
 * machine, and else a zebin's. */
#include "igc-dump/elf-file.h"

#include <gelf.h>

enum {
    ZEBIN_ADDRESS = 1,
    ZEBIN_LOW_HALF = 2,
    ZEBIN_HIGH_HALF = 3,
};

struct elf_identity elf_identify(const void *bytes, size_t size)
{
    struct cursor header = cursor_make(bytes, size);
    const uint8_t *start = cursor_bytes(&header, EI_NIDENT);
    if (!start || memcmp(start, ELFMAG, SELFMAG) != 0)
        return (struct elf_identity){0};
    uint16_t type = cursor_u16(&header), machine = cursor_u16(&header);
    return (struct elf_identity){type, machine, start[EI_ABIVERSION]};
}

/* A view's messages start with an offset in its container; a dump's file is named by its caller. */
static bool is_unreadable(const struct elf_file *file, size_t index, const char *what,
                          struct error *error)
{
    if (file->is_view)
        return error_set(error, "offset %#zx: the header of section %zu is corrupt",
                         file->offset + file->table_offset, index);
    return error_set(error, "ELF section %zu: cannot read %s: %s", index, what, elf_errmsg(-1));
}

bool elf_file_check_index(const struct elf_file *file, size_t index, struct error *error)
{
    return index < file->sections.count || is_unreadable(file, index, "its header", error);
}

/* A cubin that awaits linking has types of its own for global, local and shared memory. */
static bool has_bytes(const struct elf_file *file, uint32_t type)
{
    bool is_room = type == SHT_LOPROC + 7 || type == SHT_LOPROC + 9 || type == SHT_LOPROC + 10;
    return type != SHT_NOBITS && !(file->machine == EM_CUDA && is_room);
}

static bool read_section(struct elf_file *file, size_t index, size_t names, struct error *error)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->handle, index), &header))
        return is_unreadable(file, index, "its header", error);
    const char *name = elf_strptr(file->handle, names, header.sh_name);
    if (!name && file->is_view)
        return is_unreadable(file, index, "its name", error);
    struct elf_section section = {.name = name ? name : "",
                                  .type = header.sh_type,
                                  .link = header.sh_link,
                                  .info = header.sh_info,
                                  .flags = header.sh_flags,
                                  .address = header.sh_addr,
                                  .file_offset = header.sh_offset,
                                  .size = header.sh_type == SHT_NULL ? 0 : header.sh_size};
    if (has_bytes(file, section.type) && section.size) {
        size_t start = section.file_offset;
        if (start > file->size || section.size > file->size - start)
            return file->is_view
                       ? error_set(error, "offset %#zx: section %s is cut", file->offset + start,
                                   section.name)
                       : error_set(error, "section %s at offset %#zx runs past the end of the file",
                                   section.name, start);
        section.data = (uint8_t *)elf_rawfile(file->handle, NULL) + start;
    }
    return ARRAY_APPEND(&file->arena, &file->sections, section) || error_no_memory(error);
}

static bool read_sections(struct elf_file *file, const void *bytes, struct error *error)
{
    elf_version(EV_CURRENT);
    file->handle = elf_memory((char *)bytes, file->size);
    GElf_Ehdr header;
    if (!file->handle || !gelf_getehdr(file->handle, &header))
        return file->is_view
                   ? error_set(error, "offset %#zx: the ELF header is cut or corrupt", file->offset)
                   : error_set(error, "no ELF header at offset 0");
    file->type = header.e_type;
    file->machine = header.e_machine;
    file->flags = header.e_flags;
    file->table_offset = header.e_shoff;
    size_t count, names;
    if (elf_getshdrnum(file->handle, &count) != 0 || count < header.e_shnum ||
        elf_getshdrstrndx(file->handle, &names) != 0)
        return error_set(error,
                         file->is_view ? "offset %#zx: the section table is cut or corrupt"
                                       : "the section table at offset %#zx is cut or corrupt",
                         file->offset + file->table_offset);
    ARRAY_RESERVE(&file->arena, &file->sections, count);
    if (file->is_view) /* section 0 is reserved, and holds nothing */
        ARRAY_APPEND(&file->arena, &file->sections, {.name = ""});
    for (size_t i = file->is_view; i < count; i++)
        if (!read_section(file, i, names, error))
            return false;
    return true;
}

bool elf_file_read_symbols(struct elf_file *file, const struct elf_section *table,
                           struct error *error)
{
    size_t index = table - file->sections.items;
    Elf_Data *data = elf_getdata(elf_getscn(file->handle, index), NULL);
    if (!data)
        return file->is_view ? error_set(error, "offset %#zx: the symbol table is corrupt",
                                         file->offset + (size_t)table->file_offset)
                             : is_unreadable(file, index, "symbols", error);
    ARRAY_RESERVE(&file->arena, &file->symbols, data->d_size / sizeof(GElf_Sym));
    GElf_Sym entry;
    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(file->handle, table->link, entry.st_name);
        ARRAY_APPEND(&file->arena, &file->symbols,
                     {name ? name : "", entry.st_value, entry.st_size, entry.st_shndx,
                      GELF_ST_TYPE(entry.st_info), !name, entry.st_other});
    }
    return !file->arena.failed || error_no_memory(error);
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

static uint8_t relocation_width(uint16_t machine, uint32_t type)
{
    if (machine == EM_X86_64)
        return type == R_X86_64_64 ? 8 : type == R_X86_64_32 ? 4 : 0;
    return type == ZEBIN_ADDRESS ? 8 : type == ZEBIN_LOW_HALF || type == ZEBIN_HIGH_HALF ? 4 : 0;
}

static bool read_relocations(struct elf_file *file, const struct elf_section *table,
                             struct error *error)
{
    size_t index = table - file->sections.items;
    Elf_Data *data = elf_getdata(elf_getscn(file->handle, index), NULL);
    if (!data)
        return is_unreadable(file, index, "relocations", error);
    if (table->info >= file->sections.count)
        return error_set(error, "ELF section %zu relocates a missing section", index);
    GElf_Rela entry;
    for (int i = 0; get_relocation(data, i, table->type == SHT_RELA, &entry); i++) {
        if (GELF_R_SYM(entry.r_info) >= file->symbols.count)
            return error_set(error, "ELF section %zu names a missing symbol", index);
        uint32_t type = GELF_R_TYPE(entry.r_info);
        ARRAY_APPEND(&file->arena, &file->sections.items[table->info].relocations,
                     {.offset = entry.r_offset,
                      .type = type,
                      .symbol = &file->symbols.items[GELF_R_SYM(entry.r_info)],
                      .width = relocation_width(file->machine, type),
                      .is_high_half = file->machine != EM_X86_64 && type == ZEBIN_HIGH_HALF,
                      .has_addend = table->type == SHT_RELA,
                      .addend = entry.r_addend});
    }
    return !file->arena.failed || error_no_memory(error);
}

/* Symbols come first, since relocations point at them. */
static bool read_tables(struct elf_file *file, struct error *error)
{
    static const uint32_t types[] = {SHT_SYMTAB, SHT_REL, SHT_RELA};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        FOR_EACH (table, &file->sections)
            if (table->type == types[i] && table->size &&
                !(table->type == SHT_SYMTAB ? elf_file_read_symbols : read_relocations)(file, table,
                                                                                        error))
                return false;
    return true;
}

bool elf_file_parse(struct elf_file *file, const void *bytes, size_t size, struct error *error)
{
    /* A relocation may overwrite a string table's last NUL, so one follows the copy. */
    const char *copy = arena_strndup(&file->arena, bytes, size);
    file->size = size;
    return copy ? read_sections(file, copy, error) && read_tables(file, error)
                : error_no_memory(error);
}

bool elf_file_view(struct elf_file *file, const void *bytes, size_t size, size_t offset,
                   struct error *error)
{
    *file = (struct elf_file){.is_view = true, .size = size, .offset = offset};
    return read_sections(file, bytes, error);
}

void elf_file_deinit(struct elf_file *file)
{
    elf_end(file->handle);
    arena_deinit(&file->arena);
}

bool elf_file_first_segment(const struct elf_file *file, uint64_t *address)
{
    GElf_Phdr segment = {0};
    bool is_found = gelf_getphdr(file->handle, 0, &segment);
    *address = segment.p_vaddr;
    return is_found;
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    FOR_EACH (section, &file->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

struct cursor elf_file_contents(const struct elf_file *file, const char *name)
{
    const struct elf_section *section = elf_file_section(file, name);
    return section && section->data ? cursor_make(section->data, section->size)
                                    : cursor_make("", 0);
}

/* A note is the sizes of its name and contents, its type, and then those two, padded to 4 bytes. */
bool elf_next_note(struct cursor *notes, struct elf_note *note)
{
    if (!cursor_remaining(notes))
        return false;
    size_t name_size = cursor_u32(notes), size = cursor_u32(notes);
    note->type = cursor_u32(notes);
    note->name = cursor_make(cursor_bytes(notes, (name_size + 3) / 4 * 4), name_size);
    note->contents = cursor_make(cursor_bytes(notes, (size + 3) / 4 * 4), size);
    return !notes->failed;
}

bool elf_relocate(const struct elf_relocation *relocation, uint64_t address, bool adds_in_place,
                  uint8_t *bytes, size_t size)
{
    struct cursor place = cursor_make(bytes, size);
    cursor_seek(&place, relocation->offset);
    uint64_t in_place = cursor_uint(&place, relocation->width);
    if (!bytes || place.failed)
        return false;
    address += relocation->has_addend ? (uint64_t)relocation->addend : adds_in_place ? in_place : 0;
    address = htole64(relocation->is_high_half ? address >> 32 : address);
    memcpy(bytes + relocation->offset, &address, relocation->width);
    return true;
}
