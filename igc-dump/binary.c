/* ocloc writes a zebin, or patch tokens wrapped in an ELF file of a type of its own. For several
 * devices it writes an `ar` archive of either. Each reader here gets a cursor over the whole file
 * that starts and ends where its part does, so all offsets count from the start of the file. */
#include "igc-dump/binary.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "igc-dump/ctni.h"
#include "igc-dump/debug-elf.h"
#include "igc-dump/symbol-name.h"
#include "igc-dump/zebin.h"

enum {
    TYPE_OCLOC = 0xff04,
    TYPE_EARLY_ZEBIN = 0xff12,
};

#define SECTION_PATCH_TOKENS 0xff000005U
#define SECTION_OCLOC_OPTIONS 0xff000006U
#define SECTION_DEBUG_DATA 0xff000008U
#define SECTION_SPIRV 0xff000009U

struct reader {
    struct arena *arena;
    struct binary *binary;
    struct error *error;
};

static bool starts_with(struct cursor file, const char *magic)
{
    const uint8_t *bytes = cursor_bytes(&file, strlen(magic));
    return bytes && memcmp(bytes, magic, strlen(magic)) == 0;
}

static enum binary_format format_at(struct cursor file)
{
    if (starts_with(file, ARMAG))
        return BINARY_ARCHIVE;
    if (starts_with(file, "CTNI")) {
        cursor_bytes(&file, 8);
        return cursor_u32(&file) ? BINARY_PATCH_TOKENS : BINARY_DEBUG_DATA;
    }
    struct elf_identity elf = elf_identify(file.data + file.offset, cursor_remaining(&file));
    if (elf.type == TYPE_OCLOC)
        return BINARY_OCLOC;
    return elf.machine == ELF_MACHINE_ZEBIN || elf.type == TYPE_EARLY_ZEBIN ? BINARY_ZEBIN
                                                                            : BINARY_NONE;
}

enum binary_format binary_format_of(const void *bytes, size_t size)
{
    return size ? format_at(cursor_make(bytes, size)) : BINARY_NONE;
}

static struct binary_part part_of(struct cursor file, const struct elf_section *section)
{
    if (!section || !section->data)
        return (struct binary_part){0};
    return (struct binary_part){file.offset + section->file_offset, section->size};
}

static struct binary_part part_of_type(struct cursor file, const struct elf_file *elf,
                                       uint32_t type)
{
    FOR_EACH (section, &elf->sections)
        if (section->type == type)
            return part_of(file, section);
    return (struct binary_part){0};
}

static struct cursor narrow(struct cursor file, struct binary_part part)
{
    return (struct cursor){file.data, part.offset + part.size, part.offset, false};
}

static struct binary_kernel *add_described(struct reader *reader, const struct zeinfo_kernel *info)
{
    struct binary_kernel kernel = {.name = arena_strdup(reader->arena, info->name),
                                   .resources = {.is_known = true,
                                                 .simd_width = info->simd_width,
                                                 .grf_count = info->grf_count,
                                                 .spill_size = info->spill_size,
                                                 .scratch_size = info->scratch_size,
                                                 .private_size = info->private_size,
                                                 .local_size = info->local_size}};
    return kernel.name ? ARRAY_APPEND(reader->arena, &reader->binary->kernels, kernel) : NULL;
}

uint32_t binary_instruction_size(const uint8_t *code, size_t size, size_t offset)
{
    /* Bit 29 marks a compacted instruction. */
    return offset + 3 < size && code[offset + 3] & 0x20 ? 8 : 16;
}

/* IGC pads a code section with zeros, which are not instructions. The size of the kernel's symbol
 * cannot be used instead: in IGC 2 it leaves out the functions that follow the kernel. */
static uint64_t unpadded_size(const struct elf_section *text)
{
    size_t used = text->size, end = 0;
    while (used && text->data[used - 1] == 0)
        used--;
    while (end < used)
        end += binary_instruction_size(text->data, text->size, end);
    return end < text->size ? end : text->size;
}

