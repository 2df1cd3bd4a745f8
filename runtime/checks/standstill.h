/* Says where the work items of a stopped launch are. */
#ifndef RUNTIME_CHECKS_STANDSTILL_H
#define RUNTIME_CHECKS_STANDSTILL_H

#include "runtime/checks/kernel-facts.h"
#include "runtime/schedule.h"

/* Appends lines of a report. A thread at an instruction that has no source line is first run on to
 * one that has. */
void standstill_describe(const struct launch *launch, const struct kernel_facts *facts,
                         const struct schedule *schedule, struct buffer *text);

#endif
