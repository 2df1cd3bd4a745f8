/* The `.asm` file: machine code as text, after a header of `//.keyword value` lines. */
#ifndef IGC_DUMP_ASM_TEXT_H
#define IGC_DUMP_ASM_TEXT_H

#include <stdint.h>

struct asm_header {
    const char *kernel;   /* null if absent */
    const char *platform; /* such as "PVCXT"; null if absent */
    uint32_t grf_size;    /* bytes per register; 0 for a platform that is not known */
};

/* Cuts `text`, which may be null, into lines; the result points into it. */
struct asm_header asm_parse_header(char *text);

#endif
