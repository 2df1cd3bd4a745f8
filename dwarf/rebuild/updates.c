/* Turns the IR's dbg.value calls into updates of each variable's binding, and finds the statement
 * behind each. A call's own location does not give that, so it is inferred from where the version
 * is declared and from the lines around the call. */
#include "dwarf/rebuild/updates.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/loops.h"
#include "dwarf/rebuild/recovery.h"
#include "dwarf/rebuild/slots.h"
#include "dwarf/rebuild/types.h"

enum {
    NEARBY = 128,           /* IR instructions */
    ITERATION_LIMIT = 1024, /* IR instructions */
};

struct expression {
    bool is_understood, is_fragment;
    uint32_t offset, size; /* of a fragment */
    int64_t addend;
    uint8_t encoding; /* of the operand, if it is converted */
};

static bool take(const char **text, const char *word)
{
    if (!text_starts_with(*text, word))
        return false;
    *text += strlen(word);
    *text += strspn(*text, ", ");
    return true;
}

static uint64_t take_number(const char **text)
{
    char *rest;
    uint64_t number = strtoull(*text, &rest, 10);
    *text = rest + strspn(rest, ", ");
    return number;
}

/* Reads a DIExpression. Two addends in a row are not accepted: salvageDebugInfo leaves them when
 * Reassociate dismantles a chain of additions, and the result may be false. */
static struct expression read_expression(const char *text)
{
    struct expression expression = {0};
    bool is_computed = false;
    while (*text) {
        if (take(&text, "DW_OP_stack_value")) {
            is_computed = true;
        } else if (take(&text, "DW_OP_LLVM_fragment")) {
            expression.is_fragment = true;
            expression.offset = take_number(&text) / 8;
            expression.size = take_number(&text) / 8;
        } else if (!expression.addend && take(&text, "DW_OP_plus_uconst")) {
            expression.addend = (int64_t)take_number(&text);
        } else if (take(&text, "DW_OP_constu")) {
            uint64_t number = take_number(&text);
            if (!expression.addend && take(&text, "DW_OP_minus"))
                expression.addend = (int64_t)-number;
            else if (number || !take(&text, "DW_OP_swap, DW_OP_xderef"))
                return expression;
        } else if (!expression.encoding && !expression.addend &&
                   take(&text, "DW_OP_LLVM_convert")) {
            uint64_t from = take_number(&text);
            expression.encoding = take(&text, "DW_ATE_signed") ? DW_ATE_signed : DW_ATE_unsigned;
            take(&text, "DW_ATE_unsigned");
            if (!take(&text, "DW_OP_LLVM_convert") || take_number(&text) < from ||
                !(take(&text, "DW_ATE_signed") || take(&text, "DW_ATE_unsigned")))
                return expression;
        } else {
            return expression;
        }
    }
    expression.is_understood =
        !expression.addend || (is_computed && !expression.is_fragment && !expression.encoding);
    return expression;
}

/* The first line of the value's statement, as the variable's function sees it; 0 if the value is
 * not in that function. */
static uint32_t line_for(const struct variable *variable, const struct llvm_value *value)
{
    uint32_t line = value ? value_line_in(function_of(variable->instance), value) : 0;
    return line == UNKNOWN_LINE ? 0 : statement_line(variable, line);
}

/* The first line that executes from `value` on, before any conditional branch; 0 if none does. */
static uint32_t next_line(const struct variable *variable, const struct llvm_value *value)
{
    for (int i = 0; value && i < NEARBY; i++, value = next_value(value)) {
        uint32_t line =
            value->opcode == LLVM_PHI || info_of(value)->is_moved ? 0 : line_for(variable, value);
        if (line)
            return line;
    }
    return 0;
}

