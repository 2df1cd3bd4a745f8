/* OpenCL C, as Clang compiles it. SYCL's C++ is treated alike, but its source is not read. */
#include "base/text.h"
#include "dwarf/language/language.h"

static bool is_temporary(const char *name, const struct model_type *type)
{
    (void)type;
    return text_starts_with(name, "__ocl_dbg_");
}

const struct language opencl_c_language = {
    .read_source = c_read,
    .is_declared = true,
    .is_temporary = is_temporary,
    .has_columns = true,
    .removed_reason = "the optimiser removed it",
};
