#include "dwarf/rebuild/updates.h"

#include <dwarf.h>

#include "dwarf/rebuild/meanings.h"
#include "dwarf/rebuild/recovery.h"
#include "dwarf/rebuild/slots.h"
#include "dwarf/rebuild/types.h"

void stand_for(const struct variable *variable, struct update *update,
               const struct assignment *assignment)
{
    update->assignment = assignment;
    if (!assignment)
        return;
    update->binding.set = variable->reaching.single[assignment - variable->assignments.items];
    update->binding.point = assignment->point;
}

bool have_same_parts(const struct binding *left, const struct binding *right)
{
    if (left->part_count != right->part_count || left->addend != right->addend)
        return false;
    for (uint32_t i = 0; i < left->part_count; i++)
        if (left->parts[i].offset != right->parts[i].offset ||
            !slices_equal(left->parts[i].slice, right->parts[i].slice))
            return false;
    return true;
}

static struct binding read_binding(struct rebuild *rebuild, const struct llvm_value *call)
{
    const struct value_info *info = info_of(call);
    const struct record *record = info->record;
    const struct llvm_operand *operand = call->operands;
    struct binding binding = {.addend = record->addend,
                              .type = info->version->type,
                              .evidence = info->halves ? EVIDENCE_INFERRED : EVIDENCE_IR};
    struct part parts[PART_LIMIT];
    uint32_t count = record->is_understood && operand->kind != LLVM_UNKNOWN
                         ? add_parts(parts, 0, record->fragment.begin, operand)
                         : 0;
    for (; info->halves && record->is_understood && count < 2; count++)
        parts[count] = info->halves[count];
    if (record->encoding && count)
        binding.type = number_type(rebuild, record->encoding, operand->type.bits / 8);
    const struct model_type *type = model_strip_type(binding.type);
    enum validity validity = info->validity;
    if (validity == VALID_IF_UNCHANGED)
        validity =
            record->assignment && is_sum_of(record->assignment, call) ? VALID_AS_INT32 : VALID_NOT;
    if (validity == VALID_AS_INT32 && count == 2 && type && type->encoding == DW_ATE_signed) {
        count = 1;
        binding.type = number_type(rebuild, DW_ATE_signed, WORD_SIZE);
        binding.evidence = EVIDENCE_INFERRED;
    } else if (validity != VALID_WHOLE) {
        count = 0;
        record->variable->has_false_bits = true;
    }
    count = info->version->has_other_type ? 0 : count;
    binding.parts = count ? arena_copy(rebuild->scratch, parts, count * sizeof *parts) : NULL;
    binding.part_count = binding.parts ? count : 0;
    return binding;
}

/* `first` and `last` are the points of a statement, or both that of a join. */
static bool is_computed_at(const struct llvm_value *call, uint32_t first, uint32_t last)
{
    const struct machine_function *function = info_of(call)->function;
    const struct llvm_value *value = slice_of(call->operands, 0).value;
    for (const struct flow_loop *loop = function->graph.nodes.items[last].loop; loop;
         loop = loop->parent)
        if (!is_intact(function, loop) || loop->header == last)
            return false;
    if (!value || !info_of(call)->record->assignment)
        return value && value->block == call->block &&
               (value->opcode == LLVM_PHI || value_is(value, "select"));
    uint32_t point = info_of(value)->point;
    return point <= last && function->points.items[point].run.end > first;
}

/* Finds what the record stands for, in a variable whose source is known. */
static void interpret(const struct rebuild *rebuild, const struct llvm_value *call,
                      struct update *update)
{
    const struct record *record = info_of(call)->record;
    const struct variable *variable = record->variable;
    const struct assignment *assignment = record->assignment;
    uint32_t join = assignment || record->is_fragment ? NO_POINT : find_join(call);
    if (join != NO_POINT) {
        update->binding.set = reaching_at(&variable->reaching, join);
        update->binding.point = join;
        update->is_own = is_computed_at(call, join, join);
        return;
    }
    if (!assignment && !rebuild->language->version_mark)
        assignment = find_assignment(call);
    stand_for(variable, update, assignment);
    if (!assignment)
        update->kind = UPDATE_CHECK;
    else if (record->addend ? !assigns_sum(assignment, call)
                            : may_be_shifted(assignment, call) || may_be_bypassed(assignment, call))
        update->binding.part_count = 0;
    else if (!record->is_fragment)
        update->is_own = is_computed_at(call, assignment->first_point, assignment->point);
}

