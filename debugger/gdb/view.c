#include "debugger/gdb/view.h"

#include <string.h>

struct view view_of_thread(struct session *session, uint32_t thread)
{
    struct view view = {.session = session, .thread = thread};
    view.is_work_item =
        threads_find(&session->process.threads, session->debugger->execution, thread, &view.lane);
    return view;
}

struct view view_of_lane(struct session *session, struct lane lane)
{
    return (struct view){.session = session, .is_work_item = true, .lane = lane};
}

static uint64_t register_file_at(unsigned thread, unsigned depth)
{
    return address_of_thread(thread) + THREAD_REGISTER_FILES + depth * REGISTER_FILE_STRIDE;
}

static uint64_t record_at(unsigned thread, unsigned depth)
{
    return address_of_thread(thread) + THREAD_RECORDS + depth * sizeof(struct host_frame_record);
}

unsigned view_frame_depth(uint64_t record)
{
    return ((record - ADDRESS_THREADS) % THREAD_AREA_SIZE - THREAD_RECORDS) /
           sizeof(struct host_frame_record);
}

static uint64_t stack_at(unsigned thread, unsigned depth)
{
    return address_of_thread(thread) + THREAD_STACK_TOP - depth * STACK_FRAME_SIZE;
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
    const struct process *process = &view->session->process;
    unsigned thread = view->lane.thread, depth;
    if (!view->is_work_item) {
        registers[HOST_REGISTER_STACK] = stack_at(thread, 0);
        registers[HOST_REGISTER_PC] =
            process->is_in_jit_hook ? ADDRESS_JIT_HOOK : ADDRESS_HOST_PROGRAM;
        return;
    }
    const struct execution *execution = view->session->debugger->execution;
    const struct loaded_kernel *kernel = execution->launch->kernel;
    uint32_t offset = execution_lane_offset(execution, view->lane, &depth);
    if (view->thread && view->thread == process->nudged_thread)
        offset += nudge_distance(kernel->code + offset);
    registers[GDB_RBX] = register_file_at(thread, depth);
    registers[HOST_REGISTER_RECORD] = record_at(thread, depth);
    registers[HOST_REGISTER_STACK] = stack_at(thread, depth);
    registers[HOST_REGISTER_ENTRY] = address_of_thread(thread) + THREAD_ENTRY_REGISTERS;
    registers[HOST_REGISTER_LANE] = view->lane.index;
    registers[HOST_REGISTER_SCRATCH] = address_of_thread(thread) + THREAD_SCRATCH;
    registers[HOST_REGISTER_LOCAL] = ADDRESS_LOCAL_MEMORY;
    registers[HOST_REGISTER_MAGIC] = HOST_FRAME_MAGIC;
    registers[HOST_REGISTER_PC] = kernel->address + offset;
}

static struct span zeros(void)
{
    static const uint8_t bytes[64];
    return span_in(bytes, sizeof bytes, 0);
}

/* GDB may read on past a string's end. */
static struct span find_string(const char *text, uint64_t offset)
{
    size_t length = text ? strlen(text) : 0;
    return offset < length          ? span_in(text, length + 1, offset)
           : offset < length + 4096 ? zeros()
                                    : (struct span){0};
}

static struct span find_host_data(const struct view *view, uint64_t offset, struct host_data *data)
{
    *data = (struct host_data){.descriptor = view->session->process.symbols.descriptor};
    data->descriptor.version = 1;
    struct work_item item;
    if (!view->is_work_item ||
        !execution_work_item(view->session->debugger->execution, view->lane, &item))
        return span_in(data, offsetof(struct host_data, global_id), offset);
    memcpy(data->global_id, item.global_id, sizeof data->global_id);
    memcpy(data->local_id, item.local_id, sizeof data->local_id);
    memcpy(data->group_id, item.group_id, sizeof data->group_id);
    data->lane = view->lane.index;
    return span_in(data, sizeof *data, offset);
}

/* The parts of a thread's area that are not the launch's. */
static struct span find_in_stack(const struct execution *execution, uint64_t address,
                                 struct host_frame_record *record)
{
    uint64_t offset = (address - ADDRESS_THREADS) % THREAD_AREA_SIZE;
    unsigned thread = (address - ADDRESS_THREADS) / THREAD_AREA_SIZE,
             depth = view_frame_depth(address);
    if (offset >= THREAD_STACK)
        return zeros();
    if (!execution || thread >= execution->thread_count ||
        depth > execution_call_depth(execution, thread))
        return (struct span){0};
    uint64_t code = execution->launch->kernel->address;
    *record = (struct host_frame_record){.function = code};
    if (depth > 0) {
        struct emu_call call =
            emu_thread_calls(execution->threads[thread].emulated, &(unsigned){0})[depth - 1];
        record->function = code + call.target;
        record->caller_pc = code + call.return_offset;
        record->caller_stack = stack_at(thread, depth - 1);
        record->caller_record = record_at(thread, depth - 1);
        record->caller_register_file = register_file_at(thread, depth - 1);
    }
    return span_in(record, sizeof *record, (offset - THREAD_RECORDS) % sizeof *record);
}

uint64_t view_tracked_address(const struct tracked_variable *tracked)
{
    return ADDRESS_TRACKED + tracked->index * TRACKED_SIZE_LIMIT;
}

struct tracked_variable *view_tracked_at(const struct view *view, uint64_t address)
{
    const struct tracking *tracking = &view->session->debugger->tracking;
    uint64_t index = (address - ADDRESS_TRACKED) / TRACKED_SIZE_LIMIT - tracking->first_index;
    return index < tracking->all.count ? tracking->all.items[index] : NULL;
}

bool view_storage(const struct view *view, uint64_t address, struct storage *storage)
{
    return address_to_storage(view->session->debugger->execution,
                              view->is_work_item ? &view->lane : NULL, address, storage);
}

struct span view_find(const struct view *view, uint64_t address, union made_bytes *made)
{
    const struct process *process = &view->session->process;
    const struct execution *execution = view->session->debugger->execution;
    struct storage storage;
    if (view_storage(view, address, &storage))
        return storage_find(execution, &storage);
    if (address < ADDRESS_HOST_PROGRAM || address >= RUNTIME_DATA_BASE)
        return (struct span){0};
    if (address >= ADDRESS_THREADS)
        return find_in_stack(execution, address, &made->record);
    const struct tracked_variable *tracked = view_tracked_at(view, address);
    if (tracked && tracked->value.is_known)
        return span_in(tracked->value.bytes, tracked->size,
                       address - view_tracked_address(tracked));
    if (address >= ADDRESS_SYMBOL_FILES)
        return symbols_find(&process->symbols, address);
    if (address >= ADDRESS_RESULT)
        return bindings_find(&view->session->bindings, view->is_work_item ? execution : NULL,
                             view->lane, address, &view->session->note);
    if (address >= ADDRESS_NOTE_COMMAND)
        return find_string(view->session->note_command, address - ADDRESS_NOTE_COMMAND);
    if (address >= ADDRESS_NOTE)
        return find_string(buffer_text(&view->session->shown_note), address - ADDRESS_NOTE);
    return address >= ADDRESS_HOST_DATA
               ? find_host_data(view, address - ADDRESS_HOST_DATA, &made->data)
               : zeros();
}
