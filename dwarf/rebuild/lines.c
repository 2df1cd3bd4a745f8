/* Gives each machine instruction its line and its scope. IGC's line table is not enough: code that
 * the compilers add has the line of whatever lies near it, where the lanes that run it may never
 * come. */
#include <string.h>

#include "dwarf/rebuild/rebuild.h"

enum {
    NEARBY = 256, /* IR instructions */
    OPERAND_DEPTH = 12,
};

/* A callee without debug information has only the instructions that name it. */
static bool is_guess(const struct instance *instance)
{
    return instance->parent && instance->scope->kind == MODEL_SCOPE_INLINED &&
           !instance->scope->file;
}

static bool has_line(const struct llvm_value *value)
{
    return use_of(value)->line && !use_of(value)->is_housekeeping && value->variable == LLVM_NONE &&
           value->opcode != LLVM_PHI;
}

/* The first value with a line from `value` on, within its block or past plain branches. */
static const struct llvm_value *next_with_line(const struct llvm_value *value, bool may_leave)
{
    const struct llvm_value *values = value - value->position;
    for (int i = 0; i < NEARBY; i++) {
        const struct llvm_block *block = value->block;
        bool is_jump = value->position + 1 == block->end && block->successors.count == 1;
        if (has_line(value) && !is_jump && !use_of(value)->is_moved)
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
    const struct python_source *source = use_of(value)->instance->source;
    const struct python_statement *statement =
        source ? python_statement_at(source, use_of(value)->line) : NULL;
    if (statement && !statement->is_jump && statement->kind != PYTHON_LOOP)
        return false;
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

/* Numba gives no line to the loading of a parameter. It must be part of the line that needs it, or
 * a value that is set at that line's start would come too late. */
static bool loads_parameter(const struct llvm_value *value)
{
    const struct version *version = value_is(value, "load") && !use_of(value)->line
                                        ? slot_at(operand_value(value, value->operand_count - 1))
                                        : NULL;
    return version && version->variable && next_with_line(value, false);
}

static void shorten_prologue(const struct rebuild *rebuild, const struct unit *unit)
{
    struct model_scope *scope = unit->function->scope;
    for (uint32_t i = step_at(rebuild, scope->prologue_end); i-- > unit->steps.begin;) {
        const struct step *step = &rebuild->steps[i];
        if (!step->value || step->value->opcode == LLVM_STORE)
            return;
        if (loads_parameter(step->value))
            scope->prologue_end = step->offset;
    }
}

/* A breakpoint on the function must not land in code that was moved there. */
static void lengthen_prologue(const struct rebuild *rebuild, const struct unit *unit)
{
    struct model_scope *scope = unit->function->scope;
    uint32_t i = step_at(rebuild, scope->prologue_end);
    while (i + 1 < unit->steps.end && rebuild->steps[i].is_astray &&
           rebuild->steps[i].effect.flow == ASM_FLOW_NEXT && !rebuild->steps[i + 1].is_loop_head)
        scope->prologue_end = rebuild->steps[++i].offset;
}

/* A short arm of a branch may have become instructions that every lane passes. */
static bool is_flattened(const struct step *step)
{
    const struct visa_instruction *visa =
        step->effect.is_predicated && step->effect.flow == ASM_FLOW_NEXT &&
                !step->effect.ignores_mask && strcmp(step->effect.mnemonic, "sel") != 0
            ? visa_text_find(step->unit->function->visa, step->visa_index)
            : NULL;
    return visa && *visa->text != '(';
}

/* IGC gives an instruction without a line that of the code before it, even across a label. */
static void place_step(struct rebuild *rebuild, struct step *step, const struct step *last)
{
    const struct model_line *row = model_line_at(rebuild->model, step->offset);
    const struct llvm_value *value = step->value, *source = NULL;
    uint32_t prologue_end = step->unit->function->scope->prologue_end;
    step->line = row ? row->line : 0;
    step->line_position = step->position;
    step->instance = step->unit->instances.items[0];
    if (!row || step->offset < prologue_end)
        return;
    if (value && has_own_line(value)) {
        source = value;
        step->is_astray = use_of(value)->is_moved;
    } else if (!value || !last ||
               (last->value && last->value->block == value->block && last->offset >= prologue_end &&
                !loads_parameter(value))) {
        step->is_astray = last && last->is_astray;
        if (last && last->line_position > step->position && value && last->value)
            step->line_position = last->line_position;
    } else if ((source = next_with_line(value, false))) {
        step->line_position = source->position;
    } else {
        step->is_astray = true;
        source = last_with_line(value);
        source = source ? source : next_with_line(value, true);
    }
    if (source) {
        step->line = use_of(source)->line;
        step->instance = use_of(source)->instance;
    } else if (last && last->line && last->offset >= prologue_end) {
        step->line = last->line;
        step->instance = last->instance;
    }
    step->is_astray |= is_flattened(step) || is_else(step) || step->is_adrift ||
                       (value_is(value, "ret") && step[1].value && step[1].value != value &&
                        step[1].unit == step->unit && step->effect.flow == ASM_FLOW_NEXT);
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
        step->is_astray = step->is_adrift || step[1].is_astray || step[1].is_loop_head;
        step->line = step[1].line;
        step->instance = step[1].instance;
        step->line_position = step[1].line_position;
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

static void mark_with_operands(const struct llvm_value *value, int depth)
{
    use_of(value)->is_housekeeping = true;
    for (uint32_t i = 0; depth && i < value->operand_count; i++) {
        const struct llvm_value *operand = operand_value(value, i);
        if (operand && operand->block == value->block && !use_of(operand)->is_housekeeping &&
            use_of(operand)->line == use_of(value)->line)
            mark_with_operands(operand, depth - 1);
    }
}

/* Unoptimised, Numba zeroes what it no longer needs, and copies a variable where paths will meet.
 */
static void mark_housekeeping(const struct rebuild *rebuild, struct llvm_value *store)
{
    const struct version *version = slot_at(operand_value(store, 1));
    bool may_assign = version && version->variable && version->line == use_of(store)->line;
    bool is_own = version ? version->is_join || (is_zero(store->operands) && !may_assign)
                          : store->operand_count == 2 && is_zero(store->operands) &&
                                cell_at(rebuild, store->operands + 1).is_known;
    if (is_own)
        mark_with_operands(store, OPERAND_DEPTH);
}

void place_steps(struct rebuild *rebuild, struct unit *unit)
{
    for (uint32_t i = 0; rebuild->model->is_python && i < unit->ir->value_count; i++)
        if (unit->ir->values[i].opcode == LLVM_STORE)
            mark_housekeeping(rebuild, &unit->ir->values[i]);
    shorten_prologue(rebuild, unit);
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
    lengthen_prologue(rebuild, unit);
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
        struct model_line line = {step->offset, row->file, row->line, row->column, false};
        if (step->instance && step->line && file_at(step, row))
            line = (struct model_line){step->offset, file_at(step, row), step->line, row->column,
                                       step->is_astray};
        const struct model_line *last = lines.count ? &lines.items[lines.count - 1] : NULL;
        struct model_line *slot = is_new || !last || last->line != line.line ||
                                          last->file != line.file || last->is_aside != line.is_aside
                                      ? ARRAY_PUSH(&model->arena, &lines)
                                      : NULL;
        if (slot)
            *slot = line;
    }
    model->lines = lines.items;
    model->line_count = lines.count;
}
