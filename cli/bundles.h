/* `list` for NVIDIA's and AMD's code. */
#ifndef CLI_BUNDLES_H
#define CLI_BUNDLES_H

#include "cli/inspect.h"
#include "cli/json.h"

/* Both are for all the files of the inspection's scan. */
void bundles_add_rows(const struct inspection *inspection, struct json_rows *rows);
/* A table for each vendor. `follows` says that another is above. False after a complaint. */
bool bundles_print(const struct inspection *inspection, bool follows);

#endif
