#include "debugger/gdb/view.h"

#include <string.h>

#include "debugger/gdb/addresses.h"
#include "dwarf/write/host-frame.h"
#include "emulator/lanes.h"

/* A generic pointer names its address space in these bits. */
#define GENERIC_TAG_MASK (UINT64_C(7) << 61)
#define GENERIC_TAG_LOCAL (UINT64_C(2) << 61)
/* The three global ids, and then the three local ones. */
#define ADDRESS_IDS (ADDRESS_HOST_DATA + offsetof(struct host_data, global_id))

struct view view_of_thread(const struct session *session, uint32_t thread)
{
    const struct process *process = &session->process;
    struct view view = {.process = process, .thread = thread};
    view.is_work_item = threads_find(&process->threads, process->execution, thread, &view.lane);
    return view;
}

struct view view_of_lane(const struct session *session, struct lane lane)
{
    return (struct view){.process = &session->process, .is_work_item = true, .lane = lane};
}

static struct emu_thread *thread_of(const struct view *view)
{
    return view->process->execution->threads[view->lane.thread].emulated;
}

static uint64_t area_of(const struct view *view)
{
    return ADDRESS_THREADS + view->lane.thread * THREAD_AREA_SIZE;
}

static uint64_t register_file_at(const struct view *view, unsigned depth)
{
    return area_of(view) + THREAD_REGISTER_FILES + depth * REGISTER_FILE_STRIDE;
}

static uint64_t record_at(const struct view *view, unsigned depth)
{
    return area_of(view) + THREAD_RECORDS + depth * sizeof(struct host_frame_record);
}

static uint64_t stack_at(const struct view *view, unsigned depth)
{
    return area_of(view) + THREAD_STACK_TOP - depth * STACK_FRAME_SIZE;
}

uint64_t view_space_address(const struct view *view, enum place_space space, unsigned depth)
{
    switch (space) {
    case PLACE_GRF:
        return register_file_at(view, depth) + HOST_FILE_GRF;
    case PLACE_ENTRY:
        return area_of(view) + THREAD_ENTRY_REGISTERS;
    case PLACE_SCRATCH:
        return area_of(view) + THREAD_SCRATCH;
    case PLACE_LOCAL:
        return ADDRESS_LOCAL_MEMORY;
    default:
        return 0;
    }
}

/* Still inside the instruction, and not at a byte that GDB would take for x86's ret or int3. */
static unsigned nudge_distance(const uint8_t *instruction)
{
    unsigned distance = 1;
    while (distance < EMU_CODE_ALIGNMENT - 1 &&
           (instruction[distance] == 0xc3 || instruction[distance] == 0xcc))
        distance++;
    return distance;
}

void view_registers(const struct view *view, uint64_t registers[VIEW_REGISTER_COUNT])
{
    /* DWARF and GDB number x86-64's registers alike, but for rbx. */
    enum {
        GDB_RBX = 1,
        GDB_R11 = 11
    };
    memset(registers, 0, VIEW_REGISTER_COUNT * sizeof registers[0]);
    /* For the hooks in igcdbg.gdb. */
    registers[GDB_R11] = view->thread;
    if (!view->is_work_item) {
        registers[HOST_REGISTER_STACK] = stack_at(view, 0);
        registers[HOST_REGISTER_PC] =
            view->process->is_in_jit_hook ? ADDRESS_JIT_HOOK : ADDRESS_HOST_PROGRAM;
        return;
    }
    const struct loaded_kernel *kernel = view->process->execution->launch->kernel;
    unsigned depth;
    uint32_t offset = emu_thread_lane_ip(thread_of(view), view->lane.index, &depth);
    if (view->thread && view->thread == view->process->nudged_thread)
        offset += nudge_distance(kernel->code + offset);
    registers[GDB_RBX] = register_file_at(view, depth);
    registers[HOST_REGISTER_RECORD] = record_at(view, depth);
    registers[HOST_REGISTER_STACK] = stack_at(view, depth);
    registers[HOST_REGISTER_ENTRY] = view_space_address(view, PLACE_ENTRY, depth);
    registers[HOST_REGISTER_LANE] = view->lane.index;
    registers[HOST_REGISTER_SCRATCH] = view_space_address(view, PLACE_SCRATCH, depth);
    registers[HOST_REGISTER_LOCAL] = view_space_address(view, PLACE_LOCAL, depth);
    registers[HOST_REGISTER_MAGIC] = HOST_FRAME_MAGIC;
    registers[HOST_REGISTER_PC] = kernel->address + offset;
}

/* The bytes from an address to the end of the thing that holds it. */
struct span {
    const uint8_t *bytes;
    size_t size;
    bool is_writable;
};

