/* Builds the tree of scopes from the IR's `scope` and `inlinedAt` chains, and gives each machine
 * instruction its place in it. */
#include <string.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    DEPTH_LIMIT = 256,
    NEARBY = 64, /* IR instructions */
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
        use->line = metadata_number(module, node, "line");
        use->instance = instance_of(rebuild, unit, metadata_link(module, node, "scope"),
                                    metadata_link(module, node, "inlinedAt"));
    }
}

uint32_t line_in(const struct instance *outer, const struct instance *inner, uint32_t line)
{
    for (; inner && inner != outer; inner = inner->parent)
        if (inner->scope->kind == MODEL_SCOPE_INLINED)
            line = inner->scope->call_line ? inner->scope->call_line : UNKNOWN_LINE;
    return inner ? line : 0;
}

/* A callee without debug information has only the instructions that name it. */
static bool is_guess(const struct instance *instance)
{
    return instance->parent && instance->scope->kind == MODEL_SCOPE_INLINED &&
           !instance->scope->file;
}

static bool has_line(const struct llvm_value *value)
{
    return use_of(value)->line && value->variable == LLVM_NONE && value->opcode != LLVM_PHI;
}

/* The first value with a line from `value` on, within its block or past plain branches. */
static const struct llvm_value *next_with_line(const struct llvm_value *value, bool may_leave)
{
    const struct llvm_value *values = value - value->position;
    for (int i = 0; i < NEARBY; i++) {
        const struct llvm_block *block = value->block;
        bool is_jump = value->position + 1 == block->end && block->successors.count == 1;
        if (has_line(value) && !is_jump)
            return value;
        if (value->position + 1 < block->end)
            value++;
        else if (is_jump && may_leave)
            value = &values[block->successors.items[0]->begin];
        else
            break;
    }
    return NULL;
}

/* The optimiser's own branches, and the copies for phis that go with them, have the line of their
 * target. A breakpoint there would catch only one of the ways to that line. */
static bool has_own_line(const struct llvm_value *value)
{
    if (!has_line(value) || value->position + 1 < value->block->end ||
        value->block->successors.count != 1)
        return has_line(value);
    const struct llvm_value *next = next_with_line(value, true);
    return !next || use_of(next)->line != use_of(value)->line;
}

static const struct llvm_value *last_with_line(const struct llvm_value *value)
{
    for (int i = 0; i < NEARBY && (value = llvm_previous(value)); i++)
        if (has_own_line(value))
            return value;
    return NULL;
}

/* IGC gives an instruction without a line that of the code before it, even across a label. */
static void place_step(struct rebuild *rebuild, struct step *step, const struct step *last)
{
    const struct model_line *row = model_line_at(rebuild->model, step->offset);
    const struct llvm_value *value = step->value, *source = NULL;
    step->line = row ? row->line : 0;
    step->instance = step->unit->instances.items[0];
    if (!row || step->offset < step->unit->function->scope->prologue_end)
        return;
    if (value && has_own_line(value))
        source = value;
    else if (value && last && !(last->value && last->value->block == value->block) &&
             !(source = next_with_line(value, false)) && !(source = last_with_line(value)))
        source = next_with_line(value, true);
    if (source) {
        step->line = use_of(source)->line;
        step->instance = use_of(source)->instance;
    } else if (last && last->line) {
        step->line = last->line;
        step->instance = last->instance;
    }
    if (source != value && is_guess(step->instance))
        step->instance = step->instance->parent;
}

/* A join is run by the lanes that wait for the code after it. Before a loop's head it stays apart:
 * a breakpoint on the join would miss the later turns. */
static void place_joins(struct rebuild *rebuild, const struct unit *unit)
{
    for (uint32_t i = unit->steps.end - 1; i-- > unit->steps.begin;) {
        struct step *step = &rebuild->steps[i];
        if (!is_join(step))
            continue;
        step->is_astray = step[1].is_astray || step[1].is_loop_head;
        if (!step->is_astray) {
            step->line = step[1].line;
            step->instance = step[1].instance;
        }
    }
}

