/* Reads from the IR's `llvm.dbg.value` calls what happens to each variable, and finds the statement
 * behind each: the calls themselves have no line. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/rebuild.h"

enum {
    NEARBY = 128,      /* IR instructions */
    TURN_LIMIT = 1024, /* likewise */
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

/* Two sums in a row come from a chain that the optimiser has regrouped, and may be false. */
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

bool is_zero(const struct llvm_operand *operand)
{
    if (!operand || operand->kind != LLVM_VALUE)
        return operand && operand->kind == LLVM_NUMBER && operand->bits == 0;
    uint32_t count = word_count(operand->type);
    for (uint32_t word = 0; word < count; word++)
        if (!atoms_equal(atom_of(operand, word), (struct atom){.kind = ATOM_CONSTANT}))
            return false;
    return count;
}

/* The line of a value as the variable's function sees it; 0 if it is not in that function. */
static uint32_t line_for(const struct variable *variable, const struct llvm_value *value)
{
    const struct value_use *use = value ? use_of(value) : NULL;
    const struct instance *function = function_of(variable->instance);
    uint32_t line = use && use->line ? line_in(function, use->instance, use->line) : 0;
    return line == UNKNOWN_LINE ? 0 : statement_line(variable, line);
}

static uint32_t next_line(const struct variable *variable, const struct llvm_value *value)
{
    const struct llvm_value *values = value - value->position;
    for (int i = 0; i < NEARBY; i++) {
        uint32_t line =
            value->opcode == LLVM_PHI || use_of(value)->is_moved ? 0 : line_for(variable, value);
        if (line)
            return line;
        const struct llvm_block *block = value->block;
        if (value->position + 1 < block->end)
            value++;
        else if (block->successors.count == 1)
            value = &values[block->successors.items[0]->begin];
        else
            break;
    }
    return 0;
}