/* Room for things that are made when they are read. */
union made_bytes {
    struct host_data data;
    struct host_frame_record record;
};

static struct span span_in(const void *bytes, size_t size, uint64_t offset, bool is_writable)
{
    if (!bytes || offset >= size)
        return (struct span){0};
    return (struct span){(const uint8_t *)bytes + offset, size - offset, is_writable};
}

static struct span zeros(void)
{
    static const uint8_t bytes[64];
    return span_in(bytes, sizeof bytes, 0, false);
}

static struct span find_host_data(const struct view *view, uint64_t offset, struct host_data *data)
{
    *data = (struct host_data){.descriptor = view->process->symbols.descriptor};
    data->descriptor.version = 1;
    struct work_item item;
    if (!view->is_work_item || !execution_work_item(view->process->execution, view->lane, &item))
        return span_in(data, offsetof(struct host_data, global_id), offset, false);
    memcpy(data->global_id, item.global_id, sizeof data->global_id);
    memcpy(data->local_id, item.local_id, sizeof data->local_id);
    memcpy(data->group_id, item.group_id, sizeof data->group_id);
    data->lane = view->lane.index;
    return span_in(data, sizeof *data, offset, false);
}

static struct span find_record(const struct view *view, uint64_t offset,
                               struct host_frame_record *record)
{
    const struct execution *execution = view->process->execution;
    uint64_t code = execution->launch->kernel->address, depth = offset / sizeof *record;
    unsigned count;
    const struct emu_call *calls = emu_thread_calls(thread_of(view), &count);
    if (depth > count)
        return (struct span){0};
    *record = (struct host_frame_record){.function = code};
    if (depth > 0) {
        record->function = code + calls[depth - 1].target;
        record->caller_pc = code + calls[depth - 1].return_offset;
        record->caller_stack = stack_at(view, depth - 1);
        record->caller_record = record_at(view, depth - 1);
        record->caller_register_file = register_file_at(view, depth - 1);
    }
    return span_in(record, sizeof *record, offset % sizeof *record, false);
}

static struct span find_register(const struct execution *execution, unsigned thread,
                                 uint64_t offset)
{
    static const uint64_t starts[] = {
        [EMU_FILE_GRF] = HOST_FILE_GRF,
        [EMU_FILE_ADDRESS] = HOST_FILE_ADDRESS,
        [EMU_FILE_FLAGS] = HOST_FILE_FLAGS,
        [EMU_FILE_ACCUMULATORS] = HOST_FILE_ACCUMULATORS,
    };
    unsigned depth = offset / REGISTER_FILE_STRIDE, file = COUNT_OF(starts) - 1;
    offset %= REGISTER_FILE_STRIDE;
    while (file > 0 && offset < starts[file])
        file--;
    size_t size;
    const uint8_t *bytes = execution_registers(execution, thread, depth, file, &size);
    /* A change to a caller's copy would never reach the program. */
    return span_in(bytes, size, offset - starts[file],
                   depth == execution_call_depth(execution, thread));
}

static struct span find_in_thread(const struct view *view, unsigned thread, enum emu_space space,
                                  uint64_t offset)
{
    struct emu_thread *owner = view->process->execution->threads[thread].emulated;
    size_t size;
    const uint8_t *bytes = view->writes ? emu_thread_memory(owner, space, &size)
                                        : emu_thread_view(owner, space, &size);
    return span_in(bytes, size, offset, true);
}

static struct span find_in_area(const struct view *view, uint64_t address, union made_bytes *made)
{
    const struct execution *execution = view->process->execution;
    uint64_t thread = (address - ADDRESS_THREADS) / THREAD_AREA_SIZE;
    uint64_t offset = (address - ADDRESS_THREADS) % THREAD_AREA_SIZE;
    if (offset >= THREAD_STACK)
        return zeros();
    if (!execution || thread >= execution->thread_count)
        return (struct span){0};
    if (offset >= THREAD_ENTRY_REGISTERS)
        return span_in(execution_entry_registers(execution, thread), HOST_FILE_ADDRESS,
                       offset - THREAD_ENTRY_REGISTERS, false);
    if (offset >= THREAD_RECORDS) {
        struct view owner = {.process = view->process, .lane.thread = thread};
        return find_record(&owner, offset - THREAD_RECORDS, &made->record);
    }
    if (offset >= THREAD_REGISTER_FILES)
        return find_register(execution, thread, offset - THREAD_REGISTER_FILES);
    return find_in_thread(view, thread, EMU_SPACE_SCRATCH, offset - THREAD_SCRATCH);
}

