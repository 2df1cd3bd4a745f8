#include "dwarf/language/library.h"

#include <string.h>

#include "base/text.h"

bool is_library_file(const char *path)
{
    if (!path)
        return false;
    /* These folders are recognised in a checkout too, where no site-packages marks them. */
    if (strstr(path, "/numba_dpex/kernel_api") || strstr(path, "/triton/language/") ||
        strstr(path, "\\triton\\language") || strstr(path, "/torch/_inductor/runtime/"))
        return true;
    const char *package = strstr(path, "-packages/numba");
    if (!package)
        return false;
    /* numba-dpex installs its examples, but whoever runs one takes it for their own code. */
    return text_starts_with(package, "-packages/numba/") ||
           (strstr(package, "/numba_dpex/") && !strstr(package, "/examples/"));
}
