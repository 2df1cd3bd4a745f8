/* The sampler's addressing and filtering, by the formulas of OpenCL's chapter "Image Addressing and
 * Filtering". docs/images.md says how a GPU may differ. */
#ifndef EMULATOR_FILTER_H
#define EMULATOR_FILTER_H

#include "emulator/image-access.h"

struct sample_points {
    float at[EMU_MAX_LANES][3];
};

/* Samples the image for each enabled channel. False after a fault. */
bool emu_filter(struct image_access *access, const struct sampler *sampler,
                const struct sample_points *points, union colour colours[EMU_MAX_LANES]);

#endif
