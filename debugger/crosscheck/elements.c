#include "debugger/crosscheck/elements.h"

#include <dwarf.h>
#include <inttypes.h>

#include "runtime/tensors.h"

/* Of types within types. A damaged dump may have any. */
#define NESTING_LIMIT 64

static enum isa_type float_of_size(uint64_t size)
{
    return size == 8 ? TYPE_DF : size == 4 ? TYPE_F : size == 2 ? TYPE_HF : TYPE_NONE;
}

/* ---- Types of the debug information ---- */

static enum isa_type scalar_type(const struct model_type *type)
{
    if (type->kind == MODEL_TYPE_POINTER)
        return TYPE_NONE;
    if (type->encoding == DW_ATE_float)
        return float_of_size(type->size);
    return type_integer((unsigned)type->size, type->kind == MODEL_TYPE_ENUM ||
                                                  type->encoding == DW_ATE_signed ||
                                                  type->encoding == DW_ATE_signed_char);
}

static void put_index(struct buffer *path, const struct model_type *array, uint64_t index)
{
    if (path && array->is_vector && array->count <= 4)
        buffer_printf(path, ".%c", "xyzw"[index]);
    else if (path)
        buffer_printf(path, array->is_vector ? ".s%" PRIx64 : "[%" PRIu64 "]", index);
}

/* Goes down to the part that has the byte, and makes `offset` count from that. NULL for padding. */
static const struct model_type *find_part(const struct model_type *type, uint64_t *offset,
                                          struct buffer *path)
{
    const struct model_type *item = model_strip_type(type->target);
    if (type->kind == MODEL_TYPE_ARRAY) {
        if (!item || !item->size || *offset / item->size >= type->count)
            return NULL;
        put_index(path, type, *offset / item->size);
        *offset %= item->size;
        return item;
    }
    for (size_t i = 0; i < type->member_count; i++) {
        const struct model_member *member = &type->members[i];
        const struct model_type *part = model_strip_type(member->type);
        if (!part || *offset - (uint64_t)member->value >= part->size)
            continue;
        if (path && member->name)
            buffer_printf(path, ".%s", member->name);
        *offset -= (uint64_t)member->value;
        return part;
    }
    return NULL;
}

static bool has_parts(const struct model_type *type)
{
    return type->kind == MODEL_TYPE_ARRAY ||
           ((type->kind == MODEL_TYPE_STRUCT || type->kind == MODEL_TYPE_UNION) &&
            type->member_count);
}

struct element element_of_type(const struct model_type *type, uint64_t offset, struct buffer *path)
{
    uint64_t rest = offset;
    type = model_strip_type(type);
    for (unsigned depth = 0; type && has_parts(type) && depth < NESTING_LIMIT; depth++)
        type = find_part(type, &rest, path);
    if (!type || has_parts(type) || type->size == 0 || type->size > sizeof(uint64_t))
        return (struct element){offset, 1, .is_padding = !type};
    return (struct element){offset - rest, (unsigned)type->size, .type = scalar_type(type)};
}

static const struct model_type *declared_item(const struct kernel_facts *facts, size_t argument,
                                              const struct loaded_kernel *kernel)
{
    const char *name = facts->argument_names[argument];
    const struct model *model = facts->model;
    const struct model_scope *function = model ? model_function_at(model, kernel->entry) : NULL;
    for (const struct model_variable *variable = function && name ? function->variables : NULL;
         variable; variable = variable->next) {
        const struct model_type *type = model_strip_type(variable->type);
        if (variable->is_parameter && strcmp(variable->name, name) == 0 && type &&
            type->kind == MODEL_TYPE_POINTER) {
            const struct model_type *item = model_strip_type(type->target);
            return item && item->size ? item : NULL;
        }
    }
    return NULL;
}

/* ---- Types of SPIR-V ---- */

static const uint32_t *find_parameter(const struct kernel_facts *facts, const char *kernel_name,
                                      size_t argument)
{
    uint32_t entry = 0;
    bool is_inside = false;
    for (const uint32_t *at = NULL; (at = spirv_next(&facts->spirv_bytes, at));) {
        if (opcode(at) == SpvOpEntryPoint && strcmp(spirv_string(at, 3), kernel_name) == 0)
            entry = word(at, 2);
        if (opcode(at) == SpvOpFunction)
            is_inside = word(at, RESULT) == entry;
        if (is_inside && opcode(at) == SpvOpFunctionParameter && argument-- == 0)
            return at;
    }
    return NULL;
}

/* SPIR-V does not tell whether an integer has a sign. A pointer to bytes may stand for any. */
static enum isa_type pointee_in_spirv(const struct kernel_facts *facts, const char *kernel_name,
                                      size_t argument)
{
    const uint32_t *parameter = find_parameter(facts, kernel_name, argument);
    const uint32_t *pointer = spirv_definition(&facts->spirv, parameter ? parameter[TYPE] : 0);
    if (opcode(pointer) != SpvOpTypePointer)
        return TYPE_NONE;
    const uint32_t *item = spirv_definition(&facts->spirv, word(pointer, 3));
    unsigned size = word(item, 2) / 8;
    return opcode(item) == SpvOpTypeFloat             ? float_of_size(size)
           : opcode(item) == SpvOpTypeInt && size > 1 ? type_integer(size, true)
                                                      : TYPE_NONE;
}

