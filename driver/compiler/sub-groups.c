/* IGC refuses SIMD32 where there are calls (OpenCLKernelCodeGen.cpp). For the kernel that makes
 * them it rewrites the attribute too, so only the SPIR-V has what was asked for. The module's other
 * kernels are described as 32 wide, so only their vISA has what was built. */
#include "driver/compiler/sub-groups.h"

#include "base/file.h"
#include "base/message.h"
#include "igc-dump/spirv.h"
#include "runtime/protocol/wrong-sizes.h"

struct search {
    const struct zebin *zebin;
    /* For each of its kernels. */
    struct wrong_size *sizes;
};

static struct wrong_size *find_kernel(const struct search *search, const char *name, size_t length)
{
    for (size_t i = 0; i < search->zebin->kernel_count; i++) {
        const char *own = search->zebin->kernels[i].info->name;
        if (strlen(own) == length && memcmp(own, name, length) == 0)
            return &search->sizes[i];
    }
    return NULL;
}

static const char *entry_point_name(const struct buffer *module, uint32_t function)
{
    for (const uint32_t *at = NULL; (at = spirv_next(module, at)) && opcode(at) != SpvOpFunction;)
        if (opcode(at) == SpvOpEntryPoint && word(at, 2) == function)
            return spirv_string(at, 3);
    return "";
}

/* A size that SYCL gives by name is negative. */
static void read_required(const struct search *search, const struct buffer *module)
{
    for (const uint32_t *at = NULL; (at = spirv_next(module, at)) && opcode(at) != SpvOpFunction;) {
        if (opcode(at) != SpvOpExecutionMode || word(at, 2) != SpvExecutionModeSubgroupSize)
            continue;
        const char *name = entry_point_name(module, word(at, 1));
        struct wrong_size *size = find_kernel(search, name, strlen(name));
        if (size && (int32_t)word(at, 3) > 0)
            size->required = word(at, 3);
    }
}

static void read_built_with_16(const struct search *search, const struct buffer *visa)
{
    static const char mark[] = "\n.kernel \"";
    const char *name = strstr(buffer_text(visa), mark);
    name = name ? name + strlen(mark) : "";
    struct wrong_size *size = find_kernel(search, name, strcspn(name, "\""));
    if (size && size->required == 32)
        size->built = 16;
}

static void read_dumps(const struct search *search, struct file_paths paths,
                       void (*read)(const struct search *, const struct buffer *dump))
{
    FOR_EACH (path, &paths) {
        SCOPED(buffer) dump = {0};
        struct error ignored;
        if (file_read(*path, &dump, &ignored))
            read(search, &dump);
    }
}

void sub_groups_list_wrong(const struct zebin *zebin, const char *dump_folder, struct buffer *lines)
{
    SCOPED(arena) arena = {0};
    struct wrong_size *sizes = arena_alloc(&arena, zebin->kernel_count + 1, sizeof *sizes);
    if (!sizes)
        return;
    bool requires_32 = false;
    for (size_t i = 0; i < zebin->kernel_count; i++) {
        const struct zeinfo_kernel *info = zebin->kernels[i].info;
        sizes[i] = (struct wrong_size){info->required_sub_group_size, info->simd_width};
        requires_32 |= sizes[i].required == 32;
    }
    struct search search = {zebin, sizes};
    read_dumps(&search, file_list(dump_folder, "*.spv", &arena), read_required);
    if (requires_32)
        read_dumps(&search, file_list(dump_folder, "*_simd16_*.visaasm", &arena),
                   read_built_with_16);
    /* A kernel of explicit SIMD has one lane, whatever its attribute says. */
    for (size_t i = 0; i < zebin->kernel_count; i++)
        if (sizes[i].required && sizes[i].built > 1 && sizes[i].required != sizes[i].built)
            buffer_printf(lines, WRONG_SIZES_LINE, sizes[i].required, sizes[i].built,
                          zebin->kernels[i].info->name);
}

void sub_groups_tell_of_cure(const char *lines)
{
    SCOPED(arena) arena = {0};
    char *rest;
    unsigned long required = strtoul(lines, &rest, 10), built = strtoul(rest, &rest, 10);
    rest += *rest == ' ';
    const char *name = arena_strndup(&arena, rest, strcspn(rest, "\n"));
    if (name)
        message_print(
            "kernel %s requires a sub-group of %lu lanes, and for a GPU this IGC builds it "
            "with %lu. It is built again here with IGC_FunctionControl=1, which cures that",
            name, required, built);
}
