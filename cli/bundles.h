/* Offload bundles on the command line: opening them, and `list` for them. */
#ifndef CLI_BUNDLES_H
#define CLI_BUNDLES_H

#include "cli/inspect.h"
#include "inspect/offload/offload.h"

#define BUNDLES_PATH_HELP                                                                          \
    "It may also be a clang offload bundle, a host binary that holds some, or an AMD code "        \
    "object.\n"

/* The inspection's path, if it is such a file; else null. What is left out of it is reported, as
 * damage. So is a file with no device code, or without the kernel that was asked for. */
struct offload *bundles_open(struct inspection *inspection);

/* False after a complaint. */
bool bundles_list(const struct inspection *inspection, const struct offload *offload);

#endif
