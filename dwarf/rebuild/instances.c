/* Builds the tree of scopes from the IR's `scope` and `inlinedAt` chains. */
#include <string.h>

#include "dwarf/rebuild/sources.h"
#include "dwarf/rebuild/types.h"
#include "igc-dump/llvm-metadata.h"

enum {
    DEPTH_LIMIT = 256,
};

struct instance *add_instance(struct rebuild *rebuild, struct machine_function *function,
                              struct instance *parent, struct model_scope scope)
{
    struct instance *instance = NEW(rebuild, struct instance);
    struct model_scope *added =
        parent ? arena_copy(&rebuild->model->arena, &scope, sizeof scope) : function->base->scope;
    if (!instance || !added || (parent && parent->depth == DEPTH_LIMIT))
        return parent;
    *instance = (struct instance){.scope = added,
                                  .function = function,
                                  .parent = parent,
                                  .depth = parent ? parent->depth + 1 : 0,
                                  .metadata = LLVM_NONE,
                                  .child_link = &added->children};
    if (parent) {
        added->parent = parent->scope;
        *parent->child_link = added;
        parent->child_link = &added->next;
    }
    APPEND(rebuild, &function->instances, instance);
    return instance;
}

static struct model_scope describe(struct rebuild *rebuild, uint32_t subprogram)
{
    const struct llvm_module *module = rebuild->module;
    struct arena *arena = &rebuild->model->arena;
    const char *name =
        builder_function_name(rebuild->builder, metadata_string(module, subprogram, "name", arena));
    return (struct model_scope){.kind = MODEL_SCOPE_INLINED,
                                .evidence = EVIDENCE_IR,
                                .name = name ? name : "?",
                                .linkage_name =
                                    metadata_string(module, subprogram, "linkageName", arena),
                                .file = file_of(rebuild, metadata_link(module, subprogram, "file")),
                                .line = metadata_number(module, subprogram, "line")};
}

/* Whether the subprogram is the machine function itself, which then takes its name and line.
 * numba-dpex's entry point is a wrapper without debug information, into which IGC may have inlined
 * the kernel. */
static bool adopt_root(struct rebuild *rebuild, struct instance *root, uint32_t subprogram,
                       const struct model_scope *described)
{
    struct model_scope *scope = root->scope;
    if (root->metadata != LLVM_NONE ||
        (subprogram != root->function->ir->subprogram && strcmp(scope->name, described->name) != 0))
        return root->metadata == subprogram;
    root->metadata = subprogram;
    scope->name = described->name;
    scope->file = described->file;
    scope->line = described->line;
    attach_source(rebuild, root);
    return true;
}

struct known_instance {
    uint32_t inlined_at;
    struct instance *instance;
    struct known_instance *next;
};

static struct instance *find(struct rebuild *rebuild, struct machine_function *function,
                             uint32_t scope, uint32_t inlined_at, int depth);

static size_t count_calls(const struct instance *caller, const struct model_scope *callee)
{
    size_t count = 0;
    if (caller->definition)
        FOR_EACH (call, &caller->definition->calls)
            count += call->line == callee->call_line && strcmp(call->name, callee->name) == 0;
    return count;
}

static struct instance *add_subprogram(struct rebuild *rebuild, struct machine_function *function,
                                       uint32_t scope, uint32_t inlined_at, int depth)
{
    const struct llvm_module *module = rebuild->module;
    struct instance *root = function->instances.items[0];
    struct model_scope described = describe(rebuild, scope);
    uint32_t site = metadata_link(module, inlined_at, "scope");
    struct instance *parent =
        find(rebuild, function, site, metadata_link(module, inlined_at, "inlinedAt"), depth + 1);
    /* IGC 1.0.12504 describes a kernel that has local arrays as inlined into itself. */
    if (parent == root && (inlined_at == LLVM_NONE || function == rebuild->kernel) &&
        adopt_root(rebuild, root, scope, &described))
        return root;
    described.call_file = file_of(rebuild, metadata_link(module, site, "file"));
    described.call_line = metadata_number(module, inlined_at, "line");
    struct instance *instance = add_instance(rebuild, function, parent, described);
    if (instance != parent) {
        instance->metadata = scope;
        attach_source(rebuild, instance);
        instance->is_shared = parent->is_shared || (!rebuild->language->has_columns &&
                                                    count_calls(parent, &described) > 1);
    }
    return instance;
}

