#include "inspect/compare/figures.h"

const struct figure_kind figure_kinds[FIGURE_COUNT] = {
    [FIGURE_SIMD] = {"simd", "SIMD width", true},
    [FIGURE_INSTRUCTIONS] = {"instructions", "instructions", false},
    [FIGURE_REGISTERS_USED] = {"registers_used", "registers", false},
    [FIGURE_REGISTERS] = {"registers", "registers available", false},
    [FIGURE_SCALAR_REGISTERS] = {"scalar_registers", "SGPRs", true},
    [FIGURE_VECTOR_REGISTERS] = {"vector_registers", "VGPRs", true},
    [FIGURE_ACCUMULATORS] = {"accumulator_registers", "AGPRs", true},
    [FIGURE_SPILL_BYTES] = {"spill_bytes", "spill bytes", false},
    [FIGURE_SCALAR_SPILLS] = {"scalar_spills", "SGPR spills", true},
    [FIGURE_VECTOR_SPILLS] = {"vector_spills", "VGPR spills", true},
    [FIGURE_SCRATCH_BYTES] = {"scratch_bytes", "scratch bytes", false},
    [FIGURE_PRIVATE_BYTES] = {"private_bytes", "private bytes", true},
    [FIGURE_LOCAL_BYTES] = {"local_bytes", "local bytes", true},
    [FIGURE_ARGUMENT_BYTES] = {"argument_bytes", "argument bytes", true},
    [FIGURE_GROUP_LIMIT] = {"group_size_limit", "group size limit", true},
    [FIGURE_CODE_BYTES] = {"code_bytes", "code bytes", true},
    [FIGURE_DATA_BYTES] = {"data_bytes", "bytes", false},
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

struct figures figures_of_amd_part(const struct amd_part *part)
{
    static const enum figure places[AMD_FIGURE_COUNT] = {
        [AMD_WAVEFRONT] = FIGURE_SIMD,
        [AMD_SCALAR_REGISTERS] = FIGURE_SCALAR_REGISTERS,
        [AMD_VECTOR_REGISTERS] = FIGURE_VECTOR_REGISTERS,
        [AMD_ACCUMULATORS] = FIGURE_ACCUMULATORS,
        [AMD_SCALAR_SPILLS] = FIGURE_SCALAR_SPILLS,
        [AMD_VECTOR_SPILLS] = FIGURE_VECTOR_SPILLS,
        [AMD_PRIVATE_SIZE] = FIGURE_PRIVATE_BYTES,
        [AMD_LOCAL_SIZE] = FIGURE_LOCAL_BYTES,
        [AMD_ARGUMENTS_SIZE] = FIGURE_ARGUMENT_BYTES,
        [AMD_GROUP_LIMIT] = FIGURE_GROUP_LIMIT,
    };
    struct figures figures = figures_unknown();
    for (size_t i = 0; part->kernel && i < AMD_FIGURE_COUNT; i++)
        figures.values[places[i]] = part->kernel->figures[i];
    figures.values[part->kind == AMD_PART_DATA ? FIGURE_DATA_BYTES : FIGURE_CODE_BYTES] =
        part->size;
    return figures;
}

bool figure_differs(const struct figures *a, const struct figures *b, enum figure figure)
{
    return a->values[figure] >= 0 && b->values[figure] >= 0 &&
           a->values[figure] != b->values[figure];
}
