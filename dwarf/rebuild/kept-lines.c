/* The adapter puts two facts in the column of a DILocation: the number of a state, which says what
 * the homes hold, and whether the instruction is the store that stands for a line event. */
#include <string.h>

#include "dwarf/rebuild/kept.h"
#include "dwarf/rebuild/variables.h"
#include "igc-dump/llvm-metadata.h"

enum {
    FIRST_COLUMN = 2, /* Numba's own is always 1 */
};

#define KEPT_MARKER "$kept"

void find_kept_function(struct rebuild *rebuild, struct machine_function *function)
{
    if (!rebuild->language->version_mark || !rebuild->sources->listing->header.is_unoptimised)
        return;
    const char marker[] = "\"" KEPT_MARKER "\"";
    FOR_EACH_VALUE (value, function->ir)
        if (value->opcode == LLVM_DEBUG_DECLARE)
            function->is_kept |= strncmp(metadata_field(rebuild->module, value->variable, "name"),
                                         marker, strlen(marker)) == 0;
}

static bool is_inlined_by_numba(struct rebuild *rebuild, const char *records)
{
    uint32_t first;
    const char *text = metadata_next(&records, &first)
                           ? metadata_string(rebuild->module, first, "name", rebuild->scratch)
                           : NULL;
    return text && strcmp(text, "inlined") == 0;
}

void find_kept_instances(struct rebuild *rebuild, struct machine_function *function)
{
    const struct llvm_module *module = rebuild->module;
    FOR_EACH (version, &function->versions) {
        if (!function->is_kept || strcmp((*version)->name, KEPT_MARKER) != 0)
            continue;
        uint32_t type = metadata_link(module, (*version)->metadata, "type");
        (*version)->instance->records =
            metadata_open_tuple(module, metadata_link(module, type, "elements"));
    }
    /* A function that another compiler inlined has its own numbers for states. */
    FOR_EACH (each, &function->instances) {
        struct instance *instance = *each, *parent = instance->parent;
        instance->is_kept =
            instance->records &&
            (!parent || (parent->is_kept && is_inlined_by_numba(rebuild, instance->records)));
    }
    function->is_kept = function->instances.items[0]->is_kept;
}

/* Where in the source an IR value is. */
struct point {
    struct instance *instance; /* null if it is not known */
    uint32_t line, state;
    bool is_event;
};

/* Code with no location, and what was inlined from a library, is in the state of the code before
 * it. */
static struct point point_after(const struct rebuild *rebuild, struct point before,
                                const struct llvm_value *value)
{
    const struct value_info *info = info_of(value);
    before.is_event = false;
    if (!info->line || value->variable != LLVM_NONE)
        return before;
    int64_t column = metadata_number(rebuild->module, value->location, "column") - FIRST_COLUMN;
    if (column < 0 || !info->instance->is_kept)
        return (struct point){info->instance, info->line, before.state, false};
    return (struct point){info->instance, info->line, (uint32_t)column / 2, column % 2};
}

static struct point point_at_start(const struct rebuild *rebuild, const struct llvm_function *ir,
                                   const struct llvm_block *block, const struct point *points)
{
    struct point start = {0};
    FOR_EACH (before, &block->predecessors)
        if ((*before)->rank < block->rank)
            start = points[(*before)->end - 1];
    FOR_EACH_IN_BLOCK (value, ir, block)
        if (block->predecessors.count > 1 && info_of(value)->line && value->variable == LLVM_NONE)
            return point_after(rebuild, start, value);
    return start;
}

/* By position. */
static struct point *find_points(struct rebuild *rebuild, const struct llvm_function *ir)
{
    struct point *points = NEW_ARRAY(rebuild, struct point, ir->value_count);
    for (size_t rank = 0; points && rank < ir->order.count; rank++) {
        const struct llvm_block *block = ir->order.items[rank];
        struct point point = point_at_start(rebuild, ir, block, points);
        FOR_EACH_IN_BLOCK (value, ir, block)
            points[value->position] = point = point_after(rebuild, point, value);
    }
    return points;
}

static void put_at(struct instruction *instruction, struct point point)
{
    instruction->instance = point.instance;
    instruction->line = point.line;
    instruction->kept_state = point.state;
    instruction->line_position = instruction->position;
    instruction->is_not_stmt = point.instance->is_kept;
}

/* A `join` belongs to the code after it, for which its lanes were waiting. */
static void place_instructions(struct rebuild *rebuild, const struct machine_function *function,
                               const struct point *points)
{
    struct instance *root = function->instances.items[0];
    struct point point = {root, root->scope->line, 0, false};
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        uint32_t owner = i;
        while (owner + 1 < function->code.end && is_join(&rebuild->code[owner]))
            owner++;
        const struct llvm_value *value = rebuild->code[owner].value;
        if (value && points[value->position].instance)
            point = points[value->position];
        put_at(&rebuild->code[i], point);
    }
}

/* The event is at the first of the instructions that prepare the store and make it. */
static void mark_event(struct rebuild *rebuild, const struct machine_function *function,
                       uint32_t store)
{
    const struct llvm_value *value = rebuild->code[store].value;
    struct instruction *first = &rebuild->code[store];
    while (first > &rebuild->code[function->code.begin] && first[-1].value &&
           first[-1].value->location == value->location && first[-1].value->block == value->block &&
           (first[-1].value == value || first[-1].value->opcode != LLVM_STORE) &&
           !is_branch(first - 1))
        first--;
    first->is_event = true;
}

/* A line's statement goes on from its event as far as the code runs straight. */
static void extend_statements(struct rebuild *rebuild, const struct machine_function *function)
{
    const struct instruction *event = NULL;
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        struct instruction *instruction = &rebuild->code[i];
        if (instruction->is_event)
            event = instruction;
        else if (event && (instruction->line != event->line || is_join(instruction) ||
                           instruction->instance != event->instance))
            event = NULL;
        instruction->is_not_stmt &= !event;
    }
}

/* All that comes before the first event is the function's entry, on the line of its `def`. */
static void mark_prologue(struct rebuild *rebuild, const struct machine_function *function)
{
    struct instance *root = function->instances.items[0];
    uint32_t end = function->code.begin;
    while (end < function->code.end && !rebuild->code[end].is_event)
        end++;
    if (end == function->code.end)
        return;
    root->scope->prologue_end = rebuild->code[end].offset;
    for (uint32_t i = function->code.begin; i < end; i++) {
        rebuild->code[i].line = root->scope->line;
        rebuild->code[i].instance = root;
        rebuild->code[i].is_not_stmt = false;
    }
}

void assign_kept_lines(struct rebuild *rebuild, struct machine_function *function)
{
    const struct point *points = find_points(rebuild, function->ir);
    if (!points)
        return;
    place_instructions(rebuild, function, points);
    const struct llvm_value *marked = NULL;
    for (uint32_t i = function->code.begin; i < function->code.end; i++) {
        const struct llvm_value *value = rebuild->code[i].value;
        /* On Gen9, a jump that the structuriser adds after a label may be taken for the store. */
        if (!value || value == marked || value->opcode != LLVM_STORE ||
            !rebuild->code[i].effect.is_message || !points[value->position].is_event)
            continue;
        mark_event(rebuild, function, i);
        marked = value;
    }
    extend_statements(rebuild, function);
    mark_prologue(rebuild, function);
}
