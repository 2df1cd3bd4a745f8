/* Joins the machine code to the IR: an instruction has a vISA index, the `.visa.ll` tells at which
 * index each IR instruction begins, and `_codegen.ll` has the same instructions with metadata. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/rebuild.h"

void widen_steps(struct step_range *range, uint32_t begin, uint32_t end)
{
    if (begin >= end)
        return;
    if (range->begin >= range->end || begin < range->begin)
        range->begin = begin;
    if (end > range->end)
        range->end = end;
}

static int compare_labels(const void *left, const void *right)
{
    const char *a = ((const struct asm_label *)left)->name;
    const char *b = ((const struct asm_label *)right)->name;
    size_t a_length = strcspn(a, " \t"), b_length = strcspn(b, " \t");
    return a_length == b_length ? strncmp(a, b, a_length) : a_length < b_length ? -1 : 1;
}

static void read_steps(struct rebuild *rebuild)
{
    const struct asm_text *listing = rebuild->sources->listing;
    size_t label_count = listing->labels.count;
    struct asm_label *labels = NEW_ARRAY(rebuild, struct asm_label, label_count + 1);
    rebuild->steps = NEW_ARRAY(rebuild, struct step, listing->instructions.count + 1);
    if (has_failed(rebuild))
        return;
    for (size_t i = 0; i < label_count; i++)
        labels[i] = listing->labels.items[i];
    qsort(labels, label_count, sizeof *labels, compare_labels);
    FOR_EACH (instruction, &listing->instructions) {
        struct step *step = &rebuild->steps[rebuild->step_count++];
        *step = (struct step){.offset = instruction->offset,
                              .visa_index = instruction->visa_index,
                              .effect = asm_effect_of(instruction, rebuild->grf_size)};
        const struct asm_label *label =
            step->effect.target ? bsearch(&(struct asm_label){.name = step->effect.target}, labels,
                                          label_count, sizeof *labels, compare_labels)
                                : NULL;
        step->target = label ? label->instruction + (step->effect.flow == ASM_FLOW_BREAK) : NO_STEP;
        if (step->target >= listing->instructions.count)
            step->target = NO_STEP;
        else if (step->target < rebuild->step_count && step->effect.flow != ASM_FLOW_CALL)
            rebuild->steps[step->target].is_loop_head = true;
    }
    rebuild->steps[rebuild->step_count].offset = listing->code_size;
}

/* A subroutine's name in the code may have a number after its name in the IR. */
static const struct llvm_function *find_numbered(const struct rebuild *rebuild, const char *symbol)
{
    const struct llvm_function *best = NULL;
    FOR_EACH (function, &rebuild->sources->numbered_ir->functions) {
        if (!text_starts_with(symbol, function->name))
            continue;
        const char *rest = symbol + strlen(function->name);
        if (!rest[strspn(rest, "_0123456789")] &&
            (!best || strlen(best->name) < strlen(function->name)))
            best = function;
    }
    return best;
}

/* Code between a block's label and its first numbered instruction, such as the copies for a phi,
 * belongs to that instruction, and not to the branch that ended the block before. */
static struct llvm_value *value_at(const struct unit *unit, uint32_t visa_index)
{
    size_t after = ARRAY_SEEK(&unit->numbered, visa_index, visa_index + 1);
    if (after == 0)
        return NULL;
    struct llvm_value *value = unit->numbered.items[after - 1].value;
    const struct visa_instruction *visa = visa_text_find(unit->function->visa, visa_index);
    bool is_past_label =
        visa && visa->block_start >= value->visa_index && value->position + 1 == value->block->end;
    return is_past_label && after < unit->numbered.count ? unit->numbered.items[after].value
                                                         : value;
}

bool is_join(const struct step *step)
{
    return strcmp(step->effect.mnemonic, "join") == 0 ||
           strcmp(step->effect.mnemonic, "endif") == 0;
}

bool is_else(const struct step *step)
{
    return strcmp(step->effect.mnemonic, "else") == 0;
}

/* A join runs before the block that it opens, and a bare branch after the one that it ends. */
static void place_added_steps(struct rebuild *rebuild, const struct unit *unit)
{
    for (uint32_t i = unit->steps.end; i-- > unit->steps.begin;) {
        struct step *step = &rebuild->steps[i];
        if (step->value)
            continue;
        bool is_branch = step->effect.flow != ASM_FLOW_NEXT && step->effect.flow != ASM_FLOW_CALL;
        bool skips = is_branch && !step->effect.is_predicated && step->target > i &&
                     step->target < unit->steps.end;
        const struct step *next = skips ? &rebuild->steps[step->target] : step + 1;
        if (is_branch && i > unit->steps.begin && step[-1].value &&
            step[-1].effect.flow == ASM_FLOW_NEXT) {
            step->position = step[-1].value->block->end - 1;
        } else {
            step->position = next->unit == unit ? next->position : unit->ir->value_count - 1;
            step->is_adrift = (is_branch && !skips) || (next->unit == unit && next->is_adrift);
        }
    }
}

