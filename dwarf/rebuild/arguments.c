/* Once Numba has optimised, an array parameter has no dbg.value but nulls and undefs. Its fields
 * are still passed, as the IR arguments `arg.a.2` or `arg.a.3.0`, and its type is in the function's
 * mangled name. */
#include "dwarf/rebuild/arguments.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/early-ir.h"
#include "dwarf/rebuild/types.h"
#include "dwarf/rebuild/updates.h"
#include "igc-dump/symbol-name.h"

static const struct model_type *element_type(struct rebuild *rebuild, const struct numba_type *type)
{
    uint8_t encoding = *type->dtype == 'f'   ? DW_ATE_float
                       : *type->dtype == 'i' ? DW_ATE_signed
                       : *type->dtype == 'u' ? DW_ATE_unsigned
                                             : DW_ATE_boolean;
    return number_type(rebuild, encoding, type->size);
}

/* How many fields come before `shape`. */
static uint32_t plain_field_count(const struct numba_type *type)
{
    return type->has_meminfo ? 5 : 3;
}

uint32_t numba_field_count(const struct numba_type *type)
{
    return type->kind == NUMBA_ARRAY ? plain_field_count(type) + 2 * type->rank
                                     : type->kind == NUMBA_SCALAR;
}

const struct model_type *numba_model_type(struct rebuild *rebuild, const struct numba_type *type)
{
    struct builder *builder = rebuild->builder;
    if (type->kind != NUMBA_ARRAY)
        return type->kind == NUMBA_SCALAR ? element_type(rebuild, type) : NULL;
    const struct model_type *count = number_type(rebuild, DW_ATE_signed, FIELD_SIZE);
    struct model_type pointer = {.kind = MODEL_TYPE_POINTER, .size = FIELD_SIZE};
    const struct model_type *opaque = type->has_meminfo ? builder_add_type(builder, pointer) : NULL;
    pointer.target = element_type(rebuild, type);
    const struct model_type *extents =
        builder_add_type(builder, (struct model_type){.kind = MODEL_TYPE_ARRAY,
                                                      .size = (uint64_t)FIELD_SIZE * type->rank,
                                                      .count = type->rank,
                                                      .target = count});
    struct model_member members[] = {
        {.name = "meminfo", .type = opaque},
        {.name = "parent", .type = opaque},
        {.name = "nitems", .type = count},
        {.name = "itemsize", .type = count},
        {.name = "data", .type = builder_add_type(builder, pointer)},
        {.name = "shape", .type = extents},
        {.name = "strides", .type = extents},
    };
    size_t first = type->has_meminfo ? 0 : 2;
    uint64_t size = 0;
    for (size_t i = first; i < COUNT_OF(members) && members[i].type;
         size += members[i++].type->size)
        members[i].value = (int64_t)size;
    /* As in Numba's own names, since nothing else tells how the array is indexed. */
    const char *name = type->has_meminfo
                           ? arena_printf(builder->arena, "array(%s, %ud, %c)", type->dtype,
                                          type->rank, type->layout)
                           : arena_printf(builder->arena, "%s(dtype=%s, ndim=%u, layout=%c)",
                                          type->is_local ? "LocalAccessor" : "DpnpNdArray",
                                          type->dtype, type->rank, type->layout);
    struct model_type array = {.kind = MODEL_TYPE_STRUCT,
                               .name = name,
                               .size = size,
                               .members = arena_copy(builder->arena, members + first,
                                                     sizeof members - first * sizeof *members),
                               .member_count = COUNT_OF(members) - first};
    return array.members ? builder_add_type(builder, array) : NULL;
}

bool is_python_kernel(const struct rebuild *rebuild, const struct instance *root)
{
    const char *name = symbol_source_name(rebuild->scratch, rebuild->model->name);
    return name && root->scope->file && strcmp(root->scope->name, name) == 0;
}

/* The length of NAME in `arg.NAME.1`, and 0 for any other argument. */
static size_t parameter_length(const struct llvm_value *argument)
{
    return text_starts_with(argument->name, "arg.") ? strcspn(argument->name + strlen("arg."), ".")
                                                    : 0;
}

static struct llvm_value *find_field(const struct llvm_function *ir, const char *name,
                                     const struct numba_type *type, uint32_t field)
{
    char suffix[32] = "";
    uint32_t plain = plain_field_count(type);
    if (type->kind == NUMBA_ARRAY && field < plain)
        snprintf(suffix, sizeof suffix, ".%u", field);
    else if (type->kind == NUMBA_ARRAY)
        snprintf(suffix, sizeof suffix, ".%u.%u", plain + (field - plain) / type->rank,
                 (field - plain) % type->rank);
    for (uint32_t i = 0; i < ir->argument_count; i++) {
        const char *own = ir->values[i].name + strlen("arg.");
        size_t length = parameter_length(&ir->values[i]);
        if (length == strlen(name) && strncmp(own, name, length) == 0 &&
            strcmp(own + length, suffix) == 0)
            return &ir->values[i];
    }
    return NULL;
}

