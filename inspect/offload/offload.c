/* A bundle is a magic text, a count, and for each entry its offset, its size and its id; numbers
 * have 64 bits. A host binary has one bundle for each source file, with zeros between them, in a
 * section such as `.hip_fatbin`. An object that awaits linking has a section for each entry
 * instead, named with the magic text and the id. CUDA's fat binaries lie likewise in `.nv_fatbin`.
 */
#include "inspect/offload/offload.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/packed.h"
#include "base/text.h"

#define LIBRARY_MAGIC "!<arch>\n"
#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define METHOD_ZSTD 1
#define NEW_DRIVER_MAGIC "\x10\xff\x10\xad"

/* What a file's entries may have in all when they are unpacked, as for an archive. */
#define UNPACKED_ALLOWANCE ((uint64_t)256 << 20)
#define GROWTH_LIMIT 500

static bool starts_with(struct file_span span, const char *magic)
{
    return span.size >= strlen(magic) && memcmp(span.bytes, magic, strlen(magic)) == 0;
}

/* Only the first problem's message is kept. */
#define add_problem(offload, ...)                                                                  \
    ((offload)->problem_count++ ? (void)0 : error_format(&(offload)->problem, __VA_ARGS__))

static const char *describe(struct file_span contents)
{
    uint16_t machine = elf_identify(contents.bytes, contents.size).machine;
    if (machine == EM_AMDGPU)
        return "an AMD code object older than version 3";
    if (starts_with(contents, FATBIN_MAGIC))
        return "a CUDA fat binary";
    if (machine == ELF_MACHINE_ZEBIN)
        return "an Intel zebin";
    if (starts_with(contents, "BC\xc0\xde"))
        return "LLVM bitcode";
    return starts_with(contents, "\x03\x02\x23\x07") ? "SPIR-V" : "an unknown format";
}

/* The processor and its features for AMD; else all but the kind of offloading. */
static const char *target_in(const char *id)
{
    const char *processor = strstr(id, "-gfx"), *triple = strchr(id, '-');
    if (processor)
        return processor + 1;
    return triple ? triple + 1 : id;
}

bool offload_entry_bytes(const struct offload_entry *entry, struct buffer *room,
                         struct file_span *bytes, struct error *error)
{
    *bytes = entry->contents;
    if (entry->packing == PACKING_NONE)
        return true;
    if (!fatbin_unpack(entry->contents, entry->packing, entry->unpacked_size, room, error))
        return false;
    *bytes = (struct file_span){room->data, room->size, 0};
    return true;
}

static bool reserve_room(struct offload *offload, uint64_t size, struct error *error)
{
    uint64_t limit = UNPACKED_ALLOWANCE + GROWTH_LIMIT * (uint64_t)offload->file.size;
    if (size > limit - offload->unpacked_size)
        return error_set(error, "unpacked, it is over the limit for a file of this size");
    offload->unpacked_size += size;
    return true;
}

static bool read_cubin(struct offload *offload, struct offload_entry *entry, struct error *error)
{
    SCOPED(buffer) room = {0};
    struct file_span bytes;
    if (!reserve_room(offload, entry->unpacked_size, error) ||
        !offload_entry_bytes(entry, &room, &bytes, error) ||
        !cubin_parse(bytes, &offload->arena, &entry->object, error))
        return error_context(error, "the cubin at offset %#zx", entry->contents.offset);
    entry->target = entry->object.target;
    return true;
}

static bool read_entry(struct offload *offload, struct offload_entry *entry, struct error *error)
{
    struct elf_identity elf = elf_identify(entry->contents.bytes, entry->contents.size);
    if (elf.machine == EM_CUDA)
        return read_cubin(offload, entry, error);
    /* ABI version 0 is code object version 2, whose note is YAML. */
    if (elf.machine != EM_AMDGPU || elf.abi_version == 0)
        entry->unread = describe(entry->contents);
    else if (!amd_object_parse(entry->contents, &offload->arena, &entry->object, error))
        return false;
    if (entry->id || entry->object.target)
        entry->target = target_in(entry->id ? entry->id : entry->object.target);
    else if (entry->unread)
        entry->target = "amdgcn";
    else
        entry->target = arena_printf(&offload->arena, "amdgcn-%#x", entry->object.processor);
    return true;
}

