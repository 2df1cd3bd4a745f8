#include "inspect/type-text.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

/* Pointers can form a cycle with no name in it. */
enum {
    DEPTH_LIMIT = 16
};

static void put_field(struct buffer *text, const char *name, const char *key, const char *after)
{
    const char *value = strstr(name, key);
    if (value)
        buffer_append(text, value + strlen(key), strcspn(value + strlen(key), ",)"));
    buffer_puts(text, after);
}

/* Numba's name for an array has its queue and its LLVM type too: over 200 characters. */
static void put_struct_name(struct buffer *text, const char *name)
{
    if (strstr(name, "(dtype=") && strstr(name, "ndim=") && strstr(name, "layout=")) {
        buffer_append(text, name, strcspn(name, "(") + 1);
        put_field(text, name, "(dtype=", ", ");
        put_field(text, name, "ndim=", "d, ");
        put_field(text, name, "layout=", ")");
        return;
    }
    const char *llvm_type = strstr(name, " ({");
    if (!llvm_type)
        llvm_type = strstr(name, " ([");
    buffer_append(text, name, llvm_type ? (size_t)(llvm_type - name) : strlen(name));
}

static void put_name(struct buffer *text, const struct model_type *type, int depth)
{
    if (!type || depth > DEPTH_LIMIT) {
        buffer_puts(text, type ? "..." : "void");
        return;
    }
    const char *qualifier = type->kind == MODEL_TYPE_CONST ? "const" : "volatile";
    const struct model_type *element = type;
    switch (type->kind) {
    case MODEL_TYPE_POINTER:
        put_name(text, type->target, depth + 1);
        buffer_puts(text, text_ends_with(buffer_text(text), "*") ? "*" : " *");
        break;
    case MODEL_TYPE_ARRAY:
        while (element && element->kind == MODEL_TYPE_ARRAY)
            element = element->target;
        put_name(text, element, depth + 1);
        for (; type != element; type = type->target)
            buffer_printf(text, type->is_vector ? "%" PRIu64 : "[%" PRIu64 "]", type->count);
        break;
    case MODEL_TYPE_CONST:
    case MODEL_TYPE_VOLATILE:
        if (type->target && type->target->kind == MODEL_TYPE_POINTER) {
            put_name(text, type->target, depth + 1);
            buffer_puts(text, qualifier);
        } else {
            buffer_printf(text, "%s ", qualifier);
            put_name(text, type->target, depth + 1);
        }
        break;
    default:
        if (type->name)
            put_struct_name(text, type->name);
        else if (type->kind == MODEL_TYPE_TYPEDEF)
            put_name(text, type->target, depth + 1);
        else
            buffer_puts(text, type->kind == MODEL_TYPE_ENUM ? "enum {...}" : "{...}");
    }
}

void type_put_name(struct buffer *text, const struct model_type *type)
{
    put_name(text, type, 0);
}

static const struct model_member *member_at(const struct model_type *type, uint64_t offset,
                                            uint64_t size)
{
    for (size_t i = 0; type->kind == MODEL_TYPE_STRUCT && i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        uint64_t start = (uint64_t)member->value;
        if (member->name && member->type && !member->bit_size && start <= offset &&
            offset - start + size <= member->type->size)
            return member;
    }
    return NULL;
}

const struct model_type *type_put_part(struct buffer *text, const struct model_type *type,
                                       uint64_t offset, uint64_t size)
{
    while ((type = model_strip_type(type))) {
        bool is_array = type->kind == MODEL_TYPE_ARRAY;
        if (offset == 0 && size >= type->size && !(is_array && type->count == 1))
            return type;
        const struct model_member *member = member_at(type, offset, size);
        uint64_t element_size = is_array && type->target ? type->target->size : 0;
        if (member) {
            buffer_puts(text, ".");
            buffer_puts(text, member->name);
            offset -= (uint64_t)member->value;
            type = member->type;
        } else if (element_size && offset % element_size + size <= element_size) {
            buffer_printf(text, "[%" PRIu64 "]", offset / element_size);
            offset %= element_size;
            type = type->target;
        } else {
            break;
        }
    }
    buffer_printf(text, " bytes %" PRIu64 "-%" PRIu64, offset, offset + size - 1);
    return NULL;
}
