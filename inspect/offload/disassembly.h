/* A code object's instructions and their source lines, from the vendor's own disassembler. */
#ifndef INSPECT_OFFLOAD_DISASSEMBLY_H
#define INSPECT_OFFLOAD_DISASSEMBLY_H

#include "inspect/offload/offload.h"

struct disassembled {
    uint32_t address, size;
    const char *text;                   /* with single spaces, and no comment */
    const char *label;                  /* the last that stands before it; may be null */
    const char *subroutine;             /* the symbol of one that begins here, in a cubin */
    const char *remark;                 /* where an AMD branch goes; may be null */
    const struct code_origin *position; /* may be null */
};

struct disassembled_section {
    const char *name;
    ARRAY(struct disassembled) instructions; /* strictly ascending */
};

/* A zeroed one is empty. It keeps the last entry, since a disassembler is slow to start. */
struct disassembly {
    const struct offload_entry *entry;
    bool has_failed;
    struct error failure;
    ARRAY(struct disassembled_section) sections; /* by name */
    struct buffer text;
    struct arena arena;
};

/* The `*count` instructions of a kernel or function, good until the next call. `wanted` is null, or
 * a name that fits all parts that will be asked for. Null on failure, and the error then starts
 * with the file's path, unless it is that there is no disassembler. */
const struct disassembled *disassembly_of(struct disassembly *disassembly,
                                          const struct offload_part *part, const char *wanted,
                                          size_t *count, struct error *error);
void disassembly_deinit(struct disassembly *disassembly);

/* Fills `sections` from `text`, which it cuts up. What is not understood is passed over. */
void disassembly_parse(struct disassembly *disassembly, const struct code_object *object);

#endif
