/* A launch under the debugger. Its work-groups run one at a time, in order, so stops repeat. */
#ifndef DEBUGGER_CORE_EXECUTION_H
#define DEBUGGER_CORE_EXECUTION_H

#include "base/buffer.h"
#include "dwarf/model/model.h"
#include "runtime/launch.h"

enum {
    /* Bytes in the general registers of the largest thread. */
    GRF_FILE_LIMIT = 256 * 64
};

/* A work item of the running group. */
struct lane {
    unsigned thread, index;
};

struct hardware_thread {
    struct emu_thread *emulated;
    /* Instructions, since the work-group began; and those without the vain tries at barriers, whose
     * number depends on the schedule. */
    uint64_t executed, retired;
    /* The lanes that have had their stop at the next instruction. */
    uint32_t reported;
    /* It has used up its time slice, and may be spinning until another thread does something. */
    bool has_yielded;
    /* The registers as they were at each call that has not returned. A callee may reuse any of
     * them, but the callers' variables are described in terms of these. */
    struct buffer callers;
};

struct execution {
    const struct launch *launch;
    const struct model *model;
    struct emu_group *group;
    bool borrows_group;
    struct entry_copy *entry_copy;
    /* The work items of the first group, by thread and lane, and the first one of the running
     * group. Any other follows from these with no division. */
    struct work_item *first_group, first_item;
    size_t group_size;
    uint64_t group_index;
    /* The launch has had its stop for a wrong sub-group size. */
    bool has_shown_size;
    unsigned thread_count;
    struct hardware_thread threads[];
};

/* The launch and the model are borrowed. */
struct execution *execution_create(const struct launch *launch, const struct model *model,
                                   struct error *error);
/* The same in a group of the caller's, which is borrowed too. */
struct execution *execution_create_in(const struct launch *launch, const struct model *model,
                                      struct emu_group *group, struct error *error);
void execution_destroy(struct execution *execution);

void execution_start_group(struct execution *execution, uint64_t index);

/* The running work-group at one moment, without global memory. NULL if memory ran out. */
struct execution_snapshot *execution_save(const struct execution *execution);
void execution_snapshot_destroy(struct execution_snapshot *snapshot);
size_t execution_snapshot_size(const struct execution_snapshot *snapshot);
void execution_restore(struct execution *execution, const struct execution_snapshot *snapshot);

/* As emu_thread_run, but it never returns EMU_STOP_CALL. */
enum emu_stop execution_run(struct execution *execution, unsigned thread,
                            struct emu_control *control, struct emu_fault *fault);

/* The registers of the frame that is `depth` calls deep, or NULL if there is none. Only the
 * innermost frame's are live. */
uint8_t *execution_registers(const struct execution *execution, unsigned thread, unsigned depth,
                             enum emu_register_file file, size_t *size);

/* The general registers as the thread began. They are good until the next call. */
const uint8_t *execution_entry_registers(const struct execution *execution, unsigned thread);

unsigned execution_call_depth(const struct execution *execution, unsigned thread);
enum emu_thread_state execution_state(const struct execution *execution, unsigned thread);
bool execution_has_started(const struct execution *execution, unsigned thread);
/* Whether the lane takes part in its thread's next instruction. */
bool execution_lane_is_active(const struct execution *execution, struct lane lane);
/* The offset at which the lane next runs. `depth` may be NULL. */
uint32_t execution_lane_offset(const struct execution *execution, struct lane lane,
                               unsigned *depth);
/* The first active lane of a hardware thread. */
struct lane execution_first_lane(const struct execution *execution, unsigned thread);
/* False if the lane runs none. */
bool execution_work_item(const struct execution *execution, struct lane lane,
                         struct work_item *item);

/* The lanes of a hardware thread that stop at a breakpoint. A program instance of Triton's stops as
 * a whole, and its first work item stands for it. */
static inline uint32_t execution_stopping_lanes(const struct execution *execution, unsigned thread)
{
    return model_is_marked(execution->model) ? thread == 0 : UINT32_MAX;
}

static inline uint32_t lane_bit(struct lane lane)
{
    return UINT32_C(1) << lane.index;
}

static inline bool lane_equals(struct lane a, struct lane b)
{
    return a.thread == b.thread && a.index == b.index;
}

#endif
