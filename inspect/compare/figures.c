#include "inspect/compare/figures.h"

const struct figure_kind figure_kinds[FIGURE_COUNT] = {
    [FIGURE_SIMD] = {"simd", "SIMD width", FOR_AMD | FOR_NVIDIA},
    [FIGURE_INSTRUCTIONS] = {"instructions", "instructions", 0},
    [FIGURE_REGISTERS_USED] = {"registers_used", "registers", FOR_NVIDIA},
    [FIGURE_REGISTERS] = {"registers", "registers available", 0},
    [FIGURE_SCALAR_REGISTERS] = {"scalar_registers", "SGPRs", FOR_AMD},
    [FIGURE_VECTOR_REGISTERS] = {"vector_registers", "VGPRs", FOR_AMD},
    [FIGURE_ACCUMULATORS] = {"accumulator_registers", "AGPRs", FOR_AMD},
    [FIGURE_SPILL_BYTES] = {"spill_bytes", "spill bytes", 0},
    [FIGURE_SCALAR_SPILLS] = {"scalar_spills", "SGPR spills", FOR_AMD},
    [FIGURE_VECTOR_SPILLS] = {"vector_spills", "VGPR spills", FOR_AMD},
    [FIGURE_SCRATCH_BYTES] = {"scratch_bytes", "scratch bytes", 0},
    [FIGURE_PRIVATE_BYTES] = {"private_bytes", "private bytes", FOR_AMD | FOR_NVIDIA},
    [FIGURE_LOCAL_BYTES] = {"local_bytes", "local bytes", FOR_AMD | FOR_NVIDIA},
    [FIGURE_ARGUMENT_BYTES] = {"argument_bytes", "argument bytes", FOR_AMD | FOR_NVIDIA},
    [FIGURE_GROUP_LIMIT] = {"group_size_limit", "group size limit", FOR_AMD},
    [FIGURE_CODE_BYTES] = {"code_bytes", "code bytes", FOR_AMD | FOR_NVIDIA},
    [FIGURE_DATA_BYTES] = {"data_bytes", "bytes", 0},
};

struct figures figures_unknown(void)
{
    struct figures figures;
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        figures.values[i] = SUMMARY_UNKNOWN;
    return figures;
}

struct figures figures_of_summary(const struct summary *summary)
{
    struct figures figures = figures_unknown();
    figures.values[FIGURE_SIMD] = summary->simd_width;
    figures.values[FIGURE_INSTRUCTIONS] = summary->instructions;
    figures.values[FIGURE_REGISTERS_USED] = summary->registers_used;
    figures.values[FIGURE_REGISTERS] = summary->registers;
    figures.values[FIGURE_SPILL_BYTES] = summary->spill_size;
    figures.values[FIGURE_SCRATCH_BYTES] = summary->scratch_size;
    figures.values[FIGURE_PRIVATE_BYTES] = summary->private_size;
    figures.values[FIGURE_LOCAL_BYTES] = summary->local_size;
    return figures;
}

struct figures figures_of_part(const struct code_part *part)
{
    static const enum figure places[KERNEL_FIGURE_COUNT] = {
        [KERNEL_WAVEFRONT] = FIGURE_SIMD,
        [KERNEL_REGISTERS] = FIGURE_REGISTERS_USED,
        [KERNEL_SCALAR_REGISTERS] = FIGURE_SCALAR_REGISTERS,
        [KERNEL_VECTOR_REGISTERS] = FIGURE_VECTOR_REGISTERS,
        [KERNEL_ACCUMULATORS] = FIGURE_ACCUMULATORS,
        [KERNEL_SCALAR_SPILLS] = FIGURE_SCALAR_SPILLS,
        [KERNEL_VECTOR_SPILLS] = FIGURE_VECTOR_SPILLS,
        [KERNEL_PRIVATE_SIZE] = FIGURE_PRIVATE_BYTES,
        [KERNEL_LOCAL_SIZE] = FIGURE_LOCAL_BYTES,
        [KERNEL_ARGUMENTS_SIZE] = FIGURE_ARGUMENT_BYTES,
        [KERNEL_GROUP_LIMIT] = FIGURE_GROUP_LIMIT,
    };
    struct figures figures = figures_unknown();
    for (size_t i = 0; part->kernel && i < KERNEL_FIGURE_COUNT; i++)
        figures.values[places[i]] = part->kernel->figures[i];
    figures.values[part->kind == PART_DATA ? FIGURE_DATA_BYTES : FIGURE_CODE_BYTES] = part->size;
    return figures;
}

bool figure_differs(const struct figures *a, const struct figures *b, enum figure figure)
{
    return a->values[figure] >= 0 && b->values[figure] >= 0 &&
           a->values[figure] != b->values[figure];
}
