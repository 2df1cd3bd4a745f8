#include "driver/compiler/extensions.h"

#include <stdatomic.h>
#include <string.h>

#include "base/array.h"
#include "driver/compiler/ocloc.h"

/* Asking takes a child process, and programs read the extensions often. */
static bool compiles_with_igc2(const struct gpu *gpu)
{
    static atomic_int answer = -1;
    if (answer < 0) {
        SCOPED(arena) arena = {0};
        answer = gpu->needs_igc2 || ocloc_is_igc2(ocloc_program(ocloc_prefers_igc2(gpu), &arena));
    }
    return answer;
}

static size_t list(const struct gpu *gpu, bool with_newer, const char *names[EXTENSIONS_LIMIT])
{
    const struct {
        const char *name;
        bool is_offered;
    } extensions[EXTENSIONS_LIMIT] = {
        {"cl_khr_subgroup_named_barrier", gpu->has_named_barriers},
        {"cl_intel_bfloat16_conversions", gpu->has_dpas},
        {"cl_intel_subgroup_matrix_multiply_accumulate", gpu->has_dpas},
        {"cl_intel_subgroup_split_matrix_multiply_accumulate", gpu->has_dpasw},
        /* IGC 1 lacks the functions of these, or has other names for them. */
        {"cl_intel_split_work_group_barrier", with_newer},
        {"cl_intel_subgroup_matrix_multiply_accumulate_tf32", gpu->has_tf32 && with_newer},
        {"cl_intel_subgroup_2d_block_io", gpu->has_2d_blocks && with_newer},
        {"cl_intel_subgroup_extended_block_read", gpu->has_2d_blocks && with_newer},
    };
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (extensions[i].is_offered)
            names[count++] = extensions[i].name;
    return count;
}

size_t extensions_list(const struct gpu *gpu, const char *names[EXTENSIONS_LIMIT])
{
    return list(gpu, compiles_with_igc2(gpu), names);
}

bool extensions_include(const struct gpu *gpu, const char *name)
{
    const char *names[EXTENSIONS_LIMIT];
    for (size_t i = 0, count = extensions_list(gpu, names); i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

void extensions_define(const struct gpu *gpu, struct buffer *options)
{
    const char *names[EXTENSIONS_LIMIT];
    for (size_t i = 0, count = list(gpu, false, names); i < count; i++)
        buffer_printf(options, " -D%s", names[i]);
}
