/* The functions that a kernel's author did not write: Numba's, SYCL's, the C++ library's and IGC's
 * own. The kernel itself never counts as one. */
#ifndef INSPECT_LIBRARY_SCOPES_H
#define INSPECT_LIBRARY_SCOPES_H

#include "inspect/scope-tree.h"

bool scope_is_library(const struct model *model, const struct model_scope *function);

/* One that a compiler made up, such as `__ocl_dbg_gid0`. */
bool variable_is_internal(const struct model_variable *variable);

/* The inlined call by which the user's code reaches `function`: that itself, or the outermost of
 * the library's functions that it is inlined in. */
const struct model_scope *scope_user_call(const struct model *model,
                                          const struct model_scope *function);

/* Takes the library's functions out. One of the user's below them moves up, and counts as called
 * where the user's code calls the library. */
void scope_tree_hide_library(const struct model *model, struct scope_tree *tree);

#endif
