/* From a function's name in the machine code to its name in the source. */
#ifndef IGC_DUMP_SYMBOL_NAME_H
#define IGC_DUMP_SYMBOL_NAME_H

#include "base/arena.h"

/* The kernel that IGC adds to hold a module's symbols. It never runs. */
#define DUMMY_KERNEL_NAME "Intel_Symbol_Table_Void_Program"

/* The plain name, without module, class or types, under numba-dppy's mangling, numba-dpex's or
 * C++'s. Any other name comes back as it is. Null only if memory ran out. */
const char *symbol_source_name(struct arena *arena, const char *symbol);

/* The same with the types of its parameters: "add(float32, array(int64, 1d, C))". */
const char *symbol_signature(struct arena *arena, const char *symbol);

/* Whether `name` is the symbol, or its name in the source, with as much detail as sycl-name.h may
 * give it. A null name fits any symbol. */
bool symbol_is_named(const char *symbol, const char *name);

/* A SYCL kernel has the symbol of a type's name. */
bool symbol_is_sycl_kernel(const char *symbol);

/* Whether one of Numba's two schemes made the name. */
bool symbol_is_from_numba(const char *symbol);

#endif
