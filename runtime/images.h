/* The images and samplers of a launch: its arguments of those kinds, and the kernel's own samplers.
 */
#ifndef RUNTIME_IMAGES_H
#define RUNTIME_IMAGES_H

#include "runtime/launch.h"

/* For a debugger: where each argument's struct image or struct sampler is during a launch. */
#define IMAGES_RECORD_SIZE 64
static inline uint64_t images_record_address(size_t argument)
{
    return RUNTIME_DATA_BASE + (UINT64_C(4) << 32) + argument * IMAGES_RECORD_SIZE;
}

/* Turns the value that was sent for an argument into its image or sampler, if it is of that kind.
 */
bool images_read_argument(struct launch_argument *argument, enum zeinfo_argument_kind kind,
                          struct error *error);
/* Fills the setup's tables of images and samplers, once its surfaces are bound, and maps the
 * records. */
bool images_bind(struct launch *launch, struct error *error);
/* The value of a field from ZEINFO_FIELD_IMAGE_WIDTH to ZEINFO_FIELD_INLINE_SAMPLER_STATE. */
uint64_t images_field_value(const struct launch *launch, const struct zeinfo_field *field);

#endif
