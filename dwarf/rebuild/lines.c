/* Gives each machine instruction its line and its scope. IGC's line table is not enough: code that
 * a compiler adds takes the line of whatever lies near it, though the lanes that execute it may
 * never reach that line. */
#include "dwarf/rebuild/lines.h"

#include <string.h>

#include "dwarf/rebuild/flow.h"
#include "dwarf/rebuild/kept.h"
#include "dwarf/rebuild/loops.h"
#include "dwarf/rebuild/slots.h"

enum {
    NEARBY = 256, /* IR instructions */
    OPERAND_DEPTH = 12,
};

/* Whether it is an inlined callee without debug information, which owns only the instructions that
 * callees.c gave it. */
static bool is_nodebug(const struct instance *instance)
{
    return instance->parent && instance->scope->kind == MODEL_SCOPE_INLINED &&
           !instance->scope->file;
}

static bool has_line(const struct llvm_value *value)
{
    return info_of(value)->line && !info_of(value)->is_artificial && value->variable == LLVM_NONE &&
           value->opcode != LLVM_PHI;
}

/* The first value with a line from `value` on, within its basic block or, with `may_leave`, past
 * unconditional branches. */
static const struct llvm_value *next_with_line(const struct llvm_value *value, bool may_leave)
{
    for (int i = 0; value && i < NEARBY; i++) {
        if (has_line(value) && !is_jump(value) && !info_of(value)->is_moved)
            return value;
        value = is_jump(value) && !may_leave ? NULL : next_value(value);
    }
    return NULL;
}

/* An unconditional branch that the optimiser made, and the copies for phis that go with it, have
 * the line of their target. A breakpoint there would catch only one of the paths to that line. */
static bool has_own_line(const struct llvm_value *value)
{
    if (!has_line(value) || !is_jump(value))
        return has_line(value);
    const struct source_line *line =
        source_line_at(info_of(value)->instance->source, info_of(value)->line);
    if (line && !line->has_jump)
        return false;
    const struct llvm_value *next = next_with_line(value, true);
    return !next || info_of(next)->line != info_of(value)->line;
}

static const struct llvm_value *last_with_line(const struct llvm_value *value)
{
    for (int i = 0; i < NEARBY && (value = llvm_previous(value)); i++)
        if (has_own_line(value))
            return value;
    return NULL;
}

/* Numba gives no line to the load of a parameter. The load must belong to the line that uses it:
 * otherwise `set var` at that line's start would come after it, and have no effect. */
static bool loads_parameter(const struct llvm_value *value)
{
    const struct version *version = value_is(value, "load") && !info_of(value)->line
                                        ? slot_at(operand_value(value, value->operand_count - 1))
                                        : NULL;
    return version && version->variable && next_with_line(value, false);
}

/* Ends the prologue before the loads of parameters that follow its last store. */
static void shorten_prologue(const struct rebuild *rebuild, const struct machine_function *function)
{
    struct model_scope *scope = function->base->scope;
    for (uint32_t i = instruction_at(rebuild, scope->prologue_end); i-- > function->code.begin;) {
        const struct instruction *instruction = &rebuild->code[i];
        if (!instruction->value || instruction->value->opcode == LLVM_STORE)
            return;
        if (loads_parameter(instruction->value))
            scope->prologue_end = instruction->offset;
    }
}

/* Numba has code on the `def` line, which Python never stops on. IGC 2 leaves it past the prologue.
 */
static bool is_on_header(const struct rebuild *rebuild, const struct instruction *instruction)
{
    const struct instance *instance = instruction->instance;
    return !rebuild->language->is_declared && instance->definition && instruction->line &&
           instruction->line < instance->definition->body_line &&
           instruction->offset >= instruction->function->base->scope->prologue_end;
}

/* Extends the prologue over code that was hoisted to the function's start, so that a breakpoint on
 * the function lands on its first statement. */
static void lengthen_prologue(const struct rebuild *rebuild,
                              const struct machine_function *function)
{
    struct model_scope *scope = function->base->scope;
    uint32_t i = instruction_at(rebuild, scope->prologue_end);
    while (i + 1 < function->code.end && rebuild->code[i].is_not_stmt &&
           rebuild->code[i].effect.flow == ISA_FLOW_NEXT && !rebuild->code[i + 1].is_loop_header)
        scope->prologue_end = rebuild->code[++i].offset;
}

