#include "emulator/lanes.h"

#define FOUR(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)
#define SIXTEEN(first) FOUR(first), FOUR((first) + 4), FOUR((first) + 8), FOUR((first) + 12)

_Alignas(64) const uint32_t emu_lane_bits[EMU_MAX_LANES] = {SIXTEEN(0), SIXTEEN(16)};
_Alignas(64) const uint64_t emu_wide_lane_bits[EMU_MAX_LANES] = {SIXTEEN(0), SIXTEEN(16)};