/* The highest line of the conditional branches from which the block's predecessors come. */
static uint32_t branch_line(const struct variable *variable, const struct llvm_block *block)
{
    const struct llvm_value *values = variable->instance->function->ir->values;
    uint32_t line = 0;
    FOR_EACH (each, &block->predecessors) {
        const struct llvm_block *from = *each;
        uint32_t own = 0;
        for (int i = 0; i < NEARBY && from && !own; i++) {
            own = from->successors.count > 1 ? line_for(variable, &values[from->end - 1]) : 0;
            from = from->predecessors.count == 1 ? from->predecessors.items[0] : NULL;
        }
        line = own > line ? own : line;
    }
    return line;
}

/* The block's first instruction may come from well after the join, past assignments that left no
 * code. So the point is moved back to the end of the `if` or the loop that has just finished. */
uint32_t join_point(const struct variable *variable, const struct llvm_block *block)
{
    const struct instance *owner = function_of(variable->instance);
    uint32_t next = next_line(variable, &owner->function->ir->values[block->begin]);
    FOR_EACH (loop, &owner->function->loops)
        if (loop->header == block && loop->owner == owner && loop->line < next)
            return POINT_BEFORE(loop->line);
    uint32_t end = next;
    for (const struct python_statement *outer =
             python_statement_at(owner->source, branch_line(variable, block));
         outer && outer->kind != PYTHON_DEF; outer = outer->parent) {
        uint32_t last = outer->head ? outer->head->chain_end : outer->last_line;
        if (last >= next)
            break;
        end = last + 1;
    }
    return POINT_BEFORE(end);
}

/* The point after the first assignment that follows `point` in the text; 0 if there is none. */
static uint32_t next_assignment(const struct variable *variable, uint32_t point)
{
    size_t at = seek_assignment(variable, POINT_LINE(point + 1));
    return at < variable->assignments.count ? POINT_AFTER(variable->assignments.items[at].line) : 0;
}

/* The line of the assignment that a dbg.value stands for; 0 if it is not known. Numba declares the
 * result of an inlined call on the callee's `return`, so for that the call is looked for among the
 * instructions before. */
static uint32_t assigned_line(const struct variable *variable, const struct llvm_value *call)
{
    const struct python_assignment *assignment =
        assignment_at(variable, info_of(call)->version->line);
    if (assignment || (variable->parameter && info_of(call)->version->number == 0))
        return assignment ? assignment->line : variable->instance->scope->line;
    if (variable->assignments.count == 1)
        return variable->assignments.items->line;
    for (uint32_t i = 1; i < NEARBY && i <= call->position - call->block->begin; i++) {
        const struct version *version = info_of(call - i)->version;
        const struct instance *callee = version ? version->instance : info_of(call - i)->instance;
        if (callee && callee != variable->instance &&
            !(version && is_zero(call[-(int)i].operands)) &&
            (assignment = assignment_at(variable, line_in(variable->instance, callee, 1))))
            return assignment->line;
    }
    return 0;
}

/* Finds the point for a dbg.value of a Numba phi. Numba lowers a phi to a copy after each
 * assignment that reaches it, and one more at the join. SimplifyCFG may have turned the join into a
 * `select`, which is on the line of the `if`:
 *     if c:        # %x = select %c, %a, %x0
 *         x = a    # the select stands for the point after this line
 */
static void place_phi(const struct variable *variable, const struct llvm_value *call,
                      const struct llvm_value *value, struct binding *binding)
{
    uint32_t line = value && value->opcode != LLVM_PHI ? line_for(variable, value) : 0;
    const struct python_statement *statement = statement_at(variable, line);
    const struct update *last = ARRAY_LAST(&variable->updates);
    if (assignment_at(variable, line)) {
        binding->point = POINT_AFTER(line);
    } else if (last && last->kind == UPDATE_BIND && last->position >= call->block->begin &&
               binding->part_count && last->binding.part_count &&
               slices_equal(last->binding.parts->slice, binding->parts->slice)) {
        binding->point = last->binding.point;
        binding->is_merged = last->binding.is_merged;
    } else {
        binding->is_merged = true;
        binding->point = POINT_BEFORE(next_line(variable, call));
        if (value && value->opcode == LLVM_PHI && value->block == call->block)
            binding->point = join_point(variable, value->block);
        else if (statement && statement->head)
            binding->point = POINT_AFTER(statement->head->chain_end);
        else if (last && last->kind == UPDATE_BIND && last->position >= call->block->begin &&
                 next_assignment(variable, last->binding.point) > binding->point)
            binding->point = next_assignment(variable, last->binding.point);
        if (!variable->parameter && binding->point && binding->point < next_assignment(variable, 0))
            binding->point = next_assignment(variable, 0);
    }
}

