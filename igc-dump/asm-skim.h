/* The figures of an `.asm` file, from its two ends alone. Nine tenths of a listing are
 * instructions, which a list of many kernels has no time to read. */
#ifndef IGC_DUMP_ASM_SKIM_H
#define IGC_DUMP_ASM_SKIM_H

#include "igc-dump/asm-text.h"

struct asm_skim {
    struct asm_header header;
    uint32_t registers_used; /* by some declaration; 0 if that cannot be told */
    /* It ends with IGC's statistics. If not it may be cut, which only asm_parse can tell. */
    bool looks_whole;
};

/* The header's texts are in `arena`. Errors start with the path. */
bool asm_skim(const char *path, struct arena *arena, struct asm_skim *skim, struct error *error);

#endif
