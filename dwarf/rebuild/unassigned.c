/* IGC turns each `alloca` into address arithmetic, so the final IR does not show all that may write
 * a slot. The early IR does, macros included, and the two are joined by their lines:
 *
 *     float s, c;
 *     s = f(x);           the store to s assigns it, and the call does not
 *     sincos(x, &c);      any store or call on this line may assign c, and so may all that follows
 *
 * Nothing is said of a variable that has a use without a counterpart in the final IR. */
#include "dwarf/rebuild/unassigned.h"

#include <string.h>

#include "base/text.h"
#include "dwarf/rebuild/early-ir.h"
#include "dwarf/rebuild/slots.h"
#include "igc-dump/llvm-metadata.h"

enum {
    INLINE_DEPTH_LIMIT = 64
};

enum use_kind {
    USE_DECLARATION,
    USE_STORE, /* to the `alloca` itself */
    USE_OTHER, /* any but a load: it may write, or keep the address */
};

/* Of a variable in the early IR. Two of one name on one line share their uses. */
struct use {
    const char *name;
    uint32_t declared_line;
    enum use_kind kind;
    uint32_t line;
};

/* A store or a call of the final IR, once for each frame that it is in. */
struct writer {
    const struct instance *frame;
    uint32_t line;
    const struct llvm_value *value;
};

struct candidate {
    struct variable *variable;
    const struct instance *frame;
    const struct llvm_value *declare;
};

struct block_state {
    bool is_assigned;     /* on some path to its start */
    uint32_t first_write; /* a position; LLVM_NONE if it has none */
};

struct finder {
    struct rebuild *rebuild;
    const struct machine_function *function;
    ARRAY(struct use) uses;       /* of one source function; by name and declaration */
    ARRAY(struct writer) writers; /* by frame and line */
    /* Instructions of one basic block that follow each other, and whose positions do not fall. */
    ARRAY(struct index_range) runs;
    struct block_state *blocks;
    ARRAY(const struct llvm_block *) pending;
};

static int compare_uses(const void *left, const void *right)
{
    const struct use *a = left, *b = right;
    return a->declared_line != b->declared_line ? COMPARE(a->declared_line, b->declared_line)
                                                : strcmp(a->name, b->name);
}

static int compare_writers(const void *left, const void *right)
{
    const struct writer *a = left, *b = right;
    return a->frame != b->frame ? COMPARE(a->frame, b->frame) : COMPARE(a->line, b->line);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->frame->metadata != b->frame->metadata
               ? COMPARE(a->frame->metadata, b->frame->metadata)
               : COMPARE(a->variable, b->variable);
}

/* The index of the first element that is not below the key. */
static size_t lower_bound(const void *key, const void *items, size_t count, size_t size,
                          int (*compare)(const void *, const void *))
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare((const char *)items + middle * size, key) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool is_derived_address(const struct llvm_value *value)
{
    return value_is(value, "getelementptr") || value_is(value, "bitcast") ||
           value_is(value, "addrspacecast");
}

/* Clang inlines `always_inline` functions even without optimisation. */
static uint32_t outermost_line(const struct llvm_module *module, uint32_t location)
{
    for (int depth = 0; depth < INLINE_DEPTH_LIMIT; depth++) {
        uint32_t call = metadata_link(module, location, "inlinedAt");
        if (call == LLVM_NONE)
            return metadata_number(module, location, "line");
        location = call;
    }
    return 0;
}

/* Notes the variable of each `alloca`, by its position. Clang keeps a struct that is returned in
 * the caller's memory, which comes as an argument. */
static void read_declarations(struct finder *finder, const struct llvm_function *early,
                              struct use *slots)
{
    const struct llvm_module *module = early_module(finder->rebuild);
    FOR_EACH_VALUE (declare, early) {
        const struct llvm_value *slot = operand_value(declare, 0);
        if (declare->opcode != LLVM_DEBUG_DECLARE || !slot ||
            !(value_is(slot, "alloca") || slot->opcode == LLVM_ARGUMENT) ||
            metadata_link(module, declare->location, "inlinedAt") != LLVM_NONE)
            continue;
        struct use *use = &slots[slot->position];
        use->name = metadata_string(module, declare->variable, "name", finder->rebuild->scratch);
        use->declared_line = metadata_number(module, declare->variable, "line");
        if (use->name)
            APPEND(finder->rebuild, &finder->uses, {use->name, use->declared_line, .line = 0});
    }
}

