/* What a hardware thread finds when it starts.
 *
 * r0 is a header. The local ids follow from r1: for each dimension, 16 bits a lane, padded to whole
 * registers. Then come the fields that .ze_info lists, which are the same for all threads; if
 * some are "inline data", the rest begin a new register. On
 * hardware a prologue loads most of this from memory; here threads begin after it. */
#ifndef RUNTIME_PAYLOAD_H
#define RUNTIME_PAYLOAD_H

#include "runtime/launch.h"

/* Functions that are called through the stack find the launch's sizes at this address. For a
 * kernel that loads its fields itself, those are there instead. Work-groups of other shapes have
 * their own, further on. */
#define PAYLOAD_IMPLICIT_ADDRESS RUNTIME_CODE_END
#define PAYLOAD_SYNC_ADDRESS (RUNTIME_DATA_BASE + (UINT64_C(3) << 32))

/* Whether the kernel can find that buffer: in its own fields, or in the implicit arguments. */
bool payload_offers(const struct loaded_kernel *kernel, enum zeinfo_field_kind buffer);
/* Where the fields begin that are not inline data, in bytes from the start of r0. The prologue,
 * which is not run, loads them there. That is mostly the next register, but IGC skips some before
 * a field that it aligns to more than one, and zeinfo does not show that gap. */
size_t payload_find_later_offset(const struct loaded_kernel *kernel);
/* Where a field arrives, in bytes from the start of r0. */
size_t payload_field_offset(const struct loaded_kernel *kernel, const struct zeinfo_field *field);

/* Fills the launch's payloads from its ranges and arguments, and maps what they point to at
 * PAYLOAD_IMPLICIT_ADDRESS. */
bool payload_build(struct launch *launch, struct error *error);
void payload_unmap(const struct launch *launch);

struct emu_dispatch payload_dispatch(const struct launch *launch, const uint64_t group_id[3]);

#endif
