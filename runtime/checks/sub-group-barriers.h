/* A sub-group barrier makes no machine code, since lanes move together anyway. Only the `.visa.ll`
 * files show where one was, by the vISA index of what follows it; and without
 * optimisation, not even those. */
#ifndef RUNTIME_CHECKS_SUB_GROUP_BARRIERS_H
#define RUNTIME_CHECKS_SUB_GROUP_BARRIERS_H

#include "igc-dump/dump-variant.h"
#include "igc-dump/spirv.h"
#include "runtime/launch.h"

/* Returns marks, as for a guard, in `arena`; NULL if the files do not tell. The index is of
 * `spirv`, or empty. */
const uint8_t *sub_group_barriers_find(const struct dump_variant *variant,
                                       const struct loaded_kernel *kernel,
                                       const struct buffer *spirv, const struct spirv_index *index,
                                       struct arena *arena);

#endif