static void add_entry(struct offload *offload, const char *id, struct file_span contents)
{
    if (contents.size == 0 || (id && text_starts_with(id, "host-")))
        return;
    struct offload_entry entry = {.id = id, .contents = contents};
    struct error error;
    if (!read_entry(offload, &entry, &error)) {
        if (id)
            error_format_context(&error, "the code for %s", target_in(id));
        add_problem(offload, "%s", error.message);
    } else if (entry.target) {
        ARRAY_APPEND(&offload->arena, &offload->entries, entry);
    }
}

static void add_member(struct offload *offload, const struct fatbin_member *member)
{
    struct offload_entry entry = {.contents = member->contents,
                                  .packing = member->packing,
                                  .unpacked_size = member->unpacked_size,
                                  .unread = member->unread,
                                  .object.vendor = VENDOR_NVIDIA};
    struct error error;
    if (entry.unread)
        entry.target = arena_printf(&offload->arena, "compute_%u", member->architecture);
    else if (!read_cubin(offload, &entry, &error))
        add_problem(offload, "%s", error.message);
    if (entry.target)
        ARRAY_APPEND(&offload->arena, &offload->entries, entry);
}

/* Each of these four returns how many bytes it has dealt with. */
static size_t read_fatbin(struct offload *offload, struct file_span fatbin)
{
    struct file_span members = {0};
    uint64_t size = fatbin_open(fatbin, &members);
    struct fatbin_member member;
    struct error error;
    while (members.size && fatbin_next(&members, &member, &error))
        add_member(offload, &member);
    if (members.size)
        add_problem(offload, "%s", error.message);
    else if (size == 0 || size > fatbin.size)
        add_problem(offload, "offset %#zx: the fat binary is cut", fatbin.offset);
    return size && size < fatbin.size ? size : fatbin.size;
}

static size_t read_bundle(struct offload *offload, struct file_span bundle)
{
    struct cursor table = cursor_make(bundle.bytes, bundle.size);
    cursor_bytes(&table, strlen(BUNDLE_MAGIC));
    size_t end = 0, total = 0;
    for (uint64_t left = cursor_u64(&table); left && !table.failed; left--) {
        uint64_t offset = cursor_u64(&table), size = cursor_u64(&table);
        uint64_t length = cursor_u64(&table);
        const char *text = (const char *)cursor_bytes(&table, length);
        const char *id = text ? arena_strndup(&offload->arena, text, length) : NULL;
        if (!id)
            break;
        if (offset > bundle.size || size > bundle.size - offset) {
            add_problem(offload, "offset %#zx: the code for %s is cut",
                        bundle.offset + (size_t)offset, target_in(id));
            end = bundle.size;
            continue;
        }
        end = offset + size > end ? offset + size : end;
        if ((total += size) > end) {
            add_problem(offload, "offset %#zx: the bundle's entries overlap", bundle.offset);
            return bundle.size;
        }
        add_entry(offload, id, file_span_part(bundle, offset, size));
    }
    if (!table.failed)
        return end > table.offset ? end : table.offset;
    add_problem(offload, "offset %#zx: the bundle's table is cut", bundle.offset + table.offset);
    return bundle.size;
}