static void place_in_python(const struct variable *variable, const struct llvm_value *call,
                            const struct llvm_value *value, struct update *made)
{
    if (info_of(call)->version->is_phi)
        place_phi(variable, call, value, &made->binding);
    else
        made->binding.point = POINT_AFTER(assigned_line(variable, call));
    if (POINT_LINE(made->binding.point) == 0)
        made->kind = UPDATE_KILL;
}

/* After LoopUnroll, a counter's next constant may be bound while code of the previous iteration is
 * still to come. The sign is that the lines do not go back at the call. */
static bool is_early_increment(const struct variable *variable, const struct llvm_value *call)
{
    const struct update *last = ARRAY_LAST(&variable->updates);
    if (!last || last->position < call->block->begin || call->operands->kind != LLVM_NUMBER ||
        (last->kind == UPDATE_BIND &&
         slices_equal(last->binding.parts->slice, slice_of(call->operands, 0))))
        return false;
    uint32_t line = 0;
    for (uint32_t i = 1; !line && i < NEARBY && i <= call->position - call->block->begin; i++)
        line = call[-(int)i].variable == LLVM_NONE ? line_for(variable, call - i) : 0;
    return line <= next_line(variable, call);
}

/* Clang has one variable for all assignments, so each call may stand for any of them. Without the
 * source, a value that is computed just before its dbg.value gives the assignment's line. */
static void place_in_c(const struct variable *variable, const struct llvm_value *call,
                       const struct llvm_value *value, struct update *made)
{
    const struct llvm_value *before = call;
    struct binding *binding = &made->binding;
    size_t count = variable->assignments.count;
    while (before->position > before->block->begin && before->opcode == LLVM_DEBUG_VALUE)
        before--;
    if (count == 0) {
        if (before == value && value->opcode != LLVM_PHI && !variable->parameter &&
            line_for(variable, value))
            binding->point = POINT_AFTER(line_for(variable, value));
    } else if (variable->parameter && (variable->updates.count == 0 || !value ||
                                       (value->opcode != LLVM_PHI && !line_for(variable, value)))) {
        binding->point = POINT_BEFORE(variable->model->line);
    } else if (count == 1 && !variable->parameter) {
        binding->point = POINT_AFTER(variable->assignments.items->line);
        if (made->kind == UPDATE_BIND && is_early_increment(variable, call))
            made->kind = UPDATE_KILL;
    } else {
        place_phi(variable, call, value, binding);
        if (!variable->parameter && variable->updates.count == 0 && !POINT_IS_AFTER(binding->point))
            binding->point = next_assignment(variable, 0);
    }
    /* What a `for` line computes inside its loop, as in `i++`, takes effect at the end of the
     * iteration. */
    FOR_EACH (loop, &variable->instance->function->loops)
        if (value && value->opcode != LLVM_PHI && binding->point == POINT_AFTER(loop->line) &&
            loop->last_line > loop->line && loop->owner == function_of(variable->instance) &&
            is_in_loop(loop->owner, loop->line, value->block))
            binding->point = POINT_AFTER(loop->last_line);
    binding->is_merged = true;
}

/* Keeps the low word of an integer whose high bits are false. One that is only ever used as an
 * int32 most likely fits in one; a narrower one may not, and is withheld. */
static void keep_low_word(struct rebuild *rebuild, const struct variable *variable,
                          struct update *update)
{
    const struct model_type *type = model_strip_type(update->binding.type);
    if (variable->valid_bits < 8 * WORD_SIZE || !type || type->encoding != DW_ATE_signed) {
        update->kind = UPDATE_KILL;
        return;
    }
    update->binding.part_count = 1;
    update->binding.type = number_type(rebuild, DW_ATE_signed, WORD_SIZE);
    update->binding.evidence = EVIDENCE_INFERRED;
}