static enum isa_type pointee_in_triton(const char *type)
{
    static const struct {
        const char *name;
        enum isa_type type;
    } types[] = {{"*fp16", TYPE_HF}, {"*bf16", TYPE_BF}, {"*fp32", TYPE_F}, {"*fp64", TYPE_DF},
                 {"*i1", TYPE_UB},   {"*i8", TYPE_B},    {"*i16", TYPE_W},  {"*i32", TYPE_D},
                 {"*i64", TYPE_Q},   {"*u8", TYPE_UB},   {"*u16", TYPE_UW}, {"*u32", TYPE_UD},
                 {"*u64", TYPE_UQ}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i].name) == 0)
            return types[i].type;
    return TYPE_NONE;
}

/* ---- Allocations ---- */

bool argument_is_read_only(const struct launch *launch, size_t argument)
{
    const char *qualifiers = launch->kernel->info->arguments.items[argument].type_qualifiers;
    return qualifiers && strstr(qualifiers, "const");
}

/* Sub-buffers, views and pools share an allocation. An argument that the kernel writes is the
 * likeliest to hold a difference, and of those the nearest that begins before the address. */
static bool is_likelier(const struct launch *launch, size_t a, size_t b, uint64_t address)
{
    if (argument_is_read_only(launch, a) != argument_is_read_only(launch, b))
        return argument_is_read_only(launch, b);
    return address - launch->arguments[a].address <= address - launch->arguments[b].address;
}

struct layout layout_find(const struct twin *twin, const struct allocation_copy *copy,
                          uint64_t address)
{
    const struct launch *launch = twin->launch;
    struct layout layout = {NO_ARGUMENT, copy->address, .end = copy->address + copy->size};
    for (size_t i = 0; i < launch->kernel->info->arguments.count; i++) {
        uint64_t start = launch->arguments[i].address;
        if (start - copy->address >= copy->size)
            continue;
        if (start > address && start < layout.end && !argument_is_read_only(launch, i))
            layout.end = start;
        if (layout.argument == NO_ARGUMENT || is_likelier(launch, i, layout.argument, address))
            layout.argument = i;
    }
    if (layout.argument == NO_ARGUMENT)
        return layout;
    const struct launch_argument *argument = &launch->arguments[layout.argument];
    layout.address = argument->address;
    if (argument->description.type)
        layout.type = pointee_in_triton(argument->description.type);
    else if (!(layout.declared = declared_item(twin->facts, layout.argument, launch->kernel)))
        layout.type = pointee_in_spirv(twin->facts, launch->kernel->name, layout.argument);
    return layout;
}

static uint64_t item_size(const struct layout *layout)
{
    return layout->declared ? layout->declared->size : layout->type ? type_size(layout->type) : 1;
}

/* It rounds down, since an index may be negative. */
static int64_t item_index(const struct layout *layout, uint64_t address)
{
    int64_t offset = (int64_t)(address - layout->address), size = (int64_t)item_size(layout);
    return offset / size - (offset % size < 0);
}

struct element layout_element(const struct layout *layout, const struct allocation_copy *copy,
                              uint64_t address)
{
    uint64_t item = layout->address + (uint64_t)item_index(layout, address) * item_size(layout);
    struct element element = {0, (unsigned)item_size(layout), .type = layout->type};
    if (layout->declared)
        element = element_of_type(layout->declared, address - item, NULL);
    element.offset += item;
    bool fits = element.offset >= copy->address &&
                element.offset + element.size <= copy->address + copy->size;
    return fits ? element : (struct element){address, .size = 1};
}

static const char *name_of(const struct twin *twin, size_t argument)
{
    if (argument == NO_ARGUMENT)
        return NULL;
    const char *described = twin->launch->arguments[argument].description.name;
    return described ? described : twin->facts->argument_names[argument];
}

static bool put_tensor_index(const struct launch_argument *argument, uint64_t address,
                             struct buffer *text)
{
    int64_t index[TENSOR_AXIS_LIMIT];
    const struct argument_description *tensor = &argument->description;
    if (!tensor->item_size || !tensor->axes.count ||
        !tensor_index_at(tensor, (int64_t)(address - argument->address), index, &(uint64_t){0}))
        return false;
    buffer_puts(text, tensor->name);
    for (size_t i = 0; i < tensor->axes.count; i++)
        buffer_printf(text, "%s%" PRId64, i ? ", " : "[", index[i]);
    buffer_puts(text, "]");
    return true;
}

void layout_put_element(const struct twin *twin, const struct layout *layout, uint64_t address,
                        struct buffer *text)
{
    const char *name = name_of(twin, layout->argument);
    int64_t index = item_index(layout, address);
    bool is_typed = layout->declared || layout->type;
    if (name && put_tensor_index(&twin->launch->arguments[layout->argument], address, text))
        return;
    /* The shape and strides of Numba's arrays are not known here. */
    if (name && is_typed && !twin->facts->is_numbas) {
        buffer_printf(text, "%s[%" PRId64 "]", name, index);
    } else {
        buffer_printf(text, "%s %" PRId64 " of ", is_typed ? "element" : "byte", index);
        layout_put_whole(twin, layout, text);
    }
    if (layout->declared)
        element_of_type(layout->declared,
                        address - layout->address - (uint64_t)index * item_size(layout), text);
}

void layout_put_whole(const struct twin *twin, const struct layout *layout, struct buffer *text)
{
    const char *name = name_of(twin, layout->argument);
    if (name)
        buffer_printf(text, "argument '%s'", name);
    else if (layout->argument != NO_ARGUMENT)
        buffer_printf(text, "argument %zu", layout->argument);
    else
        buffer_printf(text, "the allocation at 0x%" PRIx64, layout->address);
}