/* `first` is the position of the parameter's first field among the entry point's arguments, which
 * have no names; LLVM_NONE if the function is not the Python kernel. */
static void bind_argument(struct rebuild *rebuild, struct variable *variable,
                          const struct numba_type *type, uint32_t first)
{
    struct part parts[PART_LIMIT] = {0};
    uint32_t count = 0;
    for (uint32_t field = 0; field < numba_field_count(type) && count + 2 <= PART_LIMIT; field++) {
        struct llvm_value *value =
            find_field(variable->instance->function->ir, variable->model->name, type, field);
        if (!value && first != LLVM_NONE && first + field < rebuild->kernel->ir->argument_count)
            value = &rebuild->kernel->ir->values[first + field];
        if (!value)
            continue;
        count = add_parts(
            parts, count, field * FIELD_SIZE,
            &(struct llvm_operand){.kind = LLVM_VALUE, .type = value->type, .value = value});
        /* An address in local memory has 32 bits. */
        if (value->type.class == LLVM_POINTER && value->type.bits == 32)
            parts[count++] =
                (struct part){field * FIELD_SIZE + WORD_SIZE, WORD_SIZE, {.kind = SLICE_CONSTANT}};
    }
    const struct model_type *known = variable->model->type;
    bool is_known =
        known &&
        known->size >= (type->kind == NUMBA_ARRAY ? FIELD_SIZE * numba_field_count(type) : 1) &&
        (type->kind != NUMBA_ARRAY || known->kind == MODEL_TYPE_STRUCT);
    struct binding binding = {
        .parts = arena_copy(rebuild->scratch, parts, (count ? count : 1) * sizeof *parts),
        .part_count = count,
        .type = is_known && type->kind == NUMBA_ARRAY ? known : numba_model_type(rebuild, type),
        .set = variable->assignments.count ? variable->reaching.single[0] : NULL,
        .evidence = EVIDENCE_IR};
    if (!is_known)
        variable->model->type = binding.type;
    variable->is_handle = type->kind == NUMBA_HANDLE;
    if (count && binding.parts)
        variable->argument = arena_copy(rebuild->scratch, &binding, sizeof binding);
}

/* The next parameter's name, from the IR arguments at `*next` and after. Used without the
 * source. */
static const char *next_name(struct rebuild *rebuild, const struct llvm_function *ir,
                             uint32_t *next)
{
    while (ir && *next < ir->argument_count && !parameter_length(&ir->values[*next]))
        ++*next;
    if (!ir || *next >= ir->argument_count)
        return NULL;
    const char *name = ir->values[*next].name;
    size_t length = parameter_length(&ir->values[*next]);
    while (*next < ir->argument_count && parameter_length(&ir->values[*next]) == length &&
           strncmp(ir->values[*next].name, name, strlen("arg.") + length) == 0)
        ++*next;
    return arena_strndup(rebuild->scratch, name + strlen("arg."), length);
}

void bind_arguments(struct rebuild *rebuild, struct machine_function *function)
{
    struct instance *root = function->instances.items[0];
    if (!rebuild->language->has_signatures || !root->scope->file || function->is_kept)
        return;
    const struct source_function *definition = root->definition;
    struct numba_signature signature = numba_read_signature(function->ir->name, rebuild->scratch);
    const struct llvm_function *early = definition ? NULL : early_function(rebuild, function);
    uint32_t first = rebuild->kernel && is_python_kernel(rebuild, root) ? 0 : LLVM_NONE, next = 0;
    for (uint32_t i = 0; i < signature.types.count; i++) {
        const struct numba_type *type = &signature.types.items[i];
        const char *name =
            definition ? (i < definition->parameters.count ? definition->parameters.items[i] : NULL)
            : type->kind == NUMBA_HANDLE ? NULL
                                         : next_name(rebuild, early ? early : function->ir, &next);
        struct variable *variable = name ? variable_named(rebuild, root, name) : NULL;
        if (variable) {
            variable->parameter = i + 1;
            variable->model->line = root->scope->line;
            bind_argument(rebuild, variable, type, first);
        }
        first += first == LLVM_NONE ? 0 : numba_field_count(type);
    }
}
