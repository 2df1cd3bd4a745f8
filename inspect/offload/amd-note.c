/* The note is one map. Under "amdhsa.kernels" it has an array with a map for each kernel. libmpack
 * hands over a token at a time and allocates nothing, so a false count or deep nesting costs no
 * more than the note's own bytes. */
#include "inspect/offload/amd-note.h"

#include <mpack.h>
#include <string.h>

#include "base/text.h"

static const char *const figure_keys[KERNEL_FIGURE_COUNT] = {
    [KERNEL_WAVEFRONT] = ".wavefront_size",
    [KERNEL_SCALAR_REGISTERS] = ".sgpr_count",
    [KERNEL_VECTOR_REGISTERS] = ".vgpr_count",
    [KERNEL_ACCUMULATORS] = ".agpr_count",
    [KERNEL_SCALAR_SPILLS] = ".sgpr_spill_count",
    [KERNEL_VECTOR_SPILLS] = ".vgpr_spill_count",
    [KERNEL_PRIVATE_SIZE] = ".private_segment_fixed_size",
    [KERNEL_LOCAL_SIZE] = ".group_segment_fixed_size",
    [KERNEL_ARGUMENTS_SIZE] = ".kernarg_segment_size",
    [KERNEL_GROUP_LIMIT] = ".max_flat_workgroup_size",
};

struct reader {
    const char *next;
    size_t remaining;
    const char *last;    /* where the last value began */
    const char *problem; /* the first; nothing is read after it */
    struct arena *arena;
};

struct value {
    mpack_token_t token;
    const char *bytes; /* of a string */
};

static struct value read_value(struct reader *reader)
{
    struct value value = {.token.type = MPACK_TOKEN_NIL};
    if (reader->problem)
        return value;
    mpack_tokbuf_t state;
    mpack_tokbuf_init(&state);
    reader->last = reader->next;
    bool ok = reader->remaining &&
              mpack_read(&state, &reader->next, &reader->remaining, &value.token) == MPACK_OK;
    mpack_token_type_t type = value.token.type;
    bool has_bytes = type == MPACK_TOKEN_STR || type == MPACK_TOKEN_BIN || type == MPACK_TOKEN_EXT;
    size_t size = has_bytes ? value.token.length : 0;
    if (!ok || size > reader->remaining) {
        reader->problem = "is cut or corrupt";
        return (struct value){.token.type = MPACK_TOKEN_NIL};
    }
    value.bytes = reader->next;
    reader->next += size;
    reader->remaining -= size;
    return value;
}

static struct value expect(struct reader *reader, mpack_token_type_t type)
{
    struct value value = read_value(reader);
    if (value.token.type == type)
        return value;
    if (!reader->problem)
        reader->problem = "has a value of the wrong type";
    return (struct value){.token.type = type, .bytes = ""};
}

static void skip_value(struct reader *reader)
{
    for (uint64_t pending = 1; pending && !reader->problem; pending--) {
        mpack_token_t token = read_value(reader).token;
        if (token.type == MPACK_TOKEN_ARRAY || token.type == MPACK_TOKEN_MAP)
            pending += (uint64_t)token.length * (token.type == MPACK_TOKEN_MAP ? 2 : 1);
    }
}

static bool is_key(struct value key, const char *name)
{
    return key.token.length == strlen(name) && memcmp(key.bytes, name, key.token.length) == 0;
}

static char *read_text(struct reader *reader)
{
    struct value value = expect(reader, MPACK_TOKEN_STR);
    return arena_strndup(reader->arena, value.bytes, value.token.length);
}

static void read_kernel_field(struct reader *reader, struct kernel_record *kernel)
{
    struct value key = expect(reader, MPACK_TOKEN_STR);
    if (is_key(key, ".symbol")) {
        char *descriptor = read_text(reader);
        if (descriptor && text_ends_with(descriptor, ".kd"))
            descriptor[strlen(descriptor) - strlen(".kd")] = '\0';
        kernel->symbol = descriptor;
        return;
    }
    for (size_t i = 0; i < KERNEL_FIGURE_COUNT; i++) {
        if (figure_keys[i] && is_key(key, figure_keys[i])) {
            uint64_t number = mpack_unpack_uint(expect(reader, MPACK_TOKEN_UINT).token);
            kernel->figures[i] = number <= INT64_MAX ? (int64_t)number : -1;
            return;
        }
    }
    skip_value(reader);
}

static void read_kernels(struct reader *reader, struct amd_note *note)
{
    for (uint32_t left = expect(reader, MPACK_TOKEN_ARRAY).token.length; left; left--) {
        struct kernel_record kernel = {0};
        for (size_t i = 0; i < KERNEL_FIGURE_COUNT; i++)
            kernel.figures[i] = -1;
        uint32_t fields = expect(reader, MPACK_TOKEN_MAP).token.length;
        for (; fields && !reader->problem; fields--)
            read_kernel_field(reader, &kernel);
        if (!reader->problem && !kernel.symbol)
            reader->problem = "has a kernel with no symbol";
        if (reader->problem || !ARRAY_APPEND(reader->arena, &note->kernels, kernel))
            return;
    }
}

bool amd_note_parse(const void *bytes, size_t size, size_t offset, struct arena *arena,
                    struct amd_note *note, struct error *error)
{
    struct reader reader = {.next = bytes, .remaining = size, .arena = arena};
    uint32_t fields = expect(&reader, MPACK_TOKEN_MAP).token.length;
    for (; fields && !reader.problem; fields--) {
        struct value key = expect(&reader, MPACK_TOKEN_STR);
        if (is_key(key, "amdhsa.kernels"))
            read_kernels(&reader, note);
        else if (is_key(key, "amdhsa.target"))
            note->target = read_text(&reader);
        else
            skip_value(&reader);
    }
    if (arena->failed)
        return error_no_memory(error);
    return !reader.problem ||
           error_set(error, "offset %#zx: the MessagePack note %s",
                     offset + (size_t)(reader.last - (const char *)bytes), reader.problem);
}
