#include "runtime/nan/arguments.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

enum {
    /* Values of one call, and the lane's own steps back to a branch of it. */
    WALK_LIMIT = 512,
    BRANCH_DISTANCE_LIMIT = 256,
    CANDIDATE_LIMIT = 6,
};

struct walk {
    const struct traced_code *code;
    uint8_t lane;
    /* NULL if the code has no lines: all of it is then inside. */
    const struct model_line *position;
    bool heeds_columns;
    /* Of the arguments; TYPE_NONE for any float. */
    enum isa_type type;
    bool takes_integer;
    /* Branches are searched until there are so many candidates. */
    unsigned wanted;
    uint32_t seen[WALK_LIMIT];
    unsigned count;
    /* Nearest first. */
    struct float_operand candidates[CANDIDATE_LIMIT];
    unsigned candidate_count;
};

bool traced_is_in_constants(const struct traced_code *code, const struct emu_value *value)
{
    const struct launch_argument *constants = &code->launch->segments[ZEINFO_CONSTANTS];
    return value->is_in_memory && value->space == EMU_SPACE_GLOBAL &&
           value->address - constants->address < constants->size;
}

/* A function of the library that is not inlined has no lines, and is where it was called. */
static const struct model_line *position_of(const struct traced_code *code, uint32_t step)
{
    const struct model_line *row = NULL;
    for (; code->model && step && !row; step = emu_trace_step_at(code->trace, step)->call)
        row = model_line_at(code->model, emu_trace_step_at(code->trace, step)->offset);
    return row;
}

bool traced_share_line(const struct traced_code *code, uint32_t a, uint32_t b)
{
    const struct model_line *one = position_of(code, emu_trace_value(code->trace, a)->step);
    const struct model_line *other = position_of(code, emu_trace_value(code->trace, b)->step);
    return one && other ? one->line == other->line : one == other;
}

static bool is_at_position(const struct walk *walk, const struct model_line *row)
{
    return !walk->position || (row && row->line == walk->position->line &&
                               (!walk->heeds_columns || row->column == walk->position->column));
}

static bool is_inside(const struct walk *walk, const struct emu_value *value)
{
    if (value->kind == EMU_VALUE_INITIAL)
        return false;
    if (value->kind == EMU_VALUE_LOADED && value->space != EMU_SPACE_PRIVATE &&
        value->space != EMU_SPACE_SCRATCH)
        return traced_is_in_constants(walk->code, value);
    const struct model_line *row = position_of(walk->code, value->step);
    /* Arithmetic that has lost its line may be the caller's. */
    return is_at_position(walk, row) || (!row && (value->is_copy || !type_is_float(value->type)));
}

static void add_candidate(struct walk *walk, uint32_t id, const struct emu_value *value)
{
    enum isa_type type = walk->type                   ? walk->type
                         : type_is_float(value->type) ? value->type
                         : value->size == 8           ? TYPE_DF
                         : value->size == 4           ? TYPE_F
                                                      : TYPE_HF;
    bool is_constant = (value->kind == EMU_VALUE_COMPUTED && !value->input_count) ||
                       traced_is_in_constants(walk->code, value);
    bool is_integer = value->kind == EMU_VALUE_COMPUTED && !value->is_copy &&
                      !type_is_float(value->type) && !float_class_of(value->bits, type);
    /* That is what an index or an address looks like. */
    uint64_t aligned = float_align(value->bits, value->size, type);
    is_integer |= !type_is_float(value->type) && aligned << 1 &&
                  !(aligned << 1 >> (64 - float_exponent_bits(type)));
    /* A small negative one looks like a NaN. */
    is_integer |= walk->takes_integer && !type_is_float(value->type) && value->size == 4 &&
                  (uint32_t)value->bits > (uint32_t)INT16_MIN;
    if (value->size == type_size(type) && !is_constant && !is_integer &&
        walk->candidate_count < CANDIDATE_LIMIT)
        walk->candidates[walk->candidate_count++] = (struct float_operand){
            {id, value->size, type}, .number = emu_value_as_float(value->bits, type)};
}

static void meet(struct walk *walk, uint32_t id)
{
    const struct emu_value *value = emu_trace_value(walk->code->trace, id);
    bool is_others = value->kind == EMU_VALUE_FLAG && walk->lane != EMU_ALL_LANES &&
                     value->lane != EMU_ALL_LANES && value->lane != walk->lane;
    for (unsigned i = 0; i < walk->count && !is_others; i++)
        if (walk->seen[i] == id)
            return;
    if (!is_others && walk->count < WALK_LIMIT)
        walk->seen[walk->count++] = id;
}

/* IGC lets the instruction that computes an argument also compare it with zero, so a call may see
 * only the flag. */
static bool is_flag_of_result(const struct traced_code *code, uint32_t id)
{
    const struct emu_value *flag = emu_trace_value(code->trace, id);
    const struct emu_value *result = emu_trace_value(code->trace, id - 1);
    struct float_operation operation;
    return flag->kind == EMU_VALUE_FLAG && id > code->first_whole &&
           result->kind == EMU_VALUE_COMPUTED && result->step == flag->step &&
           operation_read(code->trace, code->launch->kernel->program, id - 1, &operation) !=
               OPERATION_TO_INTEGER;
}