/* Whether the function can return without passing that basic block. */
static bool can_avoid(struct rebuild *rebuild, const struct llvm_function *ir,
                      const struct llvm_block *avoided)
{
    bool *is_reached = NEW_ARRAY(rebuild, bool, ir->block_count);
    for (size_t i = 0; is_reached && i < ir->order.count; i++) {
        const struct llvm_block *block = ir->order.items[i];
        if (block == avoided || (i && !is_reached[block->number]))
            continue;
        if (value_is(&ir->values[block->end - 1], "ret"))
            return true;
        FOR_EACH (next, &block->successors)
            is_reached[(*next)->number] = true;
    }
    return false;
}

/* Whether it is a conditional branch, or computes the condition of one. */
static bool is_test(const struct instruction *instruction)
{
    const struct llvm_value *value = instruction->value;
    if (!value || value->block->successors.count < 2)
        return false;
    const struct llvm_value *branch = &instruction->function->ir->values[value->block->end - 1];
    return value == branch || value == operand_value(branch, 0);
}

/* 0 without a source. */
static uint32_t first_statement_line(const struct machine_function *function)
{
    const struct instance *root = function->instances.items[0];
    if (!root->definition || !has_source(function))
        return 0;
    for (uint32_t line = root->definition->body_line; line <= root->definition->last_line; line++)
        if (entries_of(root, line).count)
            return line;
    return 0;
}

/* LLVM makes a switch of `if op == 0: ... elif op == 1:`, and LowerSwitch makes branches of that
 * which have no line. If they begin a function, its first statement in the code is in one of their
 * arms, where a breakpoint on the function would miss the other calls. So the first test becomes
 * the end of the prologue, and the start of the body. */
static void begin_at_first_test(struct rebuild *rebuild, const struct machine_function *function)
{
    struct instruction *code = rebuild->code;
    uint32_t test = function->code.begin, line = first_statement_line(function),
             first = instruction_at(rebuild, function->base->scope->prologue_end);
    while (first < function->code.end && (code[first].is_not_stmt || !code[first].value))
        first++;
    for (; test < first && !is_test(&code[test]); test++)
        if (code[test].line >= line && !code[test].is_not_stmt)
            return;
    if (!line || first >= function->code.end || test == first ||
        !can_avoid(rebuild, function->ir, code[first].value->block))
        return;
    function->base->scope->prologue_end = code[test].offset;
    for (uint32_t i = test; i < first; i++) {
        /* Code of an arm that is no statement keeps its line. */
        if (i > test && code[i].line >= line && code[i].is_not_stmt)
            continue;
        code[i].line = line;
        code[i].instance = function->instances.items[0];
        code[i].point = NO_POINT;
        code[i].is_not_stmt = i > test;
    }
}

/* vISA's if-conversion (ifCvt) turns a short arm of a branch into predicated instructions, which
 * every lane passes. The sign is a predicate that the vISA instruction does not have. */
static bool is_if_converted(const struct instruction *instruction)
{
    const struct visa_instruction *visa =
        instruction->effect.is_predicated && instruction->effect.flow == ISA_FLOW_NEXT &&
                !instruction->effect.ignores_mask &&
                strcmp(instruction->effect.mnemonic, "sel") != 0
            ? visa_text_find(instruction->function->base->visa, instruction->visa_index)
            : NULL;
    return visa && *visa->text != '(';
}

/* IGC gives an instruction without a line that of the code before it, even across a label. Here it
 * inherits a line only within a basic block; at a block's start it takes the next line. */
static void assign_line(struct rebuild *rebuild, struct instruction *instruction,
                        const struct instruction *last)
{
    const struct model_line *row = model_line_at(rebuild->model, instruction->offset);
    const struct llvm_value *value = instruction->value, *source = NULL;
    uint32_t prologue_end = instruction->function->base->scope->prologue_end;
    instruction->line = row ? row->line : 0;
    instruction->line_position = instruction->position;
    instruction->point = NO_POINT;
    instruction->instance = instruction->function->instances.items[0];
    if (!row || instruction->offset < prologue_end)
        return;
    if (value && has_own_line(value)) {
        source = value;
        instruction->is_not_stmt = info_of(value)->is_moved;
    } else if (!value || !last ||
               (last->value && last->value->block == value->block && last->offset >= prologue_end &&
                !loads_parameter(value))) {
        instruction->is_not_stmt = last && last->is_not_stmt;
        if (last && last->line_position > instruction->position && value && last->value)
            instruction->line_position = last->line_position;
    } else if ((source = next_with_line(value, false))) {
        instruction->line_position = source->position;
    } else {
        instruction->is_not_stmt = true;
        source = last_with_line(value);
        source = source ? source : next_with_line(value, true);
    }
    if (source) {
        instruction->line = info_of(source)->line;
        instruction->instance = info_of(source)->instance;
        instruction->point = info_of(source)->point;
    } else if (last && last->line && last->offset >= prologue_end) {
        instruction->line = last->line;
        instruction->instance = last->instance;
        instruction->point = last->point;
    }
    instruction->is_not_stmt |=
        is_if_converted(instruction) || is_else(instruction) || instruction->has_no_position ||
        (value_is(value, "ret") && instruction[1].value && instruction[1].value != value &&
         instruction[1].function == instruction->function &&
         instruction->effect.flow == ISA_FLOW_NEXT);
    if (source != value && is_nodebug(instruction->instance))
        instruction->instance = instruction->instance->parent;
}