static void join_steps(struct rebuild *rebuild, struct unit *unit)
{
    const struct llvm_value *stored = NULL;
    for (uint32_t i = unit->steps.begin; i < unit->steps.end; i++) {
        struct step *step = &rebuild->steps[i];
        step->unit = unit;
        /* The second half of a product is listed under the instruction after its own. */
        if (i > unit->steps.begin && strcmp(step[-1].effect.mnemonic, "mul") == 0 &&
            step[-1].effect.destination.kind == ASM_NO_OPERAND &&
            text_starts_with(step->effect.mnemonic, "mac"))
            step->visa_index = step[-1].visa_index;
        if (step->visa_index == ASM_NO_INDEX || is_join(step) || is_else(step) ||
            step->offset < rebuild->builder->payload_end ||
            !(step->value = value_at(unit, step->visa_index)))
            continue;
        /* What IGC adds later has the index of this mark. */
        if (is_intrinsic(step->value, "CatchAllDebugLine") &&
            step->offset >= unit->function->scope->prologue_end) {
            step->value = NULL;
            continue;
        }
        step->position = step->value->position + (step->value == stored);
        if (step->value->opcode == LLVM_STORE && step->effect.is_message &&
            step->effect.transfer == ASM_NO_TRANSFER)
            stored = step->value;
        widen_steps(&unit->block_steps[step->value->block->number], i, i + 1);
    }
    place_added_steps(rebuild, unit);
}

uint32_t step_at(const struct rebuild *rebuild, uint32_t offset)
{
    return array_seek(rebuild->steps, rebuild->step_count, sizeof(struct step),
                      offsetof(struct step, offset), offset);
}

static bool number_values(struct rebuild *rebuild, struct unit *unit)
{
    struct llvm_function *ir = unit->ir;
    struct value_use *uses = NEW_ARRAY(rebuild, struct value_use, ir->value_count);
    unit->block_steps = NEW_ARRAY(rebuild, struct step_range, ir->block_count);
    for (uint32_t i = 0, last = 0; i < ir->value_count && !has_failed(rebuild); i++) {
        struct llvm_value *value = &ir->values[i];
        uses[i].unit = unit;
        value->data = &uses[i];
        if (value->visa_index == LLVM_NONE)
            continue;
        if (value->visa_index < last)
            return false;
        last = value->visa_index;
        APPEND(rebuild, &unit->numbered, (struct numbered_value){last, value});
    }
    return unit->numbered.count && !has_failed(rebuild);
}

static void add_unit(struct rebuild *rebuild, struct function *function)
{
    const char *symbol = function->scope->linkage_name;
    const struct llvm_function *numbered =
        symbol && function->visa ? find_numbered(rebuild, symbol) : NULL;
    struct llvm_function *ir =
        numbered ? llvm_find_function(rebuild->module, numbered->name) : NULL;
    struct unit *unit = numbered ? NEW(rebuild, struct unit) : NULL;
    if (!unit || (ir && ir->values))
        return;
    *unit = (struct unit){
        .function = function,
        .ir = ir,
        .steps = {step_at(rebuild, function->range.begin), step_at(rebuild, function->range.end)}};
    if (!ir || !llvm_parse_function(ir, rebuild->scratch) || !llvm_take_indices(ir, numbered) ||
        !number_values(rebuild, unit)) {
        add_note(rebuild, (struct model_note){
                              .kind = MODEL_NOTE_NOT_REBUILT,
                              .function = function->scope->name,
                              .text = arena_printf(&rebuild->model->arena,
                                                   "the _codegen.ll and the .visa.ll disagree on "
                                                   "%s, so its variables are as IGC claims them",
                                                   function->scope->name),
                              .cure = "dump the kernel again, into an empty folder"});
        return;
    }
    join_steps(rebuild, unit);
    APPEND(rebuild, &rebuild->units, unit);
    if (function->range.begin == 0)
        rebuild->kernel = unit;
}

static void find_callers(struct rebuild *rebuild, const struct unit *caller)
{
    for (uint32_t i = 0; i < caller->ir->value_count; i++) {
        struct llvm_value *call = &caller->ir->values[i];
        if (call->opcode != LLVM_CALL || text_starts_with(call->detail, "llvm."))
            continue;
        FOR_EACH (callee, &rebuild->units)
            if (strcmp((*callee)->ir->name, call->detail) == 0)
                APPEND(rebuild, &(*callee)->callers, call);
    }
}

void read_code(struct rebuild *rebuild)
{
    read_steps(rebuild);
    if (rebuild->module->metadata.count == 0 || has_failed(rebuild))
        return;
    FOR_EACH (function, &rebuild->builder->functions)
        add_unit(rebuild, function);
    FOR_EACH (unit, &rebuild->units)
        find_callers(rebuild, *unit);
}
