/* Assigns each IR instruction on a closure's lines to one call of that closure. If its result is
 * assigned to a variable of one call, it belongs to that call. Otherwise it belongs to the call
 * whose variables were last assigned on the way to it, or else to the next such call. */
#include "dwarf/rebuild/slots.h"

enum {
    LOOK_AHEAD = 256 /* IR instructions */
};

static bool has_line(const struct instance *candidate, uint32_t line)
{
    return candidate->first_line <= line && line <= candidate->last_line;
}

/* The call whose variable the value assigns or declares; may be null. Numba's filler zeros say
 * nothing of which call is running. */
static struct instance *call_touched(const struct llvm_value *value)
{
    const struct version *version = NULL;
    if (value->opcode == LLVM_DEBUG_VALUE)
        version = is_zero(value->operands) ? NULL : info_of(value)->version;
    else if (value->opcode == LLVM_DEBUG_DECLARE)
        version = info_of(value)->version;
    else if (value->opcode == LLVM_STORE && value->operand_count == 2 && !is_zero(value->operands))
        version = slot_at(operand_value(value, 1));
    return version && version->instance->ir_scope ? version->instance : NULL;
}

/* The innermost of `instance` and its callers that has the line. */
static struct instance *enclosing_call(struct instance *instance, uint32_t line)
{
    while (instance && instance->ir_scope && !has_line(instance, line))
        instance = instance->parent;
    return instance && instance->ir_scope ? instance : NULL;
}

/* One call of the innermost closure that has the line; null if the line is `ir_scope`'s own.
 * `*is_only` tells whether that closure has no other call. */
static struct instance *closure_with(const struct instance *ir_scope, uint32_t line, bool *is_only)
{
    struct instance *found = NULL;
    FOR_EACH (each, &ir_scope->closures) {
        struct instance *candidate = *each;
        if (!has_line(candidate, line))
            continue;
        if (found && candidate->first_line == found->first_line) {
            *is_only = false;
        } else if (!found || candidate->first_line > found->first_line) {
            found = candidate;
            *is_only = true;
        }
    }
    return found;
}

static bool is_call_of(const struct instance *instance, const struct instance *closure)
{
    return instance && instance->ir_scope == closure->ir_scope &&
           instance->first_line == closure->first_line &&
           instance->scope->file == closure->scope->file;
}

/* The IR gives a function that Numba inlined from another file the caller's file, so their line
 * numbers may collide. */
static bool is_ambiguous(const struct instance *closure, uint32_t line)
{
    const struct instance *ir_scope = closure->ir_scope;
    return ir_scope->definition && (!closure->definition || closure->source != ir_scope->source) &&
           source_function_at(ir_scope->source, line) == ir_scope->definition;
}

static struct instance *choose_call(const struct llvm_value *value, struct instance *closure,
                                    bool is_only, struct instance *recent)
{
    const struct value_info *info = info_of(value);
    struct instance *own = call_touched(value),
                    *bound = info->assigned_to ? info->assigned_to->instance : NULL;
    if (is_call_of(own = enclosing_call(own ? own : bound, info->line), closure))
        return own;
    if (is_ambiguous(closure, info->line))
        return NULL;
    if (is_only)
        return closure;
    /* On the `def` line the arguments are being passed, before any variable of this call is
     * assigned: `recent` is then still the previous call. */
    if (info->line >= closure->body_line &&
        is_call_of(recent = enclosing_call(recent, info->line), closure))
        return recent;
    for (uint32_t i = 1; i < LOOK_AHEAD && value->position + i < info->function->ir->value_count;
         i++)
        if (is_call_of(own = enclosing_call(call_touched(value + i), info->line), closure))
            return own;
    return is_call_of(recent, closure) ? recent : NULL;
}

static struct instance *place_block(const struct machine_function *function,
                                    const struct llvm_block *block, struct instance *recent)
{
    struct instance *closure = NULL;
    const struct instance *last_scope = NULL;
    uint32_t last_line = 0;
    bool is_only = false;
    FOR_EACH_IN_BLOCK (value, function->ir, block) {
        struct value_info *info = info_of(value);
        recent = call_touched(value) ? call_touched(value) : recent;
        if (!info->line || !info->instance->closures.count)
            continue;
        if (info->line != last_line || info->instance != last_scope)
            closure = closure_with(last_scope = info->instance, last_line = info->line, &is_only);
        struct instance *call = closure ? choose_call(value, closure, is_only, recent) : NULL;
        if (call) {
            recent = info->instance = call;
            call->has_values = true;
        }
    }
    return recent;
}

static void move_instance(struct instance *instance, struct instance *parent)
{
    struct model_scope *scope = instance->scope, **link = &instance->parent->scope->children;
    while (*link != scope)
        link = &(*link)->next;
    if (!(*link = scope->next))
        instance->parent->child_link = link;
    scope->next = NULL;
    scope->parent = parent->scope;
    scope->call_file = parent->scope->file;
    *parent->child_link = scope;
    parent->child_link = &scope->next;
    instance->parent = parent;
}

/* What LLVM inlines into a closure, the IR has as called from `ir_scope`. If several calls of the
 * closure have code, they share that instance. */
static void adopt_callee(struct instance *callee)
{
    bool is_only;
    const struct instance *ir_scope = callee->parent;
    struct instance *closure = closure_with(ir_scope, callee->scope->call_line, &is_only),
                    *caller = NULL;
    if (!closure || is_ambiguous(closure, callee->scope->call_line))
        return;
    size_t count = 0;
    FOR_EACH (call, &ir_scope->closures)
        if (is_call_of(*call, closure) && (is_only || (*call)->has_values) && count++ == 0)
            caller = *call;
    if (count == 1)
        move_instance(callee, caller);
    else
        callee->is_shared = true;
}

void place_closures(struct rebuild *rebuild, struct machine_function *function)
{
    struct instance **recent = NEW_ARRAY(rebuild, struct instance *, function->ir->block_count);
    if (!recent || !rebuild->language->inlines_closures || function->instances.count == 1)
        return;
    FOR_EACH (block, &function->ir->order) {
        const struct llvm_block *latest = NULL;
        FOR_EACH (from, &(*block)->predecessors)
            if ((*from)->rank < (*block)->rank && (!latest || (*from)->rank > latest->rank))
                latest = *from;
        recent[(*block)->number] =
            place_block(function, *block, latest ? recent[latest->number] : NULL);
    }
    FOR_EACH (instance, &function->instances)
        if ((*instance)->parent && !(*instance)->ir_scope)
            adopt_callee(*instance);
}
