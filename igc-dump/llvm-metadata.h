/* Fields of the metadata nodes of an LLVM module, such as `!DILocation(line: 3, scope: !12)`.
 * Every function accepts LLVM_NONE and numbers that name no node. */
#ifndef IGC_DUMP_LLVM_METADATA_H
#define IGC_DUMP_LLVM_METADATA_H

#include "igc-dump/llvm-text.h"

/* `kind` is such as "DISubprogram". */
bool metadata_is(const struct llvm_module *module, uint32_t node, const char *kind);
/* Where the field's value starts; "" if it is absent. */
const char *metadata_field(const struct llvm_module *module, uint32_t node, const char *field);
/* 0 if absent. */
int64_t metadata_number(const struct llvm_module *module, uint32_t node, const char *field);
/* LLVM_NONE if absent. */
uint32_t metadata_link(const struct llvm_module *module, uint32_t node, const char *field);
/* Without its escapes, in `arena`; null if absent or empty. */
const char *metadata_string(const struct llvm_module *module, uint32_t node, const char *field,
                            struct arena *arena);

/* Walks a tuple, `!{!1, null, !2}`: open it, then take elements while there are any. A null one is
 * LLVM_NONE. */
const char *metadata_open_tuple(const struct llvm_module *module, uint32_t node);
bool metadata_next(const char **tuple, uint32_t *element);

#endif
