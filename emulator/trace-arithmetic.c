/* The values that an arithmetic instruction will make, and their inputs. */
#include <sys/param.h>

#include "base/text.h"
#include "emulator/trace-graph.h"

struct evaluation {
    struct emu_trace *trace;
    struct emu_thread *thread;
    const struct decoded *decoded;
    uint32_t grf_size;
    /* A sel that its predicate decides; that, or a move that changes no bits. */
    bool selects, may_copy;
};

static uint32_t read_element(const struct evaluation *evaluation, size_t offset, enum isa_type type,
                             uint8_t lane)
{
    bool is_raw = evaluation->may_copy && type == evaluation->decoded->operands->type;
    return trace_read_register(evaluation->trace, evaluation->thread, offset,
                               (struct emu_value){.size = type_size(type),
                                                  .lane = lane,
                                                  .type = is_raw ? TYPE_NONE : type});
}

static void add_operand(const struct evaluation *evaluation, const struct operand *operand,
                        unsigned channel, enum emu_role role, struct trace_inputs *inputs)
{
    const struct decoded *decoded = evaluation->decoded;
    size_t offset = emu_operand_place(&evaluation->thread->registers, decoded, operand, channel);
    uint8_t lane = trace_lane(&decoded->channels, channel);
    if (offset)
        trace_add_input(inputs, read_element(evaluation, offset, operand->type, lane), role);
    if (emu_operand_is_indirect(operand))
        trace_add_input(inputs,
                        read_element(evaluation,
                                     emu_operand_address_register(decoded, operand, channel),
                                     TYPE_UW, lane),
                        EMU_ROLE_ADDRESS);
}

/* It lies in the accumulators as the destination does in its own register. */
static struct operand implied_accumulator(const struct evaluation *evaluation)
{
    struct operand accumulator = evaluation->decoded->operands[0];
    unsigned start =
        accumulator.kind == OPERAND_REGISTER ? accumulator.offset % evaluation->grf_size : 0;
    accumulator.kind = OPERAND_REGISTER;
    accumulator.offset = (int16_t)(REGISTER_OFFSET(accumulators) + start);
    return accumulator;
}

static bool keeps_bits(const struct operand *from, const struct operand *to)
{
    return !from->negate && !from->absolute && !to->saturate &&
           (from->type == to->type || (!type_is_float(from->type) && !type_is_float(to->type)));
}

/* Returns whether the result is a copy. */
static bool add_sources(const struct evaluation *evaluation, unsigned channel, bool holds,
                        struct trace_inputs *inputs)
{
    const struct decoded *decoded = evaluation->decoded;
    unsigned chosen = evaluation->selects && !holds ? 2 : 1;
    for (unsigned i = 1; i < decoded->operand_count; i++)
        if (!evaluation->selects || i == chosen)
            add_operand(evaluation, &decoded->operands[i], channel, MIN(i - 1, EMU_ROLE_OTHER_DATA),
                        inputs);
    if (decoded->opcode->traits & ISA_READS_ACCUMULATOR) {
        struct operand accumulator = implied_accumulator(evaluation);
        add_operand(evaluation, &accumulator, channel, EMU_ROLE_OTHER_DATA, inputs);
    }
    return evaluation->may_copy && inputs->count &&
           keeps_bits(&decoded->operands[chosen], decoded->operands);
}

static void expect_at(const struct evaluation *evaluation, size_t offset, struct emu_value value,
                      const struct trace_inputs *inputs)
{
    if (offset && offset + value.size <= sizeof(struct registers))
        trace_expect(
            evaluation->trace,
            (struct trace_result){.bytes = register_at(&evaluation->thread->registers, offset)},
            value, inputs);
}

static void expect_flag(const struct evaluation *evaluation, unsigned channel,
                        const struct trace_inputs *inputs)
{
    const struct isa_channels *channels = &evaluation->decoded->channels;
    trace_expect(
        evaluation->trace,
        (struct trace_result){.bytes = (uint8_t *)evaluation->thread->registers.flags,
                              .flag_bit = 32 * channels->flag + channels->flag_bit + channel},
        (struct emu_value){
            .size = 1, .lane = trace_lane(channels, channel), .kind = EMU_VALUE_FLAG},
        inputs);
}

/* IGC moves whole registers of the lanes' own values with unmasked instructions. */
static uint8_t lane_of_sources(const struct evaluation *evaluation,
                               const struct trace_inputs *inputs)
{
    for (unsigned i = 0; evaluation->decoded->channels.count > 1 && i < inputs->count; i++) {
        const struct emu_value *source = &evaluation->trace->values.items[inputs->items[i].value];
        if (source->kind != EMU_VALUE_INITIAL && source->lane != EMU_ALL_LANES)
            return source->lane;
    }
    return EMU_ALL_LANES;
}