static void add_zebin_kernel(struct reader *reader, struct cursor file, const struct zebin *zebin,
                             const struct zebin_kernel *source)
{
    const struct elf_file *elf = &zebin->elf;
    struct binary_kernel *kernel = add_described(reader, source->info);
    if (!kernel)
        return;
    bool has_dwarf = elf_file_contents(elf, ".debug_info").size;
    kernel->resources.product_family = zebin->product_family;
    kernel->resources.core_family = zebin->core_family;
    kernel->code =
        (struct binary_part){part_of(file, source->text).offset, unpadded_size(source->text)};
    kernel->elf = (struct binary_part){file.offset, has_dwarf ? cursor_remaining(&file) : 0};
    kernel->spirv = part_of_type(file, elf, SECTION_SPIRV);
    kernel->options = part_of(file, elf_file_section(elf, ".misc.buildOptions"));
}

/* .ze_info has nothing on these. The dummy kernel's own symbols are at its start. */
static void add_shared_functions(struct reader *reader, struct cursor file,
                                 const struct zebin *zebin)
{
    const struct elf_file *elf = &zebin->elf;
    const struct elf_section *text = elf_file_section(elf, ".text." DUMMY_KERNEL_NAME);
    bool has_function = false;
    FOR_EACH (symbol, &elf->symbols)
        has_function |= text && symbol->section == (size_t)(text - elf->sections.items) &&
                        symbol->value && symbol->size && strcmp(symbol->name, "_entry") != 0;
    struct zeinfo_kernel info = {.name = DUMMY_KERNEL_NAME};
    if (has_function && text->data)
        add_zebin_kernel(reader, file, zebin, &(struct zebin_kernel){.info = &info, .text = text});
}

static bool skim_zebin(struct reader *reader, struct cursor file)
{
    struct zebin zebin = {0};
    bool ok =
        elf_file_parse(&zebin.elf, file.data + file.offset, cursor_remaining(&file), reader->error);
    zebin_read_device(&zebin);
    FOR_EACH (text, &zebin.elf.sections) {
        struct zeinfo_kernel info = {.name = debug_elf_kernel_name(text)};
        if (info.name && strcmp(info.name, DUMMY_KERNEL_NAME) == 0)
            reader->binary->has_skipped_dummy = true;
        else if (ok && info.name && text->data)
            add_zebin_kernel(reader, file, &zebin,
                             &(struct zebin_kernel){.info = &info, .text = text});
    }
    elf_file_deinit(&zebin.elf);
    return ok;
}

static uint64_t hash_data(const struct elf_file *elf)
{
    uint64_t hash = HASH_START;
    FOR_EACH (section, &elf->sections)
        if (section->data && text_starts_with(section->name, ".data."))
            hash = hash_bytes(hash, section->data, section->size);
    return hash;
}

static bool read_zebin(struct reader *reader, struct cursor file)
{
    if (reader->binary->skims)
        return skim_zebin(reader, file);
    struct zebin *zebin =
        zebin_parse(file.data + file.offset, cursor_remaining(&file), reader->error);
    if (!zebin)
        return false;
    size_t first = reader->binary->kernels.count;
    for (size_t i = 0; i < zebin->kernel_count; i++)
        add_zebin_kernel(reader, file, zebin, &zebin->kernels[i]);
    add_shared_functions(reader, file, zebin);
    uint64_t data_digest = hash_data(&zebin->elf);
    for (size_t i = first; i < reader->binary->kernels.count; i++) {
        reader->binary->kernels.items[i].resources.data_digest = data_digest;
        reader->binary->kernels.items[i].resources.data_form = BINARY_ZEBIN;
    }
    zebin_destroy(zebin);
    return true;
}

/* Attaches each ELF file to the kernel of that name, from index `first` on, or adds a kernel. */
static bool read_debug_data(struct reader *reader, struct cursor file, size_t first)
{
    struct binary *binary = reader->binary;
    struct ctni_debug_data data = {0};
    bool ok = ctni_parse_debug_data(file, reader->arena, &data, reader->error);
    size_t end = binary->kernels.count;
    FOR_EACH (debug, &data.kernels) {
        size_t known = first;
        while (known < end && strcmp(binary->kernels.items[known].name, debug->name) != 0)
            known++;
        if (known < end)
            binary->kernels.items[known].elf = debug->elf;
        else if (strcmp(debug->name, DUMMY_KERNEL_NAME) != 0)
            ARRAY_APPEND(reader->arena, &binary->kernels,
                         {.name = debug->name,
                          .elf = debug->elf,
                          .resources.core_family = data.core_family});
    }
    return ok;
}