static void read_operand_uses(struct finder *finder, const struct llvm_value *value,
                              const struct use *slots)
{
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const struct llvm_value *address = operand_value(value, i);
        if (!address || !slots[address->position].name)
            continue;
        bool is_store = value->opcode == LLVM_STORE && i == 1 && value_is(address, "alloca");
        APPEND(finder->rebuild, &finder->uses,
               {slots[address->position].name, slots[address->position].declared_line,
                is_store ? USE_STORE : USE_OTHER,
                outermost_line(early_module(finder->rebuild), value->location)});
    }
}

static void read_uses(struct finder *finder, const struct model_scope *scope)
{
    struct rebuild *rebuild = finder->rebuild;
    const struct llvm_function *early =
        scope->name ? early_definition(rebuild, scope->name, scope->line) : NULL;
    struct use *slots = early ? NEW_ARRAY(rebuild, struct use, early->value_count) : NULL;
    finder->uses.count = 0;
    if (!slots)
        return;
    read_declarations(finder, early, slots);
    FOR_EACH_VALUE (value, early) {
        if (is_derived_address(value)) {
            for (uint32_t i = 0; i < value->operand_count; i++)
                if (operand_value(value, i) && !slots[value->position].name)
                    slots[value->position] = slots[operand_value(value, i)->position];
        } else if (!value_is(value, "load") && value->opcode != LLVM_DEBUG_DECLARE &&
                   !text_starts_with(value->detail, "llvm.lifetime.")) {
            read_operand_uses(finder, value, slots);
        }
    }
    ARRAY_SORT(&finder->uses, compare_uses);
}

/* An intrinsic with a result does not write private memory. Some compute its addresses. */
static bool may_write(const struct llvm_value *value)
{
    return value->opcode == LLVM_STORE ||
           (value->opcode == LLVM_CALL &&
            (value->type.class == LLVM_OTHER_TYPE || !is_intrinsic(value, "")));
}

static void find_writers(struct finder *finder)
{
    FOR_EACH_VALUE (value, finder->function->ir) {
        const struct value_info *info = info_of(value);
        if (!may_write(value) || !info->line)
            continue;
        for (const struct instance *frame = info->instance; frame; frame = frame->parent)
            if (frame->scope->kind != MODEL_SCOPE_BLOCK)
                APPEND(finder->rebuild, &finder->writers,
                       {frame, value_line_in(frame, value), value});
    }
    ARRAY_SORT(&finder->writers, compare_writers);
}

static void find_runs(struct finder *finder)
{
    const struct machine_function *function = finder->function;
    const struct llvm_value *values = function->ir->values;
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        const struct instruction *instruction = &finder->rebuild->code[i];
        struct index_range *last = ARRAY_LAST(&finder->runs);
        if (instruction->has_no_position || instruction->position >= function->ir->value_count)
            continue;
        if (last && last->end == i && instruction[-1].position <= instruction->position &&
            values[instruction[-1].position].block == values[instruction->position].block)
            last->end++;
        else
            APPEND(finder->rebuild, &finder->runs, {i, i + 1});
    }
}

/* False if none was marked. With a `slot`, it marks only the stores to that. */
static bool mark_line(struct finder *finder, const struct instance *frame, uint32_t line,
                      const struct version *slot)
{
    const struct writer key = {frame, line, NULL}, *all = finder->writers.items;
    bool has_any = false;
    for (size_t i = lower_bound(&key, all, finder->writers.count, sizeof key, compare_writers);
         i < finder->writers.count && compare_writers(&all[i], &key) == 0; i++) {
        const struct llvm_value *value = all[i].value;
        if (slot && (value->opcode != LLVM_STORE || slot_at(operand_value(value, 1)) != slot))
            continue;
        struct block_state *state = &finder->blocks[value->block->number];
        if (value->position < state->first_write)
            state->first_write = value->position;
        has_any = true;
    }
    return has_any;
}

/* False unless all that may write the variable is known. */
static bool mark_writes(struct finder *finder, const struct candidate *candidate)
{
    const struct model_variable *model = candidate->variable->model;
    const struct use key = {model->name, model->line, .line = 0}, *all = finder->uses.items;
    for (uint32_t i = 0; i < finder->function->ir->block_count; i++)
        finder->blocks[i] = (struct block_state){.first_write = LLVM_NONE};
    size_t first = lower_bound(&key, all, finder->uses.count, sizeof key, compare_uses), i = first;
    for (; i < finder->uses.count && compare_uses(&all[i], &key) == 0; i++) {
        if (all[i].kind == USE_DECLARATION ||
            (all[i].kind == USE_STORE && mark_line(finder, candidate->frame, all[i].line,
                                                   candidate->variable->versions.items[0])))
            continue;
        if (!mark_line(finder, candidate->frame, all[i].line, NULL))
            return false;
    }
    return i > first;
}

