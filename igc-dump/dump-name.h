/* What a dump file is, by its name or else by its first bytes. */
#ifndef IGC_DUMP_DUMP_NAME_H
#define IGC_DUMP_DUMP_NAME_H

#include "igc-dump/dump-variant.h"

struct dump_name {
    const char *text;    /* the whole name */
    enum dump_kind kind; /* DUMP_KIND_COUNT for a file that nothing reads */
    /* IGC chose the name. Any other file may be something else with the same suffix. */
    bool is_from_igc;
    bool is_function; /* of a stack-call function or a subroutine */
    const char *module;
    const char *label; /* null for a module's file */
    uint32_t retry, simd_width;
};

/* The strings are copied into `arena`. False if that fails. */
bool dump_name_parse(const char *text, struct arena *arena, struct dump_name *name);

/* Changes the kind, to one that the contents show. */
void dump_name_set_kind(struct dump_name *name, enum dump_kind kind);

/* The kind of a file that is not empty, if its first bytes show it; else DUMP_KIND_COUNT. */
enum dump_kind dump_kind_of_bytes(const void *bytes, size_t size);

/* Such as ".asm" or "_codegen.ll". */
const char *dump_kind_suffix(enum dump_kind kind);

#endif
