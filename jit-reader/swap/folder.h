/* The folder of folder-name.h, which lives as long as its GDB. */
#ifndef JIT_READER_SWAP_FOLDER_H
#define JIT_READER_SWAP_FOLDER_H

#include "base/arena.h"

/* Returns its path. The first call makes it, and leaves a process behind that removes it when GDB
 * has ended. Fails if something else has its name. */
const char *folder_open(int gdb_pid, struct arena *arena, struct error *error);

#endif
