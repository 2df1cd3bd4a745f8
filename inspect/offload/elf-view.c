#include "inspect/offload/elf-view.h"

#include <stddef.h>
#include <string.h>

#include "base/cursor.h"

struct file_span file_span_part(struct file_span whole, size_t offset, size_t size)
{
    return (struct file_span){whole.bytes + offset, size, whole.offset + offset};
}

bool file_span_starts_with(struct file_span span, const char *magic)
{
    return span.size >= strlen(magic) && memcmp(span.bytes, magic, strlen(magic)) == 0;
}

uint16_t file_span_machine(struct file_span span)
{
    struct cursor header = cursor_make(span.bytes, span.size);
    cursor_seek(&header, offsetof(Elf64_Ehdr, e_machine));
    return file_span_starts_with(span, ELFMAG) ? cursor_u16(&header) : EM_NONE;
}

bool elf_view_open(struct elf_view *view, struct file_span file, struct error *error)
{
    elf_version(EV_CURRENT);
    *view = (struct elf_view){.elf = elf_memory((char *)file.bytes, file.size), .file = file};
    if (!view->elf || !gelf_getehdr(view->elf, &view->header))
        return error_set(error, "offset %#zx: the ELF header is cut or corrupt", file.offset);
    if (elf_getshdrnum(view->elf, &view->section_count) != 0 ||
        view->section_count < view->header.e_shnum ||
        elf_getshdrstrndx(view->elf, &view->names_section) != 0)
        return error_set(error, "offset %#zx: the section table is cut or corrupt",
                         file.offset + (size_t)view->header.e_shoff);
    return true;
}

void elf_view_close(struct elf_view *view)
{
    elf_end(view->elf);
    view->elf = NULL;
}

bool elf_view_section(const struct elf_view *view, size_t index, struct viewed_section *section,
                      struct error *error)
{
    *section = (struct viewed_section){.contents = file_span_part(view->file, 0, 0)};
    const GElf_Shdr *header = gelf_getshdr(elf_getscn(view->elf, index), &section->header);
    if (!header || !(section->name = elf_strptr(view->elf, view->names_section, header->sh_name)))
        return error_set(error, "offset %#zx: the header of section %zu is corrupt",
                         view->file.offset + (size_t)view->header.e_shoff, index);
    if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
        return true;
    if (header->sh_offset > view->file.size ||
        header->sh_size > view->file.size - header->sh_offset)
        return error_set(error, "offset %#zx: section %s is cut",
                         view->file.offset + (size_t)header->sh_offset, section->name);
    section->contents = file_span_part(view->file, header->sh_offset, header->sh_size);
    return true;
}
