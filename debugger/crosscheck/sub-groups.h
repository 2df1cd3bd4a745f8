/* Tells whether a kernel's result may depend on the size of its sub-groups. */
#ifndef DEBUGGER_CROSSCHECK_SUB_GROUPS_H
#define DEBUGGER_CROSSCHECK_SUB_GROUPS_H

#include "runtime/checks/kernel-facts.h"

/* `name` is the kernel's in the binary. True too if there is no SPIR-V to tell. */
bool kernel_uses_sub_groups(const struct kernel_facts *facts, const char *name);

#endif
