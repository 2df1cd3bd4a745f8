/* The target description, and the registers in its order. The general, address, flag and
 * accumulator registers are the emulator's. The rest hold only the fields that GDB reads. */
#include <string.h>

#include "debugger/oneapi/oneapi.h"
#include "debugger/remote/addresses.h"

enum source {
    /* After the values of enum emu_register_file. */
    SOURCE_MASK = EMU_FILE_ACCUMULATORS + 1,
    SOURCE_STATE,
    SOURCE_CONTROL,
    SOURCE_DEBUG,
    SOURCE_BASES,
};

enum base {
    BASE_STATE,
    BASE_CODE,
    BASE_SCRATCH,
    BASE_COUNT
};

static const char *const base_names[BASE_COUNT] = {"genstbase", "isabase", "scrbase"};

static const struct register_set {
    const char *feature, *prefix;
    unsigned source;
    /* 0 for as many, and as large, as the general registers. */
    unsigned count, size;
    unsigned element_size;
} sets[] = {
    {"grf", "r", EMU_FILE_GRF, 0, 0, 4},
    {"addr", "a", EMU_FILE_ADDRESS, 1, 32, 2},
    {"flag", "f", EMU_FILE_FLAGS, 4, 4, 2},
    {"ce", "ce", SOURCE_MASK, 1, 4, 4},
    {"sr", "sr", SOURCE_STATE, 1, 16, 4},
    {"cr", "cr", SOURCE_CONTROL, 1, 16, 4},
    {"acc", "acc", EMU_FILE_ACCUMULATORS, 4, 0, 4},
    {"sba", "", SOURCE_BASES, BASE_COUNT, 8, 8},
    {"dbg", "dbg", SOURCE_DEBUG, 1, 8, 4},
};

static struct register_set sized_set(const struct oneapi *oneapi, size_t index, unsigned grf_count)
{
    struct register_set set = sets[index];
    unsigned grf_size =
        gpu_find(oneapi->remote->options->server.device, &(struct error){0})->grf_size;
    set.count = set.count ? set.count : grf_count;
    set.size = set.size ? set.size : grf_size;
    /* GPUs with the small registers have half the flags. */
    if (set.source == EMU_FILE_FLAGS)
        set.count = set.count * grf_size / 64;
    return set;
}

static void describe_set(struct register_set set, struct buffer *xml)
{
    bool is_vector = set.size != set.element_size;
    buffer_printf(xml, "<feature name=\"org.gnu.gdb.intelgt.%s\">", set.feature);
    if (is_vector)
        buffer_printf(xml, "<vector id=\"%s_type\" type=\"uint%u\" count=\"%u\"/>", set.feature,
                      8 * set.element_size, set.size / set.element_size);
    for (unsigned i = 0; i < set.count; i++) {
        buffer_printf(xml, "<reg name=\"%s",
                      set.source == SOURCE_BASES ? base_names[i] : set.prefix);
        if (set.source != SOURCE_BASES && set.source != SOURCE_MASK)
            buffer_printf(xml, "%u", i);
        buffer_printf(xml, "\" bitsize=\"%u\" group=\"%s\" type=\"", 8 * set.size,
                      set.source == EMU_FILE_GRF ? "grf" : "arf");
        if (is_vector)
            buffer_printf(xml, "%s_type\"/>", set.feature);
        else
            buffer_printf(xml, "uint%u\"/>", 8 * set.size);
    }
    buffer_puts(xml, "</feature>");
}

void oneapi_describe_target(const struct oneapi *oneapi, unsigned grf_count, struct buffer *xml)
{
    struct error error;
    const struct gpu *gpu = gpu_find(oneapi->remote->options->server.device, &error);
    buffer_printf(xml,
                  "<target><architecture>intelgt</architecture><device vendor-id=\"0x8086\" "
                  "target-id=\"0x%04x\" name=\"%s (emulated by igcdbg)\" pci-slot=\"00:00.0\" "
                  "total-cores=\"1\" total-threads=\"%u\"/>",
                  gpu->pci_id, gpu->title, gpu->max_group_threads);
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        describe_set(sized_set(oneapi, i, grf_count), xml);
    buffer_puts(xml, "</target>");
}

