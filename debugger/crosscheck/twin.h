/* One build of a kernel, launched in a sandbox. Its bad accesses are dropped in silence. */
#ifndef DEBUGGER_CROSSCHECK_TWIN_H
#define DEBUGGER_CROSSCHECK_TWIN_H

#include <stdatomic.h>

#include "debugger/crosscheck/sandbox.h"
#include "emulator/trace.h"
#include "runtime/checks/finding.h"
#include "runtime/checks/kernel-facts.h"
#include "runtime/schedule.h"

#define TWIN_ALL_THREADS UINT32_MAX
#define TWIN_WRITER_LIMIT 256

/* Up to 8 bytes of one allocation. */
struct cell {
    uint64_t address;
    unsigned size;
};

/* Such as printf's buffer, in which each call reserves room with an atomic operation. */
static inline bool is_runtime_data(uint64_t address)
{
    return address >= RUNTIME_DATA_BASE && address < RUNTIME_HEAP_BASE;
}

struct twin {
    struct sandbox *sandbox;
    struct launch *launch;
    /* These two are the owner's to set. Any run is given up after that time. */
    const struct kernel_facts *facts;
    int64_t patience_ms;
    /* It has missed an allocation that the program has and the sandbox lacks. */
    atomic_bool needs_more_memory;
    /* twin_find_writers has ended before it had its answer. */
    bool has_given_up;

    struct emu_memory *memory;
    struct emu_guard guard;
    _Atomic uint64_t fault_count;
    struct solo *solo;
    struct buffer undo_log;
};

/* The sandbox must not be filled further while it lives. */
struct twin *twin_create(struct sandbox *sandbox, const struct loaded_kernel *kernel,
                         struct error *error);
/* It takes NULL. */
void twin_destroy(struct twin *twin);

/* It was built with an option that lets the compiler regroup floats. */
bool twin_has_fast_math(const struct twin *twin);

/* Runs all of it, and leaves its result in the sandbox. */
enum schedule_outcome twin_run(struct twin *twin, unsigned jobs, struct error *error);

/* The rest take the sandbox as it was before the launch, and leave it so. */

/* Runs the work-groups in order until the cell holds `last`, and stores those that changed it.
 * Returns how many. */
size_t twin_find_writers(struct twin *twin, struct cell cell, uint64_t last,
                         uint64_t groups[TWIN_WRITER_LIMIT]);

/* What a work-group does when it is the only one. */
struct solo {
    /* The caller sets these. `touch` may be NULL; it hears of each access to global memory. */
    uint64_t group;
    struct cell cell;
    void (*touch)(void *context, uint64_t address, size_t size);
    void *context;

    /* What it leaves in the cell, and who wrote that last. */
    uint64_t bits;
    struct spot writer;
    bool has_writer, has_finished, has_atomics;
    /* That store was sent for the whole thread; it was an atomic operation. */
    bool is_scalar, is_atomic;
};

void twin_run_alone(struct twin *twin, struct solo *solo);

/* A traced run of a work-group, or of one of its threads. */
struct traced_run {
    struct twin *twin;
    uint64_t group;
    uint32_t thread;
    struct cell cell;
    /* It is known not to end, so its beginning is enough. */
    bool is_endless;
    /* The amender may be NULL. It may use `trace`. */
    emu_trace_amender *amend;
    void *context;
    /* For emu_trace_replace_operand, unless the step is 0. */
    uint32_t step, operand;
    uint64_t operand_bits;

    /* The caller destroys it. */
    struct emu_trace *trace;
    /* As in struct solo, and the value that last wrote the cell's first byte. */
    uint64_t bits;
    uint32_t store;
    bool has_finished;
};

/* False if memory ran out. */
bool twin_trace(struct traced_run *run);

uint64_t cell_read(const uint8_t *allocation, const struct allocation_copy *copy, struct cell cell);

#endif