static void add_value_update(struct rebuild *rebuild, const struct llvm_value *call)
{
    const struct version *version = info_of(call)->version;
    struct variable *variable = version->variable;
    const struct llvm_operand *operand = call->operands;
    const struct part *halves = info_of(call)->halves;
    struct expression expression = read_expression(call->detail);
    /* LLVM's Reassociate names its new sums and products `reass.add` and `reass.mul`. A dbg.value
     * that adds a constant to one of those may be false. */
    if (expression.addend && operand->kind == LLVM_VALUE &&
        text_starts_with(operand->value->name, "reass"))
        expression.is_understood = false;
    /* LLVM's JumpThreading clones a block for one predecessor, as `name.thread`. LLVM 14 does not
     * remap the operands of the cloned dbg.value calls:
     *     j.thread:  %w3 = add i32 1, %a
     *                call @llvm.dbg.value(%w, ...)    ; %w is the original block's
     */
    if ((operand->kind != LLVM_VALUE || operand->value->block != call->block) &&
        strstr(call->block->name, ".thread"))
        expression.is_understood = false;
    struct part parts[PART_LIMIT];
    parts[0] = (struct part){0};
    uint32_t count = expression.is_understood && operand->kind != LLVM_UNKNOWN
                         ? add_parts(parts, 0, expression.offset, operand)
                         : 0;
    for (; halves && expression.is_understood && count < 2; count++)
        parts[count] = halves[count];
    struct update update = {
        .position = call->position,
        .kind = expression.is_fragment ? UPDATE_FRAGMENT
                : count                ? UPDATE_BIND
                                       : UPDATE_KILL,
        .fragment = {expression.offset, expression.offset + expression.size},
        .binding = {.parts =
                        arena_copy(rebuild->scratch, parts, (count ? count : 1) * sizeof *parts),
                    .part_count = count,
                    .addend = expression.addend,
                    .type = expression.encoding && count
                                ? number_type(rebuild, expression.encoding, operand->type.bits / 8)
                                : version->type,
                    .version = version,
                    .evidence = halves ? EVIDENCE_INFERRED : EVIDENCE_IR}};
    if (variable->valid_bits && count == 2 && operand->kind != LLVM_NUMBER)
        keep_low_word(rebuild, variable, &update);
    const struct llvm_value *value = count ? parts[0].slice.value : NULL;
    if (operand->kind == LLVM_VALUE && info_of(operand->value)->line)
        value = operand->value;
    if (!rebuild->model->is_python)
        place_in_c(variable, call, operand_value(call, 0), &update);
    else if (is_zero(operand) && expression.is_fragment)
        update.binding.part_count = 0;
    else if (is_zero(operand))
        update.kind = UPDATE_ZERO;
    else if (update.binding.parts)
        place_in_python(variable, call, value, &update);
    if (update.binding.parts)
        APPEND(rebuild, &variable->updates, update);
}

void insert_update(struct rebuild *rebuild, struct variable *variable, struct update update)
{
    size_t at = ARRAY_SEEK(&variable->updates, position, update.position + 1);
    if (!ARRAY_PUSH(rebuild->scratch, &variable->updates))
        return;
    struct update *updates = variable->updates.items;
    memmove(updates + at + 1, updates + at, (variable->updates.count - 1 - at) * sizeof update);
    updates[at] = update;
}

/* Whether two updates bind different values for one assignment, as after LoopUnroll. */
static bool is_unrolled(const struct variable *variable)
{
    enum {
        PAIR_LIMIT = 32
    };
    const struct update *updates = variable->updates.items;
    for (size_t i = 0; i < variable->updates.count; i++)
        for (size_t j = i + 1;
             updates[i].kind == UPDATE_BIND && j < variable->updates.count && j < i + PAIR_LIMIT;
             j++)
            if (updates[j].kind == UPDATE_BIND &&
                updates[i].binding.version == updates[j].binding.version &&
                updates[i].binding.point == updates[j].binding.point &&
                POINT_IS_AFTER(updates[i].binding.point) && updates[i].binding.part_count &&
                updates[j].binding.part_count &&
                !slices_equal(updates[i].binding.parts->slice, updates[j].binding.parts->slice))
                return true;
    return false;
}