static void add_to_ranges(struct rebuild *rebuild, uint32_t number)
{
    const struct step *step = &rebuild->steps[number];
    for (struct instance *instance = step->instance; instance; instance = instance->parent) {
        if (instance->steps.end == number && instance->ranges.count) {
            instance->ranges.items[instance->ranges.count - 1].end = step[1].offset;
        } else {
            struct model_range *range = ARRAY_PUSH(&rebuild->model->arena, &instance->ranges);
            if (range)
                *range = (struct model_range){step->offset, step[1].offset};
        }
        widen_steps(&instance->steps, number, number + 1);
    }
}

static bool is_claimed(const struct model_scope *claimed, const struct model_scope *scope)
{
    for (const struct model_scope *child = claimed->children; child; child = child->next) {
        if (child->range_count == 0 || child->ranges[0].begin > scope->ranges[0].begin ||
            child->ranges[child->range_count - 1].end <= scope->ranges[0].begin)
            continue;
        if ((child->name && strcmp(child->name, scope->name) == 0 &&
             child->range_count == scope->range_count &&
             memcmp(child->ranges, scope->ranges, scope->range_count * sizeof *scope->ranges) ==
                 0) ||
            is_claimed(child, scope))
            return true;
    }
    return false;
}

void place_steps(struct rebuild *rebuild, struct unit *unit)
{
    for (uint32_t i = unit->steps.begin; i < unit->steps.end; i++)
        place_step(rebuild, &rebuild->steps[i],
                   i > unit->steps.begin ? &rebuild->steps[i - 1] : NULL);
    for (uint32_t i = unit->steps.begin; i < unit->steps.end; i++) {
        struct step *step = &rebuild->steps[i];
        /* Numba passes the arguments of what it inlines on the `def` line. That is the caller's
         * work, and a breakpoint on the function should find it done. */
        const struct instance *instance = step->instance;
        if (step->line < instance->body_line && instance->scope->call_line) {
            step->line = instance->scope->call_line;
            step->instance = instance->parent;
        }
    }
    if (unit->steps.begin < unit->steps.end)
        place_joins(rebuild, unit);
    for (uint32_t i = unit->steps.begin; i < unit->steps.end; i++)
        add_to_ranges(rebuild, i);
    for (size_t i = 1; i < unit->instances.count; i++) {
        struct model_scope *scope = unit->instances.items[i]->scope;
        scope->ranges = unit->instances.items[i]->ranges.items;
        scope->range_count = unit->instances.items[i]->ranges.count;
        if (scope->evidence == EVIDENCE_IR && scope->name && scope->range_count &&
            is_claimed(unit->claimed, scope))
            scope->evidence = EVIDENCE_DWARF;
    }
}

/* The file of a function that Numba inlined is its own, though the IR names the caller's. */
static const struct model_file *file_at(const struct step *step, const struct model_line *row)
{
    const struct model_scope *scope = step->instance->scope;
    while (!scope->file && scope->parent)
        scope = scope->parent;
    return step->instance->host || step->line != row->line ? scope->file : row->file;
}

void correct_lines(struct rebuild *rebuild)
{
    struct model *model = rebuild->model;
    ARRAY(struct model_line) lines = {0};
    const struct model_line *old = model->lines, *end = old + model->line_count, *row = NULL;
    for (uint32_t i = 0; i <= rebuild->step_count && model->line_count; i++) {
        const struct step *step = &rebuild->steps[i];
        bool is_new = false;
        for (; old < end && old->offset <= step->offset; is_new = true)
            row = old++;
        if (!row)
            continue;
        struct model_line line = {step->offset, row->file, row->line, row->column};
        if (step->instance && step->line && file_at(step, row))
            line = (struct model_line){step->offset, file_at(step, row), step->line, row->column};
        const struct model_line *last = lines.count ? &lines.items[lines.count - 1] : NULL;
        struct model_line *slot =
            is_new || !last || last->line != line.line || last->file != line.file
                ? ARRAY_PUSH(&model->arena, &lines)
                : NULL;
        if (slot)
            *slot = line;
    }
    model->lines = lines.items;
    model->line_count = lines.count;
}
