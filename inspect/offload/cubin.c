/* A cubin is an ELF file with a section `.text.NAME` for each kernel, and for each function that
 * is not a subroutine of one. Other sections name a function's by their sh_info. Figures are
 * attributes in `.nv.info` sections: a form, a kind, and 16 bits that are the value or its size.
 * NVIDIA documents none of this; the numbers are those that nvdisasm prints with their names. */
#include <elf.h>

#include "base/hash.h"
#include "base/text.h"
#include "inspect/offload/code-object.h"

enum {
    WARP_SIZE = 32,
    STO_CUDA_ENTRY = 0x10,
    FORM_SIZED = 4,
    EIATTR_MIN_STACK_SIZE = 0x12,
    EIATTR_CBANK_PARAM_SIZE = 0x19,
    EIATTR_REGCOUNT = 0x2f,
    /* The mark of a target such as sm_90a: a flag, or from CUDA 13 on one of `.nv.compat`. */
    ACCELERATOR_FLAG_OF_ABI_7 = 0x800,
    ACCELERATOR_FLAG = 0x8,
    COMPAT_ACCELERATOR = 9,
};

struct attribute {
    uint8_t kind;
    uint16_t value;
    struct cursor contents; /* empty unless it is sized */
};

struct function {
    struct code_part part;
    struct kernel_record record;
};

struct reader {
    struct elf_file elf;
    struct function *functions; /* by the index of their section */
    struct arena *arena;
    struct code_object *object;
    struct error *error;
};

static struct cursor contents_of(const struct elf_section *section)
{
    return section->data ? cursor_make(section->data, section->size) : cursor_make("", 0);
}

static bool next_attribute(struct cursor *attributes, struct attribute *attribute)
{
    if (!cursor_remaining(attributes))
        return false;
    bool is_sized = cursor_u8(attributes) == FORM_SIZED;
    attribute->kind = cursor_u8(attributes);
    attribute->value = cursor_u16(attributes);
    size_t size = is_sized ? attribute->value : 0;
    attribute->contents = cursor_make(cursor_bytes(attributes, size), size);
    return !attributes->failed;
}

static void read_target(struct reader *reader, uint8_t abi_version)
{
    uint32_t flags = reader->elf.flags;
    bool is_old = abi_version <= 7;
    bool is_specific = flags & (is_old ? ACCELERATOR_FLAG_OF_ABI_7 : ACCELERATOR_FLAG);
    struct cursor attributes = elf_file_contents(&reader->elf, ".nv.compat");
    for (struct attribute attribute; next_attribute(&attributes, &attribute);)
        is_specific |= attribute.kind == COMPAT_ACCELERATOR && attribute.value;
    reader->object->processor = (is_old ? flags : flags >> 8) & 0xff;
    reader->object->target =
        arena_printf(reader->arena, "sm_%u%s", reader->object->processor, is_specific ? "a" : "");
}

/* Before linking, calls of two functions have the same bytes. */
static uint64_t hash_section(uint64_t hash, const struct elf_section *section)
{
    struct cursor contents = contents_of(section);
    hash = hash_bytes(hash, contents.data, contents.size);
    FOR_EACH (relocation, &section->relocations)
        hash += hash_number(hash_text(relocation->offset, relocation->symbol->name),
                            (uint64_t)relocation->addend);
    return hash;
}

static struct function *function_in(const struct reader *reader, size_t section)
{
    return section < reader->elf.sections.count && reader->functions[section].part.symbol
               ? &reader->functions[section]
               : NULL;
}

static void add_function(struct reader *reader, const struct elf_symbol *symbol)
{
    const struct elf_section *section = &reader->elf.sections.items[symbol->section];
    struct function *function = &reader->functions[symbol->section];
    function->part = (struct code_part){
        .kind = symbol->other & STO_CUDA_ENTRY ? PART_KERNEL : PART_FUNCTION,
        .symbol = arena_strdup(reader->arena, symbol->name),
        .size = (int64_t)section->size,
        .section = arena_strdup(reader->arena, section->name),
        .symbol_index = symbol - reader->elf.symbols.items,
        .digest = hash_section(HASH_START, section),
    };
    function->record.symbol = function->part.symbol;
    int64_t *figures = function->record.figures;
    for (size_t i = 0; i < KERNEL_FIGURE_COUNT; i++)
        figures[i] = -1;
    figures[KERNEL_WAVEFRONT] = WARP_SIZE;
    figures[KERNEL_ARGUMENTS_SIZE] = 0;
    /* Until it is linked, shared memory may be in no function's section. */
    figures[KERNEL_LOCAL_SIZE] = reader->elf.type == ET_REL ? -1 : 0;
    if (section->info >> 24)
        figures[KERNEL_REGISTERS] = section->info >> 24;
}

