#include "jit-reader/unwind.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "dwarf/host-frame.h"

static bool get_register(struct gdb_unwind_callbacks *gdb, int number, uint64_t *value)
{
    struct gdb_reg_value *answer = gdb->reg_get(gdb, number);
    bool ok = answer->defined && answer->size == sizeof *value;
    if (ok)
        memcpy(value, (char *)answer + offsetof(struct gdb_reg_value, value), sizeof *value);
    answer->free(answer);
    return ok;
}

static void free_register(struct gdb_reg_value *value)
{
    free(value);
}

static bool set_register(struct gdb_unwind_callbacks *gdb, int number, uint64_t value)
{
    struct gdb_reg_value *given = malloc(sizeof *given + sizeof value);
    if (!given)
        return false;
    *given = (struct gdb_reg_value){.size = sizeof value, .defined = 1, .free = free_register};
    memcpy((char *)given + offsetof(struct gdb_reg_value, value), &value, sizeof value);
    gdb->reg_set(gdb, number, given);
    return true;
}

static bool read_record(struct gdb_unwind_callbacks *gdb, struct host_frame_record *record)
{
    /* Asking for a register that the target lacks aborts gdb-oneapi. Register 0 always exists, and
     * on a real GPU it is too small to pass. */
    uint64_t first, magic, address;
    return get_register(gdb, 0, &first) && get_register(gdb, HOST_REGISTER_MAGIC, &magic) &&
           magic == HOST_FRAME_MAGIC && get_register(gdb, HOST_REGISTER_RECORD, &address) &&
           gdb->target_read(address, record, sizeof *record) == GDB_SUCCESS;
}

enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb)
{
    (void)self;
    struct host_frame_record record;
    if (!read_record(gdb, &record) || record.caller_pc == 0)
        return GDB_FAIL;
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
        if (!set_register(gdb, number, value))
            return GDB_FAIL;
    }
    return GDB_SUCCESS;
}

struct gdb_frame_id unwind_frame_id(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb)
{
    (void)self;
    struct host_frame_record record;
    uint64_t stack;
    if (!read_record(gdb, &record) || !get_register(gdb, HOST_REGISTER_STACK, &stack))
        return (struct gdb_frame_id){0};
    return (struct gdb_frame_id){.code_address = record.function, .stack_address = stack + 8};
}
