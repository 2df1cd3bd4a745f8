/* What the GDB that loaded the plugin can take. */
#ifndef JIT_READER_GDB_VERSION_H
#define JIT_READER_GDB_VERSION_H

#include <stdbool.h>

/* A reader's line table makes GDB 14, GDB 15 and gdb-oneapi abort. False for these, and for a GDB
 * whose version cannot be found out. */
bool gdb_takes_line_tables(void);

/* The same answer from the first line that `gdb --version` prints. */
bool gdb_banner_takes_line_tables(const char *banner);

#endif
