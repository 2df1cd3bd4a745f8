#include "runtime/nan/origins.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"

/* From a select to the operands of its comparison. */
#define PREDICATE_DEPTH 4

void origins_deinit(struct origins *origins)
{
    free(origins->makings.items);
    free(origins->known);
    free(origins->kept.items);
    free(origins->waiting.items);
}

static uint32_t *slot_of(const struct origins *origins, struct float_piece piece)
{
    return &origins->known[piece.value].of[float_family(piece.type)][piece.end / 2 - 1];
}

/* A chain may be millions long, so there is no recursion: a piece that is not settled is put on
 * the stack, and whatever asked for it is worked out again afterwards. */
static uint32_t ask(struct origins *origins, struct float_piece piece)
{
    uint32_t origin = *slot_of(origins, piece);
    if (!origin)
        origins->failed |= !ARRAY_APPEND(NULL, &origins->waiting, piece);
    return origin;
}

/* Of two that were made, the earlier. */
static uint32_t better(uint32_t a, uint32_t b)
{
    return a >= ORIGIN_MADE && b >= ORIGIN_MADE ? MIN(a, b) : MAX(a, b);
}

static uint32_t note_making(struct origins *origins, uint32_t id,
                            const struct float_operation *operation, uint32_t earlier)
{
    const struct emu_value *value = emu_trace_value(origins->code.trace, id);
    struct making making = {value->step, value->lane, isnan(operation->result),
                            .earlier = earlier >= ORIGIN_MADE ? earlier : 0};
    SCOPED(buffer) text = {0};
    operation_put(operation, &text);
    const char *around =
        operation->is_function ? NULL : arguments_function_near(&origins->code, id);
    if (around && !(text_starts_with(buffer_text(&text), around) &&
                    buffer_text(&text)[strlen(around)] == '('))
        buffer_printf(&text, ", perhaps inside %s", around);
    snprintf(making.operation, sizeof making.operation, "%s", buffer_text(&text));
    origins->failed |= !ARRAY_APPEND(NULL, &origins->makings, making);
    return origins->failed ? ORIGIN_NO_FLOAT : ORIGIN_MADE + (uint32_t)origins->makings.count - 1;
}

/* A NaN comes from a NaN, and an infinity from an infinity. Otherwise it is made here. */
static uint32_t origin_of_result(struct origins *origins, uint32_t id,
                                 const struct float_operation *operation)
{
    size_t waiting = origins->waiting.count;
    uint32_t of_nans = 0, of_infinities = 0;
    for (unsigned i = 0; i < operation->count; i++) {
        const struct float_operand *operand = &operation->operands[i];
        if (isfinite(operand->number) || float_family(operand->piece.type) == FAMILY_COUNT)
            continue;
        uint32_t origin = operand->piece.value ? ask(origins, operand->piece) : ORIGIN_LITERAL;
        /* Bits that an integer instruction built are a float once they are used as one. */
        origin = MAX(origin, ORIGIN_LITERAL);
        if (isnan(operand->number))
            of_nans = better(of_nans, origin);
        else
            of_infinities = better(of_infinities, origin);
    }
    uint32_t inherited = isnan(operation->result) ? of_nans : of_infinities;
    if (origins->waiting.count > waiting || inherited)
        return inherited;
    return note_making(origins, id, operation, isnan(operation->result) ? of_infinities : 0);
}

/* Of whichever of its pieces are of that class. */
static uint32_t origin_within(struct origins *origins, uint32_t id, enum isa_type type,
                              enum float_class class)
{
    const struct emu_value *value = emu_trace_value(origins->code.trace, id);
    uint32_t origin = 0;
    for (unsigned end = 2; end <= value->size; end += 2) {
        struct float_piece piece = {id, end, type};
        if (piece_class(origins->code.trace, piece) == class)
            origin = better(origin, ask(origins, piece));
    }
    return origin;
}

