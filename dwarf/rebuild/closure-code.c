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

static struct instance *choose_call(const struct llvm_value *value, uint32_t line,
                                    struct instance *closure, bool is_only, struct instance *recent)
{
    const struct value_info *info = info_of(value);
    struct instance *own = call_touched(value),
                    *bound = info->assigned_to ? info->assigned_to->instance : NULL;
    if (is_call_of(own = enclosing_call(own ? own : bound, line), closure))
        return own;
    if (is_ambiguous(closure, line))
        return NULL;
    if (is_only)
        return closure;
    /* On the `def` line the arguments are being passed, before any variable of this call is
     * assigned: `recent` is then still the previous call. */
    if (line >= closure->body_line && is_call_of(recent = enclosing_call(recent, line), closure))
        return recent;
    for (uint32_t i = 1; i < LOOK_AHEAD && value->position + i < info->function->ir->value_count;
         i++)
        if (is_call_of(own = enclosing_call(call_touched(value + i), line), closure))
            return own;
    return is_call_of(recent, closure) ? recent : NULL;
}

/* With no variable to tell, the first call from the last line that `ir_scope` was seen on. */
static struct instance *guess_call(const struct llvm_value *value, const struct instance *closure)
{
    const struct instance *ir_scope = closure->ir_scope;
    uint32_t line = 0;
    for (int i = 0; !line && i < LOOK_AHEAD && value->position; i++) {
        line = value_line_in(ir_scope, --value);
        line = source_function_at(ir_scope->source, line) == ir_scope->definition ? line : 0;
    }
    FOR_EACH (call, &ir_scope->closures)
        if (line && is_call_of(*call, closure) && line_in(ir_scope, *call, 1) >= line)
            return *call;
    return NULL;
}

/* The call, itself or around it, that LLVM inlined into a function with closures; may be null. */
static struct instance *inlined_callee(struct instance *instance)
{
    while (instance && instance->parent && !instance->parent->closures.count)
        instance = instance->parent;
    return instance && instance->parent && !instance->ir_scope ? instance : NULL;
}

/* The IR has one instance of what LLVM inlines into a closure, however often that is called. The
 * first call takes it. Each other gets a copy, and none then has values. */
static struct instance *copy_for(struct rebuild *rebuild, struct instance *instance,
                                 struct instance *callee, struct instance *call)
{
    callee->closure_call = callee->closure_call ? callee->closure_call : call;
    if (callee->closure_call == call)
        return instance;
    for (struct instance *copy = instance->next_copy; copy; copy = copy->next_copy)
        if (copy->closure_call == call)
            return copy;
    struct instance *parent =
        instance == callee ? call : copy_for(rebuild, instance->parent, callee, call);
    struct model_scope scope = *instance->scope;
    scope.children = scope.next = NULL;
    struct instance *copy = add_instance(rebuild, instance->function, parent, scope);
    if (copy == parent)
        return parent;
    copy->source = instance->source;
    copy->definition = instance->definition;
    copy->closure_call = call;
    copy->next_copy = instance->next_copy;
    instance->next_copy = copy;
    instance->is_shared = copy->is_shared = true;
    return copy;
}

static struct instance *place_block(struct rebuild *rebuild,
                                    const struct machine_function *function,
                                    const struct llvm_block *block, struct instance *recent)
{
    struct instance *closure = NULL;
    const struct instance *last_scope = NULL;
    uint32_t last_line = 0;
    bool is_only = false;
    FOR_EACH_IN_BLOCK (value, function->ir, block) {
        struct value_info *info = info_of(value);
        struct instance *touched = call_touched(value);
        if (touched) {
            touched->is_guessed = false;
            recent = touched;
        }
        if (!info->line)
            continue;
        struct instance *callee =
            info->instance->closures.count ? NULL : inlined_callee(info->instance);
        const struct instance *ir_scope = callee ? callee->parent : info->instance;
        uint32_t line = callee ? callee->scope->call_line : info->line;
        if (line != last_line || ir_scope != last_scope)
            closure = closure_with(last_scope = ir_scope, last_line = line, &is_only);
        struct instance *call = closure ? choose_call(value, line, closure, is_only, recent) : NULL;
        if (closure && !call && ir_scope->definition && !is_ambiguous(closure, line))
            info->is_guessed = (call = guess_call(value, closure)) != NULL;
        else if (call && call == recent)
            info->is_guessed = call->is_guessed;
        if (call)
            call->is_guessed = info->is_guessed;
        if (call && callee)
            info->instance = copy_for(rebuild, info->instance, callee, recent = call);
        else if (call)
            recent = info->instance = call;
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
            place_block(rebuild, function, *block, latest ? recent[latest->number] : NULL);
    }
    FOR_EACH (instance, &function->instances)
        if ((*instance)->closure_call && (*instance)->parent->closures.count)
            move_instance(*instance, (*instance)->closure_call);
}