static bool read_ocloc(struct reader *reader, struct cursor file)
{
    SCOPED(elf_file) elf = {0};
    if (!elf_file_parse(&elf, file.data + file.offset, cursor_remaining(&file), reader->error))
        return false;
    struct binary *binary = reader->binary;
    size_t first = binary->kernels.count;
    struct binary_part tokens = part_of_type(file, &elf, SECTION_PATCH_TOKENS);
    struct binary_part debug = part_of_type(file, &elf, SECTION_DEBUG_DATA);
    struct cursor code = narrow(file, tokens);
    bool ok =
        !tokens.size || (format_at(code) == BINARY_ZEBIN
                             ? read_zebin(reader, code)
                             : ctni_parse_patch_tokens(code, reader->arena, binary, reader->error));
    if (ok && debug.size && format_at(narrow(file, debug)) == BINARY_DEBUG_DATA)
        ok = read_debug_data(reader, narrow(file, debug), first);
    for (size_t i = first; i < binary->kernels.count; i++) {
        binary->kernels.items[i].spirv = part_of_type(file, &elf, SECTION_SPIRV);
        binary->kernels.items[i].options = part_of_type(file, &elf, SECTION_OCLOC_OPTIONS);
    }
    return ok;
}

/* Anything else, such as an archive's padding and its SPIR-V, holds no kernel. */
static bool read_one(struct reader *reader, struct cursor file)
{
    switch (format_at(file)) {
    case BINARY_ZEBIN:
        return read_zebin(reader, file);
    case BINARY_OCLOC:
        return read_ocloc(reader, file);
    case BINARY_PATCH_TOKENS:
        return ctni_parse_patch_tokens(file, reader->arena, reader->binary, reader->error);
    case BINARY_DEBUG_DATA:
        return read_debug_data(reader, file, reader->binary->kernels.count);
    default:
        return true;
    }
}

static bool read_archive(struct reader *reader, struct cursor file)
{
    cursor_bytes(&file, SARMAG);
    while (cursor_remaining(&file)) {
        size_t start = file.offset, first = reader->binary->kernels.count;
        char header[sizeof(struct ar_hdr) + 1] = "";
        const uint8_t *bytes = cursor_bytes(&file, sizeof(struct ar_hdr));
        if (bytes)
            memcpy(header, bytes, sizeof(struct ar_hdr));
        struct binary_part member = {file.offset,
                                     strtoul(header + offsetof(struct ar_hdr, ar_size), NULL, 10)};
        if (!cursor_bytes(&file, member.size) || !text_ends_with(header, ARFMAG))
            return error_set(reader->error, "offset %#zx: a member is cut or corrupt", start);
        if (cursor_remaining(&file))
            cursor_bytes(&file, member.size % 2);
        const char *name = arena_strndup(reader->arena, header, strcspn(header, "/ "));
        if (!read_one(reader, narrow(file, member)))
            return error_context(reader->error, "the member at offset %#zx", start);
        for (size_t i = first; i < reader->binary->kernels.count; i++)
            reader->binary->kernels.items[i].member = name;
    }
    return true;
}

bool binary_parse(const void *bytes, size_t size, struct arena *arena, struct binary *binary,
                  struct error *error)
{
    struct reader reader = {arena, binary, error};
    struct cursor file = cursor_make(bytes, size);
    binary->format = format_at(file);
    if (binary->format == BINARY_NONE)
        return error_set(error, "offset 0: this is neither a zebin nor a binary from ocloc");
    bool ok =
        binary->format == BINARY_ARCHIVE ? read_archive(&reader, file) : read_one(&reader, file);
    return arena->failed ? error_no_memory(error) : ok;
}

bool binary_parse_zeinfo(const void *text, size_t size, struct arena *arena, struct binary *binary,
                         struct error *error)
{
    struct reader reader = {arena, binary, error};
    struct zeinfo info = {0};
    if (!zeinfo_parse(text, size, arena, &info, error))
        return false;
    FOR_EACH (kernel, &info.kernels)
        add_described(&reader, kernel);
    return !arena->failed || error_no_memory(error);
}