union made_registers {
    uint32_t words[4];
    uint64_t bases[BASE_COUNT];
};

static uint32_t dispatched_lanes(const struct execution *execution, unsigned thread)
{
    struct work_item item;
    struct lane lane = {thread, 0};
    uint32_t lanes = 0;
    for (; lane.index < EMU_MAX_LANES && execution_work_item(execution, lane, &item); lane.index++)
        lanes |= lane_bit(lane);
    return lanes;
}

static void make_registers(const struct execution *execution, unsigned thread, enum source source,
                           union made_registers *made)
{
    const struct emu_thread *emulated = execution->threads[thread].emulated;
    const struct loaded_kernel *kernel = execution->launch->kernel;
    memset(made, 0, sizeof *made);
    switch (source) {
    case SOURCE_MASK:
        made->words[0] = emu_thread_active_lanes(emulated);
        break;
    case SOURCE_STATE:
        made->words[2] = dispatched_lanes(execution, thread);
        break;
    case SOURCE_CONTROL:
        made->words[2] = kernel->address + emu_thread_ip(emulated);
        break;
    case SOURCE_DEBUG:
        made->words[1] = kernel->address;
        break;
    case SOURCE_BASES:
        made->bases[BASE_STATE] = made->bases[BASE_CODE] = ONEAPI_HEAP_BASE;
        made->bases[BASE_SCRATCH] = address_of_thread(thread) + THREAD_SCRATCH;
        break;
    }
}

/* The bytes of a whole set; null where the thread or the emulator lacks them. */
static uint8_t *find_set(const struct oneapi *oneapi, struct register_set set,
                         union made_registers *made)
{
    struct emu_thread *thread = oneapi_thread(oneapi, oneapi->remote->selected_thread);
    if (!thread)
        return NULL;
    if (set.source >= SOURCE_MASK) {
        make_registers(oneapi->debugger->execution, oneapi->remote->selected_thread - 1, set.source,
                       made);
        return (uint8_t *)made;
    }
    size_t size;
    uint8_t *bytes = emu_thread_registers(thread, set.source, &size);
    return size >= (size_t)set.count * set.size ? bytes : NULL;
}

void oneapi_read_registers(struct oneapi *oneapi, const char *text)
{
    (void)text;
    struct buffer *reply = &oneapi->remote->reply;
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        union made_registers made;
        struct register_set set = sized_set(oneapi, i, oneapi->grf_count);
        const uint8_t *bytes = find_set(oneapi, set, &made);
        size_t size = (size_t)set.count * set.size;
        uint8_t *missing = bytes ? NULL : buffer_extend(reply, 2 * size);
        if (bytes)
            packet_put_hex(reply, bytes, size);
        else if (missing)
            /* "run" fails unless it can read a first address. */
            memset(missing, oneapi->resumed_thread ? 'x' : '0', 2 * size);
    }
}

static bool change_register(struct oneapi *oneapi, uint64_t number, const struct buffer *value)
{
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        struct register_set set = sized_set(oneapi, i, oneapi->grf_count);
        if (number >= set.count) {
            number -= set.count;
            continue;
        }
        union made_registers made;
        uint8_t *bytes = set.source < SOURCE_MASK ? find_set(oneapi, set, &made) : NULL;
        if (!bytes || value->size != set.size)
            return false;
        memcpy(bytes + number * set.size, value->data, set.size);
        return true;
    }
    return false;
}

void oneapi_write_register(struct oneapi *oneapi, const char *text)
{
    SCOPED(buffer) value = {0};
    uint64_t number = packet_take_number(&text);
    packet_take(&text, "=");
    packet_take_hex(&text, &value, SIZE_MAX);
    remote_put_status(oneapi->remote, change_register(oneapi, number, &value));
}