static void add_record_update(struct rebuild *rebuild, const struct llvm_value *call)
{
    const struct record *record = info_of(call)->record;
    struct variable *variable = record->variable;
    struct update update = {.position = call->position, .kind = UPDATE_ZERO};
    /* A zero is true wherever the source assigns one, whether or not this is that assignment. */
    if (!record->may_be_filler || (record->assignment && !record->is_fragment &&
                                   assigns_constant(record->assignment, call->operands))) {
        update.kind = record->may_be_filler ? UPDATE_IF_NEXT
                      : record->is_fragment ? UPDATE_FRAGMENT
                                            : UPDATE_BIND;
        update.binding = read_binding(rebuild, call);
        update.fragment = record->fragment;
        if (variable->assignments.count)
            interpret(rebuild, call, &update);
    } else if (record->is_fragment && variable->updates.count) {
        return;
    }
    APPEND(rebuild, &variable->updates, update);
}

static void add_iterations(struct rebuild *rebuild, struct variable *variable)
{
    FOR_EACH (loop, &variable->reaching.loops)
        FOR_EACH (position, &fate_of(variable->instance->function, *loop)->iterations)
            APPEND(rebuild, &variable->updates, {*position, UPDATE_ITERATION, .loop = *loop});
}

/* Whether every store that the source makes is in the code. Numba removes dead stores from a
 * function that has closures. */
static bool has_all_stores(const struct variable *variable)
{
    const struct instance *frame = function_of(variable->instance);
    return frame->function->is_in_order && !frame->ir_scope && !frame->closures.count;
}

static bool is_assigned_once(const struct variable *variable)
{
    const struct source_function *definition = function_of(variable->instance)->definition;
    const struct binding *first = NULL;
    size_t count = 0;
    FOR_EACH (update, &variable->updates) {
        if (update->kind == UPDATE_BIND && first && !have_same_parts(first, &update->binding))
            return false;
        first = !first && update->kind == UPDATE_BIND ? &update->binding : first;
    }
    for (size_t i = 0; definition && i < definition->assignments.count; i++) {
        const char *name = definition->assignments.items[i].name;
        count += !name || strcmp(name, variable->model->name) == 0;
    }
    return count <= 1 && variable->versions.count <= 1 && !variable->instance->is_shared &&
           (variable->versions.count == 0 || !variable->versions.items[0]->number);
}

/* Without the source's graph, a binding is known to be current only if none can be stale. */
static bool is_fully_recorded(const struct rebuild *rebuild, const struct variable *variable)
{
    bool is_in_memory = variable->versions.count && variable->versions.items[0]->is_in_memory;
    if (is_in_memory && !rebuild->language->version_mark)
        return rebuild->sources->listing->header.is_unoptimised;
    return !variable->assignments.count &&
           ((is_in_memory && has_all_stores(variable)) || is_assigned_once(variable));
}

void find_updates(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH (variable, &function->variables)
        add_iterations(rebuild, *variable);
    for (uint32_t i = 0; i < function->ir->block_count; i++) {
        struct llvm_block *block = &function->ir->blocks[i];
        struct store_group group = {0};
        FOR_EACH_IN_BLOCK (value, function->ir, block) {
            if (info_of(value)->record)
                add_record_update(rebuild, value);
            else
                add_slot_updates(rebuild, &group, value);
        }
    }
    FOR_EACH (each, &function->variables) {
        struct variable *variable = *each;
        recover_induction(rebuild, variable);
        find_iterator_slots(rebuild, variable);
        ARRAY_SORT_BY(&variable->updates, position);
        FOR_EACH (update, &variable->updates)
            if (update->is_own && update->binding.part_count)
                APPEND(rebuild, &variable->own_bindings, update->binding);
        ARRAY_SORT_BY(&variable->own_bindings, point);
        variable->is_fully_recorded = is_fully_recorded(rebuild, variable);
    }
}
