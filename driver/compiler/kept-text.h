/* Gives a file to source that has none: see runtime/protocol/kept-text.h. */
#ifndef DRIVER_COMPILER_KEPT_TEXT_H
#define DRIVER_COMPILER_KEPT_TEXT_H

#include "base/arena.h"
#include "base/buffer.h"

struct keeper {
    /* Gets a copy, which stays with the dumps when they are moved. */
    const char *dump_folder;
    struct arena *arena;
    struct error *error;
    /* Set when a write fails. */
    bool *has_lost_write;
};

/* Writes a file below a folder. The name may have folders in it. Returns the path, or NULL. */
const char *kept_text_write(const struct keeper *keeper, const char *folder, const char *name,
                            const void *bytes, size_t size);

/* The same in `cached`, a folder of the cache. If that is NULL or does not take the file, the
 * file goes to the dump folder and `cached` becomes NULL. */
const char *kept_text_write_cached(const struct keeper *keeper, const char **cached,
                                   const char *name, const void *bytes, size_t size);

/* These return the file's path, or NULL. It depends only on the name and the text, since it ends up
 * in the compiled program, which is to be used again on the next run. */
const char *kept_text_of_cell(const struct keeper *keeper, const char *name, const char *text);
/* A second program of the session whose first kernel is `k` gets the name "k-2/source.cl". */
const char *kept_text_of_program(const struct keeper *keeper, const char *source);

#endif
