#include "debugger/core/image-variables.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "runtime/images.h"

/* Clang's names for the structs, such as "opencl_image2d_ro_t". */
#define CLANG_PREFIX "opencl_"

struct describer {
    struct model *model;
    const struct zeinfo_kernel *info;
    /* For each argument, made when it is first needed. */
    const struct model_type **types;
    const struct model_type *number, *size, *flag, *pointer, *order, *channel_type, *addressing;
};

/* ---- Types ---- */

static struct model_type *add_type(struct model *model, struct model_type type)
{
    struct model_type **link = &model->types;
    while (*link)
        link = &(*link)->next;
    type.index = model->type_count;
    *link = arena_copy(&model->arena, &type, sizeof type);
    model->type_count += *link != NULL;
    return *link;
}

static const struct model_type *add_record(struct model *model, struct model_type type,
                                           const struct model_member *members, size_t count)
{
    type.members = arena_copy(&model->arena, members, count * sizeof *members);
    type.member_count = type.members ? count : 0;
    return add_type(model, type);
}

ARRAY_STRUCT(enumerators, struct model_member);

static void add_enumerator(struct model *model, struct enumerators *list, const char *prefix,
                           const char *name, uint32_t value)
{
    const char *whole = arena_printf(&model->arena, "%s%s", prefix, name);
    if (whole)
        ARRAY_APPEND(&model->arena, list, {whole, .value = value});
}

static const struct model_type *add_enumeration(struct describer *describer, const char *name,
                                                const struct enumerators *list)
{
    return add_type(describer->model,
                    (struct model_type){MODEL_TYPE_ENUM, name, .size = 4,
                                        .target = describer->number, .members = list->items,
                                        .member_count = list->count});
}

static void add_member_types(struct describer *describer)
{
    struct model *model = describer->model;
    describer->number = add_type(
        model, (struct model_type){MODEL_TYPE_BASE, "uint", 4, .encoding = DW_ATE_unsigned});
    describer->size = add_type(
        model, (struct model_type){MODEL_TYPE_BASE, "ulong", 8, .encoding = DW_ATE_unsigned});
    describer->flag = add_type(
        model, (struct model_type){MODEL_TYPE_BASE, "bool", 1, .encoding = DW_ATE_boolean});
    describer->pointer = add_type(model, (struct model_type){MODEL_TYPE_POINTER, .size = 8});
    struct enumerators orders = {0}, types = {0}, modes = {0};
    for (const struct channel_order *order = channel_orders; order->code; order++)
        add_enumerator(model, &orders, "CLK_", order->name, order->code);
    for (const struct channel_type *type = channel_types; type->code; type++)
        add_enumerator(model, &types, "CLK_", type->name, type->code);
    for (uint32_t i = 0; i < ADDRESSING_COUNT; i++)
        add_enumerator(model, &modes, "CLK_ADDRESS_", sampler_addressing_names[i], i);
    describer->order = add_enumeration(describer, "cl_channel_order", &orders);
    describer->channel_type = add_enumeration(describer, "cl_channel_type", &types);
    describer->addressing = add_enumeration(describer, "cl_addressing_mode", &modes);
}

static const struct model_type *add_sampler_type(const struct describer *describer)
{
    const struct model_member members[] = {
        {"normalized", describer->flag, .value = offsetof(struct sampler, is_normalized)},
        {"addressing", describer->addressing, .value = offsetof(struct sampler, addressing)},
        {"linear", describer->flag, .value = offsetof(struct sampler, is_linear)},
    };
    struct model_type type = {MODEL_TYPE_STRUCT, "sampler_t", .size = sizeof(struct sampler)};
    return add_record(describer->model, type, members, COUNT_OF(members));
}

/* `name` is like "image2d_array_ro_t". */
static const struct model_type *add_image_type(const struct describer *describer, const char *name)
{
    static const char *const extents[] = {"width", "height", "depth"};
    static const char *const pitches[] = {"row_pitch", "slice_pitch"};
    bool is_array = strstr(name, "array");
    size_t axes = strstr(name, "3d") ? 3 : (strstr(name, "2d") ? 2 : 1) + is_array, count = 0;
    struct model_member members[8];
    for (size_t i = 0; i < axes; i++)
        members[count++] = (struct model_member){
            is_array && i + 1 == axes ? "layers" : extents[i], describer->number,
            .value = (int64_t)(offsetof(struct image, extent) + i * sizeof(uint32_t))};
    members[count++] =
        (struct model_member){"order", describer->order, .value = offsetof(struct image, order)};
    members[count++] = (struct model_member){"channel_type", describer->channel_type,
                                             .value = offsetof(struct image, channel_type)};
    for (size_t i = 0; i + 1 < axes; i++)
        members[count++] = (struct model_member){
            pitches[i], describer->size,
            .value = (int64_t)(offsetof(struct image, pitch) + i * sizeof(uint64_t))};
    members[count++] = (struct model_member){"texels", describer->pointer,
                                             .value = offsetof(struct image, address)};
    struct model_type type = {MODEL_TYPE_STRUCT, name, .size = sizeof(struct image)};
    return add_record(describer->model, type, members, count);
}

