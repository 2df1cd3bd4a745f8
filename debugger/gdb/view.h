/* What one GDB thread sees: x86-64 registers as dwarf/write/host-frame.h lays them down, and one
 * address space that holds the GPU's memories and the things in debugger/remote/addresses.h. */
#ifndef DEBUGGER_GDB_VIEW_H
#define DEBUGGER_GDB_VIEW_H

#include "debugger/gdb/session.h"
#include "debugger/remote/addresses.h"
#include "dwarf/write/host-frame.h"

/* rax to r15, then rip, in the order of GDB's "g" packet. */
enum {
    VIEW_REGISTER_COUNT = 17
};

struct view {
    struct session *session;
    /* If it is not, this is the host thread. */
    bool is_work_item;
    struct lane lane;
    /* GDB's id, or 0. */
    uint32_t thread;
};

struct view view_of_thread(struct session *session, uint32_t thread);
struct view view_of_lane(struct session *session, struct lane lane);

void view_registers(const struct view *view, uint64_t registers[VIEW_REGISTER_COUNT]);

/* Room for things that are made when they are read. */
union made_bytes {
    struct host_data data;
    struct host_frame_record record;
};

/* The bytes from `address` on, which may lie in `made`. */
struct span view_find(const struct view *view, uint64_t address, union made_bytes *made);
/* As address_to_storage. */
bool view_storage(const struct view *view, uint64_t address, struct storage *storage);

uint64_t view_tracked_address(const struct tracked_variable *tracked);
/* The tracked variable that holds `address`, or NULL. */
struct tracked_variable *view_tracked_at(const struct view *view, uint64_t address);
/* The call depth of the frame whose HOST_REGISTER_RECORD has that value. */
unsigned view_frame_depth(uint64_t record);

#endif
