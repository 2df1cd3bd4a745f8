/* Writes a capture's archive, within the limits that its reader sets. The file appears whole, at
 * the end, or not at all. */
#ifndef RUNTIME_CAPTURE_WRITER_H
#define RUNTIME_CAPTURE_WRITER_H

#include <stddef.h>

#include "base/error.h"

struct capture_writer;

/* Refuses to replace a file that is no capture, since that is likely a mistake. */
struct capture_writer *capture_writer_create(const char *path, struct error *error);
/* Drops whatever was not finished. */
void capture_writer_destroy(struct capture_writer *writer);

/* Does nothing if there is a file of that name. After a failure that is only a limit's, the archive
 * can still be finished. */
bool capture_writer_add(struct capture_writer *writer, const char *name, const void *bytes,
                        size_t size, struct error *error);
bool capture_writer_finish(struct capture_writer *writer, const char *manifest,
                           struct error *error);

#endif
