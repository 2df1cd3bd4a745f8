/* A bundle is a magic text, a count, and for each entry its offset, its size and its id; numbers
 * have 64 bits. A host binary has one bundle for each source file, with zeros between them, in a
 * section such as `.hip_fatbin`. An object that awaits linking has a section for each entry
 * instead, named with the magic text and the id. */
#include "inspect/offload/offload.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/text.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define NEW_DRIVER_MAGIC "\x10\xff\x10\xad"
#define CUDA_MAGIC "\x50\xed\x55\xba"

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
    if (machine == EM_CUDA || starts_with(contents, CUDA_MAGIC))
        return "NVIDIA code";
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

static void add_entry(struct offload *offload, const char *id, struct file_span contents)
{
    if (contents.size == 0 || (id && text_starts_with(id, "host-")))
        return;
    struct arena *arena = &offload->arena;
    struct offload_entry entry = {.id = id, .contents = contents};
    struct error error;
    struct elf_identity elf = elf_identify(contents.bytes, contents.size);
    /* ABI version 0 is code object version 2, whose note is YAML. */
    if (elf.machine != EM_AMDGPU || elf.abi_version == 0) {
        entry.unread = describe(contents);
    } else if (!amd_object_parse(contents, arena, &entry.object, &error)) {
        if (id)
            error_format_context(&error, "the code for %s", target_in(id));
        add_problem(offload, "%s", error.message);
        return;
    }
    if (id || entry.object.note.target)
        entry.target = target_in(id ? id : entry.object.note.target);
    else
        entry.target =
            entry.unread ? "amdgcn" : arena_printf(arena, "amdgcn-%#x", entry.object.processor);
    if (entry.target)
        ARRAY_APPEND(arena, &offload->entries, entry);
}

/* Each of these three returns how many bytes it has dealt with. */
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

/* Version 1 does not give its size, version 2 does in 32 bits, and version 3 in 64. */
static size_t refuse_compressed(struct offload *offload, struct file_span bundle)
{
    struct cursor header = cursor_make(bundle.bytes, bundle.size);
    cursor_bytes(&header, strlen(COMPRESSED_MAGIC));
    uint16_t version = cursor_u16(&header), method = cursor_u16(&header);
    uint64_t size = version == 2 || version == 3 ? cursor_uint(&header, version == 2 ? 4 : 8) : 0;
    const char *methods[] = {"zlib", "zstd"};
    add_problem(offload,
                "offset %#zx: a compressed offload bundle (%s), which is not read; build with "
                "--no-offload-compress, or unpack it with clang-offload-bundler",
                bundle.offset, method < COUNT_OF(methods) ? methods[method] : "unknown method");
    return size >= header.offset && size <= bundle.size ? size : bundle.size;
}

static size_t refuse_unknown(struct offload *offload, struct file_span bundle)
{
    const char *what = "an offload bundle of unknown format";
    if (starts_with(bundle, NEW_DRIVER_MAGIC))
        what = "an offload binary from clang's new driver, and not a bundle";
    else if (starts_with(bundle, CUDA_MAGIC))
        what = "a CUDA fat binary, and not a bundle";
    add_problem(offload, "offset %#zx: %s, which is not read", bundle.offset, what);
    return bundle.size;
}

static bool starts_bundle(struct file_span span)
{
    return starts_with(span, BUNDLE_MAGIC) || starts_with(span, COMPRESSED_MAGIC) ||
           starts_with(span, NEW_DRIVER_MAGIC) || starts_with(span, CUDA_MAGIC);
}

static void read_bundles(struct offload *offload, struct file_span span)
{
    offload->is_recognised = true;
    while (span.size && !offload->arena.failed) {
        size_t size = 1;
        if (starts_with(span, BUNDLE_MAGIC))
            size = read_bundle(offload, span);
        else if (starts_with(span, COMPRESSED_MAGIC))
            size = refuse_compressed(offload, span);
        else if (*span.bytes)
            size = refuse_unknown(offload, span);
        span = file_span_part(span, size, span.size - size);
    }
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
    else
        read_bundles(offload, contents);
    return true;
}

/* A truncated file has lost its section table, which is at the end, so its bytes are searched. */
static void search_for_bundles(struct offload *offload)
{
    struct file_span file = offload->file;
    const uint8_t *found = memmem(file.bytes, file.size, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC));
    while (found && !offload->arena.failed) {
        offload->is_recognised = true;
        size_t start = found - file.bytes;
        size_t end = start + read_bundle(offload, file_span_part(file, start, file.size - start));
        found = memmem(file.bytes + end, file.size - end, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC));
    }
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
        search_for_bundles(offload);
}

void offload_parse(const void *bytes, size_t size, struct offload *offload)
{
    offload->file = (struct file_span){bytes, size, 0};
    uint16_t machine = elf_identify(bytes, size).machine;
    if (starts_bundle(offload->file)) {
        read_bundles(offload, offload->file);
    } else if (machine == EM_AMDGPU) {
        offload->is_recognised = true;
        add_entry(offload, NULL, offload->file);
    } else if (machine != EM_NONE) {
        read_host_binary(offload);
    }
    if (offload->arena.failed) {
        offload->problem_count++;
        error_format(&offload->problem, "out of memory");
    }
}

struct offload *offload_open(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return NULL;
    struct offload *offload = calloc(1, sizeof *offload);
    if (!offload) {
        munmap(bytes, status.st_size);
        return NULL;
    }
    offload_parse(bytes, status.st_size, offload);
    if (offload->is_recognised)
        return offload;
    offload_close(offload);
    return NULL;
}

void offload_close(struct offload *offload)
{
    if (!offload)
        return;
    munmap((void *)offload->file.bytes, offload->file.size);
    arena_deinit(&offload->arena);
    free(offload);
}
