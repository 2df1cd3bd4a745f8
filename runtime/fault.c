/* Puts a kernel's fault into words. */
#include <inttypes.h>

#include "base/buffer.h"
#include "runtime/launch.h"

static void describe_work_item(const struct launch *launch, uint64_t group_index,
                               const struct emu_fault *fault, struct buffer *text)
{
    struct work_item item;
    if (!launch_work_item(launch, group_index, fault->thread, fault->lane, &item) &&
        !launch_work_item(launch, group_index, fault->thread, 0, &item))
        return;
    buffer_puts(text, "\n  in work item (");
    for (unsigned i = 0; i < launch->dimensions; i++)
        buffer_printf(text, "%s%" PRIu64, i ? ", " : "", item.global_id[i]);
    buffer_puts(text, ")");
}

void launch_describe_fault(const struct launch *launch, uint64_t group_index,
                           const struct emu_fault *fault, struct error *description)
{
    const struct loaded_kernel *kernel = launch->kernel;
    struct buffer text = {0};
    describe_work_item(launch, group_index, fault, &text);
    const char *instruction = emu_program_text(kernel->program, fault->offset);
    buffer_printf(&text, "\n  at offset 0x%" PRIx32 ": %s", fault->offset,
                  instruction ? instruction : "no instruction");
    error_set(description, "kernel %s failed: %s%s", kernel->name, fault->cause,
              buffer_text(&text));
    buffer_deinit(&text);
}
