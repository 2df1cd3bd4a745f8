/* Short names for C++ functions and SYCL kernels. A kernel is named after a type, often that of a
 * lambda in a lambda, or a template with a page of arguments. */
#ifndef IGC_DUMP_SYCL_NAME_H
#define IGC_DUMP_SYCL_NAME_H

#include "base/arena.h"

enum sycl_detail {
    SYCL_PLAIN,      /* fill::{lambda#1}, Scale */
    SYCL_TEMPLATES,  /* fill<float>::{lambda#1}, Scale<int> */
    SYCL_PARAMETERS, /* fill<float>(queue&)::{lambda(id<1>)#1}, main::Scale<int> */
    SYCL_WHOLE,      /* as the demangler gives it */
};

/* From a demangled name, without namespaces. Null if memory ran out. */
const char *sycl_shorten(struct arena *arena, const char *demangled, enum sycl_detail detail);

struct sycl_kernel {
    const char *symbol;
    const char **distinct_name; /* where the result goes */
    const char *type, *name;    /* private */
};

/* Gives kernels of different symbols and one plain name each the least detail that tells it from
 * the others, in `arena`. The rest get no result. The array is left in no order. */
void sycl_tell_apart(struct sycl_kernel *kernels, size_t count, struct arena *arena);

#endif