/* A `join` belongs to the code after it, for which its lanes were waiting. Before a loop's header
 * it is no statement, since a breakpoint on it would miss the later iterations. */
static void assign_join_lines(struct rebuild *rebuild, const struct machine_function *function)
{
    for (uint32_t i = function->code.end - 1; i-- > function->code.begin;) {
        struct instruction *instruction = &rebuild->code[i];
        if (!is_join(instruction))
            continue;
        instruction->is_not_stmt = instruction->has_no_position || instruction[1].is_not_stmt ||
                                   instruction[1].is_loop_header;
        instruction->line = instruction[1].line;
        instruction->instance = instruction[1].instance;
        instruction->point = instruction[1].point;
        instruction->line_position = instruction[1].line_position;
    }
}

/* Once a loop is unrolled, the records of an iteration may come before the test that decides
 * whether it runs. So code on the loop's own line counts as at its header, where the number of
 * iterations is open. So does all code of a loop with a `break`, whose tests may have been merged.
 */
static void move_to_header(struct instruction *instruction)
{
    const struct machine_function *function = instruction->function;
    if (instruction->point == NO_POINT)
        return;
    const struct flow_node *nodes = function->graph.nodes.items;
    const struct flow_loop *loop = nodes[instruction->point].loop;
    if (loop && !is_intact(function, loop) &&
        function->points.items[instruction->point].run.end > loop->latch &&
        nodes[instruction->point].line == nodes[loop->header].line)
        instruction->point = loop->header;
    for (; loop; loop = loop->parent)
        if (loop->has_side_exit && !is_intact(function, loop) &&
            fate_of(function, loop)->iterations.count > 1)
            instruction->point = loop->header;
}

/* Also gives a point to an instruction that took its line from IGC's table, as a prologue's do. */
static void mark_start(struct instruction *instruction, const struct instruction *last)
{
    bool is_new = !last || last->line != instruction->line ||
                  function_of(last->instance) != function_of(instruction->instance);
    instruction->starts_line =
        !instruction->is_not_stmt && (is_new || last->is_not_stmt || instruction->is_loop_header);
    if (instruction->point != NO_POINT || !has_source(instruction->function) ||
        instruction->instance->parent)
        return;
    struct line_entries entries = entries_of(instruction->instance, instruction->line);
    instruction->point = entries.count ? entries.items->point : NO_POINT;
}

static void add_to_ranges(struct rebuild *rebuild, uint32_t number)
{
    const struct instruction *instruction = &rebuild->code[number];
    for (struct instance *instance = instruction->instance; instance; instance = instance->parent) {
        if (instance->code.end == number && instance->ranges.count)
            instance->ranges.items[instance->ranges.count - 1].end = instruction[1].offset;
        else
            ARRAY_APPEND(&rebuild->model->arena, &instance->ranges,
                         {instruction->offset, instruction[1].offset});
        widen_range(&instance->code, number, number + 1);
    }
}

/* Whether IGC's DWARF has a scope with the same name and ranges. */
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

static void mark_with_operands(const struct llvm_value *value, int depth)
{
    info_of(value)->is_artificial = true;
    for (uint32_t i = 0; depth && i < value->operand_count; i++) {
        const struct llvm_value *operand = operand_value(value, i);
        if (operand && operand->block == value->block && !info_of(operand)->is_artificial &&
            info_of(operand)->line == info_of(value)->line)
            mark_with_operands(operand, depth - 1);
    }
}

