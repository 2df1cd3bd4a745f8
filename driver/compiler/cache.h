/* Compiled programs on disk, so that a second run does not start the compiler.
 *
 * An entry is one file, named by the SHA-256 of all that decides the compiler's result. It is a
 * Zstandard frame with a checksum, and is written whole or not at all. It holds the libraries that
 * the compiler had loaded, its log, its output and its dumps. A damaged entry, or one whose
 * libraries have changed, counts as absent. No failure of the cache fails a build. */
#ifndef DRIVER_COMPILER_CACHE_H
#define DRIVER_COMPILER_CACHE_H

#include "base/arena.h"
#include "base/buffer.h"

/* Its number changes with the entries' layout. */
#define CACHE_FOLDER_NAME "programs-1"

/* Makes the cache's folder if need be. Returns the path that goes with `key` there, in `arena`, or
 * NULL if the cache is turned off or is not this user's alone. */
const char *cache_path(const struct buffer *key, struct arena *arena);

/* What one run of the compiler leaves. */
struct cache_entry {
    struct buffer *log, *output;
    /* NULL if there are no dumps. */
    const char *dump_folder;
};

/* Fills the empty buffers and the folder, and returns true, if the entry is there and valid. */
bool cache_load(const char *path, struct cache_entry entry);
/* `libraries` has a path on each line. Old entries are dropped to make room. */
void cache_store(const char *path, struct cache_entry entry, const char *libraries);

/* Tells the user of a write to the cache that failed, if it is this process's first. */
void cache_report(const struct error *error);

/* Appends what changes when the file is replaced. */
void cache_describe_file(const char *path, struct buffer *description);

#endif
