/* Zip and tar archives, in which dumps are passed on. */
#ifndef INSPECT_ARCHIVE_H
#define INSPECT_ARCHIVE_H

#include "igc-dump/dump-tree.h"

/* If the search's path is an archive, or leads into one as `dumps.zip/run` does, unpacks it into
 * base/packed.h, where the search then finds it. The search is told of damage, and the files before
 * that are kept. False for an archive that is over a limit. */
bool archive_unpack(const struct dump_search *search, struct error *error);

#endif