/* Its entries stay in memory, and count as being where the compressed bytes are. */
static bool unpack_bundle(struct offload *offload, struct file_span packed, uint64_t size,
                          struct error *error)
{
    SCOPED(buffer) bytes = {0};
    if (!reserve_room(offload, size, error) ||
        !fatbin_unpack(packed, PACKING_ZSTD, size, &bytes, error))
        return false;
    struct file_span bundle = {arena_copy(&offload->arena, buffer_text(&bytes), size), size, 0};
    if (!bundle.bytes || !starts_with(bundle, BUNDLE_MAGIC))
        return bundle.bytes ? error_set(error, "it holds no bundle") : error_no_memory(error);
    size_t first = offload->entries.count, problems = offload->problem_count;
    read_bundle(offload, bundle);
    if (problems == 0 && offload->problem_count)
        error_format_context(&offload->problem, "what is compressed at offset %#zx", packed.offset);
    for (size_t i = first; i < offload->entries.count; i++)
        offload->entries.items[i].contents.offset = packed.offset;
    return true;
}

/* The header has the size of the whole, the size when unpacked, and a hash. Version 1 lacks the
 * first, and version 3 has 64 bits for each. */
static size_t read_compressed(struct offload *offload, struct file_span bundle)
{
    static const char *const methods[] = {"zlib", "zstd"};
    struct cursor header = cursor_make(bundle.bytes, bundle.size);
    cursor_bytes(&header, strlen(COMPRESSED_MAGIC));
    uint16_t version = cursor_u16(&header), method = cursor_u16(&header);
    size_t width = version == 3 ? 8 : 4;
    uint64_t size = version == 2 || version == 3 ? cursor_uint(&header, width) : 0;
    uint64_t unpacked_size = cursor_uint(&header, width);
    cursor_u64(&header);
    bool is_whole = !header.failed && size >= header.offset && size <= bundle.size;
    struct error error;
    if (size == 0 || method != METHOD_ZSTD)
        error_format(&error, "its version or method is not read; build with "
                             "--no-offload-compress, or unpack it with clang-offload-bundler");
    else if (!is_whole)
        error_format(&error, "it is cut");
    else if (unpack_bundle(offload, file_span_part(bundle, header.offset, size - header.offset),
                           unpacked_size, &error))
        return size;
    add_problem(offload, "offset %#zx: a compressed offload bundle (%s): %s", bundle.offset,
                method < COUNT_OF(methods) ? methods[method] : "unknown method", error.message);
    return is_whole ? size : bundle.size;
}

static size_t refuse_unknown(struct offload *offload, struct file_span bundle)
{
    const char *what = "an offload bundle of unknown format";
    if (starts_with(bundle, NEW_DRIVER_MAGIC))
        what = "an offload binary from clang's new driver, and not a bundle";
    add_problem(offload, "offset %#zx: %s, which is not read", bundle.offset, what);
    return bundle.size;
}

static bool starts_bundle(struct file_span span)
{
    return starts_with(span, BUNDLE_MAGIC) || starts_with(span, COMPRESSED_MAGIC) ||
           starts_with(span, NEW_DRIVER_MAGIC) || starts_with(span, FATBIN_MAGIC);
}

static void read_bundles(struct offload *offload, struct file_span span)
{
    offload->is_recognised = true;
    while (span.size && !offload->arena.failed) {
        size_t size = 1;
        if (starts_with(span, BUNDLE_MAGIC))
            size = read_bundle(offload, span);
        else if (starts_with(span, COMPRESSED_MAGIC))
            size = read_compressed(offload, span);
        else if (starts_with(span, FATBIN_MAGIC))
            size = read_fatbin(offload, span);
        else if (*span.bytes)
            size = refuse_unknown(offload, span);
        span = file_span_part(span, size, span.size - size);
    }
}

static void search_for(struct offload *offload, struct file_span span, const char *magic,
                       size_t length, size_t (*read_one)(struct offload *, struct file_span))
{
    for (const uint8_t *found;
         !offload->arena.failed && (found = memmem(span.bytes, span.size, magic, length));) {
        offload->is_recognised = true;
        span = file_span_part(span, found - span.bytes, span.size - (found - span.bytes));
        size_t size = read_one(offload, span);
        span = file_span_part(span, size, span.size - size);
    }
}

