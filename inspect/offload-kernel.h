/* The model, listing and summary of one of NVIDIA's or AMD's kernels, which is a variant with
 * `offloaded`. The model has only files and functions, and those have no ranges. */
#ifndef INSPECT_OFFLOAD_KERNEL_H
#define INSPECT_OFFLOAD_KERNEL_H

#include "inspect/kernel-listing.h"
#include "inspect/offload/disassembly.h"
#include "inspect/summary.h"

/* The other arguments and the errors are those of disassembly_of. */
struct model *offload_kernel_model(const struct dump_variant *variant,
                                   struct disassembly *disassembly, const char *wanted,
                                   struct error *error);

/* As kernel_listing_read, with a model from the function above. */
bool offload_kernel_listing(const struct dump_variant *variant, const struct model *model,
                            struct arena *arena, struct kernel_listing *listing,
                            struct error *error);

/* As summary_read, but of the figures it has only the SIMD width. */
bool offload_kernel_summary(const struct dump_variant *variant, struct arena *arena,
                            struct summary *summary, struct error *error);

#endif
