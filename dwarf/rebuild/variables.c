/* Groups the IR's versions into the source's variables, and in the end hands those to the model. */
#include "dwarf/rebuild/variables.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/sources.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

static struct version *version_of(struct rebuild *rebuild, struct instance *instance, uint32_t node)
{
    const struct llvm_module *module = rebuild->module;
    struct version **link = &rebuild->metadata[node].versions;
    for (struct version *known = *link; known && known->declared_in->function == instance->function;
         known = known->next_of_metadata)
        if (known->declared_in == instance)
            return known;
    const char *name = metadata_string(module, node, "name", rebuild->scratch);
    struct version *version = name ? NEW(rebuild, struct version) : NULL;
    if (!version)
        return NULL;
    *version = (struct version){.name = name,
                                .metadata = node,
                                .line = metadata_number(module, node, "line"),
                                .next_of_metadata = *link,
                                .declared_in = instance,
                                .instance = instance};
    APPEND(rebuild, &instance->function->versions, version);
    return *link = version;
}

/* A subprogram's retainedNodes list its variables, also those of which the code has kept
 * nothing. */
static void add_retained(struct rebuild *rebuild, struct instance *instance)
{
    const struct llvm_module *module = rebuild->module;
    const char *nodes =
        metadata_open_tuple(module, metadata_link(module, instance->metadata, "retainedNodes"));
    for (uint32_t node; metadata_next(&nodes, &node);)
        if (metadata_is(module, node, "DILocalVariable") &&
            metadata_link(module, node, "scope") == instance->metadata)
            version_of(rebuild, instance, node);
}

void find_versions(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_module *module = rebuild->module;
    FOR_EACH_VALUE (value, function->ir) {
        if (!value->operand_count || !metadata_is(module, value->variable, "DILocalVariable") ||
            outside_library(rebuild, value->location) != value->location)
            continue;
        struct instance *instance =
            instance_of(rebuild, function, metadata_link(module, value->variable, "scope"),
                        metadata_link(module, value->location, "inlinedAt"));
        struct version *version = info_of(value)->version =
            version_of(rebuild, instance, value->variable);
        struct llvm_value *operand = operand_value(value, 0);
        if (value->opcode == LLVM_DEBUG_VALUE && operand && !info_of(operand)->assigned_to)
            info_of(operand)->assigned_to = version;
    }
    FOR_EACH (instance, &function->instances)
        add_retained(rebuild, *instance);
}

static int compare_names(const void *left, const void *right)
{
    const struct variable *a = left, *b = right;
    if (a->instance != b->instance)
        return a->instance < b->instance ? -1 : 1;
    return strcmp(a->model->name, b->model->name);
}

struct variable *find_variable(const struct rebuild *rebuild, struct instance *instance,
                               const char *name)
{
    struct variable key = {.instance = instance, .model = &(struct model_variable){.name = name}};
    struct variable **found = tfind(&key, &rebuild->variables_by_name, compare_names);
    return found ? *found : NULL;
}

struct variable *variable_named(struct rebuild *rebuild, struct instance *instance,
                                const char *name)
{
    struct variable *variable = find_variable(rebuild, instance, name);
    if (variable)
        return variable;
    variable = COPY(rebuild->scratch, struct variable, .instance = instance, .escape = NO_POINT);
    name = builder_text(rebuild->builder, name);
    if (!variable || !name ||
        !(variable->model = ARENA_NEW(&rebuild->model->arena, struct model_variable)))
        return NULL;
    *variable->model = (struct model_variable){.name = name, .file = instance->scope->file};
    rebuild->scratch->failed |= !tsearch(variable, &rebuild->variables_by_name, compare_names);
    APPEND(rebuild, &instance->variables, variable);
    APPEND(rebuild, &instance->function->variables, variable);
    return variable;
}

struct instance *owner_of(struct instance *frame, const char *name)
{
    const struct source_function *around = frame->definition;
    if (!source_is_nonlocal(around, name))
        return frame;
    while (around && !source_is_local(around, name))
        around = around->parent;
    while (frame && around && frame->definition != around)
        frame = frame->parent;
    return around ? frame : NULL;
}