/* At level 0, Numba stores zeros to the slots of dead variables, and lowers its phis to copies in
 * the predecessors. Those stores and their address arithmetic have a line, but do not carry out its
 * statement. */
static void mark_artificial(const struct rebuild *rebuild, struct llvm_value *store)
{
    const struct version *version = slot_at(operand_value(store, 1));
    bool may_assign = version && version->variable && version->line == info_of(store)->line;
    bool is_own = version ? version->is_phi || (is_zero(store->operands) && !may_assign)
                          : store->operand_count == 2 && is_zero(store->operands) &&
                                evaluate_address(rebuild, store->operands + 1).is_known;
    if (is_own)
        mark_with_operands(store, OPERAND_DEPTH);
}

static void infer_lines(struct rebuild *rebuild, struct machine_function *function)
{
    FOR_EACH_VALUE (value, function->ir)
        if (value->opcode == LLVM_STORE && rebuild->language->has_fillers)
            mark_artificial(rebuild, value);
    shorten_prologue(rebuild, function);
    for (uint32_t i = function->code.begin; i < function->code.end; i++)
        assign_line(rebuild, &rebuild->code[i],
                    i > function->code.begin ? &rebuild->code[i - 1] : NULL);
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        struct instruction *instruction = &rebuild->code[i];
        /* Numba passes the arguments of what it inlines on the `def` line. That is the caller's
         * work, and a breakpoint on the function should find it done. */
        const struct instance *instance = instruction->instance;
        if (instruction->line < instance->body_line && instance->scope->call_line) {
            instruction->line = instance->scope->call_line;
            instruction->instance = instance->parent;
            instruction->point = instance->call ? instance->call->point : NO_POINT;
        }
        instruction->is_not_stmt |= is_on_header(rebuild, instruction);
    }
    if (function->code.begin < function->code.end)
        assign_join_lines(rebuild, function);
    lengthen_prologue(rebuild, function);
    begin_at_first_test(rebuild, function);
}

void assign_lines(struct rebuild *rebuild, struct machine_function *function)
{
    (function->is_kept ? assign_kept_lines : infer_lines)(rebuild, function);
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        mark_start(&rebuild->code[i], i > function->code.begin ? &rebuild->code[i - 1] : NULL);
        move_to_header(&rebuild->code[i]);
        add_to_ranges(rebuild, i);
    }
    for (size_t i = 1; i < function->instances.count; i++) {
        struct model_scope *scope = function->instances.items[i]->scope;
        scope->ranges = function->instances.items[i]->ranges.items;
        scope->range_count = function->instances.items[i]->ranges.count;
        if (scope->evidence == EVIDENCE_IR && scope->name && scope->range_count &&
            is_claimed(function->claimed, scope))
            scope->evidence = EVIDENCE_DWARF;
    }
}

/* The file of a function that Numba inlined is its own, though the IR names the caller's. */
static const struct model_file *file_at(const struct instruction *instruction,
                                        const struct model_line *row)
{
    const struct model_scope *scope = instruction->instance->scope;
    while (!scope->file && scope->parent)
        scope = scope->parent;
    return instruction->instance->ir_scope || instruction->line != row->line ? scope->file
                                                                             : row->file;
}

void rewrite_line_table(struct rebuild *rebuild)
{
    struct model *model = rebuild->model;
    ARRAY(struct model_line) lines = {0};
    const struct model_line *old = model->lines, *end = old + model->line_count, *row = NULL;
    for (uint32_t i = 0; i <= rebuild->instruction_count && model->line_count; i++) {
        const struct instruction *instruction = &rebuild->code[i];
        bool is_new = false;
        for (; old < end && old->offset <= instruction->offset; is_new = true)
            row = old++;
        if (!row)
            continue;
        struct model_line line = {instruction->offset, row->file, row->line,
                                  row->column,         false,     .is_event = false};
        if (instruction->instance && instruction->line && file_at(instruction, row))
            line = (struct model_line){instruction->offset,      file_at(instruction, row),
                                       instruction->line,        row->column,
                                       instruction->is_not_stmt, .is_event = instruction->is_event};
        const struct model_line *last = ARRAY_LAST(&lines);
        if (is_new || line.is_event || !last || last->line != line.line ||
            last->file != line.file || last->is_not_stmt != line.is_not_stmt)
            ARRAY_APPEND(&model->arena, &lines, line);
    }
    model->lines = lines.items;
    model->line_count = lines.count;
}
