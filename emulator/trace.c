#include "emulator/trace.h"

#include <sys/param.h>

#include "emulator/half.h"
#include "emulator/trace-graph.h"

static bool forgive(void *context, struct emu_thread *thread, const struct emu_fault *fault)
{
    const struct emu_guard *outer = ((struct emu_trace *)context)->outer;
    return outer && outer->forgive && outer->forgive(outer->context, thread, fault);
}

static void watch(void *context, const struct emu_batch *batch)
{
    struct emu_trace *trace = context;
    if (trace->outer && trace->outer->watch)
        trace->outer->watch(trace->outer->context, batch);
    trace_batch(trace, batch);
}

struct emu_trace *emu_trace_create(const struct emu_setup *setup, struct error *error)
{
    struct emu_trace *trace =
        calloc(1, sizeof *trace + setup->thread_count * sizeof *trace->threads);
    if (!trace) {
        error_no_memory(error);
        return NULL;
    }
    *trace = (struct emu_trace){
        *setup, {trace, forgive, .watch = watch}, setup->guard, .limit = EMU_TRACE_VALUE_LIMIT};
    trace->setup.guard = &trace->guard;
    trace->failed = !ARRAY_PUSH(NULL, &trace->values) || !ARRAY_PUSH(NULL, &trace->steps);
    trace->group = emu_group_create(&trace->setup, error);
    if (trace->group)
        return trace;
    emu_trace_destroy(trace);
    return NULL;
}

void emu_trace_destroy(struct emu_trace *trace)
{
    if (!trace)
        return;
    emu_group_destroy(trace->group);
    trace_free_shadow(trace);
    free(trace->values.items);
    free(trace->inputs.items);
    free(trace->steps.items);
    free(trace->results.items);
    free(trace);
}

struct emu_group *emu_trace_group(const struct emu_trace *trace)
{
    return trace->group;
}

void emu_trace_amend(struct emu_trace *trace, emu_trace_amender *amend, void *context)
{
    trace->amend = amend;
    trace->context = context;
}

void emu_trace_replace_operand(struct emu_trace *trace, uint32_t step, uint32_t value,
                               uint64_t bits)
{
    trace->replacement = (__typeof__(trace->replacement)){step, value, bits};
}

/* ---- One instruction ---- */

/* A branch with one channel decides for all lanes. */
static void note_decisions(struct emu_trace *trace, const struct emu_thread *thread,
                           const struct isa_channels *channels)
{
    uint32_t holding = predicate_of(&thread->registers, channels);
    bool is_for_all = channels->count == 1;
    EACH_CHANNEL (i, is_for_all ? 1 : unmasked_channels(&thread->registers, channels)) {
        struct trace_inputs inputs = {0};
        trace_add_predicate(trace, thread, channels, i, &inputs);
        trace_add(trace,
                  (struct emu_value){holding >> i & 1, .size = 1,
                                     .lane = is_for_all ? EMU_ALL_LANES : trace_lane(channels, i),
                                     .kind = EMU_VALUE_DECISION},
                  &inputs);
    }
}

/* IGC moves any bits as floats, and floats as integers. */
static void inherit_type(struct emu_trace *trace, struct emu_value *value)
{
    enum isa_type type = type_is_float(value->type) ? TYPE_NONE : value->type;
    for (unsigned i = 0; i < value->input_count; i++) {
        struct emu_input input = trace->inputs.items[value->first_input + i];
        const struct emu_value *source = &trace->values.items[input.value];
        if (input.role < EMU_ROLE_PREDICATE && source->size == value->size &&
            type_is_float(source->type))
            type = source->type;
    }
    value->type = type;
}

static bool may_amend(const struct emu_trace *trace, const struct emu_value *value)
{
    return trace->amend && (value->kind == EMU_VALUE_COMPUTED || value->kind == EMU_VALUE_FLAG ||
                            value->kind == EMU_VALUE_LOADED);
}

static void commit_flag(struct emu_trace *trace, struct traced_thread *thread,
                        const struct trace_result *result)
{
    struct emu_value *value = &trace->values.items[result->value];
    uint8_t *byte = result->bytes + result->flag_bit / 8, bit = 1 << result->flag_bit % 8;
    value->bits = (*byte & bit) != 0;
    if (may_amend(trace, value))
        value->bits = trace->amend(trace->context, result->value) & 1;
    *byte = value->bits ? *byte | bit : *byte & ~bit;
    thread->flags[result->flag_bit] = result->value;
}

static void commit(struct emu_trace *trace, struct emu_thread *thread,
                   const struct trace_result *result)
{
    struct traced_thread *traced = &trace->threads[thread->index];
    struct emu_value *value = &trace->values.items[result->value];
    if (value->kind == EMU_VALUE_FLAG) {
        commit_flag(trace, traced, result);
        return;
    }
    memcpy(&value->bits, result->bytes, value->size);
    if (value->is_copy)
        inherit_type(trace, value);
    if (may_amend(trace, value)) {
        value->bits = trace->amend(trace->context, result->value);
        memcpy(result->bytes, &value->bits, value->size);
    }
    size_t first = 8 * ((uintptr_t)result->bytes - (uintptr_t)thread->registers.flags);
    for (size_t i = first; i < TRACE_FLAG_BITS && i < first + 8 * (size_t)value->size; i++)
        traced->flags[i] = result->value;
    trace_write(trace, result->bytes, result->size, result->value);
}

