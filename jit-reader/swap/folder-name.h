/* The folder in which a GDB session's swapped files are kept. GDB's command language cannot read a
 * variable of the environment or a program's output, so the name follows from GDB's process id.
 * igcdbg-oneapi.gdb spells it too. */
#ifndef JIT_READER_SWAP_FOLDER_NAME_H
#define JIT_READER_SWAP_FOLDER_NAME_H

#include <stdint.h>

#define SWAP_FOLDER_FORMAT "/tmp/igcdbg-gdb-%d"

/* For the reader: a struct swap_range for each kernel that has been swapped. */
#define SWAP_RANGES_FILE "ranges"

struct swap_range {
    /* The low half of its address. */
    uint32_t ip;
    uint32_t size;
};

#endif
