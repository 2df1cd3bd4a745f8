/* Readable names for a SYCL kernel's functions. */
#ifndef DWARF_READ_SYCL_SCOPES_H
#define DWARF_READ_SYCL_SCOPES_H

#include "dwarf/read/builder.h"

/* DPC++ gives the kernel its symbol for a name, and calls every lambda `operator()`. The kernel
 * gets the name that `list` shows, and a lambda one such as `main::{lambda#2}::operator()`. */
void name_sycl_scopes(struct builder *builder);

#endif
