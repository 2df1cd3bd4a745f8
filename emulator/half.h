/* IEEE 16-bit floats, which C11 lacks. */
#ifndef EMULATOR_HALF_H
#define EMULATOR_HALF_H

#include <stdint.h>

float emu_half_to_float(uint16_t half);
/* Rounds once, in the host's current rounding mode. */
uint16_t emu_half_from_double(double value);

#endif
