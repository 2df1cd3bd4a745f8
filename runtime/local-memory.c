#include "runtime/local-memory.h"

#include <inttypes.h>
#include <sys/param.h>

#include "isa/access.h"
#include "runtime/payload.h"

/* Between local arguments, so that an overrun of one does not land in the next. */
#define LOCAL_GAP 4096
/* A pointer to char may be cast to any type, of which long16 is the widest. */
#define WIDEST_ALIGNMENT 128

enum use {
    USE_NONE,
    USE_READ,
    USE_OVERWRITTEN,
};

/* Of the register bytes from `begin` to `end`. A wider read is a copy of whole registers, which
 * proves nothing. */
static enum use use_in(const char *text, size_t begin, size_t end, uint32_t grf_size)
{
    struct isa_instruction instruction;
    isa_parse(&instruction, text);
    enum use use = USE_NONE;
    for (unsigned i = 0; i < instruction.operand_count; i++) {
        const struct isa_operand *operand = &instruction.operands[i];
        if (operand->kind != OPERAND_REGISTER || operand->file != ISA_GRF)
            continue;
        struct isa_access access = isa_operand_access(&instruction, operand, grf_size);
        if (access.count == 0)
            continue;
        size_t elements = isa_region_element(access.region, access.count - 1) + 1;
        size_t first = access.offset, last = first + elements * access.size;
        if (operand->role == ROLE_SOURCE && first >= begin && last <= end)
            return USE_READ;
        if (operand->role == ROLE_DESTINATION && first < end && last > begin)
            use = USE_OVERWRITTEN;
    }
    return use;
}

/* A wrong "no" only makes a gap smaller. */
static bool is_read(const struct loaded_kernel *kernel, const struct zeinfo_field *field)
{
    size_t begin = payload_field_offset(kernel, field);
    enum use use = USE_NONE;
    for (uint32_t at = kernel->entry; !use && at < kernel->code_size; at += EMU_CODE_ALIGNMENT) {
        const char *text = emu_program_text(kernel->program, at);
        if (text)
            use = use_in(text, begin, begin + field->size, kernel->gpu->grf_size);
    }
    return use == USE_READ;
}

size_t local_memory_count_pinnable(const struct loaded_kernel *kernel)
{
    size_t count = 0;
    if (kernel->info->has_absolute_local_arguments || kernel->loads_fields)
        return 0;
    FOR_EACH (field, &kernel->info->fields) {
        if (field->kind != ZEINFO_FIELD_LOCAL_ADDRESS)
            continue;
        if (count && is_read(kernel, field))
            break;
        count++;
    }
    return count;
}

static uint64_t pinned_size(const struct launch *launch)
{
    uint64_t size = 0;
    size_t count = 0;
    FOR_EACH (field, &launch->kernel->info->fields)
        if (field->kind == ZEINFO_FIELD_LOCAL_ADDRESS && count++ < launch->kernel->pinnable_count)
            size = MAX(size, launch->arguments[field->argument].size);
    return size;
}

/* Each argument gets a place of its own, pinnable or not. With no gap those are the places that
 * Intel's driver gives. Returns where they end. */
static uint64_t place(struct launch *launch, uint64_t gap, struct emu_surface *gaps)
{
    const struct zeinfo_kernel *info = launch->kernel->info;
    uint64_t start = info->local_size, end = start, pinned_end = start + pinned_size(launch);
    uint64_t base = info->has_absolute_local_arguments ? 0 : start;
    size_t count = 0;
    launch->setup.local_gap_count = 0;
    FOR_EACH (field, &info->fields) {
        if (field->kind != ZEINFO_FIELD_LOCAL_ADDRESS)
            continue;
        struct launch_argument *argument = &launch->arguments[field->argument];
        uint64_t address = start, gap_start = MAX(end, pinned_end);
        if (count)
            address = gap ? roundup(end + gap, WIDEST_ALIGNMENT)
                          : base + zeinfo_pack_local(field, end - base, 0);
        if (address > gap_start)
            gaps[launch->setup.local_gap_count++] =
                (struct emu_surface){gap_start, address - gap_start};
        bool is_pinnable = count++ < launch->kernel->pinnable_count;
        argument->offset = address - base;
        argument->address = is_pinnable ? start : address;
        end = address + argument->size;
    }
    return end;
}

static uint64_t total_size(const struct launch *launch)
{
    uint64_t end = 0;
    FOR_EACH (field, &launch->kernel->info->fields)
        if (field->kind == ZEINFO_FIELD_LOCAL_ADDRESS)
            end = zeinfo_pack_local(field, end, launch->arguments[field->argument].size);
    return zeinfo_local_total(launch->kernel->info, end);
}

bool local_memory_lay_out(struct launch *launch, struct error *error)
{
    const struct loaded_kernel *kernel = launch->kernel;
    uint64_t end = total_size(launch), limit = kernel->gpu->local_size;
    if (end > limit)
        return error_set(error,
                         "it needs %" PRIu64 " bytes of local memory; the device has %" PRIu64, end,
                         limit);
    struct emu_surface *gaps =
        arena_alloc(&launch->arena, kernel->info->fields.count + 1, sizeof *gaps);
    if (!gaps)
        return error_no_memory(error);
    launch->setup.local_gaps = gaps;
    /* The gaps shrink until everything fits. What a generator other than IGC pins is not known. */
    uint64_t gap = kernel->loads_fields ? 0 : LOCAL_GAP;
    while ((end = place(launch, gap, gaps)) > limit && gap)
        gap /= 2;
    launch->setup.local_size = (uint32_t)end;
    return true;
}
