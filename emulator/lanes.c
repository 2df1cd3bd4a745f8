#include "emulator/lanes.h"

#define FOUR(of, first) of(first), of((first) + 1), of((first) + 2), of((first) + 3)
#define SIXTEEN(of, first)                                                                         \
    FOUR(of, first), FOUR(of, (first) + 4), FOUR(of, (first) + 8), FOUR(of, (first) + 12)
#define BIT(lane) 1U << (lane)
#define NUMBER(lane) lane

_Alignas(64) const uint32_t emu_lane_bits[EMU_MAX_LANES] = {SIXTEEN(BIT, 0), SIXTEEN(BIT, 16)};
_Alignas(64) const uint64_t emu_wide_lane_bits[EMU_MAX_LANES] = {SIXTEEN(BIT, 0), SIXTEEN(BIT, 16)};
_Alignas(64) const uint32_t emu_lane_numbers[EMU_MAX_LANES] = {SIXTEEN(NUMBER, 0),
                                                               SIXTEEN(NUMBER, 16)};