/* A loop around the declaration makes a new variable in each iteration. */
static void spread_writes(struct finder *finder, const struct llvm_block *declared)
{
    const struct llvm_function *ir = finder->function->ir;
    for (uint32_t i = 0; i < ir->block_count; i++) {
        /* Nothing is known of a block to which no edge is known. */
        finder->blocks[i].is_assigned = ir->blocks[i].rank == LLVM_NONE;
        if (finder->blocks[i].is_assigned || finder->blocks[i].first_write != LLVM_NONE)
            APPEND(finder->rebuild, &finder->pending, &ir->blocks[i]);
    }
    while (finder->pending.count) {
        const struct llvm_block *block = finder->pending.items[--finder->pending.count];
        FOR_EACH (next, &block->successors) {
            struct block_state *state = &finder->blocks[(*next)->number];
            if (state->is_assigned || ((*next)->rank <= declared->rank &&
                                       declared->rank <= block->rank && block->rank != LLVM_NONE))
                continue;
            state->is_assigned = true;
            APPEND(finder->rebuild, &finder->pending, *next);
        }
    }
}

/* The first instruction of a run at which the variable may have been written. A call may have done
 * so once it has begun. */
static uint32_t end_in_run(const struct finder *finder, struct index_range run)
{
    const struct instruction *code = finder->rebuild->code;
    const struct llvm_value *values = finder->function->ir->values;
    struct block_state state = finder->blocks[values[code[run.begin].position].block->number];
    if (state.is_assigned || state.first_write == LLVM_NONE)
        return state.is_assigned ? run.begin : run.end;
    bool is_store = values[state.first_write].opcode == LLVM_STORE;
    uint32_t end = run.begin + array_seek(code + run.begin, run.end - run.begin, sizeof *code,
                                          offsetof(struct instruction, position),
                                          state.first_write + is_store);
    return end + (end < run.end && code[end].position == state.first_write);
}

static void publish(const struct finder *finder, struct model_variable *variable)
{
    const struct instruction *code = finder->rebuild->code;
    struct arena *arena = &finder->rebuild->model->arena;
    ARRAY(struct model_range) ranges = {0};
    FOR_EACH (run, &finder->runs) {
        struct model_range range = {code[run->begin].offset, code[end_in_run(finder, *run)].offset};
        struct model_range *last = ARRAY_LAST(&ranges);
        if (last && last->end == range.begin)
            last->end = range.end;
        else if (range.begin < range.end)
            ARRAY_APPEND(arena, &ranges, range);
    }
    variable->unassigned = ranges.items;
    variable->unassigned_count = ranges.count;
}

void find_unassigned(struct rebuild *rebuild, struct machine_function *function)
{
    if (!rebuild->language->is_declared || !rebuild->sources->listing->header.is_unoptimised)
        return;
    ARRAY(struct candidate) candidates = {0};
    FOR_EACH_VALUE (declare, function->ir) {
        const struct version *version = info_of(declare)->version;
        struct variable *variable = version ? version->variable : NULL;
        if (declare->opcode == LLVM_DEBUG_DECLARE && variable && !variable->parameter)
            APPEND(rebuild, &candidates, {variable, function_of(variable->instance), declare});
    }
    struct finder finder = {rebuild, function,
                            .blocks =
                                NEW_ARRAY(rebuild, struct block_state, function->ir->block_count)};
    ARRAY_SORT(&candidates, compare_candidates);
    find_writers(&finder);
    find_runs(&finder);
    for (size_t i = 0; i < candidates.count && !has_failed(rebuild); i++) {
        const struct candidate *own = &candidates.items[i];
        if (i == 0 || own[-1].frame->metadata != own->frame->metadata)
            read_uses(&finder, own->frame->scope);
        /* Calls that are inlined on one line share their variables. */
        bool is_shared = (i > 0 && own[-1].variable == own->variable) ||
                         (i + 1 < candidates.count && own[1].variable == own->variable);
        if (is_shared || !mark_writes(&finder, own))
            continue;
        spread_writes(&finder, own->declare->block);
        publish(&finder, own->variable->model);
    }
}
