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

static struct variable *find_variable(const struct rebuild *rebuild, struct instance *instance,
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
    variable = COPY(rebuild->scratch, struct variable, .instance = instance);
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

uint32_t statement_line(const struct variable *variable, uint32_t line)
{
    const struct python_statement *statement = statement_at(variable, line);
    return statement ? statement->line : line;
}

size_t seek_assignment(const struct variable *variable, uint32_t line)
{
    return ARRAY_SEEK(&variable->assignments, line, line);
}

const struct python_assignment *assignment_at(const struct variable *variable, uint32_t line)
{
    line = statement_line(variable, line);
    size_t at = seek_assignment(variable, line);
    return at < variable->assignments.count && variable->assignments.items[at].line == line
               ? &variable->assignments.items[at]
               : NULL;
}

static void add_source_variables(struct rebuild *rebuild, struct instance *instance)
{
    const struct python_function *definition = instance->definition;
    FOR_EACH (name, &definition->parameters) {
        struct variable *variable = variable_named(rebuild, instance, *name);
        if (variable) {
            variable->parameter = name - definition->parameters.items + 1;
            variable->model->line = definition->statement->line;
        }
    }
    FOR_EACH (assignment, &definition->assignments) {
        struct instance *owner = instance;
        FOR_EACH (name, &definition->nonlocals)
            if (strcmp(*name, assignment->name) == 0 && instance->ir_scope)
                owner = instance->ir_scope;
        struct variable *variable = variable_named(rebuild, owner, assignment->name);
        if (!variable)
            continue;
        if (!variable->model->line)
            variable->model->line = assignment->line;
        struct python_assignment own = *assignment;
        /* For its owner, a closure assigns a nonlocal name in the statement that calls it. */
        if (owner != instance)
            own = (struct python_assignment){
                .name = own.name,
                .statement = python_statement_at(owner->source, line_in(owner, instance, 1))};
        if (!own.statement)
            continue;
        own.line = own.statement->line;
        APPEND(rebuild, &variable->assignments, own);
    }
}

static bool is_literal_zero(const struct model_type *type)
{
    return type && type->name && strcmp(type->name, "Literal[int](0)") == 0;
}

/* An assignment of which only the line is known, because there is no Python source. */
static void add_bare_assignment(struct rebuild *rebuild, struct variable *variable, uint32_t line,
                                enum python_value_kind kind)
{
    const struct python_statement *bare =
        COPY(rebuild->scratch, struct python_statement, .line = line, .last_line = line);
    if (bare)
        APPEND(rebuild, &variable->assignments, {variable->model->name, bare, line, .kind = kind});
}

static bool is_first_on_line(const struct variable *variable, const struct version *version)
{
    FOR_EACH (other, &variable->versions)
        if ((*other)->line == version->line && strverscmp((*other)->suffix, version->suffix) < 0)
            return false;
    return true;
}

/* Tells Numba's phis from its assignments. Its SSA pass numbers the assignments first and the phis
 * after them, and may run again on a version: `x$1$2`. A phi is declared on the line of something
 * else, often of an earlier version. */
static void classify_versions(struct rebuild *rebuild, struct variable *variable)
{
    const struct instance *instance = variable->instance;
    bool has_source = instance->definition;
    size_t assigned = variable->assignments.count + (variable->parameter != 0);
    FOR_EACH (each, &variable->versions) {
        struct version *version = *each;
        size_t on_line = seek_assignment(variable, statement_line(variable, version->line) + 1) -
                         seek_assignment(variable, statement_line(variable, version->line));
        /* The result of an inlined call is declared on the callee's `return`. */
        bool is_own_line = has_source && python_function_at(instance->source, version->line) ==
                                             instance->definition;
        if (version->number && has_source)
            version->is_phi |=
                version->number >= assigned || (is_own_line && on_line == 0) ||
                (is_own_line && on_line == 1 && !is_first_on_line(variable, version));
        else if (version->number)
            version->is_phi |= !is_first_on_line(variable, version);
        if (!has_source && !version->is_phi)
            add_bare_assignment(rebuild, variable, version->line,
                                is_literal_zero(version->type) ? PYTHON_ZERO : PYTHON_COMPUTED);
    }
}

/* The IR records neither the line of a C assignment, nor that it has dropped one. */
static void add_c_assignments(struct rebuild *rebuild, struct variable *variable)
{
    const struct model_variable *model = variable->model;
    const struct model_type *type = model_strip_type(variable->versions.items[0]->type);
    const struct c_source *source = rebuild->sources->listing->header.is_unoptimised
                                        ? NULL
                                        : find_c_source(rebuild, model->file);
    const struct c_assignment *found;
    size_t count =
        source && type ? c_find_assignments(source, model->name, model->line, &found) : 0;
    for (size_t i = 0; i < count; i++)
        if ((!found[i].is_indirect || type->kind != MODEL_TYPE_POINTER ||
             found[i].line == model->line) &&
            !assignment_at(variable, found[i].line))
            add_bare_assignment(rebuild, variable, found[i].line, PYTHON_COMPUTED);
}

static void group_version(struct rebuild *rebuild, struct version *version)
{
    const struct llvm_module *module = rebuild->module;
    const char *name = version->name,
               *suffix = rebuild->model->is_python ? strchr(name, '$') : NULL;
    if (version->instance->is_kept && strchr("$.", *name))
        return;
    if (rebuild->model->is_python && !version->instance->is_kept
            ? is_temporary(name)
            : text_starts_with(name, "__ocl_dbg_"))
        return;
    /* IGC's UpdateGlobalVarDebugInfo repeats a program-scope variable as a local of each function,
     * with no location. */
    if (!rebuild->model->is_python && version->line &&
        version->line < version->instance->scope->line)
        return;
    version->suffix = "";
    if (suffix) {
        version->suffix = suffix;
        version->number = strtoul(suffix + 1, NULL, 10);
        name = arena_strndup(rebuild->scratch, name, suffix - name);
    }
    const struct python_function *definition = version->instance->definition;
    /* A nonlocal name that a closure assigns may have the closure's prefix, though it is not its
     * variable. */
    if (!name || (definition && !python_is_local(definition, name)))
        return;
    struct variable *variable = version->variable =
        variable_named(rebuild, version->instance, name);
    if (!variable)
        return;
    APPEND(rebuild, &variable->versions, version);
    version->type = type_of(rebuild, metadata_link(module, version->metadata, "type"));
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
        if ((*instance)->definition)
            add_source_variables(rebuild, *instance);
    FOR_EACH (version, &function->versions)
        group_version(rebuild, *version);
    FOR_EACH (variable, &function->variables) {
        ARRAY_SORT_BY(&(*variable)->assignments, line);
        if (rebuild->model->is_python)
            classify_versions(rebuild, *variable);
        else if ((*variable)->versions.count)
            add_c_assignments(rebuild, *variable);
        ARRAY_SORT_BY(&(*variable)->assignments, line);
    }
}

/* A name that Python gives to numbers of several types gets one that holds them all. */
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
    return right->size > left->size ? right : left;
}

void describe_variables(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (variable, &function->variables)
        FOR_EACH (version, &(*variable)->versions)
            (*variable)->model->type =
                common_type(rebuild, (*variable)->model->type, (*version)->type);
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
    const struct python_function *around = closure->definition->parent;
    for (struct instance *owner = closure->parent; owner && around && !outer;
         owner = owner->parent) {
        if (owner->definition != around)
            continue;
        outer = python_is_local(around, name) ? find_variable(rebuild, owner, name) : NULL;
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
    if (!rebuild->model->is_python)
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