static struct watched_place place_on_gpu(const struct emu_setup *setup, uint64_t address)
{
    if ((address & GENERIC_TAG_MASK) == GENERIC_TAG_LOCAL || address < RUNTIME_CODE_BASE)
        return (struct watched_place){.space = EMU_SPACE_LOCAL,
                                      .address = address & (HOST_LOCAL_TAG - 1)};
    address &= ~GENERIC_TAG_MASK;
    if (address - ADDRESS_LOCAL_MEMORY < setup->local_size)
        return (struct watched_place){.space = EMU_SPACE_LOCAL,
                                      .address = address - ADDRESS_LOCAL_MEMORY};
    bool is_private = address - setup->private_address < setup->private_size;
    return (struct watched_place){.space = is_private ? EMU_SPACE_PRIVATE : EMU_SPACE_GLOBAL,
                                  .address = address};
}

bool view_place(const struct view *view, uint64_t address, struct watched_place *place)
{
    *place = (struct watched_place){.is_register = true,
                                    .shadow = shadows_find(view->process->shadows, address)};
    if (place->shadow)
        return true;
    if (!view->process->execution ||
        (address >= ADDRESS_HOST_PROGRAM && address < ADDRESS_LOCAL_MEMORY))
        return false;
    if (address < ADDRESS_THREADS || address >= RUNTIME_DATA_BASE) {
        *place = place_on_gpu(&view->process->execution->launch->setup, address);
        return true;
    }
    uint64_t offset = (address - ADDRESS_THREADS) % THREAD_AREA_SIZE;
    uint64_t in_files = offset - THREAD_REGISTER_FILES;
    if (offset < THREAD_REGISTER_FILES)
        *place =
            (struct watched_place){.space = EMU_SPACE_SCRATCH, .address = offset - THREAD_SCRATCH};
    else
        *place = (struct watched_place){.is_register = true,
                                        .depth = in_files / REGISTER_FILE_STRIDE,
                                        .address = in_files % REGISTER_FILE_STRIDE};
    return offset < THREAD_RECORDS;
}

unsigned view_frame_depth(uint64_t record)
{
    return ((record - ADDRESS_THREADS) % THREAD_AREA_SIZE - THREAD_RECORDS) /
           sizeof(struct host_frame_record);
}

static struct span find_on_gpu(const struct view *view, uint64_t address)
{
    const struct launch *launch = view->process->execution->launch;
    const struct emu_setup *setup = &launch->setup;
    struct watched_place place = place_on_gpu(setup, address);
    if (place.space == EMU_SPACE_LOCAL)
        return find_in_thread(view, view->lane.thread, place.space, place.address);
    if (place.space == EMU_SPACE_PRIVATE)
        return view->is_work_item ? find_in_thread(view, view->lane.thread, place.space,
                                                   place.address - setup->private_address)
                                  : (struct span){0};
    if (address - launch->kernel->address < launch->kernel->code_size)
        return span_in(launch->kernel->code, launch->kernel->code_size,
                       address - launch->kernel->address, false);
    const struct emu_region *region = emu_memory_find(setup->memory, place.address);
    return region ? span_in(region->bytes, region->size, place.address - region->address, true)
                  : (struct span){0};
}

static struct span find(const struct view *view, uint64_t address, union made_bytes *made)
{
    if (address >= ADDRESS_THREADS && address < RUNTIME_DATA_BASE)
        return find_in_area(view, address, made);
    if (address >= ADDRESS_HOST_PROGRAM && address < ADDRESS_HOST_DATA)
        return zeros();
    if (address >= ADDRESS_SHADOWS && address < ADDRESS_SYMBOL_FILES) {
        const struct shadow *shadow = shadows_find(view->process->shadows, address);
        return shadow && shadow->value.is_known
                   ? span_in(shadow->value.bytes, shadow->size, address - shadow->address, false)
                   : (struct span){0};
    }
    if (address >= ADDRESS_NOTE && address < ADDRESS_SHADOWS)
        return span_in(view->process->shown_note, sizeof view->process->shown_note,
                       address - ADDRESS_NOTE, false);
    if (address >= ADDRESS_HOST_DATA && address < ADDRESS_NOTE)
        return find_host_data(view, address - ADDRESS_HOST_DATA, &made->data);
    if (address >= ADDRESS_SYMBOL_FILES && address < ADDRESS_LOCAL_MEMORY) {
        const struct symbol_file *file = symbols_find(&view->process->symbols, address);
        return file ? span_in(file->image.data, file->image.size, address - file->address, false)
                    : (struct span){0};
    }
    return view->process->execution ? find_on_gpu(view, address) : (struct span){0};
}