static void take_attribute(struct reader *reader, struct attribute attribute,
                           struct function *owner)
{
    if (attribute.kind == EIATTR_CBANK_PARAM_SIZE && owner)
        owner->record.figures[KERNEL_ARGUMENTS_SIZE] = attribute.value;
    uint32_t symbol = cursor_u32(&attribute.contents), value = cursor_u32(&attribute.contents);
    /* All ones is the stack of a recursion. */
    if (attribute.contents.failed || symbol >= reader->elf.symbols.count || value == UINT32_MAX)
        return;
    struct function *function = function_in(reader, reader->elf.symbols.items[symbol].section);
    if (!function || function->part.symbol_index != symbol)
        return;
    if (attribute.kind == EIATTR_REGCOUNT)
        function->record.figures[KERNEL_REGISTERS] = value;
    else if (attribute.kind == EIATTR_MIN_STACK_SIZE)
        function->record.figures[KERNEL_PRIVATE_SIZE] = value;
}

static bool read_attributes(struct reader *reader, const struct elf_section *section)
{
    struct cursor attributes = contents_of(section);
    for (struct attribute attribute; next_attribute(&attributes, &attribute);)
        take_attribute(reader, attribute, function_in(reader, section->info));
    return !attributes.failed || error_set(reader->error, "%s, offset %#zx: an attribute is cut",
                                           section->name, attributes.offset);
}

static void add_data(struct reader *reader, const struct elf_section *section)
{
    uint64_t digest = hash_section(HASH_START, section);
    ARRAY_APPEND(reader->arena, &reader->object->parts,
                 {.kind = PART_DATA,
                  .symbol = arena_strdup(reader->arena, section->name),
                  .size = (int64_t)(section->size & INT64_MAX),
                  .digest = digest,
                  .symbolic_digest = digest});
}

/* Constant bank 0 is only the room for a kernel's arguments. */
static bool read_section(struct reader *reader, const struct elf_section *section)
{
    struct function *owner = function_in(reader, section->info);
    bool is_data = text_starts_with(section->name, ".nv.global") ||
                   (text_starts_with(section->name, ".nv.constant") &&
                    !text_starts_with(section->name, ".nv.constant0."));
    if (text_starts_with(section->name, ".nv.info"))
        return read_attributes(reader, section);
    if (owner && text_starts_with(section->name, ".nv.shared.") && reader->elf.type != ET_REL)
        owner->record.figures[KERNEL_LOCAL_SIZE] = (int64_t)(section->size & INT64_MAX);
    else if (is_data && owner)
        owner->part.digest = hash_section(owner->part.digest, section);
    else if (is_data)
        add_data(reader, section);
    return true;
}

static bool starts_section(const struct reader *reader, const struct elf_symbol *symbol)
{
    return symbol->type == STT_FUNC && symbol->value == 0 &&
           symbol->section < reader->elf.sections.count &&
           reader->elf.sections.items[symbol->section].data &&
           !function_in(reader, symbol->section);
}

/* Sections that share their bytes would be hashed many times over. Some do, but only in pairs. */
static bool check_overlap(const struct reader *reader, size_t size)
{
    size_t total = 0;
    FOR_EACH (section, &reader->elf.sections)
        if ((total += contents_of(section).size) / 2 > size)
            return error_set(reader->error, "section %s overlaps others", section->name);
    return true;
}

static bool read_parts(struct reader *reader)
{
    struct elf_file *elf = &reader->elf;
    reader->functions = arena_alloc(&elf->arena, elf->sections.count + 1, sizeof(struct function));
    if (!reader->functions)
        return error_no_memory(reader->error);
    FOR_EACH (symbol, &elf->symbols)
        if (starts_section(reader, symbol))
            add_function(reader, symbol);
    FOR_EACH (section, &elf->sections)
        if (!read_section(reader, section))
            return false;
    for (size_t i = 0; i < elf->sections.count; i++) {
        struct function *function = function_in(reader, i);
        if (!function)
            continue;
        function->part.symbolic_digest = function->part.digest;
        if (function->part.kind == PART_KERNEL)
            function->part.kernel =
                arena_copy(reader->arena, &function->record, sizeof function->record);
        ARRAY_APPEND(reader->arena, &reader->object->parts, function->part);
    }
    return true;
}

bool cubin_parse(struct file_span file, struct arena *arena, struct code_object *object,
                 struct error *error)
{
    struct reader reader = {.arena = arena, .object = object, .error = error};
    object->vendor = VENDOR_NVIDIA;
    bool ok = elf_file_parse(&reader.elf, file.bytes, file.size, error) &&
              check_overlap(&reader, file.size) && read_parts(&reader);
    if (ok) {
        read_target(&reader, elf_identify(file.bytes, file.size).abi_version);
        object->has_lines = elf_file_contents(&reader.elf, ".debug_line").size;
    }
    elf_file_deinit(&reader.elf);
    return ok && (!arena->failed || error_no_memory(error));
}
