/* The executable that GDB is given in place of the user's program. It has the two symbols of the
 * JIT interface, and variables through which expressions can name the work item. */
#ifndef DEBUGGER_GDB_HOST_PROGRAM_H
#define DEBUGGER_GDB_HOST_PROGRAM_H

#include "base/buffer.h"

/* It has a type for each of NumPy's dtypes, named by this prefix and the dtype. The type "text" is
 * a string whose length is in the HOST_TEXT_HEADER bytes before it. */
#define HOST_TYPE_PREFIX "python_"
enum {
    HOST_TEXT_HEADER = 8
};

/* The layout of __jit_debug_descriptor. */
struct jit_descriptor {
    uint32_t version, action;
    uint64_t relevant_entry, first_entry;
};

/* What is at ADDRESS_HOST_DATA, as the selected thread sees it. */
struct host_data {
    struct jit_descriptor descriptor;
    int64_t global_id[3], local_id[3], group_id[3], lane;
};

/* `script` is an absolute path, or NULL. It becomes GDB's first source file, so that "list" and
 * "break 8" work before any kernel exists. */
bool host_program_write(const char *script, struct buffer *elf, struct error *error);

/* Writes an ELF with one empty section, from the first kernel's address up to 4 GiB. igcdbg.gdb
 * says what it is for. */
bool host_program_write_cover(struct buffer *elf, struct error *error);

#endif
