/* The dynamic dependence graph of one work-group: each value that a lane made, and the values that
 * it was made from, through registers and all kinds of memory.
 *
 * A spill or fill makes no value. What a sampler, a typed read or a rearranging 2-D block loads
 * depends only on its addresses. A traced group runs about a hundred times slower than a plain one.
 */
#ifndef EMULATOR_TRACE_H
#define EMULATOR_TRACE_H

#include "emulator/guard.h"
#include "isa/type.h"

/* Of values, and of steps. A full trace takes about 500 MiB, and more if many values are results of
 * dpas, each of which has some twenty inputs. */
#define EMU_TRACE_VALUE_LIMIT (UINT32_C(12) << 20)
/* The lane of what an unmasked instruction makes for the whole thread, and not from one lane's
 * value. */
#define EMU_ALL_LANES UINT8_MAX

enum __attribute__((packed)) emu_value_kind {
    /* It was there when the trace began: an argument, an id, or the contents of memory. */
    EMU_VALUE_INITIAL,
    EMU_VALUE_COMPUTED,
    /* An operand that is a part of one value, or is put together from several. */
    EMU_VALUE_REPACKED,
    /* One bit of a flag register. */
    EMU_VALUE_FLAG,
    /* Whether the predicate of a branch or a message held. Nothing has it as an input. */
    EMU_VALUE_DECISION,
    EMU_VALUE_LOADED,
    EMU_VALUE_STORED,
    /* A store or an atomic operation that faulted and was left out. It has no bits. */
    EMU_VALUE_DROPPED,
    /* What an atomic operation leaves in memory, and the old value that it returns. */
    EMU_VALUE_ATOMIC,
    EMU_VALUE_RETURNED,
};

/* Values are numbered from 1, in the order in which they were made; 0 stands for none. */
struct emu_value {
    uint64_t bits;
    /* With `is_in_memory`: in `space`, where it was read or written. */
    uint64_t address;
    /* For an initial or repacked value, the step that read it. */
    uint32_t step;
    uint32_t first_input;
    uint8_t input_count;
    /* In bytes, up to 8. A flag and a decision have 1. */
    uint8_t size;
    uint8_t lane;
    enum emu_value_kind kind;
    /* A copy is a float if and only if its source is, whatever its instruction calls it. Bytes
     * that have only been moved are TYPE_NONE, or an integer. */
    enum isa_type type;
    uint8_t space;
    /* Of a repacked operand: the byte of its first input at which it begins. */
    uint8_t first_byte;
    bool is_in_memory : 1;
    /* Its one source has the same bits, but for their extension or truncation. */
    bool is_copy : 1;
    /* Of an atomic operation: the result depends on the order, as for an exchange or a float sum.
     */
    bool is_order_dependent : 1;
};

enum emu_role {
    /* These three are the instruction's sources, by position. An immediate has no value. */
    EMU_ROLE_SOURCE_0,
    EMU_ROLE_SOURCE_1,
    EMU_ROLE_SOURCE_2,
    /* The accumulator, a matrix's element, a part that is repacked, or what was there before. */
    EMU_ROLE_OTHER_DATA,
    /* IGC combines the flags of all lanes as one word, so the inputs of a predicate can lead to
     * the flags of other lanes. Whoever follows one lane leaves those out. */
    EMU_ROLE_PREDICATE,
    EMU_ROLE_ADDRESS,
};

struct emu_input {
    uint32_t value : 28, role : 4;
};

/* One instruction of one thread. */
struct emu_step {
    uint32_t offset;
    /* The step of the innermost call that it is inside, or 0. */
    uint32_t call;
    uint16_t thread;
    /* The first that was active. */
    uint8_t lane;
};

struct emu_trace;

/* The setup is copied. Its guard, if it has one, is still asked to forgive and to watch. */
struct emu_trace *emu_trace_create(const struct emu_setup *setup, struct error *error);
/* It takes NULL. */
void emu_trace_destroy(struct emu_trace *trace);
/* The group that it traces. The caller starts or restores it, once, before the first step. */
struct emu_group *emu_trace_group(const struct emu_trace *trace);

/* Called for each computed value, flag and loaded value, once its instruction has run. If the bits
 * that it returns differ, they replace the value in the registers and in the trace. */
typedef uint64_t emu_trace_amender(void *context, uint32_t value);
void emu_trace_amend(struct emu_trace *trace, emu_trace_amender *amend, void *context);

/* When that step reads the value from a register, the register gets those bits first. The trace is
 * not told: the value's later uses still have it as their input. */
void emu_trace_replace_operand(struct emu_trace *trace, uint32_t step, uint32_t value,
                               uint64_t bits);

/* Runs one instruction, as emu_thread_run does with a budget of 1. */
enum emu_stop emu_trace_step(struct emu_trace *trace, struct emu_thread *thread,
                             struct emu_fault *fault);
/* Runs the threads in the order of emu_group_run, or only `thread` unless that is NULL, until
 * EMU_STOP_DONE or EMU_STOP_FAULT. It gives EMU_STOP_BUDGET if the trace is full or was ended, and
 * EMU_STOP_BARRIER if the one thread waits for others. */
enum emu_stop emu_trace_run(struct emu_trace *trace, struct emu_thread *thread,
                            struct emu_fault *fault);
/* Makes emu_trace_run return after that many more values. */
void emu_trace_end_after(struct emu_trace *trace, uint32_t count);
/* It has reached its limit, or memory has run out. What it has so far is right, but it must not
 * take another step. */
bool emu_trace_is_full(const struct emu_trace *trace);

/* Makes room, so that a group with more values can be traced piece by piece. `keeps` is asked about
 * each value that some byte is still part of, in rising order, while the graph is whole. Those that
 * it wants are numbered again from 1, and lose their inputs. What else is read later is initial.
 * Steps keep their numbers, and still count against their limit. */
void emu_trace_forget(struct emu_trace *trace, bool (*keeps)(void *context, uint32_t value),
                      void *context);
/* The caller has changed up to 8 bytes. Returns the initial value that they are from now on. */
uint32_t emu_trace_note_change(struct emu_trace *trace, const uint8_t *bytes, size_t size);

/* One more than the last value's number. */
uint32_t emu_trace_value_count(const struct emu_trace *trace);
/* These are good until the next step. */
const struct emu_value *emu_trace_value(const struct emu_trace *trace, uint32_t value);
const struct emu_input *emu_trace_inputs(const struct emu_trace *trace, uint32_t value);
const struct emu_step *emu_trace_step_at(const struct emu_trace *trace, uint32_t step);

#define EACH_INPUT(input, trace, number)                                                           \
    for (const struct emu_input *                                                                  \
             input = emu_trace_inputs(trace, number),                                              \
            *end_of_inputs = (input) ? (input) + emu_trace_value(trace, number)->input_count       \
                                     : NULL;                                                       \
         (input) != end_of_inputs; (input)++)

/* The value that a byte is part of now, or 0 if the trace has not met it. `byte` points into what
 * emu_thread_registers, emu_thread_view or a region gives. Flags are not found. */
uint32_t emu_trace_value_at(const struct emu_trace *trace, const uint8_t *byte);

/* As a number, if its type is one of floats. */
double emu_value_as_float(uint64_t bits, enum isa_type type);

#endif