/* `isnan(x) ? NAN : y` hands on the NaN of x. That is how a float is rounded to a bfloat16. */
static uint32_t origin_of_tested(struct origins *origins, uint32_t id, uint8_t lane, unsigned depth)
{
    const struct emu_trace *trace = origins->code.trace;
    const struct emu_value *value = emu_trace_value(trace, id);
    const struct emu_input *inputs = emu_trace_inputs(trace, id);
    bool is_flag = value->kind == EMU_VALUE_FLAG;
    uint32_t origin = 0;
    for (unsigned i = 0; depth && i < value->input_count; i++) {
        const struct emu_value *input = emu_trace_value(trace, inputs[i].value);
        enum isa_type type = type_is_float(input->type) ? input->type
                             : input->size == 8         ? TYPE_DF
                                                        : TYPE_F;
        if (input->lane != lane && input->lane != EMU_ALL_LANES)
            continue;
        if (is_flag && input->size == type_size(type) &&
            float_class_of(input->bits, type) == FLOAT_NAN)
            origin = better(origin,
                            ask(origins, (struct float_piece){inputs[i].value, input->size, type}));
        else if (!is_flag && (depth < PREDICATE_DEPTH || inputs[i].role == EMU_ROLE_PREDICATE))
            origin = better(origin, origin_of_tested(origins, inputs[i].value, lane, depth - 1));
    }
    return origin;
}

/* If the value's parts lie side by side: the piece in the one that has its last byte. */
static bool find_part(const struct emu_trace *trace, struct float_piece *piece)
{
    const struct emu_value *value = emu_trace_value(trace, piece->value);
    const struct emu_input *inputs = emu_trace_inputs(trace, piece->value);
    struct float_piece part = {0};
    unsigned start = 0;
    for (unsigned i = 0; value->kind == EMU_VALUE_REPACKED && i < value->input_count; i++) {
        unsigned size = emu_trace_value(trace, inputs[i].value)->size;
        if (piece->end >= start + 2 && piece->end <= start + size && start % 2 == 0)
            part = (struct float_piece){inputs[i].value, piece->end - start, piece->type};
        start += size;
    }
    if (part.value && start == value->size)
        *piece = part;
    return part.value && start == value->size;
}

static uint32_t origin_of_bits(struct origins *origins, struct float_piece piece)
{
    const struct emu_trace *trace = origins->code.trace;
    const struct emu_value *value = emu_trace_value(trace, piece.value);
    enum float_class class = piece_class(trace, piece);
    if (find_part(trace, &piece))
        return ask(origins, piece);
    uint32_t origin = 0;
    EACH_INPUT (input, trace, piece.value) {
        struct float_piece same = {input->value, piece.end, piece.type};
        if (input->role >= EMU_ROLE_PREDICATE)
            continue;
        if (value->is_copy && piece.end <= emu_trace_value(trace, same.value)->size)
            origin = ask(origins, same);
        else
            origin = better(origin, origin_within(origins, same.value, piece.type, class));
    }
    if (value->kind == EMU_VALUE_LOADED && !origin)
        return ORIGIN_INPUT;
    if (class == FLOAT_NAN && origin <= ORIGIN_LITERAL && value->kind == EMU_VALUE_COMPUTED)
        origin =
            better(origin, origin_of_tested(origins, piece.value, value->lane, PREDICATE_DEPTH));
    return origin ? origin : ORIGIN_LITERAL;
}

/* A constant that the kernel does not have is the library's. It is returned by the first
 * instruction that gives it to one lane, since a constant for all is loaded far ahead. */
static uint32_t origin_of_literal(struct origins *origins, struct float_piece piece)
{
    const struct traced_code *code = &origins->code;
    enum float_pattern pattern = float_pattern(piece_bits(code->trace, piece), piece.type);
    const struct emu_value *value = emu_trace_value(code->trace, piece.value);
    bool is_first = value->kind == EMU_VALUE_COMPUTED && value->lane != EMU_ALL_LANES;
    struct float_operation call;
    if (!is_first || math_calls_has_own(code->calls, pattern) ||
        !arguments_guess_call(code, piece, &call))
        return ORIGIN_LITERAL;
    return origin_of_result(origins, piece.value, &call);
}

/* IGC divides by multiplying with the reciprocal, whose infinity or zero is no value of the user's.
 */
