/* Both formats have a header of seven 32-bit words, then one record for each kernel.
 *
 * Patch tokens: the record has the sizes of its parts, then the name, the code, three heaps and the
 * tokens. A token is an id, its size with these 8 bytes, and 32-bit fields; later compilers add
 * fields at the end. Debug data: the record has three sizes, the name and an ELF file. */
#include "igc-dump/ctni.h"

#include <string.h>

#include "base/hash.h"
#include "igc-dump/symbol-name.h"

enum {
    TOKEN_LOCAL_MEMORY = 15,
    TOKEN_SCRATCH = 18,
    TOKEN_EXECUTION = 23,
    TOKEN_STRING = 28,
    TOKEN_PRIVATE_MEMORY = 38,
    TOKEN_HEADER_SIZE = 8,
};

static bool is_cut(const struct cursor *file, const char *what, struct error *error)
{
    return error_set(error, "offset %#zx: the file ends in the middle of %s", file->offset, what);
}

static struct binary_part take_part(struct cursor *file, size_t size)
{
    struct binary_part part = {file->offset, size};
    cursor_bytes(file, size);
    return part;
}

static const char *take_name(struct cursor *file, size_t size, struct arena *arena)
{
    const char *text = (const char *)cursor_bytes(file, size);
    return text ? arena_strndup(arena, text, strnlen(text, size)) : NULL;
}

/* 0 for a field that this compiler did not write. */
static uint32_t field(struct cursor token, size_t index)
{
    cursor_seek(&token, 4 * index);
    return cursor_u32(&token);
}

static void read_token(uint32_t id, struct cursor token, struct dump_resources *resources,
                       bool *is_private_per_lane)
{
    if (id == TOKEN_LOCAL_MEMORY) {
        resources->local_size = field(token, 1);
    } else if (id == TOKEN_SCRATCH) {
        resources->scratch_size = field(token, 1);
    } else if (id == TOKEN_EXECUTION) {
        resources->simd_width = field(token, 3);
        resources->grf_count = field(token, 20);
    } else if (id == TOKEN_STRING) {
        resources->data_digest = hash_bytes(resources->data_digest, token.data, token.size);
    } else if (id == TOKEN_PRIVATE_MEMORY) {
        resources->private_size = field(token, 3);
        *is_private_per_lane = field(token, 4);
    }
}

static bool read_tokens(struct cursor tokens, struct dump_resources *resources, struct error *error)
{
    bool is_private_per_lane = false;
    while (cursor_remaining(&tokens)) {
        size_t start = tokens.offset;
        uint32_t id = cursor_u32(&tokens), size = cursor_u32(&tokens);
        const uint8_t *fields =
            size < TOKEN_HEADER_SIZE ? NULL : cursor_bytes(&tokens, size - TOKEN_HEADER_SIZE);
        if (!fields)
            return error_set(error, "offset %#zx: a patch token does not fit in its list", start);
        read_token(id, cursor_make(fields, size - TOKEN_HEADER_SIZE), resources,
                   &is_private_per_lane);
    }
    if (is_private_per_lane)
        resources->private_size *= resources->simd_width;
    return true;
}

static bool read_kernel(struct cursor *file, struct arena *arena, struct binary_kernel *kernel,
                        struct error *error)
{
    cursor_bytes(file, 12); /* a checksum and a hash */
    size_t name_size = cursor_u32(file), tokens_size = cursor_u32(file);
    size_t padded_code_size = cursor_u32(file), heaps_size = 0;
    for (int i = 0; i < 3; i++)
        heaps_size += cursor_u32(file);
    size_t code_size = cursor_u32(file);
    kernel->name = take_name(file, name_size, arena);
    kernel->code = take_part(file, padded_code_size);
    if (code_size && code_size < padded_code_size)
        kernel->code.size = code_size;
    cursor_bytes(file, heaps_size);
    struct binary_part tokens = take_part(file, tokens_size);
    if (file->failed)
        return is_cut(file, "a kernel", error);
    return read_tokens((struct cursor){file->data, file->offset, tokens.offset, false},
                       &kernel->resources, error);
}

bool ctni_parse_patch_tokens(struct cursor file, struct arena *arena, struct binary *binary,
                             struct error *error)
{
    cursor_bytes(&file, 8); /* the magic and the version */
    uint32_t core_family = cursor_u32(&file);
    cursor_u32(&file); /* the size of a pointer */
    uint32_t count = cursor_u32(&file);
    cursor_u32(&file); /* the stepping */
    struct binary_part program_tokens = take_part(&file, cursor_u32(&file));
    if (file.failed)
        return is_cut(&file, "its header", error);
    struct dump_resources resources = {
        .is_known = true,
        .core_family = core_family,
        .data_digest =
            hash_bytes(HASH_START, file.data + program_tokens.offset, program_tokens.size),
        .data_form = BINARY_PATCH_TOKENS};
    for (uint32_t i = 0; i < count; i++) {
        struct binary_kernel kernel = {.resources = resources};
        if (!read_kernel(&file, arena, &kernel, error))
            return false;
        if (!kernel.name || (strcmp(kernel.name, DUMMY_KERNEL_NAME) != 0 &&
                             !ARRAY_APPEND(arena, &binary->kernels, kernel)))
            return error_no_memory(error);
    }
    return true;
}

bool ctni_parse_debug_data(struct cursor file, struct arena *arena, struct ctni_debug_data *data,
                           struct error *error)
{
    cursor_u32(&file);
    data->version = cursor_u32(&file);
    data->size = cursor_u32(&file);
    data->core_family = cursor_u32(&file);
    data->stepping = cursor_u32(&file);
    data->pointer_size = cursor_u32(&file);
    data->kernel_count = cursor_u32(&file);
    if (file.failed)
        return is_cut(&file, "its header", error);
    for (uint32_t i = 0; i < data->kernel_count; i++) {
        struct ctni_debug_kernel kernel = {.name_size = cursor_u32(&file)};
        size_t elf_size = cursor_u32(&file);
        kernel.second_size = cursor_u32(&file);
        kernel.name = take_name(&file, ((size_t)kernel.name_size + 3) / 4 * 4, arena);
        kernel.elf = take_part(&file, elf_size);
        cursor_bytes(&file, kernel.second_size);
        if (file.failed)
            return is_cut(&file, "a kernel", error);
        if (!kernel.name || !ARRAY_APPEND(arena, &data->kernels, kernel))
            return error_no_memory(error);
    }
    return true;
}
