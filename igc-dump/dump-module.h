/* Makes the variants of one module from its files. Only dump-tree.c uses this. */
#ifndef IGC_DUMP_DUMP_MODULE_H
#define IGC_DUMP_DUMP_MODULE_H

#include "igc-dump/dump-name.h"
#include "igc-dump/dump-tree.h"

struct dump_module {
    const struct dump_search *search;
    struct arena *arena; /* for the variants */
    const char *folder;  /* which lives as long */
    /* With the module's own files first, then by label, retry and width. */
    const struct dump_name *names;
    size_t name_count;
    /* The user named one of its files, so what only looks like a dump counts too. */
    bool is_named;

    ARRAY(struct dump_variant *) variants; /* the result */
};

/* Damaged files are reported to the search. A failed allocation is left in the arena. */
void dump_module_read(struct dump_module *module);

#endif