static void restore_division(const struct traced_code *code, uint32_t id,
                             struct float_operation *product)
{
    for (unsigned i = 0; i < 2 && product->count == 2 && text_is(product->name, "mul"); i++) {
        const struct float_operand *factor = &product->operands[i];
        struct float_operation inverse;
        double divisor = 1 / factor->number;
        if ((divisor != 0 && factor->number != 0) || factor->piece.value < code->first_whole ||
            operation_read(code->trace, code->launch->kernel->program, factor->piece.value,
                           &inverse) != OPERATION_ON_FLOATS ||
            !text_is(inverse.name, "math.inv") || !inverse.count ||
            fabs(inverse.operands->number) != fabs(divisor) ||
            !traced_share_line(code, id, factor->piece.value))
            continue;
        inverse.operands->number = divisor;
        product->operands[0] = product->operands[1 - i];
        product->operands[1] = inverse.operands[0];
        product->is_function = true;
        snprintf(product->name, sizeof product->name, "/");
    }
}

static bool is_whole_float(const struct emu_value *value, struct float_piece piece)
{
    return piece.end == value->size && float_family(piece.type) == float_family(value->type);
}

static uint32_t work_out(struct origins *origins, struct float_piece piece)
{
    const struct traced_code *code = &origins->code;
    const struct emu_value *value = emu_trace_value(code->trace, piece.value);
    struct float_operation operation;
    if (piece.value < code->first_whole || value->kind == EMU_VALUE_INITIAL)
        return traced_is_in_constants(code, value) ? ORIGIN_LITERAL : ORIGIN_INPUT;
    if (value->kind == EMU_VALUE_COMPUTED && piece.end == value->size &&
        arguments_prove_call(code, piece, &operation))
        return origin_of_result(origins, piece.value, &operation);
    enum operation_kind kind =
        operation_read(code->trace, code->launch->kernel->program, piece.value, &operation);
    if (kind == OPERATION_ON_FLOATS)
        restore_division(code, piece.value, &operation);
    if (kind != OPERATION_ON_BITS)
        return kind == OPERATION_ON_FLOATS && is_whole_float(value, piece) &&
                       !isfinite(operation.result)
                   ? origin_of_result(origins, piece.value, &operation)
                   : ORIGIN_NO_FLOAT;
    size_t waiting = origins->waiting.count;
    uint32_t origin = origin_of_bits(origins, piece);
    return origin == ORIGIN_LITERAL && origins->waiting.count == waiting
               ? origin_of_literal(origins, piece)
               : origin;
}

static bool prepare(struct origins *origins)
{
    if (origins->known)
        return true;
    origins->known = calloc(emu_trace_value_count(origins->code.trace), sizeof *origins->known);
    origins->code.first_whole = 1 + (uint32_t)origins->kept.count;
    if (origins->known && origins->kept.count)
        memcpy(origins->known + 1, origins->kept.items,
               origins->kept.count * sizeof *origins->known);
    origins->kept.count = 0;
    return origins->known;
}

uint32_t origins_find(struct origins *origins, struct float_piece piece)
{
    origins->failed |= !prepare(origins);
    if (!origins->failed)
        ask(origins, piece);
    for (size_t count; !origins->failed && (count = origins->waiting.count);) {
        struct float_piece next = origins->waiting.items[count - 1];
        uint32_t *slot = slot_of(origins, next);
        uint32_t origin = *slot ? *slot : work_out(origins, next);
        if (origins->waiting.count == count) {
            *slot = origin;
            origins->waiting.count--;
        }
    }
    return origins->failed ? ORIGIN_NO_FLOAT : *slot_of(origins, piece);
}

static bool holds_made(void *context, uint32_t id)
{
    static const enum isa_type types[] = {TYPE_HF, TYPE_F, TYPE_DF};
    struct origins *origins = context;
    const struct emu_value *value = emu_trace_value(origins->code.trace, id);
    bool is_made = false;
    for (size_t i = 0; i < COUNT_OF(types) && value->kind != EMU_VALUE_INITIAL; i++)
        for (unsigned end = 2; end <= value->size; end += 2) {
            struct float_piece piece = {id, end, types[i]};
            bool may_be = !type_is_float(value->type) || is_whole_float(value, piece);
            if (may_be && piece_class(origins->code.trace, piece))
                is_made |= origins_find(origins, piece) >= ORIGIN_MADE;
        }
    if (is_made)
        origins->failed |= !ARRAY_APPEND(NULL, &origins->kept, origins->known[id]);
    return is_made && !origins->failed;
}

void origins_forget(struct origins *origins, struct emu_trace *trace)
{
    origins->failed |= !prepare(origins);
    emu_trace_forget(trace, holds_made, origins);
    free(origins->known);
    origins->known = NULL;
}
