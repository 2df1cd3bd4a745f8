/* Machine code as text, for a kernel that comes without IGC's listing. */
#ifndef INSPECT_DECODER_H
#define INSPECT_DECODER_H

#include <stdint.h>

#include "base/arena.h"
#include "isa/gpu.h"

enum {
    DECODER_ALIGNMENT = 8
};

/* For each DECODER_ALIGNMENT bytes, the text of the instruction that starts there, or null. Fails
 * in a build without the emulator, whose library does this, and for a device that it lacks. */
const char **decoder_run(const struct gpu *device, const uint8_t *code, size_t size,
                         struct arena *arena, struct error *error);

#endif
