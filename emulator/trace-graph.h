/* A trace's storage: its values, and the shadow that says which of them each byte is part of. */
#ifndef EMULATOR_TRACE_GRAPH_H
#define EMULATOR_TRACE_GRAPH_H

#include "emulator/thread.h"
#include "emulator/trace.h"

#define TRACE_FLAG_BITS (8 * sizeof((struct registers *)0)->flags)
/* A result of dpas has the most: a row, a column and the addend. */
#define TRACE_MAX_INPUTS 40

/* All zeros for a byte that the trace has not met. */
struct shadow_byte {
    uint32_t value : 28, index : 4;
};

struct trace_inputs {
    struct emu_input items[TRACE_MAX_INPUTS];
    unsigned count;
};

/* A value of the running instruction. It reaches the shadow, and gets its bits, once that has run.
 */
struct trace_result {
    uint32_t value;
    /* For a flag, the first byte of the flag registers. */
    uint8_t *bytes;
    uint8_t flag_bit;
    /* A register's slot may be larger than what is loaded into it. */
    uint8_t size;
};

struct traced_thread {
    uint32_t flags[TRACE_FLAG_BITS];
    /* As in struct emu_step, and the depth that it was noted at. */
    uint32_t call;
    unsigned depth;
};

struct emu_trace {
    struct emu_setup setup;
    struct emu_guard guard;
    const struct emu_guard *outer;
    struct emu_group *group;
    emu_trace_amender *amend;
    void *context;
    struct {
        uint32_t step, value;
        uint64_t bits;
    } replacement;

    ARRAY(struct emu_value) values;
    ARRAY(struct emu_input) inputs;
    ARRAY(struct emu_step) steps;
    ARRAY(struct trace_result) results;
    uint32_t limit;
    bool failed;
    /* The channels of the running send that have been in a batch whose registers are known. */
    uint32_t known_channels;

    /* The shadow's pages, by their host address: an open hash table. */
    struct shadow_page **pages, *last_page;
    size_t page_count, page_capacity;
    struct traced_thread threads[];
};

/* Appends a value of the latest step, and returns its number; 0 if memory ran out. `inputs` may be
 * NULL. */
uint32_t trace_add(struct emu_trace *trace, struct emu_value value,
                   const struct trace_inputs *inputs);
/* It takes the value 0, and adds nothing then. */
void trace_add_input(struct trace_inputs *inputs, uint32_t value, enum emu_role role);

/* The value of up to 8 bytes as they are now, which is made if there is none: from `like`, as an
 * initial or a repacked one. */
uint32_t trace_read(struct emu_trace *trace, const uint8_t *bytes, struct emu_value like);
/* The same at an offset in a thread's registers, flags included. */
uint32_t trace_read_register(struct emu_trace *trace, const struct emu_thread *thread,
                             size_t offset, struct emu_value like);
void trace_write(struct emu_trace *trace, const uint8_t *bytes, size_t size, uint32_t value);
void trace_copy(struct emu_trace *trace, const uint8_t *to, const uint8_t *from, size_t size);
void trace_free_shadow(struct emu_trace *trace);

/* Adds a value that the running instruction will leave in those bytes. */
void trace_expect(struct emu_trace *trace, struct trace_result result, struct emu_value value,
                  const struct trace_inputs *inputs);
/* Adds the flags that a channel's predicate reads. */
void trace_add_predicate(const struct emu_trace *trace, const struct emu_thread *thread,
                         const struct isa_channels *channels, unsigned channel,
                         struct trace_inputs *inputs);

/* Before an instruction of that kind runs. */
void trace_arithmetic(struct emu_trace *trace, struct emu_thread *thread,
                      const struct decoded *decoded);
/* For each batch of a send, and then after its last. */
void trace_batch(struct emu_trace *trace, const struct emu_batch *batch);
void trace_end_send(struct emu_trace *trace, struct emu_thread *thread,
                    const struct instruction *send);

static inline uint8_t trace_lane(const struct isa_channels *channels, unsigned channel)
{
    return channels->unmasked ? EMU_ALL_LANES : (uint8_t)(channels->first + channel);
}

#endif
