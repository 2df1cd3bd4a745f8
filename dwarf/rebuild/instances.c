/* Builds the tree of scopes from the IR's `scope` and `inlinedAt` chains. */
#include <string.h>

#include "dwarf/language/library.h"
#include "dwarf/rebuild/rebuild.h"

enum {
    DEPTH_LIMIT = 256,
};

struct instance *add_instance(struct rebuild *rebuild, struct unit *unit, struct instance *parent,
                              struct model_scope scope)
{
    struct instance *instance = NEW(rebuild, struct instance);
    struct model_scope *added =
        parent ? arena_copy(&rebuild->model->arena, &scope, sizeof scope) : unit->function->scope;
    if (!instance || !added || (parent && parent->depth == DEPTH_LIMIT))
        return parent;
    *instance = (struct instance){.scope = added,
                                  .unit = unit,
                                  .parent = parent,
                                  .depth = parent ? parent->depth + 1 : 0,
                                  .metadata = LLVM_NONE,
                                  .child_link = &added->children};
    if (parent) {
        added->parent = parent->scope;
        *parent->child_link = added;
        parent->child_link = &added->next;
    }
    APPEND(rebuild, &unit->instances, instance);
    return instance;
}

static struct model_scope describe(struct rebuild *rebuild, uint32_t subprogram)
{
    const struct llvm_module *module = rebuild->module;
    struct arena *arena = &rebuild->model->arena;
    const char *name = metadata_string(module, subprogram, "name", arena);
    return (struct model_scope){.kind = MODEL_SCOPE_INLINED,
                                .evidence = EVIDENCE_IR,
                                .name = name ? name : "?",
                                .linkage_name =
                                    metadata_string(module, subprogram, "linkageName", arena),
                                .file = file_of(rebuild, metadata_link(module, subprogram, "file")),
                                .line = metadata_number(module, subprogram, "line")};
}

/* The function itself, also where a wrapper without debug information has swallowed it. */
static bool adopt_root(struct rebuild *rebuild, struct instance *root, uint32_t subprogram,
                       const struct model_scope *described)
{
    struct model_scope *scope = root->scope;
    if (root->metadata != LLVM_NONE ||
        (subprogram != root->unit->ir->subprogram && strcmp(scope->name, described->name) != 0))
        return root->metadata == subprogram;
    root->metadata = subprogram;
    scope->name = described->name;
    scope->file = described->file;
    scope->line = described->line;
    find_definition(rebuild, root);
    return true;
}

static struct instance *find(struct rebuild *rebuild, struct unit *unit, uint32_t scope,
                             uint32_t inlined_at, int depth);

static size_t count_calls(const struct instance *caller, const struct model_scope *callee)
{
    size_t count = 0;
    if (caller->definition)
        FOR_EACH (call, &caller->definition->calls)
            count += call->line == callee->call_line && strcmp(call->name, callee->name) == 0;
    return count;
}

static struct instance *add_function(struct rebuild *rebuild, struct unit *unit, uint32_t scope,
                                     uint32_t inlined_at, int depth)
{
    const struct llvm_module *module = rebuild->module;
    struct instance *root = unit->instances.items[0];
    struct model_scope described = describe(rebuild, scope);
    uint32_t site = metadata_link(module, inlined_at, "scope");
    struct instance *parent =
        find(rebuild, unit, site, metadata_link(module, inlined_at, "inlinedAt"), depth + 1);
    /* IGC 1.0.12504 has a kernel with local arrays call itself. */
    if (parent == root && (inlined_at == LLVM_NONE || unit == rebuild->kernel) &&
        adopt_root(rebuild, root, scope, &described))
        return root;
    described.call_file = file_of(rebuild, metadata_link(module, site, "file"));
    described.call_line = metadata_number(module, inlined_at, "line");
    struct instance *instance = add_instance(rebuild, unit, parent, described);
    if (instance != parent) {
        instance->metadata = scope;
        find_definition(rebuild, instance);
        instance->is_shared = parent->is_shared || count_calls(parent, &described) > 1;
    }
    return instance;
}

static struct instance *find(struct rebuild *rebuild, struct unit *unit, uint32_t scope,
                             uint32_t inlined_at, int depth)
{
    const struct llvm_module *module = rebuild->module;
    if (scope >= module->metadata.count || depth > DEPTH_LIMIT)
        return unit->instances.items[0];
    struct scope_use **link = &rebuild->metadata[scope].scopes;
    for (const struct scope_use *use = *link; use && use->instance->unit == unit; use = use->next)
        if (use->inlined_at == inlined_at)
            return use->instance;
    struct instance *instance;
    if (metadata_is(module, scope, "DISubprogram")) {
        instance = add_function(rebuild, unit, scope, inlined_at, depth);
    } else {
        instance =
            find(rebuild, unit, metadata_link(module, scope, "scope"), inlined_at, depth + 1);
        if (metadata_is(module, scope, "DILexicalBlock"))
            instance = add_instance(
                rebuild, unit, instance,
                (struct model_scope){.kind = MODEL_SCOPE_BLOCK, .evidence = EVIDENCE_IR});
    }
    struct scope_use *use = NEW(rebuild, struct scope_use);
    if (use) {
        *use = (struct scope_use){inlined_at, instance, *link};
        *link = use;
    }
    return instance;
}

struct instance *instance_of(struct rebuild *rebuild, struct unit *unit, uint32_t scope,
                             uint32_t inlined_at)
{
    return find(rebuild, unit, scope, inlined_at, 0);
}

uint32_t outside_library(struct rebuild *rebuild, uint32_t location)
{
    const struct llvm_module *module = rebuild->module;
    for (int depth = 0; rebuild->model->is_python && depth < DEPTH_LIMIT; depth++) {
        uint32_t call = metadata_link(module, location, "inlinedAt");
        if (call == LLVM_NONE)
            break;
        uint32_t scope = metadata_link(module, location, "scope");
        const struct model_file *file = file_of(rebuild, metadata_link(module, scope, "file"));
        if (!file || !is_library_file(file->path))
            break;
        location = call;
    }
    return location;
}

void find_instances(struct rebuild *rebuild, struct unit *unit)
{
    const struct llvm_module *module = rebuild->module;
    struct model_scope *root = unit->function->scope;
    unit->claimed = arena_copy(rebuild->scratch, root, sizeof *root);
    root->children = NULL;
    root->variables = NULL;
    if (!add_instance(rebuild, unit, NULL, *root) || has_failed(rebuild))
        return;
    instance_of(rebuild, unit, unit->ir->subprogram, LLVM_NONE);
    const struct llvm_value *last = NULL;
    for (uint32_t i = 0; i < unit->ir->value_count; i++) {
        const struct llvm_value *value = &unit->ir->values[i];
        struct value_use *use = use_of(value);
        uint32_t node = value->location;
        if (node == LLVM_NONE)
            continue;
        if (last && last->location == node) {
            use->line = use_of(last)->line;
            use->instance = use_of(last)->instance;
            continue;
        }
        last = value;
        node = outside_library(rebuild, node);
        use->line = metadata_number(module, node, "line");
        use->instance = instance_of(rebuild, unit, metadata_link(module, node, "scope"),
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
