/* The dump files in one folder, real or in an archive, under whatever names they have been given
 * since. Only dump-tree.c uses this. */
#ifndef IGC_DUMP_DUMP_FOLDER_H
#define IGC_DUMP_DUMP_FOLDER_H

#include "igc-dump/dump-name.h"
#include "igc-dump/dump-tree.h"

struct dump_folder {
    /* Set by the caller. */
    const struct dump_search *search;
    const char *path;
    const char *named_text; /* the file that the user gave, whose module alone counts; or null */

    /* The result. */
    ARRAY(struct dump_name) files; /* in the order of dump_name_compare */
    ARRAY(const char *) folders;   /* paths */
    ARRAY(const char *) others;    /* paths for the search's `read_other`, if it has that */
    struct dump_name named;        /* it may be of a kind that nothing reads */
    struct arena arena;            /* a failed allocation is left here */
};

/* Tells the search of each file that looks like a part of a dump and is left out. False if the
 * folder cannot be read, or the named file is none of IGC's. */
bool dump_folder_read(struct dump_folder *folder, struct error *error);

#endif