static void add_source_variables(struct rebuild *rebuild, struct instance *instance)
{
    const struct source_function *definition = instance->definition;
    uint32_t parameters = 0;
    FOR_EACH (assignment, &definition->assignments) {
        enum assignment_kind kind = assignment->value.kind;
        struct variable *variable = kind != ASSIGN_UNKNOWN && kind != ASSIGN_FUNCTION &&
                                            source_is_local(definition, assignment->name)
                                        ? variable_named(rebuild, instance, assignment->name)
                                        : NULL;
        if (variable && kind == ASSIGN_PARAMETER)
            variable->parameter = ++parameters;
        if (variable && !variable->model->line)
            variable->model->line = variable->parameter ? definition->line : assignment->first_line;
    }
}

static bool is_first_on_line(const struct variable *variable, const struct version *version)
{
    FOR_EACH (other, &variable->versions)
        if ((*other)->line == version->line && strverscmp((*other)->suffix, version->suffix) < 0)
            return false;
    return true;
}

/* Numba's SSA pass numbers the assignments first and the phis after them, and may run again on a
 * version: `x$1$2`. A phi is most often declared on the line of an earlier version. */
static void guess_phis(struct variable *variable)
{
    FOR_EACH (version, &variable->versions)
        (*version)->is_phi = (*version)->number && !is_first_on_line(variable, *version);
}

/* Its kind alone, without adding it to the model. */
static const struct model_type *peek_type(const struct rebuild *rebuild, uint32_t node)
{
    static const struct model_type pointer = {.kind = MODEL_TYPE_POINTER}, other;
    return metadata_is(rebuild->module, node, "DIDerivedType") ? &pointer : &other;
}

static void group_version(struct rebuild *rebuild, struct version *version)
{
    const struct llvm_module *module = rebuild->module;
    const struct language *language = rebuild->language;
    const char *name = version->name,
               *suffix = language->version_mark ? strchr(name, language->version_mark) : NULL;
    uint32_t type = metadata_link(module, version->metadata, "type");
    if (language->is_temporary(name, peek_type(rebuild, type)))
        return;
    /* IGC's UpdateGlobalVarDebugInfo repeats a program-scope variable as a local of each function,
     * with no location. */
    if (language->is_declared && version->line && version->line < version->instance->scope->line)
        return;
    version->suffix = "";
    if (suffix) {
        version->suffix = suffix;
        version->number = strtoul(suffix + 1, NULL, 10);
        name = arena_strndup(rebuild->scratch, name, suffix - name);
    }
    const struct source_function *definition = version->instance->definition;
    /* A nonlocal name that a closure assigns may have the closure's prefix, though it is not its
     * variable. */
    if (!name || (definition && !language->is_declared && !source_is_local(definition, name)))
        return;
    struct variable *variable = version->variable =
        variable_named(rebuild, version->instance, name);
    if (!variable)
        return;
    APPEND(rebuild, &variable->versions, version);
    version->type = type_of(rebuild, type);
    if (!variable->model->line)
        variable->model->line = version->line;
    if (!version->instance->ir_scope)
        variable->model->file = file_of(rebuild, metadata_link(module, version->metadata, "file"));
    if (!variable->parameter)
        variable->parameter = metadata_number(module, version->metadata, "arg");
}

void group_versions(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (instance, &function->instances)
        if ((*instance)->definition && !rebuild->language->is_declared)
            add_source_variables(rebuild, *instance);
    FOR_EACH (version, &function->versions)
        group_version(rebuild, *version);
    FOR_EACH (variable, &function->variables)
        if (!(*variable)->instance->definition)
            guess_phis(*variable);
}

/* Whether a variable of type `own` can show every value of `type`. */
static bool holds(const struct model_type *own, const struct model_type *type)
{
    if (!own || !type || own->kind != MODEL_TYPE_BASE || type->kind != MODEL_TYPE_BASE)
        return types_agree(own, type);
    return own->encoding == DW_ATE_float ||
           (own->encoding == type->encoding
                ? own->size >= type->size
                : own->encoding == DW_ATE_signed && own->size > type->size);
}

/* A name that Python gives to numbers of several types gets one that holds them all, but for a
 * `uint64` among signed ones. Otherwise it keeps its first. */