/* ---- Variables ---- */

/* The rest of clang's name for an image's or a sampler's type; NULL for any other type. */
static const char *opaque_name(const struct model_type *type)
{
    type = model_strip_type(type);
    const char *name =
        type && type->kind == MODEL_TYPE_POINTER && type->target ? type->target->name : NULL;
    bool is_opaque = name && (text_starts_with(name, CLANG_PREFIX "image") ||
                              text_is(name, CLANG_PREFIX "sampler_t"));
    return is_opaque ? name + strlen(CLANG_PREFIX) : NULL;
}

/* The argument's type may have the name of a typedef, which rules nothing out. */
static bool may_have_type(const struct zeinfo_argument *argument, const char *name)
{
    static const char *const endings[] = {"", "_ro_t", "_wo_t", "_rw_t"};
    if (argument->kind != ZEINFO_ARGUMENT_IMAGE || !text_ends_with(name, endings[argument->access]))
        return false;
    const char *declared = argument->type_name;
    if (!declared || !image_kind_named(declared))
        return true;
    size_t stem = strlen(declared) - strlen("_t");
    return strncmp(name, declared, stem) == 0 && strlen(name) == stem + strlen("_ro_t");
}

/* An image can only come from the kernel's arguments, so one in a called function is known if just
 * one of those has its type. A sampler may also be a constant. Returns -1 if it is not known. */
static int find_argument(const struct zeinfo_kernel *info, const struct model_scope *scope,
                         const struct model_variable *variable, const char *type)
{
    bool is_kernels = variable->is_parameter && scope->name && text_is(scope->name, info->name);
    int found = -1, count = 0;
    for (size_t i = 0; i < info->arguments.count; i++) {
        const struct zeinfo_argument *argument = &info->arguments.items[i];
        if (is_kernels ? argument->name && text_is(argument->name, variable->name)
                       : text_starts_with(type, "image") && may_have_type(argument, type)) {
            found = (int)i;
            count++;
        }
    }
    return count == 1 ? found : -1;
}

static const struct model_type *type_of(struct describer *describer, int argument, const char *name)
{
    if (!describer->number)
        add_member_types(describer);
    if (!describer->types[argument])
        describer->types[argument] = text_starts_with(name, "image")
                                         ? add_image_type(describer, name)
                                         : add_sampler_type(describer);
    return describer->types[argument];
}

static void place_in_record(struct model *model, struct model_variable *variable, int argument)
{
    struct place place = {PLACE_GLOBAL, .offset = (int64_t)images_record_address((size_t)argument)};
    struct piece piece = {.lower = arena_copy(&model->arena, &place, sizeof place)};
    struct model_location location = {
        {0, model->code_size}, arena_copy(&model->arena, &piece, sizeof piece), .piece_count = 1};
    variable->locations = arena_copy(&model->arena, &location, sizeof location);
    variable->location_count = !model->arena.failed;
    variable->unassigned_count = 0;
    variable->reason = NULL;
}

static void describe_scope(struct describer *describer, const struct model_scope *scope)
{
    for (struct model_variable *variable = scope->variables; variable; variable = variable->next) {
        const char *name = opaque_name(variable->type);
        int argument = name ? find_argument(describer->info, scope, variable, name) : -1;
        if (argument >= 0) {
            variable->type = type_of(describer, argument, name);
            place_in_record(describer->model, variable, argument);
        } else if (name) {
            variable->location_count = 0;
            variable->reason = "IGC does not say which image or sampler it is";
        }
    }
    for (const struct model_scope *child = scope->children; child; child = child->next)
        describe_scope(describer, child);
}

void image_variables_describe(struct model *model, const struct zeinfo_kernel *info)
{
    struct describer describer = {model, info,
                                  .types = arena_alloc(&model->arena, info->arguments.count + 1,
                                                       sizeof(const struct model_type *))};
    for (size_t i = 0; describer.types && i < model->function_count; i++)
        describe_scope(&describer, model->functions[i]);
}