/* For a static library, a truncated file, which has lost its section table, and the sections in
 * which cuBLAS has other data between its fat binaries. */
static void search(struct offload *offload, struct file_span span)
{
    search_for(offload, span, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC), read_bundle);
    search_for(offload, span, FATBIN_START, sizeof FATBIN_START, read_fatbin);
}

/* `total` counts the bytes read, since sections that share theirs would be read many times over. */
static bool read_section(struct offload *offload, const struct elf_section *section, size_t *total,
                         struct error *error)
{
    struct file_span contents = file_span_of(offload->file, section);
    bool is_entry = text_starts_with(section->name, BUNDLE_MAGIC);
    if (!is_entry && !starts_bundle(contents) && strcmp(section->name, ".hip_fatbin") != 0)
        return true;
    offload->is_recognised = true;
    if ((*total += contents.size) > offload->file.size)
        return error_set(error, "offset %#zx: section %s overlaps others", contents.offset,
                         section->name);
    if (is_entry)
        add_entry(offload, arena_strdup(&offload->arena, section->name + strlen(BUNDLE_MAGIC)),
                  contents);
    else if (starts_with(contents, FATBIN_MAGIC) && !text_ends_with(section->name, "fatbin"))
        search(offload, contents);
    else
        read_bundles(offload, contents);
    return true;
}

static void read_host_binary(struct offload *offload)
{
    SCOPED(elf_file) elf = {0};
    struct error error;
    size_t total = 0;
    bool is_whole = elf_file_view(&elf, offload->file.bytes, offload->file.size, 0, &error),
         ok = true;
    FOR_EACH (section, &elf.sections)
        ok = ok && read_section(offload, section, &total, &error);
    if (ok && is_whole)
        return;
    add_problem(offload, "%s", error.message);
    if (!offload->is_recognised)
        search(offload, offload->file);
}

void offload_parse(const void *bytes, size_t size, struct offload *offload)
{
    offload->file = (struct file_span){bytes, size, 0};
    uint16_t machine = elf_identify(bytes, size).machine;
    if (starts_bundle(offload->file)) {
        read_bundles(offload, offload->file);
    } else if (machine == EM_AMDGPU || machine == EM_CUDA) {
        offload->is_recognised = true;
        add_entry(offload, NULL, offload->file);
    } else if (machine != EM_NONE) {
        read_host_binary(offload);
    } else if (starts_with(offload->file, LIBRARY_MAGIC)) {
        search(offload, offload->file);
    }
    if (offload->arena.failed) {
        offload->problem_count++;
        error_format(&offload->problem, "out of memory");
    }
}

/* Empty unless it is a regular file, or one in an archive. */
static struct file_span load(const char *path, struct buffer *copy)
{
    struct stat status;
    struct error ignored;
    if (packed_find(path) && file_read(path, copy, &ignored))
        return (struct file_span){copy->data, copy->size, 0};
    int descriptor =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return (struct file_span){0};
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    return bytes == MAP_FAILED ? (struct file_span){0}
                               : (struct file_span){bytes, status.st_size, 0};
}

struct offload *offload_open(const char *path)
{
    struct offload *offload = calloc(1, sizeof *offload);
    if (!offload)
        return NULL;
    struct file_span file = load(path, &offload->copy);
    if (file.size)
        offload_parse(file.bytes, file.size, offload);
    if (offload->is_recognised && (offload->path = arena_strdup(&offload->arena, path)))
        return offload;
    offload_close(offload);
    return NULL;
}

void offload_close(struct offload *offload)
{
    if (!offload)
        return;
    if (offload->file.size && !offload->copy.data)
        munmap((void *)offload->file.bytes, offload->file.size);
    buffer_deinit(&offload->copy);
    arena_deinit(&offload->arena);
    free(offload);
}
