/* Which GPU a kernel was compiled for, in the names that ocloc's -device takes. */
#ifndef IGC_DUMP_DEVICE_NAME_H
#define IGC_DUMP_DEVICE_NAME_H

#include <stdint.h>

#include "base/arena.h"

struct device_name {
    const char *name;  /* null if nothing says */
    uint32_t grf_size; /* bytes per register; 0 for a device that is not known */
    uint32_t
        generation; /* in tenths: 90 for Gen9, 125 for Xe-HP; 0 for a device that is not known */
    /* The emulated device that encodes instructions alike; null if there is none. */
    const char *instruction_set;
};

/* Each clue may be absent: a product family, the platform of an `.asm` header, a core family. The
 * first is the most exact. A device that is not known is named after its clue, in `arena`; a null
 * arena leaves it with no name. */
struct device_name device_name_find(uint32_t product_family, const char *platform,
                                    uint32_t core_family, struct arena *arena);

/* The product family in the text of a `_cmd.txt`; 0 if there is none. */
uint32_t device_product_in_command(const char *text);

#endif