static struct instance *find(struct rebuild *rebuild, struct machine_function *function,
                             uint32_t scope, uint32_t inlined_at, int depth)
{
    const struct llvm_module *module = rebuild->module;
    if (scope >= module->metadata.count || depth > DEPTH_LIMIT)
        return function->instances.items[0];
    struct known_instance **link = &rebuild->metadata[scope].scopes;
    for (const struct known_instance *known = *link; known && known->instance->function == function;
         known = known->next)
        if (known->inlined_at == inlined_at)
            return known->instance;
    struct instance *instance;
    if (metadata_is(module, scope, "DISubprogram")) {
        instance = add_subprogram(rebuild, function, scope, inlined_at, depth);
    } else {
        instance =
            find(rebuild, function, metadata_link(module, scope, "scope"), inlined_at, depth + 1);
        if (metadata_is(module, scope, "DILexicalBlock"))
            instance = add_instance(
                rebuild, function, instance,
                (struct model_scope){.kind = MODEL_SCOPE_BLOCK, .evidence = EVIDENCE_IR});
    }
    struct known_instance *known =
        COPY(rebuild->scratch, struct known_instance, inlined_at, instance, *link);
    if (known)
        *link = known;
    return instance;
}

struct instance *instance_of(struct rebuild *rebuild, struct machine_function *function,
                             uint32_t scope, uint32_t inlined_at)
{
    return find(rebuild, function, scope, inlined_at, 0);
}

uint32_t outside_library(struct rebuild *rebuild, uint32_t location)
{
    const struct llvm_module *module = rebuild->module;
    for (int depth = 0; rebuild->language->is_library_file && depth < DEPTH_LIMIT; depth++) {
        uint32_t call = metadata_link(module, location, "inlinedAt");
        if (call == LLVM_NONE)
            break;
        uint32_t scope = metadata_link(module, location, "scope");
        const struct model_file *file = file_of(rebuild, metadata_link(module, scope, "file"));
        if (!file || !rebuild->language->is_library_file(file->path))
            break;
        location = call;
    }
    return location;
}

void find_instances(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_module *module = rebuild->module;
    struct model_scope *root = function->base->scope;
    function->claimed = arena_copy(rebuild->scratch, root, sizeof *root);
    root->children = NULL;
    root->variables = NULL;
    if (!add_instance(rebuild, function, NULL, *root) || has_failed(rebuild))
        return;
    instance_of(rebuild, function, function->ir->subprogram, LLVM_NONE);
    const struct llvm_value *last = NULL;
    FOR_EACH_VALUE (value, function->ir) {
        struct value_info *info = info_of(value);
        uint32_t node = value->location;
        if (node == LLVM_NONE)
            continue;
        if (last && last->location == node) {
            info->line = info_of(last)->line;
            info->instance = info_of(last)->instance;
            continue;
        }
        last = value;
        node = outside_library(rebuild, node);
        info->line = metadata_number(module, node, "line");
        info->instance = instance_of(rebuild, function, metadata_link(module, node, "scope"),
                                     metadata_link(module, node, "inlinedAt"));
    }
}

const struct instance *function_of(const struct instance *instance)
{
    while (instance->scope->kind == MODEL_SCOPE_BLOCK)
        instance = instance->parent;
    return instance;
}

uint32_t line_in(const struct instance *outer, const struct instance *inner, uint32_t line)
{
    for (; inner && inner != outer; inner = inner->parent)
        if (inner->scope->kind == MODEL_SCOPE_INLINED)
            line = inner->scope->call_line ? inner->scope->call_line : UNKNOWN_LINE;
    return inner ? line : 0;
}

uint32_t value_line_in(const struct instance *outer, const struct llvm_value *value)
{
    const struct value_info *info = info_of(value);
    return info->line ? line_in(outer, info->instance, info->line) : 0;
}