size_t view_read(const struct view *view, uint64_t address, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        union made_bytes made;
        struct span span = find(view, address + done, &made);
        if (span.size == 0)
            break;
        size_t part = span.size < size - done ? span.size : size - done;
        memcpy((uint8_t *)bytes + done, span.bytes, part);
        done += part;
    }
    return done;
}

uint8_t *view_writable(const struct view *view, uint64_t address, size_t size)
{
    union made_bytes made;
    struct view writer = *view;
    writer.writes = true;
    struct span span = find(&writer, address, &made);
    return span.is_writable && span.size >= size ? (uint8_t *)span.bytes : NULL;
}

static uint64_t number_at(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    /* With a constant size, these are no calls. */
    if (size == sizeof(uint32_t))
        memcpy(&number, bytes, sizeof(uint32_t));
    else if (size == sizeof(uint64_t))
        memcpy(&number, bytes, sizeof(uint64_t));
    else
        memcpy(&number, bytes, size);
    return number;
}

/* The ids are all that reads differently from lane to lane. They differ as the local ids do. */
static uint32_t load_ids(const struct view *view, uint32_t lanes, struct bytecode_value *value)
{
    const struct execution *execution = view->process->execution;
    const struct work_item *items =
        execution->first_group + (size_t)view->lane.thread * execution->launch->setup.simd_width;
    size_t id = (value->of[0] - ADDRESS_IDS) / sizeof(int64_t), axis = id % 3;
    uint64_t first = id < 3 ? execution->first_item.global_id[axis] : 0;
    for (uint32_t left = lanes; left; left &= left - 1)
        value->of[__builtin_ctz(left)] = first + items[__builtin_ctz(left)].local_id[axis];
    value->is_uniform = false;
    return lanes;
}

/* A variable's lanes mostly lie in one stretch of memory, which is then looked up once. */
VECTORISED static bool load_nearby(const struct view *view, unsigned count, uint64_t *values,
                                   size_t size)
{
    uint64_t start = values[0], reach = 0;
#pragma omp simd reduction(| : reach)
    for (size_t i = 0; i < count; i++)
        reach |= values[i] - start;
    union made_bytes made;
    struct span span = start < ADDRESS_LOCAL_MEMORY ? (struct span){0} : find(view, start, &made);
    if (span.size < size || reach > span.size - size)
        return false;
    if (size == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++)
            values[i] = number_at(span.bytes + (values[i] - start), sizeof(uint32_t));
    else
        for (size_t i = 0; i < count; i++)
            values[i] = number_at(span.bytes + (values[i] - start), size);
    return true;
}

static uint32_t load_for_condition(const void *context, uint32_t lanes,
                                   struct bytecode_value *value, size_t size)
{
    struct view view = *(const struct view *)context;
    uint64_t in_ids = value->of[0] - ADDRESS_IDS;
    if (value->is_uniform && size == sizeof(int64_t) && in_ids % size == 0 && in_ids / size < 6)
        return load_ids(&view, lanes, value);
    if (value->is_uniform && value->of[0] - ADDRESS_HOST_DATA < sizeof(struct host_data))
        bytecode_spread(value, EMU_MAX_LANES);
    if (!value->is_uniform && !(lanes & (lanes + 1)) &&
        load_nearby(&view, (unsigned)__builtin_popcount(lanes), value->of, size))
        return lanes;
    union made_bytes made;
    const uint8_t *bytes = NULL;
    /* That many addresses from `start` on are known to be readable in `bytes`. */
    uint64_t start = 0, count = 0;
    for (uint32_t left = value->is_uniform ? 1 : lanes; left; left &= left - 1) {
        uint64_t *slot = &value->of[__builtin_ctz(left)];
        if (!bytes || *slot - start >= count) {
            view.lane.index = (unsigned)__builtin_ctz(left);
            struct span span = find(&view, start = *slot, &made);
            bytes = span.bytes;
            count = span.size < size || start < ADDRESS_NOTE ? 0 : span.size - size + 1;
            if (!bytes || span.size < size) {
                lanes &= value->is_uniform ? 0 : ~lane_bit(view.lane);
                continue;
            }
        }
        *slot = number_at(bytes + (*slot - start), size);
    }
    return lanes;
}

uint32_t view_may_stop_at(const struct view *view, const struct breakpoint *breakpoint,
                          uint32_t lanes)
{
    if (breakpoint->conditions.size == 0)
        return lanes;
    uint64_t registers[VIEW_REGISTER_COUNT];
    view_registers(view, registers);
    struct bytecode_target target = {registers, VIEW_REGISTER_COUNT, HOST_REGISTER_LANE,
                                     load_for_condition, view};
    return breakpoint_may_stop(breakpoint, &target, lanes);
}
