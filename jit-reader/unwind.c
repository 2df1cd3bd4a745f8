/* Unwinds the frames that the stub shows to stock GDB, and hands those of gdb-oneapi on. */
#include <string.h>

#include "dwarf/write/host-frame.h"
#include "jit-reader/reader.h"
#include "jit-reader/registers.h"

/* Of the frame that was offered last. GDB asks for a frame's id before it offers another. */
static struct {
    bool is_gpu;
    uint64_t gpu_identity;
    /* 0 unless it was a frame of a 64-bit process. */
    uint64_t host_pc;
    uint8_t host_code[8];
} last;

static bool get_register(struct gdb_unwind_callbacks *gdb, int number, uint64_t *value)
{
    return register_get(gdb, number, value, sizeof *value) == sizeof *value;
}

static bool read_record(struct gdb_unwind_callbacks *gdb, struct host_frame_record *record)
{
    uint64_t magic, address;
    return get_register(gdb, HOST_REGISTER_MAGIC, &magic) && magic == HOST_FRAME_MAGIC &&
           get_register(gdb, HOST_REGISTER_RECORD, &address) &&
           gdb->target_read(address, record, sizeof *record) == GDB_SUCCESS;
}

static bool unwind_stub_frame(struct gdb_unwind_callbacks *gdb)
{
    struct host_frame_record record;
    if (!read_record(gdb, &record) || record.caller_pc == 0)
        return false;
    for (int number = 0; number <= HOST_REGISTER_PC; number++) {
        uint64_t value;
        if (number == HOST_REGISTER_PC)
            value = record.caller_pc;
        else if (number == HOST_REGISTER_STACK)
            value = record.caller_stack;
        else if (number == HOST_REGISTER_RECORD)
            value = record.caller_record;
        else if (number == HOST_REGISTER_FILE)
            value = record.caller_register_file;
        else if (!get_register(gdb, number, &value))
            continue;
        if (!register_set(gdb, number, &value, sizeof value))
            return false;
    }
    return true;
}

static void note_host_frame(struct gdb_unwind_callbacks *gdb)
{
    uint64_t pc;
    if (get_register(gdb, HOST_REGISTER_PC, &pc) &&
        gdb->target_read(pc, last.host_code, sizeof last.host_code) == GDB_SUCCESS)
        last.host_pc = pc;
}

bool unwind_is_in_host(gdb_target_read *read)
{
    uint8_t code[sizeof last.host_code];
    return last.host_pc && read(last.host_pc, code, sizeof code) == GDB_SUCCESS &&
           memcmp(code, last.host_code, sizeof code) == 0;
}

/* GDB does not say which machine a frame belongs to. Register 0 tells: a GPU's has 32 bits. */
enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb)
{
    (void)self;
    uint64_t first = 0;
    size_t size = register_get(gdb, 0, &first, sizeof first);
    last.is_gpu = size == sizeof(uint32_t) && unwind_gpu_frame(gdb, first, &last.gpu_identity);
    if (size != sizeof first)
        return last.is_gpu ? GDB_SUCCESS : GDB_FAIL;
    if (unwind_stub_frame(gdb))
        return GDB_SUCCESS;
    note_host_frame(gdb);
    return GDB_FAIL;
}

struct gdb_frame_id unwind_frame_id(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb)
{
    (void)self;
    /* All GPU frames get stack address 0, so that GDB's check for a frame "inner to this frame"
     * never ends the backtrace. */
    if (last.is_gpu)
        return (struct gdb_frame_id){.code_address = last.gpu_identity};
    struct host_frame_record record;
    uint64_t first, stack;
    if (!get_register(gdb, 0, &first) || !read_record(gdb, &record) ||
        !get_register(gdb, HOST_REGISTER_STACK, &stack))
        return (struct gdb_frame_id){0};
    return (struct gdb_frame_id){.code_address = record.function, .stack_address = stack + 8};
}
