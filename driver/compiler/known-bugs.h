/* The one table of IGC's miscompiles that can be told from a build's output and dumps.
 *
 * A program is first built as it is. Only if it shows a bug's symptom is it built again with that
 * bug's cure, so all other code stays what a GPU would run. A set of bugs has a bit for each row.
 */
#ifndef DRIVER_COMPILER_KNOWN_BUGS_H
#define DRIVER_COMPILER_KNOWN_BUGS_H

#include "driver/compiler/compiler.h"

#define KNOWN_BUG_LIMIT 16

/* Those whose symptoms a finished build shows. It sets the compilation's `wrong_sizes`. */
unsigned known_bugs_find(struct compilation *compilation);
/* Those that nearly every library has, so that a first build without their cures would be wasted.
 */
unsigned known_bugs_of_libraries(void);
/* Whether one of the set is avoided by spirv_drop_variables. */
bool known_bugs_come_of_variables(unsigned set);
/* Those of the set that have a cure, in a variable that the user has left free. */
unsigned known_bugs_curable(unsigned set);

/* Lists the variables for ocloc, with NULL after them. */
void known_bugs_cure(unsigned set, const char *settings[KNOWN_BUG_LIMIT + 1]);
/* Appends a line for each cure. */
void known_bugs_list_cures(unsigned set, struct buffer *text);
/* Tells the user of each bug that is `found` and not cured. The cures in `failed` broke the build.
 */
void known_bugs_warn(unsigned found, unsigned cures, unsigned failed);

#endif