/* A channel that its predicate switches off keeps what it had, and does so because of the flag. */
static void trace_channel(const struct evaluation *evaluation, unsigned channel, bool holds)
{
    const struct decoded *decoded = evaluation->decoded;
    const struct operand *to = decoded->operands;
    const struct registers *registers = &evaluation->thread->registers;
    unsigned traits = decoded->opcode->traits;
    bool runs = holds || evaluation->selects;
    struct trace_inputs inputs;
    inputs.count = 0;
    struct emu_value value = {.size = type_size(to->type),
                              .lane = trace_lane(&decoded->channels, channel),
                              .kind = EMU_VALUE_COMPUTED,
                              .type = to->type};
    if (!runs)
        add_operand(evaluation, to, channel, EMU_ROLE_OTHER_DATA, &inputs);
    value.is_copy = !runs || add_sources(evaluation, channel, holds, &inputs);
    if (value.lane == EMU_ALL_LANES)
        value.lane = lane_of_sources(evaluation, &inputs);
    trace_add_predicate(evaluation->trace, evaluation->thread, &decoded->channels, channel,
                        &inputs);
    size_t offset = emu_operand_place(registers, decoded, to, channel);
    expect_at(evaluation, offset, value, &inputs);
    if (!runs)
        return;
    if (offset && traits & ISA_TWO_RESULTS)
        expect_at(evaluation,
                  offset + roundup((size_t)emu_operand_span(to, decoded->channels.count),
                                   evaluation->grf_size),
                  value, &inputs);
    if (decoded->writes_accumulator || traits & ISA_WRITES_ACCUMULATOR) {
        struct operand accumulator = implied_accumulator(evaluation);
        expect_at(evaluation, emu_operand_place(registers, decoded, &accumulator, channel), value,
                  &inputs);
    }
    if (decoded->condition && !(traits & ISA_SELECTS))
        expect_flag(evaluation, channel, &inputs);
}

/* The rows of A that dpasw takes from the other thread are not followed. */
static void trace_matrix_element(const struct evaluation *evaluation, size_t row, size_t column)
{
    const struct decoded *decoded = evaluation->decoded;
    const struct operand *d = &decoded->operands[ISA_MATRIX_D], *c = d + 1, *b = d + 2, *a = d + 3;
    size_t columns = decoded->channels.count, index = row * columns + column;
    size_t row_size = decoded->matrix.columns * type_bit_size(a->type) / 8;
    struct trace_inputs inputs = {0};
    if (c->kind == OPERAND_REGISTER)
        trace_add_input(&inputs,
                        read_element(evaluation, c->offset + index * type_size(c->type), c->type,
                                     EMU_ALL_LANES),
                        EMU_ROLE_SOURCE_0);
    for (size_t at = 4 * column; at < b->matrix_size; at += 4 * columns)
        trace_add_input(&inputs, read_element(evaluation, b->offset + at, TYPE_UD, EMU_ALL_LANES),
                        EMU_ROLE_OTHER_DATA);
    for (size_t at = row * row_size; at < MIN((row + 1) * row_size, a->matrix_size); at += 4)
        trace_add_input(&inputs, read_element(evaluation, a->offset + at, TYPE_UD, EMU_ALL_LANES),
                        EMU_ROLE_OTHER_DATA);
    expect_at(evaluation, d->offset + index * type_size(d->type),
              (struct emu_value){.size = type_size(d->type),
                                 .lane = column,
                                 .kind = EMU_VALUE_COMPUTED,
                                 .type = d->type},
              &inputs);
}

void trace_arithmetic(struct emu_trace *trace, struct emu_thread *thread,
                      const struct decoded *decoded)
{
    const struct isa_channels *channels = &decoded->channels;
    bool selects = text_is(decoded->name, "sel") && !decoded->condition;
    const struct evaluation evaluation = {
        trace,   thread,
        decoded, trace->setup.program->gpu->grf_size,
        selects, selects || text_starts_with(decoded->name, "mov")};
    if (decoded->opcode->traits & ISA_NO_DESTINATION || !decoded->operand_count)
        return;
    if (decoded->opcode->traits & ISA_MATRIX) {
        for (size_t i = 0; i < (size_t)decoded->matrix.rows * channels->count; i++)
            trace_matrix_element(&evaluation, i / channels->count, i % channels->count);
        return;
    }
    uint32_t holding = predicate_of(&thread->registers, channels);
    EACH_CHANNEL (i, unmasked_channels(&thread->registers, channels))
        trace_channel(&evaluation, i, holding >> i & 1);
}
