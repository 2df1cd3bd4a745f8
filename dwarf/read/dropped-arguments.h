/* Says why a parameter has no location, where that is because the code never takes its value. */
#ifndef DWARF_READ_DROPPED_ARGUMENTS_H
#define DWARF_READ_DROPPED_ARGUMENTS_H

#include "dwarf/read/builder.h"

/* Changes only reasons, and so comes after every stage that finds locations. */
void explain_dropped_arguments(struct builder *builder);

#endif
