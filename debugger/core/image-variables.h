/* To IGC an image or a sampler is a pointer to nothing, whose value is 0 or an offset into a heap.
 * The emulated device knows what each argument stands for, so the debugger shows that instead. */
#ifndef DEBUGGER_CORE_IMAGE_VARIABLES_H
#define DEBUGGER_CORE_IMAGE_VARIABLES_H

#include "dwarf/model/model.h"
#include "igc-dump/zeinfo.h"

/* Makes each such variable a struct in the launch's records (runtime/images.h). One that cannot be
 * told to be a certain argument is left without a value. */
void image_variables_describe(struct model *model, const struct zeinfo_kernel *info);

#endif
