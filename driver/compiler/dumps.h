/* ocloc and IGC ignore a write that fails, and still report success. So they write only in a
 * scratch folder, which is checked afterwards, and their dumps go on from there by checked writes.
 */
#ifndef DRIVER_COMPILER_DUMPS_H
#define DRIVER_COMPILER_DUMPS_H

#include "base/error.h"

/* A disk or a quota that has refused the compiler is still full when it ends, so this fails if the
 * folder does not take one more file. */
bool dumps_check_room(const char *folder, struct error *error);
/* Fails if a dump that igcdbg reads is empty. */
bool dumps_check_whole(const char *folder, struct error *error);
/* Each file arrives whole or not at all. */
bool dumps_move(const char *folder, const char *target, struct error *error);

#endif
