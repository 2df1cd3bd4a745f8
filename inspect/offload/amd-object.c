/* A code object is an ELF file. A kernel is a function NAME, a 64-byte descriptor NAME.kd, and an
 * entry in the note. Code is not decoded, except for the one idiom by which it finds other code and
 * data:
 *
 *     s_getpc_b64 s[4:5];  s_add_u32 s4, s4, DISTANCE;  s_addc_u32 s5, s5, 0 or -1 */
#include <elf.h>

#include "base/hash.h"
#include "inspect/offload/amd-note.h"

enum {
    NOTE_METADATA = 32,
    DESCRIPTOR_SIZE = 64,
    DESCRIPTOR_ENTRY_OFFSET = 16,
    /* Symbols may share bytes, but not this many times over. */
    OVERLAP_LIMIT = 16,
    /* How many words after s_getpc_b64 the distance may be added. */
    IDIOM_WORDS = 8,
};

struct symbol {
    const char *name;
    uint64_t address, size;
    struct file_span contents;
    size_t section;
    bool is_function, is_taken;
};

struct reader {
    struct file_span file;
    struct elf_file elf;
    ARRAY(struct symbol) symbols; /* by address */
    struct symbol **by_name;
    struct amd_note note;
    struct arena *arena;
    struct code_object *object;
    struct error *error;
};

static bool read_notes(struct reader *reader, struct file_span section)
{
    struct cursor notes = cursor_make(section.bytes, section.size);
    size_t start = 0;
    for (struct elf_note note; elf_next_note(&notes, &note); start = notes.offset)
        if (note.type == NOTE_METADATA && note.name.size == sizeof "AMDGPU" &&
            memcmp(note.name.data, "AMDGPU", note.name.size) == 0 &&
            !amd_note_parse(note.contents.data, note.contents.size,
                            section.offset + (note.contents.data - section.bytes), reader->arena,
                            &reader->note, reader->error))
            return false;
    return !notes.failed ||
           error_set(reader->error, "offset %#zx: a note is cut", section.offset + start);
}

static bool add_symbol(struct reader *reader, const struct elf_symbol *entry)
{
    if (!elf_file_check_index(&reader->elf, entry->section, reader->error))
        return false;
    const struct elf_section *section = &reader->elf.sections.items[entry->section];
    struct file_span contents = file_span_of(reader->file, section);
    uint64_t start = entry->value - section->address;
    if (section->type != SHT_NOBITS) {
        if (start > contents.size || entry->size > contents.size - start)
            return error_set(reader->error, "offset %#zx: section %s does not hold its symbol %s",
                             contents.offset, section->name, entry->name);
        contents = file_span_part(contents, start, entry->size);
    }
    struct symbol symbol = {entry->name, entry->value,   entry->size,
                            contents,    entry->section, .is_function = entry->type == STT_FUNC};
    return ARRAY_APPEND(&reader->elf.arena, &reader->symbols, symbol) ||
           error_no_memory(reader->error);
}

static bool read_symbols(struct reader *reader, const struct elf_section *table)
{
    if (!elf_file_read_symbols(&reader->elf, table, reader->error))
        return false;
    ARRAY_RESERVE(&reader->elf.arena, &reader->symbols, reader->elf.symbols.count);
    size_t total = 0, offset = file_span_of(reader->file, table).offset;
    FOR_EACH (entry, &reader->elf.symbols) {
        if ((entry->type != STT_FUNC && entry->type != STT_OBJECT) || entry->size == 0 ||
            entry->section == SHN_UNDEF || entry->section >= SHN_LORESERVE)
            continue;
        if (entry->is_name_corrupt)
            return error_set(reader->error, "offset %#zx: symbol %td has no name", offset,
                             entry - reader->elf.symbols.items);
        if (!add_symbol(reader, entry))
            return false;
        total +=
            strlen(entry->name) + reader->symbols.items[reader->symbols.count - 1].contents.size;
        if (total / OVERLAP_LIMIT > reader->file.size)
            return error_set(reader->error, "offset %#zx: the symbols overlap more than %d times",
                             offset, OVERLAP_LIMIT);
    }
    return true;
}