/* The last line on which the ways into a block fork. */
static uint32_t fork_line(const struct variable *variable, const struct llvm_block *block)
{
    const struct llvm_value *values = variable->instance->unit->ir->values;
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

/* The block's first code may be from well after the meeting, past assignments that left none. */
uint32_t meeting_point(const struct variable *variable, const struct llvm_block *block)
{
    const struct instance *function = function_of(variable->instance);
    uint32_t next = next_line(variable, &function->unit->ir->values[block->begin]);
    FOR_EACH (loop, &function->unit->loops)
        if (loop->header == block && loop->function == function && loop->line < next)
            return POINT_BEFORE(loop->line);
    uint32_t end = next;
    for (const struct python_statement *outer =
             function->source ? python_statement_at(function->source, fork_line(variable, block))
                              : NULL;
         outer && outer->kind != PYTHON_DEF; outer = outer->parent) {
        uint32_t last = outer->head ? outer->head->chain_end : outer->last_line;
        if (last >= next)
            break;
        end = last + 1;
    }
    return POINT_BEFORE(end);
}

/* A new value in the middle of a block comes from a later assignment, at the earliest the next. */
static uint32_t next_assignment(const struct variable *variable, uint32_t point)
{
    size_t at = seek_assignment(variable, POINT_LINE(point + 1));
    return at < variable->assignments.count
               ? POINT_AFTER(variable->assignments.items[at].statement->line)
               : 0;
}

/* The result of an inlined call is declared on the callee's `return`. */
static uint32_t assigned_line(const struct variable *variable, const struct llvm_value *event)
{
    const struct python_assignment *assignment =
        assignment_at(variable, use_of(event)->version->line);
    if (assignment || (variable->parameter && use_of(event)->version->number == 0))
        return assignment ? assignment->statement->line : variable->instance->scope->line;
    if (variable->assignments.count == 1)
        return variable->assignments.items->statement->line;
    for (uint32_t i = 1; i < NEARBY && i <= event->position - event->block->begin; i++) {
        const struct version *version = use_of(event - i)->version;
        const struct instance *callee = version ? version->instance : use_of(event - i)->instance;
        if (callee && callee != variable->instance &&
            !(version && is_zero(event[-(int)i].operands)) &&
            (assignment = assignment_at(variable, line_in(variable->instance, callee, 1))))
            return assignment->statement->line;
    }
    return 0;
}

/* A join's version is assigned right after each assignment that flows into it, and again where the
 * paths have met, which may have become a `select` on the line of an `if`. */
static void place_join(const struct variable *variable, const struct llvm_value *event,
                       const struct llvm_value *value, struct binding *binding)
{
    uint32_t line = value && value->opcode != LLVM_PHI ? line_for(variable, value) : 0;
    const struct python_statement *statement =
        variable->instance->source ? python_statement_at(variable->instance->source, line) : NULL;
    const struct event *last =
        variable->events.count ? &variable->events.items[variable->events.count - 1] : NULL;
    if (assignment_at(variable, line)) {
        binding->point = POINT_AFTER(line);
    } else if (last && last->kind == EVENT_BIND && last->position >= event->block->begin &&
               binding->part_count && last->binding.part_count &&
               atoms_equal(last->binding.parts->atom, binding->parts->atom)) {
        binding->point = last->binding.point;
        binding->is_merged = last->binding.is_merged;
    } else {
        binding->is_merged = true;
        binding->point = POINT_BEFORE(next_line(variable, event));
        if (value && value->opcode == LLVM_PHI && value->block == event->block)
            binding->point = meeting_point(variable, value->block);
        else if (statement && statement->head)
            binding->point = POINT_AFTER(statement->head->chain_end);
        else if (last && last->kind == EVENT_BIND && last->position >= event->block->begin &&
                 next_assignment(variable, last->binding.point) > binding->point)
            binding->point = next_assignment(variable, last->binding.point);
        if (!variable->parameter && binding->point && binding->point < next_assignment(variable, 0))
            binding->point = next_assignment(variable, 0);
    }
}

static void place_in_python(const struct variable *variable, const struct llvm_value *event,
                            const struct llvm_value *value, struct event *made)
{
    if (use_of(event)->version->is_join)
        place_join(variable, event, value, &made->binding);
    else
        made->binding.point = POINT_AFTER(assigned_line(variable, event));
    if (POINT_LINE(made->binding.point) == 0)
        made->kind = EVENT_LOSE;
}

/* An unrolled loop's counter may step on while the lines have not yet gone back. */
static bool counts_too_soon(const struct variable *variable, const struct llvm_value *event)
{
    const struct event *last =
        variable->events.count ? &variable->events.items[variable->events.count - 1] : NULL;
    if (!last || last->position < event->block->begin || event->operands->kind != LLVM_NUMBER ||
        (last->kind == EVENT_BIND &&
         atoms_equal(last->binding.parts->atom, atom_of(event->operands, 0))))
        return false;
    uint32_t line = 0;
    for (uint32_t i = 1; !line && i < NEARBY && i <= event->position - event->block->begin; i++)
        line = event[-(int)i].variable == LLVM_NONE ? line_for(variable, event - i) : 0;
    return line <= next_line(variable, event);
}

/* Without the source, a value that is computed just before it is assigned has the assignment's
 * line. */
static void place_in_c(const struct variable *variable, const struct llvm_value *event,
                       const struct llvm_value *value, struct event *made)
{
    const struct llvm_value *before = event;
    struct binding *binding = &made->binding;
    size_t count = variable->assignments.count;
    while (before->position > before->block->begin && before->opcode == LLVM_DEBUG_VALUE)
        before--;
    if (count == 0) {
        if (before == value && value->opcode != LLVM_PHI && !variable->parameter &&
            line_for(variable, value))
            binding->point = POINT_AFTER(line_for(variable, value));
    } else if (variable->parameter && (variable->events.count == 0 || !value ||
                                       (value->opcode != LLVM_PHI && !line_for(variable, value)))) {
        binding->point = POINT_BEFORE(variable->model->line);
    } else if (count == 1 && !variable->parameter) {
        binding->point = POINT_AFTER(variable->assignments.items->statement->line);
        if (made->kind == EVENT_BIND && counts_too_soon(variable, event))
            made->kind = EVENT_LOSE;
    } else {
        place_join(variable, event, value, binding);
        if (!variable->parameter && variable->events.count == 0 && binding->point % 2 == 0)
            binding->point = next_assignment(variable, 0);
    }
    /* What a `for` line computes within its loop takes effect when the turn ends. */
    FOR_EACH (loop, &variable->instance->unit->loops)
        if (value && value->opcode != LLVM_PHI && binding->point == POINT_AFTER(loop->line) &&
            loop->last_line > loop->line && loop->function == function_of(variable->instance) &&
            is_in_loop(loop->function, loop->line, value->block))
            binding->point = POINT_AFTER(loop->last_line);
    binding->is_merged = true;
}

/* A number that is only ever used as an int32 most likely fits in one. A narrower one may not. */
static void keep_low_word(struct rebuild *rebuild, const struct variable *variable,
                          struct event *event)
{
    const struct model_type *type = plain_type(event->binding.type);
    if (variable->true_bits < 8 * WORD_SIZE || !type || type->encoding != DW_ATE_signed) {
        event->kind = EVENT_LOSE;
        return;
    }
    event->binding.part_count = 1;
    event->binding.type = number_type(rebuild, DW_ATE_signed, WORD_SIZE);
    event->binding.evidence = EVIDENCE_INFERRED;
}

static void add_value_event(struct rebuild *rebuild, const struct llvm_value *call)
{
    const struct version *version = use_of(call)->version;
    struct variable *variable = version->variable;
    const struct llvm_operand *operand = call->operands;
    const struct part *halves = use_of(call)->halves;
    struct expression expression = read_expression(call->detail);
    /* The optimiser names so what it has regrouped. */
    if (expression.addend && operand->kind == LLVM_VALUE &&
        text_starts_with(operand->value->name, "reass"))
        expression.is_understood = false;
    /* Where it has copied a block for one way into it, it leaves the values of the original. */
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
    struct event event = {
        .position = call->position,
        .kind = expression.is_fragment ? EVENT_FRAGMENT
                : count                ? EVENT_BIND
                                       : EVENT_LOSE,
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
    if (variable->true_bits && count == 2 && operand->kind != LLVM_NUMBER)
        keep_low_word(rebuild, variable, &event);
    const struct llvm_value *value = count ? parts[0].atom.value : NULL;
    if (operand->kind == LLVM_VALUE && use_of(operand->value)->line)
        value = operand->value;
    if (!rebuild->model->is_python)
        place_in_c(variable, call, operand_value(call, 0), &event);
    else if (is_zero(operand) && expression.is_fragment)
        event.binding.part_count = 0;
    else if (is_zero(operand))
        event.kind = EVENT_ZERO;
    else if (event.binding.parts)
        place_in_python(variable, call, value, &event);
    if (event.binding.parts)
        APPEND(rebuild, &variable->events, event);
}

void insert_event(struct rebuild *rebuild, struct variable *variable, struct event event)
{
    size_t at = ARRAY_SEEK(&variable->events, position, event.position + 1);
    if (!ARRAY_PUSH(rebuild->scratch, &variable->events))
        return;
    struct event *events = variable->events.items;
    memmove(events + at + 1, events + at, (variable->events.count - 1 - at) * sizeof event);
    events[at] = event;
}

/* Whether two events stand for one assignment. */
static bool is_unrolled(const struct variable *variable)
{
    enum {
        PAIR_LIMIT = 32
    };
    const struct event *events = variable->events.items;
    for (size_t i = 0; i < variable->events.count; i++)
        for (size_t j = i + 1;
             events[i].kind == EVENT_BIND && j < variable->events.count && j < i + PAIR_LIMIT; j++)
            if (events[j].kind == EVENT_BIND &&
                events[i].binding.version == events[j].binding.version &&
                events[i].binding.point == events[j].binding.point && events[i].binding.point % 2 &&
                events[i].binding.part_count && events[j].binding.part_count &&
                !atoms_equal(events[i].binding.parts->atom, events[j].binding.parts->atom))
                return true;
    return false;
}

/* Where a line from before an assignment comes again, and the assignment has not; else 0. */
static uint32_t find_turn(const struct variable *variable, size_t number)
{
    const struct llvm_function *ir = variable->instance->unit->ir;
    const struct event *event = &variable->events.items[number];
    const struct python_source *source = variable->instance->source;
    while (++number < variable->events.count && variable->events.items[number].kind == EVENT_ZERO)
        continue;
    uint32_t end =
        number < variable->events.count ? variable->events.items[number].position : ir->value_count;
    for (uint32_t i = event->position; i < end && i - event->position < TURN_LIMIT; i++) {
        const struct llvm_value *value = &ir->values[i];
        uint32_t line = value->variable == LLVM_NONE && !use_of(value)->is_moved
                            ? line_for(variable, value)
                            : 0;
        const struct python_statement *statement =
            source ? python_statement_at(source, line) : NULL;
        bool is_branch = i + 1 == value->block->end;
        if (line && line < POINT_LINE(event->binding.point) && !is_branch &&
            (statement ? statement->kind != PYTHON_LOOP : !starts_loop(variable, line)))
            return i;
    }
    return 0;
}

static bool is_in_vanished_loop(const struct variable *variable)
{
    FOR_EACH (assignment, &variable->assignments)
        for (const struct python_statement *outer = assignment->statement->parent;
             outer && outer->kind != PYTHON_DEF; outer = outer->parent)
            if (outer->kind == PYTHON_LOOP && !starts_loop(variable, outer->line))
                return true;
    return false;
}

static void find_turns(struct rebuild *rebuild, struct variable *variable)
{
    for (size_t i = 0; i < variable->events.count; i++) {
        const struct event *event = &variable->events.items[i];
        uint32_t position =
            event->kind == EVENT_BIND && event->binding.point % 2 ? find_turn(variable, i) : 0;
        if (position)
            insert_event(rebuild, variable,
                         (struct event){.position = position, .kind = EVENT_TURN});
    }
}

static void mark_followed(struct rebuild *rebuild, struct variable *variable)
{
    size_t count = variable->assignments.count;
    variable->is_followed = NEW_ARRAY(rebuild, bool, count + 1);
    FOR_EACH (event, &variable->events) {
        uint32_t point = event->binding.point;
        for (size_t i = seek_assignment(variable, POINT_LINE(point));
             variable->is_followed && i < count &&
             POINT_AFTER(variable->assignments.items[i].statement->line) == point;
             i++)
            variable->is_followed[i] = true;
    }
}

void find_events(struct rebuild *rebuild, struct unit *unit)
{
    for (uint32_t i = 0; i < unit->ir->block_count; i++) {
        struct llvm_block *block = &unit->ir->blocks[i];
        struct store_run run = {0};
        for (uint32_t j = block->begin; j < block->end; j++) {
            const struct llvm_value *value = &unit->ir->values[j];
            const struct version *version = use_of(value)->version;
            if (value->opcode == LLVM_DEBUG_VALUE && version && version->variable)
                add_value_event(rebuild, value);
            else
                add_slot_events(rebuild, &run, value);
        }
    }
    FOR_EACH (variable, &unit->variables) {
        (*variable)->is_unrolled = is_unrolled(*variable);
        if ((*variable)->is_unrolled || is_in_vanished_loop(*variable))
            find_turns(rebuild, *variable);
        mark_followed(rebuild, *variable);
        find_counter(rebuild, *variable);
        find_mirrors(rebuild, *variable);
    }
}
