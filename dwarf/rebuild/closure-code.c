/* Gives the instructions on a closure's lines to one of its calls. An instruction whose result is
 * assigned to a variable of one call is that call's; any other belongs to the call whose variables
 * were last assigned or read on the way to it. */
#include <string.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    LOOK_AHEAD = 256 /* IR instructions */
};

static bool has_line(const struct instance *closure, uint32_t line)
{
    return closure->first_line <= line && line <= closure->last_line;
}

/* The call whose variable a value assigns or reads; may be null. Fillers tell nothing. */
static struct instance *witness(const struct llvm_value *value)
{
    const struct version *version = NULL;
    if (value->opcode == LLVM_DEBUG_VALUE)
        version = is_zero(value->operands) ? NULL : use_of(value)->version;
    else if (value->opcode == LLVM_DEBUG_DECLARE)
        version = use_of(value)->version;
    else if (value->opcode == LLVM_STORE && value->operand_count == 2 && !is_zero(value->operands))
        version = slot_at(operand_value(value, 1));
    return version && version->instance->host ? version->instance : NULL;
}

/* The innermost of `instance` and its callers that has the line. */
static struct instance *holder(struct instance *instance, uint32_t line)
{
    while (instance && instance->host && !has_line(instance, line))
        instance = instance->parent;
    return instance && instance->host ? instance : NULL;
}

/* Of the closures that have the line, one of the innermost function; null for the host's own. */
static struct instance *function_with(const struct instance *host, uint32_t line, bool *is_only)
{
    struct instance *found = NULL;
    FOR_EACH (each, &host->closures) {
        struct instance *closure = *each;
        if (!has_line(closure, line))
            continue;
        if (found && closure->first_line == found->first_line) {
            *is_only = false;
        } else if (!found || closure->first_line > found->first_line) {
            found = closure;
            *is_only = true;
        }
    }
    return found;
}

static bool is_call_of(const struct instance *instance, const struct instance *function)
{
    return instance && instance->host == function->host &&
           instance->first_line == function->first_line &&
           instance->scope->file == function->scope->file;
}

/* A function from another file may have the same line numbers as its caller. */
static bool is_ambiguous(const struct instance *function, uint32_t line)
{
    const struct instance *host = function->host;
    return host->definition && (!function->definition || function->source != host->source) &&
           python_function_at(host->source, line) == host->definition;
}

static struct instance *choose_call(const struct llvm_value *value, struct instance *function,
                                    bool is_only, struct instance *recent)
{
    const struct value_use *use = use_of(value);
    struct instance *own = witness(value), *bound = use->bound ? use->bound->instance : NULL;
    if (is_call_of(own = holder(own ? own : bound, use->line), function))
        return own;
    if (is_ambiguous(function, use->line))
        return NULL;
    if (is_only)
        return function;
    /* A call's arguments are read before any of its variables is assigned. */
    if (use->line >= function->body_line &&
        is_call_of(recent = holder(recent, use->line), function))
        return recent;
    for (uint32_t i = 1; i < LOOK_AHEAD && value->position + i < use->unit->ir->value_count; i++)
        if (is_call_of(own = holder(witness(value + i), use->line), function))
            return own;
    return is_call_of(recent, function) ? recent : NULL;
}

static struct instance *place_block(const struct unit *unit, const struct llvm_block *block,
                                    struct instance *recent)
{
    struct instance *function = NULL;
    const struct instance *last_host = NULL;
    uint32_t last_line = 0;
    bool is_only = false;
    for (uint32_t i = block->begin; i < block->end; i++) {
        const struct llvm_value *value = &unit->ir->values[i];
        struct value_use *use = use_of(value);
        recent = witness(value) ? witness(value) : recent;
        if (!use->line || !use->instance->closures.count)
            continue;
        if (use->line != last_line || use->instance != last_host)
            function = function_with(last_host = use->instance, last_line = use->line, &is_only);
        struct instance *call = function ? choose_call(value, function, is_only, recent) : NULL;
        if (call)
            recent = use->instance = call;
    }
    return recent;
}

void place_closures(struct rebuild *rebuild, struct unit *unit)
{
    struct instance **recent = NEW_ARRAY(rebuild, struct instance *, unit->ir->block_count);
    if (!recent || !rebuild->model->is_python || unit->instances.count == 1)
        return;
    FOR_EACH (block, &unit->ir->order) {
        const struct llvm_block *latest = NULL;
        FOR_EACH (from, &(*block)->predecessors)
            if ((*from)->rank < (*block)->rank && (!latest || (*from)->rank > latest->rank))
                latest = *from;
        recent[(*block)->number] =
            place_block(unit, *block, latest ? recent[latest->number] : NULL);
    }
}
