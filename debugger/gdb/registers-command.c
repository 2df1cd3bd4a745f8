#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debugger/gdb/commands.h"
#include "emulator/half.h"
#include "emulator/registers.h"

/* TYPE_NONE stands for dwords in hexadecimal. */
static void put_element(struct buffer *text, enum isa_type type, struct cursor *bytes)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value;
    if (type_is_signed(type)) {
        buffer_printf(text, " %" PRId64, cursor_int(bytes, type_size(type)));
        return;
    }
    value.bits = cursor_uint(bytes, type ? type_size(type) : sizeof(uint32_t));
    if (!type_is_float(type))
        buffer_printf(text, type ? " %" PRIu64 : " %08" PRIx64, value.bits);
    else if (type == TYPE_DF)
        buffer_printf(text, " %.17g", value.wide);
    else
        buffer_printf(text, " %.9g",
                      type == TYPE_F ? value.narrow : emu_half_to_float((uint16_t)value.bits));
}

static void print_register(struct answer *answer, const char *name, size_t number,
                           const uint8_t *bytes, size_t size, enum isa_type type)
{
    SCOPED(buffer) text = {0};
    buffer_printf(&text, "%s%zu", name, number);
    buffer_printf(&text, "%*s", 5 - (int)text.size, "");
    for (struct cursor cursor = cursor_make(bytes, size); cursor_remaining(&cursor) > 0;)
        put_element(&text, type, &cursor);
    answer_print(answer, "%s\n", buffer_text(&text));
}

static const struct file {
    const char *name;
    enum emu_register_file file;
    /* Of one register; 0 for that of a general one. */
    unsigned size;
} files[] = {
    {"f", EMU_FILE_FLAGS, 4},
    {"acc", EMU_FILE_ACCUMULATORS, 0},
    {"a", EMU_FILE_ADDRESS, 32},
    {"r", EMU_FILE_GRF, 0},
};

/* NULL if there is no such register. */
static const uint8_t *find_register(const struct answer *answer, const struct file *file,
                                    size_t number, size_t *size)
{
    const struct execution *execution = answer->execution;
    size_t file_size;
    const uint8_t *bytes = execution_registers(execution, answer->view.lane.thread, answer->depth,
                                               file->file, &file_size);
    if (file->file == EMU_FILE_GRF)
        file_size =
            (size_t)execution->launch->setup.grf_count * execution->launch->kernel->gpu->grf_size;
    *size = file->size ? file->size : execution->launch->kernel->gpu->grf_size;
    return bytes && number < file_size / *size ? bytes + number * *size : NULL;
}

/* `word` is as "r41" or "r41:f". */
static bool print_named(struct answer *answer, const char *word)
{
    word += word[0] == '$';
    const struct file *file = files;
    while (file < files + COUNT_OF(files) && !packet_take(&word, file->name))
        file++;
    if (file == files + COUNT_OF(files) || *word < '0' || *word > '9')
        return false;
    char *end;
    size_t number = strtoul(word, &end, 10), size;
    const uint8_t *bytes = find_register(answer, file, number, &size);
    word = end;
    enum isa_type type = TYPE_NONE;
    if (!packet_take(&word, ":x") && packet_take(&word, ":") &&
        !emu_supports_type(type = type_take(&word)))
        return false;
    if (bytes && !*word)
        print_register(answer, file->name, number, bytes, size, type);
    return bytes && !*word;
}

static void print_all(struct answer *answer)
{
    const struct execution *execution = answer->execution;
    const struct emu_thread *thread = execution->threads[answer->view.lane.thread].emulated;
    answer_print(answer, "ip    0x%" PRIx64 "\nmask  0x%" PRIx32 " (SIMD%u, lane %u)\n",
                 answer->pc - execution->launch->kernel->address,
                 answer->depth < execution_call_depth(execution, answer->view.lane.thread)
                     ? emu_thread_calls(thread, &(unsigned){0})[answer->depth].lanes
                     : emu_thread_active_lanes(thread),
                 execution->launch->setup.simd_width, answer->view.lane.index);
    for (const struct file *file = files; file < files + COUNT_OF(files); file++) {
        const uint8_t *bytes;
        for (size_t number = 0, size; (bytes = find_register(answer, file, number, &size));
             number++)
            if (bytes[0] || memcmp(bytes, bytes + 1, size - 1) != 0)
                print_register(answer, file->name, number, bytes, size, TYPE_NONE);
    }
    answer_print(answer, "The other registers are zero.\n");
}

void machine_command_registers(struct answer *answer)
{
    if (!answer_needs_work_item(answer))
        return;
    if (answer->words.count == 0)
        print_all(answer);
    for (size_t i = 0; i < answer->words.count; i++)
        if (!print_named(answer, answer->words.items[i]))
            answer_print(answer, "'%s' is not a register of this GPU, such as r41, r41:f or f0.\n",
                         answer->words.items[i]);
}
