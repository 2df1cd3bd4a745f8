/* A sub-group barrier makes no machine code, since lanes move together anyway. Only the `.visa.ll`
 * files show where one was, by the vISA index of what follows it. */
#ifndef CHECKS_SUB_GROUP_BARRIERS_H
#define CHECKS_SUB_GROUP_BARRIERS_H

#include "igc-dump/dump-variant.h"
#include "runtime/launch.h"

/* Returns marks, as for a guard, in `arena`; NULL if the files do not tell. */
const uint8_t *sub_group_barriers_find(const struct dump_variant *variant,
                                       const struct loaded_kernel *kernel, struct arena *arena);

#endif
