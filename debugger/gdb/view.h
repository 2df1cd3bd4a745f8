/* What one GDB thread sees: x86-64 registers as dwarf/write/host-frame.h lays them down, and one
 * address space that holds the GPU's memories and the things in addresses.h. */
#ifndef DEBUGGER_GDB_VIEW_H
#define DEBUGGER_GDB_VIEW_H

#include "debugger/gdb/session.h"

/* rax to r15, then rip, in the order of GDB's "g" packet. */
enum {
    VIEW_REGISTER_COUNT = 17
};

struct view {
    const struct process *process;
    /* If it is not, this is the host thread. */
    bool is_work_item;
    struct lane lane;
    /* GDB's id, or 0. */
    uint32_t thread;
    /* Set inside view_writable. */
    bool writes;
};

struct view view_of_thread(const struct session *session, uint32_t thread);
struct view view_of_lane(const struct session *session, struct lane lane);

void view_registers(const struct view *view, uint64_t registers[VIEW_REGISTER_COUNT]);

/* Returns how many bytes could be read. */
size_t view_read(const struct view *view, uint64_t address, void *bytes, size_t size);
/* The live bytes, if all of them may be changed; else NULL. */
uint8_t *view_writable(const struct view *view, uint64_t address, size_t size);

/* What an address stands for, if it is a memory or a general register of the running launch. */
bool view_place(const struct view *view, uint64_t address, struct watched_place *place);
/* Where a space of the model's places begins, for the frame at `depth`. */
uint64_t view_space_address(const struct view *view, enum place_space space, unsigned depth);
/* The call depth of the frame whose HOST_REGISTER_RECORD has that value. */
unsigned view_frame_depth(uint64_t record);

/* Those of the `lanes` that the breakpoint's conditions let stop. They are active lanes of the
 * view's hardware thread, and so is the view's own. */
uint32_t view_may_stop_at(const struct view *view, const struct breakpoint *breakpoint,
                          uint32_t lanes);

#endif