static const struct model_type *common_type(struct rebuild *rebuild, const struct model_type *left,
                                            const struct model_type *right)
{
    if (right && right->kind == MODEL_TYPE_BASE && right->name &&
        text_starts_with(right->name, "Literal["))
        right = number_type(rebuild, right->encoding, right->size);
    if (!left || !right || left->kind != MODEL_TYPE_BASE || right->kind != MODEL_TYPE_BASE)
        return left && left->size ? left : right;
    if ((left->encoding == DW_ATE_float) != (right->encoding == DW_ATE_float))
        return number_type(rebuild, DW_ATE_float, sizeof(double));
    const struct model_type *larger = right->size > left->size ? right : left;
    return holds(larger, left) && holds(larger, right)
               ? larger
               : number_type(rebuild, DW_ATE_signed, sizeof(int64_t));
}

void describe_variables(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (variable, &function->variables) {
        struct model_variable *model = (*variable)->model;
        FOR_EACH (version, &(*variable)->versions)
            model->type = common_type(rebuild, model->type, (*version)->type);
        FOR_EACH (version, &(*variable)->versions)
            (*version)->has_other_type = (*variable)->versions.count > 1 &&
                                         rebuild->language->version_mark &&
                                         !holds(model->type, (*version)->type);
    }
}

static int compare_order(const void *left, const void *right)
{
    const struct variable *a = *(struct variable *const *)left,
                          *b = *(struct variable *const *)right;
    if (a->parameter != b->parameter)
        return a->parameter - 1 < b->parameter - 1 ? -1 : 1;
    if (a->model->line != b->model->line)
        return a->model->line < b->model->line ? -1 : 1;
    return strcmp(a->model->name, b->model->name);
}

/* An array in local memory is a global variable in the IR, so only IGC's DWARF has it in a
 * scope. */
static void keep_local_arrays(struct rebuild *rebuild, struct instance *root)
{
    for (const struct model_variable *old = root->function->claimed->variables; old;
         old = old->next) {
        const struct place *place = old->location_count ? old->locations->pieces->lower : NULL;
        struct variable *variable =
            place && place->space == PLACE_LOCAL ? variable_named(rebuild, root, old->name) : NULL;
        if (variable && variable->model->location_count == 0)
            *variable->model = *old;
    }
}

/* As in Python, a closure's frame also has the variables that it takes from around it. */
static void add_free_variable(struct rebuild *rebuild, struct instance *closure, const char *name)
{
    const struct variable *outer = NULL;
    const struct source_function *around = closure->definition->parent;
    for (struct instance *owner = closure->parent; owner && around && !outer;
         owner = owner->parent) {
        if (owner->definition != around)
            continue;
        outer = source_is_local(around, name) ? find_variable(rebuild, owner, name) : NULL;
        around = around->parent;
    }
    struct variable *own =
        outer && outer->model->location_count && !find_variable(rebuild, closure, name)
            ? variable_named(rebuild, closure, name)
            : NULL;
    if (!own)
        return;
    ARRAY(struct model_location) locations = {0};
    FOR_EACH (range, &closure->ranges) {
        const struct model_location *all = outer->model->locations;
        for (size_t i = array_seek(all, outer->model->location_count, sizeof *all,
                                   offsetof(struct model_location, range.end), range->begin + 1);
             i < outer->model->location_count && all[i].range.begin < range->end; i++) {
            struct model_location location = all[i];
            location.range = range_intersection(all[i].range, *range);
            ARRAY_APPEND(&rebuild->model->arena, &locations, location);
        }
    }
    *own->model = *outer->model;
    own->model->locations = locations.items;
    own->model->location_count = locations.count;
    own->model->reason =
        locations.count ? NULL : "its own function has no value for it during this call";
}

void publish_variables(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (instance, &function->instances)
        if ((*instance)->ir_scope && (*instance)->definition && (*instance)->ranges.count)
            FOR_EACH (name, &(*instance)->definition->names)
                add_free_variable(rebuild, *instance, *name);
    if (rebuild->language->is_declared)
        keep_local_arrays(rebuild, function->instances.items[0]);
    FOR_EACH (each, &function->instances) {
        struct instance *instance = *each;
        ARRAY_SORT(&instance->variables, compare_order);
        struct model_variable **link = &instance->scope->variables;
        FOR_EACH (variable, &instance->variables) {
            *link = (*variable)->model;
            (*link)->is_parameter = (*variable)->parameter;
            link = &(*link)->next;
        }
        *link = NULL;
    }
}