/* The IR position after an update at which a line from before its assignment executes again, with
 * no new update; 0 if there is none. */
static uint32_t find_next_iteration(const struct variable *variable, size_t number)
{
    const struct llvm_function *ir = variable->instance->function->ir;
    const struct update *update = &variable->updates.items[number];
    while (++number < variable->updates.count &&
           variable->updates.items[number].kind == UPDATE_ZERO)
        continue;
    uint32_t end = number < variable->updates.count ? variable->updates.items[number].position
                                                    : ir->value_count;
    for (uint32_t i = update->position; i < end && i - update->position < ITERATION_LIMIT; i++) {
        const struct llvm_value *value = &ir->values[i];
        uint32_t line = value->variable == LLVM_NONE && !info_of(value)->is_moved
                            ? line_for(variable, value)
                            : 0;
        const struct python_statement *statement = statement_at(variable, line);
        bool is_branch = i + 1 == value->block->end;
        if (line && line < POINT_LINE(update->binding.point) && !is_branch &&
            (statement ? statement->kind != PYTHON_LOOP : !starts_loop(variable->instance, line)))
            return i;
    }
    return 0;
}

/* Whether an assignment is in a loop of the source that the IR no longer has. */
static bool is_in_removed_loop(const struct variable *variable)
{
    FOR_EACH (assignment, &variable->assignments)
        for (const struct python_statement *outer = assignment->statement->parent;
             outer && outer->kind != PYTHON_DEF; outer = outer->parent)
            if (outer->kind == PYTHON_LOOP && !starts_loop(variable->instance, outer->line))
                return true;
    return false;
}

/* A later iteration of an unrolled loop may have lost its dbg.value, so that the previous
 * iteration's would seem to hold on. */
static void mark_iterations(struct rebuild *rebuild, struct variable *variable)
{
    for (size_t i = 0; i < variable->updates.count; i++) {
        const struct update *update = &variable->updates.items[i];
        uint32_t position = update->kind == UPDATE_BIND && POINT_IS_AFTER(update->binding.point)
                                ? find_next_iteration(variable, i)
                                : 0;
        if (position)
            insert_update(rebuild, variable,
                          (struct update){.position = position, .kind = UPDATE_ITERATION});
    }
}

static void mark_recorded(struct rebuild *rebuild, struct variable *variable)
{
    size_t count = variable->assignments.count;
    variable->is_recorded = NEW_ARRAY(rebuild, bool, count + 1);
    FOR_EACH (update, &variable->updates) {
        uint32_t point = update->binding.point;
        for (size_t i = seek_assignment(variable, POINT_LINE(point));
             variable->is_recorded && i < count &&
             POINT_AFTER(variable->assignments.items[i].line) == point;
             i++)
            variable->is_recorded[i] = true;
    }
}

void find_updates(struct rebuild *rebuild, struct machine_function *function)
{
    for (uint32_t i = 0; i < function->ir->block_count; i++) {
        struct llvm_block *block = &function->ir->blocks[i];
        struct store_group group = {0};
        FOR_EACH_IN_BLOCK (value, function->ir, block) {
            const struct version *version = info_of(value)->version;
            if (value->opcode == LLVM_DEBUG_VALUE && version && version->variable)
                add_value_update(rebuild, value);
            else
                add_slot_updates(rebuild, &group, value);
        }
    }
    FOR_EACH (variable, &function->variables) {
        (*variable)->is_unrolled = is_unrolled(*variable);
        if ((*variable)->is_unrolled || is_in_removed_loop(*variable))
            mark_iterations(rebuild, *variable);
        mark_recorded(rebuild, *variable);
        recover_induction(rebuild, *variable);
        find_iterator_slots(rebuild, *variable);
    }
}
