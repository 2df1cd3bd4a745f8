/* Says what a trap has found. runtime/protocol/trap.h has the encoding. */
#ifndef RUNTIME_CHECKS_TRAP_TEXT_H
#define RUNTIME_CHECKS_TRAP_TEXT_H

#include "runtime/checks/kernel-facts.h"
#include "runtime/checks/report.h"

/* For a fault at a trap's address: sets the report's kind, and appends the cause to its text and
 * its summary. */
void trap_put_report(struct report *report, const struct launch *launch,
                     const struct kernel_facts *facts, const struct emu_fault *fault);

#endif