/* A stripped object keeps only the dynamic symbols. */
static bool read_tables(struct reader *reader)
{
    struct file_span file = reader->file;
    bool is_whole = elf_file_view(&reader->elf, file.bytes, file.size, file.offset, reader->error);
    const struct elf_section *table = NULL;
    size_t total = 0;
    FOR_EACH (section, &reader->elf.sections) {
        struct file_span contents = file_span_of(file, section);
        if ((total += contents.size) > file.size)
            return error_set(reader->error, "offset %#zx: section %s overlaps others",
                             contents.offset, section->name);
        if (section->type == SHT_NOTE && !read_notes(reader, contents))
            return false;
        if (section->type == SHT_SYMTAB || (section->type == SHT_DYNSYM && !table))
            table = section;
    }
    return is_whole && (!table || read_symbols(reader, table));
}

static int compare_addresses(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : strcmp(a->name, b->name);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct symbol *const *)left)->name, (*(struct symbol *const *)right)->name);
}

static bool sort_symbols(struct reader *reader)
{
    size_t count = reader->symbols.count;
    if (count == 0)
        return true;
    if (!(reader->by_name = arena_alloc(&reader->elf.arena, count, sizeof *reader->by_name)))
        return error_no_memory(reader->error);
    qsort(reader->symbols.items, count, sizeof(struct symbol), compare_addresses);
    for (size_t i = 0; i < count; i++)
        reader->by_name[i] = &reader->symbols.items[i];
    qsort(reader->by_name, count, sizeof *reader->by_name, compare_names);
    return true;
}

static struct symbol *take_symbol(const struct reader *reader, const char *name)
{
    struct symbol *key = &(struct symbol){.name = name};
    struct symbol **found =
        name && reader->by_name
            ? bsearch(&key, reader->by_name, reader->symbols.count, sizeof key, compare_names)
            : NULL;
    if (!found || (*found)->is_taken)
        return NULL;
    (*found)->is_taken = true;
    return *found;
}

/* Clang makes some names unique with a hash of the file's path and of the command line. */
static size_t stable_length(const char *name)
{
    static const char *const marks[] = {".static.", ".intern.", "__static__", "__intern__",
                                        "__hip_cuid_"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(name, marks[i]);
        if (mark)
            return mark - name + (mark == name ? strlen(marks[i]) : 0);
    }
    return strlen(name);
}

