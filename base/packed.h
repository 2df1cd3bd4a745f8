/* The files of unpacked archives. Each appears below its archive's own path, as in
 * `dumps.zip/run/a.asm`, which no real file can have, and base/file.h reads it like any other.
 *
 * The bytes are in one temporary file without a name. So no name in an archive reaches the file
 * system, and nothing is left behind however the process ends. There is one such store for the
 * process; only one thread may add to it, and none may read meanwhile. */
#ifndef BASE_PACKED_H
#define BASE_PACKED_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct packed_file {
    const char *path;
    uint64_t offset, size; /* in the store */
    size_t order;
};

/* Adds bytes to the end of the store. */
bool packed_append(const void *bytes, size_t size, struct error *error);
uint64_t packed_size(void);
/* Gives a path to a part of the store; of two with one path the later counts. False if memory ran
 * out. */
bool packed_add(const char *path, uint64_t offset, uint64_t size);
/* Makes what was added visible to the functions below. */
void packed_publish(void);

/* Paths are compared as they are spelled. Null if there is no such file. */
const struct packed_file *packed_find(const char *path);
/* The files at any depth below a folder, ascending by path. */
const struct packed_file *packed_below(const char *folder, size_t *count);
bool packed_is_folder(const char *path);
int packed_descriptor(void);

#endif
