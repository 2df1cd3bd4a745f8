/* An image or a sampler among a launch's arguments, in a capture's manifest. */
#ifndef RUNTIME_CAPTURE_IMAGES_H
#define RUNTIME_CAPTURE_IMAGES_H

#include <jansson.h>

#include "isa/image.h"

/* NULL if memory ran out. An image's address is not part of its record. */
json_t *capture_image_record(const struct image *image);
json_t *capture_sampler_record(const struct sampler *sampler);

bool capture_read_image(json_t *record, struct image *image, struct error *error);
bool capture_read_sampler(json_t *record, struct sampler *sampler, struct error *error);

#endif
