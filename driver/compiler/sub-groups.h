/* Finds the kernels that IGC has built with another sub-group size than they require. */
#ifndef DRIVER_COMPILER_SUB_GROUPS_H
#define DRIVER_COMPILER_SUB_GROUPS_H

#include "base/buffer.h"
#include "igc-dump/zebin.h"

/* Appends the lines of runtime/protocol/wrong-sizes.h. */
void sub_groups_list_wrong(const struct zebin *zebin, const char *dump_folder,
                           struct buffer *lines);
/* For the lines of a build that has since been cured: tells the user what a GPU would get. */
void sub_groups_tell_of_cure(const char *lines);

#endif