static void walk_from(struct walk *walk, uint32_t start)
{
    const struct emu_trace *trace = walk->code->trace;
    unsigned next = walk->count;
    for (meet(walk, start); next < walk->count; next++) {
        uint32_t id = walk->seen[next];
        const struct emu_value *value = emu_trace_value(trace, id);
        if (id < walk->code->first_whole || !is_inside(walk, value)) {
            if (is_flag_of_result(walk->code, id))
                meet(walk, id - 1);
            add_candidate(walk, id, value);
            continue;
        }
        /* The argument chooses the row of a table. */
        EACH_INPUT (input, trace, id)
            if (input->role != EMU_ROLE_ADDRESS || traced_is_in_constants(walk->code, value))
                meet(walk, input->value);
    }
}

/* A constant that is moved under a branch depends on the argument only through that. Returns false
 * if the branch may have been forgotten. */
static bool walk_from_branches(struct walk *walk, uint32_t id)
{
    const struct emu_trace *trace = walk->code->trace;
    uint32_t step = emu_trace_value(trace, id)->step, distance = 0;
    uint32_t thread = emu_trace_step_at(trace, step)->thread;
    while (walk->candidate_count < walk->wanted && distance < BRANCH_DISTANCE_LIMIT &&
           --id >= walk->code->first_whole) {
        const struct emu_value *value = emu_trace_value(trace, id);
        if (emu_trace_step_at(trace, value->step)->thread != thread)
            continue;
        distance += value->step != step;
        step = value->step;
        if (value->kind == EMU_VALUE_DECISION && is_inside(walk, value) &&
            (value->lane == walk->lane || value->lane == EMU_ALL_LANES ||
             walk->lane == EMU_ALL_LANES))
            walk_from(walk, id);
    }
    return id >= walk->code->first_whole || walk->code->first_whole == 1;
}

static bool find_candidates(struct walk *walk, uint32_t value)
{
    walk->lane = emu_trace_value(walk->code->trace, value)->lane;
    walk_from(walk, value);
    return walk_from_branches(walk, value);
}

static double number_of(const struct emu_trace *trace, struct float_piece piece)
{
    uint64_t bits = piece_bits(trace, piece);
    return float_classify(bits, piece.type) == FLOAT_NAN ? NAN : bits >> 63 ? -INFINITY : INFINITY;
}

static bool gives(const struct math_call *call, const struct float_operand *a,
                  const struct float_operand *b, double result)
{
    double given = math_call_apply(call, (double[]){a->number, b->number});
    return isnan(result) ? isnan(given) : given == result;
}

static unsigned count_unknown(const struct math_call *call)
{
    return !call->is_constant[0] +
           (call->function->binary && !call->function->takes_integer && !call->is_constant[1]);
}

/* An integer that enters the code cannot be told from an index. */
static bool can_be_applied(const struct math_call *call)
{
    const struct math_function *function = call->function;
    return function->unary ||
           (function->binary && (!function->takes_integer || call->is_constant[1]));
}

/* Adds to `ways` each new one in which the pair gives the result, and stores the very first. */
static void match_signs(const struct math_call *call, const struct float_operand given[2],
                        struct float_operation *operation, unsigned *ways)
{
    for (unsigned signs = 0; signs < 1U << operation->count; signs++) {
        struct float_operand pair[2] = {given[0], given[1]};
        for (unsigned k = 0; k < 2; k++)
            pair[k].number = signs >> k & 1 ? -pair[k].number : pair[k].number;
        if (signs & ~call->signs_in_doubt || !gives(call, pair, pair + 1, operation->result))
            continue;
        if (!*ways)
            memcpy(operation->operands, pair, sizeof pair);
        *ways += !*ways || pair->number != operation->operands->number ||
                 (operation->count > 1 && pair[1].number != operation->operands[1].number);
    }
}

/* Returns in how many ways the candidates give the result, and stores the first. Two different
 * arguments must be all that has entered the call. */
static unsigned match(const struct walk *walk, const struct math_call *call,
                      struct float_operation *operation)
{
    operation->count = call->function->unary ? 1 : 2;
    unsigned unknown = count_unknown(call);
    unsigned count = unknown ? walk->candidate_count : 1, ways = 0;
    for (unsigned i = 0; i < count && (unknown < 2 || count <= 2); i++) {
        struct float_operand pair[2] = {walk->candidates[i],
                                        walk->candidates[unknown == 2 ? count - 1 - i : i]};
        for (unsigned k = 0; k < 2; k++)
            if (call->is_constant[k])
                pair[k] =
                    (struct float_operand){{.type = call->type}, .number = call->constants[k]};
        /* One value may be both arguments, or the other may be a constant that went unseen. */
        bool is_sure = unknown < 2 || count == 2 || pair->number == 0 || !isfinite(pair->number);
        if (is_sure)
            match_signs(call, pair, operation, &ways);
    }
    return ways;
}

