/* A launch under the debugger's core, with no GDB and no compiler: two work-groups of two SIMD16
 * threads run this kernel, whose machine code and model are written by hand.
 *
 *      1  i = global_id(0)
 *      2  x = 3 * i
 *      3  y = next(x)
 *      4  (x moves to another register)
 *      5  x += y
 *      6  out[i] = x
 *      7  return
 *     11  next:   y = x + 1
 *     12          spoil()                inlined; its line 21 overwrites the caller's x
 *     13          put x back, and return
 */
#ifndef TESTS_UNIT_DEBUGGER_RIG_H
#define TESTS_UNIT_DEBUGGER_RIG_H

#include "debugger/core/debugger.h"
#include "debugger/core/value.h"
#include "tests/unit/unit.h"

enum {
    RIG_ITEMS = 64
};

extern struct debugger debugger;
extern int32_t rig_out[RIG_ITEMS];
/* What the front end answers. */
extern bool rig_interrupts;
extern uint32_t rig_lanes_that_meet_conditions;

/* A cmocka setup and teardown. */
int rig_begin(void **state);
int rig_end(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_begin, rig_end)

struct breakpoint *rig_break(uint32_t line);
struct stop rig_continue(void);
/* Runs to a line, in work item 0, and leaves no breakpoint. */
struct lane rig_run_to(uint32_t line);
struct storage rig_storage_of_out(unsigned index);

/* These fail the test unless there is such a thing. */
struct frame rig_frame(struct lane lane, unsigned level);
int64_t rig_integer(struct lane lane, unsigned level, const char *name);
void rig_expect(struct stop stop, enum stop_reason reason, uint64_t item, uint32_t line);

#endif
