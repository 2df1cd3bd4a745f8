#ifndef EMULATOR_LIMITS_H
#define EMULATOR_LIMITS_H

#define EMU_MAX_LANES 32
/* Every instruction begins at a multiple of this. */
#define EMU_CODE_ALIGNMENT 8
#define EMU_MAX_CALL_DEPTH 1024

#endif