static void begin_call(const struct traced_code *code, struct float_piece piece, const char *name,
                       struct float_operation *operation)
{
    snprintf(operation->name, sizeof operation->name, "%s", name);
    operation->is_function = true;
    operation->has_loose_operands = false;
    operation->type = piece.type;
    operation->result = number_of(code->trace, piece);
}

static const char *spoken_name(const struct math_function *function)
{
    return text_is(function->name, "/")   ? "a division"
           : text_is(function->name, "%") ? "a remainder"
                                          : function->name;
}

static void take_loosely(const struct walk *walk, const char *name,
                         struct float_operation *operation)
{
    snprintf(operation->name, sizeof operation->name, "%s", name);
    operation->has_loose_operands = true;
    operation->count = walk->candidate_count;
    memcpy(operation->operands, walk->candidates, sizeof walk->candidates);
}

static bool has_nan(const struct float_operation *operation)
{
    return isnan(operation->operands[0].number) ||
           (operation->count > 1 && isnan(operation->operands[1].number));
}

/* Those on the value's line, or if the code has no lines, all. Returns how many. */
static size_t calls_near(const struct traced_code *code, uint32_t value,
                         const struct model_line **row, const struct math_call **calls)
{
    *row = position_of(code, emu_trace_value(code->trace, value)->step);
    size_t count = code->model && code->model->producer ? 0 : code->calls->all.count;
    *calls = *row ? math_calls_on(code->calls, (*row)->line, &count) : code->calls->all.items;
    return count;
}

/* In Numba's kernels, a column is 1, or else a number of the adapter's. Triton's marked build has
 * none. */
static bool has_columns(const struct traced_code *code, const struct math_call *call)
{
    return call->column > 1 && code->model && !model_is_marked(code->model) &&
           (!code->model->is_python || code->model->is_triton);
}

bool arguments_prove_call(const struct traced_code *code, struct float_piece piece,
                          struct float_operation *operation)
{
    const struct model_line *row;
    const struct math_call *call;
    size_t count = calls_near(code, piece.value, &row, &call);
    for (; count && call->column != (row ? row->column : 0); count--)
        call++;
    if (!count || !(call->is_alone || call->is_first) ||
        float_family(call->type) != float_family(piece.type))
        return false;
    /* Without columns, `sqrt(x) if x >= 0 else nan` is all at one position. */
    if (!has_columns(code, call) &&
        math_calls_has_own(code->calls, float_pattern(piece_bits(code->trace, piece), piece.type)))
        return false;
    struct walk walk = {code,
                        .position = row,
                        .heeds_columns = true,
                        .type = call->type,
                        .takes_integer = call->function->takes_integer,
                        .wanted = count_unknown(call)};
    find_candidates(&walk, piece.value);
    bool can_apply = can_be_applied(call);
    if (!call->is_alone && (!can_apply || walk.candidate_count != walk.wanted))
        return false;
    begin_call(code, piece, call->function->name, operation);
    operation->type = call->type;
    unsigned ways = can_apply ? match(&walk, call, operation) : walk.candidate_count;
    if (!can_apply || (ways > 1 && !has_nan(operation)))
        take_loosely(&walk, spoken_name(call->function), operation);
    return ways;
}

/* A division is left out: it makes its results by arithmetic that speaks for itself. */
static const char *name_of_any(const struct math_call *calls, size_t count)
{
    const char *name = NULL;
    for (size_t i = 0; i < count; i++)
        if (!text_is(calls[i].function->name, "/"))
            name = !name || text_is(name, spoken_name(calls[i].function))
                       ? spoken_name(calls[i].function)
                       : "a math function";
    return name;
}

bool arguments_guess_call(const struct traced_code *code, struct float_piece piece,
                          struct float_operation *operation)
{
    const struct math_call *calls;
    struct walk walk = {code, .wanted = 1};
    size_t count = calls_near(code, piece.value, &walk.position, &calls);
    bool is_at_call = false;
    for (size_t i = 0; i < count; i++) {
        walk.wanted = count_unknown(&calls[i]) > 1 ? 2 : walk.wanted;
        walk.takes_integer |= calls[i].function->takes_integer;
        is_at_call |= !walk.position || !has_columns(code, &calls[i]) ||
                      calls[i].column == walk.position->column;
    }
    if (!is_at_call || !find_candidates(&walk, piece.value) || !walk.candidate_count)
        return false;
    const char *name = name_of_any(calls, count);
    begin_call(code, piece, "", operation);
    take_loosely(&walk, name ? name : "a division", operation);
    return true;
}

const char *arguments_function_near(const struct traced_code *code, uint32_t value)
{
    const struct model_line *row;
    const struct math_call *calls;
    size_t count = calls_near(code, value, &row, &calls);
    for (size_t i = 0; row && i < count; i++)
        if (calls[i].column == row->column && name_of_any(&calls[i], 1))
            return name_of_any(calls, count);
    return NULL;
}
