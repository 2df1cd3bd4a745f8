#include "runtime/fill.h"

#include <string.h>

static void fill_memory(const struct launch *launch, struct emu_thread *thread,
                        enum emu_space space)
{
    size_t size;
    uint8_t *bytes = emu_thread_memory(thread, space, &size);
    memset(bytes, launch->fill, size);
}

void fill_group(const struct launch *launch, struct emu_group *group)
{
    fill_memory(launch, emu_group_thread(group, 0), EMU_SPACE_LOCAL);
    for (unsigned i = 0; i < emu_group_thread_count(group); i++) {
        struct emu_thread *thread = emu_group_thread(group, i);
        fill_memory(launch, thread, EMU_SPACE_PRIVATE);
        fill_memory(launch, thread, EMU_SPACE_SCRATCH);
        size_t size;
        uint8_t *registers = emu_thread_registers(thread, EMU_FILE_GRF, &size);
        if (size > launch->payload_size)
            memset(registers + launch->payload_size, launch->fill, size - launch->payload_size);
    }
}