static void follow_calls(struct emu_trace *trace, const struct emu_thread *thread)
{
    struct traced_thread *traced = &trace->threads[thread->index];
    if (thread->depth > traced->depth)
        traced->call = (uint32_t)trace->steps.count - 1;
    else if (thread->depth < traced->depth)
        traced->call = trace->steps.items[traced->call].call;
    traced->depth = thread->depth;
}

enum emu_stop emu_trace_step(struct emu_trace *trace, struct emu_thread *thread,
                             struct emu_fault *fault)
{
    const struct instruction *instruction = thread->next;
    const struct decoded *decoded = instruction->decoded;
    struct traced_thread *traced = &trace->threads[thread->index];
    traced->depth = thread->depth;
    trace->results.count = 0;
    trace->known_channels = 0;
    trace->failed |= !ARRAY_APPEND(
        NULL, &trace->steps,
        {instruction->offset, traced->call, thread->index, first_active_lane(thread)});
    enum isa_kind kind = emu_instruction_is_refused(instruction) ? ISA_WAIT : decoded->opcode->kind;
    if (kind == ISA_ARITHMETIC)
        trace_arithmetic(trace, thread, decoded);
    else if (kind != ISA_WAIT && decoded->channels.predicate)
        note_decisions(trace, thread, &decoded->channels);

    enum emu_stop stop = emu_thread_run(thread, &(struct emu_control){.budget = 1}, fault);
    if (stop == EMU_STOP_FAULT || stop == EMU_STOP_BARRIER || trace->failed)
        return stop;
    if (kind == ISA_SEND)
        trace_end_send(trace, thread, instruction);
    FOR_EACH (result, &trace->results)
        commit(trace, thread, result);
    follow_calls(trace, thread);
    return stop;
}

/* ---- The group ---- */

bool emu_trace_is_full(const struct emu_trace *trace)
{
    return trace->failed || trace->values.count >= trace->limit ||
           trace->steps.count >= EMU_TRACE_VALUE_LIMIT;
}

void emu_trace_end_after(struct emu_trace *trace, uint32_t count)
{
    trace->limit = MIN(trace->limit, trace->values.count + count);
}

static enum emu_stop run_time_slice(struct emu_trace *trace, struct emu_thread *thread,
                                    struct emu_fault *fault)
{
    enum emu_stop stop = EMU_STOP_BUDGET;
    for (int i = 0; i < TIME_SLICE && stop == EMU_STOP_BUDGET && !emu_trace_is_full(trace); i++)
        stop = emu_trace_step(trace, thread, fault);
    return stop;
}

enum emu_stop emu_trace_run(struct emu_trace *trace, struct emu_thread *thread,
                            struct emu_fault *fault)
{
    struct emu_group *group = trace->group;
    while (!emu_trace_is_full(trace)) {
        bool ran = false;
        for (struct emu_thread *next = group->threads; next < group->threads + group->thread_count;
             next++) {
            if ((thread && next != thread) || thread_state(next) != EMU_THREAD_READY)
                continue;
            if (run_time_slice(trace, next, fault) == EMU_STOP_FAULT)
                return EMU_STOP_FAULT;
            ran = true;
        }
        if (ran)
            continue;
        if (thread)
            return thread->done ? EMU_STOP_DONE : EMU_STOP_BARRIER;
        enum emu_stop stop = emu_group_check_deadlock(group, fault);
        if (stop != EMU_STOP_BARRIER)
            return stop;
    }
    return EMU_STOP_BUDGET;
}

/* ---- Reading it ---- */

uint32_t emu_trace_value_count(const struct emu_trace *trace)
{
    return (uint32_t)trace->values.count;
}

const struct emu_value *emu_trace_value(const struct emu_trace *trace, uint32_t value)
{
    return &trace->values.items[value];
}

const struct emu_input *emu_trace_inputs(const struct emu_trace *trace, uint32_t value)
{
    const struct emu_value *found = &trace->values.items[value];
    return found->input_count ? &trace->inputs.items[found->first_input] : NULL;
}

const struct emu_step *emu_trace_step_at(const struct emu_trace *trace, uint32_t step)
{
    return &trace->steps.items[step];
}

double emu_value_as_float(uint64_t bits, enum isa_type type)
{
    switch (type) {
    case TYPE_DF:
        return double_of_bits(bits);
    case TYPE_HF:
        return emu_half_to_float((uint16_t)bits);
    case TYPE_BF8:
        return emu_half_to_float((uint16_t)(bits << 8));
    case TYPE_BF:
        return float_of_bits((uint32_t)bits << 16);
    default:
        return float_of_bits((uint32_t)bits);
    }
}
