/* The header is a magic number, a version, its own size and that of the members. A member's header
 * has its kind, the two sizes, and at fixed offsets the fields below. NVIDIA documents none of
 * this. */
#include "inspect/offload/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include "base/file.h"

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    AT_ARCHITECTURE = 28,
    AT_FLAGS = 40,
    AT_UNPACKED_SIZE = 56,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
};

uint64_t fatbin_open(struct file_span file, struct file_span *members)
{
    struct cursor header = cursor_make(file.bytes, file.size);
    cursor_bytes(&header, strlen(FATBIN_MAGIC) + sizeof(uint16_t));
    size_t start = cursor_u16(&header);
    uint64_t size = cursor_u64(&header) & INT64_MAX;
    if (header.failed || start < header.offset || start > file.size)
        return 0;
    *members = file_span_part(file, start, size < file.size - start ? size : file.size - start);
    return start + size;
}

static uint64_t field_at(struct cursor header, size_t offset, size_t size)
{
    cursor_seek(&header, offset);
    return cursor_uint(&header, size);
}

bool fatbin_next(struct file_span *members, struct fatbin_member *member, struct error *error)
{
    struct cursor header = cursor_make(members->bytes, members->size);
    uint32_t kind = cursor_u32(&header) & UINT16_MAX, start = cursor_u32(&header);
    uint64_t size = cursor_u64(&header), packed_size = cursor_u32(&header);
    if (header.failed || start < AT_FLAGS + sizeof(uint64_t) || start > members->size ||
        size > members->size - start || packed_size > size)
        return error_set(error, "offset %#zx: a member of the fat binary is cut or corrupt",
                         members->offset);
    header.size = start;
    uint64_t flags = field_at(header, AT_FLAGS, 8);
    *member = (struct fatbin_member){
        .unread = kind == KIND_CUBIN ? NULL
                  : kind == KIND_PTX ? "PTX"
                                     : "NVIDIA's intermediate code",
        .architecture = field_at(header, AT_ARCHITECTURE, 4),
        .contents = file_span_part(*members, start, packed_size ? packed_size : size),
        .packing = !packed_size        ? PACKING_NONE
                   : flags & FLAG_ZSTD ? PACKING_ZSTD
                   : flags & FLAG_LZ4  ? PACKING_LZ4
                                       : PACKING_UNKNOWN,
        .unpacked_size = packed_size ? field_at(header, AT_UNPACKED_SIZE, 8) : size,
    };
    *members = file_span_part(*members, start + size, members->size - start - size);
    return true;
}

bool fatbin_unpack(struct file_span contents, enum packing packing, uint64_t size,
                   struct buffer *bytes, struct error *error)
{
    if (packing == PACKING_UNKNOWN)
        return error_set(error, "it is compressed with neither LZ4 nor zstd");
    if (size > FILE_SIZE_LIMIT || contents.size > FILE_SIZE_LIMIT)
        return error_set(error, "it is over the limit of %zu MiB", FILE_SIZE_LIMIT >> 20);
    char *room = (char *)buffer_extend(bytes, size);
    if (!room)
        return error_no_memory(error);
    size_t got = packing == PACKING_ZSTD
                     ? ZSTD_decompress(room, size, contents.bytes, contents.size)
                     : (size_t)LZ4_decompress_safe((const char *)contents.bytes, room,
                                                   (int)contents.size, (int)size);
    return got == size || error_set(error, "its compressed bytes are corrupt");
}