static uint64_t hash_target(const struct reader *reader, uint64_t hash, uint64_t address)
{
    size_t low = 0;
    for (size_t high = reader->symbols.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (reader->symbols.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *symbol = low ? &reader->symbols.items[low - 1] : NULL;
    if (!symbol || address - symbol->address >= symbol->size)
        return hash;
    hash = hash_bytes(hash, symbol->name, stable_length(symbol->name));
    return hash_number(hash, address - symbol->address);
}

/* Its opcode differs between generations. */
static bool is_get_pc(uint32_t word)
{
    uint32_t opcode = word >> 8 & 0xff;
    return (word & 0xff8000ff) == 0xbe800000 &&
           (opcode == 0x1c || opcode == 0x1f || opcode == 0x47);
}

/* s_add_u32 has opcode 0, and s_addc_u32 has 4. */
static bool adds_literal_to(uint32_t word, uint32_t opcode, uint32_t reg)
{
    return word == (0x8000ff00 | opcode << 23 | reg << 16 | reg);
}

static uint64_t hash_symbolically(const struct reader *reader, const struct symbol *function)
{
    struct cursor code = cursor_make(function->contents.bytes, function->contents.size);
    uint64_t hash = HASH_START, pc = 0;
    uint32_t reg = 0, window = 0;
    while (cursor_remaining(&code) >= 4) {
        uint32_t word = cursor_u32(&code);
        hash = hash_bytes(hash, &word, sizeof word);
        if (is_get_pc(word)) {
            pc = function->address + code.offset;
            reg = word >> 16 & 0x7f;
            window = IDIOM_WORDS;
        } else if (window) {
            window--;
            if (adds_literal_to(word, 0, reg))
                hash = hash_target(reader, hash, pc + (uint64_t)cursor_int(&code, 4));
            else if (adds_literal_to(word, 4, reg + 1))
                cursor_u32(&code);
        }
    }
    return hash;
}

static struct code_part *add_part(struct reader *reader, enum part_kind kind, const char *name,
                                  const struct symbol *symbol)
{
    struct code_part part = {.kind = kind,
                             .symbol = arena_strndup(reader->arena, name, stable_length(name)),
                             .size = -1};
    if (symbol) {
        part.size = (int64_t)(symbol->size & INT64_MAX);
        part.section =
            arena_strdup(reader->arena, reader->elf.sections.items[symbol->section].name);
        part.address = symbol->address;
        part.digest = hash_bytes(HASH_START, symbol->contents.bytes, symbol->contents.size);
        part.symbolic_digest =
            symbol->is_function ? hash_symbolically(reader, symbol) : part.digest;
    }
    return part.symbol ? ARRAY_APPEND(reader->arena, &reader->object->parts, part) : NULL;
}

static void add_kernel(struct reader *reader, const struct kernel_record *kernel)
{
    struct code_part *part =
        add_part(reader, PART_KERNEL, kernel->symbol, take_symbol(reader, kernel->symbol));
    const struct symbol *descriptor =
        take_symbol(reader, arena_printf(&reader->elf.arena, "%s.kd", kernel->symbol));
    if (!part)
        return;
    part->kernel = kernel;
    if (!descriptor || descriptor->contents.size != DESCRIPTOR_SIZE)
        return;
    uint8_t settings[DESCRIPTOR_SIZE];
    memcpy(settings, descriptor->contents.bytes, sizeof settings);
    memset(settings + DESCRIPTOR_ENTRY_OFFSET, 0, sizeof(uint64_t));
    part->descriptor_digest = hash_bytes(HASH_START, settings, sizeof settings);
}

/* Zeros, s_nop or s_code_end. */
static inline size_t padding_at(const uint8_t *bytes, size_t room)
{
    struct cursor cursor = {.data = bytes, .size = room};
    uint32_t word = cursor_u32(&cursor);
    return word == 0xbf800000 || word == 0xbf9f0000 ? 4 : *bytes == 0;
}

static uint64_t hash_gap(uint64_t hash, const uint8_t *begin, const uint8_t *end)
{
    while (begin < end && padding_at(begin, end - begin))
        begin += padding_at(begin, end - begin);
    const uint8_t *last = begin;
    for (const uint8_t *at = begin; at < end;) {
        size_t padding = padding_at(at, end - at);
        at += padding ? padding : 1;
        last = padding ? last : at;
    }
    return hash_bytes(hash, begin, last - begin);
}

static int compare_places(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->section != b->section ? COMPARE(a->section, b->section) : compare_addresses(a, b);
}

/* String literals have no symbol, and neither have the functions of a stripped object. */
static void add_unnamed(struct reader *reader)
{
    const struct symbol *symbols = reader->symbols.items;
    ARRAY_SORT(&reader->symbols, compare_places);
    for (size_t i = 1, next = 0; i < reader->elf.sections.count; i++) {
        const struct elf_section *section = &reader->elf.sections.items[i];
        if (section->type != SHT_PROGBITS || !(section->flags & SHF_ALLOC) || !section->data)
            continue;
        const uint8_t *at = section->data;
        uint64_t hash = HASH_START;
        for (; symbols && next < reader->symbols.count && symbols[next].section <= i; next++) {
            struct file_span covered = symbols[next].contents;
            if (symbols[next].section < i || covered.bytes + covered.size <= at)
                continue;
            hash = hash_gap(hash, at, covered.bytes);
            at = covered.bytes + covered.size;
        }
        hash = hash_gap(hash, at, section->data + section->size);
        struct code_part *part =
            hash != HASH_START ? add_part(reader, PART_DATA, section->name, NULL) : NULL;
        if (part)
            part->digest = part->symbolic_digest = hash;
    }
}

static void add_parts(struct reader *reader)
{
    const struct amd_note *note = &reader->note;
    FOR_EACH (kernel, &note->kernels)
        add_kernel(reader, kernel);
    FOR_EACH (symbol, &reader->symbols)
        if (!symbol->is_taken)
            add_part(reader, symbol->is_function ? PART_FUNCTION : PART_DATA, symbol->name, symbol);
    add_unnamed(reader);
}

bool amd_object_parse(struct file_span file, struct arena *arena, struct code_object *object,
                      struct error *error)
{
    struct reader reader = {.file = file, .arena = arena, .object = object, .error = error};
    bool ok = read_tables(&reader) && sort_symbols(&reader);
    if (ok) {
        object->processor = reader.elf.flags & 0xff;
        object->target = reader.note.target;
        object->has_lines = elf_file_contents(&reader.elf, ".debug_line").size;
        add_parts(&reader);
    }
    ok = ok && ((!arena->failed && !reader.elf.arena.failed) || error_no_memory(error));
    elf_file_deinit(&reader.elf);
    return ok;
}
